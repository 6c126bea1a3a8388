//! A game tree, flat so that no walk over it needs recursion.

use std::iter;

use indexmap::IndexMap;
use sparring_core::Seat;

#[derive(Default)]
pub struct Tree {
    /// In prefix order: a node's subtree follows it.
    pub nodes: Vec<Node>,
    /// Each seat's, by their numbers in the file.
    pub information_sets: [IndexMap<usize, InformationSet<String>>; 2],
}

/// An action is a name for a seat, and a probability for chance.
pub struct InformationSet<Action> {
    pub label: String,
    pub actions: Vec<Action>,
}

pub struct Node {
    pub label: Box<str>,
    pub kind: Kind,
    /// Where it begins in the text.
    pub offset: usize,
    /// The first node after its subtree.
    pub end: usize,
    /// The product of the moves of chance since the latest decision.
    pub probability: f64,
    /// The sum of the outcomes from the root to here.
    pub payoffs: [f64; 2],
}

/// A `set` is the position of an information set among those of its owner.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Chance { set: usize },
    Decision { seat: Seat, set: usize },
    Leaf,
}

impl Tree {
    pub fn children(&self, node: usize) -> impl Iterator<Item = usize> {
        let within = move |child: usize| (child < self.nodes[node].end).then_some(child);
        iter::successors(within(node + 1), move |&child| within(self.nodes[child].end))
    }

    /// Where play stands once chance has made all its moves from this node on.
    pub fn after_chance(&self, node: usize) -> impl Iterator<Item = usize> {
        let is_chance = |node: usize| matches!(self.nodes[node].kind, Kind::Chance { .. });
        let walk = iter::successors(Some(node), move |&at| {
            let next = if is_chance(at) { at + 1 } else { self.nodes[at].end };
            (next < self.nodes[node].end).then_some(next)
        });
        walk.filter(move |&at| !is_chance(at))
    }

    pub fn decisions(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(|&node| matches!(self.nodes[node].kind, Kind::Decision { .. }))
    }

    pub fn leaves(&self) -> impl Iterator<Item = &Node> {
        self.nodes.iter().filter(|node| node.kind == Kind::Leaf)
    }

    /// Whether each information set holds one node.
    pub fn has_perfect_information(&self) -> bool {
        self.decisions().count() == self.information_sets.iter().map(IndexMap::len).sum::<usize>()
    }
}
