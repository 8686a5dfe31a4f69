//! The negative binomial's shape, by maximum likelihood.

use std::cell::OnceCell;

use statlearn_compute::parallel;
use statlearn_core::{Error, ErrorKind, Features, Report, Result};
use statlearn_linalg_utils::distributions::digamma;
use statlearn_linalg_utils::find_root;

use super::glm::Settings;
use crate::models::coefficients::{Coefficients, Origin};
use crate::models::linear_model::{LinearModel, invert_link};
use crate::objective::family::Family;
use crate::objective::loss::Loss;

/// Past this shape the score is lost in rounding, and the distribution is all but Poisson.
const MOST_SHAPE: f64 = 1e8;
/// The counts below this have their digamma terms from a table.
const TABULATED: u16 = 256;
/// What one row's score costs, in multiply-adds.
const ROW_WORK: usize = 128;
/// The search for a change of sign strides in log shape. It starts short, since the last shape is close.
const FIRST_STRIDE: f64 = 0.05;
const STRIDE_GROWTH: f64 = 3.0;
const LONGEST_STRIDE: f64 = 2.0;

/// The shape and the coefficients are nearly independent, so a few rounds are usual.
const MOST_ROUNDS: usize = 200;

/// Alternates between the coefficients and the shape, from the `family`'s. `mean` is that of y.
pub(crate) fn fit_with_shape(
    family: Family,
    settings: &Settings,
    mean: f64,
    fit: impl Fn(Family, &Settings) -> Result<Coefficients>,
    next_shape: impl Fn(&LinearModel, f64) -> Result<f64>,
) -> Result<LinearModel> {
    let Some(mut shape) = family.shape() else {
        return Err(Error::setting(
            "estimate_shape",
            true,
            "false unless the family is the negative binomial",
        ));
    };
    let mut settings = settings.clone();
    let stopping = settings.stopping;
    let mut round = 0;
    loop {
        round += 1;
        let family = Family::negative_binomial(shape).with_link(family.link());
        let mut model = LinearModel { fitted: fit(family, &settings)?, family };
        let next = next_shape(&model, shape)?;
        let change = (next / shape).ln().abs() / (1.0 + shape / mean);
        if next >= MOST_SHAPE && shape >= MOST_SHAPE {
            let message = "the counts vary no more than Poisson counts would, so the shape is infinite; use the Poisson family";
            return Err(Error::new(ErrorKind::Degenerate, message));
        }
        let converged = change <= stopping.tolerance && next < MOST_SHAPE;
        let fitted = &mut model.fitted;
        if converged || round == MOST_ROUNDS.min(stopping.max_iterations) {
            let report =
                Report::new(round, converged && fitted.report.converged()).with_certificate(change);
            fitted.report = fitted.report.notes().iter().fold(report, Report::with_note);
            fitted.report.require_convergence(
                stopping.allow_unconverged,
                "the shape",
                "give the shape",
            )?;
            if fitted.origin == Origin::Likelihood {
                fitted.origin = Origin::LikelihoodWithShape;
            }
            return Ok(model);
        }
        shape = next;
        settings.start = Some(fitted.as_start());
    }
}

/// The derivative of the log-likelihood in the logarithm of the shape, at the model's means.
pub(crate) fn shape_score(
    x: Features<'_>,
    loss: &Loss<'_>,
    model: &LinearModel,
) -> Result<impl Fn(f64) -> f64> {
    let eta = model.fitted.predictors(x)?;
    let mut means = eta.clone();
    invert_link(model.family.link(), &mut means);
    Ok(move |log_shape: f64| {
        let shape = log_shape.exp();
        // ψ(shape + k) − ψ(shape) is a short sum for the small whole counts that are usual.
        let mut differences = vec![0.0];
        for k in 0..TABULATED - 1 {
            differences.push(differences[usize::from(k)] + 1.0 / (shape + f64::from(k)));
        }
        let term = |row: usize| {
            let y = loss.y[row];
            let mean = means[row];
            let difference = match differences.get(y as usize) {
                Some(&difference) if y as usize as f64 == y => difference,
                _ => digamma(shape + y) - digamma(shape),
            };
            // Only the log link lets a mean overflow, and log(1 + μ/shape) is then η − log shape.
            let rest = if (mean / shape).is_finite() {
                (mean - y) / (shape + mean) - (mean / shape).ln_1p()
            } else {
                1.0 - (eta[row] - log_shape)
            };
            loss.weight(row) * (difference + rest)
        };
        let sum_rows = |rows: std::ops::Range<usize>| {
            rows.filter(|&row| loss.weight(row) > 0.0).map(term).sum::<f64>()
        };
        shape
            * parallel::reduce(means.len(), parallel::block_length(ROW_WORK), sum_rows, |a, b| {
                a + b
            })
    })
}

/// The shape at which that score is 0, searched from `start`.
pub(crate) fn best_shape(score: impl Fn(f64) -> Result<f64>, start: f64) -> Result<f64> {
    let mut near = (start.ln(), score(start.ln())?);
    let mut stride = FIRST_STRIDE.copysign(near.1);
    while near.0.abs() <= MOST_SHAPE.ln() + 1.0 {
        let far = (near.0 + stride, score(near.0 + stride)?);
        if (far.1 < 0.0) != (near.1 < 0.0) {
            // A score of 0 ends the search.
            let failure = OnceCell::new();
            let or_zero = |at: f64| score(at).map_err(|error| failure.set(error)).unwrap_or(0.0);
            let root = find_root(or_zero, near, far);
            return failure.into_inner().map_or(Ok(root.exp().min(MOST_SHAPE)), Err);
        }
        near = far;
        stride = (STRIDE_GROWTH * stride).clamp(-LONGEST_STRIDE, LONGEST_STRIDE);
    }
    Ok(near.0.exp().min(MOST_SHAPE))
}
