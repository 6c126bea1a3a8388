//! What a checkpoint holds of an evaluator: the sums that it has gathered from the rounds.
//!
//! These types are a stored format, in which each field goes by its name. To change one, give the
//! checkpoint a new version and convert the old.

mod v1;

use serde::{Deserialize, Serialize};
use sparring_core::{Rng, Seat};
use sparring_solve::saved::SavedHindsight;

/// Episodes are dealt at random to this many groups. The spread of the groups' means gives the
/// confidence interval.
pub(crate) const GROUPS: usize = 16;

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SavedEvaluator {
    pub(crate) theorem_gap: Option<GapTally>,
    pub(crate) regret: Option<SavedRegret>,
    #[serde(default)]
    pub(crate) tally: Option<SavedTally>,
}

impl SavedEvaluator {
    /// Reads the two parts of a checkpoint of version 1.
    pub fn from_version_1(
        theorem_gap: Option<&[u8]>,
        regret: Option<&[u8]>,
    ) -> postcard::Result<SavedEvaluator> {
        Ok(SavedEvaluator {
            theorem_gap: theorem_gap.map(postcard::from_bytes).transpose()?,
            regret: regret.map(postcard::from_bytes::<v1::Regret>).transpose()?.map(Into::into),
            tally: None,
        })
    }
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct GapTally {
    pub rounds: u64,
    /// The sum of the rounds' gaps. NaN once one of them is unknown.
    pub sum: f64,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SavedTally {
    pub returns: Returns,
    /// Seat 1's wins, draws and losses.
    pub results: [u64; 3],
}

/// Each estimator is present only if the run could come to need it.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SavedRegret {
    /// The seats that give no policy, or have ever declined to.
    pub black_box: [bool; 2],
    pub rounds: Option<SavedRounds>,
    pub returns: Option<Returns>,
    pub frequencies: Option<Frequencies>,
    pub behaviour: Option<Behaviour>,
}

/// Exact values of the policies that were played.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct SavedRounds {
    pub hindsight: SavedHindsight,
    pub sums: RoundSums,
}

/// Over the rounds, with weights `w` and values `v`.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct RoundSums {
    /// The sums of `w` and `w·v`.
    pub weight: f64,
    pub earned: f64,
    /// The sums of `w·(w − size)` times 1, `v` and `v²`, which give the variance that sampling adds.
    pub moments: [f64; 3],
    /// The last round's `v`.
    pub latest: f64,
}

/// The discounted returns of whole episodes.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Returns {
    pub sign: f64,
    pub discount: f64,
    /// The largest reward or return that is known of.
    pub largest: f64,
    /// Whether episodes are known to end.
    pub ends: bool,
    /// The episode in each lane, unless the next step begins one.
    pub lanes: Vec<Option<Episode>>,
    pub groups: [Group; GROUPS],
    pub episodes: u64,
    pub rounds: u64,
    /// A cohort is the episodes that began in a stretch of `2^shift` rounds.
    pub shift: u32,
    pub rewards: f64,
    /// How often a lane sat out a round. It is not stored, as an environment's run is not resumed.
    #[serde(skip)]
    pub skipped: u64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Episode {
    pub group: usize,
    pub began: u64,
    /// The rounds since then in which it did not age. As [`Returns::skipped`], it is not stored.
    #[serde(skip)]
    pub held: u64,
    /// `γ^age`
    pub factor: f64,
    pub earned: f64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Group {
    pub cohorts: Vec<Cohort>,
    pub ages: Vec<Age>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Cohort {
    pub episodes: f64,
    pub returns: f64,
    /// The sum of the discount factors at which episodes outlived all that is known.
    pub unknown: f64,
}

/// The steps that episodes took at one age.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Age {
    pub steps: f64,
    pub rewards: f64,
    pub continued: f64,
}

/// How often each joint action was played in each state.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Frequencies {
    /// By cell: the open window's counts, and those of the last window that reached the state.
    pub fresh: Vec<f64>,
    pub known: Vec<f64>,
    pub fresh_steps: f64,
    /// By state: whether play has reached it. Until then its counts are a guess.
    pub reached: Vec<bool>,
    /// Of the closed windows. The sums below weigh each by its steps.
    pub steps: f64,
    pub earned: f64,
    pub lately: f64,
    /// By state, the standard error that its `known` counts have added. While the same counts are
    /// used their errors add up. Once they are replaced, the sum is squared into `variance`.
    pub errors: Vec<f64>,
    pub variance: f64,
    /// The most that the guesses about unreached states can have changed `earned`.
    pub guessed: f64,
}

/// How often the opponent played each of its actions.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Behaviour {
    pub seat: Seat,
    /// Stretches of the run. All but the last are equally long.
    pub phases: Vec<Phase>,
    /// The steps that fill a phase.
    pub length: f64,
    pub rng: Rng,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Phase {
    pub steps: f64,
    /// For each half, by slot.
    pub counts: [Vec<f64>; 2],
}
