//! Turning signals into interrupts of a run.

use std::io;

use sparring_report::Reports;
use sparring_run::{Control, Notice};
use tokio::signal::unix::{SignalKind, signal};

/// From now on Ctrl-C, SIGTERM and the loss of the terminal end the current run in order.
pub fn control(observer: impl Fn(Notice) + Send + Sync + 'static) -> io::Result<Control> {
    let (control, interrupter) = Control::new(observer, Reports);
    let mut interrupt = signal(SignalKind::interrupt())?;
    let mut terminate = signal(SignalKind::terminate())?;
    let mut hang_up = (!under_nohup()).then(|| signal(SignalKind::hangup())).transpose()?;
    tokio::spawn(async move {
        for earlier in 0.. {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
                // A closing terminal may send it twice, which does not mean "stop at once".
                Some(()) = async { hang_up.as_mut()?.recv().await }, if earlier == 0 => {}
            }
            interrupter.interrupt();
        }
    });
    Ok(control)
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
