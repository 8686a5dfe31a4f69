//! Support vector regression.

use std::fmt;

use statlearn_compute::selection::median;
use statlearn_core::{
    Accepts, Data, Error, ErrorKind, Features, Number, Result, Step, Takes, check, impl_fit,
    impl_model,
};

use super::machine::{Machine, Machines, kernel_machine_methods};
use super::settings::{Settings, kernel_machine_settings};
use super::training::{Method, Training};
use crate::classes::rows_with_costs;
use crate::kernel::wild_rows::summary_without_wild_rows;
use crate::solvers::smo::problem::{Problem, Variable};

/// The tolerance's unit is at least this fraction of y's spread, to stay clear of y's own rounding.
const FINEST_UNIT: f64 = 1e-8;
/// LIBSVM's defaults, which suit a y of standard deviation 1.
const DEFAULT_C: f64 = 1.0;
const DEFAULT_EPSILON: f64 = 0.1;

/// Support vector regression: it minimises ½‖w‖² + C·Σ vᵢ·max(0, |yᵢ − f(xᵢ)| − ε), for weights v.
///
/// At the same γ, C and ε it matches scikit-learn's `SVR` and e1071's
/// `svm(type = "eps-regression", scale = FALSE)`. The tolerance is relative to the median absolute
/// deviation of y, or to C·K(x, x) if that is less. Cost and memory are as for
/// [`Svc`](crate::Svc); it copies x.
///
/// ```
/// use statlearn_kernels_svm::{Kernel, Svr};
///
/// let svr = Svr::new().kernel(Kernel::linear()).c(100.0).epsilon(0.5);
/// let model = svr.fit(&[[0.0], [1.0], [2.0]], &[0.0, 2.0, 4.0])?;
/// // The flattest line that passes within 0.5 of each point.
/// assert!((model.predict(&[[4.0]])?[0] - 6.5).abs() < 1e-9);
/// # Ok::<(), statlearn_kernels_svm::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Svr {
    settings: Settings,
    c: Option<f64>,
    epsilon: Option<f64>,
}

kernel_machine_settings!(Svr);
impl_fit!(Svr, Y: Number => SvrModel);

impl Step for Svr {
    type Target = f64;

    fn takes(&self, _next: Takes) -> Takes {
        self.settings.kernel.takes_with_intercept()
    }
}

impl Svr {
    /// An RBF kernel, with LIBSVM's C = 1 and ε = 0.1. Where the standard deviation of y, without its wild
    /// values, is under 1, both defaults are multiplied by it.
    pub fn new() -> Self {
        Self { settings: Settings::default(), c: None, epsilon: None }
    }

    /// Sets C, the cost of an error. It scales with the unit of y.
    #[must_use]
    pub fn c(self, c: f64) -> Self {
        Self { c: Some(c), ..self }
    }

    /// Sets ε, the error that costs nothing, in the unit of y.
    #[must_use]
    pub fn epsilon(self, epsilon: f64) -> Self {
        Self { epsilon: Some(epsilon), ..self }
    }

    /// Fits a model to data that may have weights and a progress callback.
    ///
    /// # Errors
    ///
    /// If it misses its tolerance, unless that is allowed.
    pub fn fit_with<Y: Number>(&self, data: Data<'_, Y>) -> Result<SvrModel> {
        Accepts::any_layout("Svr").supervised(&data)?;
        self.fit_targets(data.without_y(), &Y::widen(data.y()))
    }

    fn fit_targets(&self, data: Data<'_>, y: &[f64]) -> Result<SvrModel> {
        check::finite("y", y)?;
        let out_of_range = |_| {
            Error::new(ErrorKind::Numerical, "the variance of y overflows or underflows; rescale y")
        };
        let summary = summary_without_wild_rows(Features::column(y), data.sample_weights());
        let deviation = summary.map_err(out_of_range)?.deviations[0];
        // A y in small units could lie wholly within the default ε, and would then be fitted by a constant.
        let default_scale = if deviation > 0.0 { deviation.min(1.0) } else { 1.0 };
        let c = self.c.unwrap_or(DEFAULT_C * default_scale);
        let epsilon = self.epsilon.unwrap_or(DEFAULT_EPSILON * default_scale);
        check::positive("c", c)?;
        check::non_negative("epsilon", epsilon)?;

        let training = Training::new(Method::Svr, &self.settings, data)?;
        let (center, spread) = center_and_spread(y, data.sample_weights());
        let (points, costs) = rows_with_costs(data, c)?;
        // Where most of y is one value, a wild one is the spread. But no row moves f by more than
        // its cost times the kernel, however wild it is.
        let influence =
            median(&costs, None).unwrap_or(0.0) * training.typical_kernel_value(&points)?;
        let unit = influence.max(FINEST_UNIT * spread).min(spread);
        let problem = Problem {
            targets: points.iter().map(|&row| y[row] - center).collect(),
            points,
            variables: costs.iter().map(|&cost| Variable::zero_within(-cost, cost)).collect(),
            epsilon,
            unit: unit.max(f64::MIN_POSITIVE),
            spread,
        };
        Ok(SvrModel { machines: training.fit_one(&problem, |fitted| fitted.shifted(center))? })
    }
}

/// The median of y, and the median of its distances from that, without the zeros.
fn center_and_spread(y: &[f64], weights: Option<&[f64]>) -> (f64, f64) {
    let center = median(y, weights).unwrap_or(0.0);
    let distances: Vec<f64> = y.iter().map(|value| (value - center).abs()).collect();
    let weight = |row: usize| f64::from(distances[row] > 0.0) * weights.map_or(1.0, |w| w[row]);
    let weights: Vec<f64> = (0..y.len()).map(weight).collect();
    (center, median(&distances, Some(&weights)).unwrap_or(0.0))
}

/// A fitted [`Svr`].
#[derive(Debug, Clone)]
pub struct SvrModel {
    pub(crate) machines: Machines,
}

impl_model!(Predict<Vec<f64>> for SvrModel);

impl SvrModel {
    /// The prediction for each row.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        self.machines.expansion.evaluate(x.into())
    }

    /// Its coefficients, intercept and objectives.
    pub fn machine(&self) -> Machine<'_> {
        self.machines.get(0)
    }

    kernel_machine_methods!();
}

impl fmt::Display for SvrModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "support vector regression: {}", self.machines)
    }
}
