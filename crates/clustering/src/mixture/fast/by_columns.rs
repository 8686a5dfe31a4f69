//! Work on one column at a time, as the medians of Laplace components need.

use std::ops::Range;

use statlearn_compute::simd::{Vector, lanes};
use statlearn_compute::{Frame, dispatch, parallel, prefer_huge_pages};

use crate::mixture::samples::Rows;

/// Columns are copied together, up to the `f64` of a cache line, from this many rows at a time.
const MOST_COLUMNS: usize = 8;
const ROWS: usize = 256;
/// Copying a value and selecting among such values costs about this many multiply-adds.
const WORK_PER_VALUE: usize = 16;

/// Runs `task(index, values)` on each column.
pub(crate) fn map_columns<R: Send>(
    rows: Rows<'_>,
    task: impl Fn(usize, &mut [f64]) -> R + Sync,
) -> Vec<R> {
    let n = rows.len();
    let p = rows.n_features();
    let of_group = |columns: Range<usize>| {
        let mut values = vec![0.0; n * columns.len()];
        prefer_huge_pages(&mut values);
        let part = rows.as_mat().subcols(columns.start, columns.len());
        let frame = Frame::identity(columns.len());
        for block in parallel::blocks(0..n, ROWS) {
            frame.pack_columns(part.into(), block.clone(), &mut values[block.start..], n);
        }
        let copies = columns.zip(values.chunks_exact_mut(n));
        copies.map(|(index, values)| task(index, values)).collect::<Vec<R>>()
    };
    // Long columns make at least two tasks.
    let width = parallel::block_length(WORK_PER_VALUE * n).max((p / 2).clamp(1, MOST_COLUMNS));
    parallel::map(parallel::blocks(0..p, width), of_group).into_iter().flatten().collect()
}

/// Σ w·|x − center|.
pub(crate) fn absolute_deviations(values: &[f64], weights: &[f64], center: f64) -> f64 {
    dispatch!(|simd| {
        let center = Vector::splat(simd, center);
        let mut sum = Vector::zero(simd);
        for (values, weights) in values.chunks(lanes(simd)).zip(weights.chunks(lanes(simd))) {
            let deviations = (Vector::load_partial(simd, values) - center).abs();
            sum += deviations * Vector::load_partial(simd, weights);
        }
        sum.sum()
    })
}
