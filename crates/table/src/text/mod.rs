//! Delimited text. Its first rows settle the layout, and the rest is parsed in parallel blocks.

mod blocks;
mod layout;
mod plain;
mod records;
mod rows;

use std::io::Read;

use rayon::prelude::*;

use self::blocks::{Block, Blocks};
use self::layout::Layout;
use crate::{Column, Error, ReadOptions, Result, Selection, Table};

pub(crate) struct TextBody<'a> {
    blocks: Blocks<'a>,
    layout: Layout,
    /// Blocks that were read while the ones before them were parsed.
    ahead: Option<Result<Vec<Block>>>,
}

pub(crate) fn no_rows() -> Error {
    Error("there are no rows of data; supply at least one".into())
}

impl<'a> TextBody<'a> {
    pub(crate) fn open(
        bytes: Box<dyn Read + Send + 'a>,
        options: &ReadOptions,
        notes: &mut Vec<String>,
    ) -> Result<(Vec<Column>, Self)> {
        let mut blocks = Blocks::decode(bytes, options.encoding.as_deref())?;
        blocks.skip_lines(options.skip.unwrap_or(0))?;
        let (columns, layout) = layout::detect(blocks.peek()?, options, notes)?;
        Ok((columns, Self { blocks, layout, ahead: None }))
    }

    pub(crate) fn has_header(&self) -> bool {
        self.layout.has_header
    }

    /// Hands the rows to `take` in order, a few blocks at a time, while the next are parsed.
    pub(crate) fn read_parts<E: From<Error>>(
        &mut self,
        columns: &[Column],
        selection: &Selection,
        mut take: impl FnMut(Vec<Table<'a>>) -> std::result::Result<(), E>,
    ) -> std::result::Result<(), E> {
        let mut next = self.next_parts(columns, selection);
        while let Some(parts) = std::mem::replace(&mut next, Ok(None))? {
            if parts.len() > 1 {
                rayon::in_place_scope(|scope| {
                    scope.spawn(|_| next = self.next_parts(columns, selection));
                    take(parts)
                })?;
            } else {
                take(parts)?;
                next = self.next_parts(columns, selection);
            }
        }
        Ok(())
    }

    /// The next few blocks of rows, or `None` at the end.
    fn next_parts(
        &mut self,
        columns: &[Column],
        selection: &Selection,
    ) -> Result<Option<Vec<Table<'static>>>> {
        let mut read = || self.blocks.by_ref().take(8).collect::<Result<Vec<_>>>();
        let blocks = self.ahead.take().unwrap_or_else(&mut read)?;
        let parse = |block| match plain::parse(block, &self.layout, selection) {
            Some(table) => Ok(table),
            None => rows::parse(block, &self.layout, columns, selection),
        };
        // Collected in order first, so that the error reported is the file's first.
        let parts: Vec<_>;
        if blocks.len() > 1 {
            (self.ahead, parts) = rayon::join(
                || Some(read()),
                || blocks.par_iter().with_max_len(1).map(parse).collect(),
            );
        } else {
            parts = blocks.iter().map(parse).collect();
        }
        (!parts.is_empty()).then(|| parts.into_iter().collect()).transpose()
    }
}
