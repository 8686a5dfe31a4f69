//! The tuning behind the solvers: cost models, working sets and reused factors.

pub(crate) mod absorbed;
pub(crate) mod cost;
pub(crate) mod gram_quadratic;
pub(crate) mod group;
pub(crate) mod join;
pub(crate) mod lasso;
pub(crate) mod multinomial_hessian;
pub(crate) mod newton;
pub(crate) mod quantile_band;
pub(crate) mod quantile_vertices;
pub(crate) mod subset_squares;
