//! Sweeps over all states: a fast path for large MDPs with a short horizon.
//!
//! Sweeps read memory in order and need no components, so they are several times as fast as policy
//! iteration by component. They bound their own error, and give up early if it falls slowly.

mod slices;

use std::hint::select_unpredictable;
use std::ops::Range;

use sparring_core::numbers::extremes_of_many;
use sparring_core::progress;

use crate::chain::Transitions;
use crate::pure_policy::PurePolicy;
use crate::tolerance::{ROUNDING, SHORT_HORIZON, TOLERANCE};
use crate::{Mdp, dot};
use slices::Slices;

/// Fewer moves than this fit in the cache, where finding components costs little.
const LARGE: usize = 50_000;
/// The most rounds of policy iteration.
const ROUNDS: usize = 200;
/// An evaluation shrinks the error in the values at least by this factor.
const ROUGHEST: f64 = 1.0 / 32.0;
/// Below that, the factor is this many times the share of the choices that have just changed.
const ROUGHNESS: f64 = 8.0;

/// An MDP, as sweeps read it.
pub(crate) trait Sweepable {
    fn states(&self) -> usize;
    fn choices(&self, state: usize) -> Range<usize>;
    /// The largest expected reward of a choice, less the smallest.
    fn reward_range(&self) -> f64;
    /// Each choice's Q-value less the state's value.
    fn advantages(&self, state: usize, values: &[f64]) -> impl Iterator<Item = f64>;
    /// The rows in which a state's choice lies, and its number there. They may be the `buffer`.
    fn row<'a>(
        &'a self,
        state_and_choice: (usize, usize),
        buffer: &'a mut Transitions,
    ) -> (&'a Transitions, usize);
}

/// The least exit of any row, if sweeps suit the MDP: it is large, its horizon is short, and it does
/// not fall apart into small components, which are quicker to solve one by one.
pub(crate) fn worth_trying(mdp: &Mdp) -> Option<f64> {
    let is_large = mdp.mostly_recurrent && mdp.rows.moves() >= LARGE;
    let least_exit = is_large.then(|| extremes_of_many(&mdp.rows.exits).0);
    least_exit.filter(|exit| exit * SHORT_HORIZON >= 1.0)
}

/// Makes `pure` optimal by modified policy iteration, or returns false with what it has reached.
///
/// An advantage of `g` adds at most `g / least_exit` to a value, which gives the stopping rule. The
/// more choices have just changed, the more roughly the policy is evaluated.
pub(crate) fn optimize(mdp: &impl Sweepable, least_exit: f64, pure: &mut PurePolicy) -> bool {
    let (PurePolicy { choices, values }, count) = (pure, mdp.states());
    let range = mdp.reward_range();
    let (mut chain, mut buffer) = (Slices::new(count, least_exit), Transitions::default());
    let (mut residuals, mut size) = (vec![0.0; count], 0.0);
    for round in 0..ROUNDS {
        progress::add(1, "policy iterations");
        size = magnitude_of_many(values).max(size);
        // Half is for the residuals, and half for advantages that are not taken.
        let enough = (TOLERANCE * range.min(size) * least_exit + ROUNDING * size) / 2.0;
        let mut switches = 0;
        for (state, (chosen, residual)) in choices.iter_mut().zip(&mut residuals).enumerate() {
            let held = *chosen;
            (*chosen, *residual) = best_choice(mdp, state, held, enough, values);
            switches += usize::from(*chosen != held);
            if round == 0 || *chosen != held {
                chain.choose(state, mdp.row((state, *chosen), &mut buffer));
            }
        }
        let residual = magnitude_of_many(&residuals);
        if residual <= enough {
            return true;
        }
        let reduction = ROUGHEST.min(ROUGHNESS * switches as f64 / count as f64);
        let goal = reduction.max(enough / residual / 4.0);
        if !chain.correct(values, &residuals, residual, goal) {
            break;
        }
    }
    false
}

/// The choice with the greatest advantage, and that advantage. The `held` one gives way only to one
/// that is better by more than `noise`.
#[inline(always)]
fn best_choice(
    mdp: &impl Sweepable,
    state: usize,
    held: usize,
    noise: f64,
    values: &[f64],
) -> (usize, f64) {
    let (mut best, mut kept) = ((held, f64::NEG_INFINITY), 0.0);
    for (choice, gain) in mdp.choices(state).zip(mdp.advantages(state, values)) {
        kept = select_unpredictable(choice == held, gain, kept);
        best = select_unpredictable(gain > best.1, (choice, gain), best);
    }
    if best.1 > kept + noise { best } else { (held, kept) }
}

/// Tells whether an error falls fast enough to go on.
struct Pace {
    rate: f64,
    grace: f64,
    allowed: Option<f64>,
}

impl Pace {
    /// The error must stay below `grace` times its first size, shrunk by `rate` for each sweep.
    fn new(rate: f64, grace: f64) -> Pace {
        Pace { rate, grace, allowed: None }
    }

    fn is_kept_by(&mut self, error: f64) -> bool {
        let allowed = self.allowed.get_or_insert(self.grace * error);
        *allowed *= self.rate;
        error <= *allowed && error.is_finite()
    }
}

