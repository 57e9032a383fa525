//! Titles, comments and footers: the lines around a table.

use std::collections::HashSet;

use super::dates;
use crate::cell::{self, Layout, Row};

/// The header is among this many rows at the top.
pub(crate) const MOST_TITLE_ROWS: usize = 60;

/// Whether `#` can start a comment. It cannot if most rows start with one, and have numbers.
pub(super) fn has_comments(sample: &[Row]) -> bool {
    let later = &sample[sample.len().saturating_sub(3)..];
    !later.iter().all(|row| row.cell(0).starts_with('#'))
}

/// A line that starts with `#` is a comment, unless that starts a label beside numbers, as in `#1,5`.
pub(crate) fn is_comment(row: &Row) -> bool {
    let Some(rest) = row.cell(0).strip_prefix('#') else { return false };
    let is_label = !rest.is_empty()
        && !rest.starts_with([' ', '#'])
        && (!cell::is_number(rest) || cell::is_whole(rest))
        && row.filled().skip(1).any(cell::is_number);
    !is_label && !cell::is_missing(row.cell(0)) && !is_spreadsheet_error(rest)
}

/// Such as `#DIV/0!` and `#NAME?`.
fn is_spreadsheet_error(rest: &str) -> bool {
    rest.ends_with(['!', '?']) && !rest.contains(|c: char| c.is_lowercase() || c == ' ')
}

/// Whether a row has names beyond its first cell, and no values.
pub(super) fn is_words(row: &Row) -> bool {
    let later = || row.filled().skip(usize::from(!row.cell(0).is_empty()));
    !later().any(cell::is_number)
        && later().any(|cell| !cell::is_missing(cell) && !cell::is_value(cell))
}

/// Whether two cells of `row` are the same.
pub(super) fn has_repeats(row: &Row) -> bool {
    HashSet::<&str>::from_iter(row.filled()).len() < row.filled().count()
}

/// The number of rows above the header or, without one, above the data.
pub(super) fn title_rows(rows: &[&Row]) -> usize {
    let count = |row: &Row| row.filled().count();
    let mut widths: Vec<usize> = rows.iter().map(|row| count(row)).collect();
    widths.sort_unstable();
    let width = widths.get(widths.len() * 3 / 4).copied().unwrap_or(0);
    let top = &rows[..rows.len().min(MOST_TITLE_ROWS)];
    if width == 1 && top.iter().all(|row| row.cells.len() == 1 || count(row) == 1) {
        let is_datum = |cell: &str| {
            cell::starts_like_number(cell) || cell::is_missing(cell) || cell::is_value(cell)
        };
        let words = rows.iter().take_while(|row| !row.filled().all(is_datum)).count();
        return if words == rows.len() { 0 } else { words.saturating_sub(1) };
    }
    let is_wide = |row: &Row| count(row) >= (width - 1).max(2);
    let has_values = |row: &&Row| is_wide(row) && row.filled().skip(1).any(cell::is_value);
    let first_data = top.iter().position(|row| has_values(row) && !is_words(row)).unwrap_or(0);
    // The header is the row of words right above the data, and anything narrower above that is a title.
    let header = top[..first_data].iter().rposition(|row| is_wide(row) && is_words(row));
    if let Some(header) =
        header.filter(|&at| top[..at].iter().all(|row| count(row) <= count(top[at]) + 1))
    {
        // A workbook writes a name above several columns once.
        let is_stacked = |row: &&&Row| {
            width > 2
                && ((is_wide(row) && count(row) + 1 >= count(top[header]))
                    || (has_repeats(top[header]) && is_words(row)))
        };
        let is_adjacent =
            |(row, gap): &(&&Row, u64)| is_stacked(row) && row.line + gap == top[header].line;
        return header - top[..header].iter().rev().zip(1..).take_while(is_adjacent).count();
    }
    let is_title = |row: &&&Row| {
        !row.cell(0).is_empty()
            && !row.filled().any(cell::is_value)
            && !dates::is_date(row.cell(0))
            && (count(row) == 1 || 2 * count(row) < width)
    };
    // The first row of a lower triangle is a label alone.
    let is_triangle = rows.len() > 2 && rows.iter().zip(1..).all(|(row, k)| count(row) == k);
    if is_triangle {
        0
    } else {
        top.iter().take_while(is_title).count().min(rows.len().saturating_sub(1))
    }
}

/// The first `rows` of a table, less any at their end that are plainly narrower and hold no numbers.
/// Those must not sway what the columns are taken to hold.
pub(super) fn without_footer<'a, 'r>(rows: &'a [&'r Row]) -> &'a [&'r Row] {
    let width = rows[0].filled().count();
    let is_remark = |pair: &&[&Row]| {
        let (row, follows_blank) = (pair[1], pair[1].line > pair[0].line + 1);
        !row.filled().any(cell::starts_like_number)
            && (row.filled().count() < width || follows_blank)
            && row.filled().next().is_some_and(|first| first.contains([' ', ':']))
    };
    let remarks = rows.windows(2).rev().take_while(is_remark).count();
    &rows[..(rows.len() - remarks).max(rows.len().min(2))]
}

/// Whether `row` is a footer if no data follow it. `is_set_off` says that a blank line or another
/// such row is above it.
pub(crate) fn may_be_footer(row: &Row, layout: &Layout, is_set_off: bool) -> bool {
    let first = row.filled().next().unwrap_or_default();
    let in_numbers = || layout.numeric_fields.iter().map(|&field| row.cell(field));
    let is_narrow = row.filled().count() < layout.fields.len().max(2);
    let is_datum = |cell: &str| {
        cell::starts_like_number(cell)
            || cell::is_number(cell)
            || (!cell.is_empty() && cell::is_missing(cell))
    };
    // A quote that is never closed makes one cell of all the rows after it.
    let holds_rows = |cell: &str| {
        let has_number =
            |line: &str| line.split([',', ';', '\t', '|']).skip(1).any(cell::is_number);
        cell.lines().skip(1).any(has_number)
    };
    if in_numbers().any(is_datum) || dates::is_date(first) || row.filled().any(holds_rows) {
        return false;
    }
    let is_prose = first.contains([' ', ':']);
    match layout.numeric_fields.is_empty() {
        true => {
            is_narrow
                && (is_set_off || is_prose)
                && (row.filled().count() == 1 || row.cells.len() < layout.width)
        }
        false => is_set_off || (is_narrow && is_prose),
    }
}
