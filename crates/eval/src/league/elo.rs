//! Elo ratings: the Bradley-Terry model that fits all pairs' scores best. Each pair weighs the same,
//! so the ratings do not depend on which pairs played more games.

use std::f64::consts::{LN_10, TAU};

use sparring_core::Rng;

use crate::{Interval, NORMAL_95};

/// The Elo points that multiply the odds by `e`.
const UNIT: f64 = 400.0 / LN_10;
/// A score of 0 or 1 would give an infinite rating. So an estimate, and the ends of its interval,
/// are kept this many game pairs away from those.
const ESTIMATE_MARGIN: f64 = 0.25;
const END_MARGIN: f64 = 0.025;
/// The number of bootstrap fits behind the intervals.
const DRAWS: usize = 1000;

/// The result between two agents, which are given by their positions.
#[derive(Clone, Copy)]
pub struct PairScore {
    pub agents: [usize; 2],
    /// The first agent's share of the points.
    pub score: Interval,
    pub game_pairs: f64,
}

pub fn expected_score(elo: f64) -> f64 {
    logistic(elo / UNIT)
}

fn logistic(x: f64) -> f64 {
    1.0 / (1.0 + (-x).exp())
}

/// Rates this many agents, whom the results must connect. The ratings have a mean of 0.
///
/// The intervals come from a parametric bootstrap, which draws each score according to its own
/// interval.
pub fn ratings(agents: usize, scores: &[PairScore]) -> Vec<Interval> {
    let odds = Vec::from_iter(scores.iter().map(PairScore::log_odds));
    let best = fit(vec![0.0; agents], scores, &Vec::from_iter(odds.iter().map(|x| x.estimate)));
    let (mut rng, mut drawn) = (Rng::new(0), vec![Vec::new(); agents]);
    for _ in 0..DRAWS / 2 {
        let normals = Vec::from_iter(odds.iter().map(|_| normal(&mut rng) / NORMAL_95));
        // Using each draw with both signs (antithetic sampling) lowers the noise in the ends.
        for sign in [1.0, -1.0] {
            let odds = odds.iter().zip(&normals).map(|(x, z)| {
                x.estimate + z.abs() * (if sign * z > 0.0 { x.high } else { x.low } - x.estimate)
            });
            let fitted = fit(best.clone(), scores, &Vec::from_iter(odds));
            drawn.iter_mut().zip(fitted).for_each(|(own, rating)| own.push(rating));
        }
    }
    let interval = |(estimate, mut drawn): (f64, Vec<f64>)| {
        drawn.sort_by(f64::total_cmp);
        let (low, high) =
            (drawn[DRAWS / 40 - 1].min(estimate), drawn[DRAWS - DRAWS / 40].max(estimate));
        Interval { estimate: UNIT * estimate, low: UNIT * low, high: UNIT * high }
    };
    best.into_iter().zip(drawn).map(interval).collect()
}

impl PairScore {
    fn log_odds(&self) -> Interval {
        let of = |score: f64, margin: f64| {
            let score = score.clamp(margin / self.game_pairs, 1.0 - margin / self.game_pairs);
            (score / (1.0 - score)).ln()
        };
        let Interval { estimate, low, high } = self.score;
        Interval {
            estimate: of(estimate, ESTIMATE_MARGIN),
            low: of(low, END_MARGIN),
            high: of(high, END_MARGIN),
        }
    }
}

fn normal(rng: &mut Rng) -> f64 {
    (-2.0 * (1.0 - rng.unit()).ln()).sqrt() * (TAU * rng.unit()).cos()
}

/// The most likely ratings, in units of log-odds, by Newton's method from a first guess.
fn fit(mut ratings: Vec<f64>, scores: &[PairScore], log_odds: &[f64]) -> Vec<f64> {
    let count = ratings.len();
    for _ in 0..200 {
        // Each row is one of the Hessian's, and then the gradient. The constant keeps the mean at 0.
        let mut rows = vec![[vec![1.0; count], vec![0.0]].concat(); count];
        for (&PairScore { agents: [a, b], .. }, &odds) in scores.iter().zip(log_odds) {
            let expected = logistic(ratings[a] - ratings[b]);
            let curvature = (expected * (1.0 - expected)).max(1e-12);
            for (own, other, sign) in [(a, b, 1.0), (b, a, -1.0)] {
                rows[own][own] += curvature;
                rows[own][other] -= curvature;
                rows[own][count] += sign * (logistic(odds) - expected);
            }
        }
        let step = solve(rows);
        let length = step.iter().fold(0f64, |most, x| most.max(x.abs()));
        // A long step could overshoot, since the curvature changes along it.
        ratings
            .iter_mut()
            .zip(step)
            .for_each(|(rating, step)| *rating += step / (2.0 * length).max(1.0));
        if length < 1e-4 {
            break;
        }
    }
    ratings
}

/// Gauss-Jordan elimination, which needs no pivoting for a positive definite matrix.
fn solve(mut rows: Vec<Vec<f64>>) -> Vec<f64> {
    for column in 0..rows.len() {
        let pivot = rows[column].clone();
        for (_, row) in rows.iter_mut().enumerate().filter(|&(number, _)| number != column) {
            let factor = row[column] / pivot[column];
            row[column..].iter_mut().zip(&pivot[column..]).for_each(|(x, p)| *x -= factor * p);
        }
    }
    rows.iter().enumerate().map(|(number, row)| row[rows.len()] / row[number]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scores_that_follow_the_model_give_its_ratings() {
        let truth = [700.0, 100.0, -250.0, -550.0];
        let scores = [[0, 1], [0, 2], [1, 2], [2, 3]].map(|agents: [usize; 2]| {
            let score = 1.0 / (1.0 + 10f64.powf((truth[agents[1]] - truth[agents[0]]) / 400.0));
            PairScore { agents, score: Interval::exact(score), game_pairs: 1000.0 }
        });
        for (found, truth) in ratings(4, &scores).into_iter().zip(truth) {
            assert!((found.low - truth).abs() < 0.01 && (found.high - truth).abs() < 0.01);
        }
    }
}
