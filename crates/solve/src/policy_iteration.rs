//! Policy iteration, one strongly connected component at a time.

use sparring_core::progress;
use sparring_game::Components;

use crate::chain::{Chain, Transitions};
use crate::pure_policy::PurePolicy;
use crate::tolerance::{FLOAT_HORIZON, SHORT_HORIZON, TOLERANCE, rounding};
use crate::{Mdp, extremes, magnitude, precise, sweeps};

/// The operations that one component may take in high precision: a few seconds' worth.
const PRECISE_BUDGET: usize = 100_000_000;

/// Makes `pure` optimal. This is quicker if it was optimal in a similar MDP of the same shape.
pub(crate) fn optimize(mdp: &Mdp, pure: &mut PurePolicy) {
    solve(mdp, pure, false);
}

/// Like [`optimize`], but also settles in high precision every tie that could hide a very rare
/// gain. Returns false if a component was too large for that.
pub(crate) fn optimize_thoroughly(mdp: &Mdp, pure: &mut PurePolicy) -> bool {
    solve(mdp, pure, true)
}

fn solve(mdp: &Mdp, pure: &mut PurePolicy, thorough: bool) -> bool {
    let (count, pure) = (mdp.states(), pure.fit(mdp));
    if sweeps::worth_trying(mdp).is_some_and(|exit| sweeps::optimize(mdp, exit, pure)) {
        return true;
    }
    let (low, high) = extremes(mdp.rewards.iter().copied());
    let mut iteration = PolicyIteration {
        mdp,
        choices: &mut pure.choices,
        values: &mut pure.values,
        range: high - low,
        rank: vec![OUTSIDE; count],
        low_digits: vec![0.0; count],
        thorough,
        within_budget: true,
    };
    let neighbors = |state| mdp.rows.targets(mdp.choices(state));
    for component in Components::of(count, neighbors).iter() {
        match *component {
            [state] => iteration.solve_state(state as usize),
            _ => iteration
                .solve_component(&component.iter().map(|&s| s as usize).collect::<Vec<_>>()),
        }
    }
    iteration.within_budget
}

/// The rank of a state that is not in the component being solved.
const OUTSIDE: u32 = u32::MAX;

struct PolicyIteration<'a> {
    mdp: &'a Mdp,
    choices: &'a mut [usize],
    values: &'a mut [f64],
    /// The largest reward less the smallest.
    range: f64,
    /// Each state's position in the component that is being solved.
    rank: Vec<u32>,
    /// Digits of the values beyond those that `values` can hold.
    low_digits: Vec<f64>,
    /// Whether ties are settled in high precision.
    thorough: bool,
    /// False once high precision has proved too slow for a component.
    within_budget: bool,
}

