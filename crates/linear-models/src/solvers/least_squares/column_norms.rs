//! The size of each column, and of the rounding in it.

use statlearn_linalg_utils::ColumnSummary;

use super::problem::LeastSquares;

/// The roundings that a factorisation adds to an entry.
const ROUNDINGS: f64 = 32.0;

#[derive(Debug, Clone)]
pub(super) struct ColumnNorms {
    pub has_intercept: bool,
    pub total_weight: f64,
    /// The means, or zeros without an intercept.
    pub center: Vec<f64>,
    /// The norm of each column about its center, the penalty included.
    pub norms: Vec<f64>,
    /// The norm of the rounding error that each column may hold.
    pub noise: Vec<f64>,
    /// The relative rounding error of the entries.
    pub precision: f64,
}

impl ColumnNorms {
    pub(super) fn new(problem: &LeastSquares, summary: &ColumnSummary) -> Self {
        let ColumnSummary { total_weight, precision, .. } = *summary;
        let mut norms = Vec::with_capacity(summary.means.len());
        let mut noise = Vec::with_capacity(summary.means.len());
        for (mean, &deviation) in summary.means.iter().zip(&summary.deviations) {
            let spread = if problem.intercept { deviation } else { mean.hypot(deviation) };
            norms.push((total_weight * spread * spread + problem.ridge).sqrt());
            let entry_error = 0.5 * precision * (mean.abs() + deviation);
            noise.push(total_weight.sqrt() * (entry_error + ROUNDINGS * f64::EPSILON * spread));
        }
        let center = if problem.intercept { summary.means.clone() } else { vec![0.0; norms.len()] };
        Self { has_intercept: problem.intercept, total_weight, center, norms, noise, precision }
    }

    /// The root mean square of each column about its center.
    pub(super) fn spreads(&self) -> Vec<f64> {
        self.norms.iter().map(|norm| norm / self.total_weight.sqrt()).collect()
    }

    pub(super) fn varying(&self) -> Vec<usize> {
        (0..self.norms.len()).filter(|&j| self.norms[j] > 0.0).collect()
    }

    /// The rounding error in column j minus a combination of the `kept` ones.
    pub(super) fn noise_in(&self, j: usize, kept: &[usize], combination: &[f64]) -> f64 {
        let others =
            kept.iter().zip(combination).map(|(&k, factor)| (factor * self.noise[k]).powi(2));
        (self.noise[j].powi(2) + others.sum::<f64>()).sqrt()
    }
}
