//! The kernels and estimators as a config file gives them.

use serde::{Deserialize, Deserializer};
use statlearn_core::configurable;

use crate::{
    CalibratedSvc, Kernel, LinearSvc, Loss, Nystrom, OneClassSvm, PolynomialFeatures, Svc, Svr,
};

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum KernelSettings {
    Linear,
    Polynomial { degree: u32, offset: Option<f64> },
    Rbf,
    Laplacian,
    Sigmoid { offset: Option<f64> },
    Precomputed,
}

/// From `"rbf"`, `"laplacian"`, `"linear"`, `"precomputed"`, `{"polynomial": {"degree": 3}}` or
/// `{"sigmoid": {}}`. The last two may have an `offset`. γ is a setting of the estimator.
impl<'de> Deserialize<'de> for Kernel {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let (kernel, offset) = match KernelSettings::deserialize(deserializer)? {
            KernelSettings::Linear => (Self::linear(), None),
            KernelSettings::Polynomial { degree, offset } => (Self::polynomial(degree), offset),
            KernelSettings::Rbf => (Self::rbf(), None),
            KernelSettings::Laplacian => (Self::laplacian(), None),
            KernelSettings::Sigmoid { offset } => (Self::sigmoid(), offset),
            KernelSettings::Precomputed => (Self::precomputed(), None),
        };
        Ok(offset.into_iter().fold(kernel, Self::offset))
    }
}

macro_rules! configurable_machine {
    ($estimator:ident, $($own:tt)*) => {
        configurable!(
            $estimator::new(),
            kernel: Kernel,
            gamma: f64,
            tolerance: f64,
            max_iterations: usize,
            cache_bytes: usize,
            allow_unconverged: bool,
            $($own)*
        );
    };
}

configurable_machine!(Svr, c: f64, epsilon: f64);
configurable_machine!(OneClassSvm, nu: f64);
configurable!(Nystrom::new(n_landmarks: usize), kernel: Kernel, gamma: f64, seed: u64);
configurable!(CalibratedSvc::new(svc: Svc), folds: usize, seed: u64);

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SvcSettings {
    kernel: Option<Kernel>,
    gamma: Option<f64>,
    cache_bytes: Option<usize>,
    c: Option<f64>,
    balanced: Option<bool>,
    class_weights: Option<Vec<f64>>,
    tolerance: Option<f64>,
    max_iterations: Option<usize>,
    allow_unconverged: Option<bool>,
    #[serde(default)]
    hard_margin: bool,
}

impl<'de> Deserialize<'de> for Svc {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let file = SvcSettings::deserialize(deserializer)?;
        let mut svc = Self::new();
        svc = file.kernel.into_iter().fold(svc, Self::kernel);
        svc = file.gamma.into_iter().fold(svc, Self::gamma);
        svc = file.cache_bytes.into_iter().fold(svc, Self::cache_bytes);
        svc = file.c.into_iter().fold(svc, Self::c);
        svc = file.balanced.into_iter().fold(svc, Self::balanced);
        svc = file.class_weights.into_iter().fold(svc, Self::class_weights);
        svc = file.tolerance.into_iter().fold(svc, Self::tolerance);
        svc = file.max_iterations.into_iter().fold(svc, Self::max_iterations);
        svc = file.allow_unconverged.into_iter().fold(svc, Self::allow_unconverged);
        Ok(if file.hard_margin { svc.hard_margin() } else { svc })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct LinearSvcSettings {
    loss: Option<Loss>,
    intercept: Option<bool>,
    penalize_intercept: Option<bool>,
    c: Option<f64>,
    balanced: Option<bool>,
    class_weights: Option<Vec<f64>>,
    tolerance: Option<f64>,
    max_iterations: Option<usize>,
    allow_unconverged: Option<bool>,
}

impl<'de> Deserialize<'de> for LinearSvc {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let file = LinearSvcSettings::deserialize(deserializer)?;
        let mut svc = Self::new();
        svc = file.loss.into_iter().fold(svc, Self::loss);
        svc = file.intercept.into_iter().fold(svc, Self::intercept);
        svc = file.penalize_intercept.into_iter().fold(svc, Self::penalize_intercept);
        svc = file.c.into_iter().fold(svc, Self::c);
        svc = file.balanced.into_iter().fold(svc, Self::balanced);
        svc = file.class_weights.into_iter().fold(svc, Self::class_weights);
        svc = file.tolerance.into_iter().fold(svc, Self::tolerance);
        svc = file.max_iterations.into_iter().fold(svc, Self::max_iterations);
        svc = file.allow_unconverged.into_iter().fold(svc, Self::allow_unconverged);
        Ok(svc)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct PolynomialSettings {
    degree: u32,
    #[serde(default)]
    plain: bool,
    gamma: Option<f64>,
    offset: Option<f64>,
}

impl<'de> Deserialize<'de> for PolynomialFeatures {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let file = PolynomialSettings::deserialize(deserializer)?;
        let mut map = if file.plain { Self::plain(file.degree) } else { Self::new(file.degree) };
        map = file.gamma.into_iter().fold(map, Self::gamma);
        Ok(file.offset.into_iter().fold(map, Self::offset))
    }
}
