//! The server's end of an agent's stream: it writes requests, and reads replies.

use std::mem::take;

use sparring_core::{
    ActionId, Blob, FaultKind, Observations, PolicyAnswer, PolicyKind, Reply, Request, Tick,
    Welcome,
};

use super::pack_terms;
use super::rewards::RewardCodec;
use crate::codec::columns::{ColumnWriter, ZeroEnd, unpack, unpack_into, widen_actions};
use crate::codec::common::{Pieces, split_blob, split_names};
use crate::codec::one_line;
use crate::proto::agent_message::Kind as FromAgent;
use crate::proto::server_message::Kind as ToAgent;
use crate::proto::{self, fetch, policy_query};

#[derive(Default)]
pub struct ServerCodec {
    reads: Reads,
    writers: TickWriters,
    /// The buffer that came with the latest tick.
    actions: Vec<ActionId>,
    /// And its number of lanes.
    lanes: usize,
    pieces: Pieces,
}

/// The shorter forms of columns that the agent can read.
#[derive(Clone, Copy, Default)]
struct Reads {
    narrow: bool,
    packed: bool,
    compact: bool,
}

/// One for each column of a tick.
#[derive(Default)]
struct TickWriters {
    rewards: RewardCodec,
    outcomes: ColumnWriter,
    opponent: ColumnWriter,
    cut: ViewWriters,
    now: ViewWriters,
}

#[derive(Default)]
struct ViewWriters {
    keys: ColumnWriter,
    legal: ColumnWriter,
    features: ColumnWriter,
}

impl ViewWriters {
    fn write(
        &mut self,
        views: &Observations,
        Reads { narrow, packed, compact }: Reads,
    ) -> proto::Observations {
        let bits = packed.then(|| self.features.write_bits(&views.features)).flatten();
        let (legal, mask_len) = (&views.legal[..], views.mask_len);
        let is_shared =
            compact && views.len() > 1 && legal[mask_len..] == legal[..legal.len() - mask_len];
        proto::Observations {
            keys: self.keys.write_words(&views.keys, narrow.then_some(ZeroEnd::High)),
            legal: self.legal.write(if is_shared { &legal[..mask_len] } else { legal }),
            shared_legal: if is_shared { views.len() as u32 } else { 0 },
            features: self.features.write(if bits.is_some() { &[] } else { &views.features }),
            feature_bits: bits.unwrap_or_default(),
        }
    }
}

impl ServerCodec {
    pub fn new(hello: &proto::Hello) -> ServerCodec {
        ServerCodec {
            reads: Reads { narrow: hello.narrow, packed: hello.packed, compact: hello.compact },
            ..ServerCodec::default()
        }
    }

    pub fn pack(&mut self, request: Request) -> Vec<ToAgent> {
        vec![match request {
            Request::Act(tick, buffer) => {
                (self.actions, self.lanes) = (buffer, tick.now.len());
                ToAgent::Observe(self.pack_tick(tick))
            }
            Request::Policy(kind, views) => {
                let kind = match kind {
                    PolicyKind::Played => policy_query::Kind::Played,
                    PolicyKind::Result => policy_query::Kind::Result,
                };
                let states = Some(self.writers.now.write(views, self.reads));
                ToAgent::PolicyQuery(proto::PolicyQuery { kind: kind.into(), states })
            }
            Request::Fetch(blob) => {
                let what = match blob {
                    Blob::State => fetch::What::State,
                    Blob::Network => fetch::What::Network,
                };
                ToAgent::Fetch(proto::Fetch { what: what.into() })
            }
            Request::Welcome(Welcome {
                game,
                seat,
                lanes,
                seed,
                blind,
                stratified,
                network,
                theorem,
            }) => {
                let terms = theorem.map(|agreed| pack_terms(agreed, seat)).unwrap_or_default();
                let (game, seat, lanes) = (Some(game.into()), seat.number(), lanes as u32);
                ToAgent::Welcome(proto::Welcome {
                    game,
                    seat,
                    lanes,
                    seed,
                    blind,
                    stratified,
                    network,
                    terms,
                    compact: self.reads.compact,
                })
            }
            Request::Finish { steps, interrupted } => {
                ToAgent::Finish(proto::Finish { steps, interrupted })
            }
            Request::Restore(state) => return split_blob(state).map(ToAgent::Restore).collect(),
            Request::Names(names) => {
                return split_names(names).into_iter().map(ToAgent::StateNames).collect();
            }
            // One seat's policy never goes to the other's process.
            Request::OpponentPolicy(_) | Request::States(_) => return Vec::new(),
        }]
    }

    fn pack_tick(&mut self, Tick { feedback, now, last }: Tick) -> proto::Observe {
        let (writers, reads) = (&mut self.writers, self.reads);
        let feedback = feedback.map(|feedback| {
            let [rewards, rewarded] =
                writers.rewards.write(feedback.rewards, reads.narrow, reads.compact);
            proto::Feedback {
                rewards,
                rewarded,
                outcomes: writers.outcomes.write(feedback.outcomes),
                opponent: writers.opponent.write_actions(feedback.opponent, reads.compact),
                cut: Some(writers.cut.write(feedback.cut, reads)),
            }
        });
        proto::Observe { feedback, now: Some(writers.now.write(now, reads)), last }
    }

    /// The reply that a message completes, if it does.
    pub fn unpack(&mut self, message: proto::AgentMessage) -> Result<Option<Reply>, FaultKind> {
        let malformed = |what: &str| Err(FaultKind::Malformed(what.to_owned()));
        Ok(match message.kind {
            Some(FromAgent::Act(act)) => {
                match self.reads.compact && act.actions.len() == self.lanes {
                    true => widen_actions(&act.actions, &mut self.actions),
                    false => unpack_into("actions", &act.actions, None, &mut self.actions)?,
                }
                Some(Reply::Act(take(&mut self.actions)))
            }
            Some(FromAgent::Policy(proto::PolicyAnswer { probabilities, figures })) => {
                let unfit = |name: &String| name.len() > 256 || name.contains(char::is_control);
                if figures.keys().any(unfit) {
                    return malformed("a figure's name has over 256 bytes, or a control character");
                }
                let probabilities = unpack("probabilities", &probabilities, None)?;
                Some(Reply::Policy(PolicyAnswer { probabilities, figures }))
            }
            Some(FromAgent::Piece(piece)) => self.pieces.add(piece)?.map(Reply::Blob),
            Some(FromAgent::Failure(reason)) => return Err(FaultKind::Failed(one_line(&reason))),
            Some(FromAgent::Hello(_)) => return malformed("a second Hello"),
            None => return malformed("an AgentMessage of no known kind"),
        })
    }
}
