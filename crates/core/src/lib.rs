//! The vocabulary that every statlearn crate shares.
//!
//! Each algorithm crate re-exports what its signatures show, so depend on this one only to write
//! an estimator of your own. Anything that implements [`Fit`] and [`Predict`] works in a
//! [`Pipeline`] and in cross-validation:
//!
//! ```
//! use statlearn_core::{Accepts, Data, Features, Fit, Predict, Result};
//!
//! struct Mean;
//! struct MeanModel(f64);
//!
//! impl Fit<f64> for Mean {
//!     type Model = MeanModel;
//!     fn fit_with(&self, data: Data<'_, f64>) -> Result<MeanModel> {
//!         Accepts::any_layout("Mean").without_weights().supervised(&data)?;
//!         Ok(MeanModel(data.y().iter().sum::<f64>() / data.n_rows() as f64))
//!     }
//! }
//!
//! impl Predict for MeanModel {
//!     type Output = Vec<f64>;
//!     fn predict(&self, x: Features<'_>) -> Result<Vec<f64>> {
//!         Ok(vec![self.0; x.n_rows()])
//!     }
//! }
//!
//! let model = Mean.fit_with(Data::new(&[[0.0], [1.0]], &[2.0, 4.0]))?;
//! assert_eq!(model.predict(Features::from(&[[7.0]]))?, [3.0]);
//! # Ok::<(), statlearn_core::Error>(())
//! ```

mod accepts;
mod assignments;
mod boxed;
mod brief;
pub mod check;
mod class;
mod config;
mod data;
pub mod dataset;
mod error;
mod estimator;
mod features;
mod float;
mod labels;
mod memory;
mod metric;
mod names;
mod number;
mod pipeline;
mod precision;
mod progress;
mod random;
mod report;
#[cfg(feature = "serde")]
pub mod saved;
mod series;
mod splits;
mod step;
#[cfg(feature = "stream")]
pub mod stream;
#[cfg(feature = "ndarray")]
mod to_ndarray;

pub use accepts::Accepts;
pub use assignments::Assignments;
pub use boxed::{
    Boxable, Boxed, BoxedClassifier, BoxedModel, BoxedPredictor, BoxedTransformer, Classify,
};
#[doc(hidden)]
pub use brief::Brief;
pub use class::Class;
pub use data::{Data, OwnedData};
pub use error::{Error, ErrorKind, Result};
pub use estimator::{DecisionValues, Fit, Predict, Probabilities, Transform};
pub use faer;
pub use features::{Axis, Compressed, Factors, Features, OwnedFeatures, Sparse, Storage};
pub use float::Float;
pub use labels::{EncodedLabels, Label, labels_from_floats};
pub use memory::{try_mat, try_reserve_mat, try_zeros};
pub use metric::Metric;
pub use names::{DesignTerm, Names};
pub use number::Number;
pub use pipeline::{Pipeline, PipelineModel};
pub use precision::Dense;
pub use progress::{Monitor, Progress};
pub use random::{DEFAULT_SEED, Random, random_stream};
pub use report::Report;
pub use series::Series;
pub use splits::{Bootstrap, HoldOut, KFold, LeaveOneOut, Split, Splits, TimeSeriesSplit};
pub use step::{Step, Takes};
#[cfg(feature = "ndarray")]
pub use to_ndarray::ToNdarray;
