//! Linear models and GLMs, with R's inference and glmnet's paths.
//!
//! ```
//! use statlearn_linear_models::{Data, Lasso, Ols};
//!
//! let x = [[1.0, 5.0], [2.0, 3.0], [3.0, 4.0], [4.0, 1.0], [5.0, 4.0], [6.0, 2.0]];
//! let y = [2.1, 3.9, 6.2, 7.8, 10.1, 12.0];
//!
//! let model = Ols::new().fit(&x, &y)?;
//! let inference = model.inference(Data::new(&x, &y))?.names(["dose", "batch"])?;
//! println!("{inference}");
//! assert!(inference.r_squared() > Some(0.99));
//!
//! let sparse = Lasso::new(0.5).fit(&x, &y)?;
//! assert_eq!(sparse.coefficients()[1], 0.0);
//! # Ok::<(), statlearn_linear_models::Error>(())
//! ```
//!
//! | to fit | use | which gives |
//! |---|---|---|
//! | least squares | [`Ols`] | [`LinearModel`], and from it [`Inference`] |
//! | ridge | [`Ridge`], [`RidgePath`] | [`LinearModel`], [`RidgePathModel`] |
//! | lasso and elastic net | [`Lasso`], [`ElasticNet`], [`ElasticNetPath`] | [`LinearModel`], [`Path`], [`PathCv`] |
//! | a posterior | [`BayesianRidge`], [`MapRegression`] | [`BayesianModel`], [`LinearModel`] |
//! | classes | [`Logistic`] | [`LogisticModel`] |
//! | counts, proportions, positive values | [`Glm`] with a [`Family`] | [`LinearModel`] |
//! | ordered classes | [`Ordinal`] | [`OrdinalModel`], and from it [`Estimates`] |
//! | normal classes | [`Discriminant`] | [`DiscriminantModel`] |
//! | a quantile, or a mean despite outliers | [`QuantileRegression`], [`Huber`] | [`QuantileModel`], [`HuberModel`] |
//! | an effect for each of many levels | [`Ols`], [`Glm`] or [`Logistic`] with [`Features::absorb`] | a model with [`Effects`] |
//! | whole terms, selected | [`GroupLasso`], [`GroupLassoPath`], [`Stepwise`] | [`LinearModel`], [`Path`], [`StepwiseModel`] |
//! | slopes within bounds | [`BoundedGlm`] | [`LinearModel`] |
//! | a family or a penalty of your own | [`ExponentialFamily`], [`PenalizedGlm`] with a [`Penalty`] | [`LinearModel`] |
//!
//! Everything takes weights, `f32` or `f64`, and dense or sparse features.

#[cfg(feature = "serde")]
mod config;
mod estimators;
mod fast;
mod inference;
mod models;
mod objective;
mod settings;
mod solvers;
#[cfg(feature = "stream")]
mod stream;
#[cfg(test)]
mod testing;

pub use estimators::DebugLabel;
pub use estimators::bayesian_ridge::BayesianRidge;
pub use estimators::best_subsets::{BestSubsets, SubsetSearch};
pub use estimators::bounded_glm::BoundedGlm;
pub use estimators::discriminant::Discriminant;
pub use estimators::elastic_net::{ElasticNet, ElasticNetClassifier, Lasso};
pub use estimators::elastic_net_cv::{ElasticNetCv, ElasticNetCvClassifier};
pub use estimators::elastic_net_path::ElasticNetPath;
pub use estimators::glm::{Glm, Objective};
pub use estimators::group_lasso::{GroupLasso, GroupLassoPath};
pub use estimators::least_squares::{Ols, Ridge};
pub use estimators::logistic::Logistic;
pub use estimators::map_regression::{MapRegression, Prior};
pub use estimators::ordinal::Ordinal;
pub use estimators::penalized_glm::PenalizedGlm;
pub use estimators::resistant::{Huber, QuantileRegression};
pub use estimators::ridge_path::RidgePath;
pub use estimators::stepwise::{Criterion, Direction, Stepwise};
#[cfg(feature = "stream")]
pub use inference::streamed::StreamedInference;
pub use inference::{
    Adjustment, Anova, AnovaRow, Assumptions, Change, Estimates, Inference, Interval,
    MarginalMeans, PrintedTable, Quantities, Quantity, Residuals, SideBySide, StandardErrors, Term,
    Test, WeightsAre, WithClusters,
};
pub use models::bayesian_model::BayesianModel;
pub use models::discriminant_model::DiscriminantModel;
pub use models::effects::Effects;
pub use models::linear_model::LinearModel;
pub use models::logistic_model::LogisticModel;
pub use models::ordinal_model::OrdinalModel;
pub use models::path::{Path, PathModel};
pub use models::path_cv::{PathCv, Selection};
pub use models::resistant_models::{HuberModel, QuantileModel};
pub use models::ridge_path_model::RidgePathModel;
pub use models::stepwise_model::StepwiseModel;
pub use models::subsets::Subsets;
pub use objective::family::{CustomDistribution, Distribution, ExponentialFamily, Family, Link};
pub use objective::penalty::Penalty;
#[cfg(feature = "serde")]
pub use statlearn_core::saved;
pub use statlearn_core::{
    Class, Data, DecisionValues, DesignTerm, Error, ErrorKind, Factors, Features, Fit, Float,
    KFold, Label, Names, Number, OwnedFeatures, Pipeline, PipelineModel, Predict, Probabilities,
    Progress, Report, Result, Series, Splits, Step, Takes, faer, labels_from_floats,
};
pub use statlearn_linalg_utils::{Moments, Standardize, StandardizeModel};
#[cfg(feature = "stream")]
#[doc(hidden)]
pub use stream::register;
