//! From bytes to cells, or to typed columns. The first bytes say which kind of file it is.

mod array;
mod parquet;
mod phylip;
mod rows;
mod text;
mod workbook;

use std::io::{Cursor, Read};

pub(crate) use self::rows::Parser;
use self::text::{Blocks, Text};
use crate::cell::{Layout, Row, SAMPLE_ROWS};
use crate::format::Format;
use crate::frame::Typed;
use crate::infer;
use crate::reading::Reading;
use crate::{Column, Error, Frame, ReadOptions, Result, Selection, Table};

type Bytes<'a> = Box<dyn Read + Send + 'a>;

/// The rows of an opened table, still to be read.
pub(crate) enum Body<'a> {
    Text(Text<'a>, Layout),
    Workbook(Vec<Row>, Layout),
    Typed(Typed<'a>),
}

/// Reads as far as it takes to know the columns.
pub(crate) fn open<'a>(
    bytes: Bytes<'a>,
    options: &ReadOptions,
    reading: &mut Reading,
) -> Result<(Vec<Column>, Body<'a>)> {
    let (mut magic, mut bytes) = sniff(bytes)?;
    if magic.starts_with(b"\x1f\x8b") {
        (magic, bytes) = sniff(Box::new(flate2::read::MultiGzDecoder::new(bytes)))?;
    }
    reading.format = match magic[..] {
        [b'P', b'K', 3, 4, ..] | [0xd0, 0xcf, 0x11, 0xe0, ..] => Format::Workbook,
        [b'P', b'A', b'R', b'1', 0x15, ..] => Format::Parquet,
        [0x93, b'N', b'U', b'M', b'P', b'Y'] => Format::Npy,
        _ => Format::Text,
    };
    options.require_use(reading.format)?;
    let frame = match reading.format {
        Format::Npy => array::read(bytes)?,
        Format::Parquet => parquet::read(whole(bytes)?, reading)?,
        Format::Workbook => {
            let rows = workbook::read(&whole(bytes)?, options, reading)?;
            let sample = &rows[..rows.len().min(SAMPLE_ROWS)];
            let (columns, layout) = infer::layout(sample, None, options, reading)?;
            return Ok((columns, Body::Workbook(rows, layout)));
        }
        _ => {
            let mut blocks = Blocks::decode(bytes, options, reading)?;
            let is_unsaid = options.delimiter.is_none() && options.header.is_none();
            match infer::layouts::phylip_objects(&blocks.peek()?.text).filter(|_| is_unsaid) {
                Some(objects) => {
                    reading.format = Format::Phylip;
                    options.require_use(Format::Phylip)?;
                    phylip::read(blocks, objects)?
                }
                None => {
                    let (columns, text, layout) = Text::open(blocks, options, reading)?;
                    return Ok((columns, Body::Text(text, layout)));
                }
            }
        }
    };
    of_frame(frame, options, reading)
}

pub(crate) fn of_frame<'a>(
    frame: Frame<'a>,
    options: &ReadOptions,
    reading: &mut Reading,
) -> Result<(Vec<Column>, Body<'a>)> {
    Typed::new(frame, options, reading).map(|(columns, typed)| (columns, Body::Typed(typed)))
}

impl<'a> Body<'a> {
    /// Hands the rows to `take` in order, in parts that have only values, texts, lines and times.
    pub(crate) fn read<E: From<Error>>(
        self,
        columns: &[Column],
        selection: &Selection,
        options: &ReadOptions,
        reading: &mut Reading,
        mut take: impl FnMut(Table<'a>) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let known = reading.clone();
        let parser = |layout| Parser::new(layout, columns, selection, options, &known);
        match self {
            Self::Typed(typed) => take(typed.select(columns, selection, options)?),
            Self::Text(mut text, layout) => {
                let parser = parser(layout);
                let mut joiner = rows::Joiner::new(&parser);
                text.read_parts(&parser, |part| joiner.pass(part, &mut take))?;
                joiner.finish(reading);
                Ok(())
            }
            Self::Workbook(rows, layout) => {
                let parser = parser(layout);
                let mut part = parser.part(1);
                rows.iter().try_for_each(|row| parser.take(&mut part, row.line, row));
                let mut joiner = rows::Joiner::new(&parser);
                joiner.pass(part, &mut take)?;
                joiner.finish(reading);
                Ok(())
            }
        }
    }
}

/// The first bytes, and the reader as if they had not been read.
fn sniff(mut reader: Bytes) -> Result<(Vec<u8>, Bytes)> {
    let mut magic = Vec::new();
    reader.by_ref().take(6).read_to_end(&mut magic)?;
    Ok((magic.clone(), Box::new(Cursor::new(magic).chain(reader))))
}

/// All the bytes, for a format that is read from its end.
fn whole(mut reader: Bytes) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    loop {
        let step = bytes.len().max(1 << 20);
        cairnstat_linalg_core::ensure_memory(step as u128, "the rest of the file")?;
        bytes.reserve_exact(step);
        if reader.by_ref().take(step as u64).read_to_end(&mut bytes)? < step {
            return Ok(bytes);
        }
    }
}
