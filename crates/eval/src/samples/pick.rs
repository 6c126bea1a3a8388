//! Picks a few states and an episode that show what two policies do.

use std::collections::HashSet;

use sparring_arena::ViewIndex;
use sparring_core::{ActionId, Info, Mask, Rng, Seat};
use sparring_game::{Policy, Table};

use super::{Reason, SampleEpisode, SampleStep, ShownState, StatePolicies, TopActions};

const STATES: usize = 6;
/// How many of those may be start states.
const STARTS: usize = 3;
/// They are picked from so many of the likeliest.
const CANDIDATES: usize = 4096;
const ACTIONS: usize = 9;
pub const FRAMES: usize = 60;
const NAME_CHARACTERS: usize = 200;
/// The owner of the episode's random stream.
const EPISODE: u64 = u64::from_le_bytes(*b"episode ");

/// `None` for a seat that gave no policy.
type Policies<'a> = [Option<&'a Policy>; 2];

/// The likeliest starts, and then the most visited states in which a seat has a choice.
pub fn notable_states(table: &Table, policies: Policies, occupancy: &[f64]) -> Vec<StatePolicies> {
    if policies == [None; 2] {
        return Vec::new();
    }
    // With hidden information, many states pose the same choices. One stands for them all.
    let mut posed = HashSet::new();
    let mut distinct = |states, count| {
        let choice = |s, seat| (table.legal(s, seat).len() > 1).then(|| table.view_of(s, seat));
        let is_new = |&(s, _): &(usize, f64)| posed.insert(Seat::BOTH.map(|seat| choice(s, seat)));
        Vec::from_iter(greatest(states, CANDIDATES).into_iter().filter(is_new).take(count))
    };
    let starts = distinct(table.start().to_vec(), STARTS);
    let shares = occupancy.iter().copied().enumerate();
    let open = shares.filter(|&(s, share)| share > 0.0 && table.cells(s).len() > 1);
    let visited = distinct(open.collect(), STATES - starts.len());
    let starts = starts.into_iter().map(|(state, chance)| (state, Reason::Start(chance)));
    let visited = visited.into_iter().map(|(state, share)| (state, Reason::Visited(share)));
    let show = |(number, role)| {
        let top_actions = |policy: &Policy| {
            let legal = table.legal(number, policy.seat);
            top_actions(&table.info().actions[policy.seat], legal, policy.at(table, number))
        };
        StatePolicies {
            state: state(table, number),
            role,
            seats: policies.map(|p| p.map(top_actions)),
        }
    };
    starts.chain(visited).map(show).collect()
}

/// The first states that play reached, in a game without a table. With hidden information they are
/// each seat's first views that leave it a choice.
pub fn early_states(game: &Info, views: &ViewIndex, policies: Policies) -> Vec<StatePolicies> {
    let show = |view, role, seats| {
        let seat = if let Reason::EarlyView(seat) = role { seat } else { Seat::One };
        let state =
            ShownState { name: clipped(&views.name(view, seat)), drawing: None, views: None };
        StatePolicies { state, role, seats }
    };
    let mut shown = policies.map(|policy| {
        let (names, rows) = (&game.actions[policy?.seat], rows(views, policy?));
        Some(rows.map(|(legal, probabilities)| top_actions(names, &legal, probabilities)))
    });
    if !game.hidden_information {
        let count = if policies == [None; 2] { 0 } else { views.count(Seat::One).min(STATES) };
        let mut next = || shown.each_mut().map(|shown| shown.as_mut()?.next());
        return (0..count).map(|view| show(view, Reason::Early, next())).collect();
    }
    let own_views = |(seat, shown): (Seat, Option<_>)| {
        let all = shown.into_iter().flatten().enumerate();
        let choices = all.filter(|(_, top): &(_, TopActions)| top.likeliest.len() > 1);
        let shown = choices.take(STATES / 2);
        shown.map(move |(view, top)| {
            show(view, Reason::EarlyView(seat), seat.arrange(Some(top), None))
        })
    };
    Seat::BOTH.into_iter().zip(shown).flat_map(own_views).collect()
}

/// For each of the seat's views, its legal actions and their probabilities.
pub fn rows<'a>(
    views: &'a ViewIndex,
    policy: &'a Policy,
) -> impl Iterator<Item = (Vec<ActionId>, &'a [f64])> {
    let mut rest = &policy.probabilities[..];
    let row = move |mask: Mask| Some((mask.actions().collect(), rest.split_off(..mask.count())?));
    views.all(policy.seat).masks().map_while(row)
}

/// `None` without both policies, or where it would be one step in the game's only state.
pub fn episode(table: &Table, policies: Policies, seed: u64) -> Option<SampleEpisode> {
    let (policies, mut rng) = ([policies[0]?, policies[1]?], Rng::derive(seed, EPISODE));
    let (starts, chances): (Vec<_>, Vec<_>) = table.start().iter().copied().unzip();
    let (mut now, mut frames) = (starts[rng.draw(&chances)], Vec::new());
    while now != table.end() && frames.len() < FRAMES {
        let drawn = policies.map(|policy| {
            let probabilities = policy.at(table, now);
            let slot = rng.draw(probabilities);
            (table.legal(now, policy.seat)[slot], probabilities[slot])
        });
        let cell = table.cell(now, drawn.map(|(action, _)| action))?;
        let actions = Seat::BOTH.map(|seat| {
            let (action, probability) = drawn[seat];
            (clipped(&table.info().actions[seat][action.index()]), Some(probability))
        });
        frames.push(SampleStep {
            state: state(table, now),
            actions,
            reward: table.rewards()[cell],
        });
        let (successors, chances) = table.successors(cell);
        now = successors[rng.draw(chances)] as usize;
    }
    (table.states() > 1 || frames.len() > 1)
        .then(|| SampleEpisode { frames, ended: now == table.end() })
}

fn state(table: &Table, number: usize) -> ShownState {
    let view = |seat| clipped(&table.view_name(table.view_of(number, seat), seat));
    let views = table.info().hidden_information.then(|| Seat::BOTH.map(view));
    ShownState { name: clipped(&table.state_name(number)), drawing: table.draw(number), views }
}

/// The likeliest actions stay in the game's order.
fn top_actions(names: &[String], legal: &[ActionId], probabilities: &[f64]) -> TopActions {
    let mut likeliest = greatest(probabilities.iter().copied().enumerate().collect(), ACTIONS);
    likeliest.sort_by_key(|&(slot, _)| slot);
    let named = likeliest.iter().map(|&(slot, p)| (clipped(&names[legal[slot].index()]), p));
    TopActions { likeliest: named.collect(), others: legal.len() - likeliest.len() }
}

/// The heaviest entries, in descending order.
fn greatest(mut entries: Vec<(usize, f64)>, count: usize) -> Vec<(usize, f64)> {
    let order = |a: &(usize, f64), b: &(usize, f64)| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0));
    if count < entries.len() {
        entries.select_nth_unstable_by(count, order);
        entries.truncate(count);
    }
    entries.sort_by(order);
    entries
}

pub fn clipped(name: &str) -> String {
    match name.char_indices().nth(NAME_CHARACTERS) {
        Some((end, _)) => format!("{}…", &name[..end]),
        None => name.to_owned(),
    }
}
