//! Header: whether the first row names the columns.

use std::collections::HashSet;

use super::{columns, dates, margins, names};
use crate::Error;
use crate::cell::{self, Row};
use crate::error::{problem, quoted};
use crate::{Answer, Kind, ReadOptions, Result};

/// A first row of numbers is doubted if a row of data would look so much like names less often than this.
const RARE: f64 = 0.005;

#[derive(Default)]
pub(super) struct Header {
    /// The rows that it takes up.
    pub(super) rows: usize,
    /// For each position in a row, its name or nothing. Empty if there is no header.
    pub(super) names: Vec<String>,
    /// The same for the upper row of a stacked header.
    pub(super) upper: Vec<String>,
    /// Its line, if it is behind a `#`.
    pub(super) commented_line: Option<u64>,
}

/// The header at the top of `rows`, or in the `comment` above them.
pub(super) fn find(rows: &[&Row], comment: Option<&Row>, options: &ReadOptions) -> Result<Header> {
    let (first, body) = (rows[0], &rows[1..]);
    if options.header == Some(Answer::No) {
        return Ok(Header::default());
    }
    let inferred = is_header(first, body, options);
    let commented = comment.and_then(|comment| commented(comment, first));
    if let Some(header) = commented.filter(|_| inferred != Ok(true)) {
        return Ok(header);
    }
    if options.header.is_none() && !inferred? {
        return Ok(Header::default());
    }
    let texts = |row: &Row| Vec::from_iter(row.cells.iter().map(|cell| cell.text.clone()));
    if let Some(count) = stacked_rows(rows) {
        let (mut names, mut upper) = (texts(rows[1]), texts(first));
        names[0] = match count {
            3 => rows[2].cell(0),
            _ if is_level(rows[1].cell(0)) => "",
            _ => first.cell(0),
        }
        .into();
        upper.resize(names.len(), String::new());
        upper[0].clear();
        for j in 1..names.len() {
            if names[j].is_empty() {
                names[j] = std::mem::take(&mut upper[j]);
            } else if upper[j].is_empty() {
                upper[j] = upper[j - 1].clone();
            }
        }
        return Ok(Header { rows: count, names, upper, commented_line: None });
    }
    let mut names = texts(first);
    // R leaves out the header of the row names.
    if is_one_short(first, body) {
        names.insert(0, String::new());
    }
    Ok(Header { rows: 1, names, ..Header::default() })
}

/// A comment is the header if it has a name for each column, as NumPy and BIOM write it.
fn commented(comment: &Row, first: &Row) -> Option<Header> {
    let mut names: Vec<String> = comment.cells.iter().map(|cell| cell.text.clone()).collect();
    names[0] = names[0].trim_start_matches(['#', ' ']).into();
    if names[0].is_empty() && names.len() > first.cells.len() {
        names.remove(0);
    }
    let is_distinct = HashSet::<&String>::from_iter(&names).len() == names.len();
    let is_names = is_distinct && !names.iter().all(|name| cell::is_number(name));
    (is_names && names.len() == first.cells.len() && comment.line + 1 == first.line)
        .then(|| Header { names, commented_line: Some(comment.line), ..Header::default() })
}

/// Two rows of words are both header if the second has no label of its own. pandas adds a third
/// with the name of the index.
fn stacked_rows(rows: &[&Row]) -> Option<usize> {
    let [first, second, third, ..] = rows else { return None };
    let names_index =
        third.filled().count() == 1 && !third.cell(0).is_empty() && !dates::is_date(third.cell(0));
    let level = second.cell(0).to_lowercase();
    let names_level = level.is_empty() || is_level(&level) || names::is_among(&level, "unit units");
    let is_above_numbers = |field: usize| {
        second.cell(field).is_empty()
            || rows[2..].iter().any(|row| cell::is_number(row.cell(field)))
    };
    let is_full = first.cells.len() <= second.cells.len()
        && (1..second.cells.len()).all(is_above_numbers)
        && (first.cells.len() == second.cells.len() || margins::has_repeats(second));
    let is_second_level = if names_index {
        names_level || margins::is_words(second)
    } else {
        names_level && margins::is_words(second)
    };
    (is_full && first.cells.len() > 1 && is_second_level).then_some(2 + usize::from(names_index))
}

/// Whether `name` is what yfinance and its like call a level of a stacked header.
fn is_level(name: &str) -> bool {
    names::is_among(&name.to_lowercase(), "ticker price symbols attributes field")
}

fn is_one_short(first: &Row, body: &[&Row]) -> bool {
    let width = first.cells.len();
    let is_longer = |row: &&Row| row.cells.len() == width + 1;
    !body.is_empty()
        && body.iter().all(is_longer)
        && body.iter().any(|row| !row.cell(width).is_empty())
}

