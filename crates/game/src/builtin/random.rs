//! A random game that never ends. Nothing is stored: each cell is drawn from its own stream.

use std::sync::Arc;

use sparring_core::spec::Parameters;
use sparring_core::{ActionId, Info, Rng, Seat, ViewKey};

use super::{Built, MOST_ACTIONS, both};
use crate::features::Features;
use crate::{Model, Size, Successors};

/// The features are the digits of the state's number in this base, each one-hot.
const BASE: u64 = 256;

struct Random {
    states: u64,
    actions: u16,
    successors: usize,
    seed: u64,
    /// The weight of what the actions decide. The rest depends on the state alone.
    coupling: f64,
}

pub fn build(parameters: &mut Parameters) -> Built {
    let states = parameters.number("states", 100, 1..=1_000_000_000_000)?;
    Ok(Arc::new(Random {
        states,
        actions: parameters.number("actions", 5, 1..=MOST_ACTIONS as u16)?,
        successors: parameters.number("successors", 3, 1..=100)?.min(states) as usize,
        seed: parameters.number("seed", 1, 0..=u64::MAX)?,
        coupling: parameters.number("coupling", 1.0, 0.0..=1.0)?,
    }))
}

impl Random {
    /// Draws a reward and distinct successors, and scales both by `weight`.
    fn draw_cell(&self, mut rng: Rng, weight: f64, out: &mut Successors<u64>) -> f64 {
        if weight == 0.0 {
            return 0.0;
        }
        let first = out.len();
        while out.len() < first + self.successors {
            let next = Some(rng.below(self.states as usize) as u64);
            if out[first..].iter().all(|&(drawn, _)| drawn != next) {
                out.push((next, 1.0 - rng.unit()));
            }
        }
        let sum: f64 = out[first..].iter().map(|(_, mass)| mass).sum();
        out[first..].iter_mut().for_each(|(_, mass)| *mass = weight * (*mass / sum));
        weight * (2.0 * rng.unit() - 1.0)
    }

    /// The place value of each digit, and how many values the digit takes.
    fn digits(&self) -> impl Iterator<Item = (u64, usize)> {
        let places = std::iter::successors(Some(1), |place| {
            Some(place * BASE).filter(|&next| next < self.states)
        });
        places.map(|place| (place, self.states.div_ceil(place).min(BASE) as usize))
    }
}

impl Model for Random {
    type State = u64;

    fn info(&self) -> Info {
        let features = self.digits().map(|(_, values)| values).sum();
        Info::new("random", 0.9, both(0..self.actions), features)
    }

    fn size(&self) -> Size {
        let parts = if self.coupling.fract() == 0.0 { 1 } else { 2 };
        let (states, successors) = (self.states as f64, (parts * self.successors) as f64);
        let cells = states * f64::from(self.actions).powi(2);
        Size { states, transitions: cells * successors.min(states) }
    }

    fn start(&self) -> Vec<(u64, f64)> {
        vec![(0, 1.0)]
    }

    fn legal(&self, _: &u64, _: Seat, out: &mut Vec<ActionId>) {
        out.extend((0..self.actions).map(ActionId));
    }

    fn step(&self, &state: &u64, [a, b]: [ActionId; 2], out: &mut Successors<u64>) -> f64 {
        let mut of_state = Rng::derive(self.seed, state);
        let of_cell = Rng::derive(of_state.bits(), u64::from(a.0) << 16 | u64::from(b.0));
        self.draw_cell(of_cell, self.coupling, out)
            + self.draw_cell(of_state, 1.0 - self.coupling, out)
    }

    fn state_name(&self, &state: &u64) -> String {
        format!("s{state}")
    }

    fn view_key(&self, &state: &u64, _: Seat) -> ViewKey {
        ViewKey(state)
    }

    fn features(&self, &state: &u64, _: Seat, out: &mut [f32]) {
        let mut features = Features(out);
        for (place, values) in self.digits() {
            features.one_hot((state / place % BASE) as usize, values);
        }
    }

    fn listed_states(&self) -> Vec<u64> {
        (0..self.states).collect()
    }

    fn listed_position(&self, &state: &u64) -> Option<usize> {
        Some(state as usize)
    }
}
