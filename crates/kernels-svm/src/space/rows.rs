//! Points in a space's coordinates.

use std::ops::Range;

use statlearn_compute::simd::{Element, Simd, prefetch};
use statlearn_compute::slices::{add_scaled_in, dot_in};
use statlearn_compute::{dispatch, try_huge_zeros};
use statlearn_core::faer::Mat;
use statlearn_core::{Axis, Compressed, Features, Result, Storage, with_dense};

use super::Space;
use crate::kernel::Form;

pub(super) enum Stored<'a, T> {
    Dense(Vec<T>),
    Sparse(Compressed),
    /// Each row is its kernel values.
    Given(Features<'a>),
}

pub(crate) struct Rows<'a, T> {
    pub(super) stored: Stored<'a, T>,
    pub(super) n_features: usize,
    /// Each point's distance from the origin in a radial kernel's exponent: ‖a‖₁ for the Laplacian,
    /// and otherwise ‖a‖²/2.
    pub norms: Vec<f64>,
}

impl<'a, T: Element> Rows<'a, T> {
    pub fn all(space: &Space, x: Features<'a>) -> Result<Self> {
        Self::new(space, x, 0..x.n_rows())
    }

    /// Prepares a run of tidy rows, and checks that they are finite.
    pub fn new(space: &Space, x: Features<'a>, rows: Range<usize>) -> Result<Self> {
        let n_features = space.n_features;
        let is_laplacian = space.kernel.form == Form::Laplacian;
        let mut norms = vec![0.0; rows.len()];
        let stored = if space.is_precomputed() {
            Stored::Given(dense_rows(x, rows))
        } else if let Some(frame) = &space.frame {
            let mut values: Vec<T> = try_huge_zeros("a packed copy of x", rows.len(), n_features)?;
            frame.pack_rows(x, rows, &mut values, n_features);
            dispatch!(|simd| for (norm, row) in
                norms.iter_mut().zip(values.chunks_exact(n_features))
            {
                *norm = if is_laplacian {
                    absolute_sum(row)
                } else {
                    dot_in(simd, row, row).to_f64() / 2.0
                };
            });
            Stored::Dense(values)
        } else {
            let mut lines = sparse_rows(x, rows)?;
            lines.map_stored(|row, _, value| {
                let value = value * space.scale;
                norms[row] += if is_laplacian { value.abs() } else { value * value / 2.0 };
                value
            });
            Stored::Sparse(lines)
        };
        if !norms.iter().all(|&norm| T::from_f64(8.0 * norm).to_f64().is_finite()) {
            return Err(x.non_finite_error());
        }
        Ok(Self { stored, n_features, norms })
    }

    /// About the multiply-adds in one kernel value.
    pub fn value_cost(&self, space: &Space) -> usize {
        match &self.stored {
            Stored::Dense(_) if matches!(space.kernel.form, Form::Custom(_)) => {
                16 * self.n_features + 200
            }
            Stored::Dense(_) => self.n_features + 24,
            Stored::Sparse(lines) => 2 * lines.n_stored() / lines.n_lines().max(1) + 24,
            Stored::Given(_) => 16,
        }
    }

    /// Rows that are their own kernel values.
    pub fn given(matrix: Features<'a>) -> Self {
        let (n_rows, n_features) = matrix.shape();
        Self { stored: Stored::Given(matrix), n_features, norms: vec![0.0; n_rows] }
    }
}

