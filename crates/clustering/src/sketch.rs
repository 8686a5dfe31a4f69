//! A 16-bit copy of some points, which settles every comparison that is not close. k-means and the
//! search for neighbours both use it.

use std::ops::Range;

use statlearn_compute::distance::{Panels, ROUNDER, box_levels};
use statlearn_compute::simd::{Aligned, Simd, Vector};
use statlearn_compute::{Frame, dispatch, parallel, prefer_huge_pages};
use statlearn_core::{Features, Result};

/// The points in a panel.
pub(crate) const TILE: usize = Panels::<f32>::WIDTH;
/// The norm of every point, in its own steps. No level, and no sum of products, can overflow.
const NORM_IN_STEPS: f32 = 32_500.0;
/// Up to this squared norm, no `f32` sum of a few squared distances overflows.
const LARGEST: f32 = 1e30;
/// Is added to squared norms and errors, so that none underflows.
pub(crate) const TINY: f32 = 1e-30;
/// With more features, rounding to whole steps could carry a sum of products past 31 bits.
const MOST_FEATURES: usize = 1 << 16;
/// Enough rows for a rough median and quartiles.
const SAMPLED_ROWS: usize = 15;
/// Rounding or moving an entry costs about this many multiply-adds.
const WORK_PER_ENTRY: usize = 8;
/// Covers the rounding of the entries to `f32`, and of their division by the step: as a share of how
/// far a point has moved, and in steps.
const SINGLE_PRECISION_MARGIN: f32 = 0.01;
/// The roundings in a squared distance, besides one for each word.
const OTHER_ROUNDINGS: usize = 12;
/// Covers the error of a sketched norm and distance in the triangle inequality.
const TRIANGLE_MARGIN: f32 = 1.05;

/// Some whole panels of a sketch, which one task fills.
struct Part<'a> {
    rows: Range<usize>,
    levels: &'a mut [f32],
    steps: &'a mut [f32],
    squared_norms: &'a mut [f32],
}

/// Points in a [`Frame`], each rounded to whole multiples, its *levels*, of a step of its own. Two
/// levels make a *word*, and words lie in panels for [`LevelDot`](statlearn_compute::distance::LevelDot).
///
/// The squared distance between two rounded points is the sum of their `squared_norms`, less twice
/// their `steps` times their `LevelDot`. [`error_bound`](Self::error_bound) bounds how far that is from the truth.
#[derive(Clone, Default)]
pub(crate) struct Sketch {
    levels: Aligned<f32>,
    /// The step of each point, padded to whole panels.
    pub steps: Vec<f32>,
    /// The squared norm of each rounded point, padded to whole panels.
    pub squared_norms: Vec<f32>,
    n_features: usize,
    displacement: f32,
}

impl Sketch {
    /// A frame that suits `x`: the medians of a few rows, which outliers cannot drag away, and one
    /// scale that brings those rows to about unit size.
    pub fn frame_for(x: Features<'_>) -> Frame {
        let (n, p) = x.shape();
        let count = n.min(SAMPLED_ROWS);
        let mut sample = [0.0; SAMPLED_ROWS];
        let mut spread = 0.0_f64;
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
        let padded = rows.len().next_multiple_of(TILE);
        let p = x.n_columns();
        if p > MOST_FEATURES {
            return Ok(false);
        }
        if (padded, p) != (self.steps.len(), self.n_features) {
            self.levels = Aligned::try_zeros("a 16-bit copy of x", padded, p.div_ceil(2))?;
            prefer_huge_pages(&mut self.levels);
            self.steps = vec![0.0; padded];
            self.squared_norms = vec![0.0; padded];
            self.n_features = p;
        }
        let words = self.n_words();
        let run = TILE * parallel::block_length(WORK_PER_ENTRY * TILE * p);
        let fill = |part: Part<'_>| part.fill(x, frame, words);
        let runs = self.steps.chunks_mut(run).zip(self.squared_norms.chunks_mut(run));
        let runs = parallel::blocks(rows, run).zip(self.levels.chunks_mut(run * words)).zip(runs);
        let parts = runs.map(|((rows, levels), (steps, squared_norms))| Part {
            rows,
            levels,
            steps,
            squared_norms,
        });
        let worst = if padded <= run {
            parts.map(fill).fold(0.0, f32::max)
        } else {
            parallel::map(parts, fill).into_iter().fold(0.0, f32::max)
        };
        let in_steps = (1.0 + SINGLE_PRECISION_MARGIN) * worst.sqrt() + SINGLE_PRECISION_MARGIN;
        self.displacement = in_steps / NORM_IN_STEPS;
        Ok(self.displacement.is_finite())
    }

