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
//! [`Pca`] centers the columns, [`TruncatedSvd`] does not, and [`KernelPca`] starts from a Gram matrix.

#[cfg(feature = "serde")]
mod config;
mod fast;
mod keep;
mod kernel_pca;
mod naming;
mod pca;
mod pca_model;
mod problem;
mod projection;
mod solvers;
#[cfg(test)]
mod testing;
mod truncated_svd;

pub use kernel_pca::{KernelPca, KernelPcaModel};
pub use pca::Pca;
pub use pca_model::PcaModel;
#[cfg(feature = "serde")]
pub use statlearn_core::saved;
pub use statlearn_core::{
    Data, Error, ErrorKind, Features, Fit, Float, Names, OwnedFeatures, Pipeline, PipelineModel,
    Progress, Result, Transform, faer,
};
pub use statlearn_linalg_utils::{Moments, Standardize, StandardizeModel};
pub use truncated_svd::{SvdModel, TruncatedSvd};
