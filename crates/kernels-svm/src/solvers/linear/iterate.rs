//! The state of Newton's method on the augmented Lagrangian.

use statlearn_compute::slices::{add_scaled, dot};
use statlearn_core::Result;
use statlearn_core::faer::Mat;
use statlearn_linalg_utils::Cholesky;

use super::lagrangian::{Evaluation, Lagrangian};
use super::problem::{Problem, Sums};
use crate::fast::newton_pass;

/// Where rounding leaves the Hessian indefinite, its diagonal grows by each of these fractions in turn.
const DAMPINGS: [f64; 5] = [0.0, 1e-14, 1e-12, 1e-9, 1e-6];

pub(crate) struct Iterate<'a> {
    pub problem: Problem<'a>,
    pub plane: Vec<f64>,
    pub lagrangian: Lagrangian,
    /// The sums of further rows, which are not in the problem's x and whose α is held at 1.
    pub fixed: Option<Sums>,
    /// These two are set by [`evaluate`](Self::evaluate).
    pub margins: Vec<f64>,
    pub evaluation: Evaluation,
    pub passes: usize,
}

pub(crate) struct NewtonStep {
    pub direction: Vec<f64>,
    /// gᵀH⁻¹g: the rate at which the Lagrangian falls along the direction.
    pub decrement: f64,
}

impl<'a> Iterate<'a> {
    /// w = 0 and u = 0, not yet evaluated.
    pub fn new(problem: Problem<'a>) -> Self {
        let plane = vec![0.0; problem.plane_length()];
        Self::at(problem, plane, Lagrangian::new(problem.loss, problem.x.n_rows()))
    }

    /// It is not yet evaluated.
    pub fn at(problem: Problem<'a>, plane: Vec<f64>, lagrangian: Lagrangian) -> Self {
        let margins = vec![0.0; problem.x.n_rows()];
        let evaluation = Evaluation::zeros(plane.len());
        Self { problem, plane, lagrangian, fixed: None, margins, evaluation, passes: 0 }
    }

    /// One pass over the rows, for the margins, the gradient, the Hessian and both objectives.
    pub fn evaluate(&mut self) -> Result<()> {
        self.problem.monitor.step("pass", self.passes, None)?;
        self.passes += 1;
        let mut evaluation = Evaluation::zeros(self.plane.len());
        if let Some(fixed) = &self.fixed {
            // With α = 1, a row's loss is 1 − m.
            let [negative, positive] =
                fixed.classes.each_ref().map(|class| class.alpha - dot(&class.plane, &self.plane));
            evaluation.smoothed_loss = negative + positive;
            evaluation.sums = Sums { loss: negative + positive, ..fixed.clone() };
        }
        let pass = newton_pass::Pass {
            problem: &self.problem,
            lagrangian: &self.lagrangian,
            plane: &self.plane,
            number: self.passes,
        };
        pass.add_rows(&mut self.margins, &mut evaluation)?;
        if !(evaluation.smoothed_loss + dot(&self.margins, &self.margins)).is_finite() {
            return Err(self.problem.x.non_finite_error());
        }
        self.evaluation = evaluation;
        Ok(())
    }

    pub fn primal(&self) -> f64 {
        self.problem.primal(&self.plane, &self.evaluation.sums)
    }

    pub fn dual(&self) -> f64 {
        self.problem.dual(&self.evaluation.sums)
    }

    /// The value of the augmented Lagrangian.
    pub fn smoothed_objective(&self) -> f64 {
        self.problem.penalty(&self.plane) + self.evaluation.smoothed_loss
    }

    /// Solves Hd = −g, for g = w − Σ Cαyx, and H = I + Σ (C/h)·xxᵀ over the rows in the band.
    pub fn newton_step(&self) -> Result<NewtonStep> {
        let length = self.plane.len();
        let n_penalized = self.problem.n_penalized();
        let [negative, positive] = &self.evaluation.sums.classes;
        let mut descent = negative.plane.clone();
        add_scaled(&mut descent, 1.0, &positive.plane);
        add_scaled(&mut descent[..n_penalized], -1.0, &self.plane);

        let mut hessian =
            self.evaluation.hessian.clone().unwrap_or_else(|| Mat::zeros(length, length));
        (0..n_penalized).for_each(|j| hessian[(j, j)] += 1.0);
        let last = length - 1;
        if hessian[(last, last)] == 0.0 {
            // With no row in the band, a free intercept moves by the width of a margin.
            hessian[(last, last)] = descent[last].abs().max(f64::MIN_POSITIVE);
        }
        for damping in DAMPINGS {
            (0..length).for_each(|j| hessian[(j, j)] *= 1.0 + damping);
            if let Some(factor) = Cholesky::new(hessian.as_ref()) {
                let mut direction = descent.clone();
                factor.solve(&mut direction);
                let decrement = dot(&direction, &descent);
                return Ok(NewtonStep { direction, decrement });
            }
        }
        Err(self.problem.x.non_finite_error())
    }
}
