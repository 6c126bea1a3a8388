//! Random games with hidden information, and brute force that knows nothing of sequences.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sparring_core::Rng;
use sparring_game::{ActionId, Game, Info, Model, Policy, Seat, Size, Successors, Table};

/// In each state either seat may decide, or both, or neither. A view has no clock, so it is reached
/// at several depths. Where nobody decides, play may loop. A seat that has made all its decisions
/// forgets them, which merges states.
#[derive(Clone, Copy, Debug)]
pub struct HiddenToy {
    pub seed: u64,
    pub discount: f64,
    /// Turns a random number from −1 to 1 into a reward.
    pub reward: fn(f64) -> f64,
    pub actions: u16,
    /// For each decision of a seat, the number of things that it may see of the secret.
    pub signals: &'static [u8],
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct State {
    depth: u8,
    secret: u8,
    /// What each seat has seen and chosen, unless it is done.
    memories: [Option<Vec<(u8, u16)>>; 2],
}

const DEPTH: u8 = 4;
const SECRETS: u8 = 4;
/// The depth of a listed state that play never reaches. It would break recall, since it loops.
const UNREACHABLE: u8 = u8::MAX;

impl HiddenToy {
    /// Small enough for [`pure_policies`].
    pub fn small(seed: u64, discount: f64) -> HiddenToy {
        HiddenToy { seed, discount, reward: |x| x, actions: 2, signals: &[2, 1] }
    }

    pub fn table(self) -> Arc<Table> {
        Game::from_model(Arc::new(self), None).unwrap().table().unwrap().clone()
    }

    fn rng(&self, about: impl Hash) -> Rng {
        let mut hasher = DefaultHasher::new();
        about.hash(&mut hasher);
        Rng::derive(self.seed, hasher.finish())
    }

    /// The seat's memory and its new signal, if it decides.
    fn decision(&self, state: &State, seat: Seat) -> Option<(Vec<(u8, u16)>, u8)> {
        let memory = state.memories[seat].clone()?;
        let signal = (state.secret >> (seat.number() - 1)) % self.signals[memory.len()];
        let decides = state.depth < DEPTH && self.rng((state, seat.number())).chance(0.55);
        (decides || state.depth == UNREACHABLE).then_some((memory, signal))
    }
}

impl Model for HiddenToy {
    type State = State;

    fn info(&self) -> Info {
        let names = || (0..self.actions).map(|action| action.to_string()).collect();
        Info::new("hidden-toy", self.discount, [names(), names()], 0)
    }

    fn size(&self) -> Size {
        Size { states: 1e5, transitions: 1e7 }
    }

    fn start(&self) -> Vec<(State, f64)> {
        let dealt = |secret| State { depth: 0, secret, memories: [Some(vec![]), Some(vec![])] };
        (0..SECRETS).map(|secret| (dealt(secret), f64::from(secret + 1) / 10.0)).collect()
    }

    fn listed_states(&self) -> Vec<State> {
        vec![State { depth: UNREACHABLE, secret: 0, memories: [Some(vec![]), Some(vec![])] }]
    }

    fn legal(&self, state: &State, seat: Seat, out: &mut Vec<ActionId>) {
        out.extend((0..self.decision(state, seat).map_or(1, |_| self.actions)).map(ActionId));
    }

    fn step(&self, state: &State, actions: [ActionId; 2], out: &mut Successors<State>) -> f64 {
        if state.depth == UNREACHABLE {
            out.push((Some(state.clone()), 1.0));
            return 0.0;
        }
        let mut rng = self.rng((state, actions));
        let memories = Seat::BOTH.map(|seat| match self.decision(state, seat) {
            Some((memory, _)) if memory.len() + 1 == self.signals.len() => None,
            Some((memory, signal)) => Some([memory, vec![(signal, actions[seat].0)]].concat()),
            None => state.memories[seat].clone(),
        });
        let idle = memories == state.memories;
        let endless = state.depth == DEPTH && self.discount < 1.0;
        for (chance, loops) in [(0.5, endless), (0.3, idle), (0.2, endless)] {
            let (depth, secret) = (state.depth + u8::from(!loops), rng.below(SECRETS.into()) as u8);
            let goes_on = depth <= DEPTH && (loops || rng.chance(0.9));
            out.push((
                goes_on.then(|| State { depth, secret, memories: memories.clone() }),
                chance,
            ));
        }
        (self.reward)(2.0 * rng.unit() - 1.0)
    }

    fn state_name(&self, state: &State) -> String {
        format!("{state:?}")
    }

    /// Seat 1 sees nothing while it waits, and seat 2 sees the depth.
    fn view(&self, state: &State, seat: Seat) -> Option<String> {
        Some(match (self.decision(state, seat), seat) {
            (Some(known), _) => format!("{known:?}"),
            (None, Seat::One) => "waiting".to_owned(),
            (None, Seat::Two) => format!("waiting at {}", state.depth),
        })
    }

    fn features(&self, _: &State, _: Seat, _: &mut [f32]) {}
}

pub fn random_policy(table: &Table, seat: Seat, rng: &mut Rng) -> Policy {
    let counts = Vec::from_iter(table.slot_actions(seat).iter().map(|_| 0.01 + rng.unit()));
    Policy::from_counts(table, seat, &counts)
}

/// Every way to pick one action in each view.
pub fn pure_policies(table: &Table, seat: Seat) -> Vec<Policy> {
    let mut all = vec![Vec::new()];
    for slots in (0..table.views(seat).len()).map(|view| table.view_slots(view, seat)) {
        let row = |pick| Vec::from_iter(slots.clone().map(|slot| f64::from(slot == pick)));
        let extend = |rows: &Vec<f64>| {
            Vec::from_iter(slots.clone().map(|s| [rows.clone(), row(s)].concat()))
        };
        all = all.iter().flat_map(extend).collect();
    }
    all.into_iter().map(|probabilities| Policy { seat, probabilities }).collect()
}

/// Seat 1's return and the discounted visits to each state, by pushing the start forward.
pub fn play_out(table: &Table, [one, two]: [&Policy; 2]) -> (f64, Vec<f64>) {
    let (mut value, mut visits) = (0.0, vec![0.0; table.states()]);
    let mut waiting = vec![0.0; table.states() + 1];
    table.start().iter().for_each(|&(state, chance)| waiting[state] += chance);
    while waiting[..table.end()].iter().any(|&mass| mass > 1e-15) {
        for state in 0..table.states() {
            let mass = std::mem::take(&mut waiting[state]);
            visits[state] += mass;
            let rows = one.at(table, state).iter();
            let joint = rows.flat_map(|p| two.at(table, state).iter().map(move |q| mass * p * q));
            for (cell, mass) in table.cells(state).zip(joint).filter(|&(_, mass)| mass > 0.0) {
                value += mass * table.rewards()[cell];
                let (successors, chances) = table.successors(cell);
                for (&next, chance) in successors.iter().zip(chances) {
                    waiting[next as usize] += mass * table.discount() * chance;
                }
            }
        }
    }
    (value, visits)
}

/// The most that one pure policy earns on average against the opponents, which have weights.
pub fn best_against(table: &Table, opponents: &[(&Policy, f64)]) -> f64 {
    let seat = opponents[0].0.seat.other();
    let earns = |own: &Policy| -> f64 {
        let value = |other| seat.sign() * play_out(table, seat.arrange(own, other)).0;
        opponents.iter().map(|&(other, weight)| weight * value(other)).sum()
    };
    pure_policies(table, seat).iter().map(earns).fold(f64::MIN, f64::max)
}
