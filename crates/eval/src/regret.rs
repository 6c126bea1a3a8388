//! One seat's regret against the other. `docs/regret.md` defines the figures.
//!
//! Regret is what the best policy would have earned, which depends on the opponent alone, less what
//! was earned. Each is exact where the policies are given, and has an estimator where they are not.

mod behaviour;
mod figures;
mod frequencies;
mod returns;
mod rounds;
#[cfg(test)]
mod tests;

use std::sync::{Arc, OnceLock};

use sparring_arena::{Pairing, Round, RoundQueries};
use sparring_core::progress::Phase;
use sparring_core::{DEFAULT_LANES, LaneSchedule, OpponentAccess, Seat};
use sparring_game::{Policy, Table};
use sparring_solve::{Equilibrium, best_response, equilibrium, value};

use crate::stored::{Behaviour, Frequencies, Returns, SavedRegret};
use crate::{Interval, ReturnRange, RoundingNoise};
pub use figures::{Caveat, Regret};
use rounds::Rounds;

/// Evaluating a round may pass over this many transitions for each lane. Larger games are sampled.
const TRANSITIONS_PER_LANE: usize = 32;
/// A tick costs as much as this many lanes, however few it has.
const LANES_PER_TICK: usize = 2048;
/// A training loop that drives the match is waiting, and its regret is an estimate in any case. So
/// this many times fewer transitions are passed over.
const DRIVEN_THRIFT: f64 = 256.0;

/// The estimators' standard errors are right only to first order, and come out too small in a short run.
/// With this factor on them, their intervals hold the truth at least 19 times in 20.
const SAFETY: f64 = 1.15;

/// Whose regret is measured.
#[derive(Clone, Copy, Debug)]
pub struct RegretTest {
    pub tested: Seat,
    /// By seat: the agent is foreign, and so may decline at any time to give its policy.
    pub may_decline: [bool; 2],
}

pub(crate) struct RegretEvaluator {
    tested: Seat,
    table: Option<Arc<Table>>,
    lanes: LaneSchedule,
    queries: RoundQueries,
    /// Episodes are cut short, and begin anywhere.
    exploring: bool,
    opponent_is_markov: bool,
    /// The opponent responds to whatever the tested agent is about to play.
    opponent_responds: bool,
    /// With whether it is within the solver's tolerance.
    equilibrium: OnceLock<(Equilibrium, bool)>,
    range: OnceLock<ReturnRange>,
    /// The seats that give no policy, or have ever declined to.
    black_box: [bool; 2],
    // Each estimator is present only if the run could come to need it.
    rounds: Option<Rounds>,
    returns: Option<Returns>,
    frequencies: Option<Frequencies>,
    behaviour: Option<Behaviour>,
}

/// What the tested agent earned.
#[derive(Clone, Copy)]
pub(crate) struct Earned {
    pub mean: f64,
    /// Half the width of the mean's confidence interval, unless it is exact.
    pub margin: Option<f64>,
    /// In about the last tenth of the rounds.
    lately: f64,
}

/// What the best single policy would have earned.
#[derive(Clone, Copy)]
pub(crate) struct Attainable {
    low: f64,
    /// `None` if nothing bounds it.
    high: Option<f64>,
    /// As in [`Earned`], for the low end. `None` if it is not known.
    margin: Option<f64>,
}

