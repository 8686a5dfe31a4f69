//! LIBSVM's sparse text format.

use std::collections::VecDeque;
use std::io::{BufWriter, Read, Write};
use std::ops::ControlFlow;
use std::path::Path;

use statlearn_compute::parallel;
use statlearn_core::{
    Accepts, Axis, Compressed, Data, Error, ErrorKind, Features, Float, Monitor, OwnedFeatures,
    Progress, Result, check,
};

use crate::blocks::{Block, Blocks, end_of_last_line, monitor, parse_error};
use crate::source::{Source, cannot_write};
use crate::{brief, limits};

/// Sparse features with a number for each row. [`labels_from_floats`](crate::labels_from_floats)
/// turns those into classes.
#[derive(Clone, PartialEq)]
#[non_exhaustive]
pub struct LibsvmData {
    /// The features, in compressed rows.
    pub x: OwnedFeatures,
    /// The targets.
    pub y: Vec<f64>,
}

impl std::fmt::Debug for LibsvmData {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("LibsvmData").field("shape", &self.x.view().shape()).finish_non_exhaustive()
    }
}

/// Reads lines of the form `target index:value index:value`, in parallel.
///
/// Indices count from 1, in any order. Comments after `#`, blank lines and `qid:` entries are
/// passed over. A repeated index, or a value that is not a finite number, is an error.
///
/// ```
/// let data = statlearn_data::LibsvmReader::new().parse("+1 1:0.5 3:2\n-1 2:1\n")?;
/// assert_eq!((data.x.n_columns(), data.x.get(0, 2), data.y[1]), (3, Some(2.0), -1.0));
/// # Ok::<(), statlearn_data::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct LibsvmReader<'a> {
    pub(crate) n_features: Option<usize>,
    is_zero_based: bool,
    monitor: Monitor<'a>,
}

/// A block's rows, of which the first `n_taken` have been handed out.
#[derive(Default)]
struct Parsed {
    targets: Vec<f64>,
    starts: Vec<usize>,
    entries: Vec<(usize, f64)>,
    width: usize,
    n_taken: usize,
}

impl<'a> LibsvmReader<'a> {
    /// Indices count from 1, and the largest is the number of columns.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the number of columns, so that a test file matches its training file.
    #[must_use]
    pub fn n_features(self, n_features: usize) -> Self {
        Self { n_features: Some(n_features), ..self }
    }

    /// With `true`, indices count from 0, as scikit-learn writes them.
    #[must_use]
    pub fn zero_based(self, is_zero_based: bool) -> Self {
        Self { is_zero_based, ..self }
    }

