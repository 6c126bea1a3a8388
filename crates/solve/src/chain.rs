//! Expected total rewards and visit counts of Markov chains, even if exits are very rare.
//!
//! Nothing here computes `1 − p`: the chance of leaving is always a sum of the ways to leave, so
//! it keeps its digits when it is tiny.

mod eliminate;
mod iterate;
mod value_tree;

use std::ops::Range;

use sparring_game::Components;

use crate::number::{Float256, Number};
use crate::tolerance::FLOAT_HORIZON;

use eliminate::Elimination;
pub(crate) use eliminate::{Factors, Row};
use iterate::{Totals, Visits};
pub(crate) use value_tree::{Estimate, ValueTree};

/// Rows of a substochastic matrix, less its diagonal. What a row lacks of 1 is the chance to stay.
#[derive(Clone, Debug)]
pub(crate) struct Transitions {
    /// Each row's chance to go to none of the states. Discounting counts as such an exit.
    pub exits: Vec<f64>,
    first: Vec<u32>,
    targets: Vec<u32>,
    chances: Vec<f64>,
}

impl Default for Transitions {
    fn default() -> Transitions {
        Transitions { exits: Vec::new(), first: vec![0], targets: Vec::new(), chances: Vec::new() }
    }
}

impl Transitions {
    pub fn len(&self) -> usize {
        self.exits.len()
    }

    /// The entries of all rows together.
    pub fn moves(&self) -> usize {
        self.targets.len()
    }

    #[inline]
    pub fn add(&mut self, target: usize, chance: f64) {
        self.targets.push(target as u32);
        self.chances.push(chance);
    }

    /// Makes a row of what was added since the last one.
    #[inline]
    pub fn finish_row(&mut self, exit: f64) {
        self.exits.push(exit);
        self.first.push(self.targets.len() as u32);
    }

    /// Writes `new` over as many rows, from `row` on. Returns false, and changes nothing, unless
    /// they have as many entries as it has.
    pub fn overwrite(&mut self, row: usize, new: &Transitions) -> bool {
        let (start, stop) = (self.first[row], self.first[row + new.len()]);
        let entries = start as usize..stop as usize;
        if entries.len() != new.moves() {
            return false;
        }
        self.exits[row..][..new.len()].copy_from_slice(&new.exits);
        self.first[row..].iter_mut().zip(&new.first).for_each(|(old, new)| *old = start + new);
        self.targets[entries.clone()].copy_from_slice(&new.targets);
        self.chances[entries].copy_from_slice(&new.chances);
        true
    }

    /// A copy in which each patch replaces as many rows, from the given one on. They must be in order.
    pub fn patched(&self, patches: &[(usize, Transitions)]) -> Transitions {
        let mut all = Transitions::default();
        all.reserve(self.len(), self.moves() + patches.iter().map(|p| p.1.moves()).sum::<usize>());
        for (row, patch) in patches {
            all.append(self, all.len()..*row);
            all.append(patch, 0..patch.len());
        }
        all.append(self, all.len()..self.len());
        all
    }

    fn reserve(&mut self, rows: usize, moves: usize) {
        self.exits.reserve(rows);
        self.first.reserve(rows);
        self.targets.reserve(moves);
        self.chances.reserve(moves);
    }

    fn append(&mut self, other: &Transitions, rows: Range<usize>) {
        let (start, stop, own) = (other.first[rows.start], other.first[rows.end], self.moves());
        let ends = &other.first[rows.start + 1..=rows.end];
        self.first.extend(ends.iter().map(|end| end - start + own as u32));
        self.exits.extend_from_slice(&other.exits[rows]);
        self.targets.extend_from_slice(&other.targets[start as usize..stop as usize]);
        self.chances.extend_from_slice(&other.chances[start as usize..stop as usize]);
    }

    /// The exit, the targets and their probabilities of each of the rows.
    #[inline]
    pub fn each(&self, rows: Range<usize>) -> impl Iterator<Item = (f64, &[u32], &[f64])> {
        let ends = self.first[rows.start..=rows.end].array_windows();
        self.exits[rows].iter().zip(ends).map(|(&exit, &[start, stop])| {
            let range = start as usize..stop as usize;
            (exit, &self.targets[range.clone()], &self.chances[range])
        })
    }

