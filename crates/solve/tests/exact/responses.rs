use proptest::prelude::*;
use proptest::sample::select;
use sparring_core::Rng;
use sparring_game::Seat;
use sparring_solve::*;

use crate::toy::*;
use crate::{assert_near, load, seated, seeded, uniform};

#[test]
fn uniform_play_has_the_nash_conv_that_openspiel_gives() {
    for (spec, discount, nash_conv) in [
        ("markov-soccer", None, 1.2480988544),
        ("markov-soccer", Some(0.99), 1.8996318216),
        ("oshi-zumo:coins=10,size=2,min-bid=1", None, 1.9180731922),
        ("oshi-zumo:coins=20,size=3,min-bid=1", None, 1.9955984933),
        ("tic-tac-toe", None, 1.9196593915),
        ("blotto:coins=10,fields=3", None, 0.6363636364),
        ("biased-rps", None, 16.6666666667),
        ("big-match", None, 4.0909090909),
    ] {
        let table = load(spec, discount);
        assert_near(evaluate(&table, uniform(&table).each_ref()).nash_conv, nash_conv, 2e-10);
    }
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn no_pure_policy_beats_a_best_response_even_from_a_warm_start(
        seed: u64,
        discount in select(&[0.0, 0.9, 0.999, 0.9999, 1.0 - 1e-9, 1.0, 1.0, 1.0]),
        rare in select(&[0.0, 1e-9, 1e-9, 1e-3, 1.0]),
        scale in select(&[1e-9, 1.0, 1e9]),
        seat in select(&Seat::BOTH),
    ) {
        let mut rng = Rng::new(seed);
        let table = Toy::random(&mut rng, 5, false).map_rewards(|r| r * scale).table(discount);
        let mut responder = Responder::default();
        for _ in 0..2 {
            let opponent = random_policy(&table, seat.other(), rare, &mut rng);
            let response = responder.respond(&table, &opponent);
            let policies = seated(&response.policy, &opponent);
            let tolerance = 1e-9 * scale;
            assert_near(response.value, plain_best_response(&table, &opponent), tolerance);
            assert_near(response.value, seat.sign() * plain_value(&table, policies), tolerance);
            assert_near(response.value, seat.sign() * value(&table, policies), tolerance);
        }
    }

    /// A value is a sum over visits, so this checks the two directions against each other.
    #[test]
    fn occupancy_weighs_the_states_as_their_values_do(
        seed: u64,
        states in select(&[4, 40, 400]),
        discount in select(&[0.5, 0.9999]),
        rare in select(&[0.0, 1e-9, 1.0]),
    ) {
        let mut rng = Rng::new(seed);
        let table = Toy::random(&mut rng, states, false).map_rewards(|_| 0.0).table(discount);
        let policies = Seat::BOTH.map(|seat| random_policy(&table, seat, rare, &mut rng));
        let mark = |state: usize| (state % 3) as f64;
        let [marks, steps] = [1.0, 0.0].map(|k| state_values(&table, policies.each_ref(), |s| k * mark(s) + 1.0 - k)[0]);
        let shares = evaluate(&table, policies.each_ref()).occupancy;
        assert_near(shares.iter().enumerate().map(|(s, p)| p * mark(s)).sum(), marks / steps, 1e-8);
    }
}

#[test]
fn a_responder_waits_for_a_rare_mistake_and_stalls_when_there_is_none() {
    // Seat 1 takes `sure`, or goes round a loop in which seat 2 may slip and pay 1.
    for (sure, slip, best) in
        [(0.999_999, 1e-9, 1.0), (0.5, 1e-20, 1.0), (0.5, 0.0, 0.5), (-1.0, 0.0, 0.0)]
    {
        let toy = Toy(vec![vec![vec![go(1)], vec![end(sure)]], vec![vec![go(0), end(1.0)]]]);
        let table = toy.table(1.0);
        let [_, mut opponent] = uniform(&table);
        let mut responder = Responder::default();
        for (slip, best) in [(0.0, sure.max(0.0)), (slip, best)] {
            opponent.probabilities = vec![1.0, 1.0 - slip, slip];
            assert_near(responder.respond(&table, &opponent).value, best, 1e-12);
        }
    }
}

