//! What a match asks of its peers, and in which order.

use std::mem::{replace, swap, take};

use sparring_core::{
    Blob, Fault, OpponentAccess, Peer, PolicyKind, Request, Seat, SimulatorRequest, StateAccess,
    views_per_query,
};

use super::{DueFromAgent, DueFromSimulator, Match, Output, Queued};
use crate::evaluation_points::{next_evaluation, next_pause};
use crate::policy_query::PolicyQuery;
use crate::scorecard::Scorecard;
use crate::{MatchResult, MatchState, PlayedSteps, Record, Results, StopReason, ViewIndex};

pub(super) enum Stage {
    /// Put back the lanes and the batch that a checkpoint holds.
    Restore(Box<MatchState>),
    /// List and name the views that the batch shows for the first time.
    ListViews,
    ListViewsOf(Seat),
    /// The boundary between two ticks: decide which stages the next one has.
    Plan,
    SaveLanes,
    SaveAgents,
    RecordCheckpoint,
    AskActions(Turn),
    AskPlayedPolicies(Turn),
    /// With whether the policies are wanted even in a game without a table.
    AskResults(bool),
    RecordResults,
    Step,
    FetchNetworks,
    Pause,
    /// Take the simulator back after a pause.
    Reclaim,
    Finish,
}

/// Both seats act in the first turn, unless one is to see the other's policy before it acts.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Turn {
    First,
    Second,
}

impl Match {
    /// Welcomes the agents and starts the lanes.
    pub(super) fn open(&mut self, mut from: MatchState) {
        // An evaluation that was due in the checkpoint's tick came after it, so it is due again.
        self.schedule_evaluation(self.pairing.lanes.steps(self.ticks.saturating_sub(1)));

        // The old episodes go on only if the simulator and both agents saved their part of them.
        let unbroken = from.simulator.is_some() && from.agents.iter().all(Option::is_some);
        for seat in Seat::BOTH {
            self.tell(seat, Request::Welcome(self.pairing.welcome(seat)));
            if let Some(state) = from.agents[seat].take() {
                self.tell(seat, Request::Restore(state.into_vec()));
            }
        }
        self.start_lanes();
        let first = if unbroken { Stage::Restore(from.into()) } else { Stage::ListViews };
        self.stages.extend([first, Stage::Plan]);
    }

    fn start_lanes(&mut self) {
        let setup = self.pairing.setup(self.ticks);
        self.ask_simulator(DueFromSimulator::FirstBatch, SimulatorRequest::Start(setup));
    }

    pub(super) fn begin(&mut self, stage: Stage) -> Result<(), Fault> {
        match stage {
            Stage::Restore(from) => {
                (*self.batch, self.actions) = (from.batch, from.actions);
                let request = SimulatorRequest::Restore(from.simulator.unwrap_or_default());
                self.ask_simulator(DueFromSimulator::Restored, request);
            }
            Stage::ListViews => self.plan_listing(),
            Stage::ListViewsOf(seat) => self.list_views(seat)?,
            Stage::Plan => self.plan(),
            Stage::SaveLanes => self.ask_simulator(DueFromSimulator::Saved, SimulatorRequest::Save),
            Stage::SaveAgents => self.fetch(Blob::State),
            Stage::RecordCheckpoint => self.record_checkpoint(),
            Stage::AskActions(turn) => self.seats_of(turn).for_each(|seat| self.ask_actions(seat)),
            Stage::AskPlayedPolicies(turn) => {
                self.seats_of(turn).for_each(|seat| self.ask_played_policy(seat));
            }
            Stage::AskResults(whole) => {
                Seat::BOTH.into_iter().for_each(|seat| self.ask_result(seat, whole));
            }
            Stage::RecordResults => {
                let results = self.take_results();
                self.record(Record::Results(results));
            }
            Stage::Step => self.step()?,
            Stage::FetchNetworks => self.fetch(Blob::Network),
            Stage::Pause => {
                let results = self.take_results();
                self.outbox.push_back(Queued::Pause(results));
                self.paused = true;
            }
            Stage::Reclaim => self.reclaim_simulator(),
            Stage::Finish => self.finish(),
        }
        Ok(())
    }

