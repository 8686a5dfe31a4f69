//! The covariance of any estimate that sets a sum of the rows' scores to 0 (Huber, 1967).

use std::sync::Arc;

use statlearn_compute::slices::sum;
use statlearn_compute::{as_column, product};
use statlearn_core::faer::Mat;
use statlearn_core::{Accepts, Error, ErrorKind, Monitor, Names, Result};
use statlearn_linalg_utils::Cholesky;

use super::assumptions::{Plan, StandardErrors, WeightsAre};
use super::centered::Center;
use super::covariance::{Covariance, Meat};
use super::estimates::{Estimates, INTERCEPT, Kind, Parameter};
use super::printed::count;
use super::refits::Refits;
use super::sandwich::{Sandwich, Scores};
use crate::solvers::basis::{Basis, Intercept};

pub(super) const ACCEPTS: Accepts =
    Accepts::any_layout("inference").with_offsets().with_intercept_alone();

/// Fewer residual degrees of freedom than this are the rounding in a sum of weights.
pub(super) const NO_FREEDOM: f64 = 1e-6;
/// The data are a model's own if the squared whitened score is under this share of the deviance.
const MOST_SQUARED_SCORE: f64 = 1e-6;

pub(super) fn other_data() -> Error {
    let message = "the model is not the fit of these data; pass the x, y, weights and offsets that it was fitted on";
    Error::new(ErrorKind::InvalidData, message)
}

pub(super) fn no_freedom(n_observations: f64, rank: usize, meaning: Option<WeightsAre>) -> Error {
    let remedy = if meaning == Some(WeightsAre::Counts) {
        "the weights may not be counts"
    } else {
        "use fewer columns"
    };
    Error::new(
        ErrorKind::Degenerate,
        format!(
            "{n_observations} observations leave no degrees of freedom for {rank} coefficients; {remedy}"
        ),
    )
}

/// The intercept, if it is a column of the basis, and then each independent column, with the row of
/// the basis's `to_coefficients` that gives each.
pub(super) fn parameters_of(
    basis: &Basis,
    prefix: &str,
    intercept: f64,
    slopes: &[f64],
) -> (Vec<Parameter>, Mat<f64>) {
    let mut slopes = slopes.to_vec();
    let intercept = intercept + basis.factor.concentrate(&mut slopes);
    let mut parameters = Vec::new();
    if basis.intercept == Intercept::Column {
        parameters.push(Parameter {
            prefix: format!("{prefix}{INTERCEPT}"),
            column: None,
            estimate: intercept,
        });
    }
    let kept = (0..slopes.len()).filter(|j| basis.factor.dependent().binary_search(j).is_err());
    parameters.extend(kept.map(|j| Parameter {
        prefix: prefix.to_owned(),
        column: Some(j),
        estimate: slopes[j],
    }));
    let row = |term: usize| parameters[term].column.map_or(0, |j| j + 1);
    let map = Mat::from_fn(parameters.len(), basis.len(), |term, k| {
        basis.to_coefficients[(row(term), k)]
    });
    (parameters, map)
}

/// The matrix T with TTᵀ the inverse of an information, of which only the lower triangle is read.
pub(super) fn inverse_root(information: &Mat<f64>) -> Result<Mat<f64>> {
    let message = "the information is singular, so there are no standard errors; use more rows or fewer columns";
    let cholesky = Cholesky::new(information.as_ref())
        .ok_or_else(|| Error::new(ErrorKind::Degenerate, message))?;
    Ok(cholesky.inverse_lower().transpose().to_owned())
}

/// Requires that a likelihood's gradient is 0, but for rounding.
pub(super) fn require_optimum(root: &Mat<f64>, gradient: &[f64], deviance: f64) -> Result<()> {
    let squared_score = product(root.transpose(), as_column(gradient)).squared_norm_l2();
    if squared_score <= MOST_SQUARED_SCORE * deviance { Ok(()) } else { Err(other_data()) }
}

