//! Huber's M-estimate (Huber, 1964), at the scale that is the median absolute residual of its own fit.

use std::cell::RefCell;

use statlearn_compute::selection::median;
use statlearn_compute::slices::sum;
use statlearn_compute::{Design, as_column};
use statlearn_core::{Error, ErrorKind, Features, Monitor, Report, Result};
use statlearn_linalg_utils::find_root;

use super::basis::{least_squares, times, weighted_gram};
use super::smooth::{self, DenseFactor, Smooth};
use crate::objective::likelihood::{Likelihood, Point, Resolution};
use crate::settings::Stopping;

/// The median of |z| for a standard normal z, as MASS rounds it.
const NORMAL_MEDIAN: f64 = 0.6745;
/// Beyond the threshold the loss has no curvature. This share of the weight of IRLS stands in, so that
/// a column whose rows all lie there still moves.
const OUTER_CURVATURE: f64 = 1e-3;
/// A scale under this share of the least-squares fit's is 0: half the rows or more are fitted exactly.
const LEAST_SCALE: f64 = 1e-10;
/// The scale is settled once its own fit changes it by less than this share.
const SETTLED: f64 = 1e-10;

/// Σ w·ρ(r), where ρ is r²/2 up to the threshold and goes on along its tangent.
struct HuberLoss<'a> {
    z: Features<'a>,
    y: &'a [f64],
    weights: &'a [f64],
    threshold: f64,
}

impl Likelihood for HuberLoss<'_> {
    fn evaluate(&self, theta: Vec<f64>) -> Result<Point> {
        let sums = Design::plain(self.z).pass(as_column(&theta), &|rows, eta| {
            let mut total = 0.0;
            for ((eta, y), weight) in
                eta.iter_mut().zip(&self.y[rows.clone()]).zip(&self.weights[rows])
            {
                let residual = y - *eta;
                let psi = residual.max(-self.threshold).min(self.threshold);
                total += weight * psi * (residual - 0.5 * psi);
                *eta = -weight * psi;
            }
            [total, 0.0]
        })?;
        let gradient = sums.product.col_as_slice(0).to_vec();
        Ok(Point { theta, value: sums.values[0], gradient, has_saturated_row: false })
    }

    fn resolution(&self, at: &Point, total_curvature: f64) -> Resolution {
        let size = at.theta.iter().map(|gamma| gamma.abs()).sum();
        // A gross outlier adds to the objective, and nothing to the slopes' uncertainty.
        let objective = at.value.min(total_curvature * self.threshold.powi(2));
        Resolution { objective, ..Resolution::new(at.value, total_curvature, size) }
    }
}

impl Smooth for HuberLoss<'_> {
    type Factor = DenseFactor;

    fn factor(&self, theta: &[f64], _last: Option<&DenseFactor>) -> Result<Option<DenseFactor>> {
        let mut curvatures = absolute_residuals(self.z, self.y, theta);
        for (size, weight) in curvatures.iter_mut().zip(self.weights) {
            *size = weight
                * if *size <= self.threshold {
                    1.0
                } else {
                    OUTER_CURVATURE * self.threshold / *size
                };
        }
        Ok(DenseFactor::new(&weighted_gram(self.z, &curvatures)?, sum(self.weights)))
    }
}

fn absolute_residuals(z: Features<'_>, y: &[f64], gamma: &[f64]) -> Vec<f64> {
    let mut values = times(z, gamma);
    values.iter_mut().zip(y).for_each(|(value, y)| *value = (y - *value).abs());
    values
}

pub(crate) struct Solution {
    pub gamma: Vec<f64>,
    /// 0 if half the rows or more are fitted exactly.
    pub scale: f64,
    pub report: Report,
}

/// Finds the scale s at which the fit with the threshold k·s has a median absolute residual of 0.6745·s.
pub(crate) fn solve(
    z: Features<'_>,
    y: &[f64],
    weights: &[f64],
    k: f64,
    stopping: Stopping,
    monitor: Monitor<'_>,
) -> Result<Solution> {
    let scale_of = |gamma: &[f64]| {
        median(&absolute_residuals(z, y, gamma), Some(weights)).unwrap_or(0.0) / NORMAL_MEDIAN
    };
    let gamma = least_squares(z, y, weights)?;
    let first_scale = scale_of(&gamma);
    let fit =
        RefCell::new(Ok(Solution { gamma, scale: first_scale, report: Report::new(0, true) }));
    // The log of the ratio of a fit's own scale to the one that it was given. An error ends the search.
    let excess = |log_scale: f64| {
        let mut fit = fit.borrow_mut();
        let scale = log_scale.exp();
        *fit = std::mem::replace(&mut *fit, Err(smooth::singular())).and_then(|last: Solution| {
            if last.gamma.is_empty() {
                return Ok(Solution { scale, ..last });
            }
            let loss = HuberLoss { z, y, weights, threshold: k * scale };
            let (minimum, report) = smooth::minimise(&loss, last.gamma, None, stopping, monitor)?;
            let report =
                Report::new(last.report.iterations() + report.iterations(), report.converged());
            Ok(Solution { gamma: minimum.theta, scale, report })
        });
        let excess =
            fit.as_ref().map_or(0.0, |fit| (scale_of(&fit.gamma) / scale).max(LEAST_SCALE).ln());
        if excess.abs() <= SETTLED { 0.0 } else { excess }
    };

    let typical = median(&Vec::from_iter(y.iter().map(|y| y.abs())), Some(weights)).unwrap_or(0.0);
    // Below this, the residuals are the rounding of y.
    let rounding = f64::EPSILON / OUTER_CURVATURE * typical;
    let least = if typical > 0.0 { rounding } else { LEAST_SCALE * first_scale };
    if !(first_scale * first_scale).is_finite() {
        return Err(Error::new(ErrorKind::Numerical, "the squared residuals overflow; rescale y"));
    }
    let mut is_exact = first_scale <= least;
    if !is_exact {
        let mut near = (first_scale.ln(), excess(first_scale.ln()));
        // Twice the step of the plain iteration soon passes the root, unless that converges slowly.
        let mut boost = 2.0;
        while near.1 != 0.0 && !is_exact {
            let next =
                (near.0 + (boost * near.1).clamp(-std::f64::consts::LN_10, 1.0)).max(least.ln());
            let far = (next, excess(next));
            if far.1 * near.1 < 0.0 {
                find_root(excess, near, far);
                break;
            }
            is_exact = next == least.ln();
            near = far;
            boost *= 2.0;
        }
    }
    let solution = fit.into_inner()?;
    Ok(Solution { scale: if is_exact { 0.0 } else { solution.scale }, ..solution })
}
