//! The register kernel that adds one tile's Gram matrix to the sums.

use std::ops::Range;

use crate::simd::{Aligned, Element, Simd, Vector, prefetch};
use crate::{dispatch, parallel};

/// The panels that stay in the second-level cache while the others pass by.
const CACHED_PANEL_BYTES: usize = 1 << 18;
/// Moving a value through memory takes as long as this many multiply-adds.
pub(crate) const MOVING_WORK: usize = 8;
/// So many rows of sums are a whole number of blocks, with any registers.
const WHOLE_BLOCKS: usize = 24;
/// A block of sums has at most this many rows, so the last may reach as far past the matrix.
pub(crate) const MOST_BLOCK_ROWS: usize = 8;

/// The entries `values[i * stride + j]` with i ≤ j < `width`. A tile's rows have the same stride.
pub(crate) struct Sums<'a> {
    pub values: &'a mut [f64],
    pub width: usize,
    pub stride: usize,
}

/// Some columns of the tile: those from `column` on are in each of the `lines`, from `offset` on.
#[derive(Clone, Copy)]
struct Columns<'a, T> {
    lines: &'a [T],
    line_length: usize,
    column: usize,
    offset: usize,
}

#[inline(always)]
pub(crate) fn add_narrow_tile<S: Simd, T: Element>(simd: S, sums: Sums<'_>, tile: &[T]) {
    if S::REGISTER_COUNT >= 32 {
        add_strips::<S, T, 8, 3>(simd, sums, tile);
    } else {
        // Twelve sums would waste more on the diagonal than they gain.
        add_strips::<S, T, 4, 2>(simd, sums, tile);
    }
}

/// The same for long rows, which the threads share. They are copied into `strips`, whose memory the
/// next tile can reuse.
pub(crate) fn add_wide_tile<T: Element>(sums: Sums<'_>, tile: &[T], strips: &mut Aligned<T>) {
    let Sums { values, width, stride } = sums;
    let depth = tile.len() / stride;
    let strip_width = dispatch!(|simd| strip_width::<_, T>(simd));
    let size = width.next_multiple_of(strip_width) * depth;
    if strips.len() < size {
        *strips = Aligned::zeros(size);
    }
    let task = parallel::block_length(MOVING_WORK * depth).next_multiple_of(strip_width);
    parallel::for_each_chunk(&mut strips[..size], task * depth, |start, strips| {
        dispatch!(|simd| pack_panels(
            &tile[start / depth..],
            stride,
            depth,
            self::strip_width::<_, T>(simd),
            strips
        ));
    });
    let height =
        CACHED_PANEL_BYTES.div_ceil(size_of_val(&strips[..depth])).next_multiple_of(WHOLE_BLOCKS);
    parallel::for_each_chunk(values, height * stride, |start, values| {
        let band = start / stride..width.min(start / stride + height);
        let sums = Sums { values, width, stride };
        dispatch!(|simd| add_band(simd, sums, band, tile, strips));
    });
}

#[inline(always)]
fn strip_width<S: Simd, T: Element>(_simd: S) -> usize {
    Vector::<S, T>::LANES * if S::REGISTER_COUNT >= 32 { 3 } else { 2 }
}

/// For `sums` that start at the first row of the `band`.
#[inline(always)]
fn add_band<S: Simd, T: Element>(
    simd: S,
    sums: Sums<'_>,
    band: Range<usize>,
    tile: &[T],
    strips: &[T],
) {
    if S::REGISTER_COUNT >= 32 {
        add_panels::<S, T, 8, 3>(simd, sums, band, tile, strips);
    } else {
        add_panels::<S, T, 6, 2>(simd, sums, band, tile, strips);
    }
}

/// Takes `VECTORS` vectors of columns at a time, which stay in the first-level cache while every
/// group of `ROWS` columns to their left passes by.
#[inline(always)]
fn add_strips<S: Simd, T: Element, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    mut sums: Sums<'_>,
    tile: &[T],
) {
    let lanes = Vector::<S, T>::LANES;
    let line_length = sums.stride;
    let from = |column: usize| Columns { lines: tile, line_length, column, offset: column };
    let mut end = sums.width.next_multiple_of(lanes);
    while end > 0 {
        let start = end.saturating_sub(VECTORS * lanes);
        for i in (0..end.min(sums.width)).step_by(ROWS) {
            let j = start.max(i - i % lanes);
            add_up_to::<S, T, ROWS, VECTORS>(simd, &mut sums, from(i), from(j), end);
        }
        end = start;
    }
}

