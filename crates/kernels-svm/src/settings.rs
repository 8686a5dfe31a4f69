//! The settings that every kernel machine has.

use statlearn_core::{Monitor, Result, check};

use crate::Kernel;
use crate::smo::Limits;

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
        let kernel = Kernel::rbf();
        Self {
            kernel,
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
        check::at_least("cache_bytes", self.cache_bytes, 8192)?;
        let most_steps = self.max_iterations.unwrap_or(n_rows.saturating_mul(100).max(10_000_000));
        check::at_least("max_iterations", most_steps, 1)?;
        Ok(Limits { tolerance: self.tolerance, most_steps, cache_bytes: self.cache_bytes, monitor })
    }
}

/// Gives an estimator with a field `settings` its builder methods.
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
            pub fn kernel(mut self, kernel: $crate::Kernel) -> Self {
                let gamma = kernel.gamma.or(self.settings.kernel.gamma);
                self.settings.kernel = $crate::Kernel { gamma, ..kernel };
                self
            }

            /// Sets the kernel's γ.
            #[must_use]
            pub fn gamma(mut self, gamma: f64) -> Self {
                self.settings.kernel.gamma = Some(gamma);
                self
            }

            /// Sets the largest violation of the optimality conditions that ends the fit. The
            /// default is LIBSVM's, 10⁻³; decision values are about as accurate.
            #[must_use]
            pub fn tolerance(mut self, tolerance: f64) -> Self {
                self.settings.tolerance = tolerance;
                self
            }

            /// Sets the most SMO steps and pivots for one machine. The default is 100 for each row, and at
            /// least 10 million.
            #[must_use]
            pub fn max_iterations(mut self, max_iterations: usize) -> Self {
                self.settings.max_iterations = Some(max_iterations);
                self
            }

            /// Sets the most memory for kernel values, at least 8,192 bytes. The default is
            /// 256 MiB, of which a fit takes only what it needs.
            #[must_use]
            pub fn cache_bytes(mut self, cache_bytes: usize) -> Self {
                self.settings.cache_bytes = cache_bytes;
                self
            }

            /// With `true`, missing the tolerance is not an error, and shows in the `report()`.
            #[must_use]
            pub fn allow_unconverged(mut self, allow: bool) -> Self {
                self.settings.allow_unconverged = allow;
                self
            }
        }
    };
}

pub(crate) use kernel_machine_settings;
