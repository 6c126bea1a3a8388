//! Rock-paper-scissors and Colonel Blotto.

use std::sync::Arc;

use sparring_core::spec::{Parameters, SpecError};

use super::{Built, MOST_ACTIONS, both};
use crate::{Matrix, repeated};

pub fn rps(parameters: &mut Parameters) -> Built {
    throws("rps", [[0.0, -1.0, 1.0], [1.0, 0.0, -1.0], [-1.0, 1.0, 0.0]], parameters)
}

pub fn biased_rps(parameters: &mut Parameters) -> Built {
    throws("biased-rps", [[0.0, -25.0, 50.0], [25.0, 0.0, -5.0], [-50.0, 5.0, 0.0]], parameters)
}

fn throws(name: &str, payoffs: [[f64; 3]; 3], parameters: &mut Parameters) -> Built {
    let actions = both(["rock", "paper", "scissors"]);
    let payoff = move |a: usize, b: usize| payoffs[a][b];
    repeated::if_asked(Arc::new(Matrix { name: name.to_owned(), actions, payoff }), parameters)
}

/// More coins take a field, and more fields win 1.
pub fn blotto(parameters: &mut Parameters) -> Built {
    let coins = parameters.number("coins", 10, 1..=MOST_ACTIONS - 1)?;
    let fields = parameters.number("fields", 3, 2..=16)?;
    let splits = splits(coins, fields).ok_or_else(|| {
        SpecError(format!(
            "blotto: {coins} coins can be split among {fields} fields in more than {} ways, \
             which is the limit",
            MOST_ACTIONS
        ))
    })?;
    let name = |split: &Vec<usize>| Vec::from_iter(split.iter().map(usize::to_string)).join("-");
    let actions = both(splits.iter().map(name));
    let payoff = move |a: usize, b: usize| {
        let lead: i32 = splits[a].iter().zip(&splits[b]).map(|(x, y)| x.cmp(y) as i32).sum();
        lead.signum().into()
    };
    repeated::if_asked(Arc::new(Matrix { name: "blotto".to_owned(), actions, payoff }), parameters)
}

/// Every way to split the coins, in lexicographic order, unless there are too many.
fn splits(coins: usize, fields: usize) -> Option<Vec<Vec<usize>>> {
    if fields == 1 {
        return Some(vec![vec![coins]]);
    }
    let mut all = Vec::new();
    for first in 0..=coins {
        all.extend(
            splits(coins - first, fields - 1)?.iter().map(|rest| [&[first], &rest[..]].concat()),
        );
        if all.len() > MOST_ACTIONS {
            return None;
        }
    }
    Some(all)
}
