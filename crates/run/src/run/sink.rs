//! Where a run's match sends its records.

use std::ops::ControlFlow;

use sparring_agents::BuiltinAgent;
use sparring_arena::{Record, Results, ViewIndex};
use sparring_core::Seat;

use crate::recorder::Recorder;
use crate::results::freeze;
use crate::side_matches::{SideMatches, SideSettings};
use crate::{Control, Error, RecordSink, Session};

pub struct RunSink<'a> {
    pub recorder: Recorder,
    pub side: SideSettings,
    pub builtin: &'a [Option<BuiltinAgent>; 2],
}

impl RunSink<'_> {
    /// The agents that play the results. One that learns nothing plays its own.
    pub fn frozen(&self, results: &Results, views: &ViewIndex) -> [Option<BuiltinAgent>; 2] {
        Seat::BOTH.map(|seat| match &self.builtin[seat] {
            Some(agent) if agent.is_frozen() => Some(agent.clone()),
            _ => freeze(&self.side.game, results, views, seat),
        })
    }
}

impl RecordSink for &mut RunSink<'_> {
    fn record(&mut self, record: Record) -> ControlFlow<()> {
        self.recorder.record(record);
        ControlFlow::Continue(())
    }

    fn note_step(&self) {
        self.recorder.note_step();
    }

    fn is_saved(&self) -> bool {
        self.recorder.is_saved()
    }

    async fn caught_up(&mut self) {
        self.recorder.caught_up().await;
    }

    async fn failed(&self) {
        self.recorder.failed().await;
    }

    async fn pause(
        &mut self,
        mut results: Results,
        views: &ViewIndex,
        session: &mut Session,
        control: &mut Control,
    ) -> Result<(), Error> {
        let frozen = self.frozen(&results, views);
        let mut matches = SideMatches { settings: &self.side, session, control };
        let scores = match matches.against_uniform(&frozen, results.steps).await {
            Err(Error::Interrupted) => [None; 2],
            scores => scores?,
        };
        // Without a table, nothing more is measured from the policies themselves.
        results.answers.iter_mut().flatten().for_each(|answer| answer.probabilities = Vec::new());
        self.recorder.record_scores(Results { networks: [None, None], ..results }, scores);
        Ok(())
    }
}
