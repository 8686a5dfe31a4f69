//! The center and spread of the rows that are not wild.
//!
//! One mistyped value can hold nearly all of a column's variance. A γ taken from that variance makes
//! all other rows look alike, and an origin taken from that mean costs them their digits.

use statlearn_compute::selection::quantile;
use statlearn_core::{Features, Result, Storage};
use statlearn_linalg_utils::ColumnSummary;

/// The *core* is this fraction of the weight, nearest the mean. The other rows are judged against it.
const CORE: f64 = 0.9;
/// A row is wild beyond this many times the core's root mean square distance from its mean. One row in
/// a thousand at that distance doubles the variance.
const WILD_DISTANCE: f64 = 30.0;
/// A wild row can hide behind a far wilder one, which this many rounds uncover.
const MAX_ROUNDS: usize = 3;

/// The columns' means and deviations, for rows that have been through `ByRows`.
pub(crate) fn summary_without_wild_rows(
    x: Features<'_>,
    weights: Option<&[f64]>,
) -> Result<ColumnSummary> {
    let mut summary = ColumnSummary::new(x, weights)?;
    let mut weights = weights.map_or_else(|| vec![1.0; x.n_rows()], <[f64]>::to_vec);
    for _ in 0..MAX_ROUNDS {
        let Some(trimmed) = trim_wild_rows(x, &weights, &summary) else { break };
        summary = ColumnSummary::new(x, Some(&trimmed))?;
        weights = trimmed;
    }
    Ok(summary)
}

/// The weights with 0 for each wild row, if there are any.
fn trim_wild_rows(x: Features<'_>, weights: &[f64], all: &ColumnSummary) -> Option<Vec<f64>> {
    let weights_within = |squares: &[f64], limit: f64| -> Vec<f64> {
        let keep = |(&square, &weight): (&f64, &f64)| if square <= limit { weight } else { 0.0 };
        squares.iter().zip(weights).map(keep).collect()
    };
    let squares = squared_distances(x, &all.means);
    let core_weights = weights_within(&squares, quantile(&squares, Some(weights), CORE)?);
    let in_core = squares.iter().zip(&core_weights).filter(|(_, weight)| **weight > 0.0);
    let variance_from_core: f64 =
        in_core.map(|(square, weight)| square * (weight / all.total_weight)).sum();
    // Rows that hold under half of the variance do no harm, however far out they are.
    if variance_from_core >= total_variance(all) / 2.0 {
        return None;
    }
    let core = ColumnSummary::new(x, Some(&core_weights)).ok()?;
    let limit = WILD_DISTANCE.powi(2) * total_variance(&core);
    let trimmed = weights_within(&squared_distances(x, &core.means), limit);
    (limit > 0.0 && trimmed != weights).then_some(trimmed)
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
pub(crate) fn describe_largest_value(x: Features<'_>) -> String {
    let mut largest = 0.0_f64;
    let mut position = (0, 0);
    x.for_each_stored(|row, column, value| {
        if value.abs() > largest.abs() {
            largest = value;
            position = (row, column);
        }
    });
    let (row, column) = position;
    format!("x reaches {largest:.1e} in {}, at row {row}", x.column_names().mention(column))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_wild_row_is_found_behind_a_wilder_one() -> Result<()> {
        let mut values: Vec<f64> = (0..100).map(|row| f64::from(row % 2)).collect();
        values.extend([1e5, 1e15]);
        let summary = summary_without_wild_rows(Features::column(&values), None)?;
        assert_eq!(summary.total_weight, 100.0);
        assert!((summary.means[0] - 0.5).abs() < 1e-12);
        assert!((summary.deviations[0] - 0.5).abs() < 1e-12);
        Ok(())
    }
}
