//! The choice between Newton's method and coordinate descent, for the linear classifier.
//!
//! The benchmark `svm/200000x50/linear_svc` gains by Newton's method.

use statlearn_compute::{Frame, parallel};
use statlearn_core::{Features, Result};

use super::layout::packs_densely;
use super::linear_costs::FIT_COST_PER_ENTRY;
use super::near_margin::NearMargin;
use super::newton_start::{start_from_sample, widen_band};
use super::points::Points;
use crate::kernel::formula::Kernel;
use crate::kernel::space::Space;
use crate::solvers::linear::iterate::Iterate;
use crate::solvers::linear::problem::{Problem, Solution};
use crate::solvers::linear::proximal::SplitRows;
use crate::solvers::linear::{coordinate_descent, newton};

/// Up to this many columns, a Hessian costs little even beside a sparse pass.
const FEW_COLUMNS: usize = 64;
/// Dense data that are not wide start with Newton's method up to this many columns.
const MAX_DENSE_NEWTON_COLUMNS: usize = 1024;
/// Newton's method can take over up to this many columns, where a Hessian takes 128 MiB.
const MAX_NEWTON_COLUMNS: usize = 4096;
/// A Newton fit that has not converged after this many passes is lost in rounding.
const MAX_NEWTON_PASSES: usize = 3000;
/// Each task holds one problem's vectors at a time, so there are about this many at most.
const MAX_TASKS: usize = 16;

pub(crate) enum Route<'a> {
    Newton,
    /// On a copy of the rows, which all the classes' problems share.
    CoordinateDescent(Box<SplitRows<'a>>),
}

impl<'a> Route<'a> {
    /// Whether any route may read the rows of `x` itself, and not only a copy of its own.
    pub fn reads_rows(x: Features<'_>) -> bool {
        packs_densely(x) || x.n_columns() <= MAX_NEWTON_COLUMNS
    }

    pub fn new(x: Features<'a>, frame: &Frame) -> Result<Self> {
        let (n_rows, n_columns) = x.shape();
        let is_tall_and_dense =
            packs_densely(x) && n_columns <= MAX_DENSE_NEWTON_COLUMNS.min(n_rows);
        if n_columns <= FEW_COLUMNS || is_tall_and_dense {
            return Ok(Self::Newton);
        }
        Self::coordinate_descent(x, frame)
    }

    fn coordinate_descent(x: Features<'a>, frame: &Frame) -> Result<Self> {
        let origin = packs_densely(x).then(|| frame.shift.clone());
        let space = Space::new(Kernel::linear(), x.n_columns(), origin);
        Ok(Self::CoordinateDescent(Box::new(SplitRows::new(Points::all(&space, x)?))))
    }

    pub fn solve(&self, problem: &Problem<'_>) -> Result<Solution> {
        let Self::CoordinateDescent(rows) = self else {
            let mut iterate = Iterate::new(*problem);
            start_from_sample(&mut iterate)?;
            return finish_by_newton(iterate);
        };
        let n_columns = problem.x.n_columns();
        if n_columns > MAX_NEWTON_COLUMNS {
            return coordinate_descent::solve(problem, rows, usize::MAX);
        }
        // Coordinate descent crawls on ill-conditioned data. It hands over once it has spent what a
        // Hessian costs: a pass for each column.
        let solution = coordinate_descent::solve(problem, rows, n_columns)?;
        if solution.gap <= problem.tolerance || solution.passes >= problem.max_passes {
            return Ok(solution);
        }
        finish_by_newton(Iterate {
            plane: solution.plane,
            passes: solution.passes,
            ..Iterate::new(*problem)
        })
    }
}

fn finish_by_newton(mut iterate: Iterate<'_>) -> Result<Solution> {
    widen_band(&mut iterate);
    iterate.problem.max_passes = iterate.problem.max_passes.min(iterate.passes + MAX_NEWTON_PASSES);
    newton::solve(&mut iterate, &mut NearMargin::new())
}

/// Runs `solve` for each of `n_planes` problems on the rows `x`, in parallel if they are large.
pub(crate) fn map_planes(
    x: Features<'_>,
    n_planes: usize,
    solve: impl Fn(usize) -> Result<Solution> + Sync,
) -> Result<Vec<Solution>> {
    let cost = x.n_rows().saturating_mul(x.n_columns()).saturating_mul(FIT_COST_PER_ENTRY);
    let batches = parallel::enter(cost, || {
        let block = parallel::block_length(cost).max(n_planes / MAX_TASKS);
        parallel::map(parallel::blocks(0..n_planes, block), |planes| {
            Vec::from_iter(planes.map(&solve))
        })
    });
    batches.into_iter().flatten().collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::solvers::linear::loss::Loss;
    use crate::solvers::linear::problem::Intercept;
    use crate::testing::{LinearCase, assert_close};

    #[test]
    fn every_route_finds_the_same_optimum() -> Result<()> {
        let case = LinearCase::new(120, 8);
        let handing_over = Route::coordinate_descent(case.problem().x, case.problem().frame)?;
        let Route::CoordinateDescent(rows) = &handing_over else { unreachable!() };
        for loss in [Loss::Hinge, Loss::SquaredHinge] {
            for intercept in [Intercept::None, Intercept::Free, Intercept::Penalized] {
                let problem = Problem { loss, intercept, ..case.problem() };
                let by_newton = Route::Newton.solve(&problem)?;
                let by_descent = coordinate_descent::solve(&problem, rows, usize::MAX)?;
                for solution in [by_descent, handing_over.solve(&problem)?] {
                    assert!(solution.gap <= problem.tolerance);
                    assert_close(&[solution.objective / by_newton.objective], &[1.0], 1e-9);
                }
            }
        }
        Ok(())
    }
}
