//! The mean value, from the discounted returns of whole episodes. It assumes nothing of the agents.
//!
//! A plain mean over finished episodes favours short ones twice: the long ones are still going at
//! the end, and a time of short episodes has more of them. So an unfinished episode is completed
//! with what others earned from its age on, and the mean is over rounds, not episodes.

use serde::{Deserialize, Serialize};
use sparring_arena::Play;
use sparring_game::simulator::Outcome;
use sparring_game::{Rng, Seat, Table};

use super::Earned;

/// Episodes are dealt to this many ledgers, whose disagreement gives the confidence interval.
const LEDGERS: usize = 16;
/// The 97.5th percentile of Student's t with 15 degrees of freedom.
const STUDENT_95: f64 = 2.131;
/// Past this, neighbouring cohorts are merged in pairs.
const MOST_COHORTS: usize = 256;
/// A mean of fewer episodes is correlated with the rounds that they took, which weigh it.
const LEAST_EPISODES: f64 = 64.0;
/// The discounted share of the episodes that may lie beyond all that was seen.
const MOST_UNKNOWN: f64 = 0.01;
const OLDEST_AGE: usize = 8192;
/// A discount factor below this is 0, before it becomes a slow, subnormal number.
const NEGLIGIBLE: f64 = 1e-30;

#[derive(Serialize, Deserialize)]
pub struct Returns {
    sign: f64,
    discount: f64,
    /// The largest reward or return that is known of.
    largest: f64,
    /// Whether episodes are known to end.
    ends: bool,
    /// The episode in each lane, unless the next step begins one.
    lanes: Vec<Option<Episode>>,
    ledgers: [Ledger; LEDGERS],
    episodes: u64,
    rounds: u64,
    /// A cohort is the episodes that began in a stretch of `2^shift` rounds.
    shift: u32,
    rewards: f64,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Episode {
    ledger: usize,
    began: u64,
    /// `γ^age`
    factor: f64,
    earned: f64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
struct Ledger {
    cohorts: Vec<Cohort>,
    ages: Vec<Age>,
}

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Cohort {
    episodes: f64,
    returns: f64,
    /// The sum of the discount factors at which episodes outlived all that is known.
    unknown: f64,
}

/// The steps that episodes took at one age.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Age {
    steps: f64,
    rewards: f64,
    continued: f64,
}

impl Returns {
    /// A game with a `table` must be one that can end.
    pub fn new(tested: Seat, discount: f64, table: Option<&Table>) -> Returns {
        Returns {
            sign: tested.sign(),
            discount,
            largest: table.map_or(0.0, Table::largest_reward),
            ends: table.is_some(),
            lanes: Vec::new(),
            ledgers: Default::default(),
            episodes: 0,
            rounds: 0,
            shift: 0,
            rewards: 0.0,
        }
    }

    pub fn add(&mut self, play: &Play) {
        if play.afresh {
            self.ledgers = self.completed();
            self.lanes = vec![None; play.rewards.len()];
        }
        self.open_cohort();
        let steps = play.rewards.iter().zip(&play.outcomes);
        for (lane, (&reward, &outcome)) in self.lanes.iter_mut().zip(steps) {
            let episode = lane.get_or_insert_with(|| {
                let ledger = deal(self.episodes);
                self.episodes += 1;
                Episode { ledger, began: self.rounds, factor: 1.0, earned: 0.0 }
            });
            let (ledger, continued) =
                (&mut self.ledgers[episode.ledger], outcome == Outcome::Continued);
            if episode.factor > NEGLIGIBLE {
                ledger.count_step((self.rounds - episode.began) as usize, reward, continued);
                episode.earned += episode.factor * reward;
                episode.factor *= self.discount;
            }
            self.rewards += reward;
            self.largest = self.largest.max(reward.abs().max(episode.earned.abs()));
            if !continued {
                let cohort = Cohort { episodes: 1.0, returns: episode.earned, unknown: 0.0 };
                ledger.cohorts[(episode.began >> self.shift) as usize].add(cohort);
                (*lane, self.ends) = (None, true);
            }
        }
        self.rounds += 1;
    }

