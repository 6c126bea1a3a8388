//! What a match says to an agent, and what it asks of it.

use std::collections::BTreeMap;

#[cfg(doc)]
use crate::simulator::Exploring;
use crate::simulator::Outcome;
use crate::theorem::{AgreedConstants, Assumptions};
use crate::{ActionId, Info, Observations, Pace, Seat, Spool, ViewKey};

/// A player. It is made from a [`Welcome`], and then sees one [`Tick`] after another. Its policy
/// may change between ticks, and is frozen within one.
pub trait Agent: Send {
    /// Learns from the tick's feedback, and then adds a legal action for every lane to `actions`,
    /// which is empty.
    fn act(&mut self, tick: &Tick, actions: &mut Vec<ActionId>) -> Result<(), AgentError>;

    /// The agent's policy in some views, which it need not have met; `None` declines. Asking must
    /// not change what the agent does later.
    fn policy(&mut self, kind: PolicyKind, views: &Observations) -> Option<PolicyAnswer>;

    /// All that the agent needs to continue from between two ticks, its generator included.
    fn save(&self) -> Result<Vec<u8>, AgentError>;

    /// The same bytes as [`Agent::save`]. A large agent overrides this, so that they are never all
    /// in memory.
    fn spool(&self) -> Result<Spool, AgentError> {
        self.save().map(Spool::from)
    }

    /// Makes a new agent into the one that was saved.
    fn restore(&mut self, saved: &[u8]) -> Result<(), AgentError>;

    /// Called before a view is first shown, if the profile says [`Profile::wants_names`].
    fn name_view(&mut self, _key: ViewKey, _name: &str) -> Result<(), AgentError> {
        Ok(())
    }

    /// Called in every tick with the other seat's whole policy, if the profile asks for
    /// [`OpponentAccess`]. The probabilities are indexed by the slots of the game's table.
    fn observe_opponent(&mut self, _probabilities: &[f64]) {}

    /// Called before each tick, if the profile has a [`StateAccess`].
    fn observe_states(&mut self, _states: States) -> Result<(), AgentError> {
        Ok(())
    }

    /// The result as a safetensors file, if it is a network.
    fn network(&self) -> Option<Vec<u8>> {
        None
    }
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct AgentError(pub String);

/// What an agent offers and what it needs, as it says before a match.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Profile {
    /// What the agent is; for our own, the spec that made it.
    pub name: String,
    /// Its policy depends on the current view alone, so its episodes may be cut short or begin anywhere.
    pub markov: bool,
    /// It answers questions about its policy.
    pub gives_policy: bool,
    /// It can save its state, and continue from it.
    pub saves: bool,
    pub wants_features: bool,
    pub wants_names: bool,
    /// It keeps nothing by key, so nobody needs a list of the views that it met.
    pub ignores_keys: bool,
    /// Its result is a network, which it can hand in.
    pub has_network: bool,
    /// It learns by a table, or by a network if the match finds that states seldom repeat. The other
    /// fields are those of its table: see [`Profile::settled`].
    pub offers_network: bool,
    /// A tick may bring more lanes than the one before.
    pub growing_lanes: bool,
    /// It does not try to predict random draws, so they need not be independent: see
    /// [`Exploring::stratified`] and [`Welcome::stratified`].
    pub stratified_chance: bool,
    /// It sets the pace, as a Gymnasium environment must. It may answer [`ActionId::HOLD`] or
    /// [`ActionId::ABANDON`] for a lane, and no actions at all to end the match.
    pub drives: bool,
    /// It learns nothing from a lane whose outcome [is no step](Outcome::is_step).
    pub skipped_lanes: bool,
    /// Present if it follows the paper's own schedule.
    pub theorem: Option<Assumptions>,
    pub opponent_access: OpponentAccess,
    pub state_access: StateAccess,
    /// Present if it is known to be slow.
    pub pace: Option<Pace>,
}

/// What an agent is shown of the lanes' whole states. Only an agent inside the server's process can
/// ask for it, and only in a game without hidden information.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum StateAccess {
    #[default]
    Never,
    Saved,
    Drawings,
}

