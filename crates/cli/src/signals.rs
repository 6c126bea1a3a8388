//! Ctrl-C, SIGTERM, and the loss of the terminal or of the calling Python program.
//!
//! A thread of its own hears them, so that no computation can keep it waiting. Outside a run, they end
//! the process at once. A run is told to stop in order, and is saved from here if it is too busy.

use std::io;
use std::sync::OnceLock;
use std::time::Duration;

use sparring_report::Reports;
use sparring_run::{Control, EmergencySave, Interrupter, Notice};
use tokio::runtime::{Builder, Handle};
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::{sleep, timeout};

use crate::caller;
use crate::exit::{self, Failure};

/// A run's thread is busy if it starts no new task within this time.
const BUSY: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(100);

/// The current command's runs, and the runtime that plays them.
static RUNS: OnceLock<(Interrupter, Handle)> = OnceLock::new();

/// From now on, a signal interrupts the runs of this control.
pub fn control(observer: impl Fn(Notice) + Send + Sync + 'static) -> Control {
    let (control, interrupter) = Control::new(observer, Reports);
    let _ = RUNS.set((interrupter, Handle::current()));
    control
}

pub fn listen() -> io::Result<()> {
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let context = runtime.enter();
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hang_up = (!under_nohup()).then(|| signal(SignalKind::hangup())).transpose()?;
    drop(context);
    let listening = async move {
        for earlier in 0.. {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
                // A closing terminal may send it twice, which does not mean "stop at once".
                Some(()) = async { hang_up.as_mut()?.recv().await }, if earlier == 0 => {}
                () = caller::death(), if earlier == 0 => {}
            }
            let Some((interrupter, runs)) = RUNS.get() else { exit::now(Failure::interrupted()) };
            interrupter.interrupt();
            tokio::spawn(exit_if_busy(interrupter, runs, earlier > 0));
        }
    };
    std::thread::Builder::new()
        .name("signals".into())
        .spawn(move || runtime.block_on(listening))?;
    Ok(())
}

/// Ends the process as soon as the run's thread is busy and nothing would be lost, or the user insists.
async fn exit_if_busy(interrupter: &Interrupter, runs: &Handle, insists: bool) {
    loop {
        let heartbeat = runs.spawn(async {});
        if timeout(BUSY, heartbeat).await.is_err() {
            match interrupter.emergency_save() {
                Ok(EmergencySave::Unsaved) if !insists => {}
                Ok(EmergencySave::Saved(folder)) => {
                    exit::now(Failure::saved().advise_resume(&folder))
                }
                Ok(EmergencySave::NoRun | EmergencySave::Unsaved) => {
                    exit::now(Failure::interrupted())
                }
                Err(error) => exit::now(error.into()),
            }
        }
        sleep(POLL).await;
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
