//! The agents' final policies, as files and as agents that play them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use sparring_agents::{BuiltinAgent, policy_files, policy_stem};
use sparring_arena::{MatchResult, Results, ViewIndex};
use sparring_core::progress::Phase;
use sparring_core::{Info, Seat};
use sparring_formats::PolicyFile;
use sparring_game::Policy;

use crate::{Error, FolderError, write_atomically};

/// One seat's policy, in a form that can be stored.
#[derive(Clone)]
pub(crate) enum StoredPolicy {
    Json(Arc<PolicyFile>),
    Network(Vec<u8>),
}

impl StoredPolicy {
    /// The seat's network, or else its policy, if it handed in either.
    pub fn of(
        game: &Info,
        results: &Results,
        views: &ViewIndex,
        seat: Seat,
    ) -> Option<StoredPolicy> {
        let network = results.networks[seat].clone().map(StoredPolicy::Network);
        network.or_else(|| StoredPolicy::json(game, results, views, seat))
    }

    fn json(game: &Info, results: &Results, views: &ViewIndex, seat: Seat) -> Option<StoredPolicy> {
        let answer = results.answers[seat].as_ref().filter(|a| !a.probabilities.is_empty())?;
        let mut probabilities = answer.probabilities.iter().copied();
        if let ViewIndex::Table(table) = views {
            let policy = Policy { seat, probabilities: probabilities.collect() };
            return Some(StoredPolicy::Json(PolicyFile::from_policy(table, &policy).into()));
        }
        // Views that play never reached are played uniformly.
        let mut file = PolicyFile::new(&game.name, seat, true);
        for (view, legal) in views.all(seat).masks().enumerate() {
            let actions = legal.actions().map(|action| game.actions[seat][action.index()].clone());
            file.insert(views.name(view, seat), actions.zip(&mut probabilities));
        }
        Some(StoredPolicy::Json(file.into()))
    }

    pub fn agent(&self) -> Result<BuiltinAgent, Error> {
        match self {
            StoredPolicy::Json(file) => Ok(BuiltinAgent::from_policy(file.clone())),
            StoredPolicy::Network(bytes) => Ok(BuiltinAgent::from_network(bytes)?),
        }
    }

    /// Writes it to the `stem` with the extension of its kind, and returns that path.
    pub fn write(&self, stem: &Path) -> Result<PathBuf, FolderError> {
        let [json, network] = policy_files(stem);
        let path = if matches!(self, StoredPolicy::Json(_)) { json } else { network };
        write_atomically(&path, |out| match self {
            StoredPolicy::Json(file) => file.write(out),
            StoredPolicy::Network(bytes) => out.write_all(bytes),
        })?;
        Ok(path)
    }
}

pub(crate) fn write_results(
    folder: &Path,
    game: &Info,
    MatchResult { results, views, .. }: &MatchResult,
) -> Result<(), FolderError> {
    let _phase = Phase::begin("Writing the policies");
    for seat in Seat::BOTH {
        let network = results.networks[seat].clone().map(StoredPolicy::Network);
        for policy in network.into_iter().chain(StoredPolicy::json(game, results, views, seat)) {
            policy.write(&policy_stem(folder, seat))?;
        }
    }
    Ok(())
}
