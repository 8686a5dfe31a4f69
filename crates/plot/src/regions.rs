//! Where a classifier of one or two features predicts each class.

use std::fmt::Display;

use statlearn_core::{EncodedLabels, Error, ErrorKind, Features, Label, Predict, Result, check};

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
/// The cells along a single feature, each about a pixel wide, and the room above and below its rows.
const LINE_CELLS: usize = 600;
const LINE_MARGIN: f64 = 0.25;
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
                "this picture needs rows of one or two columns, but x is {n_rows} × {n_columns}"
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

/// The class that a model of one or two features predicts at each place, under the rows of `x`. With
/// one, each class's rows lie on a line of their own.
///
/// ```
/// let x = [[0.0, 0.1], [0.4, 0.9], [2.0, 1.5], [2.5, 2.4]];
/// let y = ["low", "low", "high", "high"];
/// let model = statlearn_linear_models::Logistic::new().l2(1.0).fit(&x, &y)?;
/// let svg = statlearn_plot::decision_regions(&model, &x, &y)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn decision_regions<'a, L: Label + Display>(
    model: &impl Predict<Output = Vec<L>>,
    x: impl Into<Features<'a>>,
    y: &[L],
) -> Result<Picture> {
    let x = x.into();
    let figure = if x.n_columns() == 1 {
        intervals_figure(model, x, y, |_, class| f64::from(class)).map(with_classes_as_ticks)
    } else {
        regions_figure(model, &Grid::over(x)?, x, y)
    };
    figure.map(Picture::new)
}

/// Evenly spaced places that pass the one column of `x` on both sides.
pub(crate) fn places_along(x: Features<'_>) -> Result<Vec<f64>> {
    let across = span(plane_points(x)?.into_iter().map(|[x, _]| x), MARGIN);
    let across = across.ok_or_else(|| Error::new(ErrorKind::Shape, "x has no rows to draw"))?;
    let step = (across.end - across.start) / LINE_CELLS as f64;
    Ok((0..=LINE_CELLS).map(|index| across.start + index as f64 * step).collect())
}

/// The intervals of one feature, with each row at `height(row, class)`.
pub(crate) fn intervals_figure<L: Label + Display>(
    model: &impl Predict<Output = Vec<L>>,
    x: Features<'_>,
    y: &[L],
    height: impl Fn(usize, u32) -> f64,
) -> Result<Figure> {
    check::length("the labels", y.len(), x.n_rows())?;
    let places = places_along(x)?;
    let predicted = model.predict(Features::column(&places).names(x.column_names()))?;
    let EncodedLabels { classes, codes } = EncodedLabels::new(&[y, &predicted].concat());
    let (row_codes, place_codes) = codes.split_at(y.len());
    let point = |(row, [x, _]): (usize, Point)| [x, height(row, row_codes[row])];
    let points = Vec::from_iter(plane_points(x)?.into_iter().enumerate().map(point));
    let up = span(points.iter().map(|&[_, y]| y), LINE_MARGIN).unwrap_or(0.0..1.0);

    let mut figure = plane_figure("Decision regions", x);
    let mut start = 0;
    for run in place_codes.chunk_by(|a, b| a == b) {
        let end = start + run.len();
        let corners = [[places[start], up.start], [places[end.min(LINE_CELLS)], up.end]];
        figure
            .layers
            .push(Layer::Block(corners, Style::series(run[0] as usize).tinted(REGION_TINT)));
        start = end;
    }
    figure.x_axis.is_tight = true;
    figure.y_axis.is_tight = true;
    add_groups(&mut figure, points, row_codes, classes.iter().map(L::to_string))?;
    Ok(figure)
}

fn with_classes_as_ticks(mut figure: Figure) -> Figure {
    let classes = figure.legend.iter().enumerate();
    figure.y_axis.ticks =
        Some(classes.map(|(code, entry)| (code as f64, entry.name.clone())).collect());
    figure.y_axis.label = "true class".to_owned();
    figure
}

pub(crate) fn regions_figure<L: Label + Display>(
    model: &impl Predict<Output = Vec<L>>,
    grid: &Grid,
    x: Features<'_>,
    y: &[L],
) -> Result<Figure> {
    let predicted = model.predict(Features::from(&grid.centers()).names(x.column_names()))?;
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
    add_groups(&mut figure, plane_points(x)?, row_codes, classes.iter().map(L::to_string))?;
    Ok(figure)
}
