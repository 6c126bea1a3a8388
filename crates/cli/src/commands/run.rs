//! `run`, `serve` and `resume`, which differ only in where the settings come from.

use std::io::{self, Write};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use sparring_agents::AgentSpec;
use sparring_core::Seat;
use sparring_core::spec::parse_count;
use sparring_eval::Interval;
use sparring_report::exploit::INCONCLUSIVE;
use sparring_report::outcome;
use sparring_run::{Config, LeagueLog, Resumed, Run, RunFolder, Status, Summary, page_path};

use super::{league, print_json};
use crate::exit::Failure;
use crate::options::{AGENTS_HELP, DEFAULT_ADDRESS, RunOptions, SessionOptions};
use crate::progress::ProgressDisplay;
use crate::scoreboard;
use crate::words::{self, figure};

const SERVE_PATIENCE: Duration = Duration::from_secs(60);

/// Learn a game by self-play, or against any agent
#[derive(Args)]
#[command(after_help = format!("{AGENTS_HELP}

Examples:
  sparring run markov-soccer
  sparring run my-game.json --steps 20M --seed 3 --blind
  sparring run tic-tac-toe --p2 'exec:python3 bot.py'
  sparring run --config runs/markov-soccer-1/config.toml"))]
pub struct RunCommand {
    /// The agent in seat 1, which maximizes [default: fsp]
    #[arg(long, value_name = "AGENT")]
    p1: Option<AgentSpec>,
    /// The agent in seat 2 [default: fsp]
    #[arg(long, value_name = "AGENT")]
    p2: Option<AgentSpec>,
    #[command(flatten)]
    start: Start,
}

/// Host a match whose two agents dial in
#[derive(Args)]
#[command(after_help = "\
The tokens come from SPARRING_TOKEN_1 and SPARRING_TOKEN_2, or from the files that
SPARRING_TOKEN_1_FILE and SPARRING_TOKEN_2_FILE name. Otherwise they are made up and printed.

Examples:
  sparring serve markov-soccer
  sparring serve my-game.json --listen 0.0.0.0:7727 --tls-cert server.pem --tls-key server.key")]
pub struct Serve {
    #[command(flatten)]
    start: Start,
}

/// What `run` and `serve` share.
#[derive(Args)]
struct Start {
    /// If --out holds a run with these settings, continue it: for a command that gets restarted
    #[arg(long, requires = "out")]
    resume: bool,
    #[command(flatten)]
    options: RunOptions,
}

/// Continue a run or a match that was interrupted, or extend a finished run
#[derive(Args)]
#[command(after_help = "Examples:
  sparring resume runs/markov-soccer-1
  sparring resume runs/markov-soccer-1 --steps 1000M")]
