//! Newton's method with a line search, for every smooth loss.
//!
//! A Hessian costs many passes over wide data. So one is kept for as long as it converges quickly,
//! corrected by the gradients seen since (as in L-BFGS), and the first comes from a sample of rows.

mod curvature;
mod problem;
mod secants;
mod separation;
mod softmax_hessian;
mod start;

use statlearn_core::{Features, Monitor, Report, Result};
use statlearn_linalg_utils::slices::{add_scaled, dot};
use statlearn_linalg_utils::{Factor, parallel};

use crate::coefficients::Coefficients;
use crate::loss::Loss;
use crate::settings::Stopping;
use curvature::Curvature;
pub(crate) use curvature::GRAM_SPEEDUP;
use problem::{Point, Problem};
use secants::Secants;

/// The largest Hessian that is factorised unless nothing else converges.
pub(crate) const MOST_FACTORED: usize = 2000;

/// How long a step may go on moving saturated rows, with nothing left to gain, before that counts as
/// separation.
const MOST_DRIFTING_STEPS: usize = 40;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Settings {
    pub intercept: bool,
    pub l2: f64,
    /// For each output, the intercept and then the slopes.
    pub start: Option<Vec<f64>>,
    pub stopping: Stopping,
}

impl Settings {
    pub(crate) const DEFAULT: Self =
        Self { intercept: true, l2: 0.0, start: None, stopping: Stopping::NEWTON };

    pub(crate) fn check(&self) -> Result<()> {
        statlearn_core::check::non_negative("l2", self.l2)?;
        self.stopping.check()
    }
}

macro_rules! newton_setters {
    () => {
        crate::settings::intercept_setter!(settings.intercept);
        crate::settings::setters! {
            /// Adds λ‖slopes‖²/2 to the summed negative log-likelihood. The default is 0.
            l2(lambda: f64) => settings.l2 = lambda;
            /// Starts from the given intercept and then slopes; with several linear predictors, from
            /// one such list after another.
            start(coefficients: &[f64]) => settings.start = Some(coefficients.to_vec());
        }
        crate::settings::stopping_setters!(
            settings.stopping,
            "The fit stops once √(gᵀH⁻¹g / objective) is this small, and then takes that last step. The default is 1e-8.",
            "The most steps. The default is 10,000."
        );
    };
}
pub(crate) use newton_setters;

/// Minimises the loss plus l2·‖slopes‖²/2.
pub(crate) fn fit(
    x: Features<'_>,
    loss: &Loss<'_>,
    settings: &Settings,
    monitor: Monitor<'_>,
) -> Result<Coefficients> {
    let work = x.n_rows().saturating_mul(x.n_columns() * loss.n_outputs() + 32);
    parallel::enter(work, || {
        let mut solver = Solver::start(x, loss, settings, monitor)?;
        let mut stopping = settings.stopping;
        if solver.problem.can_be_separated() {
            // A loose tolerance would stop before separation shows.
            stopping.tolerance = stopping.tolerance.min(1e-7);
        }
        let report = solver.run(stopping)?;
        let remedy = "the best fit may put a mean on the edge of its domain: try another link, a penalty or more iterations";
        report.require_convergence(
            settings.stopping.allow_unconverged,
            "Newton's method",
            remedy,
        )?;
        solver.problem.coefficients(&solver.point.theta, solver.basis.as_ref(), report)
    })
}

struct Solver<'a> {
    problem: Problem<'a>,
    point: Point,
    curvature: Curvature<'a>,
    /// Without a penalty, the factor that tells which columns are dependent, if any may be.
    basis: Option<Factor>,
    /// Whether the curvature is the Hessian at this very point.
    is_fresh: bool,
}

