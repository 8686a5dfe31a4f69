//! Copies of [`Features`]: of all the rows, or of some.

use faer::MatRef;

use super::compressed::Compressed;
use super::owned::OwnedFeatures;
use super::view::{Features, Storage};
use crate::{Error, ErrorKind, Float, Result, check, try_zeros, with_dense};

impl Features<'_> {
    /// A dense row-major `f64` copy, with the offsets, the factors and the names.
    pub fn to_dense(&self) -> Result<OwnedFeatures> {
        let (n_rows, n_columns) = self.shape();
        let mut values: Vec<f64> = try_zeros("a dense copy of x", n_rows, n_columns)?;
        self.for_each_stored(|row, column, value| values[row * n_columns + column] += value);
        let copy = OwnedFeatures::dense(values, n_rows, n_columns);
        Ok(copy.with_rows_of(*self).with_names(self.names.clone()))
    }

    /// A copy of the given rows, which may repeat, with all that they carry. Sparse stays sparse.
    pub fn select(&self, rows: &[usize]) -> Result<OwnedFeatures> {
        let n_rows = self.n_rows();
        if let Some(row) = rows.iter().find(|&&row| row >= n_rows) {
            let message = format!("row {row} was asked for, but x has only {n_rows} rows");
            return Err(Error::new(ErrorKind::Shape, message));
        }
        let selected = match self.storage {
            Storage::Dense(dense) => with_dense!(dense, |matrix| select_dense(matrix, rows))?,
            Storage::Sparse(sparse) => Compressed::select_rows(sparse, rows)?.into(),
        };
        let offsets = pick("offsets", self.offsets, n_rows, rows)?;
        let absorbed = self.absorbed.map(|factors| factors.select(n_rows, rows)).transpose()?;
        Ok(selected.with_offsets(offsets).with_absorbed(absorbed).with_names(self.names.clone()))
    }
}

/// The given rows, all below `n_rows`, of an optional slice with an entry for each row.
pub(crate) fn pick<T: Clone>(
    name: &str,
    values: Option<&[T]>,
    n_rows: usize,
    rows: &[usize],
) -> Result<Option<Vec<T>>> {
    let Some(values) = values else { return Ok(None) };
    check::length(name, values.len(), n_rows)?;
    Ok(Some(rows.iter().map(|&row| values[row].clone()).collect()))
}

fn select_dense<T: Float>(matrix: MatRef<'_, T>, rows: &[usize]) -> Result<OwnedFeatures> {
    let width = matrix.ncols();
    let mut values: Vec<T> = try_zeros("the selected rows", rows.len(), width)?;
    if let Some(matrix) = matrix.try_as_row_major() {
        for (target, &row) in values.chunks_exact_mut(width.max(1)).zip(rows) {
            target.copy_from_slice(matrix.row(row).as_slice());
        }
    } else {
        // A band of the copy stays in cache while each column is read down.
        const BAND: usize = 128;
        for (band, rows) in values.chunks_mut(BAND * width.max(1)).zip(rows.chunks(BAND)) {
            for (j, column) in matrix.col_iter().enumerate() {
                band.chunks_exact_mut(width)
                    .zip(rows)
                    .for_each(|(target, &row)| target[j] = column[row]);
            }
        }
    }
    Ok(OwnedFeatures::dense(values, rows.len(), width))
}
