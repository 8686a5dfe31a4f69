//! The seam between a streamed fit and whatever reads its rows.

use statlearn_core::stream::{Job, Total};
use statlearn_core::{Monitor, Result};

use crate::Table;

/// Some rows of a table.
#[derive(Debug, Clone)]
pub struct TableChunk {
    /// The rows.
    pub table: Table,
    /// The number of the first. See [`Tables::is_numbered`].
    pub first_row: u64,
}

/// A table that can be read in chunks, any number of times: a [`Source`](super::Source), or a query of an engine.
pub trait Tables {
    /// The table's columns, without any row.
    fn columns(&self) -> Result<Table>;

    /// Runs a job on every chunk, of which it reads at least these columns. The order in which the sums are
    /// merged depends on the data alone. A name that is no column is passed over.
    fn run(&self, job: &dyn Job<TableChunk>, columns: &[String]) -> Result<Option<Box<dyn Total>>>;

    /// The number of rows, which may take a pass.
    fn n_rows(&self) -> Result<u64>;

    /// Whether the rows are numbered in order from 0, once they have been counted. If not, their
    /// numbers serve only to draw rows at random.
    fn is_numbered(&self) -> bool;

    /// Where progress goes.
    fn monitor(&self) -> Monitor<'_>;
}
