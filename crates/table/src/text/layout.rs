//! Working out a file's delimiter, title, header, columns and decimal mark from its first rows.

use super::blocks::Block;
use super::records::{Records, trimmed};
use crate::error::{quoted, refuse};
use crate::sheet::is_label_header;
use crate::{Answer, Column, Decimal, Kind, ReadOptions, Result, cell, dates};

/// Rows looked at; fewer if they are wide.
const SAMPLE_ROWS: usize = 300;
const SAMPLE_CELLS: usize = 30_000;
/// The header is among this many rows at the top.
const MOST_TITLE_ROWS: usize = 30;

/// A byte that no text has, for files of one column.
const NO_DELIMITER: u8 = 0;

pub(super) struct Layout {
    pub(super) delimiter: u8,
    pub(super) decimal: Decimal,
    pub(super) has_header: bool,
    pub(super) first_data_line: u64,
    /// Each column's position in a row, and the positions of the empty columns among them.
    pub(super) fields: Vec<usize>,
    pub(super) blank_fields: Vec<usize>,
}

struct Row {
    line: u64,
    cells: Vec<String>,
}

impl Row {
    fn cell(&self, field: usize) -> &str {
        self.cells.get(field).map_or("", String::as_str)
    }

    fn filled(&self) -> impl Iterator<Item = &str> {
        self.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty())
    }
}

pub(super) fn detect(
    block: &Block,
    options: &ReadOptions,
    notes: &mut Vec<String>,
) -> Result<(Vec<Column>, Layout)> {
    if block.text.contains(&0) {
        refuse!(
            "the input is not a text table; save it as CSV, or give --encoding if it is UTF-16"
        );
    }
    let delimiter = options.delimiter.unwrap_or_else(|| delimiter(block, options));
    let rows = sample(block, delimiter);
    let start = if options.skip.is_some() { 0 } else { title_rows(&rows) };
    let Some((first, later)) = rows[start..].split_first() else { return Err(super::no_rows()) };
    if start > 0 {
        notes.push(format!("the title above line {} was passed over", first.line));
    }
    let has_header = options
        .header
        .map_or_else(|| is_header(first, later), |answer| Ok(answer == Answer::Yes))?;
    let data = &rows[start + usize::from(has_header)..];
    let mut header = if has_header { first.cells.clone() } else { Vec::new() };
    // R leaves out the header of the row names.
    if has_header
        && !data.is_empty()
        && data
            .iter()
            .all(|row| row.cells.len() == header.len() + 1 && !row.cell(header.len()).is_empty())
    {
        header.insert(0, String::new());
    }
    let width = if has_header { header.len() } else { headerless_width(data) };
    let is_named = |field: usize| header.get(field).is_some_and(|name| !name.is_empty());
    let is_used =
        |&field: &usize| is_named(field) || data.iter().any(|row| !row.cell(field).is_empty());
    let (fields, blank_fields): (Vec<usize>, Vec<usize>) = (0..width).partition(is_used);
    let column = |(j, &field): (usize, &usize)| Column {
        name: if is_named(field) { header[field].clone() } else { (j + 1).to_string() },
        kind: kind(header.get(field).map_or("", String::as_str), data, field),
        unnamed: has_header && !is_named(field),
    };
    let columns: Vec<Column> = fields.iter().enumerate().map(column).collect();
    let numeric = fields.iter().zip(&columns).filter(|(_, column)| column.kind == Kind::Numbers);
    let cells =
        numeric.flat_map(|(&field, _)| data.iter().map(move |row| (row.line, row.cell(field))));
    let decimal = options.decimal.map_or_else(|| decimal_mark(cells, delimiter), Ok)?;
    let first_data_line = first.line + u64::from(has_header);
    Ok((columns, Layout { delimiter, decimal, has_header, first_data_line, fields, blank_fields }))
}

/// The first delimiter that cuts values out of most rows. Rarer ones come first, since commas and
/// spaces also occur inside numbers and labels.
fn delimiter(block: &Block, options: &ReadOptions) -> u8 {
    let most = |rows: &[Row], holds: &dyn Fn(&Row) -> bool| {
        // The later half is past any title.
        let later = &rows[rows.len() / 2..];
        2 * later.iter().filter(|row| holds(row)).count() >= later.len().max(1)
    };
    let present =
        b"\t;|, ".iter().filter(|&&delimiter| memchr::memchr(delimiter, &block.text).is_some());
    let mut splitting = present
        .map(|&delimiter| (delimiter, sample(block, delimiter)))
        .filter(|(_, rows)| most(rows, &|row| row.cells.len() > 1));
    let Some((delimiter, _)) = splitting
        .clone()
        .find(|(_, rows)| most(rows, &|row| row.filled().any(is_value)))
        .or_else(|| splitting.next())
    else {
        return NO_DELIMITER;
    };
    // Under a header of one cell, 1,5 is one number.
    let lines = sample(block, NO_DELIMITER);
    let header = lines.iter().take_while(|line| !cell::is_number(line.cell(0))).last();
    let is_one_column = header.map_or(options.decimal == Some(Decimal::Comma), |header| {
        !header.cell(0).contains(char::from(delimiter))
    });
    if is_one_column && most(&lines, &|line| cell::is_number(line.cell(0))) {
        NO_DELIMITER
    } else {
        delimiter
    }
}

