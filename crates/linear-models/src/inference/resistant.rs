//! Inference for quantile and Huber regression.

use statlearn_compute::slices::sum;
use statlearn_compute::{as_column, product};
use statlearn_core::faer::{Mat, Scale};
use statlearn_core::{Data, Error, ErrorKind, Monitor, Number, Result};
use statlearn_linalg_utils::distributions::{normal_density, normal_quantile};

use super::assumptions::{Assumptions, Plan, StandardErrors, WeightsAre, WithClusters};
use super::covariance::Meat;
use super::estimates::{Estimates, Kind};
use super::m_estimate::{
    ACCEPTS, MEstimate, inverse_root, other_data, parameters_of, separate_predictors,
};
use super::printed::figure;
use crate::fast::quantile_band::QuantileProblem;
use crate::models::coefficients::Coefficients;
use crate::models::resistant_models::{HuberModel, QuantileModel};
use crate::settings::Stopping;
use crate::solvers::basis::{Basis, times, transpose_times, weighted_gram};

/// Hall and Sheather's bandwidth is the best for intervals of this level.
const BANDWIDTH_LEVEL: f64 = 0.95;
/// Under this share of the typical one, a residual or a gap between two quantiles is 0 but for the solver's tolerance.
const ZERO: f64 = 1e-7;
/// The data are a Huber model's own if its mean score is under this share of the scale.
const MOST_SCORE: f64 = 1e-4;

/// A linear fit's rows.
struct Residuals<'a> {
    fitted: &'a Coefficients,
    data: Data<'a, f64>,
    plan: Plan<'a>,
    basis: Basis,
    weights: Vec<f64>,
    copies: Vec<f64>,
    values: Vec<f64>,
}

impl<'a> Residuals<'a> {
    fn new(
        fitted: &'a Coefficients,
        data: Data<'a, f64>,
        assumptions: WithClusters<'a>,
    ) -> Result<Self> {
        ACCEPTS.supervised(&data)?;
        statlearn_core::check::finite("y", data.y())?;
        fitted.report.require_convergence(false, "the fit", "inference needs more iterations")?;
        let plan = assumptions.plan(data)?;
        let n = data.n_rows();
        let values =
            data.y().iter().zip(fitted.predictors(data.x())?).map(|(y, eta)| y - eta).collect();
        let basis = Basis::new(
            data.x(),
            plan.weights.as_deref(),
            fitted.has_intercept.into(),
            data.monitor(),
        )?;
        let weights = plan.weights.as_deref().map_or_else(|| vec![1.0; n], <[f64]>::to_vec);
        Ok(Self { fitted, data, copies: plan.copies(n), plan, basis, weights, values })
    }

    /// Each row's weight times a figure of its residual.
    fn weighted(&self, figure: impl Fn(f64) -> f64) -> Vec<f64> {
        self.values
            .iter()
            .zip(&self.weights)
            .map(|(&residual, weight)| weight * figure(residual))
            .collect()
    }

    /// The whitened Σ w²·z·zᵀ over the observations.
    fn squared_weights(&self, root: &Mat<f64>) -> Result<Mat<f64>> {
        let square = |(weight, &copies): (&f64, &f64)| {
            if copies > 0.0 { weight * weight / copies } else { 0.0 }
        };
        let gram = weighted_gram(
            self.basis.z(),
            &Vec::from_iter(self.weights.iter().zip(&self.copies).map(square)),
        )?;
        Ok(product(root.transpose(), product(gram.as_ref(), root.as_ref()).as_ref()))
    }

    fn estimates(
        &self,
        title: String,
        root: Mat<f64>,
        classical: Meat,
        row_gradients: Vec<f64>,
    ) -> Result<Estimates> {
        let (parameters, jacobian) =
            parameters_of(&self.basis, "", self.fitted.intercepts[0], &self.fitted.slopes);
        MEstimate {
            kind: Kind::Resistant,
            title,
            names: self.fitted.names_or_those_of(self.data.x()),
            basis: &self.basis,
            parameters,
            jacobian,
            root,
            classical,
            row_gradients,
            predictors: separate_predictors(self.basis.len(), 1),
            likelihood: None,
        }
        .estimates(&self.plan, self.data.monitor())
    }
}

/// Hall and Sheather's (1988) bandwidth, halved until it stays between 0 and 1.
fn bandwidth(tau: f64, n: f64) -> f64 {
    let z = normal_quantile(tau);
    let critical = normal_quantile(0.5 + 0.5 * BANDWIDTH_LEVEL);
    let mut width =
        (1.5 * (critical * normal_density(z)).powi(2) / (n * (2.0 * z * z + 1.0))).cbrt();
    while width >= tau.min(1.0 - tau) {
        width /= 2.0;
    }
    width
}

impl QuantileModel {
    /// Standard errors and Wald's tests, from the data that it was fitted on.
    ///
    /// Each row's density at its quantile comes from two more fits, a little above and below τ
    /// (Hendricks and Koenker, 1992), so the errors need not be alike. It matches
    /// `quantreg::summary.rq(se = "nid")`.
    pub fn inference<Y: Number>(&self, data: Data<'_, Y>) -> Result<Estimates> {
        self.inference_with(data, Assumptions::new())
    }

