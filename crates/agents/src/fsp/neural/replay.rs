//! The seat's latest decisions, and what followed each.
//!
//! A turn with one legal action is skipped, and its reward goes to the decision before it. But a seat
//! may have to wait for ever, so after some turns a view without a choice counts as a decision too.

use std::collections::VecDeque;

use sparring_core::simulator::Outcome;
use sparring_core::{ActionId, AgentError, Feedback};

use crate::network::{Architecture, Input};
use crate::saved::{self, RETURNS, check_column, ensure};

/// Without hidden information, a seat that has waited so many steps makes a decision with no choice.
const LONGEST_WAIT: u8 = 4;

/// A view with a choice or after a long wait, and what the network made of it. Values are in the
/// rewards' units.
#[derive(Clone, Debug, Default)]
pub struct Decision {
    pub input: Input,
    /// By legal action: the softmax of the energies, and the energies after their step.
    pub prior: Vec<f32>,
    pub target: Vec<f32>,
    /// `V`
    pub value: f64,
    /// The variance of `Q − λ·E` under the `prior`.
    pub residual: f64,
    /// Of the action that was drawn: its rank, `Q`, `μ` and `min(1, π/μ)`.
    pub rank: usize,
    pub q: f64,
    pub played: f64,
    pub trace: f64,
    /// The other seat's action in the same step, once that is known.
    pub opponent: Option<ActionId>,
    /// The discounted sum of the rewards since, and the discount over those steps.
    pub reward: f64,
    pub discount: f64,
    /// How many those were, up to [`LONGEST_WAIT`].
    pub steps: u8,
    pub next: Next,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Next {
    /// The episode goes on, or was cut short with no view to bootstrap from.
    #[default]
    Unknown,
    End,
    /// With its number.
    Decision(u64),
}

/// Decisions are numbered from the match's first.
#[derive(Default)]
pub struct ReplayBuffer {
    decisions: VecDeque<Decision>,
    /// The number of the oldest.
    first: u64,
    /// By lane: the decision that awaits its successor.
    open: Vec<Option<u64>>,
    /// Dropped decisions, whose memory is reused.
    spare: Vec<Decision>,
}

impl ReplayBuffer {
    /// The number of the next decision.
    fn end(&self) -> u64 {
        self.first + self.decisions.len() as u64
    }

