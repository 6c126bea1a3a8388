//! The order of a sweep.

use crate::fsp::counts::Counts;
use crate::views::{END, KnownViews};

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    New,
    /// The search is below it.
    Open,
    Listed,
}

/// Lists the rows so that each comes after its successors, as far as loops allow. A game without
/// loops then takes one sweep. `closes_loop` is called with at least one row of every loop.
pub fn successors_first(
    views: &KnownViews,
    counts: &Counts,
    mut closes_loop: impl FnMut(usize),
) -> Vec<u32> {
    let (mut marks, mut order) = (vec![Mark::New; views.row_count()], Vec::new());
    marks[END] = Mark::Listed;
    // A row is on the stack once to be opened, and then again to be listed.
    let mut stack = Vec::from_iter(views.rows().rev().map(|row| (row as u32, Mark::Open)));
    while let Some((entry, mark)) = stack.pop() {
        let row = entry as usize;
        match (marks[row], mark) {
            (Mark::New, _) => {
                marks[row] = Mark::Open;
                stack.push((entry, Mark::Listed));
                counts.each_successor(row, views.slots(row).len(), |next| match marks[next] {
                    Mark::New => stack.push((next as u32, Mark::Open)),
                    Mark::Open => closes_loop(row),
                    Mark::Listed => {}
                });
            }
            (_, Mark::Listed) => {
                marks[row] = Mark::Listed;
                order.push(entry);
            }
            _ => {}
        }
    }
    order
}
