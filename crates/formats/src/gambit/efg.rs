//! Gambit's extensive game file.
//!
//! A state is a node where a seat decides, and that seat's view is its information set. Chance takes
//! no step of its own. All outcomes along a path are paid in the last step, since an earlier reward
//! could tell a seat where it is. For the same reason a leaf that chance picks is a state too, in
//! which both seats wait: the step before it would otherwise pay that leaf's share.

mod parser;
mod tree;

use std::collections::{HashMap, HashSet};
use std::slice;
use std::sync::Arc;

use sparring_core::Seat;

use self::tree::{Kind, Node, Tree};
use super::prologue;
use super::tokens::{self, line};
use crate::Result;
use crate::game_file::GameFile;
use crate::listed::{Builder, END, END_NAME, Head, WAIT};
use crate::message::counted;
use crate::payoffs::constant_sum;

/// How the view of a seat that waits begins.
const WAITING: &str = "(waiting";

/// `name` is used if the game has no title.
pub fn read(text: &str, name: &str) -> Result<GameFile> {
    let (name, tree) = tokens::parse(text, |tokens| {
        Ok((prologue(tokens, "EFG", "2", name)?, parser::parse(tokens)?))
    })?;
    let (payoffs, offsets): (Vec<_>, Vec<_>) =
        tree.leaves().map(|leaf| (leaf.payoffs, leaf.offset)).unzip();
    constant_sum(&payoffs, |leaf| format!("the leaf on line {}", line(text, offsets[leaf])))?;

    let mut lister = Lister::new(&tree);
    for (node, &Node { offset, .. }) in tree.nodes.iter().enumerate() {
        if lister.state_of[node] != END {
            let locate = |cause| format!("line {}: {cause}", line(text, offset));
            lister.add_state(node).map_err(locate)?;
        }
    }
    let named = |(state, chance)| (lister.builder.name(state).to_owned(), chance);
    let start = lister.successors(0).into_iter().map(named).collect();
    let model = lister.builder.finish(Head { name, discount: Some(1.0), start, actions: None })?;
    let [one, two] = tree.information_sets.each_ref().map(|sets| sets.len());
    let reading = format!(
        "a tree of {} in Gambit's extensive form, with {} for seat 1 and {two} for seat 2",
        counted(tree.nodes.len(), "node"),
        counted(one, "information set")
    );
    Ok(GameFile { model: Arc::new(model), reading })
}

/// Lists a tree's states.
struct Lister<'a> {
    tree: &'a Tree,
    builder: Builder,
    /// By node, its state, or [`END`] if it is none.
    state_of: Vec<u32>,
    /// The names of each seat's information sets.
    views: [Vec<String>; 2],
    has_perfect_information: bool,
}

impl<'a> Lister<'a> {
    fn new(tree: &'a Tree) -> Self {
        let mut is_state: Vec<_> =
            tree.nodes.iter().map(|node| !matches!(node.kind, Kind::Chance { .. })).collect();
        for child in tree.decisions().flat_map(|node| tree.children(node)) {
            is_state[child] &= tree.nodes[child].kind != Kind::Leaf;
        }
        let nodes = (0..tree.nodes.len()).filter(|&node| is_state[node]);
        let labels = nodes.clone().map(|node| (node + 1, &*tree.nodes[node].label));
        let (mut builder, mut state_of) = (Builder::default(), vec![END; tree.nodes.len()]);
        for (node, name) in nodes.zip(unique_names(labels, |label| label == END_NAME)) {
            state_of[node] = builder.mention(&name);
        }
        let views = tree.information_sets.each_ref().map(|sets| {
            let labels = sets.iter().map(|(&number, set)| (number, &*set.label));
            unique_names(labels, |label| label.starts_with(WAITING))
        });
        let has_perfect_information = tree.has_perfect_information();
        Lister { tree, builder, state_of, views, has_perfect_information }
    }

    fn add_state(&mut self, node: usize) -> Result<()> {
        let (tree, state, wait) = (self.tree, self.state_of[node], WAIT.to_owned());
        // Where nothing is hidden, a seat may watch while it waits. The game is then a Markov game.
        let waiting = match self.has_perfect_information {
            true => format!("{WAITING} at {})", self.builder.name(state)),
            false => format!("{WAITING})"),
        };
        let (mut actions, mut views) = ([slice::from_ref(&wait); 2], [&*waiting; 2]);
        if let Kind::Decision { seat, set } = tree.nodes[node].kind {
            actions[seat] = &tree.information_sets[seat][set].actions;
            views[seat] = &self.views[seat][set];
        }
        self.builder.add_state(state, actions)?;
        self.builder.set_views(views)?;
        if tree.nodes[node].kind == Kind::Leaf {
            return self.add_ending(node);
        }
        tree.children(node).try_for_each(|child| match tree.nodes[child].kind {
            Kind::Leaf => self.add_ending(child),
            _ => self.builder.add_cell(0.0, &mut self.successors(child)),
        })
    }

    fn add_ending(&mut self, leaf: usize) -> Result<()> {
        self.builder.add_cell(self.tree.nodes[leaf].payoffs[Seat::One], &mut [(END, 1.0)])
    }

    /// The distribution of the next state, once play has come to this node.
    fn successors(&self, node: usize) -> Vec<(u32, f64)> {
        let chance = |next: usize| (self.state_of[next], self.tree.nodes[next].probability);
        self.tree.after_chance(node).map(chance).collect()
    }
}

/// Names things that have distinct numbers. A label that is empty, repeated or reserved has its
/// number added, as in `#3` or `Raise #3`.
fn unique_names<'a>(
    labels: impl Iterator<Item = (usize, &'a str)> + Clone,
    is_reserved: impl Fn(&str) -> bool,
) -> Vec<String> {
    let mut uses = HashMap::new();
    labels.clone().for_each(|(_, label)| *uses.entry(label).or_insert(0) += 1);
    let numbered = |(number, label): (usize, &str)| match label {
        "" => format!("#{number}"),
        _ => format!("{label} #{number}"),
    };
    let name = |(number, label): (usize, &str)| match uses[label] {
        1 if !label.is_empty() && !is_reserved(label) => label.to_owned(),
        _ => numbered((number, label)),
    };
    let names: Vec<_> = labels.clone().map(name).collect();
    // A label may itself end in a number, and so be the name that another has been given.
    let are_distinct = HashSet::<_>::from_iter(&names).len() == names.len();
    if are_distinct { names } else { labels.map(numbered).collect() }
}
