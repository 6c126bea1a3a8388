//! The match, driven by hand with a fake clock.

use proptest::prelude::*;
use sparring_agents::BuiltinAgent;
use sparring_core::simulator::{Outcome, Setup};
use sparring_core::{OpponentAccess, Player, Profile, Simulator};
use sparring_game::Game;

use super::*;
use crate::{Lanes, LocalMatch, MatchSettings};

const SECOND: Duration = Duration::from_secs(1);
const THEOREM: &str = "fsp:schedule=theorem";
const EXACT_THEOREM: &str = "fsp:schedule=theorem,lambda=0.5,M=0.1,critic=exact";

fn builtin(spec: &str) -> BuiltinAgent {
    spec.parse().unwrap()
}

/// What a test may change before the match begins.
struct Choices {
    settings: MatchSettings,
    profiles: [Profile; 2],
}

/// The feedback of one tick, as a seat received it.
struct Received {
    rewards: Vec<f64>,
    outcomes: Vec<Outcome>,
    opponent: Vec<ActionId>,
}

/// A match with its peers, whose answers can be held back, changed or reordered.
struct Rig {
    machine: Match,
    simulator: Box<dyn Simulator>,
    players: [Player; 2],
    answers: Vec<Event>,
    received: [Vec<Received>; 2],
    /// The seat to which each of the opponent's policies went.
    shown: Vec<Seat>,
    records: Vec<Record>,
    pauses: usize,
    result: Option<Box<MatchResult>>,
}

impl Rig {
    fn new(game: &str, agents: [&str; 2], adjust: impl FnOnce(&mut Choices)) -> Rig {
        Rig::from(None, game, agents, adjust)
    }

    fn from(
        checkpoint: Option<MatchState>,
        game: &str,
        agents: [&str; 2],
        adjust: impl FnOnce(&mut Choices),
    ) -> Rig {
        let (game, agents) = (Game::load(game, None).unwrap(), agents.map(builtin));
        let (table, mut settings) = (game.table().ok().cloned(), MatchSettings::new(6400));
        (settings.lanes, settings.deadline) = (Lanes::Exactly(64), 60 * SECOND);
        settings.queries.checkpoints = true;
        let mut chosen = Choices { settings, profiles: agents.each_ref().map(|a| a.profile()) };
        adjust(&mut chosen);
        let pairing = Pairing::new(game.info(), table.clone(), chosen.profiles, chosen.settings);
        let mut rig = Rig {
            players: agents.map(|agent| agent.player(Some(&game))),
            machine: Match::new(pairing.unwrap(), checkpoint),
            simulator: game.simulator(),
            answers: Vec::new(),
            received: Default::default(),
            shown: Vec::new(),
            records: Vec::new(),
            pauses: 0,
            result: None,
        };
        rig.deliver();
        rig
    }

    fn deliver(&mut self) {
        while let Some(output) = self.machine.poll() {
            match output {
                Output::ToAgent(seat, request) => {
                    match &request {
                        Request::Act(tick, _) => {
                            self.received[seat].extend(tick.feedback.map(|feedback| Received {
                                rewards: feedback.rewards.to_vec(),
                                outcomes: feedback.outcomes.to_vec(),
                                opponent: feedback.opponent.to_vec(),
                            }));
                        }
                        Request::OpponentPolicy(_) => self.shown.push(seat),
                        _ => {}
                    }
                    let reply = self.players[seat].answer(request).unwrap();
                    self.answers.extend(reply.map(|reply| Event::Agent(seat, reply)));
                }
                Output::ToSimulator(request) => {
                    let reply = request.call(&mut *self.simulator).unwrap();
                    self.answers.push(Event::Simulator(reply));
                }
                Output::Record(record) => self.records.push(record),
                // Another match plays on the simulator in the meantime.
                Output::Pause(results, _) => {
                    self.records.push(Record::Results(results));
                    self.pauses += 1;
                    let setup = Setup { lanes: 3, ..Setup::default() };
                    self.simulator.start(&setup, &mut Batch::default()).unwrap();
                    self.answers.push(Event::Resume);
                }
                Output::End(result) => self.result = Some(result),
            }
        }
    }

    fn handle(&mut self, event: Event, now: Duration) -> Result<(), Fault> {
        self.machine.handle(event, now).map(|()| self.deliver())
    }

    fn pass_on(&mut self, answer: usize, now: Duration) {
        let event = self.answers.remove(answer % self.answers.len());
        self.handle(event, now).unwrap();
    }

    fn play_until(&mut self, done: impl Fn(&Rig) -> bool) {
        while !done(self) {
            self.pass_on(0, Duration::ZERO);
        }
    }

