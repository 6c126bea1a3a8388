//! What is shown of a league: its tables and sentences, which the terminal and the page share, and
//! the files in its folder.

mod page;
mod sheets;

use std::cmp::Ordering;
use std::path::Path;

use sparring_eval::league::{
    AgentFailure, AgentResult, Hypothesis, PairResult, SprtResult, Standings,
};
use sparring_run::{FolderError, LEAGUE_TABLES, page_path, write_derived};

use crate::words::{self, figure};
pub use page::page;

const UNKNOWN: &str = "–";

/// Writes the page and the CSV files.
pub fn publish(folder: &Path, standings: &Standings) -> Result<(), FolderError> {
    let sheets = [sheets::to_csv(&standings.pairs), sheets::to_csv(&standings.agents)];
    for (name, sheet) in LEAGUE_TABLES.into_iter().zip(sheets) {
        let path = folder.join(name);
        write_derived(&path, &sheet.map_err(FolderError::unwritable(&path))?)?;
    }
    write_derived(&page_path(folder), page(standings).as_bytes())
}

/// The answer, in a sentence.
pub fn verdict(standings: &Standings) -> String {
    if let [pair @ PairResult { a, b, .. }] = &standings.pairs[..] {
        return match (pair.mean_low, pair.mean_high) {
            (Some(low), _) if low > 0.0 => format!("{a} is stronger than {b}."),
            (_, Some(high)) if high < 0.0 => format!("{b} is stronger than {a}."),
            (None, _) => "No game was finished.".to_owned(),
            _ if pair.exact => format!("{a} and {b} are exactly even."),
            _ => format!("These games do not show whether {a} or {b} is stronger."),
        };
    }
    let beats =
        |agent: usize, pair: &PairResult| match pair.agents.iter().position(|&own| own == agent) {
            Some(0) => pair.mean_low > Some(0.0),
            Some(_) => pair.mean_high.is_some_and(|high| high < 0.0),
            None => true,
        };
    let played = Vec::from_iter(standings.pairs.iter().filter(|pair| pair.mean.is_some()));
    let has_played = |agent: &usize| played.iter().any(|pair| pair.agents.contains(agent));
    let mut best = (0..standings.agents.len())
        .filter(has_played)
        .filter(|&agent| played.iter().all(|pair| beats(agent, pair)));
    match (best.next(), best.next()) {
        _ if played.is_empty() => "No game was finished.".to_owned(),
        (Some(agent), None) => {
            format!("{} is stronger than every agent that it played.", standings.agents[agent].name)
        }
        _ => "No agent is clearly stronger than all the others.".to_owned(),
    }
}

/// The agents by Elo, the best first.
fn ranking(standings: &Standings) -> Vec<&AgentResult> {
    let mut agents = Vec::from_iter(&standings.agents);
    let elo = |agent: &AgentResult| agent.elo.unwrap_or(f64::NEG_INFINITY);
    agents.sort_by(|a, b| elo(b).total_cmp(&elo(a)));
    agents
}

/// A heading, and a row for each pair.
pub fn pair_table(standings: &Standings) -> Vec<Vec<String>> {
    let heading =
        ["agent", "against", "games", "wins", "draws", "losses", "mean return", "95% interval"];
    let row = |pair: &PairResult| {
        let mut counts =
            [pair.games, pair.wins, pair.draws, pair.losses].map(|count| count.to_string());
        if pair.repeats {
            counts[0] += &format!(" ({} counted)", pair.counted_games);
        }
        let interval = match pair.mean_low.zip(pair.mean_high) {
            _ if pair.exact => "exact".to_owned(),
            ends => ends.map_or(UNKNOWN.to_owned(), |(low, high)| words::ends(low, high, 3)),
        };
        let mean = shown(pair.mean, if pair.exact { figure } else { rough });
        [&[pair.a.clone(), pair.b.clone()][..], &counts, &[mean, interval]].concat()
    };
    [heading.map(String::from).into()].into_iter().chain(standings.pairs.iter().map(row)).collect()
}