    pub fn get(&self, number: u64) -> &Decision {
        &self.decisions[(number - self.first) as usize]
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = &Decision> + DoubleEndedIterator {
        self.decisions.iter()
    }

    /// The decisions that had more than one legal action.
    pub fn choices(&self) -> impl Iterator<Item = &Decision> {
        self.decisions.iter().filter(|decision| decision.input.legal.len() > 1)
    }

    pub fn iter_mut(&mut self) -> impl Iterator<Item = &mut Decision> {
        self.decisions.iter_mut()
    }

    /// Appends so many decisions to be overwritten, reusing the memory of dropped ones.
    pub fn take_spare(&mut self, count: usize, out: &mut Vec<Decision>) {
        out.extend((0..count).map(|_| self.spare.pop().unwrap_or_default()));
    }

    fn open_in(&mut self, lane: usize) -> Option<&mut Decision> {
        let position = self.open.get(lane).copied().flatten()?.checked_sub(self.first)?;
        Some(&mut self.decisions[position as usize])
    }

    pub fn has_waited_long(&self, lane: usize) -> bool {
        let open = self.open.get(lane).copied().flatten().filter(|&number| number >= self.first);
        open.is_some_and(|number| self.get(number).steps == LONGEST_WAIT)
    }

    /// Adds a step's rewards to the open decisions, and closes those whose episodes have ended.
    pub fn observe(&mut self, feedback: Option<Feedback>, discount: f64) {
        let Some(Feedback { rewards, outcomes, opponent, .. }) = feedback else {
            return self.open.clear();
        };
        for (lane, (reward, &outcome)) in rewards.iter().zip(outcomes).enumerate() {
            let Some(decision) = self.open_in(lane) else { continue };
            if !outcome.is_step() {
                // One that was made for this tick was not played, and so never gets a return.
                if decision.steps == 0 || outcome == Outcome::Abandoned {
                    self.close(lane);
                }
                continue;
            }
            decision.opponent = decision.opponent.or(opponent.get(lane).copied());
            decision.steps = LONGEST_WAIT.min(decision.steps + 1);
            decision.reward += decision.discount * reward;
            // A discount that sank for ever would become a subnormal number, and those are slow.
            decision.discount =
                if decision.discount > 1e-100 { decision.discount * discount } else { 0.0 };
            if outcome == Outcome::Ended {
                decision.next = Next::End;
                self.close(lane);
            }
        }
    }

    /// Adds the lane's next decision, as the successor of its open one.
    pub fn push(&mut self, lane: usize, decision: Decision) {
        let number = self.end();
        if let Some(before) = self.open_in(lane) {
            before.next = Next::Decision(number);
        }
        self.open.resize(self.open.len().max(lane + 1), None);
        self.open[lane] = Some(number);
        self.decisions.push_back(Decision {
            opponent: None,
            steps: 0,
            reward: 0.0,
            discount: 1.0,
            next: Next::Unknown,
            ..decision
        });
    }

    /// The lane's open decision gets no more rewards, and no successor.
    pub fn close(&mut self, lane: usize) {
        self.open.get_mut(lane).map(Option::take);
    }

    pub fn keep_latest(&mut self, count: usize) {
        let dropped = self.decisions.len().saturating_sub(count);
        self.spare.extend(self.decisions.drain(..dropped));
        self.first += dropped as u64;
    }

    /// The decisions whose successors are known, each with the return that its `Q` should have.
    /// These are Retrace's targets (Munos et al., 2016), with the given `λ`.
    pub fn returns(&self, lambda: f64) -> Vec<(&Decision, f64)> {
        let mut returns = vec![None; self.decisions.len()];
        for (position, decision) in self.decisions.iter().enumerate().rev() {
            let future = match decision.next {
                Next::Unknown => continue,
                Next::End => 0.0,
                Next::Decision(number) => {
                    let (next, later) = (self.get(number), returns[(number - self.first) as usize]);
                    next.value
                        + later.map_or(0.0, |later: f64| lambda * next.trace * (later - next.q))
                }
            };
            returns[position] = Some(decision.reward + decision.discount * future);
        }
        self.decisions
            .iter()
            .zip(returns)
            .filter_map(|(decision, g)| Some((decision, g?)))
            .collect()
    }

    /// Whether the other seat is known to have played one and the same action in every decision, as it
    /// does while it waits.
    pub fn opponent_waits(&self) -> bool {
        let mut actions = self.choices().filter_map(|decision| decision.opponent);
        actions.next().is_some_and(|first| actions.all(|action| action == first))
    }

    pub fn save(&self) -> saved::ReplayBuffer {
        let position = |number: u64| Some(number.checked_sub(self.first)? as u32);
        let decisions = self.decisions.iter().map(|decision| {
            let Decision { value, q, reward, residual, played, trace, discount, next, .. } =
                *decision;
            saved::Decision {
                features: decision.input.features.clone(),
                legal: decision.input.legal.clone(),
                prior: decision.prior.clone(),
                target: decision.target.clone(),
                rank: decision.rank as u16,
                opponent: decision.opponent,
                figures: [value, q, reward, residual, played, trace, discount],
                steps: decision.steps,
                ended: next == Next::End,
                next: if let Next::Decision(number) = next { position(number) } else { None },
            }
        });
        saved::ReplayBuffer {
            decisions: decisions.collect(),
            open: self.open.iter().map(|&open| position(open?)).collect(),
        }
    }

    pub fn restore(
        &mut self,
        saved: saved::ReplayBuffer,
        architecture: &Architecture,
    ) -> Result<(), AgentError> {
        let count = saved.decisions.len() as u32;
        let restore = |(position, saved): (u32, saved::Decision)| {
            let saved::Decision {
                features,
                legal,
                prior,
                target,
                rank,
                opponent,
                figures,
                steps,
                ended,
                next,
            } = saved;
            let steps = steps.min(LONGEST_WAIT);
            let [value, q, reward, residual, played, trace, discount] = figures;
            check_column("values", &[value, q, reward, residual.sqrt()], 4, RETURNS)?;
            check_column("probabilities", &[played, trace, discount], 3, 0.0..=1.0)?;
            check_column("probabilities", &prior, legal.len(), 0.0..=1.0)?;
            check_column("energies", &target, legal.len(), f32::MIN..=0.0)?;
            let is_later = next.is_none_or(|next| (position + 1..count).contains(&next));
            let (rank, mut input) = (usize::from(rank), Input::default());
            (input.features, input.legal) = (features, legal);
            ensure(
                is_later && rank < prior.len() && architecture.admits(&input),
                "one of its decisions is impossible",
            )?;
            architecture.encode(&mut input);
            let next = if ended {
                Next::End
            } else {
                next.map_or(Next::Unknown, |n| Next::Decision(n.into()))
            };
            Ok(Decision {
                input,
                prior,
                target,
                value,
                residual,
                rank,
                q,
                played,
                trace,
                opponent,
                reward,
                discount,
                steps,
                next,
            })
        };
        let decisions =
            (0..).zip(saved.decisions).map(restore).collect::<Result<_, AgentError>>()?;
        ensure(
            saved.open.iter().flatten().all(|&open| open < count),
            "a lane has no such decision",
        )?;
        let open = saved.open.into_iter().map(|open| open.map(u64::from)).collect();
        *self = ReplayBuffer { decisions, open, ..ReplayBuffer::default() };
        Ok(())
    }
}
