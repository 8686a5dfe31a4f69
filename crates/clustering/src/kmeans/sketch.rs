//! A 16-bit picture of some points, which settles every comparison that is not close.

use std::ops::Range;

use statlearn_compute::distance::{Panels, ROUNDER, box_levels};
use statlearn_compute::simd::{Aligned, Simd, Vector};
use statlearn_compute::{Frame, dispatch, parallel, prefer_huge_pages};
use statlearn_core::{Features, Result};

const WIDTH: usize = Panels::<f32>::WIDTH;
/// The norm of every point, in its own steps. No level, and no sum of products, can overflow.
const NORM_IN_STEPS: f32 = 32_500.0;
/// Up to this squared norm, no `f32` sum of a few squared distances overflows.
const LARGEST: f32 = 1e30;
const MOST_FEATURES: usize = 1 << 16;
const SAMPLED_ROWS: usize = 15;

/// The levels, steps and squared norms of some whole panels.
type Part<'a> = ((&'a mut [f32], &'a mut [f32]), &'a mut [f32]);

/// Points in a [`Frame`], each rounded to whole multiples of a step of its own, in panels for
/// [`LevelDot`](super::LevelDot). It takes 2 bytes for each entry.
///
/// The squared distance between two rounded points is the sum of their `squared_norms`, less twice
/// their `steps` times their `LevelDot`. [`slack`](Self::slack) bounds how far that is from the truth.
#[derive(Debug, Clone, Default)]
pub struct Sketch {
    levels: Aligned<f32>,
    /// The step of each point, padded to whole panels.
    pub steps: Vec<f32>,
    /// The squared norm of each rounded point, padded to whole panels.
    pub squared_norms: Vec<f32>,
    n_features: usize,
    blur: f32,
}

impl Sketch {
    /// The points in a panel.
    pub const WIDTH: usize = WIDTH;

    /// A frame that suits `x`: the medians of a few rows, which outliers cannot drag away, and one
    /// scale that brings those rows to about unit size.
    pub fn frame_for(x: Features<'_>) -> Frame {
        let (n, p) = x.shape();
        let count = n.min(SAMPLED_ROWS);
        let (mut sample, mut spread) = ([0.0; SAMPLED_ROWS], 0.0_f64);
        let median = |column| {
            for i in 0..count {
                sample[i] = x.get(i * n / count, column).unwrap_or_default();
            }
            sample[..count].sort_unstable_by(f64::total_cmp);
            spread = spread.max(sample[3 * count / 4] - sample[count / 4]);
            sample[count / 2]
        };
        let shift = (0..p).map(median).collect();
        Frame { shift, scale: vec![if spread.is_normal() { 1.0 / spread } else { 1.0 }; p] }
    }

    /// Replaces the points with some dense rows of `x`, reusing its memory if it can. Returns
    /// whether the sketch is usable: every entry was finite, and not too far out for `f32`.
    pub fn load(&mut self, x: Features<'_>, rows: Range<usize>, frame: &Frame) -> Result<bool> {
        let (padded, p) = (rows.len().next_multiple_of(WIDTH), x.n_columns());
        if p > MOST_FEATURES {
            return Ok(false);
        }
        if (padded, p) != (self.steps.len(), self.n_features) {
            self.levels = Aligned::try_zeros("a 16-bit copy of x", padded, p.div_ceil(2))?;
            prefer_huge_pages(&mut self.levels);
            (self.steps, self.squared_norms, self.n_features) =
                (vec![0.0; padded], vec![0.0; padded], p);
        }
        let (words, run) = (self.n_words(), WIDTH * parallel::block_length(8 * WIDTH * p));
        let fill = |(part, ((levels, steps), norms)): (usize, Part<'_>)| {
            let (mut values, mut worst) = (Aligned::zeros(2 * words * WIDTH), 0.0_f32);
            let panels = levels.chunks_mut(words * WIDTH).zip(steps.chunks_mut(WIDTH));
            for (index, ((levels, steps), norms)) in panels.zip(norms.chunks_mut(WIDTH)).enumerate()
            {
                let first = rows.start + part * run + index * WIDTH;
                frame.pack_columns(x, first..rows.end.min(first + WIDTH), &mut values, WIDTH);
                let count = WIDTH.min(rows.end - first);
                worst =
                    worst.max(dispatch!(|simd| round(simd, &values, count, levels, steps, norms)));
            }
            worst
        };
        let parts = self.levels.chunks_mut(run * words).zip(self.steps.chunks_mut(run));
        let parts = parts.zip(self.squared_norms.chunks_mut(run)).enumerate();
        let worst = match padded <= run {
            true => parts.map(fill).fold(0.0, f32::max),
            false => parallel::map(parts, fill).into_iter().fold(0.0, f32::max),
        };
        // The last term is for the rounding of the entries to `f32`, and of their division.
        self.blur = (1.01 * worst.sqrt() + 0.01) / NORM_IN_STEPS;
        Ok(self.blur.is_finite())
    }

    /// The boxes of two levels that each point takes.
    #[inline(always)]
    pub fn n_words(&self) -> usize {
        self.n_features.div_ceil(2)
    }

    /// One panel: word j of its point i is at `j * WIDTH + i`.
    #[inline(always)]
    pub fn panel(&self, index: usize) -> &[f32] {
        let size = WIDTH * self.n_words();
        &self.levels[index * size..][..size]
    }

