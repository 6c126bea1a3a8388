//! The syntax `name[:key=value,...]`, which names both games and agents.

use std::fmt::Display;
use std::ops::RangeInclusive;
use std::str::FromStr;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct SpecError(pub String);

/// Splits `name:rest` at the first colon. Without one, the rest is empty.
pub fn split(spec: &str) -> (&str, &str) {
    spec.split_once(':').unwrap_or((spec, ""))
}

/// The parameters of one spec. Reading a parameter declares it, so the names that
/// [`Parameters::finish`] calls valid are always those that the code reads.
pub struct Parameters<'a> {
    owner: &'a str,
    given: Vec<(&'a str, &'a str)>,
    declared: Vec<(&'static str, Option<String>)>,
}

impl<'a> Parameters<'a> {
    /// Parses `key=value,...`. Errors name the `owner`.
    pub fn parse(owner: &'a str, text: &'a str) -> Result<Parameters<'a>, SpecError> {
        let mut given = Vec::new();
        for pair in text.split(',').map(str::trim).filter(|pair| !pair.is_empty()) {
            let (key, value) = pair
                .split_once('=')
                .ok_or_else(|| SpecError(format!("{owner}: `{pair}` is not key=value")))?;
            let key = key.trim();
            if given.iter().any(|&(earlier, _)| earlier == key) {
                return Err(SpecError(format!("{owner}: `{key}` is given twice")));
            }
            given.push((key, value.trim()));
        }
        Ok(Parameters { owner, given, declared: Vec::new() })
    }

    /// A parameter without a default, read by `parse`.
    pub fn optional<T, E: Display>(
        &mut self,
        key: &'static str,
        parse: impl FnOnce(&'a str) -> Result<T, E>,
    ) -> Result<Option<T>, SpecError> {
        self.read(key, None, parse)
    }

    /// A number within `range`.
    pub fn number<T>(
        &mut self,
        key: &'static str,
        default: T,
        range: RangeInclusive<T>,
    ) -> Result<T, SpecError>
    where
        T: FromStr + PartialOrd + Display,
    {
        let given = self.read(key, Some(default.to_string()), |text| {
            let expected =
                || format!("expected a number from {} to {}", range.start(), range.end());
            text.parse().ok().filter(|number| range.contains(number)).ok_or_else(expected)
        })?;
        Ok(given.unwrap_or(default))
    }

    /// One of some named choices. The first is the default.
    pub fn choice<T: Copy>(
        &mut self,
        key: &'static str,
        choices: &[(&str, T)],
    ) -> Result<T, SpecError> {
        let names: Vec<_> = choices.iter().map(|&(name, _)| name).collect();
        let given = self.read(key, Some(names[0].to_owned()), |text| {
            let position = names.iter().position(|&name| name == text);
            position.ok_or_else(|| format!("expected one of {}", names.join(", ")))
        })?;
        Ok(choices[given.unwrap_or(0)].1)
    }

    fn read<T, E: Display>(
        &mut self,
        key: &'static str,
        default: Option<String>,
        parse: impl FnOnce(&'a str) -> Result<T, E>,
    ) -> Result<Option<T>, SpecError> {
        self.declared.push((key, default));
        let Some(&(_, text)) = self.given.iter().find(|&&(given, _)| given == key) else {
            return Ok(None);
        };
        let refuse = |cause| SpecError(format!("{}: {key}={text}: {cause}", self.owner));
        parse(text).map(Some).map_err(refuse)
    }

    /// The parameters read so far, with their defaults.
    pub fn declared(&self) -> &[(&'static str, Option<String>)] {
        &self.declared
    }

    /// Refuses any parameter that was given and not read.
    pub fn finish(self) -> Result<(), SpecError> {
        let valid: Vec<_> = self.declared.iter().map(|&(key, _)| key).collect();
        let Some((unknown, _)) = self.given.iter().find(|(key, _)| !valid.contains(key)) else {
            return Ok(());
        };
        let hint = match valid.as_slice() {
            [] => "it takes none".to_owned(),
            _ => format!("its parameters are {}", valid.join(", ")),
        };
        Err(SpecError(format!("{} has no parameter `{unknown}`; {hint}", self.owner)))
    }
}

/// Reads a positive count written as `20000`, `20k`, `100M`, `1.5G` or `1e8`.
pub fn parse_count(text: &str) -> Result<u64, SpecError> {
    let digits = text.trim().replace('_', "");
    let spelled = [(['k', 'K'], 3), (['M', 'm'], 6), (['G', 'B'], 9)]
        .iter()
        .find_map(|(suffix, power)| Some(format!("{}e{power}", digits.strip_suffix(suffix)?)));
    match spelled.unwrap_or(digits).parse::<f64>() {
        Ok(count) if (1.0..=1e15).contains(&count) && count.fract() == 0.0 => Ok(count as u64),
        _ => Err(SpecError(
            "expected a whole number from 1 to 1e15, such as 20000, 20k, 100M or 1e8".to_owned(),
        )),
    }
}

/// The same, where 0 switches something off.
pub fn parse_count_or_zero(text: &str) -> Result<u64, SpecError> {
    if text.trim() == "0" { Ok(0) } else { parse_count(text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn rows(text: &str) -> Result<u32, SpecError> {
        let mut parameters = Parameters::parse("grid", text)?;
        let rows = parameters.number("rows", 4, 2..=9)?;
        parameters.finish().map(|()| rows)
    }

    #[test]
    fn a_parameter_overrides_its_default() {
        assert_eq!([rows(""), rows("rows=7"), rows(" rows = 7, ")], [Ok(4), Ok(7), Ok(7)]);
    }

    #[test]
    fn a_wrong_parameter_is_named_with_what_would_be_right() {
        for (text, message) in [
            ("cols=3", "grid has no parameter `cols`; its parameters are rows"),
            ("rows=10", "grid: rows=10: expected a number from 2 to 9"),
            ("rows", "grid: `rows` is not key=value"),
            ("rows=2,rows=3", "grid: `rows` is given twice"),
        ] {
            assert_eq!(rows(text).unwrap_err().0, message);
        }
    }

    #[test]
    fn counts_take_suffixes_and_exponents() {
        for (text, count) in [("20000", 20_000), ("20k", 20_000), ("1.1M", 1_100_000)] {
            assert_eq!(parse_count(text), Ok(count));
        }
        assert_eq!(parse_count("1e8"), parse_count("100M"));
        for text in ["0", "-5", "1.5", "many", "inf", "1e30", "k"] {
            assert!(parse_count(text).is_err(), "{text}");
        }
    }
}
