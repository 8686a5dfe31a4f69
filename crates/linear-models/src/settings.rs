//! Settings that several estimators share.

use statlearn_core::{Result, check};

/// When an iterative solver stops.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Stopping {
    pub tolerance: f64,
    pub max_iterations: usize,
    pub allow_unconverged: bool,
}

impl Stopping {
    pub(crate) const NEWTON: Self =
        Self { tolerance: 1e-8, max_iterations: 10_000, allow_unconverged: false };
    pub(crate) const DESCENT: Self =
        Self { tolerance: 1e-4, max_iterations: 100_000, allow_unconverged: false };

    /// The last steps of an interior-point method each gain three digits.
    pub(crate) const INTERIOR: Self =
        Self { tolerance: 1e-13, max_iterations: 500, allow_unconverged: false };

    pub(crate) fn check(&self) -> Result<()> {
        check::proper_fraction("tolerance", self.tolerance)?;
        check::at_least("max_iterations", self.max_iterations, 1)
    }
}

/// Writes builder methods that each store their argument in a field.
macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident($value:ident: $type:ty) => $($field:ident).+ = $stored:expr;)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $name(mut self, $value: $type) -> Self {
            self.$($field).+ = $stored;
            self
        }
    )*};
}

macro_rules! intercept_setter {
    ($($field:ident).+) => {
        crate::settings::setters! {
            /// Whether to fit an intercept, which is never penalised. The default is to.
            intercept(intercept: bool) => $($field).+ = intercept;
        }
    };
}

macro_rules! stopping_setters {
    ($($field:ident).+, $tolerance:literal, $iterations:literal) => {
        crate::settings::setters! {
            #[doc = $tolerance]
            tolerance(tolerance: f64) => $($field).+.tolerance = tolerance;
            #[doc = $iterations]
            max_iterations(limit: usize) => $($field).+.max_iterations = limit;
            /// Whether a fit that misses the tolerance is returned, with a report that says so,
            /// instead of being an error.
            allow_unconverged(allow: bool) => $($field).+.allow_unconverged = allow;
        }
    };
}

/// Implements `Step` for an estimator, given its target and the field that says whether it fits an
/// intercept.
macro_rules! linear_step {
    ($estimator:ty: $target:ty, $($field:tt).+) => {
        impl statlearn_core::Step for $estimator {
            type Target = $target;

            fn takes(&self, _next: statlearn_core::Takes) -> statlearn_core::Takes {
                use statlearn_core::Takes::{Sparse, SparseUncentered};
                if self.omits_intercept() { Sparse } else { SparseUncentered }
            }

            fn omits_intercept(&self) -> bool {
                !self.$($field).+
            }

            fn without_intercept(&self) -> Self {
                let mut estimator = Clone::clone(self);
                estimator.$($field).+ = false;
                estimator
            }
        }
    };
}

pub(crate) use {intercept_setter, linear_step, setters, stopping_setters};
