//! Numbers and paths, as people read them.

use std::path::Path;

use sparring_core::spec::parse_count;

/// A count to three digits, such as `1.44k` or `100M`.
pub fn count(count: u64) -> String {
    let units = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let rounded = round(count as f64, 3);
    let (size, unit) = units.into_iter().find(|&(size, _)| rounded >= size).unwrap_or((1.0, ""));
    format!("{}{unit}", rounded / size)
}

/// A count as a command takes it: short, where that loses no digit.
pub fn exact_count(number: u64) -> String {
    let short = count(number);
    if parse_count(&short) == Ok(number) { short } else { number.to_string() }
}

/// A number to four digits.
pub fn figure(number: f64) -> String {
    rounded(number, 4)
}

pub fn rounded(number: f64, digits: usize) -> String {
    plain(round(number, digits))
}

/// An interval's ends, to so many `digits` or to as many more as tell them apart.
pub fn ends(low: f64, high: f64, digits: usize) -> String {
    let digits = (digits..12).find(|&n| round(low, n) != round(high, n)).unwrap_or(digits);
    format!("{} to {}", rounded(low, digits), rounded(high, digits))
}

/// The margin of an estimate, to two digits.
pub fn margin(margin: f64) -> String {
    rounded(margin, 2)
}

/// With an exponent only where the number would be long without.
fn plain(number: f64) -> String {
    match number == 0.0 || (1e-4..1e9).contains(&number.abs()) {
        true => (number + 0.0).to_string(),
        false => format!("{number:e}"),
    }
}

fn round(number: f64, digits: usize) -> f64 {
    format!("{number:.*e}", digits - 1)
        .parse()
        .ok()
        .filter(|x: &f64| x.is_finite())
        .unwrap_or(number)
}

/// A word that can be pasted into a shell.
pub fn quoted(word: &str) -> String {
    shlex::try_quote(word).map_or_else(|_| word.to_owned(), String::from)
}

pub fn path(path: &Path) -> String {
    quoted(&path.to_string_lossy())
}

/// An exact value, to ten digits.
pub fn value(value: f64) -> String {
    rounded(value, 10)
}

/// A name from a user's file, whose control characters must not steer the terminal.
pub fn name(name: &str) -> String {
    name.replace(char::is_control, "\u{fffd}")
}
