//! One check for every game: that its [`Model`] keeps the trait's promises.

mod simulator;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use sparring_core::{ActionId, Seat, ViewKey};

use crate::model::{has_views, view_name};
use crate::{AnyModel, Game, Model, Table, TableSimulator};
use simulator::check_simulator;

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
use ensure;

/// Checks every state of a game that fits in a [`Table`]: that actions are in order, distributions
/// sum to 1, names, keys and features tell views apart, [`Model::size`] is an upper bound, and both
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
    let table = game.raw_table().map_err(flaw)?;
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
    ensure!(is_distribution(&start), "the start is not a distribution");

    let mut queue = model.listed_states();
    queue.extend(start.into_iter().map(|(state, _)| state));
    let (mut seen, mut names) = (HashSet::new(), HashSet::new());
    let (with_views, mut views) = (has_views(model), <[SeatViews; 2]>::default());
    let mut transitions = 0;
    while let Some(state) = queue.pop() {
        if !seen.insert(state.clone()) {
            continue;
        }
        let name = model.state_name(&state);
        ensure!(name != "end" && names.insert(name.clone()), "the name `{name}` is taken");
        for seat in Seat::BOTH {
            let has_view = model.view(&state, seat).is_some();
            ensure!(has_view == with_views, "`{name}`: give views in every state or in none");
            views[seat].check(model, &state, seat, info.features)?;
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

/// One seat's views so far. Names, keys and features must each tell the same views apart.
#[derive(Default)]
struct SeatViews {
    by_name: HashMap<String, (ViewKey, Sparse)>,
    by_key: HashMap<ViewKey, String>,
    by_features: HashMap<Sparse, String>,
}

/// The positions and the bits of the features that are not 0.
type Sparse = Vec<(usize, u32)>;

impl SeatViews {
    fn check<M: Model>(
        &mut self,
        model: &M,
        state: &M::State,
        seat: Seat,
        feature_len: usize,
    ) -> Result<(), Flaw> {
        let (name, key) = (view_name(model, state, seat), model.view_key(state, seat));
        let mut features = vec![0.0; feature_len];
        if feature_len > 0 {
            model.features(state, seat, &mut features);
        }
        ensure!(features.iter().all(|x| x.is_finite()), "`{name}`: a feature is not finite");
        let bits = features.iter().map(|x| x.to_bits()).enumerate();
        let sparse: Sparse = bits.filter(|&(_, x)| x != 0).collect();

        let earlier = self.by_name.entry(name.clone()).or_insert_with(|| (key, sparse.clone()));
        ensure!(
            earlier.0 == key && earlier.1 == sparse,
            "the key or the features of {seat}'s view `{name}` show more than its name does"
        );
        let twin = self.by_key.entry(key).or_insert_with(|| name.clone());
        ensure!(*twin == name, "`{name}` has the key of `{twin}`");
        let twin = self.by_features.entry(sparse).or_insert_with(|| name.clone());
        ensure!(feature_len == 0 || *twin == name, "`{name}` has the features of `{twin}`");
        Ok(())
    }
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
