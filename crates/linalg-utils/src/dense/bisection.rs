//! A few eigenpairs of a symmetric matrix, without the others: bisection and inverse iteration on
//! its tridiagonal form.

use faer::dyn_stack::{MemBuffer, MemStack};
use faer::linalg::evd::tridiag::{tridiag_in_place, tridiag_in_place_scratch};
use faer::linalg::householder::{
    apply_block_householder_sequence_on_the_left_in_place_scratch as reflection_scratch,
    apply_block_householder_sequence_on_the_left_in_place_with_conj as reflect,
};
use faer::{Conj, Mat, MatRef, Par};
use statlearn_compute::dispatch;
use statlearn_compute::simd::{Simd, Vector, padded};
use statlearn_compute::slices::{add_scaled_in, dot_in};

/// The reflections that are applied together.
const BLOCK: usize = 8;
/// The largest residual that is accepted, relative to the matrix's norm.
const RESIDUAL: f64 = 16.0 * f64::EPSILON;
/// Bisection ends at this half-width, relative to the norm: well inside the rounding of the count.
const LEAST_HALF_WIDTH: f64 = f64::EPSILON / 16.0;
/// After a pivot of 0 comes one of −∞, but only if the squared link is not 0 too.
const LEAST_SQUARED_LINK: f64 = 1e-100;
/// From an accurate eigenvalue, two iterations are enough, but in a cluster.
const MOST_ITERATIONS: usize = 6;
/// Orthogonalising that keeps less of a vector's squared length leaves its own rounding behind.
const LEAST_KEPT: f64 = 0.01;

/// The `count` largest eigenvalues, and their vectors, of a matrix whose largest entry is near 1. It is
/// `None` if a vector misses full accuracy, as can happen in a tight cluster of eigenvalues.
pub(super) fn leading(matrix: MatRef<'_, f64>, count: usize) -> Option<(Vec<f64>, Mat<f64>)> {
    let n = matrix.nrows();
    let mut reduced = matrix.to_owned();
    let mut factors = Mat::zeros(BLOCK, n - 1);
    let scratch = tridiag_in_place_scratch::<f64>(n, Par::Seq, Default::default());
    let mut memory = MemBuffer::new(scratch.or(reflection_scratch::<f64>(n - 1, BLOCK, count)));
    let stack = MemStack::new(&mut memory);
    tridiag_in_place(reduced.as_mut(), factors.as_mut(), Par::Seq, stack, Default::default());
    let tridiagonal = Tridiagonal::of(reduced.as_ref());
    let values = dispatch!(|simd| tridiagonal.largest_values(simd, count));
    let mut vectors = Mat::zeros(n, count);
    for (k, &value) in values.iter().enumerate() {
        let vector = dispatch!(|simd| tridiagonal.vector(simd, value, &vectors, k))?;
        vectors.col_as_slice_mut(k).copy_from_slice(&vector);
    }
    let basis = reduced.submatrix(1, 0, n - 1, n - 1);
    let target = vectors.subrows_mut(1, n - 1);
    reflect(basis, factors.as_ref(), Conj::No, target, Par::Seq, stack);
    vectors.is_all_finite().then_some((values, vectors))
}

struct Tridiagonal {
    diagonal: Vec<f64>,
    /// Entry i links rows i − 1 and i, so the first and the last are 0.
    links: Vec<f64>,
    /// No eigenvalue is larger in size.
    norm: f64,
}

/// One step of Gaussian elimination with row exchanges, and the row of U that it leaves.
#[derive(Clone, Copy)]
struct Pivot {
    is_exchanged: bool,
    multiplier: f64,
    inverse: f64,
    after: [f64; 2],
}

impl Tridiagonal {
    fn of(matrix: MatRef<'_, f64>) -> Self {
        let n = matrix.nrows();
        let diagonal: Vec<f64> = (0..n).map(|i| matrix[(i, i)]).collect();
        let links: Vec<f64> =
            (0..=n).map(|i| if i % n == 0 { 0.0 } else { matrix[(i, i - 1)] }).collect();
        let sums = (0..n).map(|i| links[i].abs() + diagonal[i].abs() + links[i + 1].abs());
        Self { norm: sums.fold(0.0, f64::max), diagonal, links }
    }

