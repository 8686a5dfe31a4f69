//! Splits text into records, and records into fields.

use std::ops::Range;

use statlearn_core::{Error, Result};

use super::Delimiter;
use super::fast::Boundaries;
use super::quotes::{Quoted, quoted_field, tidy};
use crate::blocks::parse_error;
use crate::limits;

/// Where a field is in the text, with its padding and quotes. A block is far below 4 GiB.
pub(super) type Span = Range<u32>;

/// A field, with the text around it.
pub(super) struct Field<'t> {
    pub block: &'t str,
    pub span: Range<usize>,
}

impl<'t> Field<'t> {
    pub fn alone(text: &'t str) -> Self {
        Self { block: text, span: 0..text.len() }
    }

    #[inline]
    pub fn text(&self) -> &'t str {
        &self.block[self.span.clone()]
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.span.end - self.span.start
    }

    /// Its bytes, and those that follow.
    #[inline]
    pub fn onwards(&self) -> &'t [u8] {
        &self.block.as_bytes()[self.span.start..]
    }
}

/// A line, or several if quotes hold line breaks.
#[derive(Clone)]
pub(super) struct Record {
    pub lines: Range<usize>,
    /// Its fields, among all the spans.
    pub fields: Range<usize>,
}

pub(super) struct Records<'t> {
    pub text: &'t str,
    pub delimiter: Delimiter,
    pub spans: Vec<Span>,
    pub records: Vec<Record>,
    /// Why the records end before the text does.
    pub flaw: Option<Error>,
}

impl<'t> Records<'t> {
    /// Splits text that ends in a line feed, for as long as `wants_more(n_records, n_fields)`.
    pub fn split(
        text: &'t str,
        first_line: usize,
        delimiter: Delimiter,
        wants_more: impl Fn(usize, usize) -> bool,
    ) -> Self {
        const TYPICAL_FIELD_BYTES: usize = 4;
        let spans = Vec::with_capacity(text.len() / TYPICAL_FIELD_BYTES);
        let mut split = Self { text, delimiter, spans, records: Vec::new(), flaw: None };
        let mut boundaries = Boundaries::new(text.as_bytes(), delimiter.bytes());
        let mut start = 0;
        let mut line = first_line;
        while start < text.len() && wants_more(split.records.len(), split.spans.len()) {
            match split.split_record(&mut boundaries, start, line) {
                Ok(next) => (start, line) = next,
                Err(flaw) => return Self { flaw: Some(flaw), ..split },
            }
        }
        split
    }

    /// Adds the record at `start`, and gives the start and the line of the next.
    #[inline(always)]
    fn split_record(
        &mut self,
        boundaries: &mut Boundaries,
        mut start: usize,
        line: usize,
    ) -> Result<(usize, usize)> {
        let bytes = self.text.as_bytes();
        let is_spaced = self.delimiter == Delimiter::Whitespace;
        let first_field = self.spans.len();
        let mut last_line = line;
        while let Some(mut end) = boundaries.next() {
            // A quote, and any padding that could hide one, is at most this byte.
            if bytes[start] <= b'"' {
                let end_of_quotes = self.end_of_quotes(start, last_line)?;
                while end < end_of_quotes {
                    last_line += usize::from(bytes[end] == b'\n');
                    end = boundaries.next().unwrap_or(bytes.len() - 1);
                }
            }
            if !(is_spaced && matches!(&bytes[start..end], b"" | b"\r")) {
                self.spans.push(start as u32..end as u32);
            }
            start = end + 1;
            if bytes[end] == b'\n' || self.spans.len() - first_field > limits::COLUMNS {
                break;
            }
        }
        let fields = first_field..self.spans.len();
        limits::check_columns(fields.len())
            .map_err(|error| error.within(format!("line {line}")))?;
        self.records.push(Record { lines: line..last_line + 1, fields });
        Ok((start, last_line + 1))
    }

    /// Where the quotes of the field at `start` close; `start` itself if it has none.
    #[inline]
    fn end_of_quotes(&self, start: usize, line: usize) -> Result<usize> {
        let bytes = &self.text.as_bytes()[start..];
        let padding = bytes.iter().take_while(|&&byte| self.delimiter.is_padding(byte)).count();
        if bytes[padding] != b'"' {
            return Ok(start);
        }
        match quoted_field(&bytes[padding..], self.delimiter) {
            Quoted::Closed(length) => Ok(start + padding + length),
            Quoted::Literal => Ok(start),
            Quoted::Open | Quoted::Broken => Err(parse_error(line, "a quote is never closed")),
        }
    }

    #[inline]
    pub fn field(&self, span: &Span) -> &'t str {
        &self.text[span.start as usize..span.end as usize]
    }

    pub fn fields(&self, record: &Record) -> impl Iterator<Item = &'t str> {
        self.spans[record.fields.clone()].iter().map(|span| self.field(span))
    }

    pub fn shape(&self, record: &Record) -> Shape {
        Shape::new(self.fields(record).map(|field| !tidy(field).is_empty()))
    }

    #[inline]
    pub fn is_blank(&self, record: &Record) -> bool {
        let has_value = |field: &str| {
            field.as_bytes().first().is_some_and(u8::is_ascii_alphanumeric)
                || !tidy(field).is_empty()
        };
        !self.fields(record).any(has_value)
    }
}

/// How much of a record is filled.
#[derive(Clone, Copy, Default)]
pub(super) struct Shape {
    pub n_fields: usize,
    pub n_filled: usize,
    /// The number of fields up to the last filled one.
    pub extent: usize,
}

/// How a record becomes a row of a table.
#[derive(PartialEq)]
pub(super) enum Fit {
    /// Any fields beyond the table are empty, as after a trailing delimiter.
    AsItIs,
    /// Tabs were doubled to line its values up.
    WithoutEmptyFields,
}

impl Shape {
    pub fn new(is_filled: impl Iterator<Item = bool>) -> Self {
        let mut shape = Self::default();
        for is_filled in is_filled {
            shape.n_fields += 1;
            if is_filled {
                shape.n_filled += 1;
                shape.extent = shape.n_fields;
            }
        }
        shape
    }

    pub fn fit(&self, width: usize, delimiter: Delimiter) -> Option<Fit> {
        if (self.extent..=self.n_fields).contains(&width) {
            Some(Fit::AsItIs)
        } else if delimiter == Delimiter::Tab && self.n_filled == width {
            Some(Fit::WithoutEmptyFields)
        } else {
            None
        }
    }
}
