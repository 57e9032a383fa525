//! The usual block of a large file: no quotes, no gaps, and plain numbers, which are parsed where
//! they lie. Anything else, and so every error, is left to the parser of rows.

use super::blocks::Block;
use super::records::trimmed;
use crate::source::Parser;
use crate::{Decimal, Table};

pub(super) fn parse(block: &Block, parser: &Parser) -> Option<Table<'static>> {
    let Parser { layout, selection, columns, .. } = parser;
    let delimiter = parser.delimiter().unwrap_or(b',');
    let width = selection.numbers.len();
    let mut slots = vec![None; layout.width];
    for (slot, &j) in selection.numbers.iter().enumerate() {
        slots[layout.fields[j]] = Some(slot);
    }
    let is_plain = width > 0
        && slots.iter().flatten().count() == width
        && block.first_line >= layout.first_data_line
        && parser.plain_decimal() == Some(Decimal::Point)
        && selection.numbers.iter().all(|&j| columns[j].levels.is_none())
        && matches!(delimiter, b',' | b';' | b'\t' | b'|')
        && layout.blank_fields.is_empty()
        && memchr::memchr2(b'"', b'#', &block.text).is_none();
    let rows = memchr::memchr_iter(b'\n', &block.text).count();
    if !is_plain || rows * width > block.text.len() {
        return None;
    }
    let text_fields: Vec<usize> = parser.text_columns.iter().map(|&j| layout.fields[j]).collect();
    let mut texts = vec![Vec::new(); text_fields.len()];
    let mut values = vec![0.0; rows * width];
    let mut cells = vec![&[][..]; slots.len()];
    let mut rest = &block.text[..];
    for row in values.chunks_exact_mut(width) {
        for (field, (slot, cell)) in slots.iter().zip(&mut cells).enumerate() {
            let length;
            match *slot {
                Some(slot) => (row[slot], length) = number(rest)?,
                None => length = memchr::memchr3(delimiter, b'\r', b'\n', rest)?,
            }
            (*cell, rest) = rest.split_at(length);
            rest = match (rest, field + 1 == slots.len()) {
                ([next, rest @ ..], false) if *next == delimiter => rest,
                ([b'\n', rest @ ..] | [b'\r', b'\n', rest @ ..], true) => rest,
                _ => return None,
            };
        }
        for (&field, texts) in text_fields.iter().zip(&mut texts) {
            texts.push(trimmed(str::from_utf8(cells[field]).ok()?).to_owned());
        }
    }
    let lines = (block.first_line..).take(rows).collect();
    rest.is_empty().then(|| Table { values: values.into(), texts, lines, ..Table::default() })
}

/// The number that `text` starts with, and its length. The parser would branch on the sign, which
/// no processor can guess.
#[inline(always)]
fn number(text: &[u8]) -> Option<(f64, usize)> {
    let signs = usize::from(*text.first()? == b'-');
    let digits = text.get(signs..).filter(|digits| digits.first().is_some_and(u8::is_ascii_digit));
    let Some(digits) = digits else { return fast_float2::parse_partial(text).ok() };
    let (value, length): (f64, _) = fast_float2::parse_partial(digits).ok()?;
    Some((f64::from_bits(value.to_bits() | (signs as u64) << 63), signs + length))
}
