//! What a state's joint actions are worth, by the counts and the values of their successors.

use sparring_core::ActionId;
use sparring_core::hot::refill;

use crate::fsp::counts::{CellSum, Counts, Payments};

/// A pair of numbers is by plan.
pub const NEUTRAL: usize = 0;
pub const OPTIMISTIC: usize = 1;

/// The cells of one state, by the opponent's action and then by the player's.
#[derive(Default)]
pub struct Backup {
    cells: Vec<Cell>,
    actions: usize,
    /// By the opponent's action: its samples.
    pub columns: Vec<f64>,
    pub samples: f64,
    /// Over the cells that have been seen: the least, the mean and the greatest neutral value.
    least: f64,
    mean: f64,
    most: f64,
    /// And their greatest optimistic value.
    ceiling: f64,
    /// The greatest standard deviation of one sample of a cell.
    pub deviation: f64,
    /// How many cells were sampled more than once, and how many of those had different outcomes.
    pub repeated: f64,
    pub random: f64,
}

struct Cell {
    payments: Payments,
    count: f64,
    successors: f64,
    /// The sums of the successors' values, and then the cell's own values.
    values: [f64; 2],
    /// The sum of the squares of the two values' mean, and then the cell's standard error.
    spread: f64,
    /// `1/count`
    rarity: f64,
}

impl CellSum for Cell {
    fn new(payments: Payments) -> Cell {
        Cell { payments, count: 0.0, successors: 0.0, values: [0.0; 2], spread: 0.0, rarity: 0.0 }
    }
}

impl Backup {
    /// For some `columns` of a row with that many `actions`. All values are taken relative to the
    /// row's own neutral one, so that a large constant in them costs no precision.
    #[inline]
    pub fn fill(
        &mut self,
        counts: &mut Counts,
        (row, actions): (usize, usize),
        columns: impl Iterator<Item = ActionId> + Clone,
        values: &[[f64; 2]],
        discount: f64,
    ) {
        counts.sum((row, actions), columns, &mut self.cells, |cell, next, count| {
            let [neutral, optimistic] = values[next];
            let middle = (neutral + optimistic) / 2.0;
            cell.values = [cell.values[0] + count * neutral, cell.values[1] + count * optimistic];
            cell.spread += count * middle * middle;
            (cell.count, cell.successors) = (cell.count + count, cell.successors + 1.0);
        });
        let columns = self.cells.chunks_exact(actions);
        refill(
            &mut self.columns,
            columns.map(|column| column.iter().map(|c| c.count).sum::<f64>()),
        );
        (self.actions, self.samples) = (actions, self.columns.iter().sum());

        let (noise, centre) = (counts.payment_noise(row) / self.samples, values[row][NEUTRAL]);
        let (mut seen, mut total, mut repeated, mut random) = (0.0, 0.0, 0, 0);
        let mut noisiest: f64 = 0.0;
        let (mut least, mut most, mut ceiling) = (f64::MAX, f64::MIN, f64::MIN);
        for cell in self.cells.iter_mut().filter(|cell| cell.count > 0.0) {
            let Cell { payments, count, successors, .. } = *cell;
            cell.rarity = 1.0 / count;
            let (paid, next) = (payments.count * cell.rarity, cell.values.map(|v| v * cell.rarity));
            cell.values = next.map(|next| payments.mean * paid - centre + discount * next);
            let is_random =
                (successors > 1.0) | (noise > 0.0) | ((paid > 0.0) & (payments.count < count));
            let squares = std::mem::take(&mut cell.spread) * cell.rarity;
            if is_random {
                let of_next = squares - ((next[0] + next[1]) / 2.0).powi(2);
                let of_reward = payments.mean.powi(2) * paid * (1.0 - paid) + noise;
                cell.spread =
                    ((discount * discount * of_next + of_reward).max(0.0) * cell.rarity).sqrt();
                noisiest = noisiest.max(cell.spread * cell.spread * count);
            }
            repeated += u32::from(count > 1.0);
            random += u32::from((count > 1.0) & is_random);
            let [neutral, optimistic] = cell.values;
            (seen, total) = (seen + 1.0, total + neutral);
            least = if neutral < least { neutral } else { least };
            most = if neutral > most { neutral } else { most };
            ceiling = if optimistic > ceiling { optimistic } else { ceiling };
        }
        (self.least, self.mean, self.most, self.ceiling) = (least, total / seen, most, ceiling);
        (self.repeated, self.random) = (repeated.into(), random.into());
        self.deviation = noisiest.sqrt();
    }

    pub fn cell_count(&self) -> f64 {
        self.cells.len() as f64
    }

    /// The range of the neutral values.
    pub fn stakes(&self) -> f64 {
        self.most - self.least
    }

    /// A cell that was never seen is taken to be somewhat worse than the others.
    #[inline]
    pub fn neutral(&self) -> impl Iterator<Item = f64> {
        let unseen = (self.least + self.mean) / 2.0;
        self.cells.iter().map(move |c| if c.count > 0.0 { c.values[NEUTRAL] } else { unseen })
    }

    /// A cell that was never seen is worth the `top`. Any other gains three standard errors, and moves
    /// towards the best one by as much as it could hide an outcome, in a game with that `randomness`.
    #[inline]
    pub fn optimistic(&self, top: f64, randomness: f64) -> impl Iterator<Item = f64> {
        let (ceiling, pull) = (self.ceiling, randomness / (1.0 + randomness));
        let unseen = ceiling.max(top);
        self.cells.iter().map(move |cell| {
            let value = cell.values[OPTIMISTIC];
            let raised = value + (ceiling - value) * pull * cell.rarity + 3.0 * cell.spread;
            if cell.count > 0.0 { raised } else { unseen }
        })
    }

    /// Writes, for each of the player's actions, a weight that is high if a cell of it is rare, and
    /// higher if that cell has shown chance.
    #[inline]
    pub fn novelty(&self, out: &mut [f64]) {
        out.fill(0.0);
        for column in self.cells.chunks_exact(self.actions) {
            let weights = column.iter().map(|cell| match (cell.count > 0.0, cell.spread > 0.0) {
                (false, _) => 64.0,
                (true, true) => 16.0 * cell.rarity * cell.rarity,
                (true, false) => cell.rarity * cell.rarity,
            });
            out.iter_mut().zip(weights).for_each(|(sum, weight)| *sum += weight);
        }
    }

    /// The chance that two policies lead to a cell that was never seen.
    pub fn chance_of_unseen(&self, own: &[f64], opponent: &[f64]) -> f64 {
        let columns =
            self.cells.chunks_exact(self.actions).zip(opponent).filter(|&(_, &y)| y > 0.0);
        let unseen = |column: &[Cell]| -> f64 {
            column.iter().zip(own).map(|(cell, x)| if cell.count > 0.0 { 0.0 } else { *x }).sum()
        };
        columns.map(|(column, y)| y * unseen(column)).sum()
    }
}
