//! Delimited text. Its first rows settle the layout, and the rest is parsed in parallel blocks.

mod blocks;
mod plain;
mod records;

use rayon::prelude::*;

use self::blocks::Block;
pub(super) use self::blocks::Blocks;
use self::records::Records;
use super::rows::{Parser, Part, Record};
use crate::cell::{Layout, Row, SAMPLE_ROWS};
use crate::infer::{self, margins};
use crate::reading::Reading;
use crate::{Column, Error, ReadOptions, Result};

pub(crate) struct Text<'a> {
    blocks: Blocks<'a>,
    /// Blocks that were read while the ones before them were parsed.
    ahead: Option<Result<Vec<Block>>>,
}

impl<'a> Text<'a> {
    pub(super) fn open(
        mut blocks: Blocks<'a>,
        options: &ReadOptions,
        reading: &mut Reading,
    ) -> Result<(Vec<Column>, Self, Layout)> {
        let block = blocks.peek()?;
        if block.text.contains(&0) {
            let error = Error::new("the input is not a table of text").mend("save it as CSV");
            let is_wide = block.text.iter().skip(1).step_by(2).take(4).all(|&byte| byte == 0);
            return Err(if is_wide { error.way("encoding", ["utf-16le"]) } else { error });
        }
        let sample = |delimiter| sample(block, delimiter, options.rows);
        let delimiter =
            options.delimiter.or_else(|| infer::delimiter::find(&block.text, sample, options));
        reading.delimiter = delimiter.map(char::from);
        let rows = sample(delimiter);
        if let Some(row) = rows
            .first()
            .filter(|row| rows.len() == 1 && row.filled().any(|cell| cell.contains('\n')))
        {
            return Err(Error::new("a quote is never closed")
                .at(format!("up to line {}", row.line))
                .way("quote", ["none"]));
        }
        let (columns, layout) = infer::layout(&rows, delimiter, options, reading)?;
        Ok((columns, Self { blocks, ahead: None }, layout))
    }

    /// Hands the parts to `take` in order, while the next are parsed, for as long as it wants more.
    pub(super) fn read_parts<E: From<Error>>(
        &mut self,
        parser: &Parser,
        mut take: impl FnMut(Part) -> std::result::Result<bool, E>,
    ) -> std::result::Result<(), E> {
        let mut take_all = |parts: Vec<Part>| {
            parts.into_iter().try_fold(true, |is_wanted, part| Ok::<_, E>(is_wanted && take(part)?))
        };
        let mut next = self.next_parts(parser);
        loop {
            let parts = std::mem::replace(&mut next, Ok(Vec::new()))?;
            let is_wanted = match parts.len() {
                0 => false,
                1 => take_all(parts).inspect(|_| next = self.next_parts(parser))?,
                _ => rayon::in_place_scope(|scope| {
                    scope.spawn(|_| next = self.next_parts(parser));
                    take_all(parts)
                })?,
            };
            if !is_wanted {
                return Ok(());
            }
        }
    }

    /// The next few blocks of rows, or none at the end.
    fn next_parts(&mut self, parser: &Parser) -> Result<Vec<Part>> {
        let mut read = || self.blocks.by_ref().take(8).collect::<Result<Vec<_>>>();
        let blocks = self.ahead.take().unwrap_or_else(&mut read)?;
        let parse = |block: &Block| match plain::parse(block, parser) {
            Some(table) => table.into(),
            None => {
                let mut part = parser.part(block.first_line);
                let mut records = Records::new(block, parser.delimiter());
                while records
                    .next()
                    .and_then(|(line, record)| parser.take(&mut part, line, record))
                    .is_some()
                {}
                part
            }
        };
        if blocks.len() < 2 {
            return Ok(blocks.iter().map(parse).collect());
        }
        let parts;
        (self.ahead, parts) =
            rayon::join(|| Some(read()), || blocks.par_iter().with_max_len(1).map(parse).collect());
        self.blocks.recycle(blocks);
        Ok(parts)
    }
}

/// The first rows that are not blank. With a limit on the `rows` of data, it stops at the first blank
/// line after that many, where another table may start.
fn sample(block: &Block, delimiter: Option<u8>, rows: Option<usize>) -> Vec<Row> {
    const SAMPLE_CELLS: usize = 30_000;
    let mut records = Records::new(block, delimiter);
    let mut sample: Vec<Row> = Vec::new();
    let mut cells = 0;
    while let Some((line, record)) = records.next() {
        let row = record.to_row(line);
        let follows_blank = sample.last().is_some_and(|last| last.line + 1 < line);
        let is_past = follows_blank
            && rows.is_some_and(|rows| {
                sample
                    .iter()
                    .filter(|row| row.cells.len() == sample[sample.len() - 1].cells.len())
                    .count()
                    > rows.max(2)
            });
        if is_past
            || sample.len() == SAMPLE_ROWS
            || (cells > SAMPLE_CELLS && sample.len() > margins::MOST_TITLE_ROWS)
        {
            break;
        }
        cells += row.cells.len();
        sample.extend((row.filled().count() > 0).then_some(row));
    }
    sample
}
