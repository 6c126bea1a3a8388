use std::io::{self, Write};
use std::net::SocketAddr;
use std::time::Duration;

use clap::Args;
use sparring_agents::AgentSpec;
use sparring_check::{AgentCheck, Verdict};
use sparring_core::Seat;
use sparring_formats::GameSpec;
use sparring_run::{Config, Notice};

use crate::exit::Failure;
use crate::options::{DEFAULT_ADDRESS, GameOptions, TlsOptions, parse_address, parse_seat};
use crate::{signals, words};

/// Play short matches against an agent, and name what it gets wrong
#[derive(Args)]
#[command(after_help = "\
The agent is started anew for each match. A remote one must dial in for each.

Examples:
  sparring check-agent 'exec:python3 bot.py'
  sparring check-agent 'exec:./crosses' --game tic-tac-toe --seat 1
  sparring check-agent remote")]
pub struct CheckAgent {
    /// exec:COMMAND, remote, or a built-in agent
    agent: AgentSpec,
    /// For an agent that plays only this game [default: small games made for the checks]
    #[arg(long)]
    game: Option<GameSpec>,
    /// The seat for all matches but one
    #[arg(long, value_name = "N", default_value = "2", value_parser = parse_seat)]
    seat: Seat,
    /// How long the agent may take to start, to answer and to exit
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration, default_value = "10s")]
    deadline: Duration,
    /// Where a remote agent dials in [default: 127.0.0.1:7727]
    #[arg(long, value_name = "ADDR", value_parser = parse_address, help_heading = "Peers")]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    tls: TlsOptions,
}

impl CheckAgent {
    pub async fn run(self) -> Result<(), Failure> {
        let CheckAgent { agent, game, seat, deadline, listen, tls } = self;
        let listen = listen.or(DEFAULT_ADDRESS.parse().ok().filter(|_| agent == AgentSpec::Remote));
        let game = game.map(|game| GameOptions { game, discount: None }.load()).transpose()?;
        let check = AgentCheck {
            agent,
            seat,
            game,
            config: tls.over(Config { deadline, listen, ..Config::default() }),
        };
        let (mut passed, mut failed) = (0, Vec::new());
        let report = |name: &str, verdict| {
            let line = match verdict {
                Verdict::Passed => {
                    passed += 1;
                    format!("ok       {name}")
                }
                Verdict::Failed(what) => {
                    failed.push(name.to_owned());
                    format!("FAILED   {name}: {what}")
                }
                Verdict::Skipped(why) => format!("skipped  {name}: {why}"),
            };
            // The exit status is the verdict, whether or not anyone reads on.
            let _ = writeln!(io::stdout(), "{}", words::name(&line));
        };
        check.run(&mut signals::control(invite), report).await?;
        match failed.is_empty() {
            true => Ok(writeln!(io::stdout(), "All {passed} checks that apply were passed.")?),
            false => Err(Failure::other(format!("the agent failed: {}", failed.join(", ")))),
        }
    }
}

fn invite(notice: Notice) {
    let Notice::AwaitingAgent { seat, address, tls, token } = notice else { return };
    let number = seat.number();
    let token = token.map_or(format!("$SPARRING_TOKEN_{number}"), |token| token.reveal().into());
    let trust = if tls { " SPARRING_TLS_CA=CA.pem" } else { "" };
    let _ = writeln!(
        io::stderr(),
        "Waiting for {seat} on {address}. Each check is a new match, so start the agent in a loop:\n  \
         export SPARRING_ADDRESS={address} SPARRING_SEAT={number} SPARRING_TOKEN={token}{trust}\n  \
         while true; do YOUR-AGENT; sleep 0.1; done"
    );
}
