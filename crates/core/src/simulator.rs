//! Sampling steps of a game, in many lanes at once.

use bytemuck::{CheckedBitPattern, NoUninit};
use serde::{Deserialize, Serialize};

use crate::{ActionId, Observations, Seat, ViewKey};

/// Plays copies of one game, called lanes, in lock-step. A lane whose episode is over begins the
/// next one at once.
///
/// Methods with an `out` argument overwrite it, so that the caller can reuse one [`Batch`].
pub trait Simulator: Send {
    /// Begins an episode in every lane, and forgets all that came before.
    fn start(&mut self, setup: &Setup, out: &mut Batch) -> Result<(), SimulatorError>;

    /// Plays one legal joint action in every lane, and then begins an episode in so many new lanes.
    /// If an agent drives the match, some may be [skips](Outcome::of_skip).
    fn step(
        &mut self,
        actions: [&[ActionId]; 2],
        new_lanes: usize,
        out: &mut Batch,
    ) -> Result<(), SimulatorError>;

    /// The names of some of the seat's views in the latest batch.
    fn names(&mut self, seat: Seat, keys: &[ViewKey]) -> Result<Vec<String>, SimulatorError>;

    /// The state of every lane and generator.
    fn save(&mut self) -> Result<Vec<u8>, SimulatorError>;

    /// Continues, after a [`Simulator::start`] with the same setup, from what was saved.
    fn restore(&mut self, saved: &[u8]) -> Result<(), SimulatorError>;
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SimulatorError(pub String);

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Setup {
    pub lanes: usize,
    pub seed: u64,
    pub exploring: Exploring,
    /// Whether each seat's observations carry features.
    pub features: [bool; 2],
    /// Whether batches carry drawings.
    pub draw: bool,
    pub duplicate: Option<Duplicate>,
}

/// Episodes that can be played again with the same luck, as the deals of duplicate bridge are. An
/// episode's opening and chance events follow from the seed, its lane and its number in that lane,
/// whatever was played before it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Duplicate {
    /// An episode begins after so many steps of random play, or after fewer if no episode outlasts them.
    pub opening: u32,
    /// An episode is truncated after so many steps.
    pub horizon: u32,
}

/// The steps after which an episode is cut short for scoring: the discount has then shrunk its
/// rewards to a ten-thousandth, or it is 10,000 steps old.
pub fn horizon(discount: f64) -> u32 {
    // A binary search, since a league asks this for each of thousands of short matches.
    let counts = |steps: u32| steps <= 10_000 && discount.powi(steps as i32 - 1) > 1e-4;
    (0..14)
        .rev()
        .fold(0, |steps, bit| Some(steps | 1 << bit).filter(|&n| counts(n)).unwrap_or(steps))
}

/// How play is spread over states that the policies would not reach. The default is not at all:
/// whole episodes, from the game's own start.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Exploring {
    /// The probability that an episode is truncated after a step.
    pub restart: f64,
    /// The probability that an episode begins in a random state, or after a prefix of random play
    /// where the simulator can't be put in a state.
    pub scatter: f64,
    /// A game's table may draw the successors of each joint action evenly, and not independently.
    /// Counts are then far less noisy, but an agent that counts could predict the draws.
    pub stratified: bool,
}

impl Exploring {
    /// For agents whose policies depend on the state alone.
    pub const STANDARD: Exploring = Exploring { restart: 0.1, scatter: 0.6, stratified: false };

    /// For networks, which learn from one decision to the next. An episode that is cut short while a
    /// seat waits teaches that seat nothing, so few are.
    pub fn for_networks(discount: f64) -> Exploring {
        Exploring { restart: (1.0 - discount).clamp(0.001, 0.1), scatter: 0.85, stratified: false }
    }

    /// For hidden information, where a random start would have no past. It only keeps a lane from
    /// staying in one episode for ever. A seat that is cut off while it waits loses the rest of its
    /// return, so that must be rare beside the discount's own loss.
    pub fn rare_restarts(discount: f64) -> Exploring {
        let loss = if discount < 1.0 { 1.0 - discount } else { 0.01 };
        Exploring { restart: loss.min(0.02) / 20.0, ..Exploring::default() }
    }
}

/// What a step did to a lane's episode.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, CheckedBitPattern, NoUninit, Serialize, Deserialize,
)]
#[repr(u8)]
pub enum Outcome {
    Continued = 0,
    /// The episode is over, and nothing follows.
    Ended = 1,
    /// The episode was cut short by a time limit or a restart. The step has a true successor.
    Truncated = 2,
    /// No step was played, and the lane is as it was. Its reward is 0.
    Held = 3,
    /// No step was played. The episode was dropped where it stood, and a new one begins.
    Abandoned = 4,
}

impl Outcome {
    /// What comes of a joint action that skips its lane. Seat 1's part is then [`ActionId::HOLD`],
    /// which is no action of any game, and seat 2's is that or [`ActionId::ABANDON`].
    #[inline]
    pub fn of_skip(joint: [ActionId; 2]) -> Option<Outcome> {
        match joint {
            [ActionId::HOLD, ActionId::HOLD] => Some(Outcome::Held),
            [ActionId::HOLD, ActionId::ABANDON] => Some(Outcome::Abandoned),
            _ => None,
        }
    }

    /// Whether a step was played. Only an agent that [drives](crate::Profile::drives) skips one.
    #[inline]
    pub fn is_step(self) -> bool {
        self as u8 <= Outcome::Truncated as u8
    }
}

/// The result of one tick. After [`Simulator::start`] only `now` has rows.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Batch {
    /// Seat 1's reward, by lane.
    pub rewards: Vec<f64>,
    pub outcomes: Vec<Outcome>,
    /// By seat, the view of each lane's state. Unless the lane continued, a new episode begins there.
    pub now: [Observations; 2],
    /// By seat, the views of the true successors of the truncated lanes, in the order of the lanes.
    pub cut: [Observations; 2],
    /// A picture of each lane's whole state, if the setup asks for that and the game draws itself.
    pub drawings: Vec<String>,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_horizon_is_the_first_power_of_the_discount_below_a_ten_thousandth() {
        // ln(1e-4) / ln(discount) is 13.3, 87.4, 9205.7 and 92098.8.
        assert_eq!(
            [0.0, 0.5, 0.9, 0.999, 0.9999, 1.0].map(horizon),
            [1, 14, 88, 9206, 10_000, 10_000]
        );
    }
}
