//! The state of the decomposition method, and how far it is from the KKT conditions.

use statlearn_core::Result;

use super::problem::{Limits, Problem, Slopes, Solution, Variable};
use crate::heartbeat::Heartbeat;

pub(crate) struct Iterate<'a> {
    pub problem: &'a Problem,
    pub limits: Limits<'a>,
    pub variables: Vec<Variable>,
    /// t − Kβ. Only those of the active variables are current.
    pub residuals: Vec<f64>,
    /// The variables that shrinking has kept, in ascending order.
    pub active: Vec<usize>,
    /// |K(x, x)| for each variable that has been in a working set, and 0 for the others.
    pub diagonal: Vec<f64>,
    /// The SMO steps and the pivots so far.
    pub steps: usize,
}

/// The KKT conditions on the active variables.
#[derive(Clone, Copy)]
pub(crate) struct Kkt {
    /// m(α) − M(α): the greatest slope over I_up, less the least over I_low.
    pub violation: f64,
    pub intercept: f64,
}

impl<'a> Iterate<'a> {
    /// The problem's start. Its residuals have yet to be computed.
    pub fn new(problem: &'a Problem, limits: Limits<'a>) -> Self {
        Self {
            problem,
            limits,
            variables: problem.variables.clone(),
            residuals: problem.targets.clone(),
            active: Vec::new(),
            diagonal: vec![0.0; problem.variables.len()],
            steps: 0,
        }
    }

    #[inline]
    pub fn slopes(&self, index: usize) -> Slopes {
        self.variables[index].slopes(self.residuals[index], self.problem.epsilon)
    }

    pub fn kkt(&self) -> Kkt {
        let mut max_up = f64::NEG_INFINITY;
        let mut min_low = f64::INFINITY;
        let mut free_sum = 0.0;
        let mut n_free = 0_usize;
        for &index in &self.active {
            let slopes = self.slopes(index);
            max_up = max_up.max(slopes.up);
            min_low = min_low.min(slopes.low);
            if self.variables[index].is_free() {
                free_sum += slopes.up;
                n_free += 1;
            }
        }
        // At the optimum, b is each free variable's slope. Without any, it is only bracketed.
        let intercept = if n_free > 0 {
            free_sum / n_free as f64
        } else if max_up.is_finite() && min_low.is_finite() {
            f64::midpoint(max_up, min_low)
        } else if max_up.is_finite() {
            max_up
        } else {
            min_low
        };
        Kkt { violation: max_up - min_low, intercept }
    }

    /// Σ|β|, which is Σα.
    pub fn l1_norm(&self) -> f64 {
        self.variables.iter().map(|variable| variable.beta.abs()).sum()
    }

    /// The rounding error of a support vector's residual, were its terms' errors independent. It uses
    /// |K(a, b)| ≤ √(K(a, a)·K(b, b)).
    pub fn rounding_error(&self) -> f64 {
        let mut squares = 0.0;
        let mut largest_diagonal = 0.0_f64;
        for (variable, &diagonal) in self.variables.iter().zip(&self.diagonal) {
            if variable.beta != 0.0 {
                squares += (variable.beta * diagonal.sqrt()).powi(2);
                largest_diagonal = largest_diagonal.max(diagonal);
            }
        }
        f64::EPSILON * squares.sqrt() * largest_diagonal.sqrt()
    }

    pub fn steps_left(&self) -> usize {
        self.limits.max_steps.saturating_sub(self.steps)
    }

    pub fn heartbeat(&self) -> Heartbeat<'a> {
        Heartbeat { monitor: self.limits.monitor, iterations: self.steps }
    }

    /// Counts steps that were taken, and reports them.
    pub fn add_steps(&mut self, steps: usize) -> Result<()> {
        self.steps += steps;
        self.heartbeat().poll()
    }

    /// `kkt` must be that of all the variables.
    pub fn into_solution(self, kkt: Kkt) -> Solution {
        // A violation that is under the rounding of its residuals certifies nothing.
        let rounding_error = self.rounding_error();
        let least_certified = if kkt.violation > -rounding_error { rounding_error } else { 0.0 };
        Solution {
            betas: self.variables.iter().map(|variable| variable.beta).collect(),
            residuals: self.residuals,
            intercept: kkt.intercept,
            plane: None,
            steps: self.steps,
            kkt_violation: kkt.violation.max(least_certified) / self.problem.unit,
        }
    }
}
