//! Bytes in any encoding, as blocks of whole lines of UTF-8.

use std::io::{Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::error::{quoted, refuse};
use crate::{Error, Result};

const BLOCK: usize = 1 << 20;
/// A line of 10 million numbers is shorter than this.
const LONGEST_ROW: usize = 256 << 20;

pub(super) struct Block {
    pub(super) text: Vec<u8>,
    pub(super) first_line: u64,
}

pub(super) struct Blocks<'a> {
    reader: Box<dyn Read + Send + 'a>,
    /// What follows the last whole row read.
    rest: Vec<u8>,
    next_line: u64,
    peeked: Option<Block>,
}

impl<'a> Blocks<'a> {
    pub(super) fn decode(
        mut bytes: Box<dyn Read + Send + 'a>,
        label: Option<&str>,
    ) -> Result<Self> {
        let mut head = Vec::new();
        bytes.by_ref().take(BLOCK as u64).read_to_end(&mut head)?;
        let encoding = match label {
            Some(label) => Encoding::for_label(label.as_bytes()).ok_or_else(|| {
                Error(format!(
                    "--encoding: {} is unknown; use a name such as utf-8, windows-1252 or euc-kr",
                    quoted(label)
                ))
            })?,
            None => {
                let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
                detector.feed(&head, head.len() < BLOCK);
                detector.guess(None, Utf8Detection::Allow)
            }
        };
        // UTF-8 passes through unchecked, so that a bad byte is an error at its cell and not a silent U+FFFD.
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(Some(encoding).filter(|&encoding| encoding != encoding_rs::UTF_8));
        let reader = decoder
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(Cursor::new(head).chain(bytes));
        Ok(Self { reader: Box::new(reader), rest: Vec::new(), next_line: 1, peeked: None })
    }

    /// The next block, left in place.
    pub(super) fn peek(&mut self) -> Result<&Block> {
        self.peeked = self.next().transpose()?;
        self.peeked.as_ref().ok_or_else(super::no_rows)
    }

    pub(super) fn skip_lines(&mut self, count: usize) -> Result<()> {
        while count > 0
            && let Some(Block { text, first_line }) = self.next().transpose()?
        {
            if let Some(end) = memchr::memchr_iter(b'\n', &text).nth(count - first_line as usize) {
                self.peeked =
                    Some(Block { text: text[end + 1..].to_vec(), first_line: count as u64 + 1 });
                break;
            }
        }
        Ok(())
    }

    fn read_block(&mut self) -> Result<Option<Block>> {
        let mut text = std::mem::take(&mut self.rest);
        let end = loop {
            let (start, wanted) = (text.len(), BLOCK.max(text.len()));
            text.reserve(wanted);
            let finished =
                self.reader.by_ref().take(wanted as u64).read_to_end(&mut text)? < wanted;
            end_lines_with_newlines(&mut text[start.saturating_sub(1)..]);
            if let Some(end) = if finished { Some(text.len()) } else { last_row_end(&text) } {
                break end;
            }
            if text.len() > LONGEST_ROW {
                refuse!(
                    "line {}: the row is over 256 MB long; check that this is a table, and that its quotes are closed",
                    self.next_line
                );
            }
        };
        self.rest = text.split_off(end);
        let first_line = self.next_line;
        self.next_line += memchr::memchr_iter(b'\n', &text).count() as u64;
        Ok((!text.is_empty()).then_some(Block { text, first_line }))
    }
}

impl Iterator for Blocks<'_> {
    type Item = Result<Block>;

    fn next(&mut self) -> Option<Result<Block>> {
        self.peeked.take().map(Ok).or_else(|| self.read_block().transpose())
    }
}

/// Turns a carriage return that ends a line by itself into a newline, so that lines can be counted.
fn end_lines_with_newlines(text: &mut [u8]) {
    let is_alone = |&at: &usize| text.get(at + 1).is_some_and(|&next| next != b'\n');
    let alone: Vec<usize> = memchr::memchr_iter(b'\r', text).filter(is_alone).collect();
    alone.into_iter().for_each(|at| text[at] = b'\n');
}

/// The end of the last line that is not inside quotes.
fn last_row_end(text: &[u8]) -> Option<usize> {
    let mut quotes = memchr::memchr_iter(b'"', text).count();
    memchr::memrchr2_iter(b'\n', b'"', text).find_map(|at| {
        quotes -= usize::from(text[at] == b'"');
        (text[at] == b'\n' && quotes.is_multiple_of(2)).then_some(at + 1)
    })
}