/// A checkpoint holds only the warm start, and a resumed run must go on as the unbroken one does.
#[test]
fn a_responder_that_follows_an_opponent_agrees_with_a_resumed_one_and_a_new_one() {
    let (table, mut rng) = (load("markov-soccer:rows=5,cols=6", None), Rng::new(1));
    let ([mut opponent, _], mut responder) = (uniform(&table), Responder::default());
    for round in 0..8 {
        for _ in 0..200 {
            let mix =
                &mut opponent.probabilities[table.slots(rng.below(table.states()), Seat::One)];
            // Dropping actions changes where a state can lead.
            mix.fill(if round < 4 { 0.1 } else { 0.0 });
            mix[rng.below(5)] = if round < 4 { 0.6 } else { 1.0 };
        }
        let (choices, values) = responder.warm_start();
        let mut resumed = Responder::from_warm_start(choices.to_vec(), values.to_vec());
        let response = responder.respond(&table, &opponent);
        assert_eq!(response, resumed.respond(&table, &opponent));
        assert_near(response.value, best_response(&table, &opponent).value, 1e-10);
        assert_near(response.value, -value(&table, [&opponent, &response.policy]), 1e-10);
    }
}

#[test]
fn a_constant_reward_adds_its_sum_and_leaves_the_gains() {
    let ring = |s: usize| {
        [[(1.0, 1), (-1.0, 7)], [(0.0, 2), (0.5, 0)]]
            .map(|row| {
                row.map(|(r, step)| (r * (s % 5) as f64, vec![((s + step) % 50, 1.0)])).to_vec()
            })
            .to_vec()
    };
    for discount in [0.9, 0.9999] {
        let [plain, raised] = [0.0, 1e3].map(|constant| {
            let table =
                Toy((0..50).map(ring).collect()).map_rewards(|r| r + constant).table(discount);
            evaluate(&table, uniform(&table).each_ref())
        });
        assert_near(raised.value, plain.value + 1e3 / (1.0 - discount), 1e-6);
        assert_near(raised.nash_conv, plain.nash_conv, 1e-6);
    }
}

#[test]
fn a_long_fair_walk_is_won_in_proportion_to_its_start() {
    let length = 100_000;
    let state = |s: usize| {
        let (down, up) =
            (s.checked_sub(1).unwrap_or(END), if s + 1 == length { END } else { s + 1 });
        vec![vec![(if up == END { 0.5 } else { 0.0 }, vec![(down, 0.5), (up, 0.5)])]]
    };
    let table = Toy((0..length).map(state).collect()).table(1.0);
    let values = state_values(&table, uniform(&table).each_ref(), |_| 0.0);
    for state in [0, 777, length - 1] {
        assert_near(values[state], (state + 1) as f64 / (length + 1) as f64, 1e-10);
    }
}

#[test]
fn entropy_is_averaged_over_the_steps_that_are_played() {
    // One step with two actions, and then forced steps for ever.
    let toy = Toy(vec![vec![vec![go(1)], vec![go(1)]], vec![vec![go(2)]], vec![vec![go(1)]]]);
    for (discount, first_share) in [(0.75, 0.25), (1.0, 1e-6)] {
        let table = toy.table(discount);
        let entropy = evaluate(&table, uniform(&table).each_ref()).entropy;
        assert_near(entropy[0], first_share * 2f64.ln(), 1e-11);
        assert_eq!(entropy[1], 0.0);
    }
}

#[test]
fn marginal_q_averages_out_the_opponent() {
    let table =
        Toy(vec![vec![vec![(1.0, vec![(0, 1.0)]), end(2.0)], vec![end(3.0), go(0)]]]).table(0.5);
    let [one, two] = uniform(&table);
    assert_eq!(marginal_q(&table, &two, &[8.0]), [3.5, 3.5]);
    assert_eq!(marginal_q(&table, &one, &[8.0]), [0.0, 1.0]);
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn a_discount_of_one_is_refused_just_when_a_paying_step_can_recur(seed: u64) {
        let mut rng = Rng::new(seed);
        let mut toy = Toy::random(&mut rng, 4, true).map_rewards(|_| 0.0);
        let paying = rng.below(4);
        toy.0[paying][0][0].0 = 1e-12;
        // The step can recur for ever if its total can grow with the horizon.
        let patient = toy.table(1.0 - 1e-12);
        let [ones, twos] = Seat::BOTH.map(|seat| pure_policies(&patient, seat));
        let mut pairs = ones.iter().flat_map(|one| twos.iter().map(move |two| [one, two]));
        let recurs = pairs.any(|pair| state_values(&patient, pair, |_| 0.0)[paying] > 1e-6);
        let refused = toy.table(1.0).check_endless_play().err().map(|error| error.state);
        prop_assert_eq!(refused, recurs.then(|| format!("s{paying}")));
        prop_assert!(patient.check_endless_play().is_ok());
    }
}

#[test]
fn one_shot_and_endless_games_are_told_apart() {
    let kinds = ["rps", "big-match", "tic-tac-toe"]
        .map(|spec| load(spec, None))
        .map(|t| (t.is_one_shot(), t.never_ends()));
    assert_eq!(kinds, [(true, false), (false, true), (false, false)]);
}
