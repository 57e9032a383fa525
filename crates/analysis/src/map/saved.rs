//! Using a finished map again.

use cairnstat::mds::{self, Alignment, Map, MapFit, MapOptions};
use cairnstat::{Control, Metric, Points};
use cairnstat_table::{Sheet, Table, Warning, Words};

use super::objects::{self, Objects};
use super::options::{MapInput, MdsOptions};
use super::placing::Mapped;
use super::report::MapReport;
use super::unrecorded;
use crate::error::{Named, refuse_unused};
use crate::{Error, Result, input};

impl MapReport {
    /// The map, before any alignment.
    pub(super) fn unaligned(&self) -> Result<Map> {
        let spectrum = self.spectrum.clone().map(MapFit::Spectrum);
        let fit =
            spectrum.or_else(|| self.stress.clone().map(MapFit::Stress)).ok_or_else(|| {
                Error::new("it is not a whole map, since it lacks its eigenvalues or its stress")
                    .mend("fit it again")
            })?;
        let unaligned = self.alignment.as_ref().map(|aligned| &aligned.unaligned_coordinates);
        Ok(Map::new(unaligned.unwrap_or(&self.coordinates).clone(), fit, Vec::new())?)
    }

    /// What takes the [`unaligned`](Self::unaligned) map here, if it records that as one of its choices.
    pub(super) fn recorded_alignment(&self, control: &Control) -> Result<Option<Alignment>> {
        let (Some(aligned), Some(_)) = (&self.alignment, &self.made_with) else { return Ok(None) };
        let mut alignment =
            mds::procrustes_with(&self.coordinates, &aligned.unaligned_coordinates, true, control)?;
        alignment.coordinates = self.coordinates.clone();
        alignment.disparity = aligned.disparity;
        Ok(Some(alignment))
    }

    /// Fails if `options` ask for another fit than that of `map`.
    pub(super) fn require_settings(&self, map: &Map, options: &MdsOptions) -> Result<()> {
        refuse_unused(options.weights.is_some(), "weights", "a saved map is not fitted again")?;
        let saved: MapOptions = match &self.made_with {
            Some(made_with) => made_with.settings.clone(),
            None => unrecorded::settings(map, self.method),
        };
        let differences = options.scaling.settings.differences(&saved);
        for name in options.scaling.given() {
            let problem = if self.made_with.is_none() && !unrecorded::KNOWN.contains(&name) {
                "it does not record its"
            } else if differences.contains(&name) {
                "it was made with another"
            } else {
                continue;
            };
            return Err(Error::new(Words::from(problem) + " " + Words::option(name))
                .mend("leave that out, or leave out `map` to fit a new map"));
        }
        Ok(())
    }

    /// Reads the table that `map` was made from as it was read then. Fails if `options` ask otherwise.
    pub(super) fn read_objects<'a>(
        &self,
        map: &Map,
        sheet: Sheet<'a>,
        options: &MdsOptions,
        control: &Control,
    ) -> Result<Objects<'a>> {
        let made_with = self.made_with.as_ref().filter(|_| self.metric.is_some());
        let objects = objects::read(sheet, &self.completed(options)?, made_with)?;
        if self.labels != objects.table.labels_or_numbers() {
            return Err(Error::new("its objects are not the table's rows, in their order")
                .mend("give the table that it was made from, with the same `labels`"));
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
            "input"
        } else if given.metric.is_some_and(|given| Some(name(given)) != self.metric.map(name)) {
            "metric"
        } else if given.power.is_some_and(|power| Some(Metric::Minkowski(power)) != self.metric) {
            "power"
        } else {
            let mut options = options.clone();
            options.input = Some(input);
            options.distance.metric = self.metric;
            return Ok(options);
        };
        Err(Error::new(Words::from("it was made with another ") + Words::option(other))
            .mend("leave that out"))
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
    /// The map of a `report`. A map of points also needs the sheet and options that it was `made_from`.
    pub fn new(
        report: &MapReport,
        made_from: Option<(Sheet<'a>, &MdsOptions)>,
        control: &Control,
    ) -> Result<Self> {
        let map = report.unaligned()?;
        let (mut table, mut all_columns) = (Table::default(), Vec::new());
        match made_from {
            Some((sheet, options)) => {
                Objects { table, all_columns, .. } =
                    report.read_objects(&map, sheet, options, control)?;
            }
            None if report.metric.is_some() => {
                return Err(
                    Error::new("it is a map of points").mend("give the table it was made from")
                );
            }
            // A table that only names the objects, along both sides.
            None => {
                table.labels = Some(report.labels.clone());
                table.columns = report.labels.clone();
            }
        }
        let alignment = report.recorded_alignment(control)?;
        Ok(Self { map, alignment, metric: report.metric, table, all_columns })
    }

    /// Where the rows of `new` fall. They are points or, on a map of distances, have a column for each object.
    ///
    /// With the positions comes what should be known of the reading, such as species taken as 0.
    pub fn place(&self, new: Sheet, control: &Control) -> Result<(Points<'static>, Vec<Warning>)> {
        let Self { map, table, metric, all_columns, .. } = self;
        let mapped = Mapped { map, table, metric: *metric, all_columns };
        let new = mapped.read(new, None)?;
        Ok((self.aligned(mapped.place(&new, control)?, control)?, new.notes))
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
            Error::new(format!("the map was not made from a variable \"{variable}\""))
                .mend("name a column of its points")
        })?;
        let points = input::points(&self.table)?;
        let positions = mds::replacement_with(&self.map, &points, metric, column, values, control)
            .and_then(|points| {
                Points::from_rows(&Vec::from_iter(points.iter().map(|point| &point.coordinates)))
            })
            .named(&self.table)?;
        self.aligned(positions, control)
    }

    fn aligned(&self, positions: Points<'static>, control: &Control) -> Result<Points<'static>> {
        match &self.alignment {
            Some(alignment) => alignment.apply_rows_with(&positions, control).named(&self.table),
            None => Ok(positions),
        }
    }
}
