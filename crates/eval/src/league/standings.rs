//! A league's result, which is also its `summary.json`.

use std::collections::BTreeMap;

use serde::Serialize;
use sparring_core::Version;
use sparring_core::numbers::dot;
use sparring_solve::max_entropy_equilibrium;

use super::elo::{self, PairScore};
use super::{AgentFailure, Block, Header, PairTally, SprtResult};
use crate::Interval;
use crate::samples::SampleEpisode;

#[derive(Clone, Debug, Serialize)]
pub struct Standings {
    pub version: Version<1>,
    pub game: String,
    pub openings: u32,
    /// The blocks of games that have yet to be played.
    pub missing_blocks: usize,
    pub pairs: Vec<PairResult>,
    pub agents: Vec<AgentResult>,
    pub sprt: Option<SprtResult>,
}

/// From `a`'s side, over both seats.
#[derive(Clone, Debug, Serialize)]
pub struct PairResult {
    pub a: String,
    pub b: String,
    pub games: usize,
    pub wins: usize,
    pub draws: usize,
    pub losses: usize,
    pub mean: Option<f64>,
    pub mean_low: Option<f64>,
    pub mean_high: Option<f64>,
    /// The mean was computed from the two policies.
    pub exact: bool,
    /// Some games were copies of others, so that fewer were counted as evidence.
    pub repeats: bool,
    pub counted_games: usize,
    pub failure: Option<AgentFailure>,
    /// The two agents' positions.
    #[serde(skip)]
    pub agents: [usize; 2],
    #[serde(skip)]
    pub sample: Option<SampleEpisode>,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct AgentResult {
    pub name: String,
    pub elo: Option<f64>,
    pub elo_low: Option<f64>,
    pub elo_high: Option<f64>,
    pub nash_weight: Option<f64>,
    /// Its mean return against the agents, mixed by those weights.
    pub nash_average: Option<f64>,
    pub failures: usize,
}

impl Standings {
    /// The blocks may come in any order, and more than once. One that failed counts only if it was never
    /// played whole.
    pub fn new<'a>(header: &Header, blocks: impl IntoIterator<Item = &'a Block>) -> Standings {
        let (failed, whole): (Vec<_>, Vec<_>) =
            blocks.into_iter().partition(|b| b.failure.is_some());
        let blocks =
            BTreeMap::from_iter(failed.into_iter().chain(whole).map(|b| ((b.pair, b.number), b)));
        let (mut pairs, mut scores, mut missing_blocks, mut sprt) =
            (Vec::new(), Vec::new(), 0, None);
        for agents in header.pairs() {
            let own = blocks.range((agents, 0)..=(agents, usize::MAX)).map(|(_, &block)| block);
            let (tally, taken, due) = tally(header, own);
            let game_pairs = tally.counted_games() as f64 / 2.0;
            scores.extend(tally.score().map(|score| PairScore { agents, score, game_pairs }));
            (missing_blocks, sprt) = (missing_blocks + due - taken.len(), tally.test());
            pairs.push(PairResult::new(header, agents, &tally, &taken));
        }
        let agents = header.agents.iter().map(|entrant| {
            let failures = pairs.iter().flat_map(|pair| &pair.failure);
            let failures = failures.filter(|failure| failure.agent == entrant.name).count();
            AgentResult { name: entrant.name.clone(), failures, ..AgentResult::default() }
        });
        let (game, openings, agents) =
            (header.game.clone(), header.schedule.openings, agents.collect());
        let mut standings =
            Standings { version: Version, game, openings, missing_blocks, pairs, agents, sprt };
        standings.add_elo(scores);
        standings.add_nash_averages();
        standings
    }

    /// By row, each agent's mean return against each other, where they have played.
    pub fn cross_play(&self) -> Vec<Vec<Option<f64>>> {
        let mut table = vec![vec![None; self.agents.len()]; self.agents.len()];
        for &PairResult { agents: [a, b], mean, .. } in &self.pairs {
            (table[a][b], table[b][a]) = (mean, mean.map(|mean| 0.0 - mean));
        }
        table
    }

