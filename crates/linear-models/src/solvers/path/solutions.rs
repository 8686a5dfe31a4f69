//! The fits along a path, held sparsely.

use statlearn_core::{Error, ErrorKind, Report, Result};

use crate::models::coefficients::Coefficients;
use crate::settings::Stopping;

/// The fit at one λ.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Solution {
    pub lambda: f64,
    pub intercepts: Vec<f64>,
    /// The nonzero slopes, each at output·p + column.
    pub slopes: Vec<(usize, f64)>,
    pub report: Report,
}

impl Solution {
    /// Measures the intercepts at `sign·shift` from where they are measured now.
    pub(crate) fn move_origin(&mut self, shift: &[f64], sign: f64) {
        let p = shift.len();
        self.slopes
            .iter()
            .for_each(|&(at, slope)| self.intercepts[at / p] += sign * shift[at % p] * slope);
    }
}

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct SparsePath {
    pub n_columns: usize,
    pub has_intercept: bool,
    pub needs_offsets: bool,
    pub solutions: Vec<Solution>,
    /// Half the deviance of each solution, and of the fit at an infinite λ.
    pub losses: Vec<f64>,
    pub null_loss: f64,
}

impl SparsePath {
    pub(crate) fn new(n_columns: usize, has_intercept: bool) -> Self {
        Self {
            n_columns,
            has_intercept,
            needs_offsets: false,
            solutions: Vec::new(),
            losses: Vec::new(),
            null_loss: 0.0,
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.solutions.len()
    }

    pub(crate) fn lambdas(&self) -> Vec<f64> {
        self.solutions.iter().map(|solution| solution.lambda).collect()
    }

    /// Appends a solution, which must have converged unless that is waived.
    pub(crate) fn push(
        &mut self,
        mut solution: Solution,
        loss: f64,
        stopping: Stopping,
    ) -> Result<()> {
        if !solution.report.converged() {
            let method = format!("coordinate descent at λ = {:e}", solution.lambda);
            solution.report.require_convergence(
                stopping.allow_unconverged,
                &method,
                "use a larger λ or more iterations",
            )?;
        }
        solution.slopes.sort_by_key(|entry| entry.0);
        // The softmax is blind to a number added to every intercept.
        let total: f64 = solution.intercepts.iter().sum();
        let count = solution.intercepts.len();
        if count > 1 {
            solution.intercepts.iter_mut().for_each(|intercept| *intercept -= total / count as f64);
        }
        if !total.is_finite() {
            return Err(Error::new(
                ErrorKind::Numerical,
                "the coefficients overflow; rescale x or y",
            ));
        }
        self.solutions.push(solution);
        self.losses.push(loss);
        Ok(())
    }

    /// Continues with the solutions of a path at smaller penalties.
    pub(crate) fn append(&mut self, further: Self) {
        self.solutions.extend(further.solutions);
        self.losses.extend(further.losses);
    }

    /// Puts the solutions in the order of `lambdas`, of which they are a descending copy.
    pub(crate) fn reorder(&mut self, lambdas: &[f64]) {
        if !lambdas.is_sorted_by(|a, b| a >= b) {
            let order: Vec<usize> = lambdas
                .iter()
                .map(|&lambda| self.solutions.partition_point(|s| s.lambda > lambda))
                .collect();
            self.solutions = order.iter().map(|&index| self.solutions[index].clone()).collect();
            self.losses = order.iter().map(|&index| self.losses[index]).collect();
        }
    }

    pub(crate) fn coefficients(&self, index: usize) -> Coefficients {
        let solution = &self.solutions[index];
        let mut slopes = vec![0.0; self.n_columns * solution.intercepts.len()];
        solution.slopes.iter().for_each(|&(at, slope)| slopes[at] = slope);
        let known = Coefficients::new(solution.intercepts.clone(), slopes, self.has_intercept);
        Coefficients { needs_offsets: self.needs_offsets, report: solution.report.clone(), ..known }
    }
}
