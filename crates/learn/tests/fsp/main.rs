//! The default schedule learns real games. Exact answers come from the solver or from mathematics.

mod bout;

use std::sync::Arc;

use bout::{Bout, Terms};
use sparring_game::simulator::Exploring;
use sparring_game::{ActionId, Game, Info, Model, Policy, Seat, Size, StateKey, Successors, Table};
use sparring_learn::PolicyKind;

const RANDOM: &str = "random:states=10,actions=3,successors=2,seed=4";

fn table(spec: &str) -> Arc<Table> {
    Game::load(spec, None).unwrap().table().unwrap().clone()
}

/// A game with other rewards, made from the joint action and the old reward.
struct Repaid<F>(Arc<dyn Model>, F);

impl<F: Fn([ActionId; 2], f64) -> f64 + Send + Sync> Model for Repaid<F> {
    fn info(&self) -> Info {
        self.0.info()
    }
    fn size(&self) -> Size {
        self.0.size()
    }
    fn start(&self) -> Vec<(StateKey, f64)> {
        self.0.start()
    }
    fn legal(&self, state: StateKey, seat: Seat, out: &mut Vec<ActionId>) {
        self.0.legal(state, seat, out);
    }
    fn step(&self, state: StateKey, actions: [ActionId; 2], out: &mut Successors) -> f64 {
        self.1(actions, self.0.step(state, actions, out))
    }
    fn state_name(&self, state: StateKey) -> String {
        self.0.state_name(state)
    }
    fn features(&self, state: StateKey, out: &mut [f32]) {
        self.0.features(state, out);
    }
}

fn repaid(
    spec: &str,
    pay: impl Fn([ActionId; 2], f64) -> f64 + Send + Sync + 'static,
) -> Arc<Table> {
    let model = Repaid(Game::load(spec, None).unwrap().model().clone(), pay);
    Game::from_model(Arc::new(model), None).unwrap().table().unwrap().clone()
}

/// The NashConv that self-play reaches, as a share of uniform play's.
fn share_left(table: &Arc<Table>, terms: Terms, ticks: usize) -> f64 {
    let nash_conv = |[one, two]: [Policy; 2]| sparring_solve::nash_conv(table, [&one, &two]);
    let learned = Bout::new(table, terms).play(ticks).policies(PolicyKind::Result);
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
            let left = share_left(&table(game), Terms { blind, ..Terms::USUAL }, 1000);
            assert!(left < most, "{game}, blind: {blind}: {left}");
        }
    }
}

#[test]
fn self_play_learns_in_one_lane() {
    let left = share_left(&table(RANDOM), Terms { lanes: 1, ..Terms::USUAL }, 100_000);
    assert!(left < 0.05, "{left}");
}

#[test]
fn scaling_or_shifting_the_rewards_changes_no_policy() {
    for blind in [false, true] {
        let learn = |factor: f64, shift: f64| {
            let table = repaid(RANDOM, move |_, reward| factor * reward + shift);
            let mut bout = Bout::new(&table, Terms { blind, lanes: 64, ..Terms::USUAL });
            let [one, _] = bout.play(100).policies(PolicyKind::Result);
            one.probabilities
        };
        let plain = learn(1.0, 0.0);
        assert!(plain.iter().any(|&p| p > 0.6), "nothing was learned");
        for (factor, shift) in [(1000.0, 0.0), (0.001, 0.0), (1.0, 10_000.0), (1.0, -100.0)] {
            let moved = distance(&learn(factor, shift), &plain);
            assert!(moved < 1e-6, "blind: {blind}, {factor}·r + {shift}: {moved}");
        }
    }
}

#[test]
fn a_fixed_temperature_reaches_the_logit_equilibrium() {
    const MATRIX: [[f64; 3]; 3] = [[0.0, -3.0, 3.0], [3.0, 0.0, -1.0], [-3.0, 1.0, 0.0]];
    let table = repaid("rps", |[a, b], _| (MATRIX[a.index()][b.index()] + 3.0) / 6.0);
    for (parameters, logit) in [
        ("lambda=0.05", [0.1517447, 0.46794775, 0.38030755]),
        ("lambda=0.2", [0.22364492, 0.47798817, 0.29836691]),
    ] {
        for blind in [false, true] {
            let mut bout = Bout::new(&table, Terms { parameters, blind, ..Terms::USUAL });
            let [one, _] = bout.play(500).policies(PolicyKind::Result);
            assert!(distance(&one.probabilities, &logit) < 0.002, "{parameters}: {one:?}");
        }
    }
}

/// Seat 1's return over 1,000 throws in one lane, as a mean of 20 matches. Given seat 1's past
/// throws, `opponent` chooses the next of seat 2.
fn short_matches(parameters: &str, opponent: impl Fn(&[u16]) -> u16) -> f64 {
    let table = table("rps:memory=1");
    let earned = (0..20).map(|seed| {
        let terms =
            Terms { parameters, lanes: 1, blind: false, exploring: Exploring::default(), seed };
        let (mut bout, mut throws) = (Bout::new(&table, terms), Vec::new());
        for _ in 0..1000 {
            bout.tick(|actions| actions[0] = ActionId(opponent(&throws)));
            throws.push(bout.actions[0][0].0);
        }
        bout.earned
    });
    earned.sum::<f64>() / 20.0
}

#[test]
fn a_pattern_is_exploited_within_a_short_match() {
    let earned = short_matches("wait=1,caution=1", |throws| (throws.len() % 3) as u16);
    assert!(earned > 850.0, "{earned}");
}

#[test]
fn caution_limits_what_a_predictor_takes() {
    // It beats whatever followed the last time that both latest throws were the same as now.
    let predictor = |throws: &[u16]| {
        let latest = &throws[throws.len().saturating_sub(2)..];
        throws.windows(3).rfind(|past| past[..2] == *latest).map_or(0, |past| (past[2] + 1) % 3)
    };
    let [bold, cautious] =
        ["wait=1", "wait=1,caution=1"].map(|with| short_matches(with, predictor));
    assert!(bold < -25.0 && cautious > -25.0, "{cautious} against {bold}");
}

#[test]
fn saving_restoring_and_asking_change_nothing() {
    let table = table("markov-soccer:rows=2,cols=3");
    for (blind, parameters) in [(false, ""), (true, ""), (false, "wait=1,caution=1")] {
        let terms = Terms { blind, parameters, lanes: 100, ..Terms::USUAL };
        let (mut steady, mut broken) = (Bout::new(&table, terms), Bout::new(&table, terms));
        for _ in 0..10 {
            broken.play(7).policies(PolicyKind::Played);
            broken.policies(PolicyKind::Result);
            for seat in Seat::BOTH {
                let saved = broken.agents[seat].save().unwrap();
                broken.agents[seat] = terms.learner(&table, seat);
                assert!(broken.agents[seat].restore(&saved[..saved.len() / 2]).is_err());
                broken.agents[seat].restore(&saved).unwrap();
            }
        }
        steady.play(70);
        assert_eq!(steady.policies(PolicyKind::Result), broken.policies(PolicyKind::Result));
        assert!(steady.agents[0].save() == broken.agents[0].save());
    }
}
