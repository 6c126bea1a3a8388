//! A small game whose difficulties can be switched on one at a time.

use sparring_core::{ActionId, Info, Rng, Seat, ViewKey};
use sparring_game::{Model, Size, Successors};

const STATES: u64 = 12;
/// A state's key is its number's distance below the largest key, in steps of this size. No such
/// key survives a float or a signed integer, and all are alike in their low 32 bits.
const STRIDE: u64 = 1 << 56;

/// Play goes round a ring of states, at a pace that depends on the actions.
#[derive(Clone, Copy, Debug)]
pub struct TestGame {
    /// How many action names each seat has.
    pub actions: [usize; 2],
    /// Only some actions are legal.
    pub masks: bool,
    /// In each state one seat waits.
    pub turns: bool,
    pub ends: bool,
    /// It claims to be too large for a table, so agents see its own keys.
    pub unlisted: bool,
    /// The names of its states are more than letters and digits.
    pub odd_names: bool,
    /// A seat sees only a part of the state. It goes with no `masks`.
    pub hidden: bool,
    pub features: usize,
}

impl TestGame {
    pub const PLAIN: TestGame = TestGame {
        actions: [5; 2],
        masks: false,
        turns: false,
        ends: false,
        unlisted: false,
        odd_names: false,
        hidden: false,
        features: 4,
    };

    /// For checking what an agent offers, which must hold in ordinary games.
    pub const MIXED: TestGame = TestGame { masks: true, ends: true, ..TestGame::PLAIN };

    fn seen(&self, state: u64) -> u64 {
        if self.hidden { state % 4 } else { state }
    }
}

fn key(number: u64) -> ViewKey {
    ViewKey(u64::MAX - number * STRIDE)
}

impl Model for TestGame {
    type State = u64;

    fn info(&self) -> Info {
        let actions = self.actions.map(|count| (0..count).map(|id| format!("a{id}")).collect());
        Info::new("test-game", 0.9, actions, self.features)
    }

    fn size(&self) -> Size {
        let states = if self.unlisted { u64::MAX as f64 } else { STATES as f64 };
        Size { states, transitions: states * (2 * self.actions[0] * self.actions[1]) as f64 }
    }

    fn start(&self) -> Vec<(u64, f64)> {
        vec![(0, 0.5), (1, 0.5)]
    }

    fn legal(&self, &state: &u64, seat: Seat, out: &mut Vec<ActionId>) {
        let (count, number) = (self.actions[seat], state as usize);
        let ids = match (self.turns && number % 2 == seat.number() as usize % 2, self.masks) {
            // The waiting seat's one action is not the first, which an agent might take for a pass.
            (true, _) => vec![count - 1],
            // Over the ring every id is illegal somewhere, and so is every whole byte of the mask.
            (false, true) => {
                let (first, mut rng) = (number * 7 % count, Rng::new(key(state).0));
                let near = |&id: &usize| (id + count - first) % count < 4;
                (0..count).filter(near).filter(|&id| id == first || rng.chance(0.7)).collect()
            }
            (false, false) => (0..count).collect(),
        };
        out.extend(ids.into_iter().map(|id| ActionId(id as u16)));
    }

    fn step(&self, &state: &u64, [a, b]: [ActionId; 2], out: &mut Successors<u64>) -> f64 {
        let sum = u64::from(a.0 + b.0);
        let ending = if self.ends { 0.125 } else { 0.0 };
        out.extend(self.ends.then_some((None, ending)));
        out.push((Some((state + 1 + sum % 3) % STATES), 1.0 - ending));
        ((state + sum) % 3) as f64 - 1.0
    }

    fn state_name(&self, &state: &u64) -> String {
        let odd = if self.odd_names { ", \"état\"\n" } else { "" };
        format!("s{state}{odd}")
    }

    fn view(&self, &state: &u64, _: Seat) -> Option<String> {
        self.hidden.then(|| format!("v{}", self.seen(state)))
    }

    fn view_key(&self, &state: &u64, _: Seat) -> ViewKey {
        key(self.seen(state))
    }

    fn features(&self, &state: &u64, _: Seat, out: &mut [f32]) {
        for (bit, feature) in (0..4).cycle().zip(out) {
            *feature = (self.seen(state) >> bit & 1) as f32;
        }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use sparring_game::{Game, check_game};

    use super::*;

    #[test]
    fn test_games_are_sound_games() {
        let hard = TestGame { actions: [19, 3], turns: true, odd_names: true, ..TestGame::MIXED };
        let hidden = TestGame { hidden: true, ..TestGame::PLAIN };
        for game in [TestGame::PLAIN, TestGame::MIXED, hard, hidden] {
            assert_eq!(check_game(Arc::new(game)), Ok(()));
        }
    }

    #[test]
    fn wide_masks_leave_each_byte_empty_somewhere() {
        let game =
            Game::from_model(Arc::new(TestGame { actions: [19; 2], ..TestGame::MIXED }), None);
        let table = game.unwrap().table().unwrap().clone();
        for byte in 0..3 {
            assert!(table.views(Seat::Two).masks().any(|mask| mask.0[byte] == 0));
        }
    }
}