    fn finish(&mut self) -> Box<MatchResult> {
        self.play_until(|rig| rig.result.is_some());
        self.result.take().unwrap()
    }

    fn last_checkpoint(&self) -> Option<MatchState> {
        self.records.iter().rev().find_map(|record| match record {
            Record::Checkpoint(checkpoint) => Some((**checkpoint).clone()),
            _ => None,
        })
    }

    fn feedback(&self, to: Seat) -> impl Iterator<Item = &Received> {
        self.received[to].iter()
    }
}

/// Both seats have been asked for their first actions.
fn awaiting_actions(game: &str) -> Rig {
    let mut rig = Rig::new(game, ["uniform", "uniform"], |_| {});
    rig.pass_on(0, Duration::ZERO);
    rig
}

fn fault_of(rig: &mut Rig, seat: Seat, reply: Reply) -> String {
    rig.handle(Event::Agent(seat, reply), Duration::ZERO).unwrap_err().to_string()
}

#[test]
fn a_silent_seat_is_named_once_the_deadline_has_passed() {
    let mut rig = awaiting_actions("rps");
    rig.pass_on(0, 59 * SECOND);
    assert_eq!(rig.handle(Event::Idle, 60 * SECOND), Ok(()));
    let fault = rig.handle(Event::Idle, 61 * SECOND).unwrap_err();
    assert_eq!(fault, FaultKind::TooSlow(60 * SECOND).by(Peer::Agent(Seat::Two)));
}

#[test]
fn a_silent_simulator_is_named_too() {
    let fault = Rig::new("rps", ["fsp", "fsp"], |_| {}).handle(Event::Idle, 61 * SECOND);
    assert_eq!(fault.unwrap_err().peer, Peer::Simulator);
}

#[test]
fn the_deadline_runs_anew_for_each_question() {
    let mut rig = awaiting_actions("rps");
    for minute in 1..20 {
        while rig.answers.len() > 1 {
            rig.pass_on(0, minute * 60 * SECOND);
        }
        assert_eq!(rig.handle(Event::Idle, minute * 60 * SECOND), Ok(()));
        rig.pass_on(0, minute * 60 * SECOND);
    }
    assert!(rig.machine.steps() > 0);
}

#[test]
fn a_live_game_restarts_its_episodes_less_often() {
    let restart = |live| {
        let rig = Rig::new("tic-tac-toe", ["fsp"; 2], |s| s.settings.live = live);
        rig.machine.pairing.exploring().restart
    };
    assert_eq!([false, true].map(restart), [0.1, 0.05]);
}

#[test]
fn an_illegal_action_is_named_with_its_seat_and_state() {
    let mut rig = Rig::new("tic-tac-toe", ["uniform"; 2], |s| s.settings.exploring = false);
    rig.pass_on(0, Duration::ZERO);
    let start = rig.machine.views.name(0, Seat::Two);
    let fault = fault_of(&mut rig, Seat::Two, Reply::Act(vec![ActionId(4); 64]));
    assert!(fault.starts_with("seat 2 played the illegal action 4 (") && fault.contains(&start));
}

#[test]
fn an_answer_of_the_wrong_size_or_kind_is_malformed() {
    let short = fault_of(&mut awaiting_actions("rps"), Seat::One, Reply::Act(vec![ActionId(0)]));
    assert_eq!(short, "seat 1 sent a malformed message: 1 actions for 64 lanes");
    let blob = fault_of(&mut awaiting_actions("rps"), Seat::Two, Reply::Blob(Vec::new().into()));
    assert_eq!(blob, "seat 2 sent a malformed message: a Piece, where an Act was due");
    let unasked = Event::Simulator(SimulatorReply::Restored);
    assert_eq!(awaiting_actions("rps").handle(unasked, SECOND).unwrap_err().peer, Peer::Simulator);
}

#[test]
fn a_policy_that_is_no_distribution_is_malformed() {
    for probabilities in [vec![0.5, 0.4, 0.0], vec![1.5, -0.5, 0.0], vec![f64::NAN; 3], vec![1.0]] {
        let mut rig = awaiting_actions("rps");
        rig.play_until(|rig| matches!(rig.answers[0], Event::Agent(Seat::One, Reply::Policy(_))));
        let fault = fault_of(&mut rig, Seat::One, Reply::Policy(probabilities.into()));
        assert!(fault.starts_with("seat 1 sent a malformed message: its policy"), "{fault}");
    }
}