impl Rows<'_, f64> {
    /// Calls `visit(point, column, value)` on each stored coordinate, and stores what it returns.
    fn map_stored(&mut self, mut visit: impl FnMut(usize, usize, f64) -> f64) {
        match &mut self.stored {
            Stored::Dense(values) => {
                for (point, row) in values.chunks_exact_mut(self.n_features).enumerate() {
                    for (column, value) in row.iter_mut().enumerate() {
                        *value = visit(point, column, *value);
                    }
                }
            }
            Stored::Sparse(lines) => lines.map_stored(visit),
            Stored::Given(_) => unreachable!("a precomputed kernel has no coordinates"),
        }
    }

    /// The sum of squares of each column.
    pub fn column_squares(&mut self) -> Vec<f64> {
        let mut squares = vec![0.0; self.n_features];
        self.map_stored(|_, column, value| {
            squares[column] += value * value;
            value
        });
        squares
    }

    /// Returns some columns, given in ascending order, and leaves zeros in their place.
    pub fn take_columns(&mut self, columns: &[usize]) -> Mat<f64> {
        let mut taken = Mat::zeros(self.norms.len(), columns.len());
        if columns.is_empty() {
            return taken;
        }
        let mut norms = vec![0.0; self.norms.len()];
        self.map_stored(|point, column, value| match columns.binary_search(&column) {
            Ok(place) => {
                taken[(point, place)] = value;
                0.0
            }
            Err(_) => {
                norms[point] += value * value / 2.0;
                value
            }
        });
        self.norms = norms;
        taken
    }

    /// Starts to fetch a point from memory.
    #[inline(always)]
    pub fn prefetch(&self, point: usize) {
        match &self.stored {
            Stored::Dense(values) => {
                prefetch(&values[point * self.n_features..][..self.n_features.min(128)])
            }
            Stored::Sparse(lines) => {
                let (columns, values) = lines.line(point);
                prefetch(&columns[..columns.len().min(128)]);
                prefetch(&values[..values.len().min(128)]);
            }
            Stored::Given(_) => {}
        }
    }

    /// The product of a point with a dense vector.
    #[inline(always)]
    pub fn dot<S: Simd>(&self, simd: S, point: usize, vector: &[f64]) -> f64 {
        match &self.stored {
            Stored::Dense(values) => {
                dot_in(simd, &values[point * self.n_features..][..self.n_features], vector)
            }
            Stored::Sparse(lines) => {
                let (columns, values) = lines.line(point);
                let term = |(&column, value): (&u32, &f64)| value * vector[column as usize];
                let ((column_runs, last_columns), (value_runs, last_values)) =
                    (columns.as_chunks::<4>(), values.as_chunks::<4>());
                let mut sums =
                    [last_columns.iter().zip(last_values).map(term).sum(), 0.0, 0.0, 0.0];
                for (columns, values) in column_runs.iter().zip(value_runs) {
                    for lane in 0..4 {
                        sums[lane] += term((&columns[lane], &values[lane]));
                    }
                }
                (sums[0] + sums[1]) + (sums[2] + sums[3])
            }
            Stored::Given(_) => unreachable!("a precomputed kernel has no coordinates"),
        }
    }

    /// Adds a multiple of a point to a dense vector.
    #[inline(always)]
    pub fn add_to<S: Simd>(&self, simd: S, point: usize, factor: f64, vector: &mut [f64]) {
        match &self.stored {
            Stored::Dense(values) => {
                add_scaled_in(
                    simd,
                    &mut vector[..self.n_features],
                    factor,
                    &values[point * self.n_features..],
                );
            }
            Stored::Sparse(lines) => {
                let (columns, values) = lines.line(point);
                for (&column, value) in columns.iter().zip(values) {
                    vector[column as usize] += factor * value;
                }
            }
            Stored::Given(_) => unreachable!("a precomputed kernel has no coordinates"),
        }
    }
}

#[inline(always)]
fn absolute_sum<T: Element>(values: &[T]) -> f64 {
    values.iter().map(|value| value.to_f64().abs()).sum()
}

pub(crate) fn dense_rows(x: Features<'_>, rows: Range<usize>) -> Features<'_> {
    match x.storage() {
        Storage::Dense(dense) => {
            with_dense!(dense, |matrix| matrix.subrows(rows.start, rows.len()).into())
        }
        Storage::Sparse(_) => unreachable!("sparse rows are refused or copied before this"),
    }
}

fn sparse_rows(x: Features<'_>, rows: Range<usize>) -> Result<Compressed> {
    match x.storage() {
        Storage::Sparse(sparse) => Compressed::from_lines(sparse, rows),
        Storage::Dense(_) => Compressed::new(dense_rows(x, rows), Axis::Rows),
    }
}
