//! A matrix before and after quasi-diagonalisation, under its tree.

use super::dendrogram::{self, Branch};
use super::heatmap::{Blocks, Heat};
use crate::Figure;
use crate::axes::{Axes, LEFT_MARGIN, Scale};
use crate::canvas::{Canvas, HEADING, LABEL, Path, Rect};
use crate::colour::{self, INK, MUTED};
use crate::legend::Legend;
use crate::text::{self, significant};

/// More rows than this are too thin for their labels.
const MOST_LABELS: usize = 80;
const WIDEST_LABEL: f64 = 150.0;
const TREE_HEIGHT: f64 = 140.0;

/// A percentage for each object, drawn as bars beside the ordered matrix.
#[derive(Clone, Debug, Default)]
pub struct Bars {
    /// What the bars measure.
    pub title: String,
    /// Each object's share, from 0 to 1, in the objects' own order.
    pub shares: Vec<f64>,
}

/// A dendrogram above its reordered matrix, with the matrix as given beside it.
#[derive(Clone, Debug, Default)]
pub struct ClusterChart {
    /// Each object's name.
    pub labels: Vec<String>,
    /// The tree.
    pub branches: Vec<Branch>,
    /// The leaves from left to right.
    pub order: Vec<usize>,
    /// Each object's cluster, which colours the tree.
    pub clusters: Option<Vec<usize>>,
    /// The matrix in the objects' own order.
    pub before: Blocks,
    /// The matrix in the tree's order.
    pub after: Blocks,
    /// Whether the matrices hold correlations, not distances.
    pub correlations: bool,
    /// Bars beside the ordered matrix.
    pub bars: Vec<Bars>,
}

impl ClusterChart {
    /// Draws the chart.
    ///
    /// # Panics
    /// If the fields disagree on the number of objects, or there are none.
    pub fn draw(&self) -> Figure {
        let n = self.labels.len();
        let side = if n > MOST_LABELS {
            440.0
        } else {
            (n as f64 * 17.0).clamp(240.0, 420.0).max(n as f64 * 8.0)
        };
        let scale = if self.correlations {
            Scale::new(-1.0, 1.0)
        } else {
            Scale::covering(self.after.values.iter().copied().chain([0.0]))
        };
        let heat = Heat { scale, correlations: self.correlations };
        let (mut canvas, top) = (Canvas::default(), TREE_HEIGHT + 26.0);

        let given: Vec<usize> = (0..n).collect();
        let before = Rect::new(0.0, top, side, side);
        canvas.text([side / 2.0, top - 14.0], "As given", HEADING.centred());
        let labels_width = self.matrix(&mut canvas, &self.before, before, &given, heat);

        let after = Rect::new(side + labels_width.max(LEFT_MARGIN - 40.0) + 24.0, top, side, side);
        canvas.text([after.x + side / 2.0, 6.0], "Quasi-diagonalised", HEADING.centred());
        self.matrix(&mut canvas, &self.after, after, &self.order, heat);
        let clusters = self.clusters_from_left();
        dendrogram::draw(
            &mut canvas,
            Rect::new(after.x, 22.0, side, TREE_HEIGHT),
            &self.branches,
            &self.order,
            clusters.as_deref(),
        );

        let mut right = after.right() + labels_width;
        for (k, bars) in self.bars.iter().enumerate() {
            let area = Rect::new(right + 14.0, top, 120.0, side);
            self.draw_bars(&mut canvas, area, bars, colour::group(k));
            right = area.right();
        }
        let mut legend = Legend::beside(Rect::new(0.0, top, right, side));
        legend.heading(&mut canvas, if self.correlations { "Correlation" } else { "Distance" });
        let ticks: Vec<_> =
            scale.ticks(4).into_iter().map(|(tick, label)| (scale.share(tick), label)).collect();
        legend.bar(&mut canvas, 160.0, |share| heat.colour(share), &ticks);

        let averaged = (self.after.size < n).then(|| {
            format!(
                "The matrices of {n} objects are averaged into {0} by {0} blocks.",
                self.after.size
            )
        });
        Figure::new(canvas, averaged.into_iter().collect())
    }

    /// The clusters renumbered in the tree's order, so that neighbours never share a colour.
    fn clusters_from_left(&self) -> Option<Vec<usize>> {
        let clusters = self.clusters.as_ref()?;
        let mut renumbered = vec![0; clusters.len()];
        for (k, run) in self.order.chunk_by(|&a, &b| clusters[a] == clusters[b]).enumerate() {
            run.iter().for_each(|&object| renumbered[object] = k);
        }
        Some(renumbered)
    }

    /// Draws a matrix with labels at its right and below, and returns the width that those take.
    fn matrix(
        &self,
        canvas: &mut Canvas,
        blocks: &Blocks,
        area: Rect,
        order: &[usize],
        heat: Heat,
    ) -> f64 {
        let labels: Vec<&str> = order.iter().map(|&object| self.labels[object].as_str()).collect();
        blocks.draw(canvas, area, &labels, heat);
        if labels.len() > MOST_LABELS {
            return 0.0;
        }
        let pitch = area.width / labels.len() as f64;
        let (style, mut widest) = (LABEL.sized(LABEL.size.min(0.9 * pitch)), 0.0f64);
        for (place, label) in labels.iter().enumerate() {
            let (along, label) =
                ((place as f64 + 0.5) * pitch, text::shortened(label, style.size, WIDEST_LABEL));
            canvas.text([area.right() + 5.0, area.y + along], &label, style);
            canvas.text([area.x + along, area.bottom() + 5.0], &label, style.ending().upright());
            widest = widest.max(text::width(&label, style.size));
        }
        widest + 5.0
    }

    fn draw_bars(&self, canvas: &mut Canvas, area: Rect, bars: &Bars, colour: &str) {
        // One scale for all bars, so that they can be compared.
        let x = Scale::covering(
            self.bars.iter().flat_map(|bars| &bars.shares).map(|share| 100.0 * share).chain([0.0]),
        );
        let axes = Axes { area, x, y: Scale::new(0.0, 1.0) };
        let (pitch, [zero, _], mut path) =
            (area.height / self.order.len() as f64, axes.at([0.0, 0.0]), Path::default());
        for (place, &object) in self.order.iter().enumerate() {
            let (percent, y) = (100.0 * bars.shares[object], area.y + (place as f64 + 0.5) * pitch);
            let (end, half) =
                (axes.at([percent, 0.0])[0], pitch * if pitch > 4.0 { 0.36 } else { 0.5 });
            path.add([[zero, y - half], [end, y - half], [end, y + half], [zero, y + half]]);
            canvas.hint(
                [zero.midpoint(end), y],
                format!("{}: {}%", self.labels[object], significant(percent, 4)),
            );
        }
        canvas.fill(&path, colour, "");
        canvas.line([zero, area.y], [zero, area.bottom()], INK, 0.8);
        canvas.line([area.x, area.bottom()], [area.right(), area.bottom()], MUTED, 0.8);
        axes.draw_x(canvas, &format!("{} (%)", bars.title));
    }
}
