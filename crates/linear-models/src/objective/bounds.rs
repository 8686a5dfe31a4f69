//! Bounds on the slopes, with or without the lasso.

use super::elastic_net::ColumnPenalty;
use super::penalty::Penalty;

pub(crate) struct Bounds {
    pub lower: Vec<f64>,
    pub upper: Vec<f64>,
    pub lasso: f64,
}

impl Penalty for Bounds {
    fn value(&self, column: usize, slopes: &[f64]) -> f64 {
        let is_allowed = (self.lower[column]..=self.upper[column]).contains(&slopes[0]);
        if is_allowed { self.lasso * slopes[0].abs() } else { f64::INFINITY }
    }

    /// A convex function of one variable has its minimum on an interval at the point nearest its own.
    fn prox(&self, column: usize, slopes: &mut [f64], step: f64) {
        [ColumnPenalty { l1: self.lasso, l2: 0.0 }].prox(0, slopes, step);
        slopes[0] = slopes[0].clamp(self.lower[column], self.upper[column]);
    }
}
