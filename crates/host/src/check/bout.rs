//! One short match against uniform play, with a process of the agent's own.

use std::ops::ControlFlow;
use std::process::ExitStatus;
use std::sync::Arc;

use sparring_arena::{
    AgentSpec, Checkpoint, Ending, Match, Peer, Record, Round, Settings, Stop, Watch,
};
use sparring_game::{ActionId, Game, Seat};
use sparring_learn::Profile;
use sparring_report::Config;

use super::{AgentCheck, Drill, Miss, Verdict};
use crate::plan::Plan;
use crate::venue::{Secrets, Venue};
use crate::{Error, Host};

#[derive(Clone, Copy)]
pub struct Bout {
    pub drill: Drill,
    pub seat: Seat,
    pub lanes: usize,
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

impl Bout {
    pub fn plain(seat: Seat) -> Bout {
        let (drill, asks) = (Drill::PLAIN, Asks::Nothing);
        Bout { drill, seat, lanes: 7, ticks: 40, blind: false, exploring: false, asks }
    }
}

/// What happened in a bout, up to its end.
#[derive(Default)]
pub struct Transcript {
    pub rounds: Vec<Round>,
    pub checkpoint: Option<Checkpoint>,
}

impl Transcript {
    /// By tick and lane.
    pub fn actions(&self, seat: Seat) -> Vec<&[ActionId]> {
        self.rounds.iter().flat_map(|round| &round.play).map(|p| &p.actions[seat][..]).collect()
    }
}

pub struct Examiner<'a> {
    check: AgentCheck,
    spec: AgentSpec,
    host: &'a mut Host,
    /// A remote agent finds every bout at one address, with one token.
    secrets: Secrets,
    profile: Option<Profile>,
    /// How the agent's process took `Finish`: the first bad way, if there was one.
    farewell: Option<Verdict>,
}

impl<'a> Examiner<'a> {
    pub fn new(check: AgentCheck, host: &'a mut Host) -> Result<Examiner<'a>, Error> {
        let (spec, secrets) = (check.agent.parse()?, Secrets::new()?);
        Ok(Examiner { check, spec, host, secrets, profile: None, farewell: None })
    }

    pub fn is_remote(&self) -> bool {
        matches!(self.spec, AgentSpec::Remote)
    }

    /// `None` until the agent has said hello.
    pub fn profile(&self) -> Option<&Profile> {
        self.profile.as_ref()
    }

    pub fn farewell(self) -> Verdict {
        let why = "no process that was started here saw a match to its end";
        self.farewell.unwrap_or(Verdict::Skipped(why.to_owned()))
    }

    pub async fn play(
        &mut self,
        bout: Bout,
        from: Option<Checkpoint>,
    ) -> Result<(Transcript, Box<Ending>), Miss> {
        let game = match &self.check.game {
            Some(game) => game.clone(),
            None => Game::from_model(Arc::new(bout.drill), None).map_err(Error::from)?,
        };
        let plan = Plan::with_game(self.config(bout, &game), Some(game)).map_err(unsuited)?;
        let mut venue = Venue::open_with(&plan, self.secrets.clone()).await?;
        if self.is_remote() && self.profile.is_none() {
            venue.announce(&self.host.audience);
            self.check.config.listen = venue.address();
        }
        let has_child = venue.has_child(bout.seat);
        let mut transcript = Transcript::default();
        let outcome = self.contest(&plan, &mut venue, bout, from, &mut transcript).await;
        let played = transcript.rounds.len() as u64;

        // An agent that is known to linger is not waited for again.
        let lingers = matches!(self.farewell, Some(Verdict::Failed(_)));
        let exits = venue.close(self.host, outcome.as_ref().err(), outcome.is_err() || lingers);
        let exit = exits.await.ok_or(Error::Interrupted)?[bout.seat];
        if outcome.is_ok() && has_child && !lingers {
            self.farewell = Some(self.judge(exit));
        }
        outcome.map(|ending| (transcript, ending)).map_err(|error| match error {
            Error::Fault(fault) if fault.peer == Peer::Agent(bout.seat) => {
                let late = played == bout.ticks && bout.asks == Asks::Nothing;
                let hint = if late { "; the last tick, too, needs an answer" } else { "" };
                Miss::Failed(format!("{fault}{hint}"))
            }
            error => unsuited(error),
        })
    }

    fn config(&self, bout: Bout, game: &Game) -> Config {
        let [p1, p2] = bout.seat.arrange(self.check.agent.clone(), "uniform".to_owned());
        Config {
            game: game.info().name.clone(),
            p1,
            p2,
            steps: Some(bout.ticks * bout.lanes as u64),
            lanes: Some(bout.lanes),
            blind: bout.blind,
            // One of our own agents is checked over the wire too.
            in_process: !matches!(self.spec, AgentSpec::Own(_)),
            ..self.check.config.clone()
        }
    }

    async fn contest(
        &mut self,
        plan: &Plan,
        venue: &mut Venue,
        bout: Bout,
        from: Option<Checkpoint>,
        transcript: &mut Transcript,
    ) -> Result<Box<Ending>, Error> {
        venue.gather(self.host, None, None).await?;
        let mut profiles = venue.profiles();
        let profile = &mut profiles[bout.seat];
        self.profile.get_or_insert_with(|| profile.clone());
        profile.gives_policy &= bout.asks == Asks::Policy;
        profile.saves &= bout.asks == Asks::State;
        profile.has_network &= bout.asks == Asks::Network;
        let sampled = bout.asks == Asks::Policy && plan.table().is_some();
        let watch = Watch { policies: sampled.into(), play: true, whole_episodes: !bout.exploring };
        let settings = Settings { watch, ..plan.settle(venue.game(), profiles)? };

        let keep = |record| {
            match record {
                Record::Round(round) => transcript.rounds.push(round),
                Record::Checkpoint(taken) => transcript.checkpoint = Some(*taken),
                Record::Results(_) => {}
            }
            ControlFlow::Continue(())
        };
        let contest = Match::new(settings, plan.table().cloned(), from);
        match venue.drive(self.host, contest, keep).await? {
            ending if ending.stop == Stop::Interrupted => Err(Error::Interrupted),
            ending => Ok(ending),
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
fn unsuited(error: Error) -> Miss {
    match error {
        Error::Refused(why) => Miss::Skipped(why),
        error => Miss::Fatal(error),
    }
}
