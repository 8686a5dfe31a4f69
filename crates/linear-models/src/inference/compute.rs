//! Computes an [`Inference`] from a model and its data.

use statlearn_compute::product;
use statlearn_compute::slices::{dot, sum};
use statlearn_core::faer::{Mat, Scale};
use statlearn_core::{Accepts, Data, Error, ErrorKind, Features, Monitor, Number, Result};
use statlearn_linalg_utils::Rows;

use super::assumptions::{Assumptions, StandardErrors, WeightsAre};
use super::observations::Observations;
use super::sandwich::{Whitened, whiten};
use super::table::{Inference, RowDiagnostics};
use crate::LinearModel;
use crate::models::coefficients::{Coefficients, Origin};
use crate::objective::loss::Loss;
use crate::solvers::glm;
use crate::solvers::least_squares::{Factor, LeastSquares};

/// A leverage closer than this to 1 is 1, but for rounding.
const FULL_LEVERAGE: f64 = 1.0 - 1e-10;

/// Fewer residual degrees of freedom than this are the rounding in a sum of weights.
const NO_FREEDOM: f64 = 1e-6;

/// The data are the model's own if the score is within this many times the fit's certificate, taken
/// to be at least this, or its square is under this share of the null deviance.
const SCORE_MARGIN: f64 = 10.0;
const LEAST_CERTIFICATE: f64 = 1e-4;
const EXACT_FIT: f64 = 1e-12;

impl LinearModel {
    /// Standard errors, tests and diagnostics of an unpenalised fit, from the data it was fitted on.
    ///
    /// It takes O(np²) time. For weighted data, or for robust standard errors, use
    /// [`inference_with`](Self::inference_with).
    pub fn inference<Y: Number>(&self, data: Data<'_, Y>) -> Result<Inference> {
        self.inference_with(data, Assumptions::new())
    }

    /// As [`inference`](Self::inference), given a [`WeightsAre`], a [`StandardErrors`], or both as
    /// [`Assumptions`].
    pub fn inference_with<Y: Number>(
        &self,
        data: Data<'_, Y>,
        assumptions: impl Into<Assumptions>,
    ) -> Result<Inference> {
        self.infer(data.with_y(&Y::widen(data.y())), assumptions.into())
    }

    fn infer(&self, data: Data<'_, f64>, assumptions: Assumptions) -> Result<Inference> {
        require_regular_fit(&self.fitted)?;
        Accepts::any_layout("inference")
            .with_offsets()
            .with_trials()
            .with_intercept_alone()
            .supervised(&data)?;
        let meaning = assumptions.meaning_of(data.sample_weights())?;
        let errors = assumptions.errors()?;
        match (meaning, data.sample_weights()) {
            (Some(WeightsAre::Sampling), Some(weights)) => {
                let mean = sum(weights) / weights.iter().filter(|&&w| w > 0.0).count() as f64;
                let scaled: Vec<f64> = weights.iter().map(|weight| weight / mean).collect();
                infer(self, data.weights(&scaled), meaning, errors)
            }
            _ => infer(self, data, meaning, errors),
        }
    }
}

/// Wald's theory needs a maximum of the likelihood at which the score is 0.
fn require_regular_fit(fitted: &Coefficients) -> Result<()> {
    let message = if let Some(note) = glm::edge_note(&fitted.report) {
        format!("{note}, where Wald's standard errors do not hold; use the family's default link")
    } else if fitted.origin == Origin::Other {
        "inference needs a maximum-likelihood fit, without a penalty or class weights".to_owned()
    } else if !fitted.report.converged() {
        format!("inference needs a converged fit, but this one {}", fitted.report)
    } else {
        return Ok(());
    };
    Err(Error::new(ErrorKind::Unsupported, message))
}

