//! Finding and signalling the processes that a test has started.

use std::fs;

use crate::harness::{Process, eventually};

#[allow(unsafe_code)]
pub fn signal(id: u32, signal: libc::c_int) {
    // SAFETY: a system call without pointers.
    assert_eq!(unsafe { libc::kill(id as libc::pid_t, signal) }, 0);
}

/// Under `nohup` the tests' own children would inherit that hang-ups are ignored.
#[allow(unsafe_code)]
pub fn heed_hang_ups() {
    // SAFETY: a system call without pointers.
    unsafe { libc::signal(libc::SIGHUP, libc::SIG_DFL) };
}

/// The state letter and the parent of a process that exists.
fn status(id: u32) -> Option<(String, u32)> {
    let stat = fs::read_to_string(format!("/proc/{id}/stat")).ok()?;
    let mut fields = stat.rsplit_once(')')?.1.split_whitespace();
    Some((fields.next()?.to_owned(), fields.next()?.parse().ok()?))
}

pub fn is_running(id: u32) -> bool {
    status(id).is_some_and(|(state, _)| state != "Z")
}

/// The processes that a server has started for seat 1 and for seat 2.
pub fn players(server: &Process) -> [u32; 2] {
    [1, 2].map(|seat| {
        let holds_seat = |id: &u32| {
            let environment = fs::read(format!("/proc/{id}/environ")).unwrap_or_default();
            String::from_utf8_lossy(&environment).contains(&format!("SPARRING_SEAT={seat}"))
        };
        eventually("a player's process", || {
            let entries = fs::read_dir("/proc").unwrap().flatten();
            let ids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
            ids.filter(|&id| status(id).is_some_and(|(_, parent)| parent == server.id()))
                .find(holds_seat)
        })
    })
}
