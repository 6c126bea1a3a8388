//! One check for every game: that its [`Model`] keeps the trait's promises.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use sparring_core::simulator::{Batch, Exploring, Outcome, Setup};
use sparring_core::{ActionId, Observations, Rng, Seat, Simulator};

use crate::{AnyModel, Game, Model, Table, TableSimulator};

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
/// sum to 1, names and features tell states apart, [`Model::size`] is an upper bound, and both
/// simulators follow the model.
///
/// ```
/// use sparring_game::{Game, check_game};
///
/// let game = Game::load("big-match", None)?;
/// check_game(game.model().clone())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn check_game(model: Arc<dyn AnyModel>) -> Result<(), Flaw> {
    model.check_rules()?;
    let game = Game::from_model(model.clone(), None).map_err(flaw)?;
    let table = game.table().map_err(flaw)?;
    check_simulator(table, &mut TableSimulator::new(table.clone()))?;
    check_simulator(table, &mut *model.simulator())
}

fn flaw(error: impl ToString) -> Flaw {
    Flaw(error.to_string())
}

fn is_distribution<T>(chances: &[(T, f64)]) -> bool {
    let sum: f64 = chances.iter().map(|(_, chance)| chance).sum();
    (sum - 1.0).abs() < 1e-9 && chances.iter().all(|&(_, chance)| chance >= 0.0)
}

/// Walks the model itself, since a [`Table`] trusts it.
pub(crate) fn rules(model: &impl Model) -> Result<(), Flaw> {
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
    queue.extend(start.into_iter().map(|(state, _)| state));
    let (mut seen, mut names, mut vectors) = (HashSet::new(), HashSet::new(), HashMap::new());
    let mut transitions = 0;
    while let Some(state) = queue.pop() {
        if !seen.insert(state.clone()) {
            continue;
        }
        let name = model.state_name(&state);
        ensure!(name != "end" && names.insert(name.clone()), "the name `{name}` is taken");
        if info.features > 0 {
            let mut features = vec![0.0; info.features];
            model.features(&state, Seat::One, &mut features);
            ensure!(features.iter().all(|x| x.is_finite()), "`{name}`: a feature is not finite");
            let sparse = features.iter().map(|x| x.to_bits()).enumerate().filter(|&(_, x)| x != 0);
            let twin = vectors.insert(Vec::from_iter(sparse), name.clone());
            ensure!(twin.is_none(), "`{name}` has the features of `{}`", twin.unwrap_or_default());
        }
        transitions += check_steps(model, &state, &info.actions, &mut queue)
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
fn check_steps<M: Model>(
    model: &M,
    state: &M::State,
    names: &[Vec<String>; 2],
    queue: &mut Vec<M::State>,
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
        let possible = next.iter().filter(|&&(_, chance)| chance > 0.0).map(|(next, _)| next);
        transitions += HashSet::<_>::from_iter(possible.clone()).len();
        queue.extend(possible.flatten().cloned());
    }
    Ok(transitions)
}

/// Plays at random, and compares each step with the table.
fn check_simulator(table: &Table, simulator: &mut dyn Simulator) -> Result<(), Flaw> {
    let numbers: HashMap<_, _> = (0..table.states()).map(|s| (table.state_name(s), s)).collect();
    let setup = Setup { lanes: 32, seed: 1, exploring: Exploring::STANDARD, features: [true; 2] };
    let (mut rng, mut deviation) = (Rng::new(2), Deviation::default());
    let (mut batch, mut again) = (Batch::default(), Batch::default());
    simulator.start(&setup, &mut batch).map_err(flaw)?;
    let [mut states, _] = identify(table, &numbers, simulator, &batch)?;
    for _ in 0..50 {
        let actions = Seat::BOTH.map(|seat| {
            let legal = states.iter().map(|&state| table.legal(state, seat));
            legal.map(|legal| legal[rng.below(legal.len())]).collect::<Vec<_>>()
        });
        let joint = actions.each_ref().map(Vec::as_slice);
        let saved = simulator.save().map_err(flaw)?;
        simulator.step(joint, &mut batch).map_err(flaw)?;
        simulator.restore(&saved).map_err(flaw)?;
        simulator.step(joint, &mut again).map_err(flaw)?;
        ensure!(again == batch, "a restored simulator plays otherwise");

        let [now, cut] = identify(table, &numbers, simulator, &batch)?;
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
            deviation.add(drawn == Some(0), chances[0]);
        }
        states = now;
    }
    ensure!(deviation.is_plausible(), "a simulator does not follow the probabilities");
    Ok(())
}

/// The table's numbers for the batch's current states and for its truncated ones.
fn identify(
    table: &Table,
    numbers: &HashMap<String, usize>,
    simulator: &mut dyn Simulator,
    batch: &Batch,
) -> Result<[Vec<usize>; 2], Flaw> {
    let [now, cut] = [&batch.now, &batch.cut].map(|seen| {
        let names = simulator.names(Seat::One, &seen[0].keys).map_err(flaw)?;
        let number = |name| numbers.get(name).copied().ok_or(flaw("a simulator left the game"));
        let states = names.iter().map(number).collect::<Result<Vec<_>, _>>()?;
        for seat in Seat::BOTH {
            let mut expected = Observations::default();
            let views = states.iter().map(|&state| table.view_of(state, seat));
            table.observe(views, seat, true, &mut expected);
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
struct Deviation {
    excess: f64,
    variance: f64,
}

impl Deviation {
    fn add(&mut self, happened: bool, probability: f64) {
        self.excess += f64::from(happened) - probability;
        self.variance += probability * (1.0 - probability);
    }

    /// Within six standard deviations, and a few events more for when they are rare.
    fn is_plausible(&self) -> bool {
        self.excess.abs() <= 6.0 * self.variance.sqrt() + 6.0
    }
}
