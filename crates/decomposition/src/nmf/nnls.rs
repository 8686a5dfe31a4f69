//! Non-negative least squares by the active set of Lawson and Hanson (1974), from a Gram matrix.

use statlearn_compute::parallel;
use statlearn_compute::slices::dot;
use statlearn_core::faer::Mat;
use statlearn_core::{Result, try_zeros};
use statlearn_linalg_utils::UpdatableCholesky;

/// Each diagonal entry grows by this share, so that dependent components leave a factor. The growth
/// pulls towards the start, and so does not bias a solution that is found again.
const DAMPING: f64 = 1e-13;
/// A variable enters if its slope is above this share of the terms that the slope is a difference of.
const ROUNDING: f64 = 1e-14;
/// Each variable enters about once; this many times means that rounding has made a cycle.
const MOST_ENTRIES_EACH: usize = 4;

/// The memory of a solver.
#[derive(Default)]
pub(super) struct Nnls {
    /// The variables that are above 0, and the factor of their Gram matrix.
    passive: Vec<usize>,
    factor: UpdatableCholesky,
    values: Vec<f64>,
}

impl Nnls {
    /// `k` numbers for each row, one row after another. `solve` writes those of one, over zeros, in
    /// about `work` multiply-adds.
    pub fn for_each_row(
        n_rows: usize,
        k: usize,
        work: usize,
        solve: impl Fn(&mut Self, usize, &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        let mut all = try_zeros("the scores", n_rows, k)?;
        parallel::for_each_chunk(&mut all, k * parallel::block_length(work), |start, rows| {
            let mut nnls = Self::default();
            (start / k..)
                .zip(rows.chunks_exact_mut(k))
                .for_each(|(row, w)| solve(&mut nnls, row, w));
        });
        Ok(all)
    }

    /// Minimises ½wᵀGw − bᵀw over w ≥ 0, from a feasible `w`.
    pub fn solve(&mut self, gram: &Mat<f64>, b: impl Fn(usize) -> f64, w: &mut [f64]) {
        let k = w.len();
        self.passive.clear();
        self.factor.clear();
        for j in 0..k {
            if w[j] > 0.0 && !self.enter(gram, j) {
                w[j] = 0.0;
            }
        }
        for _ in 0..MOST_ENTRIES_EACH * k {
            self.descend(gram, &b, w);
            let excess = |j: usize| {
                let fitted = dot(gram.col_as_slice(j), w);
                (j, b(j) - fitted - ROUNDING * fitted.abs())
            };
            let at_bound = (0..k).filter(|&j| w[j] == 0.0 && gram[(j, j)] > 0.0).map(excess);
            match at_bound.max_by(|a, b| a.1.total_cmp(&b.1)) {
                Some((j, excess)) if excess > 0.0 && self.enter(gram, j) => {}
                _ => return,
            }
        }
    }

    fn enter(&mut self, gram: &Mat<f64>, j: usize) -> bool {
        self.values.clear();
        self.values.extend(self.passive.iter().map(|&i| gram[(i, j)]));
        let has_entered = self.factor.push(&self.values, (1.0 + DAMPING) * gram[(j, j)]);
        if has_entered {
            self.passive.push(j);
        }
        has_entered
    }

    /// Moves to the least-squares solution on the passive variables. Any that reaches 0 on the way leaves.
    fn descend(&mut self, gram: &Mat<f64>, b: &impl Fn(usize) -> f64, w: &mut [f64]) {
        while !self.passive.is_empty() {
            let steps = &mut self.values;
            steps.clear();
            steps.extend(self.passive.iter().map(|&j| b(j) - dot(gram.col_as_slice(j), w)));
            self.factor.solve(steps);
            let mut length = 1.0;
            let mut blocking = None;
            for (place, (&j, &step)) in self.passive.iter().zip(&*steps).enumerate() {
                if w[j] + length * step <= 0.0 {
                    length = if step < 0.0 { -w[j] / step } else { length };
                    blocking = Some(place);
                }
            }
            for (&j, step) in self.passive.iter().zip(&*steps) {
                w[j] = (w[j] + length * step).max(0.0);
            }
            let Some(place) = blocking else { return };
            w[self.passive.remove(place)] = 0.0;
            self.factor.remove(place);
        }
    }
}

#[cfg(test)]
mod tests {
    use statlearn_core::faer::mat;

    use super::*;

    #[test]
    fn variables_enter_and_leave_whatever_the_start() {
        // Without bounds the solution is (3, −2, 2). With them, the second is 0.
        let gram = mat![[2.0, 1.0, 0.0], [1.0, 2.0, 1.0], [0.0, 1.0, 2.0]];
        for mut w in [[0.0; 3], [0.0, 5.0, 0.0], [1.0; 3]] {
            Nnls::default().solve(&gram, |j| [4.0, 1.0, 2.0][j], &mut w);
            assert!(
                (w[0] - 2.0).abs() < 1e-12 && w[1] == 0.0 && (w[2] - 1.0).abs() < 1e-12,
                "{w:?}"
            );
        }
    }
}
