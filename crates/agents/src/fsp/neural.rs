//! An agent with one network over the game's features, and no table. `docs/networks.md` gives the
//! method and its reasons.
//!
//! The network gives each view's energies and its marginalized Q. At each decision the agent takes the
//! energy step on those, and keeps the result in a replay buffer. An *iteration* is
//! [`ITERATION_STEPS`] steps of play, after which it fits the energies to those results, and Q to
//! the returns that followed.

mod decide;
mod loss;
mod normalizer;
mod replay;
mod schedule;
mod storage;

use rayon::prelude::*;
use sparring_core::hot::refill;
use sparring_core::simulator::Outcome;
use sparring_core::{
    ActionId, Agent, AgentError, Feedback, Info, MAX_NETWORK_FEATURES, Observations, PolicyAnswer,
    PolicyKind, Rng, Seat, Tick, Welcome,
};

pub use schedule::NetworkSchedule;

use super::rule::Rule;
use super::schedule::Progress;
use crate::network::{
    Activations, Architecture, Board, Move, Network, NetworkPolicy, SHARD, Trainer,
};
use crate::saved::{self, Iterations};
use decide::{Decider, Scratch};
use loss::{Errors, Loss};
use normalizer::Normalizer;
use replay::{Decision, Next, ReplayBuffer};
use schedule::Constants;

const ITERATION_STEPS: u64 = 2048;
/// The iterations in which the architecture is chosen. With many lanes, the first sees only openings.
const ARCHITECTURE_ITERATIONS: [f64; 3] = [0.0, 8.0, 32.0];
const BATCH: usize = 512;
/// How often a decision is drawn for a batch, on average.
const REPLAY_RATIO: usize = 2;
/// The share of an iteration in the running mean of the residual.
const RESIDUAL_RATE: f64 = 0.1;
/// The default width of the two hidden layers, and of the one that follows a board.
const DENSE_WIDTH: usize = 128;
const BOARD_WIDTH: usize = 64;

/// What the user has chosen of the architecture.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NetworkOptions {
    /// If the features hold a board, the weights are shared across its cells.
    pub finds_board: bool,
    pub width: Option<usize>,
}

pub struct NeuralAgent {
    game: Info,
    seat: Seat,
    options: NetworkOptions,
    rule: Rule,
    /// It plays uniformly in the first iteration, from which its architecture is then chosen.
    trainer: Trainer,
    /// The weighted mean of the networks so far, which is the result.
    average: Network,
    replay: ReplayBuffer,
    iterations: Iterations,
    rng: Rng,
    buffers: Buffers,
}

#[derive(Default)]
struct Buffers {
    /// The decisions of one tick, each with its row and a uniform number.
    decisions: Vec<Decision>,
    rows: Vec<(usize, f64)>,
    /// By shard.
    shards: Vec<(Activations, Scratch)>,
}

pub fn check_game(game: &Info) -> Result<(), AgentError> {
    match game.features {
        0 => Err(AgentError("a network needs features, and the game has none".to_owned())),
        1..=MAX_NETWORK_FEATURES => Ok(()),
        features => Err(AgentError(format!(
            "a network takes at most {MAX_NETWORK_FEATURES} features, and the game has {features} (a \
             game file has one for each state, and is learned better by the table)"
        ))),
    }
}

impl NeuralAgent {
    pub fn new(
        rule: Rule,
        options: NetworkOptions,
        welcome: &Welcome,
    ) -> Result<NeuralAgent, AgentError> {
        let (game, seat, mut rng) = (welcome.game.clone(), welcome.seat, Rng::new(welcome.seed));
        check_game(&game)?;
        let network = Network::random(options.architecture(&game, seat, None), &mut rng);
        let (trainer, average) = (Trainer::new(network.clone()), network);
        // The paper's steps must be fitted closely, as in a game with simultaneous moves.
        let iterations =
            Iterations { simultaneous: welcome.theorem.is_some(), ..Iterations::default() };
        let (replay, buffers) = Default::default();
        Ok(NeuralAgent {
            game,
            seat,
            options,
            rule,
            trainer,
            average,
            replay,
            iterations,
            rng,
            buffers,
        })
    }

    fn constants(&self) -> Constants {
        Constants::of(self.game.hidden_information, self.iterations.takes_turns())
    }

