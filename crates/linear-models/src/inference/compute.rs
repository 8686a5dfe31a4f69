//! Computes an [`Inference`] from a model and its data.

use std::sync::{Arc, OnceLock};

use statlearn_compute::slices::{dot, sum};
use statlearn_compute::{Design, as_column, parallel, product};
use statlearn_core::faer::Mat;
use statlearn_core::{
    Accepts, Data, Error, ErrorKind, Features, Monitor, Names, Number, OwnedFeatures, Result,
};
use statlearn_linalg_utils::Rows;

use super::assumptions::{Assumptions, Plan, StandardErrors, WeightsAre, WithClusters};
use super::covariance::{Covariance, Meat};
use super::estimates::{Estimates, INTERCEPT, Kind, Parameter};
use super::information::Information;
use super::m_estimate::{NO_FREEDOM, no_freedom, other_data};
use super::observations::{Observations, ROW_WORK};
use super::printed::count;
use super::sandwich::{Scores, adjust_for_leverage};
use super::table::Inference;
use crate::fast::absorbed::groups::Groups;
use crate::models::coefficients::{Coefficients, Origin};
use crate::models::linear_model::LinearModel;
use crate::objective::family::Family;
use crate::objective::loss::Loss;
use crate::solvers::absorbed::levels::{Factor, Levels};
use crate::solvers::absorbed::peeling::set_aside_singletons;
use crate::solvers::absorbed::rank::rank;
use crate::solvers::{firth, glm};

const ACCEPTS: Accepts = Accepts::any_layout("inference")
    .with_offsets()
    .with_trials()
    .with_absorbed()
    .with_intercept_alone();

/// The data are the model's own if the score is within this many times the fit's certificate, taken
/// to be at least this, or its square is under this share of the null deviance.
const SCORE_MARGIN: f64 = 10.0;
const LEAST_CERTIFICATE: f64 = 1e-4;
const EXACT_FIT: f64 = 1e-12;

impl LinearModel {
    /// Standard errors, tests and diagnostics of an unpenalised fit, from the data it was fitted on.
    ///
    /// It takes as long as one Gram matrix, and keeps a copy of the data, from which diagnostics and
    /// further fits are computed on demand. For weighted data, or for robust standard errors, use
    /// [`inference_with`](Self::inference_with).
    pub fn inference<Y: Number>(&self, data: Data<'_, Y>) -> Result<Inference> {
        self.inference_with(data, Assumptions::new())
    }

    /// As [`inference`](Self::inference), given a [`WeightsAre`], a [`StandardErrors`], or any
    /// [`Assumptions`].
    pub fn inference_with<'a, Y: Number>(
        &self,
        data: Data<'_, Y>,
        assumptions: impl Into<WithClusters<'a>>,
    ) -> Result<Inference> {
        self.infer(data.with_y(&Y::widen(data.y())), assumptions.into())
    }

    fn infer(&self, data: Data<'_, f64>, assumptions: WithClusters<'_>) -> Result<Inference> {
        require_regular_fit(&self.fitted)?;
        ACCEPTS.supervised(&data)?;
        let plan = assumptions.plan(data)?;
        if self.fitted.origin == Origin::Firth && plan.meaning == Some(WeightsAre::Sampling) {
            let message = "Firth's penalty depends on the scale of the weights, so they cannot be sampling weights";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        parallel::enter(ROW_WORK * data.n_rows(), || infer(self, plan.weighted(data), &plan))
    }
}

/// Wald's theory needs a maximum of the likelihood at which the score is 0.
pub(super) fn require_regular_fit(fitted: &Coefficients) -> Result<()> {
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
        let none = OwnedFeatures::without_columns(loss.n_rows());
        intercept = glm::fit(none.view(), loss, &glm::Settings::DEFAULT, monitor)?.intercepts[0];
    }
    Ok(null_deviance_at(loss, intercept))
}

pub(super) fn null_deviance_at(loss: &Loss<'_>, intercept: f64) -> f64 {
    // Under some links a predictor of 0 gives no valid mean, and so no likelihood.
    let value = loss.evaluate(|_, _, eta| eta.fill(intercept)).loss;
    if value.is_nan() { f64::INFINITY } else { 2.0 * value.max(0.0) }
}

/// The sums over the rows that a table needs, besides the information.
#[cfg_attr(feature = "stream", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Totals {
    pub n_observations: f64,
    pub deviance: f64,
    pub pearson_squares: f64,
}

impl Totals {
    pub(super) fn of(rows: &Observations) -> Self {
        let n_observations = rows.total(|row| rows.copies(row));
        Self { n_observations, deviance: rows.deviance, pearson_squares: rows.pearson_squares() }
    }
}

