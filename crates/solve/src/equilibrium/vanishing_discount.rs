//! Follows a component's discounted equilibrium towards a discount of 1, in high precision.
//!
//! With a *leak* of `1 − discount`, values and policies are power series in `leak^(1/n)` for some
//! whole `n` (Bewley and Kohlberg, 1976). Even small games have `n` of 4 or more, so policies that
//! are good to 8 digits without a discount can take a leak of 1e-32, far below what floats resolve.

use sparring_game::{Policy, Seat};

use super::Solved;
use crate::chain::{Factors, Row};
use crate::matrix;
use crate::number::{BigFloat, Number};
use crate::stage_games::{StageGames, Subgame};

/// By seat, and then by slot.
type Probabilities<const N: usize> = [Vec<BigFloat<N>>; 2];

/// Yields a leak and the equilibrium at that leak, for ever smaller leaks. It works in `N` words.
pub(super) struct VanishingDiscount<'a, const N: usize> {
    game: &'a Subgame,
    final_leak: f64,
    /// The leak that was solved last, with its solution.
    leak: f64,
    solution: Backup<N>,
    /// For each probability, the power of the leak that it has lately been proportional to.
    powers: [Vec<f64>; 2],
    /// The next leak is smaller by this factor. It adapts to how far Newton's method converges.
    stride: f64,
    /// The arithmetic operations that are left.
    budget: usize,
}

/// The solutions of all states' matrix games.
#[derive(Default)]
struct Backup<const N: usize> {
    values: Vec<BigFloat<N>>,
    probabilities: Probabilities<N>,
}

impl<'a, const N: usize> VanishingDiscount<'a, N> {
    /// Leaves enough digits to solve Shapley's equation to a small fraction of the leak.
    const LEAST_LEAK: f64 = 1e25 * BigFloat::<N>::EPSILON;
    const SHORTEST_STRIDE: f64 = 1.01;
    const NEWTON_STEPS: usize = 16;
    /// About a minute's worth. An operation takes time in proportion to `N²`.
    const BUDGET: usize = 16_000 / (N * N) * 1_000_000;
    /// About what solving a matrix game costs, in operations per cell.
    const CELL_COST: usize = 60;

    pub fn new(game: &'a Subgame, discount: f64) -> Self {
        VanishingDiscount {
            game,
            final_leak: Self::LEAST_LEAK.max(1.0 - discount),
            leak: 1.0,
            solution: Backup { values: vec![BigFloat::ZERO; game.states()], ..Backup::default() },
            powers: Default::default(),
            stride: 10.0,
            budget: Self::BUDGET,
        }
    }

    /// Whether the path has ended for lack of digits, and not at the game's discount or the budget.
    pub fn needs_more_digits(&self) -> bool {
        self.leak <= Self::LEAST_LEAK
    }

    /// Tries one stride, and adapts its length. Like the methods below, it returns `None` when the
    /// budget is spent.
    fn advance(&mut self) -> Option<()> {
        let leak = self.final_leak.max(self.leak / self.stride);
        let predicted = self.predict(leak)?;
        let (mut solution, mut converged) = self.newton(leak, predicted)?;
        if !converged {
            (solution, converged) = self.newton(leak, self.solution.values.clone())?;
        }
        if !converged && self.stride > Self::SHORTEST_STRIDE {
            self.stride = self.stride.sqrt();
            return Some(());
        }
        self.powers = Seat::BOTH.map(|seat| {
            let pairs = solution.probabilities[seat].iter().zip(&self.solution.probabilities[seat]);
            let powers = pairs.map(|(new, old)| {
                libm::log(new.rounded() / old.rounded()) / libm::log(leak / self.leak)
            });
            powers
                .map(|power| if power.is_finite() { power.clamp(0.0, 1.0) } else { 0.0 })
                .collect()
        });
        let longest = libm::pow(leak, -0.1).max(100.0);
        // If even the shortest stride failed, a long one may get past the obstacle.
        self.stride = if converged { longest.min(self.stride * self.stride) } else { 10.0 };
        (self.leak, self.solution) = (leak, solution);
        Some(())
    }

    /// The values at `leak` of the last policies, extrapolated by their powers. Extrapolating the
    /// values themselves would lose their tiny differences, on which the policies depend.
    fn predict(&mut self, leak: f64) -> Option<Vec<BigFloat<N>>> {
        if self.powers[0].is_empty() {
            return Some(self.solution.values.clone());
        }
        let probabilities = Seat::BOTH.map(|seat| {
            let extrapolate =
                |(&p, &power): (&BigFloat<N>, &f64)| p * libm::pow(leak / self.leak, power).into();
            let mut all = Vec::from_iter(
                self.solution.probabilities[seat].iter().zip(&self.powers[seat]).map(extrapolate),
            );
            for state in 0..self.game.states() {
                let mix = &mut all[self.game.slots(state, seat)];
                let total: BigFloat<N> = mix.iter().copied().sum();
                mix.iter_mut().for_each(|p| *p = *p / total);
            }
            all
        });
        self.evaluate(leak, &probabilities)
    }

