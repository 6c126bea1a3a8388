//! Games as their users meet them: by a spec or a file.

mod efg;
mod export;
mod json;
mod labels;
mod limits;
mod long_table;
mod names;
mod nfg;
mod npy;
mod payoff_matrix;
mod policy;
mod spec;
mod views;
mod xlsx;

use std::sync::Arc;

use proptest::test_runner::{Config, RngSeed};
use sparring_formats::{GameSpec, LoadError, LoadedGame};
use sparring_game::{Game, Table};

fn table(spec: &str) -> Arc<Table> {
    Game::load(spec, None).unwrap().table().unwrap().clone()
}

/// Loads `contents` as a file. Its `name` may have parameters after it.
fn load(name: &str, contents: impl AsRef<[u8]>) -> Result<Game, LoadError> {
    load_with_reading(name, contents).map(|loaded| loaded.game)
}

#[track_caller]
fn reading(name: &str, contents: impl AsRef<[u8]>) -> String {
    load_with_reading(name, contents).unwrap().reading.unwrap()
}

fn load_with_reading(name: &str, contents: impl AsRef<[u8]>) -> Result<LoadedGame, LoadError> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name.split(':').next().unwrap()), contents).unwrap();
    GameSpec::from(folder.path().join(name).to_str().unwrap()).load(None)
}

/// The whole game as JSON, for comparing.
#[track_caller]
fn exported(game: Result<Game, LoadError>) -> String {
    let mut json = Vec::new();
    sparring_formats::export(game.unwrap().raw_table().unwrap(), &mut json).unwrap();
    String::from_utf8(json).unwrap()
}

#[track_caller]
fn assert_refused<T: std::fmt::Debug>(result: Result<T, impl ToString>, cause: &str) {
    let message = result.expect_err(cause).to_string();
    assert!(message.contains(cause), "expected: {cause}\n     got: {message}");
    assert!(message.len() < 1000 && !message.contains('\n'), "not one short line: {message}");
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}

/// A valid file in which a few substrings are replaced by some of the `pieces`.
fn damaged(
    valid: &'static str,
    pieces: &'static [&str],
) -> impl proptest::strategy::Strategy<Value = String> {
    use proptest::prelude::*;
    let edit = (any::<prop::sample::Index>(), 0..6usize, prop::sample::select(pieces));
    prop::collection::vec(edit, 1..5).prop_map(move |edits| {
        let mut text: Vec<_> = valid.chars().collect();
        for (place, removed, piece) in edits {
            let start = place.index(text.len() + 1);
            text.splice(start..text.len().min(start + removed), piece.chars());
        }
        String::from_iter(text)
    })
}
