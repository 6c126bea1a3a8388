use sparring_core::Seat;
use sparring_formats::PolicyFile;
use sparring_game::Policy;

use crate::json::DUEL;
use crate::long_table::SIEGE;
use crate::payoff_matrix::SERVE;
use crate::policy::{POLICY, read};
use crate::{assert_refused, exported, load};

const NFG: &str = r#"NFG 1 R "title" { "" "" } { { "up" } { "left" } } 1 -1"#;

#[test]
fn a_name_beyond_the_limit_is_refused_with_its_place() {
    let (longest, too_long) = ("x".repeat(4096), "x".repeat(4097));
    for (file, contents, name, place) in [
        ("a.csv", SERVE, "kick", "cell A3: the name"),
        ("a.csv", SIEGE, "yard", "cell A7: the name"),
        ("a.csv", SIEGE, "loot", "cell B7: the name"),
        ("a.json", DUEL, "example", "name: the name"),
        ("a.json", DUEL, "aside", "the limit is 4096 at line 5"),
        ("a.json", DUEL, "run", "state `aside`: the name"),
        ("a.nfg", NFG, "title", "line 1: the name"),
        ("a.nfg", NFG, "left", "line 1: the name"),
    ] {
        assert!(load(file, contents.replace(name, &longest)).is_ok(), "{place}");
        assert_refused(load(file, contents.replace(name, &too_long)), place);
    }
    for name in ["example", "aside", "run"] {
        assert_refused(read(POLICY.replace(name, &too_long)), "has 4097 bytes");
    }
}

#[test]
fn the_files_of_a_long_history_can_be_read_back() {
    let game = load("a.csv:memory=32", format!(",{0}\n{0},1", "x".repeat(4096))).unwrap();
    let (table, mut json) = (game.table().unwrap(), Vec::new());
    let policy = Policy::uniform(table, Seat::One);
    PolicyFile::from_policy(table, &policy).write(&mut json).unwrap();
    assert_eq!(read(json).unwrap().to_policy(table, Seat::One), Ok(policy));
    assert!(load("a.json", exported(Ok(game))).is_ok());
}

#[test]
fn a_refusal_quotes_one_short_line_of_the_file() {
    let lines = r"line\n".repeat(700);
    let quoted = format!("\"{lines}\"");
    for (right, cause) in [
        (r#""name""#, "unknown field"),
        ("0.9", "expected f64"),
        (r#""reward""#, "state `duel`: unknown field"),
        (r#""rest""#, "is not a state"),
        ("1", "the file has version"),
    ] {
        assert_refused(load("a.json", DUEL.replacen(right, &quoted, 1)), cause);
    }
    let game = load("a.json", DUEL).unwrap();
    for (name, cause) in [("aside", "the game does not"), ("high", "is not legal")] {
        let policy = read(POLICY.replace(name, &lines)).unwrap();
        assert_refused(policy.to_policy(game.table().unwrap(), Seat::One), cause);
    }
}
