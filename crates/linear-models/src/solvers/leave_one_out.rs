//! Ridge regression's leave-one-out errors, from the fit to all rows.
//!
//! A row's left-out residual is its residual over 1 − its leverage. Where the fit without a penalty
//! passes through a row, as it does for the only member of a category, both would cancel. They are
//! then summed from what the penalty holds back of each axis. Any other row whose
//! leverage is all but 1, such as one with a wild value, is left out by fitting again.

use std::collections::BTreeSet;
use std::ops::Range;

use statlearn_compute::product;
use statlearn_core::Result;
use statlearn_core::faer::{Mat, MatRef};
use statlearn_linalg_utils::Rows;

use super::spectral::SpectralFit;

/// A difference that is a smaller share of its terms than this has under four digits left.
const CANCELLED: f64 = 1e-12;

/// Each refit costs as much as the whole path, so more rows than this are not refitted.
const MOST_REFITS: usize = 16;

/// Weighted sums of squares over the rows, at one penalty.
pub(crate) struct SquaredErrors {
    pub lambda: f64,
    pub residual: f64,
    /// Of the left-out residuals, but for the unresolved rows'.
    pub left_out: f64,
    /// Rows whose leverage is too close to 1; only the first few, if there are many.
    pub unresolved: Vec<usize>,
}

impl SquaredErrors {
    pub fn is_defined(&self) -> bool {
        self.unresolved.is_empty() && self.left_out.is_finite()
    }
}

/// What each axis adds to a row's fitted value for a score of 1, and to its leverage for a squared
/// score of 1: a column for each penalty.
struct Shrinkage {
    to_fit: Mat<f64>,
    to_leverage: Mat<f64>,
}

impl Shrinkage {
    /// `factor` takes a squared singular value and a penalty.
    fn new(fit: &SpectralFit<'_>, lambdas: &[f64], factor: impl Fn(f64, f64) -> f64) -> Self {
        let squares = &fit.spectrum.squares;
        let rank = squares.len();
        let count = lambdas.len();
        let to_leverage = Mat::from_fn(rank, count, |k, l| factor(squares[k], lambdas[l]));
        let to_fit = Mat::from_fn(rank, count, |k, l| to_leverage[(k, l)] * fit.projections[k]);
        Self { to_fit, to_leverage }
    }

    /// The fitted values and the leverages, less the intercept's part.
    fn apply(&self, scores: MatRef<'_, f64>, squared_scores: MatRef<'_, f64>) -> [Mat<f64>; 2] {
        [product(scores, self.to_fit.as_ref()), product(squared_scores, self.to_leverage.as_ref())]
    }
}

pub(crate) fn squared_errors(fit: &SpectralFit<'_>, lambdas: &[f64]) -> Result<Vec<SquaredErrors>> {
    let mut errors = by_leverages(fit, lambdas)?;
    let rows: BTreeSet<usize> = errors.iter().flat_map(|at| &at.unresolved).copied().collect();
    if rows.len() > MOST_REFITS || fit.weighted.summary.total_weight <= 1.0 {
        return Ok(errors);
    }
    for row in rows {
        for (at, residual) in errors.iter_mut().zip(by_refitting(fit, lambdas, row)?) {
            if let Some(position) = at.unresolved.iter().position(|&other| other == row) {
                at.unresolved.remove(position);
                at.left_out += fit.weight(row) * residual * residual;
            }
        }
    }
    Ok(errors)
}

/// One row's left-out residual at each penalty.
fn by_refitting(fit: &SpectralFit<'_>, lambdas: &[f64], row: usize) -> Result<Vec<f64>> {
    let mut weights: Vec<f64> = (0..fit.targets.len()).map(|row| fit.weight(row)).collect();
    weights[row] -= weights[row].min(1.0);
    let x = fit.weighted.design.features().without_offsets();
    let others =
        Rows { x, y: Some(&fit.targets), weights: Some(&weights), monitor: fit.weighted.monitor };
    let left_out = x.select(&[row])?;
    let models = SpectralFit::new(others, fit.has_intercept, 0.0)?.ridge(lambdas)?;
    models
        .iter()
        .map(|model| Ok(fit.targets[row] - model.predictors(left_out.view())?[0]))
        .collect()
}

