//! What coordinate descent needs to know of a penalty.

use std::ops::Range;

/// A convex penalty on the slopes: a sum of terms, each on one group of adjacent columns.
///
/// A group is named by its first column. [`PenalizedGlm`](crate::PenalizedGlm) fits any family under
/// such a penalty.
///
/// ```
/// use statlearn_linear_models::{Family, PenalizedGlm, Penalty};
///
/// struct NonNegative;
///
/// impl Penalty for NonNegative {
///     fn value(&self, _first: usize, slopes: &[f64]) -> f64 {
///         if slopes[0] >= 0.0 { 0.0 } else { f64::INFINITY }
///     }
///
///     fn prox(&self, _first: usize, slopes: &mut [f64], _step: f64) {
///         slopes[0] = slopes[0].max(0.0);
///     }
/// }
///
/// let x = [[1.0, 1.0], [1.0, -1.0], [-1.0, 1.0], [-1.0, -1.0]];
/// let model = PenalizedGlm::new(Family::gaussian(), NonNegative).fit(&x, &[1.0, 3.0, -3.0, -1.0])?;
/// assert_eq!(model.coefficients(), [2.0, 0.0]);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
pub trait Penalty: Sync {
    /// The number of columns in the group that starts at column `first`. The default is 1.
    #[inline(always)]
    fn group_size(&self, first: usize) -> usize {
        let _ = first;
        1
    }

    /// One group's term at its `slopes`. It is at least 0, and infinite where they are not allowed.
    fn value(&self, first: usize, slopes: &[f64]) -> f64;

    /// The proximal operator: replaces one group's `slopes` z with the b that minimises
    /// ‖b − z‖²/2 + step·value(b).
    fn prox(&self, first: usize, slopes: &mut [f64], step: f64);
}

/// The columns of each group.
#[inline(always)]
pub(crate) fn groups(
    penalty: &(impl Penalty + ?Sized),
    n_columns: usize,
) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let first = end;
        (first < n_columns).then(|| {
            end = first.saturating_add(penalty.group_size(first));
            first..end
        })
    })
}

/// The sum of the groups' terms.
pub(crate) fn total(penalty: &(impl Penalty + ?Sized), slopes: &[f64]) -> f64 {
    groups(penalty, slopes.len()).map(|group| penalty.value(group.start, &slopes[group])).sum()
}

/// A penalty times a factor.
pub(crate) struct Scaled<'a> {
    pub penalty: &'a dyn Penalty,
    pub factor: f64,
}

impl Penalty for Scaled<'_> {
    fn group_size(&self, first: usize) -> usize {
        self.penalty.group_size(first)
    }

    fn value(&self, first: usize, slopes: &[f64]) -> f64 {
        self.factor * self.penalty.value(first, slopes)
    }

    fn prox(&self, first: usize, slopes: &mut [f64], step: f64) {
        self.penalty.prox(first, slopes, self.factor * step);
    }
}
