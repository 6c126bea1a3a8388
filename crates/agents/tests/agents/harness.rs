//! A bare match between two agents.

use std::sync::Arc;

use sparring_agents::BuiltinAgent;
use sparring_agents::fsp::theorem::agree;
use sparring_core::simulator::{Batch, Exploring, Setup};
use sparring_core::{
    ActionId, Agent, AgentError, Feedback, Observations, OpponentAccess, PolicyKind, Profile, Rng,
    Seat, Simulator, Tick, ViewKey, Welcome,
};
use sparring_game::{Game, Policy, Table, TableSimulator};

pub fn table(spec: &str) -> Arc<Table> {
    Game::load(spec, None).unwrap().table().unwrap().clone()
}

#[derive(Clone, Copy, Debug)]
pub struct Options<'a> {
    pub agents: [&'a str; 2],
    pub lanes: usize,
    pub blind: bool,
    pub exploring: Exploring,
    /// Every view with one legal action is shown as the same view, as a live game may do.
    pub blank_waiting: bool,
    pub seed: u64,
}

pub const SELF_PLAY: Options = Options {
    agents: ["fsp"; 2],
    lanes: 1024,
    blind: false,
    exploring: Exploring::STANDARD,
    blank_waiting: false,
    seed: 1,
};

/// As a live game with hidden information is played.
pub const HIDDEN: Options = Options {
    lanes: 256,
    blind: true,
    exploring: Exploring { restart: 0.0, scatter: 0.0, stratified: false },
    ..SELF_PLAY
};

pub struct TestMatch {
    pub agents: [Box<dyn Agent>; 2],
    /// Seat 1's rewards so far.
    pub earned: f64,
    pub actions: [Vec<ActionId>; 2],
    table: Arc<Table>,
    profiles: [Profile; 2],
    simulator: TableSimulator,
    batch: Batch,
    blind: bool,
    blank_waiting: bool,
}

impl Options<'_> {
    fn builtin(self, seat: Seat) -> BuiltinAgent {
        self.agents[seat].parse().unwrap()
    }

    pub fn welcome(self, table: &Table, seat: Seat) -> Welcome {
        let assumptions = Seat::BOTH.map(|seat| self.builtin(seat).profile().theorem);
        let constants = agree(assumptions, table.info(), Some(table)).unwrap();
        Welcome {
            game: table.info().clone(),
            seat,
            lanes: self.lanes,
            seed: Rng::derive(self.seed, seat as u64).bits(),
            blind: self.blind,
            stratified: self.exploring.stratified,
            network: false,
            theorem: constants[seat].map(|constants| constants.agreed()),
        }
    }

    /// A new agent for the seat, which has been told the names of all its views.
    pub fn agent(self, table: &Arc<Table>, seat: Seat) -> Box<dyn Agent> {
        let welcome = self.welcome(table, seat);
        let mut agent = self.builtin(seat).build(&welcome, Some(&table.clone().into())).unwrap();
        for view in 0..table.views(seat).len() {
            agent.name_view(ViewKey(view as u64), &table.view_name(view, seat)).unwrap();
        }
        agent
    }
}

impl TestMatch {
    pub fn new(table: &Arc<Table>, options: Options) -> TestMatch {
        let Options { lanes, blind, exploring, blank_waiting, seed, .. } = options;
        let profiles = Seat::BOTH.map(|seat| options.builtin(seat).profile());
        let features = profiles.each_ref().map(|profile| profile.wants_features);
        let (mut simulator, mut batch) = (TableSimulator::new(table.clone()), Batch::default());
        simulator
            .start(&Setup { lanes, seed, exploring, features, ..Setup::default() }, &mut batch)
            .unwrap();
        let agents = Seat::BOTH.map(|seat| options.agent(table, seat));
        let (table, actions) = (table.clone(), Default::default());
        TestMatch {
            agents,
            earned: 0.0,
            actions,
            table,
            profiles,
            simulator,
            batch,
            blind,
            blank_waiting,
        }
    }

    /// Lets one seat answer the latest batch.
    pub fn act(&mut self, seat: Seat) -> Result<Vec<ActionId>, AgentError> {
        if self.blank_waiting {
            blank_waiting_views(&mut self.batch.now[seat]);
            blank_waiting_views(&mut self.batch.cut[seat]);
        }
        let Batch { rewards, outcomes, now, cut, .. } = &self.batch;
        let rewards = Vec::from_iter(rewards.iter().map(|reward| seat.sign() * reward));
        let opponent = if self.blind { &[][..] } else { &self.actions[seat.other()] };
        let feedback = Feedback { rewards: &rewards, outcomes, opponent, cut: &cut[seat] };
        let feedback = (!rewards.is_empty()).then_some(feedback);
        let mut actions = Vec::new();
        self.agents[seat].act(&Tick { feedback, now: &now[seat], last: false }, &mut actions)?;
        Ok(actions)
    }

    /// Plays one tick, in which seat 2 acts first. `replace` may then change its actions.
    pub fn tick(&mut self, replace: impl FnOnce(&mut [ActionId])) {
        let mut two = self.act(Seat::Two).unwrap();
        self.show_opponent(Seat::One, OpponentAccess::BeforeActing);
        let one = self.act(Seat::One).unwrap();
        for seat in Seat::BOTH {
            self.show_opponent(seat, OpponentAccess::AfterActing);
        }
        replace(&mut two);
        self.simulator.step([&one, &two], 0, &mut self.batch).unwrap();
        self.actions = [one, two];
        self.earned += self.batch.rewards.iter().sum::<f64>();
    }

    fn show_opponent(&mut self, seat: Seat, when: OpponentAccess) {
        if self.profiles[seat].opponent_access == when {
            let policy = self.policy(seat.other(), PolicyKind::Played);
            self.agents[seat].observe_opponent(&policy.probabilities);
        }
    }

    pub fn play(&mut self, ticks: usize) -> &mut TestMatch {
        (0..ticks).for_each(|_| self.tick(|_| {}));
        self
    }

    pub fn policy(&mut self, seat: Seat, kind: PolicyKind) -> Policy {
        let (all, mut views) = (0..self.table.views(seat).len(), Observations::default());
        self.table.observe(all, seat, self.profiles[seat].wants_features, &mut views);
        Policy {
            seat,
            probabilities: self.agents[seat].policy(kind, &views).unwrap().probabilities,
        }
    }

    pub fn policies(&mut self, kind: PolicyKind) -> [Policy; 2] {
        Seat::BOTH.map(|seat| self.policy(seat, kind))
    }
}

fn blank_waiting_views(views: &mut Observations) {
    for lane in 0..views.len() {
        if views.mask(lane).count() == 1 {
            views.keys[lane] = ViewKey(u64::MAX - u64::from(views.mask(lane).nth(0).0));
        }
    }
}