fn is_header(first: &Row, body: &[&Row], options: &ReadOptions) -> Result<bool> {
    if body.is_empty() {
        return Ok(!first.filled().any(cell::is_number));
    }
    if is_one_short(first, body) && (body.len() > 1 || !first.filled().any(cell::is_number)) {
        return Ok(true);
    }
    let kind = |field: usize| {
        let cells = body.iter().map(|row| row.cell(field)).filter(|cell| !options.is_na(cell));
        columns::kind(field == 0, &Vec::from_iter(cells), None)
    };
    let kinds: Vec<Kind> = (0..first.cells.len()).map(kind).collect();
    let has_no_digit = |field: usize| !first.cell(field).contains(|c: char| c.is_ascii_digit());
    if (0..kinds.len()).any(|field| kinds[field] == Kind::Dates && has_no_digit(field)) {
        return Ok(true);
    }
    let is_filled = |field: &usize| body.iter().any(|row| !row.cell(*field).is_empty());
    let fields: Vec<usize> = (0..kinds.len()).filter(is_filled).collect();
    let of_values: Vec<usize> =
        fields.iter().copied().filter(|&field| kinds[field].is_numeric()).collect();
    if of_values.is_empty() {
        return above_words(first, body, &fields);
    }
    let is_word = |&field: &usize| {
        let text = first.cell(field);
        let is_answer = kinds[field] == Kind::Booleans && cell::boolean(text).is_some();
        !(cell::is_number(text) || cell::is_missing(text) || options.is_na(text) || is_answer)
    };
    let words: Vec<&str> =
        of_values.iter().copied().filter(is_word).map(|field| first.cell(field)).collect();
    let numbers: Vec<usize> =
        of_values.into_iter().filter(|&field| cell::is_number(first.cell(field))).collect();
    let label = Some(fields[0]).filter(|field| !numbers.contains(field));
    if (words.len() > numbers.len() && !words.iter().all(|word| is_mistyped(word)))
        || label.is_some_and(|field| heads_labels(first, body, field))
        || are_plainly_names(first, body, &numbers)
    {
        return Ok(true);
    }
    let line = first.line;
    if let Some(word) = words.first() {
        let problem =
            problem!("{} is not a number, so this may be a header or a mistyped row", quoted(word))
                .at(format!("line {line}"));
        return Err(problem.mend("correct it").way("header", ["yes"]));
    }
    if chance_as_data(first, body, &numbers, label) < RARE {
        let problem =
            Error::new("its numbers are unlike those below, so they may be the columns' names")
                .at(format!("line {line}"));
        return Err(problem.way("header", ["yes"]).way("header", ["no"]));
    }
    Ok(false)
}

/// Among words alone, the first row is data if its words come again below.
fn above_words(first: &Row, body: &[&Row], fields: &[usize]) -> Result<bool> {
    let is_below = |text: &str, field: usize| body.iter().any(|row| row.cell(field) == text);
    let recurs = |field: usize, among: &[usize]| {
        !first.cell(field).is_empty()
            && among.iter().any(|&other| is_below(first.cell(field), other))
    };
    if fields.first().is_some_and(|&field| {
        names::key(first.cell(field)) == Some(names::Key::Always) && !recurs(field, fields)
    }) {
        return Ok(true);
    }
    if fields.len() == 2 {
        // The two ends of an edge.
        return Ok(!fields.iter().any(|&field| recurs(field, fields)));
    }
    let again = fields.iter().filter(|&&field| recurs(field, &[field])).count();
    if !margins::has_repeats(first)
        && 2 * again >= fields.len()
        && first.filled().is_sorted()
        && first.filled().all(|name| name.len() == 1)
    {
        let problem = Error::new("its letters may be answers or the columns' names")
            .at(format!("line {}", first.line));
        return Err(problem.way("header", ["yes"]).way("header", ["no"]));
    }
    Ok(2 * again < fields.len())
}

/// Digits with a slip among them, such as `1.5.2` or `3O`, as against a name such as `10y`.
fn is_mistyped(cell: &str) -> bool {
    cell::starts_like_number(cell)
        && cell.chars().all(|c| !c.is_alphabetic() || "OolI".contains(c))
        && !dates::is_date(cell)
}

/// Whether the cell at `field` is blank above labels, names a key, or is the corner of a matrix.
fn heads_labels(first: &Row, body: &[&Row], field: usize) -> bool {
    let corner = first.cell(field);
    let labels: Vec<&str> = body.iter().map(|row| row.cell(field)).collect();
    let names: HashSet<&str> = first.filled().collect();
    let are_labels = HashSet::<&&str>::from_iter(&labels).len() == labels.len()
        && labels
            .iter()
            .all(|label| !label.is_empty() && (cell::is_whole(label) || !cell::is_number(label)));
    let is_key = names::key(corner).is_some()
        || names::is_of_dates(corner)
        || names::calendar_part(corner).is_some();
    let is_corner = names.len() > 2 && labels.iter().all(|label| names.contains(label));
    !labels.contains(&corner)
        && (is_key
            || is_corner
            || (corner.is_empty() && are_labels && names.len() == first.filled().count()))
}

