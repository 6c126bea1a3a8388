//! Every run folder gets a page, and `report` makes pages of whatever is there.

use std::fs;

use crate::harness::{Sandbox, await_file};
use crate::processes::{players, signal};

const PENNIES: &str = ",heads,tails\nheads,3,-1\ntails,-1,1\n";

#[test]
fn a_page_needs_only_the_folder_and_its_command_repeats_the_run() {
    let sandbox = Sandbox::new();
    sandbox.write("my pennies.csv", PENNIES);
    let ended = sandbox.run("run 'my pennies.csv' --steps 300k --seed 5 --blind --out a");
    assert!(ended.succeeded().stdout.contains("a/report.html"));
    let page = sandbox.read("a/report.html");
    // (3·1 − (−1)·(−1)) / (3 + 1 + 1 + 1)
    assert!(page.contains("The equilibrium's is 0.3333.") && page.contains("heads"));

    let command = page.split("<pre class=\"command\">sparring ").nth(1).unwrap();
    let command = command.split_once('<').unwrap().0;
    sandbox.run(&format!("{command} --out b")).succeeded();
    assert_eq!(sandbox.policies("a"), sandbox.policies("b"));

    ["my pennies.csv", "a/report.html"]
        .iter()
        .for_each(|f| fs::remove_file(sandbox.path(f)).unwrap());
    sandbox.run("report a").succeeded();
    assert_eq!(sandbox.read("a/report.html"), page);
}

#[test]
fn a_failed_run_and_a_live_one_have_pages_that_say_so() {
    let sandbox = Sandbox::new();
    let mut failing = sandbox.start("run rps --steps 1e15 --out failed");
    await_file(&sandbox.path("failed/metrics.jsonl"));
    signal(players(&failing)[1], libc::SIGKILL);
    failing.wait().failed(1, &["seat 2"]);
    assert!(sandbox.read("failed/report.html").contains("Failed:"));

    let _waiting = sandbox.serve("rps --out waiting");
    await_file(&sandbox.path("waiting/report.html"));
    assert!(sandbox.read("waiting/report.html").contains("Nothing has been measured"));

    let _live = sandbox.start("run rps --steps 1e15 --in-process --out live");
    await_file(&sandbox.path("live/metrics.jsonl"));
    sandbox.run("report live --out now.html").succeeded();
    assert!(sandbox.read("now.html").contains("Unfinished."));
    sandbox.run("report live failed").succeeded();
}

#[test]
fn a_page_that_cannot_be_written_loses_no_run() {
    let sandbox = Sandbox::new();
    fs::create_dir_all(sandbox.path("a/report.html.draft")).unwrap();
    let ended = sandbox.run("run rps --steps 20k --out a").failed(0, &["report is out of date"]);
    assert!(
        !ended.stdout.contains("report.html")
            && sandbox.read("a/summary.json").contains("finished")
    );
}

#[test]
fn a_comparison_groups_seeds_and_overwrites_nothing_else() {
    let sandbox = Sandbox::new();
    for settings in ["--seed 1", "--seed 2", "--p2 uniform"] {
        sandbox.json(&format!("run biased-rps --steps 50k --in-process {settings}"));
    }
    sandbox.run("report runs runs/biased-rps-1").succeeded();
    sandbox.run("report runs --out curves.svg").succeeded();
    for text in ["comparison.html", "curves.svg"].map(|name| sandbox.read(name)) {
        assert!(text.contains(">p2 = fsp (median of 2)<") && text.contains(">p2 = uniform<"));
    }
    sandbox.run("report runs").succeeded();

    sandbox.write("comparison.html", "mine");
    sandbox.run("report runs").failed(2, &["is not a report"]);
    assert_eq!(sandbox.read("comparison.html"), "mine");
    for file in ["summary.json", "report.html"].map(|name| format!("runs/biased-rps-1/{name}")) {
        let before = sandbox.read(&file);
        sandbox.run(&format!("report runs --out {file}")).failed(2, &["--out"]);
        assert_eq!(sandbox.read(&file), before);
    }
    sandbox.run("report runs/biased-rps-1/checkpoint").failed(2, &["not a run folder"]);
}
