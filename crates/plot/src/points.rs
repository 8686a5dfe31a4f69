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

/// Adds points, each in its group's style. A code past the `names` marks a trimmed row.
pub(crate) fn add_groups(
    figure: &mut Figure,
    points: Vec<Point>,
    codes: &[u32],
    names: impl Iterator<Item = String>,
) -> Result<()> {
    check::length("the labels", codes.len(), points.len())?;
    let size = marker_size(codes.len());
    let entry =
        |name, style: Style| LegendEntry { name, key: Key::Marker, style: style.sized(size) };
    let mut entries =
        Vec::from_iter(names.enumerate().map(|(code, name)| entry(name, Style::series(code))));
    let n_groups = entries.len();
    if codes.iter().any(|&code| code as usize >= n_groups) {
        entries.push(entry("trimmed".to_owned(), Style::GUIDE));
    }
    let groups = codes.iter().map(|&code| n_groups.min(code as usize));
    let points = points.into_iter().zip(groups).collect();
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
    add_groups(figure, plane_points(x)?, &codes, classes.iter().map(L::to_string))
}

pub(crate) fn clusters_figure(
    title: &str,
    x: Features<'_>,
    assignments: &Assignments,
) -> Result<Figure> {
    let mut figure = plane_figure(title, x);
    add_clusters(&mut figure, plane_points(x)?, assignments)?;
    Ok(figure)
}

pub(crate) fn add_clusters(
    figure: &mut Figure,
    points: Vec<Point>,
    assignments: &Assignments,
) -> Result<()> {
    let n_used = assignments.iter().flatten().max().map_or(0, |last| last + 1);
    add_groups(
        figure,
        points,
        assignments.codes(),
        (0..n_used).map(|cluster| format!("cluster {cluster}")),
    )
}

/// The rows of `x` on its first two columns, marked by their labels.
///
/// ```
/// let iris = statlearn_data::samples::iris();
/// let svg = statlearn_plot::groups(&iris.x, &iris.y)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn groups<'a, L: Label + Display>(x: impl Into<Features<'a>>, labels: &[L]) -> Result<Picture> {
    let x = x.into();
    let mut figure = plane_figure("Groups", x);
    add_labelled(&mut figure, x, labels)?;
    Ok(Picture::new(figure))
}

/// The rows of `x` on its first two columns, marked by cluster, with trimmed rows as grey crosses.
///
/// ```
/// let geyser = statlearn_data::samples::old_faithful();
/// let model = statlearn_clustering::KMeans::new(2).fit(&geyser.x)?;
/// let svg = statlearn_plot::clusters(&geyser.x, model.assignments())?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn clusters<'a>(x: impl Into<Features<'a>>, assignments: &Assignments) -> Result<Picture> {
    clusters_figure("Clusters", x.into(), assignments).map(Picture::new)
}

/// The points (x, y).
fn paired<X: Number, Y: Number>(
    x: &(impl Series<Item = X> + ?Sized),
    y: &(impl Series<Item = Y> + ?Sized),
) -> Result<Vec<Point>> {
    let x = x.with_slice(|x| X::widen(x).into_owned());
    let y = y.with_slice(|y| Y::widen(y).into_owned());
    check::length("y", y.len(), x.len())?;
    check::finite("x", &x)?;
    check::finite("y", &y)?;
    Ok(x.into_iter().zip(y).map(Point::from).collect())
}

/// A marker's radius, among this many.
pub(crate) fn marker_size(n_rows: usize) -> i32 {
    if n_rows > FEW_ROWS { 2 } else { 3 }
}

/// Plain points. [`Picture::labels`] names the axes.
///
/// ```
/// let picture = statlearn_plot::points(&[1, 2, 3], &[1.2, 3.7, 9.4])?;
/// let svg = picture.labels("dose", "response").to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn points<X: Number, Y: Number>(
    x: &(impl Series<Item = X> + ?Sized),
    y: &(impl Series<Item = Y> + ?Sized),
) -> Result<Picture> {
    let points = paired(x, y)?;
    let style = Style::series(0).sized(marker_size(points.len()));
    let mut figure = Figure::new("", "x", "y");
    figure.markers(points, style);
    Ok(Picture::new(figure))
}

/// A plain line through these points, in their order.
///
/// ```
/// let years = [2021, 2022, 2023];
/// let svg = statlearn_plot::line(&years, &[1.0, 4.0, 9.0])?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn line<X: Number, Y: Number>(
    x: &(impl Series<Item = X> + ?Sized),
    y: &(impl Series<Item = Y> + ?Sized),
) -> Result<Picture> {
    let mut figure = Figure::new("", "x", "y");
    figure.line(paired(x, y)?, Style::series(0));
    Ok(Picture::new(figure))
}

/// The rows of `x` on its first two columns, each with its name beside it. In a crowd, the earlier
/// rows get the room.
///
/// ```
/// let places = [[7.4, 46.9], [8.5, 47.4], [12.5, 41.9]];
/// let svg = statlearn_plot::labelled_points(&places, &["Bern", "Zurich", "Rome"])?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn labelled_points<'a>(x: impl Into<Features<'a>>, names: &[impl Display]) -> Result<Picture> {
    let x = x.into();
    check::length("names", names.len(), x.n_rows())?;
    let points = plane_points(x)?;
    let mut figure = plane_figure("", x);
    figure.markers(points.iter().copied(), Style::series(0).sized(marker_size(points.len())));
    figure.labels(points.into_iter().zip(names.iter().map(ToString::to_string)), Style::INK);
    Ok(Picture::new(figure))
}
