//! The fitted model of a principal component analysis.

use std::fmt;

use statlearn_compute::slices::dot;
use statlearn_compute::{ByRows, Frame, add_product, product};
use statlearn_core::faer::{Mat, MatMut, MatRef};
use statlearn_core::{
    Error, ErrorKind, Features, Names, OwnedFeatures, Result, brief_debug, check, impl_model,
};
use statlearn_linalg_utils::sample_divisor;

use crate::fast::single_precision;
use crate::loadings::Loadings;
use crate::naming::Naming;
use crate::problem::Components;
use crate::projection::{Affine, check_sizes, fix_signs};

/// Given axes may miss orthonormality by this much: the rounding of single precision, or of six decimals.
const ORTHONORMAL_WITHIN: f64 = 1e-5;

/// A fitted [`Pca`](crate::Pca).
///
/// ```
/// use statlearn_decomposition::{PcaModel, faer::mat};
///
/// let pca = PcaModel::new(vec![1.0, 1.0], mat![[0.6, 0.8]].as_ref(), vec![4.0])?;
/// assert!((pca.transform(&[[4.0, 5.0]])?.get(0, 0).unwrap() - 5.0).abs() < 1e-12);
/// # Ok::<(), statlearn_decomposition::Error>(())
/// ```
#[derive(Clone, PartialEq)]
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
    naming: Naming,
}

brief_debug!(PcaModel { variances, total_variance, mean, scales, axes, whiten });

impl PcaModel {
    /// From a known mean, orthonormal axes in rows, and the variance along each. Their sum is taken
    /// for the total variance.
    pub fn new(mean: Vec<f64>, axes: MatRef<'_, f64>, variances: Vec<f64>) -> Result<Self> {
        let overlaps = product(axes, axes.transpose());
        let is_orthonormal = |i: usize| {
            let error = |j: usize| (overlaps[(i, j)] - f64::from(i == j)).abs();
            (0..axes.nrows()).all(|j| error(j) <= ORTHONORMAL_WITHIN)
        };
        if !(0..axes.nrows()).all(is_orthonormal) {
            let message = "the rows of axes must be orthogonal, and of length 1";
            return Err(Error::new(ErrorKind::InvalidData, message));
        }
        let model = Self {
            scales: vec![1.0; mean.len()],
            mean,
            axes: axes.transpose().to_owned(),
            total_variance: variances.iter().sum(),
            variances,
            whiten: false,
            to_scores: Mat::new(),
            naming: Naming::default(),
        };
        model.completed()
    }

    pub(crate) fn fitted(components: Components, whiten: bool) -> Result<Self> {
        let Components { mut eigen, scaling } = components;
        let divisor = sample_divisor(scaling.total_weight)?;
        fix_signs(&mut eigen.vectors);
        let model = Self {
            mean: scaling.center,
            scales: scaling.scales,
            axes: eigen.vectors,
            variances: eigen.values.iter().map(|value| value / divisor).collect(),
            total_variance: scaling.trace / divisor,
            whiten,
            to_scores: Mat::new(),
            naming: Naming::default(),
        };
        model.completed()
    }

    pub(crate) fn named(self, names: &Names) -> Result<Self> {
        Ok(Self { naming: Naming::new(names, "PC", self.axes.shape())?, ..self })
    }

    /// Checks the fields, and derives `to_scores` from them.
    fn completed(self) -> Result<Self> {
        let (p, n_components) = self.axes.shape();
        check::at_least("the number of columns", p, 1)?;
        check::length("mean", self.mean.len(), p)?;
        check::finite("mean", &self.mean)?;
        check::length("scales", self.scales.len(), p)?;
        check::each("scales", &self.scales, "positive and finite", |scale| {
            scale > 0.0 && scale.is_finite()
        })?;
        check::length("variances", self.variances.len(), n_components)?;
        check_sizes("variances", &self.variances)?;
        check::positive("the total variance", self.total_variance)?;

        // A whitened component without variance scores 0.
        let reciprocal = |unit: f64| if unit > 0.0 { unit.recip() } else { 0.0 };
        let factors: Vec<f64> = (0..n_components).map(|k| reciprocal(self.score_unit(k))).collect();
        let to_scores =
            Mat::from_fn(p, n_components, |j, k| self.axes[(j, k)] * factors[k] / self.scales[j]);
        Ok(Self { to_scores, ..self })
    }

