//! The kinds of floating-point number that the simplex method and elimination can work in.

mod big_float;
mod double_double;

use std::ops::{Add, Div, Mul, Sub};

pub(crate) use big_float::BigFloat;
pub(crate) use double_double::DoubleDouble;

/// 77 digits.
pub(crate) type Float256 = BigFloat<4>;

pub(crate) trait Number:
    Copy
    + Default
    + From<f64>
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
{
    /// The nearest `f64`.
    fn rounded(self) -> f64;
}

impl Number for f64 {
    #[inline]
    fn rounded(self) -> f64 {
        self
    }
}
