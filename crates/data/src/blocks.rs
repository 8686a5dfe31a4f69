//! A file as blocks of whole rows, which threads can parse apart.

use std::fmt::Display;
use std::io::Read;
use std::ops::ControlFlow;
use std::path::Path;

use statlearn_core::{Data, Error, ErrorKind, Features, Monitor, Progress, Result};
use statlearn_linalg_utils::parallel;

use crate::limits;

const BLOCK_BYTES: usize = 1 << 20;

pub(crate) type Callback<'a> = &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync);

pub(crate) fn monitor(callback: Callback<'_>) -> Monitor<'_> {
    Data::unlabeled(Features::column::<f64>(&[])).progress(callback).monitor()
}

pub(crate) fn parse_error(line: usize, cause: impl Display) -> Error {
    Error::new(ErrorKind::Parse, format!("line {line}: {cause}"))
}

/// A field for a message, cut short.
pub(crate) fn quoted(field: &[u8]) -> String {
    let text = String::from_utf8_lossy(&field[..field.len().min(60)]);
    format!("{text:?}{}", if field.len() > 60 { "…" } else { "" })
}

pub(crate) fn count_lines(bytes: &[u8]) -> usize {
    let count = |run: &[u8]| run.iter().fold(0_u8, |count, &byte| count + u8::from(byte == b'\n'));
    bytes.chunks(128).map(|run| usize::from(count(run))).sum()
}

/// Whole rows, whose lines all end in a line feed.
pub(crate) struct Block {
    pub bytes: Vec<u8>,
    /// Counted from 1.
    pub first_line: usize,
}

impl Block {
    pub fn check_text(&self) -> Result<()> {
        let flaw = std::str::from_utf8(&self.bytes).err().map(|error| error.valid_up_to());
        let has_zero = || {
            self.bytes
                .contains(&0)
                .then(|| self.bytes.iter().take_while(|&&byte| byte != 0).count())
        };
        let Some(at) = flaw.or_else(has_zero) else { return Ok(()) };
        let line = self.first_line + count_lines(&self.bytes[..at]);
        Err(parse_error(line, "this is not UTF-8 text; save the file as plain text in UTF-8"))
    }
}

pub(crate) struct Blocks<'a> {
    source: Box<dyn Read + 'a>,
    /// What has been read, and not yet handed out.
    pending: Vec<u8>,
    is_exhausted: bool,
    next_line: usize,
    bytes_read: usize,
    total_bytes: Option<usize>,
    monitor: Monitor<'a>,
    /// The bytes after which a quotation mark opens a field; none, if the format has no quotes.
    pub separators: &'static [u8],
}

impl<'a> Blocks<'a> {
    pub fn new(source: impl Read + 'a, monitor: Monitor<'a>) -> Self {
        let text = encoding_rs_io::DecodeReaderBytesBuilder::new()
            .utf8_passthru(true)
            .strip_bom(true)
            .build(source);
        Self {
            source: Box::new(text),
            pending: Vec::new(),
            is_exhausted: false,
            next_line: 1,
            bytes_read: 0,
            total_bytes: None,
            monitor,
            separators: b"",
        }
    }

    pub fn open(path: &Path, monitor: Monitor<'a>) -> Result<Self> {
        let failure =
            |cause| Error::new(ErrorKind::Io, format!("cannot read {}: {cause}", path.display()));
        let file = std::fs::File::open(path).map_err(failure)?;
        let total_bytes = file.metadata().map_err(failure)?.len() as usize;
        Ok(Self {
            total_bytes: (total_bytes > 0).then_some(total_bytes),
            ..Self::new(file, monitor)
        })
    }

    fn fill(&mut self, length: usize) -> Result<()> {
        let (before, wanted) = (self.pending.len(), length.saturating_sub(self.pending.len()));
        if self.is_exhausted || wanted == 0 {
            return Ok(());
        }
        self.pending.reserve(wanted);
        let outcome = self.source.by_ref().take(wanted as u64).read_to_end(&mut self.pending);
        let count = outcome
            .map_err(|cause| Error::new(ErrorKind::Io, format!("cannot read the file: {cause}")))?;
        (self.is_exhausted, self.bytes_read) = (count < wanted, self.bytes_read + count);
        if self.is_exhausted && self.pending.last().is_some_and(|&byte| byte != b'\n') {
            self.pending.push(b'\n');
        }
        // A carriage return on its own ends a line too.
        let fresh = &mut self.pending[before.saturating_sub(1)..];
        if fresh.contains(&b'\r') {
            for at in 1..fresh.len() {
                if fresh[at - 1] == b'\r' && fresh[at] != b'\n' {
                    fresh[at - 1] = b'\n';
                }
            }
        }
        self.monitor.step(
            "byte",
            self.bytes_read.min(self.total_bytes.unwrap_or(usize::MAX)),
            self.total_bytes,
        )
    }

