//! The one step that infers. Each rule is on the manual's page "Reading tables", under the heading
//! that its file is named for, and is written nowhere else.
//!
//! A rule takes a reading on evidence. Where two are likely, it refuses and names the option that
//! settles it. What the user has said is never asked again.

pub(crate) mod categories;
pub(crate) mod columns;
pub(crate) mod dates;
pub(crate) mod delimiter;
mod header;
mod labels;
pub(crate) mod layouts;
pub(crate) mod margins;
mod names;
pub(crate) mod sheets;
pub(crate) mod totals;

use crate::cell::{Layout, Row};
use crate::error::no_rows;
use crate::reading::Reading;
use crate::{Column, Decimal, Kind, ReadOptions, Result};

/// The columns and layout of a table whose first rows are `sample`.
pub(crate) fn layout(
    sample: &[Row],
    delimiter: Option<u8>,
    options: &ReadOptions,
    reading: &mut Reading,
) -> Result<(Vec<Column>, Layout)> {
    let has_comments = margins::has_comments(sample);
    let (comments, rows): (Vec<&Row>, Vec<&Row>) =
        sample.iter().partition(|row| has_comments && margins::is_comment(row));
    let start = if options.skip.is_some() { 0 } else { margins::title_rows(&rows) };
    let (title, rows) = rows.split_at(start);
    let first = rows.first().ok_or_else(no_rows)?;
    let above: Vec<&Row> = comments.into_iter().filter(|row| row.line < first.line).collect();
    let body = margins::without_footer(rows);
    let header = header::find(body, above.last().copied(), options)?;
    let data = &body[header.rows..];

    let is_above_header = |line: &u64| Some(*line) != header.commented_line;
    let lines =
        |rows: &[&Row]| Vec::from_iter(rows.iter().map(|row| row.line).filter(is_above_header));
    reading.pass_over(&lines(title), "title");
    reading.pass_over(&lines(&above), "comment");
    reading.header = !header.names.is_empty();

    let width = if reading.header { header.names.len() } else { header::width_without(data) };
    let name = |field: usize| header.names.get(field).filter(|name| !name.is_empty());
    let is_used = |&field: &usize| {
        name(field).is_some() || data.iter().any(|row| !row.cell(field).is_empty())
    };
    let (mut fields, blank_fields): (Vec<usize>, Vec<usize>) = (0..width).partition(is_used);
    let width = fields.last().map_or(0, |last| last + 1);
    let column = |(j, &field): (usize, &usize)| {
        let cells = data.iter().map(|row| row.cell(field)).filter(|cell| !options.is_na(cell));
        let title = name(field).cloned().unwrap_or_else(|| (j + 1).to_string());
        let mut column = columns::judge(title, j == 0, cells, reading.encoding.as_deref());
        column.unnamed |= reading.header && name(field).is_none();
        column
    };
    let mut columns: Vec<Column> = fields.iter().enumerate().map(column).collect();
    let is_numeric = |j: &usize| columns[*j].kind == Kind::Numbers;
    let numeric_fields: Vec<usize> =
        (0..fields.len()).filter(is_numeric).map(|j| fields[j]).collect();

    let upper = |&field: &usize| header.upper.get(field).cloned().unwrap_or_default();
    let upper: Vec<String> = fields.iter().take(header.upper.len()).map(upper).collect();
    layouts::unstack(&mut columns, &mut fields, &upper, options, reading)?;
    let decimal = match options.decimal {
        None => columns::decimal_mark(data, &numeric_fields, delimiter),
        given => given,
    };
    reading.decimal = Some(decimal.unwrap_or(Decimal::Point));
    let first_data_line = body[..header.rows].last().map_or(first.line, |row| row.line + 1);
    let layout = Layout {
        decimal,
        first_data_line,
        fields,
        blank_fields,
        width,
        numeric_fields,
        has_comments,
    };
    Ok((columns, layout))
}
