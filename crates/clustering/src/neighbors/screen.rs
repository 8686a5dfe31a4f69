//! Lower bounds on the sums of [`MetricPoints`], in low precision.

use statlearn_compute::Frame;
use statlearn_compute::distance::{
    AbsoluteDifference, LevelDot, MetricPoints, Panels, scan_panel, unbox_sums,
};
use statlearn_compute::simd::Simd;
use statlearn_core::{Features, Result};

use crate::sketch::{Sketch, TILE, TINY};

/// The share m by which limits are raised, to absorb part of the screen's error.
const MARGIN: f32 = 1e-3;
/// The 2·(1 + m) of the inequality in [`Screen::describe`], rounded up.
const CROSS_TERM: f32 = 2.1;
/// Points are scaled so that the largest entry is this. Its square is far from both ends of `f32`.
const LARGEST_ENTRY: f64 = 1e10;
/// The square of the scale must be finite.
const LARGEST_SCALE: f64 = 1e150;

enum LowPrecision {
    /// For sums of squared differences.
    Sketch(Sketch),
    /// For sums of absolute differences.
    Panels(Panels<f32>),
    /// The points have too many features to sketch, so every bound is 0.
    None,
}

/// For points a and b, `scan(a, b)·steps[a]·factors[b] + offsets[a] + offsets[b]` is a lower bound on
/// their sum times `unit`.
pub(super) struct Screen {
    copy: LowPrecision,
    frame: Frame,
    /// The copy again, one point after another.
    words: Vec<f32>,
    pub n_words: usize,
    pub steps: Vec<f32>,
    pub factors: Vec<f32>,
    /// Infinite for a point that is nobody's neighbour.
    pub offsets: Vec<f32>,
    pub unit: f64,
    /// The memory in which a point that has moved is sketched again.
    moved: Sketch,
}

impl Screen {
    pub fn new(points: &MetricPoints) -> Result<Self> {
        let x = Features::from(points.as_mat());
        let (n, p) = x.shape();
        let frame = frame_for(points);
        let scale = frame.scale[0];
        let mut sketch = Sketch::default();
        let (copy, n_words, unit) = if points.is_manhattan() {
            (LowPrecision::Panels(Panels::new(x, &frame)?), p, scale)
        } else if sketch.load(x, 0..n, &frame)? {
            let n_words = sketch.n_words();
            (LowPrecision::Sketch(sketch), n_words, scale * scale)
        } else {
            (LowPrecision::None, 0, 1.0)
        };
        let padded = n.next_multiple_of(TILE);
        let mut screen = Self {
            copy,
            frame,
            words: vec![0.0; n * n_words],
            n_words,
            steps: vec![1.0; padded],
            factors: vec![1.0; padded],
            offsets: vec![f32::INFINITY; padded],
            unit: unit * f64::from(1.0 + 2.0 * MARGIN + p as f32 * f32::EPSILON),
            moved: Sketch::default(),
        };
        (0..n).for_each(|point| screen.describe(points, point));
        Ok(screen)
    }

    /// Writes a point's words, step, factor and offset.
    fn describe(&mut self, points: &MetricPoints, point: usize) {
        let words = &mut self.words[point * self.n_words..][..self.n_words];
        let offset = match &self.copy {
            LowPrecision::Sketch(sketch) => {
                sketch.copy_point(point, words);
                self.steps[point] = sketch.steps[point];
                self.factors[point] = -2.0 * sketch.steps[point];
                // If rounding moves the points by δa and δb, (d + δa + δb)² is at most
                // (1 + m)·d² + 2(1 + m)(δa² + δb²)/m.
                let from_moves = CROSS_TERM * sketch.displacement().powi(2) / MARGIN;
                let error = from_moves + 2.0 * sketch.arithmetic_error();
                (1.0 - error) * sketch.squared_norms[point]
            }
            LowPrecision::Panels(_) => {
                self.frame.pack_rows(points.as_mat().into(), point..point + 1, words, self.n_words);
                -f32::EPSILON * words.iter().map(|word| word.abs()).sum::<f32>()
            }
            LowPrecision::None => 0.0,
        };
        self.offsets[point] = offset - TINY;
    }

    /// Takes note that a Euclidean point has moved, within the hull of all of them.
    pub fn note_move(&mut self, points: &MetricPoints, point: usize) -> Result<()> {
        if let LowPrecision::Sketch(sketch) = &mut self.copy {
            self.moved.load(points.as_mat().into(), point..point + 1, &self.frame)?;
            sketch.replace(point, &self.moved);
        }
        self.describe(points, point);
        Ok(())
    }

    /// Writes a line for each of some points, with its low-precision sums with those of a panel.
    #[inline(always)]
    pub fn scan<S: Simd>(&self, simd: S, points: &[u32], panel: usize, lines: &mut [[f32; TILE]]) {
        let words = {
            #[inline(always)]
            |index: usize| &self.words[points[index] as usize * self.n_words..]
        };
        match &self.copy {
            LowPrecision::Sketch(sketch) => scan_panel(
                simd,
                LevelDot,
                sketch.panel(panel),
                points.len(),
                words,
                #[inline(always)]
                |index, lane, sums| unbox_sums(sums).store(&mut lines[index][lane..]),
            ),
            LowPrecision::Panels(panels) => scan_panel(
                simd,
                AbsoluteDifference,
                panels.panel(panel),
                points.len(),
                words,
                #[inline(always)]
                |index, lane, sums| sums.store(&mut lines[index][lane..]),
            ),
            LowPrecision::None => lines.fill([0.0; TILE]),
        }
    }
}

fn frame_for(points: &MetricPoints) -> Frame {
    let mut frame = Sketch::frame_for(points.as_mat().into());
    let mut largest = 0.0;
    for point in 0..points.n_points() {
        for (value, shift) in points.row(point).iter().zip(&frame.shift) {
            let size = (value - shift).abs();
            largest = if size > largest { size } else { largest };
        }
    }
    frame.scale.fill((LARGEST_ENTRY / largest).min(LARGEST_SCALE));
    frame
}
