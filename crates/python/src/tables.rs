//! The Python part's tables, as the reader's frames.

use cairnstat_analysis::{ColumnOptions, SideTable};
use cairnstat_linalg_core::ensure_values;
use cairnstat_table::{self as table, Frame, Meaning, ReadOptions, Sheet};
use numpy::{PyReadonlyArray1, PyUntypedArrayMethods};
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arrays::Numbers;
use crate::errors::raised;
use crate::keywords;

type Texts = Vec<String>;

/// `_tables.Series`: a name, texts, and perhaps the times or the ordered levels that they stand for.
#[derive(FromPyObject)]
struct Series<'py>(String, Texts, Option<PyReadonlyArray1<'py, i64>>, Option<Texts>);

impl From<Series<'_>> for table::Series {
    fn from(Series(name, texts, times, levels): Series) -> Self {
        let dates = times.map(|times| times.as_array().iter().map(|&time| time.into()).collect());
        let meaning = dates.map(Meaning::Dates).or(levels.map(Meaning::Ordered));
        Self { name, texts, meaning: meaning.unwrap_or_default() }
    }
}

/// `_tables.Table`, whose fields are described there.
#[derive(FromPyObject)]
pub struct Table<'py>(
    Numbers<'py>,
    Option<Texts>,
    Vec<(usize, Series<'py>)>,
    Option<Series<'py>>,
    Texts,
    bool,
    Option<Bound<'py, PyDict>>,
    Texts,
);

/// A frame with its reading options, which needs no interpreter.
pub struct Source<'a> {
    pub frame: Frame<'a>,
    options: ReadOptions,
}

impl<'a> Source<'a> {
    pub fn is_reshaped(&self) -> bool {
        self.options.transpose || !self.options.long.is_empty()
    }

    pub fn open(self) -> table::Result<Sheet<'a>> {
        Sheet::from_frame(self.frame, &self.options)
    }
}

impl Table<'_> {
    /// How many numbers it has.
    pub fn size(&self) -> usize {
        self.0.untyped().len()
    }

    pub fn source(&mut self) -> PyResult<Source<'_>> {
        let Self(numbers, names, others, labels, upper_names, infers_labels, options, lists) = self;
        let width = numbers.untyped().shape().get(1).copied().unwrap_or(0);
        let frame = Frame {
            values: numbers.rows()?.0,
            names: names.take().unwrap_or_else(|| (0..width).map(|j| j.to_string()).collect()),
            upper_names: std::mem::take(upper_names),
            lists: std::mem::take(lists),
            others: others.drain(..).map(|(position, series)| (position, series.into())).collect(),
            labels: labels.take().map(Into::into),
            infers_labels: *infers_labels,
        };
        let options = options.as_ref().map(keywords::options).transpose()?;
        Ok(Source { frame, options: options.unwrap_or_default() })
    }

    /// A source with its own copy of the numbers, of which an analysis may make more.
    pub fn owned_source(&mut self) -> PyResult<Source<'static>> {
        let py = self.0.untyped().py();
        let Source { frame, options } = self.source()?;
        ensure_values(frame.values.len(), 3, "a copy of the table")
            .map_err(|error| raised(py, &error.into()))?;
        Ok(Source { frame: frame.into_owned(), options })
    }

    pub fn side(mut self) -> PyResult<SideTable> {
        let Source { frame, options } = self.owned_source()?;
        Ok(SideTable::Frame(frame).with(options, ColumnOptions::default()))
    }
}
