//! The policies that an opponent has played, or an even sample of them.

use std::sync::Arc;

use sparring_core::{Rng, Seat};
use sparring_game::{Policy, Table};

use super::accumulate;
use super::saved::{PackedPolicy, PlayedPolicy};

/// Distinct policies, in the order of their first rounds.
///
/// Past its limits, it merges neighbors: one is drawn by weight, and stands for both. That leaves
/// every weighted mean unbiased, and unlike a stride it cannot fall in step with a periodic opponent.
#[derive(Clone, Debug)]
pub(super) struct History {
    entries: Vec<Entry>,
    most_entries: usize,
    most_bytes: usize,
    /// Neighbors merge up to this weight. It is 0 until a limit is passed.
    merge_weight: f64,
    rng: Rng,
}

#[derive(Clone, Debug)]
pub(super) struct Entry {
    fingerprint: u64,
    packed: Arc<PackedPolicy>,
    pub weight: f64,
    /// The value of a best response.
    pub best: f64,
}

impl History {
    pub fn new(most_entries: usize, most_bytes: usize) -> History {
        History {
            entries: Vec::new(),
            most_entries,
            most_bytes,
            merge_weight: 0.0,
            rng: Rng::new(0),
        }
    }

    /// The entries, the merge weight and the random generator.
    pub fn save(&self) -> (Vec<PlayedPolicy>, f64, Rng) {
        let played = |Entry { packed, weight, best, .. }| PlayedPolicy { packed, weight, best };
        (self.entries.iter().cloned().map(played).collect(), self.merge_weight, self.rng.clone())
    }

    pub fn restore(&mut self, policies: Vec<PlayedPolicy>, merge_weight: f64, rng: Rng) {
        let entry = |PlayedPolicy { packed, weight, best }| Entry {
            fingerprint: packed.fingerprint(),
            packed,
            weight,
            best,
        };
        self.entries = policies.into_iter().map(entry).collect();
        (self.merge_weight, self.rng) = (merge_weight, rng);
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub fn is_sampled(&self) -> bool {
        self.merge_weight > 0.0
    }

    /// Returns the value of a best response, which is asked of `best` only for a new policy.
    pub fn add(
        &mut self,
        table: &Table,
        policy: &Policy,
        weight: f64,
        best: impl FnOnce() -> f64,
    ) -> f64 {
        let packed = Arc::new(PackedPolicy::new(table, policy));
        let fingerprint = packed.fingerprint();
        let same = |entry: &&mut Entry| entry.fingerprint == fingerprint && entry.packed == packed;
        if let Some(entry) = self.entries.iter_mut().rev().find(same) {
            entry.weight += weight;
            return entry.best;
        }
        let best = best();
        self.push(Entry { fingerprint, packed, weight, best });
        self.fit();
        best
    }

    /// A sample of at most `most_entries` entries, with the same total weight.
    pub fn sample(&self, most_entries: usize) -> History {
        let mut sample = History { most_entries, ..self.clone() };
        sample.fit();
        sample
    }

    /// The mean policy in each of up to `count` runs of entries.
    pub fn phases(&self, table: &Table, seat: Seat, count: usize) -> impl Iterator<Item = Policy> {
        self.entries.chunks(self.entries.len().div_ceil(count)).map(move |phase| {
            let total: f64 = phase.iter().map(|entry| entry.weight).sum();
            let mut probabilities = vec![0.0; table.slot_actions(seat).len()];
            for entry in phase {
                accumulate(
                    &mut probabilities,
                    &entry.policy(table, seat).probabilities,
                    entry.weight / total,
                );
            }
            Policy { seat, probabilities }
        })
    }

    fn push(&mut self, entry: Entry) {
        match self.entries.last_mut() {
            Some(last) if last.weight + entry.weight <= self.merge_weight => {
                let weight = last.weight + entry.weight;
                if self.rng.chance(entry.weight / weight) {
                    *last = entry;
                }
                last.weight = weight;
            }
            _ => self.entries.push(entry),
        }
    }

    fn fit(&mut self) {
        while self.entries.len() > self.most_entries
            || self.entries.len() > 1
                && self.entries.iter().map(Entry::bytes).sum::<usize>() > self.most_bytes
        {
            let lightest = self.entries.iter().map(|entry| entry.weight).fold(f64::MAX, f64::min);
            self.merge_weight = 2.0 * self.merge_weight.max(lightest);
            std::mem::take(&mut self.entries).into_iter().for_each(|entry| self.push(entry));
        }
    }
}

impl Entry {
    pub fn policy(&self, table: &Table, seat: Seat) -> Policy {
        let probabilities = match &*self.packed {
            PackedPolicy::Mixed(probabilities) => probabilities.clone(),
            PackedPolicy::Pure(ranks) => {
                let mut probabilities = vec![0.0; table.slot_actions(seat).len()];
                for (state, &rank) in ranks.iter().enumerate() {
                    probabilities[table.slots(state, seat).start + usize::from(rank)] = 1.0;
                }
                probabilities
            }
        };
        Policy { seat, probabilities }
    }

    fn bytes(&self) -> usize {
        match &*self.packed {
            PackedPolicy::Pure(ranks) => size_of_val(&ranks[..]),
            PackedPolicy::Mixed(probabilities) => size_of_val(&probabilities[..]),
        }
    }
}

impl PackedPolicy {
    fn new(table: &Table, policy: &Policy) -> PackedPolicy {
        if policy.probabilities.iter().any(|&p| p != 0.0 && p != 1.0) {
            return PackedPolicy::Mixed(policy.probabilities.clone());
        }
        let rank = |state| policy.at(table, state).iter().take_while(|&&p| p == 0.0).count() as u16;
        PackedPolicy::Pure((0..table.states()).map(rank).collect())
    }

    fn fingerprint(&self) -> u64 {
        let mix =
            |hash: u64, word: u64| (hash.rotate_left(5) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        match self {
            PackedPolicy::Pure(ranks) => ranks.iter().map(|&rank| u64::from(rank)).fold(0, mix),
            PackedPolicy::Mixed(probabilities) => {
                probabilities.iter().map(|p| p.to_bits()).fold(0, mix)
            }
        }
    }
}
