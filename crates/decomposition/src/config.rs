//! The estimators as a config file gives them.

use serde::de::Error;
use serde::{Deserialize, Deserializer};
use statlearn_core::{Metric, configurable};

use crate::{ClassicalScaling, KernelPca, Nmf, NmfLoss, Pca, Pls, TruncatedSvd};

configurable!(KernelPca::new(n_components: usize));
configurable!(ClassicalScaling::new(n_components: usize), metric: Metric);
configurable!(Nmf::new(n_components: usize), loss: NmfLoss, max_iterations: usize, tolerance: f64);
configurable!(Pls::new(n_components: usize), standardize: bool, cross_validate: usize, seed: u64);
configurable!(TruncatedSvd::new(n_components: usize));

/// Without `n_components` or `keeping_variance`, all components are kept.
#[derive(Deserialize, Default)]
#[serde(default, deny_unknown_fields)]
struct PcaSettings {
    n_components: Option<usize>,
    keeping_variance: Option<f64>,
    standardize: bool,
    whiten: bool,
}

impl<'de> Deserialize<'de> for Pca {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let file = PcaSettings::deserialize(deserializer)?;
        let pca = match (file.n_components, file.keeping_variance) {
            (Some(count), None) => Self::new(count),
            (None, Some(fraction)) => Self::keeping_variance(fraction),
            (None, None) => Self::all(),
            _ => return Err(Error::custom("give n_components or keeping_variance, not both")),
        };
        Ok(pca.standardize(file.standardize).whiten(file.whiten))
    }
}
