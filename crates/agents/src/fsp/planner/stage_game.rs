//! Solves the matrix game of one state by energy steps, for the player and for a simulated opponent.
//!
//! This is the planner's hottest loop, so it works on four actions at a time. The actions are padded
//! to a multiple of four with hopeless ones, whose probability is exactly 0.

use bytemuck::{cast_slice, cast_slice_mut};
use sparring_core::hot::refill;
use wide::f64x4;

/// No energy lies further below the highest. An action that lies this low is not played at all, so
/// it costs nothing, however bad it is.
const DEPTH: f64 = 20.0;
/// The payoff of padding: below any real one, and small enough to be squared.
const HOPELESS: f64 = -1e150;

/// What is kept of one action from one solution to the next.
#[derive(Clone, Copy, Debug, Default)]
pub struct Weight {
    pub energy: f64,
    /// In the policy with the best guarantee so far.
    pub probability: f64,
}

#[derive(Default)]
pub struct StageGame {
    pub own: Side,
    pub opponent: Side,
}

#[derive(Default)]
pub struct Side {
    actions: usize,
    /// This side's, by the other side's action and then by its own.
    payoffs: Vec<f64x4>,
    // By action.
    energy: Vec<f64x4>,
    policy: Vec<f64x4>,
    best: Vec<f64x4>,
    q: Vec<f64x4>,
}

impl StageGame {
    /// Takes the player's payoffs, by the opponent's action and then by its own, and the weights of
    /// the two sides' actions.
    #[inline]
    pub fn load(
        &mut self,
        mut payoffs: impl Iterator<Item = f64>,
        own: impl ExactSizeIterator<Item = Weight>,
        opponent: impl ExactSizeIterator<Item = Weight>,
    ) {
        let (n, m) = (own.len(), opponent.len());
        self.own.load(own, m);
        self.opponent.load(opponent, n);
        let [mine, theirs] = [&mut self.own, &mut self.opponent]
            .map(|side| cast_slice_mut::<_, f64>(&mut side.payoffs));
        for (b, column) in mine.chunks_exact_mut(n.next_multiple_of(4)).enumerate() {
            let rows = theirs.chunks_exact_mut(m.next_multiple_of(4));
            for ((mine, row), payoff) in column[..n].iter_mut().zip(rows).zip(&mut payoffs) {
                (*mine, row[b]) = (payoff, -payoff);
            }
        }
    }

    /// What a best response earns against the opponent's `frequencies`.
    pub fn best_against(&mut self, frequencies: &[f64]) -> f64 {
        self.own.evaluate(frequencies)
    }

    /// Plays that response, evenly among the actions that are best within the `tolerance`.
    pub fn respond(&mut self, frequencies: &[f64], tolerance: f64) -> f64 {
        let value = self.best_against(frequencies);
        self.own.choose(value - tolerance);
        value
    }

    /// Moves towards an equilibrium until the two sides' guarantees are within the `tolerance`, or
    /// for so many `steps`. Returns the value halfway between them.
    pub fn solve(&mut self, tolerance: f64, steps: usize) -> f64 {
        let StageGame { own, opponent } = self;
        // With a saddle point, one step of unbounded size is enough. Every turn-based game has one.
        let (low, high) = (own.best_pure_guarantee(), -opponent.best_pure_guarantee());
        if high - low <= tolerance {
            own.choose(low - tolerance);
            opponent.choose(-high - tolerance);
            return (low + high) / 2.0;
        }
        let mut high = own.evaluate(cast_slice(&opponent.best));
        let mut low = -opponent.evaluate(cast_slice(&own.best));
        if high - low <= tolerance {
            return (low + high) / 2.0;
        }

        for side in [&mut *own, &mut *opponent] {
            side.policy.copy_from_slice(&side.energy);
            softmax(&mut side.policy);
        }
        let mut least = -opponent.evaluate(cast_slice(&own.policy));
        let mut coupling = None;
        for _ in 0..steps {
            let most = own.evaluate(cast_slice(&opponent.policy));
            if most < high {
                high = most;
                opponent.best.copy_from_slice(&opponent.policy);
            }
            if high - low <= tolerance {
                break;
            }
            let coupling = *coupling.get_or_insert_with(|| own.coupling(opponent));
            let alpha = 1.0 / coupling.max(2.5 * (most - least).max(high - low));
            let lambda = 0.2 * (high - low);
            own.step(alpha, lambda);
            least = -opponent.evaluate(cast_slice(&own.policy));
            if least > low {
                low = least;
                own.best.copy_from_slice(&own.policy);
            }
            opponent.step(alpha, lambda);
        }
        (low + high) / 2.0
    }
}

impl Side {
    /// The policy with the best guarantee.
    pub fn best(&self) -> &[f64] {
        &cast_slice(&self.best)[..self.actions]
    }

