//! Starts Newton's method on many rows from the fit of a sample, and with the sample's Hessian.

use statlearn_core::{ErrorKind, Features, Monitor, Result};
use statlearn_linalg_utils::{ColumnSummary, Rows};

use super::curvature::Curvature;
use super::hessian_policy::HessianPolicy;
use crate::objective::likelihood::{Likelihood, Point};
use crate::objective::loss::Loss;
use crate::settings::Stopping;
use crate::solvers::glm::drift::DriftCheck;
use crate::solvers::glm::problem::Problem;
use crate::solvers::glm::settings::Settings;
use crate::solvers::glm::start::first_point;
use crate::solvers::least_squares::LeastSquares;
use crate::solvers::newton::minimise;

/// The sample holds one row in this many, so that its whole fit costs about one pass over all.
const THINNING: usize = 16;
/// With fewer rows for each coefficient, or in all, its Hessian is too noisy to converge quickly.
const ROWS_PER_COEFFICIENT: usize = 60;
const FEWEST_ROWS: usize = 2000;
/// A sample saves nothing unless the data have this many times its rows.
const LEAST_THINNING: usize = 6;
/// Rows of weight 0 may leave it this many times smaller than that, and no more.
const MOST_SHORTFALL: usize = 4;
/// Rows are taken in runs that fill a cache line of a column-major matrix.
const RUN: usize = 8;
/// Its fit stops at this share of its own sampling error, past which there is no use in converging.
const SHARE_OF_ERROR: f64 = 0.3;
/// A sample that needs more steps than this is separated, or nearly so.
const MOST_STEPS: usize = 30;
/// It misleads if all the rows have more than this times its mean loss.
pub(crate) const MOST_LOSS_RATIO: f64 = 2.0;

/// All the rows' problem, with the point and the Hessian that the sample gave.
pub(crate) struct SampledStart<'a> {
    pub problem: Problem<'a>,
    pub point: Point,
    pub curvature: Curvature<'a>,
}

/// `None` if no sample is of use.
pub(crate) fn sampled_start<'a>(
    x: Features<'a>,
    loss: &'a Loss<'a>,
    settings: &Settings,
    monitor: Monitor<'a>,
) -> Result<Option<SampledStart<'a>>> {
    let (Some(rows), None) = (sample_rows(x, loss), &settings.start) else { return Ok(None) };
    match from_rows(x, loss, settings, &rows, monitor) {
        // Whatever is wrong with the sample, all the rows will say better.
        Err(error) if error.kind() != ErrorKind::Cancelled => Ok(None),
        outcome => outcome,
    }
}

/// Runs of rows spread over the data, if a small share of them pins the fit down well.
fn sample_rows(x: Features<'_>, loss: &Loss<'_>) -> Option<Vec<usize>> {
    let (n, p) = x.shape();
    let wanted = (n / THINNING).max(ROWS_PER_COEFFICIENT * (p + 1)).max(FEWEST_ROWS);
    if x.is_sparse() || n < LEAST_THINNING * wanted {
        return None;
    }
    let runs = (0..n - RUN).step_by(RUN * (n / wanted)).flat_map(|first| first..first + RUN);
    let rows: Vec<usize> = runs.filter(|&row| loss.weight(row) > 0.0).collect();
    (rows.len() > wanted / MOST_SHORTFALL).then_some(rows)
}

fn from_rows<'a>(
    x: Features<'a>,
    loss: &'a Loss<'a>,
    settings: &Settings,
    rows: &[usize],
    monitor: Monitor<'a>,
) -> Result<Option<SampledStart<'a>>> {
    let sample_x = x.without_offsets().select(rows)?;
    let sample_loss = loss.select(rows);
    let weights = sample_loss.weights.as_deref();
    let summary = ColumnSummary::new(sample_x.view(), weights)?;
    // A sample of full rank shows that all the rows have it.
    if settings.l2 == 0.0 {
        let rows = Rows { x: sample_x.view(), y: None, weights, monitor };
        let factor = LeastSquares { intercept: settings.intercept, ridge: 0.0 }.factor(rows)?;
        if !factor.dependent().is_empty() {
            return Ok(None);
        }
    }

    let share = summary.total_weight / loss.total_weight();
    let sample_settings = Settings { l2: settings.l2 * share, ..settings.clone() };
    let sample = Problem::new(sample_x.view(), &sample_loss, &sample_settings, &summary, monitor)?;
    let mut fit = first_point(&sample, settings)?;
    let tolerance = SHARE_OF_ERROR * (fit.theta.len() as f64 / rows.len() as f64).sqrt();
    let stopping = Stopping { tolerance, max_iterations: MOST_STEPS, ..settings.stopping };
    let mut hessian = HessianPolicy::at(&sample, &fit.theta, tolerance)?;
    let mut drift = DriftCheck::new(&sample);
    if !minimise(&sample, &mut hessian, &mut drift, &mut fit, stopping, monitor)?.converged() {
        return Ok(None);
    }

    let curvature = if hessian.is_rough() {
        Curvature::rough(&sample, &fit.theta)?
    } else {
        Curvature::exact(&sample, &fit.theta)?
    };
    // A column that the curvature left out would never move.
    if curvature.n_dependent() > 0 {
        return Ok(None);
    }
    let problem = Problem::new(x, loss, settings, &summary, monitor)?;
    let point = problem.evaluate(fit.theta)?;
    if !(point.is_valid() && point.value * share <= MOST_LOSS_RATIO * fit.value) {
        return Ok(None);
    }
    Ok(curvature.scaled(share.recip()).map(|curvature| SampledStart { problem, point, curvature }))
}
