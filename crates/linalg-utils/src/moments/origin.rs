//! The point that one-pass sums are taken about, and the checks on those sums.

use statlearn_compute::parallel;
use statlearn_core::{Axis, Error, ErrorKind, Features, Float, Result, Storage, with_dense};

/// Rows of positive weight, spread over the data.
pub(super) fn sample_rows(n_rows: usize, weights: Option<&[f64]>) -> Vec<usize> {
    /// Their mean is within a few deviations of the whole mean, which is all that an origin needs.
    const SAMPLE: usize = 8;
    let step = n_rows.div_ceil(SAMPLE).max(1);
    let counts = |row: &usize| weights.is_none_or(|weights| weights[*row] > 0.0);
    let mut sample = Vec::with_capacity(SAMPLE);
    sample.extend(parallel::blocks(0..n_rows, step).filter_map(|mut rows| rows.find(counts)));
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

/// For each column, the weighted sums of x − origin and of its square.
pub(super) struct Sums {
    pub values: Vec<f64>,
    pub squares: Vec<f64>,
}

impl Sums {
    /// Each column's mean, less its origin.
    pub(super) fn drift(&self, total_weight: f64) -> Vec<f64> {
        self.values.iter().map(|sum| sum / total_weight).collect()
    }

    pub(super) fn variance(&self, column: usize, total_weight: f64) -> f64 {
        let drift = self.values[column] / total_weight;
        (self.squares[column] / total_weight - drift * drift).max(0.0)
    }
}

/// Takes sums about the `origin`, and again about a better one if a mean lies so far from it that
/// its variance cancelled. Returns the last sums, with whatever else their pass found.
pub(super) fn settle<T>(
    origin: &mut [f64],
    total_weight: f64,
    pass: impl Fn(&[f64]) -> Result<(Sums, T)>,
) -> Result<(Sums, T)> {
    /// A squared drift of this many variances costs the variance two digits.
    const FAR: f64 = 64.0;
    /// The first move finds the mean to rounding, and the second to the last bit.
    const MOST_MOVES: usize = 2;
    for _ in 0..MOST_MOVES {
        let (sums, found) = pass(origin)?;
        let mut has_moved = false;
        for (j, (origin, drift)) in origin.iter_mut().zip(sums.drift(total_weight)).enumerate() {
            if drift * drift > FAR * sums.variance(j, total_weight) && *origin + drift != *origin {
                *origin += drift;
                has_moved = true;
            }
        }
        if !has_moved {
            return Ok((sums, found));
        }
    }
    pass(origin)
}

/// Below this, a sum of squares may have lost its digits to underflow.
const TINY_SQUARES: f64 = 1e-250;
/// Beside a larger mean, a deviation too small to square is below the mean's last bit.
const TINY_MEAN: f64 = 1e-100;

/// Requires that columns whose squares vanished are constant, and not merely very small.
pub(super) fn check_underflow(
    x: Features<'_>,
    weights: Option<&[f64]>,
    means: &[f64],
    squares: &[f64],
) -> Result<()> {
    /// The rows that stay in cache while each suspect column is read down.
    const BAND: usize = 128;
    let is_suspect = |j: usize| squares[j] < TINY_SQUARES && means[j].abs() < TINY_MEAN;
    let differs = |row: usize, j: usize, value: f64| {
        value != means[j] && weights.is_none_or(|weights| weights[row] > 0.0)
    };
    let suspects = Vec::from_iter((0..x.n_columns()).filter(|&j| is_suspect(j)));
    if suspects.is_empty() {
        return Ok(());
    }
    let mut lost = None;
    match x.storage() {
        Storage::Dense(dense) => with_dense!(dense, |matrix| {
            lost = parallel::blocks(0..x.n_rows(), BAND).find_map(|rows| {
                let varies =
                    |&j: &usize| rows.clone().any(|i| differs(i, j, matrix[(i, j)].to_f64()));
                suspects.iter().copied().find(varies)
            });
        }),
        Storage::Sparse(sparse) if sparse.axis() == Axis::Columns => {
            for &j in &suspects {
                sparse.for_each_in(j, |row, value| {
                    lost = lost.or(differs(row, j, value).then_some(j))
                });
            }
        }
        Storage::Sparse(_) => x.for_each_stored(|row, j, value| {
            if is_suspect(j) && differs(row, j, value) {
                lost = Some(j);
            }
        }),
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
