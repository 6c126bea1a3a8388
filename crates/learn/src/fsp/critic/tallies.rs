//! Counts of what has happened in one state.

use serde::{Deserialize, Serialize};
use sparring_game::ActionId;

/// The opponent's action, one's own slot and the successor, packed so that they sort in that order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Transition(u64);

impl Transition {
    const ROW_BITS: u32 = 23;
    const SLOT_BITS: u32 = 26;

    #[inline]
    pub fn new(opponent: ActionId, slot: usize, next: usize) -> Transition {
        let cell = u64::from(opponent.0) << Transition::SLOT_BITS | slot as u64;
        Transition(cell << Transition::ROW_BITS | next as u64)
    }

    pub fn opponent(self) -> u64 {
        self.0 >> (Transition::SLOT_BITS + Transition::ROW_BITS)
    }

    pub fn slot(self) -> usize {
        (self.0 >> Transition::ROW_BITS) as usize % (1 << Transition::SLOT_BITS)
    }

    pub fn next(self) -> usize {
        self.0 as usize % (1 << Transition::ROW_BITS)
    }
}

const _: () = assert!(crate::Rows::STATE_LIMIT < 1 << Transition::ROW_BITS);
const _: () = assert!(crate::Rows::SLOT_LIMIT < 1 << Transition::SLOT_BITS);

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Tally {
    pub transition: Transition,
    pub count: f64,
    pub reward_sum: f64,
    /// The count at the last estimate.
    counted: f64,
}

impl Tally {
    /// The number of steps since the last call.
    pub fn take_recent(&mut self) -> f64 {
        self.count - std::mem::replace(&mut self.counted, self.count)
    }
}

/// A tally for each transition seen, so memory follows experience and not the game's size.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Tallies {
    /// Steps are counted in batches, which fetch a state's tallies from memory once for many.
    pending: Vec<(Transition, f64)>,
    list: Vec<Tally>,
    /// An open-addressed hash table of positions in the list, at most half full.
    #[serde(skip)]
    index: Box<[u32]>,
    unsorted: bool,
}

const VACANT: u32 = u32::MAX;
const BATCH: usize = 64;

impl Tallies {
    /// Records a step, and returns how many transitions turned out to be new.
    #[inline]
    pub fn add(&mut self, transition: Transition, reward: f64) -> usize {
        self.pending.push((transition, reward));
        if self.pending.len() < BATCH { 0 } else { self.flush() }
    }

    /// Counts the pending steps, and returns how many of their transitions were new.
    pub fn flush(&mut self) -> usize {
        let (known, mut pending) = (self.list.len(), std::mem::take(&mut self.pending));
        pending.drain(..).for_each(|(transition, reward)| self.tally(transition, reward));
        self.pending = pending;
        self.list.len() - known
    }

    #[inline]
    fn tally(&mut self, transition: Transition, reward: f64) {
        let mut probe = self.home(transition);
        while let Some(tally) = self.index.get(probe).and_then(|&at| self.list.get_mut(at as usize))
        {
            if tally.transition == transition {
                tally.count += 1.0;
                tally.reward_sum += reward;
                return;
            }
            probe = (probe + 1) & (self.index.len() - 1);
        }
        self.list.push(Tally { transition, count: 1.0, reward_sum: reward, counted: 0.0 });
        self.unsorted = true;
        if self.index.len() < 2 * self.list.len() {
            self.reindex();
        } else {
            self.index[probe] = self.list.len() as u32 - 1;
        }
    }

    pub fn count(&self) -> usize {
        self.list.len()
    }

    /// The tallies in the order of their transitions.
    pub fn sorted(&mut self) -> &mut [Tally] {
        if std::mem::take(&mut self.unsorted) {
            self.list.sort_by_key(|tally| tally.transition);
            self.reindex();
        }
        &mut self.list
    }

    #[cold]
    pub fn reindex(&mut self) {
        self.index = vec![VACANT; (2 * self.list.len()).next_power_of_two()].into();
        for (position, tally) in (0..).zip(&self.list) {
            let mut probe = self.home(tally.transition);
            while self.index[probe] != VACANT {
                probe = (probe + 1) & (self.index.len() - 1);
            }
            self.index[probe] = position;
        }
    }

    /// Fibonacci hashing: the high bits of the product depend on every bit of the transition.
    #[inline]
    fn home(&self, transition: Transition) -> usize {
        let hash = transition.0.wrapping_mul(0x9e37_79b9_7f4a_7c15);
        ((u128::from(hash) * self.index.len() as u128) >> 64) as usize
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use sparring_game::Rng;

    use super::*;

    #[test]
    fn tallies_agree_with_an_ordered_map() {
        let (mut rng, mut tallies, mut map) = (Rng::new(1), Tallies::default(), BTreeMap::new());
        for _ in 0..100 {
            let (known, mut new) = (map.len(), 0);
            for _ in 0..100 {
                let (opponent, slot) =
                    (4095 - rng.below(9), crate::Rows::SLOT_LIMIT - rng.below(9));
                let next = crate::Rows::STATE_LIMIT - rng.below(9);
                let transition = Transition::new(ActionId(opponent as u16), slot, next);
                *map.entry((opponent as u64, slot, next)).or_insert(0.0) += 1.0;
                new += tallies.add(transition, 2.0);
            }
            assert_eq!(new + tallies.flush(), map.len() - known);
            let listed = tallies.sorted().iter().map(
                |Tally { transition: t, count, reward_sum, .. }| {
                    ((t.opponent(), t.slot(), t.next()), *count, *reward_sum)
                },
            );
            assert!(listed.eq(map.iter().map(|(&key, &count)| (key, count, 2.0 * count))));
        }
    }
}
