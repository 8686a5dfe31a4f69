//! The steps under Kullback-Leibler loss: the multiplicative updates of Lee and Seung (2001).
//!
//! Only the entries of X that are not 0 are read. A factor has a column for each row or column of X,
//! which is padded with zeros to whole vectors.

use statlearn_compute::set_product;
use statlearn_compute::simd::padded;
use statlearn_compute::slices::{add_scaled, dot, ln_in_place};
use statlearn_core::faer::Mat;
use statlearn_core::{Axis, Compressed, Features, Result};

use super::alternation::Updates;
use super::fast::multiplicative_step;
use super::nnls::Nnls;

/// Σ wᵢ·(x·ln(x/μ) − x + μ), over the entries x of X and μ of W·H, in units of the mean row sum.
pub(super) struct Divergence<'a> {
    rows: Compressed,
    columns: Compressed,
    weights: &'a [f64],
    k: usize,
    /// The weighted sum of X.
    total: f64,
    pub unit: f64,
}

impl<'a> Divergence<'a> {
    pub fn new(x: Features<'_>, weights: &'a [f64], k: usize) -> Result<Self> {
        let mut rows = Compressed::new(x, Axis::Rows)?;
        let total: f64 = weights.iter().sum();
        let weighted_sum = |row: usize| weights[row] * rows.line(row).1.iter().sum::<f64>();
        let unit = (0..weights.len()).map(weighted_sum).sum::<f64>() / total;
        rows.map_stored(|_, _, value| value / unit);
        let columns = Compressed::new(&rows, Axis::Columns)?;
        Ok(Self { rows, columns, weights, k, total, unit })
    }

    /// A factor with a column for each component, times `scale`, in this loss's layout.
    pub fn arrange(factor: &Mat<f64>, scale: f64) -> Mat<f64> {
        let (length, k) = factor.shape();
        let entry = |j, i| if j < k { scale * factor[(i, j)] } else { 0.0 };
        Mat::from_fn(padded::<f64>(k), length, entry)
    }

    /// Hᵀ, from this layout. A column of X that is all 0 has no part in any component.
    pub fn components(&self, h: &Mat<f64>) -> Mat<f64> {
        let is_seen =
            |j| self.columns.line(j).0.iter().any(|&row| self.weights[row as usize] > 0.0);
        let seen: Vec<bool> = (0..h.ncols()).map(is_seen).collect();
        Mat::from_fn(
            h.ncols(),
            self.k,
            |j, component| if seen[j] { h[(component, j)] } else { 0.0 },
        )
    }
}

/// The weighted sum of a factor's columns.
fn totals(factor: &Mat<f64>, weight: impl Fn(usize) -> f64) -> Vec<f64> {
    let mut totals = vec![0.0; factor.nrows()];
    (0..factor.ncols()).for_each(|i| add_scaled(&mut totals, weight(i), factor.col_as_slice(i)));
    totals
}

impl Updates for Divergence<'_> {
    fn update_w(&self, w: &mut Mat<f64>, h: &Mat<f64>) -> Result<()> {
        multiplicative_step(w, &self.rows, h, &totals(h, |_| 1.0)[..self.k], None);
        Ok(())
    }

    fn update_h(&self, w: &Mat<f64>, h: &mut Mat<f64>) -> Result<f64> {
        let of_w = totals(w, |row| self.weights[row]);
        let total_fit = dot(&of_w, &totals(h, |_| 1.0));
        let logs = multiplicative_step(h, &self.columns, w, &of_w[..self.k], Some(self.weights));
        Ok(logs - self.total + total_fit)
    }

    /// Only rises are extrapolated (Hien, Leplat and Gillis, 2025), so entries stay above 0.
    #[inline]
    fn extrapolate(value: f64, step: f64) -> f64 {
        value + step.max(0.0)
    }

    fn magnitude(&self) -> f64 {
        self.total
    }
}

/// The best W for the rows of `x`, one row after another. `h` has a column for each component, which
/// sums to 1 or is 0.
pub(super) fn best_scores(x: Features<'_>, h: &Mat<f64>) -> Result<Vec<f64>> {
    let k = h.ncols();
    let rows = Compressed::new(x, Axis::Rows)?;
    let work = k * k * (k + rows.n_stored() / x.n_rows().max(1));
    Nnls::for_each_row(x.n_rows(), k, work, |nnls, row, scores| {
        let (columns, values) = rows.line(row);
        // No W explains a count in a column that no component has.
        let is_explained = |&entry: &usize| h.row(columns[entry] as usize).sum() > 0.0;
        let entries: Vec<usize> = (0..columns.len()).filter(is_explained).collect();
        let total: f64 = entries.iter().map(|&entry| values[entry]).sum();
        if total > 0.0 {
            let problem = MixingProblem {
                shares: entries.iter().map(|&entry| values[entry] / total).collect(),
                profiles: Mat::from_fn(entries.len(), k, |i, j| {
                    h[(columns[entries[i]] as usize, j)]
                }),
            };
            problem.solve(nnls, scores);
            scores.iter_mut().for_each(|score| *score *= total);
        }
    })
}

