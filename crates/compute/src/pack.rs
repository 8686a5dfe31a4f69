//! Copies cache-sized tiles of [`Features`] into the layout and precision that a kernel wants.

use std::ops::Range;

use faer::MatRef;
use statlearn_core::{Axis, Dense, Features, Storage, with_dense};

use crate::dispatch;
use crate::simd::{Element, SCALAR, Simd, Vector, prefetch};

/// The lanes of the widest vector of `f64`.
const MOST_LANES: usize = 8;

/// The coordinates that a tile is packed in: column j becomes (x − shiftⱼ)·scaleⱼ, computed in `f64`.
#[derive(Debug, Clone, PartialEq)]
pub struct Frame {
    /// What is subtracted from each column.
    pub shift: Vec<f64>,
    /// What each column is then multiplied by.
    pub scale: Vec<f64>,
}

impl Frame {
    /// Leaves the values as they are.
    pub fn identity(n_columns: usize) -> Self {
        Self::shifted(vec![0.0; n_columns])
    }

    /// Moves the origin to `shift`.
    pub fn shifted(shift: Vec<f64>) -> Self {
        Self { scale: vec![1.0; shift.len()], shift }
    }

    /// Packs `rows` of `x` one row after another, `stride` apart. The gaps are left as they are.
    ///
    /// A CSC matrix is scanned whole on each call: pass it through [`ByRows`](crate::ByRows) first.
    pub fn pack_rows<T: Element>(
        &self,
        x: Features<'_>,
        rows: Range<usize>,
        tile: &mut [T],
        stride: usize,
    ) {
        pack_either(self, x, rows, Axis::Rows, tile, stride);
    }

    /// Packs `rows` of `x` one column after another, `stride` apart, so that a vector load has a
    /// sample in each lane.
    pub fn pack_columns<T: Element>(
        &self,
        x: Features<'_>,
        rows: Range<usize>,
        tile: &mut [T],
        stride: usize,
    ) {
        pack_either(self, x, rows, Axis::Columns, tile, stride);
    }
}

/// Sends each precision to an entry point that is compiled once, here, and not in every caller.
fn pack_either<T: Element>(
    frame: &Frame,
    x: Features<'_>,
    rows: Range<usize>,
    by: Axis,
    tile: &mut [T],
    stride: usize,
) {
    if size_of::<T>() == size_of::<f32>() {
        pack_f32(frame, x, rows, by, bytemuck::cast_slice_mut(tile), stride);
    } else {
        pack_f64(frame, x, rows, by, bytemuck::cast_slice_mut(tile), stride);
    }
}

#[inline(never)]
fn pack_f32(
    frame: &Frame,
    x: Features<'_>,
    rows: Range<usize>,
    by: Axis,
    tile: &mut [f32],
    stride: usize,
) {
    pack(frame, x, rows, by, tile, stride);
}

#[inline(never)]
fn pack_f64(
    frame: &Frame,
    x: Features<'_>,
    rows: Range<usize>,
    by: Axis,
    tile: &mut [f64],
    stride: usize,
) {
    pack(frame, x, rows, by, tile, stride);
}

fn pack<T: Element>(
    frame: &Frame,
    x: Features<'_>,
    rows: Range<usize>,
    by: Axis,
    tile: &mut [T],
    stride: usize,
) {
    match x.storage() {
        Storage::Dense(dense) => pack_block(frame, dense, rows, 0..x.n_columns(), by, tile, stride),
        Storage::Sparse(sparse) => {
            let mut row_values = vec![0.0; x.n_columns()];
            for (offset, row) in rows.enumerate() {
                match sparse.axis() {
                    Axis::Rows => sparse.for_each_in(row, |j, value| row_values[j] += value),
                    Axis::Columns => (0..row_values.len())
                        .for_each(|j| row_values[j] = x.get(row, j).unwrap_or_default()),
                }
                for (column, value) in row_values.iter_mut().enumerate() {
                    let (line, position) = by.orient(offset, column);
                    let centered = std::mem::take(value) - frame.shift[column];
                    tile[line * stride + position] = T::from_f64(centered * frame.scale[column]);
                }
            }
        }
    }
}

/// Packs one block of a dense matrix, as lines along `by`.
pub fn pack_block<T: Element>(
    frame: &Frame,
    dense: Dense<'_>,
    rows: Range<usize>,
    columns: Range<usize>,
    by: Axis,
    tile: &mut [T],
    stride: usize,
) {
    if rows.is_empty() || columns.is_empty() {
        return;
    }
    let frame = (&frame.shift[columns.clone()], &frame.scale[columns.clone()]);
    with_dense!(dense, |matrix| {
        let block = matrix.submatrix(rows.start, columns.start, rows.len(), columns.len());
        match by {
            Axis::Rows => dispatch!(|simd| copy::<_, _, _, true>(simd, frame, block, tile, stride)),
            Axis::Columns => {
                dispatch!(|simd| copy::<_, _, _, false>(
                    simd,
                    frame,
                    block.transpose(),
                    tile,
                    stride
                ))
            }
        }
    });
}

/// The shifts and scales of a block's columns.
type BlockFrame<'a> = (&'a [f64], &'a [f64]);

