//! Rows in the coordinates of a kernel's space.

use std::ops::Range;

use statlearn_compute::simd::{Element, prefetch};
use statlearn_compute::slices::{add_scaled, dot, dot_in};
use statlearn_compute::{dispatch, parallel, sparse_by_rows, try_huge_zeros};
use statlearn_core::faer::Mat;
use statlearn_core::{Axis, Compressed, Features, Result, Storage};

use super::layout::dense_rows;
use super::sparse_points::sparse_dot;
use crate::kernel::formula::Form;
use crate::kernel::space::Space;

// Estimates of what a kernel value costs, in multiply-adds. They size the threads' tasks, and decide
// whether values are stored or computed again.
/// The exponential or the power that ends a value.
const FINISHING_COST: usize = 24;
/// A stored entry of a sparse row, which has an index to follow.
const SPARSE_ENTRY_COST: usize = 2;
/// A user's function: the call, and each feature, which it probably reads without SIMD.
const CUSTOM_CALL_COST: usize = 200;
const CUSTOM_FEATURE_COST: usize = 16;
/// Copying a value from a precomputed matrix.
pub(super) const PRECOMPUTED_COST: usize = 16;

/// ‖a − b‖² is at most this many times the larger of ‖a‖²/2 and ‖b‖²/2.
const MAX_DISTANCE_OVER_NORM: f64 = 8.0;
/// After this many entries of a row, the processor sees the pattern and fetches the rest itself.
const PREFETCHED_ENTRIES: usize = 128;

pub(super) enum Coordinates<'a, T> {
    /// One point after another.
    Dense(Vec<T>),
    Sparse(Compressed),
    /// There are none: each row is its kernel values.
    Precomputed(Features<'a>),
}

pub(crate) struct Points<'a, T> {
    pub(super) coordinates: Coordinates<'a, T>,
    pub(super) n_features: usize,
    /// Each point's distance from the origin in a radial kernel's exponent: ‖a‖₁ for the Laplacian,
    /// and otherwise ‖a‖²/2.
    pub(super) norms: Vec<f64>,
}

impl<'a, T: Element> Points<'a, T> {
    pub fn all(space: &Space, x: Features<'a>) -> Result<Self> {
        Self::new(space, x, 0..x.n_rows())
    }

    /// Prepares some rows, and checks that they are finite. They must have been through `ByRows`, unless
    /// they are all the rows and stay sparse.
    pub fn new(space: &Space, x: Features<'a>, rows: Range<usize>) -> Result<Self> {
        if space.is_precomputed() {
            return Ok(Self::precomputed(dense_rows(x, rows)));
        }
        let n_features = space.n_features;
        let is_laplacian = space.kernel.form == Form::Laplacian;
        let mut norms = vec![0.0; rows.len()];
        let coordinates = if let Some(frame) = &space.frame {
            let mut values: Vec<T> = try_huge_zeros("a packed copy of x", rows.len(), n_features)?;
            frame.pack_rows(x, rows, &mut values, n_features);
            let points = norms.iter_mut().zip(values.chunks_exact(n_features));
            dispatch!(|simd| for (norm, point) in points {
                *norm = if is_laplacian {
                    absolute_sum(point)
                } else {
                    dot_in(simd, point, point).to_f64() / 2.0
                };
            });
            Coordinates::Dense(values)
        } else {
            let mut lines = sparse_rows(x, rows)?;
            if space.scale != 1.0 {
                lines.map_stored(|_, _, value| value * space.scale);
            }
            let row_cost = SPARSE_ENTRY_COST * lines.n_stored().div_ceil(norms.len().max(1));
            norms = parallel::from_fn(norms.len(), row_cost, |row| {
                let (_, values) = lines.line(row);
                let squares = values.iter().map(|value| value * value / 2.0);
                if is_laplacian { absolute_sum(values) } else { squares.sum() }
            });
            Coordinates::Sparse(lines)
        };
        let is_safe = |norm: &f64| T::from_f64(MAX_DISTANCE_OVER_NORM * norm).to_f64().is_finite();
        if !norms.iter().all(is_safe) {
            return Err(x.non_finite_error());
        }
        Ok(Self { coordinates, n_features, norms })
    }

    /// Rows that are their own kernel values.
    pub fn precomputed(matrix: Features<'a>) -> Self {
        let (n_rows, n_features) = matrix.shape();
        Self { coordinates: Coordinates::Precomputed(matrix), n_features, norms: vec![0.0; n_rows] }
    }

    pub fn n_points(&self) -> usize {
        self.norms.len()
    }

