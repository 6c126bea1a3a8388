//! The fast simulator, for games that fit in a [`Table`].

use std::hint::select_unpredictable;
use std::sync::Arc;

use super::{Batch, Outcome, Setup, Simulator, SimulatorError};
use crate::hot::{AHEAD, positions, prefetch, warm};
use crate::{ActionId, Rng, Seat, StateKey, Table};

pub struct TableSimulator {
    table: Arc<Table>,
    /// The running sum of the start distribution.
    start_sums: Vec<f64>,
    /// What an exploring start draws from.
    scattered: Vec<u32>,
    /// By state.
    grids: Vec<Grid>,
    /// By cell: its successor or else [`BY_CHANCE`], and [`PAYS`] unless its reward is 0.
    moves: Vec<u32>,
    /// Both seats have the same legal actions in every state.
    symmetric: bool,
    setup: Setup,
    lanes: Vec<u32>,
    rng: Rng,
}

const OFF_GRID: u32 = u32::MAX;
const PAYS: u32 = 1 << 31;
const BY_CHANCE: u32 = 1 << 30;

/// A short cut to a state's cells, for the legal actions that follow the first without a gap. Like
/// `moves`, it repeats the table in fewer cache lines.
#[derive(Clone, Copy)]
struct Grid {
    first_cell: u32,
    columns: u16,
    first: [u16; 2],
    consecutive: [u16; 2],
}

impl Grid {
    fn of(table: &Table, state: usize) -> Grid {
        let legal = Seat::BOTH.map(|seat| table.legal(state, seat));
        let run =
            |ids: &[ActionId]| ids.iter().zip(ids[0].0..).filter(|(a, id)| a.0 == *id).count();
        Grid {
            first_cell: table.cells(state).start as u32,
            columns: legal[1].len() as u16,
            first: legal.map(|ids| ids[0].0),
            consecutive: legal.map(|ids| run(ids) as u16),
        }
    }

    #[inline]
    fn cell(self, [a, b]: [ActionId; 2]) -> u32 {
        let (row, column) = (a.0.wrapping_sub(self.first[0]), b.0.wrapping_sub(self.first[1]));
        let within = (row < self.consecutive[0]) & (column < self.consecutive[1]);
        let offset = u32::from(row) * u32::from(self.columns) + u32::from(column);
        select_unpredictable(within, self.first_cell.wrapping_add(offset), OFF_GRID)
    }
}

impl TableSimulator {
    pub fn new(table: Arc<Table>) -> TableSimulator {
        let running_sum = |sum: &mut f64, (_, probability): &(usize, f64)| {
            *sum += probability;
            Some(*sum)
        };
        let start_sums = table.start().iter().scan(0.0, running_sum).collect();
        let setup = Setup::default();
        let moves = table.rewards().iter().enumerate().map(|(cell, &reward)| {
            let next = if let [only] = table.successors(cell).0 { *only } else { BY_CHANCE };
            if reward == 0.0 { next } else { next | PAYS }
        });
        TableSimulator {
            scattered: scatter(&table),
            grids: (0..table.states()).map(|state| Grid::of(&table, state)).collect(),
            moves: moves.collect(),
            symmetric: table.masks(Seat::One) == table.masks(Seat::Two),
            table,
            start_sums,
            setup,
            lanes: Vec::new(),
            rng: Rng::new(setup.seed),
        }
    }

    #[inline]
    fn first_state(&self, rng: &mut Rng) -> u32 {
        let scatters = rng.chance(self.setup.exploring.scatter);
        let anywhere = self.scattered[rng.clone().below(self.scattered.len())];
        let (drawn, last) = (rng.unit(), self.start_sums.len() - 1);
        let position = self.start_sums[..last].partition_point(|&sum| sum <= drawn);
        select_unpredictable(scatters, anywhere, self.table.start()[position].0 as u32)
    }

    /// The cell that each lane's joint action picks.
    fn cells(&self, [ones, twos]: [&[ActionId]; 2]) -> Result<Vec<u32>, SimulatorError> {
        let (grids, lanes) = (&self.grids[..], self.lanes.iter().zip(ones.iter().zip(twos)));
        warm(grids, self.lanes.len());
        let mut cells =
            Vec::from_iter(lanes.map(|(&state, (&a, &b))| grids[state as usize].cell([a, b])));
        if cells.contains(&OFF_GRID) {
            for lane in positions(cells.iter().map(|&cell| cell == OFF_GRID)) {
                let (state, a, b) = (self.lanes[lane] as usize, ones[lane], twos[lane]);
                let illegal =
                    || SimulatorError(format!("actions {} and {} are not legal", a.0, b.0));
                cells[lane] = self.table.cell(state, [a, b]).ok_or_else(illegal)? as u32;
            }
        }
        Ok(cells)
    }

