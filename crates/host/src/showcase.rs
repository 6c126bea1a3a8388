//! Keeps a run's page up to date. No failure here stops a run.

mod scene;

use std::cell::OnceCell;
use std::sync::{Arc, Mutex};

use sparring_arena::Directory;
use sparring_game::{Info, Policy, Table};
use sparring_report::{LiveFolder, Scene, Snapshot};

/// The seconds of play before an evaluation is shown while the run goes on.
const REFRESH: f64 = 10.0;
/// A game is solved for its page if it has no more transitions, which takes milliseconds...
const SOLVED_TRANSITIONS: usize = 250_000;
/// ...unless its discount is above this and below 1.
const SOLVED_DISCOUNT: f64 = 0.999;

/// Changes the snapshot, and makes the page anew.
pub(crate) fn publish(folder: &LiveFolder, change: impl FnOnce(&mut Snapshot)) {
    // After a second interrupt, the recorder's thread may still be at work.
    static WRITING: Mutex<()> = Mutex::new(());
    let _alone = WRITING.lock();
    let mut snapshot = folder.snapshot().unwrap_or_default();
    change(&mut snapshot);
    if let Err(error) = folder.write_snapshot(&snapshot).and_then(|()| folder.write_page()) {
        tracing::warn!("the report is out of date: {error}");
    }
}

/// What a scene is made from.
pub(crate) struct Exhibit {
    pub steps: u64,
    pub policies: [Option<Policy>; 2],
    /// By state; empty unless both policies were evaluated in a table.
    pub occupancy: Vec<f64>,
}

/// Turns some evaluations into the snapshot's scene, on the recorder's thread.
pub(crate) struct Showcase {
    table: Option<Arc<Table>>,
    seed: u64,
    /// What every scene has.
    blank: Scene,
    equilibrium_value: OnceCell<Option<f64>>,
    /// The latest evaluation, until it is shown.
    waiting: Option<Exhibit>,
    /// When the next is due, in the run's seconds.
    due: Option<f64>,
}

impl Showcase {
    pub fn new(game: &Info, table: Option<Arc<Table>>, agents: [&str; 2], seed: u64) -> Showcase {
        let blank = Scene {
            game: scene::clipped(&game.name),
            agents: agents.map(scene::clipped),
            states: table.as_ref().map(|table| table.states()),
            ..Scene::default()
        };
        let equilibrium_value = OnceCell::new();
        Showcase { table, seed, blank, equilibrium_value, waiting: None, due: None }
    }

    /// Takes an evaluation, and tells whether it is time to show it.
    pub fn note(&mut self, exhibit: Exhibit, seconds: f64) -> bool {
        self.waiting = Some(exhibit);
        self.due.get_or_insert(seconds + REFRESH);
        self.due.take_if(|due| seconds >= *due).is_some()
    }

    /// Shows the latest evaluation. Without a table, only an ending has a `directory` of states.
    pub fn show(&mut self, folder: &LiveFolder, game: &Info, directory: Option<&Directory>) {
        let Some(Exhibit { steps, policies, occupancy }) = self.waiting.take() else { return };
        let policies =
            policies.each_ref().map(|p| p.as_ref().filter(|p| !p.probabilities.is_empty()));
        let mut scene = Scene { steps, ..self.blank.clone() };
        if let Some(table) = &self.table {
            scene.equilibrium_value = *self.equilibrium_value.get_or_init(|| value_if_cheap(table));
            scene.policies = scene::notable_states(table, policies, &occupancy);
            scene.episode = scene::episode(table, policies, self.seed);
        } else if let Some(directory) = directory {
            scene.policies = scene::early_states(game, directory, policies);
        }
        publish(folder, |snapshot| snapshot.scene = Some(scene));
    }
}

fn value_if_cheap(table: &Table) -> Option<f64> {
    let slow = table.discount() > SOLVED_DISCOUNT && table.discount() < 1.0;
    if slow || table.transitions() > SOLVED_TRANSITIONS {
        return None;
    }
    let found = sparring_solve::equilibrium(table).ok()?;
    Some(sparring_report::words::denoised(found.value, table))
}
