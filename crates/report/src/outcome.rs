//! Who won a run, in words.

use sparring_eval::Tally;
use sparring_run::{Config, Summary};

use crate::words::{self, figure};

pub struct Winner {
    /// A seat, or that neither is clearly ahead.
    pub name: String,
    /// The figure that decided it.
    pub basis: String,
}

/// It is `None` in self-play, in a test of regret, and where the run has no figure to go by.
pub fn winner(Summary { winner, metrics, .. }: &Summary, config: &Config) -> Option<Winner> {
    let basis = match metrics.tally {
        _ if config.is_self_play() || config.regret.is_some() => return None,
        _ if metrics.value.is_some() => "by the exact value".to_owned(),
        _ if metrics.value_estimate.is_some() => "by the estimated value".to_owned(),
        tally => episodes(tally?),
    };
    let name = winner.map_or("neither, or too close to tell".to_owned(), |seat| seat.to_string());
    Some(Winner { name, basis })
}

fn episodes(Tally { wins, draws, losses, exploring_starts, reward_per_step }: Tally) -> String {
    if wins + draws + losses == 0 {
        return format!("no episode ended, and seat 1 got {} a step", figure(reward_per_step));
    }
    let [wins, draws, losses] = [wins, draws, losses].map(words::count);
    let starts = if exploring_starts {
        ", many from random starts; `sparring match` plays fair games"
    } else {
        ""
    };
    format!("seat 1 won {wins}, drew {draws} and lost {losses} of the episodes that ended{starts}")
}
