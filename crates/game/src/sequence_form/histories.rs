//! Following every history of a table, and checking on the way that both seats have perfect recall.

use rustc_hash::FxHashMap;
use sparring_core::Seat;

use super::{Decision, Node, SequenceForm, count_sequences};
use crate::{Intractable, Table};

/// No node or decision. As a successor, it ends the episode.
const NONE: u32 = u32::MAX;

#[derive(Clone, Debug, thiserror::Error)]
#[error(
    "exact figures need perfect recall, and {seat} forgets what it knew or chose: it has the view \
     {view:?} both after [{}] and after [{}]",
    histories[0], histories[1]
)]
pub struct ImperfectRecall {
    pub seat: Seat,
    pub view: String,
    /// Each has its first state, the choices that were made, and its last state.
    pub histories: [String; 2],
}

/// The graph of all [`Node`]s that play can reach, in breadth-first order.
pub(super) struct Histories<'a> {
    table: &'a Table,
    pub nodes: Vec<Node>,
    pub decisions: [Vec<Decision>; 2],
    /// The distribution of an episode's first node.
    pub start: Vec<(usize, f64)>,
    /// For one node after another, the nodes that stand for its state's [`Table::neighbors`].
    successors: Vec<u32>,
    /// One per node, and one more where the last node stops.
    first_successor: Vec<u32>,
    /// By view.
    decision_in: [Vec<u32>; 2],
    /// Most states have one node, which is found here without hashing.
    first_node_in: Vec<u32>,
    other_nodes: FxHashMap<Node, u32>,
}

