//! Metrics, curves, the comparison of clusterings, and cross-validation.
//!
//! Metrics are plain functions on slices, the truth first. Labels are of any ordered type.
//!
//! ```
//! use statlearn_evaluation::{auc, confusion_matrix, weighted};
//!
//! let truth = ["ill", "ill", "ill", "well", "well"];
//! let predicted = ["ill", "ill", "well", "well", "well"];
//! let table = confusion_matrix(&truth, &predicted)?;
//! println!("{table}");
//! assert_eq!(table.accuracy(), 0.8);
//! assert_eq!(table.outcomes("ill")?.sensitivity()?, 2.0 / 3.0);
//!
//! let risk = [0.9, 0.8, 0.3, 0.4, 0.1];
//! assert_eq!(auc(&truth, &risk, "ill")?, 5.0 / 6.0);
//! assert_eq!(weighted(&[1.0, 1.0, 2.0, 1.0, 1.0]).auc(&truth, &risk, "ill")?, 0.75);
//! # Ok::<(), statlearn_evaluation::Error>(())
//! ```
//!
//! | to judge | start with |
//! |---|---|
//! | predicted labels | [`confusion_matrix`], [`accuracy`], [`f1`] |
//! | scores | [`auc`], [`roc`], [`delong`], [`Binormal`] |
//! | probabilities | [`log_loss`], [`brier`], [`calibration`] |
//! | a medical test | [`DiagnosticTest`] |
//! | predicted numbers | [`mse`], [`mae`], [`r_squared`] |
//! | one clustering | [`silhouette`], [`SilhouetteSweep`], [`calinski_harabasz`] |
//! | what the clusters are, and whether they last | [`describe_clusters`], [`ClusterStability`] |
//! | two clusterings | [`compare_clusterings`] |
//! | an estimator | [`cross_validate`], [`cross_validate_metrics`], [`cross_predict`], [`GridSearch`] |
//!
//! Each metric has a [`weighted`] form. A value that the data do not define, such as the precision
//! of a class that is never predicted, is an error of kind [`ErrorKind::Degenerate`], never a 0.

mod checks;
mod classification;
mod clusters;
mod count_display;
mod cross_table;
mod fast;
mod means;
mod ranking;
mod regression;
mod resampling;
mod scaling;
#[cfg(feature = "stream")]
mod stream;
mod undefined;
mod weighted;

pub use classification::*;
pub use clusters::*;
pub use ranking::*;
pub use regression::{mae, mse, r_squared, rmse};
pub use resampling::*;
#[cfg(feature = "serde")]
pub use statlearn_core::saved;
pub use statlearn_core::{
    Assignments, Bootstrap, Data, DecisionValues, Error, ErrorKind, Features, Fit, Float, HoldOut,
    KFold, Label, LeaveOneOut, Metric, Names, Number, Pipeline, PipelineModel, Predict,
    Probabilities, Progress, Result, Series, Split, Splits, Step, TimeSeriesSplit, faer,
};
pub use statlearn_linalg_utils::{Distances, Standardize, StandardizeModel};
#[cfg(feature = "stream")]
#[doc(hidden)]
pub use stream::register;
#[cfg(feature = "stream")]
pub use stream::{ClassScores, RegressionScores};
pub use weighted::{Weighted, weighted};
