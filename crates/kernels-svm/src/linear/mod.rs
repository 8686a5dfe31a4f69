//! The linear support vector classifier.

pub(crate) mod estimator;
pub(crate) mod model;