impl RegretEvaluator {
    pub fn new(RegretTest { tested, may_decline }: RegretTest, pairing: &Pairing) -> Self {
        let (opponent, profiles) = (tested.other(), pairing.profiles());
        let model = pairing.table().map(Arc::as_ref);
        let black_box = profiles.each_ref().map(|profile| !profile.gives_policy);
        let may_hide = Seat::BOTH.map(|seat| black_box[seat] || may_decline[seat]);
        let estimates = may_hide.contains(&true);
        // Joint actions are counted by state, which a seat's view may not give.
        let countable = model.filter(|table| !table.info().hidden_information);
        // Returns need whole episodes, and new ones that begin all through the run.
        let whole = profiles.iter().any(|profile| !profile.markov);
        let ending = model.filter(|table| !table.never_ends());
        let realized =
            model.is_none() || estimates && (countable.is_none() || whole && ending.is_some());

        let followed = model.filter(|_| !black_box[opponent]);
        // Only a long run grows past the usual lanes, and a short one must not pay for those.
        let LaneSchedule { most, grows } = pairing.lanes();
        let lanes = if grows { most.min(DEFAULT_LANES) } else { most };
        let budget = (TRANSITIONS_PER_LANE * (lanes + LANES_PER_TICK)) as f64;
        let is_driven = profiles.iter().any(|profile| profile.drives);
        let budget = if is_driven { budget / DRIVEN_THRIFT } else { budget };
        let policies = followed.map_or(0.0, |t| (budget / t.transitions() as f64).min(1.0));
        RegretEvaluator {
            tested,
            lanes: pairing.lanes(),
            queries: RoundQueries { policies, steps: estimates || realized },
            table: pairing.table().cloned(),
            exploring: !realized && pairing.exploring().restart > 0.0,
            opponent_is_markov: profiles[opponent].markov,
            opponent_responds: profiles[opponent].opponent_access == OpponentAccess::BeforeActing,
            equilibrium: OnceLock::new(),
            range: OnceLock::new(),
            black_box,
            rounds: followed.map(|table| Rounds::new(table, tested)),
            returns: realized.then(|| Returns::new(tested, pairing.game().discount, ending)),
            frequencies: countable.filter(|_| estimates).map(Frequencies::new),
            behaviour: model.filter(|_| may_hide[opponent]).map(|_| Behaviour::new(opponent)),
        }
    }

    pub fn queries(&self) -> RoundQueries {
        self.queries
    }

    pub fn needs_whole_episodes(&self) -> bool {
        self.returns.is_some()
    }

    pub fn save(&self) -> SavedRegret {
        SavedRegret {
            black_box: self.black_box,
            rounds: self.rounds.as_ref().map(Rounds::save),
            returns: self.returns.clone(),
            frequencies: self.frequencies.clone(),
            behaviour: self.behaviour.clone(),
        }
    }

    pub fn restore(&mut self, saved: SavedRegret) {
        self.black_box = saved.black_box;
        self.rounds = self
            .table
            .as_ref()
            .zip(saved.rounds)
            .map(|(table, rounds)| Rounds::new(table, self.tested).restored(rounds));
        self.returns = saved.returns;
        self.frequencies = saved.frequencies;
        self.behaviour = saved.behaviour;
    }

    pub fn measure(&self, results: [Option<&Policy>; 2], thorough: bool) -> Regret {
        let noise = self.table.as_deref().map(RoundingNoise::of);
        // Adding 0 turns −0 into 0.
        self.figures(results, thorough).map(|x| noise.map_or(x, |noise| noise.clean(x)) + 0.0)
    }

    pub fn add_round(&mut self, round: &Round) {
        let RegretEvaluator { black_box, rounds, returns, frequencies, behaviour, .. } = self;
        if let (Some(play), Some(returns)) = (&round.steps, returns) {
            returns.add(play, |_, _| {});
        }
        let Some(table) = &self.table else { return };
        if let Some(play) = &round.steps {
            frequencies
                .iter_mut()
                .for_each(|frequencies| frequencies.add(table, play, self.exploring));
            behaviour.iter_mut().for_each(|behaviour| behaviour.add(table, play));
        }
        if let Some(policies) = &round.policies {
            Seat::BOTH.into_iter().for_each(|seat| black_box[seat] |= policies[seat].is_none());
            match (&mut *rounds, &policies[self.tested.other()]) {
                (Some(rounds), Some(opponent)) => {
                    rounds.add(table, policies[self.tested].as_deref(), opponent, round);
                }
                _ => *rounds = None,
            }
        }
    }

