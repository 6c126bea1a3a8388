//! The messages of `agent.proto`.

use sparring_arena::{Blob, FaultKind, Reply, Request};
use sparring_game::{ActionId, Info, Observations, Seat};
use sparring_learn::{Answer, Feedback, PolicyKind, Profile, Tick, Welcome};

use super::Malformed;
use super::common::*;
use super::narrow::{self, Spare, widen};
use crate::Token;
use crate::proto::agent_message::Kind as FromAgent;
use crate::proto::server_message::Kind as ToAgent;
use crate::proto::{self, fetch, policy_query};

/// An agent's name is cut to this many characters, since it goes into logs and reports.
const NAME_LIMIT: usize = 1000;

pub fn pack_hello(seat: Seat, token: &Token, profile: &Profile) -> proto::Hello {
    proto::Hello {
        seat: seat.number(),
        token: token.reveal().to_owned(),
        name: profile.name.clone(),
        markov: profile.markov,
        gives_policy: profile.gives_policy,
        saves: profile.saves,
        wants_features: profile.wants_features,
        wants_names: profile.wants_names,
        ignores_keys: profile.ignores_keys,
        has_network: profile.has_network,
        narrow: true,
    }
}

pub fn unpack_hello(hello: &proto::Hello) -> Profile {
    Profile {
        name: hello.name.chars().filter(|c| !c.is_control()).take(NAME_LIMIT).collect(),
        markov: hello.markov,
        gives_policy: hello.gives_policy,
        saves: hello.saves,
        wants_features: hello.wants_features,
        wants_names: hello.wants_names,
        ignores_keys: hello.ignores_keys,
        has_network: hello.has_network,
    }
}

/// `narrow` is as in the agent's hello.
pub fn pack_request(request: Request, narrow: bool) -> Vec<ToAgent> {
    let states = |states: &Observations| {
        let Observations { keys, legal, features, .. } = states;
        let keys = if narrow { narrow::narrow(keys, Spare::High) } else { pack(keys.clone()) };
        Some(proto::Observations {
            keys,
            legal: pack(legal.clone()),
            features: pack(features.clone()),
        })
    };
    let rewards = |own: Vec<_>| if narrow { narrow::narrow(&own, Spare::Low) } else { pack(own) };
    vec![match request {
        Request::Observe(Tick { feedback, now, last }) => {
            let feedback = feedback.map(|feedback| proto::Feedback {
                rewards: rewards(feedback.rewards),
                outcomes: pack(feedback.outcomes),
                opponent: pack(feedback.opponent),
                cut: states(&feedback.cut),
            });
            ToAgent::Observe(proto::Observe { feedback, now: states(&now), last })
        }
        Request::Policy(kind, asked) => {
            let kind = match kind {
                PolicyKind::Played => policy_query::Kind::Played,
                PolicyKind::Result => policy_query::Kind::Result,
            };
            ToAgent::PolicyQuery(proto::PolicyQuery { kind: kind.into(), states: states(&asked) })
        }
        Request::Fetch(blob) => {
            let what = if blob == Blob::State { fetch::What::State } else { fetch::What::Network };
            ToAgent::Fetch(proto::Fetch { what: what.into() })
        }
        Request::Welcome(Welcome { game, seat, lanes, seed, blind, terms }) => {
            let (game, seat, lanes) = (Some(game.into()), seat.number(), lanes as u32);
            ToAgent::Welcome(proto::Welcome { game, seat, lanes, seed, blind, terms })
        }
        Request::Finish { steps, interrupted } => {
            ToAgent::Finish(proto::Finish { steps, interrupted })
        }
        Request::Restore(state) => return split_blob(state).map(ToAgent::Restore).collect(),
        Request::Names(names) => {
            return split_names(names).into_iter().map(ToAgent::StateNames).collect();
        }
        // One seat's policy never goes to the other's process.
        Request::Opponent(_) => return Vec::new(),
    }]
}

pub fn pack_reply(reply: Reply) -> Vec<FromAgent> {
    match reply {
        Reply::Act(actions) => vec![FromAgent::Act(proto::Act { actions: pack(actions) })],
        Reply::Policy(Answer { probabilities, figures }) => {
            let probabilities = pack(probabilities);
            vec![FromAgent::Policy(proto::PolicyAnswer { probabilities, figures })]
        }
        Reply::Blob(blob) => split_blob(blob).map(FromAgent::Piece).collect(),
    }
}

