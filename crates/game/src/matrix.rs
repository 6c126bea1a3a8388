//! One-shot games.

use crate::{ActionId, Info, Model, Seat, Size, StateKey, Successors};

/// One state, called `start`, in which every action is legal and every step ends the episode.
pub(crate) struct Matrix<F> {
    pub name: String,
    pub actions: [Vec<String>; 2],
    /// Seat 1's reward, by row and column.
    pub payoff: F,
}

impl<F: Fn(usize, usize) -> f64 + Send + Sync> Model for Matrix<F> {
    fn info(&self) -> Info {
        Info { name: self.name.clone(), discount: 1.0, actions: self.actions.clone(), features: 1 }
    }

    fn size(&self) -> Size {
        Size { states: 1.0, transitions: (self.actions[0].len() * self.actions[1].len()) as f64 }
    }

    fn start(&self) -> Vec<(StateKey, f64)> {
        vec![(StateKey(0), 1.0)]
    }

    fn legal(&self, _: StateKey, seat: Seat, out: &mut Vec<ActionId>) {
        out.extend((0..self.actions[seat].len() as u16).map(ActionId));
    }

    fn step(&self, _: StateKey, [a, b]: [ActionId; 2], out: &mut Successors) -> f64 {
        out.push((None, 1.0));
        (self.payoff)(a.index(), b.index())
    }

    fn state_name(&self, _: StateKey) -> String {
        "start".to_owned()
    }

    fn features(&self, _: StateKey, out: &mut [f32]) {
        out[0] = 1.0;
    }
}
