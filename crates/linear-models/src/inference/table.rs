//! The estimates of an unpenalised GLM, with the figures of the whole fit.

use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use statlearn_core::{Error, ErrorKind, Result};

use super::estimates::Estimates;
use super::information::Information;
use super::observations::Observations;
use crate::models::linear_model::LinearModel;

/// What R's `summary`, `anova` and `influence.measures` say of an `lm` or `glm`. It prints as a table.
///
/// It has all the methods of its [`Estimates`]. A figure that the data do not define is `None`.
///
/// ```
/// use statlearn_linear_models::{Data, Ols};
///
/// let (x, y) = ([[0.0], [1.0], [2.0], [3.0]], [0.0, 2.0, 1.0, 3.0]);
/// let inference = Ols::new().fit(&x, &y)?.inference(Data::new(&x, &y))?.names(["dose"])?;
/// let dose = &inference.terms()[1];
/// assert!((dose.estimate - 0.8).abs() < 1e-12 && (dose.p_value.unwrap() - 0.2).abs() < 1e-12);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Clone)]
pub struct Inference {
    pub(super) estimates: Estimates,
    /// The fit with slopes of 0 on the dependent columns.
    pub(super) model: LinearModel,
    /// The fit as it was given, which predicts.
    pub(super) fitted_model: LinearModel,
    pub(super) information: Information,
    pub(super) rows: Arc<Observations>,
    pub(super) null_deviance: f64,
    /// The squared length of the whitened score: how far the fit is from the exact optimum.
    pub(super) squared_score: f64,
    /// One for each kind.
    pub(super) residuals: [OnceLock<Vec<f64>>; 3],
    pub(super) leverages: OnceLock<Result<Vec<f64>>>,
}

statlearn_core::brief_debug!(Inference { estimates, model });

impl Deref for Inference {
    type Target = Estimates;

    fn deref(&self) -> &Estimates {
        &self.estimates
    }
}

impl From<Inference> for Estimates {
    fn from(inference: Inference) -> Self {
        inference.estimates
    }
}

impl Inference {
    /// Names the columns.
    pub fn names(self, names: impl IntoIterator<Item = impl ToString>) -> Result<Self> {
        Ok(Self { estimates: self.estimates.names(names)?, ..self })
    }

    /// With one more line above the table.
    pub(crate) fn with_note(mut self, note: &str) -> Self {
        self.estimates.heading += &format!("\n{note}");
        self
    }

    /// The covariance of absorbed effects is not computed.
    pub(super) fn require_no_effects(&self, what: &str) -> Result<()> {
        if self.model.effects().is_none() {
            return Ok(());
        }
        let message = format!(
            "{what} need the uncertainty of the absorbed effects; make those factors ordinary terms"
        );
        Err(Error::new(ErrorKind::Unsupported, message))
    }

    /// n, less 1 for an intercept.
    pub fn null_df(&self) -> f64 {
        self.n_observations - f64::from(self.model.fitted.has_intercept)
    }

    /// Pearson's χ² over the residual degrees of freedom, which for least squares is σ²; or 1, for a
    /// family without a dispersion.
    pub fn dispersion(&self) -> f64 {
        self.dispersion
    }

    /// The deviance, which for least squares is the residual sum of squares.
    pub fn deviance(&self) -> f64 {
        self.rows.deviance
    }

    /// The deviance with only the intercept, if there is one, and the offsets.
    pub fn null_deviance(&self) -> f64 {
        self.null_deviance
    }

    /// 1 − deviance/null deviance.
    pub fn r_squared(&self) -> Option<f64> {
        self.null_deviance.is_normal().then(|| 1.0 - self.deviance() / self.null_deviance)
    }

    /// R², with each deviance divided by its degrees of freedom.
    pub fn adjusted_r_squared(&self) -> Option<f64> {
        let r_squared = self.r_squared().filter(|_| self.residual_df() > 0.0)?;
        Some(1.0 - (1.0 - r_squared) * self.null_df() / self.residual_df())
    }

    /// For each column, 1/(1 − R²) of its regression on the others; `None` if it is dependent.
    pub fn variance_inflation(&self) -> &[Option<f64>] {
        &self.information.inflations
    }
}
