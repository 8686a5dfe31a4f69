//! Cholesky's steps on a square of fixed size, for matrices so small that faer's set-up is most of
//! their cost.

use faer::{Mat, MatRef};

use crate::dispatch;

pub(super) const MOST: usize = 16;

type Square = [[f64; MOST]; MOST];

/// A vector that straddled two cache lines could not be read back straight after it is written.
#[repr(align(64))]
struct OnLines(Square);

/// Scales column j, and takes `factor(square, k)` times it from each later column k.
#[inline(always)]
fn eliminate(
    square: &mut Square,
    (j, n): (usize, usize),
    scale: f64,
    factor: impl Fn(&Square, usize) -> f64,
) {
    let mut column = square[j];
    column.iter_mut().for_each(|entry| *entry *= scale);
    square[j] = column;
    for k in j + 1..n {
        let factor = factor(square, k);
        square[k].iter_mut().zip(column).for_each(|(entry, own)| *entry -= factor * own);
    }
}

pub(super) fn factor(matrix: MatRef<'_, f64>) -> Option<Mat<f64>> {
    let (n, OnLines(square)) = (matrix.nrows(), &mut OnLines([[0.0; MOST]; MOST]));
    for (column, source) in square.iter_mut().zip(matrix.col_iter()) {
        column.iter_mut().zip(source.iter()).for_each(|(to, from)| *to = *from);
    }
    dispatch!(|_simd| for j in 0..n {
        // The root and the reciprocal need not wait for each other.
        let scale = square[j][j].sqrt() * square[j][j].recip();
        eliminate(
            square,
            (j, n),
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
    let (n, OnLines(rows), mut sums) =
        (lower.nrows(), &mut OnLines([[0.0; MOST]; MOST]), [0.0; MOST]);
    (0..n).for_each(|j| rows[j][j] = 1.0);
    dispatch!(|_simd| for j in 0..n {
        let column = lower.col_as_slice(j);
        eliminate(
            rows,
            (j, n),
            column[j].recip(),
            #[inline(always)]
            |_, k| column[k],
        );
        sums.iter_mut().zip(rows[j]).for_each(|(sum, entry)| *sum += entry * entry);
    });
    sums[..n].to_vec()
}
