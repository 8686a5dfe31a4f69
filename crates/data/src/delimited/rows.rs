//! Reads a delimited file, a batch of blocks at a time, and hands out its rows as tables.

use std::sync::Arc;

use statlearn_compute::parallel;
use statlearn_core::Result;

use super::columns::{self, ColumnReader, Context, Piece};
use super::grid::Grid;
use super::layout::Layout;
use super::quotes::{end_of_rows, tidy};
use super::values::{Decimal, Mark};
use crate::blocks::{Block, Blocks};
use crate::column::{Column, Factor, Values};
use crate::reader::{Conventions, RowSource};
use crate::table::Origin;
use crate::{Table, TableReader, limits};

/// Gathering or finishing a value takes about as long as this many multiply-adds.
const WORK_OF_A_VALUE: usize = 20;

pub(crate) struct DelimitedRows<'a> {
    reader: TableReader<'a>,
    blocks: Blocks<'a>,
    /// The batch that was read while the last one was parsed.
    read_ahead: Option<Result<Vec<Block>>>,
    layout: Layout,
    columns: Vec<ColumnReader>,
    /// The line and the name of each row that the columns hold.
    lines: Vec<usize>,
    row_names: Factor,
    /// Finished rows, of which the first `n_taken` have been handed out.
    ready: Option<Table>,
    n_taken: usize,
}

/// A block's rows.
struct Parsed {
    lines: Vec<usize>,
    row_names: Factor,
    pieces: Vec<Piece>,
}

impl Parsed {
    fn all(
        batch: &[Block],
        columns: &[ColumnReader],
        layout: &Layout,
        reader: &TableReader,
    ) -> Result<Vec<Self>> {
        let context = Context::new(&reader.conventions, layout.decimal);
        let parse = |block: &Block| {
            let grid = Grid::new(block, layout, reader)?;
            let pieces = columns.iter().map(|column| column.parse(&grid, &context)).collect();
            let row_names = match layout.has_row_names {
                true => grid.column(0).map(|field| Some(tidy(field.text()))).collect(),
                false => Factor::default(),
            };
            Ok(Self { lines: grid.lines, row_names, pieces })
        };
        parallel::map(batch, parse).into_iter().collect()
    }
}

fn n_rows_of(parsed: &[Parsed]) -> usize {
    parsed.iter().map(|block| block.lines.len()).sum()
}

impl<'a> DelimitedRows<'a> {
    pub fn new(reader: TableReader<'a>, mut blocks: Blocks<'a>) -> Result<Self> {
        blocks.skip_to(reader.skip_lines.unwrap_or(0).saturating_add(1))?;
        let layout = Layout::new(&blocks.peek()?, &reader)?;
        blocks.skip_to(layout.first_data_line)?;
        let columns = layout.columns.iter().map(|heading| ColumnReader::new(heading, &reader));
        Ok(Self {
            columns: columns.collect(),
            reader,
            blocks,
            read_ahead: None,
            layout,
            lines: Vec::new(),
            row_names: Factor::default(),
            ready: None,
            n_taken: 0,
        })
    }

    /// Adds the next few blocks to the columns, and says whether more follow.
    fn read_batch(&mut self, n_wanted: usize) -> Result<bool> {
        let mut read = || self.blocks.next_batch(|bytes| end_of_rows(bytes, self.layout.delimiter));
        let batch = self.read_ahead.take().unwrap_or_else(&mut read)?;
        let has_more = batch.last().is_some_and(|block| !block.is_last);
        let parse = || Parsed::all(&batch, &self.columns, &self.layout, &self.reader);
        // A chunk must not wait for input that only the next one needs.
        let parsed = if has_more && n_wanted > limits::ROWS {
            let (next, parsed) = parallel::join_here(read, parse);
            self.read_ahead = Some(next);
            parsed?
        } else {
            parse()?
        };
        if let Some(total_bytes) = self.blocks.total_bytes
            && has_more
            && self.lines.is_empty()
        {
            let n_batches = total_bytes.div_ceil(batch.iter().map(|block| block.bytes.len()).sum());
            self.make_room(n_wanted.min(n_batches * n_rows_of(&parsed)));
        }
        self.blocks.recycle(batch);
        self.append(parsed)?;
        Ok(has_more)
    }

