//! Run folders that a release wrote open whole in this one, and learn on by today's rule.
//!
//! `stored/N` holds runs that a release with checkpoints of version N made, each by the command
//! that its `config.toml` gives. If one stops resuming, the layout of something saved has changed.
//! That takes a new version and a conversion, never new files here.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::harness::{BINARY, Sandbox, number};

/// A copy of a stored run, in the folder `run`.
struct Stored {
    original: PathBuf,
    sandbox: Sandbox,
    summary: Value,
}

impl Stored {
    /// The run of that name from every version that has it.
    fn each(name: &str) -> Vec<Stored> {
        let versions = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("stored")).unwrap();
        let paths = versions.map(|version| version.unwrap().path().join(name));
        let runs = Vec::from_iter(paths.filter(|path| path.exists()).map(Stored::copy));
        assert!(!runs.is_empty(), "no run is called {name}");
        runs
    }

    fn copy(original: PathBuf) -> Stored {
        let sandbox = Sandbox::new();
        copy_folder(&original, &sandbox.path("run"));
        let summary = serde_json::from_str(&sandbox.read("run/summary.json")).unwrap();
        Stored { original, sandbox, summary }
    }

    /// Plays at least so many more steps. A stored `exec:` agent is this binary.
    fn extend(&self, more: f64) -> Value {
        let path = BINARY.parent().unwrap().display();
        let total = number(&self.summary, "steps") + more;
        self.sandbox.json(&format!("PATH='{path}' resume run --steps {total}"))
    }
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        match entry.path() {
            folder if folder.is_dir() => copy_folder(&folder, &to.join(entry.file_name())),
            file => drop(fs::copy(file, to.join(entry.file_name())).unwrap()),
        }
    }
}

const SELF_PLAY: [&str; 8] =
    ["sighted", "blind", "many-actions", "theorem", "exact", "classical", "network", "hidden"];
const REGRET: [&str; 2] = ["regret", "foreign"];

#[test]
fn a_stored_run_keeps_its_summary_its_evaluations_and_its_page() {
    for run in SELF_PLAY.into_iter().chain(REGRET).chain(["no-table"]).flat_map(Stored::each) {
        let (sandbox, mut earlier) = (&run.sandbox, run.sandbox.metrics("run"));
        sandbox.run("report run").succeeded();
        let mut unchanged = run.extend(0.0);
        unchanged["folder"] = run.summary["folder"].clone();
        assert_eq!(unchanged, run.summary);

        let extended = run.extend(1.0);
        let [before, after] = [&run.summary, &extended].map(|summary| number(summary, "steps"));
        assert!(before < after && after <= before + 64.0, "{:?}", run.original);
        // The clock goes on from the checkpoint, which is a little older than the summary.
        assert!(number(&extended, "seconds") > 0.5 * number(&run.summary, "seconds"));
        // The last evaluation was made only because the run ended there.
        earlier.pop();
        assert!(sandbox.metrics("run").starts_with(&earlier), "{:?}", run.original);
    }
}

#[test]
fn a_stored_learner_is_at_first_as_good_as_it_was_and_then_gets_better() {
    for run in SELF_PLAY.into_iter().flat_map(Stored::each) {
        let (stored, steps) = (number(&run.summary, "nash_conv"), number(&run.summary, "steps"));
        let [at_first, later] =
            [1.0, 9.0 * steps].map(|more| number(&run.extend(more), "nash_conv"));
        assert!(stored < 0.3 * number(&run.summary, "uniform_nash_conv"), "it had learned");
        assert!(
            at_first < 1.1 * stored && later < stored,
            "{:?}: {at_first}, {later}",
            run.original
        );
    }
}

#[test]
fn a_stored_game_whose_rules_have_changed_stays_the_game_that_it_was() {
    for run in Stored::each("zero-bids") {
        let extended = run.extend(1.0);
        assert_eq!(extended["uniform_nash_conv"], run.summary["uniform_nash_conv"]);
    }
}

#[test]
fn stored_regret_still_counts_the_earlier_rounds() {
    for run in REGRET.into_iter().flat_map(Stored::each) {
        let extended = run.extend(1.0);
        for key in ["mean_value", "regret_low", "regret_high"] {
            let (stored, now) = (number(&run.summary, key), number(&extended, key));
            assert!((now / stored - 1.0).abs() < 0.05, "{:?}: {key} is {now}", run.original);
        }
    }
}

#[test]
fn a_stored_run_without_a_table_keeps_the_views_that_it_has_seen() {
    for run in Stored::each("no-table") {
        let views = || {
            let file: Value = serde_json::from_str(&run.sandbox.policies("run")[0]).unwrap();
            Vec::from_iter(file["policy"].as_object().unwrap().keys().cloned())
        };
        let earlier = views();
        run.extend(100.0);
        let now = views();
        assert!(now.len() > earlier.len() && earlier.iter().all(|view| now.contains(view)));
    }
}

#[test]
fn a_stored_part_of_a_match_keeps_its_result_and_is_played_to_the_end() {
    for stored in Stored::each("match") {
        let found = stored.sandbox.json("report run");
        assert_eq!(
            [&found["pairs"], &found["agents"]],
            [&stored.summary["pairs"], &stored.summary["agents"]]
        );
        stored.sandbox.json("report run --out whole");
        let whole = stored.sandbox.json("resume whole");
        assert_eq!(
            (&whole["status"], number(&whole["pairs"][0], "games")),
            (&"finished".into(), 16.0)
        );
    }
}