fn null_deviance(loss: &Loss<'_>, has_intercept: bool, monitor: Monitor<'_>) -> Result<f64> {
    let mut intercept = if has_intercept { loss.null_intercepts()[0] } else { 0.0 };
    if has_intercept && loss.offsets.is_some() && !loss.is_squared() {
        let zeros = vec![0.0; loss.n_rows()];
        intercept = glm::fit(Features::column(&zeros), loss, &glm::Settings::DEFAULT, monitor)?
            .intercepts[0];
    }
    // Under some links a predictor of 0 gives no valid mean, and so no likelihood.
    let value = loss.value(&vec![intercept; loss.n_rows()]);
    Ok(if value.is_nan() { f64::INFINITY } else { 2.0 * value.max(0.0) })
}

fn degenerate(message: String) -> Error {
    Error::new(ErrorKind::Degenerate, message)
}

fn other_data() -> Error {
    let message = "the model is not the fit of these data; pass the x, y, weights and offsets that it was fitted on";
    Error::new(ErrorKind::InvalidData, message)
}

/// The squared length of score that rounding the coefficients alone can give.
fn rounding_in_score(model: &LinearModel, factor: &Factor) -> f64 {
    /// A few dozen roundings, for a sum of terms that cancel.
    const RELATIVE_ERROR: f64 = 1e-14;
    let slopes = model.coefficients();
    let terms = (0..slopes.len()).map(|j| slopes[j].abs() * factor.magnitude(j));
    let size = model.intercept().abs() + terms.sum::<f64>();
    factor.total_weight() * (RELATIVE_ERROR * size).powi(2)
}

/// The matrix that maps whitened coordinates to the fit at the columns' center, and to the slopes.
fn covariance_root(factor: &Factor, has_intercept: bool) -> Mat<f64> {
    let whitening = factor.whitening();
    let (p, rank) = whitening.shape();
    let mut root = Mat::zeros(p + 1, rank + 1);
    root[(0, 0)] = f64::from(has_intercept) / factor.total_weight().sqrt();
    root.submatrix_mut(1, 1, p, rank).copy_from(&whitening);
    root
}

/// Rounds the leverages that are all but 1, which HC2 and HC3 cannot divide by.
fn round_full_leverages(leverages: &mut [f64], errors: StandardErrors) -> Result<()> {
    for leverage in leverages.iter_mut() {
        if (FULL_LEVERAGE..2.0 - FULL_LEVERAGE).contains(leverage) {
            *leverage = 1.0;
        }
    }
    match (errors, leverages.iter().position(|&h| h >= 1.0)) {
        (StandardErrors::Hc2 | StandardErrors::Hc3, Some(row)) => Err(degenerate(format!(
            "row {row} has leverage 1, so HC2 and HC3 are undefined; use HC0 or HC1"
        ))),
        _ => Ok(()),
    }
}

/// Fisher's information XᵀWX, factorised.
fn information(
    model: &LinearModel,
    data: Data<'_, f64>,
    rows: &Observations<'_>,
) -> Result<Factor> {
    let weights = rows.weighted(&rows.unit.expected);
    if !(rows.unit.loss.iter().all(|loss| loss.is_finite()) && sum(&weights).is_normal()) {
        return Err(other_data());
    }
    let weighted = Rows { x: data.x(), y: None, weights: Some(&weights), monitor: data.monitor() };
    LeastSquares { intercept: model.fitted.has_intercept, ridge: 0.0 }
        .precise_factor(weighted, &model.fitted.dependent)
}

fn no_freedom(n_observations: f64, rank: usize, meaning: Option<WeightsAre>) -> Error {
    let remedy = if meaning == Some(WeightsAre::Counts) {
        "the weights may not be counts"
    } else {
        "use fewer columns"
    };
    degenerate(format!(
        "{n_observations} observations leave no degrees of freedom for {rank} coefficients; {remedy}"
    ))
}

/// The largest squared score that the fit of these very data could have.
fn most_squared_score(
    model: &LinearModel,
    factor: &Factor,
    deviance: f64,
    null_deviance: f64,
) -> f64 {
    let certificate = model.fitted.report.certificate().unwrap_or(0.0).max(LEAST_CERTIFICATE);
    (SCORE_MARGIN * certificate).powi(2) * deviance
        + EXACT_FIT * null_deviance.min(f64::MAX)
        + rounding_in_score(model, factor)
}

