use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sparring_core::simulator::Setup;

use super::*;

fn game() -> Info {
    let actions = [9, 2].map(|n| (0..n).map(|a| a.to_string()).collect());
    Info::new("game", 0.9, actions, 1)
}

fn share(lanes: Range<usize>) -> LaneShare {
    LaneShare::new(&game(), lanes, [true, false])
}

fn states(rows: usize) -> Option<proto::States> {
    Some(proto::States {
        keys: pack(vec![7u64; rows]),
        legal_1: [0, 1].repeat(rows).into(),
        legal_2: vec![3; rows].into(),
        features: pack(vec![0.5f32; rows]),
        ..Default::default()
    })
}

/// A step in lanes 4 and 5, of which one was truncated.
fn batch() -> proto::Batch {
    let (rewards, outcomes) = (pack(vec![1.0, -1.0]), vec![2, 1].into());
    proto::Batch { rewards, outcomes, now: states(2), cut: states(1) }
}

fn answer(request: SimulatorRequest, answers: Vec<FromWorker>) -> Result<SimulatorReply, String> {
    let (_, mut due) = share(4..6).pack(&request);
    let mut read = answers.into_iter().filter_map(|kind| {
        unpack_reply(proto::WorkerMessage { kind: Some(kind) }, Some(&mut due)).transpose()
    });
    read.next().unwrap().map_err(|fault| fault.to_string())
}

fn step(batch: proto::Batch) -> Result<SimulatorReply, String> {
    let actions = [&[ActionId(0); 6][..]; 2];
    answer(SimulatorRequest::Step(actions, 0, Box::default()), vec![FromWorker::Batch(batch)])
}

fn names(keys: &[u64], names: &[&str]) -> FromWorker {
    let names = names.iter().map(|&name| name.into()).collect();
    FromWorker::Names(proto::StateNames { keys: pack(keys.to_vec()), names })
}

#[test]
fn only_a_seat_that_asked_is_shown_features() {
    let Ok(SimulatorReply::Batch(batch)) = step(batch()) else { panic!() };
    assert_eq!(batch.now.each_ref().map(|view| view.features.len()), [2, 0]);
    assert_eq!(batch.cut[0].mask(0).actions().collect::<Vec<_>>(), [ActionId(8)]);
}

#[test]
fn with_hidden_information_seat_2_is_shown_only_its_own_columns() {
    let share = LaneShare::new(&Info { hidden_information: true, ..game() }, 0..1, [true; 2]);
    let missing = share.states("now", states(1), 1).unwrap_err();
    assert!(missing.0.starts_with("`now.keys_2` has 0 bytes"), "{missing}");
    let (keys_2, features_2) = (pack(vec![9u64]), pack(vec![2f32]));
    let given = proto::States { keys_2, features_2, ..states(1).unwrap() };
    let shown = share.states("now", Some(given), 1).unwrap();
    assert_eq!(shown.map(|views| (views.keys[0].0, views.features[0])), [(7, 0.5), (9, 2.0)]);
}

#[test]
fn each_flaw_in_a_batch_is_named() {
    let now = |states| proto::Batch { now: Some(states), ..batch() };
    let good = || states(2).unwrap();
    for (batch, flaw) in [
        (proto::Batch { rewards: pack(vec![0.0, f64::NAN]), ..batch() }, "lane 5 is NaN"),
        (proto::Batch { rewards: pack(vec![1e300, 0.0]), ..batch() }, "lane 4 is 1e300"),
        (proto::Batch { outcomes: vec![9, 0].into(), ..batch() }, "not an Outcome"),
        (proto::Batch { cut: None, ..batch() }, "`cut.keys` has 0 bytes, where 8"),
        (now(proto::States { legal_2: vec![1, 0].into(), ..good() }), "no action in row 1"),
        (now(proto::States { legal_2: vec![1, 5].into(), ..good() }), "allows 2, which is no"),
        (now(proto::States { features: pack(vec![f32::INFINITY; 2]), ..good() }), "not finite"),
    ] {
        let error = step(batch).unwrap_err();
        assert!(error.contains(flaw), "{error}");
    }
}

