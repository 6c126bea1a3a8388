use prost::Message;
use sparring_core::simulator::Outcome;
use sparring_core::{
    ActionId, Blob, Feedback, Info, MESSAGE_LIMIT, Observations, PolicyKind, Reply, Request, Tick,
    ViewKey, Welcome,
};

use super::*;
use crate::codec::Malformed;

fn welcome() -> Welcome {
    let game = Info::new("game", 0.9, [9, 2].map(|n| (0..n).map(|a| a.to_string()).collect()), 2);
    let theorem =
        AgreedConstants { coupling: 0.1, margin: 0.2, largest_reward: 3.0, discount: 0.9 };
    Welcome {
        game,
        seat: Seat::One,
        lanes: 2,
        seed: 7,
        blind: false,
        stratified: true,
        network: false,
        theorem: Some(theorem),
    }
}

fn views(keys: &[u64]) -> Observations {
    let mut views = Observations::new(9, 2);
    for &key in keys {
        views.push(ViewKey(key), [ActionId(1), ActionId(8)]).fill(key as f32);
    }
    views
}

fn tick<'a>(now: &'a Observations, cut: &'a Observations) -> Request<'a> {
    let feedback = Feedback {
        rewards: &[0.1, -2.0],
        outcomes: &[Outcome::Truncated, Outcome::Ended],
        opponent: &[ActionId(1), ActionId(0)],
        cut,
    };
    Request::Act(Tick { feedback: Some(feedback), now, last: false }, Vec::new())
}

/// Sends a welcome and then the request, and gives `read` what the agent makes of the latter.
fn send(request: Request, short: bool, mut read: impl FnMut(Request)) -> Result<(), Malformed> {
    let mut server =
        ServerCodec::new(&proto::Hello { narrow: short, compact: short, ..Default::default() });
    let mut agent = AgentCodec::new(&Profile { wants_features: true, ..Profile::default() });
    let messages = [server.pack(Request::Welcome(welcome())), server.pack(request)].concat();
    for (position, kind) in messages.into_iter().enumerate() {
        let bytes = proto::ServerMessage { kind: Some(kind) }.encode_to_vec();
        assert!(bytes.len() <= MESSAGE_LIMIT);
        let request = agent.unpack(Message::decode(&bytes[..]).unwrap())?;
        request.filter(|_| position > 0).into_iter().for_each(&mut read);
    }
    Ok(())
}

#[test]
fn requests_cross_the_wire_unchanged() {
    let (now, cut) = (views(&[u64::MAX, 3]), views(&[5]));
    for request in [
        Request::Welcome(welcome()),
        tick(&now, &cut),
        Request::Policy(PolicyKind::Result, &views(&[1, 2, 3])),
        Request::Fetch(Blob::Network),
        Request::Restore(Vec::new()),
        Request::Restore(b"larger than a message".repeat(250_000)),
        Request::Names(vec![(ViewKey(4), "four".into())]),
        Request::Finish { steps: 12, interrupted: true },
    ] {
        for short in [false, true] {
            let mut same = Vec::new();
            send(request.clone(), short, |read| same.push(read == request)).unwrap();
            assert_eq!(same, [true]);
        }
    }
}

#[test]
fn masks_that_differ_and_large_actions_survive_a_compact_tick() {
    let (mut now, cut) = (views(&[1]), views(&[]));
    now.push(ViewKey(2), [ActionId(1)]);
    for actions in [[3, 255], [3, 256]].map(|ids| ids.map(ActionId)) {
        let outcomes = &[Outcome::Continued; 2];
        let feedback =
            Some(Feedback { rewards: &[0.0; 2], outcomes, opponent: &actions, cut: &cut });
        let request = Request::Act(Tick { feedback, now: &now, last: false }, Vec::new());
        let mut server = ServerCodec::new(&proto::Hello { compact: true, ..Default::default() });
        let mut agent = AgentCodec::new(&Profile { wants_features: true, ..Profile::default() });
        for request in [Request::Welcome(welcome()), request] {
            let kind = server.pack(request.clone()).pop();
            assert_eq!(agent.unpack(proto::ServerMessage { kind }).unwrap(), Some(request));
        }
        let kind = agent.pack(Reply::Act(actions.into())).next();
        let reply = server.unpack(proto::AgentMessage { kind }).unwrap();
        assert!(matches!(reply, Some(Reply::Act(read)) if read == actions));
    }
}

#[test]
fn the_theorems_assumptions_travel_in_the_hello_whatever_the_name() {
    let derived = Coupling::Derived { iota: 0.01, zeta: 2.0, imbalanced: true };
    for coupling in [Coupling::Given(0.25), derived] {
        let theorem = Some(Assumptions { lambda: 0.5, coupling });
        let profile = Profile { name: "anything".into(), theorem, ..Profile::built_in() };
        let hello = pack_hello(Seat::Two, &Token::generate().unwrap(), &profile);
        assert_eq!(unpack_hello(&hello), profile);
    }
}

#[test]
fn many_names_are_split_over_messages() {
    let names: Vec<_> = (0..5000).map(|key| (ViewKey(key), "x".repeat(1000))).collect();
    let mut received = Vec::new();
    let keep = |request: Request| match request {
        Request::Names(names) => received.extend(names),
        other => panic!("{other:?}"),
    };
    send(Request::Names(names.clone()), true, keep).unwrap();
    assert_eq!(received, names);
}

#[test]
fn a_column_of_the_wrong_length_is_named() {
    let mut long = views(&[1, 3]);
    long.legal.push(0);
    let error = send(tick(&long, &views(&[5])), false, |_| {}).unwrap_err();
    assert_eq!(error.0, "`legal` has 5 bytes, where 4 were due");
}

#[test]
fn the_other_seats_policy_has_no_form_on_the_wire() {
    assert_eq!(ServerCodec::default().pack(Request::OpponentPolicy(&[1.0])), []);
}
