//! However a run is broken off, it goes on to the same result, and nothing on disk is destroyed.

use std::fs::{self, File};
use std::io::Read;
use std::process::Command;
use std::time::Duration;

use crate::harness::{Process, Sandbox, await_file, eventually, number};
use crate::processes::{heed_hang_ups, is_running, players, signal};

const RUN: &str = "run random:states=40 --lanes 1000 --seed 3";
/// A total that no test reaches, for runs that are to be broken off.
const ENDLESS: &str = "--steps 1e12 --checkpoint-every 1ms";
const STATE: &str = "broken/checkpoint/state";

fn kill(mut server: Process) {
    let children = players(&server);
    signal(server.id(), libc::SIGKILL);
    server.wait();
    eventually("the players to follow", || (!children.into_iter().any(is_running)).then_some(()));
}

/// A total that a run has not reached: its next evaluation point is less than twice its last.
fn beyond_the_checkpoint(sandbox: &Sandbox, run: &str) -> f64 {
    2.0 * sandbox.metrics(run).last().map_or(0.0, |line| number(line, "steps")) + 300_000.0
}

/// Plays the run in `broken` a little further, and compares it with one that never stopped.
fn assert_ends_as_if_unbroken(sandbox: &Sandbox) {
    let total = beyond_the_checkpoint(sandbox, "broken");
    sandbox.json(&format!("resume broken --steps {total}"));
    sandbox.json(&format!("{RUN} --steps {total} --in-process --out whole"));
    assert!(sandbox.policies("broken") == sandbox.policies("whole"));
    let curve = |run| -> Vec<_> {
        let point = |line| (number(line, "steps"), number(line, "nash_conv"));
        sandbox.metrics(run).iter().map(point).collect()
    };
    assert_eq!(curve("broken"), curve("whole"));
}

#[test]
fn an_extended_run_equals_an_unbroken_one() {
    let sandbox = Sandbox::new();
    let first = sandbox.json(&format!("{RUN} --steps 250k --out broken"));
    assert_eq!(sandbox.json("resume broken"), first);
    sandbox.run("resume broken --steps 100k").failed(2, &["250000 steps already"]);
    assert_ends_as_if_unbroken(&sandbox);
}

#[test]
fn a_run_that_is_killed_at_any_moment_ends_as_if_unbroken() {
    let sandbox = Sandbox::new();
    let server = sandbox.start(&format!("{RUN} {ENDLESS} --out broken"));
    await_file(&sandbox.path("broken/config.toml"));
    kill(server);
    for delay in [0, 3, 11, 29] {
        let server = sandbox.start("resume broken");
        sandbox.next_checkpoint("broken");
        std::thread::sleep(Duration::from_millis(delay));
        kill(server);
    }
    assert_ends_as_if_unbroken(&sandbox);
}

#[test]
fn a_kill_in_the_middle_of_a_write_leaves_the_last_checkpoint() {
    let sandbox = Sandbox::new();
    sandbox.json(&format!("{RUN} --steps 200k --checkpoint-every 1ms --out broken"));
    let (before, draft) =
        (fs::read(sandbox.path(STATE)).unwrap(), sandbox.path(&format!("{STATE}.draft")));
    // A pipe holds the writer still, part of the way through.
    assert!(Command::new("mkfifo").arg(&draft).status().unwrap().success());
    let server = sandbox.start("resume broken --steps 1e12");
    let (mut pipe, mut torn) = (File::open(&draft).unwrap(), [0; 1000]);
    pipe.read_exact(&mut torn).unwrap();
    kill(server);
    fs::remove_file(&draft).unwrap();
    fs::write(&draft, torn).unwrap();

    assert!(fs::read(sandbox.path(STATE)).unwrap() == before);
    assert_ends_as_if_unbroken(&sandbox);
}

#[test]
fn an_interrupt_saves_the_run_and_leaves_no_process() {
    heed_hang_ups();
    for interrupt in [libc::SIGINT, libc::SIGTERM, libc::SIGHUP] {
        let sandbox = Sandbox::new();
        let mut server = sandbox.start(&format!("{RUN} --steps 1e12 --out broken --json"));
        await_file(&sandbox.path("broken/metrics.jsonl"));
        let children = players(&server);
        children.into_iter().for_each(|child| signal(child, libc::SIGINT));
        signal(server.id(), interrupt);

        let ended = server.wait().failed(130, &["sparring resume broken"]);
        assert!(ended.stdout.contains("\"interrupted\"") && !children.into_iter().any(is_running));
        assert_ends_as_if_unbroken(&sandbox);
    }
}

