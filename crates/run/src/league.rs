//! A league: every pair of some agents plays in both seats, block by block.
//!
//! A block's seeds follow from its pair and its number alone. So it is the same whichever shard
//! plays it, and whether or not the league was interrupted before it.

mod config;
mod folder;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sparring_agents::AgentSpec;
use sparring_core::progress::{self, Phase};
use sparring_core::{Fault, Fingerprint, Peer, Seat, StateAccess, Version};
use sparring_eval::RoundingNoise;
use sparring_eval::league::{AgentFailure, Block, Entrant, Header, PairTally, Schedule};
use sparring_game::Policy;
use sparring_solve::value;

use crate::checkpoint::fingerprint;
use crate::host::{Host, LoadedAgent};
use crate::session::SeatConnection;
use crate::side_matches::Purpose;
use crate::{Control, Ending, Error};
pub use config::{LeagueConfig, NamedAgent, Shard};
use folder::LeagueFolder;
pub use folder::{LEAGUE_TABLES, LeagueLog};

/// The default number of games for a pair: as a rule, with `human`, and at most under `--sprt`.
const GAMES: usize = 1000;
const HUMAN_GAMES: usize = 2;
const SPRT_GAMES: usize = 1_000_000;
/// By default there is a lane for every so many games, which makes 8 blocks. A test has shorter ones.
const GAMES_PER_LANE: usize = 64;
const SPRT_GAMES_PER_LANE: f64 = 256.0;
const MOST_LANES: usize = 256;

/// How play in a league ended.
pub struct PlayedLeague {
    pub folder: PathBuf,
    pub log: LeagueLog,
    /// What cut it short. The blocks before that are kept.
    pub stopped_by: Option<Error>,
}

/// Plays what is left of the league in `out`, or a new one there or under `runs`.
pub async fn play_league(
    config: LeagueConfig,
    out: Option<&Path>,
    control: &mut Control,
) -> Result<PlayedLeague, Error> {
    let mut config = config.validated()?;
    let entries = config.agents.iter().map(entries).collect::<Result<Vec<_>, _>>()?;
    let host = Host::open(config.session.clone(), control).await?;
    config.session = host.config.clone();
    let mut league = League { host, members: Vec::new() };
    let outcome = league.play(config, &entries, out, control).await;

    let League { host: Host { session, .. }, mut members } = league;
    let failure = outcome.as_ref().map_or_else(Some, |played| played.stopped_by.as_ref());
    let ending = failure.map_or(Ending::Done, Ending::by);
    session.dismiss(control, members.iter_mut().flat_map(Member::guests), ending).await;
    session.close(control, ending, failure.is_some()).await;
    outcome
}

fn entries(NamedAgent { agent, .. }: &NamedAgent) -> Result<[LoadedAgent; 2], Error> {
    let entries = LoadedAgent::both(agent)?;
    match entries[0].builtin.as_ref().and_then(|agent| agent.seat()) {
        Some(seat) if entries[0].spec == *agent => Err(Error::Refused(format!(
            "{agent} is for {seat} alone, and a match has each agent in both seats; give the folder that \
             holds both policies"
        ))),
        _ => Ok(entries),
    }
}

struct League {
    host: Host,
    members: Vec<Member>,
}

/// One agent, in each seat.
struct Member {
    name: String,
    seats: [SeatConnection; 2],
    policies: [Option<Arc<Policy>>; 2],
    is_human: bool,
    /// Set once it has failed, if the server can't start it again.
    fatal_failure: Option<AgentFailure>,
}

impl Member {
    fn guests(&mut self) -> impl Iterator<Item = (Seat, &mut SeatConnection)> {
        Seat::BOTH.into_iter().zip(&mut self.seats)
    }
}

