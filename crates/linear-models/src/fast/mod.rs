//! The tuning behind the solvers: cost models, working sets and reused factors.

pub(crate) mod cost;
pub(crate) mod lasso;
pub(crate) mod multinomial_hessian;
pub(crate) mod newton;