pub struct Resume {
    /// The folder of the run or the match
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// A new total of steps [default: the run's own]
    #[arg(long, value_name = "TOTAL", value_parser = parse_count)]
    steps: Option<u64>,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

impl RunCommand {
    pub async fn run(self) -> Result<(), Failure> {
        let config = self.start.options.config(|config| {
            config.p1 = self.p1.unwrap_or(config.p1.clone());
            config.p2 = self.p2.unwrap_or(config.p2.clone());
        })?;
        self.start.run(config).await
    }
}

impl Serve {
    pub async fn run(self) -> Result<(), Failure> {
        let config = self.start.options.config(|config| {
            (config.p1, config.p2) = (AgentSpec::Remote, AgentSpec::Remote);
            config.listen = config.listen.or(DEFAULT_ADDRESS.parse().ok());
            if config.patience.is_zero() {
                config.patience = SERVE_PATIENCE;
            }
        })?;
        self.start.run(config).await
    }
}

impl Start {
    async fn run(self, config: Config) -> Result<(), Failure> {
        let SessionOptions { out, json, .. } = self.options.session;
        match out.as_deref() {
            Some(out) if self.resume && RunFolder::open(out).is_ok() => {
                continue_run(Run::resume_as(out, config).await?, json).await
            }
            out => play(Run::create(config, out).await?, json).await,
        }
    }
}

impl Resume {
    pub async fn run(self) -> Result<(), Failure> {
        match (LeagueLog::is_in(&self.folder), self.steps) {
            (false, steps) => {
                continue_run(Run::resume(&self.folder, steps).await?, self.json).await
            }
            (true, None) => league::resume(&self.folder, self.json).await,
            (true, Some(_)) => {
                Err(Failure::bad_input("--steps extends a run, and this is a match"))
            }
        }
    }
}

async fn continue_run(resumed: Resumed, json: bool) -> Result<(), Failure> {
    match resumed {
        Resumed::Complete(summary) => present(&summary, json),
        Resumed::Ready(run) => play(*run, json).await,
    }
}

async fn play(run: Run, json: bool) -> Result<(), Failure> {
    let (progress, mut control) = ProgressDisplay::with_control();
    let folder = run.folder().path().to_owned();
    let outcome = run.play(&mut control).await;
    progress.clear();
    present(&outcome.map_err(|error| Failure::of_run(error, &folder))?, json)
}

fn present(summary: &Summary, json: bool) -> Result<(), Failure> {
    if json {
        print_json(summary)?
    } else {
        describe(summary, &mut io::stdout().lock())?
    }
    conclusion(summary)
}

/// How the command ends after a run that ended in order.
pub(super) fn conclusion(summary: &Summary) -> Result<(), Failure> {
    let failure = match summary.status {
        Status::Finished => return Ok(()),
        Status::Interrupted => Failure::saved(),
        Status::TooManyStates => {
            return Err(Failure::other(
                "the game has more states than --max-states allows, so the run stopped with its \
                 results kept. Begin anew with fsp:model=network, or raise max_states in its \
                 config.toml and resume it",
            ));
        }
    };
    Err(failure.advise_resume(&summary.folder))
}

fn describe(summary: &Summary, out: &mut impl Write) -> io::Result<()> {
    let (metrics, folder) = (&summary.metrics, words::path(&summary.folder));
    let config = RunFolder::open(&summary.folder).and_then(|f| f.config()).unwrap_or_default();
    writeln!(out, "Played {} steps in {:.1} s.", words::count(metrics.steps), metrics.seconds)?;
    if let (Some(nash_conv), Some(value)) = (metrics.nash_conv, metrics.value) {
        let baseline =
            metrics.baseline().map(|(play, gap)| format!("; {play} has {}", figure(gap)));
        let baseline = baseline.unwrap_or_default();
        writeln!(out, "NashConv    {}  (exact{baseline})", figure(nash_conv))?;
        writeln!(out, "Value       {}  (for seat 1)", figure(value))?;
    } else if metrics.inconclusive {
        writeln!(out, "NashConv    inconclusive  ({INCONCLUSIVE})")?;
    } else if metrics.nash_conv_lower_bound.is_none() {
        let why = match summary.status {
            Status::Interrupted => "the run was interrupted before it had one",
            _ if config.estimate_steps == Some(0) && metrics.tally.is_none() => {
                "there is no exact figure, and --estimate-steps 0 turned off the estimate"
            }
            _ if metrics.tally.is_some() => {
                "an agent gave no policy; `sparring exploit` needs none"
            }
            _ => "an agent gave no policy, or the game has no exact figures",
        };
        writeln!(out, "NashConv    unknown  ({why})")?;
    }
    if let Some(gap) = metrics.paper_gap {
        let bound = match metrics.paper_bound.map(figure) {
            Some(bound) => format!("its bound is {bound}, if the M that you assume is true"),
            None => "its bound needs exact critics, and a one-shot or endless game".to_owned(),
        };
        writeln!(out, "Paper's gap {}  ({bound})", figure(gap))?;
    }
    let against_uniform = "its return against uniform play";
    for (label, interval, what) in [
        ("NashConv ≥", metrics.nash_conv_lower_bound, "a lower bound"),
        ("Value", metrics.value_estimate, "seat 1's return"),
        ("Return", metrics.mean_return, "seat 1's mean over the whole run"),
        ("Seat 1", metrics.scores.against_uniform[Seat::One], against_uniform),
        ("Seat 2", metrics.scores.against_uniform[Seat::Two], against_uniform),
        ("Progress", metrics.scores.against_earlier, "the return against its earlier policies"),
    ] {
        let Some(Interval { estimate, low, high }) = interval else { continue };
        let meaning = match low < high {
            true => format!("an estimate of {what}; 95% interval {}", words::ends(low, high, 4)),
            false => what.to_owned(),
        };
        writeln!(out, "{label:10}  {}  ({meaning})", figure(estimate))?;
    }
    if let Some(outcome::Winner { name, basis }) = outcome::winner(summary, &config) {
        writeln!(out, "Winner      {name}  ({basis})")?;
    }
    if let Some(seat) = config.regret {
        let agents = config.agents();
        writeln!(out)?;
        scoreboard::write(agents[seat], seat, [(agents[seat.other()], metrics)], out)?;
    }
    writeln!(out, "Run folder  {folder}")?;
    let page = page_path(&summary.folder);
    if page.exists() {
        writeln!(out, "Report      {}  (open it in a browser)", words::path(&page))?;
    }
    if summary.status == Status::Finished {
        // The first power of ten that is more than three times the steps played.
        let digits = metrics.steps.saturating_mul(3).max(1).ilog10() + 1;
        let longer = words::exact_count(10u64.saturating_pow(digits));
        writeln!(out, "\nTo play on: sparring resume {folder} --steps {longer}")?;
    }
    Ok(())
}
