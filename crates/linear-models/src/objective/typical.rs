//! The center and spread of the columns, apart from a few wild values.
//!
//! A GLM can fit a row with a wild entry all but exactly, and that row then has no curvature. The
//! column's mean and variance say nothing about the rows that decide its slope, so a tolerance must
//! not be taken from them.

use statlearn_core::{Features, Result};
use statlearn_linalg_utils::ColumnSummary;

use super::loss::Loss;

/// Of three disjoint samples, one is free of any two wild rows.
const N_SAMPLES: usize = 3;
/// Enough rows for a spread's order of magnitude.
const SAMPLE_ROWS: usize = 16;
/// With fewer rows, a sample's spread can be small by chance.
const FEWEST_ROWS: usize = 4;
/// A column is wild if its standard deviation is this many times a sample's. Its variance then
/// overstates the curvature a thousandfold, and chance does that to one normal column in 10²⁰.
const WILD: f64 = 32.0;

pub(crate) struct TypicalColumns {
    /// As for all rows, but a sample's for each wild column.
    pub summary: ColumnSummary,
    pub has_wild_column: bool,
}

impl TypicalColumns {
    /// From the `summary` of all rows.
    pub(crate) fn new(x: Features<'_>, loss: &Loss<'_>, summary: &ColumnSummary) -> Result<Self> {
        let mut typical = Self { summary: summary.clone(), has_wild_column: false };
        let n = x.n_rows();
        let spaced = (0..n).step_by(n.div_ceil(N_SAMPLES * SAMPLE_ROWS));
        let rows: Vec<usize> = spaced.filter(|&row| loss.weight(row) > 0.0).collect();
        // Under a squared loss, no row loses its curvature.
        if loss.is_squared() || rows.len() < N_SAMPLES * FEWEST_ROWS {
            return Ok(typical);
        }
        let selected = x.without_offsets().select(&rows)?;
        for first in 0..N_SAMPLES {
            let weights =
                Vec::from_iter((0..rows.len()).map(|i| f64::from(i % N_SAMPLES == first)));
            // The error would name a row of the sample; the pass over all rows names the right one.
            let Ok(sample) = ColumnSummary::new(selected.view(), Some(&weights)) else { continue };
            for (j, &deviation) in sample.deviations.iter().enumerate() {
                if deviation > 0.0 && WILD * deviation < typical.summary.deviations[j] {
                    typical.summary.means[j] = sample.means[j];
                    typical.summary.deviations[j] = deviation;
                    typical.has_wild_column = true;
                }
            }
        }
        Ok(typical)
    }
}