    fn plan(&mut self) {
        use Stage::*;
        let queries = self.pairing.settings.queries;
        self.stop = self.reason_to_stop();
        let checkpoint_due = take(&mut self.checkpoint_due) || self.stop.is_some();
        if checkpoint_due && queries.checkpoints {
            self.stages.extend([SaveLanes, SaveAgents, RecordCheckpoint]);
        }
        if Seat::BOTH.iter().any(|&seat| self.pairing.state_access(seat) == StateAccess::Saved) {
            self.stages.push_back(SaveLanes);
        }
        for turn in [Turn::First, Turn::Second] {
            self.stages.extend([AskActions(turn), AskPlayedPolicies(turn)]);
        }
        if self.stop.is_some() {
            return self.plan_finish();
        }
        if self.steps() >= self.next_evaluation {
            match queries.pauses && self.pairing.table.is_none() && self.steps() >= self.next_pause
            {
                true => {
                    self.stages.extend([AskResults(true), FetchNetworks, SaveLanes, Pause, Reclaim])
                }
                false => self.stages.extend([AskResults(false), RecordResults]),
            }
            self.schedule_evaluation(self.steps());
        }
        self.stages.extend([Step, ListViews, Plan]);
    }

    pub(super) fn plan_finish(&mut self) {
        self.stages.push_back(Stage::AskResults(true));
        self.stages.extend(self.pairing.settings.queries.networks.then_some(Stage::FetchNetworks));
        self.stages.push_back(Stage::Finish);
    }

    /// Puts the lanes back where they were, if the simulator saved them.
    fn reclaim_simulator(&mut self) {
        let Some(lanes) = self.saved_lanes.take() else { return self.begin_new_episodes() };
        let (batch, actions) = (take(&mut *self.batch), take(&mut self.actions));
        let before = MatchState { batch, actions, simulator: Some(lanes), ..MatchState::default() };
        self.start_lanes();
        self.stages.push_front(Stage::Restore(before.into()));
    }

    /// For lanes that could not be put back. Any actions that were chosen for them are not played.
    pub(super) fn begin_new_episodes(&mut self) {
        self.start_lanes();
        self.stages = [Stage::ListViews, Stage::Plan].into();
    }

    fn schedule_evaluation(&mut self, after: u64) {
        let transitions = self.pairing.table.as_ref().map_or(0, |table| table.transitions());
        self.next_evaluation = next_evaluation(after, transitions as u64);
        self.next_pause = next_pause(after);
    }

    fn reason_to_stop(&self) -> Option<StopReason> {
        let settings = &self.pairing.settings;
        let is_scored = self.scorecard.as_ref().is_some_and(Scorecard::is_complete);
        match &self.views {
            _ if self.steps() >= settings.steps || is_scored => Some(StopReason::Finished),
            ViewIndex::Seen(seen) if seen.is_full(settings.max_views) => {
                Some(StopReason::TooManyViews)
            }
            _ => self.stop_requested.then_some(StopReason::Interrupted),
        }
    }

    fn seats_of(&self, turn: Turn) -> impl Iterator<Item = Seat> + use<> {
        let access = self.pairing.profiles.each_ref().map(|profile| profile.opponent_access);
        let waits = move |seat| access[seat] == OpponentAccess::BeforeActing;
        Seat::BOTH.into_iter().filter(move |&seat| waits(seat) == (turn == Turn::Second))
    }

    fn plan_listing(&mut self) {
        if let ViewIndex::Seen(seen) = &self.views
            && self.pairing.lists_views()
        {
            seen.seats_with_lists().for_each(|s| self.stages.push_front(Stage::ListViewsOf(s)));
        }
    }

    fn list_views(&mut self, seat: Seat) -> Result<(), Fault> {
        let ViewIndex::Seen(seen) = &mut self.views else { return Ok(()) };
        let new = seen.add(seat, &self.batch).map_err(|kind| kind.by(Peer::Simulator))?;
        if !new.is_empty() {
            self.ask_simulator(DueFromSimulator::Names(seat), SimulatorRequest::Names(seat, new));
        }
        Ok(())
    }

