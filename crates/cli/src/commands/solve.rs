use std::collections::BTreeMap;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::{Map, Value, json};
use sparring_core::progress::Phase;
use sparring_eval::RoundingNoise;
use sparring_formats::PolicyFile;
use sparring_game::{Policy, Table};
use sparring_run::{FolderError, RunFolder, policy_path, write_atomically};
use sparring_solve::{Caveat, Equilibrium};

use super::print_json;
use crate::exit::Failure;
use crate::options::GameOptions;
use crate::words::{self, figure};

/// How many start states or views are shown, and how many actions in each.
const STARTS_SHOWN: usize = 4;
const VIEWS_SHOWN: usize = 6;
const ACTIONS_SHOWN: usize = 12;

/// Find a game's exact value and an equilibrium
#[derive(Args)]
#[command(after_help = "Examples:
  sparring solve biased-rps
  sparring solve payoffs.csv --json
  sparring solve markov-soccer --out soccer-equilibrium")]
pub struct Solve {
    #[command(flatten)]
    game: GameOptions,
    /// Write policy-1.json and policy-2.json to this folder
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
}

impl Solve {
    pub fn run(self) -> Result<(), Failure> {
        if let Some(out) = self.out.as_ref().filter(|out| RunFolder::open(out).is_ok()) {
            return Err(Failure::bad_input(FolderError::Occupied(out.clone())));
        }
        let game = self.game.load()?;
        let table = game.table().map_err(Failure::bad_input)?;
        let phase = Phase::begin("Solving");
        let outcome = sparring_solve::solve(table);
        drop(phase);
        match outcome {
            Ok(found) => self.present(table, &found.equilibrium, found.caveat),
            // A near answer is still worth having, and its NashConv says how near.
            Err(missed) => self.present(table, &missed.best, None).and(Err(Failure::other(missed))),
        }
    }

    fn present(
        &self,
        table: &Table,
        found: &Equilibrium,
        caveat: Option<Caveat>,
    ) -> Result<(), Failure> {
        if let Some(out) = &self.out {
            write_policies(table, found, out).map_err(Failure::other)?;
        }
        let note = caveat.map(|caveat| caveat.to_string());
        if self.json {
            let mut object = json!({"value": found.value, "nash_conv": found.nash_conv});
            object["strategies"] =
                json!(found.policies.each_ref().map(|policy| opening(table, policy)));
            if let Some(note) = note {
                object["note"] = json!(note);
            }
            return print_json(&object);
        }
        let (mut out, value) = (io::stdout().lock(), RoundingNoise::of(table).clean(found.value));
        writeln!(out, "Value     {}  (for seat 1)", words::value(value))?;
        writeln!(out, "NashConv  {}", figure(found.nash_conv))?;
        if let Some(note) = note {
            writeln!(out, "\nNote: {note}.")?;
        }
        match table.info().hidden_information {
            true => describe_first_choices(table, found, &mut out)?,
            false => describe_starts(table, found, &mut out)?,
        }
        Ok(match &self.out {
            Some(folder) => writeln!(out, "\nThe whole policies are in {}.", words::path(folder)),
            None => writeln!(out, "\nTo save the whole policies, add --out DIR."),
        }?)
    }
}

/// The probability of each action that is legal at the start. Several start states are weighted by
/// their probabilities.
fn opening(table: &Table, policy: &Policy) -> Map<String, Value> {
    let mut shares = BTreeMap::<_, f64>::new();
    for &(state, chance) in table.start() {
        for (action, p) in table.legal(state, policy.seat).iter().zip(policy.at(table, state)) {
            *shares.entry(action.index()).or_default() += chance * p;
        }
    }
    let names = &table.info().actions[policy.seat];
    shares.into_iter().map(|(action, share)| (names[action].clone(), share.into())).collect()
}

fn write_policies(table: &Table, found: &Equilibrium, folder: &Path) -> Result<(), FolderError> {
    fs::create_dir_all(folder).map_err(FolderError::unwritable(folder))?;
    found.policies.iter().try_for_each(|policy| {
        let file = PolicyFile::from_policy(table, policy);
        write_atomically(&policy_path(folder, policy.seat), |out| file.write(out))
    })
}

fn describe_first_choices(
    table: &Table,
    found: &Equilibrium,
    out: &mut impl Write,
) -> io::Result<()> {
    for policy @ &Policy { seat, .. } in &found.policies {
        let has_choice = |&view: &usize| table.view_slots(view, seat).len() > 1;
        let choices = Vec::from_iter((0..table.views(seat).len()).filter(has_choice));
        let (shown, all) = (choices.len().min(VIEWS_SHOWN), choices.len());
        if all == 0 {
            writeln!(out, "\nNo view leaves {seat} a choice.")?;
            continue;
        }
        match shown < all {
            true => writeln!(
                out,
                "\nFor {seat}, in {shown} of the {all} views that leave it a choice:"
            )?,
            false => writeln!(out, "\nFor {seat}, wherever it has a choice:")?,
        }
        for &view in &choices[..shown] {
            let strategy = strategy(table, policy, table.state_in(view, seat));
            writeln!(out, "  {:?}  {strategy}", table.view_name(view, seat))?;
        }
    }
    Ok(())
}

fn describe_starts(table: &Table, found: &Equilibrium, out: &mut impl Write) -> io::Result<()> {
    for &(state, chance) in table.start().iter().take(STARTS_SHOWN) {
        let odds =
            if chance < 1.0 { format!(" (probability {})", figure(chance)) } else { "".into() };
        match table.states() {
            1 => writeln!(out)?,
            _ => writeln!(out, "\nAt the start {:?}{odds}:", table.state_name(state))?,
        }
        for policy in &found.policies {
            writeln!(out, "  {}  {}", policy.seat, strategy(table, policy, state))?;
        }
    }
    match table.start().len().saturating_sub(STARTS_SHOWN) {
        0 => Ok(()),
        more => writeln!(out, "\nThere are {more} more start states."),
    }
}

/// The actions that are played, the likeliest first.
fn strategy(table: &Table, policy: &Policy, state: usize) -> String {
    let names = &table.info().actions[policy.seat];
    let all = table.legal(state, policy.seat).iter().zip(policy.at(table, state));
    let mut played: Vec<_> = all.filter(|&(_, &p)| p > 1e-9).collect();
    played.sort_by(|a, b| b.1.total_cmp(a.1));
    let show = |&(action, &p): &(&sparring_game::ActionId, &f64)| {
        format!("{} {}%", words::name(&names[action.index()]), figure(100.0 * p))
    };
    let mut shown: Vec<_> = played.iter().take(ACTIONS_SHOWN).map(show).collect();
    if played.len() > ACTIONS_SHOWN {
        shown.push(format!("and {} more", played.len() - ACTIONS_SHOWN));
    }
    shown.join(", ")
}
