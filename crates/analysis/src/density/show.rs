//! The density of one column as text and tables.

use cairnstat_plot::{Figure, significant};
use cairnstat_table::{Rows, Warning};
use serde::Serialize;

use super::figure;
use super::report::{DensityReport, Reference};
use crate::report::{Columns, number, proper};
use crate::{Digest, Report, Result};

/// Of more draws than this, a summary shows only the first few.
const MOST_LISTED: usize = 10_000;
const FIRST_LISTED: usize = 40;

impl DensityReport<'_> {
    fn points(&self) -> Rows {
        let estimate = Columns::default()
            .numbers("x", self.x.iter().copied())
            .numbers("density", self.density.iter().copied())
            .maybe(self.cdf.as_ref(), |columns, shares| {
                columns.numbers("cdf", shares.iter().copied())
            })
            .maybe(self.log_density.as_ref(), |columns, logs| {
                columns.numbers("log_density", logs.iter().copied())
            });
        self.fits
            .iter()
            .fold(estimate, |columns, other| {
                columns.numbers(other.fit.family.to_string(), other.density.iter().copied())
            })
            .done()
    }

    fn quantile_rows(&self) -> Rows {
        let shares = Columns::default()
            .texts("share below", self.probabilities.iter().map(|&share| significant(share, 12)));
        let estimate = shares.numbers("estimate", self.quantiles.iter().copied());
        self.fits
            .iter()
            .fold(estimate, |columns, other| {
                columns.numbers(proper(other.fit.family), other.quantiles.iter().copied())
            })
            .done()
    }
}

fn draw_rows(draws: &[f64]) -> Rows {
    Columns::default().numbers("draw", draws.iter().copied()).done()
}

impl Report for DensityReport<'_> {
    fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    fn summary(&self) -> Digest {
        let (mut lines, mut tables) =
            (vec![format!("Density of {}.", self.variable), self.method_line()], Vec::new());
        lines.extend(self.read.sentences_of_file());
        lines.extend(self.fits.iter().map(|Reference { fit, .. }| {
            // A standardised mean is 0 but for rounding.
            let location = if fit.location.abs() < 1e-12 * fit.scale { 0.0 } else { fit.location };
            let freedom = fit.degrees_of_freedom.map_or(String::new(), |freedom| {
                format!(", {} degrees of freedom", significant(freedom, 4))
            });
            format!(
                "Fitted {}: location {}, scale {}{freedom}.",
                proper(fit.family),
                number(location),
                number(fit.scale)
            )
        }));
        if self.drawing.is_curve {
            let peak = (0..self.x.len())
                .max_by(|&a, &b| self.density[a].total_cmp(&self.density[b]))
                .unwrap_or(0);
            let [from, to, height, at] =
                [self.x[0], self.x[self.x.len() - 1], self.density[peak], self.x[peak]].map(number);
            lines.push(format!(
                "The curve has {} points from {from} to {to}, and its highest is {height} at {at}.",
                self.x.len()
            ));
        } else {
            tables.push(("Density".into(), self.points()));
        }
        tables.extend(
            (!self.quantiles.is_empty()).then(|| ("Quantiles".into(), self.quantile_rows())),
        );
        tables.extend(self.modes.as_ref().map(|modes| {
            let columns = Columns::default().numbers("x", modes.iter().map(|mode| mode.x));
            (
                "Modes, highest first".into(),
                columns.numbers("density", modes.iter().map(|mode| mode.density)).done(),
            )
        }));
        tables.extend(self.draws.as_ref().map(|draws| match draws.len() {
            ..=MOST_LISTED => ("Draws".into(), draw_rows(draws)),
            count => (
                format!("The first {FIRST_LISTED} of {count} draws"),
                draw_rows(&draws[..FIRST_LISTED]),
            ),
        }));
        Digest { lines, tables }
    }

    fn rows(&self) -> Rows {
        self.draws.as_deref().map_or_else(|| self.points(), draw_rows)
    }

    fn figure(&self) -> Result<Figure> {
        Ok(figure::draw(self, self.estimate()?)?)
    }

    fn drawing(&self) -> Result<impl Serialize + Send> {
        Ok(&self.drawing)
    }
}
