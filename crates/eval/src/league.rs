//! The figures of a league, in which every pair of agents plays in both seats. `docs/matches.md`
//! defines them.
//!
//! The unit of evidence is a [`GamePair`]: two games with the same luck, one for each seating. They
//! are played in [`Block`]s, and the [`Standings`] follow from the blocks alone, whoever played them.

mod elo;
mod log;
mod pair_tally;
mod sprt;
mod standings;

pub use log::{AgentFailure, Block, Entrant, GamePair, Header, Schedule};
pub use pair_tally::PairTally;
pub use sprt::{Hypothesis, Sprt, SprtResult};
pub use standings::{AgentResult, PairResult, Standings};
