//! Steps that prepare features for an estimator.

mod for_columns;
mod row_maps;
mod scalers;
mod standardize;

pub use for_columns::{ForColumns, ForColumnsModel};
pub use row_maps::{Log1p, Norm, Normalize, RowMap};
pub use scalers::{MinMaxScale, RobustScale};
pub use standardize::{Standardize, StandardizeModel};
