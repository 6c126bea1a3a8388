//! Long work shows itself, and an interrupt waits for none of it and loses nothing.

use crate::harness::{Sandbox, eventually, number};
use crate::processes::signal;

/// An exact evaluation of it takes seconds.
const SLOW_GAME: &str = "markov-soccer:rows=8,cols=11 --discount 0.9999";

#[test]
fn solve_shows_its_progress_and_obeys_an_interrupt() {
    let sandbox = Sandbox::new();
    let mut solving = sandbox.start("solve markov-soccer:rows=20,cols=30 --out exact");
    solving.word_after("Solving: ");
    signal(solving.id(), libc::SIGINT);
    solving.wait().failed(130, &[" states", "Interrupted."]);
    assert!(!sandbox.path("exact").exists());
}

#[test]
fn evaluations_that_an_interrupt_cuts_off_are_made_by_the_resumed_run() {
    let sandbox = Sandbox::new();
    let line = format!("run {SLOW_GAME} --steps 1100k --lanes 4096");
    let mut run = sandbox.start(&format!("{line} --out broken --json"));
    let metrics = sandbox.path("broken/metrics.jsonl");
    eventually("the first evaluation", || metrics.metadata().ok().filter(|file| file.len() > 0));
    signal(run.id(), libc::SIGINT);
    run.wait().failed(130, &["the run is saved", "sparring resume broken"]);
    let (policies, evaluated) = (sandbox.policies("broken"), sandbox.metrics("broken").len());

    let (resumed, whole) =
        (sandbox.json("resume broken"), sandbox.json(&format!("{line} --out whole")));
    assert_eq!(number(&resumed, "nash_conv"), number(&whole, "nash_conv"));
    let curve = |run| Vec::from_iter(sandbox.metrics(run).iter().map(|m| number(m, "nash_conv")));
    assert!(curve("broken") == curve("whole") && evaluated < curve("whole").len());
    assert!(policies[0].contains("\"policy\""));
}