impl Solver<'_> {
    fn run(&mut self, stopping: Stopping) -> Result<Report> {
        let refresh_cost = curvature::exact_cost(&self.problem);
        let tolerance = stopping.tolerance;
        let (mut secants, mut drifting) = (Secants::default(), 0);
        // The certificates since the last exact Hessian, and their sum since the last rough one.
        let (mut certificates, mut travelled) = (Vec::new(), 0.0);
        for iteration in 0..stopping.max_iterations {
            self.problem.monitor.step("iteration", iteration, None)?;
            let step = secants.step(&self.curvature, &self.point.gradient)?;
            let decrement = -dot(&step, &self.point.gradient);
            let floor = self.problem.rounding_floor(&self.point, self.curvature.total());
            let certificate =
                (decrement.abs() / (self.point.value.abs() + floor / tolerance.powi(2))).sqrt();
            let certificate = if decrement == 0.0 { 0.0 } else { certificate };
            certificates.push(certificate);
            travelled += certificate;
            let mut is_done = certificate <= tolerance;

            let may_be_separated = self.problem.may_be_separated(&self.point);
            let can_judge = self.is_fresh || refresh_cost.is_infinite();
            if may_be_separated && (can_judge || iteration % 8 == 7) {
                let reach = separation::check(&self.problem, &self.point.theta, &step)?;
                if is_done && self.is_fresh && reach > 0.01 {
                    (is_done, drifting) = (false, drifting + 1);
                }
                if drifting > MOST_DRIFTING_STEPS {
                    return Err(separation::error());
                }
            }
            if is_done && (can_judge || !may_be_separated) {
                add_scaled(&mut self.point.theta, 1.0, &step);
                return Ok(Report::new(iteration + 1, true).with_certificate(certificate));
            }

            let next = if is_done { None } else { self.search(&step, decrement)? };
            let is_stuck = next.is_none();
            if let Some(next) = next {
                secants.push(&self.point, &next);
                (self.point, self.is_fresh) = (next, false);
            } else if self.is_fresh || (refresh_cost.is_infinite() && secants.is_empty()) {
                return Ok(Report::new(iteration + 1, false).with_certificate(certificate));
            }
            let pays = refresh_pays(&certificates, tolerance, refresh_cost);
            if (is_stuck || pays || drifting > 0) && refresh_cost.is_finite() {
                self.refresh()?;
                secants = Secants::default();
                certificates.drain(..certificates.len() - 1);
            } else if is_stuck
                || (self.curvature.is_rough()
                    && (iteration + 1).is_power_of_two()
                    && travelled > 0.5)
            {
                (self.curvature, travelled) =
                    (Curvature::rough(&self.problem, &self.point.theta)?, 0.0);
                secants = if is_stuck { Secants::default() } else { secants };
            }
        }
        Ok(Report::new(stopping.max_iterations, false)
            .with_certificate(certificates[certificates.len() - 1]))
    }

    fn refresh(&mut self) -> Result<()> {
        let may_be_separated = self.problem.may_be_separated(&self.point);
        let found = Curvature::exact(&self.problem, &self.point.theta);
        let known = self.basis.as_ref().map_or(0, |basis| basis.dependent().len());
        // Rank is lost, or the weights vanish, only when the rows that held them are fitted exactly.
        let is_lost =
            |error: &statlearn_core::Error| error.kind() == statlearn_core::ErrorKind::Numerical;
        if may_be_separated
            && found.as_ref().map_or_else(is_lost, |found| found.n_dependent() > known)
        {
            return Err(separation::error());
        }
        (self.curvature, self.is_fresh) = (found?, true);
        Ok(())
    }

    /// A point along the step where the objective has fallen, and every mean is in its domain.
    fn search(&self, step: &[f64], decrement: f64) -> Result<Option<Point>> {
        let start = &self.point;
        // Near the optimum the objective's change drowns in its rounding, but its slope does not.
        let noise = 1e-10 * start.value.abs()
            + self.problem.rounding_floor(start, self.curvature.total()) / f64::EPSILON;
        let mut length = 1.0;
        while decrement > 0.0 && length > 1e-30 {
            let mut theta = start.theta.clone();
            add_scaled(&mut theta, length, step);
            if theta == start.theta {
                break;
            }
            let point = self.problem.evaluate(theta)?;
            let (change, slope) = (point.value - start.value, dot(&point.gradient, step));
            if !(change.is_finite() && slope.is_finite()) {
                length *= 0.3;
            } else if change <= -1e-4 * length * decrement
                || (change <= noise && slope <= 0.8 * decrement)
            {
                return Ok(Some(point));
            } else {
                length *= (decrement / (decrement + slope.max(0.0))).clamp(0.1, 0.5);
            }
            self.problem.monitor.step("line search", 0, None)?;
        }
        Ok(None)
    }
}

/// Whether, at the recent rate, the steps that are left would cost more than an exact Hessian.
fn refresh_pays(certificates: &[f64], tolerance: f64, cost: f64) -> bool {
    let age = certificates.len() as f64;
    if cost <= 2.0 || age < (cost / 4.0).max(3.0) {
        return cost <= 2.0;
    }
    let (earlier, recent) = certificates.split_at(certificates.len() / 2);
    let [then, now] =
        [earlier, recent].map(|part| part.iter().copied().fold(f64::INFINITY, f64::min));
    let gain_per_step = (then / now).ln() / recent.len() as f64;
    (now / tolerance).ln() > gain_per_step * (cost + 2.0)
}
