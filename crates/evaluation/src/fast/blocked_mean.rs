//! A weighted mean over rows, in short runs that stay in the cache and keep the sum's rounding small.

use std::ops::Range;

use statlearn_compute::parallel;
use statlearn_compute::slices::sum;

use super::tasks::TASK_ROWS;
use crate::scaling::reciprocal_power_of_two;

/// The terms of one run take 4 KiB.
const RUN_ROWS: usize = 512;

/// Writes the terms of a short run of rows.
pub(crate) type FillTerms<'a> = &'a (dyn Fn(Range<usize>, &mut [f64]) + Sync);

/// Rows of weight 0 count for nothing, whatever their term.
pub(crate) fn blocked_mean(n_rows: usize, weights: Option<&[f64]>, fill: FillTerms<'_>) -> f64 {
    let total_weight = weights.map_or(n_rows as f64, sum);
    // Weights of any size come to sum to about 1, exactly, before they multiply anything.
    let scale = reciprocal_power_of_two(total_weight);
    let sum_task = |rows: Range<usize>| {
        let mut buffer = [0.0; RUN_ROWS];
        let mut total = 0.0;
        for run in parallel::blocks(rows, RUN_ROWS) {
            let terms = &mut buffer[..run.len()];
            fill(run.clone(), terms);
            if let Some(weights) = weights {
                for (term, &weight) in terms.iter_mut().zip(&weights[run]) {
                    *term = if weight > 0.0 { *term * (weight * scale) } else { 0.0 };
                }
            } else {
                terms.iter_mut().for_each(|term| *term *= scale);
            }
            total += sum(terms);
        }
        total
    };
    parallel::reduce(n_rows, TASK_ROWS, sum_task, |a, b| a + b) / (total_weight * scale)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn many_tasks_give_the_mean_of_the_rows_that_have_weight() {
        let n_rows = 2 * TASK_ROWS + 2;
        let weights: Vec<f64> = (0..n_rows).map(|row| 1e300 * (row % 2) as f64).collect();
        let fill = |rows: Range<usize>, terms: &mut [f64]| {
            for (term, row) in terms.iter_mut().zip(rows) {
                *term = if row % 2 == 1 { row as f64 } else { f64::NAN };
            }
        };
        // The mean of the odd numbers below n is n/2.
        let mean = blocked_mean(n_rows, Some(&weights), &fill);
        assert!((mean / (n_rows / 2) as f64 - 1.0).abs() < 1e-13);
    }
}
