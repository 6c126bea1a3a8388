//! The learner's equations, each over the legal actions of one view.

/// Brings a number within `±limit`.
#[inline]
pub fn clip(number: f64, limit: f64) -> f64 {
    number.min(limit).max(-limit)
}

/// `E ← (1 − λα)·E + α·Q`: the KL-proximal step of the paper's Proposition 4.1.
#[inline]
pub fn energy_step(energy: &mut [f64], q: &[f64], alpha: f64, lambda: f64) {
    for (energy, q) in energy.iter_mut().zip(q) {
        *energy = (1.0 - lambda * alpha) * *energy + alpha * q;
    }
}

/// `E ← E + strength·log w`: pulls the policy towards one in proportion to the `weights`.
#[inline]
pub fn attract(energy: &mut [f64], weights: &[f64], strength: f64) {
    for (energy, &weight) in energy.iter_mut().zip(weights) {
        *energy += strength * libm::log(weight.max(1e-30));
    }
}

/// Moves an average towards the `latest` numbers, and keeps a share `smoothing` of the old.
#[inline]
pub fn moving_average(average: &mut [f64], latest: &[f64], smoothing: f64) {
    for (average, latest) in average.iter_mut().zip(latest) {
        *average = latest + smoothing * (*average - latest);
    }
}

#[inline]
pub fn highest(energy: &[f64]) -> f64 {
    energy.iter().copied().fold(f64::NEG_INFINITY, f64::max)
}

/// Turns energies into the policy `π ∝ exp(E)`.
#[inline]
pub fn softmax(energy: &mut [f64]) {
    let highest = highest(energy);
    energy.iter_mut().for_each(|energy| *energy = libm::exp(*energy - highest));
    normalize(energy);
}

/// Scales weights so that they sum to 1.
#[inline]
pub fn normalize(weights: &mut [f64]) {
    let total: f64 = weights.iter().sum();
    weights.iter_mut().for_each(|weight| *weight /= total);
}

/// `μ = (1 − ε)·π + ε/n`: the policy with a share of uniform play.
#[inline]
pub fn explore(policy: &mut [f64], epsilon: f64) {
    let floor = epsilon / policy.len() as f64;
    policy.iter_mut().for_each(|p| *p = (1.0 - epsilon) * *p + floor);
}

/// Lifts every energy to at most `depth` below the highest.
pub fn raise_to_depth(energy: &mut [f64], depth: f64) {
    let floor = highest(energy) - depth;
    energy.iter_mut().for_each(|energy| *energy = energy.max(floor));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_energies_below_the_depth_are_raised() {
        let mut energy = [5.0, -10.0, -4000.0];
        raise_to_depth(&mut energy, 20.0);
        assert_eq!(energy, [5.0, -10.0, -15.0]);
    }

    #[test]
    fn an_energy_step_shrinks_the_energy_and_adds_q() {
        let mut energy = [2.0, -4.0];
        energy_step(&mut energy, &[1.0, 3.0], 0.5, 0.5);
        assert_eq!(energy, [2.0, -1.5]);
    }

    #[test]
    fn softmax_gives_the_odds_of_the_energies_however_large() {
        let mut energy = [1000.0, 1000.0 + 3f64.ln(), -1e300];
        softmax(&mut energy);
        assert!((energy[0] - 0.25).abs() < 1e-12 && (energy[1] - 0.75).abs() < 1e-12);
        assert_eq!(energy[2], 0.0);
    }

    #[test]
    fn exploration_gives_every_action_its_share() {
        let mut policy = [1.0, 0.0];
        explore(&mut policy, 0.5);
        assert_eq!(policy, [0.75, 0.25]);
    }
}
