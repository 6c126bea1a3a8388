//! Integers that must not be confused with each other.

use std::fmt;
use std::ops::{Index, IndexMut};

use bytemuck::{Pod, Zeroable};
use serde::{Deserialize, Serialize};

use crate::Fingerprint;

/// One of the two players. Any `[T; 2]` can be indexed by it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "u32", try_from = "u32")]
pub enum Seat {
    /// Receives the reward.
    One,
    /// Pays the reward.
    Two,
}

impl Seat {
    pub const BOTH: [Seat; 2] = [Seat::One, Seat::Two];

    pub fn other(self) -> Seat {
        [Seat::Two, Seat::One][self]
    }

    /// This seat's own and the other's, in the order of the seats.
    pub fn arrange<T>(self, own: T, other: T) -> [T; 2] {
        match self {
            Seat::One => [own, other],
            Seat::Two => [other, own],
        }
    }

    /// 1 or 2, as in files and messages.
    pub fn number(self) -> u32 {
        [1, 2][self]
    }

    /// The factor that turns seat 1's reward into this seat's own.
    pub fn sign(self) -> f64 {
        [1.0, -1.0][self]
    }
}

impl From<Seat> for u32 {
    fn from(seat: Seat) -> u32 {
        seat.number()
    }
}

impl TryFrom<u32> for Seat {
    type Error = String;

    fn try_from(number: u32) -> Result<Seat, String> {
        match number {
            1 => Ok(Seat::One),
            2 => Ok(Seat::Two),
            _ => Err(format!("a seat is 1 or 2, not {number}")),
        }
    }
}

impl fmt::Display for Seat {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "seat {}", self.number())
    }
}

impl<T> Index<Seat> for [T; 2] {
    type Output = T;

    fn index(&self, seat: Seat) -> &T {
        &self[seat as usize]
    }
}

impl<T> IndexMut<Seat> for [T; 2] {
    fn index_mut(&mut self, seat: Seat) -> &mut T {
        &mut self[seat as usize]
    }
}

/// Identifies one of a seat's views. Keys need not be small or dense.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Pod,
    Zeroable,
    Serialize,
    Deserialize,
)]
#[repr(transparent)]
pub struct ViewKey(pub u64);

impl ViewKey {
    /// A hash of the view's name, which is the same in every release.
    pub fn of_name(name: &str) -> ViewKey {
        let mut hash = Fingerprint::default();
        hash.add_text(name);
        ViewKey(hash.0)
    }
}

/// The position of an action among its seat's action names.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Hash,
    Pod,
    Zeroable,
    Serialize,
    Deserialize,
)]
#[repr(transparent)]
pub struct ActionId(pub u16);

impl ActionId {
    /// The most action names that a seat may have.
    pub const LIMIT: usize = 65_535;
    /// What an agent that [drives](crate::Profile::drives) may answer to skip a lane.
    pub const HOLD: ActionId = ActionId(u16::MAX);
    pub const ABANDON: ActionId = ActionId(u16::MAX - 1);

    #[inline]
    pub fn index(self) -> usize {
        self.0.into()
    }
}
