//! The store that keeps two small networks over the game's features, and nothing by state.
//! `docs/networks.md` gives the method and its reasons.

mod critic;
mod energy;
mod lesson;
mod pace;
mod round;

use serde::{Deserialize, Serialize};
use sparring_game::spec::{Parameters, SpecError};
use sparring_game::{ActionId, Info, Observations, Rng, Seat};

use super::equations::clip;
use super::{Rule, Store};
use crate::network::{Mlp, NetworkPolicy};
use crate::{AgentError, Answer, PolicyKind, Tick, Welcome};
use critic::Critic;
use energy::Energy;
use lesson::Lesson;
use pace::Pace;
use round::{Round, Step};

const DEFAULT_WIDTH: usize = 128;
const MAX_WIDTH: usize = 1024;
const MAX_FEATURES: usize = 32_768;
/// The features are scaled to about this Euclidean length, so that their units do not matter.
const INPUT_LENGTH: f32 = 3.0;
/// An action is pushed no lower once all such actions together have about this probability.
const NEGLIGIBLE: f64 = 1e-3;

#[derive(Serialize, Deserialize)]
pub struct Neural {
    game: Info,
    seat: Seat,
    round: Round,
    /// The round before it.
    earlier: Round,
    critic: Critic,
    energy: Energy,
    pace: Pace,
    /// The share of uniform play in this round.
    epsilon: f64,
    /// The latest fitting errors of the critic and the energy.
    errors: Option<[f64; 2]>,
    rng: Rng,
}

impl Neural {
    /// A round lasts until it has this many steps, however many ticks that takes.
    pub const ROUND: usize = 4096;

    /// Reads `model` and `width`, and gives the width unless the model is the table.
    pub(super) fn parse(parameters: &mut Parameters) -> Result<Option<usize>, SpecError> {
        let mlp = parameters.choice("model", &[("table", false), ("mlp", true)])?;
        let width = parameters.optional("width", |text| {
            let width = text.parse().ok().filter(|width| (1..=MAX_WIDTH).contains(width));
            width.ok_or(format!("expected a number from 1 to {MAX_WIDTH}"))
        })?;
        if width.is_some() && !mlp {
            return Err(SpecError("fsp: width needs model=mlp".to_owned()));
        }
        Ok(mlp.then(|| width.unwrap_or(DEFAULT_WIDTH)))
    }

    pub(super) fn check(game: &Info) -> Result<(), AgentError> {
        match game.features {
            0 => Err(AgentError("model=mlp needs features, and the game has none".to_owned())),
            1..=MAX_FEATURES => Ok(()),
            features => Err(AgentError(format!(
                "model=mlp takes at most {MAX_FEATURES} features, and the game has {features} (a \
                 game file has one for each state, and is learned better by the table)"
            ))),
        }
    }

    pub fn new(welcome: &Welcome, width: usize, rule: &Rule) -> Result<Neural, AgentError> {
        let (game, seat) = (welcome.game.clone(), welcome.seat);
        Neural::check(&game)?;
        let actions = game.actions[seat].len();
        let replies = if welcome.blind { 0 } else { game.actions[seat.other()].len() };
        let mut rng = Rng::derive(welcome.seed, 1);
        let mut network =
            |outputs| Mlp::new(vec![game.features, width, width, outputs], INPUT_LENGTH, &mut rng);
        let (energy, critic) =
            (Energy::new(network(actions)), Critic::new(actions, replies, network));
        let (round, pace) = (Round::default(), Pace::default());
        let epsilon = pace.rates(rule).epsilon;
        Ok(Neural {
            game,
            seat,
            round,
            earlier: Default::default(),
            critic,
            energy,
            pace,
            epsilon,
            errors: None,
            rng,
        })
    }

    /// Fits the critic to the round's steps, and the energy to what the rule makes of the critic.
    /// Returns their errors, or the name of one that is not finite.
    fn learn(&mut self, rule: &Rule) -> Result<[f64; 2], &'static str> {
        let (round, units) = (&self.round, Units::of(rule));
        let ([critic_rate, energy_rate], [q_max, _]) = (self.pace.learning_rates(), rule.limits());
        let mut lesson = Lesson::new(round, &mut self.rng);

        // The critic's Q includes the state's own bonus, so that its mean is the state's value.
        let bonus = Vec::from_iter(
            (0..round.rows()).map(|row| rule.bonus(&round.policy[round.slots(row)])),
        );
        let values = self.critic.values(round);
        let td_target = |step: &Step| {
            let future = step.next.map_or(0.0, |row| clip(units.real(values[row]), q_max));
            units.scaled(step.reward + bonus[step.row] + rule.discount * future)
        };
        let critic_error = self.critic.fit(&lesson, critic_rate, td_target).ok_or("critic")?;

        lesson.rows.retain(|&row| round.slots(row).len() > 1);
        let mut advantage = self.critic.estimate(&lesson, td_target);
        for &row in &lesson.rows {
            let q = &mut advantage[round.slots(row)];
            q.iter_mut().for_each(|q| *q = units.real(*q) - bonus[row]);
            let value = rule.value(&round.policy[round.slots(row)], q);
            q.iter_mut().for_each(|q| *q = rule.advantage(*q, value));
        }
        self.pace.progress.surprise += surprise(&lesson, &advantage, &self.earlier, units.scale);

