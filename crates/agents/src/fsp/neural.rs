//! `model=mlp`: an agent with two small networks over the game's features, and no table.
//! `docs/networks.md` gives the method and its reasons.
//!
//! It plays a *rollout* of at least [`ROLLOUT_STEPS`] steps with fixed weights. Then it fits the
//! critic to the rollout, takes the energy step in each of the rollout's views, and fits the energy
//! network to the results.

mod critic;
mod energy;
mod minibatches;
mod rollout;
mod schedule;

use sparring_core::hot::refill;
use sparring_core::{
    ActionId, Agent, AgentError, Info, Observations, PolicyAnswer, PolicyKind, Rng, Seat, Tick,
    Welcome,
};

pub use schedule::NetworkSchedule;

use super::rewards::RewardStats;
use super::rule::Rule;
use super::schedule::{Progress, Rates};
use crate::ROLLOUT_STEPS;
use crate::network::{Mlp, NetworkPolicy};
use crate::saved::{self, FINITE, NON_NEGATIVE, check_column};
use crate::transitions::{LastActions, Transition};
use crate::views::{END, KnownViews};
use critic::CriticNetwork;
use energy::{EnergyNetwork, floor_energies};
use minibatches::Minibatches;
use rollout::Rollout;

const MAX_FEATURES: usize = 32_768;
/// The features are scaled to about this Euclidean length, so that their units do not matter.
const INPUT_LENGTH: f32 = 3.0;

pub struct NeuralAgent {
    game: Info,
    seat: Seat,
    rule: Rule,
    critic: CriticNetwork,
    energy: EnergyNetwork,
    lanes: LastActions,
    rollout: Rollout,
    previous: Advantages,
    /// One update is one rollout. The variation is in units of the rewards' scale.
    progress: Progress,
    /// The steps of the finished rollouts.
    steps: u64,
    /// The latest fitting errors of the critic and the energy.
    errors: Option<[f64; 2]>,
    /// One draws the actions, and the other shuffles the minibatches.
    rng: Rng,
    shuffle_rng: Rng,
    scratch: Scratch,
}

/// The buffers of an update.
#[derive(Default)]
struct Scratch {
    batches: Minibatches,
    // By row.
    bonus: Vec<f64>,
    values: Vec<f64>,
    // By slot.
    advantages: Vec<f64>,
    targets: Vec<f64>,
}

pub fn check_game(game: &Info) -> Result<(), AgentError> {
    match game.features {
        0 => Err(AgentError("model=mlp needs features, and the game has none".to_owned())),
        1..=MAX_FEATURES => Ok(()),
        features => Err(AgentError(format!(
            "model=mlp takes at most {MAX_FEATURES} features, and the game has {features} (a \
             game file has one for each state, and is learned better by the table)"
        ))),
    }
}

impl NeuralAgent {
    /// With two hidden layers of that `width` in each network.
    pub fn new(rule: Rule, width: usize, welcome: &Welcome) -> Result<NeuralAgent, AgentError> {
        let (game, seat) = (welcome.game.clone(), welcome.seat);
        check_game(&game)?;
        let actions = game.actions[seat].len();
        let opponent_actions = if welcome.blind { 0 } else { game.actions[seat.other()].len() };
        let mut rng = Rng::derive(welcome.seed, 1);
        let mut network =
            |outputs| Mlp::new(vec![game.features, width, width, outputs], INPUT_LENGTH, &mut rng);
        Ok(NeuralAgent {
            energy: EnergyNetwork::new(network(actions)),
            critic: CriticNetwork::new(actions, opponent_actions, network),
            game,
            seat,
            rule,
            lanes: LastActions::default(),
            rollout: Rollout::new(),
            previous: Advantages { views: KnownViews::hashed(), by_slot: Vec::new() },
            progress: Progress::default(),
            steps: 0,
            errors: None,
            rng: Rng::new(welcome.seed),
            shuffle_rng: rng,
            scratch: Scratch::default(),
        })
    }

    fn rates(&self) -> Rates {
        self.rule.rates(self.progress, schedule::tau(self.steps))
    }

