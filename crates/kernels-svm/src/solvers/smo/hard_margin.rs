//! The step that only a hard margin needs, and the test that one exists.

use statlearn_compute::distance::largest_magnitude;
use statlearn_core::{Error, ErrorKind, Result};

use super::iterate::Iterate;
use super::problem::Variable;

/// The classes' convex hulls touch if (‖w‖/Σα)² is under this fraction of the largest K(x, x): a few
/// hundred rounding errors. They are at most 2‖w‖/Σα apart.
const TOUCHING: f64 = 1e-13;
/// A multiple nearer to 1 than this gains too little to upset the free variables' equal gradients.
const MIN_MULTIPLE: f64 = 1.1;

/// Without upper bounds on α, moves to its best multiple, Σα/‖w‖².
///
/// Where no margin exists, that grows faster than geometrically, while SMO's own steps grow only linearly.
pub(super) fn rescale(iterate: &mut Iterate<'_>) -> Result<()> {
    let has_finite_cost = |variable: &Variable| {
        let cost = variable.upper - variable.lower;
        cost > 0.0 && cost.is_finite()
    };
    if iterate.variables.iter().any(has_finite_cost) {
        return Ok(());
    }
    let targets = &iterate.problem.targets;
    let term = |&i: &usize| iterate.variables[i].beta * (targets[i] - iterate.residuals[i]);
    let squared_norm: f64 = iterate.active.iter().map(term).sum();
    let alpha_sum = iterate.l1_norm();
    let largest_diagonal = largest_magnitude(&iterate.diagonal);
    let are_apart = squared_norm / alpha_sum > TOUCHING * largest_diagonal * alpha_sum;
    if !are_apart || !alpha_sum.is_finite() {
        let message = "no hard margin separates the classes under this kernel, to within \
                       rounding; use a soft margin by setting c, or standardise the columns";
        return Err(Error::new(ErrorKind::Degenerate, message));
    }
    let multiple = alpha_sum / squared_norm;
    if multiple > MIN_MULTIPLE {
        for &i in &iterate.active {
            iterate.variables[i].beta *= multiple;
            iterate.residuals[i] = targets[i] - multiple * (targets[i] - iterate.residuals[i]);
        }
    }
    Ok(())
}