    /// Moves every lane to its cell's successor, and returns the rewards.
    fn advance(&mut self, cells: &[u32], rng: &mut Rng) -> Vec<f64> {
        let (table, moves, lanes) = (&*self.table, &self.moves[..], &mut self.lanes[..]);
        warm(moves, cells.len());
        lanes.iter_mut().zip(cells).for_each(|(lane, &cell)| *lane = moves[cell as usize]);

        let mut rewards = vec![0.0; cells.len()];
        for lane in positions(lanes.iter().map(|lane| lane & PAYS != 0)) {
            rewards[lane] = table.rewards()[cells[lane] as usize];
            lanes[lane] &= !PAYS;
        }

        let by_chance = positions(lanes.iter().map(|&lane| lane == BY_CHANCE));
        let choices =
            Vec::from_iter(by_chance.iter().map(|&lane| table.successors(cells[lane] as usize)));
        for (index, (lane, (successors, probabilities))) in
            by_chance.into_iter().zip(&choices).enumerate()
        {
            if let Some((successors, probabilities)) = choices.get(index + AHEAD) {
                prefetch(successors, 0);
                prefetch(probabilities, 0);
            }
            lanes[lane] = successors[rng.draw(probabilities)];
        }
        rewards
    }

    /// Begins a new episode where the old has ended or is cut short. Returns the outcomes, and the
    /// states in which the episodes were cut.
    fn renew(&mut self, rng: &mut Rng) -> (Vec<Outcome>, Vec<u32>) {
        let (end, restart) = (self.table.end() as u32, self.setup.exploring.restart);
        let mut outcomes = vec![Outcome::Continued; self.lanes.len()];
        let over = positions(self.lanes.iter().map(|&state| (state == end) | rng.chance(restart)));
        let (mut cut, mut count) = (vec![0; over.len()], 0);
        warm(&self.scattered, over.len());
        for lane in over {
            let (next, first) = (self.lanes[lane], self.first_state(rng));
            outcomes[lane] = select_unpredictable(next == end, Outcome::Ended, Outcome::Truncated);
            (self.lanes[lane], cut[count]) = (first, next);
            count += usize::from(next != end);
        }
        cut.truncate(count);
        (outcomes, cut)
    }

    fn batch(&self, rewards: Vec<f64>, outcomes: Vec<Outcome>, cut: &[u32]) -> Batch {
        let features = self.setup.features;
        let observe = |states: &[u32]| {
            let keys = || states.iter().map(|&state| StateKey(state.into())).collect();
            let view = |seat| Arc::new(self.table.observe(keys(), seat, features[seat]));
            let one = view(Seat::One);
            let alike = self.symmetric && features[0] == features[1];
            [one.clone(), if alike { one } else { view(Seat::Two) }]
        };
        Batch { rewards, outcomes, now: observe(&self.lanes), cut: observe(cut) }
    }
}

/// Every state at least once, and otherwise in proportion to its joint actions: a state with many
/// has more to be learned about it. The list is at most five times as long as there are states.
fn scatter(table: &Table) -> Vec<u32> {
    let (states, cells) = (table.states() as u64, table.rewards().len() as u64);
    let copies = |state| (4 * states * table.cells(state).len() as u64).div_ceil(cells) as usize;
    (0..table.states()).flat_map(|state| std::iter::repeat_n(state as u32, copies(state))).collect()
}

impl Simulator for TableSimulator {
    fn start(&mut self, setup: &Setup) -> Result<Batch, SimulatorError> {
        self.setup = *setup;
        let mut rng = Rng::new(setup.seed);
        self.lanes = (0..setup.lanes).map(|_| self.first_state(&mut rng)).collect();
        self.rng = rng;
        Ok(self.batch(Vec::new(), Vec::new(), &[]))
    }

    /// Several short passes, in which nothing that is random decides a branch. The processor can
    /// then wait for the memory of many lanes at once, and mispredicts little.
    fn step(&mut self, actions: [&[ActionId]; 2]) -> Result<Batch, SimulatorError> {
        let (cells, mut rng) = (self.cells(actions)?, self.rng.clone());
        let rewards = self.advance(&cells, &mut rng);
        let (outcomes, cut) = self.renew(&mut rng);
        self.rng = rng;
        Ok(self.batch(rewards, outcomes, &cut))
    }

    fn names(&mut self, keys: &[StateKey]) -> Result<Vec<String>, SimulatorError> {
        Ok(keys.iter().map(|key| self.table.state_name(key.0 as usize)).collect())
    }

    fn save(&mut self) -> Result<Vec<u8>, SimulatorError> {
        Ok(postcard::to_stdvec(&(&self.lanes, &self.rng))?)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), SimulatorError> {
        (self.lanes, self.rng) = postcard::from_bytes(saved)?;
        Ok(())
    }
}
