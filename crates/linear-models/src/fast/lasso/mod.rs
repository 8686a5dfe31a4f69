//! What makes the lasso and the elastic net fast.
//!
//! Coordinate descent runs on a working set of columns, through their Gram matrix or through the
//! residuals, inside a proximal Newton loop for losses that are not squared. Several penalties are
//! solved at a time, and then certified against all columns in one product.

pub(crate) mod anderson;
pub(crate) mod classes;
pub(crate) mod columns;
pub(crate) mod gram_descent;
pub(crate) mod joint;
pub(crate) mod moments_path;
pub(crate) mod residual_descent;
pub(crate) mod screening;
pub(crate) mod solver;
pub(crate) mod state;
pub(crate) mod support_factor;
pub(crate) mod upkeep;
pub(crate) mod weighting;
pub(crate) mod working_set;
