//! A whole game or one of its components, seen as a matrix per state.

use std::ops::Range;

use sparring_core::Seat;
use sparring_game::Table;

/// The parts of a [`Table`] that solving needs. The successor `states()` ends play.
pub(crate) trait StageGames: Sync {
    fn states(&self) -> usize;
    fn slots(&self, state: usize, seat: Seat) -> Range<usize>;
    fn cells(&self, state: usize) -> Range<usize>;
    fn reward(&self, cell: usize) -> f64;
    fn successors(&self, cell: usize) -> (&[u32], &[f64]);
    /// Whether one component seems to hold most states.
    fn is_mostly_recurrent(&self) -> bool;

    /// Writes the state's matrix, if play is worth `value(successor)` after it.
    #[inline]
    fn stage(&self, state: usize, discount: f64, value: impl Fn(usize) -> f64, out: &mut Vec<f64>) {
        out.clear();
        out.extend(self.cells(state).map(|cell| {
            let (successors, chances) = self.successors(cell);
            let onward = successors.iter().zip(chances).map(|(&next, p)| p * value(next as usize));
            self.reward(cell) + discount * onward.sum::<f64>()
        }));
    }
}

/// A whole game with its rewards multiplied by `factor`, a power of 2.
///
/// The factor is 1 unless all rewards are so small that their products with probabilities and
/// tolerances would underflow.
pub(crate) struct Rescaled<'a> {
    pub table: &'a Table,
    pub factor: f64,
    /// A reward of a larger size counts as this large. It is infinite, except in a search.
    pub cap: f64,
}

impl Rescaled<'_> {
    pub fn new(table: &Table) -> Rescaled<'_> {
        let tiny = table.rewards().iter().all(|reward| reward.abs() < 1e-150);
        Rescaled { factor: if tiny { 2f64.powi(600) } else { 1.0 }, ..Rescaled::identity(table) }
    }

    /// The game in its own units, for callers that bring values or rewards of their own.
    pub fn identity(table: &Table) -> Rescaled<'_> {
        Rescaled { table, factor: 1.0, cap: f64::INFINITY }
    }
}

impl StageGames for Rescaled<'_> {
    fn states(&self) -> usize {
        self.table.states()
    }

    #[inline]
    fn slots(&self, state: usize, seat: Seat) -> Range<usize> {
        self.table.slots(state, seat)
    }

    #[inline]
    fn cells(&self, state: usize) -> Range<usize> {
        self.table.cells(state)
    }

    #[inline]
    fn reward(&self, cell: usize) -> f64 {
        self.table.rewards()[cell].max(-self.cap).min(self.cap) * self.factor
    }

    #[inline]
    fn successors(&self, cell: usize) -> (&[u32], &[f64]) {
        self.table.successors(cell)
    }

    fn is_mostly_recurrent(&self) -> bool {
        self.table.is_mostly_recurrent()
    }
}

/// Some states of a game, numbered anew. Leaving them ends play, and pays what follows.
pub(crate) struct Subgame {
    /// Where each state's slots of both seats, and its cells, begin; and where the last stop.
    offsets: Vec<([usize; 2], usize)>,
    rewards: Vec<f64>,
    first_successor: Vec<u32>,
    successors: Vec<u32>,
    chances: Vec<f64>,
}

impl Subgame {
    /// `rank` gives the position of a state among `states`, and `values` the worth of any other.
    pub fn new(
        whole: &Rescaled,
        states: &[u32],
        rank: impl Fn(usize) -> Option<u32>,
        values: &[f64],
    ) -> Subgame {
        let table = whole.table;
        let mut game = Subgame {
            offsets: vec![([0; 2], 0)],
            rewards: Vec::new(),
            first_successor: vec![0],
            successors: Vec::new(),
            chances: Vec::new(),
        };
        let mut slots = [0; 2];
        for state in states.iter().map(|&state| state as usize) {
            for cell in table.cells(state) {
                let (successors, chances) = table.successors(cell);
                let mut beyond = 0.0;
                for (&next, &chance) in successors.iter().zip(chances) {
                    let rank = rank(next as usize);
                    beyond += if rank.is_none() { chance * values[next as usize] } else { 0.0 };
                    game.successors.push(rank.unwrap_or(states.len() as u32));
                    game.chances.push(chance);
                }
                game.rewards.push(whole.reward(cell) + table.discount() * beyond);
                game.first_successor.push(game.successors.len() as u32);
            }
            slots = Seat::BOTH.map(|seat| slots[seat] + table.slots(state, seat).len());
            game.offsets.push((slots, game.rewards.len()));
        }
        game
    }

    /// The successors of all the state's cells, one cell after another.
    pub fn neighbors(&self, state: usize) -> &[u32] {
        let Range { start, end } = self.cells(state);
        &self.successors[self.first_successor[start] as usize..self.first_successor[end] as usize]
    }
}

impl StageGames for Subgame {
    fn states(&self) -> usize {
        self.offsets.len() - 1
    }

    #[inline]
    fn slots(&self, state: usize, seat: Seat) -> Range<usize> {
        self.offsets[state].0[seat]..self.offsets[state + 1].0[seat]
    }

    #[inline]
    fn cells(&self, state: usize) -> Range<usize> {
        self.offsets[state].1..self.offsets[state + 1].1
    }

    #[inline]
    fn reward(&self, cell: usize) -> f64 {
        self.rewards[cell]
    }

    #[inline]
    fn successors(&self, cell: usize) -> (&[u32], &[f64]) {
        let range = self.first_successor[cell] as usize..self.first_successor[cell + 1] as usize;
        (&self.successors[range.clone()], &self.chances[range])
    }

    fn is_mostly_recurrent(&self) -> bool {
        true
    }
}
