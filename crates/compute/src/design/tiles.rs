//! A dense matrix as cache-sized `f64` tiles in its own order.

use std::ops::{Range, RangeInclusive};

use faer::reborrow::ReborrowMut;
use faer::{Mat, MatMut, MatRef};
use statlearn_core::{Axis, Dense, with_dense};

use super::dense_lines::{add_gathered, add_scattered};
use super::sparse::LINE;
use super::thin::add_thin_product;
use crate::pack::pack_block;
use crate::simd::{Aligned, odd_stride};
use crate::{Frame, column, column_mut, parallel, slices};

/// The entries of a tile, which then fills a quarter of a common second-level cache.
const TILE: usize = 1 << 15;
/// The longest run along the contiguous direction: long enough for the hardware to prefetch.
const RUN: usize = 1024;
/// The length of the sums at which a general matrix product reaches its speed.
const DEEP: usize = 256;
/// Fewer vectors would leave a cache line half empty, and more suit a general product.
const INTERLEAVED_VECTORS: RangeInclusive<usize> = LINE / 2 + 1..=2 * LINE;
/// Interleaving the vectors pays for this many lines, of as many entries.
const FEWEST_LONG_LINES: usize = 256;

/// A dense matrix, read in tiles of `f64` that fit the cache.
#[derive(Clone, Copy)]
pub struct Tiles<'a> {
    dense: Dense<'a>,
    /// Without a frame the matrix is contiguous `f64`, and is read in place.
    frame: Option<&'a Frame>,
    /// Which way a tile is contiguous.
    pub order: Axis,
}

/// Whether the rows or the columns are closer to contiguous.
fn order_of(dense: Dense<'_>) -> Axis {
    with_dense!(dense, |matrix| {
        let down = matrix.row_stride().unsigned_abs();
        let across = matrix.col_stride().unsigned_abs();
        let by_rows = across < down || (across == down && matrix.nrows() == 1);
        if by_rows { Axis::Rows } else { Axis::Columns }
    })
}

pub(crate) fn can_read_in_place(dense: Dense<'_>) -> bool {
    matches!(dense, Dense::F64(matrix) if matrix.row_stride() == 1 || matrix.col_stride() == 1)
}

impl<'a> Tiles<'a> {
    /// With a `frame`, each tile is packed in its coordinates.
    pub fn new(dense: Dense<'a>, frame: Option<&'a Frame>) -> Self {
        Self { dense, frame, order: order_of(dense) }
    }

    /// Packs tiles down their columns if there are at most `most` of those.
    pub fn down_few_columns(self, most: usize) -> Self {
        let is_narrow = self.frame.is_some() && self.shape().1 <= most;
        Self { order: if is_narrow { Axis::Columns } else { self.order }, ..self }
    }

    pub(super) fn shape(&self) -> (usize, usize) {
        with_dense!(self.dense, |matrix| matrix.shape())
    }

    /// The rows and columns of a tile.
    pub fn tile_shape(&self) -> (usize, usize) {
        let run = self.order.orient(self.shape().0, self.shape().1).1.clamp(1, RUN);
        self.order.orient((TILE / run).next_multiple_of(8).min(RUN), run)
    }

    /// The rows of a tile that spans every column and still fits the cache, if there is one.
    pub(crate) fn band_height(&self) -> Option<usize> {
        let least = self.order.orient(8, 256).0;
        let height = (TILE / self.shape().1.max(1)).clamp(least, RUN).next_multiple_of(8);
        (height * self.shape().1 <= 2 * TILE).then_some(height)
    }

