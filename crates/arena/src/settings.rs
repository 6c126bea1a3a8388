//! What the caller chooses for a match, apart from the game and the agents.

use std::time::Duration;

use sparring_core::{MAX_LANES, Pace};

use crate::Deal;

#[derive(Clone, Copy, Debug)]
pub struct MatchSettings {
    /// The total, which rounds up to whole ticks. Nothing but the end depends on it.
    pub steps: u64,
    /// The match ends once these games are over, however many steps are left.
    pub deal: Option<Deal>,
    pub lanes: Lanes,
    pub seed: u64,
    /// Agents are not told each other's actions.
    pub blind: bool,
    /// Episodes may be cut short and begin anywhere, and chance be stratified, if both agents allow that.
    pub exploring: bool,
    /// Workers simulate the game, so an exploring start costs steps of random play.
    pub live: bool,
    /// By seat: an agent that offers a network is to learn by that. See [`Repetition`](crate::Repetition).
    pub networks: [bool; 2],
    /// How long a peer may take over one answer.
    pub deadline: Duration,
    /// By seat: if the agent proves slower than this in the first ticks, the match fails at once with
    /// [`Outpaced`](sparring_core::FaultKind::Outpaced), so that it can begin anew with fewer lanes.
    pub trial: [Option<Pace>; 2],
    /// In a game without a table, the match stops once it has seen more views than this.
    pub max_views: usize,
    pub queries: Queries,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lanes {
    Exactly(usize),
    /// As many as suit the game and the agents, up to this number.
    AtMost(usize),
    /// The same, but they begin few and grow, if both agents allow that. If not, a short run gets
    /// fewer. Only a simulator in this process can add lanes.
    Growing(usize),
}

/// What a match asks of its agents beside actions. An agent is asked only for what it offers.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Queries {
    /// By seat: the policy that it would hand in, at each evaluation point and at the end.
    pub results: [bool; 2],
    /// Their networks, at the end.
    pub networks: bool,
    /// Their states, for checkpoints. There is then one at the end, too.
    pub checkpoints: bool,
    pub rounds: RoundQueries,
    /// In a game without a table, the match pauses at some evaluation points with the agents' whole
    /// results, and lends out its simulator. It then asks for results and networks there too.
    pub pauses: bool,
    /// For showing an episode: the name of every view, and a drawing with each recorded step.
    pub drawings: bool,
}

/// What to record of each round. A round is one tick.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct RoundQueries {
    /// The share of rounds, drawn at random, whose played policies are recorded. Early rounds, in
    /// which agents change fastest, are drawn more often. It needs a table.
    pub policies: f64,
    /// Whether every step is recorded.
    pub steps: bool,
}

impl MatchSettings {
    /// A match that records every step of whole episodes, in up to so many lanes, and asks nothing else.
    pub fn whole_episodes(steps: u64, lanes: usize) -> MatchSettings {
        let rounds = RoundQueries { steps: true, ..RoundQueries::default() };
        MatchSettings {
            lanes: Lanes::AtMost(lanes),
            exploring: false,
            queries: Queries { rounds, ..Queries::default() },
            ..MatchSettings::new(steps)
        }
    }

    /// A match that plays these games in up to so many lanes, and asks nothing else.
    pub fn games(deal: Deal, lanes: usize) -> MatchSettings {
        let (deal, queries) = (Some(deal), Queries::default());
        // No game outlasts its horizon, so this only has to be more than any match can play.
        MatchSettings { deal, queries, ..MatchSettings::whole_episodes(u64::MAX / 2, lanes) }
    }

    /// A match of that many steps which asks for the results, and has no deadline or limit.
    pub fn new(steps: u64) -> MatchSettings {
        MatchSettings {
            steps,
            deal: None,
            lanes: Lanes::Growing(MAX_LANES),
            seed: 0,
            blind: false,
            exploring: true,
            live: false,
            networks: [false; 2],
            deadline: Duration::MAX,
            trial: [None; 2],
            max_views: usize::MAX,
            queries: Queries { results: [true; 2], networks: true, ..Queries::default() },
        }
    }
}
