//! The sequential test's error rates, in matches that are really played.

use std::sync::Arc;

use sparring_arena::{Deal, LocalMatch, MatchSettings};
use sparring_eval::league::{GamePair, Hypothesis, PairTally, Schedule};
use sparring_game::{ActionId, Game, Info, Model, Seat, Size, Successors};

/// Whoever plays `a` wins at once with this probability, and otherwise loses after a long wait. A test
/// that took games as they end would see nothing but wins at first.
struct Race(f64);

impl Model for Race {
    /// The reward that is still to come, or 0 at the start.
    type State = i8;

    fn info(&self) -> Info {
        Info::new("race", 1.0, Seat::BOTH.map(|_| vec!["a".to_owned(), "b".to_owned()]), 0)
    }

    fn size(&self) -> Size {
        Size { states: 5.0, transitions: 40.0 }
    }

    fn start(&self) -> Vec<(i8, f64)> {
        vec![(0, 1.0)]
    }

    fn legal(&self, _: &i8, _: Seat, out: &mut Vec<ActionId>) {
        out.extend([0, 1].map(ActionId));
    }

    /// A state of ±2 is a wait for ±1.
    fn step(&self, &state: &i8, [first, _]: [ActionId; 2], out: &mut Successors<i8>) -> f64 {
        let sign = 1 - 2 * first.0 as i8;
        match state {
            0 => out.extend([(Some(sign), self.0), (Some(-2 * sign), 1.0 - self.0)]),
            -2 | 2 => out.extend([(Some(state), 0.8), (Some(state / 2), 0.2)]),
            _ => out.push((None, 1.0)),
        }
        f64::from(state % 2)
    }

    fn state_name(&self, state: &i8) -> String {
        state.to_string()
    }

    fn features(&self, _: &i8, _: Seat, _: &mut [f32]) {}
}

fn test(game: &Game, seed: u64) -> Option<Hypothesis> {
    let schedule = Schedule { games: 100_000, lanes: 8, openings: 0, sprt: "0,100".parse().ok() };
    let mut tally = PairTally::new(schedule);
    for block in 0..schedule.blocks() {
        let deal =
            Deal { games: schedule.size_of(block), seed: seed << 32 | block as u64, opening: 0 };
        let [first, second] = [["fixed:a", "fixed:b"], ["fixed:b", "fixed:a"]].map(|agents| {
            let mut local = LocalMatch::new(game, agents, 1).unwrap();
            local.settings = MatchSettings::games(deal, schedule.lanes);
            local.play(drop).unwrap().games
        });
        let pairs = first
            .into_iter()
            .zip(second)
            .map(|(a, b)| GamePair::new([a.unwrap(), b.unwrap()], 0.0));
        tally.add(&Vec::from_iter(pairs));
        if tally.is_settled() {
            break;
        }
    }
    tally.test()?.accepted
}

#[test]
fn the_error_rates_hold_although_short_games_end_first() {
    for (elo, right) in [(0.0, Hypothesis::Low), (100.0, Hypothesis::High)] {
        let game =
            Game::from_model(Arc::new(Race(1.0 / (1.0 + 10f64.powf(-elo / 400.0)))), None).unwrap();
        let errors = (0..1000).filter(|&seed| test(&game, seed) != Some(right)).count();
        assert!((1..=50).contains(&errors), "{errors} of 1000 at {elo} Elo");
    }
}
