//! The files that hold what the agents handed in.

use sparring_arena::{Directory, Ending};
use sparring_game::{Info, Policy, PolicyFile, Seat};
use sparring_report::{FolderError, LiveFolder};

pub(crate) fn write_results(
    folder: &LiveFolder,
    game: &Info,
    ending: &Ending,
) -> Result<(), FolderError> {
    for seat in Seat::BOTH {
        if let Some(network) = &ending.networks[seat] {
            folder.write_network(seat, network)?;
        }
        let answer = ending.results.answers[seat].as_ref();
        if let Some(answer) = answer.filter(|answer| !answer.probabilities.is_empty()) {
            folder.write_policy(&policy_file(
                game,
                seat,
                &answer.probabilities,
                &ending.directory,
            ))?;
        }
    }
    Ok(())
}

pub(crate) fn policy_file(
    game: &Info,
    seat: Seat,
    probabilities: &[f64],
    directory: &Directory,
) -> PolicyFile {
    if let Directory::Table(table) = directory {
        let policy = Policy { seat, probabilities: probabilities.to_vec() };
        return PolicyFile::from_policy(table, &policy);
    }
    // States that play never reached are played uniformly.
    let mut file = PolicyFile::new(&game.name, seat, true);
    let mut probabilities = probabilities.iter().copied();
    for (number, legal) in directory.observe(0..directory.len(), seat, false).masks().enumerate() {
        let actions = legal.actions().map(|action| game.actions[seat][action.index()].clone());
        file.insert(directory.entry(number).1, actions.zip(&mut probabilities));
    }
    file
}
