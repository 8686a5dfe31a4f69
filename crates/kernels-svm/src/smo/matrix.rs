//! The kernel matrix of the training rows, which is never held whole unless it is small.

use statlearn_compute::simd::Element;
use statlearn_compute::slices::dot_in;
use statlearn_compute::{dispatch, parallel};
use statlearn_core::{Features, Monitor, Result};

use crate::kernel::Form;
use crate::space::{Columns, Rows, Space};

pub(crate) struct KernelMatrix<'a> {
    pub space: &'a Space,
    exact: Rows<'a, f64>,
    /// A single-precision copy, and the most by which its values can be off.
    rough: Option<(Rows<'a, f32>, f64)>,
}

/// From this many rows on, single precision repays its copy.
const ROUGH_ROWS: usize = 2000;

impl<'a> KernelMatrix<'a> {
    /// For tidy rows.
    pub fn new(space: &'a Space, x: Features<'a>) -> Result<Self> {
        let exact = Rows::all(space, x)?;
        let error = rough_error(space, exact.norms.iter().copied().fold(0.0, f64::max));
        let is_worthwhile = x.n_rows() >= ROUGH_ROWS && error < 1e-3;
        let rough = is_worthwhile.then(|| Rows::all(space, x)).transpose()?;
        Ok(Self { space, exact, rough: rough.map(|rows| (rows, error)) })
    }

    pub fn given(space: &'a Space, values: Features<'a>) -> Self {
        Self { space, exact: Rows::given(values), rough: None }
    }

    /// The most by which a rough value can be off, if there are any.
    pub fn rough_error(&self) -> Option<f64> {
        self.rough.as_ref().map(|rough| rough.1)
    }

    /// The multiply-adds in one value.
    pub fn value_cost(&self) -> usize {
        self.exact.value_cost(self.space)
    }

    /// The padded length of a line of [`square`](Self::square).
    pub fn stride(n_points: usize) -> usize {
        n_points.next_multiple_of(32)
    }

    /// Writes the values among some points, with zeros as padding.
    pub fn square(
        &self,
        points: &[usize],
        square: &mut [f64],
        heartbeat: Heartbeat<'_>,
    ) -> Result<()> {
        let columns = Columns::new(self.space, &self.exact, points)?;
        let (stride, block) = (columns.stride(), columns.task_rows());
        let tasks = square.chunks_mut(block * stride).zip(points.chunks(block));
        let outcomes = parallel::map(tasks, |(lines, own)| {
            heartbeat.poll()?;
            columns.fill(self.space, &self.exact, own, 0..points.len(), lines, stride);
            lines.chunks_mut(stride).for_each(|line| line[points.len()..].fill(0.0));
            let size = dispatch!(|simd| dot_in(simd, lines, lines));
            if size.is_finite() { Ok(()) } else { Err(self.space.overflow()) }
        });
        outcomes.into_iter().collect()
    }

    /// Σⱼ K(i, sources[j])·factors[j] for each i of `points`; in single precision, if `is_rough`.
    pub fn multiply(
        &self,
        points: &[usize],
        sources: &[usize],
        factors: &[f64],
        is_rough: bool,
        heartbeat: Heartbeat<'_>,
    ) -> Result<Vec<f64>> {
        match &self.rough {
            Some((rows, _)) if is_rough => {
                multiply(self.space, rows, points, sources, factors, heartbeat)
            }
            _ => multiply(self.space, &self.exact, points, sources, factors, heartbeat),
        }
    }
}

/// A bound on the error of a dense RBF kernel's value in single precision, and of its part in a
/// tile's sum; infinite for other kernels.
fn rough_error(space: &Space, largest_norm: f64) -> f64 {
    if space.kernel.form != Form::Rbf || space.frame.is_none() {
        return f64::INFINITY;
    }
    f64::from(f32::EPSILON) * ((2 * space.n_features + 8) as f64 * largest_norm + 40.0)
}

fn multiply<T: Element>(
    space: &Space,
    rows: &Rows<'_, T>,
    points: &[usize],
    sources: &[usize],
    factors: &[f64],
    heartbeat: Heartbeat<'_>,
) -> Result<Vec<f64>> {
    let mut sums = vec![0.0; points.len()];
    if sources.is_empty() || points.is_empty() {
        return Ok(sums);
    }
    let columns = Columns::new(space, rows, sources)?;
    // The factors are brought into the range of single precision.
    let largest =
        factors.iter().fold(f64::MIN_POSITIVE, |largest, factor| factor.abs().max(largest));
    let unit = if size_of::<T>() == 4 { largest } else { 1.0 };
    let factors: Vec<T> = factors.iter().map(|factor| T::from_f64(factor / unit)).collect();
    let block = columns.task_rows();
    let outcomes =
        parallel::map(sums.chunks_mut(block).zip(points.chunks(block)), |(sums, points)| {
            heartbeat.poll()?;
            columns.for_each_tile(space, rows, points, |first, span, tile, stride| {
                dispatch!(|simd| for (sum, line) in
                    sums[first..].iter_mut().zip(tile.chunks(stride))
                {
                    *sum += unit * dot_in(simd, &factors[span.clone()], line).to_f64();
                });
            });
            if sums.iter().all(|sum| sum.is_finite()) { Ok(()) } else { Err(space.overflow()) }
        });
    outcomes.into_iter().collect::<Result<()>>().map(|()| sums)
}

/// The progress to repeat during a long computation, so that it can be cancelled.
#[derive(Clone, Copy)]
pub(crate) struct Heartbeat<'a> {
    pub monitor: Monitor<'a>,
    pub iterations: usize,
}

impl Heartbeat<'_> {
    pub fn poll(self) -> Result<()> {
        self.monitor.step("iteration", self.iterations, None)
    }
}
