//! Newton's method with a line search, for every smooth loss.
//!
//! A Hessian costs many passes over wide data. So one is kept for as long as it converges quickly,
//! corrected by the gradients seen since (as in L-BFGS), and the first comes from a sample of rows.

mod curvature;
mod edge;
mod problem;
mod rank;
mod secants;
mod separation;
mod softmax_hessian;
mod start;

use statlearn_core::{ErrorKind, Features, Monitor, Report, Result, check};
use statlearn_linalg_utils::parallel;
use statlearn_linalg_utils::slices::{add_scaled, dot};

use crate::coefficients::Coefficients;
use crate::loss::Loss;
use crate::settings::Stopping;
use curvature::Curvature;
pub(crate) use curvature::GRAM_SPEEDUP;
pub(crate) use edge::{can_reach_edge, edge_note};
use problem::{Point, Problem};
use secants::Secants;

/// The largest Hessian that is factorised unless nothing else converges.
pub(crate) const MOST_FACTORED: usize = 2000;

/// How long a step may go on moving saturated rows, with nothing left to gain, before that counts as
/// separation. A wild column is exempt: an entry of 10ᵏ drifts for about 2.3·k steps without any.
const MOST_DRIFTING_STEPS: usize = 40;

/// A drifting linear predictor moves by about 1 at each step, and its exponential underflows
/// before it reaches 1,000. Any other relative move is far smaller once the decrement is spent.
const DRIFT: f64 = 1e-4;

/// With an old Hessian, separation is looked for once in this many steps, since that takes two passes.
const SEPARATION_PERIOD: usize = 8;

/// A looser tolerance would stop before separation shows.
const LOOSEST_UNDER_SEPARATION: f64 = 1e-7;

/// A step that is cut to less than this share met a curvature far above the Hessian's.
const SHORT_STEP: f64 = 0.1;

/// A Hessian that costs more passes than this is put off while a rough one may do.
const DEAR: f64 = 25.0;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Settings {
    pub intercept: bool,
    pub l2: f64,
    /// For each output, the intercept and then the slopes.
    pub start: Option<Vec<f64>>,
    pub stopping: Stopping,
    /// Where x holds only some of the user's columns, their numbers, for messages.
    pub columns: Option<Vec<usize>>,
}

impl Settings {
    pub(crate) const DEFAULT: Self =
        Self { intercept: true, l2: 0.0, start: None, stopping: Stopping::NEWTON, columns: None };

    pub(crate) fn check(&self) -> Result<()> {
        check::non_negative("l2", self.l2)?;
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
    if let Some(start) = &settings.start {
        check::length("start", start.len(), (x.n_columns() + 1) * loss.n_outputs())?;
        check::finite("start", start)?;
    }
    let work = x.n_rows().saturating_mul(x.n_columns() * loss.n_outputs() + 32);
    parallel::enter(work, || {
        if can_reach_edge(loss) {
            edge::fit(x, loss, settings, monitor)
        } else {
            fit_interior(x, loss, settings, monitor)
        }
    })
}

/// As [`fit`], where every mean of the best fit lies inside its domain.
fn fit_interior(
    x: Features<'_>,
    loss: &Loss<'_>,
    settings: &Settings,
    monitor: Monitor<'_>,
) -> Result<Coefficients> {
    match Solver::from_sample(x, loss, settings, monitor)? {
        Some(solver) => solver.solve(settings.stopping),
        None if settings.l2 == 0.0 => rank::fit(x, loss, settings, monitor),
        None => Solver::from_null(x, loss, settings, monitor)?.solve(settings.stopping),
    }
}

struct Solver<'a> {
    problem: Problem<'a>,
    point: Point,
    curvature: Curvature<'a>,
    /// Whether the curvature is the Hessian at this very point.
    is_fresh: bool,
}

