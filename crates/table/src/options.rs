//! What the user says of a table: its layout, and answers to what it leaves ambiguous.

use crate::Error;
use crate::Result;
use crate::format::Format;

cairnstat_linalg_core::choice! {
    /// The character between a number's whole part and its fraction.
    #[non_exhaustive]
    pub enum Decimal {
        /// `1,234.5`
        Point,
        /// `1.234,5`
        Comma,
    }
}

cairnstat_linalg_core::choice! {
    /// Yes or no.
    pub enum Answer {
        /// Yes.
        Yes,
        /// No.
        No,
    }
}

cairnstat_linalg_core::choice! {
    /// What a double quote at the start of a cell means.
    #[non_exhaustive]
    pub enum Quote {
        /// The cell runs to the closing quote, over delimiters and lines.
        Double,
        /// Nothing: it is part of the text.
        None,
    }
}

cairnstat_linalg_core::choice! {
    /// What to make of categories that differ only by letter case.
    #[non_exhaustive]
    pub enum LetterCase {
        /// They differ, as the genotypes AA and aa do.
        Keep,
        /// They are the same, as Male and male are.
        Ignore,
    }
}

cairnstat_linalg_core::choice! {
    /// What a cell is that a long table does not list.
    #[non_exhaustive]
    pub enum Absent {
        /// 0, as for counts.
        Zero,
        /// Missing, as for prices.
        Missing,
    }
}

/// A column of categories that have an order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ordered {
    /// Its name.
    pub column: String,
    /// Its categories, lowest first.
    pub levels: Vec<String>,
}

/// How to read a table. What is left unsaid is inferred, and what is said is never overridden.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ReadOptions {
    /// The character between cells.
    pub delimiter: Option<u8>,
    /// What a double quote means.
    pub quote: Option<Quote>,
    /// The decimal mark.
    pub decimal: Option<Decimal>,
    /// Whether the first row, after any title, names the columns.
    pub header: Option<Answer>,
    /// Lines to pass over at the top.
    pub skip: Option<usize>,
    /// The most rows of data to read. All of them are data, whatever their labels.
    pub rows: Option<usize>,
    /// The encoding, such as `cp949` or `latin-1`.
    pub encoding: Option<String>,
    /// A workbook's sheet, by name.
    pub sheet: Option<String>,
    /// The spelling of dates, as for `strptime`, such as `%d/%m/%Y`; or `none` to keep the rows' order.
    pub date_format: Option<String>,
    /// What stands for a missing value, such as `-99.99`.
    pub na: Vec<String>,
    /// What to make of categories that differ only by letter case.
    pub letter_case: Option<LetterCase>,
    /// Columns of ordered categories, which are read as their levels' numbers.
    pub ordered: Vec<Ordered>,
    /// Under stacked headers, the field to take, such as `Open`.
    pub field: Option<String>,
    /// For a table with a row for each cell, the columns that give its row, its column and its value.
    pub long: Vec<String>,
    /// What a cell is that such a table does not list.
    pub absent: Option<Absent>,
    /// Whether the objects are the columns, and the variables the rows.
    pub transpose: bool,
}

impl ReadOptions {
    /// Fails if an option was given that means nothing for a table in this `format`.
    pub(crate) fn require_use(&self, format: Format) -> Result<()> {
        let is_text = format == Format::Text;
        let has_cells = is_text || format == Format::Workbook;
        for (option, is_given, applies) in [
            ("delimiter", self.delimiter.is_some(), is_text),
            ("quote", self.quote.is_some(), is_text),
            ("encoding", self.encoding.is_some(), is_text || format == Format::Phylip),
            ("decimal", self.decimal.is_some(), has_cells),
            ("header", self.header.is_some(), has_cells),
            ("skip", self.skip.is_some(), has_cells || format == Format::Phylip),
            ("sheet", self.sheet.is_some(), format == Format::Workbook),
        ] {
            if is_given && !applies {
                return Err(Error::option(
                    option,
                    format!("it does not apply to {}", format.noun()),
                )
                .mend("leave it out"));
            }
        }
        if !matches!(self.long.len(), 0 | 3) {
            return Err(Error::option("long", "it takes three columns")
                .mend("name those of the row, the column and the value"));
        }
        if self.absent.is_some() && self.long.is_empty() {
            return Err(Error::option("absent", "it does not apply, because there is no `long`")
                .mend("leave it out"));
        }
        Ok(())
    }

    /// The spelling of dates, if one was given.
    pub(crate) fn spelling(&self) -> Option<&str> {
        self.date_format.as_deref().filter(|_| !self.has_no_dates())
    }

    pub(crate) fn has_no_dates(&self) -> bool {
        self.date_format.as_ref().is_some_and(|format| format.eq_ignore_ascii_case("none"))
    }

    /// Whether the user said that `text` is a missing value.
    pub(crate) fn is_na(&self, text: &str) -> bool {
        self.na.iter().any(|na| na == text)
    }

    /// The numbers that stand for a missing value.
    pub(crate) fn na_numbers(&self) -> Vec<f64> {
        self.na.iter().filter_map(|na| na.replace(',', ".").parse().ok()).collect()
    }
}
