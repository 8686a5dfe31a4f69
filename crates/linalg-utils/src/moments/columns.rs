//! The mean and variance of each column.

use std::ops::Range;

use statlearn_compute::simd::Simd;
use statlearn_compute::slices::{add_scaled, add_scaled_in, dot_in};
use statlearn_compute::{Design, Frame, Tiles, dispatch, pack_block, parallel, scattering_task};
use statlearn_core::{Axis, Compressed, Dense, Features, Result, Sparse, Storage, try_zeros};

use super::origin;

/// Each column's weighted mean and standard deviation, from one pass over features of any layout.
#[derive(Debug, Clone, PartialEq)]
pub struct ColumnSummary {
    /// The sum of the weights.
    pub total_weight: f64,
    /// The means.
    pub means: Vec<f64>,
    /// The standard deviations, which divide by the total weight. That of a column that is constant
    /// but for its last bit is 0.
    pub deviations: Vec<f64>,
    /// The relative rounding error that the entries may have come with.
    pub precision: f64,
}

/// For each column, the weighted sums of x − origin and of its square.
type Sums = [Vec<f64>; 2];

impl ColumnSummary {
    /// Summarises `x`, which must have a row of positive weight. NaN, infinity, overflow and
    /// underflow are errors.
    pub fn new(x: Features<'_>, weights: Option<&[f64]>) -> Result<Self> {
        if let Storage::Sparse(sparse) = x.storage()
            && !sparse.is_tidy()
        {
            let tidy = Self::new((&Compressed::new(x, sparse.axis())?).into(), weights)?;
            return Ok(Self { precision: origin::precision_of(x), ..tidy });
        }
        try_zeros::<f64>("the columns' summaries", x.n_columns(), 4)?;
        let total_weight = weights.map_or(x.n_rows() as f64, statlearn_compute::slices::sum);
        let mut means = origin::guess(x, &origin::sample_rows(x.n_rows(), weights));
        let mut attempts = 0;
        loop {
            attempts += 1;
            let [mut drift, squares] = match x.storage() {
                Storage::Dense(dense) => dense_sums(dense, x.shape(), weights, &means),
                Storage::Sparse(sparse) => sparse_sums(sparse, weights, &means),
            };
            if !squares.iter().all(|square| square.is_finite()) {
                return Err(x.non_finite_error());
            }
            drift.iter_mut().for_each(|sum| *sum /= total_weight);
            let variance = |j: usize| (squares[j] / total_weight - drift[j] * drift[j]).max(0.0);
            if attempts < 3 && origin::improve(&mut means, &drift, variance) {
                continue;
            }
            origin::check_underflow(x, weights, &means, |j| squares[j])?;
            add_scaled(&mut means, 1.0, &drift);
            let variances = (0..means.len()).map(variance);
            return Ok(Self::from_variances(
                total_weight,
                means.clone(),
                variances,
                origin::precision_of(x),
            ));
        }
    }

    /// The weighted mean of the targets, whose errors name y.
    pub fn target_mean(y: &[f64], weights: Option<&[f64]>) -> Result<f64> {
        statlearn_core::check::finite("y", y)?;
        let is_small = y.iter().all(|y| y.abs() < 1.0);
        let summary = Self::new(Features::column(y), weights);
        Ok(summary.map_err(|error| if is_small { origin::too_small("y") } else { error })?.means[0])
    }

    pub(super) fn from_variances(
        total_weight: f64,
        means: Vec<f64>,
        variances: impl Iterator<Item = f64>,
        precision: f64,
    ) -> Self {
        let deviation = |(variance, mean): (f64, &f64)| {
            if variance.sqrt() <= 0.5 * precision * mean.abs() { 0.0 } else { variance.sqrt() }
        };
        Self {
            total_weight,
            deviations: variances.zip(&means).map(deviation).collect(),
            means,
            precision,
        }
    }

    /// The root mean square of a column, about 0.
    pub fn magnitude(&self, column: usize) -> f64 {
        self.means[column].hypot(self.deviations[column])
    }

    /// `x` with these means subtracted, or as it is.
    pub fn design<'a>(&self, x: Features<'a>, centre: bool) -> Result<Design<'a>> {
        if centre {
            Design::centred(x, &self.means, &self.deviations)
        } else {
            Ok(Design::plain(x))
        }
    }
}

