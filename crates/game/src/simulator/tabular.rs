//! The fast simulator, for games that fit in a [`Table`].

use std::sync::Arc;

use super::{Batch, Outcome, Setup, Simulator, SimulatorError};
use crate::{ActionId, Rng, Seat, StateKey, Table, positions};

pub struct TableSimulator {
    table: Arc<Table>,
    /// The running sum of the start distribution.
    start_sums: Vec<f64>,
    /// What an exploring start draws from.
    scattered: Vec<u32>,
    /// By state.
    grids: Vec<Grid>,
    /// By cell: its successor if it has only one, and otherwise [`BY_CHANCE`].
    certain: Vec<u32>,
    setup: Setup,
    lanes: Vec<StateKey>,
    rng: Rng,
}

const BY_CHANCE: u32 = u32::MAX;

/// A short cut to a state's cells, for the legal actions that follow the first without a gap. Like
/// `certain`, it repeats the table in fewer cache lines.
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
    fn cell(self, [a, b]: [ActionId; 2]) -> Option<u32> {
        let (row, column) = (a.0.wrapping_sub(self.first[0]), b.0.wrapping_sub(self.first[1]));
        let within = (row < self.consecutive[0]) & (column < self.consecutive[1]);
        within
            .then(|| self.first_cell + u32::from(row) * u32::from(self.columns) + u32::from(column))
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
        let certain = |cell| if let [only] = table.successors(cell).0 { *only } else { BY_CHANCE };
        TableSimulator {
            scattered: scatter(&table),
            grids: (0..table.states()).map(|state| Grid::of(&table, state)).collect(),
            certain: (0..table.rewards().len()).map(certain).collect(),
            table,
            start_sums,
            setup,
            lanes: Vec::new(),
            rng: Rng::new(setup.seed),
        }
    }

    fn first_state(&self, rng: &mut Rng) -> StateKey {
        if rng.chance(self.setup.exploring.scatter) {
            return StateKey(self.scattered[rng.below(self.scattered.len())].into());
        }
        let (drawn, last) = (rng.unit(), self.start_sums.len() - 1);
        let position = self.start_sums[..last].partition_point(|&sum| sum <= drawn);
        StateKey(self.table.start()[position].0 as u64)
    }

    /// The cell that each lane's joint action picks.
    fn cells(&self, [ones, twos]: [&[ActionId]; 2]) -> Result<Vec<u32>, SimulatorError> {
        let mut cells = vec![0; self.lanes.len()];
        let moves = self.lanes.iter().zip(ones.iter().zip(twos));
        for (cell, (state, (&a, &b))) in cells.iter_mut().zip(moves) {
            let illegal =
                move || SimulatorError(format!("actions {} and {} are not legal", a.0, b.0));
            *cell = match self.grids[state.0 as usize].cell([a, b]) {
                Some(cell) => cell,
                None => self.table.cell(state.0 as usize, [a, b]).ok_or_else(illegal)? as u32,
            };
        }
        Ok(cells)
    }

    fn batch(&self, rewards: Vec<f64>, outcomes: Vec<Outcome>, cut: &[StateKey]) -> Batch {
        let observe = |states| {
            Seat::BOTH.map(|seat| self.table.observe(states, seat, self.setup.features[seat]))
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
        let (table, mut rng) = (&*self.table, self.rng.clone());
        let cells = self.cells(actions)?;
        let rewards = cells.iter().map(|&cell| table.rewards()[cell as usize]).collect();

        let mut lanes = std::mem::take(&mut self.lanes);
        let by_chance = positions(lanes.iter_mut().zip(&cells).map(|(state, &cell)| {
            *state = StateKey(self.certain[cell as usize].into());
            state.0 == u64::from(BY_CHANCE)
        }));
        for lane in by_chance {
            let (successors, probabilities) = table.successors(cells[lane] as usize);
            lanes[lane] = StateKey(successors[rng.draw(probabilities)].into());
        }

        let (end, restart) = (StateKey(table.end() as u64), self.setup.exploring.restart);
        let mut outcomes = vec![Outcome::Continued; lanes.len()];
        let over = positions(lanes.iter().map(|&state| (state == end) | rng.chance(restart)));
        let mut cut = Vec::with_capacity(over.len());
        for lane in over {
            let next = std::mem::replace(&mut lanes[lane], self.first_state(&mut rng));
            outcomes[lane] = if next == end { Outcome::Ended } else { Outcome::Truncated };
            cut.push(next);
        }
        cut.retain(|&next| next != end);

        (self.lanes, self.rng) = (lanes, rng);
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
