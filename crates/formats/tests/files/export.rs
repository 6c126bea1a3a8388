use sparring_core::simulator::{Batch, Exploring, Setup};
use sparring_core::{ActionId, Seat};
use sparring_game::{Game, Table, builtin};

use crate::{exported, load};

fn exported_and_read(game: &Game) -> Game {
    load("game.json", exported(Ok(game.clone()))).unwrap()
}

fn assert_same_game(read: &Table, table: &Table) {
    assert_eq!((read.states(), read.rewards()), (table.states(), table.rewards()));
    assert_eq!((read.discount(), &read.info().actions), (table.discount(), &table.info().actions));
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
    let specs = names.map(|name| if name == "pig" { "pig:target=12" } else { name });
    for spec in specs.chain(["biased-rps:memory=2", "oshi-zumo:min-bid=0", "random:coupling=0.5"]) {
        let game = Game::load(spec, None).unwrap();
        assert_same_game(exported_and_read(&game).table().unwrap(), game.table().unwrap());
    }
}

#[test]
fn an_exported_game_samples_as_the_built_in_one_does() {
    let built_in = Game::load("random:states=20", None).unwrap();
    let setup = Setup { lanes: 100, seed: 3, exploring: Exploring::STANDARD, ..Setup::default() };
    let [one, other] = [exported_and_read(&built_in), built_in].map(|game| {
        let (mut simulator, mut batch) = (game.simulator(), Batch::default());
        simulator.start(&setup, &mut batch).unwrap();
        simulator.step([&[ActionId(1); 100]; 2], &mut batch).unwrap();
        batch
    });
    assert_eq!(one, other);
}
