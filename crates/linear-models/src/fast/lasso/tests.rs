//! Forces each route, and compares it with plain proximal Newton on all columns.

use statlearn_core::{Axis, Compressed, Features, Monitor};
use statlearn_linalg_utils::{ColumnSummary, Rows};

use super::centering::Centering;
use super::dual_descent::DualDescent;
use super::output_model::OutputModel;
use super::rows_side::RowsSide;
use super::solver::Solver;
use super::subproblem::Subproblem;
use super::{moments_path, path_solver};
use crate::objective::elastic_net::ColumnPenalty;
use crate::objective::family::Family;
use crate::objective::loss::Kind;
use crate::settings::Stopping;
use crate::solvers::coordinate_descent::Limits;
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
        solver.follow(&columns, &[], 0).unwrap();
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

/// Calls `check` with the problem on all of a sample's columns, and a descent's budget.
fn on_all_columns(
    sample: &Sample,
    penalties: &[ColumnPenalty],
    check: impl Fn(Subproblem<'_>, Budget<'_>),
) {
    let centering = Centering::new(sample.x(), &sample.loss, true).unwrap();
    let design = centering.design().unwrap();
    let mut columns = centering.working_set(&design);
    columns.change(&[], &Vec::from_iter(0..penalties.len())).unwrap();
    let variances = &Vec::from_iter(centering.spreads.iter().map(|spread| spread * spread));
    let problem = Subproblem {
        loss: &sample.loss,
        has_intercept: true,
        columns: &columns,
        penalties,
        variances,
    };
    let goal = &|objective| 1e-15 * objective;
    check(
        problem,
        Budget {
            goal,
            most_iterations: usize::MAX,
            most_sweeps: 10_000,
            monitor: Monitor::default(),
        },
    );
}

#[test]
fn the_dual_agrees_with_the_plain_method() {
    for family in [Family::gaussian(), Family::binomial(), Family::poisson()] {
        let sample = Sample::new(family, 60, 400);
        let total_weight = sample.loss.total_weight();
        let penalties = [ColumnPenalty { l1: 0.01, l2: 0.2 }.times(total_weight); 400];
        let objective = Composite { loss: &sample.loss, penalty: &penalties[..] };
        let expected =
            penalized::fit(sample.x(), &objective, true, TIGHT, Monitor::default()).unwrap().slopes;
        assert!(expected.iter().filter(|&&slope| slope != 0.0).count() > 60);
        on_all_columns(&sample, &penalties, |problem, budget| {
            let descents = vec![DualDescent::new(problem, 1.0, vec![0.0; 60])];
            let ridges = penalties.map(|penalty| penalty.l2);
            let (states, _) = RowsSide::new().solve(descents, &ridges, budget).unwrap().unwrap();
            assert_close(states[0].slopes(0), &expected, TOLERANCE);
        });
    }
}

#[test]
fn paired_sweeps_agree_with_the_plain_method() {
    // The columns share a factor, so some pairs of runs clash and are swept in turn.
    let sample = Sample::new(Family::gaussian(), 300, 40);
    let expected = plain_slopes(&sample);
    on_all_columns(&sample, &penalties(&sample), |problem, budget| {
        let model = OutputModel::new(problem.loss, true, problem.columns);
        let row_gradients = problem.loss.evaluate(|_, _, eta| eta.fill(0.0)).row_gradients;
        let limits =
            Limits { goal: 1e-14, most_sweeps: budget.most_sweeps, monitor: budget.monitor };
        for n_runs in [2, 8] {
            let mut slopes = vec![0.0; expected.len()];
            let runs = problem.columns.runs(n_runs);
            model
                .on_residuals(problem)
                .minimise_in_runs(&runs, &mut slopes, &row_gradients, limits)
                .unwrap();
            assert_close(&slopes, &expected, TOLERANCE);
        }
    });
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
