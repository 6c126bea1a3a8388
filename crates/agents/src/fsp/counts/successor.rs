//! A successor and its count, in few bytes.

use sparring_core::ActionId;

use super::small_map::Entry;
use crate::views::VIEW_LIMIT;

/// A row is packed into this many low bits of a word.
const ROW_BITS: u32 = 23;
const _: () = assert!(VIEW_LIMIT + 1 < 1 << ROW_BITS);

/// A successor's row plus 1 in the low bits, and its count above them. The default is unseen.
#[derive(Clone, Copy, Default)]
pub struct Successor(u64);

impl Successor {
    pub const MAX_COUNT: u64 = u64::MAX >> ROW_BITS;

    pub fn new(next: u32, count: u64) -> Successor {
        Successor(count << ROW_BITS | (u64::from(next) + 1))
    }

    #[inline]
    fn low_bits(self) -> u32 {
        (self.0 % (1 << ROW_BITS)) as u32
    }

    #[inline]
    pub fn is_unseen(self) -> bool {
        self.low_bits() == 0
    }

    #[inline]
    pub fn is(self, next: u32) -> bool {
        self.low_bits() == next.wrapping_add(1)
    }

    /// [`END`](crate::views::END) if it is unseen.
    #[inline]
    pub fn row(self) -> usize {
        self.low_bits().saturating_sub(1) as usize
    }

    #[inline]
    pub fn count(self) -> u64 {
        self.0 >> ROW_BITS
    }

    /// With so many more samples, or fewer.
    #[inline]
    pub fn plus(self, samples: i64) -> Successor {
        Successor(self.0.wrapping_add_signed(samples << ROW_BITS))
    }
}

/// A successor that is not the first of its joint action. A view keeps all of these in one map.
#[derive(Clone, Copy, Default)]
#[repr(C, packed(4))]
pub struct OtherSuccessor {
    pub successor: Successor,
    /// The opponent's action plus 1, so 0 in a vacant place.
    pub column: u16,
    pub rank: u16,
}

impl OtherSuccessor {
    #[inline]
    pub fn new(opponent: ActionId, rank: usize, successor: Successor) -> OtherSuccessor {
        OtherSuccessor { successor, column: opponent.0 + 1, rank: rank as u16 }
    }

    pub fn opponent(self) -> ActionId {
        ActionId(self.column - 1)
    }
}

impl Entry for OtherSuccessor {
    #[inline]
    fn key(self) -> u64 {
        let joint_action = u64::from(self.rank) << u16::BITS | u64::from(self.column);
        joint_action << ROW_BITS | u64::from(self.successor.low_bits())
    }
}
