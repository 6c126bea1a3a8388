//! One-shot games.

use sparring_core::{ActionId, Info, Seat};

use crate::{Model, Size, Successors};

/// One state, called `start`, in which every action is legal and every step ends the episode.
pub struct Matrix<F> {
    pub name: String,
    pub actions: [Vec<String>; 2],
    /// Seat 1's reward, by row and column.
    pub payoff: F,
}

impl<F: Fn(usize, usize) -> f64 + Send + Sync + 'static> Model for Matrix<F> {
    type State = ();

    fn info(&self) -> Info {
        Info::new(&self.name, 1.0, self.actions.clone(), 1)
    }

    fn size(&self) -> Size {
        Size { states: 1.0, transitions: (self.actions[0].len() * self.actions[1].len()) as f64 }
    }

    fn start(&self) -> Vec<((), f64)> {
        vec![((), 1.0)]
    }

    fn legal(&self, _: &(), seat: Seat, out: &mut Vec<ActionId>) {
        out.extend((0..self.actions[seat].len() as u16).map(ActionId));
    }

    fn step(&self, _: &(), [a, b]: [ActionId; 2], out: &mut Successors<()>) -> f64 {
        out.push((None, 1.0));
        (self.payoff)(a.index(), b.index())
    }

    fn state_name(&self, _: &()) -> String {
        "start".to_owned()
    }

    fn features(&self, _: &(), _: Seat, out: &mut [f32]) {
        out[0] = 1.0;
    }
}
