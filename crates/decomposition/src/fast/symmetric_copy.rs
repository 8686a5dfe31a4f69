//! Copies a user's Gram matrix, and checks its symmetry in the same pass.

use statlearn_compute::distance::largest_magnitude;
use statlearn_compute::slices::add_scaled;
use statlearn_compute::{Frame, parallel, try_huge_mat};
use statlearn_core::faer::Mat;
use statlearn_core::{Error, ErrorKind, Features, Result};

/// The cost of copying one entry and comparing it with its mirror image.
const COST_PER_ENTRY: usize = 16;
/// Rows are compared with columns this many at a time at least, so that both are read in runs.
const MIN_BLOCK_ROWS: usize = 32;

/// A copy of a square matrix, and its largest entry. Mirrored entries may differ by `tolerance` of that.
pub(crate) fn symmetric_copy(x: Features<'_>, tolerance: f64) -> Result<(Mat<f64>, f64)> {
    let n = x.n_rows();
    let frame = Frame::identity(n);
    let copy_block = |first: usize, columns: &mut [&mut [f64]]| {
        let rows = first..first + columns.len();
        let mut tile = vec![0.0; rows.len() * n];
        frame.pack_rows(x, rows.clone(), &mut tile, n);
        for (column, row) in columns.iter_mut().zip(tile.chunks(n)) {
            column.copy_from_slice(row);
        }
        let largest_entry = largest_magnitude(&tile);

        frame.pack_rows(x.transpose(), rows, &mut tile, n);
        for (column, mirror_image) in columns.iter().zip(tile.chunks_mut(n)) {
            add_scaled(mirror_image, -1.0, column);
        }
        (largest_entry, largest_magnitude(&tile))
    };
    let mut copy = try_huge_mat("a copy of the Gram matrix", n, n)?;
    let block = parallel::block_length(COST_PER_ENTRY * n).max(MIN_BLOCK_ROWS);
    let (entries, asymmetries): (Vec<f64>, Vec<f64>) =
        parallel::map_columns(&mut copy, block, copy_block).into_iter().unzip();
    let largest_entry = largest_magnitude(&entries);
    let asymmetry = largest_magnitude(&asymmetries);
    if asymmetry <= tolerance * largest_entry && largest_entry.is_finite() {
        return Ok((copy, largest_entry));
    }

    x.check_finite()?;
    let mut pairs = (0..n).flat_map(|i| (0..i).map(move |j| (i, j)));
    let is_worst = |&(i, j): &(usize, usize)| (copy[(i, j)] - copy[(j, i)]).abs() >= asymmetry;
    let (i, j) = pairs.find(is_worst).unwrap_or_default();
    let message =
        format!("a Gram matrix is symmetric, but its entries ({i}, {j}) and ({j}, {i}) differ");
    Err(Error::new(ErrorKind::InvalidData, message))
}
