//! The exact critic against the paper's lemmas, and against the algorithm written out plainly.

use proptest::prelude::*;
use sparring_game::numbers::{dot, entropy};
use sparring_game::{Game, Rng};
use sparring_learn::fsp::Schedule;
use sparring_learn::fsp::equations::softmax;
use sparring_learn::fsp::theorem::Constants;
use sparring_solve::{equilibrium, stationary};

use super::*;
use crate::{LocalMatch, Own, Record, Terms};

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

fn constants(table: &Arc<Table>, seat: Seat, lambda: f64) -> Constants {
    let profile = own(&format!("fsp:schedule=theorem,lambda={lambda}")).profile();
    Terms::new(table.info(), Some(table), &[profile.clone(), profile]).unwrap().0[seat].unwrap()
}

fn own(spec: &str) -> Own {
    spec.parse().unwrap()
}

fn critic_q(table: &Arc<Table>, own: &Policy, opponent: &Policy, lambda: f64) -> Vec<f64> {
    let theorem = Some(constants(table, own.seat, lambda));
    let rule = Rule::new(Schedule { theorem, ..Schedule::default() }, table.discount());
    let mut critic = ExactCritic::new(table.clone(), own.seat, Window::default());
    critic.window.show(Arc::new(opponent.clone()));
    assert!(critic.evaluate(&own.probabilities, &rule));
    critic.q
}

/// F.2 by plain value iteration, which shares nothing with the solver.
fn iterated_q(table: &Table, own: &Policy, opponent: &Policy, lambda: f64) -> Vec<f64> {
    let (seat, mut q) = (own.seat, vec![0.0; own.probabilities.len()]);
    for _ in 0..300 {
        let soft = |state| {
            let terms = own.at(table, state).iter().zip(&q[table.slots(state, seat)]);
            terms.map(|(p, q)| p * (q - lambda * p.ln())).sum()
        };
        let values: Vec<f64> = (0..table.states()).map(soft).chain([0.0]).collect();
        q.fill(0.0);
        for state in 0..table.states() {
            let columns = table.slots(state, Seat::Two).len();
            for (n, cell) in table.cells(state).enumerate() {
                let (ranks, (next, chances)) = ([n / columns, n % columns], table.successors(cell));
                let later: f64 =
                    next.iter().zip(chances).map(|(&s, p)| p * values[s as usize]).sum();
                q[table.slots(state, seat).start + ranks[seat]] += opponent.at(table, state)
                    [ranks[opponent.seat]]
                    * (seat.sign() * table.rewards()[cell] + table.discount() * later);
            }
        }
    }
    q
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
            let q = critic_q(table, &policy, opponent, lambda);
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

#[test]
fn a_match_in_one_lane_plays_the_papers_iterates_in_every_state() {
    let agents = ["lambda=0.5,M=0.1", "lambda=0.8,M=0.2"]
        .map(|given| format!("fsp:schedule=theorem,critic=exact,{given}"));
    for game in ["random:states=12,actions=3", "markov-soccer:rows=2,cols=3"] {
        let game = Game::load(game, None).unwrap();
        let table = game.table().unwrap();
        let mut contest = LocalMatch::new(&game, [&agents[0], &agents[1]], 6).unwrap();
        (contest.settings.lanes, contest.settings.watch.policies) = (1, 1.0);
        let mut rounds = Vec::new();
        let keep = |record| {
            if let Record::Round(round) = record {
                rounds.push(round.policies.unwrap().map(Option::unwrap));
            }
        };
        contest.play(keep).unwrap();
        assert_eq!(rounds.len(), 6);

        let mut energies = Seat::BOTH.map(|seat| vec![0.0; table.slot_actions(seat).len()]);
        for (t, played) in rounds.iter().enumerate() {
            let policies = Seat::BOTH.map(|seat| policy_of(table, seat, energies[seat].clone()));
            for (seat, lambda, margin) in [(Seat::One, 0.5, 0.4), (Seat::Two, 0.8, 0.6)] {
                let mut pairs =
                    policies[seat].probabilities.iter().zip(&played[seat].probabilities);
                assert!(pairs.all(|(p, q)| (p - q).abs() < 1e-8), "{seat} in round {t}");
                let q = iterated_q(table, &policies[seat], &policies[seat.other()], lambda);
                let alpha = 1.0 / ((t + 1) as f64 * 0.4);
                let limit = constants(table, seat, lambda).q_max() / margin;
                for (energy, q) in energies[seat].iter_mut().zip(q) {
                    *energy = ((1.0 - lambda * alpha) * *energy + alpha * q).clamp(-limit, limit);
                }
            }
        }
    }
}
