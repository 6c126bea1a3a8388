//! What the process is busy with, for a program that shows it.
//!
//! Whoever starts work that may take long holds a [`Phase`] for it. The loops inside report how far
//! they are with [`count`], [`add`] and [`detail`], which go to the phase that began last, and do nothing if
//! there is none. No result depends on any of this.

use std::io;
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

/// Those under way, oldest first.
static PHASES: Mutex<Vec<Status>> = Mutex::new(Vec::new());
static ON_END: OnceLock<fn()> = OnceLock::new();

#[derive(Clone, Debug, PartialEq)]
pub struct Status {
    pub name: String,
    pub began: Instant,
    pub counts: Vec<Count>,
    /// Such as the error that is left, with its label.
    pub detail: Option<(&'static str, f64)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Count {
    pub done: u64,
    pub total: Option<u64>,
    /// What is counted, in the plural.
    pub unit: &'static str,
}

impl Status {
    fn count_of(&mut self, unit: &'static str) -> &mut Count {
        match self.counts.iter().position(|count| count.unit == unit) {
            Some(position) => &mut self.counts[position],
            None => self.counts.push_mut(Count { done: 0, total: None, unit }),
        }
    }
}

/// Counts the bytes that pass through a reader or a writer.
pub struct Counted<T>(pub T);

impl<T: io::Read> io::Read for Counted<T> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.read(buffer).inspect(|&bytes| add(bytes, "bytes"))
    }
}

impl<T: io::Write> io::Write for Counted<T> {
    fn write(&mut self, buffer: &[u8]) -> io::Result<usize> {
        self.0.write(buffer).inspect(|&bytes| add(bytes, "bytes"))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// The phase lasts until this is dropped.
#[must_use]
pub struct Phase {
    name: String,
}

impl Phase {
    pub fn begin(name: impl Into<String>) -> Phase {
        let name = name.into();
        let began = Instant::now();
        phases().push(Status { name: name.clone(), began, counts: Vec::new(), detail: None });
        Phase { name }
    }
}

impl Drop for Phase {
    fn drop(&mut self) {
        let mut phases = phases();
        if let Some(position) = phases.iter().rposition(|phase| phase.name == self.name) {
            phases.remove(position);
        }
        drop(phases);
        ON_END.get().inspect(|listener| listener());
    }
}

/// Has `listener` called whenever a phase has ended, so that it can be taken off the screen.
pub fn on_end(listener: fn()) {
    let _ = ON_END.set(listener);
}

pub fn count(done: usize, total: Option<usize>, unit: &'static str) {
    let count = Count { done: done as u64, total: total.map(|total| total as u64), unit };
    update(|status| *status.count_of(unit) = count);
}

/// Counts some `more` of what has no known total.
pub fn add(more: usize, unit: &'static str) {
    update(|status| status.count_of(unit).done += more as u64);
}

pub fn detail(label: &'static str, figure: f64) {
    update(|status| status.detail = Some((label, figure)));
}

/// The phases under way, oldest first.
pub fn current() -> Vec<Status> {
    phases().clone()
}

/// It never waits: the next report will do as well.
fn update(change: impl FnOnce(&mut Status)) {
    if let Ok(mut phases) = PHASES.try_lock() {
        phases.last_mut().map(change);
    }
}

fn phases() -> MutexGuard<'static, Vec<Status>> {
    PHASES.lock().unwrap_or_else(PoisonError::into_inner)
}
