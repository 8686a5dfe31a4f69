//! The coordinates in which k-means looks for a start.
//!
//! Each choice hides some clusters, so the starts take them in turn. None depends on the units.

use std::sync::OnceLock;

use statlearn_compute::slices::dot;
use statlearn_compute::{Frame, parallel, product, set_product, try_huge_zeros};
use statlearn_core::faer::{Mat, MatMut, MatRef, Scale};
use statlearn_core::{Error, Result};
use statlearn_linalg_utils::SymmetricEigen;

use crate::mixture::columns::{ColumnScales, SAMPLE_SIZE, sample_rows};
use crate::mixture::component::Invariance;
use crate::mixture::samples::Rows;

/// Whatever lies farther out than this is as good as infinitely far.
const FARTHEST: f64 = 1e100;
/// Whitening drops directions with less than this share of the largest variance, which hold only
/// the rounding of dependent columns.
const LEAST_VARIANCE: f64 = 1e-10;
/// All pairs of this many rows cost about as much as a few iterations of EM.
const MOST_PAIRED: usize = 256;
/// β·√p. Squared distances between whitened rows vary by about √p, so only the nearest pairs have
/// weight. With 1 or 2 in its place, parallel clusters in the plane are often missed.
const DECAY: f64 = 3.0;
/// Rows are rotated this many at a time, so that no second copy of x is needed.
const BLOCK: usize = 256;
/// Scaling a value costs about this many multiply-adds.
const SCALING_WORK: usize = 8;
/// With fewer rows than this for each column, a sample's covariance is far from the true one.
const ROWS_PER_COLUMN: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Scaling {
    /// The columns as they are.
    None,
    /// Each column over its [extent](ColumnScales::extent), which favours columns with wide gaps.
    Extent,
    /// Each column over its range (Milligan and Cooper, 1988), which keeps rare values small.
    Range,
    /// Each column over its standard deviation.
    Deviation,
    /// Uncorrelated columns of variance 1, which shows clusters that differ in shape and not in size.
    Whitened,
    /// Whitened, and then stretched in the directions in which neighbouring rows differ least, which
    /// shows long clusters that lie side by side.
    Local,
}

impl Scaling {
    /// The scaling of one start.
    pub fn of_start(start: usize, invariance: Invariance) -> Self {
        use Scaling::{Deviation, Extent, Local, Range, Whitened};
        let turns: &[Self] = match invariance {
            Invariance::Linear => {
                &[Range, Extent, Deviation, Local, Whitened, Range, Local, Whitened, Extent, Local]
            }
            Invariance::Units => &[Range, Deviation, Extent],
            Invariance::None => &[Self::None, Range, Self::None, Extent],
        };
        turns[start % turns.len()]
    }
}

/// Rows, with what it takes to scale them.
pub(super) struct Scaler<'a> {
    rows: Rows<'a>,
    weights: Option<&'a [f64]>,
    pub columns: Vec<ColumnScales>,
    /// Made for the first start that needs one.
    maps: OnceLock<Result<Maps>>,
}

/// The linear maps of standardised rows for [`Scaling::Whitened`] and [`Scaling::Local`].
struct Maps {
    whitening: Mat<f64>,
    local: Mat<f64>,
}

impl<'a> Scaler<'a> {
    pub fn new(rows: Rows<'a>, weights: Option<&'a [f64]>) -> Self {
        let columns = ColumnScales::of_each(rows, weights);
        Self { rows, weights, columns, maps: OnceLock::new() }
    }

    /// `frame` divides each column by its deviation.
    fn maps(&self, frame: &Frame) -> Result<&Maps> {
        let make = || {
            let sample = Winsorized::new(self.rows, self.weights, &self.columns, frame);
            let whitening = sample.whitening()?;
            let local = sample.local_metric(&whitening)?;
            Ok(Maps { whitening, local })
        };
        parallel::cached(&self.maps, make).as_ref().map_err(Error::clone)
    }

    /// A row-major copy of the rows in these coordinates.
    pub fn apply(&self, scaling: Scaling) -> Result<Vec<f64>> {
        let rows = self.rows;
        let columns = &self.columns;
        let n = rows.len();
        let p = rows.n_features();
        let widest = columns.iter().map(|column| column.high - column.low).fold(0.0, f64::max);
        let unit = |column: &ColumnScales| match scaling {
            Scaling::None => widest,
            Scaling::Extent => column.extent,
            Scaling::Range => column.range(),
            Scaling::Deviation | Scaling::Whitened | Scaling::Local => column.deviation,
        };
        let factor = |column| {
            let factor = unit(column).recip();
            if factor.is_normal() { factor } else { 1.0 }
        };
        let frame = Frame {
            shift: columns.iter().map(|column| column.low).collect(),
            scale: columns.iter().map(factor).collect(),
        };
        let rotation = match scaling {
            Scaling::Whitened => Some(&self.maps(&frame)?.whitening),
            Scaling::Local => Some(&self.maps(&frame)?.local),
            Scaling::None | Scaling::Extent | Scaling::Range | Scaling::Deviation => None,
        };
        let mut scaled: Vec<f64> = try_huge_zeros("a scaled copy of x", n, p)?;
        let task_rows = parallel::block_length(SCALING_WORK * p).next_multiple_of(BLOCK);
        parallel::for_each_chunk(&mut scaled, task_rows * p, |start, values| {
            for (index, block) in values.chunks_mut(BLOCK * p).enumerate() {
                let first = start / p + index * BLOCK;
                let height = block.len() / p;
                frame.pack_rows(rows.as_mat().into(), first..first + height, block, p);
                block.iter_mut().for_each(|value| *value = value.clamp(-FARTHEST, FARTHEST));
                if let Some(rotation) = &rotation {
                    let before = block.to_vec();
                    set_product(
                        MatMut::from_column_major_slice_mut(block, p, height),
                        rotation.transpose(),
                        MatRef::from_column_major_slice(&before, p, height),
                    );
                }
            }
        });
        Ok(scaled)
    }
}

