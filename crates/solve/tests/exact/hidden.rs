//! Games with hidden information.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::sample::select;
use sparring_core::Rng;
use sparring_game::{ActionId, Game, Info, Intractable, Model, Policy, Seat, Size, Successors};
use sparring_solve::{
    Hindsight, best_response, equilibrium, evaluate, solve, value_against_counts,
};

use crate::hidden_toy::*;
use crate::{assert_near, load, seated, seeded, uniform};

/// From OpenSpiel 2.0.2: the NashConv of uniform play, and the value.
const GAMES: [(&str, f64, f64); 3] = [
    ("kuhn-poker", 0.9166666667, -1.0 / 18.0),
    ("leduc-poker", 4.7472222222, -0.0856064241),
    ("liars-dice", 1.5614886464, -7.0 / 258.0),
];

#[test]
fn the_built_in_games_have_their_known_figures() {
    for (game, nash_conv, value) in GAMES {
        let table = load(game, None);
        assert_near(evaluate(&table, uniform(&table).each_ref()).nash_conv, nash_conv, 1e-9);
        let solution = solve(&table).unwrap();
        assert_eq!(solution.caveat, None);
        assert_near(solution.equilibrium.value, value, 1e-9);
    }
}

#[test]
fn seat_2_plays_the_strategy_that_kuhn_found() {
    let table = load("kuhn-poker", None);
    let [_, policy] = equilibrium(&table).unwrap().policies;
    let mix = |name: &str| {
        let view =
            (0..table.views(Seat::Two).len()).find(|&v| table.view_name(v, Seat::Two) == name);
        &policy.probabilities[table.view_slots(view.unwrap(), Seat::Two)]
    };
    assert_eq!(
        [mix("J raise"), mix("K raise"), mix("Q call")],
        [[1.0, 0.0], [0.0, 1.0], [1.0, 0.0]]
    );
    assert_near(mix("Q raise")[1], 1.0 / 3.0, 1e-9);
    assert_near(mix("J call")[1], 1.0 / 3.0, 1e-9);
}

/// Rewards with many ties, with none at all, at the ends of the floats, and of very mixed sizes.
const REWARDS: [fn(f64) -> f64; 9] = [
    |x| x,
    f64::round,
    |x| (0.55 * x).round(),
    |_| 0.0,
    |_| 1.0,
    |x| 1e100 * x,
    |x| 1e-320 * x,
    |x| 1e6 + x,
    |x| x.signum() * 1e-12f64.powf(x.abs()),
];

proptest! {
    #![proptest_config(seeded(32))]

    #[test]
    fn figures_are_those_of_brute_force(seed: u64, discount in select(&[0.0, 0.6, 1.0])) {
        let (table, rng) = (HiddenToy::small(seed, discount).table(), &mut Rng::new(seed));
        let policies = Seat::BOTH.map(|seat| random_policy(&table, seat, rng));
        let found = evaluate(&table, policies.each_ref());
        let (value, visits) = play_out(&table, policies.each_ref());
        assert_near(found.value, value, 1e-11);
        for (share, count) in found.occupancy.iter().zip(&visits) {
            assert_near(*share, count / visits.iter().sum::<f64>(), 1e-11);
        }
        for seat in Seat::BOTH {
            let opponent = &policies[seat.other()];
            let best = best_against(&table, &[(opponent, 1.0)]);
            assert_near(found.gains[seat], best - seat.sign() * value, 1e-11);
            let response = best_response(&table, opponent).policy;
            assert_near(seat.sign() * play_out(&table, seated(&response, opponent)).0, best, 1e-11);
        }
    }

    #[test]
    fn no_pure_policy_beats_an_equilibrium(seed: u64, discount in select(&[0.6, 1.0])) {
        let table = HiddenToy::small(seed, discount).table();
        let found = equilibrium(&table).unwrap();
        for policy in &found.policies {
            let best = best_against(&table, &[(policy, 1.0)]);
            assert_near(best, -policy.seat.sign() * found.value, 1e-8);
        }
    }

    #[test]
    fn regret_is_exact_against_a_changing_opponent(seed: u64, seat in select(&Seat::BOTH)) {
        let (table, rng) = (HiddenToy::small(seed, 1.0).table(), &mut Rng::new(seed));
        let rounds = [0.125, 0.375, 0.5]
            .map(|weight| (Seat::BOTH.map(|seat| random_policy(&table, seat, rng)), weight));
        let (mut hindsight, mut earned) = (Hindsight::new(&table, seat), 0.0);
        for (policies, weight) in &rounds {
            let saved = hindsight.save();
            hindsight = Hindsight::new(&table, seat);
            hindsight.restore(saved);
            hindsight.add(&table, policies.each_ref(), 8.0 * weight);
            earned += weight * seat.sign() * play_out(&table, policies.each_ref()).0;
        }
        let opponents = rounds.each_ref().map(|(policies, weight)| (&policies[seat.other()], *weight));
        let regret = hindsight.regret(&table).unwrap();
        assert_near(regret.mean_value, earned, 1e-11);
        assert_near(regret.regret_low, best_against(&table, &opponents) - earned, 1e-11);
        prop_assert!(regret.regret_low == regret.regret_high && !regret.sampled);
    }

    #[test]
    fn degenerate_games_and_odd_rewards_are_solved(
        seed: u64,
        discount in select(&[0.1, 0.999, 1.0]),
        kind in 0..REWARDS.len(),
    ) {
        let toy = HiddenToy { seed, discount, reward: REWARDS[kind], actions: 3, signals: &[2, 2, 2] };
        prop_assert_eq!(solve(&toy.table()).unwrap().caveat, None);
    }
}

