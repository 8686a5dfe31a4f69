//! Regressions that resist outliers in y: of a quantile, and Huber's.

use statlearn_compute::parallel;
use statlearn_compute::selection::median;
use statlearn_core::{Accepts, Data, Number, Report, Result, check, impl_fit};

use crate::fast::quantile_band::QuantileProblem;
use crate::models::coefficients::Coefficients;
use crate::models::linear_model::LinearModel;
use crate::models::resistant_models::{HuberModel, QuantileModel};
use crate::objective::family::Family;
use crate::objective::loss::Loss;
use crate::settings::{Stopping, intercept_setter, linear_step, setters, stopping_setters};
use crate::solvers::basis::Basis;
use crate::solvers::huber;

/// Huber's threshold that loses 5% of the efficiency of least squares where the errors are normal.
const EFFICIENT_THRESHOLD: f64 = 1.345;

/// A regression on a basis, of y less its offsets and its median, so that a large mean costs no digits.
struct Prepared {
    basis: Basis,
    y: Vec<f64>,
    weights: Vec<f64>,
    center: f64,
}

impl Prepared {
    fn new(method: &'static str, data: Data<'_, f64>, intercept: bool) -> Result<Self> {
        Accepts::any_layout(method).with_offsets().with_intercept_alone().supervised(&data)?;
        let mut y = Loss::new(Family::gaussian(), data)?.shifted_targets().into_owned();
        let center = if intercept { median(&y, data.sample_weights()).unwrap_or(0.0) } else { 0.0 };
        y.iter_mut().for_each(|y| *y -= center);
        Ok(Self {
            basis: Basis::new(data.x(), data.sample_weights(), intercept.into(), data.monitor())?,
            weights: data.sample_weights().map_or_else(|| vec![1.0; y.len()], <[f64]>::to_vec),
            y,
            center,
        })
    }

    fn model(&self, gamma: &[f64], report: Report, data: Data<'_, f64>) -> Result<LinearModel> {
        let mut fitted = self.basis.coefficients(gamma, report)?.named(data.x());
        fitted.intercepts[0] += self.center;
        Ok(LinearModel::gaussian(Coefficients {
            needs_offsets: data.x().row_offsets().is_some(),
            ..fitted
        }))
    }
}

/// Quantile regression: minimises Σ wᵢ·ρ(yᵢ − b − xᵢ·β), where ρ(r) is τ·r above 0 and (τ − 1)·r below.
///
/// It takes about 15 interior-point steps of O(np²), or for few columns 4p simplex steps of O(np), on a
/// copy of X; with many rows, most of them see only the rows near the fit. It matches R's `quantreg::rq`. Where several fits are equally good, it
/// gives one from their middle, as the median of an even number of values is.
///
/// ```
/// use statlearn_linear_models::QuantileRegression;
///
/// let x = [[0.0], [1.0], [2.0], [3.0], [4.0]];
/// let median = QuantileRegression::new(0.5).fit(&x, &[0.0, 1.0, 90.0, 3.0, 4.0])?;
/// assert!((median.coefficients()[0] - 1.0).abs() < 1e-9);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct QuantileRegression {
    tau: f64,
    intercept: bool,
    stopping: Stopping,
}

impl QuantileRegression {
    /// For the quantile τ, between 0 and 1.
    pub fn new(tau: f64) -> Self {
        Self { tau, intercept: true, stopping: Stopping::INTERIOR }
    }

    intercept_setter!(intercept);
    stopping_setters!(
        stopping,
        "The fit stops once the duality gap is this share of the sum of absolute residuals. The default is 1e-13.",
        "The most steps. The default is 500."
    );

    /// Fits data with weights or offsets.
    pub fn fit_with<Y: Number>(&self, data: Data<'_, Y>) -> Result<QuantileModel> {
        self.fit_widened(data.with_y(&Y::widen(data.y())))
    }

    fn fit_widened(&self, data: Data<'_, f64>) -> Result<QuantileModel> {
        let Self { tau, intercept, stopping } = *self;
        check::proper_fraction("tau", tau)?;
        stopping.check()?;
        parallel::enter(data.n_rows().saturating_mul(data.x().n_columns()), || {
            let prepared = Prepared::new("QuantileRegression", data, intercept)?;
            let Prepared { basis, y, weights, .. } = &prepared;
            let (gamma, report) = QuantileProblem {
                z: basis.z(),
                y,
                weights,
                tau,
                stopping,
                monitor: data.monitor(),
            }
            .solve()?;
            report.require_convergence(
                stopping.allow_unconverged,
                "the interior-point method",
                "rescale y",
            )?;
            Ok(QuantileModel { linear: prepared.model(&gamma, report, data)?, tau })
        })
    }
}

impl_fit!(QuantileRegression, Y: Number => QuantileModel);
linear_step!(QuantileRegression: f64, intercept);

/// Huber's regression: least squares, but a residual beyond `threshold` scales counts only in
/// proportion to its size. The scale is the fit's own median absolute residual, over 0.6745.
///
/// It takes a few dozen passes over a copy of X. It matches R's `MASS::rlm`, with weights as cases.
///
/// ```
/// use statlearn_linear_models::Huber;
///
/// let x = [[0.0], [1.0], [2.0], [3.0], [4.0], [5.0]];
/// let model = Huber::new().fit(&x, &[0.1, 0.9, 2.2, 300.0, 3.9, 5.1])?;
/// assert!((model.coefficients()[0] - 1.0).abs() < 0.05);
/// # Ok::<(), statlearn_linear_models::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Huber {
    threshold: f64,
    intercept: bool,
    stopping: Stopping,
}

impl Default for Huber {
    fn default() -> Self {
        Self::new()
    }
}

impl Huber {
    /// With a threshold of 1.345 scales, which is 95% efficient for normal errors.
    pub fn new() -> Self {
        Self { threshold: EFFICIENT_THRESHOLD, intercept: true, stopping: Stopping::NEWTON }
    }

    setters! {
        /// Sets the threshold, in scales.
        threshold(scales: f64) => threshold = scales;
    }
    intercept_setter!(intercept);
    stopping_setters!(
        stopping,
        "Newton's method stops once √(gᵀH⁻¹g / objective) is this small. The default is 1e-8.",
        "The most steps. The default is 10,000."
    );

    /// Fits data with weights or offsets.
    pub fn fit_with<Y: Number>(&self, data: Data<'_, Y>) -> Result<HuberModel> {
        self.fit_widened(data.with_y(&Y::widen(data.y())))
    }

    fn fit_widened(&self, data: Data<'_, f64>) -> Result<HuberModel> {
        let Self { threshold, intercept, stopping } = *self;
        check::positive("threshold", threshold)?;
        stopping.check()?;
        parallel::enter(data.n_rows().saturating_mul(data.x().n_columns()), || {
            let prepared = Prepared::new("Huber", data, intercept)?;
            let Prepared { basis, y, weights, .. } = &prepared;
            let huber::Solution { gamma, scale, report } =
                huber::solve(basis.z(), y, weights, threshold, stopping, data.monitor())?;
            Ok(HuberModel { linear: prepared.model(&gamma, report, data)?, threshold, scale })
        })
    }
}

impl_fit!(Huber, Y: Number => HuberModel);
linear_step!(Huber: f64, intercept);
