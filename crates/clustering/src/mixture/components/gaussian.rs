//! Gaussian components.

use std::f64::consts::TAU;

use rand::RngExt;
use rand_distr::StandardNormal;
use statlearn_core::faer::Mat;
use statlearn_core::{Error, Features, Random, Result, check};

use super::eigenvalue_ratio::bound_eigenvalues;
use super::ellipsoid::Ellipsoid;
use super::moments::{ComponentMoments, Products};
use super::row_family::{
    check_features, log_density_of_row, negligible_variances, rounding_variance,
};
use super::shape::Shape;
use super::sufficient::{self, Sufficient};
use crate::mixture::component::{Component, Draw, Invariance, RowParameters};
use crate::mixture::memberships::Memberships;
use crate::mixture::samples::Rows;

/// How the covariances of [`Gaussian`] components are constrained.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Default)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Covariance {
    /// Each has its own matrix: mclust's `VVV`.
    #[default]
    Full,
    /// All share one matrix: `EEE`.
    Tied,
    /// Each has its own variance for each feature: `VVI`.
    Diagonal,
    /// Each has one variance: `VII`.
    Spherical,
}

impl Covariance {
    /// Every kind.
    pub const ALL: [Self; 4] = [Self::Full, Self::Tied, Self::Diagonal, Self::Spherical];
}

/// The family of Gaussian distributions, for a [`Mixture`](crate::Mixture) of rows.
///
/// ```
/// use statlearn_clustering::{Covariance, Gaussian, Mixture};
///
/// let family = Gaussian::new(Covariance::Tied).regularization(0.0);
/// let model = Mixture::of(family, 2).fit(&[[0.0], [2.0], [100.0], [106.0]])?;
/// assert!((model.components()[0].covariance()?[(0, 0)] - 5.0).abs() < 1e-12);
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
#[derive(Clone, PartialEq, Default)]
pub struct Gaussian {
    pub(super) covariance: Covariance,
    pub(super) regularization: Option<f64>,
    pub(super) max_eigenvalue_ratio: Option<f64>,
    /// What is added to each variance, once the data are known.
    ridge: Vec<f64>,
    /// The part of `ridge` that smoothing adds; empty without it.
    rounding: Vec<f64>,
}

statlearn_core::brief_debug!(Gaussian { covariance, regularization, max_eigenvalue_ratio });

/// The mean and covariance of one Gaussian.
#[derive(Debug, Clone, PartialEq)]
pub struct GaussianParameters(pub(crate) Ellipsoid);

impl GaussianParameters {
    /// From a mean and a symmetric, positive definite covariance matrix.
    pub fn new<'a>(mean: &[f64], covariance: impl Into<Features<'a>>) -> Result<Self> {
        Ellipsoid::checked(mean, Shape::Full(covariance.into().to_mat()?)).map(Self)
    }

    /// From a mean and the variances of independent features.
    pub fn diagonal(mean: &[f64], variances: &[f64]) -> Result<Self> {
        Ellipsoid::checked(mean, Shape::Diagonal(variances.to_vec())).map(Self)
    }

    /// From a mean and the one variance of independent features.
    pub fn spherical(mean: &[f64], variance: f64) -> Result<Self> {
        Self::diagonal(mean, &vec![variance; mean.len()])
    }

    /// The mean.
    pub fn mean(&self) -> &[f64] {
        self.0.center()
    }

    /// The variance of each feature.
    pub fn variances(&self) -> Vec<f64> {
        (0..self.mean().len()).map(|j| self.0.entry(j, j)).collect()
    }

    /// The covariance matrix, regularisation included. After a trimmed fit, see
    /// [`corrected_covariance`](crate::MixtureModel::corrected_covariance).
    pub fn covariance(&self) -> Result<Mat<f64>> {
        self.0.matrix()
    }

    /// The log-density at the mean.
    pub(crate) fn log_peak(&self) -> f64 {
        -0.5 * (self.mean().len() as f64 * TAU.ln() + self.0.log_determinant)
    }
}

