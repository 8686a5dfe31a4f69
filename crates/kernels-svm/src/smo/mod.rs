//! The one solver behind every kernel machine.
//!
//! It minimises ½βᵀKβ − tᵀβ + κ‖β‖₁ over a box, with Σβ held fixed. In terms of the residuals
//! r = t − Kβ, a point is optimal when no variable gains more by rising than another loses by
//! falling; the excess is the *violation*.
//!
//! Each round takes the free variables and the worst violators as a working set, solves it by SMO
//! with its kernel matrix in the cache, and passes the changes on to the other residuals a tile at
//! a time. Settled variables are set aside until the rest are solved. Then all residuals are
//! computed afresh, and only those can end the fit. An active-set method takes over working sets on
//! which SMO stalls, and finishes small problems exactly.

mod active_set;
mod factor;
mod inner;
mod matrix;
mod rounds;

use statlearn_core::{Monitor, Result};

pub(crate) use matrix::{Heartbeat, KernelMatrix};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Variable {
    pub value: f64,
    pub lower: f64,
    pub upper: f64,
}

impl Variable {
    /// What to add to the residual for the gain from rising, and for the loss from falling.
    #[inline(always)]
    fn offsets(self, kink: f64) -> (f64, f64) {
        let rise = if self.value < 0.0 { kink } else { -kink };
        let fall = if self.value > 0.0 { -kink } else { kink };
        (
            if self.value < self.upper { rise } else { f64::NEG_INFINITY },
            if self.value > self.lower { fall } else { f64::INFINITY },
        )
    }

    /// How far it can rise before its slope changes.
    #[inline(always)]
    fn ceiling(self, kink: f64) -> f64 {
        if self.value < 0.0 && kink > 0.0 { 0.0 } else { self.upper }
    }

    #[inline(always)]
    fn floor(self, kink: f64) -> f64 {
        if self.value > 0.0 && kink > 0.0 { 0.0 } else { self.lower }
    }

    pub fn is_free(self) -> bool {
        self.value != 0.0 && self.lower < self.value && self.value < self.upper
    }
}

#[derive(Clone)]
pub(crate) struct Problem {
    /// The row of the kernel matrix that each variable belongs to.
    pub points: Vec<usize>,
    pub targets: Vec<f64>,
    /// A feasible start.
    pub variables: Vec<Variable>,
    /// κ.
    pub kink: f64,
    /// The size of residual that the tolerance is relative to.
    pub unit: f64,
    /// The typical size of a target, which is at least the unit.
    pub spread: f64,
}

#[derive(Clone, Copy)]
pub(crate) struct Limits<'a> {
    pub tolerance: f64,
    pub most_steps: usize,
    pub cache_bytes: usize,
    pub monitor: Monitor<'a>,
}

pub(crate) struct Solution {
    pub values: Vec<f64>,
    /// t − Kβ. Those of variables that are 0 and far from the margin may be rough.
    pub residuals: Vec<f64>,
    pub intercept: f64,
    /// Under a linear kernel, w, if Σβx would not give it accurately.
    pub plane: Option<Vec<f64>>,
    pub steps: usize,
    /// In units of the problem.
    pub violation: f64,
}

impl Problem {
    pub fn solve(&self, matrix: &KernelMatrix<'_>, limits: Limits<'_>) -> Result<Solution> {
        rounds::Solver::new(self, matrix, limits).run()
    }

    /// Makes a solution the start of the next fit.
    pub fn start_from(&mut self, solution: &Solution) {
        self.variables
            .iter_mut()
            .zip(&solution.values)
            .for_each(|(variable, &value)| variable.value = value);
    }

    /// Cuts some bounds to a share of what they were, and brings Σβ back to 0 by shrinking
    /// variables of the sign that is then in excess.
    pub fn cut_bounds(&mut self, indices: &[usize], share: f64) {
        let mut excess = 0.0;
        for &index in indices {
            let Variable { value, lower, upper } = self.variables[index];
            let (lower, upper) =
                if share > 0.0 { (lower * share, upper * share) } else { (0.0, 0.0) };
            self.variables[index] = Variable { value: value.clamp(lower, upper), lower, upper };
            excess += self.variables[index].value - value;
        }
        for takes_free in [true, false] {
            for variable in
                self.variables.iter_mut().filter(|variable| variable.is_free() == takes_free)
            {
                let taken = if excess > 0.0 {
                    variable.value.clamp(0.0, excess)
                } else {
                    variable.value.clamp(excess, 0.0)
                };
                variable.value -= taken;
                excess -= taken;
            }
        }
    }
}