fn by_leverages(fit: &SpectralFit<'_>, lambdas: &[f64]) -> Result<Vec<SquaredErrors>> {
    let unpenalised = Shrinkage::new(fit, &[0.0], |d, _| d.recip());
    let penalised = Shrinkage::new(fit, lambdas, |d, lambda| (d + lambda).recip());
    let held_back = Shrinkage::new(fit, lambdas, |d, lambda| -lambda / d / (d + lambda));
    let total_weight = fit.weighted.summary.total_weight;
    let of_intercept = f64::from(fit.has_intercept) / total_weight;
    let target_size = fit.targets.iter().fold(0.0, |size: f64, target| size.max(target.abs()));
    let interpolates = fit.interpolates();
    // What the scores' rounding puts into a held-back residual, as a share of y, decides the least
    // 1 − leverage that it can be divided by.
    let least_divisor = |l: usize| {
        let term = |(k, d): (usize, &f64)| d.sqrt() * held_back.to_fit[(k, l)].abs();
        let size: f64 = fit.spectrum.squares.iter().enumerate().map(term).sum();
        CANCELLED * size / target_size.max(f64::MIN_POSITIVE) / total_weight
    };
    let least_divisors: Vec<f64> = (0..lambdas.len()).map(least_divisor).collect();

    let sum_band = |rows: Range<usize>, scores: MatRef<'_, f64>| {
        let squared = Mat::from_fn(rows.len(), scores.ncols(), |i, k| scores[(i, k)].powi(2));
        let [fitted, leverages] = unpenalised.apply(scores, squared.as_ref());
        let passes_through = |(i, row): (usize, usize)| {
            let leverage = fit.weight(row) * (of_intercept + leverages[(i, 0)]);
            let residual = fit.targets[row] - fitted[(i, 0)];
            interpolates
                || ((1.0 - leverage).abs() <= CANCELLED
                    && residual.abs() <= CANCELLED * target_size)
        };
        let is_exact: Vec<bool> = rows.clone().enumerate().map(passes_through).collect();
        let [of_ordinary, of_exact] =
            [(false, &penalised), (true, &held_back)].map(|(kind, shrinkage)| {
                is_exact.contains(&kind).then(|| shrinkage.apply(scores, squared.as_ref()))
            });
        let mut sums = Vec::from_iter(lambdas.iter().map(|&lambda| SquaredErrors {
            lambda,
            residual: 0.0,
            left_out: 0.0,
            unresolved: Vec::new(),
        }));
        for (i, row) in rows.enumerate().filter(|&(_, row)| fit.weight(row) > 0.0) {
            let weight = fit.weight(row);
            let removed = weight.min(1.0);
            let (parts, target, complement) = if is_exact[i] {
                (&of_exact, 0.0, 1.0 - removed / weight)
            } else {
                (&of_ordinary, fit.targets[row], 1.0 - removed * of_intercept)
            };
            let [fitted, leverages] =
                parts.as_ref().expect("each kind of row in the band has its parts");
            for (l, sum) in sums.iter_mut().enumerate() {
                let residual = target - fitted[(i, l)];
                let one_less_leverage = complement - removed * leverages[(i, l)];
                sum.residual += weight * residual * residual;
                let least = if is_exact[i] { least_divisors[l] } else { CANCELLED * complement };
                if one_less_leverage > least {
                    sum.left_out += weight * (residual / one_less_leverage).powi(2);
                } else if sum.unresolved.len() <= MOST_REFITS {
                    sum.unresolved.push(row);
                }
            }
        }
        sums
    };
    fit.reduce_scores(sum_band, |mut sums, later| {
        for (sum, later) in sums.iter_mut().zip(later) {
            sum.residual += later.residual;
            sum.left_out += later.left_out;
            sum.unresolved.extend(later.unresolved);
        }
        sums
    })
}