    fn decider(&self) -> Decider<'_> {
        let Iterations { count, residual, learned_steps, .. } = self.iterations;
        let progress = Progress { updates: count, variation: residual, ..Progress::default() };
        let rates = self.rule.rates(progress, schedule::tau(learned_steps));
        Decider {
            schedule: &*self.rule.schedule,
            rates,
            normalizer: Normalizer::of(&self.rule.rewards),
        }
    }

    /// Makes a decision in each of the `views` that offers a choice or ends a long wait, and gives it to
    /// `keep` with its lane.
    fn decide(
        &mut self,
        views: &Observations,
        lane_of: impl Fn(usize) -> usize,
        mut keep: impl FnMut(&mut ReplayBuffer, usize, Decision),
    ) {
        let mut buffers = std::mem::take(&mut self.buffers);
        let Buffers { decisions, rows, shards } = &mut buffers;
        // With hidden information, the view of a seat that waits may tell nothing.
        let is_due =
            |row| !self.game.hidden_information && self.replay.has_waited_long(lane_of(row));
        let choices =
            views.masks().enumerate().filter(|&(row, legal)| legal.count() > 1 || is_due(row));
        refill(rows, choices.map(|(row, _)| (row, self.rng.unit())));
        self.replay.take_spare(rows.len(), decisions);
        shards.resize_with(shards.len().max(rows.len().div_ceil(SHARD)), Default::default);

        let (network, decider) = (&self.trainer.network, self.decider());
        let shards = decisions.par_chunks_mut(SHARD).zip(rows.par_chunks(SHARD)).zip(shards);
        shards.for_each(|((decisions, rows), (activations, scratch))| {
            decisions.iter().for_each(|decision| decision.input.prefetch());
            for (decision, &(row, _)) in decisions.iter_mut().zip(rows) {
                decision.input.read(views, row);
                network.architecture.encode(&mut decision.input);
            }
            network.forward(&Vec::from_iter(decisions.iter().map(|d| &d.input)), activations);
            for (view, (decision, &(_, uniform))) in decisions.iter_mut().zip(rows).enumerate() {
                decider.decide(decision, activations.outputs(view), uniform, scratch);
            }
        });
        self.iterations.fresh += rows.len() as u64;
        for (decision, &(row, _)) in decisions.drain(..).zip(&*rows) {
            keep(&mut self.replay, lane_of(row), decision);
        }
        self.buffers = buffers;
    }

    /// Makes a decision, which is never played, in the view where each episode was truncated. The
    /// episode's last real decision bootstraps from it. A view without a choice may get none.
    fn finish_truncated(&mut self, Feedback { outcomes, cut, .. }: Feedback) {
        let lanes = Vec::from_iter(
            (0..outcomes.len()).filter(|&lane| outcomes[lane] == Outcome::Truncated),
        );
        self.decide(cut, |row| lanes[row], ReplayBuffer::push);
        lanes.into_iter().for_each(|lane| self.replay.close(lane));
    }

    /// Starts a new network whose architecture suits the replay buffer. After the first iteration,
    /// it does so only if play has shown more of a board.
    fn choose_architecture(&mut self) {
        let (game, replay) = (&self.game, &self.replay);
        let moves = replay.choices().map(|Decision { input, rank, next, .. }| {
            let after = if let Next::Decision(number) = *next {
                Some(&replay.get(number).input)
            } else {
                None
            };
            Move { before: input, action: input.legal[*rank], after }
        });
        let shapes = if self.options.finds_board { &game.shapes[..] } else { &[] };
        let board = Board::detect(shapes, game.actions[self.seat].len(), &Vec::from_iter(moves));
        let earlier = self.average.architecture.board();
        if self.iterations.count > 0.0
            && !board.as_ref().is_some_and(|board| board.improves_on(earlier))
        {
            return;
        }
        let mut architecture = self.options.architecture(game, self.seat, board);
        architecture.fit_scales(replay.iter().map(|decision| &decision.input));
        self.replay.iter_mut().for_each(|decision| architecture.encode(&mut decision.input));
        self.average = Network::random(architecture, &mut self.rng);
        self.trainer = Trainer::new(self.average.clone());
    }

    /// Ends the iteration by fitting the network, unless no decision has a return yet.
    fn learn(&mut self, lanes: usize) -> Result<(), AgentError> {
        self.replay.keep_latest(self.constants().buffer_size.max(3 * lanes));
        if self.replay.iter().all(|decision| decision.next == Next::Unknown) {
            return Ok(());
        }
        if ARCHITECTURE_ITERATIONS.contains(&self.iterations.count) {
            self.choose_architecture();
        }
        let fresh = std::mem::take(&mut self.iterations.fresh) as usize;
        let Errors { critic, energy } =
            self.fit((REPLAY_RATIO * fresh + BATCH / 2).max(BATCH) / BATCH);
        if !(critic + energy).is_finite() {
            return Err(diverged(self.iterations.steps));
        }
        let earlier = self.iterations.count / (self.iterations.count + 1.0);
        let share = 1.0 - libm::pow(earlier, self.decider().rates.recency + 1.0);
        self.average.move_towards(&self.trainer.network, share as f32);

        let (iterations, latest) =
            (&mut self.iterations, self.replay.iter().rev().take(fresh.max(1)));
        let count = latest.len() as f64;
        let residual = latest.map(|decision| decision.residual).sum::<f64>() / count;
        iterations.residual += RESIDUAL_RATE * (residual - iterations.residual);
        iterations.simultaneous |= !self.replay.opponent_waits();
        (iterations.count, iterations.learned_steps) = (iterations.count + 1.0, iterations.steps);
        iterations.errors = Some([critic, energy]);
        self.rule.schedule.observe_turns(iterations.takes_turns());
        Ok(())
    }

    /// Takes so many gradient steps, each on decisions drawn from the buffer. Returns the mean errors.
    fn fit(&mut self, batches: usize) -> Errors {
        let Decider { rates, normalizer, .. } = self.decider();
        let Constants { energy_weight, retrace_lambda, .. } = self.constants();
        let loss = Loss { alpha: rates.alpha, energy_weight, normalizer };
        let rate = schedule::learning_rate(self.iterations.steps);
        let (returns, mut mean, count) =
            (self.replay.returns(retrace_lambda), Errors::default(), (batches * BATCH) as f64);
        for _ in 0..batches {
            let batch = Vec::from_iter((0..BATCH).map(|_| returns[self.rng.below(returns.len())]));
            let inputs = Vec::from_iter(batch.iter().map(|(decision, _)| &decision.input));
            let errors = self.trainer.step(&inputs, rate as f32, |view, outputs, gradients| {
                loss.differentiate(batch[view].0, batch[view].1, outputs, gradients)
            });
            for Errors { critic, energy } in errors {
                mean = Errors {
                    critic: mean.critic + critic / count,
                    energy: mean.energy + energy / count,
                };
            }
        }
        mean
    }
}