/// Minimises Σ wⱼ − Σ sᵢ·ln(P·w)ᵢ over w ≥ 0, for shares s that sum to 1. So does the best w.
struct MixingProblem {
    shares: Vec<f64>,
    profiles: Mat<f64>,
}

impl MixingProblem {
    /// Multiplicative steps are cheap, and bring Newton's method near.
    const MULTIPLICATIVE_STEPS: usize = 8;
    /// Newton's method converges quadratically, so after a step this short, w has all its digits.
    const LAST_STEP: f64 = 1e-8;
    const MOST_NEWTON_STEPS: usize = 100;
    /// No step takes a fitted value below this share of itself. Far below, the logarithm's quadratic
    /// model fails, and each step could only double the value again.
    const LEAST_SHARE_KEPT: f64 = 0.1;
    const MOST_HALVINGS: usize = 50;
    const ROUNDING: f64 = 1e-14;

    fn fitted(&self, w: &[f64]) -> Vec<f64> {
        let mut fitted = vec![0.0; self.shares.len()];
        for (j, &weight) in w.iter().enumerate().filter(|(_, weight)| **weight > 0.0) {
            add_scaled(&mut fitted, weight, self.profiles.col_as_slice(j));
        }
        fitted
    }

    /// One minus the gradient.
    fn gains(&self, fitted: &[f64]) -> Vec<f64> {
        let ratios: Vec<f64> = self.shares.iter().zip(fitted).map(|(s, fit)| s / fit).collect();
        (0..self.profiles.ncols()).map(|j| dot(&ratios, self.profiles.col_as_slice(j))).collect()
    }

    /// Newton's method under the bounds: each step is a non-negative least-squares problem.
    fn solve(&self, nnls: &mut Nnls, w: &mut [f64]) {
        let k = w.len();
        w.fill(1.0 / k as f64);
        for _ in 0..Self::MULTIPLICATIVE_STEPS {
            let gains = self.gains(&self.fitted(w));
            w.iter_mut().zip(gains).for_each(|(weight, gain)| *weight *= gain);
        }
        let mut scaled = self.profiles.clone();
        let mut hessian = Mat::zeros(k, k);
        for _ in 0..Self::MOST_NEWTON_STEPS {
            let fitted = self.fitted(w);
            let gains = self.gains(&fitted);
            let roots: Vec<f64> =
                self.shares.iter().zip(&fitted).map(|(s, fit)| s.sqrt() / fit).collect();
            for j in 0..k {
                let entries = self.profiles.col_as_slice(j).iter().zip(&roots);
                scaled
                    .col_as_slice_mut(j)
                    .iter_mut()
                    .zip(entries)
                    .for_each(|(to, (p, root))| *to = p * root);
            }
            set_product(hessian.as_mut(), scaled.transpose(), scaled.as_ref());
            // The Hessian times w is the gains.
            let mut target = w.to_vec();
            nnls.solve(&hessian, |j| 2.0 * gains[j] - 1.0, &mut target);
            if self.step_towards(&target, &fitted, w) < Self::LAST_STEP {
                return;
            }
        }
    }

    /// Halves the step until the objective does not rise. Returns the largest change.
    fn step_towards(&self, target: &[f64], fitted: &[f64], w: &mut [f64]) -> f64 {
        let mut trial = target.to_vec();
        for _ in 0..Self::MOST_HALVINGS {
            let mut ratios = self.fitted(&trial);
            ratios.iter_mut().zip(fitted).for_each(|(ratio, before)| *ratio /= before);
            if ratios.iter().all(|&ratio| ratio >= Self::LEAST_SHARE_KEPT) {
                ln_in_place(&mut ratios);
                let changes = trial.iter().zip(&*w).map(|(new, old)| new - old);
                if changes.clone().sum::<f64>() - dot(&self.shares, &ratios) <= Self::ROUNDING {
                    let largest = changes.map(f64::abs).fold(0.0, f64::max);
                    w.copy_from_slice(&trial);
                    return largest;
                }
            }
            trial.iter_mut().zip(&*w).for_each(|(new, old)| *new = new.midpoint(*old));
        }
        0.0
    }
}
