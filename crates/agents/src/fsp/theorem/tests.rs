//! The schedule against the paper's statements, and against constants worked out by hand.

use proptest::prelude::*;
use sparring_core::Rng;

use super::*;
use crate::fsp::FspConfig;
use crate::fsp::rule::{RowMut, Rule};
use crate::fsp::schedule::Progress;

fn parse(given: &str) -> Result<Option<Assumptions>, SpecError> {
    Ok(FspConfig::parse(&mut Parameters::parse("fsp", given)?)?.profile().theorem)
}

fn game(discount: f64) -> Info {
    let actions = [2, 4].map(|count| (0..count).map(|id| id.to_string()).collect());
    Info::new("", discount, actions, 0)
}

const ENDLESS: Option<TableFacts> = Some(TableFacts { largest_reward: 1.0, one_shot: false });
const LN_2: f64 = std::f64::consts::LN_2;

fn agreed(seats: [&str; 2], facts: Option<TableFacts>) -> Result<[TheoremConstants; 2], SpecError> {
    let seats = seats.map(|given| parse(&format!("schedule=theorem,{given}")).unwrap());
    Ok(agree_given(seats, &game(0.5), facts)?.map(Option::unwrap))
}

#[track_caller]
fn assert_near(found: f64, expected: f64) {
    assert!((found - expected).abs() <= 1e-12 * expected.abs(), "{found} is not {expected}");
}

/// One view under the rule.
struct View {
    rule: Rule,
    progress: Progress,
    columns: [Vec<f64>; 5],
}

impl View {
    fn new(constants: TheoremConstants) -> View {
        let uniform = 1.0 / constants.actions as f64;
        View {
            rule: Rule::new(Box::new(constants), constants.discount),
            progress: Progress::default(),
            columns: [0.0, 0.0, uniform, uniform, 0.0].map(|x| vec![x; constants.actions]),
        }
    }

    fn update(&mut self, q: &[f64]) -> f64 {
        let [energy, advantage, policy, played, average] = &mut self.columns;
        let progress = &mut self.progress;
        let row = RowMut { progress, energy, advantage, policy, played, average };
        let value = self.rule.update(&mut q.to_vec(), 0.0, row);
        played.copy_from_slice(policy);
        self.rule.explore(played, policy, advantage, self.progress);
        value
    }

    fn energy(&self) -> &[f64] {
        &self.columns[0]
    }

    fn played(&self) -> &[f64] {
        &self.columns[3]
    }
}

/// Climbs a concave function on the simplex from its values alone, by moving mass between pairs.
fn maximize(actions: usize, objective: impl Fn(&[f64]) -> f64) -> Vec<f64> {
    let (mut best, mut step) = (vec![1.0 / actions as f64; actions], 0.25);
    while step > 1e-10 {
        let moves = (0..actions * actions).map(|pair| {
            let mut moved = best.clone();
            moved[pair / actions] += step;
            moved[pair % actions] -= step;
            moved
        });
        let better = |moved: &Vec<f64>| objective(moved) > objective(&best) + 1e-15;
        match moves.filter(|moved| moved.iter().all(|&p| p > 0.0)).find(better) {
            Some(moved) => best = moved,
            None => step /= 2.0,
        }
    }
    best
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 48,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn each_update_is_the_maximizer_of_proposition_4_1(
        lambda in 0.5..3.0f64,
        share in 0.0..=0.5f64,
        estimates in prop::collection::vec(prop::array::uniform4(-1.0..1.0f64), 6),
    ) {
        let given = format!("lambda={lambda},M={}", share * lambda);
        let mut view = View::new(agreed([&given; 2], ENDLESS).unwrap()[1]);
        for (t, q) in estimates.iter().enumerate() {
            let (old, alpha) = (view.played().to_vec(), 1.0 / ((t + 1) as f64 * (1.0 - share) * lambda));
            let found = maximize(4, |new| {
                let gain = |a: usize| alpha * (q[a] - lambda * old[a].ln()) * (new[a] - old[a]);
                (0..4).map(|a| gain(a) - new[a] * (new[a] / old[a]).ln()).sum()
            });
            view.update(q);
            let close = view.played().iter().zip(&found).all(|(p, q)| (p - q).abs() < 1e-6);
            prop_assert!(close, "{:?} is not {found:?}", view.played());
        }
    }

    /// The step is redone without the clip, which would make the bound hold by force.
    #[test]
    fn lemma_b_2_bounds_the_energy_before_it_is_clipped(
        lambda in 0.01..3.0f64,
        share in 0.0..=0.5f64,
        seed: u64,
    ) {
        let given = format!("lambda={lambda},M={}", share * lambda);
        let constants = agreed([&given; 2], ENDLESS).unwrap()[1];
        let (mut view, mut rng) = (View::new(constants), Rng::new(seed));
        let q_max = (1.0 + lambda * 4f64.ln()) / 0.5;
        let limit = q_max / ((1.0 - share) * lambda);
        assert_near(constants.energy_max(), limit);
        for t in 0..100 {
            let q = [1.0, -1.0, (-1f64).powi(t), 2.0 * rng.unit() - 1.0].map(|x| x * q_max);
            let (old, alpha) = (view.energy().to_vec(), constants.alpha(t.into()));
            view.update(&q);
            for a in 0..4 {
                let free = (1.0 - lambda * alpha) * old[a] + alpha * q[a];
                prop_assert!(free.abs() <= limit * (1.0 + 1e-12));
                prop_assert!((view.energy()[a] - free).abs() <= limit * 1e-12);
            }
        }
    }
}

