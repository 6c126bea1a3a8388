//! A bare match between two agents.

use std::sync::Arc;

use sparring_game::simulator::{Batch, Exploring, Setup, TableSimulator};
use sparring_game::spec::Parameters;
use sparring_game::{ActionId, Policy, Rng, Seat, Simulator, Table};
use sparring_learn::{Agent, Feedback, PolicyKind, Tick, Welcome, fsp};

pub struct Bout {
    pub table: Arc<Table>,
    pub agents: [Box<dyn Agent>; 2],
    /// Seat 1's rewards so far.
    pub earned: f64,
    pub actions: [Vec<ActionId>; 2],
    simulator: TableSimulator,
    batch: Batch,
    blind: bool,
}

#[derive(Clone, Copy)]
pub struct Terms<'a> {
    /// Those of `fsp:`.
    pub parameters: &'a str,
    pub lanes: usize,
    pub blind: bool,
    pub exploring: Exploring,
    pub seed: u64,
}

impl Terms<'_> {
    pub const USUAL: Terms<'static> = Terms {
        parameters: "",
        lanes: 1024,
        blind: false,
        exploring: Exploring::STANDARD,
        seed: 1,
    };

    pub fn learner(self, table: &Table, seat: Seat) -> Box<dyn Agent> {
        let Terms { lanes, blind, .. } = self;
        let (game, seed) = (table.info().clone(), Rng::derive(self.seed, seat as u64).bits());
        let welcome = Welcome { game, seat, lanes, seed, blind, terms: Default::default() };
        let mut parameters = Parameters::parse("fsp", self.parameters).unwrap();
        fsp::Settings::parse(&mut parameters).unwrap().build(&welcome).unwrap()
    }
}

impl Bout {
    /// Self-play.
    pub fn new(table: &Arc<Table>, terms: Terms) -> Bout {
        let Terms { lanes, blind, exploring, seed, .. } = terms;
        let mut simulator = TableSimulator::new(table.clone());
        let batch = simulator.start(&Setup { lanes, seed, exploring, ..Setup::default() }).unwrap();
        let agents = Seat::BOTH.map(|seat| terms.learner(table, seat));
        let (table, actions) = (table.clone(), Default::default());
        Bout { table, agents, earned: 0.0, actions, simulator, batch, blind }
    }

    /// Plays one tick. `replace` may put other actions in place of seat 2's.
    pub fn tick(&mut self, replace: impl FnOnce(&mut [ActionId])) {
        let Batch { rewards, outcomes, now, cut } = &mut self.batch;
        self.actions = Seat::BOTH.map(|seat| {
            let feedback = (!rewards.is_empty()).then(|| Feedback {
                rewards: rewards.iter().map(|reward| seat.sign() * reward).collect(),
                outcomes: outcomes.clone(),
                opponent: if self.blind { Vec::new() } else { self.actions[seat.other()].clone() },
                cut: std::mem::take(&mut cut[seat]),
            });
            let now = std::mem::take(&mut now[seat]);
            self.agents[seat].act(&Tick { feedback, now, last: false }).unwrap()
        });
        replace(&mut self.actions[1]);
        self.batch = self.simulator.step([&self.actions[0], &self.actions[1]]).unwrap();
        self.earned += self.batch.rewards.iter().sum::<f64>();
    }

    pub fn play(&mut self, ticks: usize) -> &mut Bout {
        (0..ticks).for_each(|_| self.tick(|_| {}));
        self
    }

    pub fn policies(&mut self, kind: PolicyKind) -> [Policy; 2] {
        Seat::BOTH.map(|seat| {
            let answer = self.agents[seat].policy(kind, self.table.masks(seat)).unwrap();
            Policy { seat, probabilities: answer.probabilities }
        })
    }
}
