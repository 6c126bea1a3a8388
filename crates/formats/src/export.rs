//! Writing the JSON game file.

use std::io::{self, Write};

use indexmap::IndexSet;
use serde::{Serialize, Serializer};
use serde_json::json;
use sparring_core::{ActionId, Seat};
use sparring_game::Table;

use super::json::VERSION_WITH_VIEWS;
use super::listed::END_NAME;
use super::name_set::NameList;
use super::syntax::write_by_state;

/// Writes the game, one state a line. Loading the file gives the same table again.
pub fn export(table: &Table, out: impl Write) -> io::Result<()> {
    let info = table.info();
    let names = (0..table.states()).map(|state| table.state_name(state));
    let names = &NameList::from_iter(names.chain([END_NAME.to_owned()]));

    let (first, chances): (Vec<_>, Vec<_>) =
        table.start().iter().map(|&(state, chance)| (state as u32, chance)).unzip();
    let start = Next { names, successors: (&first, &chances) };
    // Earlier releases can still read a game without views.
    let version = if table.has_views() { VERSION_WITH_VIEWS } else { 1 };
    let mut head =
        json!({"version": version, "name": info.name, "discount": info.discount, "start": start});
    if !Seat::BOTH.into_iter().all(|seat| states_list_actions_in_order(table, seat)) {
        head["actions"] = json!(info.actions);
    }

    let written = |state: usize| {
        let [soon, later] = [1, 2].map(|ahead| table.neighbors((state + ahead) % table.states()));
        names.prefetch(soon, later);
        let (cells, columns) = (table.cells(state), table.slots(state, Seat::Two).len());
        let next = |cell| Next { names, successors: table.successors(cell) };
        let row = |first| (first..first + columns).map(next).collect();
        let view = |seat| table.view_name(table.view_of(state, seat), seat);
        State {
            views: table.has_views().then(|| Seat::BOTH.map(view)),
            actions: Seat::BOTH.map(|seat| {
                table.legal(state, seat).iter().map(|a| &*info.actions[seat][a.index()]).collect()
            }),
            reward: table.rewards()[cells.clone()].chunks(columns).collect(),
            next: cells.step_by(columns).map(row).collect(),
        }
    };
    write_by_state(out, &head, "states", (0..table.states()).map(|s| (&names[s], written(s))))
}

fn states_list_actions_in_order(table: &Table, seat: Seat) -> bool {
    let listed: IndexSet<ActionId, rustc_hash::FxBuildHasher> =
        table.slot_actions(seat).iter().fold(IndexSet::default(), |mut listed, &action| {
            listed.insert(action);
            listed
        });
    listed.iter().map(|action| action.index()).eq(0..table.info().actions[seat].len())
}

#[derive(Serialize)]
struct State<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    views: Option<[String; 2]>,
    actions: [Vec<&'a str>; 2],
    reward: Vec<&'a [f64]>,
    next: Vec<Vec<Next<'a>>>,
}

struct Next<'a> {
    names: &'a NameList,
    successors: (&'a [u32], &'a [f64]),
}

impl Serialize for Next<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let name = |&state: &u32| &self.names[state as usize];
        match self.successors {
            ([only], _) => name(only).serialize(serializer),
            (states, chances) => serializer.collect_map(states.iter().map(name).zip(chances)),
        }
    }
}