impl RowParameters for GaussianParameters {
    fn n_features(&self) -> usize {
        self.mean().len()
    }
}

impl Gaussian {
    /// Gaussians with this kind of covariance.
    pub fn new(covariance: Covariance) -> Self {
        Self { covariance, ..Self::default() }
    }

    /// Adds this amount to every variance, as scikit-learn's `reg_covar` does.
    ///
    /// By default each feature gets a millionth of the square of the least gap between its values, and
    /// in a full matrix a billionth of its variance in the component. So neither a change of units nor
    /// the distance between the clusters changes their variances.
    #[must_use]
    pub fn regularization(self, amount: f64) -> Self {
        Self { regularization: Some(amount), ridge: Vec::new(), ..self }
    }

    /// Keeps the largest eigenvalue of all the covariances within this factor of the smallest, as
    /// tclust's `restr.fact` does. No component can then collapse. It depends on the features' units.
    #[must_use]
    pub fn max_eigenvalue_ratio(self, ratio: f64) -> Self {
        Self { max_eigenvalue_ratio: Some(ratio), ..self }
    }

    /// The kind of covariance.
    pub fn covariance(&self) -> Covariance {
        self.covariance
    }

    pub(crate) fn with_covariance(&self, covariance: Covariance) -> Self {
        Self { covariance, ridge: Vec::new(), rounding: Vec::new(), ..*self }
    }
}

impl Sufficient for Gaussian {
    fn products(&self) -> Products {
        match self.covariance {
            Covariance::Full | Covariance::Tied => Products::All,
            Covariance::Diagonal | Covariance::Spherical => Products::Squares,
        }
    }

    fn mean(parameters: &GaussianParameters) -> &[f64] {
        parameters.mean()
    }

    fn maximize(&self, moments: Vec<ComponentMoments>) -> Result<Vec<GaussianParameters>> {
        let total: f64 = moments.iter().map(|moments| moments.weight).sum();
        let shares: Vec<f64> = moments.iter().map(|moments| moments.weight / total).collect();
        let (means, mut shapes): (Vec<_>, Vec<_>) =
            moments.into_iter().map(|moments| (moments.mean, moments.covariance)).unzip();
        if self.covariance == Covariance::Tied {
            let mut pooled = shapes[0].clone();
            pooled.map(|i, j, _| {
                shapes.iter().zip(&shares).map(|(shape, share)| share * shape.entry(i, j)).sum()
            });
            shapes = vec![pooled];
        }
        let ridge_of = |shape: &Shape| match self.regularization {
            Some(_) => self.ridge.clone(),
            None => shape.ridge_for_dependence(&self.ridge),
        };
        let ridges: Vec<Vec<f64>> = shapes.iter().map(ridge_of).collect();
        for (shape, ridge) in shapes.iter_mut().zip(&ridges) {
            shape.map(|i, j, entry| if i == j { entry.max(0.0) + ridge[j] } else { entry });
            if let (Covariance::Spherical, Shape::Diagonal(variances)) = (self.covariance, shape) {
                let mean = variances.iter().sum::<f64>() / variances.len() as f64;
                variances.fill(mean);
            }
        }
        if let Some(ratio) = self.max_eigenvalue_ratio {
            bound_eigenvalues(&mut shapes, &shares, ratio)?;
        }
        let build = |(j, mean): (usize, &Vec<f64>)| {
            // Tied components share the one shape.
            let own = j % shapes.len();
            Ellipsoid::estimated(mean, shapes[own].clone(), &ridges[own]).map(GaussianParameters)
        };
        means.iter().enumerate().map(build).collect()
    }
}

impl Component for Gaussian {
    type Sample = [f64];
    type Parameters = GaussianParameters;

    fn log_density(&self, parameters: &GaussianParameters, sample: &[f64]) -> f64 {
        log_density_of_row(self, parameters, sample)
    }

