//! One short match against uniform play, with a process of the agent's own.

use std::ops::ControlFlow;
use std::process::ExitStatus;
use std::sync::Arc;
use std::time::{Duration, Instant};

use sparring_agents::AgentSpec;
use sparring_arena::{
    MatchResult, MatchSettings, MatchState, Queries, Record, Round, RoundQueries, StopReason,
};
use sparring_core::{ActionId, DEFAULT_LANES, LaneSchedule, Peer, Profile, Seat};
use sparring_game::Game;
use sparring_run::{Config, Control, Ending, Error, Plan, Secrets, Session};

use crate::{AgentCheck, NotPassed, TestGame, Verdict};

const GROWING: LaneSchedule = LaneSchedule { most: DEFAULT_LANES, grows: true };

#[derive(Clone, Copy)]
pub struct CheckCase {
    pub game: TestGame,
    pub seat: Seat,
    /// `None` makes the lanes grow.
    pub lanes: Option<usize>,
    pub ticks: u64,
    pub blind: bool,
    /// Episodes are cut short, and begin anywhere.
    pub exploring: bool,
    pub asks: Asks,
}

/// What the agent is asked for beside actions, whatever else it offers.
#[derive(Clone, Copy, PartialEq)]
pub enum Asks {
    Nothing,
    Policy,
    State,
    Network,
}

impl CheckCase {
    pub fn plain(seat: Seat) -> CheckCase {
        let (game, asks) = (TestGame::PLAIN, Asks::Nothing);
        CheckCase { game, seat, lanes: Some(7), ticks: 40, blind: false, exploring: false, asks }
    }
}

/// What happened in a case, up to its end.
#[derive(Default)]
pub struct Transcript {
    pub rounds: Vec<Round>,
    pub checkpoint: Option<MatchState>,
}

impl Transcript {
    /// By tick and lane.
    pub fn actions(&self, seat: Seat) -> Vec<&[ActionId]> {
        self.rounds.iter().flat_map(|round| &round.steps).map(|p| &p.actions[seat][..]).collect()
    }
}

pub struct Checker<'a> {
    check: AgentCheck,
    control: &'a mut Control,
    /// A remote agent finds every case at one address, with one token.
    secrets: Secrets,
    profile: Option<Profile>,
    /// How the agent's process exited after `Finish`. The first failure is kept.
    exit_verdict: Option<Verdict>,
    /// The shortest tick of the latest match. Unlike the mean, it does not grow on a busy machine.
    pub quickest_tick: Duration,
}

impl<'a> Checker<'a> {
    pub fn new(check: AgentCheck, control: &'a mut Control) -> Result<Checker<'a>, Error> {
        let (secrets, quickest_tick) = (Secrets::new()?, Duration::ZERO);
        Ok(Checker { check, control, secrets, profile: None, exit_verdict: None, quickest_tick })
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.check.agent, AgentSpec::Remote)
    }

    /// `None` until the agent has said hello.
    pub fn profile(&self) -> Option<&Profile> {
        self.profile.as_ref()
    }

    pub fn exit_verdict(self) -> Verdict {
        let why = "the agent is remote, or it finished no match";
        self.exit_verdict.unwrap_or(Verdict::Skipped(why.to_owned()))
    }

