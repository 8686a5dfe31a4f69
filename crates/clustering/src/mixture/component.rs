//! The seam between the EM engine and a family of distributions.

use std::fmt::Debug;

use statlearn_compute::parallel;
use statlearn_core::{Monitor, Random, Result};

use super::{Sample, Samples};

/// A family of distributions, with its settings, from which a [`Mixture`](super::Mixture) takes its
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
    ) -> Option<Result<Start<Self::Parameters>>> {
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

/// The shares and the components that a fit starts from.
pub type Start<P> = (Vec<f64>, Vec<P>);

/// A family of distributions of rows that can be drawn from.
pub trait Draw: Component<Sample = [f64]> {
    /// Appends one random row to `values`.
    fn draw(&self, parameters: &Self::Parameters, random: &mut Random, values: &mut Vec<f64>);
}

/// The result of an E-step: how much of each sample's weight belongs to each component.
#[derive(Debug, Clone, Copy)]
pub struct Memberships<'a> {
    pub(super) lines: &'a [f64],
    pub(super) stride: usize,
    pub(super) kept: &'a [f64],
    pub(super) totals: &'a [f64],
    pub(super) shares: &'a [f64],
    pub(super) hard: bool,
    pub(crate) monitor: Monitor<'a>,
}

impl<'a> Memberships<'a> {
    /// The weight that each sample gives to one component; empty if there is no such component.
    pub fn of(&self, component: usize) -> &'a [f64] {
        self.lines.chunks(self.stride).nth(component).map_or(&[], |line| &line[..self.kept.len()])
    }

    /// The total weight of each component.
    pub fn totals(&self) -> &'a [f64] {
        self.totals
    }

    /// The weight of each sample after trimming.
    pub fn kept(&self) -> &'a [f64] {
        self.kept
    }

    /// The mixing shares that the E-step used.
    pub fn shares(&self) -> &'a [f64] {
        self.shares
    }

    /// Whether each sample belongs wholly to one component.
    pub fn is_hard(&self) -> bool {
        self.hard
    }

    /// The components that have weight.
    pub(crate) fn filled(&self) -> impl Iterator<Item = usize> {
        (0..self.totals.len()).filter(|&component| self.totals[component] > 0.0)
    }

    /// The parameters `fitted` to the components that have weight, with the others as they were.
    pub(crate) fn with_empty<P: Clone>(&self, fitted: Vec<P>, previous: &[P]) -> Vec<P> {
        let mut fitted = fitted.into_iter();
        let next =
            |j: usize| if self.totals[j] > 0.0 { fitted.next() } else { previous.get(j).cloned() };
        (0..self.totals.len()).filter_map(next).collect()
    }

    /// Calls `fit(component, previous)` for each component that has weight, and keeps the others.
    pub(crate) fn fit_each<P: Clone + Send + Sync>(
        &self,
        previous: &[P],
        fit: impl Fn(usize, Option<&P>) -> Result<P> + Sync,
    ) -> Result<Vec<P>> {
        let k = self.totals.len();
        let one = |component: usize| match previous.get(component) {
            Some(parameters) if self.totals[component] == 0.0 => Ok(parameters.clone()),
            parameters => self
                .monitor
                .step("component", component, Some(k))
                .and_then(|()| fit(component, parameters)),
        };
        if self.kept.len() < 2048 {
            (0..k).map(one).collect()
        } else {
            parallel::map(0..k, one).into_iter().collect()
        }
    }
}
