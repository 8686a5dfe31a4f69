//! The copy of the rows that a fit compares with its centres.

use statlearn_compute::distance::Panels;
use statlearn_compute::slices::all_finite;
use statlearn_core::Result;

use super::filter::Rows;
use super::points::Points;
use crate::kmeans::sketch::Sketch;

/// Up to this many multiply-adds in a pass, full precision is faster than a sketch.
const LITTLE_WORK: usize = 30_000;

pub(super) enum Packed {
    /// For sparse rows, and for rows whose sizes differ too much for `f32`.
    None,
    /// For so few rows that a pass is over before the centres could be sketched.
    Panels(Panels<f64>),
    Sketch(Rows),
}

impl Packed {
    /// It also checks that the rows are finite.
    pub fn new(points: &Points<'_>, k: usize) -> Result<Self> {
        let x = points.x;
        if !x.is_sparse() && points.work(k) <= LITTLE_WORK {
            let panels = Panels::plain(x)?;
            if (0..panels.n_panels()).all(|index| all_finite(panels.panel(index))) {
                return Ok(Self::Panels(panels));
            }
        } else if !x.is_sparse() {
            let (mut sketch, frame) = (Sketch::default(), Sketch::frame_for(x));
            if sketch.load(x, 0..points.n_rows(), &frame)? {
                return Ok(Self::Sketch(Rows { sketch, frame }));
            }
        }
        x.check_finite().map(|()| Self::None)
    }

    pub fn transpose_sketch(&mut self) {
        if let Self::Sketch(rows) = self {
            rows.sketch.transpose_panels();
        }
    }

    pub fn sketch(&self) -> Option<&Rows> {
        if let Self::Sketch(rows) = self { Some(rows) } else { None }
    }
}
