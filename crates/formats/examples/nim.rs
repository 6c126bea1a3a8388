//! A new game in Rust: take one to three stones in turn, and win by taking the last.
//!
//! It checks the game, and prints it as a game file.

use std::sync::Arc;

use sparring_formats::export;
use sparring_game::{ActionId, Game, Info, Model, Seat, Size, Successors, check_game};

struct Nim {
    stones: u16,
}

/// The stones that are left, and whose turn it is.
type State = (u16, Seat);

impl Model for Nim {
    type State = State;

    fn info(&self) -> Info {
        let names = ["wait", "take 1", "take 2", "take 3"].map(String::from).to_vec();
        let features = 2 * (usize::from(self.stones) + 1);
        Info::new("nim", 1.0, [names.clone(), names], features)
    }

    fn size(&self) -> Size {
        let states = 2.0 * f64::from(self.stones);
        Size { states, transitions: 3.0 * states }
    }

    fn start(&self) -> Vec<(State, f64)> {
        vec![((self.stones, Seat::One), 1.0)]
    }

    fn legal(&self, &(stones, mover): &State, seat: Seat, out: &mut Vec<ActionId>) {
        let takes = if seat == mover { 1..=stones.min(3) } else { 0..=0 };
        out.extend(takes.map(ActionId));
    }

    fn step(
        &self,
        &(stones, mover): &State,
        actions: [ActionId; 2],
        out: &mut Successors<State>,
    ) -> f64 {
        let left = stones - actions[mover].0;
        out.push(((left > 0).then_some((left, mover.other())), 1.0));
        if left == 0 { mover.sign() } else { 0.0 }
    }

    fn state_name(&self, &(stones, mover): &State) -> String {
        format!("{stones} left, {mover} to take")
    }

    fn features(&self, &(stones, mover): &State, _: Seat, out: &mut [f32]) {
        out[2 * usize::from(stones) + mover as usize] = 1.0;
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let nim = Arc::new(Nim { stones: 21 });
    check_game(nim.clone())?;
    export(Game::from_model(nim, None)?.table()?, std::io::stdout())?;
    Ok(())
}
