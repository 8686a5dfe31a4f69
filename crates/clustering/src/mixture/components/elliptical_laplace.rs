//! Elliptical Laplace components.

use std::f64::consts::{LN_2, PI};

use rand::RngExt;
use rand_distr::{Exp1, StandardNormal};
use statlearn_compute::parallel;
use statlearn_core::faer::Mat;
use statlearn_core::{Features, Monitor, Random, Result, check};
use statlearn_linalg_utils::distributions::ln_gamma;

use super::ellipsoid::Ellipsoid;
use super::moments::{ComponentMoments, Products};
use super::row_family::{
    check_features, log_density_of_row, negligible_variances, rounding_variance,
};
use super::shape::Shape;
use super::sufficient::{moments, weighting};
use crate::mixture::component::{Component, Draw, Invariance, RowParameters};
use crate::mixture::memberships::Memberships;
use crate::mixture::samples::Rows;

/// A row nearer to the center than this, in Mahalanobis distance, is reweighted as if it lay here.
const NEAREST: f64 = 1e-9;
/// A fit on its own ends when the log-determinant, and the center in units of the scale, change by less.
const TOLERANCE: f64 = 1e-10;
const MOST_REWEIGHTINGS: usize = 1000;
/// The rows that one task reweights.
const TASK_ROWS: usize = 4096;

/// The family with density proportional to exp(−√((x − μ)ᵀS⁻¹(x − μ))), for a
/// [`Mixture`](crate::Mixture) of rows.
///
/// Its tails are heavier than a Gaussian's, and its covariance is (p + 1)·S. Each M-step takes one
/// step of reweighting by the inverse distance, which never lowers the likelihood and costs
/// O(n·p²). S is regularised as a [`Gaussian`](crate::Gaussian)'s covariance is by default.
///
/// ```
/// use statlearn_clustering::{EllipticalLaplace, Mixture};
///
/// let x = [[1.0, 0.0], [-1.0, 0.0], [0.0, 1.0], [0.0, -1.0]];
/// let model = Mixture::of(EllipticalLaplace::new(), 1).tolerance(1e-12).fit(&x)?;
/// assert!((model.components()[0].shape()?[(0, 0)] - 0.25).abs() < 1e-4);
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq, Default)]
pub struct EllipticalLaplace {
    /// What is added to the diagonal of S, once the data are known.
    ridge: Vec<f64>,
    /// The part of `ridge` that smoothing adds; empty without it.
    rounding: Vec<f64>,
}

/// The center μ and the shape S of one elliptical Laplace distribution.
#[derive(Debug, Clone, PartialEq)]
pub struct EllipticalLaplaceParameters(pub(super) Ellipsoid);

type Parameters = EllipticalLaplaceParameters;

impl EllipticalLaplaceParameters {
    /// From a center and a symmetric, positive definite shape.
    pub fn new<'a>(center: &[f64], shape: impl Into<Features<'a>>) -> Result<Self> {
        Ellipsoid::checked(center, Shape::Full(shape.into().to_mat()?)).map(Self)
    }

    /// The center.
    pub fn center(&self) -> &[f64] {
        self.0.center()
    }

    /// The shape.
    pub fn shape(&self) -> Result<Mat<f64>> {
        self.0.matrix()
    }
}

impl RowParameters for EllipticalLaplaceParameters {
    fn n_features(&self) -> usize {
        self.center().len()
    }
}

impl EllipticalLaplace {
    /// The family.
    pub fn new() -> Self {
        Self::default()
    }

    /// One step from the `previous` parameters, or without any, the estimate from the moments.
    fn reweight(
        &self,
        rows: Rows<'_>,
        weights: &[f64],
        previous: Option<&Parameters>,
        monitor: Monitor<'_>,
    ) -> Result<Parameters> {
        let total: f64 = weights.iter().sum();
        // Each row's share of the weight, over its Mahalanobis distance.
        let mut reweighted = vec![0.0; weights.len()];
        parallel::for_each_chunk(&mut reweighted, TASK_ROWS, |start, values| {
            let run = rows.slice(start..start + values.len());
            match previous {
                Some(previous) => {
                    Ellipsoid::squared_distances(&|_| &previous.0, run, &mut [values])
                }
                // This makes S the covariance over p + 1.
                None => values.fill((rows.n_features() as f64 + 1.0).powi(2)),
            }
            for (value, weight) in values.iter_mut().zip(&weights[start..]) {
                let distance = value.min(f64::MAX).sqrt().max(NEAREST);
                *value = weight / total / distance;
            }
        });
        let origin = previous.map(Parameters::center);
        let weighting = weighting(rows, &reweighted, reweighted.iter().sum(), origin);
        let ComponentMoments { weight, mean: center, covariance: mut shape } =
            moments(rows, vec![weighting], Products::All, monitor)?.remove(0);
        shape.map(|_, _, entry| entry * weight);
        let ridge = shape.ridge_for_dependence(&self.ridge);
        shape.map(|i, j, entry| if i == j { entry + ridge[j] } else { entry });
        Ellipsoid::estimated(&center, shape, &ridge).map(EllipticalLaplaceParameters)
    }
}

