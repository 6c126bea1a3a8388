//! Checking and keeping what the peers answer.

use std::sync::Arc;

use sparring_core::{
    ActionId, Blob, FaultKind, PolicyAnswer, PolicyKind, Reply, Seat, SimulatorReply,
};
use sparring_game::Policy;

use super::{DueFromAgent, DueFromSimulator, Match, Queued};
use crate::policy_query::QueryState;
use crate::{PlayedSteps, Record, Round, ViewIndex};

impl Match {
    pub(super) fn take_agent_reply(&mut self, seat: Seat, reply: Reply) -> Result<(), FaultKind> {
        let state = &mut self.seats[seat];
        match (state.pending.take().map(|pending| pending.expected), reply) {
            (Some(DueFromAgent::Actions), Reply::Act(_)) if self.stop.is_some() => {}
            (Some(DueFromAgent::Actions), Reply::Act(actions)) => {
                let drives = self.pairing.profiles[seat].drives;
                let actions = if drives { self.take_skips(seat, actions) } else { Some(actions) };
                if let Some(actions) = actions {
                    self.check_actions(seat, &actions)?;
                    self.seats[seat].chosen = actions;
                }
            }
            (Some(DueFromAgent::Policy(query)), Reply::Policy(answer)) => {
                let kind = query.kind;
                match query.take(answer, &self.views)? {
                    QueryState::Unfinished(query) => self.continue_query(seat, query),
                    QueryState::Complete(answer) => self.keep_policy(seat, kind, Some(answer))?,
                    QueryState::Declined => self.keep_policy(seat, kind, None)?,
                }
            }
            (Some(DueFromAgent::Blob(blob)), Reply::Blob(bytes)) => match blob {
                Blob::State => state.saved = Some(bytes),
                Blob::Network => state.network = Some(bytes.into_vec()),
            },
            (expected, reply) => {
                let expected = match expected {
                    Some(DueFromAgent::Actions) => "an Act",
                    Some(DueFromAgent::Policy(_)) => "a PolicyAnswer",
                    Some(DueFromAgent::Blob(_)) => "a Piece",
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
        let (views, lanes) = (&self.batch.now[seat], self.pairing.lanes.lanes(self.ticks));
        if actions.len() != lanes {
            return Err(FaultKind::Malformed(format!(
                "{} actions for {lanes} lanes",
                actions.len()
            )));
        }
        let Some(lane) = views.first_illegal(actions) else {
            return Ok(());
        };
        let id = actions[lane].index();
        let action = match self.pairing.game.actions[seat].get(id) {
            Some(name) => format!("{id} ({name:?})"),
            None => format!("{id} (no action has that id)"),
        };
        let noun = if self.pairing.game.hidden_information { "view" } else { "state" };
        let place = format!("{noun} {}", self.views.describe(views.keys[lane], seat));
        Err(FaultKind::IllegalAction { action, place, lane })
    }

    fn keep_policy(
        &mut self,
        seat: Seat,
        kind: PolicyKind,
        answer: Option<PolicyAnswer>,
    ) -> Result<(), FaultKind> {
        if kind == PolicyKind::Result {
            self.seats[seat].result = answer;
            return Ok(());
        }
        let played = answer.map(|a| Arc::new(Policy { seat, probabilities: a.probabilities }));
        if self.pairing.shows_policy_of(seat) {
            played.as_ref().ok_or(FaultKind::WithheldPolicy)?;
            self.outbox.push_back(Queued::OpponentPolicy(seat.other()));
        }
        self.seats[seat].played = played;
        Ok(())
    }

    pub(super) fn take_simulator_reply(&mut self, reply: SimulatorReply) -> Result<(), FaultKind> {
        use {DueFromSimulator as Due, SimulatorReply as Got};
        let expected = self.simulator_pending.take().map(|pending| pending.expected);
        match (expected, reply, &mut self.views) {
            (Some(Due::FirstBatch), Got::Batch(batch), _) => self.batch = batch,
            (Some(Due::NextBatch), Got::Batch(batch), _) => {
                self.batch = batch;
                self.complete_round();
            }
            (Some(Due::Names(seat)), Got::Names(new), ViewIndex::Seen(seen)) => {
                seen.add_names(seat, new)?
            }
            (Some(Due::Saved), Got::Saved(lanes), _) => {
                self.saved_lanes = (!lanes.is_empty()).then_some(lanes);
            }
            (Some(Due::Restored), Got::Restored, _) => {}
            (Some(Due::Restored), Got::Lost, _) => self.begin_new_episodes(),
            _ => return Err(FaultKind::Malformed("an answer that was not due".to_owned())),
        }
        Ok(())
    }

    fn complete_round(&mut self) {
        if let Some(scorecard) = &mut self.scorecard {
            scorecard.end_step(&self.batch);
        }
        let played = self.seats.each_mut().map(|seat| seat.played.take());
        let policies = self.pairing.samples_round(self.ticks).then_some(played);
        let steps = self.stepping.take().map(|steps| PlayedSteps {
            rewards: self.batch.rewards.clone(),
            outcomes: self.batch.outcomes.clone(),
            ..steps
        });
        if policies.is_some() || steps.is_some() {
            let lanes = self.pairing.lanes;
            let size = lanes.lanes(self.ticks) as f64 / lanes.most as f64;
            let chance = self.pairing.chance_of_round(self.ticks);
            self.record(Record::Round(Round { policies, size, chance, steps }));
        }
        self.ticks += 1;
    }
}