impl League {
    async fn play(
        &mut self,
        config: LeagueConfig,
        entries: &[[LoadedAgent; 2]],
        out: Option<&Path>,
        control: &mut Control,
    ) -> Result<PlayedLeague, Error> {
        for (named, [first, second]) in config.agents.iter().zip(entries) {
            let ((one, policy_1), (two, policy_2)) =
                (self.host.admit(first).await?, self.host.admit(second).await?);
            let is_human = one.profile().is_some_and(|p| p.state_access == StateAccess::Drawings);
            let (name, seats, policies) = (named.name(), [one, two], [policy_1, policy_2]);
            if matches!(&named.agent, AgentSpec::Builtin(agent) if agent.is_learner()) {
                let advice = "To match what it learns, `run` it and give policy:DIR.";
                let note = "starts over in each block of games, so it learns little";
                control.note(&format!("{name} {note}. {advice}"));
            }
            self.members.push(Member { name, seats, policies, is_human, fatal_failure: None });
        }
        let mut log =
            LeagueLog { header: self.header(&config, entries), config, blocks: Vec::new() };
        let mut folder = LeagueFolder::open(out, &mut log)?;
        if let kept @ 1.. = log.blocks.iter().map(|block| 2 * block.games.len()).sum::<usize>() {
            let note = format!("Going on from the {kept} games in {}.", folder.path.display());
            control.note(&note);
        }
        let stopped_by = self.play_pairs(&mut log, &mut folder, control).await.err();
        Ok(PlayedLeague { folder: folder.path, log, stopped_by })
    }

    fn header(&self, config: &LeagueConfig, entries: &[[LoadedAgent; 2]]) -> Header {
        let Host { session, config: own, game } = &self.host;
        let &LeagueConfig { openings, sprt, .. } = config;
        let has_human = self.members.iter().any(|member| member.is_human);
        let usual = if sprt.is_some() {
            SPRT_GAMES
        } else if has_human {
            HUMAN_GAMES
        } else {
            GAMES
        };
        let games = config.games.unwrap_or(usual).next_multiple_of(2);
        let for_test = sprt.map_or(MOST_LANES, |test| {
            (test.expected_games() / SPRT_GAMES_PER_LANE + 2.0) as usize
        });
        let lanes = if has_human {
            1
        } else {
            games.div_ceil(GAMES_PER_LANE).min(for_test).min(MOST_LANES)
        };
        let entrant = |(member, entries): (&Member, &[LoadedAgent; 2])| {
            let mut identity = Fingerprint::default();
            entries.iter().for_each(|entry| entry.identify(&mut identity));
            Entrant { name: member.name.clone(), identity: identity.0 }
        };
        Header {
            version: Version,
            game: game.name.clone(),
            rules: fingerprint(game, session.table().map(Arc::as_ref)),
            discount: game.discount,
            range: session.return_range(),
            agents: self.members.iter().zip(entries).map(entrant).collect(),
            blind: own.blind,
            seed: own.seed,
            schedule: Schedule { games, lanes: own.lanes.unwrap_or(lanes), openings, sprt },
        }
    }

    async fn play_pairs(
        &mut self,
        log: &mut LeagueLog,
        folder: &mut LeagueFolder,
        control: &mut Control,
    ) -> Result<(), Error> {
        let LeagueLog { config, header, blocks } = log;
        let mut remotes_are_seated = false;
        // A block that failed is tried again.
        let whole = blocks.iter().enumerate().filter(|(_, block)| block.failure.is_none());
        let earlier = BTreeMap::from_iter(whole.map(|(n, b)| ((b.pair, b.number), n)));
        let (schedule, pairs) = (header.schedule, header.pairs().count());
        for (position, pair) in header.pairs().enumerate() {
            let [a, b] = pair.map(|agent| &self.members[agent]);
            let name = format!("{} against {} (pair {} of {pairs})", a.name, b.name, position + 1);
            let _phase = (!a.is_human && !b.is_human).then(|| Phase::begin(name));
            let mut tally = PairTally::new(schedule);
            for number in 0..schedule.blocks() {
                progress::count(
                    tally.games(),
                    schedule.sprt.is_none().then_some(schedule.games),
                    "games",
                );
                if let Some(test) = tally.test() {
                    progress::detail("log-likelihood ratio", test.llr);
                }
                let block = match earlier.get(&(pair, number)) {
                    Some(&known) => &blocks[known],
                    None if config
                        .shard
                        .is_some_and(|s| !s.has(position * schedule.blocks() + number)) =>
                    {
                        continue;
                    }
                    None => {
                        if !std::mem::replace(&mut remotes_are_seated, true) {
                            self.seat_remotes(control).await?;
                        }
                        let block = self.play_block(header, pair, number, control).await?;
                        folder.append(&block)?;
                        blocks.push_mut(block)
                    }
                };
                tally.add(&block.games);
                if block.failure.is_some() || tally.is_settled() {
                    break;
                }
            }
        }
        Ok(())
    }

