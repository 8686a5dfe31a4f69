//! Distances between rows.

/// How the distance between two rows is measured.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Metric {
    /// √Σ(xⱼ − yⱼ)².
    #[default]
    Euclidean,
    /// Σ|xⱼ − yⱼ|.
    Manhattan,
    /// One minus the cosine of the angle between the rows. Undefined for a row of zeros.
    Cosine,
    /// One minus Pearson's correlation between the rows. Undefined for a constant row.
    Correlation,
}
