//! The critic of a player that never sees the opponent's actions.

use sparring_core::AgentError;

use super::{Critic, Values};
use crate::saved::{self, FINITE, NON_NEGATIVE, check_column, unusable};
use crate::transitions::Transitions;
use crate::views::KnownViews;

/// Averages `r + γ·V(s')` over each action's samples since the last estimate. The mean of all the
/// view's samples counts as one more sample, which steadies the estimates of rare actions.
#[derive(Default)]
pub struct BlindCritic {
    /// By slot.
    returns: Vec<Returns>,
}

#[derive(Clone, Copy, Default)]
struct Returns {
    sum: f64,
    count: f64,
}

impl Critic for BlindCritic {
    fn observe(
        &mut self,
        views: &KnownViews,
        transitions: Transitions,
        values: &Values,
    ) -> Result<(), AgentError> {
        self.returns.resize(views.slot_count(), Returns::default());
        for transition in transitions.iter() {
            let returns = &mut self.returns[views.slot(transition.row, transition.rank)];
            returns.sum += transition.reward + values.discounted(transition.next);
            returns.count += 1.0;
        }
        Ok(())
    }

    fn estimate(&mut self, views: &KnownViews, row: usize, _: &Values, q: &mut [f64]) {
        let returns = &mut self.returns[views.slots(row)];
        let (sum, count) =
            returns.iter().fold((0.0, 0.0), |all, r| (all.0 + r.sum, all.1 + r.count));
        for (q, returns) in q.iter_mut().zip(returns) {
            *q = (returns.sum + sum / count) / (returns.count + 1.0);
            *returns = Returns::default();
        }
    }

    fn save(&self) -> saved::Critic<'_> {
        let (return_sums, counts) = self.returns.iter().map(|r| (r.sum, r.count)).unzip();
        saved::Critic::Blind { return_sums, counts }
    }

    fn restore(&mut self, saved: saved::Critic, views: &KnownViews) -> Result<(), AgentError> {
        let saved::Critic::Blind { return_sums, counts } = saved else {
            return Err(unusable("it is not from blind play"));
        };
        check_column("sums of returns", &return_sums, views.slot_count(), FINITE)?;
        check_column("counts of returns", &counts, views.slot_count(), NON_NEGATIVE)?;
        let returns = return_sums.into_iter().zip(counts);
        self.returns = returns.map(|(sum, count)| Returns { sum, count }).collect();
        Ok(())
    }
}
