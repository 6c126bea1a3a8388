//! An MDP that is read from the game's table at every pass. An [`Mdp`](crate::Mdp) is quicker to
//! read, but nearly doubles the table's memory.

use std::ops::Range;

use sparring_core::Seat;
use sparring_core::numbers::extremes;
use sparring_game::{Policy, Table};

use crate::chain::Transitions;
use crate::stage_games::Rescaled;
use crate::sweeps::Sweepable;
use crate::tolerance::SHORT_HORIZON;

/// From so many transitions on, a table's MDPs are not stored if sweeps can solve them.
const HUGE: usize = 1 << 24;

pub(crate) struct ImplicitMdp<'a> {
    table: &'a Table,
    /// A seat without a policy decides, and its slots are the choices. If both have one, each state
    /// is its own only choice, and the reward is seat 1's.
    policies: [Option<&'a Policy>; 2],
    decider: Option<Seat>,
}

impl<'a> ImplicitMdp<'a> {
    /// `None` unless the table is huge, and few passes are likely to be enough: play mixes quickly
    /// where joint actions have several successors each.
    pub fn if_needed(table: &'a Table, policies: [Option<&'a Policy>; 2]) -> Option<Self> {
        let suits = table.transitions() >= HUGE.max(2 * table.rewards().len())
            && (1.0 - table.discount()) * SHORT_HORIZON >= 1.0
            && table.is_mostly_recurrent()
            && Rescaled::new(table).factor == 1.0;
        suits.then(|| ImplicitMdp::new(table, policies))
    }

    fn new(table: &'a Table, policies: [Option<&'a Policy>; 2]) -> Self {
        let decider = Seat::BOTH.into_iter().find(|&seat| policies[seat].is_none());
        ImplicitMdp { table, policies, decider }
    }

    /// No choice has a smaller chance to exit.
    pub fn least_exit(&self) -> f64 {
        1.0 - self.table.discount()
    }

    /// Calls `visit` with each successor of a choice, which may repeat or be the end, and its
    /// discounted chance. Returns the choice's expected reward.
    #[inline]
    pub fn follow(&self, state: usize, choice: usize, mut visit: impl FnMut(usize, f64)) -> f64 {
        let table = self.table;
        let [rows, columns] = Seat::BOTH.map(|seat| match self.policies[seat] {
            Some(policy) => (0..).zip(policy.at(table, state)),
            None => (choice - table.slots(state, seat).start..).zip(&[1.0][..]),
        });
        let (first, width) = (table.cells(state).start, table.slots(state, Seat::Two).len());
        let mut reward = 0.0;
        for (row, p) in rows.filter(|&(_, &p)| p > 0.0) {
            for (column, q) in columns.clone().filter(|&(_, &q)| q > 0.0) {
                let (cell, weight) = (first + row * width + column, p * q);
                reward += weight * table.rewards()[cell];
                let (successors, chances) = table.successors(cell);
                for (&next, chance) in successors.iter().zip(chances) {
                    visit(next as usize, table.discount() * weight * chance);
                }
            }
        }
        self.decider.map_or(1.0, Seat::sign) * reward
    }
}

impl Sweepable for ImplicitMdp<'_> {
    fn states(&self) -> usize {
        self.table.states()
    }

    fn choices(&self, state: usize) -> Range<usize> {
        self.decider.map_or(state..state + 1, |seat| self.table.slots(state, seat))
    }

    fn reward_range(&self) -> f64 {
        let rewards = |state| self.choices(state).map(move |c| self.follow(state, c, |_, _| ()));
        let (low, high) = extremes((0..self.states()).flat_map(rewards));
        high - low
    }

    #[inline]
    fn advantages(&self, state: usize, values: &[f64]) -> impl Iterator<Item = f64> {
        let here = values[state];
        self.choices(state).map(move |choice| {
            let mut drift = -self.least_exit() * here;
            let reward = self.follow(state, choice, |next, chance| {
                drift += chance * (values.get(next).unwrap_or(&0.0) - here);
            });
            reward + drift
        })
    }

    fn row<'b>(
        &'b self,
        (state, choice): (usize, usize),
        buffer: &'b mut Transitions,
    ) -> (&'b Transitions, usize) {
        let mut exit = self.least_exit();
        buffer.clear();
        self.follow(state, choice, |next, chance| match next {
            _ if next == self.table.end() => exit += chance,
            _ if next != state => buffer.add(next, chance),
            _ => {}
        });
        buffer.finish_row(exit);
        (buffer, 0)
    }
}

#[cfg(test)]
mod tests {
    use sparring_game::Game;

    use super::*;
    use crate::pure_policy::PurePolicy;
    use crate::{Mdp, magnitude, policy_iteration, sweeps};

    #[test]
    fn it_has_the_values_and_the_visits_of_the_stored_mdp() {
        let distance = |a: &[f64], b: &[f64]| magnitude(a.iter().zip(b).map(|(a, b)| a - b));
        for (spec, discount) in [("random:states=9", 0.9), ("markov-soccer", 0.6)] {
            let game = Game::load(spec, Some(discount)).unwrap();
            let table = &**game.table().unwrap();
            let [one, two] = Seat::BOTH.map(|seat| {
                let slots = 0..table.slot_actions(seat).len();
                Policy::from_counts(table, seat, &Vec::from_iter(slots.map(|s| (s % 3) as f64)))
            });
            for (policies, stored) in [
                ([Some(&one), None], Mdp::against(table, &one)),
                ([None, Some(&two)], Mdp::against(table, &two)),
                ([Some(&one), Some(&two)], Mdp::under(table, [&one, &two])),
            ] {
                let implicit = ImplicitMdp::new(table, policies);
                let [mut found, mut expected] = [(); 2].map(|()| PurePolicy::first(&implicit));
                assert!(sweeps::optimize(&implicit, implicit.least_exit(), &mut found));
                policy_iteration::optimize(&stored, &mut expected);
                assert!(distance(&found.values, &expected.values) < 1e-10, "{spec}");
            }
            let implicit = ImplicitMdp::new(table, [Some(&one), Some(&two)]);
            let found = sweeps::visits(&implicit, implicit.least_exit(), table.start()).unwrap();
            let expected = crate::evaluate(table, [&one, &two]).occupancy;
            let total: f64 = found.iter().sum();
            let shares = Vec::from_iter(found.iter().map(|visits| visits / total));
            assert!(distance(&shares, &expected) < 1e-10, "{spec}");
        }
    }
}
