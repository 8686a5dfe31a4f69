//! The first point and the first curvature.

use statlearn_core::{Error, ErrorKind, Features, Monitor, Result};
use statlearn_linalg_utils::{ColumnSummary, LeastSquares, Rows};

use super::curvature::{Curvature, exact_cost};
use super::problem::{Point, Problem};
use super::{DEAR, MOST_FACTORED, Settings, Solver};
use crate::loss::Loss;
use crate::settings::Stopping;

/// Runs of rows spread over the data, if a small share of them pins the fit down well.
fn sample_rows(x: Features<'_>, loss: &Loss<'_>) -> Option<Vec<usize>> {
    const RUN: usize = 8;
    let (n, p) = x.shape();
    let wanted = (n / 16).max(60 * (p + 1)).max(2000);
    let rows = || (0..n - RUN).step_by(RUN * (n / wanted)).flat_map(|first| first..first + RUN);
    (!x.is_sparse() && n >= 6 * wanted)
        .then(|| rows().filter(|&row| loss.weight(row) > 0.0).collect::<Vec<_>>())
        .filter(|rows| rows.len() > wanted / 4)
}

impl<'a> Solver<'a> {
    /// Starts at the fit of a sample, with its curvature, unless the sample is of no use.
    pub(super) fn from_sample(
        x: Features<'a>,
        loss: &'a Loss<'a>,
        settings: &Settings,
        monitor: Monitor<'a>,
    ) -> Result<Option<Self>> {
        let (Some(rows), None) = (sample_rows(x, loss), &settings.start) else { return Ok(None) };
        match Self::from_rows(x, loss, settings, &rows, monitor) {
            // Whatever is wrong with the sample, all the rows will say better.
            Err(error) if error.kind() != ErrorKind::Cancelled => Ok(None),
            outcome => outcome,
        }
    }

    /// Starts at the user's coefficients, or else at the null model.
    pub(super) fn from_null(
        x: Features<'a>,
        loss: &'a Loss<'a>,
        settings: &Settings,
        monitor: Monitor<'a>,
    ) -> Result<Self> {
        let summary = ColumnSummary::new(x, loss.weights.as_deref())?;
        Self::cold(Problem::new(x, loss, settings, &summary, monitor)?, settings)
    }

    fn cold(problem: Problem<'a>, settings: &Settings) -> Result<Self> {
        let point = first_point(&problem, settings)?;
        let is_fresh = exact_cost(&problem) <= DEAR;
        let curvature = if is_fresh {
            Curvature::exact(&problem, &point.theta)
        } else {
            Curvature::rough(&problem, &point.theta)
        }?;
        Ok(Self { problem, point, curvature, is_fresh })
    }

    fn from_rows(
        x: Features<'a>,
        loss: &'a Loss<'a>,
        settings: &Settings,
        rows: &[usize],
        monitor: Monitor<'a>,
    ) -> Result<Option<Self>> {
        let (few, few_loss) = (x.without_offsets().select(rows)?, loss.select(rows));
        let summary = ColumnSummary::new(few.view(), few_loss.weights.as_deref())?;
        let share = summary.total_weight / loss.total_weight();
        let few_settings = Settings { l2: settings.l2 * share, ..settings.clone() };
        // A sample of full rank shows that all the rows have it.
        if settings.l2 == 0.0 {
            let rows =
                Rows { x: few.view(), y: None, weights: few_loss.weights.as_deref(), monitor };
            let factor = LeastSquares { intercept: settings.intercept, ridge: 0.0 }.factor(rows)?;
            if !factor.dependent().is_empty() {
                return Ok(None);
            }
        }
        let mut small = Solver::cold(
            Problem::new(few.view(), &few_loss, &few_settings, &summary, monitor)?,
            settings,
        )?;
        // There is no use in converging past the sample's own error.
        let tolerance = 0.3 * (small.point.theta.len() as f64 / rows.len() as f64).sqrt();
        if !small.run(Stopping { tolerance, max_iterations: 30, ..settings.stopping })?.converged()
        {
            return Ok(None);
        }
        let theta = small.point.theta;
        let curvature = if small.curvature.is_rough() {
            Curvature::rough(&small.problem, &theta)
        } else {
            Curvature::exact(&small.problem, &theta)
        }?;
        // A column that the curvature left out would never move.
        if curvature.n_dependent() > 0 {
            return Ok(None);
        }
        let problem = Problem::new(x, loss, settings, &summary, monitor)?;
        let point = problem.evaluate(theta)?;
        let is_sound = point.value * share <= 2.0 * small.point.value
            && point.gradient.iter().all(|g| g.is_finite());
        let curvature = curvature.scaled(share.recip()).filter(|_| is_sound);
        Ok(curvature.map(|curvature| Self { problem, point, curvature, is_fresh: false }))
    }
}

/// The user's start, or the null model, or else least squares on the link's scale.
fn first_point(problem: &Problem<'_>, settings: &Settings) -> Result<Point> {
    let (loss, p) = (problem.loss, problem.n_columns());
    let is_valid =
        |point: &Point| point.value.is_finite() && point.gradient.iter().all(|g| g.is_finite());
    let invalid = |cause: &str| {
        Error::new(ErrorKind::InvalidData, format!("{cause}, for the {}", loss.family()))
    };
    if let Some(start) = &settings.start {
        let point = problem.evaluate(problem.theta_from(start))?;
        return Some(point)
            .filter(is_valid)
            .ok_or_else(|| invalid("start puts a mean outside its domain"));
    }
    let mut theta = vec![0.0; (p + 1) * loss.n_outputs()];
    if problem.intercept {
        for (output, intercept) in theta.chunks_mut(p + 1).zip(loss.null_intercepts()) {
            output[p] = intercept;
        }
        if theta.iter().any(|value| value.is_infinite()) && !loss.family().has_dispersion() {
            let message = match loss.weighted_mean(|row| loss.y[row]) {
                0.0 => "y is 0 in every row, so the intercept is infinite",
                _ => "every trial is a success, so the intercept is infinite",
            };
            return Err(Error::new(ErrorKind::Degenerate, message));
        }
    }
    if let Some(point) = Some(problem.evaluate(theta)?).filter(is_valid) {
        return Ok(point);
    }
    let (link, mean) = (loss.family().link(), loss.weighted_mean(|row| loss.y[row]));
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
        if is_valid(&point) {
            return Ok(point);
        }
    }
    Err(invalid(
        "no start was found with a finite deviance; rescale y, give a start, or try another link",
    ))
}