impl Solver<'_> {
    fn solve(mut self, mut stopping: Stopping) -> Result<Coefficients> {
        if self.problem.can_be_separated() {
            stopping.tolerance = stopping.tolerance.min(LOOSEST_UNDER_SEPARATION);
        }
        let report = self.run(stopping)?;
        let remedy = "try a penalty, more iterations or another link";
        report.require_convergence(stopping.allow_unconverged, "Newton's method", remedy)?;
        self.problem.coefficients(&self.point.theta, report)
    }

    fn run(&mut self, stopping: Stopping) -> Result<Report> {
        let refresh_cost = curvature::exact_cost(&self.problem);
        let tolerance = stopping.tolerance;
        let (mut secants, mut drifting) = (Secants::default(), 0);
        // The certificates since the last exact Hessian, and their sum since the last rough one.
        let (mut certificates, mut travelled) = (Vec::new(), 0.0);
        // Whether a few rows hold most of the curvature, so that an old Hessian says nothing.
        let mut is_volatile = self.problem.has_wild_column;
        for iteration in 0..stopping.max_iterations {
            self.problem.monitor.step("iteration", iteration, None)?;
            let step = secants.step(&self.curvature, &self.point.gradient)?;
            let decrement = -dot(&step, &self.point.gradient);
            let certificate = self.certificate(decrement, tolerance);
            certificates.push(certificate);
            travelled += certificate;
            let mut is_done = certificate <= tolerance;

            let may_be_separated = self.problem.may_be_separated(&self.point);
            let can_judge = self.is_fresh || refresh_cost.is_infinite();
            if may_be_separated && (can_judge || (iteration + 1).is_multiple_of(SEPARATION_PERIOD))
            {
                separation::check(&self.problem, &self.point.theta, &step)?;
            }
            // A row that is losing its curvature keeps the decrement tiny, however far it has to go.
            let may_drift = (may_be_separated && self.is_fresh) || (is_volatile && can_judge);
            if is_done && may_drift && self.longest_move(&step)? > DRIFT {
                (is_done, drifting) = (false, drifting + 1);
                if may_be_separated
                    && !self.problem.has_wild_column
                    && drifting > MOST_DRIFTING_STEPS
                {
                    return Err(separation::error(&self.problem, &step));
                }
            }
            if is_done && (can_judge || !(may_be_separated || is_volatile)) {
                self.take_last_step(&step)?;
                return Ok(Report::new(iteration + 1, true).with_certificate(certificate));
            }

            let next = if is_done { None } else { self.search(&step, decrement)? };
            let is_stuck = next.is_none();
            if let Some((next, length)) = next {
                is_volatile |= length < SHORT_STEP && !self.curvature.is_rough();
                secants.push(&self.point, &next);
                (self.point, self.is_fresh) = (next, false);
            } else if self.is_fresh || (refresh_cost.is_infinite() && secants.is_empty()) {
                return Ok(Report::new(iteration + 1, false).with_certificate(certificate));
            }
            let pays = (is_volatile && refresh_cost <= DEAR)
                || refresh_pays(&certificates, tolerance, refresh_cost);
            if (is_stuck || pays || drifting > 0) && refresh_cost.is_finite() {
                self.refresh(&step)?;
                secants = Secants::default();
                certificates.drain(..certificates.len() - 1);
            } else if is_stuck
                || (self.curvature.is_rough()
                    && (is_volatile || ((iteration + 1).is_power_of_two() && travelled > 0.5)))
            {
                (self.curvature, travelled) =
                    (Curvature::rough(&self.problem, &self.point.theta)?, 0.0);
                secants = if is_stuck { Secants::default() } else { secants };
            }
        }
        Ok(Report::new(stopping.max_iterations, false)
            .with_certificate(certificates[certificates.len() - 1]))
    }

    /// √(decrement/objective), which meets the tolerance once only rounding is left.
    fn certificate(&self, decrement: f64, tolerance: f64) -> f64 {
        if decrement == 0.0 {
            return 0.0;
        }
        let floor = self.problem.rounding_floor(&self.point, self.curvature.total());
        let objective = self.problem.resolved_share * self.point.value.abs();
        (decrement.abs() / (objective + floor / tolerance.powi(2))).sqrt()
    }

    /// The most that a step moves a linear predictor, as a share of 1 + its size, under a link
    /// that lets it drift.
    fn longest_move(&self, step: &[f64]) -> Result<f64> {
        let loss = self.problem.loss;
        if !loss.family().link().is_logarithmic() {
            return Ok(0.0);
        }
        let eta = self.problem.predictors(&self.point.theta)?;
        let moves = self.problem.predictors(step)?;
        let counted = (0..eta.len()).filter(|at| loss.weight(at % loss.n_rows()) > 0.0);
        Ok(counted.map(|at| moves[at].abs() / (1.0 + eta[at].abs())).fold(0.0, f64::max))
    }

    /// Takes the step that met the tolerance, unless it makes the fit worse.
    fn take_last_step(&mut self, step: &[f64]) -> Result<()> {
        let mut theta = self.point.theta.clone();
        add_scaled(&mut theta, 1.0, step);
        let last = self.problem.evaluate(theta)?;
        if last.value <= self.point.value + self.rounding_in_value() {
            self.point = last;
        }
        Ok(())
    }

    /// Takes the Hessian at the point that `last_step` has led to.
    fn refresh(&mut self, last_step: &[f64]) -> Result<()> {
        let found = Curvature::exact(&self.problem, &self.point.theta);
        // Rank is lost, or the weights vanish, only when the rows that held them are fitted exactly.
        let has_lost_rank = match &found {
            Ok(curvature) => curvature.n_dependent() > self.problem.constant_columns.len(),
            Err(error) => error.kind() == ErrorKind::Numerical,
        };
        if has_lost_rank && self.problem.may_be_separated(&self.point) {
            return Err(separation::error(&self.problem, last_step));
        }
        (self.curvature, self.is_fresh) = (found?, true);
        Ok(())
    }

    /// How much of a change in the objective may be rounding.
    fn rounding_in_value(&self) -> f64 {
        /// The relative error of a long sum of losses.
        const SUM_ERROR: f64 = 1e-10;
        SUM_ERROR * self.point.value.abs()
            + self.problem.rounding_floor(&self.point, self.curvature.total()) / f64::EPSILON
    }

    /// A point along the step where the objective has fallen, and every mean is in its domain;
    /// and the share of the step that leads there.
    fn search(&self, step: &[f64], decrement: f64) -> Result<Option<(Point, f64)>> {
        let start = &self.point;
        // Near the optimum the objective's change drowns in its rounding, but its slope does not.
        let noise = self.rounding_in_value();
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
                return Ok(Some((point, length)));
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
