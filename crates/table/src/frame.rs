//! Columns that have types already: an array, a data frame or a Parquet file.

use cairnstat_linalg_core::Values;

use crate::Error;
use crate::error::{problem, quoted};
use crate::format::Format;
use crate::infer::{columns, layouts};
use crate::reading::Reading;
use crate::{Column, Kind, ReadOptions, Result, Selection, Table, cell};

/// What the texts of a [`Series`] stand for.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Meaning {
    /// Themselves.
    #[default]
    Text,
    /// These moments, as counts of any one unit. Only their order matters.
    Dates(Vec<i128>),
    /// Categories with this order, lowest first.
    Ordered(Vec<String>),
}

/// A column that does not hold numbers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series {
    /// Its name.
    pub name: String,
    /// Each cell as a label would show it. A missing one is empty.
    pub texts: Vec<String>,
    /// What those stand for.
    pub meaning: Meaning,
}

impl Series {
    /// A column of plain text.
    pub fn text(name: impl Into<String>, texts: Vec<String>) -> Self {
        Self { name: name.into(), texts, meaning: Meaning::Text }
    }
}

/// Columns in memory, for [`Sheet::from_frame`](crate::Sheet::from_frame).
#[derive(Clone, Debug, Default)]
pub struct Frame<'a> {
    /// The numbers, row after row. A missing one is NaN.
    pub values: Values<'a>,
    /// The name of each column of `values`. With none, they are a symmetric matrix's upper triangle.
    pub names: Vec<String>,
    /// Under a stacked header, the name above each of `names`.
    pub upper_names: Vec<String>,
    /// The columns that held a list in each row, such as an embedding. Among `names`, the parts of `x` are
    /// `x[0]`, `x[1]` and so on.
    pub lists: Vec<String>,
    /// The other columns, each after its position among all. Positions rise.
    pub others: Vec<(usize, Series)>,
    /// The rows' labels. Without them the rows are numbered from 0.
    pub labels: Option<Series>,
    /// Whether the first column may hold the labels, as in a file. It is for frames that have no index.
    pub infers_labels: bool,
}

impl Frame<'_> {
    /// The same frame, no longer borrowed.
    pub fn into_owned(self) -> Frame<'static> {
        Frame { values: self.values.into_owned(), ..self }
    }

    fn is_triangle(&self) -> bool {
        self.names.is_empty() && (self.others.is_empty() || !self.values.is_empty())
    }

    fn rows(&self) -> usize {
        match (self.values.len().checked_div(self.names.len()), self.others.first()) {
            (Some(rows), _) => rows,
            (None, Some((_, series))) if self.values.is_empty() => series.texts.len(),
            (None, _) => (2 * self.values.len()).isqrt() + 1,
        }
    }

    fn column(&self, j: usize) -> impl Iterator<Item = f64> {
        (j..self.values.len()).step_by(self.names.len()).map(|at| self.values.at(at))
    }

    fn series(&self, source: Source) -> Option<&Series> {
        match source {
            Source::Labels => self.labels.as_ref(),
            Source::Other(k) => Some(&self.others[k].1),
            Source::Numbers(_) => None,
        }
    }
}

/// Where a frame has one of its columns.
#[derive(Clone, Copy)]
enum Source {
    Labels,
    Other(usize),
    Numbers(usize),
}

/// An opened frame.
pub(crate) struct Typed<'a> {
    frame: Frame<'a>,
    sources: Vec<Source>,
    /// Whether its texts were read from a file of text, before it was reshaped.
    is_spelled: bool,
}

impl<'a> Typed<'a> {
    /// Fails if the columns differ in length.
    pub(crate) fn new(
        frame: Frame<'a>,
        options: &ReadOptions,
        reading: &mut Reading,
    ) -> Result<(Vec<Column>, Self)> {
        let rows = frame.rows();
        if !frame.names.is_empty() && frame.values.len() != rows * frame.names.len() {
            return Err(Error::new("the numbers do not make whole rows")
                .mend("give each row one for each column"));
        }
        let mut sources: Vec<Source> = (0..frame.names.len()).map(Source::Numbers).collect();
        for (k, (position, _)) in frame.others.iter().enumerate() {
            sources.insert(sources.len().min(*position), Source::Other(k));
        }
        sources.splice(..0, frame.labels.as_ref().map(|_| Source::Labels));
        let may_hold_labels = reading.format == Format::Parquet || frame.infers_labels;
        reading.has_index = reading.format == Format::Frame && !frame.infers_labels;
        let column = |(position, &source): (usize, &Source)| match (source, frame.series(source)) {
            (Source::Numbers(j), _) => Ok(columns::of_numbers(
                frame.names[j].clone(),
                position == 0 && (may_hold_labels || columns::was_index(&frame.names[j])),
                frame.column(j),
            )),
            (_, series) => {
                describe(series.expect("a series"), matches!(source, Source::Labels), rows)
            }
        };
        let mut columns = sources.iter().enumerate().map(column).collect::<Result<Vec<_>>>()?;
        for column in &mut columns {
            let stem = column.name.rsplit_once('[').map(|(stem, _)| stem);
            column.list = frame.lists.iter().find(|list| Some(list.as_str()) == stem).cloned();
            if column.list.is_some() {
                (column.kind, column.sample) = (Kind::Numbers, Vec::new());
            }
        }
        if let Some(first) = columns.first_mut() {
            first.unnamed |= columns::was_index(&first.name);
        }
        let upper = |source: &Source| match *source {
            Source::Numbers(j) => frame.upper_names.get(j).cloned().unwrap_or_default(),
            _ => String::new(),
        };
        let upper: Vec<String> = if frame.upper_names.is_empty() {
            Vec::new()
        } else {
            sources.iter().map(upper).collect()
        };
        layouts::unstack(&mut columns, &mut sources, &upper, options, reading)?;
        Ok((columns, Self { frame, sources, is_spelled: reading.format == Format::Text }))
    }

