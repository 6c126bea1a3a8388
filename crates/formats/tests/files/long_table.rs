use proptest::prelude::*;
use sparring_game::check_game;

use crate::{assert_refused, damaged, exported, load, reading, seeded};

pub const SIEGE: &str = r#"state,a_red,a_blue,u_red,u_blue,to_state
delta,,,0.8,0.8,
gate,ram,hold,-1,1,gate
gate,ram,sally,2,-2,"gate: 0.25, yard: 0.5"
gate,wall,hold,0.5,-0.5,yard
gate,wall,sally,-3,3,
yard,loot,,4,-4,gate
"#;

const SIEGE_JSON: &str = r#"{"version": 1, "discount": 0.8, "start": "gate", "states": {
    "gate": {"actions": [["ram", "wall"], ["hold", "sally"]], "reward": [[-1, 2], [0.5, -3]],
             "next": [["gate", {"gate": 0.25, "yard": 0.5, "end": 0.25}], ["yard", "end"]]},
    "yard": {"actions": [["loot"], ["wait"]], "reward": [[4]], "next": [["gate"]]}}}"#;

const SIEGE_PHI: &str = "U_Blue;State;a red;a blue;U_Red;PHI_YARD;phi_gate;note
1;gate;ram;hold;-1;0;1;rows in any order
3;gate;wall;sally;-3;0;0
-4;yard;loot;;4;;1
-0,5;gate;wall;hold;0,5;1;0
-2;gate;ram;sally;2;1/2;0,25
0,8;Delta;;;0,8";

#[test]
fn a_table_is_the_game_that_its_json_is() {
    let list = "gate: 0.25, yard: 0.5";
    for text in [
        SIEGE.to_owned(),
        SIEGE_PHI.to_owned(),
        format!("\u{feff}A siege; of a castle\n\n{}", SIEGE.replace('\n', "\r\n,,\r\n")),
        SIEGE.replace(',', ", "),
        SIEGE.replace(',', ";").replace('.', ",").replace("25;", "25,"),
        SIEGE.replace("to_state", " To State "),
        SIEGE.replace(list, "{'gate':0.25,'yard':0.5}"),
        SIEGE.replace(list, "yard: 50%; end: 0.125; gate: 1/4"),
        SIEGE.replace("-3,3,", "-3,3,end"),
        SIEGE.replace("-3,3,", "-3,3,NA").replace("delta,,,0.8,0.8,", "delta,NA,NA,0.8,NA,NA"),
        format!("# {}", SIEGE.replace("yard,loot", "# A comment\nyard,loot")),
    ] {
        assert_eq!(
            exported(load("siege.csv", &text)),
            exported(load("siege.json", SIEGE_JSON)),
            "{text}"
        );
    }
}

#[test]
fn r_s_row_numbers_need_no_heading() {
    let r = "state a_1 a_2 u_1 u_2 to_state\n1 delta NA NA 0.5 0.5 NA\n2 s x y 1 -1 \"s: 0.5\"";
    let csv = "state,a_1,a_2,u_1,u_2,to_state\ndelta,,,0.5,0.5,\ns,x,y,1,-1,s: 0.5";
    assert_eq!(exported(load("a.txt", r)), exported(load("a.csv", csv)));
}

#[test]
fn a_column_of_transitions_is_never_ignored() {
    let table = |heading, cell| format!("state,a_1,a_2,u_1,u_2,{heading}\nring,x,y,1,-1,{cell}");
    for (heading, cell, fix) in [
        ("next_state", "ring", "name it `to_state`"),
        ("then", "ring: 0.5", "name it `to_state`"),
        ("p_ring", "0.5", "name it `phi_STATE`"),
        ("to_state,prob", "ring,0.5", "write probabilities in `to_state`"),
    ] {
        assert_refused(load("a.csv", table(heading, cell)), fix);
    }
    assert!(reading("a.csv", table("note", "a guess")).ends_with("ignoring `note`"));
}

#[test]
fn states_may_have_awkward_names() {
    for (name, read) in [("1", "1"), ("t=1: a", "t=1: a"), ("end", "(end)")] {
        let game = load("siege.csv", SIEGE.replace(", yard: ", ",yard:").replace("yard", name));
        assert_eq!(exported(game), exported(load("siege.json", SIEGE_JSON.replace("yard", read))));
    }
    let accents = SIEGE.replace("gate", "porté").replacen("é", "e\u{301}", 1);
    assert_eq!(load("siege.csv", accents).unwrap().table().unwrap().states(), 2);
}

#[test]
fn constant_sums_are_accepted_only_where_they_change_nothing() {
    let game = |[first, second]: [&str; 2]| {
        let header = "state,a_1,a_2,u_1,u_2,to_state\ndelta,,,0.5,0.5";
        load("sum.csv", format!("{header}\ns,x,,7,3,{first}\ns,y,,1,9,{second}"))
    };
    for successors in [["", ""], ["s", "s"]] {
        assert_eq!(game(successors).unwrap().table().unwrap().rewards(), [7.0, 1.0]);
    }
    assert_refused(game(["s", ""]), "sum to 10 at each step, and play can end (row 4)");
}

#[test]
fn a_mistake_is_named_with_its_row() {
    for (right, wrong, cause) in [
        ("4,-4", "4,-3", "the payoffs are -1 and 1 in row 3, but 4 and -3 in row 7"),
        ("to_state", "to_state,a_green,u_green", "3 players"),
        (
            "gate,wall,sally,-3,3,\n",
            "",
            "the row for `wall` (as in row 5) against `sally` (as in row 4) is missing",
        ),
        ("wall,sally", "wall,hold", "row 6 repeats the actions of row 5"),
        ("wall,sally", "wall,", "cell C6: the action is empty"),
        ("-0.5,yard", "-0.5,yarn", "cell F5: the successor `yarn`"),
        ("yard: 0.5", "yard: 0.8", "row 4: the probabilities sum to 1.05"),
        ("yard: 0.5", "yard: -0.5", "row 4: the probability of `yard` is -0.5"),
        ("yard: 0.5", "gate: 0.5", "row 4: `gate` is listed twice"),
        ("\"", "", "cell G4: `yard: 0.5` is under no header"),
        ("4,-4", "four,-4", "cell D7: `four`"),
        ("yard,loot", ",loot", "cell A7: the state is missing"),
        ("0.8,0.8", "0.8,0.9", "row 2: the discounts 0.8 and 0.9"),
        ("0.8,0.8", "8,8", "row 2: the discount is 8"),
        ("delta,,,0.8,0.8,\n", "", "no discount"),
        ("u_blue", "u_bleu", "row 1: the column `u_blue` is missing"),
        ("to_state", "next", "cell F1: the column `next` seems to hold transitions"),
        ("to_state", "to_state,phi_gate", "not both"),
    ] {
        assert_refused(load("siege.csv", SIEGE.replace(right, wrong)), cause);
    }
    let spilled = SIEGE.replace("to_state", "to_state,note").replace('"', "");
    assert_refused(load("siege.csv", spilled), "cell F4: the list runs into the next cell");
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_damaged_table_is_refused_or_is_a_sound_game(
        text in damaged(SIEGE, &["", ",", ";", ":", "\n", "\"", "0", "end", "yard", "é", "{", "phi_"])
    ) {
        if let Ok(game) = load("siege.csv", text) {
            prop_assert_eq!(check_game(game.model().clone()), Ok(()));
        }
    }
}
