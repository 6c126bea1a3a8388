//! Policy iteration in 77 digits, for MDPs in which play can last too long for floats.
//!
//! Without a discount, a policy can wait for an event of any probability, such as 2⁻⁵⁰⁰⁰. In floats
//! that probability underflows, and the advantage of waiting for it is lost to rounding.

use std::collections::VecDeque;

use sparring_game::Components;

use crate::Mdp;
use crate::chain::{Estimate, Factors, Row, ValueTree};
use crate::number::{Float256, Number};

/// Makes `choices` optimal in an undiscounted or barely discounted MDP, and returns their values.
/// Gives up after about `budget` arithmetic operations.
pub(crate) fn optimize(mdp: &Mdp, choices: &mut [usize], mut budget: usize) -> Option<Vec<f64>> {
    let states = Vec::from_iter(0..mdp.states());
    loop {
        budget = budget.checked_sub(mdp.rows.moves())?;
        let tree = evaluate(mdp, choices, &mut budget)?;
        if improve(mdp, choices, &tree) || break_ties_upward(mdp, choices, &tree, &mut budget)? {
            continue;
        }
        let losing =
            states.iter().map(|&state| tree.exceeds(Float256::ZERO, tree.values[state])).collect();
        let loops = mdp.free_loops(&states, |state| state, losing);
        if loops.is_empty() {
            return Some(tree.values.into_iter().map(Float256::rounded).collect());
        }
        loops.into_iter().for_each(|(state, choice)| choices[state] = choice);
    }
}

fn evaluate(mdp: &Mdp, choices: &[usize], budget: &mut usize) -> Option<ValueTree> {
    let row = |&choice: &usize| Row {
        exit: mdp.rows.exits[choice].into(),
        targets: targets(mdp, choice).collect(),
    };
    let mut rows: Vec<_> = choices.iter().map(row).collect();
    let mut rewards: Vec<_> = choices.iter().map(|&choice| mdp.rewards[choice].into()).collect();
    // Endless play is worth 0, just as if it ended at once.
    let neighbors = |state: usize| mdp.rows.targets(choices[state]..choices[state] + 1);
    let components = Components::of(choices.len(), neighbors);
    for component in components.iter() {
        let members = component.iter().map(|&state| state as usize);
        let stays = |state: usize| {
            let inside = |&to: &u32| components.rank_beside(state, to as usize).is_some();
            mdp.rows.exits[choices[state]] == 0.0 && neighbors(state).iter().all(inside)
        };
        if members.clone().all(stays) {
            for state in members {
                rows[state] = Row { exit: 1.0.into(), targets: Vec::new() };
                rewards[state] = Float256::ZERO;
            }
        }
    }
    Some(ValueTree::new(&Factors::within(rows, budget)?, &rewards))
}

/// Switches each state to its best choice, if that has a strictly positive advantage.
fn improve(mdp: &Mdp, choices: &mut [usize], tree: &ValueTree) -> bool {
    let mut improved = false;
    for (state, chosen) in choices.iter_mut().enumerate() {
        let (held, mut best) = (*chosen, Float256::ZERO);
        for choice in mdp.choices(state).filter(|&choice| choice != held) {
            let advantage = advantage(mdp, tree, state, choice);
            if advantage.is_surely_positive() && advantage.value > best {
                (*chosen, best, improved) = (choice, advantage.value, true);
            }
        }
    }
    improved
}

/// Tries the policy that uses tied choices to head for states of higher value, and adopts it where
/// it earns more. This finds a long series of lucky steps whose chance is too small for any
/// advantage to show, but which can be tried again and again at no cost.
fn break_ties_upward(
    mdp: &Mdp,
    choices: &mut [usize],
    tree: &ValueTree,
    budget: &mut usize,
) -> Option<bool> {
    let mut tied_into = vec![Vec::new(); choices.len()];
    for (state, &chosen) in choices.iter().enumerate() {
        for choice in mdp.choices(state).filter(|&c| mdp.rows.exits[c] == 0.0) {
            if choice == chosen || !advantage(mdp, tree, state, choice).is_surely_negative() {
                mdp.rows.row(choice).for_each(|(to, _)| tied_into[to].push((state, choice)));
            }
        }
    }
    let mut goals = Vec::from_iter(0..choices.len());
    goals.sort_by(|&a, &b| tree.values[b].rounded().total_cmp(&tree.values[a].rounded()));
    let (mut trial, mut reached) = (choices.to_vec(), vec![false; choices.len()]);
    for goal in goals {
        reached[goal] = true;
        let mut queue = VecDeque::from([goal]);
        while let Some(next) = queue.pop_front() {
            for (state, choice) in std::mem::take(&mut tied_into[next]) {
                if !reached[state] && tree.exceeds(tree.values[goal], tree.values[state]) {
                    (trial[state], reached[state]) = (choice, true);
                    queue.push_back(state);
                }
            }
        }
    }
    if trial == choices {
        return Some(false);
    }
    let (tried, mut improved) = (evaluate(mdp, &trial, budget)?, false);
    for (state, chosen) in choices.iter_mut().enumerate() {
        if trial[state] != *chosen && tree.exceeds(tried.values[state], tree.values[state]) {
            (*chosen, improved) = (trial[state], true);
        }
    }
    Some(improved)
}

fn advantage(mdp: &Mdp, tree: &ValueTree, state: usize, choice: usize) -> Estimate {
    let (reward, exit) = (mdp.rewards[choice].into(), mdp.rows.exits[choice].into());
    tree.excess(state, reward, exit, targets(mdp, choice))
}

fn targets(mdp: &Mdp, choice: usize) -> impl Iterator<Item = (usize, Float256)> {
    mdp.rows.row(choice).map(|(to, chance)| (to, chance.into()))
}
