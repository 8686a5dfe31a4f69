//! The rows as least squares sees them: only through sums, each of which takes one pass.

use std::borrow::Cow;
use std::ops::Range;

use statlearn_compute::{Design, parallel};
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Monitor, Result};
use statlearn_linalg_utils::{ColumnSummary, Moments, Rows};

use super::extended::GradientSums;

/// The combinations that one pass over rows in memory multiplies out.
const MULTIPLIED_TOGETHER: usize = 8;

pub(crate) trait RowSums: Copy {
    fn n_columns(&self) -> usize;

    /// Whether the rows are known to be fewer than the columns.
    fn is_wide(&self) -> bool;

    fn is_sparse(&self) -> bool;

    fn monitor(&self) -> Monitor<'_>;

    fn without_target(self) -> Self;

    fn sum_moments(&self) -> Result<Cow<'_, Moments>>;

    /// The columns, centered if there is an intercept, without squaring them.
    fn reduced(&self, intercept: bool) -> Result<Reduced>;

    /// Σ wᵢrᵢxᵢ and Σ wᵢrᵢ, for the residuals r of these coefficients.
    fn gradient(&self, slopes: &[f64], intercept: f64) -> Result<GradientSums>;

    /// The weighted norm of each column of (X − center)·combinations. The `spreads` are those of X's
    /// columns about that center.
    fn norms(
        &self,
        center: &[f64],
        spreads: &[f64],
        combinations: MatRef<'_, f64>,
    ) -> Result<Vec<f64>>;

    /// AᵀWA·combinations for A = X − center, free of the Gram matrix's rounding. It is `None` where
    /// a pass is too dear to spend on that.
    fn products(
        &self,
        _center: &[f64],
        _spreads: &[f64],
        _combinations: MatRef<'_, f64>,
    ) -> Result<Option<Mat<f64>>> {
        Ok(None)
    }
}

pub(crate) struct Reduced {
    pub summary: ColumnSummary,
    /// If there is a target.
    pub target_center: Option<f64>,
    /// Few rows that have the Gram matrix of the weighted columns, and then the target.
    pub matrix: Mat<f64>,
}

impl RowSums for Rows<'_> {
    fn n_columns(&self) -> usize {
        self.x.n_columns()
    }

    fn is_wide(&self) -> bool {
        self.x.n_rows() < self.x.n_columns()
    }

    fn is_sparse(&self) -> bool {
        self.x.is_sparse()
    }

    fn monitor(&self) -> Monitor<'_> {
        self.monitor
    }

    fn without_target(self) -> Self {
        Self { y: None, ..self }
    }

    fn sum_moments(&self) -> Result<Cow<'_, Moments>> {
        self.moments().map(Cow::Owned)
    }

    fn reduced(&self, intercept: bool) -> Result<Reduced> {
        let summary = ColumnSummary::new(self.x, self.weights)?;
        let mean = self.y.map(|y| ColumnSummary::target_mean(y, self.weights)).transpose()?;
        let target_center = mean.map(|mean| if intercept { mean } else { 0.0 });
        let centered = self
            .y
            .zip(target_center)
            .map(|(y, center)| Vec::from_iter(y.iter().map(|y| y - center)));
        let design = summary.design(self.x, intercept)?;
        let matrix = design.reduced(centered.as_deref(), self.weights, intercept, self.monitor)?;
        Ok(Reduced { summary, target_center, matrix })
    }

    fn gradient(&self, slopes: &[f64], intercept: f64) -> Result<GradientSums> {
        GradientSums::new(*self, slopes, intercept)
    }

    fn norms(
        &self,
        center: &[f64],
        spreads: &[f64],
        combinations: MatRef<'_, f64>,
    ) -> Result<Vec<f64>> {
        let design = Design::centered(self.x, center, spreads)?;
        let square =
            |(row, value): (usize, &f64)| value * value * self.weights.map_or(1.0, |w| w[row]);
        let mut norms = Vec::new();
        for group in parallel::blocks(0..combinations.ncols(), MULTIPLIED_TOGETHER) {
            let products = design.times(combinations.subcols(group.start, group.len()))?;
            let norm =
                |k| products.col_as_slice(k).iter().enumerate().map(square).sum::<f64>().sqrt();
            norms.extend((0..group.len()).map(norm));
        }
        Ok(norms)
    }

    fn products(
        &self,
        center: &[f64],
        spreads: &[f64],
        combinations: MatRef<'_, f64>,
    ) -> Result<Option<Mat<f64>>> {
        let design = Design::centered(self.x, center, spreads)?;
        let weigh = |rows: Range<usize>, values: &mut [f64]| {
            let weights = self.weights.map_or(&[][..], |weights| &weights[rows]);
            values.iter_mut().zip(weights.iter().cycle()).for_each(|(value, w)| *value *= w);
            [0.0; 2]
        };
        let mut products = Mat::zeros(combinations.nrows(), combinations.ncols());
        for group in parallel::blocks(0..combinations.ncols(), MULTIPLIED_TOGETHER) {
            let sums = design.pass(combinations.get(.., group.clone()), &weigh)?;
            products.get_mut(.., group).copy_from(sums.product);
        }
        Ok(Some(products))
    }
}
