//! Least squares by the route that the conditioning demands.
//!
//! The normal equations are tried first. They stand if the condition number, after scaling each
//! column to unit length, leaves enough digits. Otherwise the rows go through Householder QR.
//! Either factor then refines the solution, where needed, from residuals in twice the precision.

mod column_norms;
mod dual;
mod elimination;
mod extended;
mod factor;
mod householder;
mod in_order;
mod normal_equations;
mod null_space;
mod problem;
mod row_sums;
mod solve;

pub(crate) use dual::DualFactor;
pub(crate) use extended::exact_residuals;
pub(crate) use factor::Factor;
pub(crate) use in_order::InOrder;
pub(crate) use null_space::NullSpace;
pub(crate) use problem::{LeastSquares, Solution};
pub(crate) use row_sums::RowSums;
#[cfg(feature = "stream")]
pub(crate) use {extended::GradientSums, row_sums::Reduced};
