//! The settings of a mixture that do not depend on its family.

use statlearn_core::{DEFAULT_SEED, Error, ErrorKind, Result, check};

use super::trimming::Trimming;
use crate::trimming::check_share;

const DEFAULT_STARTS: usize = 10;

#[derive(Debug, Clone, Copy)]
pub(crate) struct Settings {
    pub k: usize,
    pub hard: bool,
    pub trim: f64,
    pub rule: Trimming,
    /// `None` for the default.
    pub restarts: Option<usize>,
    pub max_iterations: usize,
    pub tolerance: f64,
    pub seed: u64,
}

impl Settings {
    pub fn new(k: usize) -> Self {
        Self {
            k,
            hard: false,
            trim: 0.0,
            rule: Trimming::default(),
            restarts: None,
            max_iterations: 500,
            tolerance: 1e-6,
            seed: DEFAULT_SEED,
        }
    }

    pub fn n_starts(&self) -> usize {
        self.restarts.unwrap_or(DEFAULT_STARTS)
    }

    pub fn check(&self, n_samples: usize, weights: Option<&[f64]>) -> Result<()> {
        check::at_least("k", self.k, 1)?;
        check::at_least("restarts", self.n_starts(), 1)?;
        check::at_least("max_iterations", self.max_iterations, 1)?;
        check::non_negative("tolerance", self.tolerance)?;
        check_share(self.trim)?;
        if n_samples == 0 {
            return Err(Error::new(
                ErrorKind::Shape,
                "there are no rows or samples; Mixture needs at least one",
            ));
        }
        if self.k > n_samples {
            let message = format!(
                "{} components need as many distinct samples, but there are only {n_samples}; lower k",
                self.k
            );
            return Err(Error::new(ErrorKind::Degenerate, message));
        }
        weights.map_or(Ok(()), |weights| check::weights(weights, n_samples))
    }
}