/// The same with each strip and each group contiguous, as a panel, for the groups of one band.
#[inline(always)]
fn add_panels<S: Simd, T: Element, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    mut sums: Sums<'_>,
    band: Range<usize>,
    tile: &[T],
    strips: &[T],
) {
    if band.is_empty() {
        return;
    }
    let lanes = Vector::<S, T>::LANES;
    let Sums { width, stride, .. } = sums;
    let depth = tile.len() / stride;
    let strip_width = VECTORS * lanes;
    let mut groups = Aligned::zeros(band.len().next_multiple_of(ROWS) * depth);
    pack_panels(&tile[band.start..], stride, depth, ROWS, &mut groups);
    let first = band.start - band.start % strip_width;
    for right in parallel::blocks(first..width.next_multiple_of(lanes), strip_width) {
        let lines = &strips[right.start * depth..][..strip_width * depth];
        let strip = Columns { lines, line_length: strip_width, column: right.start, offset: 0 };
        for column in (0..band.end.min(right.end) - band.start).step_by(ROWS) {
            let lines = &groups[column * depth..][..ROWS * depth];
            let group = Columns { lines, line_length: ROWS, column, offset: 0 };
            add_up_to::<S, T, ROWS, VECTORS>(simd, &mut sums, group, strip, right.end);
        }
    }
}

/// Copies the first columns of `depth` rows into panels of `panel_width`, each one row after another.
/// A panel that passes the end of the rows holds other values there, whose sums are never read.
#[inline(always)]
fn pack_panels<T: Element>(
    rows: &[T],
    stride: usize,
    depth: usize,
    panel_width: usize,
    panels: &mut [T],
) {
    for (index, panel) in panels.chunks_exact_mut(depth * panel_width).enumerate() {
        let rows = rows[index * panel_width..].chunks(stride);
        for (line, values) in panel.chunks_exact_mut(panel_width).zip(rows) {
            match values.get(..panel_width) {
                Some(whole) => line.copy_from_slice(whole),
                None => line[..values.len()].copy_from_slice(values),
            }
        }
    }
}

/// Adds the products of `ROWS` columns on the left with those on the right, up to the column `end`.
#[inline(always)]
fn add_up_to<S: Simd, T: Element, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    sums: &mut Sums<'_>,
    left: Columns<'_, T>,
    right: Columns<'_, T>,
    end: usize,
) {
    match (end - right.column) / Vector::<S, T>::LANES {
        1 => add_block::<S, T, ROWS, 1>(simd, sums, left, right),
        2 => add_block::<S, T, ROWS, 2>(simd, sums, left, right),
        _ => add_block::<S, T, ROWS, VECTORS>(simd, sums, left, right),
    }
}

#[inline(always)]
fn add_block<S: Simd, T: Element, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    sums: &mut Sums<'_>,
    left: Columns<'_, T>,
    right: Columns<'_, T>,
) {
    let lanes = Vector::<S, T>::LANES;
    let stride = sums.stride;
    let targets = &mut sums.values[left.column * stride + right.column..];
    for r in 0..ROWS {
        prefetch(&targets[r * stride..][..VECTORS * lanes]);
    }
    let mut block = [[Vector::zero(simd); VECTORS]; ROWS];
    let left_lines = left.lines.chunks_exact(left.line_length);
    for (a, b) in left_lines.zip(right.lines.chunks_exact(right.line_length)) {
        let a = &a[left.offset..][..ROWS];
        let b = &b[right.offset..][..VECTORS * lanes];
        for r in 0..ROWS {
            let a = Vector::splat(simd, a[r]);
            for v in 0..VECTORS {
                block[r][v] = a.mul_add(Vector::load(simd, &b[v * lanes..]), block[r][v]);
            }
        }
    }
    let wide_lanes = Vector::<S, f64>::LANES;
    for r in 0..ROWS {
        let target = &mut targets[r * stride..][..VECTORS * lanes];
        for v in 0..VECTORS {
            let sum = block[r][v];
            for part in 0..lanes / wide_lanes {
                let at = part * wide_lanes;
                Vector::load_widened(simd, &sum.lanes()[at..])
                    .add_to(&mut target[v * lanes + at..]);
            }
        }
    }
}
