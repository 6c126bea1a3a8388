//! The estimators, on matches whose true figures can be worked out on paper.

use sparring_agents::BuiltinAgent;
use sparring_arena::{Lanes, LocalMatch, Record};
use sparring_core::{
    ActionId, Agent, AgentError, Observations, Player, PolicyAnswer, PolicyKind, Profile, Rng,
    Tick, ViewKey,
};
use sparring_formats::GameSpec;
use sparring_game::Game;

use super::*;

/// `quick` pays 1 and ends. `slow` pays 0.02 in each of 10 more steps, on average.
const QUICK_OR_SLOW: &str = r#"{"version": 1, "name": "g", "discount": 1, "start": "a", "states": {
  "a": {"actions": [["quick", "slow"], ["wait"]], "reward": [[1], [0]], "next": [["end"], ["b"]]},
  "b": {"actions": [["quick", "slow"], ["wait"]], "reward": [[0.02], [0.02]],
        "next": [[{"b": 0.9, "end": 0.1}], [{"b": 0.9, "end": 0.1}]]}}}"#;

/// Matching pennies, played twice.
const TWICE: &str = r#"{"version": 1, "name": "g", "discount": 1, "start": "a", "states": {
  "a": {"actions": [["h", "t"], ["h", "t"]], "reward": [[1, -1], [-1, 1]], "next": [["b", "b"], ["b", "b"]]},
  "b": {"actions": [["h", "t"], ["h", "t"]], "reward": [[1, -1], [-1, 1]],
        "next": [["end", "end"], ["end", "end"]]}}}"#;

fn load(game: &str) -> Game {
    if !game.starts_with('{') {
        return Game::load(game, None).unwrap();
    }
    let file = tempfile::Builder::new().suffix(".json").tempfile().unwrap();
    std::fs::write(&file, game).unwrap();
    GameSpec::from(file.path().to_str().unwrap()).load(None).unwrap().game
}

/// An action, from the round, the state's key, a coin and the opponent's last action in the lane.
type Habit = fn(u64, u64, u16, u16) -> u16;

/// Whatever its habit, it declines to give a policy.
struct Bot {
    habit: Habit,
    round: u64,
    rng: Rng,
}

impl Agent for Bot {
    fn act(&mut self, tick: &Tick, actions: &mut Vec<ActionId>) -> Result<(), AgentError> {
        self.round += u64::from(tick.feedback.is_some());
        let last = |lane: usize| tick.feedback.as_ref().map_or(0, |seen| seen.opponent[lane].0);
        let lanes = tick.now.keys.iter().enumerate();
        let act = |(lane, key): (usize, &ViewKey)| {
            ActionId((self.habit)(self.round, key.0, self.rng.below(2) as u16, last(lane)))
        };
        actions.extend(lanes.map(act));
        Ok(())
    }

    fn policy(&mut self, _: PolicyKind, _: &Observations) -> Option<PolicyAnswer> {
        None
    }

    fn save(&self) -> Result<Vec<u8>, AgentError> {
        Err(AgentError("it does not save".to_owned()))
    }

    fn restore(&mut self, _: &[u8]) -> Result<(), AgentError> {
        self.save().map(drop)
    }
}

#[derive(Clone, Copy)]
enum Who {
    Open(&'static str),
    /// A built-in agent that offers no policy, and whether it says that it is Markov.
    BlackBox(&'static str, bool),
    Declining(Habit, bool),
}
use Who::*;

fn player(who: Who) -> Player {
    let builtin = |spec: &str| spec.parse::<BuiltinAgent>().unwrap();
    match who {
        Open(spec) => builtin(spec).player(None),
        BlackBox(spec, markov) => {
            let agent = builtin(spec);
            let profile = Profile { markov, ..Profile::default() };
            Player::new(profile, move |welcome| agent.build(welcome, None))
        }
        Declining(habit, markov) => {
            let profile = Profile { markov, gives_policy: true, ..Profile::default() };
            Player::new(profile, move |welcome| {
                Ok(Box::new(Bot { habit, round: 0, rng: Rng::new(welcome.seed) }))
            })
        }
    }
}

struct Trial<'a> {
    game: &'a Game,
    who: [Who; 2],
    tested: Seat,
    lanes: usize,
    rounds: u64,
    seed: u64,
    /// Replaces the share of rounds that the evaluator asks for.
    sample: Option<f64>,
}

fn trial(game: &Game, who: [Who; 2], (lanes, rounds): (usize, u64)) -> Trial<'_> {
    Trial { game, who, tested: Seat::One, lanes, rounds, seed: 0, sample: None }
}