    /// The length along an axis that a score of 1 stands for.
    fn score_unit(&self, component: usize) -> f64 {
        if self.whiten { self.variances[component].sqrt() } else { 1.0 }
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        &self.naming.features
    }

    /// The number of columns that it takes.
    pub fn n_features(&self) -> usize {
        self.mean.len()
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

    /// The [`loadings`](Self::loadings) as a table, by the features' names, which can be rotated.
    pub fn loading_table(&self) -> Loadings {
        Loadings::new(self.loadings().transpose().to_owned(), self.names(), "PC")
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
        for k in 1..ratios.len() {
            ratios[k] = (ratios[k] + ratios[k - 1]).min(1.0);
        }
        ratios
    }

    fn scoring(&self) -> Affine<'_> {
        Affine::scoring(&self.mean, self.to_scores.as_ref(), &self.naming)
    }

    /// Turns scores into centered rows, in the original units.
    fn reconstruction_matrix(&self) -> Mat<f64> {
        Mat::from_fn(self.axes.ncols(), self.axes.nrows(), |k, j| {
            self.score_unit(k) * self.axes[(j, k)] * self.scales[j]
        })
    }

    /// The scores: a column for each component.
    pub fn transform<'a>(&self, x: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        let x = x.into();
        if single_precision::suits_scores(x, &self.variances, &self.scales) {
            return self.scoring().score_in_single_precision(x);
        }
        self.scoring().apply(x)
    }

    /// The rows, in the original units, that have the given scores.
    pub fn inverse_transform<'a>(&self, scores: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        Affine::reconstructing(self.reconstruction_matrix().as_ref(), &self.mean, &self.naming)
            .apply(scores.into())
    }

    /// Each row as the kept components see it. The result is dense.
    pub fn reconstruct<'a>(&self, x: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        self.inverse_transform(&self.transform(x)?)
    }

    /// The squared distance of each row from its reconstruction, in the original units.
    pub fn reconstruction_errors<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        self.squared_residuals(x.into())
    }

    fn squared_residuals(&self, x: Features<'_>) -> Result<Vec<f64>> {
        let p = self.n_features();
        let by_rows = ByRows::new(x)?;
        let to_rows = self.reconstruction_matrix();
        let centered = Frame::shifted(self.mean.clone());
        self.scoring().map_bands(by_rows.view(), 1, |rows, scores, errors| {
            let mut residuals = vec![0.0; rows.len() * p];
            centered.pack_rows(by_rows.view(), rows.clone(), &mut residuals, p);
            let in_columns = MatMut::from_column_major_slice_mut(&mut residuals, p, rows.len());
            add_product(in_columns, -1.0, to_rows.transpose(), scores.transpose());
            for (error, residual) in errors.iter_mut().zip(residuals.chunks(p)) {
                *error = dot(residual, residual);
            }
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

impl fmt::Display for PcaModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = 100.0 * self.variance_ratios().iter().sum::<f64>();
        write!(f, "PCA: {} components of {} features", self.n_components(), self.n_features())?;
        write!(f, ", with {percent:.1}% of the variance")
    }
}

#[cfg(feature = "serde")]
mod wire {
    use statlearn_compute::{flatten, unflatten};
    use statlearn_core::saved::Named;

    use super::{Mat, Naming, PcaModel, Result};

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
        fn to_wire(&self) -> Named<V1> {
            let Self { mean, scales, axes, variances, total_variance, whiten, .. } = self.clone();
            let axes = flatten(axes.as_ref());
            Named::new(self.names(), V1 { mean, scales, axes, variances, total_variance, whiten })
        }

        fn from_wire(wire: Named<V1>) -> Result<Self> {
            let (names, V1 { mean, scales, axes, variances, total_variance, whiten }) =
                wire.split()?;
            let axes = unflatten("axes", &axes, mean.len(), variances.len())?;
            let to_scores = Mat::new();
            let naming = Naming::default();
            Self { mean, scales, axes, variances, total_variance, whiten, to_scores, naming }
                .completed()?
                .named(&names)
        }
    }

    statlearn_core::saved_model!(
        PcaModel as "PcaModel",
        version 2 as Named<V1>,
        version 1 as V1 => Named::unnamed,
    );
}