fn magnitude_of_many(numbers: &[f64]) -> f64 {
    let (low, high) = extremes_of_many(numbers);
    high.max(-low)
}

/// The expected number of steps taken in each state of a `chain`: an MDP with one choice in each.
///
/// This is power iteration, rescaled so that as much probability exits as enters. The error is at
/// most the imbalance of the flow equations times the horizon, `1 / least_exit`.
pub(crate) fn visits(
    chain: &impl Sweepable,
    least_exit: f64,
    start: &[(usize, f64)],
) -> Option<Vec<f64>> {
    let (count, mut buffer) = (chain.states(), Transitions::default());
    let exits = Vec::from_iter((0..count).map(|state| {
        let (rows, row) = chain.row((state, state), &mut buffer);
        rows.exits[row]
    }));
    let (mut visits, mut next) = (vec![0.0; count], vec![0.0; count]);
    start.iter().for_each(|&(state, chance)| visits[state] += chance);
    let entering: f64 = visits.iter().sum();
    let mut pace = Pace::new(0.8, 9.0);
    loop {
        let scale = entering / dot(&visits, &exits);
        visits.iter_mut().for_each(|count| *count *= scale);
        next.fill(0.0);
        start.iter().for_each(|&(state, chance)| next[state] += chance);
        for (state, &count) in visits.iter().enumerate().filter(|&(_, &count)| count > 0.0) {
            let (rows, row) = chain.row((state, state), &mut buffer);
            rows.row(row).for_each(|(to, chance)| next[to] += count * chance);
            next[state] += count * (1.0 - rows.departure(row)).max(0.0);
        }
        let imbalance: f64 = visits.iter().zip(&next).map(|(a, b)| (a - b).abs()).sum();
        std::mem::swap(&mut visits, &mut next);
        let error = imbalance / least_exit;
        if error <= TOLERANCE * visits.iter().sum::<f64>() {
            return Some(visits);
        }
        if !pace.is_kept_by(error) {
            return None;
        }
    }
}

#[cfg(test)]
mod tests {
    use sparring_core::{Rng, Seat};
    use sparring_game::{Game, Policy, Table};

    use super::*;
    use crate::chain::Chain;
    use crate::magnitude;

    /// Far from uniform.
    fn lopsided(table: &Table, seat: Seat, rng: &mut Rng) -> Policy {
        let rows = (0..table.states()).flat_map(|state| {
            let weights = Vec::from_iter(table.slots(state, seat).map(|_| rng.unit().powi(4)));
            let sum: f64 = weights.iter().sum();
            weights.into_iter().map(move |weight| weight / sum)
        });
        Policy { seat, probabilities: rows.collect() }
    }

    fn least_exit(rows: &Transitions) -> f64 {
        extremes_of_many(&rows.exits).0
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
            let (mut quick, mut slow) = (PurePolicy::first(&mdp), PurePolicy::default());
            assert!(optimize(&mdp, least_exit(&mdp.rows), &mut quick), "{spec}");
            crate::policy_iteration::optimize(&mdp, &mut slow);
            assert_eq!(quick.choices, slow.choices, "{spec}");
            assert!(distance(&quick.values, &slow.values) < 1e-10 / (1.0 - discount), "{spec}");

            let mdp = vary(Mdp::under(table, policies.each_ref()));
            let slow = Chain::new(&mdp.rows).visits(table.start());
            let quick = visits(&mdp, least_exit(&mdp.rows), table.start()).expect(&spec);
            assert!(distance(&quick, &slow) < 1e-9 / (1.0 - discount), "{spec}");
        }
    }

    #[test]
    fn it_follows_a_changing_opponent_where_play_mixes_slowly() {
        let game = Game::load("markov-soccer", None).unwrap();
        let (table, rng) = (&**game.table().unwrap(), &mut Rng::new(1));
        let mut quick = PurePolicy::first(&Mdp::against(table, &Policy::uniform(table, Seat::One)));
        for _ in 0..4 {
            let (mdp, mut slow) =
                (Mdp::against(table, &lopsided(table, Seat::One, rng)), PurePolicy::default());
            assert!(optimize(&mdp, least_exit(&mdp.rows), &mut quick));
            crate::policy_iteration::optimize(&mdp, &mut slow);
            assert!(distance(&quick.values, &slow.values) < 1e-10);
            let loss = |state| -mdp.advantage(state, quick.choices[state], &slow.values);
            assert!((0..table.states()).all(|state| loss(state) < 1e-10));
        }
    }

    #[test]
    fn it_gives_up_where_play_neither_mixes_nor_ends_quickly() {
        let game = Game::load("markov-soccer", Some(0.999)).unwrap();
        let table = game.table().unwrap();
        let uniform = Seat::BOTH.map(|seat| Policy::uniform(table, seat));
        let mdp = Mdp::under(table, uniform.each_ref());
        assert!(!optimize(&mdp, least_exit(&mdp.rows), &mut PurePolicy::first(&mdp)));
        assert!(visits(&mdp, least_exit(&mdp.rows), table.start()).is_none());
    }
}
