//! The mean and variance of each column.

use statlearn_compute::{Design, is_tidy, slices};
use statlearn_core::{Compressed, Features, Result, Storage, try_zeros};

use super::column_sums::column_sums;
use super::origin;

/// Each column's weighted mean and standard deviation, from one pass over features of any layout.
#[derive(Debug, Clone, PartialEq)]
pub struct ColumnSummary {
    /// The sum of the weights.
    pub total_weight: f64,
    /// The means.
    pub means: Vec<f64>,
    /// The standard deviations, which divide by the total weight. That of a column that is constant
    /// but for its last bit is 0.
    pub deviations: Vec<f64>,
    /// The relative rounding error that the entries may have come with.
    pub precision: f64,
}

impl ColumnSummary {
    /// Summarises `x`, which must have a row of positive weight. NaN, infinity, overflow and
    /// underflow are errors.
    pub fn new(x: Features<'_>, weights: Option<&[f64]>) -> Result<Self> {
        if let Storage::Sparse(sparse) = x.storage()
            && !is_tidy(sparse)
        {
            let tidy = Self::new((&Compressed::new(x, sparse.axis())?).into(), weights)?;
            return Ok(Self { precision: origin::precision_of(x), ..tidy });
        }
        try_zeros::<f64>("the columns' summaries", x.n_columns(), 4)?;
        let total_weight = weights.map_or(x.n_rows() as f64, slices::sum);
        let mut means = origin::guess(x, &origin::sample_rows(x.n_rows(), weights));
        let (sums, ()) = origin::settle(&mut means, total_weight, |origin| {
            let sums = column_sums(x, weights, origin);
            if slices::all_finite(&sums.squares) {
                Ok((sums, ()))
            } else {
                Err(x.non_finite_error())
            }
        })?;
        origin::check_underflow(x, weights, &means, &sums.squares)?;
        slices::add_scaled(&mut means, 1.0, &sums.drift(total_weight));
        let variances = (0..x.n_columns()).map(|j| sums.variance(j, total_weight));
        Ok(Self::from_variances(total_weight, means, variances, origin::precision_of(x)))
    }

    /// The weighted mean of the targets, whose errors name y.
    pub fn target_mean(y: &[f64], weights: Option<&[f64]>) -> Result<f64> {
        statlearn_core::check::finite("y", y)?;
        let is_small = y.iter().all(|y| y.abs() < 1.0);
        let summary = Self::new(Features::column(y), weights);
        Ok(summary.map_err(|error| if is_small { origin::too_small("y") } else { error })?.means[0])
    }

    pub(super) fn from_variances(
        total_weight: f64,
        means: Vec<f64>,
        variances: impl Iterator<Item = f64>,
        precision: f64,
    ) -> Self {
        let deviation = |(variance, mean): (f64, &f64)| {
            if variance.sqrt() <= 0.5 * precision * mean.abs() { 0.0 } else { variance.sqrt() }
        };
        Self {
            total_weight,
            deviations: variances.zip(&means).map(deviation).collect(),
            means,
            precision,
        }
    }

    /// The root mean square of a column, about 0.
    pub fn magnitude(&self, column: usize) -> f64 {
        self.means[column].hypot(self.deviations[column])
    }

    /// `x` with these means subtracted, or as it is.
    pub fn design<'a>(&self, x: Features<'a>, center: bool) -> Result<Design<'a>> {
        if center {
            Design::centered(x, &self.means, &self.deviations)
        } else {
            Ok(Design::plain(x))
        }
    }
}