/// The same fit, with slopes of 0 on the dependent columns.
fn without_dependent_columns(model: &LinearModel, factor: &Factor) -> LinearModel {
    let mut basic = model.clone();
    basic.fitted.intercepts[0] += factor.concentrate(&mut basic.fitted.slopes);
    basic.fitted.dependent = factor.dependent().to_vec();
    basic
}

/// Each column's variance inflation factor; `None` for a dependent one.
fn inflations(factor: &Factor) -> Vec<Option<f64>> {
    let mut inflations = vec![None; factor.center().len()];
    for (k, &j) in factor.kept().iter().enumerate() {
        inflations[j] = Some(factor.inflation(k));
    }
    inflations
}

fn infer(
    model: &LinearModel,
    data: Data<'_, f64>,
    meaning: Option<WeightsAre>,
    errors: StandardErrors,
) -> Result<Inference> {
    let has_intercept = model.fitted.has_intercept;
    let has_dispersion = model.family.has_dispersion();
    let rows = Observations::new(model, data, meaning)?;
    let factor = information(model, data, &rows)?;
    let rank = factor.kept().len() + usize::from(has_intercept);
    let n_observations = sum(&rows.copies);
    let residual_df = n_observations - rank as f64;
    if residual_df < NO_FREEDOM && (has_dispersion || errors != StandardErrors::Classical) {
        return Err(no_freedom(n_observations, rank, meaning));
    }

    let root = covariance_root(&factor, has_intercept);
    let Whitened { mut leverages, score, meat } =
        whiten(data, factor.center(), &root, &rows, errors)?;
    let deviance = 2.0 * sum(&rows.weighted(&rows.unit.loss)).max(0.0);
    let null_deviance = null_deviance(&rows.loss, has_intercept, data.monitor())?;
    let squared_score = dot(&score, &score);
    if !deviance.is_finite()
        || squared_score > most_squared_score(model, &factor, deviance, null_deviance)
    {
        return Err(other_data());
    }
    round_full_leverages(&mut leverages, errors)?;

    // The covariance is φ·root·rootᵀ = φ·(XᵀWX)⁻¹, or the sandwich root·meat·rootᵀ.
    let dispersion = if has_dispersion { rows.pearson_squares() / residual_df } else { 1.0 };
    let meat = match errors {
        StandardErrors::Classical => None,
        StandardErrors::Hc1 => Some(Scale(n_observations / residual_df) * meat),
        StandardErrors::Hc0 | StandardErrors::Hc2 | StandardErrors::Hc3 => Some(meat),
    };
    let spread = match &meat {
        Some(meat) => product(root.as_ref(), meat.as_ref()),
        None => Scale(dispersion) * &root,
    };
    Ok(Inference {
        explained_deviance: if rows.loss.is_squared() {
            rows.explained_squares(has_intercept)
        } else {
            (null_deviance - deviance).max(0.0)
        },
        log_likelihood: rows.log_likelihood(deviance),
        rows: RowDiagnostics {
            deviance: rows.deviance_residuals(),
            gradients: rows.weighted(&rows.unit.gradient),
            response: rows.residuals,
            pearson: rows.pearson,
            leverages,
            eta: rows.eta,
            y: rows.loss.y.into_owned(),
            weights: rows.loss.weights.map(|weights| weights.into_owned()),
        },
        names: (0..data.x().n_columns()).map(|j| model.names().label(j).into_owned()).collect(),
        classes: None,
        center: factor.center().to_vec(),
        null_space: factor.null_space(),
        total_information: factor.total_weight(),
        fitted_model: model.clone(),
        model: without_dependent_columns(model, &factor),
        errors,
        meaning,
        root,
        meat,
        spread,
        inflations: inflations(&factor),
        squared_score,
        n_observations,
        dispersion,
        deviance,
        null_deviance,
    })
}
