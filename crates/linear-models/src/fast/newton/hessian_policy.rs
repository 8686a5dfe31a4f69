//! When Newton's method gets a new Hessian.
//!
//! A Hessian costs many passes over wide data. So one is kept for as long as it converges quickly,
//! corrected by the gradients seen since, as in L-BFGS.

use statlearn_core::{ErrorKind, Result};

use super::curvature::Curvature;
use super::secants::Secants;
use crate::fast::cost::{affordable_secants, exact_cost};
use crate::solvers::glm::problem::Problem;
use crate::solvers::glm::separation;
use crate::solvers::newton::{Accuracy, Hessian, Iteration, Verdict};

/// A step that is cut to less than this share met a curvature far above the Hessian's.
const SHORT_STEP: f64 = 0.1;
/// A Hessian that costs more passes than this is put off while a rough one may do.
const COSTLY: f64 = 25.0;
/// One that costs no more than this is taken at every step: the steps that an old one adds cost as much.
const CHEAP: f64 = 2.0;
/// The rate of convergence is judged over this many steps at least.
const LEAST_AGE: f64 = 3.0;
/// It is also judged over steps that cost at least this share of a Hessian.
const TRIAL_SHARE: f64 = 0.25;
/// The steps that are still needed after an exact Hessian.
const STEPS_AFTER: f64 = 2.0;
/// A rough Hessian is out of date once the certificates since it sum to this: the objective has then
/// changed by a good part of itself.
const FAR: f64 = 0.5;

pub(crate) struct HessianPolicy<'p, 'a> {
    problem: &'p Problem<'a>,
    curvature: Curvature<'a>,
    secants: Secants,
    /// What an exact Hessian costs, in passes; infinite if it is too large to hold.
    cost: f64,
    tolerance: f64,
    is_exact: bool,
    is_volatile: bool,
    has_drifted: bool,
    /// The certificates since the last exact Hessian.
    certificates: Vec<f64>,
    /// The sum of those since the last rough one.
    distance: f64,
}

impl<'p, 'a> HessianPolicy<'p, 'a> {
    /// Starts with the Hessian at θ, or with a rough one if that is costly.
    pub(crate) fn at(problem: &'p Problem<'a>, theta: &[f64], tolerance: f64) -> Result<Self> {
        if exact_cost(problem) > COSTLY {
            return Ok(Self::from_estimate(problem, Curvature::rough(problem, theta)?, tolerance));
        }
        let curvature = Curvature::exact(problem, theta)?;
        Ok(Self { is_exact: true, ..Self::from_estimate(problem, curvature, tolerance) })
    }

    /// Starts with a stand-in, such as a sample's Hessian.
    pub(crate) fn from_estimate(
        problem: &'p Problem<'a>,
        curvature: Curvature<'a>,
        tolerance: f64,
    ) -> Self {
        Self {
            problem,
            curvature,
            secants: Secants::default(),
            cost: exact_cost(problem),
            tolerance,
            is_exact: false,
            is_volatile: problem.has_wild_column,
            has_drifted: false,
            certificates: Vec::new(),
            distance: 0.0,
        }
    }

    pub(crate) fn is_rough(&self) -> bool {
        self.curvature.is_rough()
    }

    /// Whether, at the recent rate, the steps that are left would cost more than an exact Hessian.
    fn exact_pays(&self) -> bool {
        if self.cost <= CHEAP || (self.is_volatile && self.cost <= COSTLY) {
            return true;
        }
        if (self.certificates.len() as f64) < (TRIAL_SHARE * self.cost).max(LEAST_AGE) {
            return false;
        }
        let least =
            |certificates: &[f64]| certificates.iter().copied().fold(f64::INFINITY, f64::min);
        let (earlier, recent) = self.certificates.split_at(self.certificates.len() / 2);
        let gain_per_step = (least(earlier) / least(recent)).ln() / recent.len() as f64;
        (least(recent) / self.tolerance).ln() > gain_per_step * (self.cost + STEPS_AFTER)
    }

    /// Takes the exact Hessian where an iteration has ended.
    fn recompute(&mut self, iteration: &Iteration<'_>) -> Result<()> {
        let at = iteration.end();
        let found = Curvature::exact(self.problem, &at.theta);
        // Rank is lost, or the weights vanish, only when the rows that held them are fitted exactly.
        let has_lost_rank = match &found {
            Ok(curvature) => curvature.n_dependent() > self.problem.constant_columns.len(),
            Err(error) => error.kind() == ErrorKind::Numerical,
        };
        if has_lost_rank && self.problem.may_be_separated(at) {
            return Err(separation::error(self.problem, iteration.step));
        }
        self.curvature = found?;
        self.is_exact = true;
        self.secants = Secants::default();
        self.certificates = vec![iteration.certificate];
        Ok(())
    }
}

impl Hessian for HessianPolicy<'_, '_> {
    fn newton_step(&self, gradient: &[f64]) -> Result<Vec<f64>> {
        self.secants.step(|b| self.curvature.solve(b), self.is_rough(), gradient)
    }

    fn total_curvature(&self) -> f64 {
        self.curvature.total()
    }

    fn accuracy(&self) -> Accuracy {
        let Self { is_exact, is_volatile, .. } = *self;
        Accuracy { is_exact, is_best: is_exact || self.cost.is_infinite(), is_volatile }
    }

    fn update(&mut self, iteration: &Iteration<'_>) -> Result<bool> {
        self.certificates.push(iteration.certificate);
        self.distance += iteration.certificate;
        self.has_drifted |= iteration.verdict == Verdict::Drifting;
        if let Some(accepted) = iteration.accepted {
            self.is_volatile |= accepted.length < SHORT_STEP && !self.is_rough();
            self.secants.push(iteration.from, &accepted.point);
            self.secants.keep(affordable_secants(self.problem));
            self.is_exact = false;
        } else if self.is_exact || (self.cost.is_infinite() && self.secants.is_empty()) {
            return Ok(false);
        }

        let is_stuck = iteration.accepted.is_none();
        // Doubling the wait keeps the cost of rough Hessians to the logarithm of the steps.
        let is_due = (iteration.number + 1).is_power_of_two() && self.distance > FAR;
        if self.cost.is_finite() && (is_stuck || self.has_drifted || self.exact_pays()) {
            self.recompute(iteration)?;
        } else if is_stuck || (self.is_rough() && (self.is_volatile || is_due)) {
            self.curvature = Curvature::rough(self.problem, &iteration.end().theta)?;
            self.distance = 0.0;
            if is_stuck {
                self.secants = Secants::default();
            }
        }
        Ok(true)
    }
}
