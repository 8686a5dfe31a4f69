//! The best least-squares fit of each size.

use std::fmt;

use statlearn_compute::arg_min;
use statlearn_core::{Features, Result, check, impl_model};

use crate::LinearModel;

/// A fitted [`BestSubsets`](crate::BestSubsets). Each list has an entry for each size from 0, the intercept alone. It
/// predicts with the model of least BIC, and prints a line for each size.
#[derive(Clone, PartialEq)]
pub struct Subsets {
    models: Vec<LinearModel>,
    residuals: Vec<f64>,
    n: f64,
    /// The rank of all the columns, and the residual sum of squares on them.
    full_rank: usize,
    full_residual: f64,
}

statlearn_core::brief_debug!(Subsets { residuals, n });
impl_model!(Predict<Vec<f64>> for Subsets);

impl Subsets {
    pub(crate) fn new(
        fits: Vec<(LinearModel, f64)>,
        n: f64,
        full_rank: usize,
        full_residual: f64,
    ) -> Result<Self> {
        let (models, residuals): (Vec<LinearModel>, Vec<f64>) = fits.into_iter().unzip();
        check::at_least("the number of models", models.len(), 1)?;
        check::finite("the residual sums of squares", &residuals)?;
        check::non_negative("the residual sum of squares", full_residual)?;
        check::positive("the number of observations", n)?;
        Ok(Self { models, residuals, n, full_rank, full_residual })
    }

    /// The number of columns.
    pub fn n_features(&self) -> usize {
        self.models[0].n_features()
    }

    /// The model of this many columns. The slopes of the others are 0.
    pub fn model(&self, size: usize) -> Option<&LinearModel> {
        self.models.get(size)
    }

    /// Its columns, in order.
    pub fn columns(&self, size: usize) -> Option<Vec<usize>> {
        let slopes = self.model(size)?.coefficients();
        Some((0..slopes.len()).filter(|&j| slopes[j] != 0.0).collect())
    }

    /// The residual sums of squares.
    pub fn rss(&self) -> &[f64] {
        &self.residuals
    }

    fn by_size(&self, figure: impl Fn(f64, f64) -> f64) -> impl Iterator<Item = f64> {
        self.residuals.iter().enumerate().map(move |(size, &rss)| figure(rss, size as f64 + 1.0))
    }

    /// Mallows's Cₚ, with the variance of the fit on all columns; `None` if that fit is exact.
    pub fn cp(&self) -> Option<Vec<f64>> {
        let variance = self.full_residual / (self.n - self.full_rank as f64 - 1.0);
        (variance > 0.0 && variance.is_finite())
            .then(|| self.by_size(|rss, k| rss / variance - self.n + 2.0 * k).collect())
    }

    /// R², adjusted for the degrees of freedom.
    pub fn adjusted_r_squared(&self) -> Vec<f64> {
        self.by_size(|rss, k| 1.0 - rss / self.residuals[0] * (self.n - 1.0) / (self.n - k))
            .collect()
    }

    /// Schwarz's criterion, up to a constant: n·ln(RSS/n) + k·ln n, for k coefficients.
    pub fn bic(&self) -> Vec<f64> {
        self.by_size(|rss, k| self.n * (rss / self.n).ln() + k * self.n.ln()).collect()
    }

    /// The model of least BIC, among those with at least two observations for each coefficient. Nearer
    /// to an exact fit, the criterion falls without bound.
    pub fn best(&self) -> &LinearModel {
        &self.models[arg_min(self.bic().into_iter().take(((self.n / 2.0) as usize).max(1)))]
    }

    /// The predictions of the [`best`](Self::best) model.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        self.best().predict(x)
    }
}

impl fmt::Display for Subsets {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        /// The sizes that are printed.
        const FEW: usize = 20;
        write!(f, "size {:>12} {:>10}  columns", "RSS", "BIC")?;
        for (size, bic) in self.bic().iter().enumerate().take(FEW + 1) {
            let columns = self.columns(size).unwrap_or_default();
            let names = Vec::from_iter(columns.iter().map(|&j| self.models[size].names().label(j)));
            write!(
                f,
                "\n{size:>4} {:>12.5e} {bic:>10.2}  {}",
                self.residuals[size],
                names.join(", ")
            )?;
        }
        Ok(())
    }
}

#[cfg(feature = "serde")]
mod wire {
    use super::{LinearModel, Result, Subsets};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        fits: Vec<(LinearModel, f64)>,
        n: f64,
        full_rank: usize,
        full_residual: f64,
    }

    impl Subsets {
        fn to_wire(&self) -> V1 {
            let Self { models, residuals, n, full_rank, full_residual } = self.clone();
            V1 { fits: models.into_iter().zip(residuals).collect(), n, full_rank, full_residual }
        }

        fn from_wire(V1 { fits, n, full_rank, full_residual }: V1) -> Result<Self> {
            Self::new(fits, n, full_rank, full_residual)
        }
    }

    statlearn_core::saved_model!(Subsets as "Subsets", version 1 as V1);
}
