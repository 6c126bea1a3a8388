//! `match`, and what `resume` and `report` do with its folders.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use serde::Serialize;
use sparring_core::Version;
use sparring_core::spec::parse_count;
use sparring_eval::league::{Sprt, Standings};
use sparring_formats::GameSpec;
use sparring_report::league;
use sparring_run::{
    Config, Error, LeagueConfig, LeagueLog, NamedAgent, PlayedLeague, Shard, page_path,
    play_league, write_atomically, write_summary,
};

use super::print_json;
use crate::exit::Failure;
use crate::options::{AGENTS_HELP, GAME_HELP, SessionOptions};
use crate::progress::ProgressDisplay;
use crate::{table, words};

/// Find out which agent is better: every pair plays in both seats
#[derive(Args)]
#[command(after_help = format!("{AGENTS_HELP}

Examples:
  sparring match tic-tac-toe 'mine=exec:python3 bot.py' mcts:simulations=100 uniform
  sparring match connect-four new=policy:runs/b old=policy:runs/a --sprt 0,20 --openings 2
  sparring match connect-four human policy:runs/b"))]
#[command(mut_arg("lanes", |lanes| lanes.help("Games that are played at once [default: one for every 64, up to 256]")))]
pub struct MatchCommand {
    #[arg(help = GAME_HELP)]
    game: GameSpec,
    /// Two or more, each as AGENT or NAME=AGENT
    #[arg(value_name = "AGENT", num_args = 2.., required = true)]
    agents: Vec<NamedAgent>,
    /// Games for each pair, over both seats [default: 1000; with --sprt at most 1M; 2 with human]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    games: Option<u64>,
    /// Stop once it is known whether the first agent is ahead by LOW or by HIGH Elo points
    #[arg(long, value_name = "LOW,HIGH", allow_hyphen_values = true)]
    sprt: Option<Sprt>,
    /// Begin each game with so many random steps, the same in both seatings
    #[arg(long, value_name = "N", default_value_t = 0)]
    openings: u32,
    /// Play only part I of N, counted from 0 or from 1; `sparring report` joins the parts
    #[arg(long, value_name = "I/N")]
    shard: Option<Shard>,
    #[command(flatten)]
    options: SessionOptions,
}

/// What `--json` prints, and `summary.json` holds.
#[derive(Serialize)]
struct Summary<'a> {
    #[serde(flatten)]
    standings: &'a Standings,
    status: &'static str,
    folder: Option<&'a Path>,
}

impl MatchCommand {
    pub async fn run(self) -> Result<(), Failure> {
        let MatchCommand { game, agents, games, sprt, openings, shard, options } = self;
        let (games, session) =
            (games.map(|games| games as usize), options.over(Config { game, ..Config::default() }));
        let config =
            LeagueConfig { version: Version, games, openings, sprt, shard, agents, session };
        play(config, options.out.as_deref(), options.json).await
    }
}

pub async fn resume(folder: &Path, json: bool) -> Result<(), Failure> {
    play(LeagueConfig::read(folder).map_err(Failure::bad_input)?, Some(folder), json).await
}

async fn play(config: LeagueConfig, out: Option<&Path>, json: bool) -> Result<(), Failure> {
    let (_, mut control) = ProgressDisplay::with_control();
    let PlayedLeague { folder, log, stopped_by } = play_league(config, out, &mut control).await?;
    let standings = log.standings();
    present(&standings, Some(&folder), stopped_by.is_some(), json)?;
    match stopped_by {
        Some(Error::Interrupted) => Err(Failure::saved().advise_resume(&folder)),
        Some(error) if error.is_bad_input() => Err(error.into()),
        Some(error) => Err(Failure::from(error).advise_resume(&folder)),
        None if standings.missing_blocks == 0
            && standings.pairs.iter().all(|pair| pair.games == 0) =>
        {
            Err(Failure::other("no game was finished, since an agent failed in every pair"))
        }
        None => Ok(()),
    }
}

/// Joins the `parts` of a league. `out` is a page, or else a folder for the whole.
pub fn report(parts: &[PathBuf], out: Option<&Path>, json: bool) -> Result<(), Failure> {
    let log = LeagueLog::join(parts)?;
    match (out, parts) {
        (Some(page), _)
            if page.extension().is_some_and(|kind| kind.eq_ignore_ascii_case("html")) =>
        {
            let standings = log.standings();
            write_atomically(page, |file| file.write_all(league::page(&standings).as_bytes()))
                .map_err(Failure::other)?;
            present(&standings, None, false, json)
        }
        (None, [only]) => present(&log.standings(), Some(only), false, json),
        _ => {
            let (folder, whole) = log.keep(out)?;
            present(&whole.standings(), Some(&folder), false, json)
        }
    }
}

/// Prints the result, after writing it to the `folder`.
fn present(
    standings: &Standings,
    folder: Option<&Path>,
    is_cut_short: bool,
    json: bool,
) -> Result<(), Failure> {
    let status = match standings.missing_blocks {
        0 => "finished",
        _ if is_cut_short => "interrupted",
        _ => "partial",
    };
    let summary = Summary { standings, status, folder };
    if let Some(folder) = folder {
        write_summary(folder, &summary)
            .and_then(|()| league::publish(folder, standings))
            .map_err(Failure::other)?;
    }
    if json {
        print_json(&summary)
    } else {
        Ok(describe(standings, folder, &mut io::stdout().lock())?)
    }
}

fn describe(standings: &Standings, folder: Option<&Path>, out: &mut impl Write) -> io::Result<()> {
    table::write(&league::pair_table(standings), out)?;
    if standings.agents.len() > 2 {
        writeln!(out, "\nMean return of the row against the column:")?;
        let numbers = (1..=standings.agents.len()).map(|number| number.to_string());
        let mut rows = vec![Vec::from_iter([String::new()].into_iter().chain(numbers))];
        for (number, (agent, means)) in
            (1..).zip(standings.agents.iter().zip(standings.cross_play()))
        {
            let name = format!("{number} {}", agent.name);
            rows.push([name].into_iter().chain(means.into_iter().map(league::cell)).collect());
        }
        table::write(&rows, out)?;
        writeln!(out)?;
        table::write(&league::rating_table(standings), out)?;
    }
    writeln!(out)?;
    for sentence in [league::verdict(standings)].into_iter().chain(league::notes(standings)) {
        writeln!(out, "{}", words::name(&sentence))?;
    }
    folder.map_or(Ok(()), |folder| writeln!(out, "\nReport  {}", words::path(&page_path(folder))))
}
