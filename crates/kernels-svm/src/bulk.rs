//! The centre and spread of the rows that are not wild.
//!
//! One mistyped value can hold nearly all of a column's variance. A γ taken from that variance makes
//! all other rows look alike, and an origin taken from that mean costs them their digits.

use statlearn_compute::selection::quantile;
use statlearn_core::{Features, Result, Storage};
use statlearn_linalg_utils::ColumnSummary;

/// The share of the weight, nearest the mean, against which the other rows are judged.
const CORE: f64 = 0.9;
/// A row is wild beyond this many times the core's root mean square distance from its mean. One row in
/// a thousand at that distance doubles the variance.
const WILD_DISTANCE: f64 = 30.0;
/// A wild row can hide behind a far wilder one, which this many rounds uncover.
const MOST_ROUNDS: usize = 3;

/// The means and deviations of tidy rows, without any wild ones.
pub(crate) fn summary(x: Features<'_>, weights: Option<&[f64]>) -> Result<ColumnSummary> {
    let mut summary = ColumnSummary::new(x, weights)?;
    let mut weights = weights.map_or_else(|| vec![1.0; x.n_rows()], <[f64]>::to_vec);
    for _ in 0..MOST_ROUNDS {
        let Some(tame) = without_wild(x, &weights, &summary) else { break };
        summary = ColumnSummary::new(x, Some(&tame))?;
        weights = tame;
    }
    Ok(summary)
}

/// The weights with 0 for each wild row, if there are any.
fn without_wild(x: Features<'_>, weights: &[f64], all: &ColumnSummary) -> Option<Vec<f64>> {
    let within = |squares: &[f64], limit: f64| -> Vec<f64> {
        let keep = |(&square, &weight): (&f64, &f64)| if square <= limit { weight } else { 0.0 };
        squares.iter().zip(weights).map(keep).collect()
    };
    let squares = squared_distances(x, &all.means);
    let core_weights = within(&squares, quantile(&squares, Some(weights), CORE)?);
    let in_core = squares.iter().zip(&core_weights).filter(|(_, weight)| **weight > 0.0);
    let core_part: f64 = in_core.map(|(square, weight)| square * (weight / all.total_weight)).sum();
    if core_part >= total_variance(all) / 2.0 {
        return None;
    }
    let core = ColumnSummary::new(x, Some(&core_weights)).ok()?;
    let limit = WILD_DISTANCE.powi(2) * total_variance(&core);
    let tame = within(&squared_distances(x, &core.means), limit);
    (limit > 0.0 && tame != weights).then_some(tame)
}

fn total_variance(summary: &ColumnSummary) -> f64 {
    summary.deviations.iter().map(|deviation| deviation * deviation).sum()
}

fn squared_distances(x: Features<'_>, center: &[f64]) -> Vec<f64> {
    let mut squares = vec![0.0; x.n_rows()];
    match x.storage() {
        Storage::Dense(_) => {
            x.for_each_stored(|row, column, value| squares[row] += (value - center[column]).powi(2))
        }
        Storage::Sparse(_) => {
            squares.fill(center.iter().map(|mean| mean * mean).sum());
            x.for_each_stored(|row, column, value| {
                squares[row] += value * (value - 2.0 * center[column])
            });
        }
    }
    // An overflow can leave NaN, which is far.
    squares.into_iter().map(|square| square.min(f64::MAX)).collect()
}

/// Names the value that is most likely to have kept a fit from converging.
pub(crate) fn largest_value(x: Features<'_>) -> String {
    let mut largest = (0, 0, 0.0_f64);
    x.for_each_stored(|row, column, value| {
        if value.abs() > largest.2.abs() {
            largest = (row, column, value);
        }
    });
    let (row, column, value) = largest;
    format!("x reaches {value:.1e} in column {column}, at row {row}")
}
