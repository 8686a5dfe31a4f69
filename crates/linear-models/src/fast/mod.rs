//! The tuning behind the solvers: cost models, working sets and reused factors.

pub(crate) mod lasso;
pub(crate) mod newton;