fn dense_sums(
    dense: Dense<'_>,
    (n, p): (usize, usize),
    weights: Option<&[f64]>,
    origin: &[f64],
) -> Sums {
    let frame = Frame::shifted(origin.to_vec());
    let tiles = Tiles::new(dense, Some(&frame)).down_few_columns(n.min(24));
    let ((height, width), order) = (tiles.tile_shape(), tiles.order);
    // An eighth of a tile stays in the first-level cache between packing and summing.
    let (height, width) = match order {
        Axis::Rows => (height.div_ceil(8), width),
        Axis::Columns if p <= 24 => (height.min(256), width),
        Axis::Columns => (height, width.div_ceil(8)),
    };
    let sum_block = |rows: Range<usize>, columns: Range<usize>| {
        let [mut sums, mut squares] = [vec![0.0; columns.len()], vec![0.0; columns.len()]];
        let (mut tile, ones) = (vec![0.0; height.min(n) * width.min(p)], vec![1.0; height.min(n)]);
        let mut scratch = vec![0.0; height.min(n).max(width.min(p))];
        for rows in parallel::blocks(rows, height) {
            for part in parallel::blocks(0..columns.len(), width) {
                let (n_lines, length) = order.orient(rows.len(), part.len());
                let packed = columns.start + part.start..columns.start + part.end;
                pack_block(&frame, dense, rows.clone(), packed, order, &mut tile, length);
                let weights = weights.map_or(&ones[..rows.len()], |weights| &weights[rows.clone()]);
                let targets = [&mut sums[part.clone()], &mut squares[part]];
                let (tile, scratch) = (&tile[..n_lines * length], &mut scratch[..length]);
                dispatch!(|simd| add_tile(simd, targets, tile, order, weights, scratch));
            }
        }
        [sums, squares]
    };
    if p > n {
        let append = |[a, b]: Sums, [c, d]: Sums| [[a, c].concat(), [b, d].concat()];
        let task = parallel::block_length(4 * n).next_multiple_of(width);
        return parallel::reduce(p, task, |columns| sum_block(0..n, columns), append);
    }
    let task = parallel::block_length(4 * p).next_multiple_of(height);
    parallel::reduce(
        n,
        task,
        |rows| sum_block(rows, 0..p),
        |mut left, right| {
            (0..2).for_each(|power| add_scaled(&mut left[power], 1.0, &right[power]));
            left
        },
    )
}

#[inline(always)]
fn add_tile<S: Simd>(
    simd: S,
    [sums, squares]: [&mut [f64]; 2],
    tile: &[f64],
    order: Axis,
    weights: &[f64],
    scratch: &mut [f64],
) {
    for (index, line) in tile.chunks_exact(scratch.len()).enumerate() {
        for (square, value) in scratch.iter_mut().zip(line) {
            *square = value * value;
        }
        if order == Axis::Rows {
            add_scaled_in(simd, sums, weights[index], line);
            add_scaled_in(simd, squares, weights[index], scratch);
        } else {
            sums[index] += dot_in(simd, line, weights);
            squares[index] += dot_in(simd, scratch, weights);
        }
    }
}

fn sparse_sums(sparse: Sparse<'_>, weights: Option<&[f64]>, origin: &[f64]) -> Sums {
    let (n, p) = sparse.shape();
    let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
    // For each column: the two sums over its stored entries, their weight, and how many count.
    let sum_lines = |lines: Range<usize>| {
        let mut stored = vec![[0.0; 4]; p];
        dispatch!(|_simd| for line in lines {
            sparse.for_each_in(
                line,
                #[inline(always)]
                |position, value| {
                    let (row, j) = sparse.axis().orient(line, position);
                    let (weight, value, [a, b, c, d]) = (weight(row), value - origin[j], stored[j]);
                    let term = weight * value;
                    stored[j] =
                        [a + term, b + term * value, c + weight, d + f64::from(weight > 0.0)];
                },
            );
        });
        stored
    };
    let task = scattering_task(sparse, 4 * p);
    let stored = parallel::reduce(sparse.n_lines(), task, sum_lines, |mut left, right| {
        add_scaled(left.as_flattened_mut(), 1.0, right.as_flattened());
        left
    });
    let total: f64 = (0..n).map(weight).sum();
    let n_counted = (0..n).filter(|&row| weight(row) > 0.0).count() as f64;
    let of_zeros =
        |j: usize| if stored[j][3] == n_counted { 0.0 } else { (total - stored[j][2]).max(0.0) };
    [
        (0..p).map(|j| stored[j][0] - of_zeros(j) * origin[j]).collect(),
        (0..p).map(|j| stored[j][1] + of_zeros(j) * origin[j] * origin[j]).collect(),
    ]
}
