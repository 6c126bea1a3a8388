//! A match between exact critics, against the paper's algorithm written out plainly.

use sparring_agents::fsp::equations::softmax;
use sparring_arena::{Lanes, LocalMatch, Record};
use sparring_core::Seat;
use sparring_game::{Game, Policy, Table};

fn policy_of(table: &Table, seat: Seat, mut energy: Vec<f64>) -> Policy {
    (0..table.states()).for_each(|state| softmax(&mut energy[table.slots(state, seat)]));
    Policy { seat, probabilities: energy }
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

#[test]
fn a_match_in_one_lane_plays_the_papers_iterates_in_every_state() {
    let agents = ["lambda=0.5,M=0.1", "lambda=0.8,M=0.2"]
        .map(|given| format!("fsp:schedule=theorem,critic=exact,{given}"));
    for game in ["random:states=12,actions=3", "markov-soccer:rows=2,cols=3"] {
        let game = Game::load(game, None).unwrap();
        let table = game.table().unwrap();
        let mut local = LocalMatch::new(&game, [&agents[0], &agents[1]], 6).unwrap();
        local.settings.lanes = Lanes::Exactly(1);
        local.settings.queries.rounds.policies = 1.0;
        let constants = local.pairing().unwrap().theorem().map(Option::unwrap);
        let mut rounds = Vec::new();
        let keep = |record| {
            if let Record::Round(round) = record {
                rounds.push(round.policies.unwrap().map(Option::unwrap));
            }
        };
        local.play(keep).unwrap();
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
                let limit = constants[seat].q_max() / margin;
                for (energy, q) in energies[seat].iter_mut().zip(q) {
                    *energy = ((1.0 - lambda * alpha) * *energy + alpha * q).clamp(-limit, limit);
                }
            }
        }
    }
}
