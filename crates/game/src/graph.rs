//! Where play can go: cycles, and loops that it need never leave.

use crate::Table;

/// The strongly connected components of a graph, each after all those that it leads to.
#[derive(Clone, Debug)]
pub struct Components {
    /// The nodes, one component after another.
    nodes: Vec<u32>,
    /// One per component, and one more where the last stops.
    first: Vec<u32>,
    /// Each node's component, and its position there.
    places: Vec<(u32, u32)>,
}

impl Components {
    /// Tarjan's algorithm, without recursion. Neighbors from `count` up are ignored.
    ///
    /// Within a component, nodes are in the order in which the search left them, so most come
    /// after their neighbors. Iterating in that order converges fastest.
    pub fn of<'a>(count: usize, neighbors: impl Fn(usize) -> &'a [u32]) -> Components {
        const UNSEEN: u32 = 0;
        const PLACED: u32 = u32::MAX;
        let (mut nodes, mut first) = (Vec::with_capacity(count), vec![0]);
        let mut places = vec![(0, 0); count];
        // The earliest visit that a node is known to lead back to.
        let mut low = vec![UNSEEN; count];
        let (mut path, mut waiting, mut visits) = (Vec::new(), Vec::new(), 0);
        for root in 0..count {
            let mut entering = (low[root] == UNSEEN).then_some(root);
            loop {
                if let Some(node) = entering.take() {
                    visits += 1;
                    low[node] = visits;
                    path.push((node, visits, waiting.len(), neighbors(node)));
                }
                let Some(&mut (node, visit, mark, ref mut left)) = path.last_mut() else { break };
                // An edge stays in `left` while it is explored, and is read again on the way back.
                while let Some((&next, rest)) = left.split_first() {
                    match low.get(next as usize).copied().unwrap_or(PLACED) {
                        UNSEEN => {
                            entering = Some(next as usize);
                            break;
                        }
                        reached => (low[node], *left) = (low[node].min(reached), rest),
                    }
                }
                if entering.is_some() {
                    continue;
                }
                path.pop();
                waiting.push(node as u32);
                if low[node] == visit {
                    for (rank, member) in (0..).zip(waiting.drain(mark..)) {
                        low[member as usize] = PLACED;
                        places[member as usize] = (first.len() as u32, rank);
                        nodes.push(member);
                    }
                    first.push(nodes.len() as u32);
                }
            }
        }
        Components { nodes, first, places }
    }

    /// Puts the nodes in ascending order in each component that has at least `least`.
    pub fn sort_large(&mut self, least: usize) {
        for &[start, stop] in self.first.array_windows() {
            let members = &mut self.nodes[start as usize..stop as usize];
            if members.len() >= least {
                members.sort_unstable();
                (0..).zip(members).for_each(|(rank, node)| self.places[*node as usize].1 = rank);
            }
        }
    }

    /// The nodes of each component.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = &[u32]> + ExactSizeIterator {
        self.first.windows(2).map(|ends| &self.nodes[ends[0] as usize..ends[1] as usize])
    }

    /// The position of `node` in the component of `member`, if that is where it is.
    #[inline]
    pub fn rank_beside(&self, member: usize, node: usize) -> Option<u32> {
        let &(component, rank) = self.places.get(node)?;
        (component == self.places[member].0).then_some(rank)
    }
}

/// Whether every edge leads to a higher number. That rules out cycles, and is far quicker to check
/// than [`Components`] are to find. Most games whose moves only add to a history are numbered so.
pub(crate) fn leads_only_forward<'a>(count: usize, neighbors: impl Fn(usize) -> &'a [u32]) -> bool {
    (0..count).all(|node| neighbors(node).iter().all(|&next| next as usize > node))
}

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error(
    "a discount of 1 is refused: play can return to state `{state}` for ever, \
     and pay {reward} each time; give a discount below 1"
)]
pub struct EndlessPlay {
    pub state: String,
    pub reward: f64,
}

impl Table {
    /// The strongly connected components of the states.
    pub fn components(&self) -> Components {
        Components::of(self.states(), |state| self.neighbors(state))
    }

    /// A guess at whether one component holds most states, which is far quicker than finding them.
    /// States are numbered as play finds them, so it asks whether a late one leads to half of all.
    pub fn is_mostly_recurrent(&self) -> bool {
        let late = [7, 6, 5].map(|eighths| self.states() * eighths / 8);
        let leads_to_half = |state| self.leads_to_more_than(state, self.states() / 2);
        *self.mostly_recurrent.get_or_init(|| late.into_iter().any(leads_to_half))
    }

    fn leads_to_more_than(&self, state: usize, count: usize) -> bool {
        let (mut reached, mut searched) = (vec![state as u32], 0);
        let mut is_new = vec![true; self.end() + 1];
        (is_new[state], is_new[self.end()]) = (false, false);
        while searched < reached.len() && reached.len() <= count {
            let neighbors = self.neighbors(reached[searched] as usize).iter();
            reached.extend(neighbors.filter(|&&next| std::mem::take(&mut is_new[next as usize])));
            searched += 1;
        }
        reached.len() > count
    }

    /// Whether every episode ends with its first step.
    pub fn is_one_shot(&self) -> bool {
        let ends = |state| self.neighbors(state).iter().all(|&next| next as usize == self.end());
        (0..self.states()).all(ends)
    }

