//! Monte Carlo returns, for games with hidden information.

use std::hint::select_unpredictable;

use sparring_core::hot::{AHEAD, prefetch};
use sparring_core::simulator::Outcome;
use sparring_core::{AgentError, Tick};

use super::critic::Values;
use crate::saved::{self, RETURNS, check_column};
use crate::transitions::{Transition, Transitions};
use crate::views::{END, KnownViews};

/// A trajectory with this many decisions is cut at the first view that has a value. Longer returns
/// are noisier, and come too late for the policy that earned them.
const USUAL_LENGTH: u8 = 4;
/// No trajectory is longer, which bounds the memory.
const MAX_LENGTH: u8 = 64;

/// Keeps each lane's decisions until their returns are known. That is at the episode's end, or when
/// the trajectory is cut: what lies beyond is then taken from the value of the next view.
pub struct Trajectories {
    discount: f64,
    /// The most decisions in a trajectory: the discount's horizon, within the two lengths above.
    capacity: u8,
    /// By lane.
    lengths: Vec<u8>,
    /// By position in the trajectory, and then by lane, so that short episodes touch little memory.
    decisions: Vec<Decision>,
    /// By row: what a return gains by reaching it. That of [`END`] is 0.
    bonuses: Vec<f64>,
    // Buffers for one tick.
    finished: Vec<Finished>,
    returns: Returns,
}

#[derive(Clone, Copy, Default)]
struct Decision {
    row: u32,
    rank: u16,
    /// Both up to the next decision.
    reward: f64,
    delay: f64,
}

/// A trajectory that is being walked backwards, and the return from where the walk stands.
#[derive(Clone, Copy, Default)]
struct Finished {
    lane: usize,
    value: f64,
    /// Only then does it get bonuses, or else it would pay to play on for ever.
    ended: bool,
}

#[derive(Default)]
struct Returns {
    rows: Vec<u32>,
    ranks: Vec<u16>,
    returns: Vec<f64>,
    ends: Vec<u32>,
}

impl Trajectories {
    pub fn new(discount: f64) -> Trajectories {
        Trajectories {
            discount,
            capacity: ((1.0 - discount).recip() as u8).clamp(USUAL_LENGTH, MAX_LENGTH),
            lengths: Vec::new(),
            decisions: Vec::new(),
            bonuses: Vec::new(),
            finished: Vec::new(),
            returns: Returns::default(),
        }
    }

    pub fn set_bonus(&mut self, row: usize, bonus: f64) {
        self.bonuses[row] = bonus;
    }

