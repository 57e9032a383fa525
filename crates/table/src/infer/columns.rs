//! Columns: what each holds, its decimal mark, and numbers that stand for missing values.

use std::collections::HashSet;

use super::{dates, names};
use crate::cell::{self, Row, SAMPLE_ROWS, Typed};
use crate::error::problem;
use crate::{Column, Decimal, Format, Kind, Result, Table};

/// The column of this `name` whose first cells are `cells`.
pub(super) fn judge<'c>(
    name: String,
    is_first: bool,
    cells: impl Iterator<Item = &'c str>,
    encoding: Option<&str>,
) -> Column {
    let cells: Vec<&str> = cells.collect();
    let kind =
        if names::is_of_dates(&name) { Kind::Dates } else { kind(is_first, &cells, encoding) };
    let mut column = Column::new(name, kind);
    column.unnamed = is_first && names::is_of_index(&column.name);
    keep_sample(&mut column, is_first, cells.into_iter().map(String::from));
    column
}

/// A column of text in a typed source. Its words stay words, but they may spell dates.
pub(crate) fn of_texts(name: String, texts: &[String]) -> Column {
    let first = texts.iter().map(String::as_str).filter(|text| !text.is_empty()).take(9);
    let is_dates = names::is_of_dates(&name) || are_dates(true, &Vec::from_iter(first));
    let mut column = Column::new(name, if is_dates { Kind::Dates } else { Kind::Text });
    keep_sample(&mut column, true, texts.iter().cloned());
    column
}

/// A column of numbers in a typed source, which may be dates such as 20240131.
pub(crate) fn of_numbers(
    name: String,
    is_first: bool,
    values: impl Iterator<Item = f64>,
) -> Column {
    let is_dates = name.contains(char::is_alphabetic) && names::is_of_dates(&name);
    let mut column = Column::new(name, if is_dates { Kind::Dates } else { Kind::Numbers });
    keep_sample(&mut column, is_first, values.filter(|x| !x.is_nan()).map(|x| x.to_string()));
    column
}

/// Whether a frame's first column, of this `name`, was once its index.
pub(crate) fn was_index(name: &str) -> bool {
    names::is_of_index(name)
}

/// Keeps the first `cells` of a column that could hold labels or dates.
fn keep_sample(column: &mut Column, is_first: bool, cells: impl Iterator<Item = String>) {
    let name = &column.name;
    let is_telling = name.contains(char::is_alphabetic)
        && (names::key(name).is_some()
            || names::calendar_part(name).is_some()
            || name.starts_with("num"));
    if is_first || is_telling || !column.kind.is_numeric() {
        column.sample = cells.filter(|cell| !cell.is_empty()).take(SAMPLE_ROWS).collect();
    }
}

/// What most cells of a column are, so that one mistyped cell does not change its kind.
pub(super) fn kind(is_first: bool, cells: &[&str], encoding: Option<&str>) -> Kind {
    let answers = cells.iter().filter(|cell| cell.eq_ignore_ascii_case("none")).count();
    let cells: Vec<&str> = cells.iter().copied().filter(|cell| !cell::is_missing(cell)).collect();
    let most =
        |is: &dyn Fn(&str) -> bool| 2 * cells.iter().filter(|cell| is(cell)).count() >= cells.len();
    // In the wrong code page, a currency sign becomes a letter.
    let is_garbled = |cell: &str| {
        let rest = cell.trim_matches(|c: char| !c.is_ascii());
        encoding.is_some_and(|name| name != "UTF-8")
            && cell.chars().count() == rest.len() + 1
            && cell::is_number(rest)
            && !cell::is_whole(rest)
    };
    if cells.is_empty() && answers > 0 {
        Kind::Text
    } else if are_booleans(&cells) {
        Kind::Booleans
    } else if are_dates(is_first, &cells[..cells.len().min(9)]) {
        Kind::Dates
    } else if is_first && cells.iter().any(|cell| cell::is_padded(cell)) {
        Kind::Text
    } else if most(&cell::is_number) || (!is_first && (most(&is_amount) || most(&is_garbled))) {
        // Amounts with units are refused cell by cell, and not passed over as text.
        Kind::Numbers
    } else {
        Kind::Text
    }
}

/// A number with perhaps a unit, and not a band such as `18-24`, a time such as `09:30` or an address.
fn is_amount(cell: &str) -> bool {
    let rest = cell.trim_start_matches(|c: char| !c.is_ascii_digit());
    let words = rest.split(' ').filter(|word| word.contains(char::is_alphabetic)).count();
    cell::starts_like_number(cell) && words < 2 && !rest.contains(['-', '\u{2013}', ':', '/', '+'])
}

fn are_dates(is_first: bool, cells: &[&str]) -> bool {
    let dates = cells.iter().filter(|cell| dates::is_date(cell)).count();
    !cells.is_empty()
        && (2 * dates >= cells.len()
            || (is_first && cells.iter().all(|cell| dates::is_compact_day(cell))))
}

