//! The singular values and right singular vectors of a design, by the cheapest accurate route.

use faer::{Mat, MatRef};
use statlearn_compute::{Design, product};
use statlearn_core::{Monitor, Result};

use crate::{ColumnSummary, Rows, Svd, SymmetricEigen};

/// Where a column's norm is this far below the largest, an ordinary SVD leaves it under 11 digits.
const GRADED_RATIO: f64 = 1e-5;
/// The rounding errors that a QR adds to a column, and that an SVD adds to the largest value.
const ERROR_OF_QR: f64 = 32.0 * f64::EPSILON;
const ERROR_OF_SVD: f64 = 8.0 * f64::EPSILON;
/// The route through the rows divides by each singular value, so a ridge penalty makes up for a small
/// square only up to this factor.
const MOST_HELP_OF_RIDGE: f64 = 1e4;

/// A weighted, perhaps centered and scaled, feature matrix W^½·A whose spectrum is wanted.
#[derive(Debug)]
pub struct Weighted<'a> {
    /// A.
    pub design: Design<'a>,
    /// The columns' means and spreads, before scaling.
    pub summary: ColumnSummary,
    weights: Option<&'a [f64]>,
    center: bool,
    scale: Vec<f64>,
    /// Where progress goes.
    pub monitor: Monitor<'a>,
}

/// The eigenvalues and eigenvectors of AᵀWA.
#[derive(Debug, Clone)]
pub struct Spectrum {
    /// The squared singular values, the largest first. Those that are only rounding are 0.
    pub squares: Vec<f64>,
    /// The eigenvectors V, or for wide data the matrix C with V = AᵀC.
    vectors: Mat<f64>,
    is_dual: bool,
}

impl<'a> Weighted<'a> {
    /// Summarises the rows, whose targets are ignored. `scale` gives each column's multiplier.
    pub fn new(
        rows: Rows<'a>,
        center: bool,
        summary: ColumnSummary,
        scale: Option<Vec<f64>>,
    ) -> Result<Self> {
        let design = summary.design(rows.x, center)?.scaled(scale.clone().unwrap_or_default());
        let scale = scale.unwrap_or_else(|| vec![1.0; rows.x.n_columns()]);
        Ok(Self { design, summary, weights: rows.weights, center, scale, monitor: rows.monitor })
    }

