//! A table as a [`Model`], for what is written once for all models.

use sparring_core::{ActionId, Info, Seat, ViewKey};

use super::Table;
use crate::{Model, Size, Successors};

/// Its states and keys are the table's numbers, as a [`TableSimulator`](crate::TableSimulator)'s are.
pub(crate) struct TableModel(pub std::sync::Arc<Table>);

impl Model for TableModel {
    type State = u32;

    fn info(&self) -> Info {
        self.0.info.clone()
    }

    fn size(&self) -> Size {
        Size { states: self.0.states() as f64, transitions: self.0.transitions() as f64 }
    }

    fn start(&self) -> Vec<(u32, f64)> {
        self.0.start.iter().map(|&(state, probability)| (state as u32, probability)).collect()
    }

    fn legal(&self, &state: &u32, seat: Seat, out: &mut Vec<ActionId>) {
        out.extend_from_slice(self.0.legal(state as usize, seat));
    }

    fn step(&self, &state: &u32, actions: [ActionId; 2], out: &mut Successors<u32>) -> f64 {
        let cell = self.0.cell(state as usize, actions).expect("the joint action is legal");
        let (successors, probabilities) = self.0.successors(cell);
        let next = successors.iter().map(|&next| (next as usize != self.0.end()).then_some(next));
        out.extend(next.zip(probabilities.iter().copied()));
        self.0.rewards[cell]
    }

    fn state_name(&self, &state: &u32) -> String {
        self.0.state_name(state as usize)
    }

    fn view(&self, &state: &u32, seat: Seat) -> Option<String> {
        self.0.has_views().then(|| self.0.states.view_name(state as usize, seat))
    }

    fn view_key(&self, &state: &u32, seat: Seat) -> ViewKey {
        ViewKey(self.0.view_of(state as usize, seat) as u64)
    }

    fn features(&self, &state: &u32, seat: Seat, out: &mut [f32]) {
        self.0.states.features(state as usize, seat, out);
    }

    fn draw(&self, &state: &u32) -> Option<String> {
        self.0.draw(state as usize)
    }
}
