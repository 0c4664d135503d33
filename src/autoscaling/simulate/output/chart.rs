//! Charts as inline SVG. They have no fixed width, and their text keeps its size on any screen.

use std::fmt::{self, Display, Write};

use crate::autoscaling::simulate::series::POINTS;
use crate::autoscaling::simulate::words::{amount, number};

/// The height of a plot in its own units.
const HEIGHT: f64 = 200.0;

/// Text from a user, or any other, made safe for a page.
pub struct Escaped<T>(pub T);

impl<T: Display> Display for Escaped<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.to_string().chars().try_for_each(|c| match c {
            '&' | '<' | '>' | '"' | '\'' => write!(f, "&#{};", c as u32),
            _ if c.is_control() => write!(f, "{}", c.escape_default()),
            _ => f.write_char(c),
        })
    }
}

/// A range of values, with a few round ones marked.
pub struct Axis {
    low: f64,
    high: f64,
    step: f64,
    unit: &'static str,
}

fn round_step(least: f64) -> f64 {
    let power = 10_f64.powf(least.log10().floor());
    [1.0, 2.0, 5.0, 10.0]
        .map(|factor| factor * power)
        .into_iter()
        .find(|step| *step >= least)
        .unwrap_or(least)
}

impl Axis {
    /// From zero to a round number at or above `highest`.
    pub fn counting(highest: f64) -> Self {
        let step = round_step((highest / 3.0).max(1.0));
        Self { low: 0.0, high: (highest / step).ceil().max(1.0) * step, step, unit: "" }
    }

    /// Round numbers on both sides of some values.
    pub fn around(values: impl Iterator<Item = f64> + Clone) -> Self {
        let (low, high) = (values.clone().fold(f64::MAX, f64::min), values.fold(0.0, f64::max));
        let step = round_step(((high - low) / 3.0).max(high / 100.0).max(0.01));
        Self {
            low: ((low / step - 0.1).floor() * step).max(0.0),
            high: (high / step + 0.1).ceil() * step,
            step,
            unit: "",
        }
    }

    /// The length of a run, in the unit that suits it.
    pub fn time(seconds: f64) -> Self {
        let (size, unit, steps): (_, _, &[f64]) = match seconds {
            ..=300.0 => (1.0, " s", &[15.0, 30.0, 60.0]),
            ..=9000.0 => (60.0, " min", &[1.0, 2.0, 5.0, 10.0, 15.0, 30.0]),
            ..=432_000.0 => (3600.0, " h", &[1.0, 2.0, 3.0, 6.0, 12.0, 24.0]),
            _ => (86_400.0, " d", &[1.0, 2.0, 7.0, 14.0, 30.0]),
        };
        let high = seconds.max(1.0) / size;
        let step = steps
            .iter()
            .copied()
            .find(|step| *step >= high / 5.0)
            .unwrap_or_else(|| round_step(high / 5.0));
        Self { low: 0.0, high, step, unit }
    }

    fn share(&self, value: f64) -> f64 {
        (value - self.low) / (self.high - self.low)
    }

    /// Each mark's place in percent, and its label.
    fn ticks(&self) -> impl Iterator<Item = (f64, String)> {
        let decimals = (-self.step.log10().floor()).max(0.0) as usize;
        let values = (0..12)
            .map(|index| self.low + f64::from(index) * self.step)
            .filter(|value| self.share(*value) < 1.001);
        values.map(move |value| (self.share(value) * 100.0, number(value, decimals) + self.unit))
    }
}

