//! Short matches that find out what an agent gets wrong.
//!
//! Each check differs from the plainest match in one way, and starts the agent anew, so that a
//! failure names its cause and spoils no other check.

mod bout;
mod drill;
mod promises;

use sparring_game::{Game, Seat};
use sparring_report::Config;

use crate::{Error, Host};
use bout::{Bout, Examiner};
use drill::Drill;

/// Enough that a tick outgrows the 64 KiB that HTTP/2 lets through by default.
const MANY_LANES: usize = 4096;

/// The games that differ from the plainest in one way.
const DRILLS: [(&str, Drill); 5] = [
    ("episode ends", Drill { ends: true, ..Drill::PLAIN }),
    ("masks", Drill { masks: true, ..Drill::PLAIN }),
    ("masks of more than 8 actions", Drill { masks: true, actions: [19; 2], ..Drill::PLAIN }),
    ("turn-taking", Drill { turns: true, ..Drill::PLAIN }),
    ("large state keys", Drill { unlisted: true, ..Drill::PLAIN }),
];

/// What is to be checked, and how.
pub struct AgentCheck {
    pub agent: String,
    /// The seat of every match but one.
    pub seat: Seat,
    /// The game of every match, for an agent that plays no other.
    pub game: Option<Game>,
    /// The deadline, and where a remote agent dials.
    pub config: Config,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    Passed,
    Failed(String),
    /// The check does not apply, for this reason.
    Skipped(String),
}

/// Why a check did not pass.
enum Miss {
    Failed(String),
    Skipped(String),
    /// It is no fault of the agent's, and ends all checks.
    Fatal(Error),
}

impl From<Error> for Miss {
    fn from(error: Error) -> Miss {
        Miss::Fatal(error)
    }
}

fn skip_unless(applies: bool, reason: &str) -> Result<(), Miss> {
    applies.then_some(()).ok_or_else(|| Miss::Skipped(reason.to_owned()))
}

fn verdict<T>(outcome: Result<T, Miss>) -> Result<Verdict, Error> {
    match outcome {
        Ok(_) => Ok(Verdict::Passed),
        Err(Miss::Failed(what)) => Ok(Verdict::Failed(what)),
        Err(Miss::Skipped(why)) => Ok(Verdict::Skipped(why)),
        Err(Miss::Fatal(error)) => Err(error),
    }
}

impl AgentCheck {
    /// Gives each check's name and verdict to `report`, as soon as that is known.
    pub async fn run(
        self,
        host: &mut Host,
        mut report: impl FnMut(&str, Verdict),
    ) -> Result<(), Error> {
        let (seat, drilled) = (self.seat, self.game.is_none());
        let mut examiner = Examiner::new(self, host)?;
        let plain = Bout::plain(seat);

        let first = verdict(examiner.play(Bout { lanes: 1, ..plain }, None).await)?;
        let profile = match (examiner.profile().cloned(), &first) {
            (_, Verdict::Skipped(why)) => return Err(Error::Refused(why.clone())),
            (Some(profile), _) => profile,
            (None, _) => {
                report("hello", first);
                return Ok(());
            }
        };
        report("hello", Verdict::Passed);
        report("one lane", first);

        let on = |drill| Bout { drill, ..plain };

        let mut bouts = vec![
            ("many lanes", Ok(()), Bout { lanes: MANY_LANES, ticks: 3, ..plain }),
            ("blind play", Ok(()), Bout { blind: true, ..plain }),
            (
                "the other seat",
                skip_unless(!examiner.is_remote(), "a remote agent keeps its seat; see --seat"),
                Bout { seat: seat.other(), ..plain },
            ),
            (
                "truncation",
                skip_unless(profile.markov, "it does not say `markov`"),
                Bout { exploring: true, ..on(Drill::MIXED) },
            ),
        ];
        if drilled {
            let uneven = Drill { actions: [11, 3], ..Drill::PLAIN };
            bouts.push(("seats with different actions", Ok(()), on(uneven)));
            bouts.extend(DRILLS.map(|(name, drill)| (name, Ok(()), on(drill))));
            // Of a game that is not listed, the names come in mid-match as well.
            let late_names = on(Drill { unlisted: true, odd_names: true, ..Drill::PLAIN });
            let wide = on(Drill { features: 37, ..Drill::PLAIN });
            bouts.push((
                "state names",
                skip_unless(profile.wants_names, "it wants none"),
                late_names,
            ));
            bouts.push(("features", skip_unless(profile.wants_features, "it wants none"), wide));
        }
        for (name, applies, bout) in bouts {
            let outcome = match applies {
                Ok(()) => examiner.play(bout, None).await.map(drop),
                Err(miss) => Err(miss),
            };
            report(name, verdict(outcome)?);
        }

        let mixed = on(Drill::MIXED);
        report("policy", verdict(promises::policy(&mut examiner, &profile, mixed).await)?);
        report("saving", verdict(promises::saving(&mut examiner, &profile, mixed).await)?);
        report("network", verdict(promises::network(&mut examiner, &profile, plain).await)?);
        report("the last message", examiner.farewell());
        Ok(())
    }
}
