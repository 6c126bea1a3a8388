//! A game and a match inside another program: `cargo run --release --example embed`.
//!
//! A smuggler has some nights to cross a border, and customs has fewer patrols than that.

use std::sync::Arc;

use sparring_arena::LocalMatch;
use sparring_game::{ActionId, Game, Info, Model, Seat, Size, Successors};
use sparring_solve::{equilibrium, evaluate};

const REST: ActionId = ActionId(0);
const GO: ActionId = ActionId(1);

struct Border {
    nights: u64,
    patrols: u64,
}

/// The nights and the patrols that are left.
type Left = (u64, u64);

impl Model for Border {
    type State = Left;

    fn info(&self) -> Info {
        let actions = [["wait", "cross"], ["rest", "patrol"]].map(|n| n.map(String::from).into());
        Info::new("border", 1.0, actions, 2)
    }

    fn size(&self) -> Size {
        let states = (self.nights * (self.patrols + 1)) as f64;
        Size { states, transitions: 4.0 * states }
    }

    fn start(&self) -> Vec<(Left, f64)> {
        vec![((self.nights, self.patrols), 1.0)]
    }

    fn legal(&self, &(_, patrols): &Left, seat: Seat, out: &mut Vec<ActionId>) {
        out.push(REST);
        out.extend((seat == Seat::One || patrols > 0).then_some(GO));
    }

    fn step(
        &self,
        &(nights, patrols): &Left,
        [smuggler, customs]: [ActionId; 2],
        out: &mut Successors<Left>,
    ) -> f64 {
        let goes_on = smuggler == REST && nights > 1;
        out.push((goes_on.then(|| (nights - 1, patrols - u64::from(customs == GO))), 1.0));
        match (smuggler, customs) {
            (GO, GO) => -1.0,
            (GO, _) => 1.0,
            _ => 0.0,
        }
    }

    fn state_name(&self, &(nights, patrols): &Left) -> String {
        format!("{nights} nights, {patrols} patrols")
    }

    fn features(&self, &(nights, patrols): &Left, _: Seat, out: &mut [f32]) {
        out.copy_from_slice(&[nights, patrols].map(|left| left as f32 / self.nights as f32));
    }
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let game = Game::from_model(Arc::new(Border { nights: 10, patrols: 4 }), None)?;
    let mut local = LocalMatch::new(&game, ["fsp", "fsp"], 10_000_000)?;
    local.settings.seed = 7;
    let result = local.play(drop)?;

    let [Some(one), Some(two)] = Seat::BOTH.map(|seat| result.policy(seat)) else {
        return Err("an agent gave no policy".into());
    };
    let (learned, exact) = (evaluate(game.table()?, [&one, &two]), equilibrium(game.table()?)?);
    println!("learned value {:.4}, exact value {:.4}", learned.value, exact.value);
    println!("NashConv {:.5}", learned.nash_conv);
    Ok(())
}
