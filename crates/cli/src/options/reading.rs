//! The options of the reader, for the first table and for those that options name.

use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use cairnstat_analysis::SideTable;
use cairnstat_table::{Absent, Answer, Decimal, LetterCase, Ordered, Quote, ReadOptions};
use clap::{Args, Parser};

use super::choice::one_of;
use super::columns::ColumnArguments;

#[derive(Args)]
#[command(next_help_heading = "Layout")]
pub struct Reading {
    /// The objects are the columns, and the variables the rows; a directed table runs from column to row
    #[arg(long)]
    transpose: bool,
    /// The table has a row for each cell: these columns give its row, its column and its value
    #[arg(long, value_name = "ROW,COLUMN,VALUE", value_delimiter = ',')]
    long: Vec<String>,
    /// What a cell is that a long table does not list; by default zero for counts, and else missing
    #[arg(long, value_name = "MEANING", value_parser = one_of::<Absent>())]
    absent: Option<Absent>,
    /// Under stacked headers, the field to take; by default the adjusted close, or else the close
    #[arg(long, value_name = "NAME")]
    field: Option<String>,
    /// A column of categories that have an order, lowest first; may be given more than once
    #[arg(long, value_name = "COLUMN=LOW,HIGH", value_parser = ordered)]
    ordered: Vec<Ordered>,
    #[command(flatten)]
    doubts: Doubts,
}

#[derive(Args)]
#[command(next_help_heading = "Reading (needed only where a file is ambiguous)")]
struct Doubts {
    /// The character between cells, or `tab` or `space`
    #[arg(long, value_name = "CHARACTER", value_parser = delimiter)]
    delimiter: Option<u8>,
    /// Whether double quotes enclose cells, or are plain text
    #[arg(long, value_name = "KIND", value_parser = one_of::<Quote>())]
    quote: Option<Quote>,
    /// The decimal mark
    #[arg(long, value_name = "MARK", value_parser = one_of::<Decimal>())]
    decimal: Option<Decimal>,
    /// Whether the first row names the columns
    #[arg(long, value_name = "ANSWER", value_parser = one_of::<Answer>())]
    header: Option<Answer>,
    /// Lines to pass over at the top
    #[arg(long, value_name = "N")]
    skip: Option<usize>,
    /// Read only this many rows, all as data
    #[arg(long, value_name = "N")]
    rows: Option<usize>,
    /// The encoding, such as latin-1, cp949 or utf-8-sig
    #[arg(long, value_name = "NAME")]
    encoding: Option<String>,
    /// The sheet of a workbook
    #[arg(long, value_name = "NAME")]
    sheet: Option<String>,
    /// The spelling of dates, such as %d/%m/%Y; or `none` to keep the rows' order
    #[arg(long, value_name = "FORMAT")]
    date_format: Option<String>,
    /// What stands for a missing value, such as -99.99; may be given more than once
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    na: Vec<String>,
    /// Whether categories that differ only by letter case are kept apart
    #[arg(long, value_name = "CHOICE", value_parser = one_of::<LetterCase>())]
    letter_case: Option<LetterCase>,
}

fn delimiter(text: &str) -> Result<u8, &'static str> {
    match text.as_bytes() {
        b"tab" | b"\\t" => Ok(b'\t'),
        b"space" => Ok(b' '),
        &[byte] => Ok(byte),
        _ => Err("give one ASCII character, `tab` or `space`"),
    }
}

fn ordered(text: &str) -> Result<Ordered, &'static str> {
    let (column, levels) =
        text.split_once('=').ok_or("give a column and its levels, as in size=small,large")?;
    let levels = levels.split(',').map(|level| level.trim().into()).collect();
    Ok(Ordered { column: column.into(), levels })
}

impl Reading {
    pub fn options(&self) -> ReadOptions {
        let (mut options, doubts) = (ReadOptions::default(), &self.doubts);
        options.transpose = self.transpose;
        options.long.clone_from(&self.long);
        options.absent = self.absent;
        options.field.clone_from(&self.field);
        options.ordered.clone_from(&self.ordered);
        options.delimiter = doubts.delimiter;
        options.quote = doubts.quote;
        options.decimal = doubts.decimal;
        options.header = doubts.header;
        options.skip = doubts.skip;
        options.rows = doubts.rows;
        options.encoding.clone_from(&doubts.encoding);
        options.sheet.clone_from(&doubts.sheet);
        options.date_format.clone_from(&doubts.date_format);
        options.na.clone_from(&doubts.na);
        options.letter_case = doubts.letter_case;
        options
    }
}

#[derive(Args)]
#[command(next_help_heading = "Reading (needed only where a file is ambiguous)")]
pub struct Sides {
    /// A reading or column option for the table that another option names, as in
    /// metadata:header=yes; may be given more than once
    #[arg(long, value_name = "TABLE:OPTION=VALUE")]
    side: Vec<String>,
}

/// What can be said of a second table.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct Side {
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    columns: ColumnArguments,
}

impl Sides {
    /// The tables at the `paths`, which come with their options' names, each with what was said of it.
    pub fn tables<const N: usize>(
        &self,
        paths: [(&str, Option<&PathBuf>); N],
    ) -> Result<[Option<SideTable>; N]> {
        let mut words = [const { Vec::new() }; N];
        for entry in &self.side {
            let (table, option) = entry.split_once(':').unwrap_or_default();
            let Some(k) = paths.iter().position(|(name, path)| *name == table && path.is_some())
            else {
                let (example, _) =
                    paths.iter().find(|(_, path)| path.is_some()).unwrap_or(&paths[0]);
                bail!(
                    "--side: {entry} is for no table that was given; start it with the option that names one, as in {example}:header=yes"
                );
            };
            words[k].push(format!("--{option}"));
        }
        let mut tables = [const { None }; N];
        for (k, (name, path)) in paths.into_iter().enumerate() {
            let Some(path) = path else { continue };
            let side = Side::try_parse_from(&words[k]).map_err(|error| {
                let message = error.to_string();
                let first = message.lines().next().unwrap_or_default();
                anyhow!("--side {name}: {}; see --help", first.trim_start_matches("error: "))
            })?;
            let table = SideTable::File(path.clone());
            tables[k] = Some(table.with(side.reading.options(), side.columns.options()));
        }
        Ok(tables)
    }
}
