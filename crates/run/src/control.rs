//! How the calling program follows a run's progress, and interrupts it.

use std::future::pending;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, Weak};

use sparring_core::Seat;
use sparring_eval::Metrics;
use sparring_wire::Token;
use tokio::sync::mpsc;

use crate::recorder::{Journal, lock};
use crate::{Error, FolderError, RunFolder};

/// What a run tells whoever is watching.
#[derive(Clone, Copy, Debug)]
pub enum Notice<'a> {
    /// A remote seat is open. The token is included only if the server generated it.
    AwaitingAgent { seat: Seat, address: SocketAddr, tls: bool, token: Option<&'a Token> },
    /// The same for the workers of a `remote` game.
    AwaitingWorkers { count: usize, address: SocketAddr, tls: bool, token: Option<&'a Token> },
    /// One line that the user should read before the run, such as how the game was read.
    Note(&'a str),
    /// Many times a second, while the run's own match is on.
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

/// Connects runs to the calling program, one run at a time. Play is in lock-step, so a tokio
/// runtime with one thread is the fastest.
pub struct Control {
    pub(crate) observer: Observer,
    pub(crate) publisher: Arc<dyn Publisher>,
    interrupts: mpsc::UnboundedReceiver<()>,
    interrupted: bool,
    journal: CurrentJournal,
}

/// The journal of the run that is being recorded, if there is one.
type CurrentJournal = Arc<Mutex<Weak<Journal>>>;

/// The first interrupt ends the current run in order, and the second at once.
#[derive(Clone)]
pub struct Interrupter {
    interrupts: mpsc::UnboundedSender<()>,
    journal: CurrentJournal,
}

/// What [`Interrupter::emergency_save`] found.
pub enum EmergencySave {
    /// No run is being played.
    NoRun,
    /// All that was played is now in this folder.
    Saved(PathBuf),
    /// Steps were played since the last checkpoint, and would be lost.
    Unsaved,
}

impl Interrupter {
    pub fn interrupt(&self) {
        let _ = self.interrupts.send(());
    }

    /// Saves the current run from the calling thread, for when the run's thread is too busy to see
    /// an interrupt. Unless the answer is [`EmergencySave::Unsaved`], the process should then exit.
    pub fn emergency_save(&self) -> Result<EmergencySave, Error> {
        let journal = lock(&self.journal).upgrade();
        Ok(match journal {
            None => EmergencySave::NoRun,
            Some(journal) if journal.is_saved() => {
                journal.close().map(|_| EmergencySave::Saved(journal.folder.path().to_owned()))?
            }
            Some(_) => EmergencySave::Unsaved,
        })
    }
}

impl Control {
    pub fn new(
        observer: impl Fn(Notice) + Send + Sync + 'static,
        publisher: impl Publisher + 'static,
    ) -> (Control, Interrupter) {
        let (sender, interrupts) = mpsc::unbounded_channel();
        let (observer, publisher) = (Arc::new(observer), Arc::new(publisher));
        let interrupter = Interrupter { interrupts: sender, journal: Arc::default() };
        let journal = interrupter.journal.clone();
        (Control { observer, publisher, interrupts, interrupted: false, journal }, interrupter)
    }

    pub(crate) fn follow(&self, journal: &Arc<Journal>) {
        *lock(&self.journal) = Arc::downgrade(journal);
    }

    pub(crate) fn note(&self, text: &str) {
        (self.observer)(Notice::Note(text));
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.interrupted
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
