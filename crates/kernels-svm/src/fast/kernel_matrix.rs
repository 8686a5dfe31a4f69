//! The kernel matrix of the training rows, computed a block at a time as it is needed.

use statlearn_compute::distance::largest_magnitude;
use statlearn_compute::simd::Element;
use statlearn_compute::slices::{add_scaled, all_finite, dot, dot_in};
use statlearn_compute::{column, dispatch, parallel, try_huge_mat};
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Features, Result};

use super::points::{Coordinates, Points};
use super::tiles::PackedPoints;
use crate::heartbeat::Heartbeat;
use crate::kernel::formula::Form;
use crate::kernel::space::Space;

/// The lines of a square block are padded to a multiple of this: a whole panel, and a whole step of
/// SMO's searches, at any SIMD width.
pub(crate) const LINE_MULTIPLE: usize = 32;
/// A single-precision copy is made from this many rows on. The `svc` workload of `just compare` gains by it.
const MIN_SINGLE_PRECISION_ROWS: usize = 2000;
/// Values that can be further off than the default tolerance rule out too few rows to be of use.
const MAX_SINGLE_PRECISION_ERROR: f64 = 1e-3;
/// Picking a value out of a stored line costs as much as reading this many in order.
const GATHER_COST: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Precision {
    Single,
    Double,
}

pub(crate) struct KernelMatrix<'a> {
    space: &'a Space,
    points: Points<'a, f64>,
    single: Option<SinglePrecision<'a>>,
}

struct SinglePrecision<'a> {
    points: Points<'a, f32>,
    /// The most by which a kernel value can be off.
    error: f64,
}

impl<'a> KernelMatrix<'a> {
    /// For rows that have been through `ByRows`.
    pub fn new(space: &'a Space, x: Features<'a>) -> Result<Self> {
        Ok(Self { space, points: Points::all(space, x)?, single: None })
    }

    /// For a matrix of kernel values, whose lines may have padding.
    pub fn precomputed(space: &'a Space, values: Features<'a>) -> Self {
        Self { space, points: Points::precomputed(values), single: None }
    }

    pub fn gains_by_single_precision(&self) -> bool {
        self.n_points() >= MIN_SINGLE_PRECISION_ROWS
            && self.bound_single_precision_error() < MAX_SINGLE_PRECISION_ERROR
    }

    /// Adds a single-precision copy of the same rows.
    pub fn with_single_precision(self, x: Features<'a>) -> Result<Self> {
        let points = Points::all(self.space, x)?;
        let error = self.bound_single_precision_error();
        Ok(Self { single: Some(SinglePrecision { points, error }), ..self })
    }

    /// A bound on the error of a dense RBF kernel's value in single precision, and of its part in a
    /// tile's sum; infinite for other kernels.
    fn bound_single_precision_error(&self) -> f64 {
        /// In units of ε: the roundings of the coordinates and of the norms' subtraction, and then those
        /// of the exponential and of a tile's sum.
        const EXPONENT_ROUNDINGS: usize = 8;
        const LATER_ROUNDINGS: f64 = 40.0;
        if self.space.kernel.form != Form::Rbf || self.space.frame.is_none() {
            return f64::INFINITY;
        }
        // |a·b| is at most twice the largest norm, and each of its p terms adds a rounding.
        let roundings = (2 * self.space.n_features + EXPONENT_ROUNDINGS) as f64;
        let largest_norm = largest_magnitude(&self.points.norms);
        f64::from(f32::EPSILON) * (roundings * largest_norm + LATER_ROUNDINGS)
    }

    /// The most by which a single-precision value can be off, if there are any.
    pub fn single_precision_error(&self) -> Option<f64> {
        self.single.as_ref().map(|single| single.error)
    }

    pub fn n_points(&self) -> usize {
        self.points.n_points()
    }

    /// The multiply-adds in one value.
    pub fn value_cost(&self) -> usize {
        self.points.value_cost(self.space)
    }

    /// The padded length of a line of a square block.
    pub fn stride(n_points: usize) -> usize {
        n_points.next_multiple_of(LINE_MULTIPLE)
    }

    /// Writes the values among some points, in lines of [`stride`](Self::stride) that are padded with zeros.
    pub fn fill_square(
        &self,
        chosen: &[usize],
        square: &mut [f64],
        heartbeat: Heartbeat<'_>,
    ) -> Result<()> {
        let packed = PackedPoints::new(self.space, &self.points, chosen)?;
        let stride = packed.stride();
        let block = packed.task_rows();
        let tasks = square.chunks_mut(block * stride).zip(chosen.chunks(block));
        let outcomes = parallel::map(tasks, |(lines, rows)| {
            heartbeat.poll()?;
            packed.fill(self.space, &self.points, rows, 0..chosen.len(), lines, stride);
            lines.chunks_mut(stride).for_each(|line| line[chosen.len()..].fill(0.0));
            // The solver multiplies values, so their squares must be finite too.
            if dot(lines, lines).is_finite() { Ok(()) } else { Err(self.space.overflow()) }
        });
        outcomes.into_iter().collect()
    }

