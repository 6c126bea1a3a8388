//! A run: its settings, its peers and processes, its folder and its checkpoints.
//!
//! A [`Config`] is checked into a [`Plan`]. A [`Session`] starts and connects the plan's peers, and
//! [`Session::play`] plays one pairing between them. A [`Run`] does that for a run folder, which it
//! measures into, checkpoints and can resume. `docs/runs.md` describes the folder's files.
//! [`play_league`] and [`exploit()`] play many short matches in one session.

mod attack;
mod checkpoint;
mod config;
mod control;
mod error;
mod estimate;
mod exploit;
mod folder;
mod host;
mod inputs;
mod league;
mod plan;
mod recorder;
mod results;
mod resume;
mod run;
mod session;
mod side_matches;
mod summary;

pub use attack::AttackMethod;
pub use config::Config;
pub use control::{Control, EmergencySave, Interrupter, Notice, Publisher};
pub use error::Error;
pub use exploit::{Findings, ResponseResult, exploit};
pub use folder::{
    FolderError, RunFolder, page_path, policy_path, write_atomically, write_derived, write_summary,
};
pub use league::{
    LEAGUE_TABLES, LeagueConfig, LeagueLog, NamedAgent, PlayedLeague, Shard, play_league,
};
pub use plan::Plan;
pub use resume::Resumed;
pub use run::Run;
pub use session::{Ending, RecordSink, Secrets, Session};
pub use summary::{Snapshot, Status, Summary};
