//! Edits of a policy's rarely played actions.

use sparring_game::Policy;

use crate::magnitude;
use crate::stage_games::StageGames;

/// Drops actions that are less than `least(state)` times as likely as their state's likeliest.
pub(super) fn without_rare_actions(
    game: &impl StageGames,
    policy: &Policy,
    least: impl Fn(usize) -> f64,
) -> Policy {
    let mut policy = policy.clone();
    for state in 0..game.states() {
        let mix = &mut policy.probabilities[game.slots(state, policy.seat)];
        let cut = least(state) * magnitude(mix.iter().copied());
        let kept: f64 = mix.iter().filter(|&&p| p >= cut).sum();
        mix.iter_mut().for_each(|p| *p = if *p < cut { 0.0 } else { *p / kept });
    }
    policy
}

/// Raises every probability above 0 to at least about `floor`.
pub(super) fn with_floor(game: &impl StageGames, policy: &Policy, floor: f64) -> Policy {
    let mut policy = policy.clone();
    for state in 0..game.states() {
        let mix = &mut policy.probabilities[game.slots(state, policy.seat)];
        mix.iter_mut().filter(|p| **p > 0.0).for_each(|p| *p = p.max(floor));
        let total: f64 = mix.iter().sum();
        mix.iter_mut().for_each(|p| *p /= total);
    }
    policy
}
