//! How the program around a run hears of it, and interrupts it.

use std::future::pending;
use std::net::SocketAddr;
use std::sync::Arc;

use sparring_core::Seat;
use sparring_eval::Metrics;
use sparring_wire::Token;
use tokio::sync::mpsc;

use crate::{Error, FolderError, RunFolder};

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

pub(crate) type Observer = Arc<dyn Fn(Notice) + Send + Sync>;

/// Keeps the files that present a run, such as its page, in step with the rest of its folder.
pub trait Publisher: Send + Sync {
    /// The run has gone back to a checkpoint, or to its beginning, and has `kept` these evaluations.
    fn restart_curves(&self, folder: &RunFolder, kept: &[Metrics]) -> Result<(), FolderError>;

    fn extend_curves(&self, folder: &RunFolder, metrics: &Metrics) -> Result<(), FolderError>;

    fn refresh_page(&self, folder: &RunFolder) -> Result<(), FolderError>;
}

/// It serves runs one at a time. Play is in lock-step, so a tokio runtime with one thread is the
/// fastest for them.
pub struct Control {
    pub(crate) observer: Observer,
    pub(crate) publisher: Arc<dyn Publisher>,
    interrupts: mpsc::UnboundedReceiver<()>,
    interrupted: bool,
}

/// The first interrupt ends the current run in order, and the second at once.
#[derive(Clone)]
pub struct Interrupter(mpsc::UnboundedSender<()>);

impl Interrupter {
    pub fn interrupt(&self) {
        let _ = self.0.send(());
    }
}

impl Control {
    pub fn new(
        observer: impl Fn(Notice) + Send + Sync + 'static,
        publisher: impl Publisher + 'static,
    ) -> (Control, Interrupter) {
        let (sender, interrupts) = mpsc::unbounded_channel();
        let (observer, publisher) = (Arc::new(observer), Arc::new(publisher));
        (Control { observer, publisher, interrupts, interrupted: false }, Interrupter(sender))
    }

    /// Waits for the next interrupt. Cancelling it loses nothing.
    pub(crate) async fn next_interrupt(&mut self) {
        if self.interrupts.recv().await.is_none() {
            pending().await
        }
        self.interrupted = true;
    }

    /// Fails once an interrupt has been seen, even one that came too late to cut a match short.
    pub(crate) fn check_interrupt(&self) -> Result<(), Error> {
        if self.interrupted { Err(Error::Interrupted) } else { Ok(()) }
    }
}
