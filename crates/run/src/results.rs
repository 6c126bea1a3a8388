//! The files that hold what the agents handed in.

use sparring_arena::{MatchResult, ViewIndex};
use sparring_core::{Info, Seat};
use sparring_formats::PolicyFile;

use crate::FolderError;
use crate::folder::LockedFolder;

pub(crate) fn write_results(
    folder: &LockedFolder,
    game: &Info,
    result: &MatchResult,
) -> Result<(), FolderError> {
    for seat in Seat::BOTH {
        if let Some(network) = &result.networks[seat] {
            folder.write_network(seat, network)?;
        }
        if has_policy(result, seat) {
            folder.write_policy(&policy_file(game, result, seat))?;
        }
    }
    Ok(())
}

pub(crate) fn has_policy(result: &MatchResult, seat: Seat) -> bool {
    result.results.answers[seat].as_ref().is_some_and(|answer| !answer.probabilities.is_empty())
}

pub(crate) fn policy_file(game: &Info, result: &MatchResult, seat: Seat) -> PolicyFile {
    if let (ViewIndex::Table(table), Some(policy)) = (&result.views, result.policy(seat)) {
        return PolicyFile::from_policy(table, &policy);
    }
    // Views that play never reached are played uniformly.
    let mut file = PolicyFile::new(&game.name, seat, true);
    let answer = result.results.answers[seat].iter();
    let mut probabilities = answer.flat_map(|answer| &answer.probabilities).copied();
    for (view, legal) in result.views.all(seat).masks().enumerate() {
        let actions = legal.actions().map(|action| game.actions[seat][action.index()].clone());
        file.insert(result.views.name(view, seat), actions.zip(&mut probabilities));
    }
    file
}
