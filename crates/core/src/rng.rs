//! Random numbers and hashes that are the same on every machine and in every release.

use serde::{Deserialize, Serialize};

use crate::numbers::quantile;

/// SplitMix64 (Steele, Lea and Flood, 2014). The stream is part of what a seed means, so it is
/// fixed here and not left to a dependency's version.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rng(u64);

impl Rng {
    pub fn new(seed: u64) -> Rng {
        Rng(seed)
    }

    /// The stream that `owner` derives from `seed`. Different owners get unrelated streams.
    pub fn derive(seed: u64, owner: u64) -> Rng {
        Rng(Rng(Rng(seed).bits() ^ owner).bits())
    }

    #[inline]
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let z = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let z = (z ^ (z >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        z ^ (z >> 31)
    }

    /// Uniform in `[0, 1)`.
    #[inline]
    pub fn unit(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }

    /// Uniform in `0..n`.
    #[inline]
    pub fn below(&mut self, n: usize) -> usize {
        ((u128::from(self.bits()) * n as u128) >> 64) as usize
    }

    /// True with the given probability.
    #[inline]
    pub fn chance(&mut self, probability: f64) -> bool {
        self.unit() < probability
    }

    /// An index drawn from `probabilities`, which sum to 1.
    #[inline]
    pub fn draw(&mut self, probabilities: &[f64]) -> usize {
        if probabilities.len() > 1 { quantile(probabilities, self.unit()) } else { 0 }
    }
}

/// A 64-bit hash that may be stored.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Fingerprint(pub u64);

impl Fingerprint {
    /// Adds a list, and a mark where it ends.
    pub fn add(&mut self, words: impl IntoIterator<Item = u64>) {
        self.0 = words.into_iter().chain([u64::MAX]).fold(self.0, |h, w| Rng::new(h ^ w).bits());
    }

    pub fn add_text(&mut self, text: &str) {
        self.add(text.bytes().map(u64::from));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stream_is_splitmix64() {
        // The first outputs of Vigna's reference implementation for the seed 1234567.
        let mut rng = Rng::new(1_234_567);
        assert_eq!([rng.bits(), rng.bits()], [6457827717110365317, 3203168211198807973]);
    }

    #[test]
    fn draws_follow_the_probabilities() {
        let (mut rng, mut counts) = (Rng::new(1), [0; 4]);
        (0..100_000).for_each(|_| counts[rng.draw(&[0.2, 0.0, 0.5, 0.3])] += 1);
        assert_eq!(counts[1], 0);
        for (count, expected) in counts.into_iter().zip([20_000, 0, 50_000, 30_000]) {
            assert!(i32::abs(count - expected) < 700, "{counts:?}");
        }
    }
}
