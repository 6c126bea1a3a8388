use proptest::prelude::*;
use sparring_core::Mask;
use sparring_core::simulator::{Batch, Exploring, Setup};
use sparring_core::{ActionId, Seat};
use sparring_game::{Game, Table, builtin, check_game};

use crate::{assert_refused, seeded, table};

/// The reward of a joint action, and the names of its successors with their probabilities.
fn step(table: &Table, state: &str, actions: [&str; 2]) -> (f64, Vec<(String, f64)>) {
    let state = (0..table.states()).find(|&s| table.state_name(s) == state).expect(state);
    let id = |seat: Seat| table.info().actions[seat].iter().position(|name| name == actions[seat]);
    let cell =
        table.cell(state, Seat::BOTH.map(|seat| ActionId(id(seat).unwrap() as u16))).unwrap();
    let name = |&next: &u32| match next as usize {
        end if end == table.end() => "end".to_owned(),
        next => table.state_name(next),
    };
    let (successors, chances) = table.successors(cell);
    let mut next: Vec<_> = successors.iter().map(name).zip(chances.iter().copied()).collect();
    next.sort_by(|x, y| x.0.cmp(&y.0));
    (table.rewards()[cell], next)
}

fn surely(reward: f64, next: &str) -> (f64, Vec<(String, f64)>) {
    (reward, vec![(next.to_owned(), 1.0)])
}

#[test]
fn every_game_passes_the_checker() {
    let defaults = builtin::catalog()
        .into_iter()
        .map(|entry| entry.name)
        .filter(|name| !["pig", "connect-four"].contains(name));
    for spec in defaults.chain([
        "connect-four:rows=3,cols=4",
        "connect-four:rows=5,cols=2",
        "pig:target=1",
        "pig:target=20",
        "markov-soccer:rows=2,cols=3",
        "markov-soccer:rows=3,cols=4",
        "markov-soccer:rows=5,cols=5",
        "oshi-zumo:coins=6,size=0,min-bid=0,horizon=9",
        "oshi-zumo:coins=9,min-bid=4",
        "random:states=1",
        "random:states=257,actions=2,coupling=0.01",
        "random:coupling=0",
        "rps:memory=0",
        "biased-rps:memory=3",
        "blotto:coins=3,fields=2,memory=1",
    ]) {
        assert_eq!(check_game(Game::load(spec, None).unwrap().model().clone()), Ok(()), "{spec}");
    }
}

#[test]
fn state_counts_are_those_of_openspiel_and_the_literature() {
    for (spec, states) in [
        ("markov-soccer", 1444),
        ("littman-soccer", 760),
        ("oshi-zumo:coins=10,size=2,min-bid=1", 290),
        ("oshi-zumo:coins=20,size=3,min-bid=1", 1980),
        ("tic-tac-toe", 4520),
        // Edelkamp and Kissmann (2008) count 161,029 positions, of which 26,740 end the game.
        ("connect-four:rows=4,cols=4", 134_289),
        ("blotto:coins=10,fields=3", 1),
        ("biased-rps", 1),
        ("big-match", 3),
        ("kuhn-poker", 24),
        ("leduc-poker", 3780),
        ("liars-dice", 147_456),
        ("random:states=100,actions=5,successors=3,seed=1", 100),
        ("rps:memory=0", 1),
        ("rps:memory=2", 1 + 9 + 81),
    ] {
        assert_eq!(table(spec).states(), states, "{spec}");
    }
}

#[test]
fn in_soccer_the_order_of_the_moves_is_a_coin_toss() {
    let soccer = table("markov-soccer");
    let either = ["a=1,2 b=1,3 ball=a", "a=1,1 b=1,2 ball=b"];
    let mut expected = either.map(|name| (name.to_owned(), 0.5)).to_vec();
    expected.reverse();
    assert_eq!(step(&soccer, "a=1,1 b=1,3 ball=1,2", ["right", "left"]), (0.0, expected));
    assert_eq!(
        step(&soccer, "a=1,1 b=1,2 ball=a", ["right", "stand"]),
        surely(0.0, "a=1,1 b=1,2 ball=b")
    );
    assert_eq!(step(&soccer, "a=1,4 b=3,0 ball=a", ["right", "up"]), surely(1.0, "end"));
    assert_eq!(
        step(&soccer, "a=0,4 b=3,0 ball=a", ["right", "left"]),
        surely(0.0, "a=0,4 b=3,0 ball=a")
    );
    assert_eq!(soccer.draw(0).unwrap(), " ..... \n|..Ob.|\n|.a...|\n ..... ");
}

#[test]
fn a_repeated_game_remembers_its_latest_throws() {
    let game = table("biased-rps:memory=2");
    assert_eq!(game.discount(), 0.9);
    assert_eq!(step(&game, "start", ["rock", "paper"]), surely(-25.0, "rock,paper"));
    assert_eq!(
        step(&game, "rock,paper", ["paper", "paper"]),
        surely(0.0, "rock,paper;paper,paper")
    );
    assert_eq!(
        step(&game, "rock,paper;paper,paper", ["rock", "scissors"]),
        surely(50.0, "paper,paper;rock,scissors")
    );
    assert_eq!(step(&table("rps:memory=0"), "start", ["paper", "rock"]), surely(1.0, "start"));
}

