//! The sizes of penalty and of objective that a path is measured against.

use statlearn_linalg_utils::ColumnSummary;

use super::settings::Settings;
use crate::objective::elastic_net::ColumnPenalty;

/// As in glmnet, a path of almost pure ridge starts where one with this share of lasso would.
const LEAST_L1_RATIO: f64 = 1e-3;
/// A ridge penalty of this many times a column's curvature leaves a hundredth of its slope.
const STRONG_RIDGE: f64 = 100.0;
/// One of this share leaves nine tenths.
const WEAK_RIDGE: f64 = 0.1;
/// A lasso penalty is weak if it admits a column with this correlation to y.
const WEAK_CORRELATION: f64 = 0.01;

/// Each column's penalty at λ = 1, on the scale of the summed loss.
pub(crate) fn column_penalties(settings: &Settings, summary: &ColumnSummary) -> Vec<ColumnPenalty> {
    let penalty = |(j, &deviation): (usize, &f64)| {
        let factor = summary.total_weight
            * settings.penalty_factors.as_ref().map_or(1.0, |factors| factors[j]);
        let unit = if settings.standardize && deviation > 0.0 { deviation } else { 1.0 };
        ColumnPenalty {
            l1: factor * settings.l1_ratio * unit,
            l2: factor * (1.0 - settings.l1_ratio) * unit * unit,
        }
    };
    summary.deviations.iter().enumerate().map(penalty).collect()
}

/// The least λ that keeps every penalised slope at 0, given the size of each one's gradient and
/// the sum of the rows' curvatures.
pub(crate) fn largest_lambda(
    settings: &Settings,
    summary: &ColumnSummary,
    curvature: f64,
    gradient: impl Fn(usize) -> f64,
) -> f64 {
    let floored = Settings { l1_ratio: settings.l1_ratio.max(LEAST_L1_RATIO), ..settings.clone() };
    let spreads = spreads(summary, settings.intercept);
    let of_column = |(j, penalty): (usize, ColumnPenalty)| {
        let by_lasso = gradient(j) / penalty.l1;
        // That bound has the units of y, and the ridge penalty has not.
        let by_ridge = STRONG_RIDGE * curvature * spreads[j].powi(2) / penalty.l2;
        if settings.l1_ratio < LEAST_L1_RATIO { by_lasso.max(by_ridge) } else { by_lasso }
    };
    let penalties = column_penalties(&floored, summary).into_iter().enumerate();
    penalties.filter(|(_, penalty)| penalty.l1 > 0.0).map(of_column).fold(0.0, f64::max)
}

/// A λ at which even the column that is penalised most, for its units, is free to explain y.
/// It is given the null deviance, and the sum of the rows' curvatures.
pub(crate) fn weak_lambda(
    settings: &Settings,
    summary: &ColumnSummary,
    deviance: f64,
    curvature: f64,
) -> f64 {
    let of_column = |(penalty, spread): (ColumnPenalty, f64)| {
        let at_full_correlation = (deviance * curvature).sqrt() * spread;
        let by_lasso = WEAK_CORRELATION * at_full_correlation / penalty.l1;
        by_lasso.min(WEAK_RIDGE * curvature * spread * spread / penalty.l2)
    };
    let columns =
        column_penalties(settings, summary).into_iter().zip(spreads(summary, settings.intercept));
    columns.filter(|&(_, spread)| spread > 0.0).map(of_column).fold(f64::INFINITY, f64::min)
}

/// The root mean square of each column about its center, which is 0 without an intercept.
pub(crate) fn spreads(summary: &ColumnSummary, intercept: bool) -> Vec<f64> {
    (0..summary.means.len())
        .map(|j| if intercept { summary.deviations[j] } else { summary.magnitude(j) })
        .collect()
}

/// Where a Gram matrix makes further digits cheap, the solver aims this far below the tolerance.
pub(crate) const FURTHER: f64 = 1e-4;

/// An objective under this share of the null fit's has few digits left.
const LEAST_OBJECTIVE: f64 = 1e-12;

/// What a squared certificate is measured against: the objective, unless that has all but vanished.
pub(crate) fn objective_scale(objective: f64, null_objective: f64) -> f64 {
    objective.max(LEAST_OBJECTIVE * null_objective).max(f64::MIN_POSITIVE)
}
