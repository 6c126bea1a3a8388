use std::io::{self, Write};
use std::path::Path;

use clap::Args;
use serde::Serialize;
use serde_json::json;
use sparring_agents::AgentSpec;
use sparring_core::Seat;
use sparring_eval::Regret;
use sparring_run::{Config, Control, Run, RunFolder, Status, Summary, page_path};

use super::print_json;
use super::run::conclusion;
use crate::exit::Failure;
use crate::options::{AGENTS_HELP, RunOptions, parse_seat};
use crate::progress::ProgressDisplay;
use crate::{scoreboard, words};

/// Measure an agent's regret against each of some opponents
#[derive(Args)]
#[command(after_help = format!("{AGENTS_HELP}

Examples:
  sparring regret markov-soccer --against uniform --against best-response --steps 50M
  sparring regret biased-rps --agent q-learning --seat 2 --against switching:every=1M
  sparring regret tic-tac-toe --agent 'exec:python3 bot.py' --against fsp"))]
#[command(mut_arg("out", |out| out.help("Where to make a run folder for each opponent [default: runs]")))]
pub struct RegretCommand {
    /// An opponent; give it once for each
    #[arg(long, value_name = "AGENT", required_unless_present = "config")]
    against: Vec<AgentSpec>,
    /// The agent to test, which begins anew against each opponent [default: fsp]
    #[arg(long, value_name = "AGENT")]
    agent: Option<AgentSpec>,
    /// The tested agent's seat [default: 1]
    #[arg(long, value_name = "N", value_parser = parse_seat)]
    seat: Option<Seat>,
    #[command(flatten)]
    options: RunOptions,
}

#[derive(Serialize)]
struct Row<'a> {
    against: &'a AgentSpec,
    steps: u64,
    #[serde(flatten)]
    regret: Regret,
    exact: bool,
    status: Status,
    folder: &'a Path,
}

impl RegretCommand {
    pub async fn run(self) -> Result<(), Failure> {
        let configs = self.configs()?;
        if let Some(out) = &self.options.session.out {
            RunFolder::check_vacant(out).map_err(Failure::bad_input)?;
        }
        // The first run is checked as it begins, which spares loading the game once more.
        configs.iter().skip(1).try_for_each(Run::check)?;

        let (progress, mut control) = ProgressDisplay::with_control();
        let (mut done, mut outcome) = (Vec::new(), Ok(()));
        for config in &configs {
            progress.begin(&format!("against {}", words::name(&opponent(config).to_string())));
            outcome = self.play(config, &mut control, &mut done).await;
            progress.clear();
            if outcome.is_err() {
                break;
            }
        }
        let shown = if done.is_empty() { Ok(()) } else { self.present(&configs, &done) };
        outcome.and(shown)
    }

    /// The settings of one run for each opponent.
    fn configs(&self) -> Result<Vec<Config>, Failure> {
        let base = self.options.config(|_| {})?;
        let seat = self.seat.unwrap_or(tested(&base));
        let agent = self.agent.as_ref().unwrap_or(base.agents()[tested(&base)]);
        let mut opponents: Vec<_> = self.against.iter().collect();
        opponents.extend(self.against.is_empty().then(|| opponent(&base)));
        let config = |opponent| {
            let [p1, p2] = seat.arrange(agent, opponent).map(AgentSpec::clone);
            Config { p1, p2, regret: Some(seat), ..base.clone() }
        };
        Ok(opponents.into_iter().map(config).collect())
    }

    /// Plays one run and adds its summary to `done`, even if it was interrupted and saved.
    async fn play(
        &self,
        config: &Config,
        control: &mut Control,
        done: &mut Vec<Summary>,
    ) -> Result<(), Failure> {
        // A path or a command line makes a poor name for a folder.
        let label = match opponent(config) {
            AgentSpec::Exec(_) => "exec".to_owned(),
            agent if agent.path().is_some() => "policy".to_owned(),
            agent => agent.to_string(),
        };
        let parent = self.options.session.out.as_deref();
        let run = Run::create_under(config.clone(), parent, &format!("vs-{label}")).await?;
        let folder = run.folder().path().to_owned();
        let summary = run.play(control).await.map_err(|error| Failure::of_run(error, &folder))?;
        conclusion(done.push_mut(summary))
    }

    fn present(&self, configs: &[Config], done: &[Summary]) -> Result<(), Failure> {
        let runs = configs.iter().map(opponent).zip(done);
        let (seat, agent) = (tested(&configs[0]), configs[0].agents()[tested(&configs[0])]);
        if self.options.session.json {
            let row = |(against, summary): (_, &'_ Summary)| {
                let regret = summary.metrics.regret.clone().unwrap_or_default();
                let (steps, exact) = (summary.metrics.steps, regret.is_exact());
                let (status, folder) = (summary.status, summary.folder.as_path());
                serde_json::to_value(Row { against, steps, regret, exact, status, folder })
            };
            let results = runs.map(row).collect::<Result<Vec<_>, _>>().map_err(Failure::other)?;
            return print_json(&json!({"agent": agent, "seat": seat, "results": results}));
        }
        let mut out = io::stdout().lock();
        scoreboard::write(agent, seat, runs.map(|(against, s)| (against, &s.metrics)), &mut out)?;
        let folders: Vec<_> = done.iter().map(|summary| words::path(&summary.folder)).collect();
        Ok(match &folders[..] {
            [_] => writeln!(out, "Report  {}", words::path(&page_path(&done[0].folder))),
            _ => writeln!(out, "To compare the runs: sparring report {}", folders.join(" ")),
        }?)
    }
}

fn tested(config: &Config) -> Seat {
    config.regret.unwrap_or(Seat::One)
}

fn opponent(config: &Config) -> &AgentSpec {
    config.agents()[tested(config).other()]
}
