//! The games of a match that is played for a score.
//!
//! Short games end first, so the games that have ended by some tick are no fair sample. Here each
//! lane is dealt its games beforehand, and the match lasts until all of them are over.

use sparring_core::simulator::{Batch, Outcome, horizon};
use sparring_core::{ActionId, Fingerprint, Rng};

/// Game `n` is played in lane `n % lanes`. Two matches with the same deal and lanes have the same
/// openings and chance events, game for game.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Deal {
    pub games: usize,
    pub seed: u64,
    /// The steps of random play that each game begins with.
    pub opening: u32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct PlayedGame {
    /// Seat 1's discounted return.
    pub earned: f64,
    /// Hashes of its first views, and of all its views, actions and rewards.
    pub start: Fingerprint,
    pub course: Fingerprint,
}

pub(crate) struct Scorecard {
    discount: f64,
    horizon: u32,
    /// `None` for a lane that has no game left.
    lanes: Vec<Option<UnderWay>>,
    pub games: Vec<Option<PlayedGame>>,
}

#[derive(Clone, Copy)]
struct UnderWay {
    number: usize,
    steps: u32,
    /// The discount so far.
    weight: f64,
    game: PlayedGame,
}

impl UnderWay {
    fn new(number: usize, games: usize) -> Option<UnderWay> {
        (number < games).then(|| UnderWay {
            number,
            steps: 0,
            weight: 1.0,
            game: Default::default(),
        })
    }
}

impl Scorecard {
    pub fn new(Deal { games, .. }: Deal, lanes: usize, discount: f64) -> Scorecard {
        let lanes = (0..lanes).map(|lane| UnderWay::new(lane, games)).collect();
        Scorecard { discount, horizon: horizon(discount), lanes, games: vec![None; games] }
    }

    pub fn is_complete(&self) -> bool {
        self.lanes.iter().all(Option::is_none)
    }

    /// Takes the views of a step, and the actions that are about to be played in them.
    pub fn begin_step(&mut self, batch: &Batch, actions: &[Vec<ActionId>; 2]) {
        for (lane, under_way) in self.lanes.iter_mut().enumerate() {
            let Some(UnderWay { steps, game, .. }) = under_way else { continue };
            let [one, two] = batch.now.each_ref().map(|views| views.keys[lane].0);
            if *steps == 0 {
                game.start.add([one, two]);
            }
            let joint = u64::from(actions[0][lane].0) << 16 | u64::from(actions[1][lane].0);
            game.course.0 = Rng::derive(game.course.0 ^ one, two.rotate_left(32) ^ joint).bits();
        }
    }

    /// Takes what came of that step.
    pub fn end_step(&mut self, batch: &Batch) {
        let lanes = self.lanes.len();
        for (lane, (reward, &outcome)) in
            self.lanes.iter_mut().zip(batch.rewards.iter().zip(&batch.outcomes))
        {
            let Some(UnderWay { number, steps, weight, game }) = lane else { continue };
            game.earned += *weight * reward;
            game.course.0 ^= reward.to_bits();
            (*steps, *weight) = (*steps + 1, *weight * self.discount);
            let goes_on = outcome == Outcome::Continued;
            if !goes_on || *steps == self.horizon {
                self.games[*number] = Some(*game);
                // A worker may not know the horizon. Its lane is then stuck in this episode.
                *lane = UnderWay::new(*number + lanes, self.games.len()).filter(|_| !goes_on);
            }
        }
    }
}
