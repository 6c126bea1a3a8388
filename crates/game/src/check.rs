//! One check for every game: that its [`Model`] keeps the trait's promises.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use crate::simulator::{Batch, Exploring, ModelSimulator, Outcome, Setup, TableSimulator};
use crate::{ActionId, Game, Model, Rng, Seat, Simulator, StateKey, Table, export, file};

/// What [`check_game`] found wrong.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Flaw(pub String);

macro_rules! ensure {
    ($condition:expr, $($message:tt)+) => {
        match $condition {
            true => {}
            false => return Err(Flaw(format!($($message)+))),
        }
    };
}

/// Checks every state of a game that fits in a [`Table`]: that actions are in order, distributions
/// sum to 1, names and features tell states apart, [`Model::size`] is an upper bound, both
/// simulators follow the model, and the exported file is the same game.
///
/// ```
/// use sparring_game::{Game, check_game};
///
/// let game = Game::load("big-match", None)?;
/// check_game(game.model().clone())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn check_game(model: Arc<dyn Model>) -> Result<(), Flaw> {
    check_rules(&*model)?;
    let game = Game::from_model(model.clone(), None).map_err(flaw)?;
    let table = game.table().map_err(flaw)?;
    check_simulator(table, TableSimulator::new(table.clone()))?;
    check_simulator(table, ModelSimulator::new(model))?;
    check_export(table)
}

fn flaw(error: impl ToString) -> Flaw {
    Flaw(error.to_string())
}

fn is_distribution<T>(chances: &[(T, f64)]) -> bool {
    let sum: f64 = chances.iter().map(|(_, chance)| chance).sum();
    (sum - 1.0).abs() < 1e-9 && chances.iter().all(|&(_, chance)| chance >= 0.0)
}

/// Walks the model itself, since a [`Table`] trusts it.
fn check_rules(model: &dyn Model) -> Result<(), Flaw> {
    let (info, size, start) = (model.info(), model.size(), model.start());
    Table::check_size(size).map_err(flaw)?;
    for seat in Seat::BOTH {
        let names = &info.actions[seat];
        ensure!(names.len() <= ActionId::LIMIT, "{seat} has too many actions");
        ensure!(
            HashSet::<_>::from_iter(names).len() == names.len(),
            "{seat} repeats an action's name"
        );
    }
    ensure!(is_distribution(&start), "the start is no distribution");

    let mut queue = model.listed_states();
    queue.extend(start.iter().map(|&(state, _)| state));
    let (mut seen, mut names, mut vectors) = (HashSet::new(), HashSet::new(), HashMap::new());
    let mut transitions = 0;
    while let Some(state) = queue.pop() {
        if !seen.insert(state) {
            continue;
        }
        let name = model.state_name(state);
        ensure!(name != "end" && names.insert(name.clone()), "the name `{name}` is taken");
        if info.features > 0 {
            let mut features = vec![0.0; info.features];
            model.features(state, &mut features);
            ensure!(features.iter().all(|x| x.is_finite()), "`{name}`: a feature is not finite");
            let sparse = features.iter().map(|x| x.to_bits()).enumerate().filter(|&(_, x)| x != 0);
            let twin = vectors.insert(Vec::from_iter(sparse), name.clone());
            ensure!(twin.is_none(), "`{name}` has the features of `{}`", twin.unwrap_or_default());
        }
        transitions += check_steps(model, state, &info.actions, &mut queue)
            .map_err(|cause| Flaw(format!("`{name}`: {cause}")))?;
        ensure!(seen.len() as f64 <= size.states, "there are more states than `size` says");
        ensure!(
            transitions as f64 <= size.transitions,
            "there are more transitions than `size` says"
        );
    }
    Ok(())
}

/// Adds the state's successors to the `queue`, and returns the number of its transitions.
fn check_steps(
    model: &dyn Model,
    state: StateKey,
    names: &[Vec<String>; 2],
    queue: &mut Vec<StateKey>,
) -> Result<usize, Flaw> {
    let mut legal = [Vec::new(), Vec::new()];
    for seat in Seat::BOTH {
        let legal = &mut legal[seat];
        model.legal(state, seat, legal);
        ensure!(!legal.is_empty(), "{seat} has no legal action");
        ensure!(legal.is_sorted_by(|a, b| a < b), "{seat}'s actions are not in ascending order");
        ensure!(
            legal.iter().all(|a| a.index() < names[seat].len()),
            "an action of {seat} has no name"
        );
    }
    let mut transitions = 0;
    for joint in legal[0].iter().flat_map(|&a| legal[1].iter().map(move |&b| [a, b])) {
        let [a, b] = Seat::BOTH.map(|seat| &names[seat][joint[seat].index()]);
        let (mut next, mut again) = (Vec::new(), Vec::new());
        let reward = model.step(state, joint, &mut next);
        ensure!(reward.is_finite(), "`{a}` against `{b}` pays {reward}");
        ensure!(is_distribution(&next), "`{a}` against `{b}` leads to no distribution");
        let repeats = model.step(state, joint, &mut again) == reward && again == next;
        ensure!(repeats, "`{a}` against `{b}` gives another answer when asked again");
        let possible = next.iter().filter(|&&(_, chance)| chance > 0.0).map(|&(next, _)| next);
        transitions += HashSet::<_>::from_iter(possible.clone()).len();
        queue.extend(possible.flatten());
    }
    Ok(transitions)
}

