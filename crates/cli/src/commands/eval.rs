use std::io::{self, Write};
use std::path::Path;

use clap::Args;
use serde_json::json;
use sparring_agents::BuiltinSpec;
use sparring_core::Seat;
use sparring_core::progress::Phase;
use sparring_eval::RoundingNoise;
use sparring_game::{Policy, Table};

use super::print_json;
use crate::exit::Failure;
use crate::options::GameOptions;
use crate::words::figure;

/// Give the exact value and NashConv of two policies
#[derive(Args)]
#[command(after_help = "Examples:
  sparring eval markov-soccer uniform uniform
  sparring eval markov-soccer runs/markov-soccer-1/policy-1.json uniform --json")]
pub struct Eval {
    #[command(flatten)]
    game: GameOptions,
    /// Seat 1's policy: a file, a run's folder, uniform, equilibrium or fixed:ACTION
    policy1: String,
    /// Seat 2's policy, in the same forms
    policy2: String,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

impl Eval {
    pub fn run(self) -> Result<(), Failure> {
        let game = self.game.load()?;
        let table = game.table().map_err(Failure::bad_input)?;
        let one = policy(table, Seat::One, &self.policy1)?;
        let two = policy(table, Seat::Two, &self.policy2)?;
        let phase = Phase::begin("Evaluating the policies");
        let found = sparring_solve::evaluate(table, [&one, &two]);
        drop(phase);
        let (value, nash_conv, [gain_1, gain_2]) = (found.value, found.nash_conv, found.gains);
        if self.json {
            return print_json(&json!({
                "value": value, "nash_conv": nash_conv, "gain_1": gain_1, "gain_2": gain_2,
            }));
        }
        let noise = RoundingNoise::of(table);
        let [value, nash_conv, gain_1, gain_2] =
            [value, nash_conv, gain_1, gain_2].map(|x| figure(noise.clean(x)));
        Ok(writeln!(
            io::stdout(),
            "NashConv  {nash_conv}  (best responses would gain {gain_1} for seat 1, {gain_2} for \
             seat 2)\nValue     {value}  (for seat 1)"
        )?)
    }
}

/// A name that is neither `uniform` nor an existing path may be any agent with a fixed policy.
fn policy(table: &Table, seat: Seat, name: &str) -> Result<Policy, Failure> {
    let path = Path::new(name);
    let agent = name.parse().ok().filter(|_| name == "uniform" || !path.exists());
    let spec = agent.unwrap_or_else(|| BuiltinSpec::policy(path)).in_seat(seat);
    let agent = spec.and_then(|spec| spec.load()).map_err(Failure::bad_input)?;
    let Some(policy) = agent.to_policy(table, seat) else {
        let why = "has no fixed policy; `sparring exploit` takes any agent";
        return Err(Failure::bad_input(format!("{name} {why}")));
    };
    policy.map_err(|error| Failure::bad_input(format!("{name}: {error}")))
}
