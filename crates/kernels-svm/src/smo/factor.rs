//! A Cholesky factor that gains and loses rows.

use statlearn_compute::slices::{add_scaled, dot};

/// A row depends on those before it if less than this share of its diagonal entry is left: a few
/// rounding errors.
const LEAST_PIVOT: f64 = 8.0 * f64::EPSILON;

/// The lower triangle L of M = LLᵀ, row by row.
#[derive(Default)]
pub(super) struct Factor {
    rows: Vec<Vec<f64>>,
}

impl Factor {
    /// Appends a row and column to M, unless that would make it singular, and tells whether it did.
    pub fn push(&mut self, mut row: Vec<f64>, diagonal: f64) -> bool {
        self.solve_lower(&mut row);
        let pivot = diagonal - dot(&row, &row);
        let is_independent = pivot > LEAST_PIVOT * diagonal.abs();
        if is_independent {
            row.push(pivot.sqrt());
            self.rows.push(row);
        }
        is_independent
    }

    /// Removes a row and column of M. Givens rotations make L triangular again.
    pub fn remove(&mut self, position: usize) {
        self.rows.remove(position);
        let mut rotations: Vec<(f64, f64)> = Vec::new();
        for row in &mut self.rows[position..] {
            for (at, &(cos, sin)) in (position..).zip(&rotations) {
                let (a, b) = (row[at], row[at + 1]);
                row[at] = cos * a + sin * b;
                row[at + 1] = cos * b - sin * a;
            }
            let last = row.len() - 2;
            let length = row[last].hypot(row[last + 1]);
            rotations.push((row[last] / length, row[last + 1] / length));
            row[last] = length;
            row.pop();
        }
    }

    /// Replaces b with M⁻¹b.
    pub fn solve(&self, b: &mut [f64]) {
        self.solve_lower(b);
        for (at, row) in self.rows.iter().enumerate().rev() {
            b[at] /= row[at];
            let value = b[at];
            add_scaled(&mut b[..at], -value, &row[..at]);
        }
    }

    fn solve_lower(&self, b: &mut [f64]) {
        for (at, row) in self.rows.iter().enumerate() {
            b[at] = (b[at] - dot(&row[..at], &b[..at])) / row[at];
        }
    }
}