/// Copies each row of `source` to a line of `tile`. The frame runs `ALONG` the lines or across them.
#[inline(always)]
fn copy<S: Simd, U: Element, T: Element, const ALONG: bool>(
    simd: S,
    frame: BlockFrame<'_>,
    source: MatRef<'_, U>,
    tile: &mut [T],
    stride: usize,
) {
    let (n_lines, length) = source.shape();
    if let Some(source) = source.try_as_row_major() {
        for line in 0..n_lines {
            let to = &mut tile[line * stride..][..length];
            convert::<S, U, T, ALONG>(simd, frame, line, source.row(line).as_slice(), to);
        }
        return;
    }
    let lanes = Vector::<S, f64>::LANES;
    let mut whole = 0;
    if let Some(source) = source.try_as_col_major() {
        whole = length - length % lanes;
        for first in (0..whole).step_by(lanes) {
            let [mut runs, mut next]: [[&[U]; MOST_LANES]; 2] = [[&[]; MOST_LANES]; 2];
            for offset in 0..lanes {
                runs[offset] = &source.col(first + offset).as_slice()[..n_lines];
                next[offset] =
                    &source.col((first + 2 * lanes + offset).min(length - 1)).as_slice()[..n_lines];
            }
            let tile = &mut tile[first..];
            let mut line = 0;
            while line + lanes <= n_lines {
                // So many short runs are more than the hardware follows.
                for run in &next[..lanes] {
                    prefetch(&run[line..=line]);
                }
                turn::<S, U, T, ALONG>(simd, frame, &runs, (line, first, lanes), tile, stride);
                line += lanes;
            }
            if line < n_lines {
                turn::<S, U, T, ALONG>(
                    simd,
                    frame,
                    &runs,
                    (line, first, n_lines - line),
                    tile,
                    stride,
                );
            }
        }
    }
    for position in whole..length {
        for (line, value) in source.col(position).iter().enumerate() {
            let column = if ALONG { position } else { line };
            tile[line * stride + position] =
                T::from_f64((value.to_f64() - frame.0[column]) * frame.1[column]);
        }
    }
}

/// Writes one vector of each of `count` lines from `line` on, by transposing a square of the `runs`
/// that cross them from position `first` on.
#[inline(always)]
fn turn<S: Simd, U: Element, T: Element, const ALONG: bool>(
    simd: S,
    frame: BlockFrame<'_>,
    runs: &[&[U]; MOST_LANES],
    (line, first, count): (usize, usize, usize),
    tile: &mut [T],
    stride: usize,
) {
    let lanes = Vector::<S, f64>::LANES;
    let mut square = [Vector::zero(simd); MOST_LANES];
    for offset in 0..lanes {
        square[offset] = Vector::load_widened(simd, &runs[offset][line..][..count]);
    }
    let square = Vector::transpose(square);
    for offset in 0..lanes {
        if offset < count {
            let at = line + offset;
            let values =
                in_frame::<S, ALONG>(simd, frame, (at, first..first + lanes), square[offset]);
            values.store_narrowed(&mut tile[at * stride..][..lanes]);
        }
    }
}

/// Writes one whole line.
#[inline(always)]
fn convert<S: Simd, U: Element, T: Element, const ALONG: bool>(
    simd: S,
    frame: BlockFrame<'_>,
    line: usize,
    from: &[U],
    to: &mut [T],
) {
    let lanes = Vector::<S, f64>::LANES;
    let from = &from[..to.len()];
    let frame = if ALONG {
        (&frame.0[..to.len()], &frame.1[..to.len()])
    } else {
        (&frame.0[line..=line], &frame.1[line..=line])
    };
    // A partial vector is slow to store, so the last whole one overlaps the one before it.
    let Some(last) = from.len().checked_sub(lanes) else {
        for at in 0..from.len() {
            convert_vector::<_, U, T, ALONG>(SCALAR, frame, at, from, to);
        }
        return;
    };
    let mut at = 0;
    while at < last {
        convert_vector::<S, U, T, ALONG>(simd, frame, at, from, to);
        at += lanes;
    }
    convert_vector::<S, U, T, ALONG>(simd, frame, last, from, to);
}

/// Writes one vector of a line, from the position `at` on.
#[inline(always)]
fn convert_vector<S: Simd, U: Element, T: Element, const ALONG: bool>(
    simd: S,
    frame: BlockFrame<'_>,
    at: usize,
    from: &[U],
    to: &mut [T],
) {
    let part = at..at + Vector::<S, f64>::LANES;
    let values = Vector::load_widened(simd, &from[part.clone()]);
    in_frame::<S, ALONG>(simd, frame, (0, part.clone()), values).store_narrowed(&mut to[part]);
}

/// Shifts and scales the values at some positions of a line.
#[inline(always)]
fn in_frame<S: Simd, const ALONG: bool>(
    simd: S,
    (shift, scale): BlockFrame<'_>,
    (line, positions): (usize, Range<usize>),
    values: Vector<S, f64>,
) -> Vector<S, f64> {
    if ALONG {
        (values - Vector::load_partial(simd, &shift[positions.clone()]))
            * Vector::load_partial(simd, &scale[positions])
    } else {
        (values - Vector::splat(simd, shift[line])) * Vector::splat(simd, scale[line])
    }
}

#[cfg(test)]
mod tests {
    use faer::Mat;

    use super::*;

    #[test]
    fn a_matrix_without_columns_leaves_the_tile_as_it_is() {
        let x = Mat::<f64>::zeros(3, 0);
        let mut tile = [1.0; 3];
        Frame::identity(0).pack_rows((&x).into(), 0..3, &mut tile, 1);
        Frame::identity(0).pack_columns((&x).into(), 0..3, &mut tile[..0], 3);
        assert_eq!(tile, [1.0; 3]);
    }
}