    pub fn mean_reward(&self) -> Option<f64> {
        let steps = (self.rounds * self.lanes.len() as u64) as f64;
        (steps > 0.0).then(|| self.sign * self.rewards / steps)
    }

    /// Whether there are enough episodes, and the run is long enough to show what they come to.
    pub fn are_telling(&self) -> bool {
        let unknown = |ledger: &Ledger| self.mean(ledger, self.rounds).1;
        self.episodes >= LEDGERS as u64
            && self.completed().iter().map(unknown).sum::<f64>() <= MOST_UNKNOWN * LEDGERS as f64
    }

    /// `None` with too few episodes, or if they never end, so that they tell only of the first rounds.
    pub fn earned(&self) -> Option<Earned> {
        if !self.ends || self.episodes < LEDGERS as u64 {
            return None;
        }
        let ledgers = self.completed();
        let over = |rounds| ledgers.each_ref().map(|ledger| self.mean(ledger, rounds));
        let average = |each: [f64; LEDGERS]| each.iter().sum::<f64>() / LEDGERS as f64;
        let (all, latest) = (over(self.rounds), over(self.rounds.div_ceil(10)));
        let mean = average(all.map(|(mean, _)| mean));
        let variance = average(all.map(|(one, _)| (one - mean).powi(2))) / (LEDGERS - 1) as f64;
        let at_stake = self.largest / if self.discount < 1.0 { 1.0 - self.discount } else { 1.0 };
        let unknown = at_stake * average(all.map(|(_, unknown)| unknown));
        Some(Earned {
            mean: self.sign * mean,
            margin: Some(STUDENT_95 * variance.sqrt() + unknown),
            lately: self.sign * average(latest.map(|(mean, _)| mean)),
        })
    }

    fn open_cohort(&mut self) {
        if (self.rounds >> self.shift) as usize == MOST_COHORTS {
            self.shift += 1;
            for Ledger { cohorts, .. } in &mut self.ledgers {
                *cohorts = cohorts.chunks_exact(2).map(|pair| pair[0].plus(pair[1])).collect();
            }
        }
        let cohorts = (self.rounds >> self.shift) as usize + 1;
        self.ledgers.iter_mut().for_each(|l| l.cohorts.resize(cohorts, Cohort::default()));
    }

    /// The ledgers, with the unfinished episodes entered at their expected returns.
    fn completed(&self) -> [Ledger; LEDGERS] {
        let mut ledgers = self.ledgers.clone();
        let prospects = ledgers.each_ref().map(|ledger| ledger.prospects(self.discount));
        for &Episode { ledger, began, factor, earned } in self.lanes.iter().flatten() {
            let age = (self.rounds - began) as usize;
            let &(rest, unknown) = prospects[ledger].get(age).unwrap_or(&(0.0, 1.0));
            let (returns, unknown) = (earned + factor * rest, factor * unknown);
            let cohort = &mut ledgers[ledger].cohorts[(began >> self.shift) as usize];
            cohort.add(Cohort { episodes: 1.0, returns, unknown });
        }
        ledgers
    }

    /// An episode's mean return and unknown part, over at least that many of the latest rounds.
    fn mean(&self, ledger: &Ledger, at_least: u64) -> (f64, f64) {
        let (mut returns, mut unknown, mut covered) = (0.0, 0.0, 0);
        let mut group = Cohort::default();
        for (index, &cohort) in ledger.cohorts.iter().enumerate().rev() {
            group.add(cohort);
            if group.episodes >= if index == 0 { 1.0 } else { LEAST_EPISODES } {
                let rounds = self.rounds - ((index as u64) << self.shift) - covered;
                returns += rounds as f64 * group.returns / group.episodes;
                unknown += rounds as f64 * group.unknown / group.episodes;
                (group, covered) = (Cohort::default(), covered + rounds);
                if covered >= at_least {
                    break;
                }
            }
        }
        (returns / covered as f64, unknown / covered as f64)
    }
}

/// An episode's ledger. Each gets as many as the next, in no order that an agent could keep step with.
fn deal(episode: u64) -> usize {
    (Rng::new(episode / LEDGERS as u64).below(LEDGERS) + episode as usize) % LEDGERS
}

impl Ledger {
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
    fn prospects(&self, discount: f64) -> Vec<(f64, f64)> {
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
