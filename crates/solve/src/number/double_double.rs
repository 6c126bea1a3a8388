//! Numbers with 31 digits, as unevaluated sums of two floats (Dekker, 1971).

use std::ops::{Add, Div, Mul, Sub};

use super::Number;

/// The nearest float, and what it lacks.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct DoubleDouble(f64, f64);

impl Number for DoubleDouble {
    fn rounded(self) -> f64 {
        self.0
    }
}

/// The exact sum.
fn sum(a: f64, b: f64) -> DoubleDouble {
    let rounded = a + b;
    let from_b = rounded - a;
    DoubleDouble(rounded, (a - (rounded - from_b)) + (b - from_b))
}

impl From<f64> for DoubleDouble {
    fn from(x: f64) -> DoubleDouble {
        DoubleDouble(x, 0.0)
    }
}

impl Add for DoubleDouble {
    type Output = DoubleDouble;

    fn add(self, other: DoubleDouble) -> DoubleDouble {
        let DoubleDouble(high, low) = sum(self.0, other.0);
        sum(high, low + (self.1 + other.1))
    }
}

impl Sub for DoubleDouble {
    type Output = DoubleDouble;

    fn sub(self, other: DoubleDouble) -> DoubleDouble {
        self.add(DoubleDouble(-other.0, -other.1))
    }
}

impl Mul for DoubleDouble {
    type Output = DoubleDouble;

    fn mul(self, other: DoubleDouble) -> DoubleDouble {
        let high = self.0 * other.0;
        sum(high, self.0.mul_add(other.0, -high) + (self.0 * other.1 + self.1 * other.0))
    }
}

impl Div for DoubleDouble {
    type Output = DoubleDouble;

    fn div(self, other: DoubleDouble) -> DoubleDouble {
        let high = self.0 / other.0;
        sum(high, (self - other * high.into()).0 / other.0)
    }
}