/// Codes with leading zeros, or years, above numbers that are neither.
fn are_plainly_names(first: &Row, body: &[&Row], fields: &[usize]) -> bool {
    let names = || fields.iter().map(|&field| first.cell(field));
    let below = || body.iter().flat_map(|row| fields.iter().map(|&field| row.cell(field)));
    let is_year = |text: &str| text.len() == 4 && ("1800".."2200").contains(&text);
    let is_near_years =
        |text: &str| cell::any_number(text).is_some_and(|x| (1000.0..3000.0).contains(&x));
    let are_years = fields.len() > 1
        && names().all(is_year)
        && (names().is_sorted_by(|a, b| a < b) || names().is_sorted_by(|a, b| a > b));
    (names().any(cell::is_padded) && names().all(cell::is_whole) && !below().any(cell::is_padded))
        || (are_years && 4 * below().filter(|text| is_near_years(text)).count() < below().count())
}

/// How often a row like those of `body` would look as much like names as the numbers of `first` do.
fn chance_as_data(first: &Row, body: &[&Row], fields: &[usize], label: Option<usize>) -> f64 {
    let numbers = |row: &Row| {
        Vec::from_iter(fields.iter().filter_map(|&field| cell::any_number(row.cell(field))))
    };
    let names = numbers(first);
    let rows: Vec<Vec<f64>> = body.iter().map(|row| numbers(row)).collect();
    let first_column = rows.iter().filter_map(|row| row.first());
    let is_matrix_row =
        names.len() > 2 && first_column.zip(&names[1..]).all(|(down, along)| down == along);
    if names.is_empty()
        || is_matrix_row
        || HashSet::<u64>::from_iter(names.iter().map(|x| x.to_bits())).len() < names.len()
    {
        return 1.0;
    }
    let n = body.len() as f64;
    let share = |count: usize, least: f64| (count as f64 / n).max(least);
    let count = |holds: fn(&[f64]) -> bool| rows.iter().filter(|row| holds(row)).count();
    let is_whole = fields.iter().all(|&field| cell::is_whole(first.cell(field)));
    let counts_from_zero = is_whole && names.iter().zip(0..).all(|(name, k)| *name == f64::from(k));
    let is_steady = names.len() > 2 && is_monotone(&names);
    if !(counts_from_zero || is_steady || (is_whole && names.len() > 1)) {
        return 1.0;
    }
    let mut chance = 1.0;
    if is_whole {
        for &field in fields {
            let is_fraction = |text: &str| cell::is_number(text) && !cell::is_whole(text);
            chance *= share(
                body.iter().filter(|row| !is_fraction(row.cell(field))).count(),
                1.0 / (n + 1.0),
            );
        }
    }
    if is_steady {
        let orders: f64 = (3..=names.len().min(20)).map(|k| k as f64).product();
        chance *= share(count(is_monotone), orders.recip());
        if is_even(&names) && (counts_from_zero || names.len() > 3 || names[0] >= 1800.0) {
            chance *= share(count(is_even), 0.01);
        }
    }
    let is_far = |(k, name): (usize, &f64)| {
        let column = || rows.iter().filter_map(|row| row.get(k).copied());
        let (low, high) =
            (column().fold(f64::INFINITY, f64::min), column().fold(f64::NEG_INFINITY, f64::max));
        *name < low - (high - low) || *name > high + (high - low)
    };
    let digits = |field: usize| first.cell(field).len();
    let are_codes = is_whole
        && fields.iter().all(|&field| digits(field) > 2 && digits(field) == digits(fields[0]));
    if (counts_from_zero || are_codes) && body.len() > 2 && names.iter().enumerate().all(is_far) {
        chance *= 0.001;
    }
    if let Some(field) = label {
        let style = |text: &str| {
            (text.contains(|c: char| c.is_ascii_digit()), text.starts_with(char::is_lowercase))
        };
        let alike = body.iter().filter(|row| style(row.cell(field)) == style(first.cell(field)));
        chance *= share(alike.count(), 0.02 / n);
    }
    chance
}

fn is_monotone(values: &[f64]) -> bool {
    values.is_sorted_by(|a, b| a < b) || values.is_sorted_by(|a, b| a > b)
}

fn is_even(values: &[f64]) -> bool {
    values.windows(3).all(|three| three[1] - three[0] == three[2] - three[1])
}

/// The width of a table with no header: its first row's, unless its rows grow as a triangle's do.
pub(super) fn width_without(rows: &[&Row]) -> usize {
    let is_triangle =
        rows.len() > 2 && rows.is_sorted_by(|a, b| a.cells.len() + 1 == b.cells.len());
    rows[if is_triangle { rows.len() - 1 } else { 0 }].cells.len()
}
