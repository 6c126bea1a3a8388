//! Policy iteration, one strongly connected component at a time.

use serde::{Deserialize, Serialize};
use sparring_game::{Components, Policy};

use crate::chain::{Chain, Rows};
use crate::stages::Stages;
use crate::{Process, extremes, magnitude, mixing};

/// The error allowed in a component's values, relative to the rewards.
pub(crate) const TOLERANCE: f64 = 1e-11;
/// What rounding may have left in a sum, relative to its terms.
pub(crate) const ROUNDING: f64 = 64.0 * f64::EPSILON;
/// Where play may last longer than this, an error per step is no guide to the error of a value.
pub(crate) const SHORT_HORIZON: f64 = 2e3;

/// A pure policy in a [`Process`], with its values.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Plan {
    pub choices: Vec<usize>,
    pub values: Vec<f64>,
}

impl Plan {
    /// A starting point: the policy's likeliest actions, and a guess at what they are worth.
    pub fn near(game: &impl Stages, policy: &Policy, values: Vec<f64>) -> Plan {
        let by_chance =
            |a: &usize, b: &usize| policy.probabilities[*a].total_cmp(&policy.probabilities[*b]);
        let choices =
            (0..game.states()).filter_map(|s| game.slots(s, policy.seat).max_by(by_chance));
        Plan { choices: choices.collect(), values }
    }

    /// The first choice in every state, taken to be worth 0.
    pub fn first(process: &Process) -> Plan {
        let choices = (0..process.states()).map(|state| process.choices(state).start);
        Plan { choices: choices.collect(), values: vec![0.0; process.states()] }
    }

    /// Makes the plan optimal. It is quicker if it was so for a similar process of the same shape.
    pub fn optimize(&mut self, process: &Process) {
        let count = process.states();
        if self.values.len() != count {
            *self = Plan::first(process);
        }
        if mixing::may_pay(&process.rows)
            && let Some(plan) = mixing::optimize(process, self)
        {
            *self = plan;
            return;
        }
        let (low, high) = extremes(process.rewards.iter().copied());
        let mut search = Search {
            process,
            choices: &mut self.choices,
            values: &mut self.values,
            range: high - low,
            rank: vec![OUTSIDE; count],
            fine: vec![0.0; count],
        };
        let neighbors = |state| process.rows.targets(process.choices(state));
        for component in Components::of(count, neighbors).iter() {
            match *component {
                [state] => search.solve_state(state as usize),
                _ => search.solve_cycle(&component.iter().map(|&s| s as usize).collect::<Vec<_>>()),
            }
        }
    }
}

const OUTSIDE: u32 = u32::MAX;

struct Search<'a> {
    process: &'a Process,
    choices: &'a mut [usize],
    values: &'a mut [f64],
    /// Of the rewards.
    range: f64,
    /// Each state's position in the component that is being solved.
    rank: Vec<u32>,
    /// Digits of the values beyond those that `values` can hold.
    fine: Vec<f64>,
}

