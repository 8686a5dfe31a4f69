//! The Cholesky factor of a large matrix, and its inverse, in blocks that the threads share (Golub and
//! Van Loan, 2013, section 4.2.9). The blocks depend on the size alone.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::cholesky::llt::factor::{cholesky_in_place, cholesky_in_place_scratch};
use faer::linalg::triangular_inverse::invert_lower_triangular;
use faer::linalg::triangular_solve::solve_lower_triangular_in_place;
use faer::reborrow::{Reborrow, ReborrowMut};
use faer::{MatMut, MatRef, Par};
use statlearn_compute::{add_product, parallel};

/// A product of this depth runs at full speed.
const BLOCK: usize = 96;
/// A smaller matrix takes about a millisecond, of which sharing would save little.
const LEAST_SHARED: usize = 4 * BLOCK;

/// Replaces the lower triangle with its factor, and leaves any values above it. `None` unless every
/// pivot is positive.
pub(super) fn factorise(mut matrix: MatMut<'_, f64>) -> Option<()> {
    while matrix.nrows() >= LEAST_SHARED {
        let (mut corner, _, mut panel, mut rest) = matrix.split_at_mut(BLOCK, BLOCK);
        factorise(corner.rb_mut())?;
        let corner = corner.rb();
        parallel::map(column_blocks(panel.rb_mut().transpose_mut()), |(_, rows)| {
            solve_lower_triangular_in_place(corner, rows, Par::Seq);
        });
        let panel = panel.rb();
        parallel::map(column_blocks(rest.rb_mut()), |(first, columns)| {
            let own = panel.subrows(first, columns.ncols());
            add_product(
                columns.get_mut(first.., ..),
                -1.0,
                panel.get(first.., ..),
                own.transpose(),
            );
        });
        matrix = rest;
    }
    let scratch = cholesky_in_place_scratch::<f64>(matrix.nrows(), Par::Seq, Default::default());
    let mut memory = MemBuffer::new(scratch);
    let stack = MemStack::new(&mut memory);
    cholesky_in_place(matrix, Default::default(), Par::Seq, stack, Default::default())
        .ok()
        .map(drop)
}

/// Writes L⁻¹ into a matrix of zeros.
pub(super) fn invert(inverse: MatMut<'_, f64>, lower: MatRef<'_, f64>) {
    if lower.nrows() < LEAST_SHARED {
        return invert_lower_triangular(inverse, lower, Par::Seq);
    }
    parallel::map(column_blocks(inverse), |(first, columns)| {
        let mut columns = columns.get_mut(first.., ..);
        columns.rb_mut().diagonal_mut().fill(1.0);
        solve_lower_triangular_in_place(lower.get(first.., first..), columns, Par::Seq);
    });
}

/// Each block of columns, with the number of its first.
fn column_blocks(mut matrix: MatMut<'_, f64>) -> Vec<(usize, MatMut<'_, f64>)> {
    let mut blocks = Vec::new();
    for columns in parallel::blocks(0..matrix.ncols(), BLOCK) {
        let (block, later) = matrix.split_at_col_mut(columns.len());
        blocks.push((columns.start, block));
        matrix = later;
    }
    blocks
}

#[cfg(test)]
mod tests {
    use faer::Mat;

    use super::*;
    use crate::Cholesky;

    #[test]
    fn the_covariance_of_a_random_walk_has_a_factor_of_ones() {
        let n = LEAST_SHARED + BLOCK + 7;
        let mut matrix = Mat::from_fn(n, n, |i, j| (1 + i.min(j)) as f64);
        let cholesky = Cholesky::new(matrix.as_ref()).unwrap();
        assert_eq!(cholesky.lower(), Mat::from_fn(n, n, |i, j| f64::from(i >= j)));
        let differences = Mat::from_fn(n, n, |i, j| f64::from(i == j) - f64::from(i == j + 1));
        assert_eq!(cholesky.inverse_lower(), differences);
        matrix[(BLOCK + 1, BLOCK + 1)] -= 2.0;
        assert!(Cholesky::new(matrix.as_ref()).is_none());
    }
}
