//! What a fitted kernel machine shows of itself.

use std::fmt;

use statlearn_core::faer::Mat;
use statlearn_core::{Brief, Error, ErrorKind, Features, Report, Result, brief_debug, try_zeros};

use crate::classes::to_matrix;
use crate::kernel::expansion::Expansion;
use crate::kernel::formula::Form;
use crate::kernel::polynomial::PolynomialMap;
use crate::kernel::terms::Terms;
use crate::solvers::smo::objectives::Objectives;

/// The machines of one model, which share their support vectors.
#[derive(Clone)]
pub(crate) struct Machines {
    pub expansion: Expansion,
    pub objectives: Vec<Objectives>,
    pub report: Report,
}

brief_debug!(Machines { expansion, objectives, report });

impl fmt::Display for Machines {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Expansion { space, rows, .. } = &self.expansion;
        write!(f, "{} features, {} support vectors, {}", space.n_features, rows.len(), space.kernel)
    }
}

impl Machines {
    pub fn get(&self, index: usize) -> Machine<'_> {
        Machine { machines: self, index }
    }

    /// A column for each machine.
    pub fn decision_values(&self, x: Features<'_>) -> Result<Mat<f64>> {
        to_matrix(&self.expansion.evaluate(x)?, self.objectives.len())
    }
}

/// One decision function f(x) = Σ βᵢK(xᵢ, x) + b = w·φ(x) + b, borrowed from its model.
#[derive(Clone, Copy)]
pub struct Machine<'a> {
    machines: &'a Machines,
    index: usize,
}

impl fmt::Debug for Machine<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Machine")
            .field("dual_coefficients", &Brief(self.dual_coefficients()))
            .field("intercept", &self.intercept())
            .field("objectives", &self.machines.objectives[self.index])
            .finish_non_exhaustive()
    }
}

impl<'a> Machine<'a> {
    fn terms(&self) -> &'a Terms {
        &self.machines.expansion.functions[self.index]
    }

    /// The training row of each of its support vectors.
    pub fn support_rows(&self) -> Vec<usize> {
        self.terms().vectors.iter().map(|&vector| self.machines.expansion.rows[vector]).collect()
    }

    /// βᵢ for each of [`support_rows`](Self::support_rows): αᵢyᵢ in a classifier. This is
    /// scikit-learn's `dual_coef_`, which with three or more classes has the opposite sign.
    pub fn dual_coefficients(&self) -> &'a [f64] {
        &self.terms().coefficients
    }

    /// The Lagrange multipliers αᵢ = |βᵢ|.
    pub fn multipliers(&self) -> Vec<f64> {
        self.dual_coefficients().iter().map(|coefficient| coefficient.abs()).collect()
    }

    /// b.
    pub fn intercept(&self) -> f64 {
        let planes = self.machines.expansion.hyperplanes();
        planes.map_or(self.terms().intercept, |planes| planes.intercepts_at_zero()[self.index])
    }

    /// w, for a linear kernel, or for a polynomial one in the coordinates of [`PolynomialMap`].
    pub fn coefficients(&self) -> Result<Vec<f64>> {
        let expansion = &self.machines.expansion;
        if let Some(planes) = expansion.hyperplanes() {
            return Ok(planes.normal(self.index).to_vec());
        }
        let kernel = &expansion.space.kernel;
        let (Form::Polynomial(degree), Some(gamma), Some(vectors)) =
            (&kernel.form, kernel.gamma, &expansion.vectors)
        else {
            let message = "only linear and polynomial kernels have explicit coefficients";
            return Err(Error::new(ErrorKind::Unsupported, message));
        };
        let map = PolynomialMap::new(vectors.n_columns(), *degree, gamma, kernel.offset)?;
        let mut sums: Vec<f64> = try_zeros("the coefficients", map.dimension(), 1)?;
        for (&vector, coefficient) in self.terms().vectors.iter().zip(self.dual_coefficients()) {
            let mapped = map.transform(&vectors.view().select(&[vector])?)?;
            mapped.view().for_each_stored(|_, column, value| sums[column] += coefficient * value);
        }
        Ok(sums)
    }

    /// ‖w‖² = Σ βᵢβⱼK(xᵢ, xⱼ).
    pub fn squared_norm(&self) -> f64 {
        self.machines.objectives[self.index].squared_norm
    }

    /// 1/‖w‖: the distance in feature space from f = 0 to f = ±1. It is undefined for w = 0.
    pub fn margin(&self) -> Result<f64> {
        if self.squared_norm() > 0.0 {
            return Ok(self.squared_norm().sqrt().recip());
        }
        Err(Error::new(
            ErrorKind::Degenerate,
            "the margin is undefined, because ‖w‖² is not positive",
        ))
    }

    /// The estimator's objective at this fit.
    pub fn primal_objective(&self) -> f64 {
        self.machines.objectives[self.index].primal
    }

    /// The dual objective, which meets the primal from below. LIBSVM prints its negative as `obj`.
    pub fn dual_objective(&self) -> f64 {
        self.machines.objectives[self.index].dual
    }
}

/// Gives a model with a field `machines` the methods that all kernel machines share.
macro_rules! kernel_machine_methods {
    () => {
        /// The kernel, with the γ that was used.
        pub fn kernel(&self) -> &$crate::Kernel {
            &self.machines.expansion.space.kernel
        }

        /// The support vectors; `None` under a precomputed kernel.
        pub fn support_vectors(&self) -> Option<$crate::Features<'_>> {
            self.machines.expansion.vectors.as_ref().map(|vectors| vectors.view())
        }

        /// The training row of each support vector.
        pub fn support_rows(&self) -> &[usize] {
            &self.machines.expansion.rows
        }

        /// The names of the features, if they had any in training.
        pub fn names(&self) -> &$crate::Names {
            &self.machines.expansion.space.names
        }

        /// The number of columns that it takes.
        pub fn n_features(&self) -> usize {
            self.machines.expansion.space.n_features
        }

        /// The SMO steps and pivots taken, and the largest violation of the optimality conditions.
        pub fn report(&self) -> &$crate::Report {
            &self.machines.report
        }
    };
}

pub(crate) use kernel_machine_methods;
