//! A covariance, or a matrix that plays its part.

use statlearn_core::faer::Mat;

/// The share of itself by which each variance grows, so that dependent columns leave a determinant that
/// is good to 10⁻⁷, below EM's tolerance.
const RELATIVE_RIDGE: f64 = 1e-9;

/// A symmetric matrix.
#[derive(Debug, Clone, PartialEq)]
#[cfg_attr(feature = "stream", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Shape {
    Diagonal(Vec<f64>),
    Full(#[cfg_attr(feature = "stream", serde(with = "statlearn_core::stream::matrix"))] Mat<f64>),
}

impl Shape {
    pub fn entry(&self, row: usize, column: usize) -> f64 {
        match self {
            Self::Diagonal(diagonal) if row == column => diagonal[row],
            Self::Diagonal(_) => 0.0,
            Self::Full(matrix) => matrix[(row, column)],
        }
    }

    /// The `least` ridge for each column, and for a full matrix [`RELATIVE_RIDGE`] too.
    pub fn ridge_for_dependence(&self, least: &[f64]) -> Vec<f64> {
        let share = if matches!(self, Self::Full(_)) { RELATIVE_RIDGE } else { 0.0 };
        least
            .iter()
            .enumerate()
            .map(|(j, least)| least + share * self.entry(j, j).max(0.0))
            .collect()
    }

    /// Replaces each stored entry with `change(row, column, entry)`.
    pub fn map(&mut self, change: impl Fn(usize, usize, f64) -> f64) {
        match self {
            Self::Diagonal(diagonal) => {
                for (j, entry) in diagonal.iter_mut().enumerate() {
                    *entry = change(j, j, *entry);
                }
            }
            Self::Full(matrix) => {
                for j in 0..matrix.ncols() {
                    for (i, entry) in matrix.col_as_slice_mut(j).iter_mut().enumerate() {
                        *entry = change(i, j, *entry);
                    }
                }
            }
        }
    }
}
