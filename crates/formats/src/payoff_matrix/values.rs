//! The payoffs of a matrix whose labels are known.

use super::Labels;
use super::grid::Block;
use crate::Result;
use crate::message::quote;
use crate::payoffs::{check_reward, constant_sum};
use crate::sheet::{Cell, Notation, Sheet, is_blank, parse_pair};

/// What two win rates sum to: as fractions, as games out of ten, or as percentages.
const WIN_RATE_SUMS: [f64; 3] = [1.0, 10.0, 100.0];

/// How far rounding may move such a sum, relative to it.
const WIN_RATE_ROUNDING: f64 = 0.011;

pub struct Payoffs {
    /// Seat 1's, by rows.
    pub values: Vec<f64>,
    /// A phrase for anything that was not read literally.
    pub assumption: Option<String>,
}

pub fn read(sheet: &Sheet, whole: Block, labels: Labels) -> Result<Payoffs> {
    let body = whole.without(labels);
    let is_matchup = has_blank_diagonal(body);
    let place = |index: usize| (index / body.width, index % body.width);
    let cell = |index: usize| body.cell(index / body.width, index % body.width);
    let mut values: Vec<_> = body.numbers().collect();
    let filled = (0..values.len()).filter(|index| !is_matchup || index % (body.width + 1) != 0);
    let mut assumptions = Vec::new();

    if let Some(own) = first_of_pairs(sheet, filled.clone().map(cell))? {
        filled.clone().zip(own).for_each(|(index, own)| values[index] = own);
        assumptions.push("the first of each pair as seat 1's payoff".to_owned());
    }
    for index in filled {
        if values[index].is_nan() {
            let hint = |cause| cause + label_hint(place(index), cell(index).text, labels);
            sheet.payoff(cell(index)).map_err(hint)?;
        }
        check_reward(values[index]).map_err(|cause| format!("{}: {cause}", cell(index)))?;
    }
    if body.cells_with('(').any(|cell| Notation::of(cell.text) == Notation::Brackets) {
        assumptions.push("numbers in brackets as negative".to_owned());
    }
    if is_matchup {
        let even = even_match(body, &values)?;
        values.iter_mut().step_by(body.width + 1).for_each(|value| *value = even);
        assumptions.push(format!("the empty diagonal as {even}, an even match"));
    }
    let assumption =
        (!assumptions.is_empty()).then(|| format!("taking {}", assumptions.join(" and ")));
    Ok(Payoffs { values, assumption })
}

/// Seat 1's payoffs, if the cells hold both seats'.
fn first_of_pairs<'a>(
    sheet: &Sheet,
    cells: impl Iterator<Item = Cell<'a>> + Clone,
) -> Result<Option<Vec<f64>>> {
    let pairs: Vec<_> = cells.clone().map_while(|cell| parse_pair(cell.text)).collect();
    let nth = |index| cells.clone().nth(index);
    // `3,3` may be a decimal number, so pairs need a cell that can be nothing else.
    let sure =
        cells.clone().take(pairs.len()).find(|cell| Notation::of(cell.text) == Notation::Pair);
    let make_a_game = || {
        pairs.iter().any(|pair| *pair != pairs[0]) && constant_sum(&pairs, |_| "".into()).is_ok()
    };
    match (sure, nth(pairs.len())) {
        (Some(_), None) => {
            constant_sum(&pairs, |index| nth(index).expect("each pair has a cell").to_string())?;
            Ok(Some(pairs.into_iter().map(|[own, _]| own).collect()))
        }
        (Some(pair), Some(other)) if pairs.len() > 1 => {
            Err(format!("{other}: expected a pair of payoffs, like {}", quote(pair.text)))
        }
        (None, None) if !sheet.expects_decimal_commas() || make_a_game() => {
            let cell = nth(0).expect("a matrix has a payoff");
            Err(format!(
                "{cell}: {} could be a pair of payoffs; put pairs in brackets, or write a decimal \
                 point",
                quote(cell.text)
            ))
        }
        _ => Ok(None),
    }
}

/// Advice for a payoff that can't be read, if it stands where a label could.
fn label_hint((row, column): (usize, usize), text: &str, labels: Labels) -> &'static str {
    let on_edge = row == 0 && !labels.columns || column == 0 && !labels.rows;
    match on_edge && !is_blank(text) {
        true => "; if it is a label, state `:labels=` with rows, columns or both",
        false => "",
    }
}

/// Whether the block is a matchup table with its mirror matches left out.
pub fn has_blank_diagonal(block: Block) -> bool {
    block.height == block.width
        && block.width > 1
        && (0..block.width).all(|index| is_blank(block.cell(index, index).text))
}

/// The payoff of a mirror match: half of what A against B and B against A always sum to.
fn even_match(body: Block, values: &[f64]) -> Result<f64> {
    let size = body.width;
    let sums =
        (0..size).flat_map(|a| (0..a).map(move |b| values[a * size + b] + values[b * size + a]));
    let all_near = |sum: f64, within: f64| sums.clone().all(|other| (other - sum).abs() <= within);
    let exact = 1e-9 * values.iter().fold(0.0, |scale, value| value.abs().max(scale));
    // A single pair of cells sums to a constant whatever it holds.
    let observed = sums.clone().next().filter(|_| size > 2);
    let usual = WIN_RATE_SUMS.map(|sum| (sum, sum * WIN_RATE_ROUNDING));
    let mut candidates =
        [(0.0, exact)].into_iter().chain(usual).chain(observed.map(|sum| (sum, exact)));
    candidates.find(|&(sum, within)| all_near(sum, within)).map(|(sum, _)| sum / 2.0).ok_or_else(
        || {
            format!(
                "{}: the diagonal is empty, and opposite cells have no common sum to show what an \
             even match pays; fill it in",
                body.cell(0, 0)
            )
        },
    )
}
