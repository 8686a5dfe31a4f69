//! The register kernel that adds one tile's Gram matrix to the sums.

use crate::parallel;
use crate::simd::{Aligned, Element, Simd, Vector, prefetch};

/// The panels that stay in the second-level cache while the others pass by.
const CACHED_PANEL_BYTES: usize = 1 << 18;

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
    column: usize,
    offset: usize,
}

#[inline(always)]
pub(crate) fn add_narrow_tile<S: Simd, T: Element>(simd: S, sums: Sums<'_>, tile: &[T]) {
    if S::REGISTER_COUNT >= 32 {
        add_strips::<S, T, 8, 3>(simd, sums, tile);
    } else {
        // With 16 registers, twelve sums and their operands would spill.
        add_strips::<S, T, 4, 2>(simd, sums, tile);
    }
}

/// The same, through a copy in `panels`, whose memory the next tile can reuse.
#[inline(always)]
pub(crate) fn add_wide_tile<S: Simd, T: Element>(
    simd: S,
    sums: Sums<'_>,
    tile: &[T],
    panels: &mut Aligned<T>,
) {
    if S::REGISTER_COUNT >= 32 {
        add_panels::<S, T, 8, 3>(simd, sums, tile, panels);
    } else {
        add_panels::<S, T, 4, 2>(simd, sums, tile, panels);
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
    let stride = sums.stride;
    let from = |column: usize| Columns { lines: tile, column, offset: column };
    let mut end = sums.width.next_multiple_of(lanes);
    while end > 0 {
        let start = end.saturating_sub(VECTORS * lanes);
        for i in (0..end.min(sums.width)).step_by(ROWS) {
            let j = start.max(i - i % lanes);
            add_up_to::<S, T, ROWS, VECTORS>(simd, &mut sums, from(i), from(j), end, stride);
        }
        end = start;
    }
}

/// The same with each strip contiguous, as a panel, and the groups to its left a cacheful at a time.
#[inline(always)]
fn add_panels<S: Simd, T: Element, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    mut sums: Sums<'_>,
    tile: &[T],
    panels: &mut Aligned<T>,
) {
    let lanes = Vector::<S, T>::LANES;
    let Sums { width, stride, .. } = sums;
    let panel_width = (VECTORS * lanes).next_multiple_of(ROWS);
    let panel_size = tile.len() / stride * panel_width;
    let n_panels = width.div_ceil(panel_width);
    if panels.len() < n_panels * panel_size {
        *panels = Aligned::zeros(n_panels * panel_size);
    }
    for (index, panel) in panels.chunks_exact_mut(panel_size).take(n_panels).enumerate() {
        for (line, row) in panel.chunks_exact_mut(panel_width).zip(tile.chunks_exact(stride)) {
            let values = &row[index * panel_width..];
            match values.get(..panel_width) {
                Some(whole) => line.copy_from_slice(whole),
                None => line[..values.len()].copy_from_slice(values),
            }
        }
    }
    let from = |column: usize| Columns {
        lines: &panels[column / panel_width * panel_size..][..panel_size],
        column,
        offset: column % panel_width,
    };
    let n_cached = CACHED_PANEL_BYTES.div_ceil(panel_size * size_of::<T>()) * panel_width;
    for left in parallel::blocks(0..width, n_cached) {
        for right in parallel::blocks(left.start..width.next_multiple_of(lanes), panel_width) {
            for strip in parallel::blocks(right, VECTORS * lanes) {
                for i in (left.start..left.end.min(strip.end)).step_by(ROWS) {
                    let (left, right) = (from(i), from(strip.start));
                    add_up_to::<S, T, ROWS, VECTORS>(
                        simd,
                        &mut sums,
                        left,
                        right,
                        strip.end,
                        panel_width,
                    );
                }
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
    line_length: usize,
) {
    match (end - right.column) / Vector::<S, T>::LANES {
        1 => add_block::<S, T, ROWS, 1>(simd, sums, left, right, line_length),
        2 => add_block::<S, T, ROWS, 2>(simd, sums, left, right, line_length),
        _ => add_block::<S, T, ROWS, VECTORS>(simd, sums, left, right, line_length),
    }
}

#[inline(always)]
fn add_block<S: Simd, T: Element, const ROWS: usize, const VECTORS: usize>(
    simd: S,
    sums: &mut Sums<'_>,
    left: Columns<'_, T>,
    right: Columns<'_, T>,
    line_length: usize,
) {
    let lanes = Vector::<S, T>::LANES;
    let stride = sums.stride;
    let targets = &mut sums.values[left.column * stride + right.column..];
    for r in 0..ROWS {
        prefetch(&targets[r * stride..][..VECTORS * lanes]);
    }
    let mut block = [[Vector::zero(simd); VECTORS]; ROWS];
    for (a, b) in left.lines.chunks_exact(line_length).zip(right.lines.chunks_exact(line_length)) {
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