    /// Rates the agents that games connect with the first pair that has any.
    fn add_elo(&mut self, mut scores: Vec<PairScore>) {
        let mut rated = Vec::from_iter(scores.first().into_iter().flat_map(|first| first.agents));
        let newcomer = |rated: &[usize], &PairScore { agents: [a, b], .. }: &PairScore| {
            (rated.contains(&a) != rated.contains(&b))
                .then(|| if rated.contains(&a) { b } else { a })
        };
        while let Some(agent) = scores.iter().find_map(|pair| newcomer(&rated, pair)) {
            rated.push(agent);
        }
        scores.retain(|pair| rated.contains(&pair.agents[0]));
        for agent in scores.iter_mut().flat_map(|pair| &mut pair.agents) {
            *agent = rated.iter().position(|known| known == agent).unwrap_or_default();
        }
        for (&agent, Interval { estimate, low, high }) in
            rated.iter().zip(elo::ratings(rated.len(), &scores))
        {
            let own = &mut self.agents[agent];
            (own.elo, own.elo_low, own.elo_high) = (Some(estimate), Some(low), Some(high));
        }
    }

    /// Nash averaging needs every pair's mean. An agent whose failure left one missing is left out,
    /// with a weight of 0.
    fn add_nash_averages(&mut self) {
        let gaps = self.pairs.iter().filter(|pair| pair.mean.is_none());
        let culprits =
            Vec::from_iter(gaps.flat_map(|pair| &pair.failure).map(|failure| &failure.agent));
        let kept = Vec::from_iter(
            (0..self.agents.len()).filter(|&n| !culprits.contains(&&self.agents[n].name)),
        );
        let table = self.cross_play();
        let cells = kept.iter().flat_map(|&a| kept.iter().map(move |&b| (a, b)));
        let means: Option<Vec<_>> =
            cells.map(|(a, b)| table[a][b].or((a == b).then_some(0.0))).collect();
        let Some(means) = means.filter(|_| kept.len() > 1) else { return };
        let weights = max_entropy_equilibrium(&means, kept.len());
        self.agents.iter_mut().for_each(|agent| agent.nash_weight = Some(0.0));
        for ((&agent, &weight), row) in kept.iter().zip(&weights).zip(means.chunks(kept.len())) {
            // An agent with any weight earns exactly 0.
            let average = if weight > 0.0 { 0.0 } else { dot(row, &weights).min(0.0) };
            let own = &mut self.agents[agent];
            (own.nash_weight, own.nash_average) = (Some(weight), Some(average));
        }
    }
}

/// Takes a pair's blocks up to a failure or a test's end. Returns those, and how many were due.
fn tally<'a>(
    header: &Header,
    blocks: impl Iterator<Item = &'a Block>,
) -> (PairTally, Vec<&'a Block>, usize) {
    let (mut tally, mut taken) = (PairTally::new(header.schedule), Vec::new());
    for block in blocks.take_while(|block| block.number < header.schedule.blocks()) {
        tally.add(&block.games);
        taken.push(block);
        if block.failure.is_some() || tally.is_settled() {
            return (tally, taken, block.number + 1);
        }
    }
    (tally, taken, header.schedule.blocks())
}

impl PairResult {
    fn new(
        header: &Header,
        agents: [usize; 2],
        tally: &PairTally,
        blocks: &[&Block],
    ) -> PairResult {
        let [a, b] = agents.map(|agent| header.agents[agent].name.clone());
        let exact = blocks.first().and_then(|first| first.exact_mean);
        let mean = exact.map(Interval::exact).or(tally.mean(header.range));
        PairResult {
            a,
            b,
            games: tally.games(),
            wins: tally.wins,
            draws: tally.draws,
            losses: tally.losses,
            mean: mean.map(|mean| mean.estimate),
            mean_low: mean.map(|mean| mean.low),
            mean_high: mean.map(|mean| mean.high),
            exact: exact.is_some(),
            repeats: tally.counted_games() < tally.games(),
            counted_games: tally.counted_games(),
            failure: blocks.last().and_then(|last| last.failure.clone()),
            agents,
            sample: blocks.first().and_then(|first| first.sample.clone()),
        }
    }
}
