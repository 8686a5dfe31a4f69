//! The scores of one class, sorted by distribution and indexed, both in linear time on average.
//!
//! A [`Grid`] sends each score to a cell. Scores are dealt into cache-sized buckets of cells, and
//! then into their cells. The cells' starts stay as an index, so that placing another score among
//! them reads one start and a few neighbours.

use std::ops::Range;

use statlearn_compute::{dispatch, parallel, try_huge_zeros};
use statlearn_core::{Error, ErrorKind, Result, check};

use super::Members;
use super::grid::{Grid, ordered_bits};
use crate::Weighted;
use crate::weighted::{TASK_ROWS, undefined};

const BUCKET_CELLS: usize = 1 << 13;
/// How many scores a look-up compares without a branch.
const WINDOW: usize = 4;
/// The rows whose look-ups are in flight together.
const BATCH_ROWS: usize = 1024;

/// Checked scores, with the rows of positive weight in each of two classes.
pub(super) struct TwoClasses<'a> {
    pub positives: Members,
    pub negatives: Members,
    pub weights: Weighted<'a>,
}

impl<'a> TwoClasses<'a> {
    pub fn new(
        what: &str,
        positives: Members,
        scores: &[f64],
        weights: Weighted<'a>,
    ) -> Result<Self> {
        check_scores(positives.n_rows(), scores, weights)?;
        let negatives = positives.complement().weighing(weights.0);
        let positives = positives.weighing(weights.0);
        if positives.count() == 0 || negatives.count() == 0 {
            let missing = if positives.count() == 0 { "positive" } else { "negative" };
            let because =
                format!("no row is {missing}; it needs both classes (stratify any splits)");
            return Err(undefined(what, because));
        }
        Ok(Self { positives, negatives, weights })
    }

    /// The positives and the negatives, ranked.
    pub fn rank(&self, scores: &[f64]) -> Result<(Ranked, Ranked)> {
        let rank = |members| Ranked::new(members, scores, self.weights);
        Ok((rank(&self.positives)?, rank(&self.negatives)?))
    }
}

pub(super) fn check_scores(n_rows: usize, scores: &[f64], weights: Weighted<'_>) -> Result<()> {
    weights.check(n_rows, "scores", scores.len())?;
    if u32::try_from(n_rows).is_err() {
        return Err(Error::new(ErrorKind::TooLarge, "at most 2³² − 1 scores can be ranked"));
    }
    let is_finite = |rows: Range<usize>| {
        dispatch!(|_simd| scores[rows].iter().fold(true, |all, score| all & score.is_finite()))
    };
    if parallel::reduce(n_rows, TASK_ROWS, is_finite, |a, b| a & b) {
        return Ok(());
    }
    check::finite("scores", scores)
}

pub(super) struct Ranked {
    grid: Grid,
    /// Where each cell's scores start, and then where they all end.
    starts: Vec<u32>,
    /// The scores in ascending order, and then a window of infinities.
    scores: Vec<f64>,
    /// The weight from each position on, and then 0; empty without weights.
    tail_weights: Vec<f64>,
}

/// The members of a run of rows, grouped by bucket.
struct Dealt {
    starts: Vec<u32>,
    scores: Vec<f64>,
    weights: Vec<f64>,
}

impl Dealt {
    fn new(
        grid: &Grid,
        members: &Members,
        rows: Range<usize>,
        scores: &[f64],
        weights: Weighted<'_>,
    ) -> Self {
        let count = members.count_in(rows.clone());
        let mut dealt = Self {
            starts: vec![0; grid.n_cells().div_ceil(BUCKET_CELLS) + 2],
            scores: vec![0.0; count],
            weights: vec![0.0; weights.0.map_or(0, |_| count)],
        };
        let mut listed = Vec::with_capacity(count);
        dispatch!(|_simd| members.for_each_in(
            rows,
            #[inline(always)]
            |row| {
                let bucket = grid.cell(scores[row]) / BUCKET_CELLS as u32;
                dealt.starts[bucket as usize + 2] += 1;
                listed.push((row as u32, bucket));
            }
        ));
        accumulate(&mut dealt.starts);
        for (row, bucket) in listed {
            // Each bucket's cursor ends at the next bucket's start.
            let cursor = &mut dealt.starts[bucket as usize + 1];
            dealt.scores[*cursor as usize] = scores[row as usize];
            if let Some(weights) = weights.0 {
                dealt.weights[*cursor as usize] = weights[row as usize];
            }
            *cursor += 1;
        }
        dealt
    }

