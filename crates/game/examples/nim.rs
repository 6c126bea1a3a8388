//! A new game in Rust: take one to three stones in turn, and win by taking the last.
//!
//! It checks the game, and prints it as a game file.

use std::sync::Arc;

use sparring_game::{
    ActionId, Game, Info, Model, Seat, Size, StateKey, Successors, check_game, export,
};

struct Nim {
    stones: u64,
}

/// The stones that are left, and whose turn it is.
fn unpack(StateKey(key): StateKey) -> (u64, Seat) {
    (key / 2, Seat::BOTH[key as usize % 2])
}

fn pack(stones: u64, mover: Seat) -> StateKey {
    StateKey(2 * stones + mover as u64)
}

impl Model for Nim {
    fn info(&self) -> Info {
        let names = ["wait", "take 1", "take 2", "take 3"].map(String::from).to_vec();
        let features = 2 * (self.stones as usize + 1);
        Info { name: "nim".to_owned(), discount: 1.0, actions: [names.clone(), names], features }
    }

    fn size(&self) -> Size {
        let states = 2.0 * self.stones as f64;
        Size { states, transitions: 3.0 * states }
    }

    fn start(&self) -> Vec<(StateKey, f64)> {
        vec![(pack(self.stones, Seat::One), 1.0)]
    }

    fn legal(&self, state: StateKey, seat: Seat, out: &mut Vec<ActionId>) {
        let (stones, mover) = unpack(state);
        let takes = if seat == mover { 1..=stones.min(3) as u16 } else { 0..=0 };
        out.extend(takes.map(ActionId));
    }

    fn step(&self, state: StateKey, actions: [ActionId; 2], out: &mut Successors) -> f64 {
        let (stones, mover) = unpack(state);
        let left = stones - u64::from(actions[mover].0);
        out.push(((left > 0).then(|| pack(left, mover.other())), 1.0));
        if left == 0 { mover.sign() } else { 0.0 }
    }

    fn state_name(&self, state: StateKey) -> String {
        let (stones, mover) = unpack(state);
        format!("{stones} left, {mover} to take")
    }

    fn features(&self, state: StateKey, out: &mut [f32]) {
        out[state.0 as usize] = 1.0;
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let nim = Arc::new(Nim { stones: 21 });
    check_game(nim.clone())?;
    export(Game::from_model(nim, None)?.table()?, std::io::stdout())?;
    Ok(())
}
