//! What a fit gives.

pub(crate) mod bayesian_model;
pub(crate) mod coefficients;
pub(crate) mod discriminant_model;
pub(crate) mod effects;
pub(crate) mod linear_model;
pub(crate) mod logistic_model;
pub(crate) mod ordinal_model;
pub(crate) mod path;
pub(crate) mod path_cv;
pub(crate) mod resistant_models;
pub(crate) mod ridge_path_model;
pub(crate) mod stepwise_model;
pub(crate) mod subsets;
