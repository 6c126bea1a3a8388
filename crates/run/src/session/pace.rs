//! Measuring how long slow agents take for a move.

use std::ops::ControlFlow;
use std::time::Instant;

use sparring_arena::MatchSettings;
use sparring_core::progress::Phase;
use sparring_core::{Info, Pace};

use super::{SeatConnection, Session};
use crate::{Control, Error};

/// The ticks of a measurement that warm the agents up, and those that are timed. Both are even,
/// since the seats may take turns.
const WARM_UP: usize = 2;
const TIMED: usize = 4;
/// The seconds that more lanes must add to a tick, to stand out from the noise.
const CLEAR: f64 = 0.05;
const MOST_LANES: usize = 1024;

impl Session {
    /// Times the seated agents, after a match in this many `lanes` was too slow. It returns `None`
    /// if only their start or the fixed cost of a tick is slow. Agents that the server started are
    /// restarted.
    pub(crate) async fn measure_pace(
        &mut self,
        control: &mut Control,
        game: &Info,
        lanes: usize,
    ) -> Result<Option<Pace>, Error> {
        self.discard_pending();
        self.seats.iter_mut().for_each(SeatConnection::kill);
        self.wait_for_peers(control, None).await?;
        let _phase = Phase::begin("Measuring how long a move takes");
        // A remote agent can't be stopped, and must first finish the tick that was too large for it.
        let is_busy = self.seats.iter().any(SeatConnection::is_remote);
        let deadlines = if is_busy { lanes.div_ceil(MOST_LANES) } else { 1 };
        let one = self.time_tick(control, game, 1, deadlines as u32).await?;
        // With more than a second for one lane, it hardly matters what a second lane would add.
        let (mut lanes, mut pace) = (1, (one > 1.0).then_some(Pace(one)));
        while pace.is_none() && lanes < MOST_LANES {
            lanes *= 4;
            let added = self.time_tick(control, game, lanes, 1).await? - one;
            pace = (added > CLEAR).then_some(Pace(added / (lanes - 1) as f64));
        }
        self.seats.iter_mut().for_each(SeatConnection::kill);
        Ok(pace.filter(|&pace| pace > Pace::SLOW))
    }

    /// The seconds of a tick in so many lanes.
    async fn time_tick(
        &mut self,
        control: &mut Control,
        game: &Info,
        lanes: usize,
        deadlines: u32,
    ) -> Result<f64, Error> {
        let settings = MatchSettings {
            deadline: self.config.deadline.saturating_mul(deadlines),
            blind: self.config.blind,
            ..MatchSettings::whole_episodes(((WARM_UP + TIMED) * lanes) as u64, lanes)
        };
        let mut ends = Vec::new();
        let note = |_| {
            ends.push(Instant::now());
            ControlFlow::Continue(())
        };
        self.play(control, self.pair(game, settings)?, None, note).await?;
        control.check_interrupt()?;
        let timed = ends.get(WARM_UP - 1).zip(ends.get(WARM_UP + TIMED - 1));
        Ok(timed.map_or(0.0, |(&first, &last)| (last - first).as_secs_f64() / TIMED as f64))
    }
}
