//! When a checkpoint is due.

use std::time::{Duration, Instant};

/// Where ticks take this long, each is followed by a checkpoint. An interrupt then need not wait for
/// the tick under way.
const SLOW_TICK: Duration = Duration::from_millis(700);
/// A tick must also take this many times as long as a checkpoint does.
const SLOW_TICK_SHARE: u32 = 10;
/// A large table takes long to save. Play then lasts so many times as long as the last checkpoint did,
/// beyond what is [`CHEAP`].
const PLAY_PER_CHECKPOINT: u32 = 20;
const CHEAP: Duration = Duration::from_secs(1);

pub struct CheckpointTimer {
    every: Duration,
    /// When the last checkpoint was complete, so that slow ones still leave time to play.
    since: Instant,
    /// The ticks since then, and the time spent outside of them.
    ticks: u32,
    paused: Duration,
    /// When the one that is under way was asked for, and how long the last took.
    asked_at: Option<Instant>,
    cost: Duration,
}

impl CheckpointTimer {
    pub fn new(every: Duration) -> CheckpointTimer {
        let (since, paused, cost) = (Instant::now(), Duration::ZERO, Duration::ZERO);
        CheckpointTimer { every, since, ticks: 0, paused, asked_at: None, cost }
    }

    pub fn is_due_after_tick(&mut self) -> bool {
        self.ticks = self.ticks.saturating_add(1);
        let elapsed = self.since.elapsed();
        let tick = elapsed.saturating_sub(self.paused) / self.ticks;
        let every = self.every.max(PLAY_PER_CHECKPOINT * self.cost.saturating_sub(CHEAP));
        let is_due = elapsed >= every || tick >= SLOW_TICK.max(SLOW_TICK_SHARE * self.cost);
        self.asked_at = is_due.then(Instant::now);
        is_due
    }

    pub fn note_checkpoint(&mut self) {
        let cost = self.asked_at.map_or(self.cost, |asked_at| asked_at.elapsed());
        *self = CheckpointTimer { cost, ..CheckpointTimer::new(self.every) };
    }

    /// Notes time that does not count towards the length of a tick.
    pub fn note_pause(&mut self, length: Duration) {
        self.paused += length;
    }
}
