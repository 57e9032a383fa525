//! The rows of a block, with their line numbers.

use csv::ByteRecord;

use super::blocks::Block;

pub(super) struct Records<'a> {
    block: &'a Block,
    reader: csv::Reader<&'a [u8]>,
    delimiter: u8,
    record: ByteRecord,
}

impl<'a> Records<'a> {
    pub(super) fn new(block: &'a Block, delimiter: u8) -> Self {
        let reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(delimiter)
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
            if self.delimiter == b' ' {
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

/// A cell without the spaces around it, or the quotes that those kept the parser from seeing.
pub(super) fn trimmed(cell: &str) -> &str {
    let bare = cell.trim();
    let inner = bare.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|_| cell.starts_with(' ')).unwrap_or(bare)
}