/// A table with classical errors, from which the plan's are then found.
fn infer(model: &LinearModel, data: Data<'_, f64>, plan: &Plan<'_>) -> Result<Inference> {
    let monitor = data.monitor();
    let is_robust = plan.errors != StandardErrors::Classical;
    let rows = Arc::new(Observations::new(model, data, plan.meaning)?);
    let curvatures = rows.curvatures();
    if !(rows.deviance.is_finite()
        && curvatures.as_deref().is_none_or(|weights| sum(weights).is_normal()))
    {
        return Err(other_data());
    }
    let mut basic = model.clone();
    let information = match data.x().absorbed() {
        Some(factors) => Information::absorbing(factors, &rows, curvatures.as_deref(), monitor)?,
        None => Information::new(
            &mut basic,
            Rows { x: rows.x.view(), y: None, weights: curvatures.as_deref(), monitor },
        )?,
    };
    let null_deviance = null_deviance(&rows.loss, model.fitted.has_intercept, monitor)?;
    let names = model.fitted.names_or_those_of(data.x());
    let estimates =
        classical_estimates(&basic, names, &Totals::of(&rows), &information, null_deviance, plan)?;
    let mut inference = Inference {
        estimates: Estimates { refits: Some(rows.clone()), ..estimates },
        model: basic,
        fitted_model: model.clone(),
        information,
        rows,
        null_deviance,
        squared_score: 0.0,
        residuals: Default::default(),
        leverages: OnceLock::new(),
    };
    inference.squared_score = inference.squared_score(curvatures.as_deref())?;
    if inference.squared_score
        > most_squared_score(model, &inference.information, [inference.deviance(), null_deviance])
    {
        return Err(other_data());
    }
    if is_robust {
        inference.estimates.covariance =
            inference.scores(plan, monitor)?.covariance(plan, inference.test_df())?;
    }
    inference.estimates.heading = inference.heading(plan);
    Ok(inference)
}

pub(super) fn classical_estimates(
    model: &LinearModel,
    names: &Names,
    totals: &Totals,
    information: &Information,
    null_deviance: f64,
    plan: &Plan<'_>,
) -> Result<Estimates> {
    let fitted = &model.fitted;
    let has_dispersion = model.family.has_dispersion();
    let rank = model.rank();
    let n_observations = totals.n_observations;
    let residual_df = n_observations - rank as f64;
    if residual_df < NO_FREEDOM && (has_dispersion || plan.errors != StandardErrors::Classical) {
        return Err(no_freedom(n_observations, rank, plan.meaning));
    }
    let dispersion = if has_dispersion { totals.pearson_squares / residual_df } else { 1.0 };

    let mut parameters = Vec::new();
    if fitted.has_intercept && fitted.effects.is_none() {
        parameters.push(Parameter {
            prefix: INTERCEPT.to_owned(),
            column: None,
            estimate: model.intercept(),
        });
    }
    let slope =
        |j: usize| Parameter { prefix: String::new(), column: Some(j), estimate: fitted.slopes[j] };
    parameters.extend(
        (0..model.n_features()).filter(|&j| information.inflations[j].is_some()).map(slope),
    );
    let root = &information.root;
    let roots =
        Mat::from_fn(root.ncols(), parameters.len(), |k, term| match parameters[term].column {
            Some(j) => root[(j + 1, k)],
            None => root[(0, k)] - dot(information.center.point(), &root.col_as_slice(k)[1..]),
        });
    let df = if has_dispersion { residual_df } else { f64::INFINITY };
    Ok(Estimates {
        kind: if fitted.origin == Origin::Firth { Kind::Firth } else { Kind::Glm(model.family) },
        heading: String::new(),
        names: names.clone(),
        n_columns: model.n_features(),
        dependent: fitted.dependent.clone(),
        parameters,
        roots,
        covariance: Covariance::classical(Meat::Dispersion(dispersion), df),
        n_observations,
        rank,
        n_parameters: rank
            + usize::from(has_dispersion || fitted.origin == Origin::LikelihoodWithShape),
        dispersion,
        deviances: Some([totals.deviance, null_deviance]),
        shows_likelihood: plan.meaning != Some(WeightsAre::Sampling),
        refits: None,
    })
}

/// The largest squared score that the fit of these very data could have.
pub(super) fn most_squared_score(
    model: &LinearModel,
    information: &Information,
    [deviance, null_deviance]: [f64; 2],
) -> f64 {
    /// A few dozen roundings, for a sum of terms that cancel.
    const RELATIVE_ERROR: f64 = 1e-14;
    let terms = model
        .coefficients()
        .iter()
        .zip(&information.magnitudes)
        .map(|(slope, size)| slope.abs() * size);
    let size = model.intercept().abs() + terms.sum::<f64>();
    let certificate = model.report().certificate().unwrap_or(0.0).max(LEAST_CERTIFICATE);
    (SCORE_MARGIN * certificate).powi(2) * deviance
        + EXACT_FIT * null_deviance.min(f64::MAX)
        + information.total * (RELATIVE_ERROR * size).powi(2)
}

