//! Small games written out in full, and slow, plain ways to answer questions about them.

use std::sync::Arc;

use sparring_core::{ActionId, Info, Rng, Seat};
use sparring_game::{AnyModel, Model, Policy, Size, Successors, Table};

pub const END: usize = usize::MAX;

/// A reward, and successors with their probabilities.
pub type Cell = (f64, Vec<(usize, f64)>);

/// A matrix of cells per state. Play starts in state 0.
#[derive(Clone, Debug)]
pub struct Toy(pub Vec<Vec<Vec<Cell>>>);

pub fn go(state: usize) -> Cell {
    (0.0, vec![(state, 1.0)])
}

pub fn end(reward: f64) -> Cell {
    (reward, vec![(END, 1.0)])
}

impl Toy {
    pub fn table(&self, discount: f64) -> Table {
        Arc::new(self.clone()).enumerate(Info { discount, ..self.info() }).unwrap()
    }

    /// A game full of cycles and ties. Only steps that may end it pay, so any discount is allowed.
    pub fn random(rng: &mut Rng, states: usize, turn_based: bool) -> Toy {
        let cell = |rng: &mut Rng| {
            let (a, b, reward) = (rng.below(states), rng.below(states), rng.below(7) as f64 - 3.0);
            match rng.below(6) {
                0 => end(reward),
                1 => (reward, vec![(END, 0.25), (a, 0.75)]),
                2 => (0.0, vec![(a, 0.5), (b, 0.5)]),
                _ => go(a),
            }
        };
        let state = |_| {
            let mut shape = [1 + rng.below(3), 1 + rng.below(3)];
            if turn_based {
                shape[rng.below(2)] = 1;
            }
            (0..shape[0]).map(|_| (0..shape[1]).map(|_| cell(rng)).collect()).collect()
        };
        Toy((0..states).map(state).collect())
    }

    /// Matching pennies moves a token along a line, whose ends pay ±1 and are `length` steps from
    /// the start. Seat 2's third action is dominated, so the value is 0 by symmetry.
    pub fn walk(length: usize, may_stay: bool) -> Toy {
        let count = 2 * length - 1;
        // The places are numbered round from the middle, where play starts.
        let state = |s: usize| {
            let up = if s == length - 1 { end(1.0) } else { go((s + 1) % count) };
            let down = if s == length { end(-1.0) } else { go((s + count - 1) % count) };
            let third = if may_stay { go(s) } else { up.clone() };
            vec![vec![up.clone(), down.clone(), third], vec![down, up.clone(), up]]
        };
        Toy((0..count).map(state).collect())
    }

    /// Each cell of a 3 × 3 matrix ends play with ±1 one time in five, or else leads to any state.
    pub fn loops(rng: &mut Rng, states: usize) -> Toy {
        let mut cell =
            || if rng.chance(0.2) { end([1.0, -1.0][rng.below(2)]) } else { go(rng.below(states)) };
        Toy((0..states)
            .map(|_| (0..3).map(|_| (0..3).map(|_| cell()).collect()).collect())
            .collect())
    }

    /// Seat 1 must guess `bits` bits in a row. Too low starts it over, and too high loses. The value
    /// is 1, but coming within ε of it takes probabilities like ε to the power 2^(bits − 1).
    pub fn purgatory(bits: usize) -> Toy {
        let terrace = |s: usize| {
            let onward = if s + 1 == bits { end(1.0) } else { go(s + 1) };
            vec![vec![onward.clone(), go(0)], vec![end(0.0), onward]]
        };
        Toy((0..bits).map(terrace).collect())
    }

    pub fn map_rewards(mut self, change: impl Fn(f64) -> f64) -> Toy {
        self.0.iter_mut().flatten().flatten().for_each(|cell| cell.0 = change(cell.0));
        self
    }
}

impl Model for Toy {
    type State = u64;

    fn info(&self) -> Info {
        let names: Vec<_> = (0..8).map(|action| action.to_string()).collect();
        Info::new("toy", 1.0, [names.clone(), names], 0)
    }

    fn size(&self) -> Size {
        Size { states: self.0.len() as f64, transitions: 0.0 }
    }

