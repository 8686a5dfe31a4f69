//! Tables from and to Arrow's record batches.

mod arrays;
mod export;
mod features;
mod import;

pub use features::features_from_arrow;
#[cfg(feature = "parquet")]
pub(crate) use import::{ColumnBuilder, assemble};

/// The field in which pandas keeps an index that has no name.
pub(crate) const ROW_NAMES: &str = "__index_level_0__";

/// Keys of a field's metadata, for what Arrow's types do not say.
mod keys {
    pub const UNIT: &str = "statlearn.unit";
    /// The order of the levels, with [`LEVEL_END`] after each.
    pub const LEVELS: &str = "statlearn.levels";
    pub const LEVEL_END: char = '\0';
    /// Numbers that were written as text, to keep their spelling.
    pub const SPELLED: &str = "statlearn.spelled";
}
