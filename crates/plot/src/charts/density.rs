//! A density over its data.

use crate::Figure;
use crate::axes::{Axes, LEFT_MARGIN, Scale};
use crate::canvas::{Canvas, Path, Point, Rect};
use crate::colour::{self, INK};
use crate::legend::Legend;
use crate::text::significant;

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
}

impl DensityChart {
    /// Draws the chart.
    pub fn draw(&self) -> Figure {
        let lines = || [&self.estimate].into_iter().chain(&self.references);
        let peak = lines()
            .flat_map(|line| &line.points)
            .map(|[_, y]| *y)
            .fold(f64::MIN_POSITIVE, f64::max);
        let area = Rect::new(LEFT_MARGIN, 0.0, 620.0, 360.0);
        let x = Scale::covering(self.estimate.points.iter().map(|[x, _]| *x));
        let axes = Axes {
            area: Rect { height: area.height - 14.0, ..area },
            x,
            y: Scale::new(0.0, 1.05 * peak),
        };
        let (mut canvas, mut legend) = (Canvas::default(), Legend::beside(area));

        let outline = thinned(&axes, &self.estimate.points);
        let floor = [[area.right(), axes.area.bottom()], [area.x, axes.area.bottom()]];
        canvas.fill(
            &Path::through(outline.iter().copied().chain(floor)),
            colour::group(0),
            r#"fill-opacity="0.12""#,
        );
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
}

/// The points in pixels, keeping only the ends and extremes of those that crowd one column.
fn thinned(axes: &Axes, points: &[[f64; 2]]) -> Vec<Point> {
    let pixels: Vec<Point> = points.iter().map(|&point| axes.at(point)).collect();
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