    /// Removes all rows, and keeps the memory.
    pub fn clear(&mut self) {
        self.exits.clear();
        self.first.truncate(1);
        self.targets.clear();
        self.chances.clear();
    }

    #[inline]
    pub fn targets(&self, rows: Range<usize>) -> &[u32] {
        &self.targets[self.first[rows.start] as usize..self.first[rows.end] as usize]
    }

    #[inline]
    pub fn row(&self, row: usize) -> impl Iterator<Item = (usize, f64)> {
        let range = self.first[row] as usize..self.first[row + 1] as usize;
        let targets = self.targets[range.clone()].iter().map(|&target| target as usize);
        targets.zip(self.chances[range].iter().copied())
    }

    /// The probability of leaving the row's state.
    #[inline]
    pub fn departure(&self, row: usize) -> f64 {
        self.exits[row] + self.row(row).map(|(_, chance)| chance).sum::<f64>()
    }

    /// The rows in the form that elimination takes.
    fn converted<T: Number>(&self) -> Vec<Row<T>> {
        let targets = |row| self.row(row).map(|(to, chance)| (to, chance.into())).collect();
        (0..self.len())
            .map(|row| Row { exit: self.exits[row].into(), targets: targets(row) })
            .collect()
    }

    /// The total reward from a row's state, if the row is repeated until it leads elsewhere.
    /// Staying for ever is worth 0.
    #[inline]
    pub fn total(&self, row: usize, reward: f64, totals: &[f64]) -> f64 {
        let (sum, departure) = self
            .row(row)
            .fold((reward, self.exits[row]), |sums, (to, p)| (sums.0 + p * totals[to], sums.1 + p));
        if departure > 0.0 { sum / departure } else { 0.0 }
    }
}

/// A Markov chain: one row per state.
pub(crate) struct Chain<'a> {
    rows: &'a Transitions,
    components: Components,
}

impl Chain<'_> {
    /// The number of steps that `visits` counts for play that never ends.
    const ENDLESS: f64 = 1e6;

    pub fn new(rows: &Transitions) -> Chain<'_> {
        let components = Components::of(rows.len(), |state| rows.targets(state..state + 1));
        Chain { rows, components }
    }

    /// The expected total reward from each state, which is 0 in a set that is never left. Each
    /// component adds an error of at most `tolerance`, or of rounding.
    pub fn totals(&self, rewards: &[f64], tolerance: f64) -> Vec<f64> {
        self.totals_and_stiffness(rewards, tolerance).0
    }

    /// The totals, and whether elimination found the chain *stiff*: left so rarely that floats
    /// cannot be trusted with its totals or their differences.
    pub fn totals_and_stiffness(&self, rewards: &[f64], tolerance: f64) -> (Vec<f64>, bool) {
        let (mut totals, mut stiff) = (vec![0.0; rewards.len()], false);
        for states in self.components.iter() {
            let members = states.iter().map(|&state| state as usize);
            if let &[state] = states {
                let state = state as usize;
                totals[state] = self.rows.total(state, rewards[state], &totals);
                continue;
            }
            let part = self.part(states);
            if part.exits.iter().all(|&exit| exit == 0.0) {
                continue;
            }
            // The component's own totals are still 0, so this adds only what lies beyond it.
            let beyond = |state| self.rows.row(state).map(|(to, p)| p * totals[to]).sum::<f64>();
            let rewards: Vec<_> = members.clone().map(|s| rewards[s] + beyond(s)).collect();
            let mut iteration = Totals::new(&part, &rewards, tolerance);
            let solved = iterate_or_eliminate(
                &part,
                || iteration.sweep(),
                |factors| {
                    stiff |= is_stiff(&part, &factors);
                    factors.totals(&rewards)
                },
            );
            members.zip(solved).for_each(|(state, total)| totals[state] = total);
        }
        (totals, stiff)
    }

    /// The expected number of steps taken in each state.
    pub fn visits(&self, start: &[(usize, f64)]) -> Vec<f64> {
        // A state holds the chance of arriving there until its component's turn comes.
        let mut visits = vec![0.0; self.rows.len()];
        start.iter().for_each(|&(state, chance)| visits[state] += chance);
        for states in self.components.iter().rev() {
            let members = states.iter().map(|&state| state as usize);
            if members.clone().all(|state| visits[state] == 0.0) {
                continue;
            }
            if let &[state] = states {
                let departure = self.rows.departure(state as usize);
                visits[state as usize] /=
                    if departure > 0.0 { departure.max(TINY) } else { Self::ENDLESS.recip() };
            } else {
                let mut part = self.part(states);
                if part.exits.iter().all(|&exit| exit == 0.0) {
                    part.exits.fill(Self::ENDLESS.recip());
                }
                let arrivals: Vec<_> = members.clone().map(|state| visits[state]).collect();
                let mut iteration = Visits::new(&part, &arrivals);
                let solved = iterate_or_eliminate(
                    &part,
                    || iteration.sweep(),
                    |factors| finite_visits(&part, &factors, &arrivals),
                );
                members.clone().zip(solved).for_each(|(state, count)| visits[state] = count);
            }
            for state in members {
                for (to, chance) in self.rows.row(state) {
                    if self.components.rank_beside(state, to).is_none() {
                        visits[to] += visits[state] * chance;
                    }
                }
            }
        }
        visits
    }

    /// One component as a chain of its own.
    fn part(&self, states: &[u32]) -> Transitions {
        let mut part = Transitions::default();
        for state in states.iter().map(|&state| state as usize) {
            let mut exit = self.rows.exits[state];
            for (to, chance) in self.rows.row(state) {
                match self.components.rank_beside(state, to) {
                    Some(rank) => part.add(rank as usize, chance),
                    None => exit += chance,
                }
            }
            part.finish_row(exit);
        }
        part
    }
}

