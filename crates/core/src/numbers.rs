//! Arithmetic that solving, learning and reporting share.

/// The least and the greatest. Of none they are ∞ and −∞.
#[inline]
pub fn extremes(numbers: impl IntoIterator<Item = f64>) -> (f64, f64) {
    let nothing = (f64::INFINITY, f64::NEG_INFINITY);
    numbers.into_iter().fold(nothing, |(low, high), x| (low.min(x), high.max(x)))
}

/// The same for a long column without NaN. Eight of each are kept, so that the loop is vectorized.
pub fn extremes_of_many(numbers: &[f64]) -> (f64, f64) {
    let (mut low, mut high) = ([f64::INFINITY; 8], [f64::NEG_INFINITY; 8]);
    let mut take = |numbers: &[f64]| {
        for ((low, high), &number) in low.iter_mut().zip(&mut high).zip(numbers) {
            *low = if *low < number { *low } else { number };
            *high = if *high > number { *high } else { number };
        }
    };
    let (eights, rest) = numbers.as_chunks::<8>();
    eights.iter().for_each(|eight| take(eight));
    take(rest);
    (extremes(low).0, extremes(high).1)
}

#[inline]
pub fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

/// In nats. Unlike the system's logarithm, `libm`'s is the same on every machine.
#[inline]
pub fn entropy(probabilities: &[f64]) -> f64 {
    probabilities.iter().filter(|&&p| p > 0.0).map(|&p| -p * libm::log(p)).sum()
}

/// The index at which the running sum of the `probabilities` passes a `point` in `[0, 1)`. The last
/// takes what rounding leaves.
#[inline]
pub fn quantile(probabilities: &[f64], mut point: f64) -> usize {
    let passed = |probability: &f64| {
        point -= probability;
        usize::from(point >= 0.0)
    };
    probabilities[..probabilities.len().saturating_sub(1)].iter().map(passed).sum()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn extremes_are_found_wherever_they_lie() {
        for (low, high) in (0..19).map(|low| (low, (low + 7) % 19)) {
            let mut numbers = [1.0; 19];
            (numbers[low], numbers[high]) = (-2.0, 3.0);
            assert_eq!([extremes(numbers), extremes_of_many(&numbers)], [(-2.0, 3.0); 2]);
        }
    }
}