#[test]
fn the_total_rounds_up_to_whole_ticks_and_every_step_is_reported() {
    let mut rig = Rig::new("rps", ["fixed:rock", "fixed:paper"], |s| s.settings.steps = 65);
    assert_eq!(rig.finish().results.steps, 128);
    let earned = |seat| rig.feedback(seat).flat_map(|f| &f.rewards).sum::<f64>();
    assert_eq!(Seat::BOTH.map(earned), [-128.0, 128.0]);
}

#[test]
fn blind_play_sends_no_actions_of_the_opponent() {
    for blind in [false, true] {
        let mut rig = Rig::new("rps", ["fsp"; 2], |s| s.settings.blind = blind);
        rig.finish();
        assert!(rig.feedback(Seat::One).all(|feedback| feedback.opponent.is_empty() == blind));
    }
}

#[test]
fn episodes_are_cut_short_only_if_both_agents_allow_it() {
    for markov in [false, true] {
        let mut rig = Rig::new("markov-soccer", ["fsp"; 2], |s| s.profiles[1].markov = markov);
        rig.finish();
        let cut = rig.feedback(Seat::One).any(|f| f.outcomes.contains(&Outcome::Truncated));
        assert_eq!(cut, markov);
    }
}

#[test]
fn only_a_seat_that_asks_is_shown_the_other_policy() {
    let mut rig = Rig::new("rps", ["best-response", "fixed:rock"], |_| {});
    rig.finish();
    assert_eq!(rig.shown, [Seat::One; 101]);
    assert!(rig.feedback(Seat::One).flat_map(|f| &f.rewards).all(|&reward| reward == 1.0));
}

#[test]
fn an_agent_is_asked_only_what_the_match_wants_whatever_it_offers() {
    let mut rig = Rig::new("rps", ["fsp:model=mlp,width=4"; 2], |s| {
        s.settings.queries = crate::Queries { results: [false, true], ..Default::default() };
    });
    let result = rig.finish();
    assert_eq!(result.results.answers.each_ref().map(Option::is_some), [false, true]);
    assert!(result.results.networks == [None, None] && rig.last_checkpoint().is_none());
}

#[test]
fn a_game_with_too_many_states_stops_with_its_results() {
    let mut rig = Rig::new("random:states=100000000", ["fsp"; 2], |s| s.settings.max_views = 500);
    let MatchResult { stop, results, views, .. } = *rig.finish();
    assert!(stop == StopReason::TooManyViews && (501..700).contains(&views.count(Seat::One)));
    assert_eq!(
        results.answers[0].as_ref().unwrap().probabilities.len(),
        5 * views.count(Seat::One)
    );
}

#[test]
fn two_states_may_not_share_a_name() {
    let mut rig = Rig::new("random:states=100000000", ["fsp"; 2], |_| {});
    rig.pass_on(0, Duration::ZERO);
    let Event::Simulator(SimulatorReply::Names(mut names)) = rig.answers.remove(0) else {
        panic!()
    };
    names.fill("twin".to_owned());
    let fault = rig.handle(Event::Simulator(SimulatorReply::Names(names)), SECOND).unwrap_err();
    assert!(fault.to_string().ends_with("two states have the name \"twin\""), "{fault}");
}

#[test]
fn an_agent_that_saved_nothing_begins_with_fresh_episodes() {
    let stateless = |s: &mut Choices| s.profiles[1].saves = false;
    let mut first = Rig::new("markov-soccer", ["fsp", "uniform"], stateless);
    first.finish();
    let mut second = Rig::from(first.last_checkpoint(), "markov-soccer", ["fsp", "uniform"], |s| {
        stateless(s);
        s.settings.steps *= 2;
    });
    assert_eq!(second.finish().results.steps, 12_800);
    assert_eq!(second.feedback(Seat::Two).count(), 100);
}

#[test]
fn a_simulator_gets_longer_to_restore_its_lanes_and_may_lose_them() {
    let mut first = Rig::new("markov-soccer", ["fsp"; 2], |_| {});
    first.finish();
    let mut rig =
        Rig::from(first.last_checkpoint(), "markov-soccer", ["fsp"; 2], |s| s.settings.steps *= 2);
    rig.pass_on(0, Duration::ZERO);
    assert!(matches!(rig.answers.pop(), Some(Event::Simulator(SimulatorReply::Restored))));
    rig.handle(Event::Idle, 1200 * SECOND).unwrap();
    assert_eq!(rig.handle(Event::Idle, 1201 * SECOND).unwrap_err().peer, Peer::Simulator);
    rig.handle(Event::Simulator(SimulatorReply::Lost), Duration::ZERO).unwrap();
    assert_eq!(rig.finish().results.steps, 12_800);
    assert_eq!(rig.feedback(Seat::One).count(), 100);
}

