//! What standard error shows during a run: a bar on a terminal, and a line now and then elsewhere.

use std::io::{self, Write};
use std::net::SocketAddr;
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{MultiProgress, ProgressBar, ProgressStyle};
use sparring_eval::Metrics;
use sparring_run::{Control, Notice};

use crate::{signals, words};

const LINE_EVERY: Duration = Duration::from_secs(10);

/// The bars on the screen, which anything else that is printed must step around.
static SCREEN: LazyLock<MultiProgress> = LazyLock::new(MultiProgress::new);

#[derive(Default)]
pub struct LogWriter;

impl Write for LogWriter {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        SCREEN.suspend(|| io::stderr().write_all(line)).map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// A closed standard error is no reason to lose a run.
fn say(text: &str) {
    let _ = LogWriter.write(format!("{text}\n").as_bytes());
}

/// The bar appears with the first step, and stays until it is cleared.
pub struct Progress(Mutex<State>);

struct State {
    bar: Option<ProgressBar>,
    /// Which of several runs it is.
    label: String,
    latest: String,
    last_line: Instant,
}

impl Progress {
    /// With the control of the runs that it shows.
    pub fn with_control() -> io::Result<(Arc<Progress>, Control)> {
        let progress = Arc::new(Progress(Mutex::new(State {
            bar: None,
            label: String::new(),
            latest: String::new(),
            last_line: Instant::now(),
        })));
        let observer = progress.clone();
        Ok((progress, signals::control(move |notice| observer.show(notice))?))
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Moves on to one of several runs.
    pub fn begin(&self, label: &str) {
        let mut state = self.state();
        (state.label, state.latest) = (format!(" {label}"), String::new());
    }

    fn show(&self, notice: Notice) {
        let mut state = self.state();
        match notice {
            Notice::AwaitingAgent { seat, address, tls, token } => {
                let number = seat.number();
                let token =
                    token.map_or(format!("$SPARRING_TOKEN_{number}"), |t| t.reveal().into());
                let dial = dial_options(address, tls);
                say(&format!(
                    "Waiting for {seat} on {address}. Take it with any agent, such as:\n  \
                     SPARRING_TOKEN={token} sparring play fsp --seat {number} {dial}"
                ));
            }
            Notice::AwaitingWorkers { count, address, tls, token } => {
                let token = token.map_or("$SPARRING_TOKEN_WORKERS", |token| token.reveal());
                let (plural, dial) =
                    (if count == 1 { "" } else { "s" }, dial_options(address, tls));
                say(&format!(
                    "Waiting for {count} worker{plural} on {address}. Start any simulator, such as:\n  \
                     SPARRING_TOKEN={token} python -m sparring openspiel tic_tac_toe {dial}"
                ));
            }
            Notice::Estimating { steps } => {
                state.label = " for the estimate".to_owned();
                let steps = words::count(steps);
                say(&format!(
                    "The policies are saved. Estimating a lower bound on their NashConv, in about \
                     {steps} more steps, split over several matches."
                ));
            }
            Notice::Progress { steps, total } => state.advance(steps, total),
            Notice::Measured(metrics) => state.latest = headline(metrics),
        }
    }

    pub fn clear(&self) {
        let bar = self.state().bar.take();
        bar.inspect(ProgressBar::finish_and_clear);
    }
}

impl State {
    fn advance(&mut self, steps: u64, total: u64) {
        let text = format!(
            "{} of {} steps{}  {}",
            words::count(steps),
            words::count(total),
            self.label,
            self.latest
        );
        if !SCREEN.is_hidden() {
            let bar = self.bar.get_or_insert_with(|| SCREEN.add(new_bar(steps, total)));
            bar.set_length(total);
            bar.set_position(steps);
            bar.set_message(text);
        } else if self.last_line.elapsed() >= LINE_EVERY {
            self.last_line = Instant::now();
            say(text.trim_end());
        }
    }
}

/// How a peer reaches a server that listens on `address`.
fn dial_options(address: SocketAddr, tls: bool) -> String {
    let trust = if tls { " --tls-ca CA.pem" } else { "" };
    match address.ip().is_unspecified() {
        true => format!("--connect HOST:{}{trust}", address.port()),
        false => format!("--connect {address}{trust}"),
    }
}

fn new_bar(steps: u64, total: u64) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:24.cyan/dim} {eta:>3} left  {wide_msg}");
    let style = style.expect("the template is valid").progress_chars("━╸─");
    ProgressBar::hidden().with_style(style).with_position(steps.min(total))
}

fn headline(metrics: &Metrics) -> String {
    if let Some(regret) = &metrics.regret {
        let about = |low| format!("regret about {}", words::figure(low));
        return regret.regret_low.map(about).unwrap_or_default();
    }
    metrics.nash_conv.map(|gap| format!("NashConv {}", words::figure(gap))).unwrap_or_default()
}
