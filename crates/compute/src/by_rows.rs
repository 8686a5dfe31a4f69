//! Sparse features as tidy rows.

use statlearn_core::{Axis, Compressed, Features, Result, Sparse, Storage, try_zeros};

use crate::design::balanced_lines;
use crate::simd::prefetch;
use crate::{parallel, try_huge_zeros};

/// The sparse entries that a common last-level cache holds.
pub(crate) const MOST_CACHED_ENTRIES: usize = 1 << 19;
/// A band of about this many entries, and its copy, stay near the second-level cache.
const BAND_ENTRIES: usize = 1 << 15;
/// The place of a row in its band takes 16 bits.
const MOST_BAND_ROWS: usize = 1 << 16;
/// The runs of lines that the threads share.
const N_TASKS: usize = 8;

/// Features whose rows can be read quickly, without repeated entries. Dense matrices and tidy CSR
/// are borrowed; any other sparse matrix is copied to CSR.
#[derive(Debug)]
pub struct ByRows<'a> {
    original: Features<'a>,
    copy: Option<Compressed>,
}

impl<'a> ByRows<'a> {
    /// Copies `x` only if it must.
    pub fn new(x: Features<'a>) -> Result<Self> {
        let copy = match x.storage() {
            Storage::Sparse(sparse) if sparse.axis() == Axis::Columns || !is_tidy(sparse) => {
                Some(sparse_by_rows(x)?)
            }
            _ => None,
        };
        Ok(Self { original: x, copy })
    }

    /// Borrows it, with the original's offsets and names.
    pub fn view(&self) -> Features<'_> {
        let x = self.copy.as_ref().map_or(self.original, Features::from);
        let x = x.names(self.original.column_names());
        self.original.row_offsets().map_or(x, |offsets| x.offsets(offsets))
    }
}

/// [`Sparse::is_tidy`], on all threads.
pub fn is_tidy(x: Sparse<'_>) -> bool {
    if x.n_stored() <= MOST_CACHED_ENTRIES {
        return x.is_tidy();
    }
    !parallel::map(balanced_lines(x, N_TASKS), |lines| x.are_tidy(lines)).contains(&false)
}

/// The same as `Compressed::new(x, Axis::Rows)`, but the threads share the turning of a large CSC matrix.
pub fn sparse_by_rows(x: Features<'_>) -> Result<Compressed> {
    match x.storage() {
        Storage::Sparse(sparse)
            if sparse.axis() == Axis::Columns && sparse.n_stored() > MOST_CACHED_ENTRIES =>
        {
            turned(sparse)
        }
        _ => Compressed::new(x, Axis::Rows),
    }
}

/// A radix sort by row, in two passes. Sending each entry straight to its row would miss the cache
/// every time, so it goes first to its band of rows, and each band is then sorted within the cache.
fn turned(x: Sparse<'_>) -> Result<Compressed> {
    const COPY: &str = "a sparse copy of x";
    let (n_rows, n_columns) = x.shape();
    let empty = Compressed::empty(Axis::Rows, n_columns)?;
    let mut starts: Vec<usize> = try_zeros("a sparse index", n_rows.saturating_add(1), 1)?;
    let height =
        (n_rows / (x.n_stored() / BAND_ENTRIES)).clamp(1, MOST_BAND_ROWS).next_power_of_two();
    let shift = height.ilog2();
    let n_bands = n_rows.div_ceil(height);

    let runs = balanced_lines(x, N_TASKS);
    let counts = parallel::map(runs.clone(), |run| {
        let mut counts = vec![0; n_bands];
        for column in run {
            x.for_each_in(column, |row, value| counts[row >> shift] += usize::from(value != 0.0));
        }
        counts
    });
    let sizes = Vec::from_iter((0..n_bands).map(|band| counts.iter().map(|run| run[band]).sum()));
    let n_entries = sizes.iter().sum();
    let mut rows: Vec<u16> = try_huge_zeros(COPY, n_entries, 1)?;
    let mut columns: Vec<u32> = try_huge_zeros(COPY, n_entries, 1)?;
    let mut values: Vec<f64> = try_huge_zeros(COPY, n_entries, 1)?;

    // Within each band, each run of columns has a part of its own.
    let mut rest = Entries { rows: &mut rows, columns: &mut columns, values: &mut values };
    let mut parts = Vec::from_iter(runs.iter().map(|_| Vec::with_capacity(n_bands)));
    for band in 0..n_bands {
        for (parts, counts) in parts.iter_mut().zip(&counts) {
            parts.push((0, rest.split_off(counts[band])));
        }
    }
    parallel::map(runs.into_iter().zip(parts), |(run, mut parts)| {
        for column in run {
            x.for_each_in(
                column,
                #[inline(always)]
                |row, value| {
                    if value != 0.0 {
                        let (length, part) = &mut parts[row >> shift];
                        let at = std::mem::replace(length, *length + 1);
                        write_in_order(part.rows, at, (row & (height - 1)) as u16);
                        write_in_order(part.columns, at, column as u32);
                        write_in_order(part.values, at, value);
                    }
                },
            );
        }
    });

    let mut rest = Entries { rows: &mut rows, columns: &mut columns, values: &mut values };
    let bands = sizes.iter().map(|&size| rest.split_off(size));
    parallel::map(bands.zip(starts[1..].chunks_mut(height)), |(band, lengths)| band.sort(lengths));
    (0..n_rows).for_each(|row| starts[row + 1] += starts[row]);
    empty.with_entries(starts, columns, values)
}

