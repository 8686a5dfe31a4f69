//! The builders that users call. Each checks its input and hands it to a solver.

pub(crate) mod bayesian_ridge;
pub(crate) mod best_subsets;
pub(crate) mod bounded_glm;
pub(crate) mod discriminant;
pub(crate) mod elastic_net;
pub(crate) mod elastic_net_cv;
pub(crate) mod elastic_net_path;
pub(crate) mod glm;
pub(crate) mod group_lasso;
pub(crate) mod least_squares;
pub(crate) mod logistic;
pub(crate) mod map_regression;
pub(crate) mod ordinal;
pub(crate) mod penalized_glm;
pub(crate) mod resistant;
pub(crate) mod ridge_path;
pub(crate) mod stepwise;
#[cfg(feature = "stream")]
mod streamed;

/// A [`Label`](crate::Label) that a message can show. Every label that has `Debug` is one.
pub trait DebugLabel: statlearn_core::Label + std::fmt::Debug {}

impl<L: statlearn_core::Label + std::fmt::Debug> DebugLabel for L {}
