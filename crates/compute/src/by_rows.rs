//! Sparse features as tidy rows.

use statlearn_core::{Axis, Compressed, Features, Result, Storage, try_zeros};

use crate::{parallel, try_huge_zeros};

/// A smaller matrix is turned within the cache, where more threads gain nothing.
const FEWEST_SHARED_ENTRIES: usize = 1 << 19;
/// Each task reads all the entries to find those of its own rows, so more tasks than this gain little.
const MOST_TASKS: usize = 4;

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
            Storage::Sparse(sparse) if sparse.axis() == Axis::Columns || !sparse.is_tidy() => {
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

/// The same as `Compressed::new(x, Axis::Rows)`, but the threads share the turning of a large CSC matrix.
pub fn sparse_by_rows(x: Features<'_>) -> Result<Compressed> {
    const COPY: &str = "a sparse copy of x";
    let is_large_csc = matches!(x.storage(), Storage::Sparse(sparse)
        if sparse.axis() == Axis::Columns && sparse.n_stored() >= FEWEST_SHARED_ENTRIES);
    if !is_large_csc {
        return Compressed::new(x, Axis::Rows);
    }
    let (n_rows, n_columns) = x.shape();
    let empty = Compressed::empty(Axis::Rows, n_columns)?;
    let mut starts: Vec<usize> = try_zeros("a sparse index", n_rows.saturating_add(1), 1)?;
    x.for_each_stored(|row, _, value| starts[row + 1] += usize::from(value != 0.0));
    (0..n_rows).for_each(|row| starts[row + 1] += starts[row]);
    let mut columns: Vec<u32> = try_huge_zeros(COPY, starts[n_rows], 1)?;
    let mut values: Vec<f64> = try_huge_zeros(COPY, starts[n_rows], 1)?;

    let task_rows = n_rows.div_ceil(parallel::n_threads().min(MOST_TASKS));
    let mut columns_left = &mut columns[..];
    let mut values_left = &mut values[..];
    let tasks = parallel::blocks(0..n_rows, task_rows).filter_map(|rows| {
        let length = starts[rows.end] - starts[rows.start];
        Some((rows, columns_left.split_off_mut(..length)?, values_left.split_off_mut(..length)?))
    });
    parallel::map(tasks, |(rows, columns, values)| {
        let mut cursors = Vec::from_iter(rows.clone().map(|row| starts[row] - starts[rows.start]));
        x.for_each_stored(|row, column, value| {
            if let Some(cursor) = cursors.get_mut(row.wrapping_sub(rows.start))
                && value != 0.0
            {
                columns[*cursor] = column as u32;
                values[*cursor] = value;
                *cursor += 1;
            }
        });
    });
    empty.with_entries(starts, columns, values)
}

#[cfg(test)]
mod tests {
    use faer::Mat;

    use super::*;

    #[test]
    fn a_large_matrix_is_turned_as_a_small_one_is() -> Result<()> {
        let x = Mat::from_fn(1001, 900, |i, j| ((i * j + i) % 5) as f64);
        let by_columns = Compressed::new(&x, Axis::Columns)?;
        assert!(by_columns.n_stored() >= FEWEST_SHARED_ENTRIES);
        assert!(sparse_by_rows((&by_columns).into())? == Compressed::new(&x, Axis::Rows)?);
        Ok(())
    }
}
