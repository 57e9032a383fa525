//! New objects on a finished map.

use std::collections::HashSet;

use cairnstat::mds::Map;
use cairnstat::{Control, Metric, Points};
use cairnstat_table::{Choice, Holds, Selection, Sheet, Table, Warning, WarningKind};

use crate::error::Named;
use crate::report::listed;
use crate::{Result, distance, input};

/// A map, and what it was made from.
pub(super) struct Mapped<'m> {
    pub(super) map: &'m Map,
    pub(super) table: &'m Table<'m>,
    /// The distance between the table's rows, unless it holds distances.
    pub(super) metric: Option<Metric>,
    /// The names of all the columns that the table was chosen from.
    pub(super) all_columns: &'m [String],
}

impl Mapped<'_> {
    /// What a table of new objects is taken to be.
    pub(super) fn holds(&self) -> Holds {
        self.metric.map_or(Holds::Points, distance::holds)
    }

    /// The rows of `sheet`: points with the mapped columns, or distances to the mapped objects.
    pub(super) fn read<'s>(&self, mut sheet: Sheet<'s>, labels: Option<&str>) -> Result<Table<'s>> {
        let table = self.table;
        sheet.order_as(table)?;
        if self.holds() == Holds::Abundances && sheet.has_header() && table.read.header {
            return self.read_abundances(sheet, labels);
        }
        // A triangle names its objects only as rows.
        let names = table.labels.as_ref().filter(|_| table.triangle.is_some());
        let columns = sheet.find_all(names.unwrap_or(&table.columns))?;
        let (numbers, categories) = columns.split_at(columns.len() - table.categories.len());
        let labels = sheet.label_column(labels)?.filter(|column| !columns.contains(column));
        let mut new = sheet.read(&Selection {
            numbers: numbers.into(),
            categories: categories.into(),
            labels,
            is_named: true,
            ..Selection::default()
        })?;
        new.recode_as(table)?;
        Ok(new)
    }

    /// A survey lists only the species that it found. Those that it lacks are 0, and those that only
    /// it has come after the mapped ones.
    fn read_abundances<'s>(&self, sheet: Sheet<'s>, labels: Option<&str>) -> Result<Table<'s>> {
        let mapped = &self.table.columns;
        let found = sheet.find_each(mapped);
        let shared: Vec<usize> = found.iter().flatten().copied().collect();
        if shared.is_empty() {
            sheet.find_all(mapped)?;
        }
        let known: HashSet<usize> =
            sheet.find_each(self.all_columns).into_iter().flatten().collect();
        let mut selection =
            sheet.select(&Choice { holds: Holds::Values, labels, ..Choice::default() })?;
        selection.labels = selection.labels.filter(|column| !shared.contains(column));
        selection.numbers.retain(|column| !known.contains(column));
        selection.numbers.splice(..0, shared.iter().copied());
        selection.left_out.clear();
        selection.is_named = true;
        let mut new = sheet.read(&selection)?;

        let (width, unmapped) = (new.columns.len(), new.columns.split_off(shared.len()));
        let mut values = Vec::new();
        for row in new.values.chunks_exact(width) {
            let mut given = row.iter().copied();
            values.extend(
                found.iter().map(|column| column.and_then(|_| given.next()).unwrap_or(0.0)),
            );
            values.extend(given);
        }
        let lacking = mapped.iter().zip(&found).filter(|(_, column)| column.is_none());
        for (names, remark) in [
            (listed(lacking.map(|(name, _)| name)), "the new rows"),
            (listed(&unmapped), "the mapped rows"),
        ] {
            let note =
                || Warning::new(WarningKind::Reading, format!("taken as 0 in {remark}: {names}"));
            new.notes.extend((!names.is_empty()).then(note));
        }
        new.values = values.into();
        new.columns = [mapped.clone(), unmapped].concat();
        Ok(new)
    }

    /// Where the rows that were [`read`](Self::read) fall.
    pub(super) fn place(&self, new: &Table, control: &Control) -> Result<Points<'static>> {
        let rows = input::points(new)?;
        let Some(metric) = self.metric else {
            return self.map.place_distances_with(&rows, control).named(new);
        };
        let mut points = input::points(self.table)?;
        if rows.dims() > points.dims() {
            let padding = std::iter::repeat_n(0.0, rows.dims() - points.dims());
            let padded = points.rows().flat_map(|row| row.iter().copied().chain(padding.clone()));
            points = Points::new(Vec::from_iter(padded), rows.dims()).named(self.table)?;
        }
        self.map.place_points_with(&points, metric, &rows, control).named(new)
    }
}