    fn span(&self, bucket: usize) -> Range<usize> {
        self.starts[bucket] as usize..self.starts[bucket + 1] as usize
    }
}

fn accumulate(counts: &mut [u32]) {
    let mut total = 0;
    for count in counts {
        total += *count;
        *count = total;
    }
}

/// One bucket's part of a [`Ranked`].
struct Bucket<'a> {
    index: usize,
    offset: u32,
    starts: &'a mut [u32],
    scores: &'a mut [f64],
    weights: &'a mut [f64],
}

impl Bucket<'_> {
    #[inline(always)]
    fn fill(&mut self, grid: &Grid, runs: &[Dealt]) {
        let mut cells = Vec::with_capacity(self.scores.len());
        for run in runs {
            let scores = &run.scores[run.span(self.index)];
            cells.extend(
                scores.iter().map(|&score| (grid.cell(score) % BUCKET_CELLS as u32) as u16),
            );
        }
        cells.iter().for_each(|&cell| self.starts[usize::from(cell)] += 1);
        let crowded = self.starts.iter().any(|&count| count > 32);
        accumulate(self.starts);
        let mut cells = cells.into_iter();
        for run in runs {
            for (from, cell) in run.span(self.index).zip(&mut cells) {
                // Each cell's cursor runs down from its end to its start.
                let cursor = &mut self.starts[usize::from(cell)];
                *cursor -= 1;
                self.scores[*cursor as usize] = run.scores[from];
                if let Some(weight) = self.weights.get_mut(*cursor as usize) {
                    *weight = run.weights[from];
                }
            }
        }
        self.starts.iter_mut().for_each(|start| *start += self.offset);
        if crowded { self.sort_by_comparing() } else { self.sort_by_inserting() }
    }

    #[inline(always)]
    fn sort_by_inserting(&mut self) {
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

    fn sort_by_comparing(&mut self) {
        if self.scores.is_sorted() {
            return;
        }
        if self.weights.is_empty() {
            return self.scores.sort_unstable_by_key(|&score| ordered_bits(score));
        }
        let mut pairs: Vec<_> =
            self.scores.iter().copied().zip(self.weights.iter().copied()).collect();
        pairs.sort_unstable_by_key(|pair| ordered_bits(pair.0));
        for (at, pair) in pairs.into_iter().enumerate() {
            (self.scores[at], self.weights[at]) = pair;
        }
    }
}

