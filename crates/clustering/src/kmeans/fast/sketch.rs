//! Rows and centers in 16 bits, and the scores that compare them.
//!
//! The *score* of a center c for a row x is ‖c‖² − 2x·c: their squared distance, less ‖x‖².

use std::ops::Range;

use statlearn_compute::distance::{LevelDot, scan_panel, unbox_sums};
use statlearn_compute::simd::{Aligned, Simd, Vector, set_bits};
use statlearn_compute::{Frame, dispatch, parallel};
use statlearn_core::{Features, Result};

use super::nearest::{Block, first_bits};
use crate::kmeans::centers::Centers;
use crate::sketch::{Sketch, TILE};

/// Labels are counted in `f32`, from this number on. There, its mantissa is the label.
const FIRST_LABEL: u32 = 1 << 23;
/// Two scores are too close to call within this many error bounds: one for each, and a twentieth
/// more for the rounding of the bound itself.
const TIE_IN_ERRORS: f64 = 2.1;
/// Seeding takes a sketched distance that is at least this many error bounds, so within 5%.
const USABLE_IN_ERRORS: f64 = 20.0;
/// Turns the norm of a rounded center into a bound on that of the center itself.
const NORM_MARGIN: f32 = 1.01;
/// The vectors of rows that keep their two least scores in registers together.
const VECTORS: usize = 4;

/// The sketch of all the rows.
pub(crate) struct SketchedRows {
    pub sketch: Sketch,
    pub frame: Frame,
}

impl SketchedRows {
    /// It is `None` unless the rows are finite, and `f32` can hold them.
    pub fn new(x: Features<'_>) -> Result<Option<Self>> {
        let frame = Sketch::frame_for(x);
        let mut sketch = Sketch::default();
        Ok(sketch.load(x, 0..x.n_rows(), &frame)?.then_some(Self { sketch, frame }))
    }
}

/// The sketch of the centers, in the frame of the rows.
#[derive(Clone, Default)]
pub(super) struct SketchedCenters {
    pub sketch: Sketch,
    /// One center after another.
    words: Vec<f32>,
    largest_norm: f32,
    k: usize,
}

impl SketchedCenters {
    /// Takes new centers, and tells whether `f32` can hold them and number them.
    pub fn load(&mut self, centers: &Centers, frame: &Frame) -> Result<bool> {
        self.k = centers.k();
        if self.k >= FIRST_LABEL as usize
            || !self.sketch.load(centers.as_mat().into(), 0..self.k, frame)?
        {
            return Ok(false);
        }
        self.words.resize(self.k * self.sketch.n_words(), 0.0);
        for (cluster, words) in self.words.chunks_exact_mut(self.sketch.n_words()).enumerate() {
            self.sketch.copy_point(cluster, words);
        }
        let squared_norms = self.sketch.squared_norms[..self.k].iter().copied();
        self.largest_norm = NORM_MARGIN * squared_norms.fold(0.0, f32::max).sqrt();
        Ok(true)
    }

    #[inline(always)]
    pub fn words(&self, cluster: usize) -> &[f32] {
        &self.words[cluster * self.sketch.n_words()..][..self.sketch.n_words()]
    }

    /// Writes a line for each center, with its scores for one tile of rows.
    #[inline(always)]
    fn score<S: Simd>(&self, simd: S, rows: &Sketch, tile: usize, scores: &mut [[f32; TILE]]) {
        let n_words = self.sketch.n_words();
        let steps = &self.sketch.steps[..self.k];
        let squared_norms = &self.sketch.squared_norms[..self.k];
        let scores = &mut scores[..self.k];
        let mut row_factors = [0.0; TILE];
        for (factor, step) in row_factors.iter_mut().zip(&rows.steps[tile * TILE..][..TILE]) {
            *factor = -2.0 * step;
        }
        scan_panel(
            simd,
            LevelDot,
            rows.panel(tile),
            self.k,
            #[inline(always)]
            |cluster| &self.words[cluster * n_words..],
            #[inline(always)]
            |cluster, lane, sums| {
                let dot = unbox_sums(sums) * Vector::splat(simd, steps[cluster]);
                let factor = Vector::load(simd, &row_factors[lane..]);
                let score = dot.mul_add(factor, Vector::splat(simd, squared_norms[cluster]));
                score.store(&mut scores[cluster][lane..]);
            },
        );
    }

    /// The most by which a score, or any lower one, is wrong for rows of these squared norms.
    #[inline(always)]
    pub fn error_bound<S: Simd>(
        &self,
        rows: &Sketch,
        score: Vector<S, f32>,
        squared_norm: Vector<S, f32>,
    ) -> Vector<S, f32> {
        rows.error_bound(score + squared_norm, squared_norm, &self.sketch, self.largest_norm)
    }