    /// About the multiply-adds in one kernel value.
    pub fn value_cost(&self, space: &Space) -> usize {
        match &self.coordinates {
            Coordinates::Dense(_) if matches!(space.kernel.form, Form::Custom(_)) => {
                CUSTOM_FEATURE_COST * self.n_features + CUSTOM_CALL_COST
            }
            Coordinates::Dense(_) => self.n_features + FINISHING_COST,
            Coordinates::Sparse(lines) => {
                SPARSE_ENTRY_COST * lines.n_stored() / lines.n_lines().max(1) + FINISHING_COST
            }
            Coordinates::Precomputed(_) => PRECOMPUTED_COST,
        }
    }
}

/// The vector algebra of the linear kernel.
impl Points<'_, f64> {
    /// ‖a‖².
    #[inline]
    pub fn squared_norm(&self, point: usize) -> f64 {
        2.0 * self.norms[point]
    }

    /// The product of a point with a dense vector.
    #[inline]
    pub fn dot(&self, point: usize, vector: &[f64]) -> f64 {
        match &self.coordinates {
            Coordinates::Dense(values) => {
                dot(&values[point * self.n_features..][..self.n_features], vector)
            }
            Coordinates::Sparse(lines) => sparse_dot(lines.line(point), vector),
            Coordinates::Precomputed(_) => unreachable!("a precomputed kernel has no coordinates"),
        }
    }

    /// Adds a multiple of a point to a dense vector.
    #[inline]
    pub fn add_to(&self, point: usize, factor: f64, vector: &mut [f64]) {
        match &self.coordinates {
            Coordinates::Dense(values) => {
                let point = &values[point * self.n_features..];
                add_scaled(&mut vector[..self.n_features], factor, point);
            }
            Coordinates::Sparse(lines) => {
                let (columns, values) = lines.line(point);
                for (&column, value) in columns.iter().zip(values) {
                    vector[column as usize] += factor * value;
                }
            }
            Coordinates::Precomputed(_) => unreachable!("a precomputed kernel has no coordinates"),
        }
    }

    /// Starts to fetch a point that comes a little later in an order that the processor cannot foresee,
    /// and returns that point.
    #[inline]
    pub fn prefetch_after(&self, order: &[usize], position: usize) -> Option<usize> {
        /// The work on this many points hides a read from main memory.
        const LOOKAHEAD: usize = 3;
        /// Where sparse points start is looked up for this many at once, so that the waits overlap.
        const BATCH: usize = 16;
        let point = *order.get(position + LOOKAHEAD)?;
        prefetch(&self.norms[point..=point]);
        match &self.coordinates {
            Coordinates::Dense(values) => {
                let length = self.n_features.min(PREFETCHED_ENTRIES);
                prefetch(&values[point * self.n_features..][..length]);
            }
            Coordinates::Sparse(lines) => {
                if position.is_multiple_of(BATCH) {
                    let batch = order[position + LOOKAHEAD..].iter().take(BATCH);
                    std::hint::black_box(batch.map(|&it| lines.line(it).0.len()).sum::<usize>());
                }
                let (columns, values) = lines.line(point);
                let length = columns.len().min(PREFETCHED_ENTRIES);
                prefetch(&columns[..length]);
                prefetch(&values[..length]);
            }
            Coordinates::Precomputed(_) => {}
        }
        Some(point)
    }

    /// The sum of squares of each column. It changes no point.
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
        let mut taken = Mat::zeros(self.n_points(), columns.len());
        if columns.is_empty() {
            return taken;
        }
        let mut norms = vec![0.0; self.n_points()];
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

    /// Calls `visit(point, column, value)` on each stored coordinate, and stores what it returns.
    fn map_stored(&mut self, mut visit: impl FnMut(usize, usize, f64) -> f64) {
        match &mut self.coordinates {
            Coordinates::Dense(values) => {
                for (point, row) in values.chunks_exact_mut(self.n_features).enumerate() {
                    for (column, value) in row.iter_mut().enumerate() {
                        *value = visit(point, column, *value);
                    }
                }
            }
            Coordinates::Sparse(lines) => lines.map_stored(visit),
            Coordinates::Precomputed(_) => unreachable!("a precomputed kernel has no coordinates"),
        }
    }
}

#[inline(always)]
fn absolute_sum<T: Element>(values: &[T]) -> f64 {
    values.iter().map(|value| value.to_f64().abs()).sum()
}

fn sparse_rows(x: Features<'_>, rows: Range<usize>) -> Result<Compressed> {
    match x.storage() {
        Storage::Sparse(sparse) if sparse.axis() == Axis::Rows => {
            Compressed::from_lines(sparse, rows)
        }
        Storage::Sparse(_) => {
            debug_assert_eq!(rows.len(), x.n_rows());
            sparse_by_rows(x)
        }
        Storage::Dense(_) => Compressed::new(dense_rows(x, rows), Axis::Rows),
    }
}
