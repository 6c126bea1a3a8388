//! The default schedule learns real games. Exact answers come from the solver or from mathematics.

use std::sync::Arc;

use sparring_core::simulator::Exploring;
use sparring_core::{ActionId, Info, PolicyKind, Seat};
use sparring_game::{Game, Model, Policy, Size, Successors, Table};

use crate::harness::{Options, SELF_PLAY, TestMatch, table};

const RANDOM: &str = "random:states=10,actions=3,successors=2,seed=4";

/// A game whose rewards are computed from the joint action and the reward in another's table.
struct WithRewards<F>(Arc<Table>, F);

impl<F: Fn([ActionId; 2], f64) -> f64 + Send + Sync + 'static> Model for WithRewards<F> {
    type State = usize;

    fn info(&self) -> Info {
        self.0.info().clone()
    }
    fn size(&self) -> Size {
        Size { states: self.0.states() as f64, transitions: self.0.transitions() as f64 }
    }
    fn start(&self) -> Vec<(usize, f64)> {
        self.0.start().to_vec()
    }
    fn legal(&self, &state: &usize, seat: Seat, out: &mut Vec<ActionId>) {
        out.extend(self.0.legal(state, seat));
    }
    fn step(&self, &state: &usize, actions: [ActionId; 2], out: &mut Successors<usize>) -> f64 {
        let cell = self.0.cell(state, actions).unwrap();
        let (successors, chances) = self.0.successors(cell);
        let successor = |&next: &u32| Some(next as usize).filter(|&next| next != self.0.end());
        out.extend(successors.iter().map(successor).zip(chances.iter().copied()));
        self.1(actions, self.0.rewards()[cell])
    }
    fn state_name(&self, &state: &usize) -> String {
        self.0.state_name(state)
    }
    fn features(&self, _: &usize, _: Seat, _: &mut [f32]) {}
}

fn with_rewards(
    spec: &str,
    reward: impl Fn([ActionId; 2], f64) -> f64 + Send + Sync + 'static,
) -> Arc<Table> {
    let model = WithRewards(table(spec), reward);
    Game::from_model(Arc::new(model), None).unwrap().table().unwrap().clone()
}

/// The NashConv that self-play reaches, as a share of uniform play's.
fn share_left(table: &Arc<Table>, options: Options, ticks: usize) -> f64 {
    let nash_conv = |[one, two]: [Policy; 2]| sparring_solve::nash_conv(table, [&one, &two]);
    let learned = TestMatch::new(table, options).play(ticks).policies(PolicyKind::Result);
    nash_conv(learned) / nash_conv(Seat::BOTH.map(|seat| Policy::uniform(table, seat)))
}

fn distance(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).max_by(f64::total_cmp).unwrap()
}

#[test]
fn self_play_nears_an_equilibrium_sighted_and_blind() {
    let games = [
        "markov-soccer:rows=2,cols=3",
        "oshi-zumo:coins=6,size=2,min-bid=1",
        "biased-rps",
        "big-match",
        RANDOM,
    ];
    for game in games {
        for (blind, most) in [(false, 0.02), (true, 0.05)] {
            let left = share_left(&table(game), Options { blind, ..SELF_PLAY }, 1000);
            assert!(left < most, "{game}, blind: {blind}: {left}");
        }
    }
}

#[test]
fn self_play_learns_in_one_lane() {
    let left = share_left(&table(RANDOM), Options { lanes: 1, ..SELF_PLAY }, 100_000);
    assert!(left < 0.05, "{left}");
}

#[test]
fn scaling_the_rewards_changes_no_policy() {
    for blind in [false, true] {
        let learn = |factor: f64| {
            let table = with_rewards(RANDOM, move |_, reward| factor * reward);
            let mut played = TestMatch::new(&table, Options { blind, lanes: 64, ..SELF_PLAY });
            let [one, _] = played.play(100).policies(PolicyKind::Result);
            one.probabilities
        };
        let plain = learn(1.0);
        assert!(plain.iter().any(|&p| p > 0.6), "nothing was learned");
        for factor in [1024.0 * 1024.0, 1.0 / 1024.0] {
            let moved = distance(&learn(factor), &plain);
            assert!(moved < 1e-6, "blind: {blind}, {factor}·r: {moved}");
        }
    }
}

#[test]
fn a_constant_in_the_rewards_of_an_endless_game_hardly_slows_learning() {
    for blind in [false, true] {
        let [plain, raised, lowered] = [0.0, 10_000.0, -100.0].map(|shift| {
            let table = with_rewards(RANDOM, move |_, reward| reward + shift);
            share_left(&table, Options { blind, lanes: 256, ..SELF_PLAY }, 4000)
        });
        assert!(
            raised.max(lowered) < (3.0 * plain).max(0.02),
            "{blind}: {plain} {raised} {lowered}"
        );
    }
}

#[test]
fn a_fixed_temperature_reaches_the_logit_equilibrium() {
    const MATRIX: [[f64; 3]; 3] = [[0.0, -3.0, 3.0], [3.0, 0.0, -1.0], [-3.0, 1.0, 0.0]];
    let table = with_rewards("rps", |[a, b], _| (MATRIX[a.index()][b.index()] + 3.0) / 6.0);
    for (agent, logit) in [
        ("fsp:lambda=0.05", [0.1517447, 0.46794775, 0.38030755]),
        ("fsp:lambda=0.2", [0.22364492, 0.47798817, 0.29836691]),
    ] {
        for blind in [false, true] {
            let mut played =
                TestMatch::new(&table, Options { agents: [agent; 2], blind, ..SELF_PLAY });
            let [one, _] = played.play(500).policies(PolicyKind::Result);
            assert!(distance(&one.probabilities, &logit) < 0.002, "{agent}: {one:?}");
        }
    }
}

/// Seat 1's return over 1,000 throws in one lane, as a mean of 20 matches. Given seat 1's past
/// throws, `opponent` chooses the next of seat 2.
fn short_matches(agent: &str, opponent: impl Fn(&[u16]) -> u16) -> f64 {
    let table = table("rps:memory=1");
    let earned = (0..20).map(|seed| {
        let options = Options {
            agents: [agent; 2],
            lanes: 1,
            blind: false,
            exploring: Exploring::default(),
            seed,
            ..SELF_PLAY
        };
        let (mut played, mut throws) = (TestMatch::new(&table, options), Vec::new());
        for _ in 0..1000 {
            played.tick(|actions| actions[0] = ActionId(opponent(&throws)));
            throws.push(played.actions[0][0].0);
        }
        played.earned
    });
    earned.sum::<f64>() / 20.0
}

#[test]
fn a_pattern_is_exploited_within_a_short_match() {
    let earned = short_matches("fsp:wait=1,caution=1", |throws| (throws.len() % 3) as u16);
    assert!(earned > 850.0, "{earned}");
}
