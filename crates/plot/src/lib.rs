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

// Some layers and styles serve only the pictures behind one feature.
#![cfg_attr(not(all(feature = "evaluation", feature = "kernels-svm")), allow(dead_code))]

#[cfg(feature = "clustering")]
mod clustering;
#[cfg(feature = "kernels-svm")]
mod contours;
#[cfg(feature = "decomposition")]
mod decomposition;
#[cfg(feature = "evaluation")]
mod evaluation;
mod figure;
#[cfg(feature = "linear-models")]
mod linear_models;
mod picture;
mod points;
mod regions;
mod render;
mod span;
mod style;
#[cfg(feature = "kernels-svm")]
mod svm;

#[cfg(feature = "clustering")]
pub use clustering::{
    dendrogram, elbow, em_trace, kmeans_clusters, mixture_clusters, named_dendrogram,
};
#[cfg(feature = "decomposition")]
pub use decomposition::{scores, scree};
#[cfg(feature = "evaluation")]
pub use evaluation::{
    confusion_matrix, precision_recall, roc, roc_with_binormal, score_densities, silhouette,
    silhouette_sweep,
};
#[cfg(feature = "linear-models")]
pub use linear_models::{coefficient_path, cv_curve};
pub use picture::Picture;
pub use points::{clusters, groups, residuals};
pub use regions::decision_regions;
pub use statlearn_core::{
    Assignments, Error, ErrorKind, Features, Label, Number, Predict, Result, Series,
};
#[cfg(feature = "kernels-svm")]
pub use svm::svm_regions;
