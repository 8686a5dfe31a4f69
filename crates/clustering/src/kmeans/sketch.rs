//! A 16-bit picture of the rows, which settles every comparison that is not close.

use statlearn_core::{Axis, Features, Result, try_zeros};
use statlearn_linalg_utils::distance::Panels;
use statlearn_linalg_utils::simd::{Aligned, Simd, Vector};
use statlearn_linalg_utils::slices::dot_in;
use statlearn_linalg_utils::{Frame, dispatch, parallel};

use super::centers::Centers;
use super::points::Points;

/// The rows of a tile, which share a step.
pub(super) const TILE: usize = Panels::<f32>::WIDTH;
/// Up to this squared norm, no `f32` sum of a few squared distances overflows.
const LARGEST: f32 = 1e30;
const SAMPLED_ROWS: usize = 15;

/// Centres the rows on the medians of a few, which outliers cannot drag away, at about unit size.
pub(super) fn frame_of(x: Features<'_>) -> Frame {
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

/// Rows as whole multiples of their tile's step, in a [`Frame`].
pub(super) struct Sketch {
    pub frame: Frame,
    levels: Vec<i16>,
    steps: Vec<f32>,
    squared_norms: Vec<f32>,
}

/// The rows of a tile are `step` times its `values`, give or take `blur` in distance.
pub(super) struct Tile<'a> {
    pub values: &'a [f32],
    pub squared_norms: &'a [f32],
    pub step: f32,
    pub blur: f32,
}

impl Sketch {
    /// Stores each tile `by` rows or by columns. It is `None` for sparse rows, and for rows whose
    /// sizes differ too much for `f32`. Either way, the rows have been checked to be finite.
    pub fn new(points: &Points<'_>, by: Axis) -> Result<Option<Self>> {
        let (x, (n, p)) = (points.x, points.x.shape());
        if x.is_sparse() {
            return x.check_finite().map(|()| None);
        }
        let (frame, n_tiles) = (frame_of(x), n.div_ceil(TILE));
        let mut levels = try_zeros("a 16-bit copy of x", n_tiles * TILE, p)?;
        let (mut steps, mut squared_norms) = (vec![0.0; n_tiles], vec![0.0; n_tiles * TILE]);
        let block = parallel::block_length(8 * TILE * p);
        let parts = levels.chunks_mut(block * TILE * p).zip(squared_norms.chunks_mut(block * TILE));
        let parts = parts.zip(steps.chunks_mut(block)).enumerate();
        let in_range = parallel::map(parts, |(part, ((levels, norms), steps))| {
            let mut values = Aligned::zeros(TILE * p);
            let tiles = levels.chunks_mut(TILE * p).zip(norms.chunks_mut(TILE)).zip(steps);
            tiles.enumerate().all(|(index, ((levels, norms), step))| {
                let first = (part * block + index) * TILE;
                dispatch!(|simd| {
                    let in_range = pack(simd, (x, &frame), first, by, &mut values, norms);
                    *step = quantize(simd, &values, levels);
                    in_range
                })
            })
        });
        if in_range.contains(&false) {
            return x.check_finite().map(|()| None);
        }
        Ok(Some(Self { frame, levels, steps, squared_norms }))
    }

    /// Expands a tile into `buffer`, which has its size.
    #[inline(always)]
    pub fn tile<'a>(&'a self, index: usize, buffer: &'a mut [f32]) -> Tile<'a> {
        let levels = &self.levels[index * buffer.len()..][..buffer.len()];
        for (value, &level) in buffer.iter_mut().zip(levels) {
            *value = f32::from(level);
        }
        let (squared_norms, step) =
            (&self.squared_norms[index * TILE..][..TILE], self.steps[index]);
        Tile { values: buffer, squared_norms, step, blur: step * self.blur_per_step() }
    }

    /// Each entry is within half a step, and a little more for the rounding of that division.
    #[inline(always)]
    fn blur_per_step(&self) -> f32 {
        0.51 * (self.frame.shift.len() as f32).sqrt()
    }
}