    /// Remote agents connect first and stay connected, so that none can take another agent's seat.
    async fn seat_remotes(&mut self, control: &mut Control) -> Result<(), Error> {
        for member in self.members.iter_mut().filter(|member| member.seats[0].is_remote()) {
            let note = format!("{} must dial in twice, once for each seat.", member.name);
            control.note(&note);
            self.host.session.seat_guests(control, &mut member.seats.each_mut()).await?;
        }
        Ok(())
    }

    async fn play_block(
        &mut self,
        header: &Header,
        pair: [usize; 2],
        number: usize,
        control: &mut Control,
    ) -> Result<Block, Error> {
        let others = self
            .members
            .iter_mut()
            .enumerate()
            .filter(|(n, m)| !pair.contains(n) && !m.seats[0].is_remote());
        self.host
            .session
            .dismiss(control, others.flat_map(|(_, member)| member.guests()), Ending::Done)
            .await;

        let [a, b] = self.members.get_disjoint_mut(pair).expect("a pair has two of the agents");
        let mut block = Block {
            pair,
            number,
            failure: a.fatal_failure.clone().or(b.fatal_failure.clone()),
            ..Block::default()
        };
        if block.failure.is_some() {
            return Ok(block);
        }
        let (mut block_id, schedule) = (Fingerprint::default(), header.schedule);
        block_id.add([pair[0], pair[1], number].map(|n| n as u64));
        let mut matches = self.host.matches(
            control,
            schedule.lanes,
            Purpose::League.seeds(header.seed, block_id.0),
        );
        let deal = matches.deal(schedule.size_of(number), schedule.openings);
        let ([a_1, a_2], [b_1, b_2]) = (&mut a.seats, &mut b.seats);
        let sample = (number == 0).then_some(&mut block.sample);
        match matches.duplicate([&mut [a_1, b_2], &mut [b_1, a_2]], deal, sample).await {
            Ok(games) => block.games = games,
            Err((first_seat, Error::Fault(Fault { peer: Peer::Agent(seat), kind }))) => {
                let culprit = if seat == first_seat { a } else { b };
                let failure =
                    AgentFailure { agent: culprit.name.clone(), seat, cause: kind.to_string() };
                control.note(&format!("{} in {seat} {kind}.", culprit.name));
                // A person who has left can't be asked again either.
                culprit.fatal_failure =
                    (culprit.seats[0].is_remote() || culprit.is_human).then(|| failure.clone());
                let error = kind.by(Peer::Agent(seat)).into();
                self.host.session.dismiss(control, culprit.guests(), Ending::Failed(&error)).await;
                return Ok(Block { failure: Some(failure), ..block });
            }
            Err((_, error)) => return Err(error),
        }
        if number == 0 && schedule.openings == 0 {
            block.exact_mean = exact_mean(&self.host, a, b);
        }
        Ok(block)
    }
}

fn exact_mean(host: &Host, a: &Member, b: &Member) -> Option<f64> {
    let table = host.session.table()?;
    let seating = |one: &Member, two: &Member| {
        Some(value(table, [one.policies[Seat::One].as_ref()?, two.policies[Seat::Two].as_ref()?]))
    };
    Some(RoundingNoise::of(table).clean((seating(a, b)? - seating(b, a)?) / 2.0))
}
