//! `match`, between our own agents. Foreign ones that fail or are slow are tested in `python/tests`.

use serde_json::Value;

use crate::harness::{BINARY, Sandbox, eventually, number};

/// The result without what differs from one folder to another.
fn figures(mut result: Value) -> Value {
    result.as_object_mut().unwrap().remove("folder");
    result
}

fn column(result: &Value, list: &str, key: &str) -> Vec<f64> {
    result[list].as_array().unwrap().iter().map(|row| number(row, key)).collect()
}

#[test]
fn stored_policies_get_exact_means_and_others_an_interval_around_them() {
    let sandbox = Sandbox::new();
    sandbox.json("solve rps --out solved");
    sandbox.write("pennies.csv", ",a,b\na,3,-1\nb,-2,4\n");
    // The first row earns 1 against uniform play, and the first column pays 1/2.
    let exact = &sandbox.json("match pennies.csv fixed:a uniform")["pairs"][0];
    assert_eq!([number(exact, "mean_low"), number(exact, "mean_high")], [0.25; 2]);
    let foreign = format!("'exec:{} play uniform --quiet'", BINARY.display());
    let played =
        &sandbox.json(&format!("match pennies.csv fixed:a {foreign} --games 20k"))["pairs"][0];
    let [low, high] = ["mean_low", "mean_high"].map(|key| number(played, key));
    assert!(low < 0.25 && 0.25 < high && high - low < 0.08, "{played}");

    let folder = &sandbox.json("match rps policy:solved fixed:rock")["pairs"][0];
    assert_eq!(number(folder, "mean"), 0.0);
    sandbox.run("match rps policy:solved/policy-1.json uniform").failed(2, &["seat 1 alone"]);
}

#[test]
fn a_clone_fools_elo_but_not_the_nash_average() {
    let result = Sandbox::new().json("match rps fixed:rock fixed:rock fixed:paper fixed:scissors");
    let elo = column(&result, "agents", "elo");
    assert!(elo[2] > elo[3] + 50.0, "{elo:?}");
    let sixths =
        column(&result, "agents", "nash_weight").into_iter().map(|weight| (600.0 * weight).round());
    assert!(sixths.eq([100.0, 100.0, 200.0, 200.0]), "{result}");
}

#[test]
fn in_a_sheet_of_win_rates_half_is_a_draw() {
    let sandbox = Sandbox::new();
    sandbox.write("rates.csv", ",a,b,c\na,,70,80\nb,30,,60\nc,20,40,\n");
    let pair = &sandbox.json("match rates.csv fixed:a uniform")["pairs"][0];
    assert!(number(pair, "losses") == 0.0 && number(pair, "draws") > 250.0, "{pair}");
    assert_eq!(sandbox.json("run rates.csv --p1 fixed:c --p2 fixed:a --steps 1k")["winner"], 2);
}

#[test]
fn both_seatings_have_the_same_luck() {
    // With both always calling, the cards alone decide. Whoever has the better ones in one seating has
    // the worse in the other.
    for game in ["leduc-poker", "kuhn-poker"] {
        let pair = &Sandbox::new().json(&format!("match {game} fixed:call fixed:call"))["pairs"][0];
        assert!(pair["wins"] == pair["losses"] && number(pair, "wins") > 300.0, "{pair}");
    }
}

#[test]
fn copies_of_a_game_are_no_evidence_and_openings_end_them() {
    let (sandbox, line) = (Sandbox::new(), "match tic-tac-toe equilibrium equilibrium");
    let said = sandbox.run(line).succeeded().stdout;
    assert!(said.contains("are repeats") && said.contains("--openings"), "{said}");
    let pair = &sandbox.json(&format!("{line} --openings 1"))["pairs"][0];
    assert_eq!((number(pair, "games"), number(pair, "counted_games")), (1000.0, 18.0));

    let result = sandbox.json("match rps fixed:paper fixed:rock --sprt 0,10");
    assert!(result["sprt"]["accepted"].is_null() && number(&result["pairs"][0], "games") < 1000.0);
    assert!(number(&result["agents"][0], "elo_low") < 0.0);
}

#[test]
fn the_sequential_test_stops_with_the_right_answer() {
    let sandbox = Sandbox::new();
    for (agents, expected) in [("mcts:simulations=50 uniform", "high"), ("uniform fixed:b2", "low")]
    {
        let result = sandbox.json(&format!("match tic-tac-toe {agents} --sprt -10,10"));
        assert_eq!(result["sprt"]["accepted"], expected);
        assert!(number(&result["pairs"][0], "games") < 1000.0, "{result}");
    }
}