    /// Takes the tick's transitions from decision to decision. Gives one transition for each
    /// decision whose return is now known: its reward is that return, and it has no successor.
    pub fn returns(
        &mut self,
        tick: &Tick,
        views: &KnownViews,
        transitions: Transitions,
        values: &Values,
    ) -> Transitions<'_> {
        self.bonuses.resize(views.row_count(), 0.0);
        let outcomes = tick.feedback.map_or(&[][..], |feedback| feedback.outcomes);
        if outcomes.len() != self.lengths.len() {
            self.resize(outcomes.len());
        }
        for (length, &outcome) in self.lengths.iter_mut().zip(outcomes) {
            *length = select_unpredictable(outcome == Outcome::Abandoned, 0, *length);
        }
        self.append(transitions, outcomes, values);
        self.walk_backwards();
        let Returns { rows, ranks, returns, ends } = &self.returns;
        Transitions { rows, ranks, rewards: returns, next: ends, ..Transitions::default() }
    }

    /// Adds lanes without a decision, or drops all lanes.
    fn resize(&mut self, lanes: usize) {
        self.lengths.truncate(lanes);
        let kept = Vec::from_iter(places(&self.lengths).map(|place| self.decisions[place]));
        self.lengths.resize(lanes, 0);
        self.reserve();
        places(&self.lengths).zip(kept).for_each(|(place, kept)| self.decisions[place] = kept);
    }

    /// Makes room for one more decision in every lane.
    fn reserve(&mut self) {
        let longest = self.lengths.iter().fold(0, |longest, &length| length.max(longest));
        let len = (usize::from(longest) + 1) * self.lengths.len();
        self.decisions.resize(len.max(self.decisions.len()), Decision::default());
    }

    /// Adds each transition to its lane's trajectory, and lists the trajectories that this finishes.
    /// Episodes end at random, so neither this nor the walk branches on that.
    fn append(&mut self, transitions: Transitions, outcomes: &[Outcome], values: &Values) {
        self.reserve();
        self.finished.resize(transitions.lanes.len(), Finished::default());
        let (lengths, decisions) = (&mut self.lengths[..], &mut self.decisions[..]);
        let (finished, capacity, mut count) = (&mut self.finished[..], self.capacity, 0);
        for (index, &lane) in transitions.lanes.iter().enumerate() {
            let Transition { row, rank, reward, delay, next, .. } = transitions.get(index);
            if let Some(&later) = transitions.lanes.get(index + AHEAD) {
                prefetch(decisions, usize::from(lengths[later]) * lengths.len() + later);
            }
            let length = lengths[lane];
            decisions[usize::from(length) * lengths.len() + lane] =
                Decision { row: row as u32, rank: rank as u16, reward, delay };
            lengths[lane] = length + 1;
            let longest =
                select_unpredictable(values.learned(next).is_some(), USUAL_LENGTH, capacity);
            finished[count] = Finished { lane, value: values.get(next), ended: next == END };
            count += usize::from((length + 1 >= longest) | (outcomes[lane] != Outcome::Continued));
        }
        self.finished.truncate(count);
    }

    /// Empties the finished trajectories, all of them by one decision at a time.
    fn walk_backwards(&mut self) {
        let Returns { rows, ranks, returns, ends } = &mut self.returns;
        let (lengths, decisions) = (&mut self.lengths[..], &self.decisions[..]);
        let (bonuses, discount) = (&self.bonuses[..], self.discount);
        let total = self.finished.iter().map(|f| usize::from(lengths[f.lane])).sum();
        rows.resize(total, 0);
        ranks.resize(total, 0);
        returns.resize(total, 0.0);
        ends.resize(total, END as u32);

        let (rows, ranks, returns) =
            (&mut rows[..total], &mut ranks[..total], &mut returns[..total]);
        let (mut finished, mut written) = (&mut self.finished[..], 0);
        while !finished.is_empty() {
            let mut count = 0;
            for index in 0..finished.len() {
                let Finished { lane, value, ended } = finished[index];
                if let Some(&Finished { lane: later, .. }) = finished.get(index + AHEAD) {
                    prefetch(decisions, usize::from(lengths[later] - 1) * lengths.len() + later);
                }
                let position = lengths[lane] - 1;
                let Decision { row, rank, reward, delay } =
                    decisions[usize::from(position) * lengths.len() + lane];
                let value = reward + discount * delay * value;
                (rows[written], ranks[written], returns[written]) = (row, rank, value);
                written += 1;
                lengths[lane] = position;
                let bonus = bonuses[select_unpredictable(ended, row as usize, END)];
                finished[count] = Finished { lane, value: value + bonus, ended };
                count += usize::from(position > 0);
            }
            finished = &mut finished[..count];
        }
    }

    pub fn save(&self) -> saved::Trajectories<'_> {
        let all = || places(&self.lengths).map(|place| self.decisions[place]);
        saved::Trajectories {
            lengths: (&self.lengths).into(),
            views: all().map(|decision| decision.row).collect(),
            ranks: all().map(|decision| decision.rank).collect(),
            rewards: all().map(|decision| decision.reward).collect(),
            delays: all().map(|decision| decision.delay).collect(),
            bonuses: self.bonuses.get(END + 1..).unwrap_or_default().into(),
        }
    }

    pub fn restore(
        &mut self,
        saved: saved::Trajectories,
        views: &KnownViews,
    ) -> Result<(), AgentError> {
        let saved::Trajectories { lengths, views: rows, ranks, rewards, delays, bonuses } = saved;
        let total = lengths.iter().map(|&length| usize::from(length)).sum();
        check_column("trajectories", &lengths, lengths.len(), ..self.capacity)?;
        check_column("decisions", &rows, total, ..)?;
        check_column("rewards", &rewards, total, RETURNS)?;
        check_column("delays", &delays, total, 0.0..=1.0)?;
        check_column("bonuses", &bonuses, views.rows().len(), RETURNS)?;
        views.check_ranks(&rows, &ranks)?;
        self.lengths = lengths.into_owned();
        self.reserve();
        for (i, place) in places(&self.lengths).enumerate() {
            let (reward, delay) = (rewards[i], delays[i]);
            self.decisions[place] = Decision { row: rows[i], rank: ranks[i], reward, delay };
        }
        self.bonuses = [&[0.0], &*bonuses].concat();
        Ok(())
    }
}

