//! What the agents handed in, as files and as agents that play it.

use sparring_agents::BuiltinAgent;
use sparring_arena::{MatchResult, Results, ViewIndex};
use sparring_core::progress::Phase;
use sparring_core::{Info, Seat};
use sparring_formats::PolicyFile;
use sparring_game::Policy;

use crate::FolderError;
use crate::folder::LockedFolder;

pub(crate) fn write_results(
    folder: &LockedFolder,
    game: &Info,
    MatchResult { results, views, .. }: &MatchResult,
) -> Result<(), FolderError> {
    let _phase = Phase::begin("Writing the policies");
    for seat in Seat::BOTH {
        if let Some(network) = &results.networks[seat] {
            folder.write_network(seat, network)?;
        }
        if has_policy(results, seat) {
            folder.write_policy(&policy_file(game, results, views, seat))?;
        }
    }
    Ok(())
}

/// An agent that plays the seat's result, unless it handed in nothing that can be played.
pub(crate) fn freeze(
    game: &Info,
    results: &Results,
    views: &ViewIndex,
    seat: Seat,
) -> Option<BuiltinAgent> {
    match &results.networks[seat] {
        Some(network) => BuiltinAgent::from_network(network).ok(),
        None if has_policy(results, seat) => {
            Some(BuiltinAgent::from_policy(policy_file(game, results, views, seat)))
        }
        None => None,
    }
}

fn has_policy(results: &Results, seat: Seat) -> bool {
    results.answers[seat].as_ref().is_some_and(|answer| !answer.probabilities.is_empty())
}

pub(crate) fn policy_file(
    game: &Info,
    results: &Results,
    views: &ViewIndex,
    seat: Seat,
) -> PolicyFile {
    let mut probabilities = results.answers[seat].iter().flat_map(|a| &a.probabilities).copied();
    if let ViewIndex::Table(table) = views {
        let policy = Policy { seat, probabilities: probabilities.collect() };
        return PolicyFile::from_policy(table, &policy);
    }
    // Views that play never reached are played uniformly.
    let mut file = PolicyFile::new(&game.name, seat, true);
    for (view, legal) in views.all(seat).masks().enumerate() {
        let actions = legal.actions().map(|action| game.actions[seat][action.index()].clone());
        file.insert(views.name(view, seat), actions.zip(&mut probabilities));
    }
    file
}
