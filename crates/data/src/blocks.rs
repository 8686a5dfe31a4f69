//! A text file as blocks of whole rows, which threads can parse apart.

use std::fmt::Display;
use std::io::Read;
use std::ops::ControlFlow;

use statlearn_core::{Data, Error, ErrorKind, Features, Monitor, Progress, Result};

use crate::limits;
use crate::source::Source;

/// With its fields' positions, a block fits in the second-level cache.
const BLOCK_BYTES: usize = 1 << 19;

/// The blocks that are in memory at once. Errors can depend on it, so it is not the thread count.
const BLOCKS_IN_A_BATCH: usize = 16;

/// The last block has at least this much of the file, so that it holds any notes below the table.
const TAIL_BYTES: usize = 1 << 16;

pub(crate) type Callback<'a> = &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync);

pub(crate) fn monitor(callback: Callback<'_>) -> Monitor<'_> {
    Data::unlabeled(Features::column::<f64>(&[])).progress(callback).monitor()
}

pub(crate) fn parse_error(line: usize, cause: impl Display) -> Error {
    Error::new(ErrorKind::Parse, format!("line {line}: {cause}"))
}

pub(crate) fn count_lines(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

pub(crate) fn end_of_last_line(bytes: &[u8]) -> usize {
    memchr::memrchr(b'\n', bytes).map_or(0, |at| at + 1)
}

/// Whole rows, whose lines all end in a line feed.
pub(crate) struct Block {
    pub bytes: Vec<u8>,
    /// Counted from 1.
    pub first_line: usize,
    pub is_last: bool,
}

impl Block {
    /// The block as text. If it is none, the error ends with the `remedy`.
    pub fn text(&self, remedy: &str) -> Result<&str> {
        let (at, cause) = match (std::str::from_utf8(&self.bytes), memchr::memchr(0, &self.bytes)) {
            (Ok(text), None) => return Ok(text),
            (Err(error), _) => (error.valid_up_to(), "this is not UTF-8 text;"),
            (_, Some(zero)) => (zero, "it has a NUL byte, which text cannot hold; remove that, or"),
        };
        let line = self.first_line + count_lines(&self.bytes[..at]);
        Err(parse_error(line, format!("{cause} {remedy}")))
    }
}

pub(crate) struct Blocks<'a> {
    source: Box<dyn Read + 'a>,
    /// What has been read, and not yet handed out.
    pending: Vec<u8>,
    /// The buffers of blocks that are done with, since fresh memory is slow to touch.
    spare: Vec<Vec<u8>>,
    is_exhausted: bool,
    next_line: usize,
    bytes_read: usize,
    pub total_bytes: Option<usize>,
    monitor: Monitor<'a>,
}

impl<'a> Blocks<'a> {
    /// A byte-order mark overrides the encoding, which is otherwise UTF-8.
    pub fn new(
        source: Source<'a>,
        encoding: Option<&'static encoding_rs::Encoding>,
        monitor: Monitor<'a>,
    ) -> Self {
        // Naming UTF-8 would replace invalid bytes, where they should be an error.
        let text = encoding_rs_io::DecodeReaderBytesBuilder::new()
            .encoding(encoding.filter(|&encoding| encoding != encoding_rs::UTF_8))
            .utf8_passthru(true)
            .bom_override(true)
            .strip_bom(true)
            .build(source.bytes);
        Self {
            source: Box::new(text),
            pending: Vec::new(),
            spare: Vec::new(),
            is_exhausted: false,
            next_line: 1,
            bytes_read: 0,
            total_bytes: source.length,
            monitor,
        }
    }

    fn fill(&mut self, length: usize) -> Result<()> {
        let before = self.pending.len();
        let wanted = length.saturating_sub(before);
        if self.is_exhausted || wanted == 0 {
            return Ok(());
        }
        self.pending.reserve(wanted);
        let outcome = self.source.by_ref().take(wanted as u64).read_to_end(&mut self.pending);
        let count = outcome.map_err(|cause| {
            let failure =
                |cause| Error::new(ErrorKind::Io, format!("cannot read the file: {cause}"));
            cause.downcast::<Error>().unwrap_or_else(failure)
        })?;
        self.is_exhausted = count < wanted;
        self.bytes_read += count;
        if self.is_exhausted && self.pending.last().is_some_and(|&byte| byte != b'\n') {
            self.pending.push(b'\n');
        }
        replace_lone_returns(&mut self.pending[before.saturating_sub(1)..]);
        let done = self.bytes_read.min(self.total_bytes.unwrap_or(usize::MAX));
        self.monitor.step("byte", done, self.total_bytes)
    }

    fn row_too_long(&self) -> Error {
        let line = self.next_line;
        let message =
            format!("line {line}: a row passes the limit of 64 MiB; is a quote left open?");
        Error::new(ErrorKind::TooLarge, message)
    }

    /// A copy of the first few dozen lines or more, which stay unread.
    pub fn peek(&mut self) -> Result<Block> {
        const LEAST_LINES: usize = 24;
        let mut length = BLOCK_BYTES / 4;
        self.fill(length)?;
        while !self.is_exhausted
            && count_lines(&self.pending) < LEAST_LINES
            && length < limits::ROW_BYTES
        {
            length *= 2;
            self.fill(length)?;
        }
        let end = end_of_last_line(&self.pending);
        if end == 0 && !self.is_exhausted {
            return Err(self.row_too_long());
        }
        let bytes = self.pending[..end].to_vec();
        Ok(Block { bytes, first_line: self.next_line, is_last: self.is_exhausted })
    }

    /// Passes over everything before a line.
    pub fn skip_to(&mut self, line: usize) -> Result<()> {
        while self.next_line < line && !(self.is_exhausted && self.pending.is_empty()) {
            self.fill(BLOCK_BYTES)?;
            let last_end = memchr::memchr_iter(b'\n', &self.pending).nth(line - self.next_line - 1);
            let length = last_end.map_or(self.pending.len(), |end| end + 1);
            self.next_line += count_lines(&self.pending[..length]);
            self.pending.drain(..length);
        }
        Ok(())
    }

    /// The next few blocks; none at the end of the file. `end_of_rows` gives the length of the whole
    /// rows at the start of some bytes.
    pub fn next_batch(&mut self, end_of_rows: impl Fn(&[u8]) -> usize) -> Result<Vec<Block>> {
        let blocks = std::iter::from_fn(|| self.next(&end_of_rows).transpose());
        blocks.take(BLOCKS_IN_A_BATCH).collect()
    }

    pub fn recycle(&mut self, batch: Vec<Block>) {
        self.spare.extend(batch.into_iter().map(|block| block.bytes));
    }

    fn next(&mut self, end_of_rows: impl Fn(&[u8]) -> usize) -> Result<Option<Block>> {
        let mut length = BLOCK_BYTES;
        let end = loop {
            self.fill(length + TAIL_BYTES)?;
            if self.is_exhausted && self.pending.len() <= length + TAIL_BYTES {
                break self.pending.len();
            }
            match end_of_rows(&self.pending[..length]) {
                0 if length >= limits::ROW_BYTES => return Err(self.row_too_long()),
                0 => length *= 2,
                end => break end,
            }
        };
        let mut rest = self.spare.pop().unwrap_or_default();
        rest.clear();
        rest.extend_from_slice(&self.pending[end..]);
        self.pending.truncate(end);
        let is_last = rest.is_empty();
        let bytes = std::mem::replace(&mut self.pending, rest);
        let first_line = self.next_line;
        self.next_line += count_lines(&bytes);
        Ok((end > 0).then_some(Block { bytes, first_line, is_last }))
    }
}

/// A carriage return on its own ends a line too.
fn replace_lone_returns(bytes: &mut [u8]) {
    let is_lone = |&at: &usize| bytes.get(at + 1).is_some_and(|&next| next != b'\n');
    let lone: Vec<usize> = memchr::memchr_iter(b'\r', bytes).filter(is_lone).collect();
    lone.into_iter().for_each(|at| bytes[at] = b'\n');
}
