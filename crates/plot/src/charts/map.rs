//! Objects in a plane, at equal scale on both axes.

use std::collections::{BTreeMap, HashMap};

use cairnstat_linalg_core::stats::ranks;

use crate::Figure;
use crate::axes::{Axes, LEFT_MARGIN, Scale};
use crate::canvas::{Canvas, LABEL, Path, Point, Rect, Shape, Type};
use crate::colour::{self, FAINT, INK, MUTED, Palette};
use crate::labels::Labels;
use crate::legend::Legend;
use crate::text::significant;

/// More objects than this are drawn as dots, and named only on hover.
const MOST_LABELS: usize = 150;
const MOST_GROUPS_LISTED: usize = 21;
const SIDE: f64 = 660.0;
const RADIUS: f64 = 4.5;
const VARIABLE: Type = LABEL.with(r#"font-style="italic""#);
const OBJECT_SHAPES: [Shape; 3] = [Shape::Circle, Shape::Square, Shape::Diamond];

/// What colours the objects.
#[derive(Clone, Debug, Default)]
pub enum Shading {
    /// Nothing.
    #[default]
    Plain,
    /// The name of a variable, and each object's value of it.
    Groups(String, Vec<String>),
    /// The rank of each object's altitude.
    Altitudes(Vec<f64>, Palette),
}

/// What a [`Mark`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MarkKind {
    /// A binary variable's 1.
    One,
    /// A binary variable's 0.
    Zero,
    /// One of a variable's categories.
    Category,
    /// An object that was placed after the map was made.
    NewObject,
}

/// A point on a map that is not one of its objects.
#[derive(Clone, Debug)]
pub struct Mark {
    /// Its label.
    pub name: String,
    /// Its position.
    pub at: [f64; 2],
    /// What it stands for.
    pub kind: MarkKind,
}

/// The path of a quantity across a map.
#[derive(Clone, Debug, Default)]
pub struct Trajectory {
    /// The quantity.
    pub name: String,
    /// Values in ascending order, and their positions.
    pub ticks: Vec<(f64, [f64; 2])>,
}

/// A map, a biplot or an altitude map.
#[derive(Clone, Debug, Default)]
pub struct MapChart {
    /// Each object's name.
    pub labels: Vec<String>,
    /// Each object's position.
    pub points: Vec<[f64; 2]>,
    /// The titles of the two axes.
    pub axes: [String; 2],
    /// What colours the objects.
    pub shading: Shading,
    /// Directed links between objects.
    pub links: Vec<(usize, usize)>,
    /// Whether a line joins each object to the origin.
    pub spokes: bool,
    /// Values of variables, and new objects.
    pub marks: Vec<Mark>,
    /// Paths of quantities.
    pub trajectories: Vec<Trajectory>,
}

/// How one object is drawn.
#[derive(Clone)]
struct Look {
    shape: Shape,
    colour: String,
    /// What its hint adds to its name.
    detail: String,
}