    pub(crate) fn is_triangle(&self) -> bool {
        self.frame.is_triangle()
    }

    /// Whether column `j` holds typed dates.
    pub(crate) fn has_dates(&self, j: usize) -> bool {
        matches!(
            self.frame.series(self.sources[j]),
            Some(Series { meaning: Meaning::Dates(_), .. })
        )
    }

    fn texts(&self, j: usize) -> Vec<String> {
        let spelled = |value: f64| if value.is_nan() { String::new() } else { value.to_string() };
        match self.sources[j] {
            Source::Numbers(j) => self.frame.column(j).map(spelled).collect(),
            other => self.frame.series(other).map_or(Vec::new(), |series| series.texts.clone()),
        }
    }

    /// The numbers of the levels in column `j`.
    fn levels(&self, j: usize, column: &Column, options: &ReadOptions) -> Result<Vec<f64>> {
        let name = quoted(&column.name);
        if column.levels.is_none() {
            return Err(problem!("column {name} holds text, not numbers").mend("leave it out"));
        }
        let level = |(row, text): (usize, &String)| {
            let is_missing = text.is_empty()
                || options.is_na(text)
                || (self.is_spelled && cell::is_missing(text));
            column.level(text).or(is_missing.then_some(f64::NAN)).ok_or_else(|| {
                problem!("{} is none of its ordered levels", quoted(text))
                    .at(format!("row {row}, column {name}"))
                    .mend("correct it")
            })
        };
        self.texts(j).iter().enumerate().map(level).collect()
    }

    pub(crate) fn select(
        self,
        columns: &[Column],
        selection: &Selection,
        options: &ReadOptions,
    ) -> Result<Table<'a>> {
        let (width, n) = (self.frame.names.len(), self.frame.rows());
        let mut table = Table {
            texts: selection.text_columns().map(|j| self.texts(j)).collect(),
            ..Table::default()
        };
        if let [j] = selection.dates[..]
            && let Some(Series { meaning: Meaning::Dates(times), .. }) =
                self.frame.series(self.sources[j])
        {
            table.times.clone_from(times);
        }
        if self.is_triangle() {
            table.labels = Some((0..n).map(|row| row.to_string()).collect());
            table.triangle = Some(self.frame.values.into_wide());
            return Ok(table);
        }
        // Each column's place among the frame's numbers, or else its own values.
        let origin = |&j: &usize| match self.sources[j] {
            Source::Numbers(place) if columns[j].levels.is_none() => Ok((place, Vec::new())),
            _ => self.levels(j, &columns[j], options).map(|values| (usize::MAX, values)),
        };
        let origins = selection.numbers.iter().map(origin).collect::<Result<Vec<_>>>()?;
        let kept = options.rows.map_or(n, |most| most.min(n));
        if kept == n && origins.iter().map(|(place, _)| *place).eq(0..width) {
            table.values = self.frame.values;
        } else {
            cairnstat_linalg_core::ensure_values(kept, origins.len(), "the chosen columns")?;
            let values = &self.frame.values;
            let row = |i: usize| {
                origins.iter().map(move |(place, own)| {
                    own.get(i).map_or_else(|| values.at(i * width + place), |&level| level)
                })
            };
            let positions = |i: usize| origins.iter().map(move |(place, _)| i * width + place);
            table.values = match origins.iter().all(|(place, _)| *place < width) {
                true => values.picked((0..kept).flat_map(positions)),
                false => (0..kept).flat_map(row).collect(),
            };
            table.texts.iter_mut().for_each(|texts| texts.truncate(kept));
            table.times.truncate(kept);
        }
        table.blank(&options.na_numbers());
        Ok(table)
    }
}

fn describe(series: &Series, is_index: bool, rows: usize) -> Result<Column> {
    let Series { name, texts, meaning } = series;
    let times = if let Meaning::Dates(times) = meaning { times.len() } else { rows };
    if texts.len() != rows || times != rows {
        return Err(problem!("{} has {} entries for {rows} rows", quoted(name), texts.len())
            .mend("give each row one"));
    }
    let mut column = match meaning {
        Meaning::Dates(_) => Column {
            sample: texts.iter().take(1).cloned().collect(),
            ..Column::new(name.clone(), Kind::Dates)
        },
        _ => columns::of_texts(name.clone(), texts),
    };
    if let Meaning::Ordered(levels) = meaning {
        (column.kind, column.levels) = (Kind::Text, Some(levels.clone()));
    }
    Ok(Column { unnamed: is_index, ..column })
}
