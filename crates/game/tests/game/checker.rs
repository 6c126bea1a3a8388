use std::sync::Arc;

use sparring_core::{ActionId, Info, Seat};
use sparring_game::{Model, Size, Successors, check_game};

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
    type State = u64;

    fn info(&self) -> Info {
        let names = vec!["a".to_owned(), "b".to_owned()];
        Info::new("two", 1.0, [names.clone(), names], 2)
    }

    fn size(&self) -> Size {
        let states = self.either("more states", 1.0, 2.0);
        Size { states, transitions: self.either("more transitions", 7.0, 8.0) }
    }

    fn start(&self) -> Vec<(u64, f64)> {
        vec![(0, 1.0)]
    }

    fn legal(&self, _: &u64, _: Seat, out: &mut Vec<ActionId>) {
        let legal = self.either("ascending", [1, 0], self.either("has no name", [0, 2], [0, 1]));
        out.extend(legal.map(ActionId));
    }

    fn step(&self, &state: &u64, _: [ActionId; 2], out: &mut Successors<u64>) -> f64 {
        out.push(((state == 0).then_some(1), self.either("no distribution", 0.9, 1.0)));
        self.either("pays NaN", f64::NAN, 1.0)
    }

    fn state_name(&self, &state: &u64) -> String {
        self.either("is taken", 0, state).to_string()
    }

    fn features(&self, &state: &u64, _: Seat, out: &mut [f32]) {
        out[self.either("has the features of", 0, state as usize)] = 1.0;
    }
}

#[test]
fn the_checker_names_each_broken_promise() {
    assert_eq!(check_game(Arc::new(Faulty("none"))), Ok(()));
    for fault in FAULTS {
        assert_refused(check_game(Arc::new(Faulty(fault))), fault);
    }
}
