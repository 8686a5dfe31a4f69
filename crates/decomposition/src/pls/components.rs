//! The improved kernel algorithm of Dayal and MacGregor (1997). It gives the components of NIPALS, but
//! deflates only S = AᵀWY, and never the centered and scaled rows A.

use statlearn_compute::slices::{add_scaled, dot};
use statlearn_compute::{as_column, product};
use statlearn_core::faer::Mat;
use statlearn_core::{Data, Error, ErrorKind, Result};
use statlearn_linalg_utils::{ColumnSummary, SymmetricEigen};

use crate::projection::fix_signs;

/// A covariance below this share of its two deviations is the rounding of its deflation.
const COVARIANCE_ROUNDING: f64 = 16.0 * f64::EPSILON;
/// Scores that are below this share of the terms that they are sums of have cancelled to rounding.
const SCORE_ROUNDING: f64 = 1e-12;

/// X ≈ T·Pᵀ and Y ≈ T·Qᵀ, about their means, for the scores T = (X − mean)·R. Each matrix has a column for
/// each component.
#[derive(Clone, PartialEq)]
pub(super) struct Components {
    pub x_mean: Vec<f64>,
    pub y_mean: Vec<f64>,
    /// R, in the units of X.
    pub rotations: Mat<f64>,
    /// P, for the scaled columns.
    pub x_loadings: Mat<f64>,
    /// Q.
    pub y_loadings: Mat<f64>,
    /// The share of the variance of the scaled X, and of Y, that each component explains.
    pub x_ratios: Vec<f64>,
    pub y_ratios: Vec<f64>,
}

