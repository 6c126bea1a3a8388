//! Checking and keeping what the peers answer.

use std::sync::Arc;

use sparring_game::simulator::Batch;
use sparring_game::{ActionId, Policy, Seat};
use sparring_learn::{Answer, PolicyKind};

use super::{Insight, Match, Question, SimulatorQuestion, Stage};
use crate::survey::Progress;
use crate::{
    Blob, Directory, FaultKind, Play, Record, Reply, Request, Round, SimulatorReply,
    SimulatorRequest,
};

impl Match {
    pub(super) fn hear_agent(&mut self, seat: Seat, reply: Reply) -> Result<(), FaultKind> {
        let chair = &mut self.chairs[seat];
        match (chair.owes.take().map(|debt| debt.question), reply) {
            (Some(Question::Act), Reply::Act(_)) if self.stop.is_some() => {}
            (Some(Question::Act), Reply::Act(actions)) => {
                self.check_actions(seat, &actions)?;
                self.chairs[seat].chosen = actions;
            }
            (Some(Question::Policy(survey)), Reply::Policy(answer)) => {
                let kind = survey.kind;
                match survey.take(answer, &self.directory)? {
                    Progress::Unfinished(survey) => self.continue_survey(seat, survey),
                    Progress::Complete(answer) => self.keep_policy(seat, kind, Some(answer))?,
                    Progress::Declined => self.keep_policy(seat, kind, None)?,
                }
            }
            (Some(Question::Blob(Blob::State)), Reply::Blob(bytes)) => chair.state = Some(bytes),
            (Some(Question::Blob(_)), Reply::Blob(bytes)) => chair.network = Some(bytes),
            (question, reply) => {
                let expected = match question {
                    Some(Question::Act) => "an Act",
                    Some(Question::Policy(_)) => "a PolicyAnswer",
                    Some(Question::Blob(_)) => "a Piece",
                    None => "nothing",
                };
                let given = match reply {
                    Reply::Act(_) => "an Act",
                    Reply::Policy(_) => "a PolicyAnswer",
                    Reply::Blob(_) => "a Piece",
                };
                return Err(FaultKind::Malformed(format!("{given}, where {expected} was due")));
            }
        }
        Ok(())
    }

    fn check_actions(&self, seat: Seat, actions: &[ActionId]) -> Result<(), FaultKind> {
        let (states, lanes) = (&self.batch.now[seat], self.settings.lanes);
        if actions.len() != lanes {
            return Err(FaultKind::Malformed(format!(
                "{} actions for {lanes} lanes",
                actions.len()
            )));
        }
        let Some(lane) = states.first_illegal(actions) else {
            return Ok(());
        };
        let id = actions[lane].index();
        let action = match self.settings.game.actions[seat].get(id) {
            Some(name) => format!("{id} ({name:?})"),
            None => format!("{id} (no action has that id)"),
        };
        let state = self.directory.describe(states.keys[lane]);
        Err(FaultKind::IllegalAction { action, state, lane })
    }

    fn keep_policy(
        &mut self,
        seat: Seat,
        kind: PolicyKind,
        answer: Option<Answer>,
    ) -> Result<(), FaultKind> {
        if kind == PolicyKind::Result {
            self.chairs[seat].result = answer;
            return Ok(());
        }
        let played = answer.map(|a| Arc::new(Policy { seat, probabilities: a.probabilities }));
        if self.settings.insight[seat.other()] != Insight::Never {
            let policy = played.clone().ok_or(FaultKind::WithheldPolicy)?;
            self.tell(seat.other(), Request::Opponent(policy));
        }
        self.chairs[seat].played = played;
        Ok(())
    }

    pub(super) fn hear_simulator(&mut self, reply: SimulatorReply) -> Result<(), FaultKind> {
        use {SimulatorQuestion as Asked, SimulatorReply as Got};
        let question = self.simulator_owes.take().map(|debt| debt.question);
        match (question, reply, &mut self.directory) {
            (Some(Asked::Start), Got::Batch(batch), _) => self.batch = *batch,
            (Some(Asked::Step), Got::Batch(batch), _) => self.complete_round(*batch),
            (Some(Asked::Names), Got::Names(new), Directory::Census(census)) => census.name(new)?,
            (Some(Asked::Save), Got::Saved(lanes), _) => {
                self.saved_lanes = (!lanes.is_empty()).then_some(lanes);
            }
            (Some(Asked::Restore), Got::Restored, _) => {}
            (Some(Asked::Restore), Got::Lost, _) => {
                self.ask_simulator(SimulatorRequest::Start(self.settings.setup(self.ticks)));
                self.agenda.push_front(Stage::Enroll);
            }
            _ => return Err(FaultKind::Malformed("an answer that was not due".to_owned())),
        }
        Ok(())
    }

    fn complete_round(&mut self, batch: Batch) {
        let afresh = self.batch.outcomes.is_empty();
        let [before, _] = std::mem::replace(&mut self.batch, batch).now;
        let played = self.chairs.each_mut().map(|chair| chair.played.take());
        let policies = self.settings.samples_round(self.ticks).then_some(played);
        let play = self.settings.watch.play.then(|| Play {
            afresh,
            states: before.keys.clone(),
            actions: self.actions.clone(),
            rewards: self.batch.rewards.clone(),
            outcomes: self.batch.outcomes.clone(),
        });
        if policies.is_some() || play.is_some() {
            let weight = 1.0 / self.settings.chance_of_round(self.ticks);
            self.record(Record::Round(Round { policies, weight, play }));
        }
        self.ticks += 1;
    }
}