/// A heading, and a row for each agent.
pub fn rating_table(standings: &Standings) -> Vec<Vec<String>> {
    let heading = ["agent", "Elo", "95% interval", "Nash weight", "Nash average", "failures"];
    let row = |agent: &AgentResult| {
        vec![
            agent.name.clone(),
            shown(agent.elo, points),
            agent.elo_low.zip(agent.elo_high).map_or(UNKNOWN.to_owned(), |(low, high)| {
                format!("{} to {}", points(low), points(high))
            }),
            shown(agent.nash_weight, |weight| format!("{:.0}%", 100.0 * weight)),
            shown(agent.nash_average, rough),
            agent.failures.to_string(),
        ]
    };
    [heading.map(String::from).into()]
        .into_iter()
        .chain(ranking(standings).into_iter().map(row))
        .collect()
}

/// A cell of the cross-play table.
pub fn cell(mean: Option<f64>) -> String {
    shown(mean, |mean| words::rounded(mean, 2))
}

fn rough(number: f64) -> String {
    words::rounded(number, 3)
}

fn points(elo: f64) -> String {
    format!("{:+}", elo.round() as i64)
}

fn shown(number: Option<f64>, show: fn(f64) -> String) -> String {
    number.map_or(UNKNOWN.to_owned(), show)
}

/// All else that the reader must know, a sentence or two each.
pub fn notes(standings: &Standings) -> Vec<String> {
    let mut notes = Vec::new();
    if let [first @ AgentResult { elo: Some(_), .. }, _] = &standings.agents[..] {
        // Two ratings with a mean of 0 are each half the difference.
        let [elo, low, high] =
            [first.elo, first.elo_low, first.elo_high].map(|x| shown(x.map(|x| 2.0 * x), points));
        notes.push(format!(
            "The Elo difference is {elo} for {}, with a 95% interval of {low} to {high}.",
            first.name
        ));
    }
    notes.extend(standings.sprt.map(|result| test(result, &standings.pairs[0])));
    let failures = standings.pairs.iter().flat_map(|pair| &pair.failure);
    for AgentResult { name, failures: count, .. } in &standings.agents {
        if let Some(AgentFailure { seat, cause, .. }) =
            failures.clone().find(|failure| failure.agent == *name)
        {
            notes.push(format!(
                "{name} cut {count} of its matches short. In the first, {seat} {cause}."
            ));
        }
    }
    notes.extend(repeats(standings));
    let is_misranked = |pair: &PairResult| match pair.wins.cmp(&pair.losses) {
        Ordering::Less => pair.mean_low > Some(0.0),
        Ordering::Greater => pair.mean_high.is_some_and(|high| high < 0.0),
        Ordering::Equal => false,
    };
    if standings.pairs.iter().any(is_misranked) {
        notes.push(
            "Here an agent can win more games and still earn less. Elo and --sprt count only the wins, so go by the \
             mean return."
                .to_owned(),
        );
    }
    let is_one_sided =
        |pair: &PairResult| pair.games > 0 && pair.wins.max(pair.losses) == pair.games;
    if standings.pairs.iter().any(is_one_sided) {
        notes.push(
            "Where one agent won every game, the true Elo difference may be any amount larger."
                .to_owned(),
        );
    }
    if standings.missing_blocks > 0 {
        notes.push(format!(
            "This is only a part of the match. Blocks of games still to be played: {}.",
            standings.missing_blocks
        ));
    }
    notes
}

fn repeats(standings: &Standings) -> Option<String> {
    let which = match &Vec::from_iter(standings.pairs.iter().filter(|pair| pair.repeats))[..] {
        [] => return None,
        [PairResult { a, b, .. }] => format!("The games of {a} and {b}"),
        several => format!("In {} pairs, the games", several.len()),
    };
    let way_out = match standings.openings {
        0 => "In a game of several steps, `--openings 2` begins each game with two random moves",
        _ => "Another number of `--openings` may give more different games",
    };
    Some(format!(
        "{which} are repeats, as those of deterministic agents are. Copies don't count as evidence. {way_out}."
    ))
}

fn test(SprtResult { test, llr, bound, accepted }: SprtResult, pair: &PairResult) -> String {
    let (low, high, a) = (test.low, test.high, &pair.a);
    let outcome = match accepted {
        Some(Hypothesis::High) => {
            format!("accepted the high hypothesis: {high:+} Elo for {a}, not {low:+}")
        }
        Some(Hypothesis::Low) => {
            format!("accepted the low hypothesis: {low:+} Elo for {a}, not {high:+}")
        }
        None => format!("has not decided between {low:+} and {high:+} Elo for {a}"),
    };
    format!(
        "The sequential test {outcome}. Its log-likelihood ratio is {llr:.2}, and it stops at ±{bound:.2}."
    )
}
