//! The top of a run's page: how it ended, and its result in words.

use maud::{Markup, html};
use sparring_core::Seat;
use sparring_eval::{Figure, Metrics, Reading, Regret};
use sparring_run::Status;

use super::RunData;
use crate::exploit::INCONCLUSIVE;
use crate::words::{self, figure};

pub fn section(run: &RunData) -> Markup {
    html! {
        (warning(run))
        @if let Some(last) = run.metrics.last() {
            @let regret = &last.regret;
            p.lead { (lead(run, last)) }
            div.cards {
                @if let Some(regret) = regret { (regret_cards(last, regret)) }
                (nash_conv_cards(run, last))
                (paper_card(last))
                @if let Some(winner) = run.winner() {
                    (card("Winner", &winner.name, &format!("({})", winner.basis)))
                }
                (reading_card(last, Figure::MeanReturn, "Mean return", "Seat 1's, over the whole run."))
                @for (seat, name) in Seat::BOTH.into_iter().zip(run.seat_names()) {
                    @let meaning = "Its return against uniform play.";
                    (reading_card(last, Figure::AgainstUniform(seat), &name, meaning))
                }
                @let meaning = "The results' return against the previous ones, over both seats.";
                (reading_card(last, Figure::AgainstEarlier, "Against earlier results", meaning))
                @let time = format!("Played in {:.1} s.", last.seconds);
                (card("Steps", &words::count(last.steps), &time))
            }
            @for caveat in regret.iter().flat_map(|regret| &regret.caveats) {
                p.note { (caveat.sentence()) }
            }
        } @else {
            p.lead { "Nothing has been measured yet." }
        }
    }
}

fn warning(run: &RunData) -> Markup {
    let (what, why) = match (run.status(), &run.snapshot.failure) {
        (Some(Status::Finished), _) => return html! {},
        (Some(Status::Interrupted), _) => ("Interrupted.", "The run is saved, and can be resumed."),
        (Some(Status::TooManyStates), _) => {
            ("Stopped.", "The game has more states than a table may hold.")
        }
        (None, Some(failure)) => ("Failed:", failure.as_str()),
        (None, None) => ("Unfinished.", "The run was still going, or had been cut off."),
    };
    let steps = [run.metrics.last().map_or(0, |last| last.steps), run.config.steps()];
    let [done, total] = steps.map(words::count);
    html! {
        p.warning {
            strong { (what) } " " bdi { (why) } br;
            "This page shows " (done) " of " (total) " steps."
        }
    }
}

fn lead(run: &RunData, last: &Metrics) -> Markup {
    let Some(seat) = run.config.regret else { return html! { (exploitability(run, last)) } };
    let verdict = match (bracket(last), last.reading(&Figure::MeanValue)) {
        (Some(bracket), _) => format!("has a regret of {bracket}"),
        (None, Some(mean)) => format!("earned {} on average", marked(mean)),
        (None, None) => "played too few whole episodes to be judged".to_owned(),
    };
    let [tested, opponent] = [seat, seat.other()].map(|seat| run.agent(seat));
    html! { "Against " bdi { (opponent) } ", " bdi { (tested) } " " (verdict) "." }
}

fn exploitability(run: &RunData, last: &Metrics) -> String {
    let Some(nash_conv) = last.nash_conv else {
        if let Some(bound) = last.nash_conv_lower_bound.map(|bound| figure(bound.estimate)) {
            return format!("By an estimate, best responses would gain at least {bound}.");
        }
        if last.inconclusive {
            return format!("The attack on the result was inconclusive: {INCONCLUSIVE}.");
        }
        let why = match run.samples().map(|samples| samples.states) {
            Some(Some(_)) => ": an agent gave no policy",
            Some(None) => ": the game can't be enumerated or lacks perfect recall",
            None => "",
        };
        return format!("It is not known how exploitable the result is{why}.");
    };
    let gain = format!("Best responses would gain {} against the result", figure(nash_conv));
    match last.baseline() {
        Some((play, gap)) if (1.5..1e9).contains(&(gap / nash_conv)) => {
            let ratio = words::rounded(gap / nash_conv, 2);
            format!("{gain}, and {ratio} times as much against {play}.")
        }
        Some((play, gap)) => format!("{gain}, and {} against {play}.", figure(gap)),
        None => format!("{gain}."),
    }
}