impl Trial<'_> {
    fn play(&self) -> RegretEvaluator {
        let &Trial { game, who, tested, lanes, rounds, seed, sample } = self;
        let mut local = LocalMatch::between(game, who.map(player), lanes as u64 * rounds).unwrap();
        (local.settings.lanes, local.settings.seed) = (Lanes::Exactly(lanes), seed);
        let test = RegretTest { tested, may_decline: who.map(|who| matches!(who, Declining(..))) };
        let mut evaluator = RegretEvaluator::new(test, &local.pairing().unwrap());
        let policies = sample.unwrap_or(evaluator.queries.policies);
        local.settings.queries.rounds = RoundQueries { policies, ..evaluator.queries };
        local.settings.exploring = !evaluator.needs_whole_episodes();
        let keep = |record| {
            if let Record::Round(round) = record {
                evaluator.add_round(&round);
            }
        };
        local.play(keep).unwrap();
        evaluator
    }

    fn measure(&self) -> Regret {
        self.play().figures([None, None], true)
    }
}

#[track_caller]
fn assert_near(figure: Option<f64>, expected: f64, tolerance: f64) {
    assert!(
        figure.is_some_and(|x| (x - expected).abs() <= tolerance),
        "{figure:?}, not {expected}"
    );
}

/// Over many seeds the estimates centre on the truth, and their intervals hold it but are not vacuous.
#[track_caller]
fn assert_calibrated(game: &str, who: [Who; 2], size: (usize, u64), truth: f64, caveat: Caveat) {
    let game = load(game);
    let runs: Vec<_> =
        (0..100).map(|seed| Trial { seed, ..trial(&game, who, size) }.measure()).collect();
    let mean = |of: &dyn Fn(&Regret) -> f64| runs.iter().map(of).sum::<f64>() / 100.0;
    let error = |run: &Regret| run.mean_value.unwrap() - truth;
    let margin = |run: &Regret| run.mean_value_high.unwrap() - run.mean_value.unwrap();
    let (bias, noise) = (mean(&error), mean(&|run| error(run).powi(2)).sqrt());
    let covered = mean(&|run| f64::from(error(run).abs() <= margin(run)));
    assert!(bias.abs() < 0.35 * noise && covered >= 0.88, "{bias} {noise} {covered}");
    assert!(mean(&margin) < 5.0 * noise, "{} {noise}", mean(&margin));
    assert!(runs[0].caveats.contains(&caveat), "{:?}", runs[0]);
}

#[test]
fn realized_returns_do_not_favour_short_episodes() {
    // In 60 rounds a sixth of the slow episodes are unfinished.
    for size in [(2000, 60), (1, 5000)] {
        let who = [BlackBox("uniform", false), Open("uniform")];
        assert_calibrated(QUICK_OR_SLOW, who, size, 0.6, Caveat::RealizedReturns);
    }
}

#[test]
fn a_game_that_never_ends_is_valued_from_its_start() {
    // Against uniform play, each step of the Big Match pays 1/2, before absorption and after.
    for (markov, size) in [(true, (1, 3000)), (false, (100, 100)), (false, (500, 400))] {
        let who = [BlackBox("uniform", markov), BlackBox("uniform", markov)];
        assert_calibrated("big-match", who, size, 5.0, Caveat::CountedActions);
    }
}

#[test]
fn every_round_weighs_the_same_however_many_episodes_it_holds() {
    // Eleven in twelve episodes are quick ones, and half of the rounds.
    for markov in [false, true] {
        let who = [Declining(|round, _, _, _| u16::from(round >= 500), markov), Open("uniform")];
        let found = trial(&load(QUICK_OR_SLOW), who, (1000, 1000)).measure();
        assert_near(found.mean_value, 0.6, 0.01);
        assert_near(found.final_value, 0.2, 0.02);
        assert_near(found.regret_low, 0.4, 0.01);
        assert!(found.regret_low == found.regret_high && !found.is_exact());
    }
}

#[test]
fn a_run_that_is_shorter_than_its_episodes_is_valued_from_its_actions() {
    let who = [BlackBox("uniform", false), Open("uniform")];
    assert_calibrated(QUICK_OR_SLOW, who, (2000, 4), 0.6, Caveat::CountedActions);
}

#[test]
fn states_that_a_short_run_never_reached_widen_the_interval() {
    // One pure policy against uniform play, which is valued exactly when it is open.
    let game = load("tic-tac-toe");
    let truth = trial(&game, [Open("switching"), Open("uniform")], (1, 1)).measure().mean_value;
    for (rounds, widest) in [(3, f64::INFINITY), (7, f64::INFINITY), (8, 0.5)] {
        let run =
            trial(&game, [BlackBox("switching", false), Open("uniform")], (4096, rounds)).measure();
        let margin = run.mean_value_high.unwrap() - run.mean_value.unwrap();
        assert_near(run.mean_value, truth.unwrap(), margin);
        assert!(margin < widest, "{margin}");
    }
}

#[test]
fn a_black_box_learner_is_followed_as_it_changes() {
    let (game, size) = (load("markov-soccer"), (4096, 75));
    let truth = trial(&game, [Open("q-learning"), Open("uniform")], size).measure();
    let found = trial(&game, [BlackBox("q-learning", true), Open("uniform")], size).measure();
    assert_near(found.mean_value, truth.mean_value.unwrap(), 0.008);
}

