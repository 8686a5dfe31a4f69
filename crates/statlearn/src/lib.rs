//! Fast, accurate classical statistical learning on faer.
//!
//! ```
//! use statlearn::prelude::*;
//!
//! let biopsies = statlearn::data::samples::breast_cancer();
//! let pipeline = Pipeline::new(Standardize::new(), Pca::new(10)).then(Svc::new().c(10.0));
//!
//! let splits = KFold::new(5).seed(7).stratified(&biopsies.y)?;
//! let scores = cross_validate(&pipeline, biopsies.data(), &splits, |model, test| {
//!     accuracy(test.y(), &model.predict(test.x())?)
//! })?;
//! assert!(scores.mean() > 0.95);
//! # Ok::<(), statlearn::Error>(())
//! ```
//!
//! This crate only gathers the others. Each module is a crate that can be used alone, and is behind a
//! default feature of its name.
//!
//! | feature | what it does |
//! |---|---|
//! | `rayon` (default) | runs large jobs on the caller's rayon pool |
//! | `serde` | saves and loads models |
//! | `stream` | fits formulas to files that are larger than memory; it includes `serde` |
//! | `ndarray` | takes ndarray's arrays and views without a copy |
//! | `parquet`, `xlsx`, `gzip` | reads tables from such files, and writes Parquet |
//! | `arrow` | converts tables from and to Arrow's record batches |

#[cfg(feature = "clustering")]
pub use statlearn_clustering as clustering;
#[cfg(feature = "ndarray")]
pub use statlearn_core::ToNdarray;
#[cfg(feature = "serde")]
pub use statlearn_core::saved;
#[cfg(feature = "stream")]
pub use statlearn_core::stream;
pub use statlearn_core::{
    Accepts, Assignments, Axis, Bootstrap, Boxed, BoxedClassifier, BoxedModel, BoxedPredictor,
    BoxedTransformer, Class, Compressed, Data, DecisionValues, DesignTerm, EncodedLabels, Error,
    ErrorKind, Factors, Features, Fit, Float, HoldOut, KFold, Label, LeaveOneOut, Metric, Monitor,
    Names, Number, OwnedData, OwnedFeatures, Pipeline, PipelineModel, Predict, Probabilities,
    Progress, Report, Result, Series, Split, Splits, Step, Takes, TimeSeriesSplit, Transform, faer,
    labels_from_floats,
};
#[cfg(feature = "data")]
pub use statlearn_data as data;
#[cfg(feature = "decomposition")]
pub use statlearn_decomposition as decomposition;
#[cfg(feature = "evaluation")]
pub use statlearn_evaluation as evaluation;
#[cfg(feature = "formula")]
pub use statlearn_formula as formula;
#[cfg(feature = "kernels-svm")]
pub use statlearn_kernels_svm as kernels_svm;
pub use statlearn_linalg_utils::{
    ForColumns, ForColumnsModel, Log1p, MinMaxScale, Moments, Norm, Normalize, RobustScale, RowMap,
    Standardize, StandardizeModel,
};
#[cfg(feature = "linear-models")]
pub use statlearn_linear_models as linear_models;
#[cfg(feature = "plot")]
pub use statlearn_plot as plot;

/// The estimators, and the names that most programs use with them.
pub mod prelude {
    #[cfg(feature = "clustering")]
    pub use crate::clustering::{
        Agglomerative, Covariance, Dbscan, Divisive, Gaussian, Hdbscan, KMeans, KMedoids, Linkage,
        Mixture, SphericalKMeans,
    };
    #[cfg(feature = "stream")]
    pub use crate::data::Source;
    #[cfg(feature = "data")]
    pub use crate::data::{Encoder, Gower, Missing, Table, TableReader, TfIdf};
    #[cfg(feature = "decomposition")]
    pub use crate::decomposition::{ClassicalScaling, KernelPca, Nmf, Pca, Pls, TruncatedSvd};
    #[cfg(feature = "evaluation")]
    pub use crate::evaluation::{
        Calibrated, ClusterStability, GridSearch, SilhouetteSweep, accuracy, auc, confusion_matrix,
        cross_predict, cross_probabilities, cross_validate, cross_validate_metrics,
        describe_clusters, f1, mae, mse, r_squared, rmse, roc, silhouette,
    };
    #[cfg(feature = "formula")]
    pub use crate::formula::{Formula, Then, WithFormula};
    #[cfg(feature = "kernels-svm")]
    pub use crate::kernels_svm::{Kernel, LinearSvc, Nystrom, OneClassSvm, Svc, Svr};
    #[cfg(feature = "linear-models")]
    pub use crate::linear_models::{
        BayesianRidge, Discriminant, ElasticNet, ElasticNetPath, Family, Glm, GroupLasso, Huber,
        Lasso, Link, Logistic, Ols, Ordinal, QuantileRegression, Ridge, RidgePath, WeightsAre,
    };
    pub use crate::{
        Assignments, Data, Features, ForColumns, HoldOut, KFold, Log1p, Metric, MinMaxScale,
        Moments, Normalize, Pipeline, RobustScale, Standardize, TimeSeriesSplit,
    };
}
