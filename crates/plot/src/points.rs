//! Scatter plots.

use std::fmt::Display;

use statlearn_core::{
    Assignments, EncodedLabels, Error, ErrorKind, Features, Label, Number, Result, Series, check,
};

use crate::figure::{Figure, Key, Layer, LegendEntry, Point};
use crate::picture::Picture;
use crate::style::Style;

/// More rows than this get smaller markers.
const FEW_ROWS: usize = 1000;
/// Residuals are averaged in at most this many bands, each of at least the next number of rows.
const MAX_BANDS: usize = 20;
const MIN_BAND_ROWS: usize = 30;

/// The first two columns of each row; with one column, that and the row's number.
pub(crate) fn plane_points(x: Features<'_>) -> Result<Vec<Point>> {
    if x.n_columns() == 0 {
        return Err(Error::new(ErrorKind::Shape, "x has no columns to draw"));
    }
    x.check_finite()?;
    let point = |row: usize| [x.get(row, 0).unwrap_or(0.0), x.get(row, 1).unwrap_or(row as f64)];
    Ok((0..x.n_rows()).map(point).collect())
}

/// An empty figure with the axes of [`plane_points`].
pub(crate) fn plane_figure(title: &str, x: Features<'_>) -> Figure {
    let label = |j: usize| match x.column_names().columns() {
        _ if j >= x.n_columns() => "row".to_owned(),
        Some(_) => x.column_names().label(j).into(),
        None => format!("column {j}"),
    };
    Figure::new(title, label(0), label(1))
}

/// Adds the rows of `x`, each in its group's style. A code past the `names` marks a trimmed row.
pub(crate) fn add_groups(
    figure: &mut Figure,
    x: Features<'_>,
    codes: &[u32],
    names: impl Iterator<Item = String>,
) -> Result<()> {
    check::length("the labels", codes.len(), x.n_rows())?;
    let size = if codes.len() > FEW_ROWS { 2 } else { 3 };
    let entry =
        |name, style: Style| LegendEntry { name, key: Key::Marker, style: style.sized(size) };
    let mut entries =
        Vec::from_iter(names.enumerate().map(|(code, name)| entry(name, Style::series(code))));
    let n_groups = entries.len();
    if codes.iter().any(|&code| code as usize >= n_groups) {
        entries.push(entry("trimmed".to_owned(), Style::GUIDE));
    }
    let groups = codes.iter().map(|&code| n_groups.min(code as usize));
    let points = plane_points(x)?.into_iter().zip(groups).collect();
    figure.layers.push(Layer::Markers(points, entries.iter().map(|entry| entry.style).collect()));
    figure.legend.extend(entries);
    Ok(())
}

pub(crate) fn add_labelled<L: Label + Display>(
    figure: &mut Figure,
    x: Features<'_>,
    labels: &[L],
) -> Result<()> {
    let EncodedLabels { classes, codes } = EncodedLabels::new(labels);
    add_groups(figure, x, &codes, classes.iter().map(L::to_string))
}

pub(crate) fn clusters_figure(
    title: &str,
    x: Features<'_>,
    assignments: &Assignments,
) -> Result<Figure> {
    let mut figure = plane_figure(title, x);
    let n_used = assignments.iter().flatten().max().map_or(0, |last| last + 1);
    let names = (0..n_used).map(|cluster| format!("cluster {cluster}"));
    add_groups(&mut figure, x, assignments.codes(), names)?;
    Ok(figure)
}

/// The rows of `x` on its first two columns, marked by their labels.
pub fn groups<'a, L: Label + Display>(x: impl Into<Features<'a>>, labels: &[L]) -> Result<Picture> {
    let x = x.into();
    let mut figure = plane_figure("Groups", x);
    add_labelled(&mut figure, x, labels)?;
    Ok(Picture::new(figure))
}

/// The rows of `x` on its first two columns, marked by cluster, with trimmed rows as grey crosses.
pub fn clusters<'a>(x: impl Into<Features<'a>>, assignments: &Assignments) -> Result<Picture> {
    clusters_figure("Clusters", x.into(), assignments).map(Picture::new)
}

/// Each row's residual against its prediction, with the mean residual in up to 20 bands.
pub fn residuals<Y: Number>(
    y: &(impl Series<Item = Y> + ?Sized),
    predicted: &(impl Series<Item = f64> + ?Sized),
) -> Result<Picture> {
    y.with_slice(|y| predicted.with_slice(|predicted| draw_residuals(&Y::widen(y), predicted)))
}

fn draw_residuals(y: &[f64], predicted: &[f64]) -> Result<Picture> {
    check::length("predicted", predicted.len(), y.len())?;
    check::finite("y", y)?;
    check::finite("predicted", predicted)?;
    let mut points =
        Vec::from_iter(predicted.iter().zip(y).map(|(&fitted, y)| [fitted, y - fitted]));
    points.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
    let mean = |band: &[Point]| {
        [0, 1].map(|axis| band.iter().map(|point| point[axis]).sum::<f64>() / band.len() as f64)
    };
    let band_rows = points.len().div_ceil(MAX_BANDS).max(MIN_BAND_ROWS);
    let means: Vec<Point> = points.chunks(band_rows).map(mean).collect();

    let mut figure = Figure::new("Residuals", "predicted", "observed − predicted");
    let ends = points.first().into_iter().chain(points.last());
    figure.line(ends.map(|&[fitted, _]| [fitted, 0.0]), Style::GUIDE.dashed());
    figure.markers(points, Style::series(0)).named("row");
    figure.line(means, Style::series(1).solid()).named("mean");
    Ok(Picture::new(figure))
}
