//! One pass over a source.
//!
//! A part's chunks are merged in order, and the parts and the files in a tree that their numbers fix.
//! So threads change no bit.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use statlearn_compute::parallel;
use statlearn_core::Result;
use statlearn_core::stream::{Total, merged};

use super::files::changed;
use super::layout::{Layout, conform, require_same_names};
use super::reading::{Part, Wanted};
use super::{Source, TableChunk, Tables};
use crate::Table;

type Sums = Option<Box<dyn Total>>;
type Summer<'a> = &'a (dyn Fn(TableChunk) -> Result<Sums> + Sync);

/// The sums of some parts or files, with the number of rows in each.
type Counted = (Sums, Vec<u64>);

/// Shows a file's chunks to the layout, until that is complete. Returns whether it is.
pub(super) fn first_rows(
    source: &Source<'_>,
    file: usize,
    wanted: Wanted<'_>,
    layout: &mut Layout,
) -> Result<bool> {
    for part in source.parts(file, wanted)? {
        for chunk in (part.open)()? {
            // A part that knows its rows is of a format that declares what its columns hold.
            if layout.see(&chunk?)? || part.n_rows.is_some() {
                return Ok(true);
            }
        }
    }
    Ok(false)
}

/// Sums so many items in parallel.
fn in_a_tree(
    n_items: usize,
    sum: &(dyn Fn(usize) -> Result<(Sums, u64)> + Sync),
) -> Result<Counted> {
    let of_one = |mut items: Range<usize>| match items.next() {
        Some(item) => sum(item).map(|(sums, count)| (sums, vec![count])),
        None => Ok((None, Vec::new())),
    };
    parallel::reduce(n_items, 1, of_one, |earlier, later| {
        let (earlier, later): (Counted, Counted) = (earlier?, later?);
        Ok((merged(earlier.0, later.0)?, [earlier.1, later.1].concat()))
    })
}

/// The sum of none of the counts, of the first, of the first two, and so on.
fn starts(counts: impl Iterator<Item = u64>) -> Vec<u64> {
    let mut total = 0;
    [0].into_iter()
        .chain(counts.map(|count| {
            total += count;
            total
        }))
        .collect()
}

pub(super) struct Pass<'a, 's> {
    source: &'a Source<'s>,
    first: &'a Table,
    columns: Vec<String>,
    chunk_rows: usize,
    n_rows_done: AtomicUsize,
    n_open_parts: AtomicUsize,
    /// Once one part has failed, the others stop.
    has_failed: AtomicBool,
}

impl<'a, 's> Pass<'a, 's> {
    pub fn new(
        source: &'a Source<'s>,
        first: &'a Table,
        columns: Vec<String>,
        chunk_rows: usize,
    ) -> Self {
        let n_rows_done = AtomicUsize::new(0);
        Self {
            source,
            first,
            columns,
            chunk_rows,
            n_rows_done,
            n_open_parts: AtomicUsize::new(0),
            has_failed: AtomicBool::new(false),
        }
    }

    fn wanted(&self) -> Wanted<'_> {
        Wanted { columns: Some(&self.columns), chunk_rows: self.chunk_rows }
    }

    /// The merged sums of all chunks.
    pub fn sum(&self, summer: Summer<'_>) -> Result<Sums> {
        let known = self.source.counts.get();
        let starts = starts(known.into_iter().flatten().copied());
        let of_file = |file: usize| {
            let sums = self.sum_file(file, starts.get(file).copied().unwrap_or(0), summer);
            sums.inspect_err(|_| self.has_failed.store(true, Ordering::Relaxed))
                .map_err(|error| self.source.blame(file, error))
        };
        let (sums, counts) = in_a_tree(self.source.n_files()?, &of_file)?;
        let first_counts = self.source.counts.get_or_init(|| counts.clone());
        match counts.iter().zip(first_counts).position(|(now, first)| now != first) {
            Some(file) => Err(changed(self.source.name_of(file))),
            None => Ok(sums),
        }
    }

    fn sum_file(&self, file: usize, first_row: u64, summer: Summer<'_>) -> Result<(Sums, u64)> {
        if self.has_failed.load(Ordering::Relaxed) {
            return Ok((None, 0));
        }
        let parts = self.source.parts(file, self.wanted())?;
        let starts = starts(parts.iter().filter_map(|part| part.n_rows));
        // Once rows are left out, a part's first row is known only after the parts before it are read.
        let in_turn = if self.source.required.is_empty() { 1 } else { parts.len().max(1) };
        let runs: Vec<_> = parts.chunks(in_turn).collect();
        let of_run = |index: usize| {
            let mut sums = None;
            let mut first_row = first_row + starts[index];
            let start = first_row;
            let mut add = |table: Table| {
                let chunk = TableChunk { first_row, table };
                first_row += chunk.table.n_rows() as u64;
                sums = merged(sums.take(), summer(chunk)?)?;
                Ok(())
            };
            (runs[index].iter().try_for_each(|part| self.visit_part(part, &mut add)))
                .inspect_err(|_| self.has_failed.store(true, Ordering::Relaxed))?;
            Ok((sums, first_row - start))
        };
        in_a_tree(runs.len(), &of_run).map(|(sums, counts)| (sums, counts.iter().sum()))
    }

    /// Visits every chunk, in order.
    #[cfg(feature = "parquet")]
    pub fn visit(&self, visit: &mut (dyn FnMut(Table) -> Result<()> + Send)) -> Result<()> {
        (0..self.source.n_files()?).try_for_each(|file| {
            let parts = self.source.parts(file, self.wanted())?;
            let visited = parts.iter().try_for_each(|part| self.visit_part(part, visit));
            visited.map_err(|error| self.source.blame(file, error))
        })
    }

    /// Visits each chunk while the next is being read.
    fn visit_part(
        &self,
        part: &Part<'_>,
        visit: &mut (dyn FnMut(Table) -> Result<()> + Send),
    ) -> Result<()> {
        let is_stopped = || self.has_failed.load(Ordering::Relaxed);
        if is_stopped() {
            return Ok(());
        }
        let n_rows = self.source.counts.get().map(|counts| counts.iter().sum::<u64>() as usize);
        let mut chunks = (part.open)()?;
        let mut next = chunks.next();
        self.n_open_parts.fetch_add(1, Ordering::Relaxed);
        while let Some(chunk) = next.filter(|_| !is_stopped()) {
            let chunk = chunk?;
            if part.n_rows.is_none() {
                require_same_names(self.first, &chunk)?;
            }
            let mut chunk = conform(chunk, self.first, &self.columns)?;
            if !self.source.required.is_empty() {
                chunk = chunk.drop_missing_in(&self.source.required)?;
            }
            let length = chunk.n_rows();
            let visit = || if length > 0 { visit(chunk) } else { Ok(()) };
            let visited;
            if self.n_open_parts.load(Ordering::Relaxed) < parallel::n_threads() {
                (next, visited) = parallel::join_here(|| chunks.next(), visit);
            } else {
                // No thread is free, and reading ahead would only push this chunk out of the cache.
                visited = visit();
                next = chunks.next();
            }
            visited?;
            let n_done = self.n_rows_done.fetch_add(length, Ordering::Relaxed) + length;
            self.source.monitor().step("row", n_done, n_rows)?;
        }
        self.n_open_parts.fetch_sub(1, Ordering::Relaxed);
        Ok(())
    }
}