/// The answer to a [`StateAccess`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum States<'a> {
    /// As [`Simulator::save`](crate::Simulator::save) gives them.
    Saved(&'a [u8]),
    /// One for each lane, or none if the game does not draw itself.
    Drawings(&'a [String]),
}

/// When an agent is shown the policy that the other seat plays. Only an agent inside the server's
/// process can ask for it, and only in a game with a table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum OpponentAccess {
    #[default]
    Never,
    AfterActing,
    /// The other seat then acts first, so only one seat can ask for this.
    BeforeActing,
}

impl Profile {
    /// What every built-in agent promises: it is Markov, gives its policy, and saves.
    pub fn built_in() -> Profile {
        Profile {
            markov: true,
            gives_policy: true,
            saves: true,
            skipped_lanes: true,
            ..Profile::default()
        }
    }

    /// Given whether an agent that offers a network is to learn by that.
    pub fn settled(&self, network: bool) -> Profile {
        if network && self.offers_network { self.clone().with_network() } else { self.clone() }
    }

    /// The same agent, if it learns by a network.
    pub fn with_network(self) -> Profile {
        Profile {
            wants_features: true,
            ignores_keys: true,
            has_network: true,
            stratified_chance: false,
            ..self
        }
    }
}

/// What an agent is told before a match.
#[derive(Clone, Debug, PartialEq)]
pub struct Welcome {
    pub game: Info,
    pub seat: Seat,
    /// The lanes of every tick or, with [`Profile::growing_lanes`], the most.
    pub lanes: usize,
    /// The agent's own seed.
    pub seed: u64,
    /// The opponent's actions will not be sent.
    pub blind: bool,
    /// Both agents said [`Profile::stratified_chance`], so neither tries to predict the other's draws.
    pub stratified: bool,
    /// The answer to [`Profile::offers_network`].
    pub network: bool,
    /// The answer to [`Profile::theorem`].
    pub theorem: Option<AgreedConstants>,
}

/// What an agent sees before it acts.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Tick<'a> {
    /// What came of the previous tick's actions. Without it every lane begins an episode, and
    /// any actions that the agent still remembers were never played.
    pub feedback: Option<Feedback<'a>>,
    /// The agent's view of every lane. A lane beyond those of the feedback is new, and begins an
    /// episode.
    pub now: &'a Observations,
    /// The match ends here: this tick delivers feedback, and its actions are not played.
    pub last: bool,
}

/// What came of one step in every lane.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Feedback<'a> {
    /// The agent's own reward.
    pub rewards: &'a [f64],
    /// A lane that continued is now in the step's successor, and one that was held is where it was.
    /// Any other begins a new episode.
    pub outcomes: &'a [Outcome],
    /// The opponent's actions; empty in blind play.
    pub opponent: &'a [ActionId],
    /// The true successors of the truncated lanes, in the order of the lanes.
    pub cut: &'a Observations,
}

impl Feedback<'_> {
    /// The number of lanes that played a step, which is all unless the other seat drives.
    #[inline]
    pub fn steps(&self) -> usize {
        // Without an early exit, the usual case is one vectorized pass.
        match self.outcomes.iter().fold(true, |all, outcome| all & outcome.is_step()) {
            true => self.outcomes.len(),
            false => self.outcomes.iter().filter(|outcome| outcome.is_step()).count(),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PolicyKind {
    /// The policy that the latest actions were drawn from, exploration included.
    Played,
    /// What the agent would hand in if the match ended now.
    Result,
}

/// An agent's answer about its policy.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct PolicyAnswer {
    /// For each view in turn, the probabilities of its legal actions in ascending order of id.
    pub probabilities: Vec<f64>,
    /// Anything else that the agent wants logged, such as a fitting error.
    pub figures: BTreeMap<String, f64>,
}

impl From<Vec<f64>> for PolicyAnswer {
    fn from(probabilities: Vec<f64>) -> PolicyAnswer {
        PolicyAnswer { probabilities, figures: BTreeMap::new() }
    }
}
