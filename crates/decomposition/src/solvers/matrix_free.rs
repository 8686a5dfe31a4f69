//! Components by Lanczos iteration on the data, with no Gram matrix formed.

use std::ops::Range;

use statlearn_core::Result;
use statlearn_core::faer::{Mat, MatRef};
use statlearn_linalg_utils::{Spectrum, SymmetricEigen, Weighted};

use super::basis::pad_with_null_vectors;
use super::lanczos::Lanczos;
use crate::fast::lanczos_schedule::Tuning;

/// An eigenvalue under this fraction of the trace is 0: the square of about fifty rounding errors.
const NEGLIGIBLE: f64 = 1e-28;

/// The leading eigenpairs of W^½AAᵀW^½, which `row_gram::to_axes` takes. `None` if the budget runs out.
pub(crate) fn solve_on_rows(
    matrix: &Weighted<'_>,
    count: usize,
    tuning: Tuning,
) -> Result<Option<SymmetricEigen>> {
    let design = &matrix.design;
    let n = design.n_rows();
    let root_weight = |row: usize| matrix.weights().map_or(1.0, |weights| weights[row].sqrt());
    let times_root_weights = |block: MatRef<'_, f64>| {
        Mat::from_fn(n, block.ncols(), |i, j| block[(i, j)] * root_weight(i))
    };
    let operator = |block: MatRef<'_, f64>| {
        let combined_rows = design.transpose_times(times_root_weights(block).as_ref())?;
        Ok(times_root_weights(design.times(combined_rows.as_ref())?.as_ref()))
    };
    let lanczos = Lanczos { operator: &operator, dimension: n, tuning, monitor: matrix.monitor };
    lanczos.leading(count)
}

/// Iterates on AᵀWA, whose trace is given. `None` if the budget runs out.
///
/// Eigenvalues far below the largest lose their digits, so it deflates: each stage locks the pairs that it
/// found accurately, and the next looks only in their orthogonal complement.
pub(crate) fn solve_on_columns(
    matrix: &Weighted<'_>,
    count: usize,
    trace: f64,
    tuning: Tuning,
) -> Result<Option<SymmetricEigen>> {
    let p = matrix.design.n_columns();
    let operator = |block: MatRef<'_, f64>| gram_times(matrix, block);
    let lanczos = Lanczos { operator: &operator, dimension: p, tuning, monitor: matrix.monitor };

    let mut found = SymmetricEigen { values: Vec::new(), vectors: Mat::zeros(p, 0) };
    while found.values.len() < count {
        let n_locked = found.values.len();
        let stage = lanczos.leading_orthogonal_to(found.vectors.as_ref(), count - n_locked)?;
        let Some(SymmetricEigen { values, vectors }) = stage else { return Ok(None) };
        let rounding = matrix.noise_along(vectors.col_as_slice(0)).powi(2) + NEGLIGIBLE * trace;
        if values[0] <= rounding {
            break;
        }
        found.values.extend(
            values.iter().take_while(|&&value| value > Spectrum::TRUSTED_RATIO * values[0]),
        );
        found.vectors.resize_with(p, found.values.len(), |j, k| vectors[(j, k - n_locked)]);
    }
    pad_with_null_vectors(found, count).map(Some)
}

/// AᵀWA·block, in one pass over the rows.
fn gram_times(matrix: &Weighted<'_>, block: MatRef<'_, f64>) -> Result<Mat<f64>> {
    let weights = matrix.weights();
    let times_weights = |rows: Range<usize>, band: &mut [f64]| {
        if let Some(weights) = weights {
            for column in band.chunks_mut(rows.len()) {
                for (value, weight) in column.iter_mut().zip(&weights[rows.clone()]) {
                    *value *= weight;
                }
            }
        }
        // A pass can also add up two scalars, which are not needed here.
        [0.0; 2]
    };
    Ok(matrix.design.pass(block, &times_weights)?.product)
}
