//! Shows what the process is busy with, whenever that takes more than a moment.

use std::io;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use sparring_core::progress::{self, Count, Status};

use crate::{screen, words};

const REFRESH: Duration = Duration::from_millis(100);
/// A phase is shown once it is this old.
const NOTICEABLE: Duration = Duration::from_secs(1);
/// Without a terminal, it then gets a line this often.
const LINE_EVERY: Duration = Duration::from_secs(5);

static SHOWN: Mutex<Option<Shown>> = Mutex::new(None);

struct Shown {
    /// Which phase it is.
    began: Instant,
    spinner: Option<ProgressBar>,
    last_line: Option<Instant>,
}

pub fn show_from_now_on() -> io::Result<()> {
    progress::on_end(refresh);
    let keep_fresh = || loop {
        std::thread::sleep(REFRESH);
        refresh();
    };
    std::thread::Builder::new().name("phases".into()).spawn(keep_fresh).map(drop)
}

fn refresh() {
    let mut shown = SHOWN.lock().unwrap_or_else(PoisonError::into_inner);
    // The oldest phase decides whether a line is shown, and the newest gives its text.
    let phases = progress::current();
    let oldest = phases.first().filter(|oldest| oldest.began.elapsed() >= NOTICEABLE);
    if let Some(over) = shown.take_if(|shown| oldest.is_none_or(|now| now.began != shown.began)) {
        over.spinner.inspect(ProgressBar::finish_and_clear);
    }
    let (Some(oldest), Some(latest)) = (oldest, phases.last()) else { return };
    let shown = shown.get_or_insert(Shown { began: oldest.began, spinner: None, last_line: None });
    if screen::is_terminal() {
        let spinner = shown.spinner.get_or_insert_with(|| screen::show(ProgressBar::new_spinner()));
        spinner.set_message(describe(latest));
        spinner.tick();
    } else if shown.last_line.is_none_or(|last| last.elapsed() >= LINE_EVERY) {
        shown.last_line = Some(Instant::now());
        screen::say(&describe(latest));
    }
}

fn describe(Status { name, began, counts, detail }: &Status) -> String {
    let count = |&Count { done, total, unit }: &Count| match total {
        Some(total) => format!("{} of {} {unit}", words::count(done), words::count(total)),
        None if done == 1 => format!("1 {}", unit.trim_end_matches('s')),
        None => format!("{} {unit}", words::count(done)),
    };
    let detail = detail.map(|(label, figure)| format!("{label} {}", words::margin(figure)));
    let time = format!("{} s", began.elapsed().as_secs());
    let parts = Vec::from_iter(counts.iter().map(count).chain(detail).chain([time]));
    format!("{}: {}", words::name(name), parts.join(", "))
}
