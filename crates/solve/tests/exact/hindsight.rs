use proptest::prelude::*;
use proptest::sample::select;
use sparring_core::{Rng, Seat};
use sparring_game::Policy;
use sparring_solve::Hindsight;

use crate::toy::*;
use crate::{assert_near, load, seated, seeded, uniform};

#[test]
fn regret_is_exact_against_a_fixed_opponent() {
    let table = load("markov-soccer", None);
    let mut hindsight = Hindsight::new(&table, Seat::Two);
    assert_eq!(hindsight.regret(&table), None);
    (0..3).for_each(|_| {
        assert_near(hindsight.add(&table, uniform(&table).each_ref(), 2.0), 0.0, 1e-10)
    });
    let regret = hindsight.regret(&table).unwrap();
    assert_near(regret.regret_high, 1.2480988544 / 2.0, 1e-9);
    assert_eq!((regret.regret_low, regret.sampled), (regret.regret_high, false));
    assert_eq!(hindsight.running(&table), Some(regret));
}

#[test]
fn regret_is_exact_in_a_one_shot_game() {
    // Rock meets 3 rounds of paper and 1 of scissors, for −1/2. Scissors would have earned 3/4.
    let table = load("rps", None);
    let pure = |seat, action: usize| pure_policies(&table, seat).swap_remove(action);
    let mut hindsight = Hindsight::new(&table, Seat::One);
    for (action, weight) in [(1, 3.0), (2, 1.0)] {
        hindsight.add(&table, [&pure(Seat::One, 0), &pure(Seat::Two, action)], weight);
    }
    let regret = hindsight.regret(&table).unwrap();
    assert_eq!([regret.mean_value, regret.regret_low, regret.regret_high], [-0.5, 1.25, 1.25]);
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn the_ends_are_what_real_policies_earn(
        seed: u64,
        discount in select(&[0.9, 1.0]),
        seat in select(&Seat::BOTH),
    ) {
        let mut rng = Rng::new(seed);
        let table = Toy::random(&mut rng, 4, false).table(discount);
        let opponents = [0.0, 0.0, 0.5].map(|rare| random_policy(&table, seat.other(), rare, &mut rng));
        let own = random_policy(&table, seat, 0.0, &mut rng);
        let rounds = [(0, 0.125), (1, 0.25), (0, 0.125), (2, 0.5)].map(|(i, w)| (&opponents[i], w));
        let mut hindsight = Hindsight::new(&table, seat);
        for (opponent, weight) in rounds {
            hindsight.add(&table, seated(&own, opponent), 8.0 * weight);
        }
        let mean = |of: &dyn Fn(&Policy) -> f64| rounds.iter().map(|(o, w)| w * of(o)).sum::<f64>();
        let earned = |policy: &Policy| mean(&|o| seat.sign() * plain_value(&table, seated(policy, o)));
        let regret = hindsight.regret(&table).unwrap();
        assert_near(regret.mean_value, earned(&own), 1e-9);
        assert_near(regret.mean_value + regret.regret_high, mean(&|o| plain_best_response(&table, o)), 1e-9);
        let low = regret.mean_value + regret.regret_low;
        prop_assert!(pure_policies(&table, seat).iter().any(|p| (earned(p) - low).abs() < 1e-9));
        prop_assert!(opponents.iter().all(|o| earned(&sparring_solve::best_response(&table, o).policy) < low + 1e-9));
        prop_assert!(!regret.sampled);
    }
}

#[test]
fn thinning_is_declared_and_does_not_fall_in_step_with_the_opponent() {
    // Matching pennies for 1 a step, against an opponent that changes sides each round and never
    // quite repeats itself. No policy earns anything; a sample of every other round would say 2.
    let cell = |reward| (reward, vec![(0, 1.0)]);
    let table =
        Toy(vec![vec![vec![cell(1.0), cell(-1.0)], vec![cell(-1.0), cell(1.0)]]]).table(0.5);
    let [own, mut opponent] = uniform(&table);
    let mut play = |hindsight: &mut Hindsight, rounds: std::ops::Range<usize>| {
        for round in rounds {
            let slip = round as f64 * 1e-12;
            opponent.probabilities = vec![slip, 1.0 - slip];
            opponent.probabilities.rotate_left(round % 2);
            hindsight.add(&table, [&own, &opponent], 1.0);
        }
    };
    let (mut whole, limit) = (Hindsight::new(&table, Seat::One), Hindsight::POLICIES);
    play(&mut whole, 0..limit);
    assert!(!whole.regret(&table).unwrap().sampled);
    let saved = postcard::to_stdvec(&whole.save()).unwrap();
    let mut resumed = Hindsight::new(&table, Seat::One);
    resumed.restore(postcard::from_bytes(&saved).unwrap());
    play(&mut whole, limit..2 * limit + 2);
    play(&mut resumed, limit..2 * limit + 2);
    let regret = whole.regret(&table).unwrap();
    assert!(regret.sampled && postcard::to_stdvec(&whole.save()).unwrap().len() <= saved.len());
    assert_near(regret.regret_low, 0.0, 0.1);
    assert_near(regret.regret_high, 2.0, 1e-6);
    assert_eq!(resumed.regret(&table), Some(regret));
}
