//! How far each figure of an evaluation can be trusted, for all that shows it.

use crate::{Metrics, Regret};

/// Found by training an opponent, in a game that can't be enumerated.
pub(crate) const LOWER_BOUND: &str = "nash_conv_lower_bound";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Reading {
    pub value: f64,
    pub estimated: bool,
    /// A 95% confidence interval.
    pub interval: Option<[f64; 2]>,
}

impl Metrics {
    /// Of the figures that it has, less the flags that only qualify others.
    pub(crate) fn names(&self) -> impl Iterator<Item = &str> {
        let exact = [("nash_conv", self.nash_conv), ("value", self.value)];
        let exact = exact.into_iter().filter_map(|(name, figure)| figure.map(|_| name));
        let is_flag = |name: &str| name == "exact" || name.starts_with("caveat/");
        exact.chain(self.figures.keys().map(String::as_str).filter(move |name| !is_flag(name)))
    }

    pub(crate) fn reading(&self, name: &str) -> Option<Reading> {
        let value = match name {
            "nash_conv" => self.nash_conv,
            "value" => self.value,
            _ => self.get(name),
        }?;
        let end = |of: &str, end: &str| self.get(&format!("{of}_{end}"));
        // An agent's own figures have a slash, and their names mean nothing to us.
        let ends =
            |of: &str| Some([end(of, "low")?, end(of, "high")?]).filter(|_| !of.contains('/'));
        let interval = match name {
            "regret_low" => end("regret", "margin").map(|margin| [value - margin, value + margin]),
            "shortfall" => self.get("mean_value").zip(ends("mean_value")).map(|(mean, ends)| {
                [value + mean - ends[1], value + mean - ends[0]] // It falls as the mean rises.
            }),
            _ => ends(name),
        };
        let regret = Regret::read(self).unwrap_or_default();
        let estimated = match name {
            "final_value" => regret.final_is_estimated(),
            "mean_reward" => true,
            _ if name.starts_with("regret_") => regret.regret_is_estimated(),
            _ => {
                interval.is_some()
                    || name.rsplit_once('_').is_some_and(|(of, _)| ends(of).is_some())
            }
        };
        Some(Reading { value, estimated, interval })
    }
}