impl Ranked {
    /// There must be a member, and the scores must have passed [`check_scores`].
    pub fn new(members: &Members, scores: &[f64], weights: Weighted<'_>) -> Result<Self> {
        const SAMPLE: usize = 1 << 16;
        let count = members.count();
        let mut sample = Vec::new();
        for first in (0..scores.len()).step_by(64 * count.div_ceil(SAMPLE)) {
            members.for_each_in(first..first + 1, |row| sample.push(scores[row]));
        }
        // Sorted input can hide a class from the sample.
        sample.push(scores[0]);
        let grid = Grid::new(&sample, count);
        let runs = parallel::map(parallel::blocks(0..scores.len(), TASK_ROWS), |rows| {
            Dealt::new(&grid, members, rows, scores, weights)
        });

        const WHAT: &str = "the sorted scores";
        let mut starts = try_huge_zeros(WHAT, count + 1, 1)?;
        let mut sorted = try_huge_zeros(WHAT, count + WINDOW, 1)?;
        let mut tail_weights = try_huge_zeros(WHAT, weights.0.map_or(0, |_| count + 1), 1)?;
        let (mut scores_left, mut weights_left) = (&mut sorted[..], &mut tail_weights[..]);
        let mut next_offset = 0;
        let buckets =
            starts[..count].chunks_mut(BUCKET_CELLS).enumerate().map(|(index, starts)| {
                let length: usize = runs.iter().map(|run| run.span(index).len()).sum();
                let scores = scores_left.split_off_mut(..length).unwrap_or_default();
                let weights = weights_left.split_off_mut(..length).unwrap_or_default();
                next_offset += length as u32;
                Bucket { index, offset: next_offset - length as u32, starts, scores, weights }
            });
        parallel::map(buckets, |mut bucket| dispatch!(|_simd| bucket.fill(&grid, &runs)));
        starts[count] = count as u32;
        sorted[count..].fill(f64::INFINITY);
        let mut total = 0.0;
        for weight in tail_weights.iter_mut().rev() {
            total += *weight;
            *weight = total;
        }
        Ok(Self { grid, starts, scores: sorted, tail_weights })
    }

    /// The scores in ascending order.
    pub fn scores(&self) -> &[f64] {
        &self.scores[..self.scores.len() - WINDOW]
    }

    /// The weight of the scores from `position` on.
    #[inline(always)]
    pub fn weight_from(&self, position: usize) -> f64 {
        let count = self.scores.len() - WINDOW - position;
        self.tail_weights.get(position).copied().unwrap_or(count as u32 as f64)
    }

    pub fn total_weight(&self) -> f64 {
        self.weight_from(0)
    }

    /// Calls `visit(row, weight)` for each of `others` among `rows`, with the weight of the ranked
    /// scores that are above the row's, a tie counting half.
    #[inline(always)]
    pub fn place(
        &self,
        others: &Members,
        scores: &[f64],
        rows: Range<usize>,
        mut visit: impl FnMut(usize, f64),
    ) {
        let (mut listed, mut starts) = ([0; BATCH_ROWS], [0; BATCH_ROWS]);
        // Each stage is a short loop of independent loads, so their cache misses overlap.
        dispatch!(|_simd| for batch in parallel::blocks(rows, BATCH_ROWS) {
            let mut count = 0;
            others.for_each_in(
                batch,
                #[inline(always)]
                |row| {
                    (listed[count], starts[count]) = (row, self.grid.cell(scores[row]));
                    count += 1;
                },
            );
            for start in &mut starts[..count] {
                *start = self.starts[*start as usize];
            }
            let mut ends = [0.0; BATCH_ROWS];
            for (end, &start) in ends.iter_mut().zip(&starts[..count]) {
                *end = self.scores[start as usize + WINDOW - 1];
            }
            for ((&row, &start), &end) in listed.iter().zip(&starts[..count]).zip(&ends) {
                let (score, start) = (scores[row], start as usize);
                let (below, up_to) = if score < end {
                    let window = &self.scores[start..][..WINDOW - 1];
                    let below: usize = window.iter().map(|&other| usize::from(other < score)).sum();
                    let up_to: usize =
                        window.iter().map(|&other| usize::from(other <= score)).sum();
                    (below, up_to)
                } else {
                    self.search_cell(score)
                };
                visit(
                    row,
                    0.5 * self.weight_from(start + below) + 0.5 * self.weight_from(start + up_to),
                );
            }
        });
    }

    /// How many scores in the cell of `score` are below it, and how many are at most it.
    #[inline(never)]
    fn search_cell(&self, score: f64) -> (usize, usize) {
        let cell = self.grid.cell(score) as usize;
        let within = &self.scores[self.starts[cell] as usize..self.starts[cell + 1] as usize];
        if within.first() == Some(&score) && within.last() == Some(&score) {
            return (0, within.len());
        }
        (
            within.partition_point(|&other| other < score),
            within.partition_point(|&other| other <= score),
        )
    }
}
