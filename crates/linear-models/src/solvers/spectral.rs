//! Least squares in the basis of the singular vectors, where every ridge penalty is a division.

use std::ops::Range;

use statlearn_compute::slices::dot;
use statlearn_compute::{as_column, flatten, parallel, product};
use statlearn_core::Result;
use statlearn_core::faer::{Mat, MatMut, MatRef};
use statlearn_linalg_utils::{ColumnSummary, Rows, Spectrum, Weighted};

use crate::models::coefficients::Coefficients;

/// The rows of the scores that one task takes.
const BAND_ROWS: usize = 256;

pub(crate) struct SpectralFit<'a> {
    pub weighted: Weighted<'a>,
    /// Only the positive part.
    pub spectrum: Spectrum,
    pub has_intercept: bool,
    /// The columns' and the target's means, or zeros without an intercept.
    pub center: Vec<f64>,
    target_center: f64,
    /// y less its center.
    pub targets: Vec<f64>,
    /// VᵀAᵀWy.
    pub projections: Vec<f64>,
}

impl<'a> SpectralFit<'a> {
    /// Decomposes rows with targets, accurately enough for any penalty from `least_ridge` up.
    pub(crate) fn new(rows: Rows<'a>, has_intercept: bool, least_ridge: f64) -> Result<Self> {
        let (n, p) = rows.x.shape();
        let y = rows.y.unwrap_or_default();
        let moments = (n >= p).then(|| Rows { y: None, ..rows }.moments()).transpose()?;
        let summary = moments
            .as_ref()
            .map_or_else(|| ColumnSummary::new(rows.x, rows.weights), |m| m.summary())?;
        let gram = moments.map(|moments| moments.cross_products_about(has_intercept));
        let (center, target_center) = match has_intercept {
            true => (summary.means.clone(), ColumnSummary::target_mean(y, rows.weights)?),
            false => (vec![0.0; p], 0.0),
        };
        let weighted = Weighted::new(rows, has_intercept, summary, None)?;
        let mut spectrum = weighted.spectrum(gram.as_ref().map(Mat::as_ref), least_ridge)?;
        spectrum.truncate(spectrum.squares.iter().take_while(|&&square| square > 0.0).count());
        let targets = y.iter().map(|y| y - target_center).collect();
        let mut fit = Self {
            weighted,
            spectrum,
            has_intercept,
            center,
            target_center,
            targets,
            projections: Vec::new(),
        };
        let weighted_targets: Vec<f64> =
            (0..n).map(|row| fit.weight(row) * fit.targets[row]).collect();
        let projections = match fit.spectrum.explicit_axes() {
            Some(axes) => product(
                axes.transpose(),
                fit.weighted.design.transpose_times(as_column(&weighted_targets))?.as_ref(),
            ),
            None => product(fit.dual_scores().transpose(), as_column(&weighted_targets)),
        };
        fit.projections = flatten(projections.as_ref());
        Ok(fit)
    }

    fn dual_scores(&self) -> Mat<f64> {
        self.spectrum.dual_scores(self.weighted.weights()).unwrap_or_else(Mat::new)
    }

    pub(crate) fn weight(&self, row: usize) -> f64 {
        self.weighted.weights().map_or(1.0, |weights| weights[row])
    }

    /// The coordinates of the ridge fit along each axis: a column for each penalty.
    pub(crate) fn coordinates(&self, lambdas: &[f64]) -> Mat<f64> {
        let squares = &self.spectrum.squares;
        Mat::from_fn(squares.len(), lambdas.len(), |k, l| {
            self.projections[k] / (squares[k] + lambdas[l])
        })
    }

    /// The ridge fit at each penalty.
    pub(crate) fn ridge(&self, lambdas: &[f64]) -> Result<Vec<Coefficients>> {
        let slopes =
            self.spectrum.axes_times(&self.weighted.design, self.coordinates(lambdas).as_ref())?;
        let fit = |l: usize| {
            let slopes = slopes.col_as_slice(l);
            let intercept = self.target_center - dot(&self.center, slopes);
            let fitted = Coefficients::new(vec![intercept], slopes.to_vec(), self.has_intercept);
            fitted.checked().map_err(|_| self.weighted.design.features().non_finite_error())
        };
        (0..lambdas.len()).map(fit).collect()
    }

    /// Merges what `map` gives for each band of rows of the scores A·V.
    pub(crate) fn reduce_scores<T: Send>(
        &self,
        map: impl Fn(Range<usize>, MatRef<'_, f64>) -> T + Sync,
        merge: impl Fn(T, T) -> T + Sync,
    ) -> Result<T> {
        if let Some(axes) = self.spectrum.explicit_axes() {
            let map = |rows, scores: MatMut<'_, f64>| map(rows, scores.as_ref());
            return self.weighted.design.reduce_bands(axes, self.weighted.monitor, map, merge);
        }
        let scores = self.dual_scores();
        let map_band =
            |rows: Range<usize>| map(rows.clone(), scores.subrows(rows.start, rows.len()));
        Ok(parallel::reduce(scores.nrows(), BAND_ROWS, map_band, merge))
    }

    /// Whether the fit without a penalty passes through every row.
    pub(crate) fn interpolates(&self) -> bool {
        let n_counted = (0..self.targets.len()).filter(|&row| self.weight(row) > 0.0).count();
        self.spectrum.squares.len() + usize::from(self.has_intercept) >= n_counted
    }
}