#[test]
fn an_opponent_with_a_memory_takes_what_its_average_behaviour_would_not() {
    // It looks like a fair coin, but its second move beats a repeated first one.
    let cunning = Declining(|_, state, coin, last| if state == 0 { coin } else { 1 - last }, false);
    let stubborn = Declining(|round, _, _, _| (round / 2 % 2) as u16, false);
    let found = trial(&load(TWICE), [stubborn, cunning], (1000, 200)).measure();
    assert_near(found.mean_value, -1.0, 0.02);
    assert_near(found.regret_low, 1.0, 0.02);
    assert_near(found.regret_high, 1.0, 0.02);
    assert!(found.caveats.contains(&Caveat::AverageBehaviour));
}

#[test]
fn an_opponent_that_changes_opens_the_bracket() {
    // Heads and then tails: no one policy earns anything, and one for each half earns 2.
    let who = [Declining(|round, _, _, _| u16::from(round >= 64), true), Open("uniform")];
    let found = Trial { tested: Seat::Two, ..trial(&load(TWICE), who, (1024, 128)) }.measure();
    assert_near(found.regret_low, 0.0, 0.03);
    assert_near(found.regret_high, 2.0, 0.03);
}

#[test]
fn noise_in_the_opponents_actions_is_not_regret() {
    // Nothing beats uniform play. A response fitted to all 300 throws would seem to, by 0.05.
    let (game, who) = (load("rps"), [Open("uniform"), BlackBox("uniform", true)]);
    let scores = (0..200).map(|seed| {
        let evaluator = Trial { seed, ..trial(&game, who, (3, 100)) }.play();
        evaluator.attainable(game.table().unwrap(), true, &mut Vec::new()).unwrap().low
    });
    assert_near(Some(scores.sum::<f64>() / 200.0), 0.0, 0.015);
}

#[test]
fn a_black_box_opponents_real_weakness_is_found() {
    // OpenSpiel gives uniform play in soccer a NashConv of 1.2481, half of it for each seat.
    let who = [BlackBox("uniform", true), Open("uniform")];
    let found =
        Trial { tested: Seat::Two, ..trial(&load("markov-soccer"), who, (16_384, 200)) }.measure();
    assert_near(found.regret_low, 0.62405, found.regret_margin.unwrap().min(0.03));
    assert_near(found.regret_high, 0.62405, 0.03);
}

#[test]
fn a_short_run_against_a_black_box_brackets_the_regret() {
    let (game, who) = (load("markov-soccer"), [Open("uniform"), BlackBox("uniform", false)]);
    for seed in 0..10 {
        let found = Trial { seed, ..trial(&game, who, (64, 40)) }.measure();
        assert!(found.regret_low < Some(0.62405) && found.regret_high > Some(0.62405), "{found:?}");
    }
}

#[test]
fn with_hidden_information_a_black_box_is_valued_by_its_returns() {
    // OpenSpiel gives uniform play in Kuhn poker the value 1/8.
    let who = [BlackBox("uniform", true), Open("uniform")];
    assert_calibrated("kuhn-poker", who, (200, 60), 0.125, Caveat::RealizedReturns);
}

#[test]
fn with_hidden_information_a_black_box_opponent_is_estimated_by_its_views() {
    let (game, size) = (load("kuhn-poker"), (4096, 128));
    for opponent in ["uniform", "switching:every=260k"] {
        let truth = trial(&game, [Open("uniform"), Open(opponent)], size).measure();
        let found = trial(&game, [Open("uniform"), BlackBox(opponent, true)], size).measure();
        assert_near(found.regret_low, truth.regret_low.unwrap(), 0.03);
        assert_near(found.regret_high, truth.regret_low.unwrap(), 0.03);
        assert!(found.regret_margin < Some(0.05));
        assert!(found.caveats.contains(&Caveat::EstimatedOpponent));
        assert!(!found.caveats.contains(&Caveat::UnseenViews));
    }
}

#[test]
fn views_in_which_the_opponent_was_never_seen_are_declared() {
    // Seat 2 never meets a check.
    let who = [Open("fixed:raise"), BlackBox("uniform", true)];
    let found = trial(&load("kuhn-poker"), who, (256, 20)).measure();
    assert!(
        found.caveats.contains(&Caveat::UnseenViews) && found.regret_high.is_none(),
        "{found:?}"
    );
}

#[test]
fn sampled_rounds_give_an_interval_around_the_figure_of_all_rounds() {
    let (game, who) = (load("random:states=20"), [Open("q-learning"), Open("switching:every=500")]);
    let whole = trial(&game, who, (16, 400));
    let (truth, found) = (whole.measure(), Trial { sample: Some(0.1), ..whole }.measure());
    assert!(found.caveats.contains(&Caveat::SampledRounds) && truth.mean_value_low.is_none());
    assert!(found.mean_value_low < truth.mean_value && truth.mean_value < found.mean_value_high);
}
