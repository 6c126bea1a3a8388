//! Numbers with 31 digits, as unevaluated sums of two floats (Dekker, 1971).

use std::ops::{Add, Div, Mul, Sub};

use super::simplex::Number;

/// The nearest float, and what it lacks.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Wide(f64, f64);

impl Number for Wide {
    const NOISE: f64 = 1e-24;
    const PIVOT: f64 = 1e-19;
    const PATIENCE: usize = 1000;

    fn rounded(self) -> f64 {
        self.0
    }
}

/// The exact sum.
fn sum(a: f64, b: f64) -> Wide {
    let rounded = a + b;
    let from_b = rounded - a;
    Wide(rounded, (a - (rounded - from_b)) + (b - from_b))
}

impl From<f64> for Wide {
    fn from(x: f64) -> Wide {
        Wide(x, 0.0)
    }
}

impl Add for Wide {
    type Output = Wide;

    fn add(self, other: Wide) -> Wide {
        let Wide(high, low) = sum(self.0, other.0);
        sum(high, low + (self.1 + other.1))
    }
}

impl Sub for Wide {
    type Output = Wide;

    fn sub(self, other: Wide) -> Wide {
        self.add(Wide(-other.0, -other.1))
    }
}

impl Mul for Wide {
    type Output = Wide;

    fn mul(self, other: Wide) -> Wide {
        let high = self.0 * other.0;
        sum(high, self.0.mul_add(other.0, -high) + (self.0 * other.1 + self.1 * other.0))
    }
}

impl Div for Wide {
    type Output = Wide;

    fn div(self, other: Wide) -> Wide {
        let high = self.0 / other.0;
        sum(high, (self - other * high.into()).0 / other.0)
    }
}
