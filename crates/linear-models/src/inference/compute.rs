//! Computes an [`Inference`] from a model and its data.

use std::ops::Range;

use statlearn_core::faer::reborrow::Reborrow;
use statlearn_core::faer::{Mat, MatMut};
use statlearn_core::{Accepts, Data, Error, ErrorKind, Features, Float, Monitor, Result};
use statlearn_linalg_utils::dense::{add_product, product};
use statlearn_linalg_utils::slices::{add_scaled, dot, sum};
use statlearn_linalg_utils::{Design, Factor, LeastSquares, Rows, exact_residuals, parallel};

use super::{Assumptions, Inference, RowDiagnostics, StandardErrors, WeightsAre};
use crate::coefficients::Origin;
use crate::linear_model::to_means;
use crate::loss::{Loss, RowDerivatives};
use crate::{Distribution, LinearModel, newton};

/// A leverage closer than this to 1 is 1, but for rounding.
pub(super) const FULL_LEVERAGE: f64 = 1.0 - 1e-10;

/// About what one figure for one row costs, in multiply-adds.
const ROW_WORK: usize = 16;

impl LinearModel {
    /// Standard errors, tests and diagnostics of an unpenalised fit, from the data it was fitted on.
    ///
    /// It takes O(np²) time. Weights count as copies of their rows: for R's meaning, or for robust
    /// standard errors, use [`inference_with`](Self::inference_with).
    pub fn inference<Y: Float>(&self, data: Data<'_, Y>) -> Result<Inference> {
        self.inference_with(data, Assumptions::new())
    }

    /// As [`inference`](Self::inference), under other assumptions.
    pub fn inference_with<Y: Float>(
        &self,
        data: Data<'_, Y>,
        assumptions: Assumptions,
    ) -> Result<Inference> {
        infer(self, data.with_y(&Y::widen(data.y())), assumptions)
    }
}

/// Each row as `copies` observations, each with the variance of a mean of `prior` of them.
struct Observations<'a> {
    loss: Loss<'a>,
    copies: Vec<f64>,
    prior: Vec<f64>,
    unit: RowDerivatives,
    residuals: Vec<f64>,
    pearson: Vec<f64>,
}

impl<'a> Observations<'a> {
    fn new(model: &LinearModel, data: Data<'a, f64>, meaning: WeightsAre) -> Result<Self> {
        let (x, n, loss) = (data.x(), data.n_rows(), Loss::new(model.family, data)?);
        let eta = model.linear_predictor(x)?;
        let mut unit = Loss { offsets: None, ..loss.clone() }.row_derivatives(&eta);
        let mut residuals = eta;
        if loss.is_squared() {
            residuals = exact_residuals(
                x,
                &loss.shifted_targets(),
                model.coefficients(),
                model.intercept(),
            )?;
            for ((gradient, loss), r) in
                unit.gradient.iter_mut().zip(&mut unit.loss).zip(&residuals)
            {
                (*gradient, *loss) = (-r, 0.5 * r * r);
            }
        } else {
            // A row of weight 0 may have no valid mean.
            (0..n)
                .filter(|&row| !unit.loss[row].is_finite() && loss.weight(row) == 0.0)
                .for_each(|row| residuals[row] = 1.0);
            to_means(model.family.link(), &mut residuals)?;
            residuals.iter_mut().zip(&*loss.y).for_each(|(value, y)| *value = y - *value);
        }
        let count = |row: usize| match (meaning, data.sample_weights()) {
            _ if loss.weight(row) == 0.0 => 0.0,
            (WeightsAre::Counts, Some(weights)) => weights[row],
            _ => 1.0,
        };
        let copies = parallel::from_fn(n, ROW_WORK, count);
        let prior = parallel::from_fn(n, ROW_WORK, |row| {
            if copies[row] > 0.0 { loss.weight(row) / copies[row] } else { 0.0 }
        });
        for field in [&mut unit.loss, &mut unit.gradient, &mut unit.expected] {
            field
                .iter_mut()
                .zip(&copies)
                .filter(|(_, copies)| **copies == 0.0)
                .for_each(|(value, _)| *value = 0.0);
        }
        let pearson = |row: usize| {
            let size = unit.gradient[row].abs() * (prior[row] / unit.expected[row]).sqrt();
            if unit.expected[row] > 0.0 { size.copysign(residuals[row]) } else { 0.0 }
        };
        Ok(Self {
            pearson: parallel::from_fn(n, ROW_WORK, pearson),
            loss,
            copies,
            prior,
            unit,
            residuals,
        })
    }

    fn weighted(&self, values: &[f64]) -> Vec<f64> {
        parallel::from_fn(values.len(), ROW_WORK, |row| self.loss.weight(row) * values[row])
    }