        let (rates, mut targets) = (self.pace.rates(rule), round.energy.clone());
        for slots in lesson.rows.iter().map(|&row| round.slots(row)) {
            let (before, energy) = (&round.energy[slots.clone()], &mut targets[slots.clone()]);
            rule.step(energy, &advantage[slots], rates);
            spare_the_hopeless(before, energy);
        }
        let optimism = rule.schedule.theorem.is_none();
        let energy_error =
            self.energy.fit(&lesson, energy_rate, &targets, optimism).ok_or("energy")?;
        self.energy.accumulate(rates.weight);
        self.round.advantage = advantage;
        Ok([critic_error, energy_error])
    }

    fn diverged(&self, network: &str) -> AgentError {
        AgentError(format!(
            "the {network}'s loss is not finite after {} steps; check that the game's features and \
             rewards are finite, and do not grow without bound",
            self.pace.steps + self.round.steps.len() as u64
        ))
    }

    /// The first round settles the scale of the features. Until then every output is 0.
    fn calibrate(&mut self) {
        let gain = INPUT_LENGTH / self.round.inputs.typical_length() as f32;
        let Energy { trainer, average, .. } = &mut self.energy;
        for network in [&mut self.critic.trainer.network, &mut trainer.network, average] {
            network.gain = if gain.is_normal() { gain } else { 1.0 };
        }
    }
}

/// The mean squared change in the advantages since the `earlier` round, over the number of states:
/// the more states share the weights, the less of its step each of them gets.
fn surprise(lesson: &Lesson, advantage: &[f64], earlier: &Round, scale: f64) -> f64 {
    let (round, mut squares, mut steps) = (lesson.round, 0.0, 0.0);
    for &row in &lesson.rows {
        let before = round.advantage_in(earlier, row).iter().chain(std::iter::repeat(&0.0));
        for (slot, before) in round.slots(row).zip(before) {
            let change = (advantage[slot] - before) / scale;
            squares += lesson.count(row) * round.played[slot] * change * change;
        }
        steps += lesson.count(row);
    }
    squares / (steps * lesson.rows.len() as f64).max(1.0)
}

/// Lets no energy sink far below the highest. That would hardly change the policy, and would use up
/// the network on actions that are never played.
fn spare_the_hopeless(before: &[f64], after: &mut [f64]) {
    let highest = |energy: &[f64]| energy.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let (old_top, new_top) = (highest(before), highest(after));
    let floor = libm::log(NEGLIGIBLE / before.len() as f64);
    for (after, before) in after.iter_mut().zip(before) {
        *after = after.max(new_top + floor.min(before - old_top));
    }
}

/// The critic works in units that neither a factor on the rewards nor, where play never ends, a
/// constant added to them changes.
#[derive(Clone, Copy)]
struct Units {
    origin: f64,
    scale: f64,
}

impl Units {
    fn of(rule: &Rule) -> Units {
        let scale = if rule.scale() > 0.0 { rule.scale() } else { 1.0 };
        Units { origin: rule.prior_value(), scale }
    }

    fn scaled(self, value: f64) -> f64 {
        (value - self.origin) / self.scale
    }

    fn real(self, output: f64) -> f64 {
        self.origin + self.scale * output
    }
}

impl Store for Neural {
    fn observe(&mut self, tick: &Tick, _: &Rule) -> Result<(), AgentError> {
        self.round.observe(tick)
    }

    fn improve(&mut self, rule: &Rule) -> Result<(), AgentError> {
        if self.round.steps.len() < Neural::ROUND {
            return Ok(());
        }
        if self.pace.steps == 0 {
            self.calibrate();
        }
        self.round.steps.sort_by_key(|step| (step.row, step.opponent, step.slot));
        self.errors = Some(self.learn(rule).map_err(|network| self.diverged(network))?);
        self.pace.progress.updates += 1.0;
        self.pace.steps += self.round.steps.len() as u64;
        self.epsilon = self.pace.rates(rule).epsilon;
        std::mem::swap(&mut self.round, &mut self.earlier);
        self.round.clear();
        Ok(())
    }

    fn play(&mut self, now: &Observations, rng: &mut Rng) -> Vec<ActionId> {
        self.round.play(now, &self.energy.trainer.network, self.epsilon, rng)
    }

    fn policy(&self, kind: PolicyKind, states: &Observations) -> Answer {
        let probabilities = match kind {
            PolicyKind::Result => self.energy.average.policy(states, 0.0),
            PolicyKind::Played => self.energy.trainer.network.policy(states, self.epsilon),
        };
        let names = ["critic_error", "energy_error"].map(str::to_owned);
        Answer {
            probabilities,
            figures: names.into_iter().zip(self.errors.into_iter().flatten()).collect(),
        }
    }

    fn network(&self) -> Option<Vec<u8>> {
        Some(NetworkPolicy::new(self.energy.average.clone(), &self.game, self.seat).to_bytes())
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        Ok(postcard::to_stdvec(self)?)
    }

    fn restore(&mut self, saved: &[u8]) -> Result<(), AgentError> {
        *self = postcard::from_bytes(saved)?;
        Ok(())
    }
}