    /// Room for all the rows spares copying. If it is refused, the columns grow as they go.
    fn make_room(&mut self, n_rows: usize) {
        let _ = limits::reserve(&mut self.lines, n_rows);
        let _ = self.columns.iter_mut().try_for_each(|column| column.reserve(n_rows));
    }

    fn append(&mut self, parsed: Vec<Parsed>) -> Result<()> {
        let n_rows = n_rows_of(&parsed);
        limits::check_rows(self.lines.len() + n_rows)?;
        limits::reserve(&mut self.lines, n_rows)?;
        let mut by_column: Vec<Vec<Piece>> = self.columns.iter().map(|_| Vec::new()).collect();
        for block in parsed {
            self.lines.extend(block.lines);
            self.row_names.append(&block.row_names);
            by_column.iter_mut().zip(block.pieces).for_each(|(pieces, piece)| pieces.push(piece));
        }
        let context = Context::new(&self.reader.conventions, self.layout.decimal);
        let tasks = self.columns.iter_mut().zip(by_column);
        let outcomes = parallel::map_sized(tasks, n_rows * WORK_OF_A_VALUE, |(column, pieces)| {
            column.append(pieces, &self.lines, &context)
        });
        outcomes.into_iter().collect()
    }

    /// The rows that the columns hold, or one error for all the columns that are in doubt.
    fn finish_rows(&mut self) -> Result<Table> {
        let lines = std::mem::take(&mut self.lines);
        let context = Context::new(&self.reader.conventions, self.layout.decimal);
        let take = |column: &mut ColumnReader| column.take(&lines, &context);
        let taken = parallel::map_sized(&mut self.columns, lines.len() * WORK_OF_A_VALUE, take);
        let mut doubts = Vec::new();
        for (column, taken) in self.columns.iter().zip(&taken) {
            doubts.extend(taken.as_ref().err().map(|doubt| (column.field, &*column.name, doubt)));
        }
        columns::refuse(&doubts)?;
        let row_names = Column::new("", Values::Text(std::mem::take(&mut self.row_names)));
        let conventions = Arc::new(self.conventions());
        Table::assemble(
            taken.into_iter().flatten().collect(),
            self.layout.has_row_names.then_some(row_names),
            Origin { positions: Arc::new(lines), has_lines: true, conventions },
        )
    }

    /// The reader's conventions, with what this file has shown.
    fn conventions(&self) -> Conventions {
        let mut conventions = self.reader.conventions.clone();
        let precedent = &mut conventions.precedent;
        precedent.sheet = self.reader.sheet.clone();
        precedent.has_no_header = !self.layout.has_header;
        precedent.row_names = self.reader.row_names;
        if let Decimal::Known(mark) = self.layout.decimal {
            precedent.decimal_comma = Some(mark == Mark::Comma);
        }
        let order = |column: &ColumnReader| Some((column.name.clone(), column.day_first()?));
        precedent.day_first.extend(self.columns.iter().filter_map(order));
        conventions
    }
}

impl RowSource for DelimitedRows<'_> {
    fn take(&mut self, n_rows: usize) -> Result<Table> {
        let mut ready = self.ready.take();
        let n_left = ready.as_ref().map_or(0, Table::n_rows) - self.n_taken;
        if n_left < n_rows {
            let n_wanted = n_rows - n_left;
            while self.lines.len() < n_wanted && self.read_batch(n_wanted)? {}
            let later = self.finish_rows()?;
            ready = Some(match ready {
                Some(earlier) => earlier.slice(self.n_taken..earlier.n_rows()).above(later),
                None => later,
            });
            self.n_taken = 0;
        }
        let ready = ready.expect("rows were left, or have just been read");
        if self.n_taken == 0 && ready.n_rows() <= n_rows {
            return Ok(ready);
        }
        let chunk = ready.slice(self.n_taken..ready.n_rows().min(self.n_taken + n_rows));
        self.n_taken += chunk.n_rows();
        self.ready = Some(ready);
        Ok(chunk)
    }
}
