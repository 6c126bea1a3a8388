use sparring_formats::GameSpec;

use crate::assert_refused;

#[test]
fn only_paths_are_files_and_every_spec_is_written_as_it_was_given() {
    let files = ["game.json", "games/duel", "payoffs.csv:memory=1"];
    let others = ["rps", "random:coupling=0.5", "soccer", "remote", "exec:python ./game.py --n=1"];
    for text in files.into_iter().chain(others) {
        let spec = GameSpec::from(text);
        assert_eq!((spec.path().is_some(), &*spec.to_string()), (files.contains(&text), text));
    }
}

#[test]
fn a_missing_file_is_named() {
    assert_refused(GameSpec::from("missing.csv").load(None), "missing.csv: no such file");
}
