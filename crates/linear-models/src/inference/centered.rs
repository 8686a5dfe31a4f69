//! Rows about their center, or about the effects of their absorbed levels.

use std::ops::Range;

use statlearn_compute::{Design, Frame, parallel, product};
use statlearn_core::faer::MatRef;
use statlearn_core::{Features, Result};

use crate::fast::absorbed::within::{Columns, Within};
use crate::solvers::absorbed::levels::Levels;

/// The rows in a band that is multiplied at once.
const BAND: usize = 256;

/// What is subtracted from each row.
#[derive(Clone)]
pub(super) struct Center {
    pub frame: Frame,
    pub within: Option<Within>,
}

/// Dense or row-compressed features, less a [`Center`].
pub(super) struct Centered<'a> {
    pub x: Features<'a>,
    pub center: &'a Center,
    levels: Option<Levels<'a>>,
}

impl Center {
    pub(super) fn at(point: Vec<f64>) -> Self {
        Self { frame: Frame::shifted(point), within: None }
    }

    pub(super) fn point(&self) -> &[f64] {
        &self.frame.shift
    }

    pub(super) fn of<'a>(&'a self, x: Features<'a>) -> Result<Centered<'a>> {
        Ok(Centered { x, center: self, levels: x.absorbed().map(Levels::new).transpose()? })
    }
}

impl Centered<'_> {
    /// Writes some rows, one after another.
    pub(super) fn pack(&self, rows: Range<usize>, tile: &mut [f64]) {
        let p = self.x.n_columns();
        let columns = Columns { x: self.x, frame: &self.center.frame, response: None };
        match self.center.within.as_ref().zip(self.levels.as_ref()) {
            _ if p == 0 => {}
            Some((within, levels)) => within.pack(columns, levels, rows, tile, p),
            None => self.center.frame.pack_rows(self.x, rows, tile, p),
        }
    }

    /// Lets `fill` turn each band of rows of the product with B into the same rows of `output`.
    pub(super) fn fill_from_bands(
        &self,
        b: MatRef<'_, f64>,
        output: &mut [f64],
        fill: impl Fn(Range<usize>, MatRef<'_, f64>, &mut [f64]) + Sync,
    ) -> Result<()> {
        let (n, p) = self.x.shape();
        if self.levels.is_none() && p > 0 && b.ncols() > 0 {
            return Design::about(self.x, self.center.point()).fill_from_bands(b, output, fill);
        }
        let width = (output.len() / n.max(1)).max(1);
        parallel::for_each_chunk(output, BAND * width, |first, output| {
            let rows = first / width..(first + output.len()) / width;
            let mut tile = vec![0.0; rows.len() * p];
            self.pack(rows.clone(), &mut tile);
            let band = product(MatRef::from_row_major_slice(&tile, rows.len(), p), b);
            fill(rows, band.as_ref(), output);
        });
        Ok(())
    }
}
