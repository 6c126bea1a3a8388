//! Line charts in SVG.
//!
//! All is placed in percent of the plot, so a chart takes any width while its text keeps its size.

mod axis;

use maud::{Markup, PreEscaped, html};

use crate::words;
use axis::Axis;
pub use axis::Scale;

/// Okabe and Ito's colours, which colour-blind readers can tell apart, less those that would vanish
/// on white or on black.
const COLOURS: [&str; 6] = ["#1479bd", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9"];
const DASHES: [&str; 3] = ["none", "7 5", "1 5"];
/// Legible on white and on black.
const GREY: &str = "#7d8590";
/// Longer lines have no dots.
const DOTS: usize = 100;

#[derive(Debug)]
pub struct Chart {
    pub title: String,
    pub note: String,
    /// What runs along the horizontal axis, which is logarithmic.
    pub x_axis: &'static str,
    pub scale: Scale,
    pub lines: Vec<Line>,
    /// Heights to compare with, by their labels.
    pub levels: Vec<(String, f64)>,
}

#[derive(Debug)]
pub struct Line {
    pub label: String,
    pub style: LineStyle,
    pub points: Vec<Point>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Point {
    pub x: f64,
    pub y: f64,
    /// The ends of the shading around it, which may both be `y`.
    pub band: [f64; 2],
}

#[derive(Clone, Copy, Debug)]
pub struct LineStyle {
    colour: &'static str,
    dashes: &'static str,
    width: u8,
}

impl LineStyle {
    const LEVEL: LineStyle = LineStyle { colour: GREY, dashes: "2 5", width: 2 };

    /// Once the colours run out, the dashes change.
    pub fn nth(n: usize) -> LineStyle {
        let dashes = DASHES[n / COLOURS.len() % DASHES.len()];
        LineStyle { colour: COLOURS[n % COLOURS.len()], dashes, width: 2 }
    }

    pub fn dashed(self) -> LineStyle {
        LineStyle { dashes: DASHES[1], ..self }
    }

    /// A wider line, which stays visible under another that coincides with it.
    pub fn broad(self) -> LineStyle {
        LineStyle { width: 5, ..self }
    }

    /// A sample of its line, for a legend.
    pub fn swatch(self) -> Markup {
        html! { svg.swatch width="22" height="10" aria-hidden="true" { (self.stroke("M3 5H19")) } }
    }

    fn stroke(self, path: &str) -> Markup {
        html! {
            path d=(path) fill="none" stroke=(self.colour) stroke-dasharray=(self.dashes)
                stroke-width=(self.width) stroke-linecap="round" stroke-linejoin="round"
                vector-effect="non-scaling-stroke" {}
        }
    }
}

impl Chart {
    /// For a page, whose style sheet leaves room around the plot for the labels.
    pub fn figure(&self) -> Markup {
        html! {
            figure {
                figcaption { h3 { (self.title) } p.note { (self.note) } }
                div.plot { svg role="img" aria-label=(self.title) { (self.plot()) } }
                ul.legend {
                    @for (style, label) in self.legend() { li { (style.swatch()) bdi { (label) } } }
                }
            }
        }
    }

    /// An SVG file, which suits any background.
    pub fn picture(&self) -> String {
        let legend = self.legend();
        let columns =
            if legend.iter().all(|(_, label)| label.chars().count() <= 36) { 2 } else { 1 };
        let places = (0..).map(|n| [64 + n % columns * 320, 392 + n / columns * 22]);
        let height = 386 + legend.len().div_ceil(columns) * 22;
        let picture = html! {
            svg xmlns="http://www.w3.org/2000/svg" viewBox={ "0 0 720 " (height) } width="720"
                height=(height) font-family="system-ui, sans-serif" font-size="14" color=(GREY) {
                text x="64" y="22" font-size="16" font-weight="600" fill=(GREY) { (self.title) }
                svg x="64" y="42" width="628" height="280" overflow="visible" { (self.plot()) }
                @for ((style, label), [x, y]) in legend.iter().zip(places) {
                    (style.stroke(&format!("M{x} {}h22", y - 5)))
                    text x=(x + 30) y=(y) fill=(GREY) { (words::name(label)) }
                }
            }
            (PreEscaped("\n"))
        };
        picture.into_string()
    }

    fn legend(&self) -> Vec<(LineStyle, String)> {
        let lines = self.lines.iter().map(|line| (line.style, line.label.clone()));
        lines
            .chain(self.levels.iter().map(|(label, _)| (LineStyle::LEVEL, label.clone())))
            .collect()
    }

    fn axes(&self) -> [Axis; 2] {
        let points = || self.lines.iter().flat_map(|line| &line.points);
        let mut heights: Vec<_> = points().map(|point| point.y).collect();
        heights.extend(self.levels.iter().map(|&(_, height)| height));
        // A band may run off the bottom of a log axis.
        let bands = points().flat_map(|point| point.band);
        heights.extend(bands.filter(|&end| self.scale == Scale::Linear || end > 0.0));
        let x_axis: Vec<_> = points().map(|point| point.x).collect();
        [Axis::new(Scale::Log, &x_axis), Axis::new(self.scale, &heights)]
    }

    /// Fills its viewport, and labels the axes outside it.
    fn plot(&self) -> Markup {
        let [x_axis, y_axis] = self.axes();
        let place = |x, y| [100.0 * x_axis.place(x), 100.0 * (1.0 - y_axis.place(y))];
        let percent = |share: f64| format!("{share:.2}%");
        let path = |corners: &mut dyn Iterator<Item = (f64, f64)>| {
            let corners = corners.map(|(x, y)| place(x, y)).map(|[x, y]| format!("{x:.2} {y:.2}"));
            format!("M{}", Vec::from_iter(corners).join("L"))
        };
        let outline = |points: &[Point]| {
            let edge = |end: usize| points.iter().map(move |point| (point.x, point.band[end]));
            path(&mut edge(0).chain(edge(1).rev()))
        };
        html! {
            g fill="currentColor" {
                @for (share, label) in &x_axis.ticks {
                    @let x = percent(100.0 * share);
                    line x1=(x) x2=(x) y2="100%" stroke=(GREY) opacity="0.22" {}
                    text x=(x) y="100%" dy="19" text-anchor="middle" { (label) }
                }
                @for (share, label) in &y_axis.ticks {
                    @let y = percent(100.0 * (1.0 - share));
                    line x2="100%" y1=(y) y2=(y) stroke=(GREY) opacity="0.22" {}
                    text x="-8" y=(y) dy="0.35em" text-anchor="end" { (label) }
                }
                text x="50%" y="100%" dy="38" text-anchor="middle" { (self.x_axis) }
            }
            svg viewBox="0 0 100 100" preserveAspectRatio="none" overflow="visible" {
                @for &(_, height) in &self.levels {
                    (LineStyle::LEVEL.stroke(&format!("M0 {:.2}H100", place(0.0, height)[1])))
                }
                @for Line { style, points, .. } in &self.lines {
                    @if points.iter().any(|point| point.band[0] < point.band[1]) {
                        // The stroke keeps the band of a single point in sight.
                        path.band d=(outline(points)) fill=(style.colour) stroke=(style.colour)
                            stroke-width=(if points.len() == 1 { 10 } else { 0 }) opacity="0.25"
                            vector-effect="non-scaling-stroke" {}
                    }
                    (style.stroke(&path(&mut points.iter().map(|point| (point.x, point.y)))))
                }
            }
            @for line in self.lines.iter().filter(|line| line.points.len() <= DOTS) {
                @let radius = line.style.width / 2 + if line.points.len() == 1 { 3 } else { 1 };
                g fill=(line.style.colour) stroke="transparent" stroke-width="10" {
                    @for point in &line.points {
                        @let [x, y] = place(point.x, point.y).map(percent);
                        circle cx=(x) cy=(y) r=(radius) {
                            title {
                                (words::figure(point.y)) " at "
                                (words::figure(point.x)) " " (self.x_axis)
                            }
                        }
                    }
                }
            }
        }
    }
}
