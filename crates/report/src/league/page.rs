//! A league's page.

use maud::{Markup, html};
use sparring_core::numbers::extremes;
use sparring_eval::league::Standings;

use super::{cell, notes, pair_table, rating_table, verdict};
use crate::page::{document, play, table};

pub fn page(standings: &Standings) -> String {
    let body = html! {
        p.lead { bdi { (verdict(standings)) } }
        @for note in notes(standings) { p.remark { bdi { (note) } } }
        @if standings.agents.len() > 2 {
            section {
                h2 { "Ratings" }
                p.note {
                    "Elo ratings are estimates with a mean of 0. The Nash weights are the mix of agents that "
                    "none of them beats, and the Nash average is an agent's mean return against that mix."
                }
                (table(&rating_table(standings)))
            }
        }
        section {
            h2 { "Cross-play" }
            p.note { "The mean return of the row's agent against the column's, over both seats." }
            (heat_map(standings))
        }
        section { h2 { "Pairs" } (table(&pair_table(standings))) }
        section {
            h2 { "A sample game for each pair" }
            @for (number, pair) in standings.pairs.iter().enumerate() {
                @if let Some(sample) = &pair.sample {
                    details open[number == 0] {
                        summary { bdi { (pair.a) } " in seat 1 against " bdi { (pair.b) } }
                        (play::episode(sample, &[pair.a.clone(), pair.b.clone()], number))
                    }
                }
            }
        }
    };
    let subtitle =
        html! { "A match of " (standings.agents.len()) " agents, with each pair in both seats" };
    document(&standings.game, subtitle, body)
}

fn heat_map(standings: &Standings) -> Markup {
    let means = standings.cross_play();
    let (_, largest) = extremes(means.iter().flatten().flatten().copied());
    let shade = |mean: f64| {
        let (colour, share) =
            (if mean > 0.0 { 1 } else { 2 }, mean.abs() / largest.max(f64::MIN_POSITIVE));
        format!("--seat:var(--seat-{colour});--share:{:.0}%", 70.0 * share)
    };
    html! {
        div.scrolls { table.heat {
            thead { tr { th {} @for number in 1..=means.len() { th scope="col" { (number) } } } }
            tbody { @for (number, (agent, row)) in standings.agents.iter().zip(&means).enumerate() { tr {
                th scope="row" { span.note { (number + 1) } " " bdi { (agent.name) } }
                @for (other, &mean) in standings.agents.iter().zip(row) {
                    td style=[mean.map(shade)] title={ (agent.name) " against " (other.name) } { (cell(mean)) }
                }
            } } }
        } }
    }
}
