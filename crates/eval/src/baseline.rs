//! A yardstick for NashConv that one ruinous action can't inflate.

use sparring_core::Seat;
use sparring_core::numbers::extremes;
use sparring_game::{Policy, Table};

/// An action is ruinous if, whatever the opponent does, it pays less than another is sure to, by
/// more than so many median rewards.
const RUIN: f64 = 20.0;

/// Uniform play over the actions that are not ruinous, if the game has any that are.
pub fn without_ruinous_actions(table: &Table) -> Option<[Policy; 2]> {
    let mut sizes = Vec::from_iter(table.rewards().iter().map(|r| r.abs()).filter(|&r| r > 0.0));
    let middle = sizes.len().checked_sub(1)? / 2;
    let margin = RUIN * *sizes.select_nth_unstable_by(middle, f64::total_cmp).1;
    if table.largest_reward() < margin / 2.0 {
        return None;
    }
    let weights = Seat::BOTH.map(|seat| {
        let mut weights = vec![0.0; table.slot_actions(seat).len()];
        for state in 0..table.states() {
            let ranges = reward_ranges(table, state, seat);
            let sure = ranges.iter().fold(f64::MIN, |sure, &(least, _)| sure.max(least));
            for (slot, (_, most)) in table.slots(state, seat).zip(ranges) {
                if most >= sure - margin {
                    weights[slot] = 1.0;
                }
            }
        }
        weights
    });
    let any_ruinous = weights.iter().any(|weights| weights.contains(&0.0));
    any_ruinous.then(|| Seat::BOTH.map(|seat| Policy::from_counts(table, seat, &weights[seat])))
}

/// The least and the most that each of the seat's actions pays it in a state.
fn reward_ranges(table: &Table, state: usize, seat: Seat) -> Vec<(f64, f64)> {
    let range = |&own| {
        let replies = table.legal(state, seat.other()).iter();
        let cells = replies.filter_map(|&reply| table.cell(state, seat.arrange(own, reply)));
        extremes(cells.map(|cell| seat.sign() * table.rewards()[cell]))
    };
    table.legal(state, seat).iter().map(range).collect()
}
