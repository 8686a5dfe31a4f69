//! Where a classifier of two features predicts each class.

use std::fmt::Display;

use statlearn_core::{EncodedLabels, Error, ErrorKind, Features, Label, Predict, Result};

use crate::picture::{Layer, Picture, Point};
use crate::points::{on_plane, plane};
use crate::style::Style;

/// The cells of the grid, across and up.
pub(crate) const CELLS: [usize; 2] = [170, 130];

/// A grid over the data, with a margin.
pub(crate) struct Grid {
    origin: Point,
    step: Point,
}

impl Grid {
    pub(crate) fn over(x: Features<'_>) -> Result<Self> {
        if x.n_columns() != 2 || x.n_rows() == 0 {
            let message = format!(
                "decision regions need rows of two columns, but x is {} × {}",
                x.n_rows(),
                x.n_columns()
            );
            return Err(Error::new(ErrorKind::Shape, message));
        }
        let points = plane(x)?;
        let [(x, across), (y, up)] = [0, 1].map(|axis| {
            let (low, high) = points.iter().fold((f64::MAX, f64::MIN), |(low, high), point| {
                (low.min(point[axis]), high.max(point[axis]))
            });
            let margin = if high > low { 0.06 * (high - low) } else { (0.05 * low.abs()).max(0.5) };
            (low - margin, (high - low + 2.0 * margin) / CELLS[axis] as f64)
        });
        Ok(Self { origin: [x, y], step: [across, up] })
    }

    /// The point that is so many cells from the grid's corner.
    pub(crate) fn at(&self, cells: Point) -> Point {
        [0, 1].map(|axis| self.origin[axis] + cells[axis] * self.step[axis])
    }

    /// The cells' centres, one row of the grid after another.
    pub(crate) fn centres(&self) -> Vec<Point> {
        (0..CELLS[0] * CELLS[1])
            .map(|cell| self.at([(cell % CELLS[0]) as f64 + 0.5, (cell / CELLS[0]) as f64 + 0.5]))
            .collect()
    }
}

/// The class that a model of two features predicts at each place, under the rows of `x`.
pub fn decision_regions<'a, L: Label + Display>(
    model: &impl Predict<Output = Vec<L>>,
    x: impl Into<Features<'a>>,
    y: &[L],
) -> Result<Picture> {
    let x = x.into();
    let grid = Grid::over(x)?;
    // Coding both together gives a class the same style in the regions and among the rows.
    let EncodedLabels { classes, codes } =
        EncodedLabels::new(&[y, &model.predict((&grid.centres()).into())?].concat());
    let mut picture = on_plane("Decision regions", x);
    for (row, cells) in codes[y.len()..].chunks(CELLS[0]).enumerate() {
        let mut start = 0;
        for run in cells.chunk_by(|a, b| a == b) {
            // Each block reaches under the next row, or seams would show between them.
            let corners = [[start, row], [start + run.len(), (row + 2).min(CELLS[1])]]
                .map(|corner| grid.at(corner.map(|cells| cells as f64)));
            picture.layers.push(Layer::Block(corners, Style::series(run[0] as usize).tinted(0.18)));
            start += run.len();
        }
    }
    picture.axes.iter_mut().for_each(|axis| axis.tight = true);
    picture.add_groups(x, &codes[..y.len()], classes.iter().map(L::to_string))?;
    Ok(picture)
}