fn is_value(cell: &str) -> bool {
    cell::is_number(cell) || cell::boolean(cell).is_some()
}

fn sample(block: &Block, delimiter: u8) -> Vec<Row> {
    let (mut records, mut rows, mut cells) = (Records::new(block, delimiter), Vec::new(), 0);
    while let Some((line, record)) = records.next() {
        let row = Row {
            line,
            cells: record
                .iter()
                .map(|cell| trimmed(&String::from_utf8_lossy(cell)).to_owned())
                .collect(),
        };
        cells += row.cells.len();
        rows.extend((row.filled().count() > 0).then_some(row));
        if rows.len() == SAMPLE_ROWS || (cells > SAMPLE_CELLS && rows.len() > MOST_TITLE_ROWS) {
            break;
        }
    }
    rows
}

/// The number of rows above the header or, without one, above the data.
fn title_rows(rows: &[Row]) -> usize {
    let mut widths: Vec<usize> = rows.iter().map(|row| row.filled().count()).collect();
    widths.sort_unstable();
    let width = widths.get(widths.len() * 3 / 4).copied().unwrap_or(0);
    if width == 1 {
        let is_words = |row: &&Row| {
            !row.filled().all(|cell| {
                cell::starts_like_number(cell) || cell::is_missing(cell) || is_value(cell)
            })
        };
        return rows.iter().take_while(is_words).count().saturating_sub(1) % rows.len().max(1);
    }
    let top = &rows[..rows.len().min(MOST_TITLE_ROWS)];
    let is_wide = |row: &Row| row.filled().count() >= (width - 1).max(2);
    let is_comment = |row: &Row| row.cell(0).starts_with("# ");
    let first_data = top
        .iter()
        .position(|row| is_wide(row) && !is_comment(row) && row.filled().skip(1).any(is_value))
        .unwrap_or(0);
    // The header is the row of words right above the data, and anything narrower above that is a title.
    match top[..first_data].iter().rposition(|row| is_wide(row) && !is_comment(row)) {
        Some(header)
            if top[..header]
                .iter()
                .all(|row| row.filled().count() <= top[header].filled().count()) =>
        {
            let equally_wide = |row: &&Row| {
                row.filled().count() == top[header].filled().count()
                    && !is_comment(row)
                    && width > 2
            };
            header - top[..header].iter().rev().take_while(equally_wide).count()
        }
        _ => {
            let is_lone_text = |row: &&Row| {
                is_comment(row)
                    || (row.filled().count() == 1
                        && !row.cell(0).is_empty()
                        && !is_value(row.cell(0)))
            };
            top.iter().take_while(is_lone_text).count().min(rows.len().saturating_sub(1))
        }
    }
}