#[test]
fn a_pause_lends_out_the_simulator_and_changes_no_result() {
    let [plain, paused] = [false, true].map(|pauses| {
        let mut rig = Rig::new("pig:target=500", ["fsp"; 2], |s| {
            (s.settings.steps, s.settings.queries.pauses) = (25_000, pauses);
        });
        (rig.finish().results.answers, rig.pauses)
    });
    assert!(plain.0 == paused.0 && [plain.1, paused.1] == [0, 3]);
}

/// A match that is interrupted after ten ticks, in which seat 2 then never answers.
fn interrupted_during_a_slow_move(saves: bool) -> Rig {
    let mut rig = Rig::new("markov-soccer", ["fsp", "uniform"], |s| s.profiles[1].saves = saves);
    rig.play_until(|rig| rig.machine.steps() == 640);
    rig.handle(Event::Interrupt, Duration::ZERO).unwrap();
    rig.answers.retain(|answer| !matches!(answer, Event::Agent(Seat::Two, _)));
    rig.play_until(|rig| rig.answers.is_empty());
    rig.handle(Event::Idle, SECOND / 2).unwrap();
    assert!(rig.answers.is_empty(), "it still waits");
    rig.handle(Event::Idle, 2 * SECOND).unwrap();
    rig
}

#[test]
fn an_interrupt_does_not_wait_for_a_slow_agent_that_has_nothing_to_save() {
    let mut rig = interrupted_during_a_slow_move(false);
    let (result, checkpoint) = (rig.finish(), rig.last_checkpoint().unwrap());
    assert!(result.stop == StopReason::Interrupted && result.policy(Seat::One).is_some());
    assert!(checkpoint.ticks == 10 && checkpoint.agents[0].is_some());
    let resumed = Rig::from(Some(checkpoint), "markov-soccer", ["fsp", "uniform"], |_| {}).finish();
    assert_eq!(resumed.results.steps, 6400);
}

#[test]
fn an_interrupt_waits_for_an_agent_whose_state_would_be_lost() {
    let rig = interrupted_during_a_slow_move(true);
    assert!(rig.result.is_none() && rig.answers.is_empty());
    assert_eq!(rig.machine.awaited_since(SECOND), Some(Peer::Agent(Seat::Two)));
}

#[test]
fn a_local_match_gives_the_same_result() {
    let game = Game::load("big-match", None).unwrap();
    let mut rig = Rig::new("big-match", ["fsp"; 2], |_| {});
    let mut local = LocalMatch::new(&game, ["fsp"; 2], 6400).unwrap();
    local.settings.lanes = Lanes::Exactly(64);
    let local = local.play(drop).unwrap();
    assert_eq!(local.results.answers, rig.finish().results.answers);
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn neither_the_order_of_answers_nor_a_break_changes_the_result(
        game in prop::sample::select(&["big-match", "random:states=10", "random:states=100000000"]),
        learner in prop::sample::select(&["fsp", "fsp:critic=exact", THEOREM, EXACT_THEOREM]),
        opponent in prop::sample::select(&[
            "fsp", "switching:every=500", "best-response", EXACT_THEOREM,
        ]),
        order in prop::collection::vec(0..2usize, 0..200),
        blind: bool,
    ) {
        let (agents, adjust) = ([learner, opponent], |s: &mut Choices| s.settings.blind = blind);
        let needs_model = agents.iter().any(|agent| builtin(agent).profile().opponent_access != OpponentAccess::Never);
        prop_assume!(!(needs_model && game.ends_with("000")));
        let unbroken = Rig::new(game, agents, adjust).finish();

        let mut first = Rig::new(game, agents, adjust);
        order.iter().for_each(|&answer| first.pass_on(answer, Duration::ZERO));
        first.handle(Event::Interrupt, Duration::ZERO).unwrap();
        prop_assert_eq!(first.finish().stop, StopReason::Interrupted);
        let resumed = Rig::from(first.last_checkpoint(), game, agents, adjust).finish();

        prop_assert_eq!(resumed.stop, StopReason::Finished);
        prop_assert_eq!(resumed.results.answers, unbroken.results.answers);
    }
}

#[test]
fn lanes_grow_further_against_a_best_response_in_a_large_markov_game() {
    let most = |spec, opponent| {
        let game = Game::load(spec, None).unwrap();
        LocalMatch::new(&game, ["fsp", opponent], 1).unwrap().pairing().unwrap().lanes().most
    };
    let games =
        ["markov-soccer", "random:states=40000,actions=1", "random:states=200000,actions=1"];
    assert_eq!(games.map(|game| most(game, "best-response")), [16_384, 32_768, 65_536]);
    assert_eq!([most(games[2], "fsp"), most("liars-dice", "best-response")], [16_384; 2]);
}
