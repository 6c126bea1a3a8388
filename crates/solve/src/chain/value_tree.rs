//! Values stored so that the difference of two is accurate, however nearly equal they are.
//!
//! If a set of states is left once in 2¹⁰⁰⁰ steps, their values agree to 300 digits, and yet the
//! differences decide which action is best. So each value is also kept as an offset from that of a
//! parent: the state that play most likely reaches first, of those eliminated later. A difference
//! is then a sum of offsets along the tree, and no large terms cancel.

use super::eliminate::Factors;
use crate::number::Float256;

/// A computed number, with the size of the terms that it came from, which bounds its rounding.
#[derive(Clone, Copy, Default)]
pub(crate) struct Estimate {
    pub value: Float256,
    size: Float256,
}

impl Estimate {
    pub fn is_surely_positive(self) -> bool {
        self.value > self.size * 1e-60.into()
    }

    pub fn is_surely_negative(self) -> bool {
        Estimate { value: -self.value, ..self }.is_surely_positive()
    }
}

pub(crate) struct ValueTree {
    pub values: Vec<Float256>,
    /// The largest reward or value, in absolute terms.
    scale: Float256,
    /// One per state, and last the root: the end of play, which is worth 0.
    nodes: Vec<Node>,
}

#[derive(Clone, Copy, Default)]
struct Node {
    parent: usize,
    depth: usize,
    /// The state's value less its parent's.
    offset: Estimate,
}

impl ValueTree {
    pub fn new(factors: &Factors<Float256>, rewards: &[Float256]) -> ValueTree {
        let (values, root) = (factors.totals(rewards), rewards.len());
        let scale = Float256::magnitude(values.iter().chain(rewards).copied());
        let mut tree = ValueTree { values, scale, nodes: vec![Node::default(); root + 1] };
        let rewards = factors.reduced_rewards(rewards);
        for pivot in factors.pivots().iter().rev() {
            let likelier =
                |a: (usize, Float256), b: &(usize, Float256)| if b.1 > a.1 { *b } else { a };
            let (parent, _) = pivot.targets.iter().fold((root, pivot.exit), likelier);
            let targets = pivot.targets.iter().copied();
            let offset = tree.excess(parent, rewards[pivot.state], pivot.exit, targets);
            tree.nodes[pivot.state] = Node { parent, depth: tree.nodes[parent].depth + 1, offset };
        }
        tree
    }

    /// How much a step with this reward, exit probability and targets is worth beyond the value of
    /// `base`. Any probability that is left over stays in `base`.
    pub fn excess(
        &self,
        base: usize,
        reward: Float256,
        exit: Float256,
        targets: impl Iterator<Item = (usize, Float256)>,
    ) -> Estimate {
        let value = reward - exit * self.value(base);
        let mut sum = Estimate { value, size: reward.abs() + exit * self.scale };
        for (to, chance) in targets {
            let Estimate { value, size } = self.difference(to, base);
            sum = Estimate { value: sum.value + chance * value, size: sum.size + chance * size };
        }
        sum
    }

    /// Whether one value exceeds another by more than rounding.
    pub fn exceeds(&self, a: Float256, b: Float256) -> bool {
        Estimate { value: a - b, size: self.scale }.is_surely_positive()
    }

    fn value(&self, node: usize) -> Float256 {
        self.values.get(node).copied().unwrap_or_default()
    }

    /// The value of `a` less that of `b`.
    fn difference(&self, mut a: usize, mut b: usize) -> Estimate {
        let direct = self.value(a) - self.value(b);
        if direct.abs() > self.scale * 1e-20.into() {
            return Estimate { value: direct, size: self.scale };
        }
        let mut sum = Estimate::default();
        while a != b {
            let from_a = self.nodes[a].depth >= self.nodes[b].depth;
            let deeper = if from_a { &mut a } else { &mut b };
            let Node { parent, offset, .. } = self.nodes[*deeper];
            *deeper = parent;
            sum.value = if from_a { sum.value + offset.value } else { sum.value - offset.value };
            sum.size = sum.size.max(offset.size);
        }
        sum
    }
}
