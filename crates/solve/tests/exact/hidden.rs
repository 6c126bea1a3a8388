//! Games with hidden information.

use sparring_solve::evaluate;

use crate::{assert_near, load, uniform};

/// From OpenSpiel 2.0.2: the NashConv of uniform play, and the value.
const GAMES: [(&str, f64, f64); 3] = [
    ("kuhn-poker", 0.9166666667, -1.0 / 18.0),
    ("leduc-poker", 4.7472222222, -0.0856064241),
    ("liars-dice", 1.5614886464, -7.0 / 258.0),
];

#[test]
fn uniform_play_has_the_nash_conv_that_openspiel_gives_it() {
    for (game, nash_conv, _) in GAMES {
        let table = load(game, None);
        assert_near(evaluate(&table, uniform(&table).each_ref()).nash_conv, nash_conv, 1e-9);
    }
}
