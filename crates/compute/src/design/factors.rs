//! Smaller matrices with the singular values of W^½·A, for row weights W.

use faer::{Mat, MatRef};
use statlearn_core::{Axis, Compressed, Monitor, Result, Storage, try_zeros};

use super::Design;
use crate::gram::{gram, sparse_gram, weigh_rows};
use crate::pack::pack_block;
use crate::triangular::triangular_factor;
use crate::{ByRows, Frame, as_column};

impl Design<'_> {
    /// The whole of the shift and the scale, as they apply to `stored()`.
    fn frame(&self) -> Frame {
        let mut frame = self.packing.clone().unwrap_or_else(|| Frame::identity(self.n_columns()));
        frame.shift[..self.late_shift.len()].copy_from_slice(&self.late_shift);
        frame.scale[..self.scale.len()].copy_from_slice(&self.scale);
        frame
    }

    /// The n × n matrix W^½·A·Aᵀ·W^½.
    pub fn row_gram(&self, weights: Option<&[f64]>, monitor: Monitor<'_>) -> Result<Mat<f64>> {
        let n = self.n_rows();
        let p = self.n_columns();
        let frame = self.frame();
        let mut products = match self.stored().storage() {
            Storage::Dense(dense) => gram(p, n, &|columns, tile, stride| {
                monitor.step("column", columns.start, Some(p))?;
                pack_block(&frame, dense, 0..n, columns, Axis::Columns, tile, stride);
                Ok(())
            })?,
            Storage::Sparse(_) => self.sparse_row_gram(&frame, monitor)?,
        };
        if let Some(weights) = weights {
            let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
            for j in 0..n {
                let column = products.col_as_slice_mut(j);
                column.iter_mut().zip(&roots).for_each(|(value, root)| *value *= root * roots[j]);
            }
        }
        Ok(products)
    }

    fn sparse_row_gram(&self, frame: &Frame, monitor: Monitor<'_>) -> Result<Mat<f64>> {
        let (n, p) = self.x.shape();
        let columns = Compressed::new(self.stored(), Axis::Columns)?;
        let work = (0..p).map(|j| columns.line(j).0.len().pow(2)).sum();
        let mut products = sparse_gram(p, n, work, monitor, &|j, entries| {
            let (rows, values) = columns.line(j);
            entries.extend(
                rows.iter().zip(values).map(|(&i, value)| (i as usize, value * frame.scale[j])),
            );
        })?;
        // With the scaled shift s, the stored rows are aᵢ + s.
        let shift: Vec<f64> = (0..p).map(|j| frame.shift[j] * frame.scale[j]).collect();
        let along = self.times(as_column(&shift))?;
        let square = crate::slices::dot(&shift, &shift);
        for (i, j) in (0..n).flat_map(|j| (0..n).map(move |i| (i, j))) {
            products[(i, j)] -= along[(i, 0)] + along[(j, 0)] + square;
        }
        Ok(products)
    }

    /// A matrix of at most min(n, p + 1) rows with the Gram matrix of W^½·[A, `extra`], found
    /// without squaring anything: a dense copy if A is wide, and the R of its QR if it is tall.
    ///
    /// With `recenter`, what rounding left of each column's weighted mean is taken out too.
    pub fn reduced(
        &self,
        extra: Option<&[f64]>,
        weights: Option<&[f64]>,
        recenter: bool,
        monitor: Monitor<'_>,
    ) -> Result<Mat<f64>> {
        let (n, p) = self.x.shape();
        let frame = self.frame();
        let by_rows = ByRows::new(self.stored())?;
        let width = 1 + p + usize::from(extra.is_some());
        let fill = |rows: std::ops::Range<usize>, tile: &mut [f64], stride: usize| {
            monitor.step("row", rows.start, Some(n))?;
            frame.pack_rows(by_rows.view(), rows.clone(), &mut tile[1..], stride);
            for (row, line) in rows.clone().zip(tile.chunks_mut(stride)) {
                line[0] = f64::from(recenter);
                line[1 + p..width].fill(extra.map_or(0.0, |extra| extra[row]));
            }
            if let Some(weights) = weights {
                weigh_rows(tile, stride, &weights[rows]);
            }
            Ok(())
        };
        if n >= width {
            return Ok(triangular_factor(n, width, &fill)?
                .submatrix(1, 1, width - 1, width - 1)
                .to_owned());
        }
        let mut values = try_zeros("a dense copy of x", n, width)?;
        fill(0..n, &mut values, width)?;
        let all = MatRef::from_row_major_slice(&values, n, width);
        let roots = crate::flatten(all.subcols(0, 1));
        let mut copy = all.subcols(1, width - 1).to_owned();
        let total = crate::slices::dot(&roots, &roots);
        if !recenter {
            return Ok(copy);
        }
        for j in 0..width - 1 {
            let mean = crate::slices::dot(&roots, copy.col_as_slice(j)) / total;
            crate::slices::add_scaled(copy.col_as_slice_mut(j), -mean, &roots);
        }
        Ok(copy)
    }
}
