//! What outlasts a run: who is told of it, and the signals that interrupt it.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use sparring_game::Seat;
use sparring_report::Metrics;
use sparring_wire::Token;
use tokio::signal::unix::{Signal, SignalKind, signal};

use crate::Error;

/// What a run tells whoever is watching.
#[derive(Clone, Copy, Debug)]
pub enum Notice<'a> {
    /// A remote seat is open. Its token is given only if it was made up, so that nobody has it yet.
    AwaitingAgent { seat: Seat, address: SocketAddr, tls: bool, token: Option<&'a Token> },
    /// The same for the workers of a `remote` game.
    AwaitingWorkers { count: usize, address: SocketAddr, tls: bool, token: Option<&'a Token> },
    /// Many times a second, while the match is on.
    Progress { steps: u64, total: u64 },
    /// Play is over, and about that many more steps go into an estimate of its results' quality.
    Estimating { steps: u64 },
    /// From the recorder's thread.
    Measured(&'a Metrics),
}

pub(crate) type Audience = Arc<dyn Fn(Notice) + Send + Sync>;

/// Hosts runs, one at a time. While it exists, Ctrl-C, SIGTERM and the loss of the terminal end the
/// current run in order.
pub struct Host {
    pub(crate) audience: Audience,
    signals: [Signal; 2],
    hang_up: Option<Signal>,
    interrupted: bool,
}

impl Host {
    /// Call it inside a tokio runtime. One thread is the fastest, since play is in lock-step.
    pub fn new(audience: impl Fn(Notice) + Send + Sync + 'static) -> io::Result<Host> {
        let signals = [signal(SignalKind::interrupt())?, signal(SignalKind::terminate())?];
        let hang_up = (!under_nohup()).then(|| signal(SignalKind::hangup())).transpose()?;
        Ok(Host { audience: Arc::new(audience), signals, hang_up, interrupted: false })
    }

    pub(crate) async fn interrupt(&mut self) {
        let [interrupt, terminate] = &mut self.signals;
        tokio::select! {
            _ = interrupt.recv() => {}
            _ = terminate.recv() => {}
            // A closing terminal may send it twice, which is no call to stop at once.
            Some(()) = async { self.hang_up.as_mut()?.recv().await }, if !self.interrupted => {}
        }
        self.interrupted = true;
    }

    /// Fails once an interrupt has been seen, even one that came too late to cut a match short.
    pub(crate) fn carry_on(&self) -> Result<(), Error> {
        if self.interrupted { Err(Error::Interrupted) } else { Ok(()) }
    }
}

/// Whether the process was told to ignore the loss of its terminal.
#[allow(unsafe_code)]
fn under_nohup() -> bool {
    // SAFETY: zeros are a valid `sigaction`, and without a new action the call only fills it in.
    unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut current);
        current.sa_sigaction == libc::SIG_IGN
    }
}
