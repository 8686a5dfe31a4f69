//! The problem on one working set, whose kernel matrix is in memory.

use statlearn_compute::simd::Aligned;

use super::problem::{Slopes, Variable};

/// Each vector is padded to the length of a line of the matrix. No padding is in I_up or I_low.
pub(crate) struct Subproblem<'a> {
    matrix: &'a [f64],
    pub variables: Vec<Variable>,
    pub epsilon: f64,
    pub residuals: Aligned<f64>,
    pub diagonal: Aligned<f64>,
    /// Each variable's [`Slopes`], less its residual.
    pub up_offsets: Aligned<f64>,
    pub low_offsets: Aligned<f64>,
}

impl<'a> Subproblem<'a> {
    /// `matrix` has a line for each variable, as `KernelMatrix::fill_square` writes it.
    pub fn new(
        matrix: &'a [f64],
        variables: Vec<Variable>,
        residuals: impl Iterator<Item = f64>,
        epsilon: f64,
    ) -> Self {
        let stride = matrix.len() / variables.len();
        let mut subproblem = Self {
            matrix,
            variables,
            epsilon,
            residuals: Aligned::zeros(stride),
            diagonal: Aligned::zeros(stride),
            up_offsets: Aligned::zeros(stride),
            low_offsets: Aligned::zeros(stride),
        };
        subproblem.up_offsets.fill(f64::NEG_INFINITY);
        subproblem.low_offsets.fill(f64::INFINITY);
        for (index, residual) in residuals.enumerate() {
            subproblem.residuals[index] = residual;
            subproblem.diagonal[index] = matrix[index * stride + index];
            subproblem.set_beta(index, subproblem.variables[index].beta);
        }
        subproblem
    }

    pub fn n_variables(&self) -> usize {
        self.variables.len()
    }

    /// One variable's kernel values, with their padding.
    #[inline(always)]
    pub fn line(&self, index: usize) -> &'a [f64] {
        let stride = self.residuals.len();
        &self.matrix[index * stride..][..stride]
    }

    #[inline(always)]
    pub fn slopes(&self, index: usize) -> Slopes {
        let residual = self.residuals[index];
        Slopes { up: residual + self.up_offsets[index], low: residual + self.low_offsets[index] }
    }

    /// Changes a variable, but not the residuals.
    #[inline(always)]
    pub fn set_beta(&mut self, index: usize, beta: f64) {
        self.variables[index].beta = beta;
        let offsets = self.variables[index].slopes(0.0, self.epsilon);
        self.up_offsets[index] = offsets.up;
        self.low_offsets[index] = offsets.low;
    }
}