/// Sets an entry, and asks for those to come: the hardware cannot follow so many bands at once.
#[inline(always)]
fn write_in_order<T>(values: &mut [T], at: usize, value: T) {
    const BYTES_AHEAD: usize = 128;
    let ahead = at + BYTES_AHEAD / size_of::<T>();
    prefetch(values.get(ahead..=ahead).unwrap_or_default());
    values[at] = value;
}

/// Some entries, whose rows are counted from the first of their band.
struct Entries<'a> {
    rows: &'a mut [u16],
    columns: &'a mut [u32],
    values: &'a mut [f64],
}

impl Entries<'_> {
    /// Takes the first `count` away.
    fn split_off(&mut self, count: usize) -> Self {
        const COUNTED: &str = "the entries have been counted";
        Self {
            rows: self.rows.split_off_mut(..count).expect(COUNTED),
            columns: self.columns.split_off_mut(..count).expect(COUNTED),
            values: self.values.split_off_mut(..count).expect(COUNTED),
        }
    }

    /// A stable counting sort by row, which adds the entries of each to its length.
    fn sort(self, lengths: &mut [usize]) {
        self.rows.iter().for_each(|&row| lengths[usize::from(row)] += 1);
        let mut end = 0;
        let start_of = |length: &usize| {
            end += length;
            end - length
        };
        let mut cursors = Vec::from_iter(lengths.iter().map(start_of));
        let columns = self.columns.to_vec();
        let values = self.values.to_vec();
        for ((&row, &column), &value) in self.rows.iter().zip(&columns).zip(&values) {
            let cursor = &mut cursors[usize::from(row)];
            self.columns[*cursor] = column;
            self.values[*cursor] = value;
            *cursor += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use faer::Mat;
    use faer::sparse::{SparseColMatRef, SymbolicSparseColMatRef};

    use super::*;

    #[test]
    fn a_large_matrix_is_turned_as_a_small_one_is() -> Result<()> {
        let x = Mat::from_fn(1001, 900, |i, j| ((i * j + i) % 5) as f64);
        let by_columns = Compressed::new(&x, Axis::Columns)?;
        assert!(by_columns.n_stored() > MOST_CACHED_ENTRIES);
        assert!(sparse_by_rows((&by_columns).into())? == Compressed::new(&x, Axis::Rows)?);
        Ok(())
    }

    #[test]
    fn repeats_add_up_and_zeros_go_among_many_empty_rows() -> Result<()> {
        let n_rows = 40 * MOST_BAND_ROWS;
        let length = MOST_CACHED_ENTRIES / 2 + 1;
        let starts = [0, length, 2 * length];
        let rows = Vec::from_iter((0..2 * length).map(|at| n_rows - 1 - at % 1000 * 2001));
        let values = Vec::from_iter((0..2 * length).map(|at| (at % 4) as f64));
        let structure =
            SymbolicSparseColMatRef::new_unsorted_checked(n_rows, 2, &starts, None, &rows);
        let x = Features::from(SparseColMatRef::new(structure, &values));
        assert!(matches!(x.storage(), Storage::Sparse(sparse) if !is_tidy(sparse)));
        assert!(sparse_by_rows(x)? == Compressed::new(x, Axis::Rows)?);
        Ok(())
    }
}
