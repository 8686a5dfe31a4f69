//! Singular values and right singular vectors.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::svd::{ComputeSvdVectors, svd, svd_scratch};
use faer::{Mat, MatRef, Par};
use statlearn_compute::dispatch;
use statlearn_compute::slices::dot;
use statlearn_core::{Error, ErrorKind, Result};

use super::PivotedQr;
use super::unit::{divided, unit_of};

/// Σ and V of the thin decomposition A = UΣVᵀ.
#[derive(Debug, Clone)]
pub struct Svd {
    /// The singular values, the largest first.
    pub values: Vec<f64>,
    /// A right singular vector for each of them, in columns.
    pub right: Mat<f64>,
}

impl Svd {
    /// Decomposes a matrix of any shape, each value to within a few ε of the largest.
    pub fn new(matrix: MatRef<'_, f64>) -> Result<Self> {
        Self::through_square(matrix, |square| match Self::by_bidiagonal(square.as_ref()) {
            Some(svd) => Ok(svd),
            None => Self::by_rotations(square),
        })
    }

    /// Several times slower than [`new`](Self::new), but small values stay accurate however much
    /// the columns' scales differ (Demmel and Veselić, 1992).
    pub fn graded(matrix: MatRef<'_, f64>) -> Result<Self> {
        Self::through_square(matrix, Self::by_rotations)
    }

    /// Reduces the matrix to a square one near 1 in size. faer's own reduction can drop columns.
    fn through_square(
        matrix: MatRef<'_, f64>,
        decompose: impl Fn(Mat<f64>) -> Result<Self>,
    ) -> Result<Self> {
        let (m, n) = matrix.shape();
        let unit = unit_of(matrix)?;
        if matrix.norm_max() == 0.0 {
            return Ok(Self { values: vec![0.0; m.min(n)], right: Mat::identity(n, m.min(n)) });
        }
        let scaled = divided(matrix, unit);
        let mut svd = if m == n {
            decompose(scaled)?
        } else if m > n {
            let qr = PivotedQr::new(scaled.as_ref());
            let lower = qr.r_transposed();
            let mut square = Mat::zeros(n, n);
            for (k, &column) in qr.columns().iter().enumerate() {
                square.col_mut(column).copy_from(lower.row(k).transpose());
            }
            decompose(square)?
        } else {
            let qr = PivotedQr::new(scaled.transpose());
            let svd = decompose(qr.r_transposed())?;
            Self { right: qr.q_times(svd.right.as_ref()), ..svd }
        };
        svd.values.iter_mut().for_each(|value| *value *= unit);
        Ok(svd)
    }

    fn by_bidiagonal(square: MatRef<'_, f64>) -> Option<Self> {
        let n = square.nrows();
        let mut values = Diag::<f64>::zeros(n);
        let mut right = Mat::zeros(n, n);
        let no = ComputeSvdVectors::No;
        let thin = ComputeSvdVectors::Thin;
        let mut memory =
            MemBuffer::new(svd_scratch::<f64>(n, n, no, thin, Par::Seq, Default::default()));
        let stack = MemStack::new(&mut memory);
        let into = Some(right.as_mut());
        svd(square, values.as_mut(), None, into, Par::Seq, stack, Default::default()).ok()?;
        let values: Vec<f64> = values.column_vector().iter().copied().collect();
        (values.iter().all(|value| value.is_finite()) && right.is_all_finite())
            .then_some(Self { values, right })
    }

    /// One-sided Jacobi: rotates pairs of columns until all are orthogonal.
    fn by_rotations(square: Mat<f64>) -> Result<Self> {
        /// Convergence is quadratic, and takes about ten.
        const MOST_SWEEPS: usize = 100;
        /// A column whose square has shrunk this far holds only rounding, and never becomes orthogonal.
        const NEGLIGIBLE: f64 = 1e-40;
        let n = square.nrows();
        // Each column of A sits on top of its column of V, so one rotation turns both.
        let mut stacked: Vec<Vec<f64>> = (0..n)
            .map(|j| {
                square.col(j).iter().copied().chain((0..n).map(|i| f64::from(i == j))).collect()
            })
            .collect();
        let mut squares: Vec<f64> = stacked.iter().map(|c| dot(&c[..n], c)).collect();
        let negligible: Vec<f64> = squares.iter().map(|square| square * NEGLIGIBLE).collect();
        for _ in 0..MOST_SWEEPS {
            let mut rotated = false;
            for (i, j) in (0..n).flat_map(|i| (i + 1..n).map(move |j| (i, j))) {
                let (before, after) = stacked.split_at_mut(j);
                let a = &mut before[i];
                let b = &mut after[0];
                let cross = dot(&a[..n], b);
                let level = f64::EPSILON * (n as f64 * squares[i]).sqrt() * squares[j].sqrt();
                if cross.abs() <= level
                    || squares[i] <= negligible[i]
                    || squares[j] <= negligible[j]
                {
                    continue;
                }
                let cotangent = (squares[j] - squares[i]) / (2.0 * cross);
                let tangent = cotangent.signum() / (cotangent.abs() + cotangent.hypot(1.0));
                let cosine = 1.0 / tangent.hypot(1.0);
                rotate(a, b, cosine, cosine * tangent);
                squares[i] = dot(&a[..n], a);
                squares[j] = dot(&b[..n], b);
                rotated = true;
            }
            if !rotated {
                let mut order: Vec<usize> = (0..n).collect();
                order.sort_by(|&a, &b| squares[b].total_cmp(&squares[a]));
                let values = order.iter().map(|&j| squares[j].sqrt()).collect();
                return Ok(Self {
                    values,
                    right: Mat::from_fn(n, n, |i, j| stacked[order[j]][n + i]),
                });
            }
        }
        let message = "the singular value decomposition did not converge; rescale the columns";
        Err(Error::new(ErrorKind::Numerical, message))
    }
}

fn rotate(a: &mut [f64], b: &mut [f64], cosine: f64, sine: f64) {
    dispatch!(|_simd| for (a, b) in a.iter_mut().zip(b.iter_mut()) {
        (*a, *b) = (cosine * *a - sine * *b, sine * *a + cosine * *b);
    });
}
