//! What a match asks of its peers, and in which order.

use std::mem::{replace, take};

use sparring_game::Seat;
use sparring_learn::{Feedback, PolicyKind, Tick};

use super::{Insight, Match, Question};
use crate::limits::states_per_question;
use crate::schedule::next_evaluation;
use crate::survey::Survey;
use crate::{
    Blob, Checkpoint, Directory, Ending, Fault, Output, Peer, Record, Request, Results,
    SimulatorRequest, Stop,
};

pub(super) enum Stage {
    /// Put back the lanes and the batch that a checkpoint holds.
    Restore(Box<Checkpoint>),
    /// List and name the states that the batch shows for the first time.
    Enroll,
    /// The boundary between two ticks: decide what the next one holds.
    Plan,
    Save,
    RecordCheckpoint,
    Observe(Turn),
    AskPlayed(Turn),
    AskResults,
    RecordResults,
    Step,
    FetchNetworks,
    Finish(Stop),
}

/// The seats act at once, unless one is to see the other's policy beforehand.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Turn {
    First,
    Second,
}

impl Match {
    /// Welcomes the agents and starts the lanes.
    pub(super) fn open(&mut self, mut from: Checkpoint) {
        self.ticks = from.ticks;
        if let Directory::Census(census) = &mut self.directory {
            **census = take(&mut from.census);
        }
        // The evaluation that was due at the checkpoint came after it, so it is due again.
        self.schedule_evaluation(self.steps().saturating_sub(self.settings.lanes as u64));

        // Episodes go on only if everyone remembers them.
        let unbroken = from.simulator.is_some() && from.agents.iter().all(Option::is_some);
        for seat in Seat::BOTH {
            self.tell(seat, Request::Welcome(self.settings.welcome(seat)));
            if let Some(state) = from.agents[seat].take() {
                self.tell(seat, Request::Restore(state.into_vec()));
            }
        }
        self.ask_simulator(SimulatorRequest::Start(self.settings.setup(self.ticks)));
        let first = if unbroken { Stage::Restore(from.into()) } else { Stage::Enroll };
        self.agenda.extend([first, Stage::Plan]);
    }

    pub(super) fn begin(&mut self, stage: Stage) -> Result<(), Fault> {
        match stage {
            Stage::Restore(from) => {
                (self.batch, self.actions) = (from.batch, from.actions);
                self.ask_simulator(SimulatorRequest::Restore(from.simulator.unwrap_or_default()));
            }
            Stage::Enroll => self.enroll()?,
            Stage::Plan => self.plan(),
            Stage::Save => {
                self.ask_simulator(SimulatorRequest::Save);
                self.fetch(Blob::State);
            }
            Stage::RecordCheckpoint => self.record_checkpoint(),
            Stage::Observe(turn) => self.seats(turn).for_each(|seat| self.observe(seat)),
            Stage::AskPlayed(turn) => self.seats(turn).for_each(|seat| self.ask_played(seat)),
            Stage::AskResults => Seat::BOTH.into_iter().for_each(|seat| self.ask_result(seat)),
            Stage::RecordResults => {
                let results = self.take_results();
                self.record(Record::Results(results));
            }
            Stage::Step => {
                self.actions = self.chairs.each_mut().map(|chair| take(&mut chair.chosen));
                self.ask_simulator(SimulatorRequest::Step(self.actions.clone()));
            }
            Stage::FetchNetworks => self.fetch(Blob::Network),
            Stage::Finish(stop) => self.finish(stop),
        }
        Ok(())
    }

    fn plan(&mut self) {
        use Stage::*;
        self.stop = self.reason_to_stop();
        let due = take(&mut self.checkpoint_due) || self.stop.is_some();
        if due && self.settings.checkpoints {
            self.agenda.extend([Save, RecordCheckpoint]);
        }
        for turn in [Turn::First, Turn::Second] {
            self.agenda.extend([Observe(turn), AskPlayed(turn)]);
        }
        if let Some(stop) = self.stop {
            return self.agenda.extend([AskResults, FetchNetworks, Finish(stop)]);
        }
        if self.steps() >= self.next_evaluation {
            self.schedule_evaluation(self.steps());
            self.agenda.extend([AskResults, RecordResults]);
        }
        self.agenda.extend([Step, Enroll, Plan]);
    }

    fn schedule_evaluation(&mut self, after: u64) {
        let transitions = match &self.directory {
            Directory::Table(table) => table.transitions() as u64,
            Directory::Census(_) => 0,
        };
        self.next_evaluation = next_evaluation(after, transitions);
    }

