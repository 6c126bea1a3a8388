//! Whether an agent does what its hello offers.
//!
//! An agent need not use the seed that it is given. So two matches that differ count against it
//! only if it has been seen to repeat itself.

use safetensors::SafeTensors;
use sparring_arena::{Round, ViewIndex};
use sparring_core::{Profile, Seat};
use sparring_game::Table;

use crate::case::{Asks, CheckCase, Checker};
use crate::{NotPassed, skip_unless};

/// How likely an honest agent's actions are to seem at odds with its policy, at most.
const FALSE_ALARM: f64 = 1e-9;

/// The match checks that each answer is a distribution.
pub async fn policy(
    checker: &mut Checker<'_>,
    profile: &Profile,
    case: CheckCase,
) -> Result<(), NotPassed> {
    skip_unless(profile.gives_policy, "it gives none")?;
    let (seat, unasked) = (case.seat, CheckCase { lanes: Some(512), ..case });
    let (asked, result) = checker.play(CheckCase { asks: Asks::Policy, ..unasked }, None).await?;
    let mut answers = asked.rounds.iter().flat_map(|round| &round.policies);
    let answered = answers.any(|both| both[seat].is_some());
    skip_unless(answered || result.results.answers[seat].is_some(), "it always declined")?;
    if let ViewIndex::Table(table) = &result.views {
        compare(table, seat, &asked.rounds).map_err(NotPassed::Failed)?;
    }
    let (alone, _) = checker.play(unasked, None).await?;
    let differs = asked.actions(seat) != alone.actions(seat);
    if differs && alone.actions(seat) == checker.play(unasked, None).await?.0.actions(seat) {
        return Err(NotPassed::Failed(
            "being asked for its policy changes what it plays".to_owned(),
        ));
    }
    Ok(())
}

/// How often an action was played in a state, beside what the policies of those rounds promised.
#[derive(Clone, Copy, Default)]
struct ActionCount {
    played: f64,
    expected: f64,
    variance: f64,
}

fn compare(table: &Table, seat: Seat, rounds: &[Round]) -> Result<(), String> {
    let actions = table.slot_actions(seat);
    let describe = |state: usize, slot: usize| {
        let action = &table.info().actions[seat][actions[slot].index()];
        format!("{action:?} in state {:?}", table.view_name(table.view_of(state, seat), seat))
    };
    let mut counts = vec![ActionCount::default(); actions.len()];
    for round in rounds {
        let policy = round.policies.as_ref().and_then(|both| both[seat].as_ref());
        let Some((policy, play)) = policy.zip(round.steps.as_ref()) else { continue };
        for (key, &action) in play.views[seat].iter().zip(&play.actions[seat]) {
            let state = table.state_in(key.0 as usize, seat);
            for slot in table.slots(state, seat) {
                let (p, played) = (policy.probabilities[slot], actions[slot] == action);
                if played && p == 0.0 {
                    let what = describe(state, slot);
                    return Err(format!(
                        "it played {what}, to which its policy gave probability 0"
                    ));
                }
                counts[slot].played += f64::from(played);
                counts[slot].expected += p;
                counts[slot].variance += p * (1.0 - p);
            }
        }
    }
    // Bernstein's inequality, on both sides and for all slots at once.
    let log_odds = (2.0 * actions.len() as f64 / FALSE_ALARM).ln();
    for state in 0..table.states() {
        for slot in table.slots(state, seat) {
            let ActionCount { played, expected, variance } = counts[slot];
            if (played - expected).abs() > (2.0 * variance * log_odds).sqrt() + log_odds / 1.5 {
                let what = describe(state, slot);
                return Err(format!(
                    "it played {what} {played} times, where its policy promised about {expected:.0}"
                ));
            }
        }
    }
    Ok(())
}

/// A new process continues from the saved state as the old one would have.
pub async fn saving(
    checker: &mut Checker<'_>,
    profile: &Profile,
    case: CheckCase,
) -> Result<(), NotPassed> {
    skip_unless(profile.saves, "it does not say that it saves")?;
    let (seat, half) = (case.seat, CheckCase { asks: Asks::State, ..case });
    let whole = CheckCase { ticks: 2 * half.ticks, ..half };
    let (mut first, _) = checker.play(half, None).await?;
    let (second, _) = checker.play(whole, first.checkpoint.take()).await?;
    let (unbroken, _) = checker.play(whole, None).await?;
    match unbroken.actions(seat).strip_prefix(&first.actions(seat)[..]) {
        Some(rest) if rest != second.actions(seat) => Err(NotPassed::Failed(
            "once restored, it plays differently than in an unbroken match; \
             its state must hold all that it has learnt, and its generator"
                .to_owned(),
        )),
        _ => Ok(()),
    }
}

pub async fn network(
    checker: &mut Checker<'_>,
    profile: &Profile,
    case: CheckCase,
) -> Result<(), NotPassed> {
    skip_unless(profile.has_network, "it has none")?;
    let (_, result) = checker.play(CheckCase { asks: Asks::Network, ..case }, None).await?;
    let network = result.results.networks[case.seat].as_deref().unwrap_or_default();
    let wrong =
        |error| NotPassed::Failed(format!("its network is not a safetensors file: {error}"));
    SafeTensors::deserialize(network).map(drop).map_err(wrong)
}