    pub async fn play(
        &mut self,
        case: CheckCase,
        from: Option<MatchState>,
    ) -> Result<(Transcript, Box<MatchResult>), NotPassed> {
        let game = match &self.check.game {
            Some(game) => game.clone(),
            None => Game::from_model(Arc::new(case.game), None).expect("a test game is valid"),
        };
        let plan = Plan::with_game(self.config(case, &game), game).map_err(unsuited)?;
        let mut session = Session::open_with(&plan, self.secrets.clone()).await?;
        if self.is_remote() && self.profile.is_none() {
            session.announce(self.control);
            self.check.config.listen = session.address();
        }
        let has_child = session.has_child(case.seat);
        let mut transcript = Transcript::default();
        let outcome = self.play_match(&plan, &mut session, case, from, &mut transcript).await;
        let played = transcript.rounds.len() as u64;

        // An agent that is known to linger is not waited for again.
        let lingers = matches!(self.exit_verdict, Some(Verdict::Failed(_)));
        let exits = session.close(self.control, Ending::of(&outcome), outcome.is_err() || lingers);
        let exit = exits.await.ok_or(Error::Interrupted)?[case.seat];
        if outcome.is_ok() && has_child && !lingers {
            self.exit_verdict = Some(self.judge(exit));
        }
        outcome.map(|result| (transcript, result)).map_err(|error| match error {
            Error::Fault(fault) if fault.peer == Peer::Agent(case.seat) => {
                let late = played == case.ticks && case.asks == Asks::Nothing;
                let hint = if late { "; the last tick, too, needs an answer" } else { "" };
                NotPassed::Failed(format!("{fault}{hint}"))
            }
            error => unsuited(error),
        })
    }

    fn config(&self, case: CheckCase, game: &Game) -> Config {
        let [p1, p2] = case
            .seat
            .arrange(self.check.agent.clone(), "uniform".parse().expect("it is a built-in agent"));
        Config {
            game: game.info().name.as_str().into(),
            p1,
            p2,
            steps: Some(case.lanes.map_or(GROWING, LaneSchedule::fixed).steps(case.ticks)),
            lanes: case.lanes,
            blind: case.blind,
            // One of our own agents is checked over the wire too.
            in_process: !matches!(self.check.agent, AgentSpec::Builtin(_)),
            ..self.check.config.clone()
        }
    }

    async fn play_match(
        &mut self,
        plan: &Plan,
        session: &mut Session,
        case: CheckCase,
        from: Option<MatchState>,
        transcript: &mut Transcript,
    ) -> Result<Box<MatchResult>, Error> {
        session.wait_for_peers(self.control, None).await?;
        self.profile.get_or_insert_with(|| session.profiles()[case.seat].clone());
        let policy = case.asks == Asks::Policy;
        let queries = Queries {
            results: [policy; 2],
            networks: case.asks == Asks::Network,
            checkpoints: case.asks == Asks::State,
            rounds: RoundQueries {
                policies: (policy && plan.table().is_some()).into(),
                steps: true,
            },
            ..Queries::default()
        };
        let settings =
            MatchSettings { exploring: case.exploring, queries, ..plan.match_settings() };
        let pairing = session.pair(session.game(), settings)?;

        let mut ends = Vec::new();
        let keep = |record| {
            ends.push(Instant::now());
            match record {
                Record::Round(round) => transcript.rounds.push(round),
                Record::Checkpoint(taken) => transcript.checkpoint = Some(*taken),
                Record::Results(_) => {}
            }
            ControlFlow::Continue(())
        };
        let result = session.play(self.control, pairing, from, keep).await?;
        // Two at a time, since an agent may think only on its own turns.
        self.quickest_tick =
            ends.windows(3).map(|ends| (ends[2] - ends[0]) / 2).min().unwrap_or_default();
        match result {
            result if result.stop == StopReason::Interrupted => Err(Error::Interrupted),
            result => Ok(result),
        }
    }

    fn judge(&self, exit: Option<ExitStatus>) -> Verdict {
        let deadline = self.check.config.deadline;
        match exit {
            Some(status) if status.success() => Verdict::Passed,
            Some(status) => Verdict::Failed(format!("after Finish its process failed ({status})")),
            None => Verdict::Failed(format!("it had not exited {deadline:?} after Finish")),
        }
    }
}

/// An agent may rightly be refused a game, as `best-response` is one that has no table.
fn unsuited(error: Error) -> NotPassed {
    match error {
        Error::Refused(why) => NotPassed::Skipped(why),
        error => NotPassed::Fatal(error),
    }
}
