//! Support vector regression.

use statlearn_core::{
    Accepts, Data, Error, ErrorKind, Features, Float, Result, check, impl_fit, impl_model,
};
use statlearn_linalg_utils::ColumnSummary;

use crate::Machine;
use crate::machine::{Machines, kernel_machine_methods};
use crate::settings::{Settings, kernel_machine_settings};
use crate::smo::{Problem, Variable};
use crate::training::Training;

/// Support vector regression: it minimises ½‖w‖² + C·Σ vᵢ·max(0, |yᵢ − f(xᵢ)| − ε), for weights v.
///
/// It matches scikit-learn's `SVR` and e1071's `svm(type = "eps-regression", scale = FALSE)`, except
/// that the tolerance is relative to the standard deviation of y. Cost and memory are as for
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
    c: f64,
    epsilon: f64,
}

kernel_machine_settings!(Svr);
impl_fit!(Svr, Y: Float => SvrModel);

impl Svr {
    /// An RBF kernel, C = 1 and ε = 0.1.
    pub fn new() -> Self {
        Self { settings: Settings::default(), c: 1.0, epsilon: 0.1 }
    }

    /// Sets C, the price of an error. It scales with the unit of y.
    #[must_use]
    pub fn c(self, c: f64) -> Self {
        Self { c, ..self }
    }

    /// Sets ε, the error that costs nothing, in the unit of y.
    #[must_use]
    pub fn epsilon(self, epsilon: f64) -> Self {
        Self { epsilon, ..self }
    }

    /// Fits a model to data that may have weights and a progress callback.
    pub fn fit_with<Y: Float>(&self, data: Data<'_, Y>) -> Result<SvrModel> {
        Accepts::any_layout("Svr").supervised(&data)?;
        self.fit_targets(data.without_y(), &Y::widen(data.y()))
    }

    fn fit_targets(&self, data: Data<'_>, y: &[f64]) -> Result<SvrModel> {
        check::positive("c", self.c)?;
        check::non_negative("epsilon", self.epsilon)?;
        check::finite("y", y)?;
        let training = Training::new("Svr", &self.settings, data, true)?;
        let out_of_range = |_| {
            Error::new(ErrorKind::Numerical, "the variance of y overflows or underflows; rescale y")
        };
        let ColumnSummary { means, deviations, .. } =
            ColumnSummary::new(Features::column(y), data.sample_weights()).map_err(out_of_range)?;
        let (points, costs) =
            crate::classes::costs(data.n_rows(), data.sample_weights(), |_| self.c)?;
        let problem = Problem {
            targets: points.iter().map(|&row| y[row] - means[0]).collect(),
            points,
            variables: costs
                .iter()
                .map(|&cost| Variable { value: 0.0, lower: -cost, upper: cost })
                .collect(),
            kink: self.epsilon,
            unit: deviations[0].max(f64::MIN_POSITIVE),
        };
        Ok(SvrModel { machines: training.fit_one(&problem, means[0])? })
    }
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