impl MapChart {
    /// Draws the chart.
    ///
    /// # Panics
    /// If the fields disagree on the number of objects.
    pub fn draw(&self) -> Figure {
        let axes = self.frame();
        let (mut canvas, mut legend, mut labels) =
            (Canvas::default(), Legend::beside(axes.area), Labels::new(axes.area));
        let [x, y] = axes.at([0.0, 0.0]);
        let mut origin = Path::default();
        origin.add(
            [[x, axes.area.y], [x, axes.area.bottom()]]
                .into_iter()
                .filter(|_| (axes.x.low..axes.x.high).contains(&0.0)),
        );
        origin.add(
            [[axes.area.x, y], [axes.area.right(), y]]
                .into_iter()
                .filter(|_| (axes.y.low..axes.y.high).contains(&0.0)),
        );
        canvas.stroke(&origin, FAINT, 0.7, r#"stroke-dasharray="3 3""#);
        for &point in self.points.iter().filter(|_| self.spokes) {
            canvas.line([x, y], axes.at(point), FAINT, 0.8);
        }
        axes.draw(&mut canvas, &self.axes[0], &self.axes[1]);

        let looks = self.looks(&mut canvas, &mut legend);
        self.draw_links(&mut canvas, &axes, &mut legend, &mut labels);
        self.draw_objects(&mut canvas, &axes, &looks, &mut labels);
        self.draw_marks(&mut canvas, &axes, &mut legend, &mut labels);
        self.draw_trajectories(&mut canvas, &axes, &mut legend, &mut labels);
        let caption = match labels.draw(&mut canvas) {
            0 => None,
            count => {
                Some(format!("{count} labels did not fit; the HTML page shows them on hover."))
            }
        };
        Figure::new(canvas, caption.into_iter().collect())
    }

    /// An area that fits everything, with the same pixels to the unit on both axes.
    fn frame(&self) -> Axes {
        let ticks = self.trajectories.iter().flat_map(|path| &path.ticks).map(|(_, at)| at);
        let all = self
            .points
            .iter()
            .chain(self.marks.iter().map(|mark| &mark.at))
            .chain(ticks)
            .chain(self.spokes.then_some(&[0.0, 0.0]));
        let span = |k: usize| {
            all.clone()
                .map(|at| at[k])
                .fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), x| {
                    (low.min(x), high.max(x))
                })
        };
        let [x, y] = [span(0), span(1)].map(|(low, high)| Scale { low, high, logarithmic: false });
        let unit = Some(x.length().max(y.length()) / (SIDE - 110.0))
            .filter(|unit| *unit > 0.0)
            .unwrap_or(2.0 / SIDE);
        let (width, height) =
            ((x.length() / unit + 110.0).max(380.0), (y.length() / unit + 80.0).max(280.0));
        Axes {
            area: Rect::new(LEFT_MARGIN, 0.0, width, height),
            x: x.resized(width * unit),
            y: y.resized(height * unit),
        }
    }

    /// Each object's look. Draws their legend.
    fn looks(&self, canvas: &mut Canvas, legend: &mut Legend) -> Vec<Look> {
        let circle = |colour: String, detail| Look { shape: Shape::Circle, colour, detail };
        match &self.shading {
            Shading::Plain => {
                vec![circle(colour::group(0).into(), String::new()); self.points.len()]
            }
            Shading::Groups(variable, values) => {
                legend.heading(canvas, variable);
                let (mut known, as_dots) =
                    (HashMap::<&str, Look>::new(), values.len() > MOST_LABELS);
                for value in values {
                    let k = known.len();
                    known.entry(value).or_insert_with(|| {
                        // Shape repeats what colour says, for print in grey.
                        let shape = if as_dots { Shape::Circle } else { OBJECT_SHAPES[k % 3] };
                        if k < MOST_GROUPS_LISTED {
                            legend.marker(canvas, shape, colour::group(k), "white", value);
                        }
                        Look {
                            shape,
                            colour: colour::group(k).into(),
                            detail: format!(", {value}"),
                        }
                    });
                }
                if known.len() > MOST_GROUPS_LISTED {
                    legend.note(canvas, &format!("and {} more", known.len() - MOST_GROUPS_LISTED));
                }
                legend.gap();
                values.iter().map(|value| known[value.as_str()].clone()).collect()
            }
            Shading::Altitudes(altitudes, palette) => {
                let mut sorted = altitudes.clone();
                sorted.sort_by(f64::total_cmp);
                let last = (sorted.len() - 1).max(1) as f64;
                let tick = |quarter: usize| (sorted.len() - 1) * quarter / 4;
                let ticks = [0, 1, 2, 3, 4].map(tick).map(|rank| {
                    (
                        rank as f64 / last,
                        format!("{:.2}", sorted[rank])
                            .replace("-0.00", "0.00")
                            .replace('-', "\u{2212}"),
                    )
                });
                legend.heading(canvas, "Altitude, by rank");
                legend.bar(canvas, 150.0, |share| palette.at(share), &ticks);
                let look = |(rank, altitude): (f64, &f64)| {
                    circle(
                        colour::hex(palette.at(rank / last)),
                        format!(", altitude {}", significant(*altitude, 4)),
                    )
                };
                ranks(altitudes).into_iter().zip(altitudes).map(look).collect()
            }
        }
    }

    fn draw_objects(&self, canvas: &mut Canvas, axes: &Axes, looks: &[Look], labels: &mut Labels) {
        let n = self.points.len();
        let (radius, edge) = if matches!(self.shading, Shading::Altitudes(..)) {
            (6.5, INK)
        } else {
            (RADIUS, "white")
        };
        let mut dots = BTreeMap::<(usize, &str), Path>::new();
        for (i, ((name, &point), look)) in
            self.labels.iter().zip(&self.points).zip(looks).enumerate()
        {
            let at = axes.at(point);
            canvas.hint(
                at,
                format!(
                    "{name}{} ({}, {})",
                    look.detail,
                    significant(point[0], 3),
                    significant(point[1], 3)
                ),
            );
            if n > MOST_LABELS {
                // In layers, so that no group hides all the others.
                dots.entry((i % 16 * usize::from(n > 2000), &look.colour)).or_default().add_dot(at);
                continue;
            }
            canvas.marker(at, look.shape, radius, &look.colour, edge);
            labels.add(at, radius, name, LABEL);
        }
        let diameter = (200.0 / (n as f64).sqrt()).clamp(1.6, 6.0).round();
        dots.iter().for_each(|((_, colour), path)| {
            canvas.stroke(path, colour, diameter, r#"stroke-linecap="round" stroke-opacity="0.7""#)
        });
    }

    fn draw_links(
        &self,
        canvas: &mut Canvas,
        axes: &Axes,
        legend: &mut Legend,
        labels: &mut Labels,
    ) {
        const COLOUR: &str = "#9a9a9a";
        let all: std::collections::HashSet<_> = self.links.iter().collect();
        let (mut lines, mut heads) = (Path::default(), Path::default());
        for &(from, to) in &self.links {
            let (start, end, mutual) =
                (axes.at(self.points[from]), axes.at(self.points[to]), all.contains(&(to, from)));
            if !mutual || from < to {
                lines.add([start, end]);
                labels.avoid_line(start, end);
            }
            heads.add(arrowhead(start, end, 8.0).into_iter().flatten().filter(|_| !mutual));
        }
        if !self.links.is_empty() {
            canvas.stroke(&lines, COLOUR, 0.8, "");
            legend.line(canvas, COLOUR, 0.8, "", "link both ways");
            legend.note(canvas, "an arrow marks a one-way link");
            canvas.fill(&heads, MUTED, "");
        }
    }

    fn draw_marks(
        &self,
        canvas: &mut Canvas,
        axes: &Axes,
        legend: &mut Legend,
        labels: &mut Labels,
    ) {
        let kinds = [
            (MarkKind::One, Shape::Up, INK, VARIABLE, "variable is 1"),
            (MarkKind::Zero, Shape::Down, "white", VARIABLE.coloured(MUTED), "variable is 0"),
            (MarkKind::Category, Shape::Diamond, "white", VARIABLE, "category"),
            (MarkKind::NewObject, Shape::Circle, "white", LABEL, "new object"),
        ];
        for (kind, shape, fill, style, meaning) in kinds {
            let mut marks = self.marks.iter().filter(|mark| mark.kind == kind).peekable();
            if marks.peek().is_some() {
                legend.marker(canvas, shape, fill, INK, meaning);
            }
            for mark in marks {
                let at = axes.at(mark.at);
                canvas.marker(at, shape, RADIUS, fill, INK);
                canvas.hint(at, format!("{} ({meaning})", mark.name));
                if self.marks.len() <= MOST_LABELS {
                    labels.add(at, RADIUS, &mark.name, style);
                }
            }
        }
    }

    fn draw_trajectories(
        &self,
        canvas: &mut Canvas,
        axes: &Axes,
        legend: &mut Legend,
        labels: &mut Labels,
    ) {
        for Trajectory { name, ticks } in &self.trajectories {
            let path: Vec<Point> = ticks.iter().map(|(_, at)| axes.at(*at)).collect();
            let [.., before, end] = path[..] else { continue };
            canvas.stroke(&Path::through(path.iter().copied()), INK, 0.9, "");
            path.windows(2).for_each(|step| labels.avoid_line(step[0], step[1]));
            let roomy = (end[0] - before[0]).hypot(end[1] - before[1]) > 22.0;
            for (&(value, _), &at) in ticks.iter().zip(&path) {
                let value = significant(value, 12);
                canvas.marker(at, Shape::Circle, 1.4, INK, INK);
                canvas.hint(at, format!("{name} = {value}"));
                if at == end {
                    labels.add(at, 2.0, &format!("{name} {value}"), VARIABLE);
                } else if roomy {
                    labels.add(at, 2.0, &value, VARIABLE.sized(9.0).coloured(MUTED));
                }
            }
            canvas.fill(
                &Path::through(arrowhead(before, end, -2.0).into_iter().flatten()),
                INK,
                "",
            );
        }
        if !self.trajectories.is_empty() {
            legend.line(canvas, INK, 0.9, "", "variable, rising to its arrow");
        }
    }
}

/// A triangle that points along a line and stops `short` of its end, if the line is long enough.
fn arrowhead(from: Point, to: Point, short: f64) -> Option<[Point; 3]> {
    let length = (to[0] - from[0]).hypot(to[1] - from[1]);
    let [dx, dy] = [0, 1].map(|k| (to[k] - from[k]) / length);
    let corner =
        |back: f64, aside: f64| [to[0] - back * dx - aside * dy, to[1] - back * dy + aside * dx];
    (length > short + 8.0)
        .then(|| [corner(short, 0.0), corner(short + 8.0, 3.0), corner(short + 8.0, -3.0)])
}
