//! Numbers and labels as text.

use unicode_width::UnicodeWidthChar;

/// `value` to so many significant digits, without trailing zeros, and with an exponent only if it
/// is very large or small.
pub fn significant(value: f64, digits: usize) -> String {
    let scientific = format!("{value:.*e}", digits.saturating_sub(1));
    let rounded = scientific.parse::<f64>().unwrap_or(value) + 0.0;
    if rounded == 0.0 || (1e-5..1e15).contains(&rounded.abs()) {
        rounded.to_string()
    } else {
        format!("{rounded:e}")
    }
}

/// A generous guess at the width of `text`, since the reader's font is not known.
pub(crate) fn width(text: &str, size: f64) -> f64 {
    let ems = |c: char| match c {
        'i' | 'j' | 'l' | 'I' | '.' | ',' | ':' | ';' | '\'' | '|' | ' ' => 0.3,
        'f' | 'r' | 't' | '(' | ')' | '-' => 0.38,
        'm' | 'w' | 'M' | 'W' | '%' | '@' => 0.92,
        'A'..='Z' | '&' => 0.72,
        _ => [0.0, 0.59, 1.0][c.width().unwrap_or(1).min(2)],
    };
    size * text.chars().map(ems).sum::<f64>()
}

/// `text`, cut short with an ellipsis if it is wider than `most`.
pub(crate) fn shortened(text: &str, size: f64, most: f64) -> String {
    if width(text, size) <= most {
        return text.into();
    }
    let mut used = size;
    let fits = |c: &char| {
        used += width(c.encode_utf8(&mut [0; 4]), size);
        used <= most
    };
    text.chars().take_while(fits).chain(['…']).collect()
}

/// `text` as the content of an XML or HTML element. Characters that XML forbids become spaces.
pub(crate) fn escaped(text: &str) -> String {
    html_escape::encode_text(
        &text.replace(|c: char| c.is_control() || c == '\u{fffe}' || c == '\u{ffff}', " "),
    )
    .into()
}