    fn figures(&self, results: [Option<&Policy>; 2], thorough: bool) -> Regret {
        let mut caveats = Vec::new();
        let mut earned = self.earned(&mut caveats);
        let mut figures = Regret::default();
        if let Some(Earned { mean, margin, .. }) = &mut earned {
            let interval = margin.map(|margin| self.possible(Interval::around(*mean, margin)));
            *mean = interval.map_or(*mean, |interval| interval.estimate);
            figures.mean_value = Some(*mean);
            figures.mean_value_low = interval.map(|interval| interval.low);
            figures.mean_value_high = interval.map(|interval| interval.high);
        }
        figures.final_value = self.final_value(results, &mut caveats).or_else(|| {
            caveats.push(Caveat::EstimatedFinal);
            earned.map(|earned| earned.lately)
        });
        match (&self.table, earned) {
            (Some(table), Some(earned)) => {
                let (equilibrium, settled) = self.equilibrium(table);
                let value = self.tested.sign() * equilibrium.value;
                figures.shortfall = settled.then_some(value - earned.mean);
                if let Some(best) = self.attainable(table, thorough, &mut caveats) {
                    // The equilibrium policy is a candidate too, and earns this against anyone.
                    let low = best.low.max(value - equilibrium.nash_conv);
                    let high = best.high.map(|high| self.possible(Interval::exact(high)).estimate);
                    figures.regret_low = Some(low - earned.mean);
                    figures.regret_high = high.map(|high| high.max(low) - earned.mean);
                    figures.regret_margin = best.margin.zip(earned.margin).map(|(a, b)| a + b);
                }
            }
            (Some(_), None) => {}
            (None, _) => {
                caveats.push(Caveat::NoModel);
                figures.mean_reward = self.returns.as_ref().and_then(|r| r.mean_reward(self.lanes));
            }
        }
        Regret { caveats, ..figures }
    }

    /// An interval for the tested agent's return, cut down to what the game can pay.
    fn possible(&self, interval: Interval) -> Interval {
        let range = self.range.get_or_init(|| ReturnRange::of(self.table.as_deref()));
        range.limit(interval.for_seat(self.tested)).for_seat(self.tested)
    }

    fn earned(&self, caveats: &mut Vec<Caveat>) -> Option<Earned> {
        let RegretEvaluator { black_box, rounds, returns, frequencies, .. } = self;
        if let Some(rounds) = rounds.as_ref().filter(|_| !black_box.contains(&true)) {
            return rounds.earned();
        }
        if let Some(returns) = returns
            && (frequencies.is_none() || returns.are_sufficient(self.lanes))
        {
            caveats.push(Caveat::RealizedReturns);
            return returns.earned(self.lanes);
        }
        caveats.push(Caveat::CountedActions);
        frequencies.as_ref()?.earned(self.table.as_ref()?, self.tested, self.exploring)
    }

    fn attainable(
        &self,
        table: &Table,
        thorough: bool,
        caveats: &mut Vec<Caveat>,
    ) -> Option<Attainable> {
        if let Some(rounds) = &self.rounds {
            return rounds.attainable(table, thorough, caveats);
        }
        caveats.push(Caveat::EstimatedOpponent);
        caveats.extend((!self.opponent_is_markov).then_some(Caveat::AverageBehaviour));
        let behaviour = self.behaviour.as_ref()?;
        // With hidden information, an equilibrium's moves are flawless only after its own.
        let guesses = table.sequence_form().is_some_and(|form| behaviour.misses_a_decision(form));
        caveats.extend(guesses.then_some(Caveat::UnseenViews));
        behaviour.attainable(table, self.unseen(table), self.opponent_is_markov, thorough)
    }

    /// `None` unless the tested agent hands in a policy that can be evaluated.
    fn final_value(&self, results: [Option<&Policy>; 2], caveats: &mut Vec<Caveat>) -> Option<f64> {
        let (table, own) = (self.table.as_deref()?, results[self.tested]?);
        let against = |opponent: &Policy| {
            self.tested.sign() * value(table, self.tested.arrange(own, opponent))
        };
        match results[self.tested.other()] {
            _ if self.opponent_responds => Some(-best_response(table, own).value),
            Some(opponent) => Some(against(opponent)),
            None => {
                let behaviour = self.behaviour.as_ref()?;
                caveats.push(Caveat::EstimatedFinal);
                Some(against(&behaviour.lately(table, self.unseen(table))))
            }
        }
    }

    /// How the opponent is taken to play in views where it was never seen: flawlessly. Any other
    /// guess would have best responses exploit weaknesses that nobody observed.
    fn unseen(&self, table: &Table) -> &Policy {
        &self.equilibrium(table).0.policies[self.tested.other()]
    }

    fn equilibrium(&self, table: &Table) -> &(Equilibrium, bool) {
        self.equilibrium.get_or_init(|| {
            let _phase = Phase::begin("Solving");
            match equilibrium(table) {
                Ok(found) => (found, true),
                Err(unsettled) => {
                    tracing::warn!("the shortfall is unknown: the solver {unsettled}");
                    (unsettled.best, false)
                }
            }
        })
    }
}

/// The steps that it takes to see each of the game's joint actions a few times.
fn steps_to_cover(table: &Table) -> f64 {
    (8 * table.rewards().len()).max(1024) as f64
}
