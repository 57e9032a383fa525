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

/// The number that `text` starts with, and its length.
#[inline(always)]
fn number(text: &[u8]) -> Option<(f64, usize)> {
    short_decimal(text).or_else(|| fast_float2::parse_partial(text).ok())
}

/// Clinger's (1990) exact case, for up to 7 digits before a point and 15 after it. It takes an eighth
/// off the time of a large file, since it does not branch on a sign or on each digit.
#[inline(always)]
fn short_decimal(text: &[u8]) -> Option<(f64, usize)> {
    const TENS: [u64; 16] = {
        let mut tens = [1; 16];
        let mut k = 1;
        while k < 16 {
            tens[k] = 10 * tens[k - 1];
            k += 1;
        }
        tens
    };
    let text: &[u8; 32] = text.first_chunk()?;
    let signs = usize::from(text[0] == b'-');
    let (whole, whole_digits) = leading_digits(&text[signs..]);
    let point = signs + whole_digits;
    if !(1..8).contains(&whole_digits) || text[point] != b'.' {
        return None;
    }
    let (mut fraction, mut places) = leading_digits(&text[point + 1..]);
    if places == 8 {
        let (more, count) = leading_digits(&text[point + 9..]);
        fraction = fraction * TENS[count] + more;
        places += count;
    }
    let (length, scale) = (point + 1 + places, *TENS.get(places)?);
    let digits = whole.checked_mul(scale).filter(|&scaled| scaled < 1 << 53)? + fraction;
    if digits > 1 << 53 || matches!(text[length], b'e' | b'E') {
        return None;
    }
    let magnitude = digits as i64 as f64 / scale as i64 as f64;
    Some((f64::from_bits(magnitude.to_bits() | (signs as u64) << 63), length))
}

/// The value of the digits, up to 8, that `text` starts with, and their count. It must have 8 bytes.
#[inline(always)]
fn leading_digits(text: &[u8]) -> (u64, usize) {
    const EACH_BYTE: u64 = u64::MAX / 255;
    let bytes = u64::from_le_bytes(*text.first_chunk().expect("8 bytes")) ^ (0x30 * EACH_BYTE);
    let above_nine = (bytes.wrapping_add(0x76 * EACH_BYTE) | bytes) & (0x80 * EACH_BYTE);
    let count = above_nine.trailing_zeros() / 8;
    // The first digit is the lowest byte, so the shift gives leading zeros. Neighbours are then joined.
    let ones = bytes.unbounded_shl(64 - 8 * count);
    let twos = (ones * 10 + (ones >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (twos * 100 + (twos >> 16)) & 0x0000_ffff_0000_ffff;
    (fours.wrapping_mul(10_000).wrapping_add(fours >> 32) & 0xffff_ffff, count as usize)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn short_decimals_are_those_of_the_library() {
        let digits = "900719925474099312345678";
        let mut taken = 0;
        for (whole, places) in (0..10).flat_map(|whole| (0..18).map(move |places| (whole, places)))
        {
            for (sign, from, end) in
                [("", 0, ","), ("-", 1, "\n"), ("-", 6, "\u{e9}"), ("", 4, "e-3")]
            {
                let cycled =
                    String::from_iter(digits.chars().cycle().skip(from).take(whole + places));
                let text = format!("{sign}{}.{}{end}{:32}", &cycled[..whole], &cycled[whole..], "");
                if let Some((value, length)) = short_decimal(text.as_bytes()) {
                    let (wanted, wanted_length): (f64, _) =
                        fast_float2::parse_partial(&text).unwrap();
                    assert_eq!(
                        (value.to_bits(), length),
                        (wanted.to_bits(), wanted_length),
                        "{text}"
                    );
                    taken += 1;
                }
            }
        }
        assert!(taken > 250, "{taken}");
    }
}