fn open(page: &mut String, class: &str, label: &str, x: &Axis, y: &Axis) -> fmt::Result {
    write!(page, r#"<svg class="{class}" role="img" aria-label="{}">"#, Escaped(label))?;
    for (place, label) in y.ticks() {
        let y = 100.0 - place;
        write!(
            page,
            r#"<line class="grid" x2="100%" y1="{y:.1}%" y2="{y:.1}%"/><text class="y" x="-6" y="{y:.1}%" dy="4">{label}</text>"#
        )?;
    }
    x.ticks().try_for_each(|(x, label)| {
        write!(page, r#"<line class="grid" x1="{x:.1}%" x2="{x:.1}%" y2="100%"/><text class="x" x="{x:.1}%" y="100%" dy="16">{label}</text>"#)
    })
}

/// What a chart over time draws. Its class gives it its look, and its name is in the legend.
pub enum Layer<'a> {
    Area(&'static str, &'a str, &'a [f64]),
    Level(&'static str, &'a str, f64),
}

pub fn over_time(
    page: &mut String,
    title: &str,
    unit: &str,
    time: &Axis,
    layers: &[Layer],
) -> fmt::Result {
    let peak = |values: &[f64]| values.iter().copied().fold(0.0, f64::max);
    let highest = layers
        .iter()
        .map(|layer| if let Layer::Area(.., values) = layer { peak(values) } else { 0.0 })
        .fold(0.0, f64::max);
    // A limit far above the data would flatten it. The legend still states it.
    let levels = layers
        .iter()
        .filter_map(|layer| if let Layer::Level(.., level) = layer { Some(*level) } else { None });
    let y = Axis::counting(
        levels.filter(|level| *level <= 4.0 * highest.max(3.0)).fold(highest, f64::max),
    );
    write!(page, "<figure><figcaption><b>{}</b>", Escaped(title))?;
    if !title.ends_with(unit) {
        write!(page, " <span>({unit})</span>")?;
    }
    for layer in layers {
        match layer {
            Layer::Area(class, name, values) => write!(
                page,
                r#" <span class="key {class}">{name}, peak {}</span>"#,
                amount(peak(values))
            )?,
            Layer::Level(class, name, level) => {
                write!(page, r#" <span class="key {class}">{name} {}</span>"#, amount(*level))?
            }
        }
    }
    page.push_str("</figcaption>");
    open(
        page,
        "time",
        &format!("{title}: {unit} over time, with a peak of {}", amount(highest)),
        time,
        &y,
    )?;
    write!(page, r#"<svg viewBox="0 0 {POINTS} {HEIGHT}" preserveAspectRatio="none">"#)?;
    let place = |value: f64| HEIGHT - (y.share(value) * HEIGHT).ceil();
    for layer in layers {
        match layer {
            Layer::Area(class, _, values) => {
                write!(page, r#"<path class="{class}" d="M0 {HEIGHT}"#)?;
                for same in values.chunk_by(|a, b| place(*a) == place(*b)) {
                    write!(page, "V{}h{}", place(same[0]), same.len())?;
                }
                write!(page, r#"V{HEIGHT}"/>"#)?;
            }
            Layer::Level(class, _, level) if *level <= y.high => {
                write!(page, r#"<path class="{class}" d="M0 {}H{POINTS}"/>"#, place(*level))?
            }
            Layer::Level(..) => {}
        }
    }
    page.write_str("</svg></svg></figure>\n")
}

pub struct Point {
    pub x: f64,
    pub y: f64,
    pub number: usize,
    pub title: String,
    pub is_best: bool,
}

/// `points` has the best last, in the order in which a line joins them.
pub fn scatter(page: &mut String, x_name: &str, y_name: &str, points: &[Point]) -> fmt::Result {
    let (x, y) = (
        Axis::around(points.iter().map(|point| point.x)),
        Axis::around(points.iter().map(|point| point.y)),
    );
    let place = |point: &Point| (x.share(point.x) * 100.0, 100.0 - y.share(point.y) * 100.0);
    write!(
        page,
        r#"<figure><figcaption><b>{y_name}</b> <span class="key best">no other run beats it (*)</span> <span class="key beaten">beaten</span></figcaption>"#
    )?;
    open(page, "scatter", &format!("{y_name} against {x_name}, a point for each run"), &x, &y)?;
    let best: Vec<_> = points.iter().filter(|point| point.is_best).map(place).collect();
    for [(x1, y1), (x2, y2)] in best.array_windows() {
        write!(
            page,
            r#"<line class="front" x1="{x1:.1}%" y1="{y1:.1}%" x2="{x2:.1}%" y2="{y2:.1}%"/>"#
        )?;
    }
    for point in points {
        let ((x, y), class) = (place(point), if point.is_best { "best" } else { "beaten" });
        write!(
            page,
            r#"<circle class="{class}" cx="{x:.1}%" cy="{y:.1}%" r="6"><title>{}</title></circle>"#,
            Escaped(&point.title)
        )?;
    }
    // The best are numbered first, and a number that would cover another is left to the tooltip.
    let mut labelled: Vec<(f64, f64)> = Vec::new();
    for point in points
        .iter()
        .filter(|point| point.is_best)
        .chain(points.iter().filter(|point| !point.is_best))
    {
        let (x, y) = place(point);
        if labelled
            .iter()
            .all(|(other_x, other_y)| (x - other_x).abs() > 4.0 || (y - other_y).abs() > 5.0)
        {
            labelled.push((x, y));
            write!(
                page,
                r#"<text class="run" x="{x:.1}%" y="{y:.1}%" dx="7" dy="-7">{}</text>"#,
                point.number
            )?;
        }
    }
    writeln!(
        page,
        r#"<text class="x name" x="50%" y="100%" dy="36">{x_name}</text></svg></figure>"#
    )
}
