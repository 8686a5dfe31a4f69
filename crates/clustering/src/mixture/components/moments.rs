//! Weighted means and covariances, from sums that merge.

use super::shape::Shape;

/// The products of features that a family needs the sums of.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Products {
    Squares,
    All,
}

/// One component's weights with their positive total, and the point that its sums are taken about.
#[derive(Clone)]
pub(crate) struct Weighting<'a> {
    pub weights: &'a [f64],
    pub total: f64,
    pub origin: Vec<f64>,
}

/// Sums over rows x, where s is a row's share of the weighting's total. Sums about the same origin
/// can be merged.
pub(crate) struct MomentSums {
    /// Σ s·(x − origin).
    pub deviations: Vec<f64>,
    /// Σ s·(x − origin)(x − origin)ᵀ, or its diagonal.
    pub products: Shape,
}

/// The sufficient statistics of one component.
#[derive(Clone)]
#[cfg_attr(feature = "stream", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct ComponentMoments {
    pub weight: f64,
    pub mean: Vec<f64>,
    /// With the weight for divisor.
    pub covariance: Shape,
}

impl MomentSums {
    pub fn merge(&mut self, other: &Self) {
        for (sum, more) in self.deviations.iter_mut().zip(&other.deviations) {
            *sum += more;
        }
        self.products.map(|i, j, sum| sum + other.products.entry(i, j));
    }

    /// Once all the rows of the weighting are in.
    pub fn into_moments(self, weighting: &Weighting<'_>) -> ComponentMoments {
        let Self { deviations, products: mut covariance } = self;
        covariance.map(|i, j, product| product - deviations[i] * deviations[j]);
        let mean = deviations.iter().zip(&weighting.origin).map(|(a, b)| a + b).collect();
        ComponentMoments { weight: weighting.total, mean, covariance }
    }
}

/// By the formulas of Chan, Golub and LeVeque (1979).
#[cfg(feature = "stream")]
impl statlearn_core::stream::Merge for ComponentMoments {
    fn merge(&mut self, later: Self) -> statlearn_core::Result<()> {
        let total = self.weight + later.weight;
        let own = self.weight / total;
        let other = later.weight / total;
        let gap =
            Vec::from_iter(later.mean.iter().zip(&self.mean).map(|(later, mean)| later - mean));
        self.covariance.map(|i, j, entry| {
            own * entry + other * (later.covariance.entry(i, j) + own * gap[i] * gap[j])
        });
        for ((mean, later), gap) in self.mean.iter_mut().zip(&later.mean).zip(&gap) {
            // A step from the heavier mean keeps its digits, however far off the lighter one is.
            *mean = if own < other { later - own * gap } else { *mean + other * gap };
        }
        self.weight = total;
        Ok(())
    }
}
