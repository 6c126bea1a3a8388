//! A baseline for NashConv that one ruinous action can't inflate.

use sparring_core::Seat;
use sparring_core::numbers::extremes;
use sparring_game::{Policy, Table};

/// An action is ruinous if, whatever the opponent does, it pays less than the safest one, by
/// more than so many median rewards. Payments count until either seat has a choice again.
const RUIN: f64 = 20.0;
/// The most steps without a choice that are followed.
const FORCED_STEPS: usize = 8;

/// The median size of the rewards that are not 0, if there are any.
pub fn median_reward(table: &Table) -> Option<f64> {
    let mut sizes = Vec::from_iter(table.rewards().iter().map(|r| r.abs()).filter(|&r| r > 0.0));
    let middle = sizes.len().checked_sub(1)? / 2;
    Some(*sizes.select_nth_unstable_by(middle, f64::total_cmp).1)
}

/// Uniform play over the actions that are not ruinous, if the game has any that are.
pub fn without_ruinous_actions(table: &Table) -> Option<[Policy; 2]> {
    let margin = RUIN * median_reward(table)?;
    if table.largest_reward() < margin / 2.0 {
        return None;
    }
    let forced = forced_values(table);
    let weights = Seat::BOTH.map(|seat| {
        let mut weights = vec![0.0; table.slot_actions(seat).len()];
        for state in 0..table.states() {
            let slots = table.slots(state, seat).zip(ruinous(table, &forced, state, seat, margin));
            slots.for_each(|(slot, ruinous)| weights[slot] = if ruinous { 0.0 } else { 1.0 });
        }
        weights
    });
    let any_ruinous = weights.iter().any(|weights| weights.contains(&0.0));
    any_ruinous.then(|| Seat::BOTH.map(|seat| Policy::from_counts(table, seat, &weights[seat])))
}

/// By state: what seat 1 is paid from there, for as long as nobody has a choice.
fn forced_values(table: &Table) -> Vec<f64> {
    let mut values = vec![0.0; table.end() + 1];
    for _ in 0..FORCED_STEPS {
        for state in (0..table.states()).filter(|&state| table.cells(state).len() == 1) {
            values[state] = payment(table, &values, table.cells(state).start);
        }
    }
    values
}

fn payment(table: &Table, forced: &[f64], cell: usize) -> f64 {
    let (states, chances) = table.successors(cell);
    let later = states.iter().zip(chances).map(|(&next, chance)| chance * forced[next as usize]);
    table.rewards()[cell] + table.discount() * later.sum::<f64>()
}

/// Whether each of the seat's legal actions in a state is ruinous.
fn ruinous(table: &Table, forced: &[f64], state: usize, seat: Seat, margin: f64) -> Vec<bool> {
    let payments = |&own| {
        let replies = table.legal(state, seat.other()).iter();
        let cells = replies.filter_map(|&reply| table.cell(state, seat.arrange(own, reply)));
        Vec::from_iter(cells.map(|cell| seat.sign() * payment(table, forced, cell)))
    };
    let rows = Vec::from_iter(table.legal(state, seat).iter().map(payments));
    let least = |row: &&Vec<f64>| extremes(row.iter().copied()).0;
    let Some(safest) = rows.iter().max_by(|a, b| least(a).total_cmp(&least(b))) else {
        return Vec::new();
    };
    rows.iter().map(|row| row.iter().zip(safest).all(|(own, safe)| *own < safe - margin)).collect()
}
