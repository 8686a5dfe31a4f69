//! SVG pictures of statlearn's results, one call each.
//!
//! ```
//! let x = [[0.0, 0.1], [0.2, 0.0], [3.0, 2.9], [3.1, 3.2]];
//! let picture = statlearn_plot::groups(&x, &["near", "near", "far", "far"])?.title("Two groups");
//! assert!(picture.to_svg()?.contains("Two groups"));
//! # Ok::<(), statlearn_plot::Error>(())
//! ```
//!
//! Every function gives a [`Picture`], to [`save`](Picture::save) or to embed. Series differ in shape
//! as well as in colour, and points and curves are thinned to what the pixels can show, so a picture
//! of a million rows stays small. The pictures of each crate are behind a feature of its name.
//!
//! # Errors
//!
//! A function refuses input that is empty, not finite, or of lengths that disagree, and passes on any
//! error of the model that it asks for predictions.

// Some layers and styles serve only the pictures behind one feature.
#![cfg_attr(
    not(all(feature = "clustering", feature = "evaluation", feature = "kernels-svm")),
    allow(dead_code)
)]

#[cfg(feature = "clustering")]
mod clustering;
#[cfg(any(feature = "clustering", feature = "kernels-svm"))]
mod contours;
#[cfg(all(feature = "formula", feature = "linear-models"))]
mod curves;
#[cfg(feature = "decomposition")]
mod decomposition;
#[cfg(feature = "evaluation")]
mod evaluation;
mod figure;
#[cfg(feature = "linear-models")]
mod paths;
mod picture;
mod points;
mod regions;
#[cfg(feature = "linear-models")]
mod regression;
mod render;
mod residuals;
mod span;
mod style;
#[cfg(feature = "kernels-svm")]
mod svm;
#[cfg(feature = "clustering")]
mod trees;

#[cfg(feature = "clustering")]
pub use clustering::{
    elbow, em_trace, hard_em_trace, kmeans_clusters, mixture_clusters, mixture_density,
};
#[cfg(all(feature = "formula", feature = "linear-models"))]
pub use curves::fitted_curve;
#[cfg(feature = "decomposition")]
pub use decomposition::{biplot, scores, scree};
#[cfg(feature = "evaluation")]
pub use evaluation::{
    calibration, confusion_matrix, precision_recall, roc, roc_with_binormal, score_densities,
    silhouette, silhouette_sweep,
};
#[cfg(feature = "linear-models")]
pub use paths::{coefficient_path, cv_curve};
pub use picture::{Picture, panels};
pub use points::{clusters, groups, labelled_points, line, points};
pub use regions::decision_regions;
#[cfg(feature = "linear-models")]
pub use regression::{coefficients, diagnostics};
pub use residuals::residuals;
pub use statlearn_core::{
    Assignments, Error, ErrorKind, Features, Label, Number, Predict, Result, Series,
};
#[cfg(feature = "kernels-svm")]
pub use svm::svm_regions;
#[cfg(feature = "clustering")]
pub use trees::{dendrogram, heat_map, named_dendrogram};
