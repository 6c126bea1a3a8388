//! The table of an agent's regret, with a row for each opponent.

use std::collections::BTreeSet;
use std::io::{self, Write};

use sparring_agents::AgentSpec;
use sparring_core::Seat;
use sparring_eval::{Caveat, Metrics, Regret};

use crate::words;

const HEADER: [&str; 7] =
    ["against", "steps", "mean value", "final value", "regret", "shortfall", "notes"];

pub fn write<'a>(
    agent: &AgentSpec,
    seat: Seat,
    runs: impl IntoIterator<Item = (&'a AgentSpec, &'a Metrics)>,
    out: &mut impl Write,
) -> io::Result<()> {
    let read = |(against, metrics): (&AgentSpec, &'a Metrics)| {
        Some((against.to_string(), metrics.steps, metrics.regret.as_ref()?))
    };
    let runs: Vec<_> = runs.into_iter().filter_map(read).collect();
    let caveats: BTreeSet<_> = runs.iter().flat_map(|run| &run.2.caveats).copied().collect();
    let mut lines = vec![HEADER.map(str::to_owned)];
    lines
        .extend(runs.iter().map(|(against, steps, regret)| row(against, *steps, regret, &caveats)));

    writeln!(
        out,
        "{} in {seat}; all figures are in its own reward.\n",
        words::name(&agent.to_string())
    )?;
    let width = |column: usize| lines.iter().map(|line| line[column].chars().count()).max();
    for line in &lines {
        let pad = |(column, cell)| format!("{cell:0$}  ", width(column).unwrap_or(0));
        writeln!(out, "{}", line.iter().enumerate().map(pad).collect::<String>().trim_end())?;
    }
    writeln!(out)?;
    if lines.iter().any(|line| line[4].contains(" to ")) {
        writeln!(out, "Where the opponent changed, the regret is bracketed by two bounds.")?;
    }
    if !caveats.is_empty() {
        writeln!(out, "~ marks an estimate, and ± its 95% confidence interval.")?;
    }
    for (number, caveat) in (1..).zip(&caveats) {
        writeln!(out, "[{number}] {}", caveat.sentence())?;
    }
    for (against, _, regret) in runs.iter().filter(|run| run.2.mean_value.is_none()) {
        let against = words::name(against);
        write!(out, "Against {against}, too few episodes ended to give a value")?;
        match regret.mean_reward {
            Some(reward) => {
                writeln!(out, "; the mean reward of a step was {}.", words::figure(reward))
            }
            None => writeln!(out, "."),
        }?;
    }
    Ok(())
}

fn row(against: &str, steps: u64, regret: &Regret, notes: &BTreeSet<Caveat>) -> [String; 7] {
    let margin = regret.mean_value_high.zip(regret.mean_value).map(|(high, mean)| high - mean);
    let text = words::figure;
    let cell = |text: Option<String>, estimated: bool, margin: Option<f64>| {
        let margin =
            margin.map(|margin| format!(" ± {}", words::margin(margin))).unwrap_or_default();
        let mark = if estimated { "~" } else { "" };
        text.map_or("unknown".to_owned(), |text| format!("{mark}{text}{margin}"))
    };
    let ends = regret.regret_low.map(text).zip(regret.regret_high.map(text));
    let bracket =
        ends.map(|(low, high)| if low == high { low } else { format!("{low} to {high}") });
    let numbers = (1..).zip(notes).filter(|(_, caveat)| regret.caveats.contains(caveat));
    [
        words::name(against),
        words::count(steps),
        cell(regret.mean_value.map(text), margin.is_some(), margin),
        cell(regret.final_value.map(text), regret.final_is_estimated(), None),
        cell(bracket, regret.regret_is_estimated(), regret.regret_margin),
        cell(regret.shortfall.map(text), margin.is_some(), margin),
        match regret.is_exact() {
            true => "exact".to_owned(),
            false => numbers.map(|(number, _)| format!("[{number}]")).collect(),
        },
    ]
}
