//! What a tabular agent does with a tick, before and after it learns.

use sparring_core::{ActionId, AgentError, Tick};

use crate::saved;
use crate::transitions::{Lanes, Transitions};
use crate::views::ViewIndex;

/// Collects transitions, and gives every view a row that it keeps for good.
///
/// For each tick, call [`Collector::observe`], grow the tables to fit the rows, learn from the
/// transitions, and answer with [`Collector::play`].
#[derive(Default)]
pub struct Collector {
    pub views: ViewIndex,
    lanes: Lanes,
    /// The rows of the tick's two lists of views.
    now: Vec<u32>,
    cut: Vec<u32>,
}

impl Collector {
    /// Returns every view met so far, those of this tick included, and the tick's transitions.
    pub fn observe<'a>(
        &'a mut self,
        tick: &Tick<'a>,
    ) -> Result<(&'a ViewIndex, Transitions<'a>), AgentError> {
        let Collector { views, lanes, now, cut } = self;
        views.find_or_add_all(tick.now, now)?;
        if let Some(feedback) = tick.feedback {
            views.find_or_add_all(feedback.cut, cut)?;
        }
        Ok((views, lanes.transitions(tick, now.iter().copied(), cut.iter().copied())?))
    }

    /// Appends an action for every lane. Given a row, `choose` returns the action's rank.
    #[inline]
    pub fn play(
        &mut self,
        mut choose: impl FnMut(&ViewIndex, usize) -> usize,
        actions: &mut Vec<ActionId>,
    ) {
        let Collector { views, lanes, now, .. } = self;
        lanes.play(views, now, |row| choose(views, row), actions);
    }

    pub fn save(&self) -> (saved::Views<'_>, saved::Lanes<'_>) {
        (self.views.save(), self.lanes.save())
    }

    /// For a seat with that many action names.
    pub fn restore(
        &mut self,
        views: saved::Views,
        lanes: saved::Lanes,
        action_names: usize,
    ) -> Result<(), AgentError> {
        self.views.restore(views, action_names)?;
        self.lanes.restore(lanes, &self.views)
    }
}

#[cfg(test)]
mod tests {
    use sparring_core::simulator::Outcome;
    use sparring_core::{Feedback, Observations, ViewKey};

    use super::*;
    use crate::views::END;

    fn views(keys: &[u64]) -> Observations {
        let mut views = Observations::new(4, 0);
        for &key in keys {
            views.push(ViewKey(key), [ActionId(1), ActionId(3)]);
        }
        views
    }

    /// The row, rank, opponent's action, reward and successor of a transition.
    type Fields = (usize, usize, u16, f64, usize);

    fn second_tick(collector: &mut Collector) -> Result<Vec<Fields>, AgentError> {
        let feedback = Feedback {
            rewards: &[0.5, 1.0, -1.0],
            outcomes: &[Outcome::Continued, Outcome::Ended, Outcome::Truncated],
            opponent: &[2, 0, 1].map(ActionId),
            cut: &views(&[40]),
        };
        let tick = Tick { feedback: Some(feedback), now: &views(&[30, 10, 10]), last: false };
        let (_, transitions) = collector.observe(&tick)?;
        Ok(transitions.iter().map(|t| (t.row, t.rank, t.opponent.0, t.reward, t.next)).collect())
    }

    #[test]
    fn a_truncated_step_has_its_true_successor_and_an_ended_one_has_none() {
        let (mut collector, mut actions) = (Collector::default(), Vec::new());
        let first = Tick { feedback: None, now: &views(&[10, 20, 20]), last: false };
        assert_eq!(collector.observe(&first).unwrap().1.iter().len(), 0);
        collector.play(|_, _| 1, &mut actions);
        assert_eq!(actions, [ActionId(3); 3]);

        let expected = [(1, 1, 2, 0.5, 3), (2, 1, 0, 1.0, END), (2, 1, 1, -1.0, 4)];
        assert_eq!(second_tick(&mut collector).unwrap(), expected);
    }

    #[test]
    fn feedback_on_actions_that_were_never_played_is_refused() {
        assert!(second_tick(&mut Collector::default()).is_err());
    }
}
