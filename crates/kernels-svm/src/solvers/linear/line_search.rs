//! The line search on the augmented Lagrangian, which is convex and piecewise quadratic.

use statlearn_compute::parallel;
use statlearn_compute::slices::{add_scaled, dot};
use statlearn_core::Result;

use super::iterate::{Iterate, NewtonStep};
use crate::fast::linear_costs::ROW_TERM_COST;

/// Armijo's condition: the full step must gain this fraction of the decrement. On a quadratic it gains ½.
const ARMIJO: f64 = 0.2;
/// The relative rounding error of the objective.
const ROUNDING: f64 = 1e-14;
/// The relative accuracy of a shorter step's length.
const LENGTH_TOLERANCE: f64 = 1e-4;
/// Until a length is known to be too short, each trial is at least this many times shorter.
const BACKTRACKING: f64 = 16.0;
const MAX_TRIALS: usize = 100;

/// Takes the full step or, if that gains too little, the best shorter one. Returns the root mean square
/// change of the margins.
pub(super) fn line_search(iterate: &mut Iterate<'_>, step: &NewtonStep) -> Result<f64> {
    let objective = iterate.smoothed_objective();
    let plane = iterate.plane.clone();
    let margins = iterate.margins.clone();

    add_scaled(&mut iterate.plane, 1.0, &step.direction);
    iterate.evaluate()?;
    let mut changes = iterate.margins.clone();
    add_scaled(&mut changes, -1.0, &margins);
    let movement = (dot(&changes, &changes) / changes.len() as f64).sqrt();
    let required = objective - ARMIJO * step.decrement + ROUNDING * objective.abs();
    if iterate.smoothed_objective() <= required {
        return Ok(movement);
    }

    iterate.plane = plane;
    let length = best_length(iterate, &step.direction, &margins, &changes);
    add_scaled(&mut iterate.plane, length, &step.direction);
    iterate.evaluate()?;
    Ok(length * movement)
}

/// The zero in (0, 1] of the slope along a direction. It needs no pass over x, since the `margins` move by
/// that length times their `changes`.
///
/// The slope is piecewise linear, so Newton's method is exact once it is on the right piece. On unscaled
/// columns the zero can be many decades below 1, so the safeguard bisects its logarithm.
fn best_length(iterate: &Iterate<'_>, direction: &[f64], margins: &[f64], changes: &[f64]) -> f64 {
    let Iterate { problem, lagrangian, .. } = iterate;
    let fixed_classes = iterate.fixed.iter().flat_map(|sums| &sums.classes);
    let fixed_descent: f64 = fixed_classes.map(|class| dot(&class.plane, direction)).sum();
    let first_slope = problem.penalized_dot(&iterate.plane, direction) - fixed_descent;
    let penalty_curvature = problem.penalized_dot(direction, direction);

    let mut too_short = 0.0;
    let mut too_long = 1.0;
    let mut length = 0.5;
    for _ in 0..MAX_TRIALS {
        let [descent, band_squares] = parallel::sum(margins.len(), ROW_TERM_COST, |row| {
            let change = changes[row];
            let cost = problem.signed_costs[row].abs();
            let alpha = lagrangian.alpha(row, margins[row] + length * change);
            let square = if lagrangian.is_in_band(alpha) { cost * change * change } else { 0.0 };
            [cost * change * alpha, square]
        });
        let slope = first_slope + length * penalty_curvature - descent;
        let curvature = penalty_curvature + band_squares / lagrangian.width;
        if slope < 0.0 {
            too_short = length;
        } else {
            too_long = length;
        }
        let next = length - slope / curvature;
        if (next - length).abs() <= LENGTH_TOLERANCE * length {
            return next;
        }
        length = if too_short < next && next < too_long {
            next
        } else if too_short > 0.0 {
            (too_short * too_long).sqrt()
        } else {
            too_long / BACKTRACKING
        };
    }
    length
}
