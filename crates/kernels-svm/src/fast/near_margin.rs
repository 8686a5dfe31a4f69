//! Shrinking for Newton's method: once its steps are small, only the rows near the band still matter.
//!
//! They are copied and solved on their own, with every other row's α held at its bound. A pass over all
//! rows then judges the result. The `linear-svc` workload of `just compare` gains by it.

use statlearn_core::Result;

use crate::solvers::linear::iterate::Iterate;
use crate::solvers::linear::lagrangian::Lagrangian;
use crate::solvers::linear::newton::{self, Accelerator};
use crate::solvers::linear::problem::Problem;

/// With fewer rows, in all or for each column, a pass costs too little to be worth avoiding.
const MIN_ROWS: usize = 1000;
const MIN_ROWS_PER_COLUMN: usize = 20;
/// At most one row in this many is copied.
const ROWS_PER_NEAR_ROW: usize = 4;
/// At least this many rows are kept for each column, so that they determine the plane.
const NEAR_ROWS_PER_COLUMN: usize = 3;
/// The radius is the last step's movement, plus this fraction of the band's width.
const RADIUS_IN_WIDTHS: f64 = 0.1;
/// The radius grows by this factor each time that it proves too short.
const RADIUS_GROWTH: f64 = 4.0;
const MAX_PASSES: usize = 100;
/// The result stands if the other rows undo at most this fraction of the gain that it promised.
const MAX_SHORTFALL: f64 = 0.01;
/// The relative rounding error of the objective, where most of its sum is held fixed.
const ROUNDING: f64 = 1e-13;

pub(crate) struct NearMargin {
    radius_factor: f64,
    /// How far the margins may move before the rows that were left out could matter.
    max_movement: f64,
    movement: f64,
}

impl Accelerator for NearMargin {
    fn after_step(&mut self, iterate: &mut Iterate<'_>, movement: f64) -> Result<()> {
        self.movement += movement;
        let problem = iterate.problem;
        let (n_rows, n_columns) = problem.x.shape();
        let is_small = n_rows < MIN_ROWS.max(MIN_ROWS_PER_COLUMN * n_columns);
        if problem.loss.is_smooth() || is_small {
            return Ok(());
        }
        if iterate.primal() - iterate.dual() <= problem.tolerance * iterate.primal() {
            return Ok(());
        }
        let radius = self.radius_factor * (movement + RADIUS_IN_WIDTHS * iterate.lagrangian.width);
        match NearRows::find(iterate, radius) {
            Some(near) => self.try_rows(iterate, &near),
            None => Ok(()),
        }
    }

    fn wants_to_stop(&self) -> bool {
        self.movement > self.max_movement
    }
}

impl NearMargin {
    pub fn new() -> Self {
        Self { radius_factor: 1.0, max_movement: f64::INFINITY, movement: 0.0 }
    }

    /// Moves to the solution on the near rows, if that is better.
    fn try_rows(&mut self, iterate: &mut Iterate<'_>, near: &NearRows) -> Result<()> {
        let (mut trial, promised) = near.solve(iterate)?;
        trial.evaluate()?;
        let before = iterate.primal();
        let after = trial.primal();
        if after - promised <= MAX_SHORTFALL * (before - promised).abs() + ROUNDING * before {
            *iterate = trial;
            return Ok(());
        }
        // Rows that were held fixed changed sides, so the new multipliers are not to be trusted.
        self.radius_factor *= RADIUS_GROWTH;
        iterate.passes = trial.passes;
        if after < before {
            iterate.plane = trial.plane;
            iterate.evaluate()?;
        }
        Ok(())
    }
}

/// The rows whose margins are within a radius of the band.
struct NearRows {
    rows: Vec<usize>,
    radius: f64,
}

impl NearRows {
    /// `None` if they are too many. The radius grows if they are too few.
    fn find(iterate: &Iterate<'_>, mut radius: f64) -> Option<Self> {
        let Iterate { problem, lagrangian, margins, .. } = iterate;
        let (n_rows, n_columns) = problem.x.shape();
        let distance = |row: usize| {
            // The band is where the unclamped α is within ½ of ½.
            let outside = (lagrangian.unclamped_alpha(row, margins[row]) - 0.5).abs() - 0.5;
            if problem.signed_costs[row] == 0.0 {
                f64::INFINITY
            } else {
                lagrangian.width * outside
            }
        };
        let within = |radius: f64| (0..n_rows).filter(move |&row| distance(row) <= radius);
        let max_rows = n_rows / ROWS_PER_NEAR_ROW;
        let min_rows = NEAR_ROWS_PER_COLUMN * n_columns;
        let n_near = within(radius).count();
        if n_near > max_rows {
            return None;
        }
        if n_near < min_rows {
            let mut distances = Vec::from_iter((0..n_rows).map(distance));
            radius = *distances.select_nth_unstable_by(min_rows, f64::total_cmp).1;
        }
        let rows = Vec::from_iter(within(radius));
        (rows.len() <= max_rows).then_some(Self { rows, radius })
    }

    /// An iterate of the whole problem at their solution, not yet evaluated, and the objective that it
    /// has if no other row has changed sides.
    fn solve<'a>(&self, whole: &Iterate<'a>) -> Result<(Iterate<'a>, f64)> {
        let pick = |values: &[f64]| Vec::from_iter(self.rows.iter().map(|&row| values[row]));
        let x = whole.problem.x.select(&self.rows)?;
        let problem = Problem {
            x: x.view(),
            signed_costs: &pick(whole.problem.signed_costs),
            tolerance: whole.problem.tolerance / 2.0,
            max_passes: MAX_PASSES,
            ..whole.problem
        };
        let multipliers = pick(&whole.lagrangian.multipliers);
        let mut near = Iterate::at(
            problem,
            whole.plane.clone(),
            Lagrangian { multipliers, ..whole.lagrangian },
        );
        near.evaluate()?;
        let mut others = whole.evaluation.sums.clone();
        others.add_scaled(-1.0, &near.evaluation.sums);
        near.fixed = Some(others);
        newton::solve(
            &mut near,
            &mut NearMargin { max_movement: self.radius, ..NearMargin::new() },
        )?;

        let mut lagrangian = whole.lagrangian.clone();
        lagrangian.update_multipliers(&whole.margins);
        lagrangian.width = near.lagrangian.width;
        for (&row, &multiplier) in self.rows.iter().zip(&near.lagrangian.multipliers) {
            lagrangian.multipliers[row] = multiplier;
        }
        let promised = near.primal();
        let trial = Iterate::at(whole.problem, near.plane, lagrangian);
        Ok((Iterate { fixed: whole.fixed.clone(), passes: whole.passes, ..trial }, promised))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{LinearCase, PlainNewton, assert_close};

    #[test]
    fn the_near_rows_give_the_plane_of_all_rows_in_fewer_passes() -> Result<()> {
        let case = LinearCase::new(5000, 4);
        let plain = newton::solve(&mut Iterate::new(case.problem()), &mut PlainNewton)?;
        let shrunk = newton::solve(&mut Iterate::new(case.problem()), &mut NearMargin::new())?;
        assert!(shrunk.passes < plain.passes);
        assert_close(&shrunk.plane, &plain.plane, 1e-3);
        assert_close(&[shrunk.objective / plain.objective], &[1.0], 1e-9);
        Ok(())
    }
}