    /// The words that each point takes.
    #[inline(always)]
    pub fn n_words(&self) -> usize {
        self.n_features.div_ceil(2)
    }

    /// One panel: word j of its point i is at `j * TILE + i`.
    #[inline(always)]
    pub fn panel(&self, index: usize) -> &[f32] {
        let size = TILE * self.n_words();
        &self.levels[index * size..][..size]
    }

    /// Writes the words of one point.
    #[inline(always)]
    pub fn copy_point(&self, point: usize, words: &mut [f32]) {
        for (word, line) in words.iter_mut().zip(self.panel(point / TILE).as_chunks::<TILE>().0) {
            *word = line[point % TILE];
        }
    }

    /// Overwrites one point with the first of another sketch in the same frame.
    pub fn replace(&mut self, point: usize, source: &Self) {
        let first = (point / TILE * self.n_words()) * TILE + point % TILE;
        for (word, line) in source.panel(0).as_chunks::<TILE>().0.iter().enumerate() {
            self.levels[first + word * TILE] = line[0];
        }
        self.steps[point] = source.steps[0];
        self.squared_norms[point] = source.squared_norms[0];
        self.displacement = self.displacement.max(source.displacement);
    }

    /// Rearranges each [`panel`](Self::panel) to hold one point after another.
    pub fn transpose_panels(&mut self) {
        let words = self.n_words();
        let run = TILE * words * parallel::block_length(WORK_PER_ENTRY * TILE * words);
        parallel::for_each_chunk(&mut self.levels, run, |_, panels| {
            let mut copy = vec![0.0; TILE * words];
            for panel in panels.chunks_exact_mut(TILE * words) {
                copy.copy_from_slice(panel);
                for (point, line) in panel.chunks_exact_mut(words).enumerate() {
                    for (word, from) in line.iter_mut().zip(copy.as_chunks::<TILE>().0) {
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
    pub fn displacement(&self) -> f32 {
        self.displacement
    }

    /// The error of the `f32` arithmetic in a squared distance, as a share of (‖a‖ + ‖b‖)².
    #[inline(always)]
    pub fn arithmetic_error(&self) -> f32 {
        (self.n_words() + OTHER_ROUNDINGS) as f32 * f32::EPSILON / 2.0
    }

    /// The most by which a computed `squared_distance` is wrong, between a point of this sketch and one
    /// of an `other`, whose norms are at most `largest_other_norm`.
    ///
    /// If the two points have moved by δ in all, and the arithmetic is off by ε², it is
    /// ε² + δ·(δ + 2·(distance + ε)).
    #[inline(always)]
    pub fn error_bound<S: Simd>(
        &self,
        squared_distance: Vector<S, f32>,
        squared_norm: Vector<S, f32>,
        other: &Self,
        largest_other_norm: f32,
    ) -> Vector<S, f32> {
        let constant = |value: f32| squared_distance.constant(value.into());
        let norm = squared_norm.sqrt();
        let distance = squared_distance.abs().sqrt();
        // A point at that distance is no farther from the origin than this, however far others are.
        let other_norm =
            constant(largest_other_norm).min((norm + distance) * constant(TRIANGLE_MARGIN));
        let delta =
            norm.mul_add(constant(self.displacement), other_norm * constant(other.displacement));
        let epsilon = (norm + other_norm) * constant(self.arithmetic_error().sqrt());
        let from_moves =
            delta.mul_add(delta + constant(2.0) * (distance + epsilon), constant(TINY));
        epsilon.mul_add(epsilon, from_moves)
    }
}

impl Part<'_> {
    /// Rounds its rows of `x`. Returns the largest squared distance, in steps, by which one moved.
    fn fill(self, x: Features<'_>, frame: &Frame, n_words: usize) -> f32 {
        let mut values = Aligned::zeros(2 * n_words * TILE);
        let mut worst = 0.0_f32;
        for (index, rows) in parallel::blocks(self.rows, TILE).enumerate() {
            let count = rows.len();
            frame.pack_columns(x, rows, &mut values, TILE);
            let levels = &mut self.levels[index * n_words * TILE..][..n_words * TILE];
            let steps = &mut self.steps[index * TILE..][..TILE];
            let norms = &mut self.squared_norms[index * TILE..][..TILE];
            worst = worst.max(dispatch!(|simd| round(simd, &values, count, levels, steps, norms)));
        }
        worst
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
    let mut worst = zero;
    let rounder = zero.constant(ROUNDER.into());
    for lane in (0..count).step_by(Vector::<S, f32>::LANES) {
        let mut sum = zero.constant(TINY.into());
        for line in values.as_chunks::<TILE>().0 {
            let value = Vector::load(simd, &line[lane..]);
            sum = value.mul_add(value, sum);
        }
        let step = sum.sqrt() * zero.constant(f64::from(1.0 / NORM_IN_STEPS));
        let per_step = zero.constant(1.0) / step;
        let mut norm = zero;
        let mut moved = zero;
        let pairs_of_lines = values.as_chunks::<{ 2 * TILE }>().0;
        for (lines, words) in pairs_of_lines.iter().zip(levels.as_chunks_mut::<TILE>().0) {
            let low = Vector::load(simd, &lines[lane..]) * per_step;
            let high = Vector::load(simd, &lines[TILE + lane..]) * per_step;
            let [boxed, squares] = box_levels(low, high);
            boxed.store(&mut words[lane..]);
            // Adding and subtracting the rounder leaves the nearest whole number.
            let low_error = low - ((low + rounder) - rounder);
            let high_error = high - ((high + rounder) - rounder);
            norm += squares;
            moved += low_error.mul_add(low_error, high_error * high_error);
        }
        step.store(&mut steps[lane..]);
        (norm * step * step).store(&mut squared_norms[lane..]);
        let in_range = sum.lt(zero.constant(LARGEST.into()));
        worst = worst.max(in_range.select(moved, zero.constant(f64::INFINITY)));
    }
    worst.greatest()
}

#[cfg(test)]
mod tests {
    use statlearn_compute::distance::{LevelDot, scan_panel, unbox_sums};
    use statlearn_compute::simd::Level;
    use statlearn_core::faer::Mat;

    use super::*;
    use crate::testing::uniform;

    /// Compares the distances from point i to the points of the first panel with the exact ones.
    #[inline(always)]
    fn check_point<S: Simd>(simd: S, sketch: &Sketch, i: usize, exact: &[f64]) {
        let mut words = vec![0.0; sketch.n_words()];
        sketch.copy_point(i, &mut words);
        let check = |_, lane: usize, sums| {
            let norms = Vector::load(simd, &sketch.squared_norms[lane..]);
            let dots = unbox_sums(sums) * Vector::load(simd, &sketch.steps[lane..]);
            let own_norm = Vector::splat(simd, sketch.squared_norms[i]);
            let found = norms + own_norm - dots * Vector::splat(simd, 2.0 * sketch.steps[i]);
            let bounds = sketch.error_bound(found, norms, sketch, f32::MAX);
            for (offset, exact) in exact.iter().skip(lane).take(found.lanes().len()).enumerate() {
                let error = (f64::from(found.lanes()[offset]) - exact).abs();
                assert!(error <= bounds.lanes()[offset].into());
            }
        };
        scan_panel(simd, LevelDot, sketch.panel(0), 1, |_| &words, check);
    }

    #[test]
    fn sketched_distances_are_within_their_error_bounds() {
        for (n, p) in [(1, 1), (64, 2), (37, 5), (50, 301)] {
            let values = uniform(3, n, p);
            let x = Mat::from_fn(n, p, |i, j| 1e6 + (18.0 * values[(i, j)] - 9.0).sinh());
            let frame = Sketch::frame_for((&x).into());
            let exact = |i, j| (x.row(i) - x.row(j)).squared_norm_l2() * frame.scale[0].powi(2);
            for level in Level::available() {
                level.run(|| {
                    let mut sketch = Sketch::default();
                    assert!(sketch.load((&x).into(), 0..n, &frame).unwrap());
                    for i in 0..n {
                        let from_point: Vec<f64> = (0..n).map(|j| exact(i, j)).collect();
                        dispatch!(|simd| check_point(simd, &sketch, i, &from_point));
                    }
                });
            }
        }
    }
}
