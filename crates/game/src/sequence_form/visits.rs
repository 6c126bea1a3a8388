//! How often chance brings play to each node.

use std::collections::BTreeMap;

use super::histories::Histories;
use crate::graph::leads_only_forward;
use crate::{Components, Intractable, Table};

/// At a discount of 1, play that can no longer end counts as this many steps.
const ENDLESS_STEPS: f64 = 1e6;
/// The multiplications that the loops of one game may take together.
const MOST_WORK: usize = 50_000_000;

/// By node, its expected discounted number of visits if both seats play its sequences.
pub(super) fn by_chance(table: &Table, histories: &Histories) -> Result<Vec<f64>, Intractable> {
    let moves = |node: usize| {
        let chances = table.neighbor_chances(histories.nodes[node].state as usize);
        histories.successors(node).iter().map(|&next| next as usize).zip(chances.iter().copied())
    };
    let (mut visits, discount) = (vec![0.0; histories.nodes.len()], table.discount());
    histories.start.iter().for_each(|&(node, chance)| visits[node] += chance);
    if leads_only_forward(visits.len(), |node| histories.successors(node)) {
        (0..visits.len()).for_each(|node| pass_on(&mut visits, node, discount, moves(node)));
        return Ok(visits);
    }
    let (components, mut work) = (Components::of(visits.len(), |n| histories.successors(n)), 0);
    for component in components.iter().rev() {
        let (first, nodes) = (component[0] as usize, component.iter().map(|&node| node as usize));
        let rank = |node| components.rank_beside(first, node).map(|rank| rank as usize);
        if component.len() > 1 || histories.successors(first).contains(&component[0]) {
            let rows = nodes.clone().map(|node| moves(node).map(|(next, p)| (rank(next), p)));
            let mut counts: Vec<_> = nodes.clone().map(|node| visits[node]).collect();
            Loop::factorize(rows, discount, &mut work)?.circulate(&mut counts);
            nodes.clone().zip(counts).for_each(|(node, count)| visits[node] = count);
        }
        nodes.for_each(|node| {
            pass_on(
                &mut visits,
                node,
                discount,
                moves(node).filter(|&(next, _)| rank(next).is_none()),
            )
        });
    }
    Ok(visits)
}

/// Adds what a node's visits bring to each of the successors, unless that is the episode's end.
fn pass_on(
    visits: &mut [f64],
    node: usize,
    discount: f64,
    moves: impl Iterator<Item = (usize, f64)>,
) {
    let onward = discount * visits[node];
    for (next, chance) in moves {
        if let Some(count) = visits.get_mut(next) {
            *count += onward * chance;
        }
    }
}

/// The LU factors of `I − γP` for nodes that lead back to each other, such as those of a redeal.
/// With perfect recall, nobody has a choice in them.
struct Loop(Vec<Row>);

#[derive(Default)]
struct Row {
    lower: Vec<(usize, f64)>,
    upper: Vec<(usize, f64)>,
    /// The chance of leaving the loop before any later node is reached.
    exit: f64,
    /// The sum of `exit` and `upper`. Unlike 1 less the chance of staying, it keeps its digits.
    pivot: f64,
}

impl Loop {
    /// A row lists a node's successors by their rank in the loop, or `None`, with their chances.
    fn factorize(
        rows: impl Iterator<Item = impl Iterator<Item = (Option<usize>, f64)>> + Clone,
        discount: f64,
        work: &mut usize,
    ) -> Result<Loop, Intractable> {
        let endless = discount == 1.0 && rows.clone().flatten().all(|(next, _)| next.is_some());
        let discount = if endless { 1.0 - 1.0 / ENDLESS_STEPS } else { discount };
        let mut done: Vec<Row> = Vec::new();
        for moves in rows {
            let (mut row, mut left) =
                (Row { exit: 1.0 - discount, ..Row::default() }, BTreeMap::new());
            for (next, chance) in moves {
                *next.map_or(&mut row.exit, |next| left.entry(next).or_default()) +=
                    discount * chance;
            }
            while let Some((next, chance)) = left.pop_first() {
                if let Some(earlier) = done.get(next) {
                    let factor = chance / earlier.pivot;
                    row.lower.push((next, factor));
                    row.exit += factor * earlier.exit;
                    earlier
                        .upper
                        .iter()
                        .for_each(|&(to, p)| *left.entry(to).or_default() += factor * p);
                    *work += earlier.upper.len();
                } else if next > done.len() {
                    row.upper.push((next, chance));
                }
            }
            if *work > MOST_WORK {
                return Err(Intractable::TangledLoop);
            }
            row.pivot = row.exit + row.upper.iter().map(|(_, chance)| chance).sum::<f64>();
            done.push(row);
        }
        Ok(Loop(done))
    }

    /// Turns each node's arrivals from outside the loop into all its visits.
    fn circulate(&self, counts: &mut [f64]) {
        for (node, row) in self.0.iter().enumerate() {
            counts[node] /= row.pivot;
            row.upper.iter().for_each(|&(later, chance)| counts[later] += chance * counts[node]);
        }
        for (node, row) in self.0.iter().enumerate().rev() {
            row.lower
                .iter()
                .for_each(|&(earlier, factor)| counts[earlier] += factor * counts[node]);
        }
    }
}
