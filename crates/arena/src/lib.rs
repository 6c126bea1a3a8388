//! A match between two agents, as a state machine.
//!
//! A [`Pairing`] says what is to be played: these two agents, this game, for so long, and ask them
//! these [`Queries`]. A [`Match`] plays it: it takes [`Event`]s and the time, and gives back what
//! to send and what to record. It has no socket and no clock, and can't tell whether a peer is in
//! its own process. A [`LocalMatch`] drives one on the caller's thread.

mod evaluation_points;
mod local;
mod machine;
mod pairing;
mod policy_query;
mod record;
mod repetition;
mod scorecard;
mod seen_views;
mod settings;
mod view_index;

pub use local::{LocalMatch, LocalMatchError};
pub use machine::{Event, INTERRUPT_GRACE, Match, Output};
pub use pairing::Pairing;
pub use record::{MatchResult, MatchState, PlayedSteps, Record, Results, Round, StopReason};
pub use repetition::Repetition;
pub use scorecard::{Deal, PlayedGame};
pub use seen_views::SeenViews;
pub use settings::{Lanes, MatchSettings, Queries, RoundQueries};
pub use view_index::ViewIndex;
