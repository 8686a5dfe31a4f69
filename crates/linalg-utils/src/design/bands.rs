//! A product with many vectors, handed over a band of rows at a time.

use std::ops::Range;

use faer::reborrow::ReborrowMut;
use faer::{Mat, MatMut, MatRef};
use statlearn_core::{Result, Storage};

use super::Design;
use super::thin::{add_thin_product, column};
use super::tiles::Tiles;
use crate::simd::Aligned;
use crate::{ByRows, dispatch, parallel, slices};

impl Design<'_> {
    /// Maps each band of rows of A·B while it is in cache, and merges the results in order. The
    /// whole product is never held.
    pub fn reduce_bands<R: Send>(
        &self,
        b: MatRef<'_, f64>,
        map: impl Fn(Range<usize>, MatMut<'_, f64>) -> R + Sync,
        merge: impl Fn(R, R) -> R + Sync,
    ) -> Result<R> {
        let scaled = self.scale_rows(b);
        let bands = Bands::new(self, scaled.as_ref().map_or(b, Mat::as_ref))?;
        let (n, m) = (self.n_rows(), b.ncols());
        let height = ((1 << 16) / m.max(1)).clamp(64, 256);
        let work = (self.n_stored() / n.max(1) + 8) * (m + 4);
        let map_task = |rows: Range<usize>| {
            let (mut band, mut buffer) =
                (Mat::zeros(height.min(rows.len()), m), Aligned::default());
            let mut map_band = |rows: Range<usize>| {
                let mut band = band.subrows_mut(0, rows.len());
                bands.set(band.rb_mut(), rows.clone(), &mut buffer);
                map(rows, band)
            };
            let first = rows.start..rows.end.min(rows.start + height);
            let result = map_band(first.clone());
            parallel::blocks(first.end..rows.end, height).map(map_band).fold(result, &merge)
        };
        let task = parallel::block_length(work).max(n / 32).next_multiple_of(height);
        Ok(parallel::reduce(n, task, map_task, &merge))
    }

    /// What `map` gives for each band of rows of A·B, joined in order.
    pub fn map_bands<T: Send>(
        &self,
        b: MatRef<'_, f64>,
        map: impl Fn(Range<usize>, MatMut<'_, f64>) -> Vec<T> + Sync,
    ) -> Result<Vec<T>> {
        let join = |mut left: Vec<Vec<T>>, right| {
            left.extend(right);
            left
        };
        let parts = self.reduce_bands(b, |rows, band| vec![map(rows, band)], join)?;
        let mut all = Vec::with_capacity(parts.iter().map(Vec::len).sum());
        parts.into_iter().for_each(|mut part| all.append(&mut part));
        Ok(all)
    }
}

struct Bands<'a> {
    design: &'a Design<'a>,
    by_rows: ByRows<'a>,
    b: MatRef<'a, f64>,
    /// Bᵀ, so that a sparse entry picks out a contiguous row of B. Empty where that does not pay.
    transposed: Mat<f64>,
    shifts: Vec<f64>,
}

impl<'a> Bands<'a> {
    fn new(design: &'a Design<'a>, b: MatRef<'a, f64>) -> Result<Self> {
        let is_reused = design.x.is_sparse() && design.n_stored() > b.nrows();
        let transposed = if is_reused { b.transpose().to_owned() } else { Mat::new() };
        let shifts =
            (0..b.ncols()).map(|c| slices::dot(&design.late_shift, column(b, c))).collect();
        Ok(Self { design, by_rows: ByRows::new(design.stored())?, b, transposed, shifts })
    }

    fn set(&self, mut band: MatMut<'_, f64>, rows: Range<usize>, buffer: &mut Aligned<f64>) {
        band.rb_mut()
            .col_iter_mut()
            .zip(&self.shifts)
            .for_each(|(mut values, shift)| values.fill(-shift));
        match self.by_rows.view().storage() {
            Storage::Dense(dense) => {
                let tiles = Tiles::new(dense, self.design.packing.as_ref());
                for columns in parallel::blocks(0..self.b.nrows(), 512) {
                    let factors = self.b.subrows(columns.start, columns.len());
                    add_thin_product(
                        band.rb_mut(),
                        tiles.tile(rows.clone(), columns, buffer),
                        factors,
                    );
                }
            }
            Storage::Sparse(sparse) => {
                let mut sums = vec![0.0; self.b.ncols()];
                for (offset, row) in rows.enumerate() {
                    if self.transposed.ncols() == 0 {
                        sparse.for_each_in(row, |j, value| {
                            sums.iter_mut()
                                .zip(self.b.row(j).iter())
                                .for_each(|(sum, b)| *sum += value * b);
                        });
                    } else {
                        dispatch!(|simd| sparse.for_each_in(
                            row,
                            #[inline(always)]
                            |j, value| {
                                slices::add_scaled_in(
                                    simd,
                                    &mut sums,
                                    value,
                                    self.transposed.col_as_slice(j),
                                );
                            }
                        ));
                    }
                    (0..sums.len()).for_each(|c| band[(offset, c)] += std::mem::take(&mut sums[c]));
                }
            }
        }
    }
}
