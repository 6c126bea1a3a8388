//! The fast simulator, for games that fit in a [`Table`]. It plays no duplicate episodes: see
//! [`Game::simulator_for`](crate::Game::simulator_for).

use std::hint::select_unpredictable;
use std::mem::take;
use std::ops::Range;
use std::sync::Arc;

use sparring_core::hot::{AHEAD, Positions, prefetch, refill, warm};
use sparring_core::numbers::quantile;
use sparring_core::simulator::{Batch, Outcome, Setup, SimulatorError};
use sparring_core::{ActionId, Observations, Rng, Seat, Simulator, ViewKey};

use super::{restore_lanes, save_lanes};
use crate::Table;

pub struct TableSimulator {
    table: Arc<Table>,
    /// The running sum of the start distribution, from 0.
    start_sums: Vec<f64>,
    /// The states that an episode is drawn from when it starts anywhere.
    exploring_starts: Vec<u32>,
    /// By state.
    grids: Vec<Grid>,
    /// By cell: its only successor, or else [`BY_CHANCE`]. [`PAYS`] is added if it has a reward.
    moves: Vec<u32>,
    /// By cell, if chance is stratified: the point of its latest draw, on a circle of length 2³².
    phases: Vec<u32>,
    /// By seat: the features of all its views, if they are wanted and few enough to keep.
    features: [Option<Observations>; 2],
    setup: Setup,
    lanes: Vec<u32>,
    rng: Rng,
    scratch: Scratch,
}

/// What a step works with, kept so that the next step reuses the memory.
#[derive(Default)]
struct Scratch {
    /// By lane, the cell that the joint action picks.
    cells: Vec<u32>,
    /// The transitions of each lane whose successor is drawn by chance.
    choices: Vec<Range<usize>>,
    /// The true successors of the truncated lanes.
    cut: Vec<u32>,
    /// Each lane that is skipped, with its state and its outcome.
    skipped: Vec<(usize, u32, Outcome)>,
    positions: Positions,
}

/// A seat's features are kept if all its views together have no more than this many.
const KEPT_FEATURES: usize = 1 << 20;

const OFF_GRID: u32 = u32::MAX;
const PAYS: u32 = 1 << 31;
const BY_CHANCE: u32 = 1 << 30;

/// A phase moves on by the circle over the golden ratio, which spreads any number of points evenly.
const STRIDE: u32 = 2_654_435_769;
const CIRCLE: f64 = (1u64 << 32) as f64;

