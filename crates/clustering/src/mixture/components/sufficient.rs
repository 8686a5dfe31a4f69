//! The M-step of families for which the first two moments are sufficient.

use statlearn_core::{Monitor, Result};

use super::moments::{ComponentMoments, Products, Weighting};
use crate::mixture::component::Component;
use crate::mixture::fast::moment_sums::moment_sums;
use crate::mixture::memberships::Memberships;
use crate::mixture::samples::Rows;

/// A variance has lost three digits if the mean is this many variances, in square, from the origin.
const FAR_ORIGIN: f64 = 1e3;
/// Each new origin is about 16 digits nearer to the mean than the last.
const MOST_NEW_ORIGINS: usize = 3;

/// A family whose M-step sees the rows only through each component's [`ComponentMoments`].
pub(crate) trait Sufficient: Component<Sample = [f64]> {
    fn products(&self) -> Products;

    fn mean(parameters: &Self::Parameters) -> &[f64];

    /// The components of greatest likelihood, one for each of the moments.
    fn maximize(&self, moments: Vec<ComponentMoments>) -> Result<Vec<Self::Parameters>>;
}

/// [`Component::fit`], for a family that is adapted to the rows.
pub(super) fn fit<C: Sufficient>(
    family: &C,
    rows: Rows<'_>,
    weights: &[f64],
) -> Result<C::Parameters> {
    let weighting = weighting(rows, weights, weights.iter().sum(), None);
    let moments = moments(rows, vec![weighting], family.products(), Monitor::default())?;
    Ok(family.maximize(moments)?.remove(0))
}

/// [`Component::refit`], for a family that is adapted to the rows.
pub(super) fn refit<C: Sufficient>(
    family: &C,
    rows: Rows<'_>,
    memberships: &Memberships<'_>,
    previous: &[C::Parameters],
) -> Result<Vec<C::Parameters>> {
    let moments = moments_of_filled(family, rows, memberships, previous)?;
    Ok(memberships.with_empty(family.maximize(moments)?, previous))
}

/// The moments of each component that has some weight.
pub(crate) fn moments_of_filled<C: Sufficient>(
    family: &C,
    rows: Rows<'_>,
    memberships: &Memberships<'_>,
    previous: &[C::Parameters],
) -> Result<Vec<ComponentMoments>> {
    let of_component = |j: usize| {
        weighting(rows, memberships.of(j), memberships.totals()[j], previous.get(j).map(C::mean))
    };
    let weightings = memberships.filled().map(of_component).collect();
    moments(rows, weightings, family.products(), memberships.monitor)
}

/// The origin is the `previous_mean`, or without one, the last of the heaviest rows.
pub(super) fn weighting<'a>(
    rows: Rows<'_>,
    weights: &'a [f64],
    total: f64,
    previous_mean: Option<&[f64]>,
) -> Weighting<'a> {
    let heaviest = || {
        let from_the_end = statlearn_compute::arg_max(weights.iter().rev().copied());
        rows.at(rows.len() - 1 - from_the_end)
    };
    Weighting { weights, total, origin: previous_mean.unwrap_or_else(heaviest).to_vec() }
}

/// The moments under each weighting.
pub(super) fn moments(
    rows: Rows<'_>,
    weightings: Vec<Weighting<'_>>,
    products: Products,
    monitor: Monitor<'_>,
) -> Result<Vec<ComponentMoments>> {
    let all_sums = moment_sums(rows, &weightings, products, monitor)?;
    let mut all = Vec::with_capacity(weightings.len());
    for (sums, mut weighting) in all_sums.into_iter().zip(weightings) {
        let mut moments = sums.into_moments(&weighting);
        for _ in 0..MOST_NEW_ORIGINS {
            if !has_cancelled(&moments, &weighting.origin) {
                break;
            }
            weighting.origin = moments.mean;
            let mut sums = moment_sums(rows, std::slice::from_ref(&weighting), products, monitor)?;
            moments = sums.remove(0).into_moments(&weighting);
        }
        all.push(moments);
    }
    Ok(all)
}

fn has_cancelled(moments: &ComponentMoments, origin: &[f64]) -> bool {
    let variance = |j: usize| moments.covariance.entry(j, j).max(0.0);
    (0..origin.len()).any(|j| (moments.mean[j] - origin[j]).powi(2) > FAR_ORIGIN * variance(j))
}

#[cfg(test)]
mod tests {
    use statlearn_compute::simd::Level;

    use super::*;
    use crate::SampleData;
    use crate::testing::{assert_close, uniform};

    #[test]
    fn moments_are_the_textbook_ones_from_any_origin() {
        // Three blocks of rows, a third of which are skipped for their weight.
        let x = uniform(1, 9000, 11);
        let weights: Vec<f64> = (0..9000).map(|i| [1.0, 1e-30, 2.5][i % 3]).collect();
        let total: f64 = weights.iter().sum();
        let average = |term: &dyn Fn(usize) -> f64| {
            (0..9000).map(|i| weights[i] * term(i)).sum::<f64>() / total
        };
        let mean: Vec<f64> = (0..11).map(|j| average(&|i| x[(i, j)])).collect();
        let covariance = |a, b| average(&|i| (x[(i, a)] - mean[a]) * (x[(i, b)] - mean[b]));
        let data = SampleData::from_rows(&x).unwrap();
        for level in Level::available() {
            for (products, origin) in [(Products::All, 1e9), (Products::Squares, 0.0)] {
                let weightings = vec![weighting(data.view(), &weights, total, Some(&[origin; 11]))];
                let all =
                    level.run(|| moments(data.view(), weightings, products, Monitor::default()));
                let found = all.unwrap().remove(0);
                assert_close(&found.mean, &mean, 1e-12);
                let other = if products == Products::All { 10 } else { 3 };
                assert_close(&[found.covariance.entry(3, other)], &[covariance(3, other)], 1e-13);
            }
        }
    }
}
