//! Linear decision functions, evaluated a block of rows at a time.

use std::ops::Range;

use statlearn_compute::slices::{all_finite, dot};
use statlearn_compute::{Design, Frame, parallel};
use statlearn_core::faer::{MatMut, MatRef};
use statlearn_core::{Error, ErrorKind, Features, Result, Sparse, Storage, brief_debug, check};

use super::layout::{dense_rows, packs_densely};
use super::output::Output;

/// While Σ|wⱼ·originⱼ| is at most this many margins, it can go into the intercept, at the cost of two digits.
const MAX_FOLDED_ORIGIN: f64 = 100.0;
/// Estimates, in multiply-adds, of one value: for a dense row, beyond its product; and for a sparse row.
const DENSE_VALUE_COST: usize = 24;
const SPARSE_VALUE_COST: usize = 256;
/// Even with many planes, a block has enough rows to be a matrix product.
const MIN_BLOCK_ROWS: usize = 32;

/// Functions w·(x − origin) + b. Keeping the origin apart keeps them accurate far from 0.
#[derive(Clone)]
pub(crate) struct Hyperplanes {
    /// One w after another.
    pub weights: Vec<f64>,
    pub intercepts: Vec<f64>,
    pub origin: Vec<f64>,
    /// b − w·origin.
    folded_intercepts: Vec<f64>,
    /// Whether rows must be shifted to the origin before their products.
    shifts_rows: bool,
}

brief_debug!(Hyperplanes { weights, intercepts, origin });

impl Hyperplanes {
    pub fn new(weights: Vec<f64>, intercepts: Vec<f64>, origin: Option<Vec<f64>>) -> Result<Self> {
        check::at_least("the number of hyperplanes", intercepts.len(), 1)?;
        let n_features = weights.len() / intercepts.len();
        check::at_least("the number of features", n_features, 1)?;
        check::length("the coefficients", weights.len(), n_features * intercepts.len())?;
        let origin = origin.unwrap_or_else(|| vec![0.0; n_features]);
        check::length("the origin", origin.len(), n_features)?;

        let planes = weights.chunks_exact(n_features).zip(&intercepts);
        let folded_intercepts: Vec<f64> = planes.map(|(w, b)| b - dot(w, &origin)).collect();
        // Any entry that is not finite shows in these.
        if !all_finite(&folded_intercepts) {
            let message = "a hyperplane's coefficients are not finite";
            return Err(Error::new(ErrorKind::Numerical, message));
        }
        let is_far = |w: &[f64]| {
            w.iter().zip(&origin).map(|(w, x)| (w * x).abs()).sum::<f64>() > MAX_FOLDED_ORIGIN
        };
        let shifts_rows = weights.chunks_exact(n_features).any(is_far);
        Ok(Self { weights, intercepts, origin, folded_intercepts, shifts_rows })
    }

    pub fn n_features(&self) -> usize {
        self.origin.len()
    }

    pub fn n_planes(&self) -> usize {
        self.intercepts.len()
    }

    /// One plane's w.
    pub fn normal(&self, plane: usize) -> &[f64] {
        &self.weights[plane * self.n_features()..][..self.n_features()]
    }

    /// Each plane's value at x = 0.
    pub fn intercepts_at_zero(&self) -> &[f64] {
        &self.folded_intercepts
    }

    /// The `output` of each row of `x`.
    pub fn map_rows(&self, x: Features<'_>, output: Output<'_>) -> Result<Vec<f64>> {
        let is_full = packs_densely(x);
        let value_cost =
            if is_full { self.n_features() + DENSE_VALUE_COST } else { SPARSE_VALUE_COST };
        let block = parallel::block_length(self.n_planes() * value_cost).max(MIN_BLOCK_ROWS);
        output.collect(x, block, self.n_planes(), &|x, rows, values| {
            match x.storage() {
                Storage::Dense(_) => self.evaluate_dense(dense_rows(x, rows), values),
                Storage::Sparse(_) if is_full && self.shifts_rows => {
                    let copy = x.select(&Vec::from_iter(rows))?.view().to_dense()?;
                    self.evaluate_dense(copy.view(), values);
                }
                Storage::Sparse(sparse) => self.evaluate_sparse(sparse, rows, values),
            }
            if all_finite(values) { Ok(()) } else { Err(x.non_finite_error()) }
        })
    }

    /// Writes the values of one row after another.
    fn evaluate_sparse(&self, x: Sparse<'_>, rows: Range<usize>, values: &mut [f64]) {
        for (row, values) in rows.zip(values.chunks_exact_mut(self.n_planes())) {
            for (plane, value) in values.iter_mut().enumerate() {
                let w = self.normal(plane);
                let mut sum = self.folded_intercepts[plane];
                x.for_each_in(row, |column, entry| sum += w[column] * entry);
                *value = sum;
            }
        }
    }

    /// Writes the values of one row after another.
    fn evaluate_dense(&self, x: Features<'_>, values: &mut [f64]) {
        let n_rows = x.n_rows();
        let n_planes = self.n_planes();
        if n_rows == 1 || n_planes == 1 {
            return self.evaluate_by_plane(x, values);
        }
        let mut by_plane = vec![0.0; values.len()];
        self.evaluate_by_plane(x, &mut by_plane);
        let by_plane = MatRef::from_column_major_slice(&by_plane, n_rows, n_planes);
        Frame::identity(n_planes).pack_rows(by_plane.into(), 0..n_rows, values, n_planes);
    }

    /// Writes the values of one plane after another.
    fn evaluate_by_plane(&self, x: Features<'_>, values: &mut [f64]) {
        let n_rows = x.n_rows();
        let n_planes = self.n_planes();
        let design =
            if self.shifts_rows { Design::about(x, &self.origin) } else { Design::plain(x) };
        let intercepts = if self.shifts_rows { &self.intercepts } else { &self.folded_intercepts };
        for (values, &intercept) in values.chunks_mut(n_rows).zip(intercepts) {
            values.fill(intercept);
        }
        let weights = MatRef::from_column_major_slice(&self.weights, self.n_features(), n_planes);
        design.add_times(MatMut::from_column_major_slice_mut(values, n_rows, n_planes), weights);
    }
}

#[cfg(test)]
mod tests {
    use statlearn_core::{Axis, Compressed};

    use super::*;
    use crate::testing::assert_close;

    #[test]
    fn shifted_rows_and_a_folded_origin_give_the_same_values() -> Result<()> {
        let x = [[1.0, 0.0], [4.0, 5.0]];
        let sparse = Compressed::new(&x, Axis::Rows)?;
        let planes =
            Hyperplanes::new(vec![1.0, 2.0, -1.0, 0.5], vec![10.0, 20.0], Some(vec![3.0, 4.0]))?;
        for shifts_rows in [false, true] {
            let planes = Hyperplanes { shifts_rows, ..planes.clone() };
            for x in [Features::from(&x), Features::from(&sparse)] {
                assert_close(&planes.map_rows(x, Output::Values)?, &[0.0, 20.0, 13.0, 19.5], 1e-14);
            }
        }
        Ok(())
    }
}
