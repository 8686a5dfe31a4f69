//! The seam between the EM engine and a family of distributions.

use std::fmt::Debug;

use statlearn_core::{Random, Result, check};

use super::e_step::shares_of;
use super::memberships::Memberships;
use super::samples::{Sample, Samples};

/// A family of distributions, with its settings, from which a [`Mixture`](crate::Mixture) takes its
/// components.
///
/// Three methods make one: a log-density, a weighted fit and a count of parameters. Hard and soft
/// EM, trimming, restarts and the model's methods then all work. The other methods are for families
/// whose components share parameters, or that know a faster or a better way.
///
/// ```
/// use statlearn_clustering::{Component, Mixture, Result, Samples};
///
/// #[derive(Clone)]
/// struct Exponential;
///
/// impl Component for Exponential {
///     type Sample = f64;
///     type Parameters = f64;
///
///     fn log_density(&self, mean: &f64, wait: &f64) -> f64 {
///         -mean.ln() - wait / mean
///     }
///
///     fn fit(&self, waits: Samples<'_, f64>, weights: &[f64]) -> Result<f64> {
///         let total: f64 = waits.iter().zip(weights).map(|(wait, weight)| wait * weight).sum();
///         Ok(total / weights.iter().sum::<f64>())
///     }
///
///     fn n_parameters(&self, components: &[f64]) -> usize {
///         components.len()
///     }
/// }
///
/// let model = Mixture::of(Exponential, 2).hard().fit(&[1.0, 2.0, 3.0, 900.0, 1100.0])?;
/// assert!(model.components().contains(&2.0) && model.components().contains(&1000.0));
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
pub trait Component: Clone + Send + Sync {
    /// What it gives a density to: `[f64]` for the rows of a matrix.
    type Sample: Sample + ?Sized;
    /// One member of the family.
    type Parameters: Clone + Debug + Send + Sync;

    /// The logarithm of the density of one sample, which may be −∞. The library calls it only with
    /// what [`check`](Self::check) has accepted.
    fn log_density(&self, parameters: &Self::Parameters, sample: &Self::Sample) -> f64;

