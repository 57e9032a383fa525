//! Bytes in any encoding, as blocks of whole lines of UTF-8.

use std::io::{Cursor, Read};

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use crate::Error;
use crate::error::{no_rows, quoted};
use crate::reading::Reading;
use crate::{Quote, ReadOptions, Result};

/// The encoding and the layout are judged by the first block, of this size.
const HEAD: usize = 1 << 20;
/// Later ones are small enough to be parsed from the cache that they were read into.
const BLOCK: usize = 1 << 18;
/// A line of 10 million numbers is shorter than this.
const LONGEST_ROW: usize = 256 << 20;

pub(in crate::source) struct Block {
    pub(in crate::source) text: Vec<u8>,
    pub(in crate::source) first_line: u64,
    pub(super) has_quoting: bool,
}

pub(in crate::source) struct Blocks<'a> {
    reader: Box<dyn Read + Send + 'a>,
    /// What follows the last whole row read.
    rest: Vec<u8>,
    /// The buffers of blocks that have been parsed. New ones would cost a page fault for each 4 KB.
    spare: Vec<Vec<u8>>,
    next_line: u64,
    peeked: Option<Block>,
    has_quoting: bool,
    has_layout: bool,
}

impl<'a> Blocks<'a> {
    /// Decodes `bytes`, and passes over the lines that `options` skip.
    pub(in crate::source) fn decode(
        mut bytes: Box<dyn Read + Send + 'a>,
        options: &ReadOptions,
        reading: &mut Reading,
    ) -> Result<Self> {
        let mut head = Vec::new();
        bytes.by_ref().take(HEAD as u64).read_to_end(&mut head)?;
        let marked = Encoding::for_bom(&head).map(|(encoding, _)| encoding);
        let encoding = match (&options.encoding, marked) {
            (Some(name), _) => named(name, marked)?,
            (None, Some(marked)) => marked,
            (None, None) => {
                let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
                detector.feed(&head, head.len() < HEAD);
                detector.guess(None, Utf8Detection::Allow)
            }
        };
        reading.encoding = Some(encoding.name().into());
        // UTF-8 passes through unchecked, so that a bad byte is an error at its cell and not a silent U+FFFD.
        let mut decoder = DecodeReaderBytesBuilder::new();
        decoder.encoding(Some(encoding).filter(|&encoding| encoding != encoding_rs::UTF_8));
        let reader = decoder
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(Cursor::new(head).chain(bytes));
        let has_quoting = options.quote != Some(Quote::None);
        let mut blocks = Self {
            reader: Box::new(reader),
            rest: Vec::new(),
            spare: Vec::new(),
            next_line: 1,
            peeked: None,
            has_quoting,
            has_layout: false,
        };
        blocks.skip_lines(options.skip.unwrap_or(0)).map(|()| blocks)
    }

    /// The next block, left in place.
    pub(in crate::source) fn peek(&mut self) -> Result<&Block> {
        self.peeked = self.next().transpose()?;
        self.has_layout = true;
        self.peeked.as_ref().ok_or_else(no_rows)
    }

    pub(super) fn recycle(&mut self, blocks: Vec<Block>) {
        self.spare.extend(blocks.into_iter().map(|block| block.text));
    }

    fn skip_lines(&mut self, count: usize) -> Result<()> {
        while count > 0
            && let Some(Block { text, first_line, has_quoting }) = self.next().transpose()?
        {
            if let Some(end) = memchr::memchr_iter(b'\n', &text).nth(count - first_line as usize) {
                self.peeked = Some(Block {
                    text: text[end + 1..].to_vec(),
                    first_line: count as u64 + 1,
                    has_quoting,
                });
                break;
            }
        }
        Ok(())
    }

    fn read_block(&mut self) -> Result<Option<Block>> {
        let mut text = self.spare.pop().unwrap_or_default();
        text.clear();
        text.append(&mut self.rest);
        let end = loop {
            let start = text.len();
            let wanted = start.max(if self.has_layout { BLOCK } else { HEAD });
            text.reserve(wanted);
            let finished =
                self.reader.by_ref().take(wanted as u64).read_to_end(&mut text)? < wanted;
            end_lines_with_newlines(&mut text[start.saturating_sub(1)..]);
            if let Some(end) =
                if finished { Some(text.len()) } else { last_row_end(&text, self.has_quoting) }
            {
                break end;
            }
            if text.len() > LONGEST_ROW {
                let problem = Error::new("the row is over 256 MB long")
                    .at(format!("line {}", self.next_line));
                return Err(if text.contains(&b'"') {
                    problem.way("quote", ["none"])
                } else {
                    problem.mend("check that this is a table")
                });
            }
        };
        self.rest.extend(text.drain(end..));
        let first_line = self.next_line;
        self.next_line += memchr::memchr_iter(b'\n', &text).count() as u64;
        Ok((!text.is_empty()).then_some(Block { text, first_line, has_quoting: self.has_quoting }))
    }
}

impl Iterator for Blocks<'_> {
    type Item = Result<Block>;

    fn next(&mut self) -> Option<Result<Block>> {
        self.peeked.take().map(Ok).or_else(|| self.read_block().transpose())
    }
}

/// The encoding that the web, Python or Windows calls `name`. It must agree with any byte-order mark.
fn named(name: &str, marked: Option<&'static Encoding>) -> Result<&'static Encoding> {
    let spelling = name.to_lowercase().replace('_', "-");
    let label = match spelling.as_str() {
        "utf-8-sig" | "utf8-sig" | "utf-8-bom" | "cp65001" => "utf-8",
        "utf-16" | "utf16" => {
            marked.filter(|mark| *mark != encoding_rs::UTF_8).map_or("utf-16le", Encoding::name)
        }
        "utf-16-le" => "utf-16le",
        "utf-16-be" => "utf-16be",
        "cp949" | "ms949" | "uhc" | "euckr" => "euc-kr",
        "cp932" | "shiftjis" => "shift_jis",
        "cp936" => "gbk",
        "cp950" => "big5",
        "cp874" => "windows-874",
        "mac-roman" | "macroman" => "macintosh",
        other => other,
    };
    let find = |label: &str| Encoding::for_label_no_replacement(label.as_bytes());
    let Some(encoding) = find(label).or_else(|| find(&label.replace('-', ""))) else {
        return Err(Error::option("encoding", format!("{} is unknown", quoted(name)))
            .mend("use a name such as utf-8, latin-1 or cp949"));
    };
    match marked.filter(|&marked| marked != encoding) {
        Some(marked) => {
            Err(Error::option("encoding", format!("the file marks itself as {}", marked.name()))
                .mend("leave it out"))
        }
        None => Ok(encoding),
    }
}

/// Turns a carriage return that ends a line by itself into a newline, so that lines can be counted.
fn end_lines_with_newlines(text: &mut [u8]) {
    let is_alone = |&at: &usize| text.get(at + 1).is_some_and(|&next| next != b'\n');
    let alone: Vec<usize> = memchr::memchr_iter(b'\r', text).filter(is_alone).collect();
    alone.into_iter().for_each(|at| text[at] = b'\n');
}

/// The end of the last line that is not inside quotes.
fn last_row_end(text: &[u8], has_quoting: bool) -> Option<usize> {
    if !has_quoting {
        return memchr::memrchr(b'\n', text).map(|at| at + 1);
    }
    let mut quotes = memchr::memchr_iter(b'"', text).count();
    memchr::memrchr2_iter(b'\n', b'"', text).find_map(|at| {
        quotes -= usize::from(text[at] == b'"');
        (text[at] == b'\n' && quotes.is_multiple_of(2)).then_some(at + 1)
    })
}
