//! The scores of one class, sorted and indexed, so that another score is placed among them in constant time.
//!
//! The index is the sort's own: the start of each cell. A look-up reads one start and a few scores after it.
//! The benchmark `metrics/1000000/auc` gains by this over a comparison sort and a merge.

use std::ops::Range;

use statlearn_compute::slices::all_finite;
use statlearn_compute::{dispatch, parallel};
use statlearn_core::{Error, ErrorKind, Result, check};

use super::bucket_sort::{Sorted, sort};
use super::row_set::RowSet;
use super::score_grid::ScoreGrid;
use super::tasks::TASK_ROWS;

/// How many scores a look-up compares without a branch. A cell holds one on average.
const WINDOW: usize = 4;
/// The rows whose look-ups are in flight together.
const BATCH_ROWS: usize = 1024;

/// Requires finite scores, few enough for 32-bit positions.
pub(crate) fn check_rankable(scores: &[f64]) -> Result<()> {
    if u32::try_from(scores.len()).is_err() {
        return Err(Error::new(ErrorKind::TooLarge, "at most 2³² − 1 scores can be ranked"));
    }
    let are_finite = |rows: Range<usize>| all_finite(&scores[rows]);
    if parallel::reduce(scores.len(), TASK_ROWS, are_finite, |a, b| a && b) {
        return Ok(());
    }
    check::finite("scores", scores)
}

pub(crate) struct Ranked {
    grid: ScoreGrid,
    /// Where each cell's scores start, and then where they all end.
    cell_starts: Vec<u32>,
    /// The scores in ascending order, and then a window of infinities.
    scores: Vec<f64>,
    /// The weight from each position on, and then 0. It is empty without weights.
    tail_weights: Vec<f64>,
}

impl Ranked {
    /// Ranks some rows, at least one. The scores must have passed [`check_rankable`].
    pub fn new(rows: &RowSet, scores: &[f64], weights: Option<&[f64]>) -> Result<Self> {
        let Sorted { grid, cell_starts, scores, weights: mut tail_weights } =
            sort(rows, scores, weights, WINDOW)?;
        let mut total = 0.0;
        for weight in tail_weights.iter_mut().rev() {
            total += *weight;
            *weight = total;
        }
        Ok(Self { grid, cell_starts, scores, tail_weights })
    }

    /// The scores in ascending order.
    pub fn scores(&self) -> &[f64] {
        &self.scores[..self.scores.len() - WINDOW]
    }

    /// The weight of the scores from `position` on.
    #[inline(always)]
    pub fn weight_from(&self, position: usize) -> f64 {
        // A 32-bit integer converts to a float faster than a 64-bit one.
        let count = (self.scores.len() - WINDOW - position) as u32;
        self.tail_weights.get(position).copied().unwrap_or(f64::from(count))
    }

    pub fn total_weight(&self) -> f64 {
        self.weight_from(0)
    }

    /// Calls `visit(row, weight)` for each of `others` among `rows`, with the weight of the ranked
    /// scores that are above the row's, a tie counting half.
    #[inline(always)]
    pub fn for_each_weight_above(
        &self,
        others: &RowSet,
        scores: &[f64],
        rows: Range<usize>,
        mut visit: impl FnMut(usize, f64),
    ) {
        let mut batch_rows = [0; BATCH_ROWS];
        // Each row's cell, and then where that cell starts.
        let mut starts = [0; BATCH_ROWS];
        // Each stage is a short loop of independent loads, so their cache misses overlap.
        dispatch!(|_simd| for batch in parallel::blocks(rows, BATCH_ROWS) {
            let mut count = 0;
            others.for_each_in(
                batch,
                #[inline(always)]
                |row| {
                    batch_rows[count] = row;
                    starts[count] = self.grid.cell(scores[row]);
                    count += 1;
                },
            );
            let starts = &mut starts[..count];
            for start in starts.iter_mut() {
                *start = self.cell_starts[*start as usize];
            }
            let mut window_ends = [0.0; BATCH_ROWS];
            for (end, &start) in window_ends.iter_mut().zip(&*starts) {
                *end = self.scores[start as usize + WINDOW - 1];
            }
            for ((&row, &start), &window_end) in batch_rows.iter().zip(&*starts).zip(&window_ends) {
                let score = scores[row];
                let start = start as usize;
                let (n_below, n_up_to) = if score < window_end {
                    self.count_in_window(start, score)
                } else {
                    self.count_in_cell(score)
                };
                let from_ties = self.weight_from(start + n_below);
                let past_ties = self.weight_from(start + n_up_to);
                visit(row, 0.5 * from_ties + 0.5 * past_ties);
            }
        });
    }

