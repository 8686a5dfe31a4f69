//! Residuals and gradients in twice the working precision (Ogita, Rump and Oishi, 2005).

use std::ops::Range;

use statlearn_compute::simd::{Aligned, SCALAR, Scalar, Simd, Vector};
use statlearn_compute::{ByRows, Frame, dispatch, parallel};
use statlearn_core::{Features, Result, Storage};
use statlearn_linalg_utils::Rows;

/// A whole number of vectors of any width.
const TILE_ROWS: usize = 64;
/// What one entry costs in twice the precision, in multiply-adds.
const ENTRY_WORK: usize = 16;
/// Each task has sums of its own for every column, so there are at most this many.
const MOST_TASKS: usize = 64;

/// An unevaluated sum of two vectors.
#[derive(Clone, Copy)]
struct Twofold<S: Simd> {
    high: Vector<S, f64>,
    low: Vector<S, f64>,
}

type Number = Twofold<Scalar>;

impl<S: Simd> Twofold<S> {
    #[inline(always)]
    fn from(high: Vector<S, f64>) -> Self {
        Self { high, low: high.constant(0.0) }
    }

    /// Knuth's TwoSum.
    #[inline(always)]
    fn plus(self, other: Self) -> Self {
        let high = self.high + other.high;
        let taken = high - self.high;
        let lost = (self.high - (high - taken)) + (other.high - taken);
        Self { high, low: self.low + (other.low + lost) }
    }

    /// TwoProduct, by a fused multiply-add.
    #[inline(always)]
    fn times(self, factor: Vector<S, f64>) -> Self {
        let high = self.high * factor;
        Self { high, low: self.low.mul_add(factor, self.high.fused_mul_add(factor, -high)) }
    }

    /// The same sum with a low part that is below the high part's last bit.
    #[inline(always)]
    fn normalised(self) -> Self {
        Self::from(self.high).plus(Self::from(self.low))
    }

    #[inline(always)]
    fn total(self) -> Number {
        let mut total = number(0.0);
        for (&high, &low) in self.high.lanes().iter().zip(self.low.lanes()) {
            total = total.plus(Twofold { high: scalar(high), low: scalar(low) });
        }
        total
    }
}

#[inline(always)]
fn scalar(value: f64) -> Vector<Scalar, f64> {
    Vector::splat(SCALAR, value)
}

#[inline(always)]
fn number(value: f64) -> Number {
    Twofold::from(scalar(value))
}

fn rounded(number: Number) -> f64 {
    (number.high + number.low).sum()
}

struct Fit<'a> {
    rows: Rows<'a>,
    y: &'a [f64],
    slopes: &'a [f64],
    intercept: f64,
}

/// The residuals of some rows, and Σ wᵢrᵢ·(xᵢ, 1) over them.
type Sums = (Vec<f64>, Vec<Number>);

#[derive(Clone, Copy, PartialEq)]
enum Wanted {
    Gradient,
    Residuals,
}

