//! Delimited text.

mod columns;
mod fields;
mod layout;
mod spellings;

use std::io::Read;
use std::ops::ControlFlow;
use std::path::Path;

use statlearn_core::{Monitor, Progress, Result, check};

use crate::Table;
use crate::blocks::{Blocks, monitor};
use columns::Schema;

/// What separates the fields of a row.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Delimiter {
    /// `,`
    Comma,
    /// `;`
    Semicolon,
    /// A tab.
    Tab,
    /// `|`
    Pipe,
    /// Any run of spaces and tabs.
    Whitespace,
}

/// Reads delimited text into a [`Table`], in parallel.
///
/// The first rows show the delimiter, any title, the header, R's or pandas' row names and the
/// decimal mark; where they leave a doubt, the error names the line and the setting that settles
/// it. A byte-order mark, any line ending, quotes, padding and blank rows change nothing. The text
/// is UTF-8, or UTF-16 with its byte-order mark.
///
/// A column is numeric if at least half its values are numbers, and then any other value is an
/// error. Missing are the empty field, `?`, and in any case `NA`, `N/A`, `NaN`, `null`, `#N/A` and
/// `<NA>`. Without a header, the columns are `column_1`, `column_2` and so on.
///
/// ```
/// use statlearn_data::TableReader;
///
/// let text = "zip,income\n01234,52\n90210,unknown\n10001,48\n";
/// assert!(TableReader::new().parse(text).unwrap_err().to_string().contains("line 3, column 2"));
///
/// let table = TableReader::new().text_column("zip").missing_value("unknown").parse(text)?;
/// assert_eq!(table.drop_missing().labels("zip")?, ["01234", "10001"]);
/// # Ok::<(), statlearn_data::Error>(())
/// ```
#[derive(Debug, Clone, Default)]
pub struct TableReader<'a> {
    delimiter: Option<Delimiter>,
    header: Option<bool>,
    skip_lines: Option<usize>,
    row_names: Option<bool>,
    decimal_comma: Option<bool>,
    missing_values: Vec<String>,
    keeps_usual_markers: bool,
    text_columns: Vec<String>,
    numeric_columns: Vec<String>,
    skipped_columns: Vec<String>,
    monitor: Monitor<'a>,
}

impl<'a> TableReader<'a> {
    /// A reader that works everything out from the file.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets the delimiter.
    #[must_use]
    pub fn delimiter(self, delimiter: Delimiter) -> Self {
        Self { delimiter: Some(delimiter), ..self }
    }

    /// Says whether the table's first row names its columns.
    #[must_use]
    pub fn header(self, header: bool) -> Self {
        Self { header: Some(header), ..self }
    }

    /// Says that the table starts after exactly this many lines.
    #[must_use]
    pub fn skip_lines(self, lines: usize) -> Self {
        Self { skip_lines: Some(lines), ..self }
    }

    /// Says whether the first column holds row names, which are dropped.
    #[must_use]
    pub fn row_names(self, row_names: bool) -> Self {
        Self { row_names: Some(row_names), ..self }
    }

    /// Says whether numbers are written `1.234,5`, or `1,234.5`.
    #[must_use]
    pub fn decimal_comma(self, decimal_comma: bool) -> Self {
        Self { decimal_comma: Some(decimal_comma), ..self }
    }

    /// Adds a way to write a missing value, such as `-999`.
    #[must_use]
    pub fn missing_value(mut self, marker: impl Into<String>) -> Self {
        self.missing_values.push(marker.into());
        self
    }

    /// With `false`, `NA` and its like are ordinary words, as for Namibia or sodium.
    #[must_use]
    pub fn usual_missing_values(self, are_missing: bool) -> Self {
        Self { keeps_usual_markers: !are_missing, ..self }
    }

    /// Reads a column as text, whatever it looks like, and keeps `Aa` apart from `AA`.
    #[must_use]
    pub fn text_column(mut self, name: impl Into<String>) -> Self {
        self.text_columns.push(name.into());
        self
    }

    /// Reads a column as numbers, and whatever else is in it as missing.
    #[must_use]
    pub fn numeric_column(mut self, name: impl Into<String>) -> Self {
        self.numeric_columns.push(name.into());
        self
    }

    /// Leaves a column out.
    #[must_use]
    pub fn skip_column(mut self, name: impl Into<String>) -> Self {
        self.skipped_columns.push(name.into());
        self
    }

