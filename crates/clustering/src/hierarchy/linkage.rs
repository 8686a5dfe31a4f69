//! The distances between clusters.

/// The distance between two clusters A and B, as SciPy's `linkage` defines it.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum Linkage {
    /// The least distance between their points.
    Single,
    /// The greatest distance between their points.
    Complete,
    /// The mean distance between their points (UPGMA).
    Average,
    /// The plain mean of the distances from the two parts that A was merged from (WPGMA; R's
    /// `"mcquitty"`).
    Weighted,
    /// The root of twice the rise in the within-cluster sum of squares (R's `"ward.D2"`).
    Ward,
    /// The distance between their means (UPGMC). A later merge can be lower than an earlier one.
    Centroid,
    /// As `Centroid`, but a merged cluster lies midway between its parts (WPGMC).
    Median,
}

impl Linkage {
    /// Whether no merge can be lower than an earlier one.
    pub(crate) fn is_monotone(self) -> bool {
        !matches!(self, Self::Centroid | Self::Median)
    }

    /// Whether it is a distance between centers. Its updates are then of squared distances.
    pub(crate) fn has_centers(self) -> bool {
        matches!(self, Self::Ward | Self::Centroid | Self::Median)
    }

    /// The weight that a cluster of `size` has in its union with one of `other_size`.
    pub(crate) fn share(self, size: f64, other_size: f64) -> f64 {
        if matches!(self, Self::Weighted | Self::Median) { 0.5 } else { size / (size + other_size) }
    }
}
