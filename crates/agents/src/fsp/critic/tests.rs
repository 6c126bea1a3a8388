use sparring_core::{ActionId, Observations, ViewKey};

use super::*;

/// The estimate for a view with three actions, worth 2 at a discount of 0.5, after some steps back
/// to it. A step is one's own action, the opponent's, and the reward.
fn estimate(critic: &mut dyn Critic, steps: &[(u16, u16, f64)]) -> [f64; 3] {
    let (mut views, mut shown) = (KnownViews::default(), Observations::new(3, 0));
    shown.push(ViewKey(0), (0..3).map(ActionId));
    let row = views.find_or_add(&shown, 0).unwrap();
    let transitions = Transitions {
        rows: &vec![row as u32; steps.len()],
        ranks: &Vec::from_iter(steps.iter().map(|step| step.0)),
        opponent: &Vec::from_iter(steps.iter().map(|step| ActionId(step.1))),
        rewards: &Vec::from_iter(steps.iter().map(|step| step.2)),
        next: &vec![row as u32; steps.len()],
        ..Transitions::default()
    };
    let (mut values, mut q) = (Values::default(), [0.0; 3]);
    values.refresh(&views, &RewardStats::new(0.5));
    values.set(row, 2.0);
    critic.observe(&views, transitions, &values).unwrap();
    critic.estimate(&views, row, &values, &[1.0 / 3.0; 3], &mut q);
    q
}

const STEPS: [(u16, u16, f64); 4] = [(0, 0, 2.0), (0, 0, 4.0), (1, 0, -1.0), (1, 1, -5.0)];

#[test]
fn joint_actions_are_remembered_and_the_opponents_frequencies_are_not() {
    // The opponent's actions give (4, 0, unseen: 4) and (unseen: 2, −4, unseen: 2), played 3 to 1.
    let mut critic = SightedCritic::new(2);
    assert_eq!(estimate(&mut critic, &STEPS), [3.5, -1.0, 3.5]);
    assert_eq!(estimate(&mut critic, &[(2, 0, 0.0)]), [4.0, 0.0, 1.0]);
}

#[test]
fn in_blind_play_each_action_gets_the_mean_of_its_returns_and_the_views() {
    // The returns are (3, 5), (0, −4) and none, and their mean is 1.
    assert_eq!(estimate(&mut BlindCritic::new(0.0), &STEPS), [3.0, -1.0, 1.0]);
}
