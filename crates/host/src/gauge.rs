//! The measurements of a run. They are made on the recorder's thread, beside the match.

mod exact;
mod paper;
mod regret;

use sparring_arena::{AgentSpec, Round, Settings, Watch};
use sparring_game::{Policy, Table};
use sparring_report::Metrics;
use sparring_solve::Evaluation;

use crate::plan::Plan;

/// What the agents would hand in at an evaluation.
pub(crate) struct Standing<'a> {
    /// By the slots of the table, if there is one. `None` for an agent that gives no policy.
    pub policies: [Option<&'a Policy>; 2],
    /// Of the two together, given both and a table.
    pub exact: Option<&'a Evaluation>,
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

/// Turns a figure into 0 if it is only rounding. Whoever shows it has no table to tell that by.
fn noise_filter(table: &Table) -> impl Fn(f64) -> f64 + Copy + use<> {
    let noise = 1e-12 * table.largest_reward();
    move |figure| if figure.abs() < noise { 0.0 } else { figure }
}

/// The gauges that a run calls for.
pub(crate) fn gauges(plan: &Plan, settings: &Settings) -> Vec<Box<dyn Gauge>> {
    let mut gauges: Vec<Box<dyn Gauge>> = Vec::new();
    if let Some(table) = plan.table() {
        gauges.push(Box::new(exact::Exact(table.clone())));
        if let Some(paper) = paper::Paper::new(table, settings) {
            gauges.push(Box::new(paper));
        }
    }
    if let Some(seat) = plan.config.regret {
        let foreign = plan.agents.each_ref().map(|agent| !matches!(agent, AgentSpec::Own(_)));
        gauges.push(Box::new(regret::RegretGauge::new(
            seat,
            plan.table().cloned(),
            settings,
            foreign,
        )));
    }
    gauges
}

/// All that any of them must be shown.
pub(crate) fn watch(gauges: &[Box<dyn Gauge>]) -> Watch {
    gauges.iter().map(|gauge| gauge.watch()).fold(Watch::default(), |all, one| Watch {
        policies: all.policies.max(one.policies),
        play: all.play || one.play,
        whole_episodes: all.whole_episodes || one.whole_episodes,
    })
}
