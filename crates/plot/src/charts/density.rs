//! A density over its data.

use crate::Figure;
use crate::axes::{Axes, LEFT_MARGIN, Scale};
use crate::canvas::{Canvas, NOTE, Path, Point, Rect, Shape};
use crate::colour::{self, INK, MUTED};
use crate::legend::Legend;
use crate::text::{self, significant};

const BARS: &str = "#dfe5ea";

const DASHES: [&str; 3] =
    [r#"stroke-dasharray="6 3""#, r#"stroke-dasharray="2 2.5""#, r#"stroke-dasharray="8 3 2 3""#];

/// A named curve.
#[derive(Clone, Debug, Default)]
pub struct Line {
    /// Its name in the legend.
    pub name: String,
    /// Its points, from left to right.
    pub points: Vec<[f64; 2]>,
}

/// An estimated density, with a rug and other densities to compare it with.
#[derive(Clone, Debug, Default)]
pub struct DensityChart {
    /// What the values are.
    pub variable: String,
    /// The estimate.
    pub estimate: Line,
    /// Other densities.
    pub references: Vec<Line>,
    /// Values to mark along the bottom.
    pub rug: Vec<f64>,
    /// How many values the rug stands for.
    pub count: usize,
    /// The bars of a histogram: each one's two edges, and its height as a density.
    pub histogram: Vec<[f64; 3]>,
    /// Positions to mark, such as quantiles, with their labels.
    pub marks: Vec<(String, f64)>,
    /// Whether the density's axis is logarithmic.
    pub logarithmic: bool,
}

impl DensityChart {
    /// Draws the chart.
    pub fn draw(&self) -> Figure {
        let lines = || [&self.estimate].into_iter().chain(&self.references);
        let peak = lines()
            .flat_map(|line| &line.points)
            .map(|[_, y]| *y)
            .chain(self.histogram.iter().map(|bar| bar[2]))
            .fold(f64::MIN_POSITIVE, f64::max);
        let area = Rect::new(LEFT_MARGIN, 0.0, 620.0, 360.0);
        let x = Scale::covering(self.estimate.points.iter().map(|[x, _]| *x));
        let y = if self.logarithmic {
            Scale { low: peak * 1e-4, high: peak * 2.5, logarithmic: true }
        } else {
            Scale::new(0.0, 1.1 * peak)
        };
        let axes = Axes { area: Rect { height: area.height - 14.0, ..area }, x, y };
        let (mut canvas, mut legend) = (Canvas::default(), Legend::beside(area));

        for &[left, right, height] in self.histogram.iter().filter(|bar| bar[2] > y.low) {
            let corners = [[left, 0.0], [left, height], [right, height], [right, 0.0]];
            canvas.fill(
                &Path::through(corners.map(|corner| axes.at(corner))),
                BARS,
                r#"stroke="white" stroke-width="0.6""#,
            );
        }
        self.draw_marks(&mut canvas, &axes);
        for (k, line) in lines().enumerate() {
            let (width, dashes) = if k == 0 {
                (1.8, r#"stroke-linejoin="round""#)
            } else {
                (1.4, DASHES[(k - 1) % DASHES.len()])
            };
            canvas.stroke(
                &Path::through(thinned(&axes, &line.points)),
                colour::group(k),
                width,
                dashes,
            );
            legend.line(&mut canvas, colour::group(k), width, dashes, &line.name);
            for &[x, y] in line.points.iter().step_by(line.points.len().div_ceil(600).max(1)) {
                canvas.hint(
                    axes.at([x, y]),
                    format!("{} at {}: {}", line.name, significant(x, 6), significant(y, 4)),
                );
            }
        }
        if !self.histogram.is_empty() {
            legend.marker(&mut canvas, Shape::Square, BARS, BARS, "histogram");
        }
        if !self.marks.is_empty() {
            legend.line(&mut canvas, MUTED, 0.7, "", "quantile of the estimate");
        }
        let mut rug = Path::default();
        for &value in &self.rug {
            let [x, _] = axes.at([value, 0.0]);
            rug.add([[x, area.bottom()], [x, area.bottom() - 9.0]]);
        }
        canvas.stroke(&rug, INK, 0.6, r#"stroke-opacity="0.7""#);
        canvas.frame(area);
        Axes { area, ..axes }.draw_x(&mut canvas, &self.variable);
        axes.draw_y(&mut canvas, "Density");
        let thin_rug = (1..self.count).contains(&self.rug.len());
        let caption = thin_rug.then(|| {
            format!(
                "The rug shows {} of the {} values, evenly spaced in rank.",
                self.rug.len(),
                self.count
            )
        });
        Figure::new(canvas, caption.into_iter().collect())
    }

    fn draw_marks(&self, canvas: &mut Canvas, axes: &Axes) {
        let (mut marks, mut free_from) = (self.marks.clone(), [axes.area.x; 3]);
        marks.sort_by(|a, b| a.1.total_cmp(&b.1));
        for (name, value) in marks {
            let ([x, _], half) = (axes.at([value, 0.0]), text::width(&name, NOTE.size) / 2.0 + 2.0);
            let middle = x.clamp(axes.area.x + half, axes.area.right() - half);
            // Crowded labels go on lower rows, or failing that only show on hover.
            let row = free_from.iter().position(|&free| middle - half >= free - 0.01);
            let top = axes.area.y + 16.0 + 14.0 * row.unwrap_or(free_from.len()) as f64;
            canvas.line([x, top], [x, axes.area.bottom()], MUTED, 0.7);
            canvas.hint([x, top], format!("{name}: {}", significant(value, 6)));
            if let Some(row) = row {
                canvas.text([middle, top - 7.0], &name, NOTE.centred());
                free_from[row] = middle + half;
            }
        }
    }
}

/// The points in pixels, keeping only the ends and extremes of those that crowd one column.
fn thinned(axes: &Axes, points: &[[f64; 2]]) -> Vec<Point> {
    // On a logarithmic axis, a tail ends where it leaves the figure.
    let first = points.windows(2).position(|step| step[1][1] >= axes.y.low).unwrap_or(0);
    let last = points
        .windows(2)
        .rposition(|step| step[0][1] >= axes.y.low)
        .map_or(points.len(), |step| step + 2);
    let pixels: Vec<Point> = points[first..last].iter().map(|&point| axes.at(point)).collect();
    let summary = |run: &[Point]| {
        let by_height = |a: &&Point, b: &&Point| a[1].total_cmp(&b[1]);
        let mut kept: Vec<Point> =
            [run.first(), run.iter().min_by(by_height), run.iter().max_by(by_height), run.last()]
                .into_iter()
                .flatten()
                .copied()
                .collect();
        kept.sort_by(|a, b| a[0].total_cmp(&b[0]));
        kept.dedup();
        kept
    };
    pixels.chunk_by(|a, b| (4.0 * a[0]) as i64 == (4.0 * b[0]) as i64).flat_map(summary).collect()
}
