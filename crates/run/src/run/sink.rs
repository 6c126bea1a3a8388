//! Where a run's match sends its records.

use std::ops::ControlFlow;

use sparring_agents::BuiltinAgent;
use sparring_arena::{Record, Results, ViewIndex};
use sparring_core::Info;
use sparring_eval::SideScores;

use crate::estimate::FrozenResults;
use crate::folder::LockedFolder;
use crate::recorder::Recorder;
use crate::{Control, Error, RecordSink, Session};

pub(super) struct RunSink<'a> {
    pub recorder: Recorder,
    pub folder: &'a LockedFolder,
    pub game: &'a Info,
    pub seed: u64,
    pub builtin: &'a [Option<BuiltinAgent>; 2],
}

impl RunSink<'_> {
    pub fn freeze(&self, results: &Results, views: &ViewIndex) -> FrozenResults {
        FrozenResults::new(self.game, self.seed, self.builtin, results, views)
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
        let frozen = self.freeze(&results, views);
        frozen.keep(self.folder)?;
        let scores = match frozen.scores(self.folder, session, control).await {
            Err(Error::Interrupted) => SideScores::default(),
            scores => scores?,
        };
        // Without a table, nothing more is measured from the policies themselves.
        results.answers.iter_mut().flatten().for_each(|answer| answer.probabilities = Vec::new());
        self.recorder.record_scores(Results { networks: [None, None], ..results }, scores);
        Ok(())
    }
}