impl Search<'_> {
    fn solve_state(&mut self, state: usize) {
        let Process { rows, rewards, .. } = self.process;
        let mut best = f64::NEG_INFINITY;
        for choice in self.process.choices(state) {
            let total = rows.total(choice, rewards[choice], self.values);
            if total > best {
                (best, self.choices[state]) = (total, choice);
            }
        }
        self.values[state] = best;
    }

    fn solve_cycle(&mut self, states: &[usize]) {
        (0..).zip(states).for_each(|(i, &state)| self.rank[state] = i);
        let choices = states.iter().flat_map(|&state| self.process.choices(state));
        let (least_exit, _) = extremes(choices.clone().map(|c| self.process.rows.exits[c]));
        let decides = choices.count() > states.len();
        if least_exit * SHORT_HORIZON >= 1.0 {
            self.solve_short(states, least_exit, decides);
        } else {
            self.solve_long(states, decides);
        }
        states.iter().for_each(|&state| self.rank[state] = OUTSIDE);
    }

    /// Corrects the old values, only roughly while the choices still change. A gain of `g` per
    /// step is worth at most `g / least_exit` in all, which tells when to stop.
    fn solve_short(&mut self, states: &[usize], least_exit: f64, decides: bool) {
        let (mut changing, mut size) = (decides && self.improve(states, 0.0), 0.0);
        loop {
            let residuals = self.residuals(states);
            let residual = magnitude(residuals.iter().copied());
            size = self.size(states).max(size);
            let enough = TOLERANCE * self.range.min(size) * least_exit + ROUNDING * size;
            let tolerance = if changing { enough.max(residual / 16.0) } else { enough };
            let steps = Chain::new(&self.chain(states, 0.0)).totals(&residuals, tolerance);
            states.iter().zip(steps).for_each(|(&state, step)| self.values[state] += step);
            changing = decides && self.improve(states, 3.0 * tolerance);
            if !changing && tolerance == enough {
                return;
            }
        }
    }

    /// Only a strict gain changes a choice, so no step closes a loop that pays nothing.
    fn solve_long(&mut self, states: &[usize], decides: bool) {
        let mut noise = self.evaluate(states);
        // Rounding can make equal plans look better than each other in turn.
        let (mut polishes, mut earlier) = (0..64, Vec::new());
        for round in 1u64.. {
            let held: Vec<_> = states.iter().map(|&s| (self.choices[s], self.values[s])).collect();
            if !decides || held == earlier {
                return;
            }
            if !(self.improve(states, noise)
                || self.stall(states, noise)
                || polishes.next().is_some() && self.polish(states))
            {
                return;
            }
            // Takes back any switch that rounding made look good, and that turns out to lose.
            let mut undone = true;
            while std::mem::take(&mut undone) {
                noise = self.evaluate(states);
                for (&state, &(choice, value)) in states.iter().zip(&held) {
                    if self.values[state] < value - noise && self.choices[state] != choice {
                        (self.choices[state], undone) = (choice, true);
                    }
                }
            }
            if round.is_power_of_two() {
                earlier = held;
            }
        }
    }

    /// Computes the values afresh, since a slow leak would magnify the rounding in a correction.
    /// Returns the least difference between them that is not rounding.
    fn evaluate(&mut self, states: &[usize]) -> f64 {
        states.iter().for_each(|&state| self.values[state] = 0.0);
        let totals = Chain::new(&self.chain(states, 0.0)).totals(&self.residuals(states), 0.0);
        states.iter().zip(totals).for_each(|(&state, total)| self.values[state] = total);
        16.0 * ROUNDING * self.size(states)
    }

    /// Looks for gains per step that are too small to show in the values, and yet add up in a loop
    /// that is hardly ever left.
    fn polish(&mut self, states: &[usize]) -> bool {
        // Keeps rounding in the residuals from piling up without bound.
        const LEAK: f64 = 1e-24;
        let fine = Chain::new(&self.chain(states, LEAK)).totals(&self.residuals(states), 0.0);
        states.iter().zip(&fine).for_each(|(&state, &fine)| self.fine[state] = fine);
        let noise = ROUNDING * magnitude(fine);
        let Search { process, values, fine, .. } = self;
        let mut improved = false;
        for &state in states {
            let gain_and_doubt = |choice: usize| {
                let (reward, here) = (process.rewards[choice], values[state]);
                let moves = process.rows.row(choice).map(|(to, p)| p * (values[to] - here).abs());
                let terms =
                    reward.abs() + process.rows.exits[choice] * here.abs() + moves.sum::<f64>();
                let gain = process.gain(state, choice, values);
                (gain + process.drift(state, choice, fine), ROUNDING * terms)
            };
            let mut best = noise;
            for choice in process.choices(state) {
                let (gain, doubt) = gain_and_doubt(choice);
                if gain - doubt > best && choice != self.choices[state] {
                    (best, self.choices[state], improved) = (gain - doubt, choice, true);
                }
            }
        }
        states.iter().for_each(|&state| self.fine[state] = 0.0);
        improved
    }

    /// Switches to choices that gain more than `noise`, and passes each gain on at once.
    fn improve(&mut self, states: &[usize], noise: f64) -> bool {
        let mut improved = false;
        for &state in states {
            let held = self.choices[state];
            let mut best = self.gain(state, held) + noise;
            for choice in self.process.choices(state).filter(|&choice| choice != held) {
                let gain = self.gain(state, choice);
                if gain > best {
                    (best, self.choices[state]) = (gain, choice);
                }
            }
            improved |= self.choices[state] != held;
            self.values[state] += if self.choices[state] == held { best - noise } else { best };
        }
        improved
    }

    /// Makes losing states that can keep play among themselves do so, which is worth 0. No single
    /// switch shows that gain.
    fn stall(&mut self, states: &[usize], noise: f64) -> bool {
        let mut losing: Vec<_> = states.iter().map(|&s| self.values[s] < -noise).collect();
        let Search { process, rank, .. } = self;
        let staying = |state, losing: &[bool]| {
            let stays = |(to, _): (usize, f64)| losing.get(rank[to] as usize) == Some(&true);
            process
                .choices(state)
                .find(|&c| process.rows.exits[c] == 0.0 && process.rows.row(c).all(stays))
        };
        let mut left: Vec<_> = (0..states.len()).filter(|&i| losing[i]).collect();
        loop {
            let before = left.len();
            left.retain(|&i| {
                losing[i] = staying(states[i], &losing).is_some();
                losing[i]
            });
            if left.len() == before {
                break;
            }
            left.reverse();
        }
        for state in left.iter().map(|&i| states[i]) {
            self.choices[state] = staying(state, &losing).unwrap_or(self.choices[state]);
        }
        !left.is_empty()
    }

    #[inline]
    fn gain(&self, state: usize, choice: usize) -> f64 {
        self.process.gain(state, choice, self.values)
    }

    fn residuals(&self, states: &[usize]) -> Vec<f64> {
        states.iter().map(|&state| self.gain(state, self.choices[state])).collect()
    }

    /// Of the largest terms in the present choices' equations.
    fn size(&self, states: &[usize]) -> f64 {
        magnitude(states.iter().map(|&state| {
            let choice = self.choices[state];
            let onward = self.process.rows.row(choice).map(|(to, p)| p * self.values[to].abs());
            self.values[state].abs().max(self.process.rewards[choice].abs() + onward.sum::<f64>())
        }))
    }

    /// The component under the present choices, with `leak` added to every exit.
    fn chain(&self, states: &[usize], leak: f64) -> Rows {
        let mut chain = Rows::default();
        for choice in states.iter().map(|&state| self.choices[state]) {
            let mut exit = self.process.rows.exits[choice] + leak;
            for (to, chance) in self.process.rows.row(choice) {
                match self.rank[to] {
                    OUTSIDE => exit += chance,
                    rank => chain.add(rank as usize, chance),
                }
            }
            chain.finish_row(exit);
        }
        chain
    }
}
