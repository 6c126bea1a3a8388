//! The lines of a league's `games.jsonl`: a header, and then the blocks.

use serde::{Deserialize, Serialize};
use sparring_arena::PlayedGame;
use sparring_core::{Fingerprint, Seat, Version};

use super::Sprt;
use crate::ReturnRange;
use crate::samples::SampleEpisode;

/// A block has so many games in each lane, for each seating. With more, fewer lanes would idle at
/// its end, and a sequential test would stop later.
const GAMES_PER_LANE: usize = 4;

/// All that shapes the result. The parts of one league have equal headers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    pub version: Version<1>,
    pub game: String,
    /// A hash of the game's rules, as far as the server knows them.
    pub rules: u64,
    pub discount: f64,
    pub range: ReturnRange,
    pub agents: Vec<Entrant>,
    pub blind: bool,
    pub seed: u64,
    #[serde(flatten)]
    pub schedule: Schedule,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entrant {
    pub name: String,
    /// A hash of its policy files, or else of its spec and its script.
    pub identity: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Schedule {
    /// For each pair of agents, over both seats. With a test, it is the most.
    pub games: usize,
    pub lanes: usize,
    pub openings: u32,
    pub sprt: Option<Sprt>,
}

impl Header {
    /// The agents of each pair, by their positions.
    pub fn pairs(&self) -> impl Iterator<Item = [usize; 2]> + use<> {
        let count = self.agents.len();
        (0..count).flat_map(move |a| (a + 1..count).map(move |b| [a, b]))
    }
}

impl Schedule {
    /// The number of blocks for each pair of agents.
    pub fn blocks(self) -> usize {
        self.games.div_ceil(2).div_ceil(GAMES_PER_LANE * self.lanes)
    }

    /// The game pairs in the block with this number.
    pub fn size_of(self, block: usize) -> usize {
        let whole = GAMES_PER_LANE * self.lanes;
        whole.min(self.games.div_ceil(2) - block * whole)
    }
}

/// Some games between the agents `a` and `b`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Block {
    pub pair: [usize; 2],
    pub number: usize,
    pub games: Vec<GamePair>,
    /// A block that failed has no games, and is the pair's last.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<AgentFailure>,
    /// In a pair's first block: `a`'s exact mean return if that is known, and a game with `a` in seat 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub exact_mean: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sample: Option<SampleEpisode>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct GamePair {
    /// What `a` earned in seat 1, and in seat 2.
    pub returns: [f64; 2],
    /// Hashes of where the games began, and of all that happened in them.
    pub start: u64,
    pub course: u64,
}

impl GamePair {
    /// From a game with `a` in seat 1, and one with `a` in seat 2. Seat 1's return in a drawn game
    /// is `draw_return`.
    pub fn new([first, second]: [PlayedGame; 2], draw_return: f64) -> GamePair {
        let mut course = Fingerprint::default();
        course.add([first.course.0, second.course.0]);
        // A return that is only rounding away from an even one is a draw.
        let lead = |earned: f64| {
            Some(earned - draw_return).filter(|lead| lead.abs() > 1e-9 * draw_return.abs())
        };
        let returns = [lead(first.earned), lead(second.earned).map(|lead| -lead)]
            .map(Option::unwrap_or_default);
        GamePair { returns, start: first.start.0, course: course.0 }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AgentFailure {
    /// The name of the agent that failed.
    pub agent: String,
    pub seat: Seat,
    /// It completes a sentence that begins with the agent.
    pub cause: String,
}
