//! A one-shot game that is played again and again: the parameter `memory=K`.

use std::sync::Arc;

use crate::features::Features;
use crate::spec::{Parameters, SpecError};
use crate::{ActionId, Info, Model, Seat, Size, StateKey, Successors};

const MAX_MEMORY: u32 = 32;

/// Reads `memory`, and repeats the game if it is given.
pub(crate) fn if_asked(
    game: Arc<dyn Model>,
    parameters: &mut Parameters,
) -> Result<Arc<dyn Model>, SpecError> {
    let repeated = parameters.optional("memory", |text| Repeated::new(game.clone(), text))?;
    Ok(repeated.map_or(game, |repeated| Arc::new(repeated)))
}

/// The state is the last `memory` joint actions, or all of them while there are fewer.
///
/// A key spells them in base `joint`, with digits from 1 to `joint` and the latest last. That
/// numbers the histories of every length without a gap, from the empty one at 0.
struct Repeated {
    game: Arc<dyn Model>,
    stage: StateKey,
    info: Info,
    memory: u32,
    /// The number of joint actions.
    joint: u64,
    /// The number of histories that are shorter than `memory`, which have the lowest keys.
    short: u64,
    /// The number of all histories.
    states: u64,
}

impl Repeated {
    fn new(game: Arc<dyn Model>, memory: &str) -> Result<Repeated, String> {
        let stage = only_state(&*game).ok_or("only a one-shot game can be repeated")?;
        let info = game.info();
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
            game,
            stage,
            info: Info { discount: 0.9, features, ..info },
            memory,
            joint,
            short: shorter_than[memory as usize],
            states: shorter_than[memory as usize + 1],
        })
    }

    /// The joint actions that the state remembers, latest first.
    fn history(&self, StateKey(mut key): StateKey) -> impl Iterator<Item = [usize; 2]> {
        let columns = self.info.actions[1].len();
        std::iter::from_fn(move || {
            let rest = key.checked_sub(1)?;
            key = rest / self.joint;
            let digit = (rest % self.joint) as usize;
            Some([digit / columns, digit % columns])
        })
    }
}

/// The state of a game that has just one, in which every action is legal and ends the episode.
fn only_state(game: &dyn Model) -> Option<StateKey> {
    let ([(state, _)], 1.0) = (&game.start()[..], game.size().states) else { return None };
    let (mut legal, mut next) = ([Vec::new(), Vec::new()], Vec::new());
    Seat::BOTH.into_iter().for_each(|seat| game.legal(*state, seat, &mut legal[seat]));
    let mut ends = |actions| {
        game.step(*state, actions, &mut next);
        next.drain(..).all(|(successor, _)| successor.is_none())
    };
    let all_legal = game.info().actions.map(|names| names.len()) == legal.each_ref().map(Vec::len);
    (all_legal && legal[0].iter().all(|&a| legal[1].iter().all(|&b| ends([a, b]))))
        .then_some(*state)
}

impl Model for Repeated {
    fn info(&self) -> Info {
        self.info.clone()
    }

    fn size(&self) -> Size {
        Size { states: self.states as f64, transitions: self.states as f64 * self.joint as f64 }
    }

    fn start(&self) -> Vec<(StateKey, f64)> {
        vec![(StateKey(0), 1.0)]
    }

    fn legal(&self, _: StateKey, seat: Seat, out: &mut Vec<ActionId>) {
        self.game.legal(self.stage, seat, out);
    }

    fn step(&self, StateKey(key): StateKey, [a, b]: [ActionId; 2], out: &mut Successors) -> f64 {
        let listed = out.len();
        let reward = self.game.step(self.stage, [a, b], out);
        out.truncate(listed);
        let digit = (a.index() * self.info.actions[1].len() + b.index()) as u64;
        let next = if key < self.short {
            key * self.joint + digit + 1
        } else if self.memory == 0 {
            0
        } else {
            let without_oldest = (key - self.short) % self.joint.pow(self.memory - 1);
            self.short + without_oldest * self.joint + digit
        };
        out.push((Some(StateKey(next)), 1.0));
        reward
    }

    fn state_name(&self, state: StateKey) -> String {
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

    fn features(&self, state: StateKey, out: &mut [f32]) {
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