#[test]
fn shards_join_into_the_whole() {
    let (sandbox, line) =
        (Sandbox::new(), "match markov-soccer uniform mcts:simulations=8 fixed:left --games 200");
    let whole = figures(sandbox.json(line));
    for part in 1..=3 {
        assert_eq!(
            sandbox.json(&format!("{line} --shard {part}/3 --out parts/{part}"))["status"],
            "partial"
        );
    }
    assert_eq!(sandbox.json("report parts/1 parts/2 parts/2")["status"], "partial");
    assert_eq!(figures(sandbox.json("report parts --out whole")), whole);
    assert!(sandbox.read("whole/report.html").contains("Cross-play"));

    sandbox.json(&format!("{line} --shard 0/3 --seed 1 --out other"));
    sandbox.run("report parts/1 other").failed(2, &["`seed` is 0 in one and 1 in the other"]);
    sandbox.run(&format!("{line} --out other")).failed(2, &["holds another match"]);
}

#[test]
fn a_match_that_is_killed_resumes_to_the_same_result() {
    let (sandbox, line) =
        (Sandbox::new(), "match connect-four mcts:simulations=60 uniform --games 1000 --lanes 2");
    let whole = figures(sandbox.json(line));
    let log = || std::fs::read(sandbox.path("killed/games.jsonl")).unwrap_or_default();
    let process = sandbox.start(&format!("{line} --out killed"));
    eventually("some blocks", || (log().len() > 10_000).then_some(()));
    drop(process);
    // The last line may be torn.
    sandbox.write("killed/games.jsonl", &log()[..9000]);
    assert_eq!(figures(sandbox.json("resume killed")), whole);
    assert_eq!(figures(sandbox.json(&format!("{line} --out killed"))), whole);
}

#[test]
fn an_agent_that_fails_is_named_and_the_other_pairs_go_on() {
    let result = Sandbox::new().json("match rps uniform broken=exec:false fixed:rock --games 10");
    assert_eq!(column(&result, "pairs", "games"), [0.0, 10.0, 0.0]);
    assert_eq!(column(&result, "agents", "failures"), [0.0, 2.0, 0.0]);
    assert_eq!(result["pairs"][0]["failure"]["agent"], "broken");
    assert!(result["agents"][1]["elo"].is_null() && result["agents"][0]["elo"].is_number());
}

#[test]
fn names_stay_text_in_the_sheets_and_on_the_page() {
    let sandbox = Sandbox::new();
    sandbox
        .json("match rps '=1+1=uniform' '<b>a,\"b=fixed:rock' 007=fixed:paper --games 2 --out out");
    let names =
        Vec::from_iter(sandbox.read("out/agents.csv").lines().map(|line| line[..5].to_owned()));
    assert_eq!(names, ["name,", "'=1+1", "\"'<b>", "'007,"]);
    assert!(!sandbox.read("out/report.html").contains("<b>"));
}

#[test]
fn search_never_loses_a_small_game_and_wins_a_simultaneous_one() {
    let sandbox = Sandbox::new();
    let pair = &sandbox.json("match tic-tac-toe mcts:simulations=20000 equilibrium --games 20")["pairs"]
        [0];
    assert_eq!(number(pair, "draws"), 20.0);
    for game in ["markov-soccer", "pig"] {
        let pair = &sandbox.json(&format!("match {game} mcts:simulations=100 uniform --games 100"))
            ["pairs"][0];
        assert!(number(pair, "mean_low") > 0.1, "{pair}");
    }
    sandbox.run("match kuhn-poker mcts uniform").failed(2, &["hidden information"]);
}

#[test]
fn a_person_sees_the_board_and_is_asked_again_after_a_slip() {
    let sandbox = Sandbox::new();
    sandbox.write("moves", "7\n3\n3\n3\n3\n3\n3\n3\n");
    let script = format!("{} match connect-four human fixed:0 --json < moves", BINARY.display());
    let ended = std::process::Command::new("sh")
        .args(["-c", &script])
        .current_dir(sandbox.path(""))
        .output()
        .unwrap();
    let (result, shown): (Value, _) =
        (serde_json::from_slice(&ended.stdout).unwrap(), String::from_utf8_lossy(&ended.stderr));
    assert_eq!(
        ["wins", "losses"].map(|key| number(&result["pairs"][0], key)),
        [1.0, 1.0],
        "{shown}"
    );
    assert!(shown.contains("`7` is not a legal move") && shown.contains("o..x..."), "{shown}");
    // In the second game the opponent wins, after a third `o` that no prompt has shown.
    let last_board = "x..o...\nx..o...\nx..o...\nYour opponent played 0.\nThe game is over";
    assert!(shown.contains(last_board), "{shown}");
}

#[test]
fn a_run_says_who_won() {
    let sandbox = Sandbox::new();
    for (agents, basis) in
        [("uniform --p2 equilibrium", "exact value"), ("uniform --p2 mcts:simulations=50", "won")]
    {
        let said =
            sandbox.run(&format!("run tic-tac-toe --p1 {agents} --steps 5k")).succeeded().stdout;
        assert!(
            said.lines().any(|line| line.starts_with("Winner      seat 2") && line.contains(basis)),
            "{said}"
        );
    }
}

#[test]
fn two_learners_near_the_equilibrium_of_a_symmetric_game_have_no_winner() {
    let summary = Sandbox::new().json("run markov-soccer --p2 fsp:model=table --steps 1M");
    assert!(number(&summary, "value") != 0.0 && summary.get("winner").is_none(), "{summary}");
}
