//! The final check, which trusts nothing that the search computed.

use sparring_game::{Policy, Seat, SequenceForm, Table};

use super::{Equilibrium, TOLERANCE};
use crate::Mdp;
use crate::evaluate::from_start;
use crate::policy_iteration::{optimize, optimize_thoroughly};
use crate::pure_policy::PurePolicy;
use crate::sequence_form::{self, CounterfactualValues, realization_plans};
use crate::stage_games::Rescaled;

pub(super) struct Measured {
    pub equilibrium: Equilibrium,
    /// NashConv over the largest reward, taken before either can underflow. Never NaN.
    pub relative_nash_conv: f64,
}

/// Finds the value and NashConv of the policies in the whole game. `guess` holds rescaled values
/// of the states, and only speeds up the best responses.
pub(super) fn measure(game: &Rescaled, mut policies: [Policy; 2], guess: &[f64]) -> Measured {
    let table = game.table;
    policies.iter_mut().for_each(|policy| make_distributions(table, policy));
    let best_response = |seat: Seat| {
        let signed = |value: &f64| if value.is_finite() { seat.sign() * value } else { 0.0 };
        let guess = guess[..table.states()].iter().map(signed).collect();
        let mut pure = PurePolicy::near(game, &policies[seat], guess);
        let mdp = Mdp::facing(game, table.discount(), &policies[seat.other()]);
        optimize_thoroughly(&mdp, &mut pure);
        from_start(table, &pure.values)
    };
    let (most, least) = rayon::join(|| best_response(Seat::One), || -best_response(Seat::Two));
    let mut played = PurePolicy::default();
    optimize(&Mdp::following(game, table.discount(), policies.each_ref()), &mut played);
    let value = from_start(table, &played.values);

    let largest = game.factor * table.largest_reward();
    let gap = gap([least, value, most], TOLERANCE * largest);
    Measured {
        equilibrium: Equilibrium {
            value: value / game.factor + 0.0,
            nash_conv: gap / game.factor,
            policies,
        },
        relative_nash_conv: if gap == 0.0 { 0.0 } else { gap / largest },
    }
}

/// The same for a game with hidden information.
pub(super) fn measure_in_sequence_form(form: &SequenceForm, policies: [Policy; 2]) -> Measured {
    let plans = realization_plans(form, policies.each_ref());
    let [most, least] = Seat::BOTH.map(|seat| {
        seat.sign() * CounterfactualValues::new(form, seat, &plans[seat.other()]).best_value()
    });
    let value = sequence_form::value(form, &plans);
    let gap = gap([least, value, most], TOLERANCE);
    let (value, nash_conv) = (form.unit() * value, form.unit() * gap);
    Measured { equilibrium: Equilibrium { value, nash_conv, policies }, relative_nash_conv: gap }
}

/// The distance between the two best responses' values. The policies' own value must lie between
/// them, give or take `slack`; if it does not, the gap grows to cover all three.
fn gap([least, value, most]: [f64; 3], slack: f64) -> f64 {
    if ![least, value, most].iter().all(|x| x.is_finite()) {
        f64::INFINITY
    } else if (least - slack..=most + slack).contains(&value) {
        (most - least).abs()
    } else {
        (most - value).abs() + (value - least).abs()
    }
}

/// Plays uniformly wherever the policy is not a distribution. Best responses read missing probability
/// as staying in the state, and would measure a policy that nobody can play.
fn make_distributions(table: &Table, policy: &mut Policy) {
    for state in 0..table.states() {
        let mix = &mut policy.probabilities[table.slots(state, policy.seat)];
        if !is_distribution(mix) {
            mix.fill(1.0 / mix.len() as f64);
        }
    }
}

fn is_distribution(mix: &[f64]) -> bool {
    mix.iter().all(|&p| p >= 0.0) && (mix.iter().sum::<f64>() - 1.0).abs() <= 1e-10
}

#[cfg(test)]
mod tests {
    use sparring_game::Game;

    use super::*;

    #[test]
    fn what_is_no_distribution_is_neither_passed_nor_handed_in() {
        let game = Game::load("biased-rps", None).unwrap();
        let table = game.table().unwrap();
        let uniform = Seat::BOTH.map(|seat| Policy::uniform(table, seat));
        for mix in [[f64::NAN; 3], [0.0; 3], [2.0, -1.0, 0.0], [f64::INFINITY; 3], [0.5; 3]] {
            let policies = Seat::BOTH.map(|seat| Policy { seat, probabilities: mix.to_vec() });
            let measured = measure(&Rescaled::new(table), policies, &[f64::NAN]);
            assert!(measured.relative_nash_conv > 0.1);
            assert_eq!(measured.equilibrium.policies, uniform);
        }
    }

    #[test]
    fn values_that_are_undefined_or_out_of_order_leave_a_gap() {
        assert_eq!(gap([0.0, f64::NAN, 0.0], 1e-8), f64::INFINITY);
        assert_eq!(gap([0.0, 0.5, 0.0], 1e-8), 1.0);
    }
}