    /// A block of the matrix: in place if that can be, and otherwise packed into `buffer`.
    pub fn tile<'b>(
        &'b self,
        rows: Range<usize>,
        columns: Range<usize>,
        buffer: &'b mut Aligned<f64>,
    ) -> MatRef<'b, f64> {
        if let (None, Dense::F64(matrix)) = (self.frame, self.dense) {
            return matrix.submatrix(rows.start, columns.start, rows.len(), columns.len());
        }
        let frame = self.frame.expect("what cannot be read in place has a frame");
        let (n_lines, length) = self.order.orient(rows.len(), columns.len());
        let stride = odd_stride(length);
        if buffer.len() < n_lines * stride {
            *buffer = Aligned::zeros(n_lines * stride);
        }
        pack_block(frame, self.dense, rows, columns, self.order, buffer, stride);
        let lines = MatRef::from_row_major_slice(&buffer[..n_lines * stride], n_lines, stride);
        let lines = lines.subcols(0, length);
        self.order.orient(lines, lines.transpose()).0
    }

    /// A `run` of each of some lines, which are the rows or the columns as the tiles' order has it. Each
    /// is a contiguous column of the result.
    pub(super) fn lines<'b>(
        &'b self,
        lines: Range<usize>,
        run: Range<usize>,
        buffer: &'b mut Aligned<f64>,
    ) -> MatRef<'b, f64> {
        let (rows, columns) = self.order.orient(lines, run);
        let tile = self.tile(rows, columns, buffer);
        self.order.orient(tile.transpose(), tile).0
    }

    /// Whether so many vectors are best interleaved for a product.
    pub(super) fn suits_interleaving(&self, n_vectors: usize) -> bool {
        let (n_rows, n_columns) = self.shape();
        n_rows.min(n_columns) >= FEWEST_LONG_LINES && INTERLEAVED_VECTORS.contains(&n_vectors)
    }

    /// `output += X·input` if the output runs along the rows, and `Xᵀ·input` if along the columns.
    pub(crate) fn add_product(&self, output: MatMut<'_, f64>, along: Axis, input: MatRef<'_, f64>) {
        if self.suits_interleaving(input.ncols()) {
            let count = input.ncols().min(LINE);
            let (output, other_outputs) = output.split_at_col_mut(count);
            let (input, other_inputs) = input.split_at_col(count);
            if along == self.order {
                add_gathered(output, *self, input);
            } else {
                add_scattered(output, *self, input);
            }
            if other_inputs.ncols() > 0 {
                self.add_product(other_outputs, along, other_inputs);
            }
            return;
        }
        let outer = 0..output.nrows();
        let inner = 0..input.nrows();
        self.add_block(output, along, input, outer, inner);
    }

    fn add_block(
        &self,
        mut output: MatMut<'_, f64>,
        along: Axis,
        input: MatRef<'_, f64>,
        outer: Range<usize>,
        inner: Range<usize>,
    ) {
        let (outer_step, inner_step) = match along.orient(self.tile_shape().0, self.tile_shape().1)
        {
            // With many vectors, short sums would spend their time on writing the output.
            (outer, inner) if input.ncols() >= 64 && inner < DEEP => (outer.min(DEEP), DEEP),
            steps => steps,
        };

        let halve =
            |range: &Range<usize>, step| range.start + range.len().div_ceil(step) / 2 * step;
        let is_large = outer.len() * inner.len() > parallel::block_length(input.ncols() + 3);
        if is_large && outer.len() >= 2 * outer_step {
            let middle = halve(&outer, outer_step);
            let (top, bottom) = output.split_at_row_mut(middle - outer.start);
            parallel::join(
                || self.add_block(top, along, input, outer.start..middle, inner.clone()),
                || self.add_block(bottom, along, input, middle..outer.end, inner.clone()),
            );
        } else if is_large && inner.len() >= 4 * inner_step {
            let middle = halve(&inner, inner_step);
            let mut rest = Mat::zeros(outer.len(), input.ncols());
            parallel::join(
                || {
                    self.add_block(
                        output.rb_mut(),
                        along,
                        input,
                        outer.clone(),
                        inner.start..middle,
                    )
                },
                || self.add_block(rest.rb_mut(), along, input, outer.clone(), middle..inner.end),
            );
            for j in 0..input.ncols() {
                slices::add_scaled(column_mut(output.rb_mut(), j), 1.0, column(rest.as_ref(), j));
            }
        } else {
            let mut buffer = Aligned::default();
            for outs in parallel::blocks(outer.clone(), outer_step) {
                for ins in parallel::blocks(inner.clone(), inner_step) {
                    let target = output.rb_mut().subrows_mut(outs.start - outer.start, outs.len());
                    let factors = input.subrows(ins.start, ins.len());
                    let (rows, columns) = along.orient(outs.clone(), ins);
                    let tile = self.tile(rows, columns, &mut buffer);
                    add_thin_product(target, along.orient(tile, tile.transpose()).0, factors);
                }
            }
        }
    }
}