#[test]
fn coupling_scales_what_the_actions_decide() {
    let game = table("random:coupling=0.01");
    for state in 0..game.states() {
        let first = game.cells(state).start;
        let dense = |cell| {
            let (successors, chances) = game.successors(cell);
            let mut dense = vec![0.0; game.states()];
            successors.iter().zip(chances).for_each(|(&next, &p)| dense[next as usize] = p);
            dense
        };
        for cell in game.cells(state) {
            let apart: f64 = dense(cell).iter().zip(dense(first)).map(|(p, q)| (p - q).abs()).sum();
            assert!(apart <= 0.02 + 1e-12);
            assert!((game.rewards()[cell] - game.rewards()[first]).abs() <= 0.02);
        }
    }
    assert_eq!(table("random").transitions(), 100 * 25 * 3);
    assert_ne!(table("random").rewards(), table("random:seed=2").rewards());
}

#[test]
fn the_views_in_which_a_seat_decides_are_as_many_as_in_openspiel() {
    for (spec, views) in [("kuhn-poker", 6), ("leduc-poker", 468), ("liars-dice:sides=6", 12_288)] {
        let table = table(spec);
        assert!(table.info().hidden_information);
        for seat in Seat::BOTH {
            let decides = |legal: &Mask| table.info().actions[seat][legal.nth(0).index()] != "wait";
            assert_eq!(table.views(seat).masks().filter(decides).count(), views, "{spec}");
        }
    }
    assert!(!table("tic-tac-toe").info().hidden_information);
}

#[test]
fn a_wrong_spec_is_answered_with_what_would_be_right() {
    for (spec, discount, cause) in [
        ("soccer", None, "the built-in games are markov-soccer, littman-soccer"),
        ("pig:goal=5", None, "its parameters are target"),
        ("tic-tac-toe:memory=1", None, "it takes none"),
        ("rps:memory=40", None, "from 0 to 20"),
        ("blotto:coins=100,fields=5", None, "more than 4096 ways"),
        ("rps", Some(1.5), "from 0 to 1"),
        ("rps", Some(f64::NAN), "from 0 to 1"),
        ("big-match", Some(1.0), "a discount of 1 is refused"),
        ("rps:memory=1", Some(1.0), "a discount of 1 is refused"),
        ("random:states=1000000000", Some(1.0), "too large to check"),
    ] {
        assert_refused(Game::load(spec, discount), cause);
    }
}

#[test]
fn the_largest_games_load_at_once_and_can_be_played() {
    for spec in [
        "markov-soccer:rows=1000,cols=1000",
        "oshi-zumo:coins=4095,size=1000,min-bid=0",
        "pig:target=10000",
        "liars-dice:sides=20",
        "random:states=1000000000000,actions=4096,successors=100,coupling=0.5",
        "rps:memory=20",
        "blotto:coins=20,memory=4",
    ] {
        let game = Game::load(spec, None).unwrap();
        assert_refused(game.table().map(|_| ()), "too large to enumerate");
        let setup = Setup {
            lanes: 8,
            seed: 1,
            exploring: Exploring::STANDARD,
            features: [true; 2],
            ..Setup::default()
        };
        let mut simulator = game.simulator();
        let mut batch = Batch::default();
        simulator.start(&setup, &mut batch).unwrap();
        assert!(batch.now[0].keys.iter().any(|&key| key != batch.now[0].keys[0]), "{spec}");
        for _ in 0..50 {
            let last = |seat: Seat| {
                Vec::from_iter(batch.now[seat].masks().flat_map(|mask| mask.actions().last()))
            };
            let [one, two] = Seat::BOTH.map(last);
            simulator.step([&one, &two], 0, &mut batch).unwrap();
            assert_eq!(simulator.names(Seat::One, &batch.now[0].keys).unwrap().len(), 8);
        }
        assert_refused(simulator.step([&[ActionId(5000); 8]; 2], 0, &mut batch), "not legal");
    }
}

fn small_spec() -> impl Strategy<Value = String> {
    prop_oneof![
        (2..4, 3..6).prop_map(|(rows, cols)| format!("markov-soccer:rows={rows},cols={cols}")),
        (3..8, 0..3, 0..4).prop_map(|(coins, size, bid)| format!(
            "oshi-zumo:coins={coins},size={size},min-bid={bid},horizon=7"
        )),
        (1..9, 1..4, 1..9, 0.0..=1.0).prop_map(|(states, actions, successors, coupling)| format!(
            "random:states={states},actions={actions},successors={successors},coupling={coupling}"
        )),
        (1..12).prop_map(|target| format!("pig:target={target}")),
    ]
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn any_small_parameters_make_a_sound_game(spec in small_spec()) {
        prop_assert_eq!(check_game(Game::load(&spec, None).unwrap().model().clone()), Ok(()));
    }
}

#[test]
fn the_guess_at_one_large_component_agrees_with_the_components() {
    for (spec, recurrent) in [
        ("markov-soccer", true),
        ("random:states=500", true),
        ("pig:target=20", false),
        ("oshi-zumo:coins=10,size=2,min-bid=1", false),
        ("tic-tac-toe", false),
    ] {
        let table = table(spec);
        let largest = table.components().iter().map(<[u32]>::len).max().unwrap();
        assert_eq!([table.is_mostly_recurrent(), 2 * largest > table.states()], [recurrent; 2]);
    }
}