    /// As [`inference`](Self::inference), for weighted data or with robust standard errors.
    pub fn inference_with<'a, Y: Number>(
        &self,
        data: Data<'_, Y>,
        assumptions: impl Into<WithClusters<'a>>,
    ) -> Result<Estimates> {
        self.infer(data.with_y(&Y::widen(data.y())), assumptions.into())
    }

    fn infer(&self, data: Data<'_, f64>, assumptions: WithClusters<'_>) -> Result<Estimates> {
        let tau = self.tau;
        let rows = Residuals::new(&self.linear.fitted, data, assumptions)?;
        let z = rows.basis.z();
        let n = sum(&rows.copies);
        let width = bandwidth(tau, n);
        // Fits of the residuals differ from those of y only by the model itself.
        let shift_at = |tau: f64, monitor: Monitor<'_>| -> Result<Vec<f64>> {
            let problem = QuantileProblem {
                z,
                y: &rows.values,
                weights: &rows.weights,
                tau,
                stopping: Stopping::INTERIOR,
                monitor,
            };
            let (gamma, report) = problem.solve()?;
            report.require_convergence(
                false,
                "the fit of a neighbouring quantile",
                "use fewer columns",
            )?;
            Ok(times(z, &gamma))
        };
        let upper = shift_at(tau + width, data.monitor())?;
        let lower = shift_at(tau - width, data.monitor())?;
        let typical = sum(&rows.weighted(f64::abs)) / sum(&rows.weights);
        let density = |row: usize| match upper[row] - lower[row] {
            gap if gap > ZERO * typical => rows.weights[row] * 2.0 * width / gap,
            _ => 0.0,
        };
        let information = weighted_gram(z, &Vec::from_iter((0..upper.len()).map(density)))?;
        let root = inverse_root(&information).map_err(|_| {
            let message = format!(
                "the quantiles {:.3} and {:.3} coincide for too many rows, so the density at τ has no \
                 estimate; y may be too coarse, or the rows too few",
                tau - width,
                tau + width
            );
            Error::new(ErrorKind::Degenerate, message)
        })?;

        // The rows that the fit passes through have any score between τ − 1 and τ.
        let is_on_fit = |residual: f64| residual.abs() <= ZERO * typical;
        let row_gradients =
            rows.weighted(
                |residual| if is_on_fit(residual) { 0.0 } else { f64::from(residual < 0.0) - tau },
            );
        let imbalance = transpose_times(z, &row_gradients)?;
        let mut slack = vec![0.0; imbalance.len()];
        let on_fit = rows.weighted(|residual| f64::from(is_on_fit(residual)));
        z.for_each_stored(|row, k, value| slack[k] += on_fit[row] * value.abs());
        let rounding = ZERO * sum(&rows.weights);
        if imbalance.iter().zip(&slack).any(|(score, slack)| score.abs() > slack + rounding) {
            return Err(other_data());
        }
        let classical = Meat::Matrix(Scale(tau * (1.0 - tau)) * rows.squared_weights(&root)?);
        rows.estimates(format!("Quantile regression at {tau}"), root, classical, row_gradients)
    }
}

impl HuberModel {
    /// Standard errors and Wald's tests, from the data that it was fitted on.
    ///
    /// The classical errors are Huber's (1981, section 7.6), with his correction for small samples. They
    /// match the `summary` of R's `MASS::rlm`.
    pub fn inference<Y: Number>(&self, data: Data<'_, Y>) -> Result<Estimates> {
        self.inference_with(data, Assumptions::new())
    }

    /// As [`inference`](Self::inference), for weighted data or with robust standard errors.
    pub fn inference_with<'a, Y: Number>(
        &self,
        data: Data<'_, Y>,
        assumptions: impl Into<WithClusters<'a>>,
    ) -> Result<Estimates> {
        self.infer(data.with_y(&Y::widen(data.y())), assumptions.into())
    }

    fn infer(&self, data: Data<'_, f64>, assumptions: WithClusters<'_>) -> Result<Estimates> {
        if self.scale == 0.0 {
            let message = "half the rows or more are fitted exactly, so the scale is 0 and there are no standard errors";
            return Err(Error::new(ErrorKind::Degenerate, message));
        }
        let rows = Residuals::new(&self.linear.fitted, data, assumptions)?;
        if rows.plan.meaning == Some(WeightsAre::Precisions) && rows.weights != rows.copies {
            let message = "Huber's threshold is the same for every row, so weights cannot be precisions; \
                           multiply each row by the root of its precision instead";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        let z = rows.basis.z();
        let limit = self.threshold * self.scale;
        let row_gradients = rows.weighted(|residual| -residual.clamp(-limit, limit));
        let total = sum(&rows.weights);
        if as_column(&transpose_times(z, &row_gradients)?).norm_max()
            > MOST_SCORE * self.scale * total
        {
            return Err(other_data());
        }

        let is_inner = rows.weighted(|residual| f64::from(residual.abs() <= limit));
        let inner_share = sum(&is_inner) / total;
        let rank = rows.basis.len() as f64;
        let correction = 1.0 + rank * (1.0 - inner_share) / ((total - 1.0) * inner_share);
        let squares = sum(&rows.weighted(|residual| residual.abs().min(limit).powi(2)));
        let variance = squares / (total - rank) * (correction / inner_share).powi(2);
        // The classical information is the expected one, and a sandwich's the observed.
        let is_classical = rows.plan.errors == StandardErrors::Classical;
        let root =
            inverse_root(&weighted_gram(z, if is_classical { &rows.weights } else { &is_inner })?)?;
        let title = format!("Huber regression, with scale {}", figure(self.scale));
        rows.estimates(title, root, Meat::Dispersion(variance), row_gradients)
    }
}