    /// Σⱼ K(i, j)·cⱼ for each i of `rows`, over some `terms` (j, cⱼ). Without a single-precision copy,
    /// it is always in double precision.
    pub fn multiply(
        &self,
        rows: &[usize],
        terms: impl Iterator<Item = (usize, f64)>,
        precision: Precision,
        heartbeat: Heartbeat<'_>,
    ) -> Result<Vec<f64>> {
        let (columns, coefficients): (Vec<usize>, Vec<f64>) = terms.unzip();
        if columns.is_empty() || rows.is_empty() {
            return Ok(vec![0.0; rows.len()]);
        }
        let product = Product { space: self.space, rows, columns, coefficients, heartbeat };
        if let Coordinates::Precomputed(matrix) = &self.points.coordinates
            && let Some(matrix) = matrix.as_mat::<f64>().filter(|matrix| matrix.col_stride() == 1)
            && rows.len() * GATHER_COST >= self.n_points()
        {
            return product.combine_lines(matrix);
        }
        match (&self.single, precision) {
            (Some(single), Precision::Single) => {
                let largest = largest_magnitude(&product.coefficients).max(f64::MIN_POSITIVE);
                product.compute(&single.points, largest)
            }
            _ => product.compute(&self.points, 1.0),
        }
    }
}

/// A block of the kernel matrix times a vector.
struct Product<'a> {
    space: &'a Space,
    rows: &'a [usize],
    columns: Vec<usize>,
    coefficients: Vec<f64>,
    heartbeat: Heartbeat<'a>,
}

impl Product<'_> {
    /// A stored matrix is symmetric, so each column is also a contiguous row.
    fn combine_lines(&self, matrix: MatRef<'_, f64>) -> Result<Vec<f64>> {
        /// A shorter piece of a row ends before the processor has begun to fetch ahead.
        const LEAST_PIECE: usize = 1024;
        self.heartbeat.poll()?;
        let mut sums = vec![0.0; matrix.nrows()];
        let piece = parallel::block_length(self.columns.len()).max(LEAST_PIECE);
        parallel::for_each_chunk(&mut sums, piece, |start, sums| {
            for (&j, &coefficient) in self.columns.iter().zip(&self.coefficients) {
                add_scaled(sums, coefficient, &column(matrix.transpose(), j)[start..]);
            }
        });
        let sums = Vec::from_iter(self.rows.iter().map(|&row| sums[row]));
        if all_finite(&sums) { Ok(sums) } else { Err(self.space.overflow()) }
    }

    /// The coefficients are taken in a `unit` that brings them into the range of `T`.
    fn compute<T: Element>(&self, points: &Points<'_, T>, unit: f64) -> Result<Vec<f64>> {
        let packed = PackedPoints::new(self.space, points, &self.columns)?;
        let coefficients: Vec<T> =
            self.coefficients.iter().map(|c| T::from_f64(c / unit)).collect();
        let mut sums = vec![0.0; self.rows.len()];
        let block = packed.task_rows();
        let tasks = sums.chunks_mut(block).zip(self.rows.chunks(block));
        let outcomes = parallel::map(tasks, |(sums, rows)| {
            self.heartbeat.poll()?;
            packed.for_each_tile(self.space, points, rows, |tile| {
                let coefficients = &coefficients[tile.columns.clone()];
                let lines = sums[tile.first_row..].iter_mut().zip(tile.lines());
                dispatch!(|simd| for (sum, line) in lines {
                    *sum += unit * dot_in(simd, coefficients, line).to_f64();
                });
            });
            if all_finite(sums) { Ok(()) } else { Err(self.space.overflow()) }
        });
        outcomes.into_iter().collect::<Result<()>>()?;
        Ok(sums)
    }
}

/// K(aᵢ, bⱼ), for two sets of rows that have been through `ByRows`.
pub(crate) fn values_between(space: &Space, a: Features<'_>, b: Features<'_>) -> Result<Mat<f64>> {
    let mut gram = try_huge_mat("the Gram matrix", a.n_rows(), b.n_rows())?;
    // The result is stored by columns, so the tiles are those of its transpose.
    let a = PackedPoints::all(space, &Points::<f64>::all(space, a)?)?;
    let b = Points::<f64>::all(space, b)?;
    let are_finite = parallel::map_columns(&mut gram, a.task_rows(), |first, columns| {
        let rows = Vec::from_iter(first..first + columns.len());
        a.for_each_tile(space, &b, &rows, |tile| {
            for (column, line) in columns[tile.first_row..].iter_mut().zip(tile.lines()) {
                column[tile.columns.clone()].copy_from_slice(&line[..tile.columns.len()]);
            }
        });
        columns.iter().all(|column| all_finite(column))
    });
    if are_finite.contains(&false) { Err(space.overflow()) } else { Ok(gram) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{assert_close, rbf_space, uniform_rows};

    #[test]
    fn single_precision_products_stay_within_their_bound() -> Result<()> {
        let x = uniform_rows(1, 300, 7);
        let space = rbf_space(7);
        let matrix = KernelMatrix::new(&space, x.view())?.with_single_precision(x.view())?;
        let rows = Vec::from_iter(0..300);
        // These coefficients are beyond the range of single precision.
        let terms = (0..300).map(|j| (j, if j % 3 == 0 { -1e60 } else { 1e60 }));
        let product =
            |precision| matrix.multiply(&rows, terms.clone(), precision, Heartbeat::default());
        let single = product(Precision::Single)?;
        let double = product(Precision::Double)?;
        assert_ne!(single, double);
        assert_close(&single, &double, 300.0 * 1e60 * matrix.single_precision_error().unwrap());
        Ok(())
    }
}