    /// Sets a callback that gets the bytes read, about every megabyte, and can cancel.
    #[must_use]
    pub fn progress(self, callback: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync)) -> Self {
        Self { monitor: monitor(callback), ..self }
    }

    /// Reads a file, which with the feature `gzip` may be a `.gz`.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<LibsvmData> {
        self.read_all(Blocks::new(Source::open(path.as_ref())?, None, self.monitor))
    }

    /// Reads any source, such as standard input or a decompressor.
    pub fn read_from(&self, source: impl Read) -> Result<LibsvmData> {
        self.clone().read_all(Blocks::new(Source::new(source), None, self.monitor))
    }

    /// Reads text that is in memory.
    pub fn parse(&self, text: &str) -> Result<LibsvmData> {
        self.read_from(text.as_bytes())
    }

    /// Reads a file `n_rows` rows at a time, in bounded memory. It needs
    /// [`n_features`](Self::n_features), so that all chunks have the same columns.
    pub fn chunks(&self, path: impl AsRef<Path>, n_rows: usize) -> Result<LibsvmChunks<'a>> {
        if self.n_features.is_none() {
            return Err(Error::setting("n_features", "not", "set to read in chunks"));
        }
        self.start(Blocks::new(Source::open(path.as_ref())?, None, self.monitor), n_rows)
    }

    fn start(&self, blocks: Blocks<'a>, n_rows: usize) -> Result<LibsvmChunks<'a>> {
        check::at_least("the rows in a chunk", n_rows, 1)?;
        if let Some(count) =
            self.n_features.filter(|count| !(1..=limits::LIBSVM_INDEX).contains(count))
        {
            return Err(Error::setting("n_features", count, "from 1 to 2³¹ − 1"));
        }
        Ok(LibsvmChunks {
            reader: self.clone(),
            blocks,
            pending: VecDeque::new(),
            n_rows,
            has_failed: false,
        })
    }

    fn read_all(&self, blocks: Blocks<'a>) -> Result<LibsvmData> {
        let no_rows = || Err(Error::new(ErrorKind::Parse, "the file has no rows"));
        self.start(blocks, usize::MAX)?.next().unwrap_or_else(no_rows)
    }

    fn parse_block(&self, block: &Block) -> Result<Parsed> {
        let text = block.text("save the file as plain text in UTF-8")?;
        if !self.is_zero_based && is_precomputed_kernel(text) {
            let cause = "the rows start with 0:1, 0:2 and so on, as those of a precomputed kernel \
                         do, which is not read; give the features themselves";
            return Err(parse_error(block.first_line, cause));
        }
        let mut parsed = Parsed { starts: vec![0], ..Parsed::default() };
        for (text, line) in block.bytes.split(|&byte| byte == b'\n').zip(block.first_line..) {
            let mut rest = text.trim_ascii();
            if rest.is_empty() || rest[0] == b'#' {
                continue;
            }
            let malformed = |at: &[u8], expected: &str| {
                let word = at.split(u8::is_ascii_whitespace).next().unwrap_or(at);
                parse_error(
                    line,
                    format!(
                        "at byte {}, {} is not {expected}",
                        text.trim_ascii_end().len() - at.len() + 1,
                        quoted(word)
                    ),
                )
            };
            let (target, start) = (
                take_number(&mut rest).ok_or_else(|| malformed(rest, "a finite target"))?,
                parsed.entries.len(),
            );
            while !rest.is_empty() && rest[0] != b'#' {
                let entry = rest;
                let (index, after) = entry
                    .split_at(entry.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count());
                rest = after.strip_prefix(b":").unwrap_or_default();
                let value = take_number(&mut rest).filter(|_| {
                    index == b"qid" || (!index.is_empty() && index.iter().all(u8::is_ascii_digit))
                });
                let value = value
                    .ok_or_else(|| malformed(entry, "an index, a colon and a finite number"))?;
                if index != b"qid" {
                    parsed.entries.push((self.column(index, line)?, value));
                }
            }
            let entries = &mut parsed.entries[start..];
            if !entries.is_sorted_by(|a, b| a.0 < b.0) {
                entries.sort_by_key(|entry| entry.0);
                if let Some(pair) = entries.windows(2).find(|pair| pair[0].0 == pair[1].0) {
                    return Err(parse_error(
                        line,
                        format!(
                            "index {} appears twice",
                            pair[0].0 + usize::from(!self.is_zero_based)
                        ),
                    ));
                }
            }
            parsed.width = parsed.width.max(entries.last().map_or(0, |entry| entry.0 + 1));
            parsed.targets.push(target);
            parsed.starts.push(parsed.entries.len());
        }
        Ok(parsed)
    }

    fn column(&self, digits: &[u8], line: usize) -> Result<usize> {
        let index = digits.iter().fold(0_usize, |index, digit| {
            index.saturating_mul(10).saturating_add(usize::from(digit - b'0'))
        });
        if index > limits::LIBSVM_INDEX {
            let message =
                format!("line {line}: index {} passes the limit of 2³¹ − 1", quoted(digits));
            return Err(Error::new(ErrorKind::TooLarge, message));
        }
        let Some(column) = index.checked_sub(usize::from(!self.is_zero_based)) else {
            return Err(parse_error(
                line,
                "it has index 0, but indices count from 1; set zero_based(true)",
            ));
        };
        match self.n_features {
            Some(count) if column >= count => {
                Err(parse_error(line, format!("index {index} is beyond the {count} features")))
            }
            _ => Ok(column),
        }
    }
}

fn quoted(bytes: &[u8]) -> String {
    brief::quoted(&String::from_utf8_lossy(bytes))
}

/// In LIBSVM's form for `-t 4`, index 0 holds the row's serial number, and no index is left out.
fn is_precomputed_kernel(text: &str) -> bool {
    const ROWS_CHECKED: usize = 5;
    let is_kernel_row = |(line, serial): (&str, usize)| {
        let mut entries = line.split_whitespace().skip(1).map(|entry| entry.split_once(':'));
        let has_serial = entries.next().flatten().is_some_and(|(index, value)| {
            index == "0" && (value == "?" || value.parse() == Ok(serial as f64))
        });
        let is_next = |(entry, index): (Option<(&str, _)>, usize)| {
            entry.is_some_and(|(written, _)| written.parse() == Ok(index))
        };
        has_serial && entries.zip(1..).all(is_next)
    };
    text.lines().nth(1).is_some() && text.lines().zip(1..).take(ROWS_CHECKED).all(is_kernel_row)
}