impl Fit<'_> {
    fn sums(rows: Rows<'_>, slopes: &[f64], intercept: f64, wanted: Wanted) -> Result<Sums> {
        let (n, p) = rows.x.shape();
        let by_rows = ByRows::new(rows.x)?;
        let y = rows.y.expect("least squares has targets");
        let fit = Fit { rows: Rows { x: by_rows.view(), ..rows }, y, slopes, intercept };
        let sum_block = |block: Range<usize>| {
            let (residuals, gradient) = dispatch!(|simd| fit.sum_block(simd, block));
            (if wanted == Wanted::Residuals { residuals } else { Vec::new() }, gradient)
        };
        let task =
            parallel::block_length(ENTRY_WORK * p).max(n / MOST_TASKS).next_multiple_of(TILE_ROWS);
        Ok(parallel::reduce(n, task, sum_block, |(mut residuals, left), (more, right)| {
            residuals.extend(more);
            (residuals, left.into_iter().zip(right).map(|(a, b)| a.plus(b)).collect())
        }))
    }

    /// Gives each vector of residuals its entries: a tile's columns, or one sparse row.
    #[inline(always)]
    fn sum_block<S: Simd>(&self, simd: S, block: Range<usize>) -> Sums {
        let x = self.rows.x;
        let p = self.slopes.len();
        let mut residuals = vec![0.0; block.len()];
        if let Storage::Sparse(sparse) = x.storage() {
            let mut gradient = vec![number(0.0); p + 1];
            let mut entries = Vec::new();
            for (row, residual) in block.zip(residuals.chunks_mut(1)) {
                entries.clear();
                sparse.for_each_in(row, |j, value| entries.push((j, scalar(value))));
                self.add_vector(SCALAR, row, &entries, residual, &mut gradient);
            }
            return (residuals, gradient);
        }
        let frame = Frame::identity(p);
        let mut tile = Aligned::<f64>::zeros(TILE_ROWS * p);
        let mut gradient = vec![Twofold::from(Vector::zero(simd)); p + 1];
        let mut entries: Vec<_> = (0..p).map(|j| (j, gradient[0].high)).collect();
        for (rows, residuals) in
            parallel::blocks(block, TILE_ROWS).zip(residuals.chunks_mut(TILE_ROWS))
        {
            frame.pack_columns(x, rows.clone(), &mut tile, TILE_ROWS);
            for (index, residuals) in residuals.chunks_mut(Vector::<S, f64>::LANES).enumerate() {
                let lane = index * Vector::<S, f64>::LANES;
                for (j, values) in &mut entries {
                    *values = Vector::load(simd, &tile[*j * TILE_ROWS + lane..]);
                }
                self.add_vector(simd, rows.start + lane, &entries, residuals, &mut gradient);
            }
        }
        (residuals, gradient.into_iter().map(Twofold::total).collect())
    }

    #[inline(always)]
    fn add_vector<S: Simd>(
        &self,
        simd: S,
        first: usize,
        entries: &[(usize, Vector<S, f64>)],
        residuals: &mut [f64],
        gradient: &mut [Twofold<S>],
    ) {
        let rows = first..first + residuals.len();
        let y = Vector::load_partial(simd, &self.y[rows.clone()]);
        let mut residual = Twofold::from(y).plus(Twofold::from(y.constant(-self.intercept)));
        for &(j, values) in entries {
            residual = residual.plus(Twofold::from(values).times(y.constant(-self.slopes[j])));
        }
        residual = residual.normalised();
        residual.high.store_partial(residuals);
        // Lanes past the last row get weight 0.
        let weights = self.rows.weights.map_or(&[1.0; 16][..rows.len()], |weights| &weights[rows]);
        let weighted = residual.times(Vector::load_partial(simd, weights));
        for &(j, values) in entries {
            gradient[j] = gradient[j].plus(weighted.times(values));
        }
        gradient[self.slopes.len()] = gradient[self.slopes.len()].plus(weighted);
    }
}

/// Σ wᵢrᵢxᵢ and then Σ wᵢrᵢ, each as a high part and a low one. They cancel near the solution.
#[cfg_attr(feature = "stream", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct GradientSums(Vec<[f64; 2]>);

fn parts(number: Number) -> [f64; 2] {
    [number.high.sum(), number.low.sum()]
}

fn of_parts([high, low]: [f64; 2]) -> Number {
    Twofold { high: scalar(high), low: scalar(low) }
}

impl GradientSums {
    pub(super) fn new(rows: Rows<'_>, slopes: &[f64], intercept: f64) -> Result<Self> {
        let sums = Fit::sums(rows, slopes, intercept, Wanted::Gradient)?.1;
        Ok(Self(sums.into_iter().map(parts).collect()))
    }

    /// Σ wᵢrᵢ(xᵢ − center), and Σ wᵢrᵢ.
    pub(super) fn centered(&self, center: &[f64]) -> (Vec<f64>, f64) {
        let total = of_parts(self.0[center.len()]).normalised();
        let centered = |(&sum, &center): (&[f64; 2], &f64)| {
            rounded(of_parts(sum).plus(total.times(scalar(-center))))
        };
        (self.0.iter().zip(center).map(centered).collect(), rounded(total))
    }
}

#[cfg(feature = "stream")]
impl statlearn_core::stream::Merge for GradientSums {
    fn merge(&mut self, later: Self) -> Result<()> {
        for (sum, later) in self.0.iter_mut().zip(later.0) {
            *sum = parts(of_parts(*sum).plus(of_parts(later)));
        }
        Ok(())
    }
}

/// y − intercept − X·slopes, each correct to its last digits however much the terms cancel.
pub(crate) fn exact_residuals(
    x: Features<'_>,
    y: &[f64],
    slopes: &[f64],
    intercept: f64,
) -> Result<Vec<f64>> {
    let rows = Rows { x, y: Some(y), weights: None, monitor: Default::default() };
    Ok(Fit::sums(rows, slopes, intercept, Wanted::Residuals)?.0)
}
