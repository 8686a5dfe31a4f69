//! The assignment step for one batch of rows: the group filter, and then the scores of what passes it.

use statlearn_compute::distance::{LevelDot, Pairing, unbox_sums};
use statlearn_compute::parallel;
use statlearn_compute::simd::{Simd, Vector, prefetch, set_bits};

use super::groups::{Group, STRIP, Strip};
use crate::kmeans::fast::nearest::{Block, first_bits};
use crate::kmeans::fast::sketch::SketchedCenters;
use crate::kmeans::points::UNLABELED;
use crate::sketch::{Sketch, TILE};

/// The rows that are compared with a group while it is in the cache.
pub(super) const BATCH: usize = 4 * TILE;
/// The rows whose sums with a strip stay in registers.
const ROWS: usize = 8;
/// Covers the rounding when a drift is taken off a bound.
const BOUND_MARGIN: f64 = 1.0 - 1e-6;
/// Above any score of a sketch. It stands in for infinity, whose error bound would be NaN.
const LARGEST_SCORE: f64 = 1e32;
/// About one in this many pairs of a row and a group passes the filter. It paces the prefetching.
const FILTER_RATIO: usize = 4;

/// The scores of a strip's centers, for each of the rows that were compared with it together.
type StripScores = [[f32; STRIP]; ROWS];

/// What all batches of an assignment step share.
pub(super) struct Step<'a> {
    pub rows: &'a Sketch,
    pub centers: &'a SketchedCenters,
    pub groups: &'a [Group],
    pub group_of: &'a [usize],
}

/// A center that may be a row's nearest.
#[derive(Clone, Copy)]
struct Candidate {
    row: u32,
    cluster: u32,
    score: f32,
}

/// Rows are numbered from the start of the batch.
pub(super) struct BatchSearch<'a> {
    step: &'a Step<'a>,
    first: usize,
    words: &'a [f32],
    squared_norms: &'a [f32],
    steps: [f32; BATCH],
    /// Each row's own center, or center 0 if it has none, and that center's score.
    own: [f32; BATCH],
    own_scores: [f32; BATCH],
    /// Scores that differ by less than this are too close to call.
    tie_margins: [f32; BATCH],
    /// No center with a higher score than this is the nearest.
    thresholds: [f32; BATCH],
    candidates: Vec<Candidate>,
}

impl<'a> BatchSearch<'a> {
    pub fn new(step: &'a Step<'a>, first: usize) -> Self {
        Self {
            step,
            first,
            words: step.rows.words_of(first, BATCH),
            squared_norms: &step.rows.squared_norms[first..],
            steps: [0.0; BATCH],
            own: [0.0; BATCH],
            own_scores: [0.0; BATCH],
            tie_margins: [0.0; BATCH],
            thresholds: [0.0; BATCH],
            candidates: Vec::new(),
        }
    }

    /// Finds the candidates. The `lower` bound of each group that a row is compared with is renewed,
    /// from its centers that are not candidates.
    #[inline(always)]
    pub fn find_candidates<S: Simd>(
        &mut self,
        simd: S,
        labels: &[u32],
        lower: &mut [[f32; BATCH]],
    ) {
        let n_rows = labels.len();
        self.score_own_centers(simd, labels);
        let upper = self.upper_bounds(simd, n_rows);
        // The next batch comes in from memory a little at a time, while this one is scored.
        let n_pieces = lower.len() * BATCH / ROWS / FILTER_RATIO;
        let mut scores = vec![[[0.0; STRIP]; ROWS]; self.step.groups[0].strips.len()];
        let next_batch = self.step.rows.words_of(self.first + BATCH, BATCH);
        let mut pieces = next_batch.chunks(self.words.len().div_ceil(n_pieces));
        let mut passed = [0; BATCH];
        for (group, lower) in self.step.groups.iter().zip(lower) {
            let n_passed = group_filter(simd, n_rows, group.drift, lower, &upper, &mut passed);
            if n_passed == 0 {
                continue;
            }
            let mut least_rejected = [f32::INFINITY; BATCH];
            for rows in passed[..n_passed].chunks(ROWS) {
                prefetch(pieces.next().unwrap_or_default());
                self.score_group(simd, &group.strips, rows, &mut scores, &mut least_rejected);
            }
            for at in (0..n_rows).step_by(Vector::<S, f32>::LANES) {
                let old = Vector::load(simd, &lower[at..]);
                let has_passed = old.le(Vector::load(simd, &upper[at..]));
                let score = Vector::load(simd, &least_rejected[at..]);
                let squared_norm = Vector::load(simd, &self.squared_norms[at..]);
                let [renewed, _] = self.distance_range(score, squared_norm);
                has_passed.select(renewed, old).store(&mut lower[at..]);
            }
        }
    }

