use std::sync::Arc;

use sparring_game::{ActionId, Info, Model, Seat, Size, StateKey, Successors, check_game};

use crate::assert_refused;

/// Two states in a row, with a fault that is picked by the message that it must draw.
struct Faulty(&'static str);

const FAULTS: [&str; 8] = [
    "is taken",
    "has the features of",
    "no distribution",
    "more states",
    "more transitions",
    "ascending",
    "has no name",
    "pays NaN",
];

impl Faulty {
    fn either<T>(&self, fault: &str, wrong: T, right: T) -> T {
        if self.0 == fault { wrong } else { right }
    }
}

impl Model for Faulty {
    fn info(&self) -> Info {
        let names = vec!["a".to_owned(), "b".to_owned()];
        Info { name: "two".to_owned(), discount: 1.0, actions: [names.clone(), names], features: 2 }
    }

    fn size(&self) -> Size {
        let states = self.either("more states", 1.0, 2.0);
        Size { states, transitions: self.either("more transitions", 7.0, 8.0) }
    }

    fn start(&self) -> Vec<(StateKey, f64)> {
        vec![(StateKey(0), 1.0)]
    }

    fn legal(&self, _: StateKey, _: Seat, out: &mut Vec<ActionId>) {
        let legal = self.either("ascending", [1, 0], self.either("has no name", [0, 2], [0, 1]));
        out.extend(legal.map(ActionId));
    }

    fn step(&self, state: StateKey, _: [ActionId; 2], out: &mut Successors) -> f64 {
        out.push(((state.0 == 0).then_some(StateKey(1)), self.either("no distribution", 0.9, 1.0)));
        self.either("pays NaN", f64::NAN, 1.0)
    }

    fn state_name(&self, state: StateKey) -> String {
        self.either("is taken", 0, state.0).to_string()
    }

    fn features(&self, state: StateKey, out: &mut [f32]) {
        out[self.either("has the features of", 0, state.0 as usize)] = 1.0;
    }
}

#[test]
fn the_checker_names_each_broken_promise() {
    assert_eq!(check_game(Arc::new(Faulty("none"))), Ok(()));
    for fault in FAULTS {
        assert_refused(check_game(Arc::new(Faulty(fault))), fault);
    }
}
