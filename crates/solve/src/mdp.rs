//! What is left of a game when one seat's policy is fixed, or both.

use std::ops::Range;

use sparring_core::Seat;
use sparring_core::numbers::extremes_of_many;
use sparring_game::{Policy, Table};

use crate::chain::Transitions;
use crate::stage_games::{Rescaled, StageGames};
use crate::sweeps::Sweepable;

/// A Markov decision process. In each state, one decision maker has one or more choices.
#[derive(Clone, Debug)]
pub(crate) struct Mdp {
    /// The expected reward of each choice, to the one who decides.
    pub rewards: Vec<f64>,
    pub rows: Transitions,
    /// The factor by which rewards, and so values, exceed the game's own. See [`Rescaled`].
    pub scale: f64,
    /// One component of its game seems to hold most states.
    pub mostly_recurrent: bool,
    /// One per state, and one more where the last state stops.
    first_choice: Vec<u32>,
}

impl Mdp {
    /// The MDP that the other seat faces against `opponent`. Its choices are that seat's slots.
    pub fn against(table: &Table, opponent: &Policy) -> Mdp {
        let game = Rescaled::new(table);
        Mdp { scale: game.factor, ..Mdp::facing(&game, table.discount(), opponent) }
    }

    /// Turns the MDP [against](Mdp::against) `opponent` into the one against `new`, and sets
    /// `opponent` to `new`. Only the states in which the two differ are built again.
    pub fn revise(&mut self, table: &Table, opponent: &mut Policy, new: &Policy) {
        let game = Rescaled { factor: self.scale, ..Rescaled::identity(table) };
        let (mut builder, mut resized) = (Builder::new(&game, table.discount()), Vec::new());
        for state in 0..table.states() {
            let (slots, mix) = (table.slots(state, new.seat), new.at(table, state));
            if opponent.probabilities[slots.clone()] == *mix {
                continue;
            }
            opponent.probabilities[slots].copy_from_slice(mix);
            builder.restart_at(state);
            builder.add_replies(state, new.seat.other(), mix, 1.0);
            let (choices, Mdp { rows, rewards, .. }) = (self.choices(state), &builder.mdp);
            self.rewards[choices.clone()].copy_from_slice(rewards);
            if !self.rows.overwrite(choices.start, rows) {
                resized.push((choices.start, rows.clone()));
            }
        }
        if !resized.is_empty() {
            self.rows = self.rows.patched(&resized);
        }
    }

    /// The game under both policies: one choice per state, with seat 1's reward.
    pub fn under(table: &Table, policies: [&Policy; 2]) -> Mdp {
        let game = Rescaled::new(table);
        Mdp { scale: game.factor, ..Mdp::following(&game, table.discount(), policies) }
    }

    /// The game when each state's cells are played in proportion to their counts.
    pub fn counted(table: &Table, counts: &[f64]) -> Mdp {
        let game = Rescaled::identity(table);
        let mut builder = Builder::new(&game, table.discount());
        for cells in (0..table.states()).map(|state| table.cells(state)) {
            let total: f64 = counts[cells.clone()].iter().sum();
            cells.for_each(|cell| builder.add(cell, counts[cell] / total));
            builder.finish_choice(1.0);
            builder.finish_state();
        }
        builder.mdp
    }

    /// The MDP against an opponent that plays each state's slots in proportion to their counts. In a
    /// state that has none, the `seat` chooses for both.
    pub fn hopeful(table: &Table, seat: Seat, counts: &[f64]) -> Mdp {
        let game = Rescaled::identity(table);
        let mut builder = Builder::new(&game, table.discount());
        for state in 0..table.states() {
            let counts = &counts[table.slots(state, seat.other())];
            match counts.iter().sum::<f64>() {
                0.0 => table.cells(state).for_each(|cell| {
                    builder.add(cell, 1.0);
                    builder.finish_choice(seat.sign());
                }),
                total => builder.add_replies(state, seat, counts, total.recip()),
            }
            builder.finish_state();
        }
        builder.mdp
    }

