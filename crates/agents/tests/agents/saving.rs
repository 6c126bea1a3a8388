//! Every agent continues exactly from what it saved, and refuses what it can't use.

use std::fs::File;
use std::sync::Arc;

use sparring_core::simulator::Exploring;
use sparring_core::{PolicyKind, Rng, Seat};
use sparring_formats::PolicyFile;
use sparring_game::Table;

use crate::games::{Goofspiel, HideAndSeek, table_of};
use crate::harness::{HIDDEN, Options, SELF_PLAY, TestMatch, table};

const RANDOM: &str = "random:states=6,actions=3,successors=5";
/// With this many actions, a sighted critic hashes the opponent's.
const WIDE: &str = "random:states=4,actions=20,successors=3";
const SOCCER: &str = "markov-soccer:rows=2,cols=3";
const NETWORK: &str = "fsp:model=mlp,width=4";

/// Calls `test` with every kind of agent in seat 1.
fn for_every_agent(test: impl Fn(&Arc<Table>, Options)) {
    let folder = tempfile::tempdir().unwrap();
    let [json, network] = ["p.json", "p.safetensors"].map(|name| folder.path().join(name));
    let random = table(RANDOM);
    let mut teacher = TestMatch::new(&random, Options { agents: [NETWORK; 2], ..SELF_PLAY });
    let policy = teacher.play(10).policy(Seat::One, PolicyKind::Result);
    PolicyFile::from_policy(&random, &policy).write(File::create(&json).unwrap()).unwrap();
    std::fs::write(&network, teacher.agents[0].network().unwrap()).unwrap();
    let [json, network] = [json, network].map(|path| format!("policy:{}", path.display()));
    let fixed = format!("fixed:{}", random.info().actions[0][1]);

    for (game, agent, blind) in [
        (RANDOM, "fsp", false),
        (WIDE, "fsp", false),
        (SOCCER, "fsp", false),
        (SOCCER, "fsp", true),
        (RANDOM, "fsp:wait=1,caution=1", false),
        (RANDOM, "fsp:schedule=theorem", false),
        (RANDOM, "fsp:critic=exact,caution=1", false),
        (RANDOM, "fsp:critic=exact,schedule=theorem", false),
        (SOCCER, NETWORK, false),
        ("connect-four:rows=3,cols=4", "fsp:model=network,width=4", false),
        ("oshi-zumo:coins=3,size=1,min-bid=1", NETWORK, true),
        (RANDOM, "fsp:model=mlp,width=4,schedule=theorem", false),
        (RANDOM, "q-learning", true),
        (RANDOM, "minimax-q", false),
        (RANDOM, "uniform", false),
        (RANDOM, &fixed, false),
        (RANDOM, "switching:every=1000", false),
        (RANDOM, &json, false),
        (RANDOM, &network, false),
        (RANDOM, "best-response", false),
    ] {
        test(&table(game), Options { agents: [agent, "fsp"], blind, lanes: 300, ..SELF_PLAY });
    }
    let truncating = Exploring { restart: 0.05, ..HIDDEN.exploring };
    for (table, agent, exploring) in [
        (table("leduc-poker"), "fsp", HIDDEN.exploring),
        (table("kuhn-poker"), "q-learning", HIDDEN.exploring),
        (table("kuhn-poker"), NETWORK, HIDDEN.exploring),
        (
            table_of(Goofspiel { cards: 4, discount: 0.9, unit: 1.0 }),
            "fsp:wait=1,caution=1",
            truncating,
        ),
        (table_of(HideAndSeek { discount: 0.99, again: 0.95 }), "fsp", truncating),
    ] {
        test(&table, Options { agents: [agent, "fsp"], exploring, ..HIDDEN });
    }
}

#[test]
fn saving_restoring_and_asking_change_nothing() {
    for_every_agent(|table, options| {
        let [mut unbroken, mut broken] = [(); 2].map(|()| TestMatch::new(table, options));
        for _ in 0..10 {
            let saved = broken.agents[0].save().unwrap();
            broken.agents[0] = options.agent(table, Seat::One);
            broken.agents[0].restore(&saved).unwrap();
            broken.play(5).policies(PolicyKind::Played);
            broken.policies(PolicyKind::Result);
        }
        unbroken.play(50);
        assert_eq!(unbroken.actions, broken.actions, "{options:?}");
        for kind in [PolicyKind::Played, PolicyKind::Result] {
            assert_eq!(unbroken.policies(kind), broken.policies(kind), "{options:?}");
        }
        assert!(unbroken.agents[0].save() == broken.agents[0].save(), "{options:?}");
    });
}

#[test]
fn a_state_from_the_first_ticks_is_restored() {
    for_every_agent(|table, options| {
        let mut played = TestMatch::new(table, options);
        for tick in 1..=3 {
            let saved = played.play(1).agents[0].save().unwrap();
            let restored = options.agent(table, Seat::One).restore(&saved);
            assert!(restored.is_ok(), "{restored:?} after tick {tick} of {options:?}");
        }
    });
}

#[test]
fn a_state_that_is_cut_short_or_from_a_later_version_is_refused() {
    for_every_agent(|table, options| {
        let saved = TestMatch::new(table, options).play(20).agents[0].save().unwrap();
        let restore = |blob: &[u8]| options.agent(table, Seat::One).restore(blob);
        for len in [0, 1, 2, 16, 17, saved.len() / 2, saved.len() - 1] {
            assert!(restore(&saved[..len]).is_err(), "{len} bytes of {options:?}");
        }
        let body = saved.strip_prefix(b"sparring-agent 2\n").unwrap();
        let error = restore(&[b"sparring-agent 3\n", body].concat()).unwrap_err();
        assert!(error.0.ends_with("its version is unknown"), "{error}");
    });
}

#[test]
fn a_state_from_another_game_or_shape_of_agent_is_refused() {
    let (random, wide) = (table(RANDOM), table(WIDE));
    let with = |agent, blind| Options { agents: [agent, "fsp"], blind, ..SELF_PLAY };
    let saved = |game, options| TestMatch::new(game, options).play(5).agents[0].save().unwrap();
    let refused = |options: Options, blob: Vec<u8>| {
        assert!(options.agent(&random, Seat::One).restore(&blob).is_err(), "{options:?}");
    };
    for agent in ["fsp", "fsp:critic=exact", NETWORK, "minimax-q", "best-response"] {
        refused(with(agent, false), saved(&wide, with(agent, false)));
    }
    refused(with("fsp", true), saved(&random, with("fsp", false)));
    refused(with("fsp", false), saved(&random, with("fsp", true)));
    refused(with("fsp", false), saved(&random, with("q-learning", false)));
    refused(with("fsp:model=mlp,width=5", false), saved(&random, with(NETWORK, false)));
}

/// A changed byte may leave a state that is valid, so only a panic fails this test.
#[test]
fn a_damaged_state_is_refused_or_plays_on() {
    for_every_agent(|table, options| {
        let mut played = TestMatch::new(table, options);
        // A network then has some iterations behind it, and finishes the next within two ticks.
        let (saved, mut rng) = (played.play(27).agents[0].save().unwrap(), Rng::new(1));
        for _ in 0..200 {
            let mut damaged = saved.clone();
            damaged[rng.below(saved.len())] ^= 1 << rng.below(8);
            if played.agents[0].restore(&damaged).is_ok() {
                _ = (0..3).try_for_each(|_| played.act(Seat::One).map(drop));
            }
        }
    });
}
