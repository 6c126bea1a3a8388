//! The stored form of a match between two ticks.

use serde::{Deserialize, Serialize, Serializer};
use serde_bytes::ByteBuf;
use sparring_arena::{MatchState, SeenViews};
use sparring_core::simulator::{Batch, Outcome};
use sparring_core::{ActionId, FaultKind, Observations, Seat, Spool, ViewKey};

#[derive(Clone, Serialize, Deserialize)]
pub struct SavedMatch {
    pub ticks: u64,
    /// The latest step in every lane, which the agents have not yet been told of.
    pub actions: [Vec<ActionId>; 2],
    pub rewards: Vec<f64>,
    pub outcomes: Vec<Outcome>,
    pub now: [SavedViews; 2],
    pub cut: [SavedViews; 2],
    /// In a game without a table, the views that play has reached.
    pub seen_views: [SavedViews; 2],
    /// Seat 2 has none if it shares those of seat 1.
    pub seen_names: [Vec<String>; 2],
    pub simulator: Option<ByteBuf>,
    pub agents: [Option<SavedAgent>; 2],
}

/// It is stored as a list of pieces, so that it is written without being in memory whole.
#[derive(Clone, Deserialize)]
#[serde(from = "StoredAgent")]
pub struct SavedAgent(pub Spool);

impl Serialize for SavedAgent {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        const PIECE: usize = 1 << 20;
        let starts = (0..self.0.len()).step_by(PIECE);
        serializer.collect_seq(starts.map(|start| ByteBuf::from(self.0.read(start, PIECE))))
    }
}

/// Up to version 2 of the checkpoint it was stored whole.
#[derive(Deserialize)]
#[serde(untagged)]
enum StoredAgent {
    Pieces(Vec<ByteBuf>),
    Whole(ByteBuf),
}

impl From<StoredAgent> for SavedAgent {
    fn from(stored: StoredAgent) -> SavedAgent {
        let mut spool = Spool::default();
        match stored {
            StoredAgent::Pieces(pieces) => {
                pieces.into_iter().for_each(|piece| spool.extend(&piece))
            }
            StoredAgent::Whole(whole) => spool.extend(&whole),
        }
        SavedAgent(spool)
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub struct SavedViews {
    pub keys: Vec<ViewKey>,
    #[serde(with = "serde_bytes")]
    pub masks: Vec<u8>,
    pub mask_len: usize,
    pub features: Vec<f32>,
    pub feature_len: usize,
}

impl From<Observations> for SavedViews {
    fn from(Observations { keys, legal, mask_len, features, feature_len }: Observations) -> Self {
        SavedViews { keys, masks: legal, mask_len, features, feature_len }
    }
}

impl From<SavedViews> for Observations {
    fn from(SavedViews { keys, masks, mask_len, features, feature_len }: SavedViews) -> Self {
        Observations { keys, legal: masks, mask_len, features, feature_len }
    }
}

impl From<MatchState> for SavedMatch {
    fn from(MatchState { ticks, batch, actions, seen, simulator, agents }: MatchState) -> Self {
        SavedMatch {
            ticks,
            actions,
            rewards: batch.rewards,
            outcomes: batch.outcomes,
            now: batch.now.map(Into::into),
            cut: batch.cut.map(Into::into),
            seen_views: Seat::BOTH.map(|seat| seen.views(seat).clone().into()),
            seen_names: Seat::BOTH.map(|seat| seen.own_names(seat).map(str::to_owned).collect()),
            simulator: simulator.map(Into::into),
            agents: agents.map(|saved| saved.map(SavedAgent)),
        }
    }
}

impl TryFrom<SavedMatch> for MatchState {
    type Error = FaultKind;

    fn try_from(saved: SavedMatch) -> Result<MatchState, FaultKind> {
        let (now, cut) = (saved.now.map(Into::into), saved.cut.map(Into::into));
        let (rewards, outcomes) = (saved.rewards, saved.outcomes);
        Ok(MatchState {
            ticks: saved.ticks,
            batch: Batch { rewards, outcomes, now, cut, drawings: Vec::new() },
            actions: saved.actions,
            seen: SeenViews::new(saved.seen_views.map(Into::into), saved.seen_names)?,
            simulator: saved.simulator.map(ByteBuf::into_vec),
            agents: saved.agents.map(|saved| Some(saved?.0)),
        })
    }
}
