//! Principal component analysis for every shape, and its relatives.
//!
//! ```
//! use statlearn_decomposition::Pca;
//!
//! let x = [[2.0, 2.0], [1.0, 1.0], [-1.0, -1.0], [-2.0, -2.0], [1.0, -1.0], [-1.0, 1.0]];
//! let pca = Pca::keeping_variance(0.8).fit(&x)?;
//! assert_eq!(pca.n_components(), 1);
//! assert!((pca.variances()[0] - 4.0).abs() < 1e-12);
//!
//! let scores = pca.transform(&x)?;
//! assert!((scores.get(1, 0).unwrap() - 2_f64.sqrt()).abs() < 1e-12);
//! # Ok::<(), statlearn_decomposition::Error>(())
//! ```
//!
//! | to find | use |
//! |---|---|
//! | the axes of greatest variance, and their [`Loadings`] | [`Pca`], or without centering [`TruncatedSvd`] |
//! | the same in a kernel's space, from a Gram matrix | [`KernelPca`] |
//! | coordinates from [`Distances`] | [`ClassicalScaling`] |
//! | parts that add up to each row | [`Nmf`] |
//! | the components that predict a response | [`Pls`] |

mod classical_scaling;
#[cfg(feature = "serde")]
mod config;
mod fast;
mod keep;
mod kernel_pca;
mod loadings;
mod naming;
mod nmf;
mod pca;
mod pca_model;
mod pls;
mod problem;
mod projection;
mod solvers;
#[cfg(feature = "stream")]
mod stream;
#[cfg(test)]
mod testing;
mod truncated_svd;
mod varimax;

pub use classical_scaling::{ClassicalScaling, ScalingModel};
pub use kernel_pca::{KernelPca, KernelPcaModel};
pub use loadings::Loadings;
pub use nmf::{Nmf, NmfLoss, NmfModel};
pub use pca::Pca;
pub use pca_model::PcaModel;
pub use pls::{Pls, PlsModel};
#[cfg(feature = "serde")]
pub use statlearn_core::saved;
pub use statlearn_core::{
    Data, Error, ErrorKind, Features, Fit, Float, KFold, Metric, Names, Number, OwnedFeatures,
    Pipeline, PipelineModel, Predict, Progress, Report, Result, Splits, Transform, faer,
};
pub use statlearn_linalg_utils::{Distances, Moments, Standardize, StandardizeModel};
#[cfg(feature = "stream")]
#[doc(hidden)]
pub use stream::register;
pub use truncated_svd::{SvdModel, TruncatedSvd};
