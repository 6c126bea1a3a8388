use sparring_core::ActionId;

use crate::{assert_refused, load};

const MOST: usize = ActionId::LIMIT;

#[test]
fn a_seat_may_have_the_most_actions() {
    let row = Vec::from_iter((0..MOST).map(|n| (n * n % 7).to_string()));
    for (separator, seat) in [("\n", 0), (",", 1)] {
        let game = load("a.csv:labels=none", row.join(separator)).unwrap();
        assert_eq!(game.info().actions[seat].len(), MOST);
    }
}

#[test]
fn a_small_file_that_promises_a_huge_matrix_is_refused() {
    let nfg = format!(r#"NFG 1 R "" {{ "" "" }} {{ {MOST} {MOST} }}"#);
    assert_refused(load("a.nfg", nfg), "the matrix has 65535 × 65535 cells");
    let edges = vec!["1"; MOST].join(",") + &"\n1".repeat(MOST - 1);
    assert_refused(load("a.csv", edges), "row 2 fills 1 of the 65535 columns");
}

#[test]
fn new_action_names_in_each_of_many_states_are_refused() {
    let rows = String::from_iter((0..40_000).map(|n| format!("s{n},a{n},b,0,0,\n")));
    let table = format!("state,a_x,a_y,u_x,u_y,to_state\n{rows}");
    assert_refused(load("a.csv", table), "seat 1 has 40000 action names in 40000 states");
}
