//! Sorts scores by distribution, in linear time on average.
//!
//! 1. A [`ScoreGrid`] sends each score to a cell, of which there are as many as scores.
//! 2. Each task groups its rows' scores by *bucket*: a run of cells that fits in the cache.
//! 3. Each bucket takes its scores from all tasks, sorts them by cell, and then within the cells.
//!
//! Steps 2 and 3 are counting sorts.

use std::ops::Range;

use statlearn_compute::{dispatch, parallel, try_huge_zeros};
use statlearn_core::Result;

use super::row_set::{RowSet, WORD_ROWS};
use super::score_grid::{ScoreGrid, ordered_bits};
use super::tasks::TASK_ROWS;

/// A bucket's scores and cells take about 100 KiB. It must fit in 16 bits.
const BUCKET_CELLS: usize = 1 << 13;
/// About how many scores the grid is fitted to.
const SAMPLE_SIZE: usize = 1 << 16;
/// Insertion sort is quadratic in a cell's scores, so a bucket with a fuller cell gets a general sort.
const MAX_INSERTION_CELL: u32 = 32;

pub(super) struct Sorted {
    pub grid: ScoreGrid,
    /// Where each cell's scores start, and then where they all end.
    pub cell_starts: Vec<u32>,
    /// In ascending order, and then the padding.
    pub scores: Vec<f64>,
    /// The weight of each score, and then 0. It is empty without weights.
    pub weights: Vec<f64>,
}

/// Sorts the scores of some rows, at least one, and adds `padding` infinities.
pub(super) fn sort(
    rows: &RowSet,
    scores: &[f64],
    weights: Option<&[f64]>,
    padding: usize,
) -> Result<Sorted> {
    const WHAT: &str = "the sorted scores";
    let count = rows.count();
    let grid = ScoreGrid::new(&sample(rows, count, scores), count);
    let tasks = parallel::map(parallel::blocks(0..scores.len(), TASK_ROWS), |range| {
        ByBucket::new(&grid, rows, range, scores, weights)
    });

    let mut cell_starts = try_huge_zeros(WHAT, count + 1, 1)?;
    let mut sorted_scores = try_huge_zeros(WHAT, count + padding, 1)?;
    let mut sorted_weights =
        try_huge_zeros(WHAT, if weights.is_some() { count + 1 } else { 0 }, 1)?;
    let mut scores_left = &mut sorted_scores[..];
    let mut weights_left = &mut sorted_weights[..];
    let mut offset = 0;
    let mut buckets = Vec::new();
    for (index, cell_starts) in cell_starts[..count].chunks_mut(BUCKET_CELLS).enumerate() {
        let length: usize = tasks.iter().map(|task| task.span(index).len()).sum();
        let scores = scores_left.split_off_mut(..length).unwrap_or_default();
        let weights = weights_left.split_off_mut(..length).unwrap_or_default();
        buckets.push(Bucket { index, offset, cell_starts, scores, weights });
        offset += length as u32;
    }
    parallel::map(buckets, |mut bucket| dispatch!(|_simd| bucket.fill(&grid, &tasks)));
    cell_starts[count] = count as u32;
    sorted_scores[count..].fill(f64::INFINITY);
    Ok(Sorted { grid, cell_starts, scores: sorted_scores, weights: sorted_weights })
}

/// The scores in evenly spaced words of a set of `count` rows.
fn sample(rows: &RowSet, count: usize, scores: &[f64]) -> Vec<f64> {
    let mut sample = Vec::new();
    for first in (0..scores.len()).step_by(WORD_ROWS * count.div_ceil(SAMPLE_SIZE)) {
        rows.for_each_in(first..first + 1, |row| sample.push(scores[row]));
    }
    // Those words can all be empty, and the sample must not be.
    sample.push(scores[0]);
    sample
}

/// One task's scores, grouped by bucket.
struct ByBucket {
    /// Where each bucket starts, and then where they all end.
    starts: Vec<u32>,
    scores: Vec<f64>,
    weights: Vec<f64>,
}

