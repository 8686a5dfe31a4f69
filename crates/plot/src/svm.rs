//! The picture of a support vector machine.

use std::fmt::Display;

use statlearn_core::{Features, Label, Result};
use statlearn_kernels_svm::SvcModel;

use crate::contours::contours;
use crate::picture::Picture;
use crate::points::plane_points;
use crate::regions::{GRID_COLUMNS, Grid, regions_figure};
use crate::style::Style;

/// [`decision_regions`](crate::decision_regions), with the support vectors ringed and, for two classes, the
/// boundary and margins.
pub fn svm_regions<'a, L: Label + Display>(
    model: &SvcModel<L>,
    x: impl Into<Features<'a>>,
    y: &[L],
) -> Result<Picture> {
    let x = x.into();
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
