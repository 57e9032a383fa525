//! Long tables made wide, and tables transposed. Each gives a new sheet, to be read like any other.

use std::collections::HashMap;

use cairnstat_linalg_core::ensure_values;

use crate::Error;
use crate::error::{listed, problem, quoted};
use crate::infer::layouts;
use crate::{
    Absent, Choice, Frame, Holds, Kind, Meaning, ReadOptions, Result, Selection, Series, Sheet,
    Table,
};

impl<'a> Sheet<'a> {
    /// The table in the layout that its options give it: made wide, and then transposed.
    ///
    /// Before a transposition, `choice` names the column of labels and the columns that become rows.
    pub fn reshaped(mut self, choice: &Choice) -> Result<Sheet<'a>> {
        if !self.needs_reshaping() {
            return Ok(self);
        }
        if !self.options.long.is_empty() {
            self = self.widened(choice.holds)?;
        }
        if self.take_transpose() {
            self = self.transposed(choice)?;
        }
        self.with_stated_columns()
    }

    /// Reads `selection`, and keeps the options that are for the table that it becomes.
    fn read_for_reshaping(self, selection: &Selection) -> Result<(Table<'a>, ReadOptions)> {
        let options =
            ReadOptions { rows: None, field: None, long: Vec::new(), ..self.options.clone() };
        let mut table = self.read_as_it_is(selection)?;
        table.read.notes = std::mem::take(&mut table.notes);
        Ok((table, options))
    }

    fn widened(self, holds: Holds) -> Result<Sheet<'a>> {
        let found = self.find_all(&self.options.long)?;
        let names: Vec<String> = found.iter().map(|&j| self.columns()[j].name.clone()).collect();
        let [row, column, value] = found[..] else { unreachable!("the options were checked") };
        if row == column || row == value || column == value {
            return Err(Error::option("long", "it names a column twice")
                .mend("name those of the row, the column and the value"));
        }
        let is_text = !self.columns()[value].kind.is_numeric() && holds == Holds::Mixed;
        let selection = Selection {
            labels: Some(row),
            texts: [column].into_iter().chain(is_text.then_some(value)).collect(),
            numbers: Vec::from_iter((!is_text).then_some(value)),
            dates: Vec::from_iter((self.columns()[row].kind == Kind::Dates).then_some(row)),
            left_out: (0..self.columns().len())
                .filter(|j| !found.contains(j))
                .map(|j| (j, "not a key or the value"))
                .collect(),
            ..Selection::default()
        };
        let (list, options) = self.read_for_reshaping(&selection)?;
        let grid = Grid::new(&list, holds.is_matrix(), &names)?;
        let width = grid.columns.len();

        let mut reading = list.read.clone();
        let mut frame = Frame::default();
        if is_text {
            let cell =
                |entry: &Option<usize>| entry.map_or(String::new(), |at| list.texts[1][at].clone());
            let series = |j: usize| {
                Series::text(
                    grid.columns[j],
                    grid.entries[j..].iter().step_by(width).map(cell).collect(),
                )
            };
            frame.others = (0..width).map(|j| (j, series(j))).collect();
        } else {
            let absent = options.absent.unwrap_or_else(|| layouts::absent(holds, &list.values));
            let mut value = |at: usize| {
                let (i, j) = (at / width, at % width);
                // One of a pair's two orders is enough for a symmetric matrix.
                let mirrored = || grid.entries[j * width + i];
                let entry = grid.entries[at]
                    .or_else(|| (holds == Holds::Symmetric).then(mirrored).flatten());
                if entry.is_none() && !(holds.is_matrix() && i == j) {
                    reading.absent = Some(absent);
                }
                entry.map_or(if absent == Absent::Zero { 0.0 } else { f64::NAN }, |entry| {
                    list.values[entry]
                })
            };
            frame.values = (0..grid.entries.len()).map(&mut value).collect();
            frame.names = grid.columns.iter().map(|&name| name.into()).collect();
        }
        let mut labels =
            Series::text(&names[0], grid.rows.iter().map(|&label| label.into()).collect());
        if list.times.len() == list.n() && !holds.is_matrix() {
            labels.meaning = Meaning::Dates(grid.firsts.iter().map(|&at| list.times[at]).collect());
        }
        frame.labels = Some(labels);
        reading.long = names;
        Sheet::of_frame(frame, options, reading)
    }

    fn transposed(self, choice: &Choice) -> Result<Sheet<'a>> {
        let mut selection =
            self.select(&Choice { holds: Holds::Values, categories: &[], ..*choice })?;
        // Text beside numbers describes the rows, as a taxonomy does. Text alone is the data.
        let is_text = |(_, reason): &mut (usize, &str)| *reason == "text";
        if selection.numbers.is_empty() {
            selection.texts = selection.left_out.extract_if(.., is_text).map(|(j, _)| j).collect();
        }
        let objects = selection
            .numbers
            .iter()
            .chain(&selection.texts)
            .map(|&j| self.columns()[j].name.clone());
        let labels = Some(Series::text("header", objects.collect())).filter(|_| self.has_header());
        let (table, options) = self.read_for_reshaping(&selection)?;
        let (n, width, names) = (table.n(), table.columns.len(), table.labels_or_numbers());
        ensure_values(n, width + 30, "the transposed table")?;
        let mut frame = Frame { labels, ..Frame::default() };
        if width == 0 {
            let series = |(i, name)| {
                (
                    i,
                    Series::text(
                        name,
                        table
                            .texts
                            .iter()
                            .map(|texts: &Vec<String>| String::clone(&texts[i]))
                            .collect(),
                    ),
                )
            };
            frame.others = names.into_iter().enumerate().map(series).collect();
        } else {
            frame.values =
                (0..width).flat_map(|j| table.values[j..].iter().step_by(width)).copied().collect();
            frame.names = names;
        }
        Sheet::of_frame(frame, options, crate::Reading { transposed: true, ..table.read })
    }
}