/// Where the decisions of each lane in turn are kept, given the lengths of the trajectories.
fn places(lengths: &[u8]) -> impl Iterator<Item = usize> {
    let of_lane =
        |(lane, &length): (usize, &u8)| (lane..).step_by(lengths.len()).take(length.into());
    lengths.iter().enumerate().flat_map(of_lane)
}

#[cfg(test)]
mod tests {
    use sparring_core::{ActionId, Feedback, Observations, ViewKey};

    use super::*;
    use crate::fsp::rewards::RewardStats;

    /// The returns, latest first, of one lane that stays in one view with a bonus of 16. Each
    /// step has a reward of 1, and the last has the given outcome.
    fn returns(discount: f64, value: Option<f64>, steps: usize, last: Outcome) -> Vec<f64> {
        let (mut views, mut now) = (KnownViews::default(), Observations::new(2, 0));
        now.push(ViewKey(0), [0, 1].map(ActionId));
        let row = views.find_or_add(&now, 0).unwrap();
        let mut values = Values::default();
        values.refresh(&views, &RewardStats::new(discount));
        value.into_iter().for_each(|value| values.set(row, value));
        let mut trajectories =
            Trajectories { bonuses: vec![0.0, 16.0], ..Trajectories::new(discount) };

        let mut found = Vec::new();
        for outcome in std::iter::repeat_n(Outcome::Continued, steps - 1).chain([last]) {
            let (rewards, outcomes) = (&[1.0], &[outcome]);
            let feedback = Some(Feedback { rewards, outcomes, opponent: &[], cut: &now });
            let (rows, next) =
                (&[row as u32], &[if outcome == Outcome::Ended { END } else { row } as u32]);
            let step = Transitions {
                lanes: &[0],
                rows,
                ranks: &[0],
                rewards,
                next,
                ..Transitions::default()
            };
            let tick = Tick { feedback, now: &now, last: false };
            found.extend(trajectories.returns(&tick, &views, step, &values).rewards);
        }
        found
    }

    #[test]
    fn an_episode_that_ends_gives_discounted_returns_with_the_later_bonuses() {
        assert_eq!(returns(0.5, Some(100.0), 3, Outcome::Ended), [1.0, 9.5, 13.75]);
    }

    #[test]
    fn a_truncated_or_long_episode_takes_the_value_of_its_next_view_and_no_bonus() {
        assert_eq!(returns(0.5, Some(10.0), 2, Outcome::Truncated), [6.0, 4.0]);
        assert_eq!(returns(1.0, Some(10.0), 7, Outcome::Continued), [11.0, 12.0, 13.0, 14.0]);
    }

    #[test]
    fn without_a_value_a_trajectory_grows_to_its_limit() {
        let lengths =
            [63, 64, 127].map(|steps| returns(1.0, None, steps, Outcome::Continued).len());
        assert_eq!(lengths, [0, 64, 64]);
    }
}
