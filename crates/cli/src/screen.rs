//! Standard error: lines that stay, and below them on a terminal, bars that come and go.

use std::io::{self, Write};
use std::sync::LazyLock;

use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget};

use crate::caller;

static BARS: LazyLock<MultiProgress> = LazyLock::new(|| {
    caller::status_lines().map_or_else(MultiProgress::new, MultiProgress::with_draw_target)
});

/// Writes above the bars.
#[derive(Default)]
pub struct LogWriter;

impl Write for LogWriter {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        BARS.suspend(|| io::stderr().write_all(line)).map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A closed standard error is no reason to lose a run.
pub fn say(text: &str) {
    let _ = LogWriter.write(format!("{text}\n").as_bytes());
}

pub fn is_terminal() -> bool {
    !BARS.is_hidden()
}

pub fn show(bar: ProgressBar) -> ProgressBar {
    BARS.add(bar)
}

/// Takes the bars away for good.
pub fn clear() {
    let _ = BARS.clear();
    BARS.set_draw_target(ProgressDrawTarget::hidden());
}
