//! What a match says to an agent, and what it asks of it.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use sparring_game::simulator::Outcome;
use sparring_game::{ActionId, Info, Observations, Seat, StateKey};

/// A player. It is made from a [`Welcome`], and then sees one [`Tick`] after another.
///
/// A *round* is one tick: the policy may change between ticks, and is frozen within one.
pub trait Agent: Send {
    /// Learns from the tick's feedback, and then chooses a legal action in every lane.
    fn act(&mut self, tick: &Tick) -> Result<Vec<ActionId>, AgentError>;

    /// The agent's policy in some states, which it need not have met; `None` declines. Asking
    /// must not change what the agent does later.
    fn policy(&mut self, kind: PolicyKind, states: &Observations) -> Option<Answer>;

    /// All that the agent has come to know, between two ticks, its generator included.
    fn save(&self) -> Result<Vec<u8>, AgentError>;

    /// Makes a new agent into the one that was saved.
    fn restore(&mut self, saved: &[u8]) -> Result<(), AgentError>;

    /// Told before a state is first shown, if the profile says [`Profile::wants_names`].
    fn name_state(&mut self, _key: StateKey, _name: &str) -> Result<(), AgentError> {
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

impl From<postcard::Error> for AgentError {
    fn from(error: postcard::Error) -> AgentError {
        AgentError(format!("the agent's saved state can't be used: {error}"))
    }
}

/// What an agent says of itself before a match.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Profile {
    /// What the agent is; for our own, the spec that made it.
    pub name: String,
    /// Its policy depends on the state alone, so its episodes may be cut short or begin anywhere.
    pub markov: bool,
    /// It answers questions about its policy.
    pub gives_policy: bool,
    /// It answers with its state, and can continue from it.
    pub saves: bool,
    pub wants_features: bool,
    pub wants_names: bool,
    /// It keeps nothing by state key, so nobody needs a list of the states that it met.
    pub ignores_keys: bool,
    /// Its result is a network, which it can hand in.
    pub has_network: bool,
}

impl Profile {
    /// What every built-in agent promises: it is Markov, gives its policy, and saves.
    pub fn built_in() -> Profile {
        Profile { markov: true, gives_policy: true, saves: true, ..Profile::default() }
    }
}

/// What an agent is told before a match.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Welcome {
    pub game: Info,
    pub seat: Seat,
    pub lanes: usize,
    /// The agent's own seed.
    pub seed: u64,
    /// The opponent's actions will not be sent.
    pub blind: bool,
    /// Named constants on which the two agents must agree.
    pub terms: BTreeMap<String, f64>,
}

/// What an agent sees before it acts.
#[derive(Clone, Debug, PartialEq)]
pub struct Tick {
    /// What came of the previous tick's actions. Without it every lane begins an episode, and
    /// any actions that the agent still remembers were never played.
    pub feedback: Option<Feedback>,
    /// The state of every lane.
    pub now: Arc<Observations>,
    /// The match ends here: this tick delivers feedback, and its actions are not played.
    pub last: bool,
}

/// What came of one step in every lane.
#[derive(Clone, Debug, PartialEq)]
pub struct Feedback {
    /// The agent's own reward.
    pub rewards: Vec<f64>,
    /// A lane that continued is now in the step's successor. Any other begins a new episode.
    pub outcomes: Vec<Outcome>,
    /// The opponent's actions; empty in blind play.
    pub opponent: Vec<ActionId>,
    /// The true successors of the truncated lanes, in the order of the lanes.
    pub cut: Arc<Observations>,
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
pub struct Answer {
    /// For each state in turn, the probabilities of its legal actions in ascending order of id.
    pub probabilities: Vec<f64>,
    /// Anything else that the agent wants logged, such as a fitting error.
    pub figures: BTreeMap<String, f64>,
}

impl From<Vec<f64>> for Answer {
    fn from(probabilities: Vec<f64>) -> Answer {
        Answer { probabilities, figures: BTreeMap::new() }
    }
}