/// Whether the expected number of steps to an exit exceeds [`FLOAT_HORIZON`] from some state.
fn is_stiff(rows: &Transitions, factors: &Factors<f64>) -> bool {
    rows.exits.iter().any(|exit| exit * FLOAT_HORIZON < 1.0)
        && !factors.totals(&vec![1.0; rows.len()]).iter().all(|&steps| steps <= FLOAT_HORIZON)
}

/// The expected visits. If they overflow, they are scaled down so that their shares are right.
fn finite_visits(rows: &Transitions, factors: &Factors<f64>, arrivals: &[f64]) -> Vec<f64> {
    const MOST: f64 = 1e250;
    let visits = factors.visits(arrivals);
    if visits.iter().all(|&count| count <= MOST) {
        return visits;
    }
    let Some(factors) = Factors::<Float256>::within(rows.converted(), &mut { usize::MAX }) else {
        return visits.into_iter().map(|count| count.min(MOST)).collect();
    };
    let visits = factors.visits(&Vec::from_iter(arrivals.iter().map(|&chance| chance.into())));
    let shrink = Float256::from(MOST) / visits.iter().copied().fold(MOST.into(), Float256::max);
    visits.into_iter().map(|count| (count * shrink).rounded()).collect()
}

/// The least chance that is divided by, so that a quotient stays finite.
const TINY: f64 = 1e-280;

/// Iteration is quick where a chain mixes or ends quickly, and elimination where it is small or
/// thin. This alternates them with growing budgets, so it costs a small multiple of the faster.
fn iterate_or_eliminate(
    rows: &Transitions,
    mut sweep: impl FnMut() -> Option<Vec<f64>>,
    substitute: impl FnOnce(Factors<f64>) -> Vec<f64>,
) -> Vec<f64> {
    let (mut sweeps, mut elimination) = (128.min(rows.len()), None);
    loop {
        if let Some(solved) = (0..sweeps).find_map(|_| sweep()) {
            return solved;
        }
        sweeps *= 4;
        let elimination = elimination.get_or_insert_with(|| Elimination::new(rows.converted()));
        if let Some(factors) = elimination.resume(sweeps * rows.moves() / 4) {
            return substitute(factors);
        }
    }
}
