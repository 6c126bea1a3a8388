//! The constants that the server works out for seats on the paper's schedule.

use std::collections::BTreeMap;

use sparring_game::spec::{self, Parameters, SpecError};
use sparring_game::{Info, Seat, Table};
use sparring_learn::Profile;
use sparring_learn::fsp;
use sparring_learn::fsp::theorem::{Assumptions, Constants, Facts, agree};

/// The constants of each seat that holds `fsp:schedule=theorem`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Terms(pub [Option<Constants>; 2]);

impl Terms {
    /// Refuses seats whose assumptions do not meet the theorem's conditions in this game.
    pub fn new(
        game: &Info,
        table: Option<&Table>,
        profiles: &[Profile; 2],
    ) -> Result<Terms, SpecError> {
        match profiles.each_ref().map(assumptions) {
            [None, None] => Ok(Terms([None, None])),
            seats => agree(seats, game, table.map(facts)).map(Terms),
        }
    }

    /// For [`Settings::terms`](crate::Settings::terms).
    pub fn named(&self) -> BTreeMap<String, f64> {
        Seat::BOTH.into_iter().filter_map(|s| Some(self.0[s]?.terms(s))).flatten().collect()
    }
}

/// A peer chooses its own name, so this must not go through `AgentSpec`, which reads files.
fn assumptions(profile: &Profile) -> Option<Assumptions> {
    let ("fsp", given) = spec::split(&profile.name) else { return None };
    fsp::Settings::parse(&mut Parameters::parse("fsp", given).ok()?).ok()?.theorem
}

pub(crate) fn facts(table: &Table) -> Facts {
    Facts { largest_reward: table.largest_reward(), one_shot: table.is_one_shot() }
}
