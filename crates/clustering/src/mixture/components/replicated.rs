//! Weights by replication, for families that cannot take them.

use std::fmt::Debug;

use statlearn_core::{Error, ErrorKind, Result, check};

use crate::mixture::component::Component;
use crate::mixture::samples::{Sample, Samples};

/// A family of distributions that can be fitted only to samples of equal weight. [`Replicated`]
/// makes a [`Component`] of it.
pub trait UnweightedComponent: Clone + Send + Sync {
    /// What it gives a density to: `[f64]` for the rows of a matrix.
    type Sample: Sample + ?Sized;
    /// One member of the family.
    type Parameters: Clone + Debug + Send + Sync;

    /// The logarithm of the density of one sample.
    fn log_density(&self, parameters: &Self::Parameters, sample: &Self::Sample) -> f64;

    /// The parameters of greatest likelihood. There is at least one sample, and many repeat.
    fn fit(&self, samples: &[&Self::Sample]) -> Result<Self::Parameters>;

    /// The number of free parameters in all these components together, without their shares.
    fn n_parameters(&self, components: &[Self::Parameters]) -> usize;
}

/// Lets an [`UnweightedComponent`] take part in soft EM, by fitting it to round(w·ℓ) copies of each
/// sample of weight w.
///
/// The fit tends to the weighted one as ℓ grows, at ℓ times the cost. As it is not exact, EM's
/// objective can dip slightly, so the tolerance may need loosening.
///
/// ```
/// use statlearn_clustering::{Mixture, Replicated, Result, UnweightedComponent};
///
/// #[derive(Clone)]
/// struct Poisson;
///
/// impl UnweightedComponent for Poisson {
///     type Sample = u32;
///     type Parameters = f64;
///
///     fn log_density(&self, rate: &f64, &count: &u32) -> f64 {
///         (1..=count).map(|i| (rate / f64::from(i)).ln()).sum::<f64>() - rate
///     }
///
///     fn fit(&self, counts: &[&u32]) -> Result<f64> {
///         Ok(counts.iter().map(|&&count| f64::from(count)).sum::<f64>() / counts.len() as f64)
///     }
///
///     fn n_parameters(&self, components: &[f64]) -> usize {
///         components.len()
///     }
/// }
///
/// let model = Mixture::of(Replicated::new(Poisson, 100), 2).fit(&[1, 2, 3, 48, 50, 52])?;
/// assert!(model.components().contains(&2.0) && model.components().contains(&50.0));
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
#[derive(Debug, Clone, PartialEq)]
pub struct Replicated<C> {
    pub(super) family: C,
    pub(super) copies: usize,
}

impl<C: UnweightedComponent> Replicated<C> {
    /// Takes `copies` (ℓ) of a sample for each unit of its weight.
    pub fn new(family: C, copies: usize) -> Self {
        Self { family, copies }
    }
}

impl<C: UnweightedComponent> Component for Replicated<C> {
    type Sample = C::Sample;
    type Parameters = C::Parameters;

    fn log_density(&self, parameters: &C::Parameters, sample: &C::Sample) -> f64 {
        self.family.log_density(parameters, sample)
    }

    fn fit(&self, samples: Samples<'_, C::Sample>, weights: &[f64]) -> Result<C::Parameters> {
        check::weights(weights, samples.len())?;
        // Where every weight would round to no copy, the heaviest samples get one.
        let heaviest = weights.iter().copied().fold(0.0, f64::max);
        let count =
            |weight: f64| (weight * self.copies as f64).max(weight / heaviest).round() as usize;
        let total = weights.iter().map(|&weight| count(weight)).fold(0, usize::saturating_add);
        let mut copies = Vec::new();
        copies.try_reserve_exact(total).map_err(|_| {
            Error::new(
                ErrorKind::TooLarge,
                format!("{total} copies of the samples cannot be allocated; lower copies"),
            )
        })?;
        for (sample, &weight) in samples.iter().zip(weights) {
            copies.extend(std::iter::repeat_n(sample, count(weight)));
        }
        self.family.fit(&copies)
    }

    fn n_parameters(&self, components: &[C::Parameters]) -> usize {
        self.family.n_parameters(components)
    }

    fn check(&self, _: &[C::Parameters], _: Option<Samples<'_, C::Sample>>) -> Result<()> {
        check::at_least("copies", self.copies, 1)
    }
}