impl<'a> Histories<'a> {
    pub fn explore(table: &'a Table) -> Result<Histories<'a>, Intractable> {
        let mut found = Histories {
            table,
            nodes: Vec::with_capacity(table.states()),
            decisions: Default::default(),
            start: Vec::new(),
            successors: Vec::with_capacity(table.transitions()),
            first_successor: vec![0],
            decision_in: Seat::BOTH.map(|seat| vec![NONE; table.views(seat).len()]),
            first_node_in: vec![NONE; table.states()],
            other_nodes: FxHashMap::default(),
        };
        for &(state, chance) in table.start().iter().filter(|&&(_, chance)| chance > 0.0) {
            let sequences = [SequenceForm::EMPTY as u32; 2];
            let node = found.number(Node { state: state as u32, sequences });
            found.start.push((node as usize, chance));
        }
        let mut next = 0;
        while let Some(&node) = found.nodes.get(next) {
            Seat::BOTH.into_iter().try_for_each(|seat| found.add_decision(next, seat))?;
            found.add_successors(node)?;
            next += 1;
        }
        Ok(found)
    }

    /// The end of an episode is a number past all nodes.
    pub fn successors(&self, node: usize) -> &[u32] {
        let [start, end] = [node, node + 1].map(|node| self.first_successor[node] as usize);
        &self.successors[start..end]
    }

    /// Each cell of the node's state, with the sequences that it completes.
    #[inline]
    pub fn choices(&self, node: Node) -> impl Iterator<Item = (usize, [u32; 2])> + use<> {
        let state = node.state as usize;
        let [row, column] = Seat::BOTH.map(|seat| match self.decision(state, seat) {
            Some(decision) => decision.sequences.start as u32,
            None => node.sequences[seat],
        });
        let columns = self.table.slots(state, Seat::Two).len() as u32;
        let (mut next, last_column) = ([row, column], column + columns - 1);
        self.table.cells(state).map(move |cell| {
            let [a, b] = next;
            next = if b == last_column { [a + 1, column] } else { [a, b + 1] };
            (cell, [a, b])
        })
    }

    #[inline]
    fn decision(&self, state: usize, seat: Seat) -> Option<&Decision> {
        self.decisions[seat].get(self.decision_in[seat][self.table.view_of(state, seat)] as usize)
    }

    /// Notes the seat's decision in a node, if it has one there.
    fn add_decision(&mut self, node: usize, seat: Seat) -> Result<(), ImperfectRecall> {
        let Node { state, sequences } = self.nodes[node];
        let (state, parent) = (state as usize, sequences[seat] as usize);
        let slots = self.table.slots(state, seat);
        if slots.len() == 1 {
            return Ok(());
        }
        match self.decision(state, seat) {
            Some(known) if known.parent != parent => return Err(self.imperfect_recall(node, seat)),
            Some(_) => {}
            None => {
                let (view, decisions) =
                    (self.table.view_of(state, seat), &mut self.decisions[seat]);
                let first = count_sequences(decisions);
                let sequences = first..first + slots.len();
                self.decision_in[seat][view] = decisions.len() as u32;
                decisions.push(Decision { view, slots, parent, sequences });
            }
        }
        Ok(())
    }

    fn add_successors(&mut self, node: Node) -> Result<(), Intractable> {
        let table = self.table;
        for (cell, sequences) in self.choices(node) {
            for &state in table.successors(cell).0 {
                let ends = state as usize == table.end();
                let next = if ends { NONE } else { self.number(Node { state, sequences }) };
                self.successors.push(next);
            }
            if self.nodes.len() > Table::LIMIT.states as usize
                || self.successors.len() > Table::LIMIT.transitions as usize
            {
                return Err(Intractable::TooManyHistories);
            }
        }
        self.first_successor.push(self.successors.len() as u32);
        Ok(())
    }

    /// The number of a node, which may be new.
    #[inline]
    fn number(&mut self, node: Node) -> u32 {
        let (new, first) = (self.nodes.len() as u32, &mut self.first_node_in[node.state as usize]);
        if *first == NONE {
            *first = new;
        }
        let number = match self.nodes.get(*first as usize) {
            Some(other) if *other != node => *self.other_nodes.entry(node).or_insert(new),
            _ => *first,
        };
        if number == new {
            self.nodes.push(node);
        }
        number
    }

    /// The `later` node has a view that an earlier one reached by another sequence.
    #[cold]
    fn imperfect_recall(&self, later: usize, seat: Seat) -> ImperfectRecall {
        let view_in = |node: usize| self.table.view_of(self.nodes[node].state as usize, seat);
        let view = view_in(later);
        let earlier = (0..later).find(|&node| view_in(node) == view).unwrap_or(later);
        let histories = [earlier, later].map(|node| self.describe(node));
        ImperfectRecall { seat, view: self.table.view_name(view, seat), histories }
    }

    /// A shortest history of the node, in words.
    fn describe(&self, last: usize) -> String {
        let name = |node: usize| self.table.state_name(self.nodes[node].state as usize);
        let starts = self.start.iter().map(|&(node, _)| node + 1).max().unwrap_or(0);
        if last < starts {
            return format!("the start in {:?}", name(last));
        }
        // Each node was found by the first transition that leads to it.
        let mut found_by = vec![0; self.nodes.len()];
        for (transition, &next) in self.successors.iter().enumerate().rev() {
            found_by.get_mut(next as usize).into_iter().for_each(|by| *by = transition as u32);
        }
        let (mut node, mut steps) = (last, vec![format!("now in {:?}", name(last))]);
        while node >= starts {
            let transition = found_by[node];
            node = self.first_successor.partition_point(|&first| first <= transition) - 1;
            let position = (transition - self.first_successor[node]) as usize;
            steps.extend(self.describe_choices(self.nodes[node].state as usize, position).rev());
        }
        steps.push(format!("the start in {:?}", name(node)));
        steps.reverse();
        steps.join(", ")
    }

    /// What the seats chose, in the transition at this position among a state's.
    fn describe_choices(
        &self,
        state: usize,
        position: usize,
    ) -> impl DoubleEndedIterator<Item = String> {
        let (table, cells) = (self.table, self.table.cells(state));
        let transition = table.transitions_of(cells.start).start + position;
        let cell = cells.take_while(|&cell| table.transitions_of(cell).end <= transition).count();
        let columns = table.slots(state, Seat::Two).len();
        Seat::BOTH.into_iter().filter_map(move |seat| {
            let legal = table.legal(state, seat);
            let action = legal[[cell / columns, cell % columns][seat]];
            let name = &table.info().actions[seat][action.index()];
            (legal.len() > 1).then(|| format!("{seat} plays {name:?}"))
        })
    }
}
