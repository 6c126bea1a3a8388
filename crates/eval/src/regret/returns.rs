//! The mean value, from the discounted returns of whole episodes. It assumes nothing of the agents.
//!
//! A plain mean over finished episodes would favour short ones, for two reasons. Long episodes are
//! still going when the run ends, so each unfinished one is completed with what others earned from
//! its age on. And a period with short episodes has more of them, so each period counts by its steps.

use sparring_arena::PlayedSteps;
use sparring_core::simulator::Outcome;
use sparring_core::{LaneSchedule, Rng, Seat};
use sparring_game::Table;

use super::{Earned, SAFETY};
use crate::stored::{Age, Cohort, Episode, GROUPS, Group, Returns};

/// The 97.5th percentile of Student's t with 15 degrees of freedom.
const STUDENT_95: f64 = 2.131;
/// Past this, neighbouring cohorts are merged in pairs.
const MOST_COHORTS: usize = 256;
/// Cohorts are pooled until they hold this many episodes. With fewer, their mean would be correlated
/// with the number of steps that it is weighted by.
const LEAST_EPISODES: f64 = 64.0;
/// The most discounted weight that episodes may have at ages which none has reached yet.
const MOST_UNKNOWN: f64 = 0.01;
const OLDEST_AGE: usize = 8192;
/// A discount factor below this is 0, before it becomes a slow, subnormal number.
const NEGLIGIBLE: f64 = 1e-30;

impl Returns {
    /// A game with a `table` must be one that can end.
    pub fn new(tested: Seat, discount: f64, table: Option<&Table>) -> Returns {
        Returns {
            sign: tested.sign(),
            discount,
            largest: table.map_or(0.0, Table::largest_reward),
            ends: table.is_some(),
            lanes: Vec::new(),
            groups: Default::default(),
            episodes: 0,
            rounds: 0,
            shift: 0,
            rewards: 0.0,
            skipped: 0,
        }
    }

    /// Each episode that is over is passed to `finished`, with seat 1's return.
    pub fn add(&mut self, play: &PlayedSteps, mut finished: impl FnMut(f64, Outcome)) {
        if play.new_episodes {
            self.groups = self.completed();
            self.lanes.clear();
        }
        self.lanes.resize(play.rewards.len(), None);
        self.open_cohort();
        self.skip(&play.outcomes);
        let lanes = self.lanes.iter_mut().zip(play.rewards.iter().zip(&play.outcomes));
        for (lane, (&reward, &outcome)) in lanes.filter(|(_, (_, outcome))| outcome.is_step()) {
            let episode = lane.get_or_insert_with(|| {
                let group = deal(self.episodes);
                self.episodes += 1;
                Episode { group, began: self.rounds, held: 0, factor: 1.0, earned: 0.0 }
            });
            let (group, continued) =
                (&mut self.groups[episode.group], outcome == Outcome::Continued);
            if episode.factor > NEGLIGIBLE {
                group.count_step(
                    (self.rounds - episode.began - episode.held) as usize,
                    reward,
                    continued,
                );
                episode.earned += episode.factor * reward;
                episode.factor *= self.discount;
            }
            self.rewards += reward;
            self.largest = self.largest.max(reward.abs().max(episode.earned.abs()));
            if !continued {
                let cohort = Cohort { episodes: 1.0, returns: episode.earned, unknown: 0.0 };
                group.cohorts[(episode.began >> self.shift) as usize].add(cohort);
                finished(episode.earned, outcome);
                (*lane, self.ends) = (None, true);
            }
        }
        self.rounds += 1;
    }

    /// A held episode does not age. The rest of an abandoned one is unknown: it was an agent's choice
    /// where to stop, so the other episodes of that age are no guide.
    fn skip(&mut self, outcomes: &[Outcome]) {
        for (lane, &outcome) in self.lanes.iter_mut().zip(outcomes).filter(|(_, o)| !o.is_step()) {
            self.skipped += 1;
            if outcome == Outcome::Held {
                lane.iter_mut().for_each(|episode| episode.held += 1);
            } else if let Some(Episode { group, began, factor, earned, .. }) = lane.take() {
                let cohort = Cohort { episodes: 1.0, returns: earned, unknown: factor };
                self.groups[group].cohorts[(began >> self.shift) as usize].add(cohort);
            }
        }
    }

    pub fn mean_reward(&self, lanes: LaneSchedule) -> Option<f64> {
        let steps = (lanes.steps(self.rounds) - self.skipped) as f64;
        (steps > 0.0).then(|| self.sign * self.rewards / steps)
    }

    /// Whether there are enough episodes, and the run is long enough to show what they come to.
    pub fn are_sufficient(&self, lanes: LaneSchedule) -> bool {
        let unknown = |group: &Group| self.mean(group, lanes, 1.0).1;
        self.episodes >= GROUPS as u64
            && self.completed().iter().map(unknown).sum::<f64>() <= MOST_UNKNOWN * GROUPS as f64
    }

