//! One GLM by Newton's method, on columns of full rank or with a penalty.

use statlearn_core::{Features, Monitor, Result};
use statlearn_linalg_utils::ColumnSummary;

use super::drift::{Directions, DriftCheck};
use super::problem::Problem;
use super::settings::Settings;
use super::start::first_point;
use crate::fast::newton::curvature::Curvature;
use crate::fast::newton::hessian_policy::HessianPolicy;
use crate::models::coefficients::Coefficients;
use crate::objective::likelihood::{Likelihood, Point};
use crate::objective::loss::Loss;
use crate::settings::Stopping;
use crate::solvers::newton::{Hessian, minimise};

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
    at: Point,
    curvature: Option<Curvature<'a>>,
    stopping: Stopping,
) -> Result<Coefficients> {
    let stopping = problem.stopping_for(stopping);
    let mut hessian = match curvature {
        Some(curvature) => HessianPolicy::from_estimate(problem, curvature, stopping.tolerance),
        None => HessianPolicy::at(problem, &at.theta, stopping.tolerance)?,
    };
    minimise_checked(problem, &mut hessian, at, stopping, problem.monitor)
}

/// Newton's method from a point. Separation, and stopping short, are errors.
pub(crate) fn minimise_checked(
    rows: &(impl Likelihood + Directions),
    hessian: &mut impl Hessian,
    mut at: Point,
    stopping: Stopping,
    monitor: Monitor<'_>,
) -> Result<Coefficients> {
    let report = minimise(rows, hessian, &mut DriftCheck::new(rows), &mut at, stopping, monitor)?;
    let remedy = "try a penalty, more iterations or another link";
    report.require_convergence(stopping.allow_unconverged, "Newton's method", remedy)?;
    rows.problem().coefficients(&at.theta, report)
}
