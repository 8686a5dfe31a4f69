//! Kernel values, a tile at a time.
//!
//! A [`Space`] is a kernel with its coordinates. Points are prepared as [`Rows`], some of them are
//! packed as [`Columns`], and [`Columns::fill`] gives the values between the two.

mod columns;
mod rows;

use statlearn_compute::slices::all_finite;
use statlearn_compute::{Frame, parallel, try_huge_mat};
use statlearn_core::faer::Mat;
use statlearn_core::{Features, Result, Storage};

use crate::kernel::{Form, Kernel};

pub(crate) use columns::Columns;
pub(crate) use rows::{Rows, dense_rows};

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
        let mut gram = try_huge_mat("the Gram matrix", a.n_rows(), b.n_rows())?;
        let (down, across) = (Rows::<f64>::all(self, a)?, Rows::<f64>::all(self, b)?);
        let columns = Columns::new(self, &down, &(0..a.n_rows()).collect::<Vec<_>>())?;
        let are_finite = parallel::map_columns(&mut gram, columns.task_rows(), |start, lines| {
            let points: Vec<usize> = (start..start + lines.len()).collect();
            columns.for_each_tile(self, &across, &points, |first, span, tile, stride| {
                for (line, values) in lines[first..].iter_mut().zip(tile.chunks(stride)) {
                    line[span.clone()].copy_from_slice(&values[..span.len()]);
                }
            });
            lines.iter().all(|line| all_finite(line))
        });
        if are_finite.contains(&false) { Err(self.overflow()) } else { Ok(gram) }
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