    /// Newton's method from `values`. Returns its final backup, and whether it converged.
    fn newton(&mut self, leak: f64, mut values: Vec<BigFloat<N>>) -> Option<(Backup<N>, bool)> {
        let mut steps = 0;
        loop {
            let backup = self.backup(leak, &values)?;
            let changes = backup.values.iter().zip(&values).map(|(&new, &old)| new - old);
            let allowed = BigFloat::magnitude(values.iter().copied()) * (1e-12 * leak).into();
            let converged = BigFloat::magnitude(changes) <= allowed;
            steps += 1;
            if converged || steps == Self::NEWTON_STEPS {
                return Some((backup, converged));
            }
            values = self.evaluate(leak, &backup.probabilities)?;
        }
    }

    fn backup(&mut self, leak: f64, values: &[BigFloat<N>]) -> Option<Backup<N>> {
        let (game, discount) = (self.game, BigFloat::from(1.0) - leak.into());
        let mut backup = Backup::default();
        for state in 0..game.states() {
            self.budget = self.budget.checked_sub(Self::CELL_COST * game.cells(state).len())?;
            let q = |cell| {
                let onward =
                    successors(game, cell).filter_map(|(to, p)| Some(p * *values.get(to)?));
                discount * onward.sum() + game.reward(cell).into()
            };
            let payoffs = Vec::from_iter(game.cells(state).map(q));
            let (value, strategies) =
                matrix::solve_precisely(&payoffs, game.slots(state, Seat::Two).len());
            backup.values.push(value);
            backup.probabilities.iter_mut().zip(strategies).for_each(|(all, mix)| all.extend(mix));
        }
        Some(backup)
    }

    /// The values of a pair of policies.
    fn evaluate(
        &mut self,
        leak: f64,
        probabilities: &Probabilities<N>,
    ) -> Option<Vec<BigFloat<N>>> {
        let (game, discount) = (self.game, BigFloat::from(1.0) - leak.into());
        let (mut rows, mut rewards) = (Vec::new(), Vec::new());
        for state in 0..game.states() {
            let [one, two] = Seat::BOTH.map(|seat| &probabilities[seat][game.slots(state, seat)]);
            let weights = one.iter().flat_map(|&p| two.iter().map(move |&q| p * q));
            let (mut row, mut reward) =
                (Row { exit: leak.into(), targets: Vec::new() }, BigFloat::ZERO);
            for (cell, weight) in game.cells(state).zip(weights).filter(|c| c.1 > BigFloat::ZERO) {
                reward = reward + weight * game.reward(cell).into();
                for (to, p) in successors(game, cell).filter(|&(to, _)| to != state) {
                    row.add((to < game.states()).then_some(to), discount * weight * p);
                }
            }
            rows.push(row);
            rewards.push(reward);
        }
        Some(Factors::within(rows, &mut self.budget)?.totals(&rewards))
    }
}

impl<const N: usize> Iterator for VanishingDiscount<'_, N> {
    type Item = (f64, Solved);

    fn next(&mut self) -> Option<(f64, Solved)> {
        if self.leak <= self.final_leak {
            return None;
        }
        let goal = self.final_leak.max(self.leak / 10.0);
        while self.leak > goal {
            self.advance()?;
        }
        let Backup { values, probabilities } = &self.solution;
        let rounded = |numbers: &[BigFloat<N>]| numbers.iter().map(|x| x.rounded()).collect();
        let policies =
            Seat::BOTH.map(|seat| Policy { seat, probabilities: rounded(&probabilities[seat]) });
        Some((self.leak, Solved { values: rounded(values), policies }))
    }
}

/// A cell's successors, with probabilities that sum to 1 in all digits. The rounding in a sum of
/// floats would be a far greater leak than the discount's.
fn successors<const N: usize>(
    game: &Subgame,
    cell: usize,
) -> impl Iterator<Item = (usize, BigFloat<N>)> {
    let (successors, chances) = game.successors(cell);
    let total: BigFloat<N> = chances.iter().map(|&p| BigFloat::from(p)).sum();
    let one = BigFloat::from(1.0);
    let inverse = if total == one { one } else { one / total };
    successors.iter().zip(chances).map(move |(&to, &p)| (to as usize, inverse * p.into()))
}
