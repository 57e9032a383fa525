//! What the text of one cell means.

use crate::Decimal;

const MISSING: [&str; 14] = [
    "", "na", "n/a", "#n/a", "<na>", "n.a.", "nan", "null", "none", "missing", "-", "\u{2013}",
    ".", "?",
];
const CURRENCIES: [char; 6] = ['$', '€', '£', '¥', '₩', '₹'];

pub(crate) fn is_missing(cell: &str) -> bool {
    // Bloomberg adds a reason, as in `#N/A Field Not Applicable`.
    MISSING.iter().any(|spelling| spelling.eq_ignore_ascii_case(cell)) || cell.starts_with("#N/A ")
}

/// Digits alone, with perhaps a minus sign.
pub(crate) fn is_whole(cell: &str) -> bool {
    let digits = cell.strip_prefix('-').unwrap_or(cell);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}

/// A code such as `005930`, whose zeros no amount would have.
pub(crate) fn is_padded(cell: &str) -> bool {
    cell.len() > 1 && cell.starts_with('0') && is_whole(cell)
}

/// A number, or yes or no.
pub(crate) fn is_value(cell: &str) -> bool {
    is_number(cell) || boolean(cell).is_some()
}

/// 1 for yes or true, and 0 for no or false.
pub(crate) fn boolean(cell: &str) -> Option<f64> {
    let is = |words: [&str; 4]| words.iter().any(|word| word.eq_ignore_ascii_case(cell));
    is(["yes", "true", "y", "t"]).then_some(1.0).or(is(["no", "false", "n", "f"]).then_some(0.0))
}

/// Whether a cell was meant as a number, even if it is mistyped or has a unit.
pub(crate) fn starts_like_number(cell: &str) -> bool {
    let is_prefix = |c: char| "+-\u{2212}(.,<>~ ".contains(c) || CURRENCIES.contains(&c);
    cell.trim_start_matches(is_prefix).starts_with(|c: char| c.is_ascii_digit())
}

/// A number with nothing but digits, a sign, a decimal mark and an exponent: the fast, usual case.
#[inline]
pub(crate) fn plain_number(cell: &[u8], decimal: Decimal) -> Option<f64> {
    if decimal == Decimal::Point {
        return fast_float2::parse(cell).ok();
    }
    let mut swapped = [0; 40];
    let swapped = swapped.get_mut(..cell.len())?;
    for (to, &byte) in swapped.iter_mut().zip(cell) {
        *to = match byte {
            b',' => b'.',
            b'.' => return None,
            other => other,
        };
    }
    fast_float2::parse(swapped).ok()
}

/// A number as spreadsheets show it: with groups of thousands, a currency or percent sign, or
/// parentheses for a negative.
pub(crate) fn number(cell: &str, decimal: Decimal) -> Option<f64> {
    if let Some(value) = plain_number(cell.as_bytes(), decimal) {
        return Some(value);
    }
    let bare =
        |text| str::trim_matches(text, |c: char| c.is_whitespace() || CURRENCIES.contains(&c));
    let cell = bare(cell);
    let negated = cell
        .strip_prefix('(')
        .and_then(|inner| inner.strip_suffix(')'))
        .or(cell.strip_prefix(['-', '\u{2212}']));
    let (sign, cell) =
        negated.map_or((1.0, cell.strip_prefix('+').unwrap_or(cell)), |rest| (-1.0, rest));
    let (exponent, cell) =
        bare(cell).strip_suffix('%').map_or(("", bare(cell)), |rest| ("e-2", bare(rest)));

    let (mark, grouping) = if decimal == Decimal::Point { ('.', ',') } else { (',', '.') };
    let (whole, fraction) = cell.split_once(mark).unwrap_or((cell, ""));
    let groups: Vec<&str> =
        whole.split([grouping, ' ', '\u{a0}', '\u{202f}', '\'', '\u{2019}']).collect();
    if let [first, middle @ .., last] = &groups[..] {
        // Groups of two before the last are the Indian style.
        let well_grouped = (1..=3).contains(&first.len())
            && last.len() == 3
            && middle.iter().all(|group| (2..=3).contains(&group.len()));
        if !well_grouped || first.starts_with('0') {
            return None;
        }
    }
    if !groups.iter().all(|group| group.bytes().all(|byte| byte.is_ascii_digit())) {
        return None;
    }
    // Parsing the exponent rounds once, where dividing by 100 would round twice.
    let text = format!("{}.{}{exponent}", groups.concat(), fraction.replace('\u{2212}', "-"));
    text.parse::<f64>().ok().map(|value| sign * value)
}

/// The number under either decimal mark, for a rough look at it.
pub(crate) fn any_number(cell: &str) -> Option<f64> {
    let either = || number(cell, Decimal::Point).or_else(|| number(cell, Decimal::Comma));
    (!is_missing(cell)).then(either).flatten()
}

pub(crate) fn is_number(cell: &str) -> bool {
    any_number(cell).is_some()
}

/// A cell of a row that has not been parsed yet.
#[derive(Clone, Debug, Default)]
pub(crate) struct Raw {
    pub(crate) text: String,
    pub(crate) value: Typed,
}

/// What a workbook knows a cell to be.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Typed {
    /// Text, which may spell anything.
    #[default]
    Text,
    Number(f64),
    /// In nanoseconds since 1970.
    Date(i128),
    /// A formula without its result.
    Uncalculated,
}

/// A row that is not blank, and the line on which it ends.
#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub(crate) line: u64,
    pub(crate) cells: Vec<Raw>,
}

impl Row {
    pub(crate) fn cell(&self, field: usize) -> &str {
        self.cells.get(field).map_or("", |cell| &cell.text)
    }

    pub(crate) fn filled(&self) -> impl Iterator<Item = &str> + Clone {
        self.cells.iter().map(|cell| cell.text.as_str()).filter(|cell| !cell.is_empty())
    }
}

/// The rows that are looked at; fewer if they are wide.
pub(crate) const SAMPLE_ROWS: usize = 300;

/// Where the table lies among the cells, and how its numbers are spelled.
#[derive(Debug)]
pub(crate) struct Layout {
    /// `None` if no number in the sample showed it.
    pub(crate) decimal: Option<Decimal>,
    pub(crate) first_data_line: u64,
    /// Each column's position in a row, and the positions that must be empty.
    pub(crate) fields: Vec<usize>,
    pub(crate) blank_fields: Vec<usize>,
    /// The cells in a row, up to the last that is not always empty.
    pub(crate) width: usize,
    /// The positions that hold numbers.
    pub(crate) numeric_fields: Vec<usize>,
    /// Whether `#` starts a comment, and not most of the labels.
    pub(crate) has_comments: bool,
}
