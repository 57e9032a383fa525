//! Delimited text. Its first rows settle the layout, and the rest is parsed in parallel blocks.

mod blocks;
mod layout;
mod records;
mod rows;

use std::io::Read;

use rayon::prelude::*;

use self::blocks::Blocks;
use self::layout::Layout;
use crate::{Column, Error, ReadOptions, Result, Selection, Table};

pub(crate) struct TextBody<'a> {
    blocks: Blocks<'a>,
    layout: Layout,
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
        Ok((columns, Self { blocks, layout }))
    }

    pub(crate) fn has_header(&self) -> bool {
        self.layout.has_header
    }

    /// The next few blocks of rows, or `None` at the end.
    pub(crate) fn next_parts(
        &mut self,
        columns: &[Column],
        selection: &Selection,
    ) -> Result<Option<Vec<Table<'static>>>> {
        let blocks = self.blocks.by_ref().take(16).collect::<Result<Vec<_>>>()?;
        let parse = |block| rows::parse(block, &self.layout, columns, selection);
        // Collected in order first, so that the error reported is the file's first.
        let parts: Vec<_> = if blocks.len() > 1 {
            blocks.par_iter().map(parse).collect()
        } else {
            blocks.iter().map(parse).collect()
        };
        (!parts.is_empty()).then(|| parts.into_iter().collect()).transpose()
    }
}
