//! The rows of a block, with their line numbers.

use csv::ByteRecord;

use super::blocks::Block;
use crate::cell::Typed;
use crate::source::rows::Record;

pub(super) struct Records<'a> {
    block: &'a Block,
    reader: csv::Reader<&'a [u8]>,
    delimiter: Option<u8>,
    record: ByteRecord,
}

impl<'a> Records<'a> {
    pub(super) fn new(block: &'a Block, delimiter: Option<u8>) -> Self {
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .quoting(block.has_quoting)
            // No text has a NUL, so that splits nothing.
            .delimiter(delimiter.unwrap_or(0))
            .from_reader(&block.text[..]);
        Self { block, reader, delimiter, record: ByteRecord::new() }
    }

    /// The next row that is not blank, and the line on which it ends.
    pub(super) fn next(&mut self) -> Option<(u64, &ByteRecord)> {
        // A flexible reader of memory has nothing to fail on.
        while self.reader.read_byte_record(&mut self.record).ok()? {
            if self.record.as_slice().trim_ascii().is_empty() {
                continue;
            }
            // Columns lined up with spaces have any number between them.
            if self.delimiter == Some(b' ') {
                self.record = self.record.iter().filter(|cell| !cell.is_empty()).collect();
            }
            let end = self.reader.position();
            let past_newline = self.block.text[..end.byte() as usize].ends_with(b"\n");
            return Some((
                self.block.first_line + end.line() - 1 - u64::from(past_newline),
                &self.record,
            ));
        }
        None
    }
}

impl Record for ByteRecord {
    fn len(&self) -> usize {
        self.len()
    }

    fn bytes(&self, field: usize) -> &[u8] {
        self.get(field).unwrap_or_default()
    }

    fn typed(&self, _: usize) -> Typed {
        Typed::Text
    }

    fn text(&self, field: usize) -> Option<&str> {
        str::from_utf8(self.bytes(field)).ok().map(trimmed)
    }
}

/// A cell without the spaces around it, or the quotes that those kept the parser from seeing.
pub(super) fn trimmed(cell: &str) -> &str {
    let bare = cell.trim();
    let inner = bare.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|_| cell.starts_with(' ')).unwrap_or(bare)
}
