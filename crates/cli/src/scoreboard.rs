//! The table of an agent's regret, with a row for each opponent.

use std::collections::BTreeSet;
use std::io::{self, Write};

use sparring_agents::AgentSpec;
use sparring_core::Seat;
use sparring_eval::{Caveat, Metrics, Regret};

use crate::{table, words};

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
    let mut lines = vec![Vec::from(HEADER.map(str::to_owned))];
    lines
        .extend(runs.iter().map(|(against, steps, regret)| row(against, *steps, regret, &caveats)));

    writeln!(
        out,
        "{} in {seat}; all figures are in its own reward.\n",
        words::name(&agent.to_string())
    )?;
    table::write(&lines, out)?;
    writeln!(out)?;
    if lines.iter().any(|line| line[4].contains(" to ")) {
        writeln!(
            out,
            "Where the opponent changed or gave no policy, the regret lies between two bounds."
        )?;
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

fn row(against: &str, steps: u64, regret: &Regret, notes: &BTreeSet<Caveat>) -> Vec<String> {
    let ends = regret.mean_value_low.zip(regret.mean_value_high).zip(regret.mean_value);
    let margin = ends.map(|((low, high), mean)| (high - mean).max(mean - low));
    let text = words::figure;
    let cell = |text: Option<String>, estimated: bool, margin: Option<f64>| {
        let margin =
            margin.map(|margin| format!(" ± {}", words::margin(margin))).unwrap_or_default();
        let mark = if estimated { "~" } else { "" };
        text.map_or("unknown".to_owned(), |text| format!("{mark}{text}{margin}"))
    };
    let bracket = regret.regret_low.map(text).map(|low| match regret.regret_high.map(text) {
        None => format!("{low} or more"),
        Some(high) if low == high => low,
        Some(high) => format!("{low} to {high}"),
    });
    let numbers = (1..).zip(notes).filter(|(_, caveat)| regret.caveats.contains(caveat));
    vec![
        against.to_owned(),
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
