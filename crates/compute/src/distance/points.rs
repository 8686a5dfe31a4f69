//! Rows prepared for a metric.

use statlearn_core::faer::MatRef;
use statlearn_core::{Accepts, Data, Error, ErrorKind, Features, Metric, Result};

use super::{AbsoluteDifference, SquaredDifference, pair};
use crate::simd::{Simd, Vector};
use crate::{Frame, dispatch, try_huge_zeros};

/// A row-major `f64` copy of some rows, on which a [`Metric`] rises with a plain *sum*: of absolute
/// differences for Manhattan, and of squared differences for the others.
///
/// Cosine and correlation become half the squared distance between unit vectors, which stays
/// accurate for rows that are nearly parallel. Extreme values are rescaled, so no sum overflows.
#[derive(Debug, Clone)]
pub struct MetricPoints {
    values: Vec<f64>,
    n_features: usize,
    metric: Metric,
    unit: f64,
}

impl MetricPoints {
    /// Copies the dense, finite rows of `x`.
    pub fn new(x: Features<'_>, metric: Metric) -> Result<Self> {
        Accepts::dense("a distance").unsupervised(&Data::unlabeled(x))?;
        x.check_finite()?;
        let (n, p) = x.shape();
        let mut values = try_huge_zeros("a copy of x", n, p)?;
        Frame::identity(p).pack_rows(x, 0..n, &mut values, p);
        let mut unit = 1.0;
        if matches!(metric, Metric::Cosine | Metric::Correlation) {
            for (index, row) in values.chunks_exact_mut(p).enumerate() {
                normalize(row, metric)
                    .map_err(|error| error.within(format_args!("row {index}")))?;
            }
        } else {
            let largest = rescale(&mut values);
            unit = safe_unit(largest);
            if !(largest * 4.0 * p as f64 * (n as f64).sqrt()).is_finite() {
                return Err(x.non_finite_error());
            }
        }
        Ok(Self { values, n_features: p, metric, unit })
    }

    /// Other rows in the same units, so that their sums with these points mean the same. The sums
    /// of a row that is far larger than all of these may be infinite.
    pub fn alike(&self, x: Features<'_>) -> Result<Self> {
        let mut others = Self::new(x, self.metric)?;
        if others.unit != self.unit {
            others.values.iter_mut().for_each(|value| *value = *value * others.unit / self.unit);
        }
        Ok(Self { unit: self.unit, ..others })
    }

    /// The number of points.
    pub fn n_points(&self) -> usize {
        self.values.len() / self.n_features
    }

    /// The number of features.
    #[inline(always)]
    pub fn n_features(&self) -> usize {
        self.n_features
    }

    /// Whether sums are of absolute differences.
    #[inline(always)]
    pub fn is_manhattan(&self) -> bool {
        self.metric == Metric::Manhattan
    }

    /// The prepared rows.
    pub fn as_mat(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.values, self.n_points(), self.n_features)
    }

    /// One prepared row.
    #[inline(always)]
    pub fn row(&self, index: usize) -> &[f64] {
        &self.values[index * self.n_features..][..self.n_features]
    }

    /// One prepared row, to move it.
    #[inline(always)]
    pub fn row_mut(&mut self, index: usize) -> &mut [f64] {
        &mut self.values[index * self.n_features..][..self.n_features]
    }

    /// Keeps only the given rows, which must ascend.
    pub fn keep(&mut self, rows: &[usize]) {
        let p = self.n_features;
        for (to, &from) in rows.iter().enumerate() {
            self.values.copy_within(from * p..(from + 1) * p, to * p);
        }
        self.values.truncate(rows.len() * p);
    }

    /// The sum between two points.
    #[inline(always)]
    pub fn sum<S: Simd>(&self, simd: S, i: usize, j: usize) -> f64 {
        if self.is_manhattan() {
            pair(simd, AbsoluteDifference, self.row(i), self.row(j))
        } else {
            pair(simd, SquaredDifference, self.row(i), self.row(j))
        }
    }

    /// The distances that some sums stand for.
    #[inline(always)]
    pub fn distances_of<S: Simd>(&self, sums: Vector<S, f64>) -> Vector<S, f64> {
        match self.metric {
            Metric::Euclidean => sums.sqrt() * sums.constant(self.unit),
            Metric::Manhattan => sums * sums.constant(self.unit),
            _ => sums * sums.constant(0.5),
        }
    }

    /// The distance that a sum stands for.
    #[inline]
    pub fn distance_of(&self, sum: f64) -> f64 {
        self.distances_of(Vector::splat(crate::simd::SCALAR, sum)).sum()
    }
}

/// The largest absolute value, or 0 if there is none.
pub fn largest_magnitude(values: &[f64]) -> f64 {
    // Magnitudes are ordered as their bits are, and a maximum of integers vectorises.
    f64::from_bits(dispatch!(|_simd| values
        .iter()
        .fold(0, |most, value| value.abs().to_bits().max(most))))
}

/// A power of two in whose units the squares of values up to `largest` neither overflow nor vanish.
/// It is 1 unless they are extreme.
pub fn safe_unit(largest: f64) -> f64 {
    let is_extreme = largest > 1e120 || (largest > 0.0 && largest < 1e-100);
    if is_extreme { 2.0_f64.powi((largest.log2() as i32 - 400).max(-1000)) } else { 1.0 }
}

/// Divides values by their [`safe_unit`]. Returns their largest magnitude as it was.
fn rescale(values: &mut [f64]) -> f64 {
    let largest = largest_magnitude(values);
    let unit = safe_unit(largest);
    if unit != 1.0 {
        values.iter_mut().for_each(|value| *value /= unit);
    }
    largest
}

fn normalize(row: &mut [f64], metric: Metric) -> Result<()> {
    let undefined = |problem| Err(Error::new(ErrorKind::InvalidData, problem));
    rescale(row);
    if metric == Metric::Correlation {
        // The first entry goes first, so that a large common level cancels exactly.
        let first = row[0];
        let mean = row.iter().map(|value| value - first).sum::<f64>() / row.len() as f64;
        row.iter_mut().for_each(|value| *value = (*value - first) - mean);
    }
    match (row.iter().map(|value| value * value).sum::<f64>().sqrt(), metric) {
        (0.0, Metric::Cosine) => undefined("a row of zeros has no cosine distance; drop it"),
        (0.0, _) => undefined("a constant row has no correlation distance; drop it"),
        (norm, _) => {
            row.iter_mut().for_each(|value| *value /= norm);
            Ok(())
        }
    }
}

/// Cuts the condensed distances of `n` points into the entries after each point.
pub fn condensed_rows(mut values: &mut [f64], n: usize) -> Vec<&mut [f64]> {
    (0..n).rev().filter_map(|length| values.split_off_mut(..length)).collect()
}
