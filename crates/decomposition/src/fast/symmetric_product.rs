//! A stored symmetric matrix times a thin block, reading the matrix once and in order.

use statlearn_compute::simd::{Aligned, Simd, Vector};
use statlearn_compute::{column, dispatch, parallel};
use statlearn_core::faer::{Mat, MatRef};

/// The vectors that are multiplied together: the lanes of the widest register.
pub(super) const WIDTH: usize = 8;
/// With two registers for each, the sums of this many rows and their operands fill AVX2's sixteen.
const ROWS: usize = 6;

/// The matrix's columns, which stand for its rows, must be contiguous.
pub(super) fn symmetric_times(matrix: MatRef<'_, f64>, block: MatRef<'_, f64>) -> Mat<f64> {
    let size = matrix.nrows();
    let mut product = Mat::zeros(size, block.ncols());
    let mut factors = Aligned::zeros(size * WIDTH);
    let mut sums = vec![[0.0; WIDTH]; size.next_multiple_of(ROWS)];
    for vectors in parallel::blocks(0..block.ncols(), WIDTH) {
        let factors = factors.as_chunks_mut::<WIDTH>().0;
        for (lane, vector) in vectors.clone().enumerate() {
            factors
                .iter_mut()
                .zip(block.col(vector).iter())
                .for_each(|(to, from)| to[lane] = *from);
        }
        let task_rows = parallel::block_length(size * WIDTH).next_multiple_of(ROWS);
        parallel::for_each_chunk(&mut sums, task_rows, |first, sums| {
            dispatch!(|simd| for (index, sums) in sums.as_chunks_mut().0.iter_mut().enumerate() {
                multiply_rows(simd, matrix, first + index * ROWS, factors, sums);
            });
        });
        for (lane, vector) in vectors.enumerate() {
            let target = product.col_as_slice_mut(vector);
            target.iter_mut().zip(&sums).for_each(|(to, from)| *to = from[lane]);
        }
    }
    product
}

/// The matrix's last row fills any spare places.
#[inline(always)]
fn multiply_rows<S: Simd>(
    simd: S,
    matrix: MatRef<'_, f64>,
    first: usize,
    factors: &[[f64; WIDTH]],
    results: &mut [[f64; WIDTH]; ROWS],
) {
    let lanes = Vector::<S, f64>::LANES;
    let mut rows: [&[f64]; ROWS] = [&[]; ROWS];
    for r in 0..ROWS {
        rows[r] = &column(matrix, (first + r).min(factors.len() - 1))[..factors.len()];
    }
    let mut sums = [[Vector::zero(simd); WIDTH]; ROWS];
    for j in 0..factors.len() {
        for r in 0..ROWS {
            let entry = Vector::splat(simd, rows[r][j]);
            for v in 0..WIDTH / lanes {
                sums[r][v] =
                    entry.mul_add(Vector::load(simd, &factors[j][v * lanes..]), sums[r][v]);
            }
        }
    }
    for r in 0..ROWS {
        for v in 0..WIDTH / lanes {
            sums[r][v].store(&mut results[r][v * lanes..]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_the_plain_product() {
        let matrix = Mat::from_fn(301, 301, |i, j| ((i * j) as f64).sin());
        let block = Mat::from_fn(301, WIDTH + 3, |i, j| ((i + 7 * j) as f64).cos());
        let expected = statlearn_compute::product(matrix.as_ref(), block.as_ref());
        assert!((symmetric_times(matrix.as_ref(), block.as_ref()) - expected).norm_max() < 1e-12);
    }
}
