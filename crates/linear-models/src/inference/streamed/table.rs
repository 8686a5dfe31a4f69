//! What inference from a stream gives.

use std::fmt;
use std::ops::Deref;

use statlearn_core::{Error, ErrorKind, Result};

use crate::inference::estimates::Estimates;
use crate::inference::printed::{count, figure};
use crate::inference::refits::{Held, Refits, Submodel};

/// The estimates of a fit to a stream, with the figures of the whole fit. It prints as a table.
///
/// It has the methods of its [`Estimates`]. It keeps no rows, so those that would fit again are errors:
/// profile intervals, and a GLM's table of deviances, for which Wald's tests stand in.
#[derive(Debug, Clone)]
pub struct StreamedInference(pub(super) Estimates);

impl Deref for StreamedInference {
    type Target = Estimates;

    fn deref(&self) -> &Estimates {
        &self.0
    }
}

impl From<StreamedInference> for Estimates {
    fn from(inference: StreamedInference) -> Self {
        inference.0
    }
}

impl StreamedInference {
    /// The deviance, which for least squares is the residual sum of squares.
    pub fn deviance(&self) -> f64 {
        self.0.deviances.unwrap_or_default()[0]
    }

    /// The deviance with only the intercept, if there is one, and the offsets.
    pub fn null_deviance(&self) -> f64 {
        self.0.deviances.unwrap_or_default()[1]
    }

    /// 1 − deviance/null deviance.
    pub fn r_squared(&self) -> Option<f64> {
        self.null_deviance().is_normal().then(|| 1.0 - self.deviance() / self.null_deviance())
    }

    /// Pearson's χ² over the residual degrees of freedom; or 1, for a family without a dispersion.
    pub fn dispersion(&self) -> f64 {
        self.0.dispersion
    }
}

impl fmt::Display for StreamedInference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_table(f)?;
        let df = count(self.residual_df());
        match self.r_squared().filter(|_| self.is_least_squares()) {
            Some(r_squared) => {
                let error = figure(self.dispersion().sqrt());
                write!(
                    f,
                    "\nResidual standard error {error} on {df} degrees of freedom; R² {r_squared:.4}"
                )?;
            }
            None => {
                let [deviance, null] = [self.deviance(), self.null_deviance()].map(figure);
                write!(
                    f,
                    "\nDeviance {deviance} on {df} degrees of freedom; null deviance {null}"
                )?;
            }
        }
        self.write_likelihood(f)
    }
}

/// All that is kept of a stream's rows.
pub(super) struct LogLikelihood(pub f64);

impl Refits for LogLikelihood {
    fn log_likelihood(&self) -> f64 {
        self.0
    }

    fn refit(&self, _held: Held<'_>) -> Result<Submodel> {
        let message = "this fits the model again, which needs the rows in memory; use wald_test or confidence_intervals";
        Err(Error::new(ErrorKind::Unsupported, message))
    }
}
