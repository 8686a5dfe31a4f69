//! Forces each stand-in for the Hessian, and compares it with plain IRLS.

use statlearn_core::{Monitor, Result};
use statlearn_linalg_utils::ColumnSummary;

use super::curvature::Curvature;
use super::hessian_policy::HessianPolicy;
use super::sampled_start::sampled_start;
use crate::fast::cost::is_dual;
use crate::objective::family::Family;
use crate::objective::likelihood::{Likelihood, Point};
use crate::objective::loss::Kind;
use crate::solvers::glm::Settings;
use crate::solvers::glm::drift::DriftCheck;
use crate::solvers::glm::problem::Problem;
use crate::solvers::glm::start::first_point;
use crate::solvers::newton::{Accuracy, Hessian, Iteration, minimise};
use crate::testing::{Sample, assert_close};

const SETTINGS: Settings = Settings {
    intercept: true,
    l2: 2.0,
    start: None,
    stopping: Settings::DEFAULT.stopping,
    firth: false,
    columns: None,
};
const KINDS: [Kind; 2] = [Kind::Family(Family::binomial()), Kind::Softmax(3)];

/// The exact Hessian at every step.
struct Irls<'p, 'a> {
    problem: &'p Problem<'a>,
    curvature: Curvature<'a>,
}

impl Hessian for Irls<'_, '_> {
    fn newton_step(&self, gradient: &[f64]) -> Result<Vec<f64>> {
        let mut step = Vec::from_iter(gradient.iter().map(|value| -value));
        self.curvature.solve(&mut step)?;
        Ok(step)
    }

    fn total_curvature(&self) -> f64 {
        self.curvature.total()
    }

    fn accuracy(&self) -> Accuracy {
        Accuracy { is_exact: true, is_best: true, is_volatile: false }
    }

    fn update(&mut self, iteration: &Iteration<'_>) -> Result<bool> {
        self.curvature = Curvature::exact(self.problem, &iteration.end().theta)?;
        Ok(iteration.accepted.is_some())
    }
}

fn problem(sample: &Sample) -> Problem<'_> {
    let summary = ColumnSummary::new(sample.x(), sample.loss.weights.as_deref()).unwrap();
    Problem::new(sample.x(), &sample.loss, &SETTINGS, &summary, Monitor::default()).unwrap()
}

/// The slopes, and the number of iterations.
fn fit(problem: &Problem<'_>, mut hessian: impl Hessian, mut at: Point) -> (Vec<f64>, usize) {
    let mut drift = DriftCheck::new(problem);
    let report =
        minimise(problem, &mut hessian, &mut drift, &mut at, SETTINGS.stopping, problem.monitor)
            .unwrap();
    assert!(report.converged());
    let iterations = report.iterations();
    (problem.coefficients(&at.theta, report).unwrap().slopes, iterations)
}

fn irls(problem: &Problem<'_>) -> Vec<f64> {
    let start = first_point(problem, &SETTINGS).unwrap();
    let curvature = Curvature::exact(problem, &start.theta).unwrap();
    let (slopes, iterations) = fit(problem, Irls { problem, curvature }, start);
    assert!(iterations < 10, "an exact Hessian converges quadratically");
    slopes
}

#[test]
fn a_rough_hessian_with_secants_agrees_with_irls() {
    for kind in KINDS {
        let sample = Sample::of_kind(kind, 300, 60);
        let problem = problem(&sample);
        let start = first_point(&problem, &SETTINGS).unwrap();
        let rough = Curvature::rough(&problem, &start.theta).unwrap();
        assert!(rough.is_rough());
        let policy = HessianPolicy::from_estimate(&problem, rough, SETTINGS.stopping.tolerance);
        assert_close(&fit(&problem, policy, start).0, &irls(&problem), 1e-7);
    }
}

#[test]
fn a_sampled_start_agrees_with_irls() {
    for kind in KINDS {
        let sample = Sample::of_kind(kind, 40_000, 4);
        let start = sampled_start(sample.x(), &sample.loss, &SETTINGS, Monitor::default())
            .unwrap()
            .unwrap();
        let policy = HessianPolicy::from_estimate(
            &start.problem,
            start.curvature,
            SETTINGS.stopping.tolerance,
        );
        assert_close(&fit(&start.problem, policy, start.point).0, &irls(&problem(&sample)), 1e-7);
    }
}

#[test]
fn the_dual_hessian_leads_to_a_gradient_of_zero() {
    let sample = Sample::new(Family::binomial(), 30, 80);
    let problem = problem(&sample);
    assert!(is_dual(&problem));
    let mut at = first_point(&problem, &SETTINGS).unwrap();
    for _ in 0..10 {
        let mut step = at.gradient.clone();
        Curvature::exact(&problem, &at.theta).unwrap().solve(&mut step).unwrap();
        at = problem
            .evaluate(at.theta.iter().zip(step).map(|(theta, step)| theta - step).collect())
            .unwrap();
    }
    assert_close(&at.gradient, &[0.0; 81], 1e-10);
}
