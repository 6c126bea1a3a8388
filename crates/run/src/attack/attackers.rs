//! Making attackers, by the best means that the game allows.

use std::sync::Arc;

use sparring_agents::{BuiltinAgent, Exploiter, TableAgent};
use sparring_arena::{Lanes, MatchSettings, Queries};
use sparring_core::{MAX_NETWORK_FEATURES, Seat};
use sparring_eval::OpponentModel;
use sparring_formats::PolicyFile;
use sparring_game::{Policy, Table};

use super::{Attacker, Method, SEARCH_STEPS};
use crate::Error;
use crate::results::StoredPolicy;
use crate::session::SeatConnection;
use crate::side_matches::{Score, SideMatches};

/// An opponent model is brought up to date so many times.
const ROUNDS: u64 = 24;
/// A learner's table holds so many views, after which its training ends.
const MOST_VIEWS: usize = 1_000_000;
/// A search may simulate so many steps for each step of the attack. It needs the fewest simulations
/// for a move, and gets the most.
const SIMULATED_STEPS: f64 = 500.0;
const SIMULATIONS: [u32; 2] = [16, 1000];

impl Attacker {
    pub(crate) fn playing(method: Method, table: &Table, policy: &Policy) -> Attacker {
        let file = Arc::new(PolicyFile::from_policy(table, policy));
        let agent = BuiltinAgent::from_policy(file.clone());
        Attacker { method, agent, policy: Some(StoredPolicy::Json(file)) }
    }
}

impl SideMatches<'_> {
    pub(super) async fn train(
        &mut self,
        seat: Seat,
        target: &mut SeatConnection,
        steps: u64,
    ) -> Result<Attacker, Error> {
        match self.session.table().cloned() {
            Some(table) => self.model_opponent(table, seat, target, steps).await,
            None => self.learn(seat, target, steps).await,
        }
    }

    /// Plays a best response to the target's actions so far, with less and less uniform play.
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
        Ok(Attacker::playing(Method::OpponentModel, &table, &model.best_response()))
    }

    /// A table where states repeat, and a network where they don't.
    async fn learn(
        &mut self,
        seat: Seat,
        target: &mut SeatConnection,
        steps: u64,
    ) -> Result<Attacker, Error> {
        let by_network = (1..=MAX_NETWORK_FEATURES).contains(&self.game.features)
            && self.session.measure_repetition(self.control, self.game).await?.is_seldom();
        let (method, mut learner) = match by_network {
            true => (Method::Network, self.session.guest(&"fsp:model=network".parse()?)),
            false => (Method::Table, SeatConnection::in_process(Exploiter::player())),
        };
        let training = MatchSettings {
            lanes: Lanes::AtMost(self.lanes),
            exploring: std::env::var("EXPLORE").is_ok(),
            max_views: MOST_VIEWS,
            queries: Queries {
                results: seat.arrange(true, false),
                networks: true,
                ..Queries::default()
            },
            ..MatchSettings::new(steps)
        };
        let result = self.play(&mut seat.arrange(&mut learner, target), training, drop).await?;
        let policy = StoredPolicy::of(self.game, &result.results, &result.views, seat);
        let agent = policy.as_ref().map_or(Ok(BuiltinAgent::uniform()), StoredPolicy::agent)?;
        Ok(Attacker { method, agent, policy })
    }

    /// A search that an attack of so many `steps` can afford, if the game's rules allow one. An earlier
    /// `trial` tells how long games are.
    pub(super) fn searcher(&self, steps: u64, trial: Score) -> Result<Option<Attacker>, Error> {
        let length = trial.steps as f64 / trial.games as f64;
        let moves = (steps.min(SEARCH_STEPS) as f64).max(2.0 * length * self.lanes as f64);
        let simulations =
            ((SIMULATED_STEPS * steps as f64 / (moves * length)) as u32).min(SIMULATIONS[1]);
        if self.session.rules().is_none()
            || self.game.hidden_information
            || simulations < SIMULATIONS[0]
        {
            return Ok(None);
        }
        let agent = format!("mcts:simulations={simulations}").parse()?;
        Ok(Some(Attacker { method: Method::Search, agent, policy: None }))
    }
}
