//! A game and a match inside another program: `cargo run --release --example embed`.
//!
//! A smuggler has some nights to cross a border, and customs has fewer patrols than that.

use std::sync::Arc;

use sparring_arena::LocalMatch;
use sparring_game::{ActionId, Game, Info, Model, Seat, Size, StateKey, Successors};
use sparring_solve::{equilibrium, evaluate};

const REST: ActionId = ActionId(0);
const GO: ActionId = ActionId(1);

struct Border {
    nights: u64,
    patrols: u64,
}

impl Border {
    fn key(&self, nights: u64, patrols: u64) -> StateKey {
        StateKey(nights * (self.patrols + 1) + patrols)
    }

    /// The nights and the patrols that are left.
    fn left(&self, StateKey(key): StateKey) -> (u64, u64) {
        (key / (self.patrols + 1), key % (self.patrols + 1))
    }
}

impl Model for Border {
    fn info(&self) -> Info {
        let actions = [["wait", "cross"], ["rest", "patrol"]].map(|n| n.map(String::from).into());
        Info { name: "border".to_owned(), discount: 1.0, actions, features: 2 }
    }

    fn size(&self) -> Size {
        let states = (self.nights * (self.patrols + 1)) as f64;
        Size { states, transitions: 4.0 * states }
    }

    fn start(&self) -> Vec<(StateKey, f64)> {
        vec![(self.key(self.nights, self.patrols), 1.0)]
    }

    fn legal(&self, state: StateKey, seat: Seat, out: &mut Vec<ActionId>) {
        out.push(REST);
        out.extend((seat == Seat::One || self.left(state).1 > 0).then_some(GO));
    }

    fn step(
        &self,
        state: StateKey,
        [smuggler, customs]: [ActionId; 2],
        out: &mut Successors,
    ) -> f64 {
        let (nights, patrols) = self.left(state);
        let goes_on = smuggler == REST && nights > 1;
        out.push((goes_on.then(|| self.key(nights - 1, patrols - u64::from(customs == GO))), 1.0));
        match (smuggler, customs) {
            (GO, GO) => -1.0,
            (GO, _) => 1.0,
            _ => 0.0,
        }
    }

    fn state_name(&self, state: StateKey) -> String {
        let (nights, patrols) = self.left(state);
        format!("{nights} nights, {patrols} patrols")
    }

    fn features(&self, state: StateKey, out: &mut [f32]) {
        let (nights, patrols) = self.left(state);
        out.copy_from_slice(&[nights, patrols].map(|left| left as f32 / self.nights as f32));
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let game = Game::from_model(Arc::new(Border { nights: 10, patrols: 4 }), None)?;
    let mut contest = LocalMatch::new(&game, ["fsp", "fsp"], 10_000_000)?;
    contest.settings.seed = 7;
    let ending = contest.play(drop)?;

    let [Some(one), Some(two)] = Seat::BOTH.map(|seat| ending.policy(seat)) else {
        return Err("an agent gave no policy".into());
    };
    let (learned, exact) = (evaluate(game.table()?, [&one, &two]), equilibrium(game.table()?)?);
    println!("learned value {:.4}, exact value {:.4}", learned.value, exact.value);
    println!("NashConv {:.5}", learned.nash_conv);
    Ok(())
}