/// Plays at random, and holds each step against the table.
fn check_simulator(table: &Table, mut simulator: impl Simulator) -> Result<(), Flaw> {
    let numbers: HashMap<_, _> = (0..table.states()).map(|s| (table.state_name(s), s)).collect();
    let setup = Setup { lanes: 32, seed: 1, exploring: Exploring::STANDARD, features: [true; 2] };
    let (mut rng, mut surprise) = (Rng::new(2), Surprise::default());
    let batch = simulator.start(&setup).map_err(flaw)?;
    let [mut states, _] = identify(table, &numbers, &mut simulator, &batch)?;
    for _ in 0..50 {
        let actions = Seat::BOTH.map(|seat| {
            let legal = states.iter().map(|&state| table.legal(state, seat));
            legal.map(|legal| legal[rng.below(legal.len())]).collect::<Vec<_>>()
        });
        let joint = actions.each_ref().map(Vec::as_slice);
        let saved = simulator.save().map_err(flaw)?;
        let batch = simulator.step(joint).map_err(flaw)?;
        simulator.restore(&saved).map_err(flaw)?;
        ensure!(
            simulator.step(joint).as_ref() == Ok(&batch),
            "a restored simulator plays otherwise"
        );

        let [now, cut] = identify(table, &numbers, &mut simulator, &batch)?;
        let mut cut = cut.into_iter();
        for (lane, &state) in states.iter().enumerate() {
            let next = match batch.outcomes[lane] {
                Outcome::Continued => Some(now[lane]),
                Outcome::Truncated => cut.next(),
                Outcome::Ended => Some(table.end()),
            };
            let cell = table.cell(state, joint.map(|actions| actions[lane])).expect("it is legal");
            let (successors, chances) = table.successors(cell);
            let drawn = successors.iter().position(|&successor| Some(successor as usize) == next);
            let possible = drawn.is_some() && batch.rewards[lane] == table.rewards()[cell];
            ensure!(possible, "`{}`: a simulator took an impossible step", table.state_name(state));
            surprise.add(drawn == Some(0), chances[0]);
        }
        states = now;
    }
    ensure!(surprise.is_plausible(), "a simulator does not follow the probabilities");
    Ok(())
}

/// The table's numbers for the batch's current states and for its truncated ones.
fn identify(
    table: &Table,
    numbers: &HashMap<String, usize>,
    simulator: &mut impl Simulator,
    batch: &Batch,
) -> Result<[Vec<usize>; 2], Flaw> {
    let [now, cut] = [&batch.now, &batch.cut].map(|seen| {
        let names = simulator.names(&seen[0].keys).map_err(flaw)?;
        let number = |name| numbers.get(name).copied().ok_or(flaw("a simulator left the game"));
        let states = names.iter().map(number).collect::<Result<Vec<_>, _>>()?;
        let keys: Vec<_> = states.iter().map(|&state| StateKey(state as u64)).collect();
        for seat in Seat::BOTH {
            let expected = table.observe(keys.clone(), seat, true);
            let same =
                expected.legal == seen[seat].legal && expected.features == seen[seat].features;
            ensure!(same, "a simulator shows {seat} the wrong actions or features");
        }
        Ok(states)
    });
    Ok([now?, cut?])
}

/// How far the count of some events is from what their probabilities predict.
#[derive(Default)]
struct Surprise {
    excess: f64,
    variance: f64,
}

impl Surprise {
    fn add(&mut self, happened: bool, probability: f64) {
        self.excess += f64::from(happened) - probability;
        self.variance += probability * (1.0 - probability);
    }

    /// Within six standard deviations, and a few events more for when they are rare.
    fn is_plausible(&self) -> bool {
        self.excess.abs() <= 6.0 * self.variance.sqrt() + 6.0
    }
}

fn check_export(table: &Table) -> Result<(), Flaw> {
    let mut written = Vec::new();
    export(table, &mut written).map_err(flaw)?;
    let read = Game::from_model(file::from_json(&written).map_err(Flaw)?, None).map_err(flaw)?;
    let read = read.table().map_err(flaw)?;
    let same_state = |state| {
        read.state_name(state) == table.state_name(state)
            && Seat::BOTH.iter().all(|&seat| read.legal(state, seat) == table.legal(state, seat))
            && table.cells(state).all(|cell| read.successors(cell).0 == table.successors(cell).0)
            && table.cells(state).all(|cell| {
                let chances = read.successors(cell).1.iter().zip(table.successors(cell).1);
                chances.into_iter().all(|(p, q)| (p - q).abs() < 1e-9)
            })
    };
    let same = (read.states(), read.rewards()) == (table.states(), table.rewards())
        && (read.discount(), &read.info().actions) == (table.discount(), &table.info().actions)
        && (0..table.states()).all(same_state);
    ensure!(same, "the exported file is another game");
    Ok(())
}