#[test]
fn the_variance_of_a_counted_value_is_that_of_repeated_samples() {
    let (table, rng) = (load("kuhn-poker", None), &mut Rng::new(0));
    let [own, opponent] = Seat::BOTH.map(|seat| random_policy(&table, seat, rng));
    let truth = play_out(&table, [&own, &opponent]).0;
    let (mut squares, mut claimed) = (0.0, 0.0);
    for _ in 0..1000 {
        let mut counts = vec![0.0; opponent.probabilities.len()];
        for slots in (0..table.views(Seat::Two).len()).map(|v| table.view_slots(v, Seat::Two)) {
            let mix = &opponent.probabilities[slots.clone()];
            (0..100).for_each(|_| counts[slots.start + rng.draw(mix)] += 1.0);
        }
        let (value, variance) = value_against_counts(&table, &own, &counts);
        (squares, claimed) = (squares + (value - truth).powi(2), claimed + variance);
    }
    assert_near(squares / claimed, 1.0, 0.15);
}

/// Only seat 1 decides. Each state has its name, seat 1's view, and for each action a reward and
/// the next state. Seat 2 sees nothing.
struct Solitaire(Vec<(&'static str, &'static str, Vec<Move>)>);
type Move = (f64, Option<usize>);

impl Model for Solitaire {
    type State = usize;

    fn info(&self) -> Info {
        let more = (2..self.0[0].2.len()).map(|action| action.to_string());
        let names = ["left".into(), "right".into()].into_iter().chain(more).collect();
        Info::new("solitaire", 1.0, [names, vec!["wait".into()]], 0)
    }

    fn size(&self) -> Size {
        Size { states: 100.0, transitions: 1e5 }
    }

    fn start(&self) -> Vec<(usize, f64)> {
        vec![(0, 1.0)]
    }

    fn legal(&self, &state: &usize, seat: Seat, out: &mut Vec<ActionId>) {
        out.extend((0..[self.0[state].2.len() as u16, 1][seat]).map(ActionId));
    }

    fn step(&self, &state: &usize, [action, _]: [ActionId; 2], out: &mut Successors<usize>) -> f64 {
        let (reward, next) = self.0[state].2[action.index()];
        out.push((next, 1.0));
        reward
    }

    fn state_name(&self, &state: &usize) -> String {
        self.0[state].0.to_owned()
    }

    fn view(&self, &state: &usize, seat: Seat) -> Option<String> {
        Some([self.0[state].1, ""][seat].to_owned())
    }

    fn features(&self, _: &usize, _: Seat, _: &mut [f32]) {}
}

impl Solitaire {
    fn game(self) -> Game {
        Game::from_model(Arc::new(self), None).unwrap()
    }
}

#[test]
fn a_seat_that_forgets_its_choice_is_named_with_two_histories() {
    let game = Solitaire(vec![
        ("a", "first", vec![(0.0, Some(1)), (0.0, Some(2))]),
        ("b", "second", vec![(1.0, None), (0.0, None)]),
        ("c", "second", vec![(0.0, None), (1.0, None)]),
    ])
    .game();
    assert_eq!(
        game.table().err().unwrap().to_string(),
        "exact figures need perfect recall, and seat 1 forgets what it knew or chose: it has the \
         view \"second\" both after [the start in \"a\", seat 1 plays \"left\", now in \"b\"] and \
         after [the start in \"a\", seat 1 plays \"right\", now in \"c\"]"
    );
    assert_eq!(game.raw_table().unwrap().states(), 3);
    sparring_game::check_game(game.model().clone()).unwrap();
}

#[test]
fn a_choice_in_a_loop_is_imperfect_recall() {
    let game = Solitaire(vec![
        ("a", "choose", vec![(0.0, Some(1)), (1.0, None)]),
        ("b", "wait", vec![(0.0, Some(0))]),
    ])
    .game();
    let Err(Intractable::ImperfectRecall(found)) = game.table() else { panic!("it was accepted") };
    assert_eq!(found.histories[0], "the start in \"a\"");
    assert_eq!(found.histories[1], "the start in \"a\", seat 1 plays \"left\", now in \"a\"");
}

#[test]
fn a_small_table_with_too_many_histories_is_refused() {
    let mut states = vec![("a", "choose", vec![(0.0, Some(1)); 60_000])];
    states.extend(
        (1..100).map(|state| ("b", "wait", vec![(1.0, (state < 99).then_some(state + 1))])),
    );
    assert!(matches!(Solitaire(states).game().table(), Err(Intractable::TooManyHistories)));
}

#[test]
fn play_that_never_ends_is_worth_nothing_and_takes_the_occupancy() {
    let game = Solitaire(vec![
        ("a", "choose", vec![(1.0, Some(1)), (3.0, None)]),
        ("b", "wait", vec![(0.0, Some(1))]),
    ])
    .game();
    let table = game.table().unwrap();
    let found = evaluate(table, uniform(table).each_ref());
    assert_near(found.value, 2.0, 1e-15);
    assert_near(found.occupancy[1], 1.0, 1e-5);
}

#[test]
fn an_equilibrium_plays_well_in_a_view_that_it_avoids() {
    let game = Solitaire(vec![
        ("a", "first", vec![(5.0, None), (0.0, Some(1))]),
        ("b", "second", vec![(-1.0, None), (1.0, None)]),
    ])
    .game();
    let [Policy { probabilities, .. }, _] = equilibrium(game.table().unwrap()).unwrap().policies;
    assert_eq!(probabilities, [1.0, 0.0, 0.0, 1.0]);
}