#[test]
fn a_full_disk_is_named_and_destroys_nothing() {
    let sandbox = Sandbox::new();
    sandbox.json(&format!("{RUN} --steps 200k --checkpoint-every 1ms --out broken"));
    std::os::unix::fs::symlink("/dev/full", sandbox.path(&format!("{STATE}.draft"))).unwrap();
    sandbox.run("resume broken --steps 1e12").failed(1, &[STATE, "No space left"]);
    assert_ends_as_if_unbroken(&sandbox);
}

#[test]
fn a_second_resume_of_a_live_run_is_refused() {
    let sandbox = Sandbox::new();
    let server = sandbox.start(&format!("{RUN} {ENDLESS} --out broken"));
    sandbox.next_checkpoint("broken");
    sandbox.run("resume broken").failed(2, &["in use"]);
    sandbox.next_checkpoint("broken");
    kill(server);
}

#[test]
fn a_damaged_checkpoint_or_a_changed_game_or_setting_is_refused_and_nothing_is_touched() {
    let sandbox = Sandbox::new();
    sandbox.write("game.json", sandbox.run("export biased-rps").stdout);
    sandbox.json("run game.json --steps 50k --out broken");
    let names = [
        STATE,
        "broken/inputs/game/game.json",
        "broken/config.toml",
        "broken/metrics.jsonl",
        "broken/policy-1.json",
    ];
    let contents = || names.map(|name| fs::read(sandbox.path(name)).unwrap());
    let whole = contents();
    for (file, wrong, phrase) in [
        (0, whole[0][1..].to_vec(), "damaged"),
        (1, sandbox.read(names[1]).replace("25", "26").into(), "game.json has changed"),
        (2, sandbox.read(names[2]).replace("seed = 0", "seed = 1").into(), "`seed` was 0"),
    ] {
        sandbox.write(names[file], wrong);
        let before = contents();
        for steps in ["", "--steps 100k"] {
            sandbox.run(&format!("resume broken {steps}")).failed(2, &[phrase]);
            assert!(contents() == before, "{phrase}");
        }
        sandbox.write(names[file], &whole[file]);
    }
    assert_eq!(number(&sandbox.json("resume broken --steps 100k"), "steps"), 100_352.0);
    fs::remove_file(sandbox.path(STATE)).unwrap();
    sandbox.run("resume broken").failed(2, &["checkpoint is missing"]);
}

#[test]
fn a_run_folder_resumes_without_the_files_that_it_was_given() {
    let (sandbox, elsewhere) = (Sandbox::new(), Sandbox::new());
    let always = |action| {
        format!(r#"{{"version": 1, "seat": 2, "policy": {{"start": {{"{action}": 1}}}}}}"#)
    };
    sandbox.write("game.json", sandbox.run("export biased-rps").stdout);
    sandbox.write("opponent.json", always("rock"));
    let line = "run game.json --p2 policy:opponent.json --lanes 100";
    sandbox.json(&format!("{line} --steps 20k --out broken"));
    sandbox.json(&format!("{line} --steps 50k --out whole"));

    sandbox.write("opponent.json", always("paper"));
    let same_command = format!("{line} --steps 30k --out broken --resume");
    sandbox.run(&same_command).failed(2, &["opponent.json has changed"]);
    sandbox.run("resume broken --steps 30k").failed(0, &["opponent.json has changed", "own copy"]);

    ["game.json", "opponent.json"].iter().for_each(|f| fs::remove_file(sandbox.path(f)).unwrap());
    fs::rename(sandbox.path("broken"), elsewhere.path("moved")).unwrap();
    elsewhere.json("resume moved --steps 50k");
    elsewhere.json("run --config moved/config.toml --out again");
    for run in ["moved", "again"] {
        assert!(elsewhere.policies(run) == sandbox.policies("whole"), "{run}");
    }
}
