//! A map that was saved as JSON.

use cairnstat::mds::{self, Alignment, Fit, Map, MapOptions, Method};
use cairnstat::{Control, Metric, Points};
use cairnstat_linalg_core::stored::FormatVersion;
use cairnstat_table::{Sheet, Table};
use serde::Deserialize;

use super::extras::Aligned;
use super::made_with::MadeWith;
use super::placing::Mapped;
use super::symmetric::{self, Objects};
use super::{MapInput, MdsOptions, unrecorded};
use crate::error::{Named, refuse_unused};
use crate::{Error, Result, input};

/// What is read back from a saved report.
#[derive(Deserialize)]
pub(super) struct Stored {
    #[serde(rename = "format_version")]
    _format_version: FormatVersion<1>,
    pub(super) method: Method,
    metric: Option<Metric>,
    pub(super) labels: Vec<String>,
    pub(super) coordinates: Points<'static>,
    alignment: Option<Aligned>,
    pub(super) made_with: Option<MadeWith>,
    #[serde(flatten)]
    fit: serde_json::Value,
}

impl Stored {
    /// The map, before any alignment.
    pub(super) fn map(&self) -> Result<Map> {
        let fit = if self.method == Method::Classical {
            Deserialize::deserialize(&self.fit).map(Fit::Spectrum)
        } else {
            Deserialize::deserialize(&self.fit).map(Fit::Stress)
        };
        let fit = fit.map_err(|error| Error::new(format!("it is not a whole map: {error}")))?;
        let unaligned = self.alignment.as_ref().map(|aligned| &aligned.unaligned_coordinates);
        let coordinates = unaligned.unwrap_or(&self.coordinates).clone();
        if coordinates.n() != self.labels.len() {
            return Err(Error::new("it is not a whole map: each object must have a label"));
        }
        Map::new(coordinates, fit, Vec::new()).named(&Table::default())
    }

    /// What takes [`map`](Self::map) to where it was saved, if it records that as one of its choices.
    pub(super) fn alignment(&self, control: &Control) -> Result<Option<(Alignment, f64)>> {
        let (Some(aligned), Some(_)) = (&self.alignment, &self.made_with) else { return Ok(None) };
        mds::procrustes_with(&self.coordinates, &aligned.unaligned_coordinates, true, control)
            .map(|alignment| Some((alignment, aligned.disparity)))
            .named(&Table::default())
    }

    /// Fails if `options` ask for another fit than that of `map`.
    pub(super) fn require_settings(&self, map: &Map, options: &MdsOptions) -> Result<()> {
        refuse_unused(options.weights.is_some(), "--weights", "a saved map is not fitted again")?;
        let saved: MapOptions = match &self.made_with {
            Some(made_with) => made_with.settings.clone(),
            None => unrecorded::settings(map, self.method),
        };
        let settings = options.settings();
        let differences = settings.differences(&saved);
        for name in options.scaling.given(&settings, &options.stated) {
            let problem = if self.made_with.is_none() && !unrecorded::KNOWN.contains(&name) {
                "it does not record its"
            } else if differences.contains(&name) {
                "it was made with another"
            } else {
                continue;
            };
            let option = name.replace('_', "-");
            return Err(Error::new(format!(
                "{problem} --{option}; leave that out, or leave out --map to fit a new map"
            )));
        }
        Ok(())
    }

    /// Reads the table that `map` was made from as it was read then. Fails if `options` ask otherwise.
    pub(super) fn objects<'a>(
        &self,
        map: &Map,
        sheet: Sheet<'a>,
        options: &MdsOptions,
        control: &Control,
    ) -> Result<Objects<'a>> {
        let made_with = self.made_with.as_ref().filter(|_| self.metric.is_some());
        let objects = symmetric::read(sheet, &self.completed(options)?, made_with)?;
        if self.labels != objects.table.labels_or_numbers() {
            return Err(Error::new(
                "its objects are not the table's rows, in their order; give the table that it was made from, with the same --labels",
            ));
        }
        match (made_with, self.metric) {
            (Some(made_with), _) => made_with.require_values(&objects.table)?,
            (None, Some(metric)) => {
                unrecorded::require_columns(map, &objects.table, metric, control)?;
            }
            (None, None) => {}
        }
        Ok(objects)
    }

    /// `options`, with the map's own input and metric.
    fn completed(&self, options: &MdsOptions) -> Result<MdsOptions> {
        let input = if self.metric.is_some() { MapInput::Points } else { MapInput::Distances };
        let name = |metric: Metric| metric.to_string();
        let given = &options.distance;
        let other = if options.input.is_some_and(|given| given != input) {
            "--input"
        } else if given.metric.is_some_and(|given| Some(name(given)) != self.metric.map(name)) {
            "--metric"
        } else if given.power.is_some_and(|power| Some(Metric::Minkowski(power)) != self.metric) {
            "--power"
        } else {
            let mut options = options.clone();
            options.input = Some(input);
            options.distance.metric = self.metric;
            return Ok(options);
        };
        Err(Error::new(format!("it was made with another {other}; leave that out")))
    }
}

/// A saved map, on which more can be placed.
#[derive(Debug)]
pub struct SavedMap<'a> {
    map: Map,
    alignment: Option<Alignment>,
    metric: Option<Metric>,
    table: Table<'a>,
    all_columns: Vec<String>,
}

impl<'a> SavedMap<'a> {
    /// Reads a map's report. A map of points also needs the sheet and options that it was `made_from`.
    pub fn read(json: &str, made_from: Option<(Sheet<'a>, &MdsOptions)>) -> Result<Self> {
        Self::read_with(json, made_from, &Control::default())
    }

    /// [`read`](Self::read) with cancellation.
    pub fn read_with(
        json: &str,
        made_from: Option<(Sheet<'a>, &MdsOptions)>,
        control: &Control,
    ) -> Result<Self> {
        let stored: Stored = serde_json::from_str(json)
            .map_err(|error| Error::new(format!("it is not a whole map: {error}")))?;
        let map = stored.map()?;
        let (mut table, mut all_columns) = (Table::default(), Vec::new());
        match made_from {
            Some((sheet, options)) => {
                Objects { table, all_columns, .. } =
                    stored.objects(&map, sheet, options, control)?;
            }
            None if stored.metric.is_some() => {
                return Err(Error::new("it is a map of points; give the table it was made from"));
            }
            // A table that only names the objects, along both sides.
            None => {
                table.labels = Some(stored.labels.clone());
                table.columns = stored.labels.clone();
            }
        }
        let alignment = stored.alignment(control)?.map(|(alignment, _)| alignment);
        Ok(Self { map, alignment, metric: stored.metric, table, all_columns })
    }

    /// Where the rows of `new` fall. They are points or, on a map of distances, have a column for each object.
    pub fn place(&self, new: Sheet, control: &Control) -> Result<Points<'static>> {
        let Self { map, table, metric, all_columns, .. } = self;
        let mapped = Mapped { map, table, metric: *metric, all_columns };
        self.aligned(mapped.place(&mapped.read(new, None)?, control)?, control)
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
        let points = input::points(&self.table)?;
        let positions = mds::replacement(&self.map, &points, metric, column, values, control)
            .and_then(|points| {
                Points::from_rows(&Vec::from_iter(points.iter().map(|point| &point.coordinates)))
            })
            .named(&self.table)?;
        self.aligned(positions, control)
    }

    fn aligned(&self, positions: Points<'static>, control: &Control) -> Result<Points<'static>> {
        match &self.alignment {
            Some(alignment) => alignment.apply_rows(&positions, control).named(&self.table),
            None => Ok(positions),
        }
    }
}
