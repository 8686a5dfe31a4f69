//! Forces each route, and compares it with plain proximal Newton on all columns.

use statlearn_core::{Axis, Compressed, Features, Monitor};
use statlearn_linalg_utils::{ColumnSummary, Rows};

use super::centering::Centering;
use super::solver::Solver;
use super::subproblem::Subproblem;
use super::{moments_path, path_solver};
use crate::objective::elastic_net::ColumnPenalty;
use crate::objective::family::Family;
use crate::objective::loss::Kind;
use crate::settings::Stopping;
use crate::solvers::path::grid::Grid;
use crate::solvers::path::scale::column_penalties;
use crate::solvers::path::settings::Settings;
use crate::solvers::penalized;
use crate::solvers::proximal_newton::{Budget, Composite, Iterate};
use crate::solvers::state::State;
use crate::testing::{Sample, assert_close};

const L1_RATIO: f64 = 0.8;
const LAMBDA: f64 = 0.01;
const TIGHT: Stopping = Stopping { tolerance: 1e-7, ..Stopping::DESCENT };
const TOLERANCE: f64 = 1e-5;

fn settings() -> Settings {
    Settings { stopping: TIGHT, ..Settings::new(L1_RATIO) }
}

fn penalties(sample: &Sample) -> Vec<ColumnPenalty> {
    let summary = ColumnSummary::new(sample.x(), sample.loss.weights.as_deref()).unwrap();
    column_penalties(&settings(), &summary)
        .into_iter()
        .map(|penalty| penalty.times(LAMBDA))
        .collect()
}

fn plain_slopes(sample: &Sample) -> Vec<f64> {
    let objective = Composite { loss: &sample.loss, penalty: &penalties(sample)[..] };
    let slopes =
        penalized::fit(sample.x(), &objective, true, TIGHT, Monitor::default()).unwrap().slopes;
    assert!(slopes.contains(&0.0) && slopes.iter().any(|&slope| slope != 0.0));
    slopes
}

#[derive(Clone, Copy, PartialEq)]
enum Route {
    Gram,
    Residuals,
    Joint,
}

/// Solves on all columns, from 0.
fn solve_by(route: Route, sample: &Sample) -> State {
    let loss = &sample.loss;
    let (n_rows, n_slopes) = sample.x().shape();
    let centering = Centering::new(sample.x(), loss, true).unwrap();
    let design = centering.design().unwrap();
    let mut columns = centering.working_set(&design);
    let mut solver = Solver::new(loss, true, &columns);
    columns.change(&[], &Vec::from_iter(0..n_slopes)).unwrap();
    if route == Route::Joint {
        solver.follow(&columns, &[]).unwrap();
    } else {
        solver.joint = None;
        for model in &mut solver.models {
            model.follow(&columns, &[], route == Route::Gram).unwrap();
        }
    }

    let variances = Vec::from_iter(centering.spreads.iter().map(|spread| spread * spread));
    let problem = Subproblem {
        loss,
        has_intercept: true,
        columns: &columns,
        penalties: &penalties(sample),
        variances: &variances,
    };
    let start =
        State { values: vec![0.0; (n_slopes + 1 + n_rows) * loss.n_outputs()], n_slopes, n_rows };
    let budget = Budget {
        goal: &|objective| 1e-15 * objective,
        most_iterations: usize::MAX,
        most_sweeps: 10_000,
        monitor: Monitor::default(),
    };
    let (state, _) = solver.solve(problem, start, budget).unwrap();
    assert_eq!(solver.joint.is_some(), route == Route::Joint);

    let at = Iterate::new(state, loss);
    for (output, row_gradients) in at.evaluation.row_gradients.chunks(n_rows).enumerate() {
        for (j, penalty) in problem.penalties.iter().enumerate() {
            let gradient = (0..n_rows).map(|i| sample.matrix[(i, j)] * row_gradients[i]).sum();
            assert!(penalty.kkt_violation(at.state.slopes(output)[j], gradient).abs() < 1e-4);
        }
    }
    at.state
}

#[test]
fn gram_and_residual_descent_agree_with_the_plain_method() {
    for family in [Family::gaussian(), Family::binomial(), Family::poisson()] {
        // With the larger number of columns, steps are partial and extrapolated.
        for n_columns in [20, 130] {
            let sample = Sample::new(family, 300, n_columns);
            let expected = plain_slopes(&sample);
            for route in [Route::Gram, Route::Residuals] {
                assert_close(solve_by(route, &sample).slopes(0), &expected, TOLERANCE);
            }
        }
    }
}

#[test]
fn steps_in_all_classes_agree_with_steps_in_one() {
    let sample = Sample::of_kind(Kind::Softmax(3), 300, 12);
    let expected = solve_by(Route::Residuals, &sample);
    for route in [Route::Joint, Route::Gram] {
        let found = solve_by(route, &sample);
        (0..3)
            .for_each(|class| assert_close(found.slopes(class), expected.slopes(class), TOLERANCE));
    }
}

fn grid() -> Grid {
    Grid::of(&Vec::from_iter((0..20).map(|step| LAMBDA * 1.2_f64.powi(step))))
}

#[test]
fn screening_agrees_with_the_plain_method() {
    for family in [Family::gaussian(), Family::binomial()] {
        let sample = Sample::new(family, 100, 400);
        let expected = plain_slopes(&sample);
        let sparse = Compressed::new(sample.x(), Axis::Columns).unwrap();
        for x in [sample.x(), Features::from(&sparse)] {
            let path =
                path_solver::solve(&settings(), x, &sample.loss, &grid(), Monitor::default())
                    .unwrap();
            assert_close(&path.coefficients(path.len() - 1).slopes, &expected, TOLERANCE);
        }
    }
}

#[test]
fn moments_agree_with_the_plain_method() {
    let sample = Sample::new(Family::gaussian(), 300, 20);
    let monitor = Monitor::default();
    let rows = Rows {
        x: sample.x(),
        y: Some(&sample.loss.y),
        weights: sample.loss.weights.as_deref(),
        monitor,
    };
    for grid in [grid(), Grid::of(&[LAMBDA])] {
        let path =
            moments_path::solve(&settings(), &rows.moments().unwrap(), &grid, monitor).unwrap();
        assert_close(&path.coefficients(path.len() - 1).slopes, &plain_slopes(&sample), TOLERANCE);
    }
}