    pub fn facing(game: &impl StageGames, discount: f64, opponent: &Policy) -> Mdp {
        let mut builder = Builder::new(game, discount);
        for state in 0..game.states() {
            let mix = &opponent.probabilities[game.slots(state, opponent.seat)];
            builder.add_replies(state, opponent.seat.other(), mix, 1.0);
            builder.finish_state();
        }
        builder.mdp
    }

    pub fn following(game: &impl StageGames, discount: f64, policies: [&Policy; 2]) -> Mdp {
        assert_eq!(policies.map(|p| p.seat), Seat::BOTH, "policies go in the order of their seats");
        let mut builder = Builder::new(game, discount);
        for state in 0..game.states() {
            let [rows, columns] = policies.map(|p| &p.probabilities[game.slots(state, p.seat)]);
            let rows = game.cells(state).step_by(columns.len()).zip(rows);
            for (first, &p) in rows.filter(|&(_, &p)| p > 0.0) {
                (first..).zip(columns).for_each(|(cell, &q)| builder.add(cell, p * q));
            }
            builder.finish_choice(1.0);
            builder.finish_state();
        }
        builder.mdp
    }

    /// The MDP of some of the states, numbered by `rank`. Leaving them ends play, and pays the
    /// value of the state that is reached.
    pub fn restricted(
        &self,
        states: &[usize],
        rank: impl Fn(usize) -> Option<usize>,
        values: &[f64],
    ) -> Mdp {
        let mut part = Mdp::empty(true);
        for &state in states {
            for choice in self.choices(state) {
                let (mut reward, mut exit) = (self.rewards[choice], self.rows.exits[choice]);
                for (to, chance) in self.rows.row(choice) {
                    match rank(to) {
                        Some(rank) => part.rows.add(rank, chance),
                        None => (reward, exit) = (reward + chance * values[to], exit + chance),
                    }
                }
                part.rows.finish_row(exit);
                part.rewards.push(reward);
            }
            part.first_choice.push(part.rewards.len() as u32);
        }
        part
    }

    /// The largest subset of the `allowed` states that can keep play among themselves for ever,
    /// each with a choice that does so. `allowed` goes by position in `states`, which `rank` gives.
    pub fn free_loops(
        &self,
        states: &[usize],
        rank: impl Fn(usize) -> usize,
        mut allowed: Vec<bool>,
    ) -> Vec<(usize, usize)> {
        let staying = |state, allowed: &[bool]| {
            let stays = |(to, _): (usize, f64)| allowed.get(rank(to)) == Some(&true);
            self.choices(state).find(|&c| self.rows.exits[c] == 0.0 && self.rows.row(c).all(stays))
        };
        let mut left: Vec<_> = (0..states.len()).filter(|&i| allowed[i]).collect();
        loop {
            let before = left.len();
            left.retain(|&i| {
                allowed[i] = staying(states[i], &allowed).is_some();
                allowed[i]
            });
            if left.len() == before {
                break;
            }
            left.reverse();
        }
        left.iter().filter_map(|&i| Some((states[i], staying(states[i], &allowed)?))).collect()
    }

    fn empty(mostly_recurrent: bool) -> Mdp {
        let (rewards, rows) = (Vec::new(), Transitions::default());
        Mdp { rewards, rows, scale: 1.0, mostly_recurrent, first_choice: vec![0] }
    }

    pub fn states(&self) -> usize {
        self.first_choice.len() - 1
    }

    #[inline]
    pub fn choices(&self, state: usize) -> Range<usize> {
        self.first_choice[state] as usize..self.first_choice[state + 1] as usize
    }

    /// The choice's reward, plus the discounted value of where it leads.
    #[inline]
    pub fn q(&self, state: usize, choice: usize, values: &[f64]) -> f64 {
        values[state] + self.rewards[choice] + self.drift(state, choice, values)
    }

    /// The choice's Q-value less the state's value.
    #[inline]
    pub fn advantage(&self, state: usize, choice: usize, values: &[f64]) -> f64 {
        self.rewards[choice] + self.drift(state, choice, values)
    }

