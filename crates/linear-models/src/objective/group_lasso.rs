//! The group lasso's penalty (Yuan and Lin, 2006), and the exact minimum in one group.

use std::ops::Range;

use statlearn_compute::slices::{add_scaled, dot};
use statlearn_linalg_utils::{SymmetricEigen, find_root};

use super::penalty::Penalty;

/// An eigenvalue under this share of a group's largest is 0, but for rounding.
const FLAT: f64 = 1e-13;
/// The equation for a group's length is solved to this relative error.
const SOLVED: f64 = 1e-14;

pub(crate) fn norm(values: &[f64]) -> f64 {
    dot(values, values).sqrt()
}

/// λ·Σ √size·‖β‖ over groups of adjacent columns.
#[derive(Debug, Clone, Default)]
pub(crate) struct GroupPenalty {
    /// For each column, the size of its group.
    sizes: Vec<usize>,
    pub lambda: f64,
}

impl GroupPenalty {
    pub(crate) fn push(&mut self, size: usize) {
        self.sizes.extend(std::iter::repeat_n(size, size));
    }

    /// What multiplies the norm of the group that starts at this column.
    pub(crate) fn threshold(&self, first: usize) -> f64 {
        self.lambda * (self.sizes[first] as f64).sqrt()
    }

    /// Σ vⱼ²/Hⱼⱼ over a group, for its subgradient v of least size.
    pub(crate) fn decrement(
        &self,
        group: Range<usize>,
        slopes: &[f64],
        gradient: &[f64],
        curvatures: &[f64],
    ) -> f64 {
        let threshold = self.threshold(group.start);
        let length = norm(&slopes[group.clone()]);
        let excess = (1.0 - threshold / norm(&gradient[group.clone()])).max(0.0);
        let violation = |j: usize| {
            if length > 0.0 {
                gradient[j] + threshold * slopes[j] / length
            } else {
                excess * gradient[j]
            }
        };
        group.filter(|&j| curvatures[j] > 0.0).map(|j| violation(j).powi(2) / curvatures[j]).sum()
    }
}

impl Penalty for GroupPenalty {
    fn group_size(&self, first: usize) -> usize {
        self.sizes[first]
    }

    fn value(&self, first: usize, slopes: &[f64]) -> f64 {
        self.threshold(first) * norm(slopes)
    }

    fn prox(&self, first: usize, slopes: &mut [f64], step: f64) {
        let kept = (1.0 - step * self.threshold(first) / norm(slopes)).max(0.0);
        slopes.iter_mut().for_each(|slope| *slope *= kept);
    }
}

/// Replaces c with the b that minimises bᵀHb/2 − cᵀb + threshold·‖b‖ (Qin, Scheinberg and Goldfarb, 2013).
///
/// Along H's eigenvectors, bₖ = cₖ·‖b‖/(eₖ·‖b‖ + threshold), which gives one equation for ‖b‖.
pub(crate) fn minimise_group(hessian: &SymmetricEigen, threshold: f64, c: &mut [f64]) {
    let SymmetricEigen { values, vectors } = hessian;
    let values = &values[..values.partition_point(|&value| value > FLAT * values[0])];
    let rotated = Vec::from_iter((0..values.len()).map(|k| dot(vectors.col_as_slice(k), c)));
    let excess = norm(&rotated) - threshold;
    c.fill(0.0);
    if excess <= 0.0 {
        return;
    }
    // ‖b‖ lies between what the largest and the smallest eigenvalue would give, were all like it.
    let shortest = excess / values[0];
    let per_length =
        |k: usize, stretch: f64| rotated[k] / (values[k] * shortest * stretch + threshold);
    let mismatch = |stretch: f64| {
        let squares: f64 = (0..values.len()).map(|k| per_length(k, stretch).powi(2)).sum();
        Some(squares.sqrt().recip() - 1.0).filter(|value| value.abs() > SOLVED).unwrap_or(0.0)
    };
    let longest = values[0] / values[values.len() - 1];
    let stretch = match (mismatch(1.0), mismatch(longest)) {
        (0.0.., _) => 1.0,
        (_, ..=0.0) => longest,
        (low, high) => find_root(mismatch, (1.0, low), (longest, high)),
    };
    for k in 0..values.len() {
        add_scaled(c, shortest * stretch * per_length(k, stretch), vectors.col_as_slice(k));
    }
}