#[test]
fn an_estimate_is_clipped_and_the_value_has_the_entropy_bonus() {
    let mut view = View::new(agreed(["lambda=1"; 2], ENDLESS).unwrap()[0]);
    let q_max = 2.0 * (1.0 + LN_2);
    assert_near(view.update(&[100.0, 1.0]), (q_max + 1.0) / 2.0 + LN_2);
    assert_near(view.energy()[0], q_max);
    assert_near(view.energy()[1], 1.0);
}

#[test]
fn the_energy_is_clipped_in_the_seat_with_the_larger_margin() {
    let constants = agreed(["lambda=1", "lambda=0.5,M=0.25"], ENDLESS).unwrap();
    assert_eq!(constants.map(|seat| seat.alpha(1.0)), [2.0; 2]);
    let mut view = View::new(constants[0]);
    view.update(&[-3.0, 0.5]);
    assert_near(view.energy()[0], -2.0 * (1.0 + LN_2));
    assert_near(view.energy()[1], 2.0);
}

#[test]
fn influence_gives_m_by_c_9_by_appendix_i_and_alone_by_j_1() {
    let v_max = [2.0 * (1.0 + LN_2), 2.0 * (1.0 + 2.0 * 2.0 * LN_2)];
    let parts = v_max.map(|v| 1.0 + (v + 3.0 * v) / 0.5);
    let (bracket, seats) = (parts[0] + parts[1], ["lambda=1,iota=0.001", "lambda=2,iota=0.004"]);
    let with = |more| seats.map(|seat| format!("{seat},zeta=3,{more}"));
    let constants = |more| agreed(with(more).each_ref().map(String::as_str), ENDLESS).unwrap();

    let [one, two] = constants("");
    assert_near(one.coupling, bracket * 0.001);
    assert_near(two.coupling, bracket * 0.004);
    assert_near(two.margin, 1.0 - bracket * 0.001);
    for seat in constants("imbalanced=true") {
        assert_near(seat.coupling, (2.0 * 0.25f64).sqrt() * bracket * 0.004);
    }
    let alone = [None, parse(&with("schedule=theorem")[1]).unwrap()];
    let two = agree_given(alone, &game(0.5), ENDLESS).unwrap()[1].unwrap();
    assert_near(two.coupling, parts[1] * 0.004);
    assert_near(two.margin, 2.0 - parts[1] * 0.004);
}

#[test]
fn the_bound_is_the_corrected_c_11() {
    let seat = agreed(["lambda=1,M=0.5"; 2], ENDLESS).unwrap()[0];
    let steps = 10.0 * (2.0 * (1.0 + LN_2)).powi(2) / (0.5 * 0.5);
    assert_near(seat.bound(100), steps * (1.0 + 100f64.ln()) / 100.0 + 2.0 * LN_2);
}