fn card(name: &str, number: &str, note: &str) -> Markup {
    html! { div.card { h3 { (name) } p.number { (number) } p.note { (note) } } }
}

/// An estimate is marked as one.
pub fn marked(reading: Reading) -> String {
    format!("{}{}", if reading.estimated { "about " } else { "" }, figure(reading.value))
}

fn reading_card(last: &Metrics, shown: Figure, name: &str, meaning: &str) -> Markup {
    let Some(reading) = last.reading(&shown) else { return html! {} };
    let uncertainty = match reading.interval.filter(|_| reading.estimated) {
        Some([low, high]) => {
            format!(" An estimate: {}, with 95% confidence.", words::ends(low, high, 4))
        }
        None if reading.estimated => " An estimate.".to_owned(),
        None => String::new(),
    };
    card(name, &marked(reading), &format!("{meaning}{uncertainty}"))
}

fn nash_conv_cards(run: &RunData, last: &Metrics) -> Markup {
    let meaning = "What trained opponents gained; best responses could gain more.";
    let (Some(nash_conv), Some(value)) = (last.nash_conv, last.value) else {
        return html! {
            (reading_card(last, Figure::NashConvLowerBound, "Lower bound on NashConv", meaning))
            (reading_card(last, Figure::ValueEstimate, "Value", "Seat 1's expected return."))
        };
    };
    let uniform = last.baseline().map(|(play, gap)| format!(" It is {} for {play}.", figure(gap)));
    let uniform = uniform.unwrap_or_default();
    let solved = run.samples().and_then(|samples| samples.equilibrium_value);
    let equilibrium = match (solved, last.gains) {
        (Some(value), _) => format!(" The equilibrium's is {}.", figure(value)),
        (None, Some([up, down])) => {
            let [low, high] = [value - down, value + up].map(figure);
            format!(" The equilibrium's lies between {low} and {high}.")
        }
        (None, None) => String::new(),
    };
    html! {
        (card("NashConv", &figure(nash_conv), &format!("Exact, and 0 at an equilibrium.{uniform}")))
        (card("Value", &figure(value), &format!("Seat 1's expected return.{equilibrium}")))
    }
}

/// The regret, or the ends that it lies between.
fn bracket(last: &Metrics) -> Option<String> {
    let low = last.reading(&Figure::RegretLow)?;
    Some(match last.reading(&Figure::RegretHigh).map(|high| figure(high.value)) {
        None => format!("at least {}", marked(low)),
        Some(high) if figure(low.value) == high => marked(low),
        Some(high) => format!("{} to {high}", marked(low)),
    })
}

fn regret_cards(last: &Metrics, regret: &Regret) -> Markup {
    let uncertainty = match (last.reading(&Figure::RegretLow), regret.regret_margin) {
        (_, Some(margin)) => {
            format!(" An estimate: each end is ±{}, with 95% confidence.", words::margin(margin))
        }
        (Some(Reading { estimated: true, .. }), None) => " An estimate.".to_owned(),
        _ => String::new(),
    };
    html! {
        @if let Some(bracket) = bracket(last) {
            (card("Regret", &bracket, &format!("Compared with the best fixed policy.{uncertainty}")))
        }
        (reading_card(last, Figure::MeanValue, "Mean value", "The tested agent's own, over all rounds."))
        (reading_card(last, Figure::Shortfall, "Shortfall", "The game's value, less that mean."))
        (reading_card(last, Figure::MeanReward, "Mean reward", "The tested agent's own, by step."))
    }
}

fn paper_card(last: &Metrics) -> Markup {
    let bound = match last.paper_bound.map(figure) {
        Some(bound) => format!("Its bound is {bound}, if the assumed M is true."),
        None => "The theorem gives no bound for this run.".to_owned(),
    };
    reading_card(last, Figure::PaperGap, "The paper's gap", &bound)
}
