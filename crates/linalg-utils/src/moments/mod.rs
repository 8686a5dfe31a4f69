//! Weighted counts, means and centered cross-products.

mod accumulate;
mod column_sums;
mod columns;
mod cross_products;
mod origin;

pub use accumulate::Rows;
pub use columns::ColumnSummary;
pub use cross_products::{Moments, sample_divisor};