    /// The parameters of greatest weighted likelihood. The weights are not negative, nor all 0.
    fn fit(&self, samples: Samples<'_, Self::Sample>, weights: &[f64]) -> Result<Self::Parameters>;

    /// The number of free parameters in all these components together, without their shares.
    fn n_parameters(&self, components: &[Self::Parameters]) -> usize;

    /// Checks that the components suit the family, each other and any samples. At the start of a
    /// fit there may be no components yet.
    fn check(
        &self,
        _components: &[Self::Parameters],
        _samples: Option<Samples<'_, Self::Sample>>,
    ) -> Result<()> {
        Ok(())
    }

    /// The family as one fit will use it, with any settings that follow the data filled in.
    fn adapt(&self, _samples: Samples<'_, Self::Sample>, _weights: Option<&[f64]>) -> Result<Self> {
        Ok(self.clone())
    }

    /// Writes the log-density of each of a few samples, in a line for each component.
    fn log_densities(
        &self,
        components: &[Self::Parameters],
        samples: Samples<'_, Self::Sample>,
        lines: &mut [&mut [f64]],
    ) {
        for (parameters, line) in components.iter().zip(lines) {
            for (to, sample) in line.iter_mut().zip(samples.iter()) {
                *to = self.log_density(parameters, sample);
            }
        }
    }

    /// The M-step: all components anew, none fitting worse than its `previous` one. There are none
    /// of those at a start. A component without weight stays as it was.
    fn refit(
        &self,
        samples: Samples<'_, Self::Sample>,
        memberships: &Memberships<'_>,
        previous: &[Self::Parameters],
    ) -> Result<Vec<Self::Parameters>> {
        memberships.fit_each(previous, |component, _| self.fit(samples, memberships.of(component)))
    }

    /// Whether a component's likelihood would be unbounded but for regularisation. The report names
    /// such components. Unless the family can be [`smoothed`](Self::smoothed), starts that end with
    /// fewer of them are preferred.
    fn is_collapsed(&self, _parameters: &Self::Parameters) -> bool {
        false
    }

    /// For rows: the changes of coordinates that leave the family as it is. Random starts look for
    /// clusters in several such coordinates.
    fn invariance(&self) -> Invariance {
        Invariance::Units
    }

    /// For rows: this adapted family, but fitted as if each value were spread evenly over an interval
    /// of its column's width. No component can then collapse, so random starts are compared under it.
    fn smoothed(&self, _widths: &[f64]) -> Option<Self> {
        None
    }

    /// For a [`smoothed`](Self::smoothed) family, how much that spreading lowers a row's mean
    /// log-density under one component.
    fn smoothing_loss(&self, _parameters: &Self::Parameters) -> f64 {
        0.0
    }

    /// The logarithm of a prior on the components, which EM adds to its objective.
    fn log_prior(&self, _components: &[Self::Parameters]) -> f64 {
        0.0
    }

    /// Random shares and components to start from, for samples that are not rows. Without this,
    /// each component starts from a fit that leans towards one random sample.
    fn start(
        &self,
        _samples: Samples<'_, Self::Sample>,
        _weights: Option<&[f64]>,
        _k: usize,
        _random: &mut Random,
    ) -> Option<Result<MixtureParameters<Self::Parameters>>> {
        None
    }

    /// Called when EM has settled: components of no lower objective, found by some wider search,
    /// from which EM goes on. `None` ends the fit.
    fn search(
        &self,
        _samples: Samples<'_, Self::Sample>,
        _memberships: &Memberships<'_>,
        _components: &[Self::Parameters],
    ) -> Result<Option<Vec<Self::Parameters>>> {
        Ok(None)
    }

    /// Called last, to add what does not bear on the densities, such as measures of uncertainty.
    fn finish(
        &self,
        _samples: Samples<'_, Self::Sample>,
        _memberships: &Memberships<'_>,
        _components: &mut [Self::Parameters],
    ) {
    }
}

/// The changes of coordinates under which a family of distributions of rows stays the same.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
#[non_exhaustive]
pub enum Invariance {
    /// Any linear map, as for Gaussians with full covariances.
    Linear,
    /// A change of each column's unit, as for independent features.
    Units,
    /// Not even that, as for spherical Gaussians.
    None,
}

/// The shares and the components of a mixture, as [`Component::start`] gives them.
#[derive(Clone)]
pub struct MixtureParameters<P> {
    /// The mixing shares, or numbers in their proportions.
    pub shares: Vec<f64>,
    /// The parameters of each component.
    pub components: Vec<P>,
}

statlearn_core::brief_debug!(MixtureParameters<P> { shares, components });

impl<P> MixtureParameters<P> {
    /// Checks that what is called `name` has `k` components, and makes its shares sum to 1.
    pub(super) fn normalized(self, name: &str, k: usize) -> Result<Self> {
        check::length(name, self.components.len(), k)?;
        check::weights(&self.shares, k).map_err(|error| error.within("shares"))?;
        Ok(Self { shares: shares_of(&self.shares), ..self })
    }

    pub(super) fn n_empty(&self) -> usize {
        self.shares.iter().filter(|&&share| share == 0.0).count()
    }

    /// The number of components that emptied or collapsed.
    pub(super) fn n_degenerate(&self, family: &impl Component<Parameters = P>) -> usize {
        let is_degenerate =
            |&j: &usize| self.shares[j] == 0.0 || family.is_collapsed(&self.components[j]);
        (0..self.shares.len()).filter(is_degenerate).count()
    }
}

/// The parameters of a distribution of rows.
pub trait RowParameters {
    /// The length of those rows.
    fn n_features(&self) -> usize;
}

/// A family of distributions of rows that can be drawn from.
pub trait Draw: Component<Sample = [f64]> {
    /// Appends one random row to `values`.
    fn draw(&self, parameters: &Self::Parameters, random: &mut Random, values: &mut Vec<f64>);
}
