//! The primal and dual objectives at a solution.

use super::problem::{Problem, Solution};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Objectives {
    /// ‖w‖² = βᵀKβ.
    pub squared_norm: f64,
    pub primal: f64,
    pub dual: f64,
}

impl Objectives {
    pub fn new(problem: &Problem, solution: &Solution) -> Self {
        let mut squared_norm = 0.0;
        let mut linear_part = 0.0;
        let mut beta_sum = 0.0;
        let mut loss = 0.0;
        for (index, &beta) in solution.betas.iter().enumerate() {
            let target = problem.targets[index];
            let residual = solution.residuals[index];
            squared_norm += beta * (target - residual);
            linear_part += beta * target - problem.epsilon * beta.abs();
            beta_sum += beta;

            // A bound is the cost of an error on its side. A hard margin has no errors.
            let error = residual - solution.intercept;
            let variable = problem.variables[index];
            let cost = if error > 0.0 { variable.upper } else { -variable.lower };
            if cost.is_finite() {
                loss += cost * (error.abs() - problem.epsilon).max(0.0);
            }
        }
        Self {
            squared_norm,
            primal: squared_norm / 2.0 + loss + solution.intercept * beta_sum,
            dual: linear_part - squared_norm / 2.0,
        }
    }

    pub fn is_finite(&self) -> bool {
        self.squared_norm.is_finite() && self.primal.is_finite() && self.dual.is_finite()
    }
}
