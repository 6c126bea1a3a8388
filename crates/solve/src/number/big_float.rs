//! Floats with many digits, and an exponent that neither overflows nor underflows in practice.

use std::array;
use std::cmp::Ordering;
use std::iter::Sum;
use std::ops::{Add, Div, Mul, Neg, Sub};

use super::Number;

/// `±0.mantissa · 2^exponent`, with `N` words of 19 digits each. Results are truncated.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct BigFloat<const N: usize> {
    negative: bool,
    exponent: i64,
    /// The highest word comes first. The top bit is set, except in 0.
    mantissa: [u64; N],
}

impl<const N: usize> BigFloat<N> {
    pub const ZERO: Self = BigFloat { negative: false, exponent: i64::MIN / 4, mantissa: [0; N] };
    /// About the relative error of one operation, for `N` up to 15.
    pub const EPSILON: f64 = f64::from_bits((1023 - 64 * N as u64) << 52);

    /// The largest absolute value, or 0 of none.
    pub fn magnitude(numbers: impl IntoIterator<Item = Self>) -> Self {
        numbers.into_iter().fold(Self::ZERO, |most, x| most.max(x.abs()))
    }

    pub fn abs(self) -> Self {
        BigFloat { negative: false, ..self }
    }

    pub fn max(self, other: Self) -> Self {
        if other > self { other } else { self }
    }

    fn normalized(negative: bool, exponent: i64, mantissa: [u64; N]) -> Self {
        let Some(first) = mantissa.iter().position(|&word| word != 0) else { return Self::ZERO };
        let zeros = 64 * first as i64 + i64::from(mantissa[first].leading_zeros());
        BigFloat { negative, exponent: exponent - zeros, mantissa: shifted_left(mantissa, zeros) }
    }

    fn compare_sizes(&self, other: &Self) -> Ordering {
        self.exponent.cmp(&other.exponent).then_with(|| self.mantissa.cmp(&other.mantissa))
    }
}

/// A negative number of `bits` shifts to the right.
fn shifted_left<const N: usize>(words: [u64; N], bits: i64) -> [u64; N] {
    let word = |i: i64| u128::from(words.get(i as usize).copied().unwrap_or(0));
    array::from_fn(|i| {
        let from = i as i64 + bits.div_euclid(64);
        ((word(from) << 64 | word(from + 1)) << bits.rem_euclid(64) >> 64) as u64
    })
}

impl<const N: usize> Default for BigFloat<N> {
    fn default() -> Self {
        Self::ZERO
    }
}

impl<const N: usize> From<f64> for BigFloat<N> {
    /// Exact for every finite number.
    fn from(x: f64) -> Self {
        let (fraction, exponent) = libm::frexp(x.abs());
        let mut mantissa = [0; N];
        mantissa[0] = (fraction * 2f64.powi(64)) as u64;
        if x == 0.0 {
            Self::ZERO
        } else {
            BigFloat { negative: x < 0.0, exponent: exponent.into(), mantissa }
        }
    }
}

impl<const N: usize> Number for BigFloat<N> {
    fn rounded(self) -> f64 {
        let size =
            libm::scalbn(self.mantissa[0] as f64, self.exponent.clamp(-2000, 2000) as i32 - 64);
        if self.negative { -size } else { size }
    }
}

impl<const N: usize> PartialOrd for BigFloat<N> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        let sizes = self.compare_sizes(other);
        let same_sign = if self.negative { sizes.reverse() } else { sizes };
        Some(other.negative.cmp(&self.negative).then(same_sign))
    }
}

impl<const N: usize> Neg for BigFloat<N> {
    type Output = Self;

    fn neg(self) -> Self {
        BigFloat { negative: !self.negative && self.mantissa[0] != 0, ..self }
    }
}

impl<const N: usize> Add for BigFloat<N> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (large, small) =
            if self.compare_sizes(&other).is_ge() { (self, other) } else { (other, self) };
        let BigFloat { negative, exponent, mut mantissa } = large;
        let aligned = shifted_left(small.mantissa, small.exponent - exponent);
        let (subtract, mut carry) = (negative != small.negative, false);
        for (a, b) in mantissa.iter_mut().zip(aligned).rev() {
            (*a, carry) =
                if subtract { a.borrowing_sub(b, carry) } else { a.carrying_add(b, carry) };
        }
        if !carry {
            return Self::normalized(negative, exponent, mantissa);
        }
        mantissa = shifted_left(mantissa, -1);
        mantissa[0] |= 1 << 63;
        BigFloat { negative, exponent: exponent + 1, mantissa }
    }
}

impl<const N: usize> Sub for BigFloat<N> {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        self.add(-other)
    }
}

impl<const N: usize> Mul for BigFloat<N> {
    type Output = Self;

    /// Long multiplication, dropping the lowest word after each row.
    fn mul(self, other: Self) -> Self {
        let mut product = [0; N];
        for &a in self.mantissa.iter().rev().skip_while(|&&word| word == 0) {
            let (_, mut carry) = a.carrying_mul(other.mantissa[N - 1], product[N - 1]);
            for i in (0..N - 1).rev() {
                (product[i + 1], carry) = a.carrying_mul_add(other.mantissa[i], product[i], carry);
            }
            product[0] = carry;
        }
        Self::normalized(self.negative != other.negative, self.exponent + other.exponent, product)
    }
}

impl<const N: usize> Div for BigFloat<N> {
    type Output = Self;

    /// Multiplies by the reciprocal. Each step of Newton's method doubles its correct digits.
    fn div(self, other: Self) -> Self {
        debug_assert!(other != Self::ZERO, "division by 0");
        let (fraction, one) = (BigFloat { exponent: 0, ..other }, Self::from(1.0));
        let (mut inverse, mut bits) = (Self::from(fraction.rounded().recip()), 50);
        while bits < 64 * N {
            // Words that are still wrong would only make the products slower.
            inverse.mantissa[bits / 64 + 1..].fill(0);
            inverse = inverse + inverse * (one - inverse * fraction);
            bits = 2 * bits - 2;
        }
        self * BigFloat { exponent: inverse.exponent - other.exponent, ..inverse }
    }
}

impl<const N: usize> Sum for BigFloat<N> {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.reduce(Add::add).unwrap_or(Self::ZERO)
    }
}

#[cfg(test)]
mod tests {
    use sparring_core::Rng;

    use super::Number;

    type BigFloat = super::BigFloat<12>;

    #[test]
    fn arithmetic_agrees_with_floats_and_keeps_its_digits() {
        let mut rng = Rng::new(0);
        for _ in 0..10_000 {
            let [x, y] =
                [(); 2].map(|()| (rng.unit() - 0.5) * 2f64.powi(rng.below(300) as i32 - 150));
            let [a, b] = [x, y].map(BigFloat::from);
            assert_eq!((a.rounded(), a < b, a - a), (x, x < y, BigFloat::ZERO));
            for (big, float) in [(a + b, x + y), (a - b, x - y), (a * b, x * y), (a / b, x / y)] {
                assert!((big.rounded() / float - 1.0).abs() <= 2.0 * f64::EPSILON);
            }
            let third = a / 3.0.into();
            assert!(
                ((third + third + third) / b * b - a).abs()
                    < a.abs() * (64.0 * BigFloat::EPSILON).into()
            );
        }
    }

    #[test]
    fn products_do_not_underflow() {
        let least = BigFloat::from(5e-324);
        assert!(least * least > BigFloat::ZERO);
        assert_eq!((least * least / least).rounded(), 5e-324);
    }
}
