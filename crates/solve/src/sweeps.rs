//! Sweeps over all states: a fast path for large MDPs that mix quickly.
//!
//! The slowest part of value iteration's error is a constant common to all states. With that removed
//! after each sweep, the error falls at the chain's mixing rate. Sweeps read memory in order and need
//! no components, so they are several times as fast as policy iteration by component. They bound
//! their own error, and give up early if it falls slowly.

use crate::chain::Transitions;
use crate::pure_policy::PurePolicy;
use crate::tolerance::{ROUNDING, SHORT_HORIZON, TOLERANCE};
use crate::{Mdp, dot, extremes, magnitude};

/// Fewer moves than this fit in the cache, where finding components costs little.
const LARGE: usize = 200_000;
/// The sweeps in one round.
const SWEEPS: usize = 5;

/// Whether the MDP is large enough, and its horizon short enough, for sweeps.
pub(crate) fn worth_trying(rows: &Transitions) -> bool {
    rows.moves() >= LARGE && least_exit(rows) * SHORT_HORIZON >= 1.0
}

fn least_exit(rows: &Transitions) -> f64 {
    extremes(rows.exits.iter().copied()).0
}

/// Repeats `round`, which returns its error and the error allowed, until the error is small enough.
/// Gives up unless the error falls by a factor of 3 per round, after one round of grace.
fn converges(mut round: impl FnMut() -> (f64, f64)) -> bool {
    let mut pace = None;
    loop {
        let (error, allowed) = round();
        let pace = pace.get_or_insert(9.0 * error);
        *pace /= 3.0;
        if error <= allowed || error > *pace || !error.is_finite() {
            return error <= allowed;
        }
    }
}

/// An optimal policy, by modified policy iteration from `start`.
///
/// Adding `c` to every value lowers a choice's gain by `c` times its exit. So the error lies between
/// the least gain per exit of the chosen choices, and the greatest of all.
pub(crate) fn optimize(mdp: &Mdp, start: &PurePolicy) -> Option<PurePolicy> {
    let PurePolicy { mut choices, mut values } = start.clone();
    let (exits, least_exit) = (&mdp.rows.exits, least_exit(&mdp.rows));
    let (low, high) = extremes(mdp.rewards.iter().copied());
    let (range, mut gains) = (high - low, vec![0.0; values.len()]);
    let converged = converges(|| {
        let (mut low, mut high) = (f64::INFINITY, f64::NEG_INFINITY);
        for (state, (chosen, best)) in choices.iter_mut().zip(&mut gains).enumerate() {
            *best = f64::NEG_INFINITY;
            for choice in mdp.choices(state) {
                let gain = mdp.advantage(state, choice, &values);
                high = high.max(gain / exits[choice]);
                if gain > *best {
                    (*chosen, *best) = (choice, gain);
                }
            }
            low = low.min(*best / exits[*chosen]);
        }
        let (error, size) = ((high - low) / 2.0, magnitude(values.iter().copied()));
        let allowed = TOLERANCE * range.min(size) + ROUNDING * size / least_exit;
        if error <= allowed {
            values.iter_mut().for_each(|value| *value += low.midpoint(high));
            return (error, allowed);
        }
        let exits = Vec::from_iter(choices.iter().map(|&choice| exits[choice]));
        step(&mut values, &gains, &exits);
        for _ in 1..SWEEPS {
            for (state, (gain, &choice)) in gains.iter_mut().zip(&choices).enumerate() {
                *gain = mdp.advantage(state, choice, &values);
            }
            step(&mut values, &gains, &exits);
        }
        (error, allowed)
    });
    converged.then_some(PurePolicy { choices, values })
}

/// One Bellman backup, after shifting all values by the constant that makes the advantages sum to 0.
fn step(values: &mut [f64], gains: &[f64], exits: &[f64]) {
    let shift = gains.iter().sum::<f64>() / exits.iter().sum::<f64>();
    for ((value, gain), exit) in values.iter_mut().zip(gains).zip(exits) {
        *value += gain + shift * (1.0 - exit);
    }
}

