//! A run's settings, and the command that repeats it.

use maud::{Markup, html};
use serde_json::Value;
use sparring_run::Config;

use crate::words;

/// Each setting that has a value, by its name in `config.toml`.
pub fn list(config: &Config) -> Vec<(String, String)> {
    let Ok(Value::Object(settings)) = serde_json::to_value(config) else { return Vec::new() };
    let show = |(name, value): (String, Value)| match value {
        _ if name == "version" => None,
        Value::Null => None,
        Value::String(text) => Some((name, text)),
        _ if name == "steps" => Some((name, words::exact_count(config.steps()))),
        other => Some((name, other.to_string())),
    };
    settings.into_iter().filter_map(show).collect()
}

/// It names every setting that is not the default.
pub fn command(config: &Config) -> String {
    let usual = list(&Config::default());
    let (verb, seats) = match config.regret {
        None => ("run", ["p1", "p2"]),
        Some(seat) => ("regret", seat.arrange("agent", "against")),
    };
    let mut words = vec!["sparring".to_owned(), verb.to_owned(), config.game.to_string()];
    for setting @ (name, value) in &list(config) {
        let flag = match name.as_str() {
            "game" => continue,
            "p1" => seats[0],
            "p2" => seats[1],
            "regret" => "seat",
            name => name,
        };
        if flag == "against" || !usual.contains(setting) {
            words.push(format!("--{}", flag.replace('_', "-")));
            let is_switch = usual.contains(&(name.clone(), "false".to_owned()));
            words.extend((!is_switch).then(|| value.clone()));
        }
    }
    Vec::from_iter(words.iter().map(|word| words::quoted(word))).join(" ")
}

pub fn table(settings: &[(String, String)]) -> Markup {
    html! {
        dl.settings {
            @for (name, value) in settings { div { dt { (name) } dd { bdi { (value) } } } }
        }
    }
}

pub fn section(config: &Config) -> Markup {
    html! {
        section {
            h2 { "Settings" }
            p.note { "This command repeats the run:" }
            pre.command { (command(config)) }
            (table(&list(config)))
        }
    }
}
