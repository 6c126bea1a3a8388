//! A one-shot game that is played again and again: the parameter `memory=K`.

use std::sync::Arc;

use sparring_core::spec::{Parameters, SpecError};
use sparring_core::{ActionId, Info, Seat, ViewKey};

use crate::features::Features;
use crate::{AnyModel, Model, Size, Successors, Table};

const MAX_MEMORY: u32 = 32;

/// Reads `memory`, and repeats the game if it is given.
pub fn if_asked(
    game: Arc<dyn AnyModel>,
    parameters: &mut Parameters,
) -> Result<Arc<dyn AnyModel>, SpecError> {
    let repeated = parameters.optional("memory", |text| Repeated::new(game.clone(), text))?;
    Ok(repeated.map_or(game, |repeated| Arc::new(repeated)))
}

/// The state is the last `memory` joint actions, or all of them while there are fewer.
///
/// A number spells them in base `joint`, with digits from 1 to `joint` and the latest last. That
/// numbers the histories of every length without a gap, from the empty one at 0.
struct Repeated {
    /// The one-shot game's rewards, by rows.
    rewards: Vec<f64>,
    info: Info,
    memory: u32,
    /// The number of joint actions.
    joint: u64,
    /// The number of histories that are shorter than `memory`, which have the lowest numbers.
    short: u64,
    /// The number of all histories.
    states: u64,
}

impl Repeated {
    fn new(game: Arc<dyn AnyModel>, memory: &str) -> Result<Repeated, String> {
        let stage = one_shot_table(game).ok_or("only a one-shot game can be repeated")?;
        let info = stage.info().clone();
        let [rows, columns] = info.actions.each_ref().map(Vec::len);
        let joint = (rows * columns) as u64;
        let longer = |histories: &u64| histories.checked_mul(joint)?.checked_add(1);
        let shorter_than: Vec<_> =
            std::iter::successors(Some(0), longer).take(MAX_MEMORY as usize + 2).collect();
        let most = shorter_than.len() as u32 - 2;
        let memory = memory.parse().ok().filter(|&memory| memory <= most);
        let memory: u32 = memory.ok_or_else(|| format!("expected a number from 0 to {most}"))?;
        let features = (memory as usize * (rows + columns)).max(1);
        Ok(Repeated {
            rewards: stage.rewards().to_vec(),
            info: Info { discount: 0.9, features, ..info },
            memory,
            joint,
            short: shorter_than[memory as usize],
            states: shorter_than[memory as usize + 1],
        })
    }

    /// The joint actions that the state remembers, latest first.
    fn history(&self, mut key: u64) -> impl Iterator<Item = [usize; 2]> {
        let columns = self.info.actions[1].len();
        std::iter::from_fn(move || {
            let rest = key.checked_sub(1)?;
            key = rest / self.joint;
            let digit = (rest % self.joint) as usize;
            Some([digit / columns, digit % columns])
        })
    }
}

/// The table of a game that has one state, in which every action is legal and ends the episode.
fn one_shot_table(game: Arc<dyn AnyModel>) -> Option<Table> {
    let (info, size) = game.describe();
    let joint_actions = info.actions[0].len() * info.actions[1].len();
    let table = (size.states == 1.0).then(|| game.enumerate(info).ok())??;
    (table.is_one_shot() && table.rewards().len() == joint_actions).then_some(table)
}

impl Model for Repeated {
    type State = u64;

    fn info(&self) -> Info {
        self.info.clone()
    }

    fn size(&self) -> Size {
        Size { states: self.states as f64, transitions: self.states as f64 * self.joint as f64 }
    }

    fn start(&self) -> Vec<(u64, f64)> {
        vec![(0, 1.0)]
    }

    fn legal(&self, _: &u64, seat: Seat, out: &mut Vec<ActionId>) {
        out.extend((0..self.info.actions[seat].len() as u16).map(ActionId));
    }

    fn step(&self, &key: &u64, [a, b]: [ActionId; 2], out: &mut Successors<u64>) -> f64 {
        let digit = (a.index() * self.info.actions[1].len() + b.index()) as u64;
        let next = if key < self.short {
            key * self.joint + digit + 1
        } else if self.memory == 0 {
            0
        } else {
            let without_oldest = (key - self.short) % self.joint.pow(self.memory - 1);
            self.short + without_oldest * self.joint + digit
        };
        out.push((Some(next), 1.0));
        self.rewards[digit as usize]
    }

    fn state_name(&self, &state: &u64) -> String {
        // Quotes keep two histories apart where the names of actions hold a separator.
        let name = |seat: Seat, action: usize| match &self.info.actions[seat][action] {
            name if name.contains([',', ';', '"']) => format!("{name:?}"),
            name => name.clone(),
        };
        let throw = |[a, b]: [usize; 2]| format!("{},{}", name(Seat::One, a), name(Seat::Two, b));
        let mut throws: Vec<_> = self.history(state).map(throw).collect();
        throws.reverse();
        if throws.is_empty() { "start".to_owned() } else { throws.join(";") }
    }

    fn view_key(&self, &state: &u64, _: Seat) -> ViewKey {
        ViewKey(state)
    }

    fn features(&self, &state: &u64, _: Seat, out: &mut [f32]) {
        let mut features = Features(out);
        if self.memory == 0 {
            features.one_hot(0, 1);
        }
        for joint in self.history(state) {
            for seat in Seat::BOTH {
                features.one_hot(joint[seat], self.info.actions[seat].len());
            }
        }
    }
}