/// Σ gᵢ·(1, xᵢ − center), for the rows' weighted gradients g.
pub(super) fn score_of(x: Features<'_>, center: &[f64], gradients: &[f64]) -> Result<Vec<f64>> {
    let mut score = vec![sum(gradients)];
    if x.n_columns() > 0 {
        score.extend(
            Design::about(x, center).transpose_times(as_column(gradients))?.col_as_slice(0),
        );
    }
    Ok(score)
}

/// The first line above a GLM's table.
pub(super) fn heading(estimates: &Estimates, family: Family, plan: &Plan<'_>) -> String {
    let title = match estimates.kind {
        Kind::Firth => "Firth's logistic regression".to_owned(),
        _ if estimates.is_least_squares() => "Least squares".to_owned(),
        _ => format!("GLM: {family}"),
    };
    let n = count(estimates.n_observations);
    format!(
        "{title}; {n} observations{}{}",
        plan.describe_weights(),
        estimates.covariance.description
    )
}

impl Inference {
    /// The squared length of the whitened score, which is 0 at the optimum. Each absorbed level adds its own.
    fn squared_score(&self, curvatures: Option<&[f64]>) -> Result<f64> {
        let rows = &self.rows;
        let x = rows.x.view();
        let leverages = if self.kind == Kind::Firth { self.leverages() } else { &[] };
        let gradients = rows.each(|row| {
            let mean = rows.gradient(row) + rows.loss.y[row];
            let of_penalty =
                leverages.get(row).map_or(0.0, |h| firth::adjustment(h * rows.copies(row), mean));
            rows.loss.weight(row) * rows.gradient(row) + of_penalty
        });
        let score = score_of(x, self.information.center.point(), &gradients)?;
        let mut total =
            product(self.information.root.transpose(), as_column(&score)).squared_norm_l2();
        if let Some(factors) = x.absorbed() {
            let levels = Levels::new(factors)?;
            let weights = levels.totals(|row| curvatures.map_or(1.0, |weights| weights[row]));
            let by_level = levels.totals(|row| gradients[row]).into_iter().zip(weights);
            total += by_level
                .filter(|pair| pair.1 > 0.0)
                .map(|(score, weight)| score * score / weight)
                .sum::<f64>();
        }
        Ok(total)
    }

    fn scores<'a>(&'a self, plan: &Plan<'_>, monitor: Monitor<'a>) -> Result<Scores<'a>> {
        let rows = &self.rows;
        let mut values = rows.each(|row| rows.prior(row) * rows.gradient(row));
        adjust_for_leverage(&mut values, plan.errors, || self.try_leverages())?;
        let mut copies = rows.each(|row| rows.copies(row));
        let mut rank = self.rank();
        if self.model.fitted.effects.is_some() {
            rank = self.parameters.len() + counted_effects(rows.x.view(), plan, &mut copies)?;
        }
        let centered = self.information.center.of(rows.x.view())?;
        Ok(Scores {
            rows: centered,
            values,
            copies,
            root: self.information.root.as_ref(),
            rank,
            monitor,
        })
    }

    fn heading(&self, plan: &Plan<'_>) -> String {
        let mut heading = heading(self, self.model.family, plan);
        if let Some(effects) = self.model.effects() {
            heading += &format!(
                "\nAbsorbed: {}, with {} degrees of freedom",
                effects.names().join(", "),
                effects.rank() + 1
            );
            let n_separated = self.rows.eta.iter().filter(|eta| eta.is_infinite()).count();
            if n_separated > 0 {
                heading += &format!(
                    "; {n_separated} rows are left out, since their levels fit them exactly"
                );
            }
            heading.extend(self.model.report().notes().iter().map(|note| format!("; {note}")));
        }
        heading
    }
}

/// The degrees of freedom that a sandwich's small-sample factor counts for the absorbed factors, as
/// fixest and reghdfe do. A factor that is nested in the clusters costs none, since its effects only
/// center each cluster's errors. Singletons have no score, and their `copies` become 0.
fn counted_effects(x: Features<'_>, plan: &Plan<'_>, copies: &mut [f64]) -> Result<usize> {
    let Some(levels) = x.absorbed().map(Levels::new).transpose()? else { return Ok(0) };
    set_aside_singletons(&levels, copies);
    let is_nested_in = |factor: &Factor<'_>, clusters: &[u32]| {
        let mut cluster_of = vec![None; factor.levels.len()];
        let mut counted = (0..copies.len()).filter(|&row| copies[row] > 0.0);
        counted.all(|row| {
            *cluster_of[factor.codes[row] as usize].get_or_insert(clusters[row]) == clusters[row]
        })
    };
    let clusters = plan.clusters.map_or(&[][..], |clusters| clusters.codes());
    let mut crossed = levels.factors;
    crossed.retain(|factor| !clusters.iter().any(|clusters| is_nested_in(factor, clusters)));
    if crossed.is_empty() {
        return Ok(1);
    }
    Ok(rank(&Groups::new(Levels::numbered(crossed)), Some(copies)).value)
}
