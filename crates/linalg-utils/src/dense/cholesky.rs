//! The Cholesky factor of a positive definite matrix.

use faer::linalg::triangular_solve::{
    solve_lower_triangular_in_place, solve_upper_triangular_in_place,
};
use faer::reborrow::ReborrowMut;
use faer::{Mat, MatMut, MatRef, Par};
use statlearn_compute::slices::dot;
use statlearn_compute::{as_column_mut, substitute_backward, substitute_forward};

use super::{blocked, small};

/// L in A = LLᵀ.
///
/// Success is no test of rank: rounding lets many singular matrices through. Judge the
/// conditioning from [`inverse_diagonal`](Self::inverse_diagonal).
#[derive(Debug, Clone)]
pub struct Cholesky {
    lower: Mat<f64>,
}

impl Cholesky {
    /// Factorises the lower triangle of `matrix`; `None` unless every pivot is positive and finite.
    pub fn new(matrix: MatRef<'_, f64>) -> Option<Self> {
        let n = matrix.nrows();
        if n <= small::MOST {
            return small::factor(matrix).map(Self::from_lower);
        }
        let mut lower = matrix.to_owned();
        blocked::factorise(lower.rb_mut())?;
        (0..n).for_each(|j| lower.col_as_slice_mut(j)[..j].fill(0.0));
        (0..n).all(|j| lower[(j, j)].is_normal()).then_some(Self { lower })
    }

    /// Takes a lower triangular factor that is already known. Its diagonal must have no zero.
    pub fn from_lower(lower: Mat<f64>) -> Self {
        Self { lower }
    }

    /// L, with zeros above its diagonal.
    pub fn lower(&self) -> MatRef<'_, f64> {
        self.lower.as_ref()
    }

    /// log det A.
    pub fn log_determinant(&self) -> f64 {
        (0..self.lower.nrows()).map(|j| 2.0 * self.lower[(j, j)].abs().ln()).sum()
    }

    /// Replaces b with A⁻¹b.
    pub fn solve(&self, b: &mut [f64]) {
        substitute_forward(self.lower(), as_column_mut(b));
        substitute_backward(self.lower(), b);
    }

    /// Replaces B with L⁻¹B.
    pub fn solve_lower(&self, b: MatMut<'_, f64>) {
        solve_lower_triangular_in_place(self.lower(), b, Par::Seq);
    }

    /// Replaces B with L⁻ᵀB.
    pub fn solve_upper(&self, b: MatMut<'_, f64>) {
        solve_upper_triangular_in_place(self.lower().transpose(), b, Par::Seq);
    }

    /// L⁻¹, with zeros above its diagonal.
    pub fn inverse_lower(&self) -> Mat<f64> {
        let mut inverse = Mat::zeros(self.lower.nrows(), self.lower.nrows());
        blocked::invert(inverse.rb_mut(), self.lower());
        inverse
    }

    /// The diagonal of A⁻¹.
    pub fn inverse_diagonal(&self) -> Vec<f64> {
        if self.lower.nrows() <= small::MOST {
            return small::inverse_diagonal(&self.lower);
        }
        let root = self.inverse_lower();
        (0..root.ncols())
            .map(|k| &root.col_as_slice(k)[k..])
            .map(|column| dot(column, column))
            .collect()
    }

    /// A⁻¹.
    pub fn inverse(&self) -> Mat<f64> {
        let root = self.inverse_lower();
        statlearn_compute::product(root.transpose(), root.as_ref())
    }
}
