//! Parsing the rows of one block.

use super::blocks::Block;
use super::layout::Layout;
use super::records::{Records, trimmed};
use crate::error::{quoted, refuse};
use crate::{Column, Error, Kind, Result, Selection, Table, cell};

pub(super) fn parse(
    block: &Block,
    layout: &Layout,
    columns: &[Column],
    selection: &Selection,
) -> Result<Table<'static>> {
    let (mut values, mut lines) = (Vec::new(), Vec::new());
    let text_columns: Vec<usize> = selection.text_columns().collect();
    let mut texts = vec![Vec::new(); text_columns.len()];
    let needed = layout.fields[layout.fields.len() - 1] + 1;
    let mut records = Records::new(block, layout.delimiter);
    while let Some((line, record)) = records.next() {
        if line < layout.first_data_line {
            continue;
        }
        let is_filled =
            |field: usize| record.get(field).is_some_and(|cell| !cell.trim_ascii().is_empty());
        let has_extra =
            (needed..record.len()).chain(layout.blank_fields.iter().copied()).any(is_filled);
        if has_extra || (record.len() < needed && !selection.short_rows) {
            let found = record.len()
                - layout
                    .blank_fields
                    .iter()
                    .filter(|&&field| field < record.len() && !is_filled(field))
                    .count();
            refuse!(
                "line {line} has {found} cell{} where the table has {} columns; correct or remove the line, or check --delimiter",
                if found == 1 { "" } else { "s" },
                columns.len()
            );
        }
        let bytes = |j: usize| record.get(layout.fields[j]).unwrap_or_default();
        let fault = |j: usize, problem: String| {
            Error(format!("line {line}, column {}: {problem}", quoted(&columns[j].name)))
        };
        let text = |j: usize| {
            str::from_utf8(bytes(j))
                .map(trimmed)
                .map_err(|_| fault(j, "the text is not UTF-8; give --encoding".into()))
        };
        for &j in &selection.numbers {
            values.push(match cell::plain_number(bytes(j), layout.decimal) {
                Some(value) => value,
                None => other_number(text(j)?, layout, columns[j].kind)
                    .map_err(|problem| fault(j, problem))?,
            });
        }
        for (&j, texts) in text_columns.iter().zip(&mut texts) {
            texts.push(text(j)?.to_owned());
        }
        lines.push(line);
    }
    let labels = selection.labels.map(|_| texts.remove(0));
    Ok(Table { values: values.into(), labels, texts, lines, ..Table::default() })
}

#[cold]
fn other_number(text: &str, layout: &Layout, kind: Kind) -> std::result::Result<f64, String> {
    if cell::is_missing(text) {
        return Ok(f64::NAN);
    }
    let boolean = || cell::boolean(text).filter(|_| kind == Kind::Booleans);
    cell::number(text, layout.decimal).or_else(boolean).ok_or_else(|| match kind {
        _ if cell::is_number(text) => format!(
            "{} has another decimal mark than the rest; correct it, or give --decimal",
            quoted(text)
        ),
        Kind::Booleans => format!("{} is neither yes nor no; correct it", quoted(text)),
        _ => format!("{} is not a number; correct it, or leave the column out", quoted(text)),
    })
}
