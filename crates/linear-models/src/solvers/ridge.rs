//! Any loss with a ridge penalty, by the route that suits the loss and the shape of x.

use statlearn_core::{Features, Monitor, Result};
use statlearn_linalg_utils::Rows;

use super::glm;
use super::spectral::SpectralFit;
use crate::fast::cost::MOST_FACTORED;
use crate::models::coefficients::Coefficients;
use crate::objective::loss::Loss;
use crate::settings::Stopping;
use crate::solvers::least_squares::LeastSquares;

/// Where a squared loss is minimised iteratively, it gets the digits of a factorisation.
const ITERATIVE: Stopping =
    Stopping { tolerance: 1e-10, max_iterations: 100_000, ..Stopping::NEWTON };

/// Minimises any loss with a ridge penalty. A squared loss needs no iteration.
pub(crate) fn fit_smooth(
    x: Features<'_>,
    loss: &Loss<'_>,
    settings: &glm::Settings,
    monitor: Monitor<'_>,
) -> Result<Coefficients> {
    if loss.is_squared() && !settings.firth {
        let problem = LeastSquares { intercept: settings.intercept, ridge: settings.l2 };
        return fit_squared(x, loss, problem, monitor);
    }
    glm::fit(x, loss, settings, monitor)
}

/// Minimises a squared loss with a ridge penalty.
pub(crate) fn fit_squared(
    x: Features<'_>,
    loss: &Loss<'_>,
    problem: LeastSquares,
    monitor: Monitor<'_>,
) -> Result<Coefficients> {
    let (n, p) = x.shape();
    let LeastSquares { intercept, ridge: lambda } = problem;
    if x.absorbed().is_some() || (x.is_sparse() && n.min(p) > MOST_FACTORED && lambda > 0.0) {
        let settings =
            glm::Settings { intercept, l2: lambda, stopping: ITERATIVE, ..glm::Settings::DEFAULT };
        return glm::fit(x, loss, &settings, monitor);
    }
    if p == 0 {
        let zeros = vec![0.0; n];
        return Ok(fit_squared(Features::column(&zeros), loss, problem, monitor)?.without_slopes());
    }
    let y = loss.shifted_targets();
    let rows = Rows { x, y: Some(&y), weights: loss.weights.as_deref(), monitor };
    let dual = if p > n { problem.solve_dual(rows)? } else { None };
    let fitted = match dual {
        Some(solution) => Coefficients::from_solution(solution, intercept, lambda),
        None if p > n && lambda > 0.0 => {
            SpectralFit::new(rows, intercept, lambda)?.ridge(&[lambda])?.remove(0)
        }
        None => Coefficients::from_solution(problem.solve(rows)?, intercept, lambda),
    };
    Ok(Coefficients { needs_offsets: loss.offsets.is_some(), ..fitted })
}
