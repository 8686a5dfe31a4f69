//! A regression's fitted curve, from its formula.

use statlearn_core::{Error, ErrorKind, Result};
use statlearn_data::{Column, Table};
use statlearn_formula::TableModel;
use statlearn_linear_models::LinearModel;

use crate::figure::{Figure, Point};
use crate::picture::Picture;
use crate::points::marker_size;
use crate::style::Style;

/// Enough for a curve to look smooth, and for a step to look sharp.
const CURVE_POINTS: usize = 300;

/// The fitted mean along one numeric column, with its confidence band at this level, over the rows of
/// the training table. Every other column is held at its median, or at its commonest category.
///
/// ```
/// use statlearn_data::{TableReader, samples};
/// use statlearn_formula::WithFormula;
/// use statlearn_linear_models::Ols;
///
/// let patients = TableReader::new().parse(samples::diabetes().csv)?;
/// let fit = Ols::new().formula("progression ~ ns(bmi, 3) + age").fit(&patients)?;
/// let svg = statlearn_plot::fitted_curve(&fit, &patients, "bmi", 0.95)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
///
/// # Errors
///
/// Those of `TableModel::inference`: the fit must be unpenalised, and this its table.
pub fn fitted_curve(
    fit: &TableModel<LinearModel>,
    table: &Table,
    column: &str,
    level: f64,
) -> Result<Picture> {
    let design = fit.design().filter(|design| design.columns().iter().any(|name| name == column));
    let design = design.ok_or_else(|| {
        Error::setting(
            "the column",
            format_args!("{column:?}"),
            "one that the model's formula uses",
        )
    })?;
    let inference = fit.inference(table)?;
    let observed = table.numbers(column)?;
    let least = observed.iter().copied().fold(f64::INFINITY, f64::min);
    let most = observed.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    let place =
        |step: usize| (least + (most - least) * step as f64 / (CURVE_POINTS - 1) as f64).min(most);
    let places = Vec::from_iter((0..CURVE_POINTS).map(place));

    let along = table
        .column(column)?
        .unit()
        .into_iter()
        .fold(Column::numeric(column, places.clone()), Column::with_unit);
    let others =
        design.columns().iter().filter(|&name| name != column).map(|name| held(table, name));
    let grid = Table::new(others.chain([Ok(along)]).collect::<Result<_>>()?)?;
    let intervals = inference.mean_intervals(&fit.features(&grid)?, level)?;

    let response = fit.response_name()?;
    let mut figure = Figure::new("Fitted curve", column, response);
    let rows = observed.iter().copied().zip(fit.response(table)?).map(Point::from);
    figure.markers(rows, Style::INK.tinted(0.35).sized(marker_size(observed.len())));
    let curve = || places.iter().zip(&intervals);
    let band =
        curve().map(|(&x, at)| [x, at.upper]).chain(curve().rev().map(|(&x, at)| [x, at.lower]));
    figure
        .area(band, Style::series(0).tinted(0.6))
        .named(format!("{}% band", (1e8 * level).round() / 1e6));
    figure.line(curve().map(|(&x, at)| [x, at.estimate]), Style::series(0)).named("fit");
    Ok(Picture::new(figure))
}

/// A column that has its typical value at every point of the curve.
fn held(table: &Table, name: &str) -> Result<Column> {
    let values = table.select(&[name])?.drop_missing().sort_by(&[name])?;
    let typical = if values.column(name)?.is_categorical() {
        let commonest =
            values.group_by(&[name])?.into_iter().rev().max_by_key(|group| group.table.n_rows());
        let no_values =
            || Error::new(ErrorKind::Degenerate, format!("column {name:?} has no values"));
        commonest.ok_or_else(no_values)?.table.select_rows(&[0; CURVE_POINTS])?
    } else {
        values.select_rows(&[values.n_rows() / 2; CURVE_POINTS])?
    };
    typical.column(name).cloned()
}
