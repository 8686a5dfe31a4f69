//! Fast, accurate classical statistical learning on faer.

#[cfg(feature = "clustering")]
pub use statlearn_clustering as clustering;
pub use statlearn_core::*;
#[cfg(feature = "data")]
pub use statlearn_data as data;
#[cfg(feature = "decomposition")]
pub use statlearn_decomposition as decomposition;
#[cfg(feature = "evaluation")]
pub use statlearn_evaluation as evaluation;
#[cfg(feature = "kernels-svm")]
pub use statlearn_kernels_svm as kernels_svm;
pub use statlearn_linalg_utils::{Moments, Standardize, StandardizeModel};
#[cfg(feature = "linear-models")]
pub use statlearn_linear_models as linear_models;
#[cfg(feature = "plot")]
pub use statlearn_plot as plot;
