//! Newton's method with a line search (Boyd and Vandenberghe, 2004, algorithm 9.5).
//!
//! With the exact Hessian XᵀWX at each step, this is iteratively reweighted least squares (IRLS).
//! The *decrement* is their λ² = gᵀH⁻¹g. Unlike theirs, the tolerance on it is relative to the objective.

use statlearn_compute::slices::{add_scaled, dot};
use statlearn_core::{Monitor, Report, Result};

use super::line_search::{Accepted, along, line_search};
use crate::objective::likelihood::{Likelihood, Point, Resolution};
use crate::settings::Stopping;

/// About the share of the tolerance that the last step leaves when it is checked.
const ASSURED: f64 = 0.01;

/// The Hessian, or a stand-in that is kept while it serves.
pub(crate) trait Hessian {
    /// −H⁻¹·gradient.
    fn newton_step(&self, gradient: &[f64]) -> Result<Vec<f64>>;

    /// The sum of the rows' curvatures.
    fn total_curvature(&self) -> f64;

    /// How far a small decrement under this Hessian can be believed.
    fn accuracy(&self) -> Accuracy;

    /// Keeps, corrects or recomputes the Hessian after an iteration. Returns `false` if the point
    /// did not move and no better Hessian is to be had.
    fn update(&mut self, iteration: &Iteration<'_>) -> Result<bool>;
}

#[derive(Clone, Copy)]
pub(crate) struct Accuracy {
    /// It is the Hessian at this very point.
    pub is_exact: bool,
    /// It is exact, or the exact one is too large to hold.
    pub is_best: bool,
    /// A few rows hold most of the curvature, so that it changes much from point to point.
    pub is_volatile: bool,
}

/// What one iteration did.
pub(crate) struct Iteration<'a> {
    pub number: usize,
    pub from: &'a Point,
    pub step: &'a [f64],
    pub certificate: f64,
    pub verdict: Verdict,
    /// `None` if the point stays.
    pub accepted: Option<&'a Accepted>,
}

impl Iteration<'_> {
    /// The point at which it ends.
    pub(crate) fn end(&self) -> &Point {
        self.accepted.map_or(self.from, |accepted| &accepted.point)
    }
}

/// Whether a point is the minimum.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Verdict {
    Converged,
    NotYet,
    /// The decrement is small, but the step still moves a linear predictor.
    Drifting,
    /// The decrement is small, but only a better Hessian can confirm that.
    Unconfirmed,
}

/// Tells a minimum from a direction along which the objective only levels off.
pub(crate) trait Safeguard {
    /// `is_small` says whether the decrement meets the tolerance. It is an error if no minimum exists.
    fn judge(
        &mut self,
        at: &Point,
        step: &[f64],
        is_small: bool,
        hessian: Accuracy,
    ) -> Result<Verdict>;
}

/// Minimises from the point `at`, and leaves it at the last iterate.
pub(crate) fn minimise(
    likelihood: &impl Likelihood,
    hessian: &mut impl Hessian,
    safeguard: &mut impl Safeguard,
    at: &mut Point,
    stopping: Stopping,
    monitor: Monitor<'_>,
) -> Result<Report> {
    let mut report = Report::new(0, false);
    for number in 0..stopping.max_iterations {
        monitor.step("iteration", number, None)?;
        let step = hessian.newton_step(&at.gradient)?;
        let decrement = -dot(&step, &at.gradient);
        let resolution = likelihood.resolution(at, hessian.total_curvature());
        let certificate = relative(decrement, resolution, stopping.tolerance);

        // A step that is sure to end far inside the tolerance needs no pass to check it.
        let after_step = likelihood.contraction(&step).map(|share| share * certificate);
        let assured = after_step.filter(|&after| after <= ASSURED * stopping.tolerance);
        let is_small = certificate <= stopping.tolerance || assured.is_some();
        let verdict = safeguard.judge(at, &step, is_small, hessian.accuracy())?;
        report = Report::new(number + 1, verdict == Verdict::Converged)
            .with_certificate(assured.unwrap_or(certificate));
        let accepted = match verdict {
            Verdict::Converged if assured.is_some() => {
                add_scaled(&mut at.theta, 1.0, &step);
                break;
            }
            Verdict::Converged => {
                // The last step doubles the correct digits, and is kept unless it harms the fit.
                let last = along(likelihood, at, &step, 1.0)?;
                if last.value <= at.value + resolution.least_change {
                    *at = last;
                }
                break;
            }
            Verdict::NotYet | Verdict::Drifting => {
                line_search(likelihood, at, &step, resolution.least_change, monitor)?
            }
            Verdict::Unconfirmed => None,
        };

        let iteration = Iteration {
            number,
            from: at,
            step: &step,
            certificate,
            verdict,
            accepted: accepted.as_ref(),
        };
        if !hessian.update(&iteration)? {
            break;
        }
        if let Some(accepted) = accepted {
            *at = accepted.point;
        }
    }
    Ok(report)
}

/// √(decrement/objective), which meets the tolerance once only rounding is left.
fn relative(decrement: f64, resolution: Resolution, tolerance: f64) -> f64 {
    if decrement == 0.0 {
        return 0.0;
    }
    let allowed = tolerance.powi(2) * resolution.objective + resolution.least_decrement;
    // Rounding can make a tiny decrement negative.
    tolerance * (decrement.abs() / allowed).sqrt()
}