    /// Learns from the finished rollout, and begins the next.
    fn update(&mut self) -> Result<(), AgentError> {
        if self.steps == 0 {
            self.scale_inputs();
        }
        let Scratch { batches, bonus, values, advantages, targets } = &mut self.scratch;
        let (rollout, schedule) = (&self.rollout, &*self.rule.schedule);
        let (views, steps) = (&rollout.views, self.steps + rollout.transitions.len() as u64);
        let normalizer = Normalizer::of(&self.rule.rewards);
        let [critic_rate, energy_rate] = schedule::learning_rates(self.steps);
        batches.refill(rollout, &mut self.shuffle_rng);

        // Fit the critic. Its Q includes the view's own bonus, so that Q's mean is the view's value.
        let policies = (0..views.row_count()).map(|row| &rollout.policy[views.slots(row)]);
        refill(bonus, policies.map(|policy| schedule.entropy_bonus(policy)));
        self.critic.values(rollout, values);
        let td_target = |t: &Transition| {
            let future = match t.next {
                END => 0.0,
                next => schedule.limit_value(normalizer.invert(values[next])),
            };
            normalizer.apply(t.reward + bonus[t.row] + self.rule.rewards.discount * future)
        };
        let critic_error = self.critic.fit(rollout, batches, critic_rate, td_target);
        let critic_error = critic_error.ok_or_else(|| diverged("critic", steps))?;

        // Estimate the advantages, in the views that offer a choice.
        batches.rows.retain(|&row| views.slots(row).len() > 1);
        self.critic.marginal_q(rollout, batches, td_target, advantages);
        for &row in &batches.rows {
            let q = &mut advantages[views.slots(row)];
            q.iter_mut().for_each(|q| *q = normalizer.invert(*q) - bonus[row]);
            schedule.value_and_advantages(&rollout.policy[views.slots(row)], q);
        }
        self.progress.variation +=
            self.previous.variation(rollout, batches, advantages, normalizer.scale);

        // Take the energy step in each of those views, and fit the energy network to the results.
        let rates = self.rule.rates(self.progress, schedule::tau(self.steps));
        targets.clone_from(&rollout.energy);
        for slots in batches.rows.iter().map(|&row| views.slots(row)) {
            let (before, energy) = (&rollout.energy[slots.clone()], &mut targets[slots.clone()]);
            self.rule.step(energy, &advantages[slots], rates, self.progress);
            floor_energies(before, energy);
        }
        let energy_error =
            self.energy.fit(rollout, batches, energy_rate, targets, rates.lookahead > 0.0);
        let energy_error = energy_error.ok_or_else(|| diverged("energy", steps))?;
        self.energy.add_to_average(rates.weight);

        self.errors = Some([critic_error, energy_error]);
        self.progress.updates += 1.0;
        self.steps = steps;
        std::mem::swap(&mut self.previous.by_slot, advantages);
        std::mem::swap(&mut self.previous.views, &mut self.rollout.views);
        self.rollout.clear();
        Ok(())
    }

    /// The first rollout settles the scale of the features. Until then every output is 0.
    fn scale_inputs(&mut self) {
        let scale = INPUT_LENGTH / self.rollout.typical_input_length() as f32;
        let EnergyNetwork { trainer, average, .. } = &mut self.energy;
        for network in [&mut self.critic.trainer.network, &mut trainer.network, average] {
            network.input_scale = if scale.is_normal() { scale } else { 1.0 };
        }
    }
}

impl Agent for NeuralAgent {
    fn act(&mut self, tick: &Tick, actions: &mut Vec<ActionId>) -> Result<(), AgentError> {
        self.rule.observe(tick);
        self.rollout.observe(tick, &mut self.lanes)?;
        if self.rollout.transitions.len() >= ROLLOUT_STEPS {
            self.update()?;
        }
        let epsilon = self.rates().epsilon;
        self.rollout.evaluate(tick.now, &self.energy.trainer.network, epsilon)?;
        self.rollout.play(&mut self.lanes, &mut self.rng, actions);
        Ok(())
    }

    fn policy(&mut self, kind: PolicyKind, views: &Observations) -> Option<PolicyAnswer> {
        let probabilities = match kind {
            PolicyKind::Result => self.energy.average.policy(views, 0.0),
            PolicyKind::Played => self.energy.trainer.network.policy(views, self.rates().epsilon),
        };
        let names = ["critic_error", "energy_error"].map(str::to_owned);
        let figures = names.into_iter().zip(self.errors.into_iter().flatten()).collect();
        Some(PolicyAnswer { probabilities, figures })
    }

