//! Rows and centres in 16 bits, and the scores that compare them.

use statlearn_compute::Frame;
use statlearn_compute::distance::{LevelDot, scan_panel, unbox_sums};
use statlearn_compute::simd::{Simd, Vector};
use statlearn_core::Result;

use super::centers::Centers;
use crate::kmeans::sketch::Sketch;

pub(super) const TILE: usize = Sketch::WIDTH;

/// The sketch of all the rows.
pub(super) struct Rows {
    pub sketch: Sketch,
    pub frame: Frame,
}

/// The sketch of the centres, in the frame of the rows.
#[derive(Debug, Clone, Default)]
pub(super) struct Filter {
    pub sketch: Sketch,
    /// One centre after another.
    words: Vec<f32>,
    largest_norm: f32,
    pub k: usize,
}

impl Filter {
    /// Takes new centres, and tells whether `f32` can hold them and number them.
    pub fn load(&mut self, centers: &Centers, frame: &Frame) -> Result<bool> {
        self.k = centers.k();
        if self.k >= 1 << 23 || !self.sketch.load(centers.as_mat().into(), 0..self.k, frame)? {
            return Ok(false);
        }
        self.words.resize(self.k * self.sketch.n_words(), 0.0);
        for (cluster, words) in self.words.chunks_exact_mut(self.sketch.n_words()).enumerate() {
            self.sketch.copy_point(cluster, words);
        }
        let norms = self.sketch.squared_norms[..self.k].iter();
        self.largest_norm = 1.01 * norms.copied().fold(0.0, f32::max).sqrt();
        Ok(true)
    }

    #[inline(always)]
    pub fn words(&self, cluster: usize) -> &[f32] {
        &self.words[cluster * self.sketch.n_words()..][..self.sketch.n_words()]
    }

    /// Writes a line of scores for each centre: its squared distance from each row of a tile, less
    /// that row's squared norm.
    #[inline(always)]
    pub fn score<S: Simd>(&self, simd: S, rows: &Sketch, tile: usize, scores: &mut [[f32; TILE]]) {
        let (words, steps) = (self.sketch.n_words(), &rows.steps[tile * TILE..][..TILE]);
        let (own_steps, norms) =
            (&self.sketch.steps[..self.k], &self.sketch.squared_norms[..self.k]);
        let (scores, mut factors) = (&mut scores[..self.k], [0.0; TILE]);
        factors.iter_mut().zip(steps).for_each(|(factor, step)| *factor = -2.0 * step);
        scan_panel(
            simd,
            LevelDot,
            rows.panel(tile),
            self.k,
            #[inline(always)]
            |cluster| &self.words[cluster * words..],
            #[inline(always)]
            |cluster, lane, sums| {
                let dot = unbox_sums(sums) * Vector::splat(simd, own_steps[cluster]);
                let factor = Vector::load(simd, &factors[lane..]);
                dot.mul_add(factor, Vector::splat(simd, norms[cluster]))
                    .store(&mut scores[cluster][lane..]);
            },
        );
    }

    /// The most by which a score, or any lower one, is wrong for rows of these squared norms.
    #[inline(always)]
    pub fn slack<S: Simd>(
        &self,
        rows: &Sketch,
        score: Vector<S, f32>,
        norm: Vector<S, f32>,
    ) -> Vector<S, f32> {
        rows.slack(score + norm, norm, (&self.sketch, self.largest_norm))
    }
}