    #[inline(always)]
    fn score_own_centers<S: Simd>(&mut self, simd: S, labels: &[u32]) {
        let Step { rows, centers, .. } = self.step;
        let lanes = Vector::<S, f32>::LANES;
        let n_words = rows.n_words();
        let steps = &rows.steps[self.first..];
        for (row, &label) in labels.iter().enumerate() {
            let cluster = if label == UNLABELED { 0 } else { label as usize };
            let words = &self.words[row * n_words..][..n_words];
            let mut sums = Vector::zero(simd);
            for (a, b) in words.chunks(lanes).zip(centers.words(cluster).chunks(lanes)) {
                let a = Vector::load_partial(simd, a);
                sums = LevelDot::add(a, Vector::load_partial(simd, b), sums);
            }
            let dot = unbox_sums(sums).sum() * steps[row] * centers.sketch.steps[cluster];
            let score = centers.sketch.squared_norms[cluster] - 2.0 * dot;
            self.steps[row] = steps[row];
            self.own[row] = cluster as f32;
            self.own_scores[row] = score;
            if label == UNLABELED {
                self.candidates.push(Candidate { row: row as u32, cluster: 0, score });
            }
        }
    }

    /// The most that each row's distance from its own center can be. It also sets the thresholds.
    #[inline(always)]
    fn upper_bounds<S: Simd>(&mut self, simd: S, n_rows: usize) -> [f32; BATCH] {
        let mut upper = [0.0; BATCH];
        for at in (0..n_rows).step_by(Vector::<S, f32>::LANES) {
            let score = Vector::load(simd, &self.own_scores[at..]);
            let squared_norm = Vector::load(simd, &self.squared_norms[at..]);
            let margin = self.step.centers.tie_margin(self.step.rows, score, squared_norm);
            margin.store(&mut self.tie_margins[at..]);
            (score + margin).store(&mut self.thresholds[at..]);
            let [_, greatest] = self.distance_range(score, squared_norm);
            greatest.store(&mut upper[at..]);
        }
        upper
    }

    /// The least and the greatest distance that a score allows.
    #[inline(always)]
    fn distance_range<S: Simd>(
        &self,
        score: Vector<S, f32>,
        squared_norm: Vector<S, f32>,
    ) -> [Vector<S, f32>; 2] {
        let score = score.min(score.constant(LARGEST_SCORE));
        let error = self.step.centers.error_bound(self.step.rows, score, squared_norm);
        let squared = score + squared_norm;
        let zero = score.constant(0.0);
        [(squared - error).max(zero).sqrt(), (squared + error).max(zero).sqrt()]
    }

    /// Scores up to [`ROWS`] rows against a group. Each center but a row's own becomes a candidate, or
    /// else counts towards the row's `least_rejected` score.
    #[inline(always)]
    fn score_group<S: Simd>(
        &mut self,
        simd: S,
        strips: &[Strip],
        rows: &[usize],
        scores: &mut [StripScores],
        least_rejected: &mut [f32; BATCH],
    ) {
        let n_words = self.step.rows.n_words();
        let infinity = Vector::splat(simd, f32::INFINITY);
        // The last row fills any spare places.
        let mut padded = [0; ROWS];
        let mut words: [&[f32]; ROWS] = [&[]; ROWS];
        let mut steps = [0.0; ROWS];
        let mut own = [0.0; ROWS];
        for r in 0..ROWS {
            // The remainder changes nothing, but spares the checks of the indices.
            padded[r] = rows[r.min(rows.len() - 1)] % BATCH;
            words[r] = &self.words[padded[r] * n_words..][..n_words];
            steps[r] = self.steps[padded[r]];
            own[r] = self.own[padded[r]];
        }
        let mut least = [infinity; ROWS];
        for (strip, scores) in strips.iter().zip(&mut *scores) {
            let lines = &strip.words.as_chunks::<STRIP>().0[..n_words];
            for lane in (0..STRIP).step_by(Vector::<S, f32>::LANES) {
                let mut sums = [Vector::zero(simd); ROWS];
                for index in 0..n_words {
                    let centers = Vector::load(simd, &lines[index][lane..]);
                    for r in 0..ROWS {
                        let word = Vector::splat(simd, words[r][index]);
                        sums[r] = LevelDot::add(word, centers, sums[r]);
                    }
                }
                let factors = Vector::load(simd, &strip.factors[lane..]);
                let squared_norms = Vector::load(simd, &strip.squared_norms[lane..]);
                let clusters = Vector::load(simd, &strip.clusters[lane..]);
                for r in 0..ROWS {
                    let dots = unbox_sums(sums[r]) * Vector::splat(simd, steps[r]);
                    let is_own = clusters.equals(Vector::splat(simd, own[r]));
                    let score = is_own.select(infinity, dots.mul_add(factors, squared_norms));
                    score.store(&mut scores[r][lane..]);
                    least[r] = least[r].min(score);
                }
            }
        }
        let mut rows_with_candidates = 0;
        for r in 0..ROWS {
            let row = padded[r];
            least_rejected[row] = least[r].least();
            rows_with_candidates |= u64::from(least_rejected[row] <= self.thresholds[row]) << r;
        }
        for r in set_bits(rows_with_candidates & first_bits(rows.len())) {
            let row = rows[r];
            let threshold = least_rejected[row] + self.tie_margins[row];
            self.thresholds[row] = self.thresholds[row].min(threshold);
            least_rejected[row] = self.add_candidates(simd, row, strips, scores, r);
        }
    }

