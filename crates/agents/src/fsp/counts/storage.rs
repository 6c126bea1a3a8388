//! The counts' part of a checkpoint.

use sparring_core::AgentError;

use super::small_map::SmallMap;
use super::successor::{OtherSuccessor, Successor};
use super::{Counts, Payments};
use crate::saved::{self, Column, NON_NEGATIVE, RETURNS, check_column, ensure};
use crate::views::{END, KnownViews};

impl Counts {
    pub fn save(&self) -> saved::JointActions<'_> {
        let seen_cells: usize = self.seen_cells.iter().map(|&count| count as usize).sum();
        let (len, payments) = (seen_cells + self.other_successor_total, &self.payments);
        saved::JointActions {
            opponent_actions: self.index.save(self.seen_cells.len()),
            payment_means: Column::lazy(payments.len(), || payments.iter().map(|p| p.mean)),
            payment_counts: Column::lazy(payments.len(), || payments.iter().map(|p| p.count)),
            payment_noise: self.payment_noise.get(END + 1..).unwrap_or_default().into(),
            successors: saved::Successors {
                joint_actions: Column::lazy(len, || self.transitions().map(|(c, _)| c as u32)),
                views: Column::lazy(len, || self.transitions().map(|(_, s)| s.row() as u32)),
                counts: Column::lazy(len, || self.transitions().map(|(_, s)| s.count())),
            },
        }
    }

    pub fn restore(
        &mut self,
        saved: saved::JointActions,
        views: &KnownViews,
    ) -> Result<(), AgentError> {
        let saved::JointActions { opponent_actions: groups, successors, .. } = saved;
        *self = Counts::new(self.index.opponent_names());
        let first_cells = self.index.restore(&groups, views)?;
        let cell_count = self.index.cell_count();
        check_column("mean payments", &saved.payment_means, cell_count, RETURNS)?;
        check_column("payment counts", &saved.payment_counts, cell_count, NON_NEGATIVE)?;
        check_column("payment noises", &saved.payment_noise, views.rows().len(), NON_NEGATIVE)?;
        let payments = saved.payment_means.iter().zip(&*saved.payment_counts);
        self.payments = payments.map(|(&mean, &count)| Payments { mean, count }).collect();
        self.payment_noise = [&[0.0], &*saved.payment_noise].concat();
        self.grow(views)?;

        let saved::Successors { joint_actions: cells, views: nexts, counts } = successors;
        check_column("joint actions", &cells, cells.len(), ..self.index.cell_count() as u32)?;
        check_column("successors", &nexts, cells.len(), ..views.row_count() as u32)?;
        check_column("successor counts", &counts, cells.len(), 1..=Successor::MAX_COUNT)?;
        let (mut others, mut group) = (Vec::new(), 0);
        for ((&cell, &next), &count) in cells.iter().zip(&*nexts).zip(&*counts) {
            // Most cells are in the same group as the one before, and need no search.
            if cell < first_cells[group] || first_cells.get(group + 1).is_some_and(|&c| cell >= c) {
                group = first_cells.partition_point(|&first| first <= cell) - 1;
            }
            let (row, rank) = (groups.views[group] as usize, (cell - first_cells[group]) as usize);
            let (first, successor) =
                (&mut self.first_successors[cell as usize], Successor::new(next, count));
            if first.is_unseen() {
                *first = successor;
                self.seen_cells[row] += 1;
            } else {
                others.push((row, OtherSuccessor::new(groups.actions[group], rank, successor)));
            }
        }
        ensure(others.is_sorted_by_key(|&(row, _)| row), "its successors are out of order")?;
        for entries in others.chunk_by(|a, b| a.0 == b.0) {
            let map = SmallMap::from_entries(entries.iter().map(|&(_, entry)| entry));
            ensure(map.entries().count() == entries.len(), "a successor is listed twice")?;
            self.other_successors[entries[0].0] = map;
        }
        self.other_successor_total = others.len();
        Ok(())
    }
}
