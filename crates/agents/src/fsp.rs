//! Smooth fictitious self-play. `docs/algorithm.md` gives the equations and their reasons.
//!
//! Each legal action of a view has an *energy* `E`, and the policy is the softmax of the energies.
//! An *update* moves them by `E ← (1 − λα)·E + α·Q`. Here `Q` is the *marginalized Q*: the value of
//! one's own action, with the opponent's action averaged out. A *critic* estimates it, and a
//! *schedule* sets the step size `α` and the temperature `λ`.
//!
//! There are three agents. In each, `act` shows a whole tick from top to bottom.
//!
//! | module | the energies are | `Q` comes from |
//! |---|---|---|
//! | `tabular` | a `PolicyTable` | counts of sampled transitions or, with hidden information, Monte Carlo returns |
//! | `exact` | a `PolicyTable` | the game's table and the opponent's policy |
//! | `neural` | a network | other outputs of the same network |
//!
//! The update of one view in a table is `Rule::update`. A table that sees the opponent's actions also
//! takes energy steps on its counts, between ticks: see `planner`.

mod caution;
mod config;
mod counts;
mod critic;
pub mod equations;
mod exact;
mod neural;
mod planner;
mod policy_table;
mod rewards;
mod rule;
mod sampler;
mod schedule;
mod tabular;
pub mod theorem;
mod trajectories;

pub(crate) use config::FspConfig;