    /// `None` with too few episodes, or if they never end, so that they tell only of the first rounds.
    pub fn earned(&self, lanes: LaneSchedule) -> Option<Earned> {
        if !self.ends || self.episodes < GROUPS as u64 {
            return None;
        }
        let groups = self.completed();
        let over = |share| groups.each_ref().map(|group| self.mean(group, lanes, share));
        let average = |each: [f64; GROUPS]| each.iter().sum::<f64>() / GROUPS as f64;
        let (all, latest) = (over(1.0), over(0.1));
        let mean = average(all.map(|(mean, _)| mean));
        let variance = average(all.map(|(one, _)| (one - mean).powi(2))) / (GROUPS - 1) as f64;
        let at_stake = self.largest / if self.discount < 1.0 { 1.0 - self.discount } else { 1.0 };
        let unknown = at_stake * average(all.map(|(_, unknown)| unknown));
        // A result that is too rare to have been seen shows in no group's spread.
        let unseen = 3.0 * self.largest / self.episodes as f64;
        Some(Earned {
            mean: self.sign * mean,
            margin: Some((SAFETY * STUDENT_95 * variance.sqrt()).hypot(unseen) + unknown),
            lately: self.sign * average(latest.map(|(mean, _)| mean)),
        })
    }

    fn open_cohort(&mut self) {
        if (self.rounds >> self.shift) as usize == MOST_COHORTS {
            self.shift += 1;
            for Group { cohorts, .. } in &mut self.groups {
                *cohorts = cohorts.chunks_exact(2).map(|pair| pair[0].plus(pair[1])).collect();
            }
        }
        let cohorts = (self.rounds >> self.shift) as usize + 1;
        self.groups.iter_mut().for_each(|l| l.cohorts.resize(cohorts, Cohort::default()));
    }

    /// The groups, with each unfinished episode added at its expected return.
    fn completed(&self) -> [Group; GROUPS] {
        let mut groups = self.groups.clone();
        let remaining_returns =
            groups.each_ref().map(|group| group.remaining_returns(self.discount));
        for &Episode { group, began, held, factor, earned } in self.lanes.iter().flatten() {
            let age = (self.rounds - began - held) as usize;
            let &(rest, unknown) = remaining_returns[group].get(age).unwrap_or(&(0.0, 1.0));
            let (returns, unknown) = (earned + factor * rest, factor * unknown);
            let cohort = &mut groups[group].cohorts[(began >> self.shift) as usize];
            cohort.add(Cohort { episodes: 1.0, returns, unknown });
        }
        groups
    }

    /// An episode's mean return and unknown part, over at least the latest `share` of the steps.
    fn mean(&self, group: &Group, lanes: LaneSchedule, share: f64) -> (f64, f64) {
        let (mut returns, mut unknown, mut covered) = (0.0, 0.0, 0.0);
        let (mut pooled, total) = (Cohort::default(), lanes.steps(self.rounds) as f64);
        for (index, &cohort) in group.cohorts.iter().enumerate().rev() {
            pooled.add(cohort);
            if pooled.episodes >= if index == 0 { 1.0 } else { LEAST_EPISODES } {
                let steps = total - lanes.steps((index as u64) << self.shift) as f64 - covered;
                returns += steps * pooled.returns / pooled.episodes;
                unknown += steps * pooled.unknown / pooled.episodes;
                (pooled, covered) = (Cohort::default(), covered + steps);
                if covered >= share * total {
                    break;
                }
            }
        }
        (returns / covered, unknown / covered)
    }
}

/// An episode's group. All get equally many, in a random order that no agent's cycle can match.
fn deal(episode: u64) -> usize {
    (Rng::new(episode / GROUPS as u64).below(GROUPS) + episode as usize) % GROUPS
}

impl Group {
    fn count_step(&mut self, age: usize, reward: f64, continued: bool) {
        if age == self.ages.len() && age < OLDEST_AGE {
            self.ages.push(Age::default());
        }
        if let Some(age) = self.ages.get_mut(age) {
            age.steps += 1.0;
            age.rewards += reward;
            age.continued += f64::from(continued);
        }
    }

    /// From each age on, as in a life table: the expected return, and the discounted chance of
    /// outliving the oldest episode.
    fn remaining_returns(&self, discount: f64) -> Vec<(f64, f64)> {
        let backward = self.ages.iter().rev().scan((0.0, 1.0), |later, age| {
            let survival = discount * age.continued / age.steps;
            *later = (age.rewards / age.steps + survival * later.0, survival * later.1);
            Some(*later)
        });
        Vec::from_iter(backward).into_iter().rev().collect()
    }
}

impl Cohort {
    fn add(&mut self, other: Cohort) {
        self.episodes += other.episodes;
        self.returns += other.returns;
        self.unknown += other.unknown;
    }

    fn plus(mut self, other: Cohort) -> Cohort {
        self.add(other);
        self
    }
}
