//! Cholesky's steps on a square of fixed size, for matrices so small that faer's set-up is most of
//! their cost.

use faer::{Mat, MatRef};
use statlearn_compute::dispatch;
use statlearn_compute::simd::{Simd, Vector, lanes};

pub(super) const MOST: usize = 16;

type Square = [[f64; MOST]; MOST];

/// A vector that straddled two cache lines could not be read back straight after it is written.
#[repr(align(64))]
struct OnLines(Square);

/// Scales column j, and takes `factor(square, k)` times it from each later column k.
#[inline(always)]
fn eliminate<S: Simd>(
    simd: S,
    square: &mut Square,
    j: usize,
    n: usize,
    scale: f64,
    factor: impl Fn(&Square, usize) -> f64,
) {
    let mut column = square[j];
    column.iter_mut().for_each(|entry| *entry *= scale);
    square[j] = column;
    for k in j + 1..n {
        let factor = factor(square, k);
        for at in (0..MOST).step_by(lanes(simd)) {
            let own = Vector::load(simd, &column[at..]);
            let entries = &mut square[k][at..];
            own.mul_add(own.constant(-factor), Vector::load(simd, entries)).store(entries);
        }
    }
}

pub(super) fn factor(matrix: MatRef<'_, f64>) -> Option<Mat<f64>> {
    let n = matrix.nrows();
    let OnLines(square) = &mut OnLines([[0.0; MOST]; MOST]);
    for (column, source) in square.iter_mut().zip(matrix.col_iter()) {
        column.iter_mut().zip(source.iter()).for_each(|(to, from)| *to = *from);
    }
    dispatch!(|simd| for j in 0..n {
        // The root and the reciprocal need not wait for each other.
        let scale = square[j][j].sqrt() * square[j][j].recip();
        eliminate(
            simd,
            square,
            j,
            n,
            scale,
            #[inline(always)]
            |square, k| square[j][k],
        );
    });
    let lower = || Mat::from_fn(n, n, |i, j| if i < j { 0.0 } else { square[j][i] });
    (0..n).all(|j| square[j][j].is_normal()).then(lower)
}

/// The sum of squares of each column of L⁻¹.
pub(super) fn inverse_diagonal(lower: &Mat<f64>) -> Vec<f64> {
    let n = lower.nrows();
    let OnLines(rows) = &mut OnLines([[0.0; MOST]; MOST]);
    let mut sums = [0.0; MOST];
    (0..n).for_each(|j| rows[j][j] = 1.0);
    dispatch!(|simd| for j in 0..n {
        let column = lower.col_as_slice(j);
        eliminate(
            simd,
            rows,
            j,
            n,
            column[j].recip(),
            #[inline(always)]
            |_, k| column[k],
        );
        sums.iter_mut().zip(rows[j]).for_each(|(sum, entry)| *sum += entry * entry);
    });
    sums[..n].to_vec()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_autoregression_has_its_known_factor_and_inverse() {
        const RHO: f64 = 0.6;
        let matrix = Mat::from_fn(MOST, MOST, |i, j| RHO.powi(i.abs_diff(j) as i32));
        let lower = factor(matrix.as_ref()).unwrap();
        assert!((&lower * lower.transpose() - &matrix).norm_max() < 1e-15);
        let diagonal = inverse_diagonal(&lower);
        assert!((diagonal[0] - 1.0 / (1.0 - RHO * RHO)).abs() < 1e-14);
        assert!((diagonal[1] - (1.0 + RHO * RHO) / (1.0 - RHO * RHO)).abs() < 1e-14);
    }
}