/// Yes and no with at most a slip or two. Letters alone must be all T and F, or all Y and N: T, C, G
/// and A are something else, and so are T and t.
fn are_booleans(cells: &[&str]) -> bool {
    let is_answer = |cell: &&&str| cell::boolean(cell).is_some() || ["0", "1"].contains(cell);
    let (answers, others): (Vec<&&str>, Vec<&&str>) = cells.iter().partition(is_answer);
    let spellings: HashSet<&str> =
        answers.iter().map(|cell| **cell).filter(|cell| !cell::is_whole(cell)).collect();
    if spellings.iter().any(|word| word.len() > 1) {
        let are_slips = HashSet::<&&&str>::from_iter(&others).len() == others.len();
        return are_slips && 4 * answers.len() > 3 * cells.len();
    }
    let letters: HashSet<String> = spellings.iter().map(|letter| letter.to_lowercase()).collect();
    let is_pair = ["t f", "y n"]
        .iter()
        .any(|pair| letters.iter().all(|letter| names::is_among(letter, pair)));
    !letters.is_empty()
        && others.is_empty()
        && is_pair
        && (letters.len() == 2 || spellings.len() == 1)
}

/// The mark that most numbers can only be read with.
pub(super) fn decimal_mark(
    rows: &[&Row],
    fields: &[usize],
    delimiter: Option<u8>,
) -> Option<Decimal> {
    let cells = rows.iter().flat_map(|row| fields.iter().filter_map(|&field| row.cells.get(field)));
    let (mut points, mut commas) = (0, 0);
    for raw in cells.filter(|raw| raw.value == Typed::Text && raw.text.contains(['.', ','])) {
        match [Decimal::Point, Decimal::Comma].map(|mark| cell::number(&raw.text, mark)) {
            [Some(_), None] => points += 1,
            [None, Some(_)] => commas += 1,
            _ => {}
        }
    }
    match commas > points {
        true => Some(Decimal::Comma),
        // A file with commas between its cells writes 1.234 for a fraction, and "1,234" for a thousand.
        false => (points > 0 || delimiter == Some(b',')).then_some(Decimal::Point),
    }
}

/// Whether `text` needs a decimal mark to be known. Only files with semicolons write 1.234 for a thousand.
pub(crate) fn needs_decimal_mark(text: &str, delimiter: Option<u8>) -> bool {
    text.contains(',')
        || (delimiter == Some(b';')
            && text.contains('.')
            && cell::number(text, Decimal::Comma).is_some())
}

impl Table<'_> {
    /// Fails at a number that seems to stand for a missing one.
    pub fn require_no_sentinel(&self) -> Result<()> {
        let is_as_written =
            matches!(self.read.format, Format::Text | Format::Workbook | Format::Parquet);
        if is_as_written && !self.has_stated_na { require_no_sentinel(self) } else { Ok(()) }
    }
}

/// Fails at a run of nines, such as -99.99, that lies far from all else in its column.
fn require_no_sentinel(table: &Table) -> Result<()> {
    const NINES: [f64; 9] = [99.0, 99.9, 99.99, 999.0, 999.9, 999.99, 9999.0, 99_999.0, 999_999.0];
    let is_nines =
        |value: &f64| NINES.iter().fold(false, |found, nines| found | (value.abs() == *nines));
    let width = table.columns.len();
    let pieces = cairnstat_linalg_core::parallel::ranges(
        table.values.len(),
        (1_usize << 16).next_multiple_of(width.max(1)),
    );
    let found = cairnstat_linalg_core::parallel::map(table.values.len() / 4, pieces, |piece| {
        let piece = table.values.part(piece);
        let is_large = cairnstat_linalg_core::stats::magnitude(&piece) >= NINES[0];
        let places = piece.iter().enumerate().filter(|(_, value)| is_nines(value));
        if is_large { places.map(|(at, _)| at % width).collect() } else { HashSet::new() }
    });
    let mut columns: Vec<usize> = found.into_iter().flatten().collect();
    columns.sort_unstable();
    columns.dedup();
    for j in columns {
        let column = table.column(j);
        let extreme = column
            .iter()
            .copied()
            .filter(is_nines)
            .max_by(|a, b| a.abs().total_cmp(&b.abs()))
            .unwrap_or(0.0);
        let others = || column.iter().copied().filter(|&value| value != extreme && !value.is_nan());
        let (low, high) =
            (others().fold(f64::INFINITY, f64::min), others().fold(f64::NEG_INFINITY, f64::max));
        let repeats = column.iter().filter(|&&value| value == extreme).count();
        let is_far = match extreme < 0.0 {
            true => low - extreme > 2.0 * (high - low),
            // A large amount can be all nines by chance, but hardly twice.
            false => extreme - high > 4.0 * (high - low) && repeats > 1,
        };
        if is_far && others().count() > 2 {
            let row = column.iter().position(|&value| value == extreme).unwrap_or(0);
            let (row, column) = (table.row_name(row), table.column_name(j));
            let problem = problem!(
                "{extreme} is far from every other value, and may stand for a missing one"
            )
            .at(format!("{row}, {column}"));
            return Err(problem.way("na", [extreme]).way("na", ["none"]));
        }
    }
    Ok(())
}
