//! One GLM by Newton's method, on columns of full rank or with a penalty.

use statlearn_core::{Features, Monitor, Result};
use statlearn_linalg_utils::ColumnSummary;

use super::drift::DriftCheck;
use super::problem::Problem;
use super::settings::Settings;
use super::start::first_point;
use crate::fast::newton::curvature::Curvature;
use crate::fast::newton::hessian_policy::HessianPolicy;
use crate::models::coefficients::Coefficients;
use crate::objective::likelihood::Point;
use crate::objective::loss::Loss;
use crate::settings::Stopping;
use crate::solvers::newton::minimise;

/// A looser tolerance would stop before separation shows.
const LOOSEST_UNDER_SEPARATION: f64 = 1e-7;

/// Starts at the user's coefficients, or else at the null model.
pub(crate) fn from_null(
    x: Features<'_>,
    loss: &Loss<'_>,
    settings: &Settings,
    monitor: Monitor<'_>,
) -> Result<Coefficients> {
    let summary = ColumnSummary::new(x, loss.weights.as_deref())?;
    let problem = Problem::new(x, loss, settings, &summary, monitor)?;
    from_point(&problem, first_point(&problem, settings)?, None, settings.stopping)
}

/// Starts at a point, with a stand-in for its Hessian if one is at hand.
pub(crate) fn from_point<'a>(
    problem: &Problem<'a>,
    mut at: Point,
    curvature: Option<Curvature<'a>>,
    mut stopping: Stopping,
) -> Result<Coefficients> {
    if problem.can_be_separated() {
        stopping.tolerance = stopping.tolerance.min(LOOSEST_UNDER_SEPARATION);
    }
    let mut hessian = match curvature {
        Some(curvature) => HessianPolicy::from_estimate(problem, curvature, stopping.tolerance),
        None => HessianPolicy::at(problem, &at.theta, stopping.tolerance)?,
    };
    let mut drift = DriftCheck::new(problem);
    let report = minimise(problem, &mut hessian, &mut drift, &mut at, stopping, problem.monitor)?;
    let remedy = "try a penalty, more iterations or another link";
    report.require_convergence(stopping.allow_unconverged, "Newton's method", remedy)?;
    problem.coefficients(&at.theta, report)
}