/// Finds a state's cell by arithmetic, for those legal actions whose ids are consecutive. Like
/// `moves`, it repeats a part of the table in fewer cache lines.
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
        let start_sums =
            [0.0].into_iter().chain(table.start().iter().scan(0.0, running_sum)).collect();
        let setup = Setup::default();
        let moves = table.rewards().iter().enumerate().map(|(cell, &reward)| {
            let next = if let [only] = table.successors(cell).0 { *only } else { BY_CHANCE };
            if reward == 0.0 { next } else { next | PAYS }
        });
        TableSimulator {
            exploring_starts: exploring_starts(&table),
            grids: (0..table.states()).map(|state| Grid::of(&table, state)).collect(),
            moves: moves.collect(),
            phases: Vec::new(),
            features: Default::default(),
            table,
            start_sums,
            setup,
            lanes: Vec::new(),
            rng: Rng::new(setup.seed),
            scratch: Scratch::default(),
        }
    }

    #[inline]
    fn first_state(&self, rng: &mut Rng) -> u32 {
        let starts_anywhere = rng.chance(self.setup.exploring.scatter);
        let anywhere = match self.setup.exploring.scatter > 0.0 {
            true => self.exploring_starts[rng.clone().below(self.exploring_starts.len())],
            false => 0,
        };
        let (drawn, sums) = (rng.unit(), &self.start_sums[..]);
        // Where all starts are equally likely, as deals are, the guess spares the search.
        let guess = (drawn * (sums.len() - 1) as f64) as usize;
        let position = match sums[guess] <= drawn && drawn < sums[guess + 1] {
            true => guess,
            false => sums[1..sums.len() - 1].partition_point(|&sum| sum <= drawn),
        };
        select_unpredictable(starts_anywhere, anywhere, self.table.start()[position].0 as u32)
    }

    fn add_lanes(&mut self, count: usize, rng: &mut Rng) {
        for _ in 0..count {
            self.lanes.push(self.first_state(rng));
        }
    }

    fn find_cells(
        &self,
        [ones, twos]: [&[ActionId]; 2],
        Scratch { cells, positions, skipped, .. }: &mut Scratch,
    ) -> Result<(), SimulatorError> {
        let (grids, lanes) = (&self.grids[..], self.lanes.iter().zip(ones.iter().zip(twos)));
        warm(grids, self.lanes.len());
        refill(cells, lanes.map(|(&state, (&a, &b))| grids[state as usize].cell([a, b])));
        if cells.contains(&OFF_GRID) {
            for &lane in positions.of(cells.iter().map(|&cell| cell == OFF_GRID)).iter() {
                let (state, a, b) = (self.lanes[lane] as usize, ones[lane], twos[lane]);
                if let Some(outcome) = Outcome::of_skip([a, b]) {
                    // It plays any cell, which is then undone, so that the passes need no branch.
                    skipped.push((lane, self.lanes[lane], outcome));
                    cells[lane] = grids[state].first_cell;
                    continue;
                }
                let illegal =
                    || SimulatorError(format!("actions {} and {} are not legal", a.0, b.0));
                cells[lane] = self.table.cell(state, [a, b]).ok_or_else(illegal)? as u32;
            }
        }
        Ok(())
    }

    /// Moves every lane to its cell's successor, and writes the rewards.
    fn advance(&mut self, scratch: &mut Scratch, rng: &mut Rng, rewards: &mut Vec<f64>) {
        let (table, moves, lanes) = (&*self.table, &self.moves[..], &mut self.lanes[..]);
        let Scratch { cells, choices, positions, .. } = scratch;
        warm(moves, cells.len());
        lanes.iter_mut().zip(&*cells).for_each(|(lane, &cell)| *lane = moves[cell as usize]);

        refill(rewards, std::iter::repeat_n(0.0, cells.len()));
        for &lane in positions.of(lanes.iter().map(|lane| lane & PAYS != 0)).iter() {
            rewards[lane] = table.rewards()[cells[lane] as usize];
            lanes[lane] &= !PAYS;
        }

        let by_chance = positions.of(lanes.iter().map(|&lane| lane == BY_CHANCE));
        refill(choices, by_chance.iter().map(|&lane| table.transitions_of(cells[lane] as usize)));
        for (index, (&lane, choice)) in by_chance.iter().zip(&*choices).enumerate() {
            if let Some(later) = choices.get(index + AHEAD) {
                let (successors, probabilities) = table.transitions_in(later.clone());
                prefetch(successors, 0);
                prefetch(probabilities, 0);
                prefetch(&self.phases, cells[by_chance[index + AHEAD]] as usize);
            }
            let (successors, probabilities) = table.transitions_in(choice.clone());
            lanes[lane] = successors[match self.phases.get_mut(cells[lane] as usize) {
                Some(phase) => {
                    *phase = phase.wrapping_add(STRIDE);
                    quantile(probabilities, (f64::from(*phase) + 0.5) / CIRCLE)
                }
                None => rng.draw(probabilities),
            }];
        }
    }

    /// Begins a new episode where the old has ended or is cut short, and writes the outcomes.
    fn restart(&mut self, scratch: &mut Scratch, rng: &mut Rng, outcomes: &mut Vec<Outcome>) {
        let (end, restart) = (self.table.end() as u32, self.setup.exploring.restart);
        let Scratch { cut, positions, .. } = scratch;
        refill(outcomes, std::iter::repeat_n(Outcome::Continued, self.lanes.len()));
        let over =
            positions.of(self.lanes.iter().map(|&state| (state == end) | rng.chance(restart)));
        cut.resize(over.len(), 0);
        warm(&self.exploring_starts, over.len());
        let mut count = 0;
        for &lane in over.iter() {
            let (next, first) = (self.lanes[lane], self.first_state(rng));
            outcomes[lane] = select_unpredictable(next == end, Outcome::Ended, Outcome::Truncated);
            (self.lanes[lane], cut[count]) = (first, next);
            count += usize::from(next != end);
        }
        cut.truncate(count);
    }

    /// A match that skips lanes has no random restarts, so none of these was truncated.
    fn undo_skipped(&mut self, scratch: &mut Scratch, rng: &mut Rng, out: &mut Batch) {
        for (lane, state, outcome) in scratch.skipped.drain(..) {
            self.lanes[lane] = if outcome == Outcome::Held { state } else { self.first_state(rng) };
            (out.rewards[lane], out.outcomes[lane]) = (0.0, outcome);
        }
    }

    /// To copy a view's features is several times as fast as to ask the model.
    fn keep_features(&mut self, seat: Seat) {
        let views = self.table.views(seat).len();
        if self.setup.features[seat] && views * self.table.info().features <= KEPT_FEATURES {
            self.features[seat].get_or_insert_with(|| {
                let mut all = Observations::default();
                self.table.observe(0..views, seat, true, &mut all);
                all
            });
        }
    }

    fn observe(&self, cut: &[u32], out: &mut Batch) {
        if self.setup.draw {
            out.drawings = self.lanes.iter().map_while(|&s| self.table.draw(s as usize)).collect();
        }
        for (states, out) in [(&self.lanes[..], &mut out.now), (cut, &mut out.cut)] {
            for seat in Seat::BOTH {
                let views = states.iter().map(|&state| self.table.view_of(state as usize, seat));
                let (out, wanted) = (&mut out[seat], self.setup.features[seat]);
                let kept = self.features[seat].as_ref().filter(|_| wanted);
                self.table.observe(views.clone(), seat, wanted && kept.is_none(), out);
                if let Some(&Observations { ref features, feature_len: len, .. }) = kept {
                    out.feature_len = len;
                    views.for_each(|view| {
                        out.features.extend_from_slice(&features[view * len..][..len])
                    });
                }
            }
        }
    }
}

