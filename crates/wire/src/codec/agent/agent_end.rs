//! An agent's end of its stream: it reads requests, and writes replies.

use std::mem::take;

use sparring_core::simulator::Outcome;
use sparring_core::{
    ActionId, Blob, Feedback, Info, Observations, PolicyAnswer, PolicyKind, Profile, Reply,
    Request, Seat, Tick, Welcome,
};

use super::rewards::RewardCodec;
use super::unpack_terms;
use crate::codec::Malformed;
use crate::codec::columns::{
    ColumnWriter, ZeroEnd, count_truncated, pack, unpack, unpack_features, unpack_into,
    unpack_outcomes, unpack_words, widen_actions,
};
use crate::codec::common::{Pieces, split_blob};
use crate::proto::agent_message::Kind as FromAgent;
use crate::proto::server_message::Kind as ToAgent;
use crate::proto::{self, fetch, policy_query};

/// It holds the columns of the latest request. Their widths come from the welcome.
#[derive(Default)]
pub struct AgentCodec {
    wants_features: bool,
    blind: bool,
    /// The server reads actions of 1 byte.
    compact: bool,
    now: Observations,
    cut: Observations,
    rewards: Vec<f64>,
    outcomes: Vec<Outcome>,
    opponent: Vec<ActionId>,
    actions: Vec<ActionId>,
    action_writer: ColumnWriter,
    reward_codec: RewardCodec,
    pieces: Pieces,
}

impl AgentCodec {
    pub fn new(profile: &Profile) -> AgentCodec {
        AgentCodec { wants_features: profile.wants_features, ..AgentCodec::default() }
    }

    /// The request that a message completes, if it does.
    pub fn unpack(
        &mut self,
        message: proto::ServerMessage,
    ) -> Result<Option<Request<'_>>, Malformed> {
        let Some(kind) = message.kind else { return Ok(None) };
        Ok(Some(match kind {
            ToAgent::Welcome(welcome) => Request::Welcome(self.welcome(welcome)?),
            ToAgent::Observe(observe) => {
                let buffer = take(&mut self.actions);
                Request::Act(self.tick(observe)?, buffer)
            }
            ToAgent::PolicyQuery(query) => {
                let kind = match query.kind() {
                    policy_query::Kind::Played => PolicyKind::Played,
                    policy_query::Kind::Result => PolicyKind::Result,
                };
                unpack_views(query.states, &mut self.now)?;
                Request::Policy(kind, &self.now)
            }
            ToAgent::Fetch(fetch) => Request::Fetch(match fetch.what() {
                fetch::What::State => Blob::State,
                fetch::What::Network => Blob::Network,
            }),
            ToAgent::StateNames(proto::StateNames { keys, names }) => {
                let keys = unpack("keys", &keys, Some(names.len()))?;
                Request::Names(keys.into_iter().zip(names).collect())
            }
            ToAgent::Restore(piece) => {
                return Ok(self.pieces.add(piece)?.map(|blob| Request::Restore(blob.into_vec())));
            }
            ToAgent::Finish(proto::Finish { steps, interrupted }) => {
                Request::Finish { steps, interrupted }
            }
        }))
    }

    /// The pieces of a blob are read only as they are taken.
    pub fn pack(&mut self, reply: Reply) -> impl Iterator<Item = FromAgent> + use<> {
        let (mut message, mut pieces) = (None, None);
        match reply {
            Reply::Act(actions) => {
                let act = proto::Act {
                    actions: self.action_writer.write_actions(&actions, self.compact),
                };
                (message, self.actions) = (Some(FromAgent::Act(act)), actions);
            }
            Reply::Policy(PolicyAnswer { probabilities, figures }) => {
                let probabilities = pack(probabilities);
                message = Some(FromAgent::Policy(proto::PolicyAnswer { probabilities, figures }));
            }
            Reply::Blob(blob) => pieces = Some(split_blob(blob).map(FromAgent::Piece)),
        }
        message.into_iter().chain(pieces.into_iter().flatten())
    }

    fn welcome(&mut self, welcome: proto::Welcome) -> Result<Welcome, Malformed> {
        let proto::Welcome { game, seat, lanes, seed, blind, stratified, network, terms, compact } =
            welcome;
        let game = Info::from(game.unwrap_or_default());
        if !game.shapes_fit() {
            return Err(Malformed("the shapes do not fit the features".to_owned()));
        }
        let seat = Seat::try_from(seat).map_err(Malformed)?;
        let features = if self.wants_features || network { game.features } else { 0 };
        self.now.reset(game.actions[seat].len(), features);
        (self.cut, self.blind, self.compact) = (self.now.clone(), blind, compact);
        let theorem = unpack_terms(&terms, seat);
        Ok(Welcome { game, seat, lanes: lanes as usize, seed, blind, stratified, network, theorem })
    }

    fn tick(&mut self, observe: proto::Observe) -> Result<Tick<'_>, Malformed> {
        let AgentCodec { blind, now, cut, rewards, outcomes, opponent, reward_codec, .. } = self;
        unpack_views(observe.now, now)?;
        let Some(given) = observe.feedback else {
            return Ok(Tick { feedback: None, now, last: observe.last });
        };
        let lanes = given.outcomes.len().min(now.len());
        unpack_outcomes(&given.outcomes, lanes, outcomes)?;
        reward_codec.read([&given.rewards, &given.rewarded], lanes, rewards)?;
        match if *blind { 0 } else { lanes } {
            count if count == given.opponent.len() => widen_actions(&given.opponent, opponent),
            count => unpack_into("opponent", &given.opponent, Some(count), opponent)?,
        }
        unpack_views(given.cut, cut)?;
        if cut.len() != count_truncated(outcomes) {
            return Err(Malformed("`cut` has not one row for each truncated lane".to_owned()));
        }
        let feedback = Some(Feedback { rewards, outcomes, opponent, cut });
        Ok(Tick { feedback, now, last: observe.last })
    }
}

/// Overwrites the rows of `out`. A message that is absent has none.
fn unpack_views(
    message: Option<proto::Observations>,
    out: &mut Observations,
) -> Result<(), Malformed> {
    let proto::Observations { keys, legal, features, feature_bits, shared_legal } =
        message.unwrap_or_default();
    let masks = if shared_legal > 0 { 1 } else { legal.len() / out.mask_len.max(1) };
    let rows = masks.max(shared_legal as usize);
    unpack_words("keys", &keys, rows, ZeroEnd::High, &mut out.keys)?;
    unpack_into("legal", &legal, Some(masks * out.mask_len), &mut out.legal)?;
    while let missing @ 1.. = rows * out.mask_len - out.legal.len() {
        out.legal.extend_from_within(..missing.min(out.legal.len()));
    }
    unpack_features(
        "features",
        [&features, &feature_bits],
        rows * out.feature_len,
        &mut out.features,
    )
}