fn is_header(first: &Row, later: &[Row]) -> Result<bool> {
    let shift = usize::from(later.iter().all(|row| {
        row.cells.len() == first.cells.len() + 1 && !row.cell(first.cells.len()).is_empty()
    }));
    let holds_values = |field: usize| {
        later.is_empty() || matches!(kind("", later, field + shift), Kind::Numbers | Kind::Booleans)
    };
    let above_values: Vec<&str> = (0..first.cells.len())
        .filter(|&field| holds_values(field))
        .map(|field| first.cell(field))
        .collect();
    let has_booleans = (0..first.cells.len()).any(|field| kind("", later, field) == Kind::Booleans);
    let is_value = |cell: &str| {
        cell::is_number(cell)
            || cell::is_missing(cell)
            || (has_booleans && cell::boolean(cell).is_some())
    };
    let words: Vec<&str> = above_values.iter().copied().filter(|cell| !is_value(cell)).collect();
    let numbers: Vec<&str> =
        above_values.iter().copied().filter(|cell| cell::is_number(cell)).collect();
    if above_values.is_empty()
        || (!words.is_empty() && numbers.is_empty() && !words.iter().all(|word| is_mistyped(word)))
    {
        return Ok(true);
    }
    // Columns can be named by numbers: years, or the labels of a matrix's rows.
    let years = numbers.len() > 1
        && numbers.is_sorted_by(|a, b| a < b)
        && numbers.iter().all(|year| ("1800".."2200").contains(year) && year.len() == 4);
    let label_cell = first.filled().next().unwrap_or_default();
    let is_matrix = first.cells.len() > 2
        && later.iter().take(20).all(|row| first.cells[1..].contains(&row.cells[0]));
    let counts_up = numbers.len() > 1
        && [0, 1]
            .iter()
            .any(|from| numbers.iter().zip(*from..).all(|(name, k)| *name == k.to_string()));
    if is_label_header(label_cell)
        || (first.cell(0).is_empty() && (counts_up || years || is_matrix))
        || (!cell::is_number(label_cell) && (years || (is_matrix && !later.is_empty())))
    {
        return Ok(true);
    }
    match words.first() {
        None => Ok(false),
        Some(_) if words.len() > numbers.len() && !numbers.is_empty() => Ok(true),
        Some(word) => refuse!(
            "line {}: {} is not a number, so this may be a header or a mistyped row; correct it, or give --header yes",
            first.line,
            quoted(word)
        ),
    }
}

/// Digits with a slip among them, such as `1.5.2` or `3O`, as against a name such as `10y`.
fn is_mistyped(cell: &str) -> bool {
    cell::starts_like_number(cell)
        && cell.chars().all(|c| !c.is_alphabetic() || "OolI".contains(c))
        && !dates::is_date(cell)
}

/// The first row's width, unless the rows grow one by one as a lower triangle's do.
fn headerless_width(rows: &[Row]) -> usize {
    let is_triangle =
        rows.len() > 2 && rows.is_sorted_by(|a, b| a.cells.len() + 1 == b.cells.len());
    rows[if is_triangle { rows.len() - 1 } else { 0 }].cells.len()
}

/// What most cells of a column are, so that one mistyped cell does not change its kind.
fn kind(header: &str, rows: &[Row], field: usize) -> Kind {
    let cells: Vec<&str> =
        rows.iter().map(|row| row.cell(field)).filter(|cell| !cell::is_missing(cell)).collect();
    let most = |is: &dyn Fn(&str) -> bool, among: &[&str]| {
        2 * among.iter().filter(|cell| is(cell)).count() >= among.len()
    };
    let is_binary = |cell: &str| cell::boolean(cell).is_some() || cell == "0" || cell == "1";
    let is_padded = |cell: &&str| {
        cell.len() > 1 && cell.starts_with('0') && cell.bytes().all(|byte| byte.is_ascii_digit())
    };
    let answers = cells.iter().filter(|cell| is_binary(cell)).count();
    if ["date", "datetime", "timestamp"].iter().any(|name| name.eq_ignore_ascii_case(header)) {
        Kind::Dates
    } else if cells.iter().any(|cell| cell::boolean(cell).is_some())
        && 4 * answers > 3 * cells.len()
    {
        Kind::Booleans
    } else if field == 0 && cells.iter().any(is_padded) {
        Kind::Text
    } else if most(&cell::is_number, &cells) {
        Kind::Numbers
    } else if most(&dates::is_date, &cells[..cells.len().min(9)]) {
        Kind::Dates
    } else if field > 0 && most(&cell::starts_like_number, &cells) {
        // Amounts with units are refused cell by cell, and not passed over as text.
        Kind::Numbers
    } else {
        Kind::Text
    }
}

/// The mark that most numbers can only be read with.
fn decimal_mark<'a>(cells: impl Iterator<Item = (u64, &'a str)>, delimiter: u8) -> Result<Decimal> {
    let (mut points, mut commas, mut doubtful) = (0, 0, None);
    for (line, text) in cells.filter(|(_, text)| text.contains(['.', ','])) {
        match (cell::number(text, Decimal::Point), cell::number(text, Decimal::Comma)) {
            (Some(_), None) => points += 1,
            (None, Some(_)) => commas += 1,
            // Files with commas between cells, and most others, write 1.234 for a fraction.
            (Some(_), Some(_))
                if delimiter != b',' && (delimiter == b';' || text.contains(',')) =>
            {
                doubtful = doubtful.or(Some((line, text)))
            }
            _ => {}
        }
    }
    match doubtful {
        Some((line, text)) if points + commas == 0 => refuse!(
            "line {line}: {} may have a decimal mark or a thousands separator; give --decimal point or --decimal comma",
            quoted(text)
        ),
        _ => Ok(if commas > points { Decimal::Comma } else { Decimal::Point }),
    }
}