    /// Each lane halves its own interval. The negative pivots of T − xI count the eigenvalues under x.
    #[inline(always)]
    fn largest_values<S: Simd>(&self, simd: S, count: usize) -> Vec<f64> {
        let n = self.diagonal.len();
        let lanes = Vector::<S, f64>::LANES;
        let length = padded::<f64>(count);
        let mut middles = vec![0.0; length];
        let mut pivots = vec![0.0; length];
        let mut below = vec![0.0; length];
        let zero = Vector::zero(simd);
        let mut half_width = self.norm;
        while half_width > LEAST_HALF_WIDTH * self.norm {
            pivots.fill(1.0);
            below.fill(0.0);
            for (&entry, link) in self.diagonal.iter().zip(&self.links) {
                let square = zero.constant((link * link).max(LEAST_SQUARED_LINK));
                for at in (0..length).step_by(lanes) {
                    let shifted = zero.constant(entry) - Vector::load(simd, &middles[at..]);
                    let pivot = shifted - square / Vector::load(simd, &pivots[at..]);
                    pivot.store(&mut pivots[at..]);
                    pivot.lt(zero).select(zero.constant(1.0), zero).add_to(&mut below[at..]);
                }
            }
            half_width /= 2.0;
            for k in 0..count {
                middles[k] += if below[k] < (n - k) as f64 { half_width } else { -half_width };
            }
        }
        middles.truncate(count);
        middles.sort_by(|a, b| b.total_cmp(a));
        middles
    }

    /// The factors of T − shift·I, with no pivot under rounding.
    fn eliminate(&self, shift: f64) -> Vec<Pivot> {
        let n = self.diagonal.len();
        let least = f64::EPSILON * self.norm;
        let mut row = [self.diagonal[0] - shift, self.links[1], 0.0];
        let step = |i: usize| {
            let next = if i + 1 < n {
                [self.links[i + 1], self.diagonal[i + 1] - shift, self.links[i + 2]]
            } else {
                [0.0; 3]
            };
            let is_exchanged = next[0].abs() > row[0].abs().max(least);
            let (upper, lower) = if is_exchanged { (next, row) } else { (row, next) };
            let inverse = upper[0].abs().max(least).copysign(upper[0]).recip();
            let multiplier = lower[0] * inverse;
            row = [lower[1] - multiplier * upper[1], lower[2] - multiplier * upper[2], 0.0];
            Pivot { is_exchanged, multiplier, inverse, after: [upper[1], upper[2]] }
        };
        (0..n).map(step).collect()
    }

    /// A unit eigenvector for `value` that is orthogonal to the first `n_found` columns of `found`.
    #[inline(always)]
    fn vector<S: Simd>(
        &self,
        simd: S,
        value: f64,
        found: &Mat<f64>,
        n_found: usize,
    ) -> Option<Vec<f64>> {
        let n = self.diagonal.len();
        let pivots = self.eliminate(value);
        // Any start serves that has no pattern in common with the matrix.
        let scrambled = |i: usize| {
            ((i + n * n_found + 1) as u64).pow(2).wrapping_mul(0x9e37_79b9_7f4a_7c15) as i64 as f64
        };
        let mut vector: Vec<f64> = (0..n).map(scrambled).collect();
        for round in 0..MOST_ITERATIONS {
            solve(&pivots, &mut vector);
            let before = dot_in(simd, &vector, &vector);
            for k in 0..n_found {
                let part = dot_in(simd, found.col_as_slice(k), &vector);
                add_scaled_in(simd, &mut vector, -part, found.col_as_slice(k));
            }
            let after = dot_in(simd, &vector, &vector);
            let scale = after.sqrt().recip();
            vector.iter_mut().for_each(|entry| *entry *= scale);
            if round > 0
                && after >= LEAST_KEPT * before
                && self.residual(value, &vector) <= RESIDUAL * self.norm
            {
                return Some(vector);
            }
        }
        None
    }

    fn residual(&self, value: f64, vector: &[f64]) -> f64 {
        let last = vector.len() - 1;
        let entry = |i: usize| {
            self.links[i] * vector[i.saturating_sub(1)]
                + (self.diagonal[i] - value) * vector[i]
                + self.links[i + 1] * vector[last.min(i + 1)]
        };
        (0..=last).map(|i| entry(i).powi(2)).sum::<f64>().sqrt()
    }
}

fn solve(pivots: &[Pivot], b: &mut [f64]) {
    let mut carried = b[0];
    for (i, pivot) in pivots.iter().enumerate() {
        let next = b.get(i + 1).copied().unwrap_or(0.0);
        let (upper, lower) = if pivot.is_exchanged { (next, carried) } else { (carried, next) };
        b[i] = upper;
        carried = lower - pivot.multiplier * upper;
    }
    let mut later = [0.0; 2];
    for (entry, pivot) in b.iter_mut().zip(pivots).rev() {
        *entry = (*entry - pivot.after[1] * later[1] - pivot.after[0] * later[0]) * pivot.inverse;
        later = [*entry, later[0]];
    }
}