/// The list that exploring starts are drawn from. A state appears at least once, and otherwise in
/// proportion to its joint actions, since each must be sampled. The list is at most five times as
/// long as there are states.
fn exploring_starts(table: &Table) -> Vec<u32> {
    let (states, cells) = (table.states() as u64, table.rewards().len() as u64);
    let copies = |state| (4 * states * table.cells(state).len() as u64).div_ceil(cells) as usize;
    (0..table.states()).flat_map(|state| std::iter::repeat_n(state as u32, copies(state))).collect()
}

impl Simulator for TableSimulator {
    fn start(&mut self, setup: &Setup, out: &mut Batch) -> Result<(), SimulatorError> {
        self.setup = *setup;
        Seat::BOTH.into_iter().for_each(|seat| self.keep_features(seat));
        let mut rng = Rng::new(setup.seed);
        self.lanes.clear();
        self.add_lanes(setup.lanes, &mut rng);
        let stratified =
            setup.exploring.stratified && self.moves.iter().any(|m| m & BY_CHANCE != 0);
        let cells = if stratified { self.moves.len() } else { 0 };
        refill(&mut self.phases, (0..cells).map(|_| rng.bits() as u32));
        self.rng = rng;
        *out = Batch::default();
        self.observe(&[], out);
        Ok(())
    }

    /// Several short passes, in which nothing that is random decides a branch. The processor can
    /// then wait for the memory of many lanes at once, and mispredicts little.
    fn step(
        &mut self,
        actions: [&[ActionId]; 2],
        new_lanes: usize,
        out: &mut Batch,
    ) -> Result<(), SimulatorError> {
        let (mut scratch, mut rng) = (take(&mut self.scratch), self.rng.clone());
        self.find_cells(actions, &mut scratch)?;
        self.advance(&mut scratch, &mut rng, &mut out.rewards);
        self.restart(&mut scratch, &mut rng, &mut out.outcomes);
        self.undo_skipped(&mut scratch, &mut rng, out);
        self.add_lanes(new_lanes, &mut rng);
        self.observe(&scratch.cut, out);
        (self.scratch, self.rng) = (scratch, rng);
        Ok(())
    }

    fn names(&mut self, seat: Seat, keys: &[ViewKey]) -> Result<Vec<String>, SimulatorError> {
        Ok(keys.iter().map(|key| self.table.view_name(key.0 as usize, seat)).collect())
    }

    fn save(&mut self) -> Result<Vec<u8>, SimulatorError> {
        match self.phases.is_empty() {
            true => save_lanes(&(&self.lanes, &self.rng)),
            false => save_lanes(&(&self.lanes, &self.rng, &self.phases)),
        }
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), SimulatorError> {
        let ((lanes, rng), rest) = restore_lanes::<(Vec<u32>, Rng)>(saved)?;
        if lanes.iter().any(|&state| state as usize >= self.table.states()) {
            return Err(SimulatorError("the saved lanes are from another game".to_owned()));
        }
        (self.lanes, self.rng) = (lanes, rng);
        if !rest.is_empty() {
            let (phases, _) = restore_lanes::<Vec<u32>>(rest)?;
            self.phases.iter_mut().zip(phases).for_each(|(phase, saved)| *phase = saved);
        }
        Ok(())
    }
}