    fn start(&self) -> Vec<(u64, f64)> {
        vec![(0, 1.0)]
    }

    fn legal(&self, &state: &u64, seat: Seat, out: &mut Vec<ActionId>) {
        let rows = &self.0[state as usize];
        out.extend((0..[rows.len(), rows[0].len()][seat] as u16).map(ActionId));
    }

    fn step(&self, &state: &u64, [a, b]: [ActionId; 2], out: &mut Successors<u64>) -> f64 {
        let (reward, next) = &self.0[state as usize][a.index()][b.index()];
        out.extend(next.iter().map(|&(to, p)| ((to != END).then_some(to as u64), p)));
        *reward
    }

    fn state_name(&self, &state: &u64) -> String {
        format!("s{}", state)
    }

    fn features(&self, _: &u64, _: Seat, _: &mut [f32]) {}

    fn listed_states(&self) -> Vec<u64> {
        (0..self.0.len() as u64).collect()
    }
}

/// One action per state is drawn as the favorite. Each other has up to `rare` times its weight.
pub fn random_policy(table: &Table, seat: Seat, rare: f64, rng: &mut Rng) -> Policy {
    let mix = |state| {
        let count = table.slots(state, seat).len();
        let mut weights: Vec<_> = (0..count).map(|_| rare * rng.below(3) as f64 / 2.0).collect();
        weights[rng.below(count)] = 1.0;
        let sum: f64 = weights.iter().sum();
        weights.into_iter().map(move |weight| weight / sum)
    };
    Policy { seat, probabilities: (0..table.states()).flat_map(mix).collect() }
}

pub fn pure_policies(table: &Table, seat: Seat) -> Vec<Policy> {
    let mut all = vec![Policy { seat, probabilities: vec![0.0; table.slot_actions(seat).len()] }];
    for state in 0..table.states() {
        let with = |policy: &Policy, slot: usize| {
            let mut policy = policy.clone();
            policy.probabilities[slot] = 1.0;
            policy
        };
        all = all.iter().flat_map(|p| table.slots(state, seat).map(move |s| with(p, s))).collect();
    }
    all
}

/// Seat 1's return from state 0 over 2¹⁶⁰ steps, by squaring the matrix of transitions.
pub fn plain_value(table: &Table, [one, two]: [&Policy; 2]) -> f64 {
    let size = table.states() + 1;
    let (mut returns, mut moves) = (vec![0.0; size], vec![vec![0.0; size]; size]);
    for state in 0..table.states() {
        let weights = one
            .at(table, state)
            .iter()
            .flat_map(|p| two.at(table, state).iter().map(move |q| p * q));
        for (cell, weight) in table.cells(state).zip(weights) {
            returns[state] += weight * table.rewards()[cell];
            let (successors, chances) = table.successors(cell);
            for (&next, chance) in successors.iter().zip(chances) {
                moves[state][next as usize] += table.discount() * weight * chance;
            }
        }
        moves[state][table.end()] += 1.0 - table.discount();
    }
    moves[table.end()][table.end()] = 1.0;
    for _ in 0..160 {
        let then =
            |row: &[f64], x: &dyn Fn(usize) -> f64| (0..size).map(|k| row[k] * x(k)).sum::<f64>();
        returns = (0..size).map(|s| returns[s] + then(&moves[s], &|k| returns[k])).collect();
        let square = |row: &Vec<f64>| {
            let twice: Vec<_> = (0..size).map(|to| then(row, &|k| moves[k][to])).collect();
            let sum: f64 = twice.iter().sum();
            twice.into_iter().map(|p| if p < 1e-100 { 0.0 } else { p / sum }).collect()
        };
        let squared: Vec<Vec<f64>> = moves.iter().map(square).collect();
        if std::mem::replace(&mut moves, squared) == moves {
            break;
        }
    }
    returns[0]
}

/// The most that any pure policy of the other seat earns.
pub fn plain_best_response(table: &Table, opponent: &Policy) -> f64 {
    let seat = opponent.seat.other();
    let earned = |policy| seat.sign() * plain_value(table, crate::seated(policy, opponent));
    pure_policies(table, seat).iter().map(earned).fold(f64::MIN, f64::max)
}