impl ByBucket {
    fn new(
        grid: &ScoreGrid,
        rows: &RowSet,
        range: Range<usize>,
        scores: &[f64],
        weights: Option<&[f64]>,
    ) -> Self {
        let count = rows.count_in(range.clone());
        // Bucket b is counted at b + 2, so after the running sum its start is at b + 1. That serves as its
        // cursor, and ends at the start of bucket b + 1.
        let mut grouped = Self {
            starts: vec![0; grid.n_cells().div_ceil(BUCKET_CELLS) + 2],
            scores: vec![0.0; count],
            weights: vec![0.0; if weights.is_some() { count } else { 0 }],
        };
        let mut rows_and_buckets = Vec::with_capacity(count);
        dispatch!(|_simd| rows.for_each_in(
            range,
            #[inline(always)]
            |row| {
                let bucket = grid.cell(scores[row]) / BUCKET_CELLS as u32;
                grouped.starts[bucket as usize + 2] += 1;
                rows_and_buckets.push((row as u32, bucket));
            }
        ));
        running_sum(&mut grouped.starts);
        for (row, bucket) in rows_and_buckets {
            let cursor = &mut grouped.starts[bucket as usize + 1];
            grouped.scores[*cursor as usize] = scores[row as usize];
            if let Some(weights) = weights {
                grouped.weights[*cursor as usize] = weights[row as usize];
            }
            *cursor += 1;
        }
        grouped
    }

    fn span(&self, bucket: usize) -> Range<usize> {
        self.starts[bucket] as usize..self.starts[bucket + 1] as usize
    }
}

fn running_sum(counts: &mut [u32]) {
    let mut total = 0;
    for count in counts {
        total += *count;
        *count = total;
    }
}

/// One bucket's part of a [`Sorted`].
struct Bucket<'a> {
    index: usize,
    /// The number of scores in earlier buckets.
    offset: u32,
    cell_starts: &'a mut [u32],
    scores: &'a mut [f64],
    weights: &'a mut [f64],
}

impl Bucket<'_> {
    #[inline(always)]
    fn fill(&mut self, grid: &ScoreGrid, tasks: &[ByBucket]) {
        let mut cells = Vec::with_capacity(self.scores.len());
        for task in tasks {
            let scores = &task.scores[task.span(self.index)];
            cells.extend(
                scores.iter().map(|&score| (grid.cell(score) % BUCKET_CELLS as u32) as u16),
            );
        }
        for &cell in &cells {
            self.cell_starts[usize::from(cell)] += 1;
        }
        let has_full_cell = self.cell_starts.iter().any(|&count| count > MAX_INSERTION_CELL);
        running_sum(self.cell_starts);

        let mut cells = cells.into_iter();
        for task in tasks {
            for (from, cell) in task.span(self.index).zip(&mut cells) {
                // Each cell's cursor runs down from its end to its start.
                let cursor = &mut self.cell_starts[usize::from(cell)];
                *cursor -= 1;
                self.scores[*cursor as usize] = task.scores[from];
                if let Some(weight) = self.weights.get_mut(*cursor as usize) {
                    *weight = task.weights[from];
                }
            }
        }
        self.cell_starts.iter_mut().for_each(|start| *start += self.offset);
        if has_full_cell { self.general_sort() } else { self.insertion_sort() }
    }

    #[inline(always)]
    fn insertion_sort(&mut self) {
        for next in 1..self.scores.len() {
            let mut at = next;
            while at > 0 && self.scores[at] < self.scores[at - 1] {
                self.scores.swap(at, at - 1);
                if !self.weights.is_empty() {
                    self.weights.swap(at, at - 1);
                }
                at -= 1;
            }
        }
    }

    fn general_sort(&mut self) {
        if self.scores.is_sorted() {
            return;
        }
        if self.weights.is_empty() {
            self.scores.sort_unstable_by_key(|&score| ordered_bits(score));
            return;
        }
        let mut pairs =
            Vec::from_iter(self.scores.iter().copied().zip(self.weights.iter().copied()));
        pairs.sort_unstable_by_key(|&(score, _)| ordered_bits(score));
        for (at, (score, weight)) in pairs.into_iter().enumerate() {
            self.scores[at] = score;
            self.weights[at] = weight;
        }
    }
}
