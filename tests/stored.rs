//! Run folders that a release wrote still go on in this one.
//!
//! `stored/N` holds runs whose checkpoints have version N. If one stops resuming, the layout of
//! something saved has changed: that takes a new version and a migration, never new files here.

use std::fs;
use std::path::Path;

use crate::harness::{Sandbox, number};

#[test]
fn a_stored_run_goes_on_as_if_it_had_never_stopped() {
    let entries = |folder: &Path| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("stored");
    let runs = Vec::from_iter(entries(&stored).flat_map(|version| entries(&version)));
    assert!(!runs.is_empty());
    for run in runs {
        let sandbox = Sandbox::new();
        fs::create_dir_all(sandbox.path("old/checkpoint")).unwrap();
        for file in ["config.toml", "metrics.jsonl", "summary.json", "checkpoint/state"] {
            sandbox.write(&format!("old/{file}"), fs::read(run.join(file)).unwrap());
        }
        let unbroken = sandbox.json("run --config old/config.toml --steps 800 --out new");
        let resumed = sandbox.json("resume old --steps 800");

        // A network's last digits depend on the processor.
        let error = number(&resumed, "nash_conv") - number(&unbroken, "nash_conv");
        assert!(error.abs() < 1e-4, "{run:?}: {resumed} against {unbroken}");
    }
}
