//! The eigenvalues and eigenvectors of a symmetric matrix.

use faer::diag::Diag;
use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::{ComputeEigenvectors, self_adjoint_evd, self_adjoint_evd_scratch};
use faer::{Mat, MatRef, Par};
use statlearn_core::Result;

use super::unit::{divided, unit_of};
use super::{Svd, bisection};

/// A = V·diag(values)·Vᵀ, each value to within a few ε of the largest.
#[derive(Debug, Clone)]
pub struct SymmetricEigen {
    /// The eigenvalues, the largest first.
    pub values: Vec<f64>,
    /// A column for each eigenvalue.
    pub vectors: Mat<f64>,
}

impl SymmetricEigen {
    /// Decomposes a symmetric matrix, both of whose triangles are filled.
    pub fn new(matrix: MatRef<'_, f64>) -> Result<Self> {
        Self::leading(matrix, matrix.nrows())
    }

    /// The `count` largest eigenvalues and their vectors, or all if there are no more.
    pub fn leading(matrix: MatRef<'_, f64>, count: usize) -> Result<Self> {
        let n = matrix.nrows();
        let unit = unit_of(matrix)?;
        let count = count.min(n);
        if matrix.norm_max() == 0.0 {
            return Ok(Self { values: vec![0.0; count], vectors: Mat::identity(n, count) });
        }
        let scaled = divided(matrix, unit);
        let few =
            if Self::are_few(n, count) { Self::by_bisection(scaled.as_ref(), count) } else { None };
        let mut eigen = match few.or_else(|| Self::by_tridiagonal(scaled.as_ref())) {
            Some(eigen) => eigen,
            None => Self::by_rotations(scaled)?,
        };
        eigen.values.truncate(count);
        eigen.vectors.truncate(n, count);
        eigen.values.iter_mut().for_each(|value| *value *= unit);
        Ok(eigen)
    }

    /// The multiply-adds of a product that take as long as [`leading`](Self::leading).
    pub fn work(size: usize, count: usize) -> f64 {
        let n = size as f64;
        // The lower terms are the sequential parts, which run far below a product's speed.
        if Self::are_few(size, count) {
            4.0 * n.powi(3) + n * (200.0 * n + 4e3 * count as f64)
        } else {
            20.0 * n.powi(3) + 2e3 * n * n
        }
    }

    /// Whether bisection costs less than the whole decomposition.
    fn are_few(size: usize, count: usize) -> bool {
        const SMALLEST: usize = 12;
        size >= SMALLEST && (1..=size / 2).contains(&count)
    }

    fn by_bisection(matrix: MatRef<'_, f64>, count: usize) -> Option<Self> {
        bisection::leading(matrix, count).map(|(values, vectors)| Self { values, vectors })
    }

    fn by_tridiagonal(matrix: MatRef<'_, f64>) -> Option<Self> {
        let n = matrix.nrows();
        let mut values = Diag::<f64>::zeros(n);
        let mut vectors = Mat::zeros(n, n);
        let wanted = ComputeEigenvectors::Yes;
        let scratch = self_adjoint_evd_scratch::<f64>(n, wanted, Par::Seq, Default::default());
        let mut memory = MemBuffer::new(scratch);
        let stack = MemStack::new(&mut memory);
        let into = Some(vectors.as_mut());
        self_adjoint_evd(matrix, values.as_mut(), into, Par::Seq, stack, Default::default())
            .ok()?;
        (values.column_vector().is_all_finite() && vectors.is_all_finite()).then(|| Self {
            values: values.column_vector().iter().rev().copied().collect(),
            vectors: vectors.as_ref().reverse_cols().to_owned(),
        })
    }

    /// Once shifted to be positive definite, a matrix has its eigenvalues as singular values.
    fn by_rotations(mut matrix: Mat<f64>) -> Result<Self> {
        let shift = 2.0 * matrix.norm_l2();
        (0..matrix.nrows()).for_each(|j| matrix[(j, j)] += shift);
        let svd = Svd::graded(matrix.as_ref())?;
        Ok(Self {
            values: svd.values.iter().map(|value| value - shift).collect(),
            vectors: svd.right,
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bisection_finds_what_the_whole_decomposition_does() {
        let matrix = Mat::from_fn(20, 20, |i, j| 0.7_f64.powi(i.abs_diff(j) as i32));
        let few = SymmetricEigen::by_bisection(matrix.as_ref(), 5).unwrap();
        let all = SymmetricEigen::by_tridiagonal(matrix.as_ref()).unwrap();
        for k in 0..5 {
            let cosine = few.vectors.col(k).transpose() * all.vectors.col(k);
            assert!((few.values[k] - all.values[k]).abs() < 1e-13);
            assert!((cosine.abs() - 1.0).abs() < 1e-13);
        }
    }

    #[test]
    fn the_second_route_finds_negative_eigenvalues() {
        let eigen = SymmetricEigen::by_rotations(faer::mat![[1.0, 2.0], [2.0, 1.0]]).unwrap();
        assert!((eigen.values[0] - 3.0).abs() < 1e-14 && (eigen.values[1] + 1.0).abs() < 1e-14);
        assert!((eigen.vectors[(0, 0)] - eigen.vectors[(1, 0)]).abs() < 1e-14);
    }
}
