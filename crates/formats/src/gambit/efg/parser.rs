//! Reading the nodes of an extensive game into a [`Tree`].

use std::collections::HashMap;

use indexmap::IndexMap;
use indexmap::map::Entry;
use sparring_core::Seat;

use super::tree::{InformationSet, Kind, Node, Tree};
use crate::Result;
use crate::gambit::tokens::Tokens;
use crate::gambit::{action_names, payoffs};
use crate::listed::normalize;
use crate::payoffs::parse_fraction;

const MAX_NODES: usize = 20_000_000;

pub fn parse(tokens: &mut Tokens) -> Result<Tree> {
    let _comment = tokens.optional('"', Tokens::label)?;
    let mut parser = Parser::default();
    // From the root down, each node whose subtree is being read, and how many children it has had.
    let mut path = vec![(parser.node(tokens, 1.0, [0.0; 2])?, 0)];
    while let Some((node, children)) = path.pop() {
        let parent = &parser.tree.nodes[node];
        match parser.probability_of_child(parent, children) {
            Some(probability) => {
                let child = parser.node(tokens, probability, parent.payoffs)?;
                path.extend([(node, children + 1), (child, 0)]);
            }
            None => parser.tree.nodes[node].end = parser.tree.nodes.len(),
        }
    }
    tokens.expect_end("the tree's last leaf").map(|()| parser.tree)
}

#[derive(Default)]
struct Parser {
    tree: Tree,
    chance_sets: IndexMap<usize, InformationSet<f64>>,
    outcomes: HashMap<usize, [f64; 2]>,
}

impl Parser {
    /// The [`Node::probability`] of the parent's child with this index, if it has one.
    fn probability_of_child(&self, parent: &Node, child: usize) -> Option<f64> {
        match parent.kind {
            Kind::Chance { set } => {
                self.chance_sets[set].actions.get(child).map(|chance| parent.probability * chance)
            }
            Kind::Decision { seat, set } => {
                self.tree.information_sets[seat][set].actions.get(child).map(|_| 1.0)
            }
            Kind::Leaf => None,
        }
    }

    /// Reads the next node, and returns its index. `earlier` sums the outcomes above it.
    fn node(&mut self, tokens: &mut Tokens, probability: f64, earlier: [f64; 2]) -> Result<usize> {
        let letter = tokens.word("a node, which begins with `c`, `p` or `t`", |word| {
            word.parse().ok().filter(|letter| matches!(letter, 'c' | 'p' | 't'))
        })?;
        let (index, offset) = (self.tree.nodes.len(), tokens.offset());
        if index == MAX_NODES {
            return Err(format!("the tree has more than the limit of {MAX_NODES} nodes"));
        }
        let label = tokens.name()?.into();
        let kind = match letter {
            'c' => Kind::Chance { set: information_set(tokens, &mut self.chance_sets, chances)? },
            'p' => {
                let seat = tokens.word("player 1 or 2", |word| {
                    Seat::BOTH.get(word.parse::<usize>().ok()?.checked_sub(1)?).copied()
                })?;
                let actions = |tokens: &mut Tokens| tokens.list(Tokens::name).map(action_names);
                let set = information_set(tokens, &mut self.tree.information_sets[seat], actions)?;
                Kind::Decision { seat, set }
            }
            _ => Kind::Leaf,
        };
        let outcome = self.outcome(tokens)?;
        let payoffs = Seat::BOTH.map(|seat| earlier[seat] + outcome[seat]);
        self.tree.nodes.push(Node { label, kind, offset, end: index + 1, probability, payoffs });
        Ok(index)
    }

    /// An outcome's payoffs may be left out after its first mention. Outcome 0 pays nothing.
    fn outcome(&mut self, tokens: &mut Tokens) -> Result<[f64; 2]> {
        let (number, offset) = (tokens.number("the number of an outcome")?, tokens.offset());
        let _label = tokens.optional('"', Tokens::label)?;
        let written = tokens.optional('{', |tokens| {
            tokens.expect('{')?;
            let payoffs = payoffs(tokens)?;
            tokens.expect('}').map(|()| payoffs)
        })?;
        tokens.blame(offset);
        let known = if number == 0 { Some([0.0; 2]) } else { self.outcomes.get(&number).copied() };
        match (known, written) {
            (None, None) => Err(format!("outcome {number} is new here, and needs its payoffs")),
            (None, Some(written)) => Ok(*self.outcomes.entry(number).or_insert(written)),
            (Some(known @ [a, b]), Some(written @ [c, d])) if known != written => Err(format!(
                "outcome {number} pays {a} and {b}; give the payoffs {c} and {d} another number"
            )),
            (Some(known), _) => Ok(known),
        }
    }
}

/// Reads a mention of one of the `sets`, and returns its position. The label and the `actions` may
/// be left out after the first mention.
fn information_set<Action: PartialEq>(
    tokens: &mut Tokens,
    sets: &mut IndexMap<usize, InformationSet<Action>>,
    actions: impl FnOnce(&mut Tokens) -> Result<Vec<Action>>,
) -> Result<usize> {
    let (number, offset) = (tokens.number("the number of an information set")?, tokens.offset());
    let label = tokens.optional('"', Tokens::name)?.unwrap_or_default();
    let actions = tokens.optional('{', actions)?;
    tokens.blame(offset);
    let entry = sets.entry(number);
    let position = entry.index();
    let cause = match (entry, actions) {
        (Entry::Vacant(place), Some(actions)) if !actions.is_empty() => {
            place.insert(InformationSet { label, actions });
            return Ok(position);
        }
        (Entry::Vacant(_), _) => "is new here, and needs its actions",
        (Entry::Occupied(known), _) if !label.is_empty() && label != known.get().label => {
            "had another label at its first mention"
        }
        (Entry::Occupied(known), Some(actions)) if actions != known.get().actions => {
            "had other actions at its first mention"
        }
        (Entry::Occupied(_), _) => return Ok(position),
    };
    Err(format!("information set {number} {cause}"))
}

/// The probabilities of the moves of chance.
fn chances(tokens: &mut Tokens) -> Result<Vec<f64>> {
    let mut chances = tokens.list(|tokens| {
        let label = tokens.label()?;
        let chance = |word: &str| parse_fraction(word).filter(|&chance| chance >= 0.0);
        Ok((label, tokens.word("a probability", chance)?))
    })?;
    normalize(&mut chances)?;
    Ok(chances.into_iter().map(|(_, chance)| chance).collect())
}
