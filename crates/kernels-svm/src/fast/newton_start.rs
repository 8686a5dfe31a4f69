//! Where Newton's method starts: its first plane, and the first width of its band.

use statlearn_compute::selection::median;
use statlearn_compute::slices::dot;
use statlearn_core::Result;

use super::near_margin::NearMargin;
use crate::solvers::linear::iterate::Iterate;
use crate::solvers::linear::newton;
use crate::solvers::linear::problem::Problem;

/// The sample is one row in this many, in runs that are quick to read in any layout.
const SAMPLE_SPACING: usize = 16;
const RUN_LENGTH: usize = 8;
/// A smaller sample, in all or for each column, gives a plane that is too far off to help.
const MIN_SAMPLE_ROWS: usize = 480;
const MIN_SAMPLE_ROWS_PER_COLUMN: usize = 30;
/// The sample's own error is above this gap, so more accuracy would be wasted.
const SAMPLE_TOLERANCE: f64 = 1e-2;
const MAX_SAMPLE_PASSES: usize = 30;
/// About the error of a margin under the sample's plane.
const WIDTH_AFTER_SAMPLE: f64 = 0.25;
/// The most that a typical row in the band may add to the Hessian, C‖x‖²/h, beside the penalty's 1.
const MAX_ROW_CURVATURE: f64 = 30.0;
/// The typical row is the median of this many.
const N_TYPICAL_ROWS: usize = 31;

/// Starts from a rough fit to a sample of the rows, if they are plenty. The `linear-svc` workload of
/// `just compare` gains by it.
pub(super) fn start_from_sample(iterate: &mut Iterate<'_>) -> Result<()> {
    let problem = iterate.problem;
    let (n_rows, n_columns) = problem.x.shape();
    if n_rows / SAMPLE_SPACING < MIN_SAMPLE_ROWS.max(MIN_SAMPLE_ROWS_PER_COLUMN * n_columns) {
        return Ok(());
    }
    let rows =
        Vec::from_iter((0..n_rows).filter(|row| (row / RUN_LENGTH).is_multiple_of(SAMPLE_SPACING)));
    let costs =
        Vec::from_iter(rows.iter().map(|&row| problem.signed_costs[row] * SAMPLE_SPACING as f64));
    let has_both_classes =
        costs.iter().any(|&cost| cost > 0.0) && costs.iter().any(|&cost| cost < 0.0);
    if !has_both_classes {
        return Ok(());
    }
    let x = problem.x.select(&rows)?;
    let mut sample = Iterate::new(Problem {
        x: x.view(),
        signed_costs: &costs,
        tolerance: SAMPLE_TOLERANCE,
        max_passes: MAX_SAMPLE_PASSES,
        ..problem
    });
    widen_band(&mut sample);
    // An error must name a row by its place in x, not in the sample.
    let place = |error| problem.x.check_finite().err().unwrap_or(error);
    iterate.plane = newton::solve(&mut sample, &mut NearMargin::new()).map_err(place)?.plane;
    if !problem.loss.is_smooth() {
        iterate.lagrangian.width = WIDTH_AFTER_SAMPLE;
    }
    Ok(())
}

/// Widens the band where costs are so high that one row would pin the plane. Rows would otherwise enter
/// the band one Newton step at a time.
pub(super) fn widen_band(iterate: &mut Iterate<'_>) {
    let problem = iterate.problem;
    if problem.loss.is_smooth() {
        return;
    }
    let (n_rows, n_columns) = problem.x.shape();
    let mut values = vec![0.0; n_columns];
    let mut curvatures = Vec::new();
    for row in (0..n_rows).step_by(n_rows.div_ceil(N_TYPICAL_ROWS)) {
        let cost = problem.signed_costs[row].abs();
        if cost > 0.0 {
            problem.frame.pack_rows(problem.x, row..row + 1, &mut values, n_columns);
            curvatures.push(cost * dot(&values, &values).min(f64::MAX));
        }
    }
    if let Some(typical) = median(&curvatures, None).filter(|typical| typical.is_finite()) {
        iterate.lagrangian.width = iterate.lagrangian.width.max(typical / MAX_ROW_CURVATURE);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{LinearCase, PlainNewton, assert_close};

    #[test]
    fn a_sampled_start_leads_to_the_optimum_of_a_start_from_zero() -> Result<()> {
        let case = LinearCase::new(SAMPLE_SPACING * MIN_SAMPLE_ROWS, 3);
        let plain = newton::solve(&mut Iterate::new(case.problem()), &mut PlainNewton)?;
        let mut started = Iterate::new(case.problem());
        start_from_sample(&mut started)?;
        assert!(started.plane[0] > plain.plane[0] / 2.0);
        widen_band(&mut started);
        let solution = newton::solve(&mut started, &mut PlainNewton)?;
        assert_close(&[solution.objective / plain.objective], &[1.0], 1e-9);
        Ok(())
    }
}
