//! The point that Newton's method starts from.

use statlearn_core::{Error, ErrorKind, Result};
use statlearn_linalg_utils::Rows;

use super::problem::Problem;
use super::settings::Settings;
use crate::fast::cost::MOST_FACTORED;
use crate::objective::likelihood::{Likelihood, Point};
use crate::objective::loss::Loss;
use crate::solvers::least_squares::LeastSquares;

fn invalid(cause: &str, loss: &Loss<'_>) -> Error {
    Error::new(ErrorKind::InvalidData, format!("{cause}, for the {}", loss.family()))
}

pub(crate) fn no_start(loss: &Loss<'_>) -> Error {
    invalid(
        "no start was found with a finite deviance; rescale y, give a start, or try another link",
        loss,
    )
}

/// The user's start, in the problem's coordinates.
pub(crate) fn given_point(
    likelihood: &impl Likelihood,
    problem: &Problem<'_>,
    start: &[f64],
) -> Result<Point> {
    let point = likelihood.evaluate(problem.theta_from(start))?;
    if point.is_valid() {
        Ok(point)
    } else {
        Err(invalid("start puts a mean outside its domain", problem.loss))
    }
}

/// Slopes of 0, with the best intercepts for this loss.
pub(crate) fn null_theta(problem: &Problem<'_>, loss: &Loss<'_>) -> Result<Vec<f64>> {
    let p = problem.n_columns();
    let mut theta = vec![0.0; (p + 1) * loss.n_outputs()];
    if problem.intercept {
        for (output, intercept) in theta.chunks_mut(p + 1).zip(loss.null_intercepts()) {
            output[p] = intercept;
        }
        if theta.iter().any(|value| value.is_infinite()) && loss.family().is_on_edge(0.0) {
            let message = match loss.weighted_mean(|row| loss.y[row]) {
                0.0 => "y is 0 in every row, so the intercept is infinite",
                _ => "every trial is a success, so the intercept is infinite",
            };
            return Err(Error::new(ErrorKind::Degenerate, message));
        }
    }
    Ok(theta)
}

/// The user's start, or the null model, or else least squares on the link's scale.
pub(crate) fn first_point(problem: &Problem<'_>, settings: &Settings) -> Result<Point> {
    let loss = problem.loss;
    let p = problem.n_columns();
    if let Some(start) = &settings.start {
        return given_point(problem, problem, start);
    }
    let null = problem.evaluate(null_theta(problem, loss)?)?;
    if null.is_valid() {
        return Ok(null);
    }
    let link = loss.family().link();
    let mean = loss.weighted_mean(|row| loss.y[row]);
    let targets: Vec<f64> = (0..loss.n_rows())
        .map(|row| link.predictor((loss.y[row] + mean) / 2.0) - loss.offset(row))
        .collect();
    if loss.n_outputs() == 1
        && p <= MOST_FACTORED
        && targets.iter().all(|target| target.is_finite())
    {
        let rows = Rows {
            x: problem.x,
            y: Some(&targets),
            weights: loss.weights.as_deref(),
            monitor: problem.monitor,
        };
        let solution = LeastSquares { intercept: problem.intercept, ridge: 0.0 }.solve(rows)?;
        let point = problem.evaluate(
            problem.theta_from(&[&[solution.intercept], &solution.slopes[..]].concat()),
        )?;
        if point.is_valid() {
            return Ok(point);
        }
    }
    Err(no_start(loss))
}