/// The expected number of steps taken in each state of a chain.
///
/// This is power iteration, rescaled so that as much probability exits as enters. The error is at
/// most the imbalance of the flow equations times the horizon, `1 / least_exit`.
pub(crate) fn visits(rows: &Transitions, start: &[(usize, f64)]) -> Option<Vec<f64>> {
    let (mut visits, mut next) = (vec![0.0; rows.len()], vec![0.0; rows.len()]);
    start.iter().for_each(|&(state, chance)| visits[state] += chance);
    let (entering, least_exit) = (visits.iter().sum::<f64>(), least_exit(rows));
    let converged = converges(|| {
        let mut outcome = (f64::INFINITY, 0.0);
        for _ in 0..SWEEPS {
            let scale = entering / dot(&visits, &rows.exits);
            visits.iter_mut().for_each(|count| *count *= scale);
            next.fill(0.0);
            start.iter().for_each(|&(state, chance)| next[state] += chance);
            for (state, &count) in visits.iter().enumerate().filter(|&(_, &count)| count > 0.0) {
                rows.row(state).for_each(|(to, chance)| next[to] += count * chance);
                next[state] += count * (1.0 - rows.departure(state)).max(0.0);
            }
            let imbalance: f64 = visits.iter().zip(&next).map(|(a, b)| (a - b).abs()).sum();
            std::mem::swap(&mut visits, &mut next);
            outcome = (imbalance / least_exit, 1e-10 * visits.iter().sum::<f64>());
            if outcome.0 <= outcome.1 {
                break;
            }
        }
        outcome
    });
    converged.then_some(visits)
}

#[cfg(test)]
mod tests {
    use sparring_core::{Rng, Seat};
    use sparring_game::{Game, Policy, Table};

    use super::*;
    use crate::chain::Chain;

    /// Far from uniform.
    fn lopsided(table: &Table, seat: Seat, rng: &mut Rng) -> Policy {
        let rows = (0..table.states()).flat_map(|state| {
            let weights = Vec::from_iter(table.slots(state, seat).map(|_| rng.unit().powi(4)));
            let sum: f64 = weights.iter().sum();
            weights.into_iter().map(move |weight| weight / sum)
        });
        Policy { seat, probabilities: rows.collect() }
    }

    fn distance(a: &[f64], b: &[f64]) -> f64 {
        magnitude(a.iter().zip(b).map(|(a, b)| a - b))
    }

    /// Makes each choice end play with a chance of its own.
    fn with_endings(mut mdp: Mdp, rng: &mut Rng) -> Mdp {
        let old = std::mem::take(&mut mdp.rows);
        for row in 0..old.len() {
            let ending = 0.2 + 0.2 * rng.unit();
            old.row(row).for_each(|(to, chance)| mdp.rows.add(to, (1.0 - ending) * chance));
            mdp.rows.finish_row(ending + (1.0 - ending) * old.exits[row]);
        }
        mdp
    }

    #[test]
    fn it_agrees_with_solving_by_components() {
        for (seed, discount) in (0..12).zip([0.3, 0.9, 0.999].into_iter().cycle()) {
            let spec = format!("random:states={},actions=3,seed={seed}", 2 + 20 * seed);
            let game = Game::load(&spec, Some(discount)).unwrap();
            let (table, rng) = (&**game.table().unwrap(), &mut Rng::new(seed));
            let policies = Seat::BOTH.map(|seat| lopsided(table, seat, rng));
            let mut vary = |mdp| if seed % 2 == 0 { mdp } else { with_endings(mdp, rng) };

            let mdp = vary(Mdp::against(table, &policies[0]));
            let (quick, mut slow) =
                (optimize(&mdp, &PurePolicy::first(&mdp)), PurePolicy::default());
            crate::policy_iteration::optimize(&mdp, &mut slow);
            let quick = quick.expect(&spec);
            assert_eq!(quick.choices, slow.choices, "{spec}");
            assert!(distance(&quick.values, &slow.values) < 1e-10 / (1.0 - discount), "{spec}");

            let rows = vary(Mdp::under(table, policies.each_ref())).rows;
            let slow = Chain::new(&rows).visits(table.start());
            let quick = visits(&rows, table.start()).expect(&spec);
            assert!(distance(&quick, &slow) < 1e-9 / (1.0 - discount), "{spec}");
        }
    }

    #[test]
    fn it_gives_up_where_play_mixes_slowly() {
        let game = Game::load("markov-soccer", Some(0.99)).unwrap();
        let table = game.table().unwrap();
        let uniform = Seat::BOTH.map(|seat| Policy::uniform(table, seat));
        let mdp = Mdp::under(table, uniform.each_ref());
        assert!(optimize(&mdp, &PurePolicy::first(&mdp)).is_none());
        assert!(visits(&mdp.rows, table.start()).is_none());
    }
}
