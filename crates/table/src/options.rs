//! Answers to what a file leaves ambiguous.

/// The character between a number's whole part and its fraction.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Decimal {
    /// `1,234.5`
    Point,
    /// `1.234,5`
    Comma,
}

/// Yes or no.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Answer {
    /// Yes.
    Yes,
    /// No.
    No,
}

/// How to read a file. Whatever is left as `None` is worked out from its first rows.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The character between cells.
    pub delimiter: Option<u8>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Whether the first row, after any title, names the columns.
    pub header: Option<Answer>,
    /// Lines to pass over at the top.
    pub skip: Option<usize>,
    /// The encoding, by its name on the web, such as `euc-kr`.
    pub encoding: Option<String>,
    /// A workbook's sheet, by name.
    pub sheet: Option<String>,
    /// The spelling of dates, as for `strptime`, such as `%d/%m/%Y`.
    pub date_format: Option<String>,
}
