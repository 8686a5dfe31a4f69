//! Copies cache-sized tiles of [`Features`] into the layout and precision that a kernel wants.

use std::ops::Range;

use faer::MatRef;
use statlearn_core::{Axis, Compressed, Dense, Features, Float, Result, Storage, with_dense};

use crate::dispatch;
use crate::simd::Element;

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
    /// A CSC matrix is scanned whole on each call: pass it through [`ByRows`] first.
    pub fn pack_rows<T: Element>(
        &self,
        x: Features<'_>,
        rows: Range<usize>,
        tile: &mut [T],
        stride: usize,
    ) {
        T::pack(self, x, rows, Axis::Rows, tile, stride);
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
        T::pack(self, x, rows, Axis::Columns, tile, stride);
    }
}

/// Sends each precision to an entry point that is compiled once, here.
pub trait Pack: Float {
    #[doc(hidden)]
    fn pack(
        frame: &Frame,
        x: Features<'_>,
        rows: Range<usize>,
        by: Axis,
        to: &mut [Self],
        stride: usize,
    );
}

macro_rules! entry_point {
    ($($float:ty),*) => {$(
        impl Pack for $float {
            #[inline(never)]
            fn pack(frame: &Frame, x: Features<'_>, rows: Range<usize>, by: Axis, to: &mut [Self], stride: usize) {
                pack(frame, x, rows, by, to, stride);
            }
        }
    )*};
}

entry_point!(f32, f64);

fn pack<T: Float>(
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
                    let centred = std::mem::take(value) - frame.shift[column];
                    tile[line * stride + position] = T::from_f64(centred * frame.scale[column]);
                }
            }
        }
    }
}

/// Packs one block of a dense matrix, as lines along `by`.
pub(crate) fn pack_block<T: Float>(
    frame: &Frame,
    dense: Dense<'_>,
    rows: Range<usize>,
    columns: Range<usize>,
    by: Axis,
    tile: &mut [T],
    stride: usize,
) {
    let frame = (&frame.shift[columns.clone()], &frame.scale[columns.clone()]);
    with_dense!(dense, |matrix| {
        let block = matrix.submatrix(rows.start, columns.start, rows.len(), columns.len());
        match by {
            Axis::Rows => dispatch!(|_simd| copy::<_, _, true>(frame, block, tile, stride)),
            Axis::Columns => {
                dispatch!(|_simd| copy::<_, _, false>(frame, block.transpose(), tile, stride))
            }
        }
    });
}

/// The shifts and scales of a block's columns.
type BlockFrame<'a> = (&'a [f64], &'a [f64]);

/// Copies each row of `source` to a line of `tile`. The frame runs `ALONG` the lines or across them.
#[inline(always)]
fn copy<U: Float, T: Float, const ALONG: bool>(
    frame: BlockFrame<'_>,
    source: MatRef<'_, U>,
    tile: &mut [T],
    stride: usize,
) {
    let (n_lines, length) = source.shape();
    if let Some(source) = source.try_as_row_major() {
        for line in 0..n_lines {
            let to = &mut tile[line * stride..][..length];
            convert::<U, T, ALONG>(frame, line, 0, source.row(line).as_slice(), to);
        }
        return;
    }
    const BLOCK: usize = 8;
    let mut whole = 0;
    if let Some(source) = source.try_as_col_major() {
        whole = length - length % BLOCK;
        for first in (0..whole).step_by(BLOCK) {
            let mut runs: [&[U]; BLOCK] = [&[]; BLOCK];
            for (offset, run) in runs.iter_mut().enumerate() {
                *run = &source.col(first + offset).as_slice()[..n_lines];
            }
            for line in 0..n_lines {
                let mut across = [U::ZERO; BLOCK];
                for (value, run) in across.iter_mut().zip(&runs) {
                    *value = run[line];
                }
                let to = &mut tile[line * stride + first..][..BLOCK];
                convert::<U, T, ALONG>(frame, line, first, &across, to);
            }
        }
    }
    for position in whole..length {
        for (line, value) in source.col(position).iter().enumerate() {
            let to = &mut tile[line * stride + position..][..1];
            convert::<U, T, ALONG>(frame, line, position, &[*value], to);
        }
    }
}

#[inline(always)]
fn convert<U: Float, T: Float, const ALONG: bool>(
    (shift, scale): BlockFrame<'_>,
    line: usize,
    first: usize,
    from: &[U],
    to: &mut [T],
) {
    if ALONG {
        let (shift, scale) = (&shift[first..][..to.len()], &scale[first..][..to.len()]);
        for (((to, from), shift), scale) in to.iter_mut().zip(from).zip(shift).zip(scale) {
            *to = T::from_f64((from.to_f64() - shift) * scale);
        }
    } else {
        let (shift, scale) = (shift[line], scale[line]);
        for (to, from) in to.iter_mut().zip(from) {
            *to = T::from_f64((from.to_f64() - shift) * scale);
        }
    }
}

/// Features whose rows can be read quickly, without repeated entries. Dense matrices and tidy CSR
/// are borrowed; any other sparse matrix is copied to CSR.
#[derive(Debug)]
pub struct ByRows<'a> {
    original: Features<'a>,
    copy: Option<Compressed>,
}

impl<'a> ByRows<'a> {
    /// Copies `x` only if it must.
    pub fn new(x: Features<'a>) -> Result<Self> {
        let copy = match x.storage() {
            Storage::Sparse(sparse) if sparse.axis() == Axis::Columns || !sparse.is_tidy() => {
                Some(Compressed::new(x, Axis::Rows)?)
            }
            _ => None,
        };
        Ok(Self { original: x, copy })
    }

    /// Borrows it, with the original's offsets.
    pub fn view(&self) -> Features<'_> {
        let x = self.copy.as_ref().map_or(self.original, Features::from);
        self.original.row_offsets().map_or(x, |offsets| x.offsets(offsets))
    }
}