/// A sample of the scaled rows, with far values moved in, and each row's share of its weight.
struct Winsorized {
    rows: Mat<f64>,
    shares: Vec<f64>,
}

impl Winsorized {
    fn new(
        rows: Rows<'_>,
        weights: Option<&[f64]>,
        columns: &[ColumnScales],
        frame: &Frame,
    ) -> Self {
        let sample =
            sample_rows(rows.len(), weights, SAMPLE_SIZE.max(ROWS_PER_COLUMN * columns.len()));
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row]);
        let total: f64 = sample.iter().map(|&row| weight(row)).sum();
        let entry = |i: usize, j: usize| {
            let value = rows.at(sample[i])[j].clamp(columns[j].low, columns[j].high);
            ((value - frame.shift[j]) * frame.scale[j]).min(FARTHEST)
        };
        Self {
            rows: Mat::from_fn(sample.len(), columns.len(), entry),
            shares: sample.iter().map(|&row| weight(row) / total).collect(),
        }
    }

    /// A matrix W for which the rows times W have the identity for covariance.
    fn whitening(&self) -> Result<Mat<f64>> {
        let mut centered = self.rows.clone();
        for j in 0..centered.ncols() {
            let values = centered.col_as_slice_mut(j);
            let mean = dot(values, &self.shares);
            for (value, share) in values.iter_mut().zip(&self.shares) {
                *value = (*value - mean) * share.sqrt();
            }
        }
        inverse_power(&product(centered.transpose(), centered.as_ref()), 0.5)
    }

    /// Whitening, and then the inverse of Σ exp(−β‖zᵢ − zⱼ‖²)(zᵢ − zⱼ)(zᵢ − zⱼ)ᵀ. Near pairs mostly
    /// share a cluster, so that estimates the covariance within clusters (Caussinus and Ruiz, 1993).
    fn local_metric(&self, whitening: &Mat<f64>) -> Result<Mat<f64>> {
        let chosen = sample_rows(self.shares.len(), None, MOST_PAIRED);
        let m = chosen.len();
        let p = self.rows.ncols();
        let rows = Mat::from_fn(m, p, |i, j| self.rows[(chosen[i], j)]);
        let z = product(rows.as_ref(), whitening.as_ref());
        let inner = product(z.as_ref(), z.transpose());
        let decay = DECAY / (p as f64).sqrt();
        // The sum over pairs is ZᵀLZ, for the Laplacian L of the pairs' weights.
        let mut laplacian = Mat::zeros(m, m);
        for j in 0..m {
            for i in 0..j {
                let squared_distance = inner[(i, i)] + inner[(j, j)] - 2.0 * inner[(i, j)];
                let shares = self.shares[chosen[i]] * self.shares[chosen[j]];
                let weight = shares * (-decay * squared_distance.max(0.0)).exp();
                laplacian[(i, j)] = -weight;
                laplacian[(j, i)] = -weight;
                laplacian[(i, i)] += weight;
                laplacian[(j, j)] += weight;
            }
        }
        let mut scatter = product(z.transpose(), product(laplacian.as_ref(), z.as_ref()).as_ref());
        scatter *= Scale(scatter.norm_max().max(f64::MIN_POSITIVE).recip());
        Ok(product(whitening.as_ref(), inverse_power(&scatter, 1.0)?.as_ref()))
    }
}

/// VΛ^−power for the symmetric matrix VΛVᵀ, without its negligible directions.
fn inverse_power(matrix: &Mat<f64>, power: f64) -> Result<Mat<f64>> {
    let SymmetricEigen { values, vectors } = SymmetricEigen::new(matrix.as_ref())?;
    let least = LEAST_VARIANCE * values[0];
    let factor = |&value: &f64| if value > least { value.powf(-power) } else { 0.0 };
    let factors: Vec<f64> = values.iter().map(factor).collect();
    Ok(Mat::from_fn(values.len(), values.len(), |i, j| vectors[(i, j)] * factors[j]))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::SampleData;
    use crate::testing::{assert_close, uniform};

    #[test]
    fn whitened_rows_have_the_identity_for_covariance() {
        let n = BLOCK + 50;
        let values = uniform(1, n, 2);
        let x = Mat::from_fn(n, 2, |i, j| [1.0, 1e6][j] * (values[(i, 0)] + values[(i, j)]));
        let data = SampleData::from_rows(&x).unwrap();
        let scaled = Scaler::new(data.view(), None).apply(Scaling::Whitened).unwrap();
        let mean =
            |term: &dyn Fn(&[f64]) -> f64| scaled.chunks(2).map(term).sum::<f64>() / n as f64;
        let covariance =
            |a: usize, b: usize| mean(&|z| z[a] * z[b]) - mean(&|z| z[a]) * mean(&|z| z[b]);
        let found = [covariance(0, 0), covariance(0, 1), covariance(1, 1)];
        assert_close(&found, &[1.0, 0.0, 1.0], 1e-10);
    }
}
