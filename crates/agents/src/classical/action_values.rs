//! The action values of one view.

use sparring_core::{ActionId, AgentError};

use crate::saved::{self, RETURNS, check_column, ensure};
use crate::views::KnownViews;

pub struct ActionValues {
    actions: usize,
    /// The opponent's actions that were seen here, in ascending order. An agent is not told which
    /// are legal.
    columns: Vec<ActionId>,
    /// One column after another.
    entries: Vec<Entry>,
    /// The samples still to come before the next update.
    waiting: u32,
}

#[derive(Clone, Copy, Default)]
struct Entry {
    q: f64,
    /// The samples that `q` was learned from.
    count: f64,
    /// The samples since the last update, and the sum of their targets.
    recent: f64,
    recent_targets: f64,
}

impl ActionValues {
    pub fn new(actions: usize) -> ActionValues {
        ActionValues { actions, columns: Vec::new(), entries: Vec::new(), waiting: 1 }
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
    pub fn add_sample(&mut self, own: usize, column: usize, target: f64) -> bool {
        let entry = &mut self.entries[column * self.actions + own];
        entry.recent += 1.0;
        entry.recent_targets += target;
        self.waiting = self.waiting.wrapping_sub(1);
        self.waiting == 0
    }

    /// `Q ← Q + α·(target − Q)`, with the recent samples' rates summed and their targets averaged.
    /// It writes the values to `matrix` by rows, with the view's mean for those never sampled.
    pub fn update(&mut self, decay: f64, matrix: &mut Vec<f64>) {
        let (mut sum, mut samples) = (0.0, 0.0);
        for entry in &mut self.entries {
            if entry.recent > 0.0 {
                entry.count += entry.recent;
                let alpha = (entry.recent * libm::pow(entry.count, -decay)).min(1.0);
                entry.q += alpha * (entry.recent_targets / entry.recent - entry.q);
                (entry.recent, entry.recent_targets) = (0.0, 0.0);
            }
            sum += entry.count * entry.q;
            samples += entry.count;
        }
        // The values average over at least this many samples, so fewer would hardly change them.
        self.waiting = samples.sqrt() as u32;
        let rows =
            (0..self.actions).flat_map(|own| self.entries[own..].iter().step_by(self.actions));
        matrix.clear();
        matrix.extend(rows.map(|entry| if entry.count > 0.0 { entry.q } else { sum / samples }));
    }
}

pub fn save(rows: &[ActionValues]) -> saved::ActionValues {
    let entries = || rows.iter().flat_map(|row| &row.entries);
    saved::ActionValues {
        column_counts: rows.iter().map(|row| row.columns.len() as u16).collect(),
        waiting: rows.iter().map(|row| row.waiting).collect(),
        opponent_actions: rows.iter().flat_map(|row| &row.columns).copied().collect(),
        q: entries().map(|entry| entry.q).collect(),
        counts: entries().map(|entry| entry.count).collect(),
        recent_counts: entries().map(|entry| entry.recent).collect(),
        recent_target_sums: entries().map(|entry| entry.recent_targets).collect(),
    }
}

/// The action values of every row of the `views`.
pub fn restore(
    saved: saved::ActionValues,
    views: &KnownViews,
) -> Result<Vec<ActionValues>, AgentError> {
    let shapes = || views.action_counts().zip(saved.column_counts.iter().map(|&n| usize::from(n)));
    let (column_count, entry_count) = shapes().fold((0, 0), |(c, e), (n, m)| (c + m, e + n * m));
    check_column("column counts", &saved.column_counts, views.rows().len(), ..)?;
    check_column("waits", &saved.waiting, views.rows().len(), ..)?;
    check_column("opponent's actions", &saved.opponent_actions, column_count, ..)?;
    check_column("action values", &saved.q, entry_count, RETURNS)?;
    check_column("sums of targets", &saved.recent_target_sums, entry_count, RETURNS)?;
    for counts in [&saved.counts, &saved.recent_counts] {
        check_column("sample counts", counts, entry_count, 0.0..u64::MAX as f64)?;
        ensure(counts.iter().all(|count| count.fract() == 0.0), "a sample count is not whole")?;
    }

    let mut opponent_actions = saved.opponent_actions.iter().copied();
    let mut entries = (0..entry_count).map(|i| Entry {
        q: saved.q[i],
        count: saved.counts[i],
        recent: saved.recent_counts[i],
        recent_targets: saved.recent_target_sums[i],
    });
    let mut rows = vec![ActionValues::new(0)];
    for ((actions, width), &waiting) in shapes().zip(&saved.waiting) {
        let columns = Vec::from_iter(opponent_actions.by_ref().take(width));
        ensure(columns.is_sorted_by(|a, b| a < b), "the opponent's actions are out of order")?;
        let entries = entries.by_ref().take(actions * width).collect();
        rows.push(ActionValues { actions, columns, entries, waiting });
    }
    Ok(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn at_a_decay_of_1_a_value_is_the_mean_of_its_targets_however_they_are_batched() {
        let (mut values, mut matrix, mut total) = (ActionValues::new(2), Vec::new(), 0);
        for batch in [&[(0, 7, 1.0)][..], &[(0, 7, 2.0), (1, 3, -1.0), (0, 7, 6.0)]] {
            for &(own, opponent, target) in batch {
                let column = values.column(ActionId(opponent), &mut total);
                values.add_sample(own, column, target);
            }
            values.update(1.0, &mut matrix);
        }
        assert_eq!((matrix, total), (vec![2.0, 3.0, -1.0, 2.0], 4));
    }
}
