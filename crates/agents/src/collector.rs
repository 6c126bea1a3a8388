//! What a tabular agent does with a tick, before and after it learns.

use sparring_core::{ActionId, AgentError, Info, Tick};

use crate::decisions::Decisions;
use crate::saved;
use crate::transitions::{LastActions, Transitions};
use crate::views::KnownViews;

/// Collects transitions, and gives the view of each a row that it keeps for good.
///
/// For each tick, call [`Collector::observe`], grow the tables to fit the rows, learn from the
/// transitions, and answer with [`Collector::play`].
pub struct Collector {
    pub views: KnownViews,
    span: Span,
    /// The rows of the tick's two lists of views.
    now: Vec<u32>,
    cut: Vec<u32>,
}

/// How far a transition reaches.
enum Span {
    Step(Box<LastActions>),
    NextDecision(Box<Decisions>),
}

impl Collector {
    pub fn new(game: &Info) -> Collector {
        let span = match game.hidden_information {
            true => Span::NextDecision(Box::new(Decisions::new(game.discount))),
            false => Span::Step(Box::default()),
        };
        Collector { views: KnownViews::default(), span, now: Vec::new(), cut: Vec::new() }
    }

    /// Returns the views that have rows, those of this tick included, and the tick's transitions.
    pub fn observe<'a>(
        &'a mut self,
        tick: &Tick<'a>,
    ) -> Result<(&'a KnownViews, Transitions<'a>), AgentError> {
        let Collector { views, span, now, cut } = self;
        match span {
            Span::Step(_) => views.find_or_add_all(tick.now, now)?,
            Span::NextDecision(decisions) => decisions.find_rows(views, tick.now, now)?,
        }
        if let Some(feedback) = tick.feedback {
            views.find_or_add_all(feedback.cut, cut)?;
        }
        let transitions = match span {
            Span::Step(last) => last.transitions(tick, now.iter().copied(), cut.iter().copied())?,
            Span::NextDecision(decisions) => decisions.transitions(tick, now, cut)?,
        };
        Ok((views, transitions))
    }

    /// Appends an action for every lane. Given a row, `choose` returns the action's rank.
    #[inline]
    pub fn play(
        &mut self,
        mut choose: impl FnMut(&KnownViews, usize) -> usize,
        actions: &mut Vec<ActionId>,
    ) {
        let Collector { views, span, now, .. } = self;
        match span {
            Span::Step(last) => last.play(views, now, |row| choose(views, row), actions),
            Span::NextDecision(decisions) => {
                decisions.play(views, now, |row| choose(views, row), actions)
            }
        }
    }

    pub fn save(&self) -> (saved::Views<'_>, saved::LastActions<'_>) {
        let lanes = match &self.span {
            Span::Step(last) => last.save(),
            Span::NextDecision(decisions) => decisions.save(),
        };
        (self.views.save(), lanes)
    }

    /// For a seat with that many action names.
    pub fn restore(
        &mut self,
        views: saved::Views,
        lanes: saved::LastActions,
        action_names: usize,
    ) -> Result<(), AgentError> {
        self.views.restore(views, action_names)?;
        match &mut self.span {
            Span::Step(last) => last.restore(lanes, &self.views),
            Span::NextDecision(decisions) => decisions.restore(lanes, &self.views),
        }
    }
}

#[cfg(test)]
mod tests {
    use sparring_core::simulator::Outcome;
    use sparring_core::{Feedback, Observations, ViewKey};

    use super::*;
    use crate::views::END;

    fn collector(hidden_information: bool) -> Collector {
        Collector::new(&Info { hidden_information, ..Info::new("", 0.5, Default::default(), 0) })
    }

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
        let (mut collector, mut actions) = (collector(false), Vec::new());
        let first = Tick { feedback: None, now: &views(&[10, 20, 20]), last: false };
        assert_eq!(collector.observe(&first).unwrap().1.iter().len(), 0);
        collector.play(|_, _| 1, &mut actions);
        assert_eq!(actions, [ActionId(3); 3]);

        let expected = [(1, 1, 2, 0.5, 3), (2, 1, 0, 1.0, END), (2, 1, 1, -1.0, 4)];
        assert_eq!(second_tick(&mut collector).unwrap(), expected);
    }

    #[test]
    fn feedback_on_actions_that_were_never_played_is_refused() {
        for hidden_information in [false, true] {
            assert!(second_tick(&mut collector(hidden_information)).is_err());
        }
    }

    #[test]
    fn with_hidden_information_a_transition_runs_from_one_decision_to_the_next() {
        use Outcome::{Continued, Ended, Truncated};
        let (mut waiting, none) = (views(&[]), views(&[]));
        waiting.push(ViewKey(0), [ActionId(2)]);
        let (first, second) = (views(&[10]), views(&[20]));
        let (mut collector, mut actions, mut seen) = (collector(true), Vec::new(), Vec::new());
        for (step, now) in [
            (None, &waiting),
            (Some((100.0, Continued)), &first),
            (Some((1.0, Continued)), &waiting),
            (Some((4.0, Continued)), &waiting),
            (Some((16.0, Continued)), &second),
            (Some((3.0, Continued)), &waiting),
            (Some((2.0, Ended)), &waiting),
            (Some((100.0, Ended)), &first),
            (Some((5.0, Truncated)), &first),
        ] {
            let columns = step.map(|(reward, outcome)| ([reward], [outcome]));
            let feedback = columns.as_ref().map(|(rewards, outcomes)| {
                let cut = if outcomes == &[Truncated] { &second } else { &none };
                Feedback { rewards, outcomes, opponent: &[], cut }
            });
            let (_, transitions) = collector.observe(&Tick { feedback, now, last: false }).unwrap();
            seen.extend(transitions.iter().map(|t| (t.row, t.reward, t.delay, t.next)));
            collector.play(|_, _| 1, &mut actions);
        }
        assert_eq!(seen, [(1, 7.0, 0.25, 2), (2, 4.0, 0.5, END), (1, 5.0, 1.0, 2)]);
        assert_eq!(actions, [2, 3, 2, 2, 3, 2, 2, 3, 3].map(ActionId));
    }

    #[test]
    fn a_skipped_lane_is_no_step_and_does_not_discount_a_decision() {
        use Outcome::{Abandoned, Continued, Ended, Held};
        let (mut waiting, none) = (views(&[]), views(&[]));
        waiting.push(ViewKey(0), [ActionId(2)]);
        let (first, second) = (views(&[10]), views(&[20]));
        let ticks = [
            (0.0, Held, &first),
            (1.0, Continued, &waiting),
            (0.0, Held, &waiting),
            (4.0, Ended, &second),
            (8.0, Continued, &waiting),
            (0.0, Abandoned, &waiting),
            (16.0, Ended, &first),
        ];
        let rewards = [false, true].map(|hidden_information| {
            let (mut collector, mut seen) = (collector(hidden_information), Vec::new());
            collector.observe(&Tick { feedback: None, now: &first, last: false }).unwrap();
            for (reward, outcome, now) in ticks {
                collector.play(|_, _| 0, &mut Vec::new());
                let (rewards, outcomes) = (&[reward], &[outcome]);
                let feedback = Some(Feedback { rewards, outcomes, opponent: &[], cut: &none });
                let (_, steps) = collector.observe(&Tick { feedback, now, last: false }).unwrap();
                seen.extend(steps.iter().map(|step| step.reward));
            }
            seen
        });
        assert_eq!(rewards, [vec![1.0, 4.0, 8.0, 16.0], vec![1.0 + 0.5 * 4.0]]);
    }
}