    fn fit(&self, rows: Rows<'_>, weights: &[f64]) -> Result<GaussianParameters> {
        check::weights(weights, rows.len())?;
        self.check(&[], None)?;
        sufficient::fit(&self.adapt(rows, Some(weights))?, rows, weights)
    }

    fn n_parameters(&self, components: &[GaussianParameters]) -> usize {
        let k = components.len();
        let p = components.first().map_or(0, RowParameters::n_features);
        let in_covariances = match self.covariance {
            Covariance::Full => k * p * (p + 1) / 2,
            Covariance::Tied => p * (p + 1) / 2,
            Covariance::Diagonal => k * p,
            Covariance::Spherical => k,
        };
        k * p + in_covariances
    }

    fn check(&self, components: &[GaussianParameters], rows: Option<Rows<'_>>) -> Result<()> {
        check::non_negative("regularization", self.regularization.unwrap_or(0.0))?;
        if let Some(ratio) = self.max_eigenvalue_ratio
            && !(1.0..f64::INFINITY).contains(&ratio)
        {
            return Err(Error::setting("max_eigenvalue_ratio", ratio, "finite and at least 1"));
        }
        check_features(components, rows)
    }

    fn adapt(&self, rows: Rows<'_>, weights: Option<&[f64]>) -> Result<Self> {
        let mut ridge = match self.regularization {
            Some(amount) => vec![amount; rows.n_features()],
            None => negligible_variances(rows, weights)?,
        };
        if self.covariance == Covariance::Spherical {
            // Constant columns have no scale of their own, so the smallest is the safe one to share.
            let least = ridge.iter().copied().fold(f64::INFINITY, f64::min);
            ridge.fill(least);
        }
        Ok(Self { ridge, ..self.clone() })
    }

    fn log_densities(
        &self,
        components: &[GaussianParameters],
        rows: Rows<'_>,
        lines: &mut [&mut [f64]],
    ) {
        Ellipsoid::squared_distances(&|component| &components[component].0, rows, lines);
        for (line, peak) in
            lines.iter_mut().zip(components.iter().map(GaussianParameters::log_peak))
        {
            line.iter_mut().for_each(|value| *value = peak - 0.5 * *value);
        }
    }

    fn refit(
        &self,
        rows: Rows<'_>,
        memberships: &Memberships<'_>,
        previous: &[GaussianParameters],
    ) -> Result<Vec<GaussianParameters>> {
        if self.ridge.len() != rows.n_features() {
            return self.adapt(rows, Some(memberships.kept()))?.refit(rows, memberships, previous);
        }
        sufficient::refit(self, rows, memberships, previous)
    }

    fn is_collapsed(&self, parameters: &GaussianParameters) -> bool {
        parameters.0.collapsed
    }

    fn invariance(&self) -> Invariance {
        match self.covariance {
            _ if self.max_eigenvalue_ratio.is_some() => Invariance::None,
            Covariance::Full | Covariance::Tied => Invariance::Linear,
            Covariance::Diagonal => Invariance::Units,
            Covariance::Spherical => Invariance::None,
        }
    }

    fn smoothed(&self, widths: &[f64]) -> Option<Self> {
        let rounding: Vec<f64> = widths.iter().copied().map(rounding_variance).collect();
        let ridge = self.ridge.iter().zip(&rounding).map(|(ridge, more)| ridge + more).collect();
        Some(Self { ridge, rounding, ..*self })
    }

    fn smoothing_loss(&self, parameters: &GaussianParameters) -> f64 {
        parameters.0.whitened_variances(&self.rounding).sum::<f64>() / 2.0
    }
}

impl Draw for Gaussian {
    fn draw(&self, parameters: &GaussianParameters, random: &mut Random, values: &mut Vec<f64>) {
        let z: Vec<f64> =
            random.sample_iter(StandardNormal).take(parameters.mean().len()).collect();
        parameters.0.push_unwhitened(&z, values);
    }
}