    /// A center whose score is higher than this one by more than the margin is certainly farther.
    #[inline(always)]
    pub fn tie_margin<S: Simd>(
        &self,
        rows: &Sketch,
        score: Vector<S, f32>,
        squared_norm: Vector<S, f32>,
    ) -> Vector<S, f32> {
        self.error_bound(rows, score, squared_norm) * score.constant(TIE_IN_ERRORS)
    }

    /// Labels a block, whose rows begin at `first_tile` of the sketch.
    pub fn label(&self, rows: &Sketch, first_tile: usize, block: &mut Block<'_>) {
        let mut scores = Aligned::zeros(self.k * TILE);
        let scores = scores.as_chunks_mut().0;
        for offset in (0..block.labels.len()).step_by(TILE) {
            let tile = first_tile + offset / TILE;
            dispatch!(|simd| self.score(simd, rows, tile, scores));
            dispatch!(|simd| self.label_tile(simd, rows, tile, scores, offset, block));
            block.settle_if_many();
        }
    }

    #[inline(always)]
    fn label_tile<S: Simd>(
        &self,
        simd: S,
        rows: &Sketch,
        tile: usize,
        scores: &[[f32; TILE]],
        offset: usize,
        block: &mut Block<'_>,
    ) {
        let lanes = Vector::<S, f32>::LANES;
        let infinity = Vector::splat(simd, f32::INFINITY);
        let squared_norms = &rows.squared_norms[tile * TILE..][..TILE];
        let mut labels = [0.0_f32; TILE];
        // No center with a higher score than this is the row's nearest.
        let mut thresholds = [0.0; TILE];
        let mut certain = 0;
        for first in (0..TILE).step_by(VECTORS * lanes) {
            let mut least = [infinity; VECTORS];
            let mut second_least = [infinity; VECTORS];
            let mut label = [infinity; VECTORS];
            let mut cluster = Vector::splat(simd, FIRST_LABEL as f32);
            for line in scores {
                for v in 0..VECTORS {
                    let score = Vector::load(simd, &line[first + v * lanes..]);
                    label[v] = score.lt(least[v]).select(cluster, label[v]);
                    second_least[v] = score.max(least[v]).min(second_least[v]);
                    least[v] = score.min(least[v]);
                }
                cluster += cluster.constant(1.0);
            }
            for v in 0..VECTORS {
                let lane = first + v * lanes;
                let squared_norm = Vector::load(simd, &squared_norms[lane..]);
                let threshold = least[v] + self.tie_margin(rows, least[v], squared_norm);
                certain |= u64::from(threshold.lt(second_least[v]).bits()) << lane;
                threshold.store(&mut thresholds[lane..]);
                label[v].store(&mut labels[lane..]);
            }
        }
        let labels = labels.map(|label| label.to_bits() % FIRST_LABEL);
        for i in set_bits(block.set_certain(simd, offset, labels, certain)) {
            let candidates = (0..self.k).filter(|&cluster| scores[cluster][i] <= thresholds[i]);
            block.set_candidates(offset + i, candidates);
        }
    }

    /// Writes each center's squared distances from some whole tiles of rows into `lines`, from
    /// `start(center)` on. Returns the offsets of the rows for which one is too rough for seeding.
    #[inline(always)]
    pub fn estimate_distances<S: Simd>(
        &self,
        simd: S,
        all_rows: &SketchedRows,
        rows: Range<usize>,
        start: &impl Fn(usize) -> usize,
        lines: &mut [f64],
    ) -> Vec<usize> {
        let SketchedRows { sketch, frame } = all_rows;
        let mut scores = Aligned::zeros(TILE * self.k);
        let scores = scores.as_chunks_mut().0;
        let unit = frame.scale[0].powi(-2);
        let mut too_rough = Vec::new();
        for offsets in parallel::blocks(0..rows.len(), TILE) {
            let first = rows.start + offsets.start;
            self.score(simd, sketch, first / TILE, scores);
            let squared_norms = &sketch.squared_norms[first..][..TILE];
            let mut usable = 0;
            for lane in (0..TILE).step_by(Vector::<S, f32>::LANES) {
                let mut least = Vector::splat(simd, f32::INFINITY);
                for line in &*scores {
                    least = least.min(Vector::load(simd, &line[lane..]));
                }
                let squared_norm = Vector::load(simd, &squared_norms[lane..]);
                let error = self.error_bound(sketch, least, squared_norm);
                let is_usable = (error * error.constant(USABLE_IN_ERRORS)).lt(least + squared_norm);
                usable |= u64::from(is_usable.bits()) << lane;
            }
            for (cluster, scores) in scores.iter().enumerate() {
                let line = &mut lines[start(cluster) + offsets.start..][..TILE];
                for ((to, score), squared_norm) in line.iter_mut().zip(scores).zip(squared_norms) {
                    *to = f64::from(score + squared_norm) * unit;
                }
            }
            let unusable = set_bits(first_bits(offsets.len()) & !usable);
            too_rough.extend(unusable.map(|offset| offsets.start + offset));
        }
        too_rough
    }
}