    fn network(&self) -> Option<Vec<u8>> {
        Some(NetworkPolicy::new(self.energy.average.clone(), &self.game, self.seat).to_bytes())
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        saved::encode(&saved::NeuralAgent {
            rewards: self.rule.rewards.save(),
            steps: self.steps,
            updates: self.progress.updates,
            variation: self.progress.variation,
            critic: self.critic.trainer.save(),
            energy: self.energy.save(),
            errors: self.errors,
            rollout: self.rollout.save(),
            lanes: self.lanes.save(),
            previous_views: self.previous.views.save(),
            previous_advantages: (&self.previous.by_slot).into(),
            generator: self.rng.clone(),
            shuffle_generator: self.shuffle_rng.clone(),
        })
    }

    fn restore(&mut self, blob: &[u8]) -> Result<(), AgentError> {
        let saved: saved::NeuralAgent = saved::decode(blob, saved::v1::neural_agent)?;
        check_column("step counts", &[saved.steps], 1, ..u64::MAX / 2)?;
        check_column("progress figures", &[saved.updates, saved.variation], 2, NON_NEGATIVE)?;
        self.rule.restore(saved.rewards)?;
        self.steps = saved.steps;
        self.progress =
            Progress { updates: saved.updates, variation: saved.variation, ..Progress::default() };
        self.critic.trainer.restore(saved.critic)?;
        self.energy.restore(saved.energy)?;
        self.errors = saved.errors;
        self.rollout.restore(saved.rollout, &self.game, self.seat, self.rates().epsilon)?;
        self.lanes.restore(saved.lanes, &self.rollout.views)?;
        self.previous.views.restore(saved.previous_views, self.game.actions[self.seat].len())?;
        let slots = self.previous.views.slot_count();
        check_column("advantages", &saved.previous_advantages, slots, FINITE)?;
        self.previous.by_slot = saved.previous_advantages.into_owned();
        (self.rng, self.shuffle_rng) = (saved.generator, saved.shuffle_generator);
        Ok(())
    }
}

fn diverged(network: &str, steps: u64) -> AgentError {
    AgentError(format!(
        "the {network}'s loss is not finite after {steps} steps; check that the game's features \
         and rewards are finite, and do not grow without bound"
    ))
}

/// The advantages in the views of a finished rollout.
struct Advantages {
    views: KnownViews,
    by_slot: Vec<f64>,
}

impl Advantages {
    /// The mean squared change from these advantages to the `new` ones, which counts from 0 in a
    /// view that these lack. It is divided by the number of views, since the more views share the
    /// weights, the less of its step each of them gets.
    fn variation(&self, rollout: &Rollout, batches: &Minibatches, new: &[f64], scale: f64) -> f64 {
        let (mut squares, mut steps) = (0.0, 0.0);
        for &row in &batches.rows {
            let old_row = self.views.find(rollout.views.key(row));
            let old = old_row.map_or(&[][..], |old_row| &self.by_slot[self.views.slots(old_row)]);
            let old = old.iter().chain(std::iter::repeat(&0.0));
            for (slot, old) in rollout.views.slots(row).zip(old) {
                let change = (new[slot] - old) / scale;
                squares += batches.visits(row) * rollout.played[slot] * change * change;
            }
            steps += batches.visits(row);
        }
        squares / (steps * batches.rows.len() as f64).max(1.0)
    }
}

/// Turns values into the critic's outputs, and back. The outputs do not change if the rewards are
/// multiplied by a factor or, where play never ends, if a constant is added to them.
#[derive(Clone, Copy)]
struct Normalizer {
    origin: f64,
    scale: f64,
}

impl Normalizer {
    fn of(rewards: &RewardStats) -> Normalizer {
        let scale = if rewards.scale() > 0.0 { rewards.scale() } else { 1.0 };
        Normalizer { origin: rewards.prior_value(), scale }
    }

    fn apply(self, value: f64) -> f64 {
        (value - self.origin) / self.scale
    }

    fn invert(self, output: f64) -> f64 {
        self.origin + self.scale * output
    }
}
