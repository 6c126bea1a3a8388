use sparring_core::Seat;
use sparring_core::simulator::{Batch, Exploring, Setup};
use sparring_game::{Game, Table, builtin};

use crate::{exported, load};

fn exported_and_read(game: &Game) -> Game {
    load("game.json", exported(Ok(game.clone()))).unwrap()
}

fn assert_same_game(read: &Table, table: &Table) {
    assert_eq!((read.states(), read.rewards()), (table.states(), table.rewards()));
    assert_eq!((read.discount(), &read.info().actions), (table.discount(), &table.info().actions));
    assert_eq!(read.info().hidden_information, table.info().hidden_information);
    for seat in Seat::BOTH {
        let name = |table: &Table, view| table.view_name(view, seat);
        assert_eq!(read.views(seat), table.views(seat));
        assert!((0..table.views(seat).len()).all(|view| name(read, view) == name(table, view)));
        assert!((0..table.states()).all(|s| read.view_of(s, seat) == table.view_of(s, seat)));
    }
    for state in 0..table.states() {
        assert_eq!(read.state_name(state), table.state_name(state));
        assert!(Seat::BOTH.iter().all(|&seat| read.legal(state, seat) == table.legal(state, seat)));
        for cell in table.cells(state) {
            let ((next, chances), expected) = (read.successors(cell), table.successors(cell));
            assert_eq!(next, expected.0);
            assert!(chances.iter().zip(expected.1).all(|(p, q)| (p - q).abs() < 1e-9));
        }
    }
}

#[test]
fn an_exported_file_is_the_same_game() {
    let names = builtin::catalog().into_iter().map(|game| game.name);
    let specs = names.map(|name| match name {
        "connect-four" => "connect-four:rows=3,cols=3",
        "pig" => "pig:target=12",
        "liars-dice" => "liars-dice:sides=3",
        _ => name,
    });
    for spec in
        specs.chain(["biased-rps:memory=2", "oshi-zumo:min-bid=0,horizon=3", "random:coupling=0.5"])
    {
        let game = Game::load(spec, None).unwrap();
        assert_same_game(exported_and_read(&game).table().unwrap(), game.table().unwrap());
    }
}

#[test]
fn an_exported_game_samples_as_the_built_in_one_does() {
    for (spec, exploring) in [("random:states=20", true), ("leduc-poker", false)] {
        let built_in = Game::load(spec, None).unwrap();
        let exploring = if exploring { Exploring::STANDARD } else { Setup::default().exploring };
        let setup = Setup { lanes: 100, seed: 3, exploring, ..Setup::default() };
        let [one, other] = [exported_and_read(&built_in), built_in].map(|game| {
            let (mut simulator, mut batch) = (game.simulator(), Batch::default());
            simulator.start(&setup, &mut batch).unwrap();
            for _ in 0..5 {
                let [one, two] = batch.now.each_ref().map(|views| {
                    Vec::from_iter(views.masks().map(|legal| legal.actions().last().unwrap()))
                });
                simulator.step([&one, &two], 0, &mut batch).unwrap();
            }
            batch
        });
        assert_eq!(one, other);
    }
}
