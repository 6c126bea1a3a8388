//! Learning in games with hidden information.

use std::sync::Arc;

use sparring_agents::{BuiltinAgent, Exploiter};
use sparring_core::simulator::Exploring;
use sparring_core::{PolicyKind, Seat};
use sparring_game::{Policy, Table};
use sparring_solve::{best_response, nash_conv, value};

use crate::games::{Corridor, Goofspiel, HideAndSeek, table_of};
use crate::harness::{HIDDEN, Options, TestMatch, table};

fn learn(table: &Arc<Table>, options: Options, steps: usize) -> [Policy; 2] {
    TestMatch::new(table, options).play(steps / options.lanes).policies(PolicyKind::Result)
}

/// The NashConv that self-play reaches, as a share of uniform play's.
fn share_left(table: &Arc<Table>, options: Options, steps: usize) -> f64 {
    let uniform = Seat::BOTH.map(|seat| Policy::uniform(table, seat));
    nash_conv(table, learn(table, options, steps).each_ref()) / nash_conv(table, uniform.each_ref())
}

#[test]
fn self_play_finds_the_value_of_kuhn_poker() {
    let kuhn = table("kuhn-poker");
    let policies = learn(&kuhn, HIDDEN, 2_000_000);
    let (value, gap) = (value(&kuhn, policies.each_ref()), nash_conv(&kuhn, policies.each_ref()));
    assert!((value + 1.0 / 18.0).abs() < 0.002 && gap < 0.01, "{value}, {gap}");
}

#[test]
fn a_short_run_nears_an_equilibrium_in_games_of_many_kinds() {
    let goofspiel = |cards, discount| table_of(Goofspiel { cards, discount, unit: 1.0 });
    for (game, table, most) in [
        ("Leduc", table("leduc-poker"), 0.2),
        ("simultaneous moves and rewards along the way", goofspiel(4, 1.0), 0.01),
        ("a discount", goofspiel(4, 0.9), 0.01),
        ("one decision", goofspiel(2, 1.0), 0.01),
        ("a late reward", table_of(Corridor { length: 12 }), 0.02),
    ] {
        let left = share_left(&table, HIDDEN, 1_000_000);
        assert!(left < most, "{game}: {left}");
    }
}

#[test]
fn seats_that_remember_nothing_learn_episodes_that_are_long_endless_or_truncated() {
    for (discount, again, restart) in
        [(1.0, 0.0, 0.0), (1.0, 0.95, 0.0), (0.99, 1.0, 0.0), (0.9, 1.0, 0.1), (0.0, 1.0, 0.0)]
    {
        let table = table_of(HideAndSeek { discount, again });
        let exploring = Exploring { restart, ..HIDDEN.exploring };
        let [hider, seeker] = learn(&table, Options { exploring, ..HIDDEN }, 1_000_000);
        let doors = [hider.at(&table, 0)[0], seeker.at(&table, 1)[0]];
        // Without a future the hider has nothing to lose, and stays uniform.
        let best = if discount > 0.0 { [0.75, 0.75] } else { [0.5, 0.0] };
        let near = doors.iter().zip(best).all(|(door, best)| (door - best).abs() < 0.03);
        assert!(near, "{discount}, {again}, {restart}: {doors:?}");
    }
}

#[test]
fn the_unit_of_the_rewards_changes_no_policy() {
    let with = |unit| learn(&table_of(Goofspiel { cards: 4, discount: 1.0, unit }), HIDDEN, 20_000);
    for exponent in [-40, 40] {
        assert_eq!(with(2f64.powi(exponent)), with(1.0));
    }
}

#[test]
fn what_a_waiting_seat_sees_changes_nothing() {
    let leduc = table("leduc-poker");
    for agent in ["fsp", "q-learning"] {
        let options = Options { agents: [agent; 2], ..HIDDEN };
        let blank = Options { blank_waiting: true, ..options };
        assert!(learn(&leduc, options, 50_000) == learn(&leduc, blank, 50_000), "{agent}");
    }
}

#[test]
fn wait_and_caution_still_learn() {
    for agent in ["fsp:wait=1", "fsp:wait=200", "fsp:caution=1"] {
        let options = Options { agents: [agent; 2], lanes: 8, ..HIDDEN };
        let left = share_left(&table("kuhn-poker"), options, 200_000);
        assert!(left < 0.2, "{agent}: {left}");
    }
}

#[test]
fn the_exploiter_and_q_learning_find_most_of_the_best_response_to_uniform_play() {
    let leduc = table("leduc-poker");
    for seat in Seat::BOTH {
        let uniform = Policy::uniform(&leduc, seat.other());
        let best = best_response(&leduc, &uniform).value;
        for agent in [None, Some("q-learning")] {
            let agents = seat.arrange(agent.unwrap_or("uniform"), "uniform");
            let options = Options { agents, blank_waiting: true, ..HIDDEN };
            let mut played = TestMatch::new(&leduc, options);
            if agent.is_none() {
                played.agents[seat] = Box::new(Exploiter::new(&options.welcome(&leduc, seat)));
            }
            let response = played.play(2000).policy(seat, PolicyKind::Result);
            let found = seat.sign() * value(&leduc, seat.arrange(&response, &uniform));
            assert!(found > 0.9 * best, "{agent:?} in {seat}: {found} of {best}");
        }
    }
}

#[test]
fn agents_that_need_the_state_are_refused_with_that_cause() {
    let kuhn = table("kuhn-poker");
    for spec in ["minimax-q", "fsp:critic=exact", "fsp:schedule=theorem", "fsp:lambda=0.1"] {
        let agent: BuiltinAgent = spec.parse().unwrap();
        for rules in [Some(&kuhn.clone().into()), None] {
            let error = agent.check(kuhn.info(), rules, Seat::One, true).unwrap_err();
            assert!(error.0.contains("this game has hidden information"), "{error}");
        }
    }
}