impl PolicyIteration<'_> {
    fn solve_state(&mut self, state: usize) {
        let Mdp { rows, rewards, .. } = self.mdp;
        let mut best = f64::NEG_INFINITY;
        for choice in self.mdp.choices(state) {
            let total = rows.total(choice, rewards[choice], self.values);
            if total > best {
                (best, self.choices[state]) = (total, choice);
            }
        }
        self.values[state] = best;
    }

    fn solve_component(&mut self, states: &[usize]) {
        (0..).zip(states).for_each(|(i, &state)| self.rank[state] = i);
        let choices = states.iter().flat_map(|&state| self.mdp.choices(state));
        let (least_exit, _) = extremes(choices.clone().map(|c| self.mdp.rows.exits[c]));
        let has_choices = choices.count() > states.len();
        if least_exit * SHORT_HORIZON >= 1.0 {
            self.solve_short_horizon(states, least_exit, has_choices);
        } else {
            let finished = self.solve_long_horizon(states, has_choices, true);
            let doubtful = !finished || self.thorough && self.has_tie(states);
            if doubtful && !self.solve_precisely(states) {
                self.within_budget = false;
                self.solve_long_horizon(states, has_choices, false);
            }
        }
        states.iter().for_each(|&state| self.rank[state] = OUTSIDE);
    }

    /// Policy iteration that corrects the old values, and only roughly while choices still change.
    /// An advantage of `g` adds at most `g / least_exit` to a value, which gives the stopping rule.
    fn solve_short_horizon(&mut self, states: &[usize], least_exit: f64, has_choices: bool) {
        let (mut changing, mut size) = (has_choices && self.improve(states, 0.0), 0.0);
        loop {
            let residuals = self.residuals(states);
            let residual = magnitude(residuals.iter().copied());
            size = self.size(states).max(size);
            let enough = TOLERANCE * self.range.min(size) * least_exit + rounding(size);
            let tolerance = if changing { enough.max(residual / 16.0) } else { enough };
            let steps = Chain::new(&self.chain(states, 0.0)).totals(&residuals, tolerance);
            states.iter().zip(steps).for_each(|(&state, step)| self.values[state] += step);
            changing = has_choices && self.improve(states, 3.0 * tolerance);
            if !changing && tolerance == enough {
                return;
            }
        }
    }

    /// Policy iteration with exact evaluation. A choice changes only for a strictly positive
    /// advantage, because a tie could close a loop that never collects its value.
    ///
    /// With `stop_if_stiff`, it returns false as soon as play lasts too long for floats.
    fn solve_long_horizon(
        &mut self,
        states: &[usize],
        has_choices: bool,
        stop_if_stiff: bool,
    ) -> bool {
        let (mut noise, mut stiff) = self.evaluate(states);
        // Rounding can make equal policies look better than each other in turn.
        let (mut fine_rounds, mut earlier) = (0..64, Vec::new());
        for round in 1u64.. {
            let held: Vec<_> = states.iter().map(|&s| (self.choices[s], self.values[s])).collect();
            if !has_choices || held == earlier || stiff && stop_if_stiff {
                break;
            }
            if !(self.improve(states, noise)
                || self.enter_free_loops(states, noise)
                || fine_rounds.next().is_some() && self.improve_below_rounding(states))
            {
                break;
            }
            // Takes back any switch that rounding made look good, and that turns out to lose.
            let mut undone = true;
            while std::mem::take(&mut undone) {
                (noise, stiff) = self.evaluate(states);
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
        !stiff
    }

    /// Computes the values afresh, since a slow leak would magnify the rounding in a correction.
    /// Returns the rounding error to expect in a difference of two values, and whether the
    /// chain is stiff.
    fn evaluate(&mut self, states: &[usize]) -> (f64, bool) {
        states.iter().for_each(|&state| self.values[state] = 0.0);
        let (totals, stiff) =
            Chain::new(&self.chain(states, 0.0)).totals_and_stiffness(&self.residuals(states), 0.0);
        states.iter().zip(totals).for_each(|(&state, total)| self.values[state] = total);
        (16.0 * rounding(self.size(states)), stiff)
    }

    /// Looks for gains per step that are too small to show in the values, and yet add up in a loop
    /// that is hardly ever left.
    fn improve_below_rounding(&mut self, states: &[usize]) -> bool {
        // Keeps rounding in the residuals from piling up without bound.
        const LEAK: f64 = 1e-24;
        let low_digits = Chain::new(&self.chain(states, LEAK)).totals(&self.residuals(states), 0.0);
        states
            .iter()
            .zip(&low_digits)
            .for_each(|(&state, &low_digits)| self.low_digits[state] = low_digits);
        let noise = rounding(magnitude(low_digits));
        let PolicyIteration { mdp, values, low_digits, .. } = self;
        let mut improved = false;
        for &state in states {
            let advantage_and_error = |choice: usize| {
                let (reward, here) = (mdp.rewards[choice], values[state]);
                let moves = mdp.rows.row(choice).map(|(to, p)| p * (values[to] - here).abs());
                let terms = reward.abs() + mdp.rows.exits[choice] * here.abs() + moves.sum::<f64>();
                let gain = mdp.advantage(state, choice, values);
                (gain + mdp.drift(state, choice, low_digits), rounding(terms))
            };
            let mut best = noise;
            for choice in mdp.choices(state) {
                let (gain, doubt) = advantage_and_error(choice);
                if gain - doubt > best && choice != self.choices[state] {
                    (best, self.choices[state], improved) = (gain - doubt, choice, true);
                }
            }
        }
        states.iter().for_each(|&state| self.low_digits[state] = 0.0);
        improved
    }

    /// Switches to choices whose advantage exceeds `noise`, and updates the values in place.
    fn improve(&mut self, states: &[usize], noise: f64) -> bool {
        progress::add(1, "policy iterations");
        let mut improved = false;
        for &state in states {
            let held = self.choices[state];
            let mut best = self.advantage(state, held) + noise;
            for choice in self.mdp.choices(state).filter(|&choice| choice != held) {
                let gain = self.advantage(state, choice);
                if gain > best {
                    (best, self.choices[state]) = (gain, choice);
                }
            }
            improved |= self.choices[state] != held;
            self.values[state] += if self.choices[state] == held { best - noise } else { best };
        }
        improved
    }

    /// Makes states of negative value loop for ever where they can, which is worth 0. Greedy
    /// improvement misses this, since no single switch gains.
    fn enter_free_loops(&mut self, states: &[usize], noise: f64) -> bool {
        let losing = states.iter().map(|&state| self.values[state] < -noise).collect();
        let loops = self.mdp.free_loops(states, |state| self.rank[state] as usize, losing);
        loops.iter().for_each(|&(state, choice)| self.choices[state] = choice);
        !loops.is_empty()
    }

    /// Continues from the present choices in high precision, unless that takes too long.
    fn solve_precisely(&mut self, states: &[usize]) -> bool {
        let rank = |state: usize| Some(self.rank[state] as usize).filter(|&i| i < states.len());
        let part = self.mdp.restricted(states, rank, self.values);
        let action = |state: usize| self.choices[state] - self.mdp.choices(state).start;
        let mut choices = Vec::from_iter(
            states.iter().enumerate().map(|(i, &state)| part.choices(i).start + action(state)),
        );
        let Some(values) = precise::optimize(&part, &mut choices, PRECISE_BUDGET) else {
            return false;
        };
        for (i, &state) in states.iter().enumerate() {
            self.choices[state] =
                self.mdp.choices(state).start + choices[i] - part.choices(i).start;
            self.values[state] = values[i];
        }
        true
    }

    /// Whether a choice that is not taken looks as good as the one that is, and may never end play.
    /// Its advantage could then be too small for floats, and yet add up.
    fn has_tie(&self, states: &[usize]) -> bool {
        let noise = 16.0 * rounding(self.size(states));
        let ties = |state: usize, choice: usize| {
            choice != self.choices[state]
                && self.mdp.rows.exits[choice] * FLOAT_HORIZON < 1.0
                && self.advantage(state, choice) >= -noise
        };
        states.iter().any(|&state| self.mdp.choices(state).any(|choice| ties(state, choice)))
    }

    #[inline]
    fn advantage(&self, state: usize, choice: usize) -> f64 {
        self.mdp.advantage(state, choice, self.values)
    }

    fn residuals(&self, states: &[usize]) -> Vec<f64> {
        states.iter().map(|&state| self.advantage(state, self.choices[state])).collect()
    }

    /// The magnitude of the largest term in the Bellman equations of the present choices.
    fn size(&self, states: &[usize]) -> f64 {
        magnitude(states.iter().map(|&state| {
            let choice = self.choices[state];
            let onward = self.mdp.rows.row(choice).map(|(to, p)| p * self.values[to].abs());
            self.values[state].abs().max(self.mdp.rewards[choice].abs() + onward.sum::<f64>())
        }))
    }

    /// The component under the present choices, with `leak` added to every exit.
    fn chain(&self, states: &[usize], leak: f64) -> Transitions {
        let mut chain = Transitions::default();
        for choice in states.iter().map(|&state| self.choices[state]) {
            let mut exit = self.mdp.rows.exits[choice] + leak;
            for (to, chance) in self.mdp.rows.row(choice) {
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
