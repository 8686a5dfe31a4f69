//! The ways to fill a missing value.

/// What becomes of a missing feature. To drop its row instead, use [`Table::drop_missing`](crate::Table::drop_missing).
#[derive(Debug, Clone, Copy, PartialEq, Default)]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(rename_all = "snake_case"))]
#[cfg_attr(feature = "stream", derive(serde::Serialize))]
#[non_exhaustive]
pub enum Missing {
    /// It is an error that names the line and the column.
    #[default]
    Refuse,
    /// It becomes the training column's mean, or its commonest category.
    Mean,
    /// It becomes the training column's median, or its commonest category.
    Median,
    /// It becomes this number, or the training column's commonest category.
    Value(f64),
}