/// A fit in the parameters θ of its solver, which are mostly coefficients of a [`Basis`].
pub(super) struct MEstimate<'a> {
    pub kind: Kind,
    pub title: String,
    pub names: &'a Names,
    pub basis: &'a Basis,
    pub parameters: Vec<Parameter>,
    /// The derivative of those in θ.
    pub jacobian: Mat<f64>,
    /// The [`inverse_root`] of the information in θ.
    pub root: Mat<f64>,
    /// The whitened covariance under the model's own assumptions.
    pub classical: Meat,
    /// Each row's weighted derivative in each linear predictor, one predictor after another.
    pub row_gradients: Vec<f64>,
    /// The derivative in θ of each predictor's constant and its coefficients on the basis.
    pub predictors: Mat<f64>,
    /// With the deviance and the null deviance.
    pub likelihood: Option<(Arc<dyn Refits>, [f64; 2])>,
}

/// [`MEstimate::predictors`] where θ holds one predictor's coefficients after another.
pub(super) fn separate_predictors(q: usize, n_outputs: usize) -> Mat<f64> {
    Mat::from_fn((q + 1) * n_outputs, q * n_outputs, |i, k| f64::from(i == k + 1 + k / q))
}

/// The rows' weighted derivatives as those of one observation.
pub(super) fn per_copy(mut row_gradients: Vec<f64>, copies: &[f64]) -> Vec<f64> {
    for (value, &copies) in row_gradients.iter_mut().zip(copies.iter().cycle()) {
        *value = if copies > 0.0 { *value / copies } else { 0.0 };
    }
    row_gradients
}

impl MEstimate<'_> {
    pub(super) fn estimates(mut self, plan: &Plan<'_>, monitor: Monitor<'_>) -> Result<Estimates> {
        let z = self.basis.z();
        let copies = plan.copies(z.n_rows());
        let n_observations = sum(&copies);
        let row_gradients = std::mem::take(&mut self.row_gradients);
        let root = product(self.predictors.as_ref(), self.root.as_ref());
        self.with_covariance(plan, n_observations, |Sandwich { rank, df, .. }| {
            let values = per_copy(row_gradients, &copies);
            let origin = Center::at(vec![0.0; z.n_columns()]);
            Scores { rows: origin.of(z)?, values, copies, root: root.as_ref(), rank, monitor }
                .covariance(plan, df)
        })
    }

    /// The estimates with the classical covariance, or with the `robust` one if the plan asks for it.
    pub(super) fn with_covariance(
        self,
        plan: &Plan<'_>,
        n_observations: f64,
        robust: impl FnOnce(Sandwich) -> Result<Covariance>,
    ) -> Result<Estimates> {
        let rank = self.parameters.len();
        let is_robust = plan.errors != StandardErrors::Classical;
        let residual_df = n_observations - rank as f64;
        if residual_df < NO_FREEDOM && (is_robust || self.likelihood.is_none()) {
            return Err(no_freedom(n_observations, rank, plan.meaning));
        }
        if let StandardErrors::Hc2 | StandardErrors::Hc3 = plan.errors {
            return Err(Error::setting(
                "standard_errors",
                format!("{:?}", plan.errors),
                "another kind, since only a GLM has leverages",
            ));
        }

        let df = if self.likelihood.is_some() { f64::INFINITY } else { residual_df };
        let covariance = if is_robust {
            robust(Sandwich { errors: plan.errors, n: n_observations, rank, df })?
        } else {
            Covariance::classical(self.classical, df)
        };
        let (refits, deviances) = self.likelihood.unzip();
        let n = count(n_observations);
        Ok(Estimates {
            kind: self.kind,
            heading: format!(
                "{}; {n} observations{}{}",
                self.title,
                plan.describe_weights(),
                covariance.description
            ),
            names: self.names.clone(),
            n_columns: self.basis.factor.center().len(),
            dependent: self.basis.factor.dependent().to_vec(),
            parameters: self.parameters,
            roots: product(self.root.transpose(), self.jacobian.transpose()),
            covariance,
            n_observations,
            rank,
            n_parameters: rank,
            dispersion: 1.0,
            deviances,
            shows_likelihood: plan.meaning != Some(WeightsAre::Sampling),
            refits,
        })
    }
}

/// The deviance of the model in which each class has its share of the weight.
pub(super) fn null_deviance_of_classes(totals: &[f64]) -> f64 {
    let total = sum(totals);
    -2.0 * totals
        .iter()
        .filter(|&&weight| weight > 0.0)
        .map(|weight| weight * (weight / total).ln())
        .sum::<f64>()
}
