//! Cholesky's factor of a Gram matrix, without the columns that the earlier ones explain.

use statlearn_compute::column;
use statlearn_compute::slices::dot;
use statlearn_core::faer::{Mat, MatRef};
use statlearn_linalg_utils::Cholesky;

/// The factor of the columns that were kept.
#[derive(Debug, Clone)]
pub(crate) struct InOrder {
    pub kept: Vec<usize>,
    /// The least share of a kept column's squares that the earlier ones leave.
    pub least_share: f64,
    n_columns: usize,
    cholesky: Cholesky,
}

impl InOrder {
    /// Keeps each column of which the earlier ones leave a sum of squares above its floor.
    pub(crate) fn new(gram: MatRef<'_, f64>, floors: &[f64]) -> Self {
        let mut kept: Vec<usize> = Vec::new();
        let mut rows: Vec<Vec<f64>> = Vec::new();
        let mut least_share = 1.0_f64;
        for (j, &floor) in floors.iter().enumerate() {
            let products = column(gram, j);
            let mut row = Vec::with_capacity(kept.len() + 1);
            for (k, (&i, earlier)) in kept.iter().zip(&rows).enumerate() {
                row.push((products[i] - dot(&row, earlier)) / earlier[k]);
            }
            let left = products[j] - dot(&row, &row);
            if left > floor {
                least_share = least_share.min(left / products[j]);
                row.push(left.sqrt());
                rows.push(row);
                kept.push(j);
            }
        }
        let lower = Mat::from_fn(kept.len(), kept.len(), |i, k| *rows[i].get(k).unwrap_or(&0.0));
        Self { kept, least_share, n_columns: floors.len(), cholesky: Cholesky::from_lower(lower) }
    }

    /// Each kept column, with the sum of squares that the earlier ones leave of it.
    pub(crate) fn left(&self) -> impl Iterator<Item = (usize, f64)> {
        self.kept.iter().enumerate().map(|(k, &j)| (j, self.cholesky.lower()[(k, k)].powi(2)))
    }

    /// The columns that were left out.
    pub(crate) fn dependent(&self) -> Vec<usize> {
        (0..self.n_columns).filter(|j| self.kept.binary_search(j).is_err()).collect()
    }

    /// Solves the system on the kept columns, and sets the other entries to 0.
    pub(crate) fn solve(&self, b: &mut [f64]) {
        let mut on_kept: Vec<f64> = self.kept.iter().map(|&j| b[j]).collect();
        self.cholesky.solve(&mut on_kept);
        b.fill(0.0);
        self.kept.iter().zip(on_kept).for_each(|(&j, value)| b[j] = value);
    }

    /// The matrix T with TTᵀ the inverse. Its rows for the other columns are 0.
    pub(crate) fn whitening(&self) -> Mat<f64> {
        let inverse = self.cholesky.inverse_lower();
        let mut whitening = Mat::zeros(self.n_columns, self.kept.len());
        for (k, &j) in self.kept.iter().enumerate() {
            whitening.row_mut(j).copy_from(inverse.col(k).transpose());
        }
        whitening
    }
}
