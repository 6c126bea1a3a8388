//! The critic of a player that never sees the opponent's actions.

use sparring_core::AgentError;

use super::{Critic, SampleStats, Values};
use crate::saved::{self, FINITE, NON_NEGATIVE, RETURNS, check_column, unusable};
use crate::transitions::Transitions;
use crate::views::KnownViews;

/// Averages `r + γ·V(s')` over each action's samples since the last estimate. The mean of the view's
/// samples, raised by some optimism, counts as one more sample. That steadies the estimates of rare actions.
///
/// A barred action stays out of that mean. While it has no new sample, it is judged by its latest
/// one, with today's `V(s')`. So it comes back if it was barred for a value that has since recovered.
pub struct BlindCritic {
    /// In standard errors of that mean.
    optimism: f64,
    /// By slot.
    returns: Vec<Returns>,
}

#[derive(Clone, Copy, Default)]
#[repr(align(32))]
struct Returns {
    /// Of the returns less the view's value, so that a large constant in them costs no precision.
    sum: f64,
    squares: f64,
    count: u32,
    latest_next: u32,
    latest_reward: f64,
}

impl BlindCritic {
    pub fn new(optimism: f64) -> BlindCritic {
        BlindCritic { optimism, returns: Vec::new() }
    }
}

impl Critic for BlindCritic {
    fn observe(
        &mut self,
        views: &KnownViews,
        transitions: Transitions,
        values: &Values,
    ) -> Result<(), AgentError> {
        self.returns.resize(views.slot_count(), Returns::default());
        for step in transitions.iter() {
            let returns = &mut self.returns[views.slot(step.row, step.rank)];
            let error = step.reward + values.discounted(step.next) - baseline(values, step.row);
            returns.sum += error;
            returns.squares += error * error;
            returns.count += 1;
            (returns.latest_reward, returns.latest_next) = (step.reward, step.next as u32);
        }
        Ok(())
    }

    fn estimate(
        &mut self,
        views: &KnownViews,
        row: usize,
        values: &Values,
        policy: &[f64],
        q: &mut [f64],
    ) -> SampleStats {
        let (returns, baseline) = (&mut self.returns[views.slots(row)], baseline(values, row));
        let (mut sum, mut squares, mut samples) = (0.0, 0.0, 0.0);
        for (returns, _) in returns.iter().zip(policy).filter(|&(_, &p)| p > 0.0) {
            (sum, squares) = (sum + returns.sum, squares + returns.squares);
            samples += f64::from(returns.count);
        }
        let divisor = f64::max(samples, 1.0);
        let weighted =
            returns.iter().zip(policy).map(|(r, p)| p * r.squares / f64::from(r.count.max(1)));
        let noise = weighted.sum();
        // Without the cap, one huge reward would raise the values everywhere, and they are slow to fall.
        let deviation = match values.learned(row) {
            Some(_) => (squares / divisor).sqrt().min(values.smallest_reward),
            // Without a baseline, the errors are whole returns.
            None => 0.0,
        };
        let guess = sum / divisor + self.optimism * deviation / divisor.sqrt();
        for ((q, returns), &p) in q.iter_mut().zip(returns).zip(policy) {
            let count = f64::from(returns.count);
            *q = match (p > 0.0, returns.count) {
                (true, _) => baseline + (returns.sum + guess) / (count + 1.0),
                (false, 0) => {
                    returns.latest_reward + values.discounted(returns.latest_next as usize)
                }
                (false, _) => baseline + returns.sum / count,
            };
            (returns.sum, returns.squares, returns.count) = (0.0, 0.0, 0);
        }
        SampleStats { samples, noise }
    }

    fn save(&self) -> saved::Critic<'_> {
        let all = || self.returns.iter();
        saved::Critic::Blind(saved::Returns {
            error_sums: all().map(|returns| returns.sum).collect(),
            error_squares: all().map(|returns| returns.squares).collect(),
            counts: all().map(|returns| returns.count).collect(),
            latest_rewards: all().map(|returns| returns.latest_reward).collect(),
            latest_successors: all().map(|returns| returns.latest_next).collect(),
        })
    }

    fn restore(&mut self, saved: saved::Critic, views: &KnownViews) -> Result<(), AgentError> {
        let saved::Critic::Blind(saved) = saved else {
            return Err(unusable("it is not from blind play"));
        };
        let slots = views.slot_count();
        check_column("sums of errors", &saved.error_sums, slots, FINITE)?;
        check_column("sums of squares", &saved.error_squares, slots, NON_NEGATIVE)?;
        check_column("counts of returns", &saved.counts, slots, ..1 << 31)?;
        check_column("latest rewards", &saved.latest_rewards, slots, RETURNS)?;
        check_column("successors", &saved.latest_successors, slots, ..views.row_count() as u32)?;
        let returns = |slot: usize| Returns {
            sum: saved.error_sums[slot],
            squares: saved.error_squares[slot],
            count: saved.counts[slot],
            latest_next: saved.latest_successors[slot],
            latest_reward: saved.latest_rewards[slot],
        };
        self.returns = (0..slots).map(returns).collect();
        Ok(())
    }
}

/// It stays the same from one estimate of the row to the next.
#[inline]
fn baseline(values: &Values, row: usize) -> f64 {
    values.learned(row).unwrap_or(0.0)
}
