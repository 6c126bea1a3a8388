//! Short matches that find out what an agent gets wrong.
//!
//! Each check differs from the plainest match in one way, and starts the agent anew, so that a
//! failure names its cause and spoils no other check.

mod case;
mod offers;
mod test_game;

use std::time::Duration;

use sparring_agents::AgentSpec;
use sparring_core::{Pace, Seat};
use sparring_game::Game;
use sparring_run::{Config, Control, Error};

use case::{CheckCase, Checker};
use test_game::TestGame;

/// Enough that a tick outgrows the 64 KiB that HTTP/2 lets through by default.
const MANY_LANES: usize = 4096;

/// An agent that takes longer than this for one lane could miss the deadline with that many.
const SLOW_TICK: Duration = Duration::from_millis(2);

/// The games that differ from the plainest in one way.
const TEST_GAMES: [(&str, TestGame); 6] = [
    ("episode ends", TestGame { ends: true, ..TestGame::PLAIN }),
    ("masks", TestGame { masks: true, ..TestGame::PLAIN }),
    ("masks of more than 8 actions", TestGame { masks: true, actions: [19; 2], ..TestGame::PLAIN }),
    ("turn-taking", TestGame { turns: true, ..TestGame::PLAIN }),
    ("hidden information", TestGame { hidden: true, ..TestGame::PLAIN }),
    ("large state keys", TestGame { unlisted: true, ..TestGame::PLAIN }),
];

/// What is to be checked, and how.
pub struct AgentCheck {
    pub agent: AgentSpec,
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
enum NotPassed {
    Failed(String),
    Skipped(String),
    /// It is no fault of the agent's, and ends all checks.
    Fatal(Error),
}

impl From<Error> for NotPassed {
    fn from(error: Error) -> NotPassed {
        NotPassed::Fatal(error)
    }
}

fn skip_unless(applies: bool, reason: &str) -> Result<(), NotPassed> {
    applies.then_some(()).ok_or_else(|| NotPassed::Skipped(reason.to_owned()))
}

fn verdict<T>(outcome: Result<T, NotPassed>) -> Result<Verdict, Error> {
    match outcome {
        Ok(_) => Ok(Verdict::Passed),
        Err(NotPassed::Failed(what)) => Ok(Verdict::Failed(what)),
        Err(NotPassed::Skipped(why)) => Ok(Verdict::Skipped(why)),
        Err(NotPassed::Fatal(error)) => Err(error),
    }
}

impl AgentCheck {
    /// Gives each check's name and verdict to `report`, as soon as that is known.
    pub async fn run(
        self,
        control: &mut Control,
        mut report: impl FnMut(&str, Verdict),
    ) -> Result<(), Error> {
        let (seat, own_games) = (self.seat, self.game.is_none());
        let mut checker = Checker::new(self, control)?;
        let plain = CheckCase::plain(seat);

        let first = verdict(checker.play(CheckCase { lanes: Some(1), ..plain }, None).await)?;
        let profile = match (checker.profile().cloned(), &first) {
            (_, Verdict::Skipped(why)) => return Err(Error::Refused(why.clone())),
            (Some(profile), _) => profile,
            (None, _) => {
                report("hello", first);
                return Ok(());
            }
        };
        report("hello", Verdict::Passed);
        report("one lane", first);

        let on = |game| CheckCase { game, ..plain };

        // A slow agent gets few lanes in a run too. One lane's tick is the most that a further lane can add.
        let many = Some(checker.quickest_tick)
            .filter(|&tick| tick > SLOW_TICK)
            .map_or(MANY_LANES, |tick| 8 * Pace(tick.as_secs_f64()).lanes());
        let mut cases = vec![
            ("many lanes", Ok(()), CheckCase { lanes: Some(many), ticks: 3, ..plain }),
            (
                "growing lanes",
                skip_unless(profile.growing_lanes, "it does not say `growing_lanes`"),
                CheckCase { lanes: None, ticks: 100, exploring: true, ..on(TestGame::MIXED) },
            ),
            ("blind play", Ok(()), CheckCase { blind: true, ..plain }),
            (
                "the other seat",
                skip_unless(!checker.is_remote(), "a remote agent keeps its seat; see --seat"),
                CheckCase { seat: seat.other(), ..plain },
            ),
            (
                "truncation",
                skip_unless(profile.markov, "it does not say `markov`"),
                CheckCase { exploring: true, ..on(TestGame::MIXED) },
            ),
        ];
        if own_games {
            let uneven = TestGame { actions: [11, 3], ..TestGame::PLAIN };
            cases.push(("seats with different actions", Ok(()), on(uneven)));
            cases.extend(TEST_GAMES.map(|(name, game)| (name, Ok(()), on(game))));
            // Of a game that is not listed, the names come in mid-match as well.
            let late_names = on(TestGame { unlisted: true, odd_names: true, ..TestGame::PLAIN });
            let wide = on(TestGame { features: 37, ..TestGame::PLAIN });
            cases.push((
                "state names",
                skip_unless(profile.wants_names, "it wants none"),
                late_names,
            ));
            cases.push(("features", skip_unless(profile.wants_features, "it wants none"), wide));
        }
        for (name, applies, case) in cases {
            let outcome = match applies {
                Ok(()) => checker.play(case, None).await.map(drop),
                Err(not_passed) => Err(not_passed),
            };
            report(name, verdict(outcome)?);
        }

        let mixed = on(TestGame::MIXED);
        report("policy", verdict(offers::policy(&mut checker, &profile, mixed).await)?);
        report("saving", verdict(offers::saving(&mut checker, &profile, mixed).await)?);
        report("network", verdict(offers::network(&mut checker, &profile, plain).await)?);
        report("the last message", checker.exit_verdict());
        Ok(())
    }
}
