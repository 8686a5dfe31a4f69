//! The fitted model of a principal component analysis.

use statlearn_compute::{ByRows, Frame, add_product, product};
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Error, ErrorKind, Features, OwnedFeatures, Result, check, impl_model};
use statlearn_linalg_utils::sample_divisor;

use crate::projection::{Affine, check_sizes, fix_signs};
use crate::routes::Components;

/// A fitted [`Pca`](crate::Pca).
///
/// ```
/// use statlearn_decomposition::{PcaModel, faer::mat};
///
/// let pca = PcaModel::new(vec![1.0, 1.0], mat![[0.6, 0.8]].as_ref(), vec![4.0])?;
/// assert!((pca.transform(&[[4.0, 5.0]])?.get(0, 0).unwrap() - 5.0).abs() < 1e-12);
/// # Ok::<(), statlearn_decomposition::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct PcaModel {
    mean: Vec<f64>,
    scales: Vec<f64>,
    /// A column for each component.
    axes: Mat<f64>,
    variances: Vec<f64>,
    total_variance: f64,
    whiten: bool,
    /// The axes with the scaling and the whitening folded in.
    to_scores: Mat<f64>,
}

impl PcaModel {
    /// From a known mean, orthonormal axes in rows, and the variance along each. Their sum is taken
    /// for the total variance.
    pub fn new(mean: Vec<f64>, axes: MatRef<'_, f64>, variances: Vec<f64>) -> Result<Self> {
        let overlaps = product(axes, axes.transpose());
        let is_orthonormal = |i: usize| {
            (0..axes.nrows()).all(|j| (overlaps[(i, j)] - f64::from(i == j)).abs() <= 1e-5)
        };
        if !(0..axes.nrows()).all(is_orthonormal) {
            return Err(Error::new(
                ErrorKind::InvalidData,
                "the rows of axes must be orthogonal, and of length 1",
            ));
        }
        let (scales, total_variance) = (vec![1.0; mean.len()], variances.iter().sum());
        Self {
            mean,
            scales,
            axes: axes.transpose().to_owned(),
            variances,
            total_variance,
            whiten: false,
            to_scores: Mat::new(),
        }
        .completed()
    }

    pub(crate) fn fitted(components: Components, whiten: bool) -> Result<Self> {
        let Components { eigen, centre: mean, deviations: scales, trace, total_weight } =
            components;
        let (divisor, mut axes) = (sample_divisor(total_weight)?, eigen.vectors);
        fix_signs(&mut axes);
        let variances = eigen.values.iter().map(|value| value / divisor).collect();
        Self {
            mean,
            scales,
            axes,
            variances,
            total_variance: trace / divisor,
            whiten,
            to_scores: Mat::new(),
        }
        .completed()
    }

    /// Checks the fields, and derives `to_scores` from them.
    fn completed(mut self) -> Result<Self> {
        let (p, k) = self.axes.shape();
        check::at_least("the number of columns", p, 1)?;
        check::length("mean", self.mean.len(), p)?;
        check::finite("mean", &self.mean)?;
        check::length("scales", self.scales.len(), p)?;
        check::each("scales", &self.scales, "positive and finite", |scale| {
            scale > 0.0 && scale.is_finite()
        })?;
        check::length("variances", self.variances.len(), k)?;
        check_sizes("variances", &self.variances)?;
        check::positive("the total variance", self.total_variance)?;
        let units: Vec<f64> = (0..k)
            .map(|k| if self.score_unit(k) > 0.0 { self.score_unit(k).recip() } else { 0.0 })
            .collect();
        self.to_scores = Mat::from_fn(p, k, |j, k| self.axes[(j, k)] * units[k] / self.scales[j]);
        Ok(self)
    }

    /// The length along an axis that a score of 1 stands for.
    fn score_unit(&self, component: usize) -> f64 {
        if self.whiten { self.variances[component].sqrt() } else { 1.0 }
    }

    /// The number of components kept.
    pub fn n_components(&self) -> usize {
        self.variances.len()
    }

    /// Each column's mean.
    pub fn mean(&self) -> &[f64] {
        &self.mean
    }

    /// What each column is divided by: 1, unless the columns were standardised.
    pub fn scales(&self) -> &[f64] {
        &self.scales
    }

