//! PCA of dense `f32` rows in their own precision, where the kept variances allow it.
//!
//! The workload `pca-f32` of `just compare` gains by it.

use std::ops::Range;

use statlearn_compute::distance::{Dot, Panels, scan_part_of_panel};
use statlearn_compute::slices::all_finite;
use statlearn_compute::{Frame, dispatch, parallel, try_huge_zeros};
use statlearn_core::faer::MatRef;
use statlearn_core::{ErrorKind, Features, Result};
use statlearn_linalg_utils::Rows;

use crate::problem::{Components, Problem, Wanted};
use crate::solvers::covariance;

/// Products in `f32` move an eigenvalue by about 1e-8 of the largest, so one of this share keeps five digits.
const LEAST_RATIO: f64 = 1e-3;
/// Sizes whose squares, and a tile's sums of them, are far inside the range of `f32`.
const SAFE_SIZES: Range<f64> = 1e-10..1e10;
/// With fewer columns, reading the rows takes longer than multiplying them.
const FEWEST_COLUMNS: usize = 32;
/// The roundings of many tiles average out.
const FEWEST_ROWS: usize = 2048;
/// With fewer components, over a third of a panel is empty.
const FEWEST_SCORES: usize = 40;
/// The rows that stay in cache beside a panel of axes.
const TILE_ROWS: usize = 48;

/// The covariance route. `None` if it does not apply, or a kept component would be inaccurate.
pub(super) fn solve(problem: &Problem, rows: Rows<'_>) -> Result<Option<Components>> {
    let (n, p) = rows.x.shape();
    let keeps_leading = match problem.wanted {
        Wanted::Count(count) => count <= p / 2,
        Wanted::Fraction(fraction) => fraction <= 1.0 - LEAST_RATIO,
        Wanted::All => false,
    };
    let is_large = n >= FEWEST_ROWS && p >= FEWEST_COLUMNS;
    if !(is_dense_single(rows.x) && rows.weights.is_none() && is_large && keeps_leading) {
        return Ok(None);
    }
    match attempt(problem, rows) {
        // Squares may have overflowed. Any other error comes again in double precision.
        Err(error) if error.kind() != ErrorKind::Cancelled => Ok(None),
        outcome => outcome,
    }
}

fn attempt(problem: &Problem, rows: Rows<'_>) -> Result<Option<Components>> {
    let moments = rows.single_precision_moments()?;
    let summary = moments.summary()?;
    // A deviation of 0 is no underflow if the mean is 0, which the moments check, or of a safe size.
    let is_safe = |(&mean, &deviation): (&f64, &f64)| {
        let size = if deviation == 0.0 { mean.abs() } else { deviation };
        size == 0.0 || SAFE_SIZES.contains(&size)
    };
    if !summary.means.iter().zip(&summary.deviations).all(is_safe) {
        return Ok(None);
    }
    let found = covariance::solve(problem, &moments, rows.monitor)?;
    Ok(found.filter(|found| are_close(&found.eigen.values)))
}

fn is_dense_single(x: Features<'_>) -> bool {
    x.is_f32() && !x.is_sparse()
}

fn are_close(variances: &[f64]) -> bool {
    variances[variances.len() - 1] >= LEAST_RATIO * variances[0]
}

/// Whether a model of these variances and column scales should score these rows by [`scores`].
pub(crate) fn suits_scores(x: Features<'_>, variances: &[f64], scales: &[f64]) -> bool {
    is_dense_single(x)
        && variances.len() >= FEWEST_SCORES
        && are_close(variances)
        && scales.iter().chain([&variances[0].sqrt()]).all(|size| SAFE_SIZES.contains(size))
}

/// (x − mean)·axes, one row after another; `None` unless it is finite. Each row's sums are the same in any batch.
pub(crate) fn scores(
    x: Features<'_>,
    mean: &[f64],
    axes: MatRef<'_, f64>,
) -> Result<Option<Vec<f32>>> {
    let (p, k) = axes.shape();
    let frame = Frame::shifted(mean.to_vec());
    let panels = Panels::<f32>::plain(axes.transpose().into())?;
    let mut scores: Vec<f32> = try_huge_zeros("the transformed rows", x.n_rows(), k)?;
    let task_rows = parallel::block_length(p * k).next_multiple_of(8 * TILE_ROWS);
    let are_finite =
        parallel::map(scores.chunks_mut(task_rows * k).enumerate(), |(task, scores)| {
            let mut tile = vec![0.0_f32; TILE_ROWS.min(scores.len() / k) * p];
            for (index, scores) in scores.chunks_mut(TILE_ROWS * k).enumerate() {
                let first = task * task_rows + index * TILE_ROWS;
                let n_rows = scores.len() / k;
                frame.pack_rows(x, first..first + n_rows, &mut tile, p);
                dispatch!(|simd| for panel in 0..panels.n_panels() {
                    scan_part_of_panel(
                        simd,
                        Dot,
                        panels.panel(panel),
                        k - panel * Panels::<f32>::WIDTH,
                        n_rows,
                        #[inline(always)]
                        |row| &tile[row * p..],
                        #[inline(always)]
                        |row, lane, sums| {
                            let start = k.min(panel * Panels::<f32>::WIDTH + lane);
                            sums.store_partial(&mut scores[row * k..][start..k]);
                        },
                    );
                });
            }
            all_finite(scores)
        });
    Ok((!are_finite.contains(&false)).then_some(scores))
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use statlearn_core::faer::Mat;
    use statlearn_core::{Monitor, random_stream};

    use super::*;
    use crate::Pca;

    const P: usize = 90;
    const K: usize = 43;
    const PROBLEM: Problem = Problem { wanted: Wanted::Count(K), center: true, standardize: false };

    fn drawn(scale: impl Fn(i32) -> f32) -> Mat<f32> {
        let mut random = random_stream(1, 0);
        Mat::from_fn(3001, P, |_, j| scale(j as i32) * random.random_range(5.0..6.0_f32))
    }

    fn solved(x: &Mat<f32>) -> Option<Components> {
        let rows = Rows { x: x.into(), y: None, weights: None, monitor: Monitor::default() };
        solve(&PROBLEM, rows).unwrap()
    }

    #[test]
    fn variances_and_scores_are_those_of_double_precision() -> Result<()> {
        let x = drawn(|j| 0.93_f32.powi(j));
        assert!(solved(&x).is_some());
        let wide = Features::from(&x).to_mat()?;
        let single = Pca::new(K).fit(&x)?;
        let double = Pca::new(K).fit(&wide)?;
        for (single, double) in single.variances().iter().zip(double.variances()) {
            assert!((single / double - 1.0).abs() < 1e-6);
        }
        assert!(suits_scores((&x).into(), double.variances(), &[1.0]));
        let scores = double.transform(&x)?.to_mat()?;
        assert!((&scores - double.transform(&wide)?.to_mat()?).norm_max() < 1e-6);
        assert_eq!(double.transform(x.subrows(3000, 1))?.to_mat()?, scores.subrows(3000, 1));
        Ok(())
    }

    #[test]
    fn it_gives_way_to_a_steep_spectrum_and_to_extreme_units() {
        assert!(solved(&drawn(|j| 0.8_f32.powi(j))).is_none());
        for unit in [1e-25, 1e25] {
            assert!(solved(&drawn(|j| if j == 0 { unit } else { 1.0 })).is_none());
        }
    }
}
