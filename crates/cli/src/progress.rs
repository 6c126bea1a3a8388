//! What standard error shows during a run: a bar on a terminal, and a line now and then elsewhere.

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};
use sparring_eval::Metrics;
use sparring_run::{Control, Notice};

use crate::screen::{self, say};
use crate::{signals, words};

/// Without a terminal, the first line comes this soon, and the others this often.
const FIRST_LINE: Duration = Duration::from_millis(1500);
const LINE_EVERY: Duration = Duration::from_secs(10);

/// The bar appears with the first step, and stays until it is cleared.
pub struct ProgressDisplay(Mutex<State>);

struct State {
    bar: Option<ProgressBar>,
    /// Which of several runs it is.
    label: String,
    latest: String,
    next_line: Instant,
}

impl ProgressDisplay {
    /// A display, and the `Control` through which runs report to it.
    pub fn with_control() -> (Arc<ProgressDisplay>, Control) {
        let progress = Arc::new(ProgressDisplay(Mutex::new(State {
            bar: None,
            label: String::new(),
            latest: String::new(),
            next_line: Instant::now() + FIRST_LINE,
        })));
        let observer = progress.clone();
        (progress, signals::control(move |notice| observer.show(notice)))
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
                state.bar.take().inspect(ProgressBar::finish_and_clear);
                let steps = words::count(steps);
                say(&format!(
                    "The policies are saved. Estimating a lower bound on their NashConv, in about \
                     {steps} more steps, split over several matches."
                ));
            }
            Notice::Note(note) => say(&words::name(note)),
            Notice::Progress { steps, total } => state.advance(steps, total),
            Notice::Measured(metrics) => {
                state.latest = headline(metrics).unwrap_or(state.latest.clone());
            }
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
        if screen::is_terminal() {
            let bar = self.bar.get_or_insert_with(|| screen::show(new_bar(steps, total)));
            bar.set_length(total);
            bar.set_position(steps);
            bar.set_message(text);
        } else if Instant::now() >= self.next_line {
            self.next_line = Instant::now() + LINE_EVERY;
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

fn headline(metrics: &Metrics) -> Option<String> {
    if let Some(regret) = &metrics.regret {
        return Some(format!("regret about {}", words::figure(regret.regret_low?)));
    }
    if let Some(nash_conv) = metrics.nash_conv {
        return Some(format!("NashConv {}", words::figure(nash_conv)));
    }
    let scores = metrics.scores.against_uniform.iter().flatten().map(|s| words::margin(s.estimate));
    let scores = scores.reduce(|one, two| format!("{one} and {two}"))?;
    Some(format!("against uniform play about {scores}"))
}
