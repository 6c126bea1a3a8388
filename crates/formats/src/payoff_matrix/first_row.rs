//! Signs that the first row of a block holds labels. Transpose the block to ask about a column.

use std::collections::HashSet;

use super::Labels;
use super::grid::Block;
use crate::sheet::{Notation, is_numeric};

/// Whether the first row's numbers could be labels, given text beside them as a heading.
pub fn could_follow_a_heading(block: Block) -> bool {
    let numbers = first_row(block);
    let leaves_a_square = block.height - 1 == block.width;
    let signs = [is_monotonic(&numbers), are_whole(&numbers), leaves_a_square, is_apart(block)];
    let has_two_signs = signs.into_iter().filter(|&sign| sign).count() >= 2;
    block.height > 2 && are_distinct_amounts(&numbers) && has_two_signs
        || block.width > 2 && counts_up(block)
        || stands_out(block)
}

/// Whether the first row's numbers could be labels, with no text nearby to suggest it.
pub fn stands_out(block: Block) -> bool {
    if has_its_own_notation(block) {
        return true;
    }
    let (numbers, rest) = (first_row(block), block.without(Labels::COLUMNS));
    if !is_monotonic(&numbers) || !are_distinct_amounts(&numbers) {
        return false;
    }
    // These are pandas' default labels. No others are plausible above a single row.
    let counts_from_zero = is_count(block) && numbers[0] == 0.0;
    if rest.height < 2 {
        return counts_from_zero && block.width > 2;
    }
    // In `1,2,3 / 4,5,6 / 7,8,9` the first row is like all the others.
    let is_typical = (0..rest.height).all(|row| {
        let mut offsets = rest.row_numbers(row).zip(&numbers).map(|(below, above)| below - above);
        offsets.next().is_some_and(|first| offsets.all(|offset| offset == first))
    });
    let is_long_run = numbers.len() >= 5 && are_whole(&numbers) && !is_monotonic(&first_row(rest));
    let is_regular = is_count(block) || has_equal_steps(&numbers) || is_long_run;
    counts_from_zero || is_apart(block) || is_regular && !is_typical
}

/// Whether the first row holds whole numbers, and the rest only smaller ones or only fractions.
fn is_apart(block: Block) -> bool {
    let (numbers, rest) = (first_row(block), block.without(Labels::COLUMNS));
    let least = numbers.iter().copied().fold(f64::INFINITY, f64::min);
    are_whole(&numbers)
        && !(rest.numbers().any(|payoff| payoff.abs() >= least)
            && rest.numbers().any(|payoff| payoff.fract() == 0.0))
}

/// Such as `$5, $10` above plain numbers. Dates don't count, since they may be fractions.
pub fn has_its_own_notation(block: Block) -> bool {
    let notation = Notation::of(block.cell(0, 0).text);
    let is_alike = |text| Notation::of(text) == notation;
    !matches!(notation, Notation::Plain | Notation::Date | Notation::Text)
        && block.row(0).all(|cell| is_alike(cell.text))
        && !block.without(Labels::COLUMNS).cells().any(|cell| is_alike(cell.text))
}

/// Whether the first row can't be payoffs. Above plain numbers, `(3, 0)` is a name.
pub fn is_text(block: Block) -> bool {
    let corner = block.cell(0, 0).text;
    let is_tuple = corner.starts_with(['(', '[']) && Notation::of(corner) == Notation::Pair;
    !block.row(0).any(|cell| is_numeric(cell.text)) || is_tuple && has_its_own_notation(block)
}

/// Whether the first row is 0, 1, 2... or 1, 2, 3...
pub fn is_count(block: Block) -> bool {
    [0, 1]
        .into_iter()
        .any(|from| block.row_numbers(0).eq((from..).take(block.width).map(f64::from)))
}

/// Whether the first row rises as bids or prices would. Two numbers must be the start of a count.
pub fn counts_up(block: Block) -> bool {
    let numbers = first_row(block);
    let rises = numbers.len() > 1 && numbers.is_sorted_by(|x, y| x < y);
    let is_regular = are_whole(&numbers) || has_equal_steps(&numbers);
    rises && (is_count(block) || numbers.len() > 2 && is_regular)
}

/// Whether both edges hold the same rising numbers, as in a grid of the two seats' choices.
pub fn rise_alike(edges: [Block; 2]) -> bool {
    let [top, side] = edges.map(first_row);
    top == side && top.len() > 2 && top.is_sorted() && are_distinct_amounts(&top)
}

fn first_row(block: Block) -> Vec<f64> {
    block.row_numbers(0).collect()
}

fn is_monotonic(numbers: &[f64]) -> bool {
    numbers.len() > 1 && (numbers.is_sorted_by(|x, y| x < y) || numbers.is_sorted_by(|x, y| x > y))
}

/// Whether there are several numbers, all different and none negative.
fn are_distinct_amounts(numbers: &[f64]) -> bool {
    let mut seen = HashSet::new();
    numbers.len() > 1
        && numbers.iter().all(|&number| number >= 0.0 && seen.insert(number.to_bits()))
}

fn are_whole(numbers: &[f64]) -> bool {
    numbers.iter().all(|number| number.fract() == 0.0)
}

fn has_equal_steps(numbers: &[f64]) -> bool {
    numbers.len() > 2
        && numbers.array_windows().all(|[x, y, z]| ((z - y) / (y - x) - 1.0).abs() < 1e-6)
}
