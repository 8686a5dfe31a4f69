//! The group lasso's penalty (Yuan and Lin, 2006), and the exact minimum in one group.

use std::ops::Range;

use statlearn_compute::slices::{add_scaled, dot};
use statlearn_core::Result;
use statlearn_core::faer::{Mat, MatRef};
use statlearn_linalg_utils::{Svd, SymmetricEigen, find_root};

use super::penalty::Penalty;

/// An eigenvalue of a group's correlations under this is 0, but for rounding.
const FLAT: f64 = 1e-13;
/// Where a group's curvatures differ by more than this factor, a plain eigensolver loses the small ones.
const GRADED: f64 = 1e2;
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

/// The eigenvalues of a group's Hessian that are not 0, with their vectors, whatever its columns' units.
pub(crate) fn spectrum(hessian: MatRef<'_, f64>) -> Result<SymmetricEigen> {
    let k = hessian.ncols();
    let scales = Vec::from_iter((0..k).map(|j| hessian[(j, j)].sqrt()));
    let largest = scales.iter().copied().fold(0.0, f64::max);
    let without_flat = |mut eigen: SymmetricEigen| {
        eigen
            .values
            .truncate(eigen.values.partition_point(|&value| value > FLAT * eigen.values[0]));
        eigen
    };
    if scales.iter().all(|&scale| scale == 0.0 || GRADED * scale * scale >= largest * largest) {
        return SymmetricEigen::new(hessian).map(without_flat);
    }
    let per_scale = |j: usize| if scales[j] > 0.0 { scales[j].recip() } else { 0.0 };
    let correlations = Mat::from_fn(k, k, |i, j| hessian[(i, j)] * per_scale(i) * per_scale(j));
    let SymmetricEigen { values, vectors } =
        without_flat(SymmetricEigen::new(correlations.as_ref())?);
    let root = Mat::from_fn(k, k, |i, j| {
        values.get(i).map_or(0.0, |value| value.sqrt() * vectors[(j, i)] * scales[j])
    });
    let svd = Svd::graded(root.as_ref())?;
    let squares = svd.values.iter().take(values.len()).map(|value| value * value);
    Ok(SymmetricEigen {
        values: squares.filter(|&value| value > 0.0).collect(),
        vectors: svd.right,
    })
}

/// Replaces c with the b that minimises bᵀHb/2 − cᵀb + threshold·‖b‖ (Qin, Scheinberg and Goldfarb, 2013).
///
/// Along H's eigenvectors, bₖ = cₖ·‖b‖/(eₖ·‖b‖ + threshold), which gives one equation for ‖b‖.
pub(crate) fn minimise_group(hessian: &SymmetricEigen, threshold: f64, c: &mut [f64]) {
    let SymmetricEigen { values, vectors } = hessian;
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
    let mismatch = |log_stretch: f64| {
        let stretch = log_stretch.exp();
        let squares: f64 = (0..values.len()).map(|k| per_length(k, stretch).powi(2)).sum();
        Some(-squares.ln()).filter(|value| value.abs() > SOLVED).unwrap_or(0.0)
    };
    let longest = (values[0] / values[values.len() - 1]).ln();
    let log_stretch = match (mismatch(0.0), mismatch(longest)) {
        (0.0.., _) => 0.0,
        (_, ..=0.0) => longest,
        (low, high) => find_root(mismatch, (0.0, low), (longest, high)),
    };
    let stretch = log_stretch.exp();
    for k in 0..values.len() {
        add_scaled(c, shortest * stretch * per_length(k, stretch), vectors.col_as_slice(k));
    }
}