    /// The expected change of value in one step. Summing differences, rather than subtracting two
    /// sums, keeps the effect of a very rare transition from being rounded away.
    #[inline]
    pub fn drift(&self, state: usize, choice: usize, values: &[f64]) -> f64 {
        let here = values[state];
        let moves = self.rows.row(choice).map(|(to, chance)| chance * (values[to] - here));
        moves.sum::<f64>() - self.rows.exits[choice] * here
    }
}

impl Sweepable for Mdp {
    fn states(&self) -> usize {
        self.states()
    }

    fn choices(&self, state: usize) -> Range<usize> {
        self.choices(state)
    }

    fn reward_range(&self) -> f64 {
        let (low, high) = extremes_of_many(&self.rewards);
        high - low
    }

    #[inline(always)]
    fn advantages(&self, state: usize, values: &[f64]) -> impl Iterator<Item = f64> {
        let (choices, here) = (self.choices(state), values[state]);
        let rows = self.rewards[choices.clone()].iter().zip(self.rows.each(choices));
        rows.map(move |(reward, (exit, targets, chances))| {
            let moves =
                targets.iter().zip(chances).map(|(&to, p)| p * (values[to as usize] - here));
            reward + (moves.sum::<f64>() - exit * here)
        })
    }

    fn row<'a>(
        &'a self,
        (_, choice): (usize, usize),
        _: &'a mut Transitions,
    ) -> (&'a Transitions, usize) {
        (&self.rows, choice)
    }
}

/// Mixes cells into choices.
struct Builder<'a, G> {
    game: &'a G,
    discount: f64,
    mdp: Mdp,
    /// The state being built.
    state: usize,
    /// The choice being built: its reward, each successor's probability, and the successors reached.
    reward: f64,
    chances: Vec<f64>,
    reached: Vec<usize>,
}

impl<'a, G: StageGames> Builder<'a, G> {
    fn new(game: &'a G, discount: f64) -> Self {
        Builder {
            game,
            discount,
            mdp: Mdp::empty(game.is_mostly_recurrent()),
            state: 0,
            reward: 0.0,
            chances: vec![0.0; game.states() + 1],
            reached: Vec::new(),
        }
    }

    /// Forgets the choices so far.
    fn restart_at(&mut self, state: usize) {
        self.state = state;
        self.mdp.rewards.clear();
        self.mdp.rows.clear();
    }

    #[inline(always)]
    fn add(&mut self, cell: usize, weight: f64) {
        if weight <= 0.0 {
            return;
        }
        self.reward += weight * self.game.reward(cell);
        let (successors, probabilities) = self.game.successors(cell);
        for (&next, &probability) in successors.iter().zip(probabilities) {
            let chance = &mut self.chances[next as usize];
            if *chance == 0.0 {
                self.reached.push(next as usize);
            }
            *chance += weight * probability;
        }
    }

    /// A choice for each of the seat's actions, against the other's `mix` times a `factor`.
    #[inline]
    fn add_replies(&mut self, state: usize, seat: Seat, mix: &[f64], factor: f64) {
        let strides = [self.game.slots(state, Seat::Two).len(), 1];
        for own in 0..self.game.slots(state, seat).len() {
            let first = self.game.cells(state).start + own * strides[seat];
            for (other, &weight) in mix.iter().enumerate() {
                self.add(first + other * strides[seat.other()], factor * weight);
            }
            self.finish_choice(seat.sign());
        }
    }

    fn finish_choice(&mut self, sign: f64) {
        let (discount, state) = (self.discount, self.state);
        let mut exit = 1.0 - discount;
        for next in self.reached.drain(..) {
            let chance = discount * std::mem::take(&mut self.chances[next]);
            if next == self.game.states() {
                exit += chance;
            } else if next != state && chance > 0.0 {
                self.mdp.rows.add(next, chance);
            }
        }
        self.mdp.rows.finish_row(exit);
        self.mdp.rewards.push(sign * std::mem::take(&mut self.reward));
    }

    fn finish_state(&mut self) {
        self.state += 1;
        self.mdp.first_choice.push(self.mdp.rewards.len() as u32);
    }
}
