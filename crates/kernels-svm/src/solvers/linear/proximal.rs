//! The intercept and the few columns that dwarf the others, in dual coordinate descent.
//!
//! A step in one α is about 1/‖x‖², so one large column shortens every step. The proximal point
//! method removes that: these coefficients v get the extra penalty ½(v − c)ᵀR(v − c), and after each pass
//! the center c moves to v. With R a multiple of the columns' second moments, they act as small, whitened
//! columns. For a free intercept alone, this is the method of multipliers.

use statlearn_compute::selection::median;
use statlearn_compute::{as_column_mut, product};
use statlearn_core::Result;
use statlearn_core::faer::{Mat, MatMut, Scale};
use statlearn_linalg_utils::Cholesky;

use super::problem::{Intercept, Problem};
use crate::fast::points::Points;

/// Each column taken out costs a dense multiply-add for every row visited.
const MAX_LARGE_COLUMNS: usize = 64;
/// At most one column in this many is large, so that the others show what is ordinary.
const COLUMNS_PER_LARGE_ONE: usize = 4;
/// The block's part in a row's squared norm, over that of the other columns. More shortens the
/// steps, and less makes the center lag.
const NORM_FRACTION: f64 = 0.1;
/// For R, values count as at most this many times their column's median size, so that one wild value
/// does not freeze its column.
const WILD: f64 = 10.0;

/// The rows, with their large columns kept apart.
pub(crate) struct SplitRows<'a> {
    /// With zeros in the large columns.
    pub ordinary: Points<'a, f64>,
    columns: Vec<usize>,
    values: Mat<f64>,
}

impl<'a> SplitRows<'a> {
    /// A column is large if its sum of squares passes that of all the ordinary ones together.
    pub fn new(mut rows: Points<'a, f64>) -> Self {
        let squares = rows.column_squares();
        let mut columns: Vec<usize> = (0..squares.len()).collect();
        let most = MAX_LARGE_COLUMNS.min(squares.len() / COLUMNS_PER_LARGE_ONE);
        columns.select_nth_unstable_by(most, |&a, &b| squares[b].total_cmp(&squares[a]));
        let ordinary: f64 = columns.drain(most..).map(|column| squares[column]).sum();
        columns.retain(|&column| ordinary > 0.0 && squares[column] > ordinary);
        columns.sort_unstable();
        let values = rows.take_columns(&columns);
        Self { ordinary: rows, columns, values }
    }

    /// Adds a multiple of a whole row to a vector.
    pub fn add_to(&self, row: usize, factor: f64, vector: &mut [f64]) {
        self.ordinary.add_to(row, factor, vector);
        for (j, &column) in self.columns.iter().enumerate() {
            vector[column] += factor * self.values[(row, j)];
        }
    }
}

/// These coefficients v of one problem, in the coordinates u = Lᵀv, where LLᵀ = P + R and P is the penalty on v.
pub(crate) struct ProximalBlock {
    /// Where each entry of v belongs in a plane.
    places: Vec<usize>,
    factor: Cholesky,
    /// L⁻¹z for each row's entries z in these columns, one row after another.
    rows: Vec<f64>,
    /// L⁻¹RL⁻ᵀ.
    proximal: Mat<f64>,
    coefficients: Vec<f64>,
    center: Vec<f64>,
    /// The mean of ‖L⁻¹z‖², were there no other penalty than R.
    squared_norm: f64,
}

