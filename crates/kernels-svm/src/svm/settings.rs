//! The settings that every kernel machine has.

use statlearn_core::{Monitor, Result, check};

use crate::kernel::formula::Kernel;
use crate::solvers::smo::problem::Limits;

/// The kernel matrix of 32 points.
const MIN_CACHE_BYTES: usize = 8192;
/// The default limit on steps is LIBSVM's: this many for each row, and at least the next number.
const DEFAULT_STEPS_PER_ROW: usize = 100;
const MIN_DEFAULT_STEPS: usize = 10_000_000;

#[derive(Debug, Clone)]
pub(crate) struct Settings {
    pub kernel: Kernel,
    pub tolerance: f64,
    pub max_iterations: Option<usize>,
    pub cache_bytes: usize,
    pub allow_unconverged: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            kernel: Kernel::rbf(),
            tolerance: 1e-3,
            max_iterations: None,
            cache_bytes: 256 << 20,
            allow_unconverged: false,
        }
    }
}

impl Settings {
    pub fn limits<'a>(&self, n_rows: usize, monitor: Monitor<'a>) -> Result<Limits<'a>> {
        check::positive("tolerance", self.tolerance)?;
        check::at_least("cache_bytes", self.cache_bytes, MIN_CACHE_BYTES)?;
        let default_steps = n_rows.saturating_mul(DEFAULT_STEPS_PER_ROW).max(MIN_DEFAULT_STEPS);
        let max_steps = self.max_iterations.unwrap_or(default_steps);
        check::at_least("max_iterations", max_steps, 1)?;
        Ok(Limits { tolerance: self.tolerance, max_steps, cache_bytes: self.cache_bytes, monitor })
    }
}

/// Gives an estimator with a field `settings` its builder methods. [`Settings`] must be in scope.
macro_rules! kernel_machine_settings {
    ($estimator:ty) => {
        impl Default for $estimator {
            fn default() -> Self {
                Self::new()
            }
        }

        impl $estimator {
            /// Sets the kernel. The default is RBF, with a γ that follows the data's variance.
            #[must_use]
            pub fn kernel(self, kernel: $crate::Kernel) -> Self {
                let gamma = kernel.gamma.or(self.settings.kernel.gamma);
                let kernel = $crate::Kernel { gamma, ..kernel };
                Self { settings: Settings { kernel, ..self.settings }, ..self }
            }

            /// Sets the kernel's γ.
            #[must_use]
            pub fn gamma(self, gamma: f64) -> Self {
                let kernel = self.settings.kernel.gamma(gamma);
                Self { settings: Settings { kernel, ..self.settings }, ..self }
            }

            /// Sets the largest violation of the optimality conditions that ends the fit. The
            /// default is LIBSVM's, 10⁻³; decision values are about as accurate.
            #[must_use]
            pub fn tolerance(self, tolerance: f64) -> Self {
                Self { settings: Settings { tolerance, ..self.settings }, ..self }
            }

            /// Sets the most SMO steps and pivots for one machine. The default is 100 for each row, and at
            /// least 10 million.
            #[must_use]
            pub fn max_iterations(self, max_iterations: usize) -> Self {
                let max_iterations = Some(max_iterations);
                Self { settings: Settings { max_iterations, ..self.settings }, ..self }
            }

            /// Sets the most memory for kernel values, at least 8,192 bytes. The default is
            /// 256 MiB, of which a fit takes only what it needs.
            #[must_use]
            pub fn cache_bytes(self, cache_bytes: usize) -> Self {
                Self { settings: Settings { cache_bytes, ..self.settings }, ..self }
            }

            /// With `true`, missing the tolerance is not an error, and shows in the `report()`.
            #[must_use]
            pub fn allow_unconverged(self, allow_unconverged: bool) -> Self {
                Self { settings: Settings { allow_unconverged, ..self.settings }, ..self }
            }
        }
    };
}

pub(crate) use kernel_machine_settings;