    /// Whether play can come back to a state.
    pub fn has_loops(&self) -> bool {
        let stays = |state: usize| self.neighbors(state).contains(&(state as u32));
        (0..self.states()).any(stays) || self.components().iter().any(|states| states.len() > 1)
    }

    /// Whether no step ends an episode.
    pub fn never_ends(&self) -> bool {
        (0..self.states()).all(|state| !self.neighbors(state).contains(&(self.end() as u32)))
    }

    /// Refuses a discount of 1 if the seats together can repeat a paying step for ever. In a game
    /// that passes, every value is finite, and endless play is worth 0.
    pub fn check_endless_play(&self) -> Result<(), EndlessPlay> {
        if self.discount() < 1.0 || leads_only_forward(self.states(), |state| self.neighbors(state))
        {
            return Ok(());
        }
        // Drops steps that may leave their component until none does. What is left then are the
        // maximal end components (de Alfaro, 1997).
        let components = self.components();
        let mut steps: Vec<_> = (0..self.states())
            .flat_map(|state| self.cells(state).map(move |cell| JointAction { state, cell }))
            .filter(|step| self.stays(step, &components))
            .collect();
        while let Some(&paying) = steps.iter().find(|step| self.rewards()[step.cell] != 0.0) {
            let before = steps.len();
            self.drop_steps_into_dead_ends(&mut steps);
            let edges =
                Lists::new(self.states(), self.moves(&steps).map(|(i, to)| (steps[i].state, to)));
            let components = Components::of(self.states(), |state| edges.of(state));
            steps.retain(|step| self.stays(step, &components));
            if steps.len() == before {
                let reward = self.rewards()[paying.cell];
                return Err(EndlessPlay { state: self.state_name(paying.state), reward });
            }
        }
        Ok(())
    }

    fn stays(&self, step: &JointAction, components: &Components) -> bool {
        let inside = |&next: &u32| components.rank_beside(step.state, next as usize).is_some();
        self.successors(step.cell).0.iter().all(inside)
    }

    /// The position of each step, with each other state that it may lead to.
    fn moves(&self, steps: &[JointAction]) -> impl Iterator<Item = (usize, usize)> {
        steps.iter().enumerate().flat_map(|(i, step)| {
            let successors = self.successors(step.cell).0.iter().map(|&next| next as usize);
            successors.filter(|&next| next != step.state).map(move |next| (i, next))
        })
    }

    /// Without this, a random walk would take a search of the whole graph for each of its states.
    fn drop_steps_into_dead_ends(&self, steps: &mut Vec<JointAction>) {
        let entering = Lists::new(self.states(), self.moves(steps).map(|(i, to)| (to, i)));
        let mut ways_out = vec![0; self.states()];
        self.moves(steps).for_each(|(i, _)| ways_out[steps[i].state] += 1);
        let mut dead: Vec<_> = (0..self.states()).filter(|&state| ways_out[state] == 0).collect();
        let mut kept = vec![true; steps.len()];
        while let Some(state) = dead.pop() {
            for i in entering.of(state).iter().map(|&i| i as usize) {
                if std::mem::take(&mut kept[i]) {
                    let from = steps[i].state;
                    ways_out[from] -= self.moves(&steps[i..=i]).count();
                    dead.extend((ways_out[from] == 0).then_some(from));
                }
            }
        }
        let mut kept = kept.into_iter();
        steps.retain(|_| kept.next() == Some(true));
    }
}

#[derive(Clone, Copy)]
struct JointAction {
    state: usize,
    cell: usize,
}

/// A list of numbers for each key.
pub struct Lists {
    first: Vec<u32>,
    items: Vec<u32>,
}

impl Lists {
    /// The distinct nodes that lead to each node of a graph. Neighbors from `count` up are ignored.
    pub fn sources<'a>(count: usize, neighbors: impl Fn(usize) -> &'a [u32]) -> Lists {
        let (mut latest_source, mut pairs) = (vec![u32::MAX; count], Vec::new());
        for from in 0..count as u32 {
            for &to in neighbors(from as usize).iter().filter(|&&to| (to as usize) < count) {
                if std::mem::replace(&mut latest_source[to as usize], from) != from {
                    pairs.push((to, from));
                }
            }
        }
        Lists::of_pairs(count, &pairs)
    }

    fn new(keys: usize, pairs: impl Iterator<Item = (usize, usize)>) -> Lists {
        Lists::of_pairs(keys, &Vec::from_iter(pairs.map(|(key, item)| (key as u32, item as u32))))
    }

    /// A counting sort by key.
    fn of_pairs(keys: usize, pairs: &[(u32, u32)]) -> Lists {
        let (mut first, mut items) = (vec![0; keys + 1], vec![0; pairs.len()]);
        pairs.iter().for_each(|&(key, _)| first[key as usize] += 1);
        (1..=keys).for_each(|key| first[key] += first[key - 1]);
        for &(key, item) in pairs.iter().rev() {
            first[key as usize] -= 1;
            items[first[key as usize] as usize] = item;
        }
        Lists { first, items }
    }

    #[inline]
    pub fn of(&self, key: usize) -> &[u32] {
        &self.items[self.first[key] as usize..self.first[key + 1] as usize]
    }
}
