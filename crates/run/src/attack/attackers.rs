//! Making attackers, by the best means that the game allows.

use std::sync::Arc;

use sparring_agents::{BuiltinAgent, Exploiter, TableAgent};
use sparring_arena::{Lanes, MatchSettings, Queries};
use sparring_core::{MAX_NETWORK_FEATURES, Player, Seat};
use sparring_eval::OpponentModel;
use sparring_formats::PolicyFile;
use sparring_game::{Policy, Table};

use super::{AttackMethod, Attacker, SEARCH_STEPS};
use crate::Error;
use crate::results::StoredPolicy;
use crate::session::SeatConnection;
use crate::side_matches::{Score, SideMatches};

/// How often an opponent model is updated during training.
const ROUNDS: u64 = 24;
/// A learner's training ends once its table holds this many views.
const MOST_VIEWS: usize = 1_000_000;
/// The steps that a search may simulate for each step of training.
const SIMULATED_STEPS: f64 = 1000.0;
/// The limits on its simulations for one move.
const FEWEST_SIMULATIONS: u32 = 16;
const MOST_SIMULATIONS: u32 = 1000;

impl Attacker {
    pub(crate) fn playing(method: AttackMethod, table: &Table, policy: &Policy) -> Attacker {
        let file = Arc::new(PolicyFile::from_policy(table, policy));
        let agent = BuiltinAgent::from_policy(file.clone());
        Attacker { method, agent, policy: Some(StoredPolicy::Json(file)) }
    }
}

impl SideMatches<'_> {
    /// Trains attackers for the `seat` on so many `steps` in all. `itself` is the attacked agent in that
    /// seat, if it is one of our own.
    pub(super) async fn train(
        &mut self,
        seat: Seat,
        target: &mut SeatConnection,
        itself: Option<&BuiltinAgent>,
        steps: u64,
    ) -> Result<Vec<Attacker>, Error> {
        if let Some(table) = self.session.table().cloned() {
            return Ok(vec![self.model_opponent(table, seat, target, steps).await?]);
        }
        let rules = self.session.rules().cloned();
        let states_rarely_repeat =
            self.session.measure_repetition(self.control, self.game).await?.states_rarely_repeat();
        // Only a search needs it, and a live game can't be searched.
        let length = if rules.is_some() { self.random_game_length().await? } else { f64::INFINITY };
        let scored = (steps.min(SEARCH_STEPS) as f64).max(2.0 * length * self.lanes as f64);
        let searcher = self.search(steps, scored, length)?;
        let mut attackers = Vec::from_iter(searcher.map(|agent| Attacker {
            method: AttackMethod::Search,
            agent,
            policy: None,
        }));
        if !states_rarely_repeat {
            attackers.push(self.learn(Exploiter::player(None, rules), seat, target, steps).await?);
            return Ok(attackers);
        }
        // Two kinds of weakness are sought. A network finds one that shows in many states. A table
        // that follows a guide, with a few random moves, finds a single winning line.
        let mut guide = itself.filter(|agent| agent.is_frozen()).cloned().or(self.search(
            steps,
            steps as f64,
            length,
        )?);
        let mut steps = steps;
        if (1..=MAX_NETWORK_FEATURES).contains(&self.game.features) {
            steps = steps.div_ceil(2);
            let learner = "fsp:model=network".parse::<BuiltinAgent>()?.player(None);
            let network = attackers.push_mut(self.learn(learner, seat, target, steps).await?);
            guide.get_or_insert(network.agent.clone());
        }
        attackers.push(self.learn(Exploiter::player(guide, rules), seat, target, steps).await?);
        Ok(attackers)
    }

    /// Counts the target's actions while playing a best response to the counts, with a falling
    /// share of uniform play.
    async fn model_opponent(
        &mut self,
        table: Arc<Table>,
        seat: Seat,
        target: &mut SeatConnection,
        steps: u64,
    ) -> Result<Attacker, Error> {
        let (mut model, mut played) = (OpponentModel::new(table.clone(), seat.other()), 0);
        for round in 0..ROUNDS {
            let due = (steps * (round + 1) / ROUNDS).saturating_sub(played);
            if due > 0 {
                let explorer = model.explorer(2.0 / (2.0 + round as f64));
                let mut guest =
                    SeatConnection::in_process(TableAgent::player(table.clone(), explorer.into()));
                let guests = &mut seat.arrange(&mut guest, &mut *target);
                played += self.score(guests, due, Some(&mut |step| model.add(&step))).await?.steps;
            }
        }
        Ok(Attacker::playing(AttackMethod::OpponentModel, &table, &model.best_response()))
    }

    async fn learn(
        &mut self,
        learner: Player,
        seat: Seat,
        target: &mut SeatConnection,
        steps: u64,
    ) -> Result<Attacker, Error> {
        let method =
            if learner.profile().has_network { AttackMethod::Network } else { AttackMethod::Table };
        let mut learner = SeatConnection::in_process(learner);
        let training = MatchSettings {
            lanes: Lanes::AtMost(self.lanes),
            exploring: method == AttackMethod::Network,
            max_views: MOST_VIEWS,
            queries: Queries {
                results: seat.arrange(true, false),
                networks: true,
                ..Queries::default()
            },
            ..MatchSettings::new(steps)
        };
        let result = self.play(&mut seat.arrange(&mut learner, target), training, drop).await?;
        let mut policy = StoredPolicy::of(self.game, &result.results, &result.views, seat);
        if let Some(StoredPolicy::Json(file)) = &mut policy {
            Arc::make_mut(file).drop_uniform_views();
        }
        let agent = policy.as_ref().map_or(Ok(BuiltinAgent::uniform()), StoredPolicy::agent)?;
        Ok(Attacker { method, agent, policy })
    }

    async fn random_game_length(&mut self) -> Result<f64, Error> {
        let mut players = Seat::BOTH.map(|_| self.session.guest(&BuiltinAgent::uniform()));
        let Score { steps, games, .. } = self.score(&mut players.each_mut(), 0, None).await?;
        Ok(steps as f64 / games as f64)
    }

    /// An MCTS agent with as many simulations as the budget of `steps` pays for, if it must make
    /// this many `moves` with rollouts of this `length`. It is `None` if the budget is too small,
    /// or the game can't be searched.
    fn search(&self, steps: u64, moves: f64, length: f64) -> Result<Option<BuiltinAgent>, Error> {
        let affordable = (SIMULATED_STEPS * steps as f64 / (moves * length)) as u32;
        let has_rules = self.session.rules().is_some() && !self.game.hidden_information;
        if !has_rules || affordable < FEWEST_SIMULATIONS {
            return Ok(None);
        }
        Ok(Some(format!("mcts:simulations={}", affordable.min(MOST_SIMULATIONS)).parse()?))
    }
}