impl Component for EllipticalLaplace {
    type Sample = [f64];
    type Parameters = Parameters;

    fn log_density(&self, parameters: &Parameters, sample: &[f64]) -> f64 {
        log_density_of_row(self, parameters, sample)
    }

    fn fit(&self, rows: Rows<'_>, weights: &[f64]) -> Result<Parameters> {
        check::weights(weights, rows.len())?;
        let family = self.adapt(rows, Some(weights))?;
        let mut fitted = family.reweight(rows, weights, None, Monitor::default())?;
        for _ in 0..MOST_REWEIGHTINGS {
            let next = family.reweight(rows, weights, Some(&fitted), Monitor::default())?;
            let step = |j: usize| {
                (next.center()[j] - fitted.center()[j]).abs() / next.0.entry(j, j).sqrt()
            };
            let change = (0..rows.n_features())
                .map(step)
                .fold((next.0.log_determinant - fitted.0.log_determinant).abs(), f64::max);
            fitted = next;
            if change < TOLERANCE {
                break;
            }
        }
        Ok(fitted)
    }

    fn n_parameters(&self, components: &[Parameters]) -> usize {
        components.iter().map(|component| component.center().len()).map(|p| p * (p + 3) / 2).sum()
    }

    fn check(&self, components: &[Parameters], rows: Option<Rows<'_>>) -> Result<()> {
        check_features(components, rows)
    }

    fn adapt(&self, rows: Rows<'_>, weights: Option<&[f64]>) -> Result<Self> {
        // The covariance is (p + 1)·S.
        let share = 1.0 / (rows.n_features() + 1) as f64;
        Ok(Self {
            ridge: negligible_variances(rows, weights)?
                .iter()
                .map(|variance| share * variance)
                .collect(),
            rounding: Vec::new(),
        })
    }

    fn log_densities(&self, components: &[Parameters], rows: Rows<'_>, lines: &mut [&mut [f64]]) {
        Ellipsoid::squared_distances(&|component| &components[component].0, rows, lines);
        // The area of the unit sphere, times ∫ rᵖ⁻¹e⁻ʳ dr.
        let p = rows.n_features() as f64;
        let log_volume = LN_2 + p / 2.0 * PI.ln() - ln_gamma(p / 2.0) + ln_gamma(p);
        for (line, component) in lines.iter_mut().zip(components) {
            let peak = -log_volume - 0.5 * component.0.log_determinant;
            line.iter_mut().for_each(|value| *value = peak - value.sqrt());
        }
    }

    fn refit(
        &self,
        rows: Rows<'_>,
        memberships: &Memberships<'_>,
        previous: &[Parameters],
    ) -> Result<Vec<Parameters>> {
        if self.ridge.len() != rows.n_features() {
            return self.adapt(rows, Some(memberships.kept()))?.refit(rows, memberships, previous);
        }
        memberships.fit_each(previous, |j, previous| {
            self.reweight(rows, memberships.of(j), previous, memberships.monitor)
        })
    }

    fn is_collapsed(&self, parameters: &Parameters) -> bool {
        parameters.0.collapsed
    }

    fn invariance(&self) -> Invariance {
        Invariance::Linear
    }

    fn smoothed(&self, widths: &[f64]) -> Option<Self> {
        // The covariance is (p + 1)·S.
        let share = 1.0 / (widths.len() + 1) as f64;
        let rounding: Vec<f64> = widths.iter().map(|&it| share * rounding_variance(it)).collect();
        let ridge = self.ridge.iter().zip(&rounding).map(|(ridge, more)| ridge + more).collect();
        Some(Self { ridge, rounding })
    }

    /// The penalty under which adding the rounding to S is the M-step.
    fn smoothing_loss(&self, parameters: &Parameters) -> f64 {
        parameters.0.whitened_variances(&self.rounding).sum::<f64>() / 2.0
    }
}

impl Draw for EllipticalLaplace {
    fn draw(&self, parameters: &Parameters, random: &mut Random, values: &mut Vec<f64>) {
        let p = parameters.center().len();
        let mut z: Vec<f64> = (&mut *random).sample_iter(StandardNormal).take(p).collect();
        let radius: f64 = random.sample_iter::<f64, _>(Exp1).take(p).sum();
        let norm = z.iter().map(|z| z * z).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
        z.iter_mut().for_each(|z| *z = *z / norm * radius);
        parameters.0.push_unwhitened(&z, values);
    }
}
