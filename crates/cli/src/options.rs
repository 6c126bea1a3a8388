//! Options that several commands share.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use humantime::parse_duration;
use sparring_core::Seat;
use sparring_core::spec::{parse_count, parse_count_or_zero};
use sparring_formats::GameSpec;
use sparring_game::Game;
use sparring_run::{Config, RunFolder};

use crate::exit::Failure;
use crate::{screen, words};

/// Where `serve` listens and `play` dials, unless they are told otherwise.
pub const DEFAULT_ADDRESS: &str = "127.0.0.1:7727";

pub const AGENTS_HELP: &str = "\
Agents:
  fsp[:key=value,...]    the learner: smooth fictitious self-play
  fsp:model=network      a network, where plain fsp would choose; or model=table
  fsp:schedule=theorem   the paper as written; it takes lambda, M or iota, and critic=exact
  uniform, fixed:ACTION  fixed opponents
  policy:FILE            a saved policy
  policy:DIR             the result of a run or of `solve`, in either seat
  equilibrium            the exact solution
  mcts:simulations=N     Monte Carlo tree search, with 1000 simulations by default
  human                  you, at the terminal
  best-response          an exact best response to the other seat, anew in each tick
  switching:every=STEPS  a random pure policy, drawn anew at that interval
  q-learning, minimax-q  the classical learners; both take epsilon=0.1,decay=0.7
  exec:COMMAND           an agent of your own, started for you
  remote                 an agent of your own, which dials in";

pub const GAME_HELP: &str = "A file, one of `sparring games` as NAME[:key=value,...], or a simulator of \
                             your own as exec:COMMAND or remote";

#[derive(Args)]
pub struct GameOptions {
    /// A file, or one of `sparring games` as NAME[:key=value,...]
    pub game: GameSpec,
    /// From 0 to 1 [default: the game's own]
    #[arg(long, value_name = "G", allow_negative_numbers = true)]
    pub discount: Option<f64>,
}

impl GameOptions {
    /// Loads the game, and prints how a file was interpreted.
    pub fn load(&self) -> Result<Game, Failure> {
        let loaded = self.game.load(self.discount).map_err(Failure::bad_input)?;
        if let Some(sentence) = loaded.sentence(&self.game) {
            screen::say(&words::name(&sentence));
        }
        Ok(loaded.game)
    }
}

/// The settings of a run, apart from its agents. Each overrides what `--config` says.
#[derive(Args)]
pub struct RunOptions {
    #[arg(help = GAME_HELP, required_unless_present = "config")]
    game: Option<GameSpec>,
    /// Steps to play in all, as 20000, 20k, 100M or 1e8 [default: 100M; 30M for a network; 2M
    /// with workers; fewer for a slow agent]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    steps: Option<u64>,
    /// Take the settings from a file, such as a run's config.toml
    #[arg(long, value_name = "FILE.toml")]
    config: Option<PathBuf>,
    #[command(flatten)]
    pub session: SessionOptions,

    /// Run the built-in agents inside the server
    #[arg(long, help_heading = "Tuning")]
    in_process: bool,
    /// Stop when a game that can't be enumerated has shown this many states [default: 1M]
    #[arg(long, value_name = "N", value_parser = parse_count, help_heading = "Tuning")]
    max_states: Option<u64>,
    /// Steps for a lower bound on such a game's NashConv; 0 for no estimates at all
    /// [default: half of --steps]
    #[arg(long, value_name = "N", value_parser = parse_count_or_zero, help_heading = "Tuning")]
    estimate_steps: Option<u64>,
    /// How often to save the run [default: 60s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration, help_heading = "Tuning")]
    checkpoint_every: Option<Duration>,
    /// How long to wait for a failed remote peer to be replaced [default: 0s, or 60s for serve]
    #[arg(long, value_name = "TIME", value_parser = parse_duration, help_heading = "Peers")]
    patience: Option<Duration>,
}

