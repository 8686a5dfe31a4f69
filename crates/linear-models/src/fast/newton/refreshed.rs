//! A factorised Hessian that is kept near the minimum, for as long as it converges quickly.

use statlearn_core::Result;

use super::secants::Secants;
use crate::objective::likelihood::Point;
use crate::solvers::newton::{Accuracy, Hessian, Iteration, Verdict};

/// After a step with a smaller certificate than this, the curvatures have changed by a few percent.
const NEAR: f64 = 0.1;
/// An old Hessian serves while each step leaves less than this share of the certificate.
const QUICK: f64 = 0.2;

/// A Hessian in a form that can be solved with.
pub(crate) trait Factorised {
    /// Replaces b with H⁻¹b.
    fn solve(&self, b: &mut [f64]) -> Result<()>;

    /// The sum of the rows' curvatures.
    fn total_curvature(&self) -> f64;
}

pub(crate) struct Refreshed<H, F> {
    factor: H,
    /// Gives the factor at a point, from the step that led there and the last factor.
    refresh: F,
    secants: Secants,
    is_exact: bool,
    last_certificate: f64,
}

impl<H, F> Refreshed<H, F> {
    /// Starts with a factor that need not be exact.
    pub(crate) fn new(factor: H, refresh: F) -> Self {
        let secants = Secants::default();
        Self { factor, refresh, secants, is_exact: false, last_certificate: f64::INFINITY }
    }
}

impl<H: Factorised, F: Fn(&Point, &[f64], &H) -> Result<H>> Hessian for Refreshed<H, F> {
    fn newton_step(&self, gradient: &[f64]) -> Result<Vec<f64>> {
        self.secants.step(|b| self.factor.solve(b), false, gradient)
    }

    fn total_curvature(&self) -> f64 {
        self.factor.total_curvature()
    }

    fn accuracy(&self) -> Accuracy {
        Accuracy { is_exact: self.is_exact, is_best: self.is_exact, is_volatile: false }
    }

    fn update(&mut self, iteration: &Iteration<'_>) -> Result<bool> {
        let converges = iteration.certificate < NEAR.min(QUICK * self.last_certificate);
        self.last_certificate = iteration.certificate;
        match iteration.accepted {
            None if self.is_exact => return Ok(false),
            Some(accepted) if converges && iteration.verdict == Verdict::NotYet => {
                self.secants.push(iteration.from, &accepted.point);
                self.is_exact = false;
            }
            _ => {
                self.factor = (self.refresh)(iteration.end(), iteration.step, &self.factor)?;
                self.secants = Secants::default();
                self.is_exact = true;
            }
        }
        Ok(true)
    }
}
