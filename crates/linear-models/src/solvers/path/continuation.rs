//! Continues the automatic grid of a cross-validation until it holds the best penalty.
//!
//! The grid starts from the first column to enter. If that one is in larger units than the others,
//! or if y is and there is a ridge part, the grid can end before the fit has begun.

use statlearn_core::{Features, Monitor, Result, Splits};
use statlearn_linalg_utils::ColumnSummary;

use super::folds;
use super::folds::{HeldOut, mean_error};
use super::grid::Grid;
use super::scale;
use super::settings::Settings;
use super::solutions::SparsePath;
use crate::objective::loss::Loss;

/// The trend of the error is read over this ratio of λ, across which the excess error falls sixfold.
const TREND_RATIO: f64 = 2.5;
/// A smaller relative change in the error is far inside its standard error, and is no trend.
const FLAT: f64 = 1e-3;
/// Each continuation takes λ down by at least this ratio.
const FURTHER_RATIO: f64 = 100.0;
/// At this share of a weak penalty, the fit is the unpenalised one to the solver's precision. An
/// error that falls even there belongs to an exact fit, and would fall for ever.
const NO_PENALTY: f64 = 1e-5;

enum Trend {
    Falling,
    Flat,
    /// Rising, and already clearly above its least.
    Overfitted,
}

fn trend(lambdas: &[f64], held_out: &[HeldOut]) -> Trend {
    let last = lambdas.len() - 1;
    let earlier = lambdas.iter().rposition(|&lambda| lambda >= TREND_RATIO * lambdas[last]);
    let before = mean_error(held_out, earlier.unwrap_or(0)).0;
    let now = mean_error(held_out, last).0;
    let errors = (0..lambdas.len()).map(|index| mean_error(held_out, index));
    let (least, standard_error) = errors.min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
    if now < (1.0 - FLAT) * before {
        Trend::Falling
    } else if now >= (1.0 + FLAT) * before && now >= least + standard_error {
        Trend::Overfitted
    } else {
        Trend::Flat
    }
}

fn weak_lambda(
    settings: &Settings,
    x: Features<'_>,
    loss: &Loss<'_>,
    path: &SparsePath,
) -> Result<f64> {
    let summary = ColumnSummary::new(x, loss.weights.as_deref())?;
    let mut null = path.coefficients(0);
    null.needs_offsets = false;
    let curvature = loss.total_curvatures(&null.predictors(x)?).into_iter().fold(0.0, f64::max);
    Ok(scale::weak_lambda(settings, &summary, 2.0 * path.null_loss, curvature))
}

/// As [`folds::solve`], on a grid that is [`continued`].
pub(crate) fn cross_validate(
    settings: &Settings,
    x: Features<'_>,
    loss: &Loss<'_>,
    grid: &Grid,
    splits: &Splits,
    monitor: Monitor<'_>,
) -> Result<(SparsePath, Vec<HeldOut>)> {
    let solve = |grid: &Grid| folds::solve(settings, x, loss, grid, splits, monitor);
    continued(grid, solve, |path| weak_lambda(settings, x, loss, path))
}

/// A grid whose end was not set goes on, at the same spacing, while the error still falls, or is
/// flat with some column yet to be given its chance.
pub(crate) fn continued(
    grid: &Grid,
    solve: impl Fn(&Grid) -> Result<(SparsePath, Vec<HeldOut>)>,
    weak_lambda: impl FnOnce(&SparsePath) -> Result<f64>,
) -> Result<(SparsePath, Vec<HeldOut>)> {
    let (mut path, mut held_out) = solve(grid)?;
    if grid.given.is_some() || grid.min_ratio.is_some() || grid.len() < 2 {
        return Ok((path, held_out));
    }
    let weak = weak_lambda(&path)?;
    let spacing = path.solutions[0].lambda / path.solutions[1].lambda;
    while weak.is_normal() {
        let lambdas = path.lambdas();
        let last = lambdas[lambdas.len() - 1];
        let goes_on = match trend(&lambdas, &held_out) {
            Trend::Falling => last > NO_PENALTY * weak,
            Trend::Flat => last > weak,
            Trend::Overfitted => false,
        };
        if !goes_on {
            break;
        }
        let count = FURTHER_RATIO.log(spacing).ceil() as i32;
        let further = Grid::of(&Vec::from_iter((1..=count).map(|step| last / spacing.powi(step))));
        let (more, more_held_out) = solve(&further)?;
        path.append(more);
        for (fold, more) in held_out.iter_mut().zip(more_held_out) {
            fold.errors.extend(more.errors);
        }
    }
    Ok((path, held_out))
}
