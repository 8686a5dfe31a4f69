//! The dual problem of every kernel machine: the least ½βᵀKβ − tᵀβ + ε‖β‖₁ over a box, with Σβ fixed.
//!
//! | machine | βᵢ | tᵢ | box | Σβ |
//! |---|---|---|---|---|
//! | classifier | yᵢαᵢ | yᵢ | from 0 to yᵢC | 0 |
//! | regression | αᵢ − αᵢ* | yᵢ | from −C to C | 0 |
//! | one class | αᵢ | 0 | from 0 to 1 | νn |
//!
//! Only regression has ε > 0. The *residual* rᵢ = tᵢ − (Kβ)ᵢ is the negative gradient of the smooth part,
//! which Fan, Chen and Lin (2005) write as −yᵢ∇f(α)ᵢ.

use statlearn_core::Monitor;

/// A value that ends within this fraction of a bound is put on it: a few rounding errors.
pub(crate) const BOUND_ROUNDING: f64 = 4.0 * f64::EPSILON;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Variable {
    pub beta: f64,
    pub lower: f64,
    pub upper: f64,
}

/// The objective's negative slopes on the two sides of a variable.
///
/// The KKT conditions are that one intercept b has `up` ≤ b ≤ `low` for every variable.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Slopes {
    /// What raising β gains. It is −∞ at the upper bound: outside the paper's I_up.
    pub up: f64,
    /// What lowering β loses. It is ∞ at the lower bound: outside the paper's I_low.
    pub low: f64,
}

impl Slopes {
    /// It is negative for a variable that is held at a bound, or at 0.
    #[inline]
    pub fn kkt_violation(self, intercept: f64) -> f64 {
        (self.up - intercept).max(intercept - self.low)
    }
}

impl Variable {
    pub fn zero_within(lower: f64, upper: f64) -> Self {
        Self { beta: 0.0, lower, upper }
    }

    #[inline(always)]
    pub fn slopes(self, residual: f64, epsilon: f64) -> Slopes {
        let up = if self.beta < 0.0 { residual + epsilon } else { residual - epsilon };
        let low = if self.beta > 0.0 { residual - epsilon } else { residual + epsilon };
        Slopes {
            up: if self.beta < self.upper { up } else { f64::NEG_INFINITY },
            low: if self.beta > self.lower { low } else { f64::INFINITY },
        }
    }

    /// Where a rising β meets its bound, or the kink of ε|β|.
    #[inline(always)]
    pub fn breakpoint_above(self, epsilon: f64) -> f64 {
        if self.beta < 0.0 && epsilon > 0.0 { 0.0 } else { self.upper }
    }

    /// The same for a falling β.
    #[inline(always)]
    pub fn breakpoint_below(self, epsilon: f64) -> f64 {
        if self.beta > 0.0 && epsilon > 0.0 { 0.0 } else { self.lower }
    }

    /// Whether it is a support vector strictly inside its bounds.
    pub fn is_free(self) -> bool {
        self.beta != 0.0 && self.lower < self.beta && self.beta < self.upper
    }
}

#[derive(Clone)]
pub(crate) struct Problem {
    /// The row of the kernel matrix that each variable belongs to.
    pub points: Vec<usize>,
    pub targets: Vec<f64>,
    /// A feasible start.
    pub variables: Vec<Variable>,
    pub epsilon: f64,
    /// The size of residual that the tolerance is relative to.
    pub unit: f64,
    /// The typical size of a target, which is at least the unit.
    pub spread: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct Limits<'a> {
    pub tolerance: f64,
    pub max_steps: usize,
    pub cache_bytes: usize,
    pub monitor: Monitor<'a>,
}

pub(crate) struct Solution {
    pub betas: Vec<f64>,
    /// Those of variables that are 0 and far from the margin may have single precision.
    pub residuals: Vec<f64>,
    pub intercept: f64,
    /// Under a linear kernel, w, if Σβx would not give it accurately.
    pub plane: Option<Vec<f64>>,
    pub steps: usize,
    /// In the problem's unit.
    pub kkt_violation: f64,
}

impl Problem {
    /// The classifier's problem, for signs y = ±1 and each point's C. It starts from α = 0.
    pub fn classification(points: Vec<usize>, signs: Vec<f64>, costs: &[f64]) -> Self {
        let variable = |(&sign, &cost): (&f64, &f64)| {
            if sign > 0.0 {
                Variable::zero_within(0.0, cost)
            } else {
                Variable::zero_within(-cost, 0.0)
            }
        };
        let variables = signs.iter().zip(costs).map(variable).collect();
        Self { points, targets: signs, variables, epsilon: 0.0, unit: 1.0, spread: 1.0 }
    }

    /// The point and the β of each of a solution's support vectors.
    pub fn support(&self, solution: &Solution) -> impl Iterator<Item = (usize, f64)> {
        let terms = self.points.iter().copied().zip(solution.betas.iter().copied());
        terms.filter(|&(_, beta)| beta != 0.0)
    }

    /// Makes a solution the start of the next fit.
    pub fn start_from(&mut self, solution: &Solution) {
        for (variable, &beta) in self.variables.iter_mut().zip(&solution.betas) {
            variable.beta = beta;
        }
    }

    /// Multiplies the bounds of some variables by a fraction; 0 leaves their rows out. The start stays feasible.
    pub fn scale_bounds(&mut self, indices: &[usize], fraction: f64) {
        // A hard margin's bounds are infinite, and 0·∞ is NaN.
        let scale = |bound: f64| if fraction > 0.0 { bound * fraction } else { 0.0 };
        let mut excess = 0.0;
        for &index in indices {
            let before = self.variables[index];
            let lower = scale(before.lower);
            let upper = scale(before.upper);
            let beta = before.beta.clamp(lower, upper);
            self.variables[index] = Variable { beta, lower, upper };
            excess += beta - before.beta;
        }
        self.remove_from_sum(excess);
    }

    /// Takes `excess` from Σβ by moving variables of its sign towards 0, the free ones first.
    fn remove_from_sum(&mut self, mut excess: f64) {
        for is_free in [true, false] {
            for variable in self.variables.iter_mut().filter(|it| it.is_free() == is_free) {
                let taken = variable.beta.clamp(excess.min(0.0), excess.max(0.0));
                variable.beta -= taken;
                excess -= taken;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn at_zero_the_slopes_differ_by_the_width_of_the_tube() {
        let variable = Variable::zero_within(-1.0, 1.0);
        assert_eq!(variable.slopes(3.0, 0.5), Slopes { up: 2.5, low: 3.5 });
        assert_eq!(variable.slopes(3.0, 0.5).kkt_violation(3.25), -0.25);
        let at_bound = Variable { beta: 1.0, ..variable };
        assert_eq!(at_bound.slopes(3.0, 0.5), Slopes { up: f64::NEG_INFINITY, low: 2.5 });
    }

    #[test]
    fn leaving_a_row_out_takes_its_beta_from_the_free_variables_first() {
        let mut problem =
            Problem::classification(vec![0, 1, 2, 3], vec![1.0, 1.0, -1.0, -1.0], &[1.0; 4]);
        for (variable, beta) in problem.variables.iter_mut().zip([1.0, 0.25, -0.5, -0.75]) {
            variable.beta = beta;
        }
        problem.scale_bounds(&[2], 0.0);
        let betas: Vec<f64> = problem.variables.iter().map(|variable| variable.beta).collect();
        assert_eq!(betas, [0.75, 0.0, 0.0, -0.75]);
    }
}
