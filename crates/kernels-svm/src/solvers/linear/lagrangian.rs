//! The augmented Lagrangian of the hinge loss (Rockafellar, 1976).
//!
//! Given a multiplier u and a width h, a row with margin m costs the greatest α(1 − m) − ½h(α − u)² over
//! 0 ≤ α ≤ 1. That is at α = clamp(u + (1 − m)/h, 0, 1). So the cost is the hinge with its corner rounded:
//! it is quadratic on a *band* of margins of width h, and only rows in the band add to the Hessian.
//!
//! The squared hinge already has this form, with u = 0, h = ½ and no upper bound.

use statlearn_compute::parallel;
use statlearn_core::faer::Mat;

use super::loss::Loss;
use super::problem::{Problem, Sums};
use crate::fast::linear_costs::ROW_TERM_COST;

/// At w = 0, this width puts every row in the band, so the first Newton step is least squares.
const FIRST_WIDTH: f64 = 2.0;

#[derive(Clone)]
pub(crate) struct Lagrangian {
    pub loss: Loss,
    /// h.
    pub width: f64,
    /// u for each row.
    pub multipliers: Vec<f64>,
}

/// All that one pass over the rows tells of a plane.
#[derive(Clone)]
pub(crate) struct Evaluation {
    pub sums: Sums,
    /// Σ C·[`Lagrangian::smoothed_loss`].
    pub smoothed_loss: f64,
    /// Its Hessian, if any row is in the band.
    pub hessian: Option<Mat<f64>>,
}

impl Evaluation {
    pub fn zeros(plane_length: usize) -> Self {
        Self { sums: Sums::zeros(plane_length), smoothed_loss: 0.0, hessian: None }
    }
}

/// How far the multipliers u are from those that the margins now give, α.
#[derive(Clone, Copy)]
pub(crate) struct MultiplierError {
    /// The part of the duality gap that only new multipliers can close: Σ C·(hinge − α(1 − m)).
    pub gap: f64,
    /// Σ C·h·(α − u)².
    pub change: f64,
}

impl Lagrangian {
    pub fn new(loss: Loss, n_rows: usize) -> Self {
        let width = if loss.is_smooth() { loss.diagonal() } else { FIRST_WIDTH };
        Self { loss, width, multipliers: vec![0.0; n_rows] }
    }

    /// u + (1 − m)/h.
    #[inline(always)]
    pub fn unclamped_alpha(&self, row: usize, margin: f64) -> f64 {
        self.multipliers[row] + (1.0 - margin) / self.width
    }

    #[inline(always)]
    pub fn alpha(&self, row: usize, margin: f64) -> f64 {
        self.unclamped_alpha(row, margin).clamp(0.0, self.loss.upper_bound())
    }

    #[inline(always)]
    pub fn is_in_band(&self, alpha: f64) -> bool {
        alpha > 0.0 && alpha < self.loss.upper_bound()
    }

    #[inline(always)]
    pub fn smoothed_loss(&self, row: usize, margin: f64, alpha: f64) -> f64 {
        let change = alpha - self.multipliers[row];
        alpha * (1.0 - margin) - self.width * change * change / 2.0
    }

    pub fn multiplier_error(&self, problem: &Problem<'_>, margins: &[f64]) -> MultiplierError {
        let [gap, change] = parallel::sum(margins.len(), ROW_TERM_COST, |row| {
            let margin = margins[row];
            let cost = problem.signed_costs[row].abs();
            let alpha = self.alpha(row, margin);
            let gap = self.loss.value(margin) - alpha * (1.0 - margin);
            [cost * gap, cost * self.width * (alpha - self.multipliers[row]).powi(2)]
        });
        MultiplierError { gap, change }
    }

    /// The method of multipliers' update, u ← α.
    pub fn update_multipliers(&mut self, margins: &[f64]) {
        for (row, &margin) in margins.iter().enumerate() {
            self.multipliers[row] = self.alpha(row, margin);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_squared_hinge_is_its_own_smoothed_loss() {
        let lagrangian = Lagrangian::new(Loss::SquaredHinge, 1);
        for (margin, loss) in [(-2.0, 9.0), (0.5, 0.25), (3.0, 0.0)] {
            assert_eq!(lagrangian.smoothed_loss(0, margin, lagrangian.alpha(0, margin)), loss);
        }
    }
}
