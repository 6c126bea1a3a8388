//! The conversion of settings from version 1, in which Oshi-Zumo had no horizon.

use sparring_core::spec::split;
use sparring_formats::GameSpec;

const NO_HORIZON: &str = ",horizon=0";

/// The text with today's version in place of 1, or `None` if it has another.
pub fn upgraded(text: &str) -> Option<String> {
    #[derive(serde::Deserialize)]
    struct Head {
        version: toml::Spanned<u32>,
    }
    let Head { version } = toml::from_str(text).ok()?;
    let (before, after) = (&text[..version.span().start], &text[version.span().end..]);
    (*version.get_ref() == 1).then(|| format!("{before}2{after}"))
}

/// Switches the horizon off where it would now be on by default, so that the rules stay the same.
pub fn convert(game: &mut GameSpec) {
    if let GameSpec::Builtin(spec) = game
        && let ("oshi-zumo", parameters) = split(spec)
        && parameters.split(',').any(|given| given.replace(' ', "") == "min-bid=0")
        && !parameters.contains("horizon")
    {
        spec.push_str(NO_HORIZON);
    }
}

/// A converted game's name as its checkpoint has it.
pub fn original_name(name: &str) -> &str {
    name.strip_suffix(NO_HORIZON).unwrap_or(name)
}