    #[inline]
    pub fn store<'a>(&self, weights: impl Iterator<Item = &'a mut Weight>) {
        let energies: &[f64] = cast_slice(&self.energy);
        for ((&energy, &probability), weight) in energies.iter().zip(self.best()).zip(weights) {
            *weight = Weight { energy, probability };
        }
    }

    #[inline]
    fn load(&mut self, weights: impl ExactSizeIterator<Item = Weight>, other_actions: usize) {
        let blocks = weights.len().div_ceil(4);
        let fill = |column, count, x| refill(column, std::iter::repeat_n(f64x4::splat(x), count));
        self.actions = weights.len();
        fill(&mut self.payoffs, blocks * other_actions, HOPELESS);
        fill(&mut self.energy, blocks, -DEPTH);
        for column in [&mut self.policy, &mut self.best, &mut self.q] {
            fill(column, blocks, 0.0);
        }
        let [energy, best] = [&mut self.energy, &mut self.best].map(|c| cast_slice_mut(c));
        for ((energy, best), weight) in energy.iter_mut().zip(best).zip(weights) {
            (*energy, *best) = (weight.energy, weight.probability);
        }
    }

    /// Sets `q` to the marginalized Q against the `other` side's policy, and returns the highest.
    #[inline]
    fn evaluate(&mut self, other: &[f64]) -> f64 {
        let blocks = self.q.len();
        for (block, q) in self.q.iter_mut().enumerate() {
            let terms = self.payoffs.chunks_exact(blocks).zip(other);
            *q = terms.fold(f64x4::ZERO, |sum, (payoffs, &p)| sum + payoffs[block] * p);
        }
        highest(&self.q)
    }

    /// Sets `q` to the least that each action can earn, and returns the highest.
    #[inline]
    fn best_pure_guarantee(&mut self) -> f64 {
        let blocks = self.q.len();
        for (block, q) in self.q.iter_mut().enumerate() {
            let payoffs = self.payoffs.chunks_exact(blocks).map(|payoffs| payoffs[block]);
            *q = payoffs.fold(f64x4::splat(f64::MAX), f64x4::fast_min);
        }
        highest(&self.q)
    }

    /// Makes the best policy an even choice among the actions whose `q` is `enough`.
    #[inline]
    fn choose(&mut self, enough: f64) {
        for (best, q) in self.best.iter_mut().zip(&self.q) {
            *best = q.simd_ge(f64x4::splat(enough)) & f64x4::ONE;
        }
        normalize(&mut self.best);
    }

    /// The standard deviation of that part of the payoffs which depends on both actions. Steps that
    /// are much longer than its inverse would spiral away from the equilibrium.
    fn coupling(&self, other: &Side) -> f64 {
        let (value, mut variance) = (self.value(), f64x4::ZERO);
        let [weights, losses] =
            [&other.policy, &other.q].map(|column| cast_slice::<_, f64>(column));
        for (payoffs, (&weight, loss)) in
            self.payoffs.chunks_exact(self.q.len()).zip(weights.iter().zip(losses))
        {
            for ((&payoff, &q), &p) in payoffs.iter().zip(&self.q).zip(&self.policy) {
                let residue = payoff - q + (loss + value);
                variance += p * weight * residue * residue;
            }
        }
        sum(variance).sqrt()
    }

    #[inline]
    fn value(&self) -> f64 {
        sum(self.policy.iter().zip(&self.q).fold(f64x4::ZERO, |sum, (&p, &q)| sum + p * q))
    }

    /// `E ← (1 − λα)·E + α·A`. The policy then looks a part of the same step ahead.
    #[inline]
    fn step(&mut self, alpha: f64, lambda: f64) {
        let (value, keep) = (self.value(), 1.0 - lambda * alpha);
        self.energy
            .iter_mut()
            .zip(&self.q)
            .for_each(|(e, &q)| *e = *e * keep + (q - value) * alpha);
        let top = highest(&self.energy);
        for ((energy, policy), &q) in self.energy.iter_mut().zip(&mut self.policy).zip(&self.q) {
            *energy = (*energy - top).fast_max(f64x4::splat(-DEPTH));
            *policy = *energy * keep + (q - value) * (0.3 * alpha);
        }
        softmax(&mut self.policy);
    }
}

/// It takes `exp(x)` as `(1 + x/256)²⁵⁶`, which is several times as fast. A guarantee is computed from
/// the policy itself, so it is exact all the same.
#[inline]
fn softmax(energies: &mut [f64x4]) {
    let top = highest(energies);
    for energy in energies.iter_mut() {
        let x = (*energy - top).fast_max(f64x4::splat(-DEPTH));
        let power = (0..8).fold(x * (1.0 / 256.0) + 1.0, |power, _| power * power);
        *energy = x.simd_gt(f64x4::splat(0.5 - DEPTH)) & power;
    }
    normalize(energies);
}

#[inline]
fn normalize(weights: &mut [f64x4]) {
    let scale = 1.0 / sum(weights.iter().fold(f64x4::ZERO, |sum, &weight| sum + weight));
    weights.iter_mut().for_each(|weight| *weight *= scale);
}

/// The order of the additions is fixed, so that the result is the same on every machine.
#[inline]
fn sum(block: f64x4) -> f64 {
    let [a, b, c, d] = block.to_array();
    (a + c) + (b + d)
}

#[inline]
fn highest(blocks: &[f64x4]) -> f64 {
    let greater = |a: f64, b: f64| if a > b { a } else { b };
    let [a, b, c, d] =
        blocks.iter().copied().fold(f64x4::splat(f64::MIN), f64x4::fast_max).to_array();
    greater(greater(a, c), greater(b, d))
}
