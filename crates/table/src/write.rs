//! Writing results: CSV that a spreadsheet opens safely, and files that are whole or untouched.

use std::fs;
use std::io::Write;
use std::path::Path;

use crate::{Error, Result};

/// One cell of a result.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// A label or a word.
    Text(String),
    /// A measurement.
    Number(f64),
    /// A count or an index.
    Whole(usize),
}

/// A result as rows under a header.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Rows {
    /// The columns' names.
    pub header: Vec<String>,
    /// The rows.
    pub rows: Vec<Vec<Cell>>,
}

impl Rows {
    /// The rows as UTF-8 CSV, with every digit of each number. Text that a spreadsheet would run as
    /// a formula gets an apostrophe in front.
    pub fn to_csv(&self) -> Vec<u8> {
        let field = |cell: &Cell| match cell {
            Cell::Text(text) => inert(text),
            Cell::Number(number) => format!("{number:?}"),
            Cell::Whole(count) => count.to_string(),
        };
        csv(
            self.header.iter().map(|name| inert(name)),
            self.rows.iter().map(|row| row.iter().map(field)),
        )
    }
}

/// The square matrix of `value(row, column)` as CSV, with `labels` on both sides.
pub fn matrix_to_csv(labels: &[&str], value: impl Fn(usize, usize) -> f64) -> Vec<u8> {
    let (value, n) = (&value, labels.len());
    let row = |i: usize| {
        [inert(labels[i])].into_iter().chain((0..n).map(move |j| format!("{:?}", value(i, j))))
    };
    csv([""].iter().chain(labels).map(|label| inert(label)), (0..n).map(row))
}

fn csv(
    header: impl Iterator<Item = String>,
    rows: impl Iterator<Item = impl Iterator<Item = String>>,
) -> Vec<u8> {
    let mut writer = csv::WriterBuilder::new().flexible(true).from_writer(Vec::new());
    writer.write_record(header).expect("writing to memory");
    rows.for_each(|row| writer.write_record(row).expect("writing to memory"));
    writer.into_inner().expect("writing to memory")
}

fn inert(text: &str) -> String {
    let runs =
        text.trim_start().starts_with(['=', '+', '-', '@']) || text.starts_with(['\t', '\r']);
    if runs && !text.parse().is_ok_and(f64::is_finite) { format!("'{text}") } else { text.into() }
}

/// Writes each file beside its path, and only then puts them all in place. A failure to write any
/// leaves every existing file as it was.
pub fn write_atomically(files: &[(&Path, Vec<u8>)]) -> Result<()> {
    let failed = |path: &Path, error: std::io::Error| {
        Error(format!("cannot write {}: {}", path.display(), error.kind()))
    };
    let mut staged = Vec::new();
    for (path, contents) in files {
        // A link is written through, and a device or pipe in place.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_path_buf());
        let existing = fs::metadata(&target).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            fs::write(&target, contents).map_err(|error| failed(path, error))?;
            continue;
        }
        let stage = || {
            let folder = target
                .parent()
                .filter(|folder| !folder.as_os_str().is_empty())
                .unwrap_or(Path::new("."));
            let mut file =
                tempfile::Builder::new().make_in(folder, |name| fs::File::create_new(name))?;
            if let Some(existing) = existing {
                file.as_file().set_permissions(existing.permissions())?;
            }
            file.write_all(contents).map(|()| file)
        };
        staged.push((stage().map_err(|error| failed(path, error))?, target));
    }
    staged.into_iter().try_for_each(|(file, target)| {
        file.persist(&target).map(drop).map_err(|error| failed(&target, error.error))
    })
}