    /// Writes the words of one point.
    #[inline(always)]
    pub fn copy_point(&self, point: usize, words: &mut [f32]) {
        for (word, line) in words.iter_mut().zip(self.panel(point / WIDTH).chunks_exact(WIDTH)) {
            *word = line[point % WIDTH];
        }
    }

    /// Overwrites one point with the first of another sketch in the same frame.
    pub fn replace(&mut self, point: usize, source: &Self) {
        let first = (point / WIDTH * self.n_words()) * WIDTH + point % WIDTH;
        for (word, line) in source.panel(0).chunks_exact(WIDTH).enumerate() {
            self.levels[first + word * WIDTH] = line[0];
        }
        (self.steps[point], self.squared_norms[point]) = (source.steps[0], source.squared_norms[0]);
        self.blur = self.blur.max(source.blur);
    }

    /// Rearranges each [`panel`](Self::panel) to hold one point after another.
    pub fn transpose_panels(&mut self) {
        let words = self.n_words();
        let run = WIDTH * words * parallel::block_length(8 * WIDTH * words);
        parallel::for_each_chunk(&mut self.levels, run, |_, panels| {
            let mut copy = vec![0.0; WIDTH * words];
            for panel in panels.chunks_exact_mut(WIDTH * words) {
                copy.copy_from_slice(panel);
                for (point, line) in panel.chunks_exact_mut(words).enumerate() {
                    for (word, from) in line.iter_mut().zip(copy.chunks_exact(WIDTH)) {
                        *word = from[point];
                    }
                }
            }
        });
    }

    /// Once the panels are transposed, the words of up to `count` points from `first` on.
    #[inline(always)]
    pub fn words_of(&self, first: usize, count: usize) -> &[f32] {
        let rest = self.levels.get(first * self.n_words()..).unwrap_or_default();
        &rest[..rest.len().min(count * self.n_words())]
    }

    /// The most by which rounding has moved a point, as a share of its norm.
    #[inline(always)]
    pub fn blur(&self) -> f32 {
        self.blur
    }

    /// The most by which a computed squared distance of about `squared` is wrong, for a point of
    /// this sketch and one of an `other` whose norms are at most `other_norm`.
    #[inline(always)]
    pub fn slack<S: Simd>(
        &self,
        squared: Vector<S, f32>,
        squared_norm: Vector<S, f32>,
        (other, other_norm): (&Self, f32),
    ) -> Vector<S, f32> {
        let constant = |value: f32| squared.constant(value.into());
        let (norm, distance) = (squared_norm.sqrt(), squared.abs().sqrt());
        // A point at that distance is no farther from the origin than this, however far others are.
        let reach = constant(other_norm).min((norm + distance) * constant(1.05));
        let blur = norm.mul_add(constant(self.blur), reach * constant(other.blur));
        let rounding = (norm + reach) * constant(self.rounding().sqrt());
        let off = blur.mul_add(blur + constant(2.0) * (distance + rounding), constant(1e-30));
        rounding.mul_add(rounding, off)
    }

    /// The error of the `f32` arithmetic in a squared distance, as a share of (‖a‖ + ‖b‖)².
    #[inline(always)]
    pub fn rounding(&self) -> f32 {
        (self.n_words() + 12) as f32 * f32::EPSILON / 2.0
    }
}

/// Rounds the first `count` points of a panel. Returns the largest squared distance, in steps, by
/// which one moved: infinite if one is out of range.
#[inline(always)]
fn round<S: Simd>(
    simd: S,
    values: &[f32],
    count: usize,
    levels: &mut [f32],
    steps: &mut [f32],
    squared_norms: &mut [f32],
) -> f32 {
    let zero = Vector::<S, f32>::zero(simd);
    let (mut worst, rounder) = (zero, zero.constant(ROUNDER.into()));
    for lane in (0..count).step_by(Vector::<S, f32>::LANES) {
        let mut sum = zero.constant(1e-30);
        for line in values.chunks_exact(WIDTH) {
            let value = Vector::load(simd, &line[lane..]);
            sum = value.mul_add(value, sum);
        }
        let step = sum.sqrt() * zero.constant(f64::from(1.0 / NORM_IN_STEPS));
        let (per_step, mut norm, mut moved) = (zero.constant(1.0) / step, zero, zero);
        for (lines, words) in values.chunks_exact(2 * WIDTH).zip(levels.chunks_exact_mut(WIDTH)) {
            let low = Vector::load(simd, &lines[lane..]) * per_step;
            let high = Vector::load(simd, &lines[WIDTH + lane..]) * per_step;
            let [boxed, squares] = box_levels(low, high);
            boxed.store(&mut words[lane..]);
            let (low, high) =
                (low - ((low + rounder) - rounder), high - ((high + rounder) - rounder));
            (norm, moved) = (norm + squares, moved + low.mul_add(low, high * high));
        }
        step.store(&mut steps[lane..]);
        (norm * step * step).store(&mut squared_norms[lane..]);
        let in_range = sum.lt(zero.constant(LARGEST.into()));
        worst = worst.max(in_range.select(moved, zero.constant(f64::INFINITY)));
    }
    worst.greatest()
}

#[cfg(test)]
mod tests;
