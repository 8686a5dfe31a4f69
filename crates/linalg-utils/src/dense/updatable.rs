//! A Cholesky factor that gains and loses rows (Golub and Van Loan, 2013, section 6.5).

use faer::{Mat, MatRef};
use statlearn_compute::simd::{Aligned, odd_stride};
use statlearn_compute::slices::dot;
use statlearn_compute::{as_column_mut, dispatch, substitute_backward, substitute_forward};

use super::Cholesky;

/// A row depends on those before it if less than this share of its diagonal entry is left: a few
/// rounding errors.
const LEAST_PIVOT: f64 = 8.0 * f64::EPSILON;

/// L in M = LLᵀ, as active-set methods need it: a row and column of M comes or goes in O(n²).
///
/// ```
/// use statlearn_linalg_utils::UpdatableCholesky;
///
/// let mut factor = UpdatableCholesky::default();
/// assert!(factor.push(&[], 4.0) && factor.push(&[2.0], 5.0));
/// factor.remove(0);
/// let mut b = [10.0];
/// factor.solve(&mut b);
/// assert!((b[0] - 2.0).abs() < 1e-15);
/// ```
#[derive(Debug, Default)]
pub struct UpdatableCholesky {
    /// The columns of L, with room to grow. What lies above the diagonal is never read.
    values: Aligned<f64>,
    stride: usize,
    size: usize,
}

impl UpdatableCholesky {
    /// The number of rows of M.
    pub fn size(&self) -> usize {
        self.size
    }

    /// Leaves M with no rows.
    pub fn clear(&mut self) {
        self.size = 0;
    }

    /// Takes a factor that was computed afresh.
    pub fn replace(&mut self, cholesky: &Cholesky) {
        let size = cholesky.lower().nrows();
        self.clear();
        self.reserve(size);
        for (j, column) in cholesky.lower().col_iter().enumerate() {
            let target = &mut self.values[j * self.stride..][j..size];
            as_column_mut(target).copy_from(column.get(j..).as_mat());
        }
        self.size = size;
    }

    /// Appends a row to M, given as its entries before the diagonal and on it, unless that would
    /// make M singular. Returns whether it did.
    pub fn push(&mut self, row: &[f64], diagonal: f64) -> bool {
        let mut row = row.to_vec();
        self.solve_lower(&mut row);
        let squared_pivot = diagonal - dot(&row, &row);
        let is_independent = squared_pivot > LEAST_PIVOT * diagonal.abs();
        if is_independent {
            row.push(squared_pivot.sqrt());
            self.append(MatRef::from_column_major_slice(&row, row.len(), 1));
        }
        is_independent
    }

    /// Appends `count` rows in one sweep over L, where `entry(i, j)` gives M for a new row i or j.
    ///
    /// Each new diagonal entry grows by the share `damping` of itself, so a dependent row fits too.
    pub fn extend(&mut self, count: usize, damping: f64, entry: impl Fn(usize, usize) -> f64) {
        if count == 0 {
            return;
        }
        let first = self.size;
        // Each new row of L is worked out in a column.
        let start = |j: usize, new: usize| if j < first { entry(first + new, j) } else { 0.0 };
        let mut rows = Mat::from_fn(first + count, count, start);
        substitute_forward(self.lower(), rows.subrows_mut(0, first));
        for new in 0..count {
            let j = first + new;
            let explained = |rows: &Mat<f64>, other: usize| {
                dot(&rows.col_as_slice(new)[..j], &rows.col_as_slice(other)[..j])
            };
            let diagonal = entry(j, j);
            let pivot = ((diagonal - explained(&rows, new)).max(0.0) + damping * diagonal).sqrt();
            rows[(j, new)] = pivot;
            for other in new + 1..count {
                rows[(j, other)] = (entry(j, first + other) - explained(&rows, other)) / pivot;
            }
        }
        self.append(rows.as_ref());
    }

    /// Removes a row and column of M.
    pub fn remove(&mut self, position: usize) {
        self.remove_with(position, &mut vec![0.0; self.size]);
    }