    /// Sets a callback that gets the bytes read, about every megabyte, and can cancel.
    #[must_use]
    pub fn progress(self, callback: &'a (dyn Fn(Progress) -> ControlFlow<()> + Sync)) -> Self {
        Self { monitor: monitor(callback), ..self }
    }

    /// Reads a file. It takes 8 bytes for each number, and 4 for each repeated word.
    pub fn read(&self, path: impl AsRef<Path>) -> Result<Table> {
        self.chunks(path, usize::MAX)?.take_rows()
    }

    /// Reads any source, such as standard input or a decompressor.
    pub fn read_from(&self, source: impl Read) -> Result<Table> {
        self.clone().chunks_from(source, usize::MAX)?.take_rows()
    }

    /// Reads text that is in memory.
    pub fn parse(&self, text: &str) -> Result<Table> {
        self.read_from(text.as_bytes())
    }

    /// Reads a file as tables of `n_rows` rows, the last perhaps shorter, in bounded memory.
    pub fn chunks(&self, path: impl AsRef<Path>, n_rows: usize) -> Result<TableChunks<'a>> {
        self.start(Blocks::open(path.as_ref(), self.monitor)?, n_rows)
    }

    /// [`chunks`](Self::chunks) of any source.
    pub fn chunks_from(&self, source: impl Read + 'a, n_rows: usize) -> Result<TableChunks<'a>> {
        self.start(Blocks::new(source, self.monitor), n_rows)
    }

    fn start(&self, mut blocks: Blocks<'a>, n_rows: usize) -> Result<TableChunks<'a>> {
        check::at_least("the rows in a chunk", n_rows, 1)?;
        blocks.skip_to(self.skip_lines.unwrap_or(0).saturating_add(1))?;
        let layout = self.layout(&blocks.peek()?)?;
        blocks.skip_to(layout.first_data_line)?;
        blocks.separators = layout.delimiter.bytes();
        let mut schema = Schema::new(self.clone(), layout)?;
        // Columns are read as text until their kind is known, so the first block is small.
        let mut pending = schema.empty_table();
        if let Some(block) = blocks.next(1 << 15)? {
            schema.append(&mut pending, schema.parse(&block)?)?;
        }
        Ok(TableChunks { blocks, schema, pending, n_taken: 0, n_rows, has_failed: false })
    }

    fn is_missing(&self, field: &[u8]) -> bool {
        field.is_empty()
            || (!self.keeps_usual_markers && fields::is_usual_missing_marker(field))
            || self.missing_values.iter().any(|marker| marker.as_bytes() == field)
    }

    fn is_declared_text(&self, name: &String) -> bool {
        self.text_columns.contains(name) || self.skipped_columns.contains(name)
    }
}

/// The tables of [`TableReader::chunks`]. All have the same columns. It ends after an error.
pub struct TableChunks<'a> {
    blocks: Blocks<'a>,
    schema: Schema<'a>,
    /// Rows that are parsed, of which the first `n_taken` have been handed out.
    pending: Table,
    n_taken: usize,
    n_rows: usize,
    has_failed: bool,
}

impl TableChunks<'_> {
    fn take_rows(&mut self) -> Result<Table> {
        while self.pending.n_rows() - self.n_taken < self.n_rows {
            let schema = &self.schema;
            let batch = self.blocks.parse_batch(|block| schema.parse(&block))?;
            if batch.is_empty() {
                self.schema.check_last_row()?;
                break;
            }
            if self.n_taken > 0 {
                self.pending =
                    self.pending.pick(std::mem::take(&mut self.n_taken)..self.pending.n_rows());
            }
            batch
                .into_iter()
                .try_for_each(|parsed| self.schema.append(&mut self.pending, parsed))?;
        }
        self.schema.check_text_columns()?;
        if self.n_taken == 0 && self.pending.n_rows() <= self.n_rows {
            return Ok(std::mem::replace(&mut self.pending, self.schema.empty_table()));
        }
        let rows = self.n_taken..self.pending.n_rows().min(self.n_taken + self.n_rows);
        self.n_taken = rows.end;
        Ok(self.pending.pick(rows))
    }
}

impl Iterator for TableChunks<'_> {
    type Item = Result<Table>;

    fn next(&mut self) -> Option<Result<Table>> {
        let chunk = (!self.has_failed).then(|| self.take_rows())?;
        self.has_failed = chunk.is_err();
        chunk.map(|table| (table.n_rows() > 0).then_some(table)).transpose()
    }
}

impl std::fmt::Debug for TableChunks<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("TableChunks").field("n_rows", &self.n_rows).finish_non_exhaustive()
    }
}