    fn ask_actions(&mut self, seat: Seat) {
        let untold = self.seats[seat].names_told..self.views.count(seat);
        if self.pairing.profiles[seat].wants_names && !untold.is_empty() {
            self.seats[seat].names_told = untold.end;
            let keys = &self.views.all(seat).keys;
            let names = untold.map(|view| (keys[view], self.views.name(view, seat)));
            self.tell(seat, Request::Names(names.collect()));
        }
        if self.pairing.state_access(seat) != StateAccess::Never {
            self.outbox.push_back(Queued::States(seat));
        }
        self.ask(seat, DueFromAgent::Actions);
    }

    fn ask_played_policy(&mut self, seat: Seat) {
        let recorded = self.stop.is_none() && self.pairing.samples_round(self.ticks);
        if recorded || self.pairing.shows_policy_of(seat) {
            self.query_policy(seat, PolicyKind::Played, self.views.count(seat));
        }
    }

    fn ask_result(&mut self, seat: Seat, whole: bool) {
        // Without a table nothing is measured from a policy, which is only wanted for its file.
        let for_file = whole && !self.pairing.profiles[seat].has_network;
        let views =
            if for_file || self.pairing.table.is_some() { self.views.count(seat) } else { 0 };
        if self.pairing.settings.queries.results[seat] {
            self.query_policy(seat, PolicyKind::Result, views);
        }
    }

    /// Asks about the seat's first `views`, if the agent gives its policy.
    fn query_policy(&mut self, seat: Seat, kind: PolicyKind, views: usize) {
        let profile = &self.pairing.profiles[seat];
        if profile.gives_policy {
            let features = profile.wants_features;
            let per_message = views_per_query(&self.pairing.game, features);
            self.continue_query(seat, PolicyQuery::new(kind, seat, views, features, per_message));
        }
    }

    fn fetch(&mut self, blob: Blob) {
        for seat in Seat::BOTH {
            let profile = &self.pairing.profiles[seat];
            let offered = if blob == Blob::State { profile.saves } else { profile.has_network };
            if offered {
                self.ask(seat, DueFromAgent::Blob(blob));
            }
        }
    }

    fn step(&mut self) -> Result<(), Fault> {
        for seat in Seat::BOTH {
            swap(&mut self.actions[seat], &mut self.seats[seat].chosen);
        }
        self.apply_skips()?;
        if let Some(scorecard) = &mut self.scorecard {
            scorecard.begin_step(&self.batch, &self.actions);
        }
        self.stepping = self.pairing.settings.queries.rounds.steps.then(|| PlayedSteps {
            new_episodes: self.batch.outcomes.is_empty(),
            views: self.batch.now.each_ref().map(|views| views.keys.clone()),
            actions: self.actions.clone(),
            drawings: take(&mut self.batch.drawings),
            ..PlayedSteps::default()
        });
        self.ask_simulator_to_step();
        Ok(())
    }

    fn record_checkpoint(&mut self) {
        let state = MatchState {
            ticks: self.ticks,
            batch: (*self.batch).clone(),
            actions: self.actions.clone(),
            seen: match &self.views {
                ViewIndex::Seen(seen) => (**seen).clone(),
                ViewIndex::Table(_) => Default::default(),
            },
            simulator: self.saved_lanes.take(),
            agents: self.seats.each_mut().map(|seat| seat.saved.take()),
        };
        self.record(Record::Checkpoint(state.into()));
    }

    fn take_results(&mut self) -> Results {
        let answers = self.seats.each_mut().map(|seat| seat.result.take());
        let networks = self.seats.each_mut().map(|seat| seat.network.take());
        Results { steps: self.steps(), answers, networks }
    }

    fn finish(&mut self) {
        let stop = self.stop.expect("the end was planned");
        let interrupted = stop == StopReason::Interrupted;
        for seat in Seat::BOTH {
            self.tell(seat, Request::Finish { steps: self.steps(), interrupted });
        }
        let result = MatchResult {
            stop,
            results: self.take_results(),
            views: replace(&mut self.views, ViewIndex::Seen(Box::default())),
            games: self.scorecard.take().map(|scorecard| scorecard.games).unwrap_or_default(),
        };
        self.outbox.push_back(Queued::Whole(Output::End(result.into())));
    }
}
