//! A file as a sequence of tables.

use std::fmt;

use statlearn_core::Result;

use crate::Table;

/// A file of any format that is being read.
pub(crate) trait RowSource {
    /// The next rows: as many as were asked for, unless the file ends first.
    fn take(&mut self, n_rows: usize) -> Result<Table>;
}

/// The tables of [`TableReader::chunks`](crate::TableReader::chunks). All have the same columns. It
/// ends after an error.
pub struct TableChunks<'a> {
    source: Option<Box<dyn RowSource + 'a>>,
    n_rows: usize,
}

impl<'a> TableChunks<'a> {
    pub(super) fn new(source: Box<dyn RowSource + 'a>, n_rows: usize) -> Self {
        Self { source: Some(source), n_rows }
    }
}

impl Iterator for TableChunks<'_> {
    type Item = Result<Table>;

    fn next(&mut self) -> Option<Result<Table>> {
        let chunk = self.source.as_mut()?.take(self.n_rows);
        if !chunk.as_ref().is_ok_and(|table| table.n_rows() == self.n_rows) {
            self.source = None;
        }
        chunk.map(|table| (table.n_rows() > 0).then_some(table)).transpose()
    }
}

impl fmt::Debug for TableChunks<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("TableChunks").field("n_rows", &self.n_rows).finish_non_exhaustive()
    }
}