#[test]
fn the_bound_allows_for_what_the_clip_may_cut_off() {
    // Only the first step, of 2, has λα > 1. It may reach 2·Qmax, where the clip is at Qmax.
    let (seat, q_max) = (agreed(["lambda=1", "lambda=0.5"], ENDLESS).unwrap()[0], 2.0 + 2.0 * LN_2);
    let (sigma, steps) = (q_max * q_max + 2.0 * q_max, 4.0 * q_max * q_max / 0.5);
    let expected = (0.5 * sigma + steps * (1.0 + 10f64.ln())) / (0.5 * 10.0) + 2.0 * LN_2;
    assert_near(seat.bound(10), expected);
}

#[test]
fn the_constants_scale_with_the_rewards() {
    let small = agreed(["lambda=1,iota=0.001", "lambda=2,M=0.5"], ENDLESS).unwrap();
    let facts = Some(TableFacts { largest_reward: 1000.0, one_shot: false });
    let large = agreed(["lambda=1000,iota=0.001", "lambda=2000,M=500"], facts).unwrap();
    for (small, large) in small.iter().zip(&large) {
        assert_near(large.coupling, 1000.0 * small.coupling);
        assert_near(large.energy_max(), small.energy_max());
        assert_near(large.bound(7), 1000.0 * small.bound(7));
    }
}

#[test]
fn only_a_one_shot_game_may_be_undiscounted() {
    let seats = [parse("schedule=theorem").unwrap(); 2];
    let one_shot = Some(TableFacts { largest_reward: 1.0, one_shot: true });
    assert_near(
        agree_given(seats, &game(1.0), one_shot).unwrap()[0].unwrap().q_max(),
        1.0 + 0.1 * LN_2,
    );
    for facts in [ENDLESS, None] {
        assert!(agree_given(seats, &game(1.0), facts).unwrap_err().0.contains("discount below 1"));
    }
}

#[test]
fn parameters_that_do_not_go_together_are_refused() {
    assert_eq!(parse("schedule=theorem,m=0.05"), Ok(parse("schedule=theorem,M=0.05").unwrap()));
    for (given, cause) in [
        ("lambda=0.5,M=0.3", "lambda is 0.5 and 2M is 0.6"),
        ("M=0,m=0", "given twice"),
        ("M=0,iota=0", "not both"),
        ("zeta=2", "need iota"),
        ("M=-1", "M=-1: expected a number"),
        ("iota=nan", "iota=nan: expected a number"),
        ("lambda=1e-300", "from 1e-100"),
    ] {
        let error = parse(&format!("schedule=theorem,{given}")).unwrap_err();
        assert!(error.0.contains(cause), "{error}");
    }
    assert!(parse("M=0.01").unwrap_err().0.contains("need schedule=theorem"));
    for (seats, facts, cause) in [
        (["", "iota=1"], ENDLESS, "seat 2: the theorem needs lambda >= 2M"),
        (["iota=0,imbalanced=true", "iota=0"], ENDLESS, "in both seats"),
        (["iota=0", ""], None, "give M instead"),
    ] {
        let error = agreed(seats, facts).unwrap_err();
        assert!(error.0.contains(cause), "{error}");
    }
}

#[test]
fn a_peers_numbers_are_checked_as_a_specs_are() {
    let derived = |iota, zeta| Coupling::Derived { iota, zeta, imbalanced: false };
    for bad in [f64::NAN, f64::INFINITY, -1.0, 1e101] {
        let couplings = [Coupling::Given(bad), derived(bad, 1.0), derived(0.0, bad)];
        let cases = couplings.map(|coupling| (1.0, coupling)).into_iter();
        for (lambda, coupling) in cases.chain([(bad, Coupling::Given(0.0))]) {
            let seats = [None, Some(Assumptions { lambda, coupling })];
            let error = agree_given(seats, &game(0.5), ENDLESS).unwrap_err();
            assert!(error.0.starts_with("seat 2: schedule=theorem needs"), "{error}");
        }
    }
}
