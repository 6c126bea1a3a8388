//! Whether an agent keeps what its hello promises.
//!
//! An agent need not use the seed that it is given. So two matches that differ count against it
//! only if it has been seen to repeat itself.

use safetensors::SafeTensors;
use sparring_arena::{Directory, Round};
use sparring_game::{Seat, Table};
use sparring_learn::Profile;

use super::bout::{Asks, Bout, Examiner};
use super::{Miss, skip_unless};

/// How likely an honest agent's actions are to seem at odds with its policy, at most.
const FALSE_ALARM: f64 = 1e-9;

/// The match checks that each answer is a distribution.
pub async fn policy(examiner: &mut Examiner<'_>, said: &Profile, bout: Bout) -> Result<(), Miss> {
    skip_unless(said.gives_policy, "it gives none")?;
    let (seat, unasked) = (bout.seat, Bout { lanes: 512, ..bout });
    let (asked, ending) = examiner.play(Bout { asks: Asks::Policy, ..unasked }, None).await?;
    let mut answers = asked.rounds.iter().flat_map(|round| &round.policies);
    let answered = answers.any(|both| both[seat].is_some());
    skip_unless(answered || ending.results.answers[seat].is_some(), "it always declined")?;
    if let Directory::Table(table) = &ending.directory {
        compare(table, seat, &asked.rounds).map_err(Miss::Failed)?;
    }
    let (alone, _) = examiner.play(unasked, None).await?;
    let differs = asked.actions(seat) != alone.actions(seat);
    if differs && alone.actions(seat) == examiner.play(unasked, None).await?.0.actions(seat) {
        return Err(Miss::Failed("being asked for its policy changes what it plays".to_owned()));
    }
    Ok(())
}

/// How often an action was played in a state, beside what the policies of those rounds promised.
#[derive(Clone, Copy, Default)]
struct Tally {
    played: f64,
    expected: f64,
    variance: f64,
}

fn compare(table: &Table, seat: Seat, rounds: &[Round]) -> Result<(), String> {
    let actions = table.slot_actions(seat);
    let describe = |state: usize, slot: usize| {
        let action = &table.info().actions[seat][actions[slot].index()];
        format!("{action:?} in state {:?}", table.state_name(state))
    };
    let mut tallies = vec![Tally::default(); actions.len()];
    for round in rounds {
        let policy = round.policies.as_ref().and_then(|both| both[seat].as_ref());
        let Some((policy, play)) = policy.zip(round.play.as_ref()) else { continue };
        for (key, &action) in play.states.iter().zip(&play.actions[seat]) {
            let state = key.0 as usize;
            for slot in table.slots(state, seat) {
                let (p, played) = (policy.probabilities[slot], actions[slot] == action);
                if played && p == 0.0 {
                    let what = describe(state, slot);
                    return Err(format!(
                        "it played {what}, to which its policy gave probability 0"
                    ));
                }
                tallies[slot].played += f64::from(played);
                tallies[slot].expected += p;
                tallies[slot].variance += p * (1.0 - p);
            }
        }
    }
    // Bernstein's inequality, on both sides and for all slots at once.
    let surprise = (2.0 * actions.len() as f64 / FALSE_ALARM).ln();
    for state in 0..table.states() {
        for slot in table.slots(state, seat) {
            let Tally { played, expected, variance } = tallies[slot];
            if (played - expected).abs() > (2.0 * variance * surprise).sqrt() + surprise / 1.5 {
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
pub async fn saving(examiner: &mut Examiner<'_>, said: &Profile, bout: Bout) -> Result<(), Miss> {
    skip_unless(said.saves, "it does not say that it saves")?;
    let (seat, half) = (bout.seat, Bout { asks: Asks::State, ..bout });
    let whole = Bout { ticks: 2 * half.ticks, ..half };
    let (mut first, _) = examiner.play(half, None).await?;
    let (second, _) = examiner.play(whole, first.checkpoint.take()).await?;
    let (unbroken, _) = examiner.play(whole, None).await?;
    match unbroken.actions(seat).strip_prefix(&first.actions(seat)[..]) {
        Some(rest) if rest != second.actions(seat) => Err(Miss::Failed(
            "once restored, it plays otherwise than it does without a break; \
             its state must hold all that it has learnt, and its generator"
                .to_owned(),
        )),
        _ => Ok(()),
    }
}

pub async fn network(examiner: &mut Examiner<'_>, said: &Profile, bout: Bout) -> Result<(), Miss> {
    skip_unless(said.has_network, "it has none")?;
    let (_, ending) = examiner.play(Bout { asks: Asks::Network, ..bout }, None).await?;
    let network = ending.networks[bout.seat].as_deref().unwrap_or_default();
    let wrong = |error| Miss::Failed(format!("its network is no safetensors file: {error}"));
    SafeTensors::deserialize(network).map(drop).map_err(wrong)
}