    /// The log-likelihood, with the dispersion that R's `logLik` uses.
    fn log_likelihood(&self, deviance: f64) -> f64 {
        let family = self.loss.family();
        // R reads weights as precisions here only for the Gaussian, and as trials for the binomial.
        let keeps_prior =
            matches!(family.distribution(), Distribution::Gaussian | Distribution::Binomial);
        let split = |row: usize| {
            if keeps_prior {
                (self.copies[row], self.prior[row])
            } else {
                (self.loss.weight(row), 1.0)
            }
        };
        let total = |term: &(dyn Fn(usize) -> f64 + Sync)| {
            let counted = |row: usize| [if self.copies[row] > 0.0 { term(row) } else { 0.0 }];
            parallel::sum(self.copies.len(), ROW_WORK, counted)[0]
        };
        let dispersion = deviance / total(&|row| split(row).0);
        if family.has_dispersion() && dispersion == 0.0 {
            return f64::INFINITY;
        }
        let saturated = |row: usize| {
            split(row).0 * family.saturated_log_density(self.loss.y[row], dispersion, split(row).1)
        };
        total(&saturated) - deviance / (2.0 * family.scale(dispersion, 1.0))
    }
}

/// Sums over the rows z of the whitened design, whose weighted columns are orthonormal.
struct Whitened {
    leverages: Vec<f64>,
    /// Σ score·z, which is 0 at the optimum.
    score: Vec<f64>,
    /// Σ score²·zzᵀ, with the leverage corrections; empty for classical errors.
    meat: Mat<f64>,
}

fn whiten(
    data: Data<'_, f64>,
    (factor, whitening): (&Factor, &Mat<f64>),
    has_intercept: bool,
    rows: &Observations<'_>,
    errors: StandardErrors,
) -> Result<Whitened> {
    let constant = f64::from(has_intercept) / factor.total_weight().sqrt();
    let rank = 1 + whitening.ncols();
    let map = |band: Range<usize>, z: MatMut<'_, f64>| {
        let mut full = Mat::full(band.len(), rank, constant);
        full.subcols_mut(1, rank - 1).copy_from(z.rb());
        let mut leverages = vec![0.0; band.len()];
        (0..rank).for_each(|k| {
            leverages.iter_mut().zip(full.col_as_slice(k)).for_each(|(sum, z)| *sum += z * z)
        });
        leverages
            .iter_mut()
            .zip(band.clone())
            .for_each(|(h, row)| *h *= rows.prior[row] * rows.unit.expected[row]);
        let pulls: Vec<f64> =
            band.clone().map(|row| rows.loss.weight(row) * rows.unit.gradient[row]).collect();
        let score = (0..rank).map(|k| dot(full.col_as_slice(k), &pulls)).collect();
        let power = match errors {
            StandardErrors::Classical => return Whitened { leverages, score, meat: Mat::new() },
            StandardErrors::Hc0 | StandardErrors::Hc1 => 0,
            StandardErrors::Hc2 => 1,
            StandardErrors::Hc3 => 2,
        };
        let size = |(row, h): (usize, &f64)| {
            (rows.copies[row] / (1.0 - h).powi(power)).sqrt()
                * rows.prior[row]
                * rows.unit.gradient[row]
        };
        let (sizes, mut meat): (Vec<f64>, _) =
            (band.zip(&leverages).map(size).collect(), Mat::zeros(rank, rank));
        (0..rank).for_each(|k| {
            full.col_as_slice_mut(k).iter_mut().zip(&sizes).for_each(|(z, size)| *z *= size)
        });
        add_product(meat.as_mut(), 1.0, full.transpose(), full.as_ref());
        Whitened { leverages, score, meat }
    };
    Design::about(data.x(), factor.centre()).reduce_bands(
        whitening.as_ref(),
        data.monitor(),
        map,
        |mut left, right| {
            left.leverages.extend(right.leverages);
            add_scaled(&mut left.score, 1.0, &right.score);
            (0..left.meat.ncols()).for_each(|k| {
                add_scaled(left.meat.col_as_slice_mut(k), 1.0, right.meat.col_as_slice(k))
            });
            left
        },
    )
}

fn null_deviance(loss: &Loss<'_>, has_intercept: bool, monitor: Monitor<'_>) -> Result<f64> {
    let mut intercept = if has_intercept { loss.null_intercepts()[0] } else { 0.0 };
    if has_intercept && loss.offsets.is_some() && !loss.is_squared() {
        let zeros = vec![0.0; loss.n_rows()];
        intercept =
            newton::fit(Features::column(&zeros), loss, &newton::Settings::DEFAULT, monitor)?
                .intercepts[0];
    }
    // Under some links a predictor of 0 gives no valid mean, and so no likelihood.
    let value = loss.value(&vec![intercept; loss.n_rows()]);
    Ok(if value.is_nan() { f64::INFINITY } else { 2.0 * value.max(0.0) })
}

fn degenerate(message: String) -> Error {
    Error::new(ErrorKind::Degenerate, message)
}

