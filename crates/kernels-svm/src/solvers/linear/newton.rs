//! The method of multipliers (Rockafellar, 1976), with Newton's method for its inner problems.
//!
//! 1. Minimise the [augmented Lagrangian](super::lagrangian) over the plane, by Newton steps with a line search.
//! 2. Once the Newton decrement is small beside the multipliers' error, set u ← α, and narrow the band.
//! 3. Stop when the duality gap of the true problem is within the tolerance.
//!
//! The squared hinge needs no step 2, and this is then the finite Newton method of Keerthi and DeCoste (2005).

use statlearn_core::Result;

use super::bounds::Bounds;
use super::iterate::Iterate;
use super::lagrangian::MultiplierError;
use super::line_search::line_search;
use super::problem::Solution;

/// The inner problem counts as solved at this fraction of the multipliers' error. The criterion is relative,
/// and not one of Rockafellar's summable ones, since the duality gap alone ends the fit.
const INNER_ACCURACY: f64 = 0.3;
/// An error under this fraction of the tolerance needs no update.
const NEGLIGIBLE: f64 = 0.3;
/// The factor by which the band narrows. A narrower one needs fewer updates, but more Newton steps in each.
const NARROWING: f64 = 3.0;
/// Below this width, rounding in a margin shows in α. The band then narrows only after a slow update.
const NARROW_WIDTH: f64 = 1e-3;
/// An update is slow if it divides the multipliers' gap by less than this.
const SLOW_UPDATE: f64 = 4.0;
/// At this width, α keeps 7 digits.
const MIN_WIDTH: f64 = 1e-9;

/// Whatever may speed the method up between its steps.
pub(crate) trait Accelerator {
    /// Follows a step that moved the margins by this root mean square. It may replace the iterate with
    /// a better one.
    fn after_step(&mut self, iterate: &mut Iterate<'_>, movement: f64) -> Result<()>;

    /// Whether the method should return as it stands.
    fn wants_to_stop(&self) -> bool;
}

/// The best plane that it met. The iterate is left where the last step ended.
pub(crate) fn solve(
    iterate: &mut Iterate<'_>,
    accelerator: &mut dyn Accelerator,
) -> Result<Solution> {
    let problem = iterate.problem;
    let mut bounds = Bounds::new(iterate);
    let mut earlier_gap = f64::INFINITY;
    iterate.evaluate()?;
    loop {
        bounds.tighten(iterate);
        let must_stop = iterate.passes >= problem.max_passes || bounds.has_stalled();
        if bounds.best.gap <= problem.tolerance || must_stop || accelerator.wants_to_stop() {
            return Ok(bounds.best);
        }
        let step = iterate.newton_step()?;
        if let Some(error) = error_that_needs_an_update(iterate, step.decrement) {
            let lagrangian = &mut iterate.lagrangian;
            lagrangian.update_multipliers(&iterate.margins);
            if lagrangian.width > NARROW_WIDTH || error.gap > earlier_gap / SLOW_UPDATE {
                lagrangian.width = (lagrangian.width / NARROWING).max(MIN_WIDTH);
            }
            earlier_gap = error.gap;
            iterate.evaluate()?;
        } else {
            let movement = line_search(iterate, &step)?;
            accelerator.after_step(iterate, movement)?;
        }
    }
}

/// The multipliers' error, if the inner problem is solved well enough and that error keeps the gap open.
fn error_that_needs_an_update(iterate: &Iterate<'_>, decrement: f64) -> Option<MultiplierError> {
    if iterate.problem.loss.is_smooth() {
        return None;
    }
    let error = iterate.lagrangian.multiplier_error(&iterate.problem, &iterate.margins);
    let is_inner_solved = decrement <= INNER_ACCURACY * error.gap.min(error.change);
    let keeps_gap_open = error.gap > NEGLIGIBLE * iterate.problem.tolerance * iterate.primal();
    (is_inner_solved && keeps_gap_open).then_some(error)
}