impl ProximalBlock {
    pub fn new(problem: &Problem<'_>, split: &SplitRows<'_>, kept: &[usize]) -> Result<Self> {
        let (n_rows, n_columns) = problem.x.shape();
        let n_large = split.columns.len();
        let mut places = split.columns.clone();
        places.extend((problem.intercept != Intercept::None).then_some(n_columns));
        let size = places.len();
        let entry = |row: usize, j: usize| if j < n_large { split.values[(row, j)] } else { 1.0 };

        let norms = kept.iter().map(|&row| split.ordinary.squared_norm(row));
        let mean_square = norms.sum::<f64>() / kept.len() as f64;
        // However small the costs, an imbalance of all of them must move b by a margin's width.
        let total_cost: f64 = problem.signed_costs.iter().map(|cost| cost.abs()).sum();
        let squared_norm = (NORM_FRACTION * mean_square).max(total_cost.recip());
        let is_free = problem.intercept == Intercept::Free;
        let mut proximal = second_moments(kept, size, &entry);
        proximal *= Scale(squared_norm.recip());

        let penalty = |i: usize, j: usize| f64::from(i == j && (i < n_large || !is_free));
        let sum = Mat::from_fn(size, size, |i, j| proximal[(i, j)] + penalty(i, j));
        let factor = Cholesky::new(sum.as_ref()).ok_or_else(|| problem.x.non_finite_error())?;
        let mut rows: Vec<f64> = (0..n_rows * size).map(|at| entry(at / size, at % size)).collect();
        factor.solve_lower(MatMut::from_column_major_slice_mut(&mut rows, size, n_rows));
        factor.solve_lower(proximal.as_mut());
        factor.solve_lower(proximal.as_mut().transpose_mut());
        Ok(Self {
            places,
            factor,
            rows,
            proximal,
            coefficients: vec![0.0; size],
            center: vec![0.0; size],
            squared_norm,
        })
    }

    #[inline(always)]
    pub fn row(&self, row: usize) -> &[f64] {
        &self.rows[row * self.places.len()..][..self.places.len()]
    }

    /// The block's part in a row's decision value.
    #[inline(always)]
    pub fn value(&self, row: usize) -> f64 {
        self.row(row).iter().zip(&self.coefficients).map(|(z, u)| z * u).sum()
    }

    #[inline(always)]
    pub fn squared_norm(&self, row: usize) -> f64 {
        self.row(row).iter().map(|z| z * z).sum()
    }

    /// Follows a change in a row's Cαy.
    #[inline(always)]
    pub fn add_row(&mut self, row: usize, change: f64) {
        let values = &self.rows[row * self.places.len()..];
        self.coefficients.iter_mut().zip(values).for_each(|(u, z)| *u += change * z);
    }

    /// Moves the center to the coefficients, and returns about how far that moves a margin.
    pub fn recenter(&mut self) -> f64 {
        let moved =
            Mat::from_fn(self.center.len(), 1, |i, _| self.coefficients[i] - self.center[i]);
        let shift = product(self.proximal.as_ref(), moved.as_ref());
        self.center.clone_from(&self.coefficients);
        self.coefficients.iter_mut().zip(shift.col(0).iter()).for_each(|(u, by)| *u += by);
        shift.norm_l2() * self.squared_norm.sqrt()
    }

    /// Writes v into its places in a plane.
    pub fn write(&self, plane: &mut [f64]) {
        let mut values = self.coefficients.clone();
        self.factor.solve_upper(as_column_mut(&mut values));
        self.places.iter().zip(values).for_each(|(&place, value)| plane[place] = value);
    }
}

/// The mean of zzᵀ over some rows, with wild values moved in.
fn second_moments(rows: &[usize], size: usize, entry: &dyn Fn(usize, usize) -> f64) -> Mat<f64> {
    /// Keeps the matrix positive definite where the columns are dependent.
    const RIDGE: f64 = 1e-12;
    let mut values = Mat::from_fn(rows.len(), size, |i, j| entry(rows[i], j));
    for j in 0..size {
        let column = values.col_as_slice_mut(j);
        let sizes: Vec<f64> = column.iter().map(|z| z.abs()).filter(|&z| z > 0.0).collect();
        let limit = WILD * median(&sizes, None).unwrap_or(0.0);
        column.iter_mut().for_each(|z| *z = z.clamp(-limit, limit));
    }
    let sums = product(values.transpose(), values.as_ref());
    Mat::from_fn(size, size, |i, j| {
        sums[(i, j)] * (1.0 + RIDGE * f64::from(i == j)) / rows.len() as f64
    })
}