/// The reply that a message completes, if it does.
pub fn unpack_reply(
    message: proto::AgentMessage,
    pieces: &mut Pieces,
) -> Result<Option<Reply>, FaultKind> {
    let malformed = |what: &str| Err(FaultKind::Malformed(what.to_owned()));
    Ok(match message.kind {
        Some(FromAgent::Act(act)) => Some(Reply::Act(unpack("actions", &act.actions)?)),
        Some(FromAgent::Policy(proto::PolicyAnswer { probabilities, figures })) => {
            let probabilities = unpack("probabilities", &probabilities)?;
            Some(Reply::Policy(Answer { probabilities, figures }))
        }
        Some(FromAgent::Piece(piece)) => pieces.add(piece)?.map(Reply::Blob),
        Some(FromAgent::Failure(reason)) => return Err(FaultKind::Failed(reason)),
        Some(FromAgent::Hello(_)) => return malformed("a second Hello"),
        None => return malformed("an AgentMessage of no known kind"),
    })
}

/// Reads the server's messages, whose columns have the widths that the welcome gave.
#[derive(Default)]
pub struct RequestReader {
    wants_features: bool,
    shape: Observations,
    lanes: usize,
    blind: bool,
    pieces: Pieces,
}

impl RequestReader {
    pub fn new(profile: &Profile) -> RequestReader {
        RequestReader { wants_features: profile.wants_features, ..RequestReader::default() }
    }

    /// The request that a message completes, if it does.
    pub fn unpack(&mut self, message: proto::ServerMessage) -> Result<Option<Request>, Malformed> {
        let Some(kind) = message.kind else { return Ok(None) };
        Ok(Some(match kind {
            ToAgent::Welcome(welcome) => Request::Welcome(self.welcome(welcome)?),
            ToAgent::Observe(observe) => Request::Observe(Tick {
                feedback: observe.feedback.map(|feedback| self.feedback(feedback)).transpose()?,
                now: self.states(observe.now, self.lanes)?.into(),
                last: observe.last,
            }),
            ToAgent::PolicyQuery(query) => {
                let kind = match query.kind() {
                    policy_query::Kind::Played => PolicyKind::Played,
                    policy_query::Kind::Result => PolicyKind::Result,
                };
                let masks = query.states.as_ref().map_or(0, |states| states.legal.len());
                Request::Policy(
                    kind,
                    self.states(query.states, masks / self.shape.mask_len.max(1))?,
                )
            }
            ToAgent::Fetch(fetch) => Request::Fetch(match fetch.what() {
                fetch::What::State => Blob::State,
                fetch::What::Network => Blob::Network,
            }),
            ToAgent::StateNames(proto::StateNames { keys, names }) => {
                let keys = unpack_exactly("keys", &keys, names.len())?;
                Request::Names(keys.into_iter().zip(names).collect())
            }
            ToAgent::Restore(piece) => return Ok(self.pieces.add(piece)?.map(Request::Restore)),
            ToAgent::Finish(proto::Finish { steps, interrupted }) => {
                Request::Finish { steps, interrupted }
            }
        }))
    }

    fn welcome(&mut self, welcome: proto::Welcome) -> Result<Welcome, Malformed> {
        let proto::Welcome { game, seat, lanes, seed, blind, terms } = welcome;
        let game = Info::from(game.unwrap_or_default());
        let seat = Seat::try_from(seat).map_err(Malformed)?;
        let features = if self.wants_features { game.features } else { 0 };
        self.shape = Observations::new(game.actions[seat].len(), features);
        (self.lanes, self.blind) = (lanes as usize, blind);
        Ok(Welcome { game, seat, lanes: self.lanes, seed, blind, terms })
    }

    /// A message that is absent has no rows.
    fn states(
        &self,
        message: Option<proto::Observations>,
        rows: usize,
    ) -> Result<Observations, Malformed> {
        let proto::Observations { keys, legal, features } = message.unwrap_or_default();
        let Observations { mask_len, feature_len, .. } = self.shape;
        Ok(Observations {
            keys: widen("keys", &keys, rows, Spare::High)?,
            legal: unpack_exactly("legal", &legal, rows * mask_len)?,
            features: unpack_exactly("features", &features, rows * feature_len)?,
            mask_len,
            feature_len,
        })
    }