#[test]
fn each_flaw_in_a_game_is_named() {
    let with = |one: Vec<String>| Info { actions: [one, vec!["a".into()]], ..game() };
    let numbered = |count, width| (0..count).map(|a| format!("{a:width$}")).collect();
    for (game, flaw) in [
        (Info { discount: f64::NAN, ..game() }, "the discount NaN"),
        (Info { features: 1 << 20, ..game() }, "1048576 features"),
        (Info { name: String::new(), ..game() }, "the game has 0 bytes"),
        (with(Vec::new()), "seat 1 has 0 actions"),
        (with(numbered(65_536, 1)), "seat 1 has 65536 actions"),
        (with(numbered(1, 5000)), "an action has 5000 bytes"),
        (with(numbered(2000, 2000)), "take more than"),
        (with(vec!["up".into(); 2]), "\"up\" twice"),
    ] {
        let error = unpack_game(Some(game.into())).unwrap_err().0;
        assert!(error.contains(flaw), "{error}");
    }
}

#[test]
fn names_may_come_in_several_messages_but_must_be_those_asked_for() {
    let ask =
        |answers| answer(SimulatorRequest::Names(Seat::One, [1, 2].map(ViewKey).into()), answers);
    let whole = SimulatorReply::Names(vec!["a".into(), "b".into()]);
    assert_eq!(ask(vec![names(&[1], &["a"]), names(&[2], &["b"])]), Ok(whole));
    assert!(ask(vec![names(&[2], &["b"])]).unwrap_err().contains("other keys"));
    assert!(ask(vec![names(&[1], &["end"])]).unwrap_err().contains("\"end\""));
    assert!(ask(vec![FromWorker::Batch(batch())]).unwrap_err().contains("StateNames was due"));
}

#[test]
fn a_lane_has_its_seed_and_its_record_whoever_simulates_it() {
    let seeds = |lanes| match &share(lanes).pack(&SimulatorRequest::Start(Setup::default())).0[..] {
        [ToWorker::Start(start)] => start.seeds.to_vec(),
        other => panic!("{other:?}"),
    };
    assert_eq!([seeds(0..2), seeds(2..5)].concat(), seeds(0..5));
    assert_ne!(seeds(0..1), seeds(1..2));

    let saved = b"\x01\0\0\0a\0\0\0\0\x02\0\0\0bc".to_vec();
    let (sent, _) = share(1..3).pack(&SimulatorRequest::Restore(saved.clone()));
    let piece = |data: &[u8]| proto::Piece { data: data.to_vec().into(), more: false };
    assert_eq!(sent, [ToWorker::Restore(piece(&saved[5..]))]);
    let save = |data| answer(SimulatorRequest::Save, vec![FromWorker::Saved(piece(data))]).is_ok();
    assert_eq!([&saved[5..], b"", &saved, &saved[5..14]].map(save), [true, true, false, false]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_damaged_batch_is_refused_or_playable(damage: [(prop::sample::Index, u8); 2]) {
        use prost::{Message};
        let mut bytes = batch().encode_to_vec();
        damage.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
        if let Ok(Ok(SimulatorReply::Batch(batch))) = Message::decode(&bytes[..]).map(step) {
            prop_assert!(batch.rewards.iter().all(|reward| reward.is_finite()));
            for (view, actions) in batch.now.iter().zip([9, 2]) {
                prop_assert_eq!(view.masks().filter(|m| m.nth(0).index() < actions).count(), 2);
            }
        }
    }
}

#[test]
fn a_worker_skips_exactly_the_lanes_that_it_is_told_to() {
    let held =
        || proto::Batch { rewards: pack(vec![1.0, 0.0]), outcomes: vec![2, 3].into(), ..batch() };
    let mut column = [ActionId(0); 6];
    column[5] = ActionId::HOLD;
    let hold = |batch| {
        answer(
            SimulatorRequest::Step([&column; 2], 0, Box::default()),
            vec![FromWorker::Batch(batch)],
        )
    };
    assert!(hold(held()).is_ok());
    assert!(hold(batch()).unwrap_err().contains("lane 5 was to be skipped"));
    assert!(step(held()).unwrap_err().contains("lane 5 was to be played"));
}