/// Once Y has no covariance with X left, the remaining components are 0.
pub(super) fn extract(
    data: Data<'_>,
    y: &Mat<f64>,
    k: usize,
    standardize: bool,
) -> Result<Components> {
    let x = data.x();
    let (n, p) = x.shape();
    let m = y.ncols();
    let of_x = ColumnSummary::new(x, data.sample_weights())?;
    let of_y = ColumnSummary::new(y.into(), data.sample_weights()).map_err(|_| {
        Error::new(ErrorKind::Numerical, "the variance of y overflows or underflows; rescale y")
    })?;
    // In these units the largest deviations are 1 and the weights sum to 1, so no product overflows.
    let largest = |deviations: &[f64]| deviations.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let x_unit = if standardize { 1.0 } else { largest(&of_x.deviations) };
    let y_unit = largest(&of_y.deviations);
    let multiplier = |&deviation: &f64| match deviation {
        0.0 => 0.0,
        _ if standardize => deviation.recip(),
        _ => x_unit.recip(),
    };
    let multipliers: Vec<f64> = of_x.deviations.iter().map(multiplier).collect();
    let x_spreads: Vec<f64> =
        of_x.deviations.iter().zip(&multipliers).map(|(a, b)| a * b).collect();
    let y_spreads: Vec<f64> = of_y.deviations.iter().map(|deviation| deviation / y_unit).collect();
    let share = |row: usize| data.sample_weights().map_or(1.0, |w| w[row]) / of_x.total_weight;
    let shares: Vec<f64> = (0..n).map(share).collect();
    let design = of_x.design(x, true)?.scaled(multipliers.clone());
    let weighted_y = Mat::from_fn(n, m, |i, c| {
        if y_spreads[c] > 0.0 { shares[i] * ((y[(i, c)] - of_y.means[c]) / y_unit) } else { 0.0 }
    });
    let mut s = design.transpose_times(weighted_y.as_ref())?;

    let mut rotations = Mat::zeros(p, k);
    let mut x_loadings = Mat::zeros(p, k);
    let mut y_loadings = Mat::zeros(m, k);
    let mut variances = vec![0.0; k];
    for a in 0..k {
        data.monitor().step("component", a, Some(k))?;
        let Some(mut r) = direction(&mut s, &x_spreads, &y_spreads)? else { break };
        // This makes the new scores orthogonal to the earlier ones. A second time removes its rounding.
        for earlier in (0..a).chain(0..a) {
            let overlap = dot(x_loadings.col_as_slice(earlier), &r);
            add_scaled(&mut r, -overlap, rotations.col_as_slice(earlier));
        }
        // One pass gives t = A·r, its variance, and AᵀWt.
        let sums = design.pass(as_column(&r), &|rows, scores| {
            let mut variance = 0.0;
            for (score, share) in scores.iter_mut().zip(&shares[rows]) {
                variance += share * *score * *score;
                *score *= share;
            }
            [variance, 0.0]
        })?;
        let variance = sums.values[0];
        let terms: f64 = r.iter().zip(&x_spreads).map(|(r, spread)| (r * spread).powi(2)).sum();
        if variance <= SCORE_ROUNDING.powi(2) * terms {
            break;
        }
        let covariances = sums.product.col_as_slice(0);
        for c in 0..m {
            y_loadings[(c, a)] = dot(s.col_as_slice(c), &r) / variance;
            add_scaled(s.col_as_slice_mut(c), -y_loadings[(c, a)], covariances);
        }
        add_scaled(x_loadings.col_as_slice_mut(a), variance.recip(), covariances);
        rotations.col_as_slice_mut(a).copy_from_slice(&r);
        variances[a] = variance;
    }

    let ratios = |loadings: &Mat<f64>, spreads: &[f64]| -> Vec<f64> {
        let total = dot(spreads, spreads).max(f64::MIN_POSITIVE);
        (0..k).map(|a| variances[a] * loadings.col(a).squared_norm_l2() / total).collect()
    };
    let components = Components {
        x_ratios: ratios(&x_loadings, &x_spreads),
        y_ratios: ratios(&y_loadings, &y_spreads),
        rotations: Mat::from_fn(p, k, |j, a| rotations[(j, a)] * (multipliers[j] * x_unit)),
        y_loadings: Mat::from_fn(m, k, |c, a| y_loadings[(c, a)] * y_unit / x_unit),
        x_loadings,
        x_mean: of_x.means,
        y_mean: of_y.means,
    };
    let is_finite = components.rotations.is_all_finite() && components.y_loadings.is_all_finite();
    if is_finite { Ok(components) } else { Err(x.non_finite_error()) }
}

/// The unit vector w whose scores covary most with Y: the first left singular vector of S. It first sets
/// the entries of S that are only rounding to 0, and is `None` if all are.
fn direction(s: &mut Mat<f64>, x_spreads: &[f64], y_spreads: &[f64]) -> Result<Option<Vec<f64>>> {
    for (c, y_spread) in y_spreads.iter().enumerate() {
        for (entry, x_spread) in s.col_as_slice_mut(c).iter_mut().zip(x_spreads) {
            if entry.abs() <= COVARIANCE_ROUNDING * x_spread * y_spread {
                *entry = 0.0;
            }
        }
    }
    let largest = s.norm_max();
    if !largest.is_normal() {
        return Ok(None);
    }
    let s = Mat::from_fn(s.nrows(), s.ncols(), |j, c| s[(j, c)] / largest);
    // The response that covaries most rises with the scores.
    let mut right =
        SymmetricEigen::leading(product(s.transpose(), s.as_ref()).as_ref(), 1)?.vectors;
    fix_signs(&mut right);
    let left = product(s.as_ref(), right.as_ref());
    let length = left.norm_l2();
    Ok(Some(left.col_as_slice(0).iter().map(|entry| entry / length).collect()))
}

impl Components {
    /// Keeps the first `k`.
    pub fn truncate(&mut self, k: usize) {
        for matrix in [&mut self.rotations, &mut self.x_loadings, &mut self.y_loadings] {
            matrix.truncate(matrix.nrows(), k);
        }
        self.x_ratios.truncate(k);
        self.y_ratios.truncate(k);
    }
}
