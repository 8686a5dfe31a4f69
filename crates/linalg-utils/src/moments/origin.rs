//! The point that one-pass sums are taken about, and the checks on those sums.

use statlearn_core::{Error, ErrorKind, Features, Float, Result, Storage, with_dense};

/// Rows of positive weight, spread over the data.
pub(super) fn sample_rows(n_rows: usize, weights: Option<&[f64]>) -> Vec<usize> {
    const SAMPLE: usize = 8;
    let step = n_rows.div_ceil(SAMPLE).max(1);
    let counts = |row: &usize| weights.is_none_or(|weights| weights[*row] > 0.0);
    let mut sample = Vec::with_capacity(SAMPLE);
    sample.extend(
        statlearn_compute::parallel::blocks(0..n_rows, step)
            .filter_map(|mut rows| rows.find(counts)),
    );
    sample
}

/// The mean of some values; exactly their value if they are equal.
pub(super) fn rough_mean(rows: &[usize], value: impl Fn(usize) -> f64) -> f64 {
    let first = rows.first().map_or(0.0, |&row| value(row));
    first + rows.iter().map(|&row| value(row) - first).sum::<f64>() / rows.len().max(1) as f64
}

/// A first guess at each column's mean. For sparse features it is 0, which keeps them sparse.
pub(super) fn guess(x: Features<'_>, rows: &[usize]) -> Vec<f64> {
    // A target's guess may follow.
    let mut means = Vec::with_capacity(x.n_columns() + 1);
    match x.storage() {
        Storage::Dense(dense) => with_dense!(dense, |matrix| {
            means.extend(
                matrix.col_iter().map(|column| rough_mean(rows, |row| column[row].to_f64())),
            );
        }),
        Storage::Sparse(_) => means.resize(x.n_columns(), 0.0),
    }
    means
}

/// Moves the origin of each column whose mean lies so far from it that the variance cancelled.
/// Returns whether any moved, in which case the sums must be taken again.
pub(super) fn improve(origin: &mut [f64], drift: &[f64], variance: impl Fn(usize) -> f64) -> bool {
    let mut moved = false;
    for (j, origin) in origin.iter_mut().enumerate() {
        if drift[j] * drift[j] > 64.0 * variance(j) && *origin + drift[j] != *origin {
            *origin += drift[j];
            moved = true;
        }
    }
    moved
}

/// Below this, a sum of squares may have lost its digits to underflow.
pub(super) const TINY_SQUARES: f64 = 1e-250;

/// Requires that columns whose squares vanished are constant, and not merely very small.
pub(super) fn check_underflow(
    x: Features<'_>,
    weights: Option<&[f64]>,
    means: &[f64],
    squares: impl Fn(usize) -> f64,
) -> Result<()> {
    let is_suspect = |j: usize| squares(j) < TINY_SQUARES && means[j].abs() < 1e-100;
    let differs = |row: usize, j: usize, value: f64| {
        value != means[j] && weights.is_none_or(|weights| weights[row] > 0.0)
    };
    if !(0..x.n_columns()).any(is_suspect) {
        return Ok(());
    }
    let mut lost = None;
    if let Storage::Dense(dense) = x.storage() {
        let suspects = Vec::from_iter((0..x.n_columns()).filter(|&j| is_suspect(j)));
        lost = with_dense!(dense, |matrix| statlearn_compute::parallel::blocks(0..x.n_rows(), 128)
            .find_map(|rows| {
                suspects
                    .iter()
                    .copied()
                    .find(|&j| rows.clone().any(|row| differs(row, j, matrix[(row, j)].to_f64())))
            }));
    } else {
        let suspect: Vec<bool> = (0..x.n_columns()).map(is_suspect).collect();
        x.for_each_stored(|row, j, value| {
            if suspect[j] && differs(row, j, value) {
                lost = Some(j);
            }
        });
    }
    lost.map_or(Ok(()), |j| Err(too_small(format_args!("column {j} of x"))))
}

pub(super) fn too_small(what: impl std::fmt::Display) -> Error {
    let message =
        format!("{what} is so small, or its weights are, that its squares underflow; rescale it");
    Error::new(ErrorKind::Numerical, message)
}

/// The relative rounding error that the entries of `x` may have come with.
pub(super) fn precision_of(x: Features<'_>) -> f64 {
    if x.is_f32() { <f32 as Float>::EPSILON } else { f64::EPSILON }
}