/// Reads a finite number that is a whole word, and moves on to the next word.
fn take_number(rest: &mut &[u8]) -> Option<f64> {
    let (value, length) = fast_float2::parse_partial::<f64, _>(*rest).ok()?;
    let is_whole = rest.get(length).is_none_or(|&next| next.is_ascii_whitespace() || next == b'#');
    (is_whole && value.is_finite()).then(|| {
        *rest = rest[length..].trim_ascii_start();
        value
    })
}

/// The pieces of [`LibsvmReader::chunks`]. It ends after an error.
pub struct LibsvmChunks<'a> {
    reader: LibsvmReader<'a>,
    blocks: Blocks<'a>,
    pending: VecDeque<Parsed>,
    n_rows: usize,
    has_failed: bool,
}

impl LibsvmChunks<'_> {
    fn take_rows(&mut self) -> Result<Option<LibsvmData>> {
        let mut n_ready: usize =
            self.pending.iter().map(|parsed| parsed.targets.len() - parsed.n_taken).sum();
        while n_ready < self.n_rows {
            let reader = &self.reader;
            let batch = self.blocks.next_batch(end_of_last_line)?;
            let batch = parallel::map(batch, |block| reader.parse_block(&block));
            let batch: Vec<Parsed> = batch.into_iter().collect::<Result<_>>()?;
            if batch.is_empty() {
                break;
            }
            n_ready += batch.iter().map(|parsed| parsed.targets.len()).sum::<usize>();
            self.pending.extend(batch);
        }
        let width = self.reader.n_features.or(self.pending.iter().map(|parsed| parsed.width).max());
        let mut x = Compressed::empty(Axis::Rows, width.unwrap_or(0))?;
        let mut y = Vec::new();
        while let Some(parsed) = self.pending.front_mut().filter(|_| y.len() < self.n_rows) {
            let row = parsed.n_taken;
            if row == parsed.targets.len() {
                self.pending.pop_front();
                continue;
            }
            x.push_line(
                parsed.entries[parsed.starts[row]..parsed.starts[row + 1]].iter().copied(),
            )?;
            y.push(parsed.targets[row]);
            parsed.n_taken += 1;
        }
        Ok((!y.is_empty()).then(|| LibsvmData { x: x.into(), y }))
    }
}

impl Iterator for LibsvmChunks<'_> {
    type Item = Result<LibsvmData>;

    fn next(&mut self) -> Option<Result<LibsvmData>> {
        let chunk = (!self.has_failed).then(|| self.take_rows())?;
        self.has_failed = chunk.is_err();
        chunk.transpose()
    }
}

impl std::fmt::Debug for LibsvmChunks<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("LibsvmChunks").field("n_rows", &self.n_rows).finish_non_exhaustive()
    }
}

/// Writes the nonzero features and the targets in LIBSVM's format, with indices from 1 and every
/// digit that reading them back needs. A number below 2.3e-308 in size is written as zero, since
/// LIBSVM's own programs reject it.
pub fn write_libsvm<'a, T: Float>(
    sink: impl Write,
    x: impl Into<Features<'a>>,
    y: &'a [T],
) -> Result<()> {
    let x = x.into();
    Accepts::any_layout("write_libsvm").supervised(&Data::new(x, y))?;
    x.check_finite()?;
    check::finite("y", y)?;
    let rows = Compressed::new(x, Axis::Rows)?;
    let mut sink = BufWriter::new(sink);
    let write_row = |(row, target): (usize, &T)| {
        if target.to_f64().is_subnormal() { write!(sink, "0") } else { write!(sink, "{target}") }?;
        let (columns, values) = rows.line(row);
        for (column, value) in columns.iter().zip(values).filter(|(_, value)| value.is_normal()) {
            write!(sink, " {}:{value:?}", column + 1)?;
        }
        writeln!(sink)
    };
    let outcome = y.iter().enumerate().try_for_each(write_row).and_then(|()| sink.flush());
    outcome.map_err(cannot_write)
}
