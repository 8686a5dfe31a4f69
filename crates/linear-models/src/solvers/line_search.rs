//! Backtracking along a Newton step (Nocedal and Wright, 2006, section 3.1).

use statlearn_compute::slices::{dot, plus_scaled};
use statlearn_core::{Monitor, Result};

use crate::objective::likelihood::{Likelihood, Point};

/// Armijo's constant: the share of the predicted fall that a step must achieve.
const SUFFICIENT_DECREASE: f64 = 1e-4;
/// Where the change drowns in rounding, a step is judged by its final slope instead. For a quadratic,
/// this share of the first slope gives a tenth of the predicted fall (Hager and Zhang, 2005).
const MOST_FINAL_SLOPE: f64 = 0.8;
/// The share that is kept of a step which leaves the domain.
const OUTSIDE_DOMAIN: f64 = 0.3;
/// The bounds on the share that interpolation keeps, so that the search neither stalls nor leaps.
const LEAST_KEPT: f64 = 0.1;
const MOST_KEPT: f64 = 0.5;
/// A direction that must be cut further than this is of no use.
const SHORTEST: f64 = 1e-30;

/// A point at which the objective has fallen, and the share of the step that leads there.
pub(crate) struct Accepted {
    pub point: Point,
    pub length: f64,
}

/// The point θ + length·step.
pub(crate) fn along(
    likelihood: &impl Likelihood,
    from: &Point,
    step: &[f64],
    length: f64,
) -> Result<Point> {
    likelihood.evaluate(plus_scaled(&from.theta, length, step))
}

/// Shortens a step until the objective falls. A change below `least_change` may be rounding.
pub(crate) fn line_search(
    likelihood: &impl Likelihood,
    from: &Point,
    step: &[f64],
    least_change: f64,
    monitor: Monitor<'_>,
) -> Result<Option<Accepted>> {
    let decrement = -dot(step, &from.gradient);
    let mut length = 1.0;
    while decrement > 0.0 && length > SHORTEST {
        let point = along(likelihood, from, step, length)?;
        if point.theta == from.theta {
            break;
        }
        let change = point.value - from.value;
        let slope = dot(&point.gradient, step);
        if !(change.is_finite() && slope.is_finite()) {
            length *= OUTSIDE_DOMAIN;
        } else if change <= -SUFFICIENT_DECREASE * length * decrement
            || (change <= least_change && slope <= MOST_FINAL_SLOPE * decrement)
        {
            return Ok(Some(Accepted { point, length }));
        } else {
            // The secant of the two slopes estimates where the slope is 0.
            length *= (decrement / (decrement + slope.max(0.0))).clamp(LEAST_KEPT, MOST_KEPT);
        }
        monitor.step("line search", 0, None)?;
    }
    Ok(None)
}