/// Packs the tile from row `first` with its squared norms, and tells whether `f32` can hold them.
#[inline(always)]
pub(super) fn pack<S: Simd>(
    simd: S,
    (x, frame): (Features<'_>, &Frame),
    first: usize,
    by: Axis,
    values: &mut [f32],
    squared_norms: &mut [f32],
) -> bool {
    let (rows, p) = (first..x.n_rows().min(first + TILE), x.n_columns());
    if rows.len() < TILE {
        values.fill(0.0);
    }
    if by == Axis::Rows {
        frame.pack_rows(x, rows, values, p);
        for (norm, row) in squared_norms.iter_mut().zip(values.chunks_exact(p)) {
            *norm = dot_in(simd, row, row);
        }
    } else {
        frame.pack_columns(x, rows, values, TILE);
        for lane in (0..TILE).step_by(Vector::<S, f32>::LANES) {
            let mut sum = Vector::zero(simd);
            for line in values.chunks_exact(TILE) {
                let value = Vector::load(simd, &line[lane..]);
                sum = value.mul_add(value, sum);
            }
            sum.store(&mut squared_norms[lane..]);
        }
    }
    squared_norms.iter().fold(true, |all, &norm| all & (norm < LARGEST))
}

/// Rounds a tile to multiples of the step that it returns.
#[inline(always)]
fn quantize<S: Simd>(simd: S, values: &[f32], levels: &mut [i16]) -> f32 {
    // Adding this leaves the nearest whole number in the low bits.
    const ROUNDER: f32 = 1.5 * (1 << 23) as f32;
    let mut largest = Vector::splat(simd, 1e-20_f32);
    for chunk in values.chunks_exact(Vector::<S, f32>::LANES) {
        largest = largest.max(Vector::load(simd, chunk).abs());
    }
    let per_step = f32::from(i16::MAX) / largest.greatest();
    for (level, value) in levels.iter_mut().zip(values) {
        *level = (value * per_step + ROUNDER).to_bits() as i16;
    }
    1.0 / per_step
}

/// Centres in `f32`, in the frame of the tiles that they are compared with.
#[derive(Debug, Clone, Default, PartialEq)]
pub(super) struct Filter {
    pub values: Vec<f32>,
    pub squared_norms: Vec<f32>,
    largest_norm: f32,
    rounding: f32,
}

impl Filter {
    /// Takes new centres, and tells whether `f32` can hold them and number them.
    pub fn load(&mut self, centers: &Centers, frame: &Frame) -> bool {
        let (k, p) = (centers.k(), centers.n_features());
        self.values.resize(k * p, 0.0);
        frame.pack_rows(centers.as_mat().into(), 0..k, &mut self.values, p);
        let norm = |center: &[f32]| dispatch!(|simd| dot_in(simd, center, center));
        self.squared_norms.clear();
        self.squared_norms.extend(self.values.chunks_exact(p).map(norm));
        self.largest_norm = self.squared_norms.iter().copied().fold(0.0, f32::max).sqrt();
        self.rounding = (p + 10) as f32 * f32::EPSILON / 2.0;
        self.rounding < 0.01 && k < 1 << 23 && self.squared_norms.iter().all(|&norm| norm < LARGEST)
    }

    /// The most by which a computed squared distance of about `squared` is wrong, for rows of these
    /// squared norms and this blur.
    #[inline(always)]
    pub fn slack<S: Simd>(
        &self,
        squared: Vector<S, f32>,
        squared_norm: Vector<S, f32>,
        blur: Vector<S, f32>,
    ) -> Vector<S, f32> {
        let constant = |value: f32| squared.constant(value.into());
        let (norm, distance) = (squared_norm.sqrt() + blur, squared.abs().sqrt());
        // A centre at that distance is no farther from the origin than this, however far others are.
        let reach = norm + constant(self.largest_norm).min(norm + norm + distance) + blur;
        // The norm is the row's own, but the product is of its blurred copy: only the latter errs.
        let blurred = constant(2.1) * blur * (reach - norm);
        (constant(1.1 * self.rounding) * reach).mul_add(reach, blurred + constant(1e-30))
    }
}
