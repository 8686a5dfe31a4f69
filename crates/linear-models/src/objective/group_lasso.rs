//! The group lasso's penalty (Yuan and Lin, 2006), and the exact minimum in one group.

use std::ops::Range;

use statlearn_core::Result;
use statlearn_core::faer::{Mat, MatRef};
use statlearn_linalg_utils::{Svd, SymmetricEigen};

use super::penalty::Penalty;

/// An eigenvalue of a group's correlations under this is 0, but for rounding.
const FLAT: f64 = 1e-13;
/// Where a group's curvatures differ by more than this factor, a plain eigensolver loses the small ones.
const GRADED: f64 = 1e2;
/// Newton's method for a group's length has converged after a relative step under this, whose square
/// is rounding. Only eigenvalues that lie far apart make it take more than a few.
const LAST_STEP: f64 = 1e-8;
const MOST_STEPS: usize = 500;

/// Groups are mostly too short for a vector kernel.
fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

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

    /// The same groups under another λ.
    pub(crate) fn at(&self, lambda: f64) -> Self {
        Self { sizes: self.sizes.clone(), lambda }
    }

    /// What multiplies the norm of the group that starts at this column.
    pub(crate) fn threshold(&self, first: usize) -> f64 {
        self.lambda * (self.sizes[first] as f64).sqrt()
    }

    /// Σ vⱼ²/Hⱼⱼ over a group, for its subgradient v of least size. Across nonzero slopes, though not
    /// along them, the penalty adds its own curvature to the loss's.
    pub(crate) fn decrement(
        &self,
        group: Range<usize>,
        slopes: &[f64],
        gradient: &[f64],
        curvatures: &[f64],
    ) -> f64 {
        let threshold = self.threshold(group.start);
        let length = norm(&slopes[group.clone()]);
        let counted = group.clone().filter(|&j| curvatures[j] > 0.0);
        if length == 0.0 {
            let excess = (1.0 - threshold / norm(&gradient[group])).max(0.0);
            return counted.map(|j| (excess * gradient[j]).powi(2) / curvatures[j]).sum();
        }
        let direction = |j: usize| slopes[j] / length;
        let along: f64 = group.map(|j| gradient[j] * direction(j)).sum();
        let of_column = |j: usize| {
            let across = gradient[j] - along * direction(j);
            ((along + threshold) * direction(j)).powi(2) / curvatures[j]
                + across.powi(2) / (curvatures[j] + threshold / length)
        };
        counted.map(of_column).sum()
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
fn spectrum(hessian: MatRef<'_, f64>) -> Result<SymmetricEigen> {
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

/// One group's block H of a Hessian.
pub(crate) struct GroupHessian {
    matrix: Mat<f64>,
    spectrum: SymmetricEigen,
}

impl GroupHessian {
    pub(crate) fn new(matrix: Mat<f64>) -> Result<Self> {
        Ok(Self { spectrum: spectrum(matrix.as_ref())?, matrix })
    }

    /// One entry of H·b.
    pub(crate) fn row_times(&self, row: usize, b: &[f64]) -> f64 {
        dot(self.matrix.col_as_slice(row), b)
    }

    /// Replaces c with the b that minimises bᵀHb/2 − cᵀb + threshold·‖b‖ (Qin, Scheinberg and Goldfarb,
    /// 2013), from a `guess`.
    ///
    /// Along H's eigenvectors, bₖ = cₖ·‖b‖/(eₖ·‖b‖ + threshold), which gives one equation for ‖b‖.
    pub(crate) fn minimise(
        &self,
        threshold: f64,
        guess: &[f64],
        c: &mut [f64],
        rotated: &mut Vec<f64>,
    ) {
        let SymmetricEigen { values, vectors } = &self.spectrum;
        rotated.clear();
        if norm(c) > threshold {
            rotated.extend((0..values.len()).map(|k| dot(vectors.col_as_slice(k), c)));
        }
        c.fill(0.0);
        let excess = norm(rotated) - threshold;
        if excess <= 0.0 {
            return;
        }
        // ‖b‖ is at least what the largest eigenvalue would give, were all like it.
        let shortest = excess / values[0];
        let length = solve_for_length(values, rotated, threshold, shortest, norm(guess));
        for (k, (value, rotated)) in values.iter().zip(&*rotated).enumerate() {
            let along = rotated / (value * length + threshold) * length;
            c.iter_mut().zip(vectors.col_as_slice(k)).for_each(|(b, entry)| *b += along * entry);
        }
    }
}

/// The t at which φ = Σ (cₖ/(eₖ·t + threshold))² is 1.
///
/// 1/√φ is concave and nearly linear in t, so after its first step Newton's method rises to the root
/// (Moré and Sorensen, 1983).
fn solve_for_length(values: &[f64], c: &[f64], threshold: f64, shortest: f64, guess: f64) -> f64 {
    let mut length = guess.max(shortest);
    for _ in 0..MOST_STEPS {
        let mut phi = 0.0;
        // −t·φ′/2.
        let mut fall = 0.0;
        for (value, c) in values.iter().zip(c) {
            let per_divisor = (value * length + threshold).recip();
            let square = (c * per_divisor).powi(2);
            phi += square;
            fall += square * (value * length * per_divisor);
        }
        let last = length;
        length = (last + last * (phi.sqrt() - 1.0) * phi / fall).max(shortest);
        if (length - last).abs() <= LAST_STEP * last {
            break;
        }
    }
    length
}