    fn reason_to_stop(&self) -> Option<Stop> {
        match &self.directory {
            _ if self.steps() >= self.settings.steps => Some(Stop::Finished),
            Directory::Census(census) if census.is_full(self.settings.max_states) => {
                Some(Stop::TooManyStates(self.directory.len()))
            }
            _ => self.interrupted.then_some(Stop::Interrupted),
        }
    }

    fn seats(&self, turn: Turn) -> impl Iterator<Item = Seat> + use<> {
        let insight = self.settings.insight;
        let waits = move |seat| insight[seat] == Insight::Beforehand;
        Seat::BOTH.into_iter().filter(move |&seat| waits(seat) == (turn == Turn::Second))
    }

    fn enroll(&mut self) -> Result<(), Fault> {
        if let Directory::Census(census) = &mut self.directory
            && self.settings.needs_census()
        {
            let new = census.enroll(&self.batch).map_err(|kind| kind.by(Peer::Simulator))?;
            if !new.is_empty() {
                self.ask_simulator(SimulatorRequest::Names(new));
            }
        }
        Ok(())
    }

    fn observe(&mut self, seat: Seat) {
        let untold = self.chairs[seat].names_told..self.directory.len();
        if self.settings.profiles[seat].wants_names && !untold.is_empty() {
            self.chairs[seat].names_told = untold.end;
            self.tell(seat, Request::Names(untold.map(|n| self.directory.entry(n)).collect()));
        }
        let batch = &self.batch;
        let feedback = (!batch.outcomes.is_empty()).then(|| Feedback {
            rewards: batch.rewards.iter().map(|reward| seat.sign() * reward).collect(),
            outcomes: batch.outcomes.clone(),
            opponent: match self.settings.blind {
                true => Vec::new(),
                false => self.actions[seat.other()].clone(),
            },
            cut: batch.cut[seat].clone(),
        });
        let tick = Tick { feedback, now: batch.now[seat].clone(), last: self.stop.is_some() };
        self.ask(seat, Question::Act, Request::Observe(tick));
    }

    fn ask_played(&mut self, seat: Seat) {
        let watched = self.stop.is_none() && self.settings.samples_round(self.ticks);
        if watched || self.settings.insight[seat.other()] != Insight::Never {
            self.survey(seat, PolicyKind::Played, self.directory.len());
        }
    }

    fn ask_result(&mut self, seat: Seat) {
        // Without a table nothing is measured from a policy, which is only wanted for its file.
        let for_file = self.stop.is_some() && !self.settings.profiles[seat].has_network;
        let whole = for_file || matches!(self.directory, Directory::Table(_));
        self.survey(seat, PolicyKind::Result, if whole { self.directory.len() } else { 0 });
    }

    fn survey(&mut self, seat: Seat, kind: PolicyKind, states: usize) {
        let profile = &self.settings.profiles[seat];
        if profile.gives_policy {
            let features = profile.wants_features;
            let per_question = states_per_question(&self.settings.game, features);
            self.continue_survey(seat, Survey::new(kind, seat, states, features, per_question));
        }
    }

    fn fetch(&mut self, blob: Blob) {
        for seat in Seat::BOTH {
            let profile = &self.settings.profiles[seat];
            let offered = if blob == Blob::State { profile.saves } else { profile.has_network };
            if offered {
                self.ask(seat, Question::Blob(blob), Request::Fetch(blob));
            }
        }
    }

    fn record_checkpoint(&mut self) {
        let checkpoint = Checkpoint {
            ticks: self.ticks,
            batch: self.batch.clone(),
            actions: self.actions.clone(),
            census: match &self.directory {
                Directory::Census(census) => (**census).clone(),
                Directory::Table(_) => Default::default(),
            },
            simulator: self.saved_lanes.take(),
            agents: self.chairs.each_mut().map(|chair| chair.state.take().map(Vec::into)),
        };
        self.record(Record::Checkpoint(checkpoint.into()));
    }

    fn take_results(&mut self) -> Results {
        let answers = self.chairs.each_mut().map(|chair| chair.result.take());
        Results { steps: self.steps(), answers }
    }

    fn finish(&mut self, stop: Stop) {
        let interrupted = stop == Stop::Interrupted;
        for seat in Seat::BOTH {
            self.tell(seat, Request::Finish { steps: self.steps(), interrupted });
        }
        let ending = Ending {
            stop,
            results: self.take_results(),
            networks: self.chairs.each_mut().map(|chair| chair.network.take()),
            directory: replace(&mut self.directory, Directory::Census(Box::default())),
        };
        self.outbox.push_back(Output::End(ending.into()));
    }

    pub(super) fn record(&mut self, record: Record) {
        self.outbox.push_back(Output::Record(record));
    }
}
