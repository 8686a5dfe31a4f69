//! The R of a tall matrix's QR decomposition, a tile at a time (TSQR).

use std::ops::Range;

use faer::{Mat, MatRef};
use statlearn_core::{Result, try_zeros};

use crate::simd::{Aligned, Simd};
use crate::slices::{add_scaled_in, dot_in};
use crate::{FillTile, dispatch, parallel};

const TILE_ROWS: usize = 128;

/// R, with RᵀR = AᵀA, for the `n_rows × width` matrix A that `fill` writes.
pub(crate) fn triangular_factor(
    n_rows: usize,
    width: usize,
    fill: FillTile<'_>,
) -> Result<Mat<f64>> {
    let factor_rows = |rows: Range<usize>| -> Result<Vec<f64>> {
        let mut r = try_zeros("the triangular factor", width, width)?;
        let mut tile = vec![0.0; TILE_ROWS * width];
        let mut columns = Aligned::zeros(TILE_ROWS * width);
        for rows in parallel::blocks(rows, TILE_ROWS) {
            let tile = &mut tile[..rows.len() * width];
            fill(rows, tile, width)?;
            absorb(&mut r, tile, width, &mut columns);
        }
        Ok(r)
    };
    // Merging in a tree keeps the rounding error from growing with the number of rows.
    let task = parallel::block_length(width * width).max(4 * width).next_multiple_of(TILE_ROWS);
    let r = parallel::reduce(n_rows, task, factor_rows, |left, right| {
        let mut left = left?;
        let mut columns = Aligned::zeros(TILE_ROWS * width);
        right?
            .chunks(TILE_ROWS * width)
            .for_each(|rows| absorb(&mut left, rows, width, &mut columns));
        Ok(left)
    })?;
    Ok(MatRef::from_row_major_slice(&r, width, width).to_owned())
}

/// Updates the row-major `r` with more `rows`, using `columns` as scratch.
fn absorb(r: &mut [f64], rows: &[f64], width: usize, columns: &mut [f64]) {
    let columns = columns.as_chunks_mut::<TILE_ROWS>().0;
    for (j, column) in columns.iter_mut().enumerate() {
        column.fill(0.0);
        column.iter_mut().zip(rows.chunks_exact(width)).for_each(|(value, row)| *value = row[j]);
    }
    dispatch!(|simd| for k in 0..width {
        let (pivot, later) = columns[k..].split_first_mut().expect("k is below the width");
        let (head, heads) = r[k * width + k..(k + 1) * width].split_at_mut(1);
        if let Some(reflector) = Reflector::new(simd, &mut head[0], pivot) {
            for (head, tail) in heads.iter_mut().zip(later) {
                reflector.apply(simd, head, tail);
            }
        }
    });
}

/// The Householder reflection that zeroes the tail of a column below its head.
pub struct Reflector<'a> {
    head: f64,
    tail: &'a [f64],
    factor: f64,
}

impl<'a> Reflector<'a> {
    /// Puts the reflected head in place. `None` if the tail is zero already.
    #[inline(always)]
    pub fn new<S: Simd>(simd: S, head: &mut f64, tail: &'a [f64]) -> Option<Self> {
        let tail_square = dot_in(simd, tail, tail);
        if tail_square < f64::MIN_POSITIVE {
            return None;
        }
        let norm = (*head * *head + tail_square).sqrt().copysign(*head);
        let reflector = Self { head: *head + norm, tail, factor: -1.0 / (norm * (*head + norm)) };
        *head = -norm;
        Some(reflector)
    }

    /// Reflects another column.
    #[inline(always)]
    pub fn apply<S: Simd>(&self, simd: S, head: &mut f64, tail: &mut [f64]) {
        let amount = self.factor * (self.head * *head + dot_in(simd, tail, self.tail));
        *head += amount * self.head;
        add_scaled_in(simd, tail, amount, self.tail);
    }
}
