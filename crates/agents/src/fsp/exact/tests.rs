//! The exact critic against the paper's lemmas.

use proptest::prelude::*;
use sparring_core::Rng;
use sparring_core::numbers::{dot, entropy};
use sparring_core::theorem::{Assumptions, Coupling};
use sparring_game::Game;
use sparring_solve::{equilibrium, stationary};

use super::*;
use crate::fsp::equations::softmax;
use crate::fsp::theorem::{TheoremConstants, agree};

fn random_game(seed: u64) -> Arc<Table> {
    let game = Game::load(&format!("random:states=8,actions=3,seed={seed}"), None).unwrap();
    game.table().unwrap().clone()
}

fn policy_of(table: &Table, seat: Seat, mut energy: Vec<f64>) -> Policy {
    (0..table.states()).for_each(|state| softmax(&mut energy[table.slots(state, seat)]));
    Policy { seat, probabilities: energy }
}

fn random_policy(table: &Table, seat: Seat, rng: &mut Rng) -> Policy {
    policy_of(table, seat, table.slot_actions(seat).iter().map(|_| 4.0 * rng.unit()).collect())
}

fn constants(table: &Table, seat: Seat, lambda: f64) -> TheoremConstants {
    let assumptions = Some(Assumptions { lambda, coupling: Coupling::Given(0.0) });
    agree([assumptions; 2], table.info(), Some(table)).unwrap()[seat].unwrap()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    /// With `π*` as the opponent in the second term, as in C.5.
    #[test]
    fn the_identity_of_lemma_c_3_holds(seed: u64, lambda in 0.01..2.0f64) {
        let table = &random_game(seed);
        let best = equilibrium(table).unwrap().policies;
        let nu = stationary(table, best.each_ref());
        for seat in Seat::BOTH {
            let (policy, opponent) = (random_policy(table, seat, &mut Rng::new(seed)), &best[seat.other()]);
            let performance = |own| dot(&nu, &own_values(table, own, opponent, |p| lambda * entropy(p)));
            let q = exact_q(table, &policy, opponent, &constants(table, seat, lambda));
            let (mut divergence, mut product) = (0.0, 0.0);
            for (state, share) in nu.iter().enumerate() {
                for slot in table.slots(state, seat) {
                    let (star, p) = (best[seat].probabilities[slot], policy.probabilities[slot]);
                    divergence += if star > 0.0 { share * star * (star / p).ln() } else { 0.0 };
                    product += share * (q[slot] - lambda * p.ln()) * (star - p);
                }
            }
            let left = performance(&best[seat]) - performance(&policy) + lambda / 0.1 * divergence;
            prop_assert!((left - product / 0.1).abs() < 1e-7, "{left} is not {}", product / 0.1);
        }
    }

    #[test]
    fn proposition_c_1_bounds_the_bias_and_uniform_play_attains_it(seed: u64, lambda in 0.01..2.0f64) {
        let (table, rng) = (&random_game(seed), &mut Rng::new(seed));
        for seat in Seat::BOTH {
            let (opponent, bound) = (random_policy(table, seat.other(), rng), lambda * 3f64.ln() / 0.1);
            prop_assert!((constants(table, seat, lambda).bias() - bound).abs() < 1e-9);
            let biases = |own: Policy| {
                let values = |weight: f64| own_values(table, &own, &opponent, |p| weight * entropy(p));
                values(lambda).into_iter().zip(values(0.0)).map(|(soft, plain)| soft - plain)
            };
            prop_assert!(biases(random_policy(table, seat, rng)).all(|bias| 0.0 < bias && bias < bound));
            prop_assert!(biases(Policy::uniform(table, seat)).all(|bias| (bias - bound).abs() < 1e-7));
        }
    }
}