    fn grow(&mut self, length: usize) -> Result<usize> {
        if length >= limits::ROW_BYTES {
            let message = format!(
                "line {}: a row passes the limit of 64 MiB; is a quote left open?",
                self.next_line
            );
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        Ok(2 * length)
    }

    /// A copy of the first few dozen lines or more, which stay unread.
    pub fn peek(&mut self) -> Result<Block> {
        let mut length = BLOCK_BYTES / 8;
        self.fill(length)?;
        while !self.is_exhausted && count_lines(&self.pending) < 24 && length < limits::ROW_BYTES {
            length *= 2;
            self.fill(length)?;
        }
        let end = end_of_last_line(&self.pending);
        if end == 0 && !self.is_exhausted {
            self.grow(length)?;
        }
        Ok(Block { bytes: self.pending[..end].to_vec(), first_line: self.next_line })
    }

    /// Passes over everything before a line.
    pub fn skip_to(&mut self, line: usize) -> Result<()> {
        while self.next_line < line && !(self.is_exhausted && self.pending.is_empty()) {
            self.fill(BLOCK_BYTES)?;
            let mut length = 0;
            for text in
                self.pending.split_inclusive(|&byte| byte == b'\n').take(line - self.next_line)
            {
                length += text.len();
                self.next_line += usize::from(text.ends_with(b"\n"));
            }
            self.pending.drain(..length);
        }
        Ok(())
    }

    /// The next rows, of about `length` bytes.
    pub fn next(&mut self, mut length: usize) -> Result<Option<Block>> {
        loop {
            self.fill(length)?;
            let window = &self.pending[..self.pending.len().min(length)];
            let end = end_of_last_row(window, self.separators);
            if end > 0 {
                let rest = self.pending.split_off(end);
                let block = Block {
                    bytes: std::mem::replace(&mut self.pending, rest),
                    first_line: self.next_line,
                };
                self.next_line += count_lines(&block.bytes);
                return Ok(Some(block));
            }
            if self.is_exhausted && window.len() == self.pending.len() {
                let is_done = self.pending.is_empty();
                return if is_done {
                    Ok(None)
                } else {
                    Err(parse_error(self.next_line, "a quote is never closed"))
                };
            }
            length = self.grow(length)?;
        }
    }

    /// Parses the next few blocks in parallel. There are none at the end of the file.
    pub fn parse_batch<T: Send>(
        &mut self,
        parse: impl Fn(Block) -> Result<T> + Sync,
    ) -> Result<Vec<T>> {
        let mut blocks = Vec::new();
        while blocks.len() < 8 {
            let Some(block) = self.next(BLOCK_BYTES)? else { break };
            blocks.push(block);
        }
        parallel::map(blocks, parse).into_iter().collect()
    }
}

fn end_of_last_line(bytes: &[u8]) -> usize {
    bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |at| at + 1)
}

/// The end of the last line that is outside quotes, as the `csv` crate reads them.
fn end_of_last_row(bytes: &[u8], separators: &[u8]) -> usize {
    if separators.is_empty() || !bytes.contains(&b'"') {
        return end_of_last_line(bytes);
    }
    let (mut end, mut is_quoted, mut may_open) = (0, false, true);
    for (at, &byte) in bytes.iter().enumerate() {
        if byte == b'"' {
            // A doubled quote closes the field and opens it again.
            (is_quoted, may_open) = (!is_quoted && may_open, is_quoted);
        } else if !is_quoted {
            end = if byte == b'\n' { at + 1 } else { end };
            may_open =
                byte == b'\n' || byte == separators[0] || byte == separators[separators.len() - 1];
        }
    }
    end
}
