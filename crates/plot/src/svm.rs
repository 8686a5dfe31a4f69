//! The picture of a support vector machine.

use std::fmt::Display;

use statlearn_core::{Features, Label, Result};
use statlearn_kernels_svm::SvcModel;

use crate::contours::contours;
use crate::figure::{Layer, Point};
use crate::picture::Picture;
use crate::points::plane_points;
use crate::regions::{
    GRID_COLUMNS, Grid, decision_regions, intervals_figure, places_along, regions_figure,
};
use crate::span::span;
use crate::style::Style;

/// The room above and below a decision function, as a fraction of its span.
const CURVE_MARGIN: f64 = 0.05;

/// [`decision_regions`](crate::decision_regions), with the support vectors ringed and, for two classes, the
/// boundary and margins. For two classes of one feature, it shows the decision function itself.
///
/// ```
/// let x = [[0.0, 0.1], [0.4, 0.9], [2.0, 1.5], [2.5, 2.4]];
/// let y = ["low", "low", "high", "high"];
/// let model = statlearn_kernels_svm::Svc::new().fit(&x, &y)?;
/// let svg = statlearn_plot::svm_regions(&model, &x, &y)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn svm_regions<'a, L: Label + Display>(
    model: &SvcModel<L>,
    x: impl Into<Features<'a>>,
    y: &[L],
) -> Result<Picture> {
    let x = x.into();
    if x.n_columns() == 1 {
        return if model.classes().len() == 2 {
            decision_function(model, x, y)
        } else {
            decision_regions(model, x, y)
        };
    }
    let grid = Grid::over(x)?;
    let mut figure = regions_figure(model, &grid, x, y)?;
    if model.classes().len() == 2 {
        let values = model.decision_values(&grid.centers())?;
        let mut add_levels = |name: &str, levels: &[f64], style: Style| {
            for &level in levels {
                for line in contours(values.col_as_slice(0), GRID_COLUMNS, level) {
                    figure.line(line.into_iter().map(|cell| grid.center_of(cell)), style);
                }
            }
            // The legend has one entry, however many lines there are.
            figure.line([], style).named(name);
        };
        add_levels("boundary", &[0.0], Style::INK.sized(2));
        add_levels("margins", &[-1.0, 1.0], Style::INK.dashed());
    }
    if let Some(vectors) = model.support_vectors() {
        figure.markers(plane_points(vectors)?, Style::ring(6)).named("support vector");
    }
    Ok(Picture::new(figure))
}

fn decision_function<L: Label + Display>(
    model: &SvcModel<L>,
    x: Features<'_>,
    y: &[L],
) -> Result<Picture> {
    let on_curve = |places: &[f64]| -> Result<Vec<Point>> {
        let values = model.decision_values(Features::column(places))?;
        Ok(places.iter().zip(values.col_as_slice(0)).map(|(&x, &f)| [x, f]).collect())
    };
    let places = places_along(x)?;
    let curve = on_curve(&places)?;
    let values = model.decision_values(x)?;
    let mut figure = intervals_figure(model, x, y, |row, _| values[(row, 0)])?;
    figure.y_axis.label = "decision value".to_owned();

    // The regions are as tall as the curve and the margins.
    let heights = curve.iter().map(|&[_, f]| f).chain([-1.0, 1.0]);
    let up = span(heights, CURVE_MARGIN).unwrap_or(-1.0..1.0);
    for layer in &mut figure.layers {
        if let Layer::Block([bottom, top], _) = layer {
            [bottom[1], top[1]] = [up.start, up.end];
        }
    }
    let across = |level: f64| [[places[0], level], [places[places.len() - 1], level]];
    figure.line(curve, Style::INK).named("decision function");
    figure.line(across(0.0), Style::GUIDE);
    figure.line(across(-1.0), Style::INK.dashed());
    figure.line(across(1.0), Style::INK.dashed()).named("margins");
    if let Some(vectors) = model.support_vectors() {
        let places = Vec::from_iter(plane_points(vectors)?.into_iter().map(|[x, _]| x));
        figure.markers(on_curve(&places)?, Style::ring(6)).named("support vector");
    }
    Ok(Picture::new(figure))
}
