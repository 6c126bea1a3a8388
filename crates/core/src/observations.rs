//! A batch of one seat's views.

use std::ops::Range;

use crate::{ActionId, ViewKey};

/// One row per view, stored by column.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Observations {
    pub keys: Vec<ViewKey>,
    /// A [`Mask`] of `mask_len` bytes per row.
    pub legal: Vec<u8>,
    pub mask_len: usize,
    /// `feature_len` numbers per row.
    pub features: Vec<f32>,
    /// 0 unless the agent asked for features.
    pub feature_len: usize,
}

impl Observations {
    /// No rows yet, for a seat with that many action names.
    pub fn new(actions: usize, feature_len: usize) -> Observations {
        Observations { mask_len: actions.div_ceil(8), feature_len, ..Observations::default() }
    }

    /// No rows yet, with the same widths.
    pub fn empty_like(&self) -> Observations {
        let Observations { mask_len, feature_len, .. } = *self;
        Observations { mask_len, feature_len, ..Observations::default() }
    }

    /// Drops all rows and sets the widths, as [`Observations::new`] does. It keeps the memory.
    pub fn reset(&mut self, actions: usize, feature_len: usize) {
        (self.mask_len, self.feature_len) = (actions.div_ceil(8), feature_len);
        self.keys.clear();
        self.legal.clear();
        self.features.clear();
    }

    pub fn len(&self) -> usize {
        self.keys.len()
    }

    pub fn is_empty(&self) -> bool {
        self.keys.is_empty()
    }

    #[inline]
    pub fn mask(&self, row: usize) -> Mask<'_> {
        Mask(&self.legal[row * self.mask_len..][..self.mask_len])
    }

    pub fn masks(&self) -> impl ExactSizeIterator<Item = Mask<'_>> {
        // The default has neither rows nor a width.
        self.legal.chunks_exact(self.mask_len.max(1)).map(Mask)
    }

    /// The first row whose action is not legal.
    pub fn first_illegal(&self, actions: &[ActionId]) -> Option<usize> {
        // Most games have few actions, and allow them all. That takes two vectorized passes.
        let highest = actions.iter().fold(0, |highest, action| action.0.max(highest));
        let everywhere = || self.legal.iter().fold(u8::MAX, |all, mask| all & mask);
        if self.mask_len == 1 && u32::from(highest) < everywhere().trailing_ones() {
            return None;
        }
        // Other short masks are checked without a branch.
        let allows = |mask: u16, action: &ActionId| u32::from(mask) >> action.0.min(16) & 1 == 1;
        let all_legal = match self.mask_len {
            1 => (self.legal.iter().zip(actions))
                .fold(true, |all, (&m, a)| all & allows(m.into(), a)),
            2 => (self.legal.as_chunks().0.iter().zip(actions))
                .fold(true, |all, (&m, a)| all & allows(u16::from_le_bytes(m), a)),
            _ => false,
        };
        if all_legal {
            return None;
        }
        self.masks().zip(actions).position(|(mask, &action)| !mask.allows(action))
    }

    pub fn features(&self, row: usize) -> &[f32] {
        &self.features[row * self.feature_len..][..self.feature_len]
    }

    /// Adds a row, and returns its features, all 0, to be filled in.
    pub fn push(&mut self, key: ViewKey, legal: impl IntoIterator<Item = ActionId>) -> &mut [f32] {
        let (mask, features) = (self.legal.len(), self.features.len());
        self.keys.push(key);
        self.legal.resize(mask + self.mask_len, 0);
        for action in legal {
            self.legal[mask + action.index() / 8] |= 1 << (action.0 % 8);
        }
        self.features.resize(features + self.feature_len, 0.0);
        &mut self.features[features..]
    }

    /// Adds some rows of `other`, which has the same widths.
    pub fn extend(&mut self, other: &Observations, rows: Range<usize>) {
        let scaled = |width| rows.start * width..rows.end * width;
        self.keys.extend_from_slice(&other.keys[scaled(1)]);
        self.legal.extend_from_slice(&other.legal[scaled(self.mask_len)]);
        self.features.extend_from_slice(&other.features[scaled(self.feature_len)]);
    }
}

/// A set of legal actions: action `a` is bit `a % 8` of byte `a / 8`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mask<'a>(pub &'a [u8]);

/// The positions of each byte's set bits. With them, drawing a random legal action needs no loop.
const SET_BITS: [[u8; 8]; 256] = {
    let mut positions = [[0; 8]; 256];
    let mut index = 0;
    while index < 256 * 8 {
        let (byte, bit): (usize, usize) = (index / 8, index % 8);
        // A clear bit is overwritten by the next set one.
        positions[byte][(byte % (1 << bit)).count_ones() as usize] = bit as u8;
        index += 1;
    }
    positions
};

impl<'a> Mask<'a> {
    /// Each byte, after the id of its first action.
    #[inline]
    fn bytes(self) -> impl Iterator<Item = (u16, &'a u8)> {
        self.0.iter().enumerate().map(|(position, byte)| (8 * position as u16, byte))
    }

    #[inline]
    pub fn allows(self, action: ActionId) -> bool {
        self.0.get(action.index() / 8).is_some_and(|byte| byte >> (action.0 % 8) & 1 == 1)
    }

    #[inline]
    pub fn count(self) -> usize {
        self.0.iter().map(|byte| byte.count_ones() as usize).sum()
    }

    /// The `n`th legal action, counting from 0. If there are too few, it is an illegal one.
    #[inline]
    pub fn nth(self, mut n: usize) -> ActionId {
        for (base, &byte) in self.bytes() {
            let count = byte.count_ones() as usize;
            if n < count {
                return ActionId(base + u16::from(SET_BITS[usize::from(byte)][n]));
            }
            n -= count;
        }
        ActionId(u16::MAX)
    }

    /// The legal actions, in ascending order.
    #[inline]
    pub fn actions(self) -> impl Iterator<Item = ActionId> {
        self.bytes().flat_map(|(base, &byte)| {
            let mut left = byte;
            std::iter::from_fn(move || {
                let action = (left != 0).then(|| ActionId(base + left.trailing_zeros() as u16));
                left &= left.wrapping_sub(1);
                action
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mask_holds_the_actions_that_were_pushed() {
        let legal = [0, 7, 8, 17].map(ActionId);
        let mut observations = Observations::new(18, 0);
        observations.push(ViewKey(1), [ActionId(3)]);
        observations.push(ViewKey(2), legal);
        let mask = observations.mask(1);
        assert_eq!(mask.0, [0b1000_0001, 0b1, 0b10]);
        assert_eq!(mask.actions().collect::<Vec<_>>(), legal);
        assert_eq!(mask.count(), 4);
        assert_eq!([0, 1, 2, 3].map(|n| mask.nth(n)), legal);
        assert!(mask.allows(ActionId(17)) && !mask.allows(ActionId(3)));
        assert!(!mask.allows(ActionId(24)));
    }

    #[test]
    fn the_last_of_the_most_actions_can_be_played() {
        let (mut observations, last) = (Observations::new(ActionId::LIMIT, 0), ActionId(65_534));
        observations.push(ViewKey(0), [last]);
        assert!(observations.mask(0).actions().eq([last]) && observations.mask(0).nth(0) == last);
        assert!(!observations.mask(0).allows(observations.mask(0).nth(1)));
    }
}