    /// The orthonormal axes, one in each row: scikit-learn's `components_`.
    pub fn axes(&self) -> MatRef<'_, f64> {
        self.axes.transpose()
    }

    /// Each axis times its standard deviation, one in each row. With standardised columns, these are
    /// the correlations of the scores with the columns.
    pub fn loadings(&self) -> Mat<f64> {
        Mat::from_fn(self.axes.ncols(), self.axes.nrows(), |k, j| {
            self.axes[(j, k)] * self.variances[k].sqrt()
        })
    }

    /// The variance along each axis, the largest first.
    pub fn variances(&self) -> &[f64] {
        &self.variances
    }

    /// The variance along all axes, kept or not.
    pub fn total_variance(&self) -> f64 {
        self.total_variance
    }

    /// Each component's share of the total variance.
    pub fn variance_ratios(&self) -> Vec<f64> {
        self.variances.iter().map(|variance| variance / self.total_variance).collect()
    }

    /// The share of the total variance in the first one, two and so on.
    pub fn cumulative_ratios(&self) -> Vec<f64> {
        let mut ratios = self.variance_ratios();
        (1..ratios.len()).for_each(|k| ratios[k] = (ratios[k] + ratios[k - 1]).min(1.0));
        ratios
    }

    fn scoring(&self) -> Affine<'_> {
        Affine { centre: &self.mean, matrix: self.to_scores.as_ref(), offset: &[] }
    }

    fn unscoring_matrix(&self) -> Mat<f64> {
        Mat::from_fn(self.axes.ncols(), self.axes.nrows(), |k, j| {
            self.score_unit(k) * self.axes[(j, k)] * self.scales[j]
        })
    }

    /// The scores: a column for each component.
    pub fn transform<'a>(&self, x: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        self.scoring().apply(x.into())
    }

    /// The rows, in the original units, that have the given scores.
    pub fn inverse_transform<'a>(&self, scores: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        Affine { centre: &[], matrix: self.unscoring_matrix().as_ref(), offset: &self.mean }
            .apply(scores.into())
    }

    /// Each row as the kept components see it. The result is dense.
    pub fn reconstruct<'a>(&self, x: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        self.inverse_transform(&self.transform(x)?)
    }

    /// The squared distance of each row from its reconstruction, in the original units.
    pub fn reconstruction_errors<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        self.errors(x.into())
    }

    fn errors(&self, x: Features<'_>) -> Result<Vec<f64>> {
        let (p, by_rows, back) = (self.mean.len(), ByRows::new(x)?, self.unscoring_matrix());
        let frame = Frame::shifted(self.mean.clone());
        self.scoring().map_bands(by_rows.view(), 1, |rows, scores, errors| {
            let mut values = vec![0.0; rows.len() * p];
            frame.pack_rows(by_rows.view(), rows.clone(), &mut values, p);
            let mut left = statlearn_core::faer::MatMut::from_column_major_slice_mut(
                &mut values,
                p,
                rows.len(),
            );
            add_product(left.as_mut(), -1.0, back.transpose(), scores.transpose());
            errors
                .iter_mut()
                .zip(values.chunks(p))
                .for_each(|(error, row)| *error = statlearn_compute::slices::dot(row, row));
        })
    }

    /// The mean of the [`reconstruction_errors`](Self::reconstruction_errors).
    pub fn mean_reconstruction_error<'a>(&self, x: impl Into<Features<'a>>) -> Result<f64> {
        let errors = self.reconstruction_errors(x)?;
        if errors.is_empty() {
            return Err(Error::new(ErrorKind::Shape, "x has no rows to take a mean over"));
        }
        Ok(errors.iter().map(|error| error / errors.len() as f64).sum())
    }
}

impl_model!(Transform for PcaModel);

#[cfg(feature = "serde")]
mod wire {
    use statlearn_compute::{flatten, unflatten};

    use super::{Mat, PcaModel, Result};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        mean: Vec<f64>,
        scales: Vec<f64>,
        axes: Vec<f64>,
        variances: Vec<f64>,
        total_variance: f64,
        whiten: bool,
    }

    impl PcaModel {
        fn to_wire(&self) -> V1 {
            let Self { mean, scales, axes, variances, total_variance, whiten, .. } = self.clone();
            V1 { mean, scales, axes: flatten(axes.as_ref()), variances, total_variance, whiten }
        }

        fn from_wire(
            V1 { mean, scales, axes, variances, total_variance, whiten }: V1,
        ) -> Result<Self> {
            let axes = unflatten("axes", &axes, mean.len(), variances.len())?;
            Self { mean, scales, axes, variances, total_variance, whiten, to_scores: Mat::new() }
                .completed()
        }
    }

    statlearn_core::saved_model!(PcaModel as "PcaModel", version 1 as V1);
}
