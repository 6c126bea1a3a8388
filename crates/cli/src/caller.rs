//! What the Python package asks of a command that it starts.

use std::io::{self, Write};
use std::os::unix::process::parent_id;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use indicatif::{ProgressDrawTarget, TermLike};

const POLL: Duration = Duration::from_millis(200);
const WIDTH: u16 = 120;
const FRAMES_PER_SECOND: u8 = 5;

/// The process id in `SPARRING_CALLER`, if it is that of this process's parent. Agents inherit the
/// variable, and may run commands of their own.
fn id() -> Option<u32> {
    std::env::var("SPARRING_CALLER").ok()?.parse().ok().filter(|&id| id == parent_id())
}

/// Returns once the caller has died, and never if there is none.
pub async fn death() {
    let Some(id) = id() else { return std::future::pending().await };
    while parent_id() == id {
        tokio::time::sleep(POLL).await;
    }
}

/// Where the progress bars go if the caller draws them, as it must in a notebook.
pub fn status_lines() -> Option<ProgressDrawTarget> {
    id().and(std::env::var_os("SPARRING_STATUS"))?;
    Some(ProgressDrawTarget::term_like_with_hz(Box::<StatusLines>::default(), FRAMES_PER_SECOND))
}

/// Writes each frame to standard error, as one line that begins with a carriage return.
#[derive(Debug, Default)]
struct StatusLines(Mutex<Vec<String>>);

impl TermLike for StatusLines {
    fn width(&self) -> u16 {
        WIDTH
    }

    fn write_str(&self, text: &str) -> io::Result<()> {
        let bar = Some(text.trim().to_owned()).filter(|bar| !bar.is_empty());
        self.0.lock().unwrap_or_else(PoisonError::into_inner).extend(bar);
        Ok(())
    }

    fn write_line(&self, text: &str) -> io::Result<()> {
        self.write_str(text)
    }

    fn flush(&self) -> io::Result<()> {
        let bars = std::mem::take(&mut *self.0.lock().unwrap_or_else(PoisonError::into_inner));
        io::stderr().write_all(format!("\r{}\n", bars.join("  ")).as_bytes())
    }

    fn clear_line(&self) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_up(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_down(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_right(&self, _: usize) -> io::Result<()> {
        Ok(())
    }

    fn move_cursor_left(&self, _: usize) -> io::Result<()> {
        Ok(())
    }
}
