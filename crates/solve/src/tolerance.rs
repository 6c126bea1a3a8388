//! Error limits that all methods for MDPs share.

/// The error allowed in a component's values, relative to the rewards.
pub(crate) const TOLERANCE: f64 = 1e-11;
/// What rounding may have left in a sum, relative to its terms.
pub(crate) const ROUNDING: f64 = 64.0 * f64::EPSILON;
/// The longest expected episode for which the Bellman residual usefully bounds a value's error.
pub(crate) const SHORT_HORIZON: f64 = 2e3;
/// The longest expected episode for which policy iteration in floats sees every advantage.
pub(crate) const FLOAT_HORIZON: f64 = 1e24;

/// The rounding error to allow in a sum whose terms have this size. It stops shrinking where floats
/// underflow, since their error does too.
pub(crate) fn rounding(size: f64) -> f64 {
    if size == 0.0 { 0.0 } else { (ROUNDING * size).max(f64::MIN_POSITIVE) }
}