/// Where the rows of a long table go.
struct Grid<'t> {
    /// The wide table's rows and columns, in order of appearance.
    rows: Vec<&'t str>,
    columns: Vec<&'t str>,
    /// The long table's first row for each wide one.
    firsts: Vec<usize>,
    /// Its row for each cell.
    entries: Vec<Option<usize>>,
}

#[derive(Default)]
struct Numbering<'t> {
    names: Vec<&'t str>,
    numbers: HashMap<&'t str, usize>,
}

impl<'t> Numbering<'t> {
    fn of(&mut self, name: &'t str) -> usize {
        *self.numbers.entry(name).or_insert_with(|| {
            self.names.push(name);
            self.names.len() - 1
        })
    }
}

impl<'t> Grid<'t> {
    /// A matrix has the same objects on both sides.
    fn new(list: &'t Table, is_matrix: bool, names: &[String]) -> Result<Self> {
        let (mut rows, mut columns) = (Numbering::default(), Numbering::default());
        let mut firsts = Vec::new();
        let mut cells = Vec::new();
        for (at, (row, column)) in list.labels.iter().flatten().zip(&list.texts[0]).enumerate() {
            if row.is_empty() || column.is_empty() {
                return Err(problem!("one of {} is empty", listed(&names[..2]))
                    .at(list.row_name(at))
                    .mend("fill it in"));
            }
            let i = rows.of(row);
            firsts.resize(rows.names.len(), at);
            cells.push((i, if is_matrix { &mut rows } else { &mut columns }.of(column)));
        }
        let columns = if is_matrix { rows.names.clone() } else { columns.names };
        let purpose =
            format!("a wide table of {} rows and {} columns", rows.names.len(), columns.len());
        ensure_values(rows.names.len(), 3 * columns.len(), &purpose)?;
        let mut entries = vec![None; rows.names.len() * columns.len()];
        for (at, (i, j)) in cells.into_iter().enumerate() {
            if let Some(earlier) = entries[i * columns.len() + j].replace(at) {
                let (earlier, later) = (list.row_name(earlier), list.row_name(at));
                return Err(problem!(
                    "{earlier} and {later} both give the cell for {}",
                    quoted(columns[j])
                )
                .mend("keep one, or add them up first"));
            }
        }
        Ok(Self { rows: rows.names, columns, firsts, entries })
    }
}
