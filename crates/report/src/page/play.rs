//! What the agents do: their policies in a few states, and a sample episode.

use maud::{Markup, html};
use sparring_core::Seat;
use sparring_eval::samples::{
    Reason, SampleEpisode, Samples, ShownState, StatePolicies, TopActions,
};

use crate::words::{self, figure};

pub fn sections(samples: &Samples, seat_names: &[String; 2]) -> Markup {
    let scope = match (samples.states, samples.policies.len()) {
        (Some(all), shown) if shown == all => String::new(),
        (Some(all), shown) => {
            format!(", in {shown} of the game's {all} states")
        }
        (None, _) => ", in the first states that play reached".to_owned(),
    };
    html! {
        @if let Some(episode) = &samples.episode {
            section {
                h2 { "A sample episode" }
                p.note { "The two results play each other. After a click, the arrow keys step too." }
                (self::episode(episode, seat_names, 0))
            }
        }
        @if !samples.policies.is_empty() {
            section {
                h2 { "Policies" }
                p.note { "The results after " (words::count(samples.steps)) " steps" (scope) "." }
                div.states { @for policies in &samples.policies { (state_policies(policies, seat_names)) } }
            }
        }
    }
}

fn percent(probability: f64) -> String {
    format!("{:.1}%", 100.0 * probability)
}

fn drawing(state: &ShownState) -> Markup {
    html! { @if let Some(drawing) = &state.drawing { pre.drawing { (drawing) } } }
}

fn state_policies(
    StatePolicies { state, role, seats }: &StatePolicies,
    seat_names: &[String; 2],
) -> Markup {
    let is_shown = |seat: &Seat| !matches!(role, Reason::EarlyView(owner) if owner != seat);
    let role = match *role {
        Reason::Start(1.0) => "The start".to_owned(),
        Reason::Start(chance) => format!("The start of {} of episodes", percent(chance)),
        Reason::Visited(share) => format!("Visited in {} of discounted steps", percent(share)),
        Reason::Early | Reason::EarlyView(_) => String::new(),
    };
    html! {
        div.card {
            div.state { div { h3 { bdi { (state.name) } } p.note { (role) } } (drawing(state)) }
            div.seats { @for seat in Seat::BOTH.into_iter().filter(is_shown) { div class={ "seat-" (seat.number()) } {
                h4 { bdi { (seat_names[seat]) } }
                @if let Some(views) = &state.views { p.note { "It sees " bdi { (views[seat]) } } }
                @match &seats[seat] {
                    Some(mix) if mix.likeliest.len() == 1 => p.note { "It has no choice." },
                    Some(mix) => (bars(mix)),
                    None => p.note { "It gave no policy." },
                }
            } } }
        }
    }
}

fn bars(mix: &TopActions) -> Markup {
    let rest = 1.0 - mix.likeliest.iter().map(|(_, probability)| probability).sum::<f64>();
    html! {
        @for (action, probability) in &mix.likeliest {
            div.bar style={ "--share:" (percent(*probability)) } {
                bdi { (action) } span { (percent(*probability)) }
            }
        }
        @if mix.others > 0 {
            div.bar.note { i { (mix.others) " more" } span { (percent(rest.max(0.0))) } }
        }
    }
}

/// Radio buttons choose the frame, so that it steps without a script, and by the arrow keys too. Each
/// episode of a page needs a `number` of its own.
pub fn episode(
    SampleEpisode { frames, ended }: &SampleEpisode,
    seat_names: &[String; 2],
    number: usize,
) -> Markup {
    let group = if number == 0 { "frame".to_owned() } else { format!("game-{number}") };
    let turn = |to: Option<usize>, text: &str| {
        html! {
            @match to.filter(|&to| to < frames.len()) {
                Some(to) => label.button for={ (group) "-" (to) } { (text) },
                None => span.button.disabled { (text) },
            }
        }
    };
    html! {
        div.card.episode { @for (n, frame) in frames.iter().enumerate() {
            input type="radio" name=(group) id={ (group) "-" (n) } checked[n == 0]
                aria-label={ "Step " (n + 1) };
            div.frame {
                nav {
                    (turn(n.checked_sub(1), "‹ Back"))
                    strong { "Step " (n + 1) " of " (frames.len()) }
                    (turn(Some(n + 1), "Next ›"))
                }
                (drawing(&frame.state))
                dl {
                    @if !frame.state.name.is_empty() {
                        dt { "State" } dd { bdi { (frame.state.name) } }
                    }
                    @for seat in Seat::BOTH {
                        @let (action, probability) = &frame.actions[seat];
                        dt { bdi { (seat_names[seat]) } }
                        dd {
                            @if let Some(views) = &frame.state.views {
                                span.note { "sees " } code { bdi { (views[seat]) } } br;
                                span.note { "plays " }
                            }
                            bdi { (action) }
                            @if let Some(p) = probability { " " span.note { "(" (percent(*p)) ")" } }
                        }
                    }
                    dt { "Reward" } dd { (figure(frame.reward)) " " span.note { "for seat 1" } }
                    @if n + 1 == frames.len() {
                        dt { "Then" }
                        dd { @if *ended { "the episode ends" } @else { "it goes on" } }
                    }
                }
            }
        } }
    }
}