/// What every command takes that seats agents.
#[derive(Args)]
pub struct SessionOptions {
    /// One seed gives one result, however the work is spread over processes [default: 0]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// From 0 to 1 [default: the game's own]
    #[arg(long, value_name = "G", allow_negative_numbers = true)]
    discount: Option<f64>,
    /// Never tell an agent the opponent's actions
    #[arg(long)]
    blind: bool,
    /// The folder for the results [default: a new one under runs/]
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long)]
    pub json: bool,

    /// Copies of the game that are played at once [default: from 16 up to 16384; fewer for live games,
    /// networks or a slow agent]
    #[arg(long, value_name = "N", help_heading = "Tuning")]
    lanes: Option<usize>,
    /// Processes that share the lanes of a game that is exec:COMMAND or remote [default: 1]
    #[arg(long, value_name = "N", help_heading = "Tuning")]
    workers: Option<usize>,

    /// Where peers dial in [default: loopback; any free port, or 7727 for serve]
    #[arg(long, value_name = "ADDR", value_parser = parse_address, help_heading = "Peers")]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    tls: TlsOptions,
    /// How long a peer may take over one answer [default: 60s]
    #[arg(long, value_name = "TIME", value_parser = parse_duration, help_heading = "Peers")]
    deadline: Option<Duration>,
}

#[derive(Args)]
pub struct TlsOptions {
    /// Serve TLS with this certificate chain
    #[arg(long, value_name = "FILE.pem", help_heading = "Peers")]
    tls_cert: Option<PathBuf>,
    /// The certificate's private key
    #[arg(long, value_name = "FILE.pem", help_heading = "Peers")]
    tls_key: Option<PathBuf>,
    /// Listen beyond loopback without TLS
    #[arg(long, help_heading = "Peers")]
    plaintext: bool,
}

impl TlsOptions {
    /// Overrides the `base` settings with the options that were given.
    pub fn over(&self, base: Config) -> Config {
        Config {
            plaintext: self.plaintext || base.plaintext,
            tls_cert: self.tls_cert.clone().or(base.tls_cert),
            tls_key: self.tls_key.clone().or(base.tls_key),
            ..base
        }
    }
}

impl SessionOptions {
    /// Overrides the `base` settings with the options that were given.
    pub fn over(&self, base: Config) -> Config {
        self.tls.over(Config {
            discount: self.discount.or(base.discount),
            seed: self.seed.unwrap_or(base.seed),
            lanes: self.lanes.or(base.lanes),
            workers: self.workers.unwrap_or(base.workers),
            blind: self.blind || base.blind,
            listen: self.listen.or(base.listen),
            deadline: self.deadline.unwrap_or(base.deadline),
            ..base
        })
    }
}

impl RunOptions {
    /// Starts from the `--config` file, applies what the command `implies`, and then the options
    /// that were given.
    pub fn config(&self, implies: impl FnOnce(&mut Config)) -> Result<Config, Failure> {
        let file = self.config.as_deref().map(Config::read).transpose();
        let mut base = file.map_err(Failure::bad_input)?.unwrap_or_default();
        let has_game = base.game != Config::default().game;
        if has_game && self.game.as_ref().is_some_and(|game| *game != base.game) {
            // These were settled for the file's own game.
            (base.discount, base.lanes) = (None, None);
        }
        // A run folder that was brought from another machine has its files only as copies.
        let run_folder =
            self.config.as_deref().and_then(|file| RunFolder::open(file.parent()?).ok());
        if let Some(folder) = run_folder {
            base = base.with_fallbacks_in(&folder);
        }
        implies(&mut base);
        Ok(self.session.over(Config {
            game: self.game.clone().unwrap_or(base.game),
            steps: self.steps.or(base.steps),
            in_process: self.in_process || base.in_process,
            max_states: self.max_states.unwrap_or(base.max_states),
            estimate_steps: self.estimate_steps.or(base.estimate_steps),
            checkpoint_every: self.checkpoint_every.unwrap_or(base.checkpoint_every),
            patience: self.patience.unwrap_or(base.patience),
            ..base
        }))
    }
}

pub fn parse_address(text: &str) -> io::Result<SocketAddr> {
    text.to_socket_addrs()?.next().ok_or_else(|| io::Error::other("the name has no address"))
}

pub fn parse_seat(text: &str) -> Result<Seat, String> {
    text.parse::<u32>().map_err(|_| "a seat is 1 or 2".to_owned())?.try_into()
}
