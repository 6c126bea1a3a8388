//! Tables that can be read as a payoff matrix, but probably mean something else.

use std::collections::HashSet;

use super::Labels;
use super::first_row::{is_count, stands_out};
use super::grid::{Block, is_pandas_index};
use crate::message::quote;
use crate::payoffs::parse_fraction;
use crate::sheet::{Cell, is_numeric};

/// Labels that are a margin wherever they stand.
const TOTALS: [&str; 5] = ["total", "totals", "grand total", "sum", "overall"];

/// How the words in a margin's label begin. An action's name may begin so too.
const SUMMARIES: [&str; 11] =
    ["min", "max", "sum", "tot", "av", "mean", "worst", "best", "secur", "all", "σ"];

pub struct Lookalike {
    /// The place, the suspicion and the fix.
    pub problem: String,
    /// A phrase for what reading it as a matrix assumes.
    pub assumption: String,
}

pub fn find(whole: Block, labels: Labels) -> Option<Lookalike> {
    let body = whole.without(labels);
    list_of_pairs(whole, labels)
        .or_else(|| second_index(whole, labels))
        .or_else(|| margin(whole, labels, "column"))
        .or_else(|| margin(whole.transposed(), labels.transposed(), "row"))
        .or_else(|| scores(body))
        .or_else(|| mixed_percentages(body))
}

/// A row for each joint action: the two actions, after an index if there is one, and a payoff.
fn list_of_pairs(whole: Block, labels: Labels) -> Option<Lookalike> {
    let rows = whole.without(Labels { rows: false, ..labels });
    let lists_pairs = |&column: &usize| {
        let pair = |row| [column, column + 1].map(|column| rows.cell(row, column).text);
        let pairs: HashSet<_> = (0..rows.height).map(pair).collect();
        let [first, second] =
            [0, 1].map(|seat| HashSet::<_>::from_iter(pairs.iter().map(|pair| pair[seat])).len());
        // A longer list under a header may leave some out, such as the mirror matches.
        let has_most = labels.columns && rows.height >= 6 && 2 * rows.height > first * second;
        pairs.len() == rows.height
            && first.min(second) > 1
            && (rows.height == first * second || has_most)
    };
    let may_be_list = |column: &usize| column + 2 < rows.width && rows.width - column < rows.height;
    let column = (0..=usize::from(labels.rows)).filter(may_be_list).find(lists_pairs)?;
    Some(Lookalike {
        problem: format!(
            "{}: this column and the next look like a list of pairs of actions; pivot it, so that \
             seat 1's actions are the rows and seat 2's the columns",
            rows.cell(0, column)
        ),
        assumption: "taking each row as one action and not as a pair".to_owned(),
    })
}

/// pandas writes its row numbers in front of a column that already labels the rows.
fn second_index(whole: Block, labels: Labels) -> Option<Lookalike> {
    if labels != Labels::BOTH {
        return None;
    }
    let columns = whole.without(Labels::COLUMNS).transposed();
    let heading = whole.cell(0, 1);
    let is_index = is_pandas_index(heading.text)
        || !is_numeric(heading.text)
            && is_count(columns)
            && columns.number(0, 0) == 0.0
            && stands_out(columns.without(Labels::COLUMNS));
    is_index.then(|| not_an_action(heading, "a second column of row labels"))
}

/// A column that summarizes each row.
fn margin(whole: Block, labels: Labels, line: &str) -> Option<Lookalike> {
    if !labels.columns {
        return None;
    }
    let (header, body) =
        (whole.without(Labels { columns: false, ..labels }), whole.without(labels));
    let last = header.cell(0, header.width - 1);
    let found = header.row(0).find(|label| is_margin_label(label.text)).or_else(|| {
        // Small payoffs often match by chance, so an ordinary label needs more evidence.
        let margin = (0..body.height).map(|row| body.number(row, body.width - 1).to_bits());
        let is_named = has_summary_word(last.text);
        let is_varied = !is_numeric(last.text) && HashSet::<_>::from_iter(margin).len() > 2;
        ((is_named || is_varied) && last_column_summarizes(body, is_named)).then_some(last)
    })?;
    Some(not_an_action(found, &format!("a {line} of totals, minima or the like")))
}

fn not_an_action(label: Cell, what: &str) -> Lookalike {
    let text = quote(label.text);
    Lookalike {
        problem: format!("{label}: {text} looks like {what}, and not like an action; remove it"),
        assumption: format!("taking {text} as an action"),
    }
}

/// Such as `Total` or `Row min`.
fn is_margin_label(label: &str) -> bool {
    let label = label.to_lowercase();
    let after_axis = ["row", "column", "col"].iter().find_map(|axis| label.strip_prefix(axis));
    TOTALS.contains(&&*label) || after_axis.is_some_and(has_summary_word)
}

