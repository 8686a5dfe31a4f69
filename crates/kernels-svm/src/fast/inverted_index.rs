//! Sparse points, listed by feature. The workload `text-rbf` of `just compare` gains by it.

use statlearn_compute::dispatch;
use statlearn_core::{Axis, Compressed, Float, Result, try_zeros};

use super::sparse_points::SparsePoint;

/// A feature is also stored densely if one point in this many has it, as the commonest words are. SIMD
/// then takes all the points in less time than scattering takes those.
const MAX_POINTS_PER_HOLDER: usize = 8;
/// The dense features that are added in one sweep over the sums.
const TOGETHER: usize = 4;

#[derive(Clone)]
pub(super) struct InvertedIndex {
    /// For each feature, the points that have it.
    holders: Compressed,
    /// The common features, in ascending order, and each one's value at every point.
    common: Vec<u32>,
    common_values: Vec<f64>,
}

impl InvertedIndex {
    pub fn new(points: &Compressed) -> Result<Self> {
        let n_points = points.n_lines();
        let holders = Compressed::new(points, Axis::Columns)?;
        let n_holders = |feature: u32| holders.line(feature as usize).0.len();
        let features = 0..holders.n_lines() as u32;
        let common = Vec::from_iter(features.filter(|&j| is_common(n_holders(j), n_points)));
        let mut common_values = try_zeros("the common features", common.len(), n_points)?;
        for (place, &feature) in common.iter().enumerate() {
            let (points, values) = holders.line(feature as usize);
            for (&point, &value) in points.iter().zip(values) {
                common_values[place * n_points + point as usize] = value;
            }
        }
        Ok(Self { holders, common, common_values })
    }

    /// For each point b, Σ term(aⱼ, bⱼ) over the features that it shares with `a`. With bⱼ = 0, the term
    /// must be 0.
    pub fn sum_over_shared<T: Float>(
        &self,
        a: SparsePoint<'_>,
        sums: &mut [T],
        term: impl Fn(f64, f64) -> f64,
    ) {
        let n_points = sums.len();
        sums.fill(T::ZERO);
        let mut dense = Vec::new();
        for (&feature, &a) in a.0.iter().zip(a.1) {
            let (points, values) = self.holders.line(feature as usize);
            if is_common(points.len(), n_points) {
                let place = self.common.partition_point(|&other| other < feature);
                dense.push((a, &self.common_values[place * n_points..][..n_points]));
                continue;
            }
            for (&point, &b) in points.iter().zip(values) {
                sums[point as usize] += T::from_f64(term(a, b));
            }
        }
        let (runs, rest) = dense.as_chunks::<TOGETHER>();
        dispatch!(|_simd| {
            for &run in runs {
                add_dense(run, sums, &term);
            }
            for &one in rest {
                add_dense([one], sums, &term);
            }
        });
    }
}

fn is_common(n_holders: usize, n_points: usize) -> bool {
    n_holders * MAX_POINTS_PER_HOLDER > n_points
}

#[inline(always)]
fn add_dense<T: Float, const N: usize>(
    mut features: [(f64, &[f64]); N],
    sums: &mut [T],
    term: &impl Fn(f64, f64) -> f64,
) {
    for (_, values) in &mut features {
        *values = &values[..sums.len()];
    }
    for point in 0..sums.len() {
        let mut sum = sums[point].to_f64();
        for feature in 0..N {
            sum += term(features[feature].0, features[feature].1[point]);
        }
        sums[point] = T::from_f64(sum);
    }
}

#[cfg(test)]
mod tests {
    use statlearn_core::faer::Mat;

    use super::*;
    use crate::testing::assert_close;

    #[test]
    fn common_and_rare_features_add_up_to_the_inner_product() -> Result<()> {
        // Feature j is in one point of every j + 1.
        let x =
            Mat::from_fn(61, 30, |i, j| if i % (j + 1) == 0 { (i + j) as f64 + 1.0 } else { 0.0 });
        let points = Compressed::new(&x, Axis::Rows)?;
        let index = InvertedIndex::new(&points)?;
        assert!((TOGETHER + 1..30).contains(&index.common.len()));
        let mut sums = [0.0; 61];
        for a in 0..61 {
            index.sum_over_shared(points.line(a), &mut sums, |a, b| a * b);
            let expected = Vec::from_iter((0..61).map(|b| x.row(a) * x.row(b).transpose()));
            assert_close(&sums, &expected, 1e-9);
        }
        Ok(())
    }
}
