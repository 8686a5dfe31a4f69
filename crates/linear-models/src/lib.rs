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
//!
//! Everything takes weights, `f32` or `f64`, and dense or sparse features.

mod bayesian;
mod coefficients;
mod elastic_net;
mod family;
mod glm;
mod inference;
mod least_squares;
mod leave_one_out;
mod linear_model;
mod logistic;
mod logistic_model;
mod loss;
mod newton;
mod ridge_path;
mod root;
mod settings;
mod spectral;
mod typical;

pub use bayesian::{BayesianModel, BayesianRidge, MapRegression, Prior};
pub use elastic_net::{
    ElasticNet, ElasticNetClassifier, ElasticNetCv, ElasticNetPath, Lasso, Path, PathCv, PathModel,
    Selection,
};
pub use family::{Distribution, Family, Link};
pub use glm::{Glm, Objective};
pub use inference::{
    Assumptions, Inference, Interval, Residuals, StandardErrors, Term, Test, WeightsAre,
};
pub use least_squares::{Ols, Ridge};
pub use linear_model::LinearModel;
pub use logistic::Logistic;
pub use logistic_model::LogisticModel;
pub use ridge_path::{RidgePath, RidgePathModel};
#[cfg(feature = "ndarray")]
pub use statlearn_core::ToNdarray;
#[cfg(feature = "serde")]
pub use statlearn_core::saved;
pub use statlearn_core::{
    Data, Error, ErrorKind, Features, Fit, Float, KFold, Label, Number, OwnedFeatures, Pipeline,
    PipelineModel, Predict, Probabilities, Progress, Report, Result, Series, Splits, faer,
    labels_from_floats,
};
pub use statlearn_linalg_utils::{Moments, Standardize, StandardizeModel};
