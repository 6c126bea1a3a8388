//! Monte Carlo tree search, as a baseline that needs no training.

mod tree;

use rayon::prelude::*;
use sparring_core::simulator::horizon;
use sparring_core::spec::{Parameters, SpecError};
use sparring_core::{
    ActionId, Agent, AgentError, Observations, Pace, PolicyAnswer, PolicyKind, Rng, Seat, States,
    Tick, Welcome,
};
use sparring_game::{Cursor, Game};

use crate::saved;
use tree::{SearchRules, Tree};

/// A rollout is cut short after so many steps.
const LONGEST_ROLLOUT: u32 = 1000;
/// The number of random episodes that estimate the size of the game's returns.
const SCALE_EPISODES: usize = 256;
/// About what one simulation takes in a board game. It only sets defaults.
const SECONDS_PER_SIMULATION: f64 = 5e-7;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct MctsConfig {
    simulations: u32,
    exploration: f64,
    solve: bool,
}

impl MctsConfig {
    pub fn parse(given: &mut Parameters) -> Result<MctsConfig, SpecError> {
        Ok(MctsConfig {
            simulations: given.number("simulations", 1000, 1..=1_000_000)?,
            exploration: given.number("c", 2.0, 0.0..=100.0)?,
            solve: given.choice("solve", &[("on", true), ("off", false)])?,
        })
    }

    pub fn pace(self) -> Pace {
        Pace(SECONDS_PER_SIMULATION * f64::from(self.simulations))
    }
}

/// The agent. It searches from the lanes' saved states, which its profile must ask for.
pub struct Mcts {
    seat: Seat,
    rules: SearchRules,
    cursor: Box<dyn Cursor>,
    rng: Rng,
}

impl Mcts {
    pub fn new(config: MctsConfig, game: &Game, welcome: &Welcome) -> Mcts {
        let (mut cursor, discount) = (game.cursor(), welcome.game.discount);
        let (longest_rollout, mut rng) = (horizon(discount).min(LONGEST_ROLLOUT), Rng::new(0));
        let returns = (0..SCALE_EPISODES).map(|_| {
            cursor.go_to_start(&mut rng);
            cursor.rollout(discount, longest_rollout, &mut rng).abs()
        });
        let largest_return = returns.fold(0.0, f64::max);
        let rules = SearchRules { config, discount, longest_rollout, largest_return };
        Mcts { seat: welcome.seat, rules, cursor, rng: Rng::new(welcome.seed) }
    }
}

impl Agent for Mcts {
    fn observe_states(&mut self, states: States) -> Result<(), AgentError> {
        let States::Saved(saved) = states else { return Ok(()) };
        self.cursor.load(saved).map_err(|error| AgentError(error.0))
    }

    /// Each lane has a generator of its own, so the threads change nothing.
    fn act(&mut self, tick: &Tick, actions: &mut Vec<ActionId>) -> Result<(), AgentError> {
        let seed = self.rng.bits();
        let tools = || (self.cursor.fork(), Tree::new(self.rules));
        let chosen =
            (0..tick.now.len()).into_par_iter().map_init(tools, |(cursor, tree), lane| match tick
                .now
                .mask(lane)
            {
                legal if legal.count() == 1 || tick.last => legal.nth(0),
                _ => {
                    tree.search(&mut **cursor, lane, self.seat, &mut Rng::derive(seed, lane as u64))
                }
            });
        chosen.collect_into_vec(actions);
        Ok(())
    }

    fn policy(&mut self, _: PolicyKind, _: &Observations) -> Option<PolicyAnswer> {
        None
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        saved::encode_rng(&self.rng)
    }

    fn restore(&mut self, blob: &[u8]) -> Result<(), AgentError> {
        saved::decode_rng(blob).map(|rng| self.rng = rng)
    }
}