    /// The rows' weights.
    pub fn weights(&self) -> Option<&'a [f64]> {
        self.weights
    }

    /// The most singular values that can differ from 0.
    pub fn most_rank(&self) -> usize {
        let n =
            self.weights.map_or(self.design.n_rows(), |w| w.iter().filter(|&&w| w > 0.0).count());
        self.design.n_columns().min(n - usize::from(self.center))
    }

    /// W^½·A·Aᵀ·W^½.
    pub fn row_gram(&self) -> Result<Mat<f64>> {
        self.design.row_gram(self.weights, self.monitor)
    }

    /// The spectrum that goes with eigenpairs of [`row_gram`](Self::row_gram), all above 0.
    pub fn dual_spectrum(
        &self,
        SymmetricEigen { values, mut vectors }: SymmetricEigen,
    ) -> Spectrum {
        for (k, value) in values.iter().enumerate() {
            let column = vectors.col_as_slice_mut(k);
            let scale = value.sqrt().recip();
            for (i, entry) in column.iter_mut().enumerate() {
                *entry *= scale * self.weights.map_or(1.0, |weights| weights[i].sqrt());
            }
        }
        vectors.truncate(vectors.nrows(), values.len());
        Spectrum { squares: values, vectors, is_dual: true }
    }

    /// The singular value that rounding alone would give along a unit vector.
    pub fn noise_along(&self, axis: &[f64]) -> f64 {
        let summary = &self.summary;
        let square = |(j, along): (usize, &f64)| {
            let spread = if self.center { summary.deviations[j] } else { summary.magnitude(j) };
            let error = 0.5 * summary.precision * summary.magnitude(j) + ERROR_OF_QR * spread;
            (along * self.scale[j] * error).powi(2)
        };
        (summary.total_weight * axis.iter().enumerate().map(square).sum::<f64>()).sqrt()
    }

    /// The spectrum without squaring the data: by QR and an SVD.
    pub fn exact_spectrum(&self) -> Result<Spectrum> {
        let reduced = self.design.reduced(None, self.weights, self.center, self.monitor)?;
        let norms: Vec<f64> = reduced.col_iter().map(|column| column.norm_l2()).collect();
        let largest = norms.iter().copied().fold(0.0, f64::max);
        let is_graded = norms.iter().any(|&norm| norm > 0.0 && norm < GRADED_RATIO * largest);
        let Svd { values, right } =
            if is_graded { Svd::graded(reduced.as_ref()) } else { Svd::new(reduced.as_ref()) }?;

        let floor = if is_graded { 0.0 } else { ERROR_OF_SVD * values[0] };
        let square = |(k, value): (usize, &f64)| {
            let is_signal =
                k < self.most_rank() && *value > floor + self.noise_along(right.col_as_slice(k));
            if is_signal { value * value } else { 0.0 }
        };
        let squares: Vec<f64> = values.iter().enumerate().map(square).collect();
        // Rounding in a large column can outweigh a small column's signal.
        let mut order: Vec<usize> = (0..squares.len()).collect();
        order.sort_by_key(|&k| squares[k] == 0.0);
        let vectors = Mat::from_fn(right.nrows(), order.len(), |j, k| right[(j, order[k])]);
        Ok(Spectrum::new(order.iter().map(|&k| squares[k]).collect(), vectors))
    }

    /// The whole spectrum, accurate enough for any ridge penalty from `least_ridge` up.
    pub fn spectrum(
        &self,
        column_gram: Option<MatRef<'_, f64>>,
        least_ridge: f64,
    ) -> Result<Spectrum> {
        let rank = self.most_rank();
        let mut eigen = match column_gram {
            Some(gram) => SymmetricEigen::new(gram)?,
            None => SymmetricEigen::new(self.row_gram()?.as_ref())?,
        };
        eigen.values.truncate(rank);
        let largest = eigen.values.first().unwrap_or(&0.0);
        let least = eigen.values.last().unwrap_or(&1.0);
        let ridge = if column_gram.is_some() {
            least_ridge
        } else {
            least_ridge.min(MOST_HELP_OF_RIDGE * least)
        };
        if least + ridge <= Spectrum::TRUSTED_RATIO * largest {
            return self.exact_spectrum();
        }
        if column_gram.is_none() {
            return Ok(self.dual_spectrum(eigen));
        }
        eigen.vectors.truncate(eigen.vectors.nrows(), rank);
        Ok(Spectrum::new(eigen.values.iter().map(|value| value.max(0.0)).collect(), eigen.vectors))
    }
}

impl Spectrum {
    /// An eigenvalue of a Gram matrix that is this far below the largest has about 9 digits left.
    pub const TRUSTED_RATIO: f64 = 1e-7;

    /// From eigenvalues of AᵀWA and their eigenvectors.
    pub fn new(squares: Vec<f64>, vectors: Mat<f64>) -> Self {
        Self { squares, vectors, is_dual: false }
    }

    /// Keeps the first `count` eigenpairs.
    pub fn truncate(&mut self, count: usize) {
        self.squares.truncate(count);
        self.vectors.truncate(self.vectors.nrows(), self.squares.len());
    }

    /// V.
    pub fn axes(&self, design: &Design<'_>) -> Result<Mat<f64>> {
        if self.is_dual {
            design.transpose_times(self.vectors.as_ref())
        } else {
            Ok(self.vectors.clone())
        }
    }

    /// V·B.
    pub fn axes_times(&self, design: &Design<'_>, b: MatRef<'_, f64>) -> Result<Mat<f64>> {
        let combined = product(self.vectors.as_ref(), b);
        if self.is_dual { design.transpose_times(combined.as_ref()) } else { Ok(combined) }
    }

    /// V, if it is held as it is.
    pub fn explicit_axes(&self) -> Option<MatRef<'_, f64>> {
        (!self.is_dual).then_some(self.vectors.as_ref())
    }

    /// A·V for wide data, whose rows of weight 0 come out as 0. `None` where V is explicit.
    pub fn dual_scores(&self, weights: Option<&[f64]>) -> Option<Mat<f64>> {
        let per_weight =
            |i: usize| weights.map_or(1.0, |w| if w[i] > 0.0 { w[i].recip() } else { 0.0 });
        let score = |i, k: usize| self.vectors[(i, k)] * self.squares[k] * per_weight(i);
        self.is_dual.then(|| Mat::from_fn(self.vectors.nrows(), self.squares.len(), score))
    }
}