    fn feedback(&self, feedback: proto::Feedback) -> Result<Feedback, Malformed> {
        let outcomes = unpack_outcomes(&feedback.outcomes, self.lanes)?;
        let seen = if self.blind { 0 } else { self.lanes };
        Ok(Feedback {
            rewards: widen("rewards", &feedback.rewards, self.lanes, Spare::Low)?,
            opponent: unpack_exactly::<ActionId>("opponent", &feedback.opponent, seen)?,
            cut: self.states(feedback.cut, count_truncated(&outcomes))?.into(),
            outcomes,
        })
    }
}

#[cfg(test)]
mod tests {
    use prost::Message;
    use sparring_arena::MESSAGE_LIMIT;
    use sparring_game::StateKey;
    use sparring_game::simulator::Outcome;

    use super::*;

    fn welcome() -> Welcome {
        let actions = [9, 2].map(|n| (0..n).map(|a| a.to_string()).collect());
        let game = Info { name: "game".into(), discount: 0.9, actions, features: 2 };
        Welcome { game, seat: Seat::One, lanes: 2, seed: 7, blind: false, terms: [].into() }
    }

    fn states(keys: &[u64]) -> Observations {
        let mut states = Observations::new(9, 2);
        for &key in keys {
            states.push(StateKey(key), [ActionId(1), ActionId(8)]).fill(key as f32);
        }
        states
    }

    fn tick() -> Tick {
        let feedback = Feedback {
            rewards: vec![0.1, -2.0],
            outcomes: vec![Outcome::Truncated, Outcome::Ended],
            opponent: vec![ActionId(1), ActionId(0)],
            cut: states(&[5]).into(),
        };
        Tick { feedback: Some(feedback), now: states(&[u64::MAX, 3]).into(), last: false }
    }

    /// What an agent that was welcomed reads, when the server sends these messages.
    fn across(messages: Vec<ToAgent>) -> Result<Vec<Request>, Malformed> {
        let mut reader =
            RequestReader::new(&Profile { wants_features: true, ..Profile::default() });
        let all = pack_request(Request::Welcome(welcome()), true).into_iter().chain(messages);
        let read = all.filter_map(|kind| {
            let bytes = proto::ServerMessage { kind: Some(kind) }.encode_to_vec();
            assert!(bytes.len() <= MESSAGE_LIMIT);
            reader.unpack(Message::decode(&bytes[..]).unwrap()).transpose()
        });
        read.skip(1).collect()
    }

    #[test]
    fn requests_cross_the_wire_unchanged() {
        for request in [
            Request::Welcome(welcome()),
            Request::Observe(tick()),
            Request::Policy(PolicyKind::Result, states(&[1, 2, 3])),
            Request::Fetch(Blob::Network),
            Request::Restore(Vec::new()),
            Request::Restore(b"larger than a message".repeat(250_000)),
            Request::Names(vec![(StateKey(4), "four".into())]),
            Request::Finish { steps: 12, interrupted: true },
        ] {
            for narrow in [false, true] {
                assert_eq!(
                    across(pack_request(request.clone(), narrow)),
                    Ok(vec![request.clone()])
                );
            }
        }
    }

    #[test]
    fn many_names_are_split_over_messages() {
        let names: Vec<_> = (0..5000).map(|key| (StateKey(key), "x".repeat(1000))).collect();
        let read = across(pack_request(Request::Names(names.clone()), true)).unwrap();
        let read = read.into_iter().flat_map(|request| match request {
            Request::Names(names) => names,
            other => panic!("{other:?}"),
        });
        assert!(read.eq(names));
    }

    #[test]
    fn a_column_of_the_wrong_length_is_named() {
        let mut short = tick();
        std::sync::Arc::make_mut(&mut short.now).legal.pop();
        let error = across(pack_request(Request::Observe(short), true)).unwrap_err();
        assert_eq!(error.0, "`legal` has 3 bytes, where 4 were due");
    }

    #[test]
    fn the_other_seats_policy_has_no_form_on_the_wire() {
        let policy = sparring_game::Policy { seat: Seat::Two, probabilities: vec![1.0] };
        assert_eq!(pack_request(Request::Opponent(policy.into()), true), []);
    }
}