    /// The same, which also turns `solved` = L⁻¹b into that of b without its entry at `position`.
    ///
    /// Givens rotations fold the removed column of L into the later ones.
    pub fn remove_with(&mut self, position: usize, solved: &mut Vec<f64>) {
        let Self { size, stride, .. } = *self;
        let values = &mut *self.values;
        let mut removed = values[position * stride..][..size].to_vec();
        let mut removed_solved = solved.remove(position);
        for column in values.chunks_mut(stride).take(position) {
            column.copy_within(position + 1..size, position);
        }
        dispatch!(|_simd| for j in position + 1..size {
            // Each later column also moves up and to the left.
            let (earlier, later) = values.split_at_mut(j * stride);
            let target = &mut earlier[(j - 1) * (stride + 1)..];
            let column = &later[j..size];
            let length = (column[0] * column[0] + removed[j] * removed[j]).sqrt();
            let cosine = column[0] / length;
            let sine = removed[j] / length;
            let rotate = |a: f64, b: f64| (cosine * a + sine * b, cosine * b - sine * a);
            for ((to, &a), b) in target.iter_mut().zip(column).zip(&mut removed[j..]) {
                (*to, *b) = rotate(a, *b);
            }
            (solved[j - 1], removed_solved) = rotate(solved[j - 1], removed_solved);
        });
        self.size -= 1;
    }

    /// Replaces b with M⁻¹b.
    pub fn solve(&self, b: &mut [f64]) {
        self.solve_lower(b);
        self.solve_upper(b);
    }

    /// Replaces b with L⁻¹b.
    pub fn solve_lower(&self, b: &mut [f64]) {
        substitute_forward(self.lower(), as_column_mut(b));
    }

    /// Replaces b with L⁻ᵀb.
    pub fn solve_upper(&self, b: &mut [f64]) {
        substitute_backward(self.lower(), b);
    }

    fn lower(&self) -> MatRef<'_, f64> {
        MatRef::from_column_major_slice_with_stride(&self.values, self.size, self.size, self.stride)
    }

    /// Takes new rows of L, each as a column of `rows`.
    fn append(&mut self, rows: MatRef<'_, f64>) {
        let size = rows.nrows();
        self.reserve(size);
        for (j, column) in self.values.chunks_mut(self.stride).take(size).enumerate() {
            for (to, from) in column[self.size..size].iter_mut().zip(rows.row(j).iter()) {
                *to = *from;
            }
        }
        self.size = size;
    }

    fn reserve(&mut self, size: usize) {
        if size > self.stride {
            let stride = odd_stride(size + self.size / 2);
            let mut values = Aligned::zeros(stride * stride);
            for j in 0..self.size {
                let column = &self.values[j * self.stride..][j..self.size];
                values[j * stride..][j..self.size].copy_from_slice(column);
            }
            self.values = values;
            self.stride = stride;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(i: usize, j: usize) -> f64 {
        0.8_f64.powi(i.abs_diff(j) as i32)
    }

    #[test]
    fn updates_give_the_factor_of_the_rows_that_are_left() {
        let mut factor = UpdatableCholesky::default();
        factor.replace(&Cholesky::new(Mat::from_fn(3, 3, entry).as_ref()).unwrap());
        factor.extend(20, 0.0, entry);
        assert!(factor.push(&Vec::from_iter((0..23).map(|j| entry(23, j))), 1.0));
        let mut solved = vec![1.0; 24];
        factor.solve_lower(&mut solved);
        factor.remove_with(2, &mut solved);
        factor.solve_upper(&mut solved);

        let kept = Vec::from_iter((0..24).filter(|&row| row != 2));
        for &i in &kept {
            let product: f64 = kept.iter().zip(&solved).map(|(&j, x)| entry(i, j) * x).sum();
            assert!((product - 1.0).abs() < 1e-14);
        }
    }

    #[test]
    fn a_dependent_row_is_refused() {
        let mut factor = UpdatableCholesky::default();
        assert!(factor.push(&[], 3.0));
        assert!(!factor.push(&[6.0], 12.0));
        assert_eq!(factor.size(), 1);
    }
}
