//! Where a classifier of two features predicts each class.

use std::fmt::Display;

use statlearn_core::{EncodedLabels, Error, ErrorKind, Features, Label, Predict, Result};

use crate::figure::{Figure, Layer, Point};
use crate::picture::Picture;
use crate::points::{add_groups, plane_figure, plane_points};
use crate::span::span;
use crate::style::Style;

/// The cells of the grid, each about three pixels wide at the default size.
pub(crate) const GRID_COLUMNS: usize = 170;
const GRID_ROWS: usize = 130;
/// The grid passes the data by this fraction of their span on each side.
const MARGIN: f64 = 0.06;
/// Regions are pale, so that the rows show on them.
const REGION_TINT: f64 = 0.18;

pub(crate) struct Grid {
    corner: Point,
    cell_size: Point,
}

impl Grid {
    pub fn over(x: Features<'_>) -> Result<Self> {
        let (n_rows, n_columns) = x.shape();
        let wrong_shape = || {
            let message = format!(
                "decision regions need rows of two columns, but x is {n_rows} × {n_columns}"
            );
            Error::new(ErrorKind::Shape, message)
        };
        if n_columns != 2 {
            return Err(wrong_shape());
        }
        let points = plane_points(x)?;
        let across = span(points.iter().map(|&[x, _]| x), MARGIN).ok_or_else(wrong_shape)?;
        let up = span(points.iter().map(|&[_, y]| y), MARGIN).ok_or_else(wrong_shape)?;
        let cell_width = (across.end - across.start) / GRID_COLUMNS as f64;
        let cell_height = (up.end - up.start) / GRID_ROWS as f64;
        Ok(Self { corner: [across.start, up.start], cell_size: [cell_width, cell_height] })
    }

    /// The point that is so many cells across and up from the grid's corner.
    fn corner_of(&self, cell: Point) -> Point {
        [0, 1].map(|axis| self.corner[axis] + cell[axis] * self.cell_size[axis])
    }

    pub fn center_of(&self, cell: Point) -> Point {
        self.corner_of(cell.map(|index| index + 0.5))
    }

    /// The cells' centers, one row of the grid after another.
    pub fn centers(&self) -> Vec<Point> {
        let center = |cell: usize| {
            self.center_of([(cell % GRID_COLUMNS) as f64, (cell / GRID_COLUMNS) as f64])
        };
        (0..GRID_COLUMNS * GRID_ROWS).map(center).collect()
    }
}

/// The class that a model of two features predicts at each place, under the rows of `x`.
pub fn decision_regions<'a, L: Label + Display>(
    model: &impl Predict<Output = Vec<L>>,
    x: impl Into<Features<'a>>,
    y: &[L],
) -> Result<Picture> {
    let x = x.into();
    regions_figure(model, &Grid::over(x)?, x, y).map(Picture::new)
}

pub(crate) fn regions_figure<L: Label + Display>(
    model: &impl Predict<Output = Vec<L>>,
    grid: &Grid,
    x: Features<'_>,
    y: &[L],
) -> Result<Figure> {
    let predicted = model.predict((&grid.centers()).into())?;
    // Coding both together gives a class the same style in the regions and among the rows.
    let EncodedLabels { classes, codes } = EncodedLabels::new(&[y, &predicted].concat());
    let (row_codes, cell_codes) = codes.split_at(y.len());

    let mut figure = plane_figure("Decision regions", x);
    for (row, cells) in cell_codes.chunks(GRID_COLUMNS).enumerate() {
        // Each block reaches under the next row, or seams would show between them.
        let top = (row + 2).min(GRID_ROWS);
        let mut start = 0;
        for run in cells.chunk_by(|a, b| a == b) {
            let end = start + run.len();
            let corners = [[start as f64, row as f64], [end as f64, top as f64]];
            let style = Style::series(run[0] as usize).tinted(REGION_TINT);
            figure.layers.push(Layer::Block(corners.map(|cell| grid.corner_of(cell)), style));
            start = end;
        }
    }
    figure.x_axis.is_tight = true;
    figure.y_axis.is_tight = true;
    add_groups(&mut figure, x, row_codes, classes.iter().map(L::to_string))?;
    Ok(figure)
}
