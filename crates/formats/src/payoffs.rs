//! Checks on payoffs and actions that all formats share.

use sparring_core::{ActionId, REWARD_LIMIT, Seat};
use sparring_game::Table;

use super::Result;

/// A finite decimal number, or a fraction of two.
pub fn parse_fraction(text: &str) -> Option<f64> {
    let parse = |text: &str| text.trim().parse().ok().filter(|number: &f64| number.is_finite());
    let number = match text.split_once('/') {
        Some((numerator, denominator)) => parse(numerator)? / parse(denominator)?,
        None => parse(text)?,
    };
    number.is_finite().then_some(number)
}

pub fn check_reward(reward: f64) -> Result<f64> {
    if reward.abs() <= REWARD_LIMIT {
        Ok(reward)
    } else {
        Err(format!("a reward is from -{REWARD_LIMIT:e} to {REWARD_LIMIT:e}, not {reward:e}"))
    }
}

pub fn check_actions(seat: Seat, count: usize) -> Result<()> {
    if !(1..=ActionId::LIMIT).contains(&count) {
        return Err(format!("{seat} has {count} actions, and may have 1 to {}", ActionId::LIMIT));
    }
    Ok(())
}

/// Checks the size of a payoff matrix before it is read, and returns its number of cells.
pub fn check_matrix([rows, columns]: [usize; 2]) -> Result<usize> {
    check_actions(Seat::One, rows)?;
    check_actions(Seat::Two, columns)?;
    let (cells, limit) = (rows * columns, Table::LIMIT.transitions);
    if cells as f64 > limit {
        return Err(format!("the matrix has {rows} × {columns} cells, and may have {limit}"));
    }
    Ok(cells)
}

/// The names of actions that have no labels.
pub fn numbered(count: usize) -> Vec<String> {
    (1..=count).map(|number| number.to_string()).collect()
}

/// What the two seats' payoffs sum to in every cell. A general-sum game is refused, with the
/// `place` of two cells that differ.
pub fn constant_sum(cells: &[[f64; 2]], place: impl Fn(usize) -> String) -> Result<f64> {
    let size = |cell: usize| cells[cell][0].abs().max(cells[cell][1].abs());
    let sum = |cell: usize| cells[cell][0] + cells[cell][1];
    // A cell's own digits may be rounded, but one huge payoff must not excuse all the others.
    let rounding = 4.0 * f64::EPSILON * (0..cells.len()).map(size).fold(0.0, f64::max);
    let differs = |cell, from: f64| (sum(cell) - from).abs() > 1e-9 * size(cell) + rounding;
    let least = (0..cells.len()).min_by(|&a, &b| size(a).total_cmp(&size(b))).unwrap_or_default();
    let is_odd = |cell| differs(cell, sum(least));
    match (0..cells.len()).find(|&cell| is_odd(cell) != is_odd(0)) {
        None => Ok(if differs(least, 0.0) { sum(least) } else { 0.0 }),
        Some(cell) => {
            let show = |cell: usize| {
                format!("{} and {} in {}", cells[cell][0], cells[cell][1], place(cell))
            };
            Err(format!(
                "the game is general-sum, and only zero-sum and constant-sum games can be played: \
                 the payoffs are {}, but {}",
                show(0),
                show(cell)
            ))
        }
    }
}
