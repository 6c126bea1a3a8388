//! The action values of one state.

use serde::{Deserialize, Serialize};
use sparring_game::ActionId;

#[derive(Serialize, Deserialize)]
pub struct Stage {
    actions: usize,
    /// The opponent's actions that were seen here, in ascending order. An agent is not told which
    /// are legal.
    columns: Vec<ActionId>,
    /// One column after another.
    entries: Vec<Entry>,
    /// The samples still to come before the next update.
    waiting: u32,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Entry {
    q: f64,
    learned: f64,
    /// The samples since the last update, and the sum of their targets.
    fresh: f64,
    targets: f64,
}

impl Stage {
    pub fn new(actions: usize) -> Stage {
        Stage { actions, columns: Vec::new(), entries: Vec::new(), waiting: 1 }
    }

    /// The column of the opponent's action. A new one's entries are added to `total`.
    #[inline]
    pub fn column(&mut self, opponent: ActionId, total: &mut usize) -> usize {
        self.columns.binary_search(&opponent).unwrap_or_else(|column| {
            let first = column * self.actions;
            self.columns.insert(column, opponent);
            self.entries.splice(first..first, std::iter::repeat_n(Entry::default(), self.actions));
            *total += self.actions;
            column
        })
    }

    /// Keeps a sample of `r + γ·V(s')`, and says whether it is the one that makes an update due.
    #[inline]
    pub fn sample(&mut self, own: usize, column: usize, target: f64) -> bool {
        let entry = &mut self.entries[column * self.actions + own];
        entry.fresh += 1.0;
        entry.targets += target;
        self.waiting = self.waiting.wrapping_sub(1);
        self.waiting == 0
    }

    /// `Q ← Q + α·(target − Q)`, with the fresh samples' rates summed and their targets averaged.
    /// It writes the values to `matrix` by rows, with the state's mean for those never sampled.
    pub fn learn(&mut self, decay: f64, matrix: &mut Vec<f64>) {
        let (mut sum, mut samples) = (0.0, 0.0);
        for entry in &mut self.entries {
            if entry.fresh > 0.0 {
                entry.learned += entry.fresh;
                let alpha = (entry.fresh * libm::pow(entry.learned, -decay)).min(1.0);
                entry.q += alpha * (entry.targets / entry.fresh - entry.q);
                (entry.fresh, entry.targets) = (0.0, 0.0);
            }
            sum += entry.learned * entry.q;
            samples += entry.learned;
        }
        // The values remember at least this many samples, so an earlier update would say little.
        self.waiting = samples.sqrt() as u32;
        let rows =
            (0..self.actions).flat_map(|own| self.entries[own..].iter().step_by(self.actions));
        matrix.clear();
        matrix.extend(rows.map(|entry| if entry.learned > 0.0 { entry.q } else { sum / samples }));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn at_a_decay_of_1_a_value_is_the_mean_of_its_targets_however_they_are_batched() {
        let (mut stage, mut matrix, mut total) = (Stage::new(2), Vec::new(), 0);
        for batch in [&[(0, 7, 1.0)][..], &[(0, 7, 2.0), (1, 3, -1.0), (0, 7, 6.0)]] {
            for &(own, opponent, target) in batch {
                let column = stage.column(ActionId(opponent), &mut total);
                stage.sample(own, column, target);
            }
            stage.learn(1.0, &mut matrix);
        }
        assert_eq!((matrix, total), (vec![2.0, 3.0, -1.0, 2.0], 4));
    }
}