fn has_summary_word(label: &str) -> bool {
    let label = label.to_lowercase();
    let mut words = label.split(|c: char| !c.is_alphabetic());
    words.any(|word| SUMMARIES.iter().any(|start| word.starts_with(start)))
}

/// Whether the last column is each row's minimum, maximum, sum or mean. A mean may be rounded to
/// two places, or further if its label suggests a mean.
fn last_column_summarizes(body: Block, is_named: bool) -> bool {
    let last = body.width - 1;
    let agreement = |row: usize| {
        let payoffs = body.row_numbers(row).take(last).filter(|payoff| !payoff.is_nan());
        let (stated, sum) = (body.number(row, last), payoffs.clone().sum::<f64>());
        let written = rounding(body.cell(row, last).text);
        let rounding = if is_named || written < 0.01 { written } else { 0.0 };
        let is =
            |summary: f64, within: f64| (summary - stated).abs() <= within + 1e-9 * stated.abs();
        [
            is(payoffs.clone().fold(f64::INFINITY, f64::min), 0.0),
            is(payoffs.clone().fold(f64::NEG_INFINITY, f64::max), 0.0),
            is(sum, 0.0),
            is(sum / payoffs.count() as f64, rounding),
        ]
    };
    // The last row may be a margin too, and where two margins meet anything may stand.
    let rows = if is_named && body.height > 2 { body.height - 1 } else { body.height };
    last > 1 && (0..4).any(|summary| (0..rows).all(|row| agreement(row)[summary]))
}

/// Half a unit in the number's last written place.
fn rounding(text: &str) -> f64 {
    let decimals = text.split_once(['.', ',']).map_or("", |(_, decimals)| decimals);
    let places = decimals.bytes().take_while(u8::is_ascii_digit).take(20).count() as i32;
    0.5 * 10f64.powi(-places - if text.ends_with('%') { 2 } else { 0 })
}

/// Wins and losses such as `62/38`, which would be read as fractions.
fn scores(body: Block) -> Option<Lookalike> {
    let split = |cell: Cell<'_>| {
        let (wins, losses) = cell.text.split_once('/')?;
        Some([parse_fraction(wins)?, parse_fraction(losses)?])
    };
    let scores: Vec<_> = body.cells_with('/').filter_map(split).collect();
    let &[wins, losses] = scores.first()?;
    let is_improper = |&[wins, losses]: &[f64; 2]| wins >= losses;
    // The diagonal may be empty, or hold plain numbers.
    let fills_matrix = scores.len() + body.height.min(body.width) >= body.height * body.width;
    let has_constant_sum = fills_matrix
        && scores.iter().all(|[x, y]| (x + y - wins - losses).abs() < 1e-9)
        && (wins + losses == 100.0 || scores.iter().any(is_improper));
    // Nobody writes a fraction as `6/4`, except over a common denominator.
    let has_unreduced = scores.iter().any(|score| is_improper(score) && is_reducible(*score));
    let denominators_vary = scores.iter().any(|score| score[1] != losses);
    let cell = body.cells().find(|&cell| split(cell).is_some())?;
    (denominators_vary && (has_constant_sum || has_unreduced)).then(|| Lookalike {
        problem: format!(
            "{cell}: {} could be wins and losses, or a fraction; write seat 1's payoff as a \
             decimal",
            quote(cell.text)
        ),
        assumption: format!("taking {} as a fraction", quote(cell.text)),
    })
}

fn is_reducible([mut x, mut y]: [f64; 2]) -> bool {
    while y != 0.0 {
        (x, y) = (y, x % y);
    }
    x.abs() > 1.0
}

/// A plain number above 1 among percentages has probably lost its `%`.
fn mixed_percentages(body: Block) -> Option<Lookalike> {
    let sheet = body.sheet();
    let cells = || body.cells().zip(body.numbers());
    let percent = sheet.has_percentages().then(cells)?.find_map(|(cell, number)| {
        let shown = || quote(&format!("{}%", (number * 100.0) as f32));
        (sheet.is_percentage(cell) && !number.is_nan()).then(shown)
    })?;
    let (cell, number) =
        cells().find(|&(cell, number)| !sheet.is_percentage(cell) && number.abs() > 1.0)?;
    let text = quote(cell.text);
    Some(Lookalike {
        problem: format!(
            "{cell}: {text} stands among percentages such as {percent}; write `%` in every cell or \
             in none"
        ),
        assumption: format!("taking {text} as {}%", (number * 100.0) as f32),
    })
}
