//! The parts of a checkpoint of version 1 whose layout has changed since.
//!
//! It is in postcard's encoding, which goes by the order of the fields and not by their names.

use serde::Deserialize;
use sparring_core::{Rng, Seat};
use sparring_solve::saved::{PlayedPolicy, SavedHindsight, WarmStart};

use super::{Behaviour, Frequencies, Returns, RoundSums, SavedRegret, SavedRounds};

#[derive(Deserialize)]
pub(super) struct Regret {
    black_box: [bool; 2],
    rounds: Option<Rounds>,
    returns: Option<Returns>,
    frequencies: Option<Frequencies>,
    behaviour: Option<Behaviour>,
}

#[derive(Deserialize)]
struct Rounds {
    _tested: Seat,
    hindsight: Hindsight,
    sums: RoundSums,
}

#[derive(Deserialize)]
struct Hindsight {
    _seat: Seat,
    _one_shot: bool,
    weight: f64,
    earned: f64,
    attainable: f64,
    policy_sums: [Vec<f64>; 2],
    /// Each follows its fingerprint.
    opponent_policies: Vec<(u64, PlayedPolicy)>,
    _most_entries: usize,
    _most_bytes: usize,
    merge_weight: f64,
    merge_rng: Rng,
    last_evaluation: WarmStart,
    last_response: WarmStart,
}

impl From<Regret> for SavedRegret {
    fn from(Regret { black_box, rounds, returns, frequencies, behaviour }: Regret) -> SavedRegret {
        let rounds =
            rounds.map(|old| SavedRounds { hindsight: old.hindsight.into(), sums: old.sums });
        SavedRegret { black_box, rounds, returns, frequencies, behaviour }
    }
}

impl From<Hindsight> for SavedHindsight {
    fn from(old: Hindsight) -> SavedHindsight {
        SavedHindsight {
            weight: old.weight,
            earned: old.earned,
            attainable: old.attainable,
            strategy_sums: old.policy_sums,
            opponent_policies: old
                .opponent_policies
                .into_iter()
                .map(|(_, policy)| policy)
                .collect(),
            merge_weight: old.merge_weight,
            merge_rng: old.merge_rng,
            last_evaluation: old.last_evaluation,
            last_response: old.last_response,
        }
    }
}
