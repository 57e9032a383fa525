//! A map that was saved as JSON.

use cairnstat::mds::{self, Fit, Map, Method};
use cairnstat::{Control, Metric, Points};
use cairnstat_linalg_core::stored::FormatVersion;
use cairnstat_table::{Sheet, Table};
use serde::Deserialize;

use super::extras::{self, Aligned};
use super::{MdsOptions, symmetric};
use crate::error::Named;
use crate::{Error, Result, input};

/// What is read back from a saved report.
#[derive(Deserialize)]
pub(super) struct Stored {
    #[serde(rename = "format_version")]
    _format_version: FormatVersion<1>,
    method: Method,
    metric: Option<Metric>,
    pub(super) labels: Vec<String>,
    pub(super) coordinates: Points<'static>,
    alignment: Option<Aligned>,
    #[serde(flatten)]
    fit: serde_json::Value,
}

impl Stored {
    /// A table that only names the objects, along both sides.
    fn objects(&self) -> Table<'static> {
        let mut table = Table::default();
        (table.labels, table.columns) = (Some(self.labels.clone()), self.labels.clone());
        table
    }

    /// The map, whose objects must be the rows of `table`, with its method and metric.
    pub(super) fn into_map(self, table: &Table) -> Result<(Map, Method, Option<Metric>)> {
        let Stored { method, metric, labels, coordinates, alignment, fit, .. } = self;
        if labels != table.labels_or_numbers() || coordinates.n() != labels.len() {
            return Err(Error::new(
                "its objects are not the table's rows, in their order; give the table that it was made from",
            ));
        }
        let fit = if method == Method::Classical {
            serde_json::from_value(fit).map(Fit::Spectrum)
        } else {
            serde_json::from_value(fit).map(Fit::Stress)
        };
        let fit = fit.map_err(|error| Error::new(format!("it is not a whole map: {error}")))?;
        Ok((
            Map::new(
                alignment.map_or(coordinates, |aligned| aligned.unaligned_coordinates),
                fit,
                Vec::new(),
            )
            .named(table)?,
            method,
            metric,
        ))
    }
}

/// A saved map, on which more can be placed.
#[derive(Debug)]
pub struct SavedMap<'a> {
    map: Map,
    metric: Option<Metric>,
    table: Table<'a>,
}

impl<'a> SavedMap<'a> {
    /// Reads a map's report. A map of points also needs the sheet and options that it was `made_from`.
    pub fn read(json: &str, made_from: Option<(Sheet<'a>, &MdsOptions)>) -> Result<Self> {
        let stored: Stored = serde_json::from_str(json)
            .map_err(|error| Error::new(format!("it is not a whole map: {error}")))?;
        let table = match made_from {
            Some((sheet, options)) => symmetric::read(sheet, options)?.0,
            None => stored.objects(),
        };
        let (map, _, metric) = stored.into_map(&table)?;
        Ok(Self { map, metric, table })
    }

    /// Where the rows of `new` fall. They are points or, on a map of distances, have a column for each object.
    pub fn place(&self, new: Sheet, control: &Control) -> Result<Points<'static>> {
        Ok(extras::place(&self.map, &self.table, self.metric, new, control)?.coordinates)
    }

    /// For each of `values`, the centroid of the objects with the column `variable` set to it.
    pub fn trajectory(
        &self,
        variable: &str,
        values: &[f64],
        control: &Control,
    ) -> Result<Points<'static>> {
        let column = self.table.columns.iter().position(|name| name == variable);
        let (metric, column) = self.metric.zip(column).ok_or_else(|| {
            Error::new(format!(
                "the map was not made from a variable \"{variable}\"; name a column of its points"
            ))
        })?;
        mds::replacement(&self.map, &input::points(&self.table)?, metric, column, values, control)
            .and_then(|points| {
                Points::from_rows(&Vec::from_iter(points.iter().map(|point| &point.coordinates)))
            })
            .named(&self.table)
    }
}
