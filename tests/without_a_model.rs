//! Games that have no table. Those with workers are tested in `python/tests`.

use crate::harness::{Sandbox, number};

#[test]
fn a_game_too_large_for_a_table_gets_a_labelled_lower_bound() {
    // The higher bid always wins, and seat 2 could always win by outbidding it: NashConv is 2.
    let run = "run oshi-zumo:coins=400,size=1 --p1 fixed:2 --p2 fixed:1 --lanes 64 --steps 64";
    let sandbox = Sandbox::new();
    let said = sandbox.run(&format!("{run} --estimate-steps 100k --out run")).succeeded().stdout;
    assert!(said.contains("(an estimate of a lower bound; 95% interval"), "{said}");
    let last = sandbox.metrics("run").pop().unwrap();
    assert!(last["nash_conv"].is_null() && last["value"].is_null());
    assert_eq!(number(&last, "value_estimate"), 1.0);
    assert!((1.0..=2.0).contains(&number(&last, "nash_conv_lower_bound")), "{last}");
}

#[test]
fn a_game_without_a_table_has_a_curve_and_a_sample_episode() {
    // The first higher bid wins. Seat 1 bids all that it has, and seat 2 nothing.
    let run = "run oshi-zumo:coins=400,size=0,min-bid=0 --p1 fixed:400 --p2 fixed:0 --lanes 100";
    let sandbox = Sandbox::new();
    sandbox.json(&format!("{run} --steps 30k --out run"));
    let scored = |line: &&serde_json::Value| line.get("against_uniform_1").is_some();
    let metrics = sandbox.metrics("run");
    let curve = Vec::from_iter(metrics.iter().filter(scored));
    assert!(curve.iter().map(|line| number(line, "steps")).eq([5e3, 1e4, 2e4, 3e4]));
    // Only a tie, in one game of 401, keeps the first bid from deciding.
    for line in curve {
        assert!(
            number(line, "against_uniform_1") > 0.95 && number(line, "against_uniform_2") < -0.95
        );
    }
    let page = sandbox.read("run/report.html");
    for phrase in ["Against uniform play", "A sample episode", "400 |W| 400"] {
        assert!(page.contains(phrase), "{phrase}");
    }
}

#[test]
fn a_run_whose_attackers_find_nothing_does_not_read_as_solved() {
    // The first higher bid wins, so bidding everything can't be beaten.
    let run = "run oshi-zumo:coins=400,size=0,min-bid=0 --p1 fixed:400 --p2 fixed:400 --steps 1k";
    let sandbox = Sandbox::new();
    let said = sandbox.run(&format!("{run} --estimate-steps 20k --out run")).succeeded().stdout;
    assert!(said.contains("inconclusive") && !said.contains("NashConv ≥"), "{said}");
    let (last, page) = (sandbox.metrics("run").pop().unwrap(), sandbox.read("run/report.html"));
    assert!(last["inconclusive"] == true && last["nash_conv_lower_bound"].is_null(), "{last}");
    assert!(page.contains("inconclusive") && !page.contains("at least"));
}

#[test]
fn a_learner_is_scored_against_its_earlier_policies() {
    let sandbox = Sandbox::new();
    sandbox.json("run connect-four --steps 60k --estimate-steps 1 --out run");
    let scores = Vec::from_iter(
        sandbox.metrics("run").iter().filter_map(|line| line["against_earlier"].as_f64()),
    );
    assert!(scores.len() == 4 && scores.iter().sum::<f64>() > 0.0, "{scores:?}");
    assert!(sandbox.read("run/report.html").contains("Against earlier results"));
}

#[test]
fn a_script_is_no_game_file() {
    let ended = Sandbox::new().run("run my_env.py").failed(2, &["exec:python", "my_env:make"]);
    assert_eq!(ended.stderr.lines().count(), 1);
}

#[test]
fn commands_that_need_a_model_refuse_workers() {
    let sandbox = Sandbox::new();
    for line in ["solve remote", "export 'exec:python3 game.py'", "eval remote uniform uniform"] {
        sandbox.run(line).failed(2, &["can only be played"]);
    }
}

#[test]
fn workers_are_for_games_in_other_processes() {
    let sandbox = Sandbox::new();
    sandbox.run("run rps --workers 2").failed(2, &["--workers is for"]);
    sandbox.run("run remote --workers 0").failed(2, &["from 1 to 256"]);
}

#[test]
fn a_worker_that_dies_at_once_is_the_only_one_blamed() {
    let sandbox = Sandbox::new();
    let ended =
        sandbox.run("run exec:false").failed(1, &["worker 1", "exited before it connected"]);
    assert!(!ended.stderr.contains("no server"), "{ended:?}");
}

#[test]
fn agents_in_the_server_that_need_no_list_of_states_play_without_one() {
    let run = "run random:states=100000000 --p1 uniform --p2 fixed:0 --in-process --lanes 8";
    let summary = Sandbox::new().json(&format!("{run} --steps 80 --estimate-steps 0"));
    assert_eq!(number(&summary, "steps"), 80.0);
}
