//! The one-class support vector machine (Schölkopf and others, 2001).

use std::fmt;

use statlearn_core::faer::Mat;
use statlearn_core::{
    Accepts, Data, Error, ErrorKind, Features, Result, Step, Takes, impl_fit, impl_model,
};

use super::machine::{Machine, Machines, kernel_machine_methods};
use super::settings::{Settings, kernel_machine_settings};
use super::training::{Method, Training};
use crate::classes::rows_with_costs;
use crate::solvers::smo::problem::{Problem, Variable};

/// Finds a region that holds all but about a share ν of the rows.
///
/// It minimises ½‖w‖² + Σ vᵢ·max(0, −f(xᵢ)) + b·ν·Σvᵢ for weights v. That is LIBSVM's scale, so
/// at the same γ decision values match those of scikit-learn's `OneClassSVM` and e1071's
/// `svm(type = "one-classification", scale = FALSE)`. Cost and memory are as for
/// [`Svc`](crate::Svc); it copies x.
///
/// ```
/// use statlearn_kernels_svm::OneClassSvm;
///
/// let x = [[0.0], [0.1], [0.2], [0.3], [0.4], [0.5]];
/// let model = OneClassSvm::new().nu(0.2).gamma(1.0).fit(&x)?;
/// assert_eq!(model.predict(&[[0.25], [3.0]])?, [true, false]);
/// # Ok::<(), statlearn_kernels_svm::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct OneClassSvm {
    settings: Settings,
    nu: f64,
}

kernel_machine_settings!(OneClassSvm);
impl_fit!(OneClassSvm => OneClassModel);

impl Step for OneClassSvm {
    type Target = ();

    fn takes(&self, _next: Takes) -> Takes {
        self.settings.kernel.takes()
    }
}

impl OneClassSvm {
    /// An RBF kernel and ν = 0.5.
    pub fn new() -> Self {
        Self { settings: Settings::default(), nu: 0.5 }
    }

    /// Sets ν, above 0 and at most 1: the most that lies outside, and the least that is support
    /// vectors.
    #[must_use]
    pub fn nu(self, nu: f64) -> Self {
        Self { nu, ..self }
    }

    /// Fits a model to data that may have weights and a progress callback.
    ///
    /// # Errors
    ///
    /// If it misses its tolerance, unless that is allowed.
    pub fn fit_with(&self, data: Data<'_>) -> Result<OneClassModel> {
        Accepts::any_layout("OneClassSvm").unsupervised(&data)?;
        if !(self.nu > 0.0 && self.nu <= 1.0) {
            return Err(Error::setting("nu", self.nu, "above 0 and at most 1"));
        }
        let training = Training::new(Method::OneClassSvm, &self.settings, data)?;
        let (points, weights) = rows_with_costs(data, 1.0)?;
        let total_weight: f64 = weights.iter().sum();
        let beta_sum = self.nu * total_weight;
        if !(beta_sum * beta_sum).is_finite() {
            let message =
                "the weights are so large that the objective overflows; bring them nearer to 1";
            return Err(Error::new(ErrorKind::Numerical, message));
        }
        // The solution is proportional to the weights. It is found in the power of two nearest below a
        // typical β, so that tiny weights, or a tiny ν, do not underflow in SMO's squares.
        let typical_beta =
            (total_weight / points.len() as f64).min(beta_sum).max(f64::MIN_POSITIVE);
        let beta_unit = typical_beta.log2().floor().exp2();
        let mut variables = self.feasible_start(&weights, total_weight);
        for variable in &mut variables {
            variable.beta /= beta_unit;
            // An infinite bound would be a hard margin's.
            variable.upper = (variable.upper / beta_unit).min(f64::MAX);
        }
        // Residuals are sums of coefficients times kernel values, so the tolerance follows both.
        let unit = training.typical_kernel_value(&points)? * (typical_beta / beta_unit);
        let problem = Problem {
            targets: vec![0.0; points.len()],
            points,
            variables,
            epsilon: 0.0,
            unit: unit.max(f64::MIN_POSITIVE),
            spread: unit,
        };
        Ok(OneClassModel {
            machines: training.fit_one(&problem, |fitted| fitted.scaled(beta_unit))?,
        })
    }

    /// Σβ = ν·Σv, on evenly spaced rows, so that sorted data do not make it lopsided.
    fn feasible_start(&self, weights: &[f64], total_weight: f64) -> Vec<Variable> {
        let n_points = weights.len();
        let mut variables =
            Vec::from_iter(weights.iter().map(|&weight| Variable::zero_within(0.0, weight)));
        let spacing = (self.nu.recip() as usize).clamp(1, n_points);
        let mut left = self.nu * total_weight;
        for index in (0..spacing).flat_map(|first| (first..n_points).step_by(spacing)) {
            // At ν = 1, rounding must not leave the last variable short of its bound.
            let beta = if self.nu == 1.0 { weights[index] } else { left.min(weights[index]) };
            variables[index].beta = beta;
            left -= beta;
        }
        variables
    }
}

/// A fitted [`OneClassSvm`].
#[derive(Debug, Clone)]
pub struct OneClassModel {
    pub(crate) machines: Machines,
}

impl_model!(DecisionValues for OneClassModel);
impl_model!(Predict<Vec<bool>> for OneClassModel);

impl OneClassModel {
    /// Whether each row is inside the region. A support vector on its edge may fall either way.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<bool>> {
        let values = self.machines.expansion.evaluate(x.into())?;
        Ok(values.into_iter().map(|value| value >= 0.0).collect())
    }

    /// f, in one column: positive inside the region, and lowest for the most unusual.
    pub fn decision_values<'a>(&self, x: impl Into<Features<'a>>) -> Result<Mat<f64>> {
        self.machines.decision_values(x.into())
    }

    /// Its coefficients, intercept (LIBSVM's −ρ) and objectives.
    pub fn machine(&self) -> Machine<'_> {
        self.machines.get(0)
    }

    kernel_machine_methods!();
}

impl fmt::Display for OneClassModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "one-class SVM: {}", self.machines)
    }
}