    /// How many scores from `start` on are below `score`, and how many at most it. The window's last is above.
    #[inline(always)]
    fn count_in_window(&self, start: usize, score: f64) -> (usize, usize) {
        let window = &self.scores[start..][..WINDOW - 1];
        let n_below = window.iter().map(|&other| usize::from(other < score)).sum();
        let n_up_to = window.iter().map(|&other| usize::from(other <= score)).sum();
        (n_below, n_up_to)
    }

    /// The same counts, by a search of the score's whole cell.
    #[inline(never)]
    fn count_in_cell(&self, score: f64) -> (usize, usize) {
        let cell = self.grid.cell(score) as usize;
        let span = self.cell_starts[cell] as usize..self.cell_starts[cell + 1] as usize;
        let scores = &self.scores[span];
        let are_all_tied = scores.first() == Some(&score) && scores.last() == Some(&score);
        if are_all_tied {
            return (0, scores.len());
        }
        let n_below = scores.partition_point(|&other| other < score);
        let n_up_to = scores.partition_point(|&other| other <= score);
        (n_below, n_up_to)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Compares with a comparison sort and binary searches. Whole weights make both exact.
    fn check_against_a_plain_sort(scores: &[f64]) -> Result<()> {
        let rows = Vec::from_iter(0..scores.len());
        let weights = Vec::from_iter(rows.iter().map(|row| (1 + row % 5) as f64));
        let set = RowSet::matching(&rows, |row| row % 3 == 0);
        let ranked = Ranked::new(&set, scores, Some(&weights))?;

        let mut sorted = Vec::from_iter(rows.iter().copied().step_by(3));
        sorted.sort_by(|&a, &b| scores[a].total_cmp(&scores[b]));
        assert_eq!(ranked.scores(), Vec::from_iter(sorted.iter().map(|&row| scores[row])));
        let mut tails = vec![0.0; sorted.len() + 1];
        for at in (0..sorted.len()).rev() {
            tails[at] = tails[at + 1] + weights[sorted[at]];
        }
        let mut n_visited = 0;
        ranked.for_each_weight_above(&set.complement(), scores, 0..scores.len(), |row, above| {
            let from_ties = tails[sorted.partition_point(|&other| scores[other] < scores[row])];
            let past_ties = tails[sorted.partition_point(|&other| scores[other] <= scores[row])];
            assert_eq!(above, f64::midpoint(from_ties, past_ties));
            n_visited += 1;
        });
        assert_eq!(n_visited, scores.len() - sorted.len());
        Ok(())
    }

    #[test]
    fn smooth_tied_and_clumped_scores_are_placed_as_by_a_plain_sort() -> Result<()> {
        let smooth = Vec::from_iter((0..TASK_ROWS + 1000).map(|row| (row as f64).sin()));
        let tied = Vec::from_iter(smooth.iter().map(|score| (3.0 * score).round()));
        let clumped = Vec::from_iter(tied.iter().zip(&smooth).map(|(a, b)| a + 1e-12 * b));
        for scores in [&smooth[..], &tied, &clumped, &smooth[..2]] {
            check_against_a_plain_sort(scores)?;
        }
        Ok(())
    }
}
