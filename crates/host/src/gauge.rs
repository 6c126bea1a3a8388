//! The measurements of a run. They are made on the recorder's thread, beside the match.

mod exact;

use sparring_arena::{Round, Watch};
use sparring_game::Policy;
use sparring_report::Metrics;

use crate::plan::Plan;

/// What the agents would hand in at an evaluation.
pub(crate) struct Standing<'a> {
    /// By the slots of the table, if there is one. `None` for an agent that gives no policy.
    pub policies: [Option<&'a Policy>; 2],
    /// No evaluation follows, unless the run is resumed.
    pub last: bool,
}

pub(crate) trait Gauge: Send {
    /// Adds its figures to an evaluation.
    fn measure(&mut self, standing: &Standing, metrics: &mut Metrics);

    /// What it must be shown of each round.
    fn watch(&self) -> Watch {
        Watch::default()
    }

    fn round(&mut self, _round: &Round) {}

    /// What it has gathered from the rounds so far, for a checkpoint.
    fn save(&self) -> postcard::Result<Vec<u8>> {
        Ok(Vec::new())
    }

    fn restore(&mut self, _saved: &[u8]) -> postcard::Result<()> {
        Ok(())
    }
}

/// The gauges that a run calls for.
pub(crate) fn gauges(plan: &Plan) -> Vec<Box<dyn Gauge>> {
    let mut gauges: Vec<Box<dyn Gauge>> = Vec::new();
    if let Some(table) = plan.table() {
        gauges.push(Box::new(exact::Exact(table.clone())));
    }
    gauges
}

/// All that any of them must be shown.
pub(crate) fn watch(gauges: &[Box<dyn Gauge>]) -> Watch {
    gauges.iter().map(|gauge| gauge.watch()).fold(Watch::default(), |all, one| Watch {
        policies: all.policies.max(one.policies),
        play: all.play || one.play,
    })
}
