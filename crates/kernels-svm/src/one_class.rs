//! The one-class support vector machine (Schölkopf and others, 2001).

use statlearn_core::{Accepts, Data, Error, Features, Result, impl_fit, impl_model};

use crate::Machine;
use crate::machine::{Machines, kernel_machine_methods};
use crate::settings::{Settings, kernel_machine_settings};
use crate::smo::{Problem, Variable};
use crate::training::Training;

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
    pub fn fit_with(&self, data: Data<'_>) -> Result<OneClassModel> {
        Accepts::any_layout("OneClassSvm").unsupervised(&data)?;
        if !(self.nu > 0.0 && self.nu <= 1.0) {
            return Err(Error::setting("nu", self.nu, "above 0 and at most 1"));
        }
        let training = Training::new("OneClassSvm", &self.settings, data, false)?;
        let (points, weights) =
            crate::classes::costs(data.n_rows(), data.sample_weights(), |_| 1.0)?;
        let (total, n_points) = (weights.iter().sum::<f64>(), points.len());

        // The start fills evenly spaced rows, so that sorted data do not make it lopsided.
        let mut variables: Vec<_> =
            weights.iter().map(|&upper| Variable { value: 0.0, lower: 0.0, upper }).collect();
        let (spacing, mut left) = ((self.nu.recip() as usize).clamp(1, n_points), self.nu * total);
        for index in (0..spacing).flat_map(|first| (first..n_points).step_by(spacing)) {
            variables[index].value =
                if self.nu == 1.0 { weights[index] } else { left.min(weights[index]) };
            left -= variables[index].value;
        }
        // Residuals are sums of coefficients times kernel values, so the tolerance follows both.
        let unit =
            training.typical_value(&points)? * (total / n_points as f64).min(self.nu * total);
        let problem = Problem {
            targets: vec![0.0; n_points],
            points,
            variables,
            kink: 0.0,
            unit: unit.max(f64::MIN_POSITIVE),
            spread: unit,
        };
        Ok(OneClassModel { machines: training.fit_one(&problem, 0.0)? })
    }
}

/// A fitted [`OneClassSvm`].
#[derive(Debug, Clone)]
pub struct OneClassModel {
    pub(crate) machines: Machines,
}

impl_model!(Predict<Vec<bool>> for OneClassModel);

impl OneClassModel {
    /// Whether each row is inside the region. A support vector on its edge may fall either way.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<bool>> {
        Ok(self.decision_values(x)?.into_iter().map(|value| value >= 0.0).collect())
    }

    /// f for each row: positive inside the region, and lowest for the most unusual.
    pub fn decision_values<'a>(&self, x: impl Into<Features<'a>>) -> Result<Vec<f64>> {
        self.machines.expansion.evaluate(x.into())
    }

    /// Its coefficients, intercept (LIBSVM's −ρ) and objectives.
    pub fn machine(&self) -> Machine<'_> {
        self.machines.get(0)
    }

    kernel_machine_methods!();
}
