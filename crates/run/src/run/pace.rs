//! The defaults of a run that has a slow agent.
//!
//! A built-in agent states its speed. A foreign one begins with the usual defaults, so that a fast
//! agent plays the same on any machine. If its first ticks are too slow, it is timed, and the run
//! starts over.

use sparring_arena::Pairing;
use sparring_core::{Info, Pace, Seat, lanes_for_short_run};

use super::Run;
use crate::{Control, Error};

/// About how long a run with a slow agent lasts by default.
const SECONDS: f64 = 60.0;
/// A tick that takes so long is a reason for fewer lanes.
const SLOW_TICK: f64 = 2.0;

/// Present while a slow foreign agent may still make the run start over with fewer lanes.
#[derive(Clone, Copy)]
pub(crate) struct SpeedTrial {
    /// The steps that the user asked for.
    pub steps: Option<u64>,
}

impl Run {
    /// Fills in the steps, if they were left open, for an agent that is known to be slow. It
    /// returns a note for the user.
    pub(super) fn fit_to_known_pace(&mut self) -> Option<String> {
        let (profiles, config) = (self.session.profiles(), &mut self.plan.config);
        let paces = profiles
            .iter()
            .filter_map(|profile| Some((&profile.name, profile.pace?.steps(SECONDS))));
        let (name, steps) =
            paces.min_by_key(|&(_, steps)| steps).filter(|_| config.steps.is_none())?;
        config.steps = Some(steps.min(config.steps_for(true)));
        Some(format!(
            "{name} is slow, so the run has {} steps; --steps sets another number.",
            config.steps()
        ))
    }

    pub(super) fn set_speed_trial(&self, pairing: &mut Pairing) {
        let Some(SpeedTrial { steps }) = self.trial else { return };
        let most = steps.map(|steps| pairing.lanes().most.min(lanes_for_short_run(steps)));
        let slowest = Pace(most.map_or(0.0, |lanes| SLOW_TICK / lanes as f64).max(Pace::SLOW.0));
        pairing
            .set_trial(Seat::BOTH.map(|seat| self.plan.builtin[seat].is_none().then_some(slowest)));
    }

    /// Times an agent that proved too slow, and sets the lanes and the steps to start over with. It
    /// returns a note for the user, unless the agent was slow only to begin.
    pub(super) async fn fit_to_measured_pace(
        &mut self,
        seat: Seat,
        game: &Info,
        control: &mut Control,
    ) -> Result<Option<String>, Error> {
        let (asked, config) =
            (self.trial.take().and_then(|trial| trial.steps), &mut self.plan.config);
        self.folder.forget_checkpoint()?;
        let pace = self.session.measure_pace(control, game, config.lanes.unwrap_or(1)).await?;
        let Some(pace) = pace else { return Ok(None) };
        let steps = asked.unwrap_or(pace.steps(SECONDS).min(config.steps()));
        let most = config.lanes.unwrap_or(usize::MAX).min(lanes_for_short_run(steps));
        let lanes = pace.lanes().min(most).max(config.workers);
        (config.steps, config.lanes) = (Some(steps), Some(lanes));
        self.folder.write_config(config)?;
        Ok(Some(format!(
            "The agent in {seat} takes about {:.1} ms a step, so the run has {lanes} lanes and {steps} \
             steps; --lanes and --steps set others.",
            1e3 * pace.0
        )))
    }
}
