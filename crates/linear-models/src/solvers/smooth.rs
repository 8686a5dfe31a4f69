//! Newton's method for any likelihood that can factorise its own Hessian.

use statlearn_core::faer::Mat;
use statlearn_core::{Error, ErrorKind, Monitor, Report, Result};
use statlearn_linalg_utils::Cholesky;

use super::newton::{self, Accuracy, Safeguard, Verdict};
use crate::fast::newton::refreshed::{Factorised, Refreshed};
use crate::objective::likelihood::{Likelihood, Point};
use crate::settings::Stopping;

/// Under separation a step moves some linear predictor by 0.1 to 1, however small the decrement has
/// become. At a minimum it moves none by much more than the tolerance.
const DRIFT: f64 = 1e-3;
/// So many such steps in a row count as separation.
const MOST_DRIFTING_STEPS: usize = 20;
/// A looser tolerance would stop before separation shows.
const LOOSEST: f64 = 1e-7;

pub(crate) trait Smooth: Likelihood {
    type Factor: Factorised;

    /// The Hessian at θ, or a close stand-in; `None` if it is singular. The `last` one may lend a start.
    fn factor(&self, theta: &[f64], last: Option<&Self::Factor>) -> Result<Option<Self::Factor>>;

    /// About the most that a step moves a linear predictor, if the likelihood can rise for ever.
    fn longest_move(&self, _step: &[f64]) -> f64 {
        0.0
    }

    /// The error for a direction along which it does.
    fn separation(&self, _step: &[f64]) -> Error {
        singular()
    }
}

/// The factor of a Hessian that is held whole.
pub(crate) struct DenseFactor {
    cholesky: Cholesky,
    total_curvature: f64,
}

impl DenseFactor {
    pub(crate) fn new(hessian: &Mat<f64>, total_curvature: f64) -> Option<Self> {
        Some(Self { cholesky: Cholesky::new(hessian.as_ref())?, total_curvature })
    }
}

impl Factorised for DenseFactor {
    fn solve(&self, b: &mut [f64]) -> Result<()> {
        self.cholesky.solve(b);
        Ok(())
    }

    fn total_curvature(&self) -> f64 {
        self.total_curvature
    }
}

pub(crate) fn singular() -> Error {
    let message =
        "the Hessian is singular at these coefficients; rescale the data, or use fewer columns";
    Error::new(ErrorKind::Numerical, message)
}

struct DriftCheck<'a, P> {
    problem: &'a P,
    n_drifting_steps: usize,
}

impl<P: Smooth> Safeguard for DriftCheck<'_, P> {
    fn judge(
        &mut self,
        at: &Point,
        step: &[f64],
        is_small: bool,
        hessian: Accuracy,
    ) -> Result<Verdict> {
        if !is_small {
            return Ok(Verdict::NotYet);
        }
        if at.has_saturated_row && !hessian.is_exact {
            return Ok(Verdict::Unconfirmed);
        }
        if !at.has_saturated_row || self.problem.longest_move(step) <= DRIFT {
            return Ok(Verdict::Converged);
        }
        self.n_drifting_steps += 1;
        if self.n_drifting_steps > MOST_DRIFTING_STEPS {
            return Err(self.problem.separation(step));
        }
        Ok(Verdict::Drifting)
    }
}

/// The minimum, from `theta` and perhaps a stand-in for the Hessian there.
pub(crate) fn minimise<P: Smooth>(
    problem: &P,
    theta: Vec<f64>,
    factor: Option<P::Factor>,
    stopping: Stopping,
    monitor: Monitor<'_>,
) -> Result<(Point, Report)> {
    let mut at = problem.evaluate(theta)?;
    if !at.is_valid() {
        let message = "no start was found with a finite deviance; rescale y, or try another link";
        return Err(Error::new(ErrorKind::InvalidData, message));
    }
    let factor = match factor {
        Some(factor) => factor,
        None => problem.factor(&at.theta, None)?.ok_or_else(singular)?,
    };
    // Rank is lost only when the rows that held it are fitted exactly.
    let refresh = |at: &Point, step: &[f64], last: &P::Factor| {
        let lost = || if at.has_saturated_row { problem.separation(step) } else { singular() };
        problem.factor(&at.theta, Some(last))?.ok_or_else(lost)
    };
    let mut hessian = Refreshed::new(factor, refresh);
    let mut drift = DriftCheck { problem, n_drifting_steps: 0 };
    let stopping = Stopping { tolerance: stopping.tolerance.min(LOOSEST), ..stopping };
    let report = newton::minimise(problem, &mut hessian, &mut drift, &mut at, stopping, monitor)?;
    let remedy = "try more iterations, or fewer columns";
    report.require_convergence(stopping.allow_unconverged, "Newton's method", remedy)?;
    Ok((at, report))
}