impl NetworkOptions {
    fn widths(self, has_board: bool) -> Vec<usize> {
        match has_board {
            true => vec![self.width.unwrap_or(BOARD_WIDTH)],
            false => vec![self.width.unwrap_or(DENSE_WIDTH); 2],
        }
    }

    fn architecture(self, game: &Info, seat: Seat, board: Option<Board>) -> Architecture {
        Architecture::new(
            game.features,
            game.actions[seat].len(),
            self.widths(board.is_some()),
            board,
        )
    }
}

impl Iterations {
    fn takes_turns(self) -> bool {
        self.count > 0.0 && !self.simultaneous
    }
}

impl Agent for NeuralAgent {
    fn act(&mut self, tick: &Tick, actions: &mut Vec<ActionId>) -> Result<(), AgentError> {
        self.rule.observe(tick);
        self.replay.observe(tick.feedback, self.game.discount);
        if let Some(feedback) = tick.feedback {
            self.iterations.steps += feedback.steps() as u64;
            self.finish_truncated(feedback);
        }
        if self.iterations.steps - self.iterations.learned_steps >= ITERATION_STEPS {
            // From within the pool, handing out work does not put a thread to sleep each time.
            rayon::scope(|_| self.learn(tick.now.len()))?;
        }
        actions.extend(tick.now.masks().map(|legal| legal.nth(0)));
        self.decide(
            tick.now,
            |lane| lane,
            |replay, lane, decision| {
                actions[lane] = decision.input.legal[decision.rank];
                replay.push(lane, decision);
            },
        );
        Ok(())
    }

    fn policy(&mut self, kind: PolicyKind, views: &Observations) -> Option<PolicyAnswer> {
        let decider = self.decider();
        let probabilities = match kind {
            PolicyKind::Result => self.average.probabilities(views, decider.result(), 0.0),
            PolicyKind::Played => {
                self.trainer.network.probabilities(views, decider.played(), decider.rates.epsilon)
            }
        };
        let names = ["critic_error", "energy_error"].map(str::to_owned);
        let figures = names.into_iter().zip(self.iterations.errors.into_iter().flatten()).collect();
        Some(PolicyAnswer { probabilities, figures })
    }

    fn network(&self) -> Option<Vec<u8>> {
        let readout = self.decider().result();
        Some(NetworkPolicy::new(self.average.clone(), readout, &self.game, self.seat).to_bytes())
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        saved::encode(&self.to_saved())
    }

    fn restore(&mut self, blob: &[u8]) -> Result<(), AgentError> {
        self.restore_saved(saved::decode(blob, saved::v1::neural_agent)?)
    }
}

fn diverged(steps: u64) -> AgentError {
    AgentError(format!(
        "the network's loss is not finite after {steps} steps; check that the game's features \
         and rewards are finite, and do not grow without bound"
    ))
}
