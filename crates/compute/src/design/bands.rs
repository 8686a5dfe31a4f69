//! A product with many vectors, handed over a band of rows at a time.

use std::ops::Range;

use faer::reborrow::ReborrowMut;
use faer::{Mat, MatMut, MatRef};
use statlearn_core::{Monitor, Result, Storage};

use super::thin::add_thin_product;
use super::tiles::Tiles;
use super::{Design, Interleaved};
use crate::simd::Aligned;
use crate::{ByRows, column, parallel, slices};

/// A band has enough rows to fill a product's registers, and few enough for a tile of x beside it.
const FEWEST_ROWS: usize = 64;
const MOST_ROWS: usize = 256;
/// The columns of such a tile.
const TILE_COLUMNS: usize = 512;

impl Design<'_> {
    /// Maps each band of rows of A·B while it is in cache, and merges the results in order. The
    /// whole product is never held. There must be a row.
    pub fn reduce_bands<R: Send>(
        &self,
        b: MatRef<'_, f64>,
        monitor: Monitor<'_>,
        map: impl Fn(Range<usize>, MatMut<'_, f64>) -> R + Sync,
        merge: impl Fn(R, R) -> R + Sync,
    ) -> Result<R> {
        let bands = Bands::new(self, b)?;
        let map_task = |rows: Range<usize>| {
            let mut result = None;
            bands.visit(rows, |rows, band| {
                monitor.step("row", rows.start, Some(self.n_rows()))?;
                let next = map(rows, band);
                result = Some(match result.take() {
                    Some(earlier) => merge(earlier, next),
                    None => next,
                });
                Ok(())
            })?;
            Ok(result.expect("there is a row"))
        };
        parallel::reduce(self.n_rows(), bands.task_rows(), map_task, |left, right| {
            Ok(merge(left?, right?))
        })
    }

    /// Lets `fill` turn each band of rows of A·B into the same rows of `output`, which has the same
    /// number of entries for each.
    pub fn fill_from_bands<T: Send>(
        &self,
        b: MatRef<'_, f64>,
        output: &mut [T],
        fill: impl Fn(Range<usize>, MatRef<'_, f64>, &mut [T]) + Sync,
    ) -> Result<()> {
        let bands = Bands::new(self, b)?;
        let width = output.len() / self.n_rows().max(1);
        let task_rows = bands.task_rows();
        let fill_task = |(task, output): (usize, &mut [T])| {
            let first = task * task_rows;
            bands.visit(first..first + output.len() / width, |rows, band| {
                fill(
                    rows.clone(),
                    band.as_ref(),
                    &mut output[(rows.start - first) * width..][..rows.len() * width],
                );
                Ok(())
            })
        };
        parallel::map(output.chunks_mut((task_rows * width).max(1)).enumerate(), fill_task)
            .into_iter()
            .collect()
    }
}

struct Bands<'a> {
    design: &'a Design<'a>,
    by_rows: ByRows<'a>,
    given: MatRef<'a, f64>,
    /// B with the design's scale folded in, if it has one.
    scaled: Option<Mat<f64>>,
    /// For sparse rows, if they hold enough entries to pay for it.
    interleaved: Option<Interleaved>,
    shifts: Vec<f64>,
}

impl<'a> Bands<'a> {
    fn new(design: &'a Design<'a>, given: MatRef<'a, f64>) -> Result<Self> {
        let scaled = design.scale_rows(given);
        let b = scaled.as_ref().map_or(given, Mat::as_ref);
        let is_reused = design.x.is_sparse() && design.n_stored() > b.nrows();
        let interleaved = is_reused.then(|| Interleaved::new(b));
        let shifts =
            (0..b.ncols()).map(|c| slices::dot(&design.late_shift, column(b, c))).collect();
        Ok(Self {
            design,
            by_rows: ByRows::new(design.stored())?,
            given,
            scaled,
            interleaved,
            shifts,
        })
    }

    fn height(&self) -> usize {
        /// The values of a band, which then fills half a common second-level cache.
        const VALUES: usize = 1 << 16;
        (VALUES / self.given.ncols().max(1)).clamp(FEWEST_ROWS, MOST_ROWS)
    }

    fn task_rows(&self) -> usize {
        let n = self.design.n_rows();
        let work = (self.design.n_stored() / n.max(1) + 8) * (self.given.ncols() + 4);
        parallel::block_length(work).max(n / 32).next_multiple_of(self.height())
    }

    fn visit(
        &self,
        rows: Range<usize>,
        mut visit: impl FnMut(Range<usize>, MatMut<'_, f64>) -> Result<()>,
    ) -> Result<()> {
        let mut band = Mat::zeros(self.height().min(rows.len()), self.given.ncols());
        let mut buffer = Aligned::default();
        for rows in parallel::blocks(rows, self.height()) {
            let mut band = band.subrows_mut(0, rows.len());
            self.set(band.rb_mut(), rows.clone(), &mut buffer);
            visit(rows, band)?;
        }
        Ok(())
    }

    fn set(&self, mut band: MatMut<'_, f64>, rows: Range<usize>, buffer: &mut Aligned<f64>) {
        let b = self.scaled.as_ref().map_or(self.given, Mat::as_ref);
        band.rb_mut()
            .col_iter_mut()
            .zip(&self.shifts)
            .for_each(|(mut values, shift)| values.fill(-shift));
        match self.by_rows.view().storage() {
            Storage::Dense(dense) => {
                let narrow = if b.ncols() >= 3 { 16 * b.ncols() } else { 4 };
                let tiles =
                    Tiles::new(dense, self.design.packing.as_ref()).down_few_columns(narrow);
                for columns in parallel::blocks(0..b.nrows(), TILE_COLUMNS) {
                    let factors = b.subrows(columns.start, columns.len());
                    add_thin_product(
                        band.rb_mut(),
                        tiles.tile(rows.clone(), columns, buffer),
                        factors,
                    );
                }
            }
            Storage::Sparse(sparse) => {
                let Some(interleaved) = &self.interleaved else {
                    for (offset, row) in rows.enumerate() {
                        sparse.for_each_in(row, |j, value| {
                            (0..b.ncols()).for_each(|c| band[(offset, c)] += value * b[(j, c)]);
                        });
                    }
                    return;
                };
                let stride = interleaved.stride();
                if buffer.len() != rows.len() * stride {
                    *buffer = Aligned::zeros(rows.len() * stride);
                }
                interleaved.multiply(sparse, rows.start, buffer);
                band +=
                    MatRef::from_row_major_slice(buffer, rows.len(), stride).subcols(0, b.ncols());
            }
        }
    }
}
