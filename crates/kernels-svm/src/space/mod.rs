//! Kernel values, a tile at a time.
//!
//! A [`Space`] is a kernel with its coordinates. Points are prepared as [`Rows`], some of them are
//! packed as [`Columns`], and [`Columns::fill`] gives the values between the two.

mod columns;
mod rows;

use statlearn_core::faer::Mat;
use statlearn_core::{Features, Result, Storage, try_mat, try_zeros};
use statlearn_linalg_utils::{Frame, parallel};

pub(crate) use columns::{Columns, TILE_ROWS};
pub(crate) use rows::Rows;

use crate::kernel::{Form, Kernel};

#[derive(Debug, Clone)]
pub(crate) struct Space {
    /// Its γ is set, if it has one.
    pub kernel: Kernel,
    pub n_features: usize,
    /// The coordinates of dense points; `None` if points stay sparse.
    pub frame: Option<Frame>,
    /// A radial kernel's γ goes into the coordinates, so that no square leaves the range of floats.
    scale: f64,
}

impl Space {
    pub fn new(kernel: Kernel, n_features: usize, origin: Option<Vec<f64>>) -> Self {
        let scale = match (&kernel.form, kernel.gamma) {
            (Form::Rbf, Some(gamma)) => std::f64::consts::SQRT_2 * gamma.sqrt(),
            (Form::Laplacian, Some(gamma)) => gamma,
            _ => 1.0,
        };
        let frame = origin.map(|shift| Frame { scale: vec![scale; shift.len()], shift });
        Self { kernel, n_features, frame, scale }
    }

    pub fn origin(&self) -> Option<&[f64]> {
        self.frame.as_ref().map(|frame| frame.shift.as_slice())
    }

    pub fn is_precomputed(&self) -> bool {
        self.kernel.form == Form::Precomputed
    }

    /// The kernel's values between two sets of tidy rows.
    pub fn gram(&self, a: Features<'_>, b: Features<'_>) -> Result<Mat<f64>> {
        let mut gram = try_mat("the Gram matrix", a.n_rows(), b.n_rows())?;
        let (down, across) = (Rows::<f64>::all(self, a)?, Rows::<f64>::all(self, b)?);
        let columns = Columns::new(self, &down, &(0..a.n_rows()).collect::<Vec<_>>())?;
        let mut lines: Vec<&mut [f64]> = gram
            .col_iter_mut()
            .filter_map(|line| Some(line.try_as_col_major_mut()?.as_slice_mut()))
            .collect();
        let block = columns.task_rows();
        parallel::for_each_chunk(&mut lines, block, |start, lines| {
            let points: Vec<usize> = (start..start + lines.len()).collect();
            columns.for_each_tile(self, &across, &points, |first, span, tile, stride| {
                for (line, values) in lines[first..].iter_mut().zip(tile.chunks(stride)) {
                    line[span.clone()].copy_from_slice(&values[..span.len()]);
                }
            });
        });
        Features::from(&gram).check_finite().map_err(|_| self.overflow())?;
        Ok(gram)
    }

    /// The error for kernel values that are not finite.
    pub fn overflow(&self) -> statlearn_core::Error {
        let message = match self.kernel.form {
            Form::Custom(_) => "the custom kernel gave NaN, or values so large that they overflow",
            _ => "the kernel's values overflow; standardise the columns, or lower gamma or c",
        };
        statlearn_core::Error::new(statlearn_core::ErrorKind::Numerical, message)
    }
}

/// Whether dense tiles serve these rows best. From a quarter full, they are several times faster
/// than sparse ones, in under three times the memory.
pub(crate) fn packs_densely(x: Features<'_>) -> bool {
    match x.storage() {
        Storage::Dense(_) => true,
        Storage::Sparse(sparse) => {
            sparse.n_stored() >= x.n_rows().saturating_mul(x.n_columns()) / 4
        }
    }
}

/// The weighted mean and variance of each column of tidy rows. A constant column's are exact.
pub(crate) fn column_moments(
    x: Features<'_>,
    weights: Option<&[f64]>,
) -> Result<(Vec<f64>, Vec<f64>)> {
    let (n_rows, n_columns) = x.shape();
    let total = weights.map_or(n_rows as f64, |weights| weights.iter().sum());
    let share = |row: usize| weights.map_or(1.0, |weights| weights[row]) / total;
    let zeros = || try_zeros::<f64>("the columns' moments", n_columns, 1);
    let (mut means, mut variances) = (zeros()?, zeros()?);
    if !packs_densely(x) {
        let mut stored_shares = zeros()?;
        x.for_each_stored(|row, column, value| means[column] += share(row) * value);
        x.for_each_stored(|row, column, value| {
            variances[column] += share(row) * (value - means[column]) * (value - means[column]);
            stored_shares[column] += share(row);
        });
        for ((variance, mean), stored) in variances.iter_mut().zip(&means).zip(stored_shares) {
            *variance += (1.0 - stored).max(0.0) * mean * mean;
        }
        return Ok((means, variances));
    }
    // The first pass is about one of the rows, and the second about the mean that it finds.
    let first = (0..n_rows).find(|&row| share(row) > 0.0).unwrap_or(0);
    Frame::identity(n_columns).pack_rows(x, first..first + 1, &mut means, n_columns);
    let mut tile = vec![0.0; TILE_ROWS.min(n_rows) * n_columns];
    for is_second in [false, true] {
        let frame = Frame::shifted(means.clone());
        let sums = if is_second { &mut variances } else { &mut means };
        let mut offsets = zeros()?;
        for rows in parallel::blocks(0..n_rows, TILE_ROWS) {
            frame.pack_rows(x, rows.clone(), &mut tile, n_columns);
            for (share, values) in rows.map(share).zip(tile.chunks_exact(n_columns)) {
                for (sum, &value) in offsets.iter_mut().zip(values) {
                    *sum += share * value * if is_second { value } else { 1.0 };
                }
            }
        }
        sums.iter_mut().zip(offsets).for_each(|(sum, offset)| *sum += offset);
    }
    Ok((means, variances))
}
