//! UCT (Kocsis and Szepesvári, 2006), with one random rollout for each leaf.
//!
//! Each seat chooses by its own statistics, so simultaneous moves need nothing more. Where one seat
//! moves and chance does not, known outcomes are passed up the tree (Winands et al., 2008).

use std::collections::hash_map::Entry;
use std::ops::Range;

use rustc_hash::FxHashMap;
use sparring_core::{ActionId, Rng, Seat};
use sparring_game::{Cursor, CursorStep};

use super::MctsConfig;

#[derive(Clone, Copy)]
pub struct SearchRules {
    pub config: MctsConfig,
    pub discount: f64,
    pub longest_rollout: u32,
    /// The largest absolute return seen so far. A move that is proven to earn it counts as a win.
    pub largest_return: f64,
}

/// A search tree, whose memory is reused from one search to the next.
pub struct Tree {
    rules: SearchRules,
    /// Begins as that of the rules, and rises if this search sees a larger return.
    largest_return: f64,
    nodes: Vec<Node>,
    edges: Vec<Edge>,
    /// By each seat's edge, and the branch of chance.
    children: FxHashMap<([u32; 2], Option<u32>), u32>,
    path: Vec<(usize, [usize; 2], CursorStep)>,
}

#[derive(Clone, Default)]
struct Node {
    /// By seat. They are empty until its second visit.
    edges: [Range<usize>; 2],
    visits: u32,
    /// For seat 1.
    proven: Option<f64>,
}

/// One action of one seat. Its returns are that seat's own.
#[derive(Clone, Copy)]
struct Edge {
    action: ActionId,
    visits: u32,
    total: f64,
    /// Cached from the two fields above: the mean, and `1/√visits`.
    mean: f64,
    uncertainty: f64,
    is_proven: bool,
}

const ROOT: usize = 0;

impl Tree {
    pub fn new(rules: SearchRules) -> Tree {
        let (nodes, edges, children, path) = Default::default();
        Tree { rules, largest_return: rules.largest_return, nodes, edges, children, path }
    }

    pub fn search(
        &mut self,
        cursor: &mut dyn Cursor,
        lane: usize,
        seat: Seat,
        rng: &mut Rng,
    ) -> ActionId {
        self.nodes.clear();
        self.edges.clear();
        self.children.clear();
        self.nodes.push(Node { visits: 1, ..Node::default() });
        self.largest_return = self.rules.largest_return;
        for _ in 0..self.rules.config.simulations {
            cursor.go_to_lane(lane);
            let (value, is_proven) = self.descend(cursor, rng);
            self.back_up(value, is_proven);
            if self.nodes[ROOT].proven.is_some() {
                break;
            }
        }
        self.choose(seat)
    }

    /// Follows the best edges to a leaf. Returns its value, and whether that is certain.
    fn descend(&mut self, cursor: &mut dyn Cursor, rng: &mut Rng) -> (f64, bool) {
        let mut node = ROOT;
        loop {
            if let Some(value) = self.nodes[node].proven {
                return (value, true);
            }
            if self.nodes[node].edges[0].is_empty() {
                self.nodes[node].edges =
                    Seat::BOTH.map(|seat| self.add_edges(cursor.legal(seat), rng));
            }
            let edges = Seat::BOTH.map(|seat| self.select(node, seat));
            let step = cursor.step(edges.map(|edge| self.edges[edge].action), rng);
            self.path.push((node, edges, step));
            if step.ended {
                return (0.0, true);
            }
            node = match self.children.entry((edges.map(|edge| edge as u32), step.branch)) {
                Entry::Occupied(child) => *child.get() as usize,
                Entry::Vacant(child) => {
                    child.insert(self.nodes.len() as u32);
                    self.nodes.push(Node { visits: 1, ..Node::default() });
                    let SearchRules { discount, longest_rollout, .. } = self.rules;
                    return (cursor.rollout(discount, longest_rollout, rng), false);
                }
            };
        }
    }

    /// Adds an edge for each legal action, in a random order that breaks all ties.
    fn add_edges(&mut self, legal: &[ActionId], rng: &mut Rng) -> Range<usize> {
        let first = self.edges.len();
        for (count, &action) in legal.iter().enumerate() {
            let mean = f64::INFINITY;
            self.edges.push(Edge {
                action,
                visits: 0,
                total: 0.0,
                mean,
                uncertainty: 0.0,
                is_proven: false,
            });
            self.edges.swap(first + count, first + rng.below(count + 1));
        }
        first..self.edges.len()
    }

    fn select(&self, node: usize, seat: Seat) -> usize {
        let Node { edges, visits, .. } = &self.nodes[node];
        let (edges, mut best) = (edges[seat].clone(), (edges[seat].start, f64::NEG_INFINITY));
        if edges.len() > 1 {
            let unit = if self.largest_return > 0.0 { self.largest_return } else { 1.0 };
            let bonus = self.rules.config.exploration * unit * libm::log(f64::from(*visits)).sqrt();
            for (number, edge) in edges.clone().zip(&self.edges[edges]) {
                let score = edge.mean + bonus * edge.uncertainty;
                best = if score > best.1 { (number, score) } else { best };
            }
        }
        best.0
    }

    fn back_up(&mut self, mut value: f64, mut is_proven: bool) {
        while let Some((node, edges, step)) = self.path.pop() {
            value = step.reward + self.rules.discount * value;
            self.largest_return = self.largest_return.max(value.abs());
            self.nodes[node].visits += 1;
            for seat in Seat::BOTH {
                self.edges[edges[seat]].add(seat.sign() * value);
            }
            let mover = self.only_mover(node).filter(|_| is_proven && step.branch.is_none());
            if let Some(seat) = mover.filter(|_| self.rules.config.solve) {
                self.prove(node, edges[seat], seat, seat.sign() * value);
            }
            is_proven = self.nodes[node].proven.inspect(|&proven| value = proven).is_some();
        }
    }

    /// A seat whose opponent has no choice in the node.
    fn only_mover(&self, node: usize) -> Option<Seat> {
        Seat::BOTH.into_iter().find(|seat| self.nodes[node].edges[seat.other()].len() == 1)
    }

    /// The node is proven too, once this edge wins or all its edges are proven.
    fn prove(&mut self, node: usize, edge: usize, seat: Seat, value: f64) {
        self.edges[edge] =
            Edge { mean: value, uncertainty: 0.0, is_proven: true, ..self.edges[edge] };
        let edges = &self.edges[self.nodes[node].edges[seat].clone()];
        if edges.iter().all(|edge| edge.is_proven) {
            let best = edges.iter().map(|edge| edge.mean).fold(value, f64::max);
            self.nodes[node].proven = Some(seat.sign() * best);
        } else if value > 0.0 && value >= self.largest_return {
            self.nodes[node].proven = Some(seat.sign() * value);
        }
    }

    /// The best proven move, or else the most visited.
    fn choose(&self, seat: Seat) -> ActionId {
        let edges = &self.edges[self.nodes[ROOT].edges[seat].clone()];
        let rank =
            |edge: &Edge| (if edge.is_proven { edge.mean } else { 0.0 }, edge.visits, edge.total);
        let better = |best, edge| if rank(edge) > rank(best) { edge } else { best };
        edges.iter().fold(&edges[0], better).action
    }
}

impl Edge {
    fn add(&mut self, value: f64) {
        (self.visits, self.total) = (self.visits + 1, self.total + value);
        if !self.is_proven {
            let share = f64::from(self.visits).recip();
            (self.mean, self.uncertainty) = (self.total * share, share.sqrt());
        }
    }
}