fn infer(model: &LinearModel, data: Data<'_, f64>, assumptions: Assumptions) -> Result<Inference> {
    let (fitted, x, family) = (&model.fitted, data.x(), model.family);
    if fitted.origin == Origin::Other || !fitted.report.converged() {
        let message = "inference needs a converged maximum-likelihood fit, without a penalty or class weights";
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    Accepts::any_layout("inference").with_offsets().with_trials().supervised(&data)?;
    let rows = Observations::new(model, data, assumptions.weights)?;
    let other_data = || {
        let message = "the model is not the fit of these data; pass the x, y, weights and offsets that it was fitted on";
        Error::new(ErrorKind::InvalidData, message)
    };
    let (deviance, information) =
        (2.0 * sum(&rows.weighted(&rows.unit.loss)).max(0.0), rows.weighted(&rows.unit.expected));
    if !(rows.unit.loss.iter().all(|loss| loss.is_finite())
        && deviance.is_finite()
        && sum(&information).is_normal())
    {
        return Err(other_data());
    }
    let problem = LeastSquares { intercept: fitted.has_intercept, ridge: 0.0 };
    let factor = problem.precise_factor(Rows {
        x,
        y: None,
        weights: Some(&information),
        monitor: data.monitor(),
    })?;
    let (rank, n_observations) =
        (factor.kept().len() + usize::from(fitted.has_intercept), sum(&rows.copies));
    let residual_df = n_observations - rank as f64;
    if residual_df < 1e-6
        && (family.has_dispersion() || assumptions.errors != StandardErrors::Classical)
    {
        return Err(degenerate(format!(
            "{n_observations} observations leave no degrees of freedom for {rank} coefficients; \
             if the weights are not counts, set weights_are(WeightsAre::Precisions)"
        )));
    }

    let whitening = factor.whitening();
    let Whitened { mut leverages, score, meat } =
        whiten(data, (&factor, &whitening), fitted.has_intercept, &rows, assumptions.errors)?;
    let null_deviance = null_deviance(&rows.loss, fitted.has_intercept, data.monitor())?;
    let terms =
        factor.centre().iter().zip(model.coefficients()).map(|(mean, slope)| (mean * slope).abs());
    let rounding =
        factor.total_weight() * (1e-12 * (model.intercept().abs() + terms.sum::<f64>())).powi(2);
    let certificate = fitted.report.certificate().unwrap_or(0.0).max(1e-4);
    if dot(&score, &score)
        > 100.0 * certificate.powi(2) * deviance + 1e-12 * null_deviance.min(f64::MAX) + rounding
    {
        return Err(other_data());
    }
    leverages
        .iter_mut()
        .filter(|h| **h >= FULL_LEVERAGE && **h < 2.0 - FULL_LEVERAGE)
        .for_each(|h| *h = 1.0);
    if let (StandardErrors::Hc2 | StandardErrors::Hc3, Some(row)) =
        (assumptions.errors, leverages.iter().position(|&h| h >= 1.0))
    {
        return Err(degenerate(format!(
            "row {row} has leverage 1, so HC2 and HC3 are undefined; use HC0 or HC1"
        )));
    }

    let pearson_squares: f64 =
        rows.pearson.iter().zip(&rows.copies).map(|(r, copies)| copies * r * r).sum();
    let dispersion = if family.has_dispersion() { pearson_squares / residual_df } else { 1.0 };
    // The root maps whitened coordinates to the fit at the columns' centre, and to the slopes.
    let p = x.n_columns();
    let mut root = Mat::zeros(p + 1, whitening.ncols() + 1);
    root[(0, 0)] = f64::from(fitted.has_intercept) / factor.total_weight().sqrt();
    root.submatrix_mut(1, 1, p, whitening.ncols()).copy_from(&whitening);
    let (spread, scale) = match assumptions.errors {
        StandardErrors::Classical => (root.clone(), dispersion),
        StandardErrors::Hc1 => {
            (product(root.as_ref(), meat.as_ref()), n_observations / residual_df)
        }
        _ => (product(root.as_ref(), meat.as_ref()), 1.0),
    };
    let spread = Mat::from_fn(p + 1, root.ncols(), |j, k| scale * spread[(j, k)]);

    let mut basic = model.clone();
    basic.fitted.intercepts[0] += factor.concentrate(&mut basic.fitted.slopes);
    basic.fitted.dependent = factor.dependent().to_vec();
    let mut inflations = vec![None; p];
    factor.kept().iter().enumerate().for_each(|(k, &j)| inflations[j] = Some(factor.inflation(k)));
    let deviance_residual = |row: usize| {
        (2.0 * rows.prior[row] * rows.unit.loss[row].max(0.0)).sqrt().copysign(rows.residuals[row])
    };
    let deviance_residuals = parallel::from_fn(x.n_rows(), ROW_WORK, deviance_residual);
    Ok(Inference {
        log_likelihood: rows.log_likelihood(deviance),
        rows: RowDiagnostics {
            response: rows.residuals,
            pearson: rows.pearson,
            deviance: deviance_residuals,
            leverages,
        },
        names: (0..p).map(|j| format!("x{j}")).collect(),
        centre: factor.centre().to_vec(),
        model: basic,
        assumptions,
        root,
        spread,
        inflations,
        n_observations,
        dispersion,
        deviance,
        null_deviance,
    })
}
