//! A map as text and tables.

use cairnstat_linalg_core::stats;
use cairnstat_plot::{Figure, significant};
use cairnstat_table::{Rows, Warning};
use serde::Serialize;

use super::figure;
use super::report::{AxisWeights, MapReport, Placed, Skew};
use crate::report::{Columns, counted, listed, number, percent, proper};
use crate::{Digest, Report, Result};

impl MapReport {
    /// What was done and how well it fits.
    fn method_lines(&self) -> Vec<String> {
        let mut lines = vec![format!(
            "{}, by {} scaling of {}.",
            counted(self.labels.len(), "object"),
            self.method,
            self.drawing.source
        )];
        lines.extend(self.spectrum.as_ref().map(|spectrum| match &spectrum.explained {
            Some(shares) => format!("The axes explain {}.", percent(shares.iter().sum())),
            None => format!(
                "The axes explain {} of the trace.",
                percent(spectrum.explained_of_trace.iter().sum())
            ),
        }));
        lines.extend(self.landmarks().map(|rows| {
            format!("The map is approximate, from {}.", counted(rows.len(), "landmark"))
        }));
        lines.extend(self.spectrum.iter().flat_map(|fit| fit.correction).map(
            |(kind, constant)| {
                format!("The {} correction has the constant {}.", proper(kind), number(constant))
            },
        ));
        let stress = self
            .stress
            .as_ref()
            .map(|fit| fit.stress)
            .or(self.asymscal.as_ref().map(|model| model.stress));
        let sampled = self.stress.as_ref().and_then(|fit| fit.sampled_pairs);
        let sampled = sampled.map_or(String::new(), |pairs| {
            format!(", over {} of all the objects", counted(pairs, "sampled pair"))
        });
        lines.extend(
            stress.map(|stress| format!("Stress-1 is {}{sampled}.", significant(stress, 4))),
        );
        lines.extend(self.skew.as_ref().map(
            |Skew { symmetric_sum_of_squares: symmetric, skew_sum_of_squares: skew, .. }| {
                format!(
                    "The sums of squares are {} for the symmetric half, and {} for the skew half.",
                    number(*symmetric),
                    number(*skew)
                )
            },
        ));
        lines.extend(self.alignment.as_ref().map(|aligned| {
            format!(
                "It was aligned, and resized by {}, to a disparity of {}.",
                number(aligned.scale),
                significant(aligned.disparity, 4)
            )
        }));
        lines.extend(
            self.altitude_fit
                .map(|fit| format!("The altitudes fit the asymmetry with correlation {fit:.4}.")),
        );
        let mut methods: Vec<String> =
            self.pseudo_points.iter().filter_map(|point| Some(point.method?.to_string())).collect();
        methods.sort();
        methods.dedup();
        lines.extend(
            (!methods.is_empty())
                .then(|| format!("Variables are placed by {}.", methods.join(" and "))),
        );
        let fits = self
            .overlays
            .iter()
            .map(|overlay| format!("{} ({:.3})", overlay.variable, overlay.fit));
        lines.extend((!self.overlays.is_empty()).then(|| {
            format!("Outside variables, with their squared correlations: {}.", listed(fits))
        }));
        lines
    }

    /// Adds a column for each axis. With `tidy`, rounding noise around 0 is shown as 0.
    fn with_axes<'p>(
        &self,
        columns: Columns,
        positions: impl Iterator<Item = &'p [f64]> + Clone,
        tidy: bool,
    ) -> Columns {
        // However short an axis of a classical map is, it is no noise.
        let is_graded = self.spectrum.is_some() && self.alignment.is_none();
        let axis = |columns: Columns, k: usize| {
            let size = match (tidy, is_graded) {
                (false, _) => 0.0,
                (true, true) => self.coordinates.column(k).map(f64::abs).fold(0.0, f64::max),
                (true, false) => self.coordinates.magnitude(),
            };
            let noise = 1e-9 * size;
            columns.numbers(
                format!("axis_{}", k + 1),
                positions
                    .clone()
                    .map(|position| if position[k].abs() > noise { position[k] } else { 0.0 }),
            )
        };
        (0..self.coordinates.dims()).fold(columns, axis)
    }

    fn objects(&self, tidy: bool) -> Rows {
        let columns = Columns::default().texts("label", &self.labels);
        let columns = columns.maybe(
            self.drawing.group.as_ref().zip(self.groups.as_ref()),
            |columns, (name, groups)| columns.texts(name, groups),
        );
        let columns = self.with_axes(columns, self.coordinates.rows(), tidy);
        let columns = columns.maybe(
            self.stress.as_ref().filter(|_| !tidy || self.drawing.diagnostics),
            |columns, fit| columns.numbers("stress_share", fit.stress_per_point.iter().copied()),
        );
        let columns =
            columns.maybe(self.asymscal.as_ref(), |columns, AxisWeights { axis_weights, .. }| {
                (0..axis_weights.dims()).fold(columns, |columns, k| {
                    columns.numbers(format!("weight_{}", k + 1), axis_weights.column(k))
                })
            });
        let altitude = |&altitude: &f64| {
            if tidy && stats::is_rounding_noise(altitude.abs(), 1.0) { 0.0 } else { altitude }
        };
        columns
            .maybe(self.altitudes.as_ref(), |columns, altitudes| {
                columns.numbers("altitude", altitudes.iter().map(altitude))
            })
            .done()
    }
}

impl Report for MapReport {
    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn summary(&self) -> Digest {
        let mut lines = self.method_lines();
        lines.extend(self.read.sentences());
        let in_units = |scale: f64| {
            if scale == 1.0 { String::new() } else { format!(" (times {} squared)", number(scale)) }
        };
        lines.extend(self.spectrum.as_ref().map(|fit| {
            format!(
                "Eigenvalues: {}{}.",
                listed(fit.eigenvalues.iter().map(|&value| number(value))),
                in_units(fit.scale)
            )
        }));
        lines.extend(self.stress.as_ref().map(|fit| {
            format!(
                "Raw stress is {}{}{}, the best of {}.",
                if fit.sampled_pairs.is_some() { "about " } else { "" },
                significant(fit.raw_stress, 4),
                in_units(fit.scale),
                counted(fit.starts, "start")
            )
        }));
        let mut tables = vec![("Objects".into(), self.objects(true))];
        if !self.pseudo_points.is_empty() {
            let points = || self.pseudo_points.iter();
            let columns =
                Columns::default().texts("variable", points().map(|point| &point.variable));
            let columns = columns.texts(
                "value",
                points().map(|point| {
                    point.category.clone().unwrap_or_else(|| significant(point.value, 12))
                }),
            );
            tables.push((
                "Pseudo-points".into(),
                self.with_axes(columns, points().map(|point| &point.coordinates[..]), true).done(),
            ));
        }
        tables.extend(self.placed.as_ref().map(|_| ("New objects".into(), self.rows())));
        Digest { lines, tables }
    }

    fn rows(&self) -> Rows {
        let of_new = |placed: &Placed| {
            self.with_axes(
                Columns::default().texts("label", &placed.labels),
                placed.coordinates.rows(),
                false,
            )
            .done()
        };
        self.placed.as_ref().map_or_else(|| self.objects(false), of_new)
    }

    fn figure(&self) -> Result<Figure> {
        Ok(figure::draw(self, self.method_lines().join(" ")))
    }

    fn drawing(&self) -> Result<impl Serialize + Send> {
        Ok(&self.drawing)
    }
}
