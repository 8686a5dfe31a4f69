//! The triangular factor of XᵀWX + ridge·I, with its rank.

use statlearn_compute::slices::dot;
use statlearn_core::faer::{Mat, MatRef};
use statlearn_linalg_utils::Cholesky;

use super::column_norms::ColumnNorms;

/// The error of a solve by QR is within this many times ε·√condition.
const QR_ERROR: f64 = 1e2;

/// The factor of the centered Gram matrix, on a largest set of independent columns.
///
/// A column is dependent if what the others leave of it is no more than the rounding errors of the
/// entries involved. That depends on neither the columns' units nor the number of rows.
#[derive(Debug, Clone)]
pub(crate) struct Factor {
    pub(super) columns: ColumnNorms,
    pub(super) kept: Vec<usize>,
    pub(super) dependent: Vec<usize>,
    pub(super) cholesky: Cholesky,
    /// The variance inflation factor of each kept column.
    inflations: Vec<f64>,
    /// Each dependent column as a combination of the kept ones.
    pub(super) combinations: Mat<f64>,
    pub(super) source: Source,
    /// An estimate of the Gram matrix's condition number, once it is scaled to a unit diagonal.
    pub(super) condition: f64,
    pub(super) target: Target,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Source {
    /// The Gram matrix, which squares the conditioning.
    Gram,
    Rows,
}

/// y's center, its sum of squares about that, and what the fit leaves of those.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Target {
    pub center: f64,
    pub squares: f64,
    pub unexplained: f64,
}

impl Factor {
    pub(super) fn new(
        columns: ColumnNorms,
        kept: Vec<usize>,
        cholesky: Cholesky,
        source: Source,
    ) -> Self {
        let mut dependent = Vec::new();
        if kept.len() < columns.norms.len() {
            let mut is_kept = vec![false; columns.norms.len()];
            kept.iter().for_each(|&j| is_kept[j] = true);
            dependent.extend((0..is_kept.len()).filter(|&j| !is_kept[j]));
        }
        let combinations = Mat::zeros(kept.len(), dependent.len());
        let mut inflations = cholesky.inverse_diagonal();
        inflations.iter_mut().zip(&kept).for_each(|(entry, &j)| *entry *= columns.norms[j].powi(2));
        // NaN counts as the worst.
        let condition =
            inflations.iter().map(|inflation| inflation.min(f64::MAX)).fold(1.0, f64::max);
        let target = Target::default();
        Self {
            columns,
            kept,
            dependent,
            cholesky,
            inflations,
            combinations,
            source,
            condition,
            target,
        }
    }

    /// The variance inflation factor of the k-th kept column.
    pub(crate) fn inflation(&self, k: usize) -> f64 {
        self.inflations[k]
    }

    /// The independent columns, in the factor's order.
    pub(crate) fn kept(&self) -> &[usize] {
        &self.kept
    }

    /// The other columns, in order.
    pub(crate) fn dependent(&self) -> &[usize] {
        &self.dependent
    }

    /// The columns' weighted means, or zeros without an intercept.
    pub(crate) fn center(&self) -> &[f64] {
        &self.columns.center
    }

    /// The root mean square of a column, about its center.
    pub(crate) fn spread(&self, column: usize) -> f64 {
        self.columns.norms[column] / self.total_weight().sqrt()
    }

    /// The root mean square of a column, about 0.
    pub(crate) fn magnitude(&self, column: usize) -> f64 {
        self.center()[column].hypot(self.spread(column))
    }

    /// The sum of the weights.
    pub(crate) fn total_weight(&self) -> f64 {
        self.columns.total_weight
    }

    /// The p × rank matrix T with TTᵀ the inverse of the factorised matrix: (X − center)·T has
    /// orthonormal columns. Its rows for dependent columns are 0.
    pub(crate) fn whitening(&self) -> Mat<f64> {
        let inverse = self.cholesky.inverse_lower();
        let mut whitening = Mat::zeros(self.columns.norms.len(), self.kept.len());
        for (k, &j) in self.kept.iter().enumerate() {
            whitening.row_mut(j).copy_from(inverse.col(k).transpose());
        }
        whitening
    }

    /// The triangle R, with RᵀR the factorised matrix of the kept columns in their order.
    pub(crate) fn upper(&self) -> MatRef<'_, f64> {
        self.cholesky.lower().transpose()
    }

    /// Solves the centered system on the kept columns, and sets the other entries to 0.
    pub(crate) fn solve(&self, b: &mut [f64]) {
        let mut on_kept: Vec<f64> = self.kept.iter().map(|&j| b[j]).collect();
        self.cholesky.solve(&mut on_kept);
        b.fill(0.0);
        self.kept.iter().zip(on_kept).for_each(|(&j, value)| b[j] = value);
    }

    /// The intercept's step that goes with the slopes' `step`, where the residuals sum to `total`.
    pub(super) fn intercept_step(&self, total: f64, step: &[f64]) -> f64 {
        if self.columns.has_intercept {
            total / self.total_weight() - dot(self.center(), step)
        } else {
            0.0
        }
    }

    /// The size of slopes, whatever the columns' units.
    pub(super) fn scaled_norm(&self, slopes: &[f64]) -> f64 {
        slopes
            .iter()
            .zip(&self.columns.norms)
            .fold(0.0, |size, (slope, norm)| (slope * norm).abs().max(size))
    }

    /// Roughly the relative error of a solve with this factor.
    pub(crate) fn relative_error(&self) -> f64 {
        f64::EPSILON
            * if self.source == Source::Gram {
                self.condition
            } else {
                QR_ERROR * self.condition.sqrt()
            }
    }
}