    /// Adds the centers within a row's threshold to the candidates, and returns the least score of the
    /// others. The row's scores are at `place` in those of each strip.
    #[inline(always)]
    fn add_candidates<S: Simd>(
        &mut self,
        simd: S,
        row: usize,
        strips: &[Strip],
        scores: &[StripScores],
        place: usize,
    ) -> f32 {
        let infinity = Vector::splat(simd, f32::INFINITY);
        let threshold = Vector::splat(simd, self.thresholds[row]);
        let mut least = infinity;
        for (strip, scores) in strips.iter().zip(scores) {
            let scores = &scores[place];
            let mut candidates = 0;
            for lane in (0..STRIP).step_by(Vector::<S, f32>::LANES) {
                let score = Vector::load(simd, &scores[lane..]);
                let is_candidate = score.le(threshold);
                candidates |= u64::from(is_candidate.bits()) << lane;
                least = least.min(is_candidate.select(infinity, score));
            }
            for at in set_bits(candidates) {
                let cluster = strip.clusters[at] as u32;
                self.candidates.push(Candidate { row: row as u32, cluster, score: scores[at] });
            }
        }
        least.least()
    }

    /// Hands the candidates that are left to the block, in which the batch begins at `offset`. A row
    /// without any keeps its label.
    #[inline(always)]
    pub fn label<S: Simd>(&mut self, simd: S, offset: usize, block: &mut Block<'_>) {
        // Where there is another candidate, the row's own center is one too.
        let mut is_seen = [false; BATCH];
        for index in 0..self.candidates.len() {
            let row = self.candidates[index].row as usize;
            if !is_seen[row] && block.labels[offset + row] != UNLABELED {
                let cluster = self.own[row] as u32;
                let score = self.own_scores[row];
                self.candidates.push(Candidate { row: row as u32, cluster, score });
            }
            is_seen[row] = true;
        }
        let is_left = |it: &Candidate| it.score <= self.thresholds[it.row as usize];
        let mut left: Vec<Candidate> = self.candidates.iter().copied().filter(is_left).collect();
        left.sort_unstable_by_key(|it| u64::from(it.row) << u32::BITS | u64::from(it.cluster));
        for of_row in left.chunk_by(|a, b| a.row == b.row) {
            let row = of_row[0].row as usize;
            let least = of_row.iter().map(|it| it.score).fold(f32::INFINITY, f32::min);
            // The margin about the least score can be far narrower than that about the row's own.
            let margin = self.step.centers.tie_margin(
                self.step.rows,
                Vector::splat(simd, least),
                Vector::splat(simd, self.squared_norms[row]),
            );
            let threshold = least + margin.lanes()[0];
            let tied = of_row.iter().filter(|it| it.score <= threshold);
            block.set_candidates(offset + row, tied.map(|it| it.cluster as usize));
        }
    }

    /// Once the rows are labelled, lowers the bounds to cover the candidates that were not chosen.
    #[inline(always)]
    pub fn bound_rejected<S: Simd>(&mut self, simd: S, labels: &[u32], lower: &mut [[f32; BATCH]]) {
        self.candidates.retain(|it| it.cluster != labels[it.row as usize]);
        for rejected in self.candidates.chunks(Vector::<S, f32>::LANES) {
            let mut scores = Vector::zero(simd);
            let mut squared_norms = Vector::zero(simd);
            for (lane, candidate) in rejected.iter().enumerate() {
                scores.lanes_mut()[lane] = candidate.score;
                squared_norms.lanes_mut()[lane] = self.squared_norms[candidate.row as usize];
            }
            let [distances, _] = self.distance_range(scores, squared_norms);
            for (candidate, &distance) in rejected.iter().zip(distances.lanes()) {
                let group = self.step.group_of[candidate.cluster as usize];
                let bound = &mut lower[group][candidate.row as usize];
                *bound = bound.min(distance);
            }
        }
    }
}

/// Takes a group's drift off its `lower` bounds. Lists the rows whose bounds are then within their
/// `upper` ones, and returns their number.
#[inline(always)]
fn group_filter<S: Simd>(
    simd: S,
    n_rows: usize,
    drift: f32,
    lower: &mut [f32; BATCH],
    upper: &[f32; BATCH],
    passed: &mut [usize; BATCH],
) -> usize {
    let mut count = 0;
    for rows in parallel::blocks(0..n_rows, u64::BITS as usize) {
        let mut bits = 0;
        for at in rows.clone().step_by(Vector::<S, f32>::LANES) {
            let bound = Vector::load(simd, &lower[at..]);
            let bound = bound * bound.constant(BOUND_MARGIN) - Vector::splat(simd, drift);
            bound.store(&mut lower[at..]);
            let passes = bound.le(Vector::load(simd, &upper[at..]));
            bits |= u64::from(passes.bits()) << (at - rows.start);
        }
        for offset in set_bits(bits & first_bits(rows.len())) {
            passed[count] = rows.start + offset;
            count += 1;
        }
    }
    count
}
