//! A process that the server starts, and that never outlives it.

use std::ffi::{OsStr, OsString};
use std::fmt::Display;
use std::io;
use std::net::SocketAddr;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use sparring_core::FaultKind;
use sparring_wire::Token;
use tokio::process::Command;

use crate::Error;

/// How long after its stream broke a child's exit status may take to show.
const EXIT_DELAY: Duration = Duration::from_millis(200);

pub(crate) struct Child {
    process: tokio::process::Child,
    /// The child leads a group of its own, which whatever it starts is in too.
    group: libc::pid_t,
}

/// The words of a command line, split as a shell would split them, but with nothing expanded.
pub(crate) fn words(command: &str) -> Result<Vec<OsString>, Error> {
    match shlex::split(command) {
        Some(words) if !words.is_empty() => Ok(words.into_iter().map(OsString::from).collect()),
        _ => Err(Error::Refused(format!("exec:{command}: it is empty, or a quote is not closed"))),
    }
}

/// Refuses a command line whose program is not there to be started.
pub(crate) fn check_command(command: &str) -> Result<(), Error> {
    let program = words(command)?.swap_remove(0);
    which::which(&program).map(drop).map_err(|error| cannot_start(&program, error))
}

fn cannot_start(program: &OsStr, cause: impl Display) -> Error {
    Error::Refused(format!("can't start {}: {cause}", program.display()))
}

/// How to start a peer that is to dial `address`. Of the server's secrets it gets `token` alone.
pub(crate) struct Launch {
    pub words: Vec<OsString>,
    pub address: SocketAddr,
    pub token: Token,
    /// The environment variable that gives its seat or its worker number, and that number.
    pub place: (&'static str, usize),
}

impl Child {
    pub fn spawn(Launch { words, address, token, place }: &Launch) -> Result<Child, Error> {
        let mut command = Command::new(&words[0]);
        for (name, _) in std::env::vars_os() {
            let private = ["SPARRING_TOKEN", "SPARRING_TLS"];
            if private.iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
                command.env_remove(name);
            }
        }
        command
            .args(&words[1..])
            .env("SPARRING_ADDRESS", address.to_string())
            .env("SPARRING_TOKEN", token.reveal())
            .env(place.0, place.1.to_string())
            .stdin(Stdio::null())
            // Standard output is the server's own: with --json it holds one object.
            .stdout(io::stderr())
            .process_group(0);
        tie_to_this_process(&mut command);
        let process = command.spawn().map_err(|error| cannot_start(&words[0], error))?;
        let group = process.id().expect("it has not been waited for") as libc::pid_t;
        Ok(Child { process, group })
    }

    /// Cancelling it loses nothing.
    async fn exit(&mut self) -> io::Result<ExitStatus> {
        self.process.wait().await
    }

    /// Waits for the fault of a child that has yet to connect. Cancelling it loses nothing.
    pub async fn early_exit(&mut self) -> FaultKind {
        let status = self.exit().await.map_or_else(|e| e.to_string(), |s| s.to_string());
        FaultKind::Failed(format!("it exited before it connected ({status})"))
    }

    /// Adds the exit status to a disconnection, if the child has died.
    pub async fn explain(&mut self, fault: FaultKind) -> FaultKind {
        if let FaultKind::Disconnected(_) = fault
            && let Some(status) = self.exit_within(EXIT_DELAY).await
        {
            return FaultKind::Disconnected(format!("its process ended ({status})"));
        }
        fault
    }

    /// How it exited, if it does within `grace`.
    async fn exit_within(&mut self, grace: Duration) -> Option<ExitStatus> {
        tokio::time::timeout(grace, self.exit()).await.ok()?.ok()
    }

    /// Gives it some time to exit by itself, and then kills what is left of its group.
    pub async fn end(mut self, grace: Duration) -> Option<ExitStatus> {
        let status = self.exit_within(grace).await;
        self.kill();
        let _ = self.exit().await;
        status
    }

    #[allow(unsafe_code)]
    pub fn kill(&mut self) {
        // SAFETY: a system call without pointers. The standard library can't signal a group.
        unsafe { libc::killpg(self.group, libc::SIGKILL) };
        // The child itself may have left the group.
        let _ = self.process.start_kill();
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.kill();
    }
}

/// The child ignores Ctrl-C, so that it is still there to give its state for the last checkpoint.
/// On Linux it also dies with the server, even if it is not listening to its stream.
#[allow(unsafe_code)]
fn tie_to_this_process(command: &mut Command) {
    let parent = std::process::id();
    // SAFETY: between fork and exec the closure makes only async-signal-safe system calls, which
    // the standard library has no safe form of.
    unsafe {
        command.pre_exec(move || {
            libc::signal(libc::SIGINT, libc::SIG_IGN);
            // From its own group, a write to the terminal must not stop it.
            libc::signal(libc::SIGTTOU, libc::SIG_IGN);
            #[cfg(target_os = "linux")]
            libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL);
            match std::os::unix::process::parent_id() == parent {
                true => Ok(()),
                false => Err(io::ErrorKind::Interrupted.into()),
            }
        });
    }
}
