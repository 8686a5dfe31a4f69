//! What makes the lasso and the elastic net fast.
//!
//! Coordinate descent runs on a working set of columns, its members, through their Gram matrix or
//! through the residuals; with more nonzero slopes than rows, the dual takes its place. Several penalties are solved at a time, and then certified against all
//! columns in one product.

pub(crate) mod anderson;
pub(crate) mod by_class;
pub(crate) mod candidate;
pub(crate) mod centering;
pub(crate) mod column;
mod dual_descent;
pub(crate) mod gram;
pub(crate) mod gram_descent;
pub(crate) mod joint_model;
pub(crate) mod kkt_check;
pub(crate) mod moments_path;
pub(crate) mod output_model;
mod paired_sweeps;
pub(crate) mod path_problem;
pub(crate) mod path_solver;
pub(crate) mod recenter;
pub(crate) mod refresh_policy;
pub(crate) mod residual_descent;
pub(crate) mod route;
mod rows_factor;
mod rows_side;
pub(crate) mod solver;
pub(crate) mod strong_rule;
pub(crate) mod subproblem;
pub(crate) mod support_factor;
#[cfg(test)]
mod tests;
pub(crate) mod weighting;
pub(crate) mod working_set;
