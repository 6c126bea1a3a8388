//! The server's end of an agent's stream: it writes requests, and reads replies.

use std::mem::take;

use sparring_core::{
    ActionId, Blob, FaultKind, Observations, PolicyAnswer, PolicyKind, Reply, Request, Tick,
    Welcome,
};

use super::pack_terms;
use crate::codec::columns::{ColumnWriter, ZeroEnd, unpack, unpack_into};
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
    pieces: Pieces,
}

/// The shorter forms of columns that the agent can read.
#[derive(Clone, Copy, Default)]
struct Reads {
    narrow: bool,
    packed: bool,
}

/// One for each column of a tick.
#[derive(Default)]
struct TickWriters {
    rewards: ColumnWriter,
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
        Reads { narrow, packed }: Reads,
    ) -> proto::Observations {
        let bits = packed.then(|| self.features.write_bits(&views.features)).flatten();
        proto::Observations {
            keys: self.keys.write_words(&views.keys, narrow.then_some(ZeroEnd::High)),
            legal: self.legal.write(&views.legal),
            features: self.features.write(if bits.is_some() { &[] } else { &views.features }),
            feature_bits: bits.unwrap_or_default(),
        }
    }
}

impl ServerCodec {
    pub fn new(hello: &proto::Hello) -> ServerCodec {
        ServerCodec {
            reads: Reads { narrow: hello.narrow, packed: hello.packed },
            ..ServerCodec::default()
        }
    }

    pub fn pack(&mut self, request: Request) -> Vec<ToAgent> {
        vec![match request {
            Request::Act(tick, buffer) => {
                self.actions = buffer;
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
        let feedback = feedback.map(|feedback| proto::Feedback {
            rewards: writers
                .rewards
                .write_words(feedback.rewards, reads.narrow.then_some(ZeroEnd::Low)),
            outcomes: writers.outcomes.write(feedback.outcomes),
            opponent: writers.opponent.write(feedback.opponent),
            cut: Some(writers.cut.write(feedback.cut, reads)),
        });
        proto::Observe { feedback, now: Some(writers.now.write(now, reads)), last }
    }

    /// The reply that a message completes, if it does.
    pub fn unpack(&mut self, message: proto::AgentMessage) -> Result<Option<Reply>, FaultKind> {
        let malformed = |what: &str| Err(FaultKind::Malformed(what.to_owned()));
        Ok(match message.kind {
            Some(FromAgent::Act(act)) => {
                unpack_into("actions", &act.actions, None, &mut self.actions)?;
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
