//! Scatter plots.

use std::fmt::Display;

use statlearn_core::{
    Assignments, EncodedLabels, Error, ErrorKind, Features, Float, Label, Result, check,
};

use crate::picture::{Key, Layer, Picture, Point};
use crate::style::Style;

/// The first two columns of each row; with one column, that and the row's number.
pub(crate) fn plane(x: Features<'_>) -> Result<Vec<Point>> {
    if x.n_columns() == 0 {
        return Err(Error::new(ErrorKind::Shape, "x has no columns to draw"));
    }
    let point = |row: usize| [x.get(row, 0).unwrap_or(0.0), x.get(row, 1).unwrap_or(row as f64)];
    x.check_finite()?;
    Ok((0..x.n_rows()).map(point).collect())
}

pub(crate) fn on_plane(title: &str, x: Features<'_>) -> Picture {
    Picture::new(title, "column 0", if x.n_columns() > 1 { "column 1" } else { "row" })
}

impl Picture {
    /// Adds the rows of `x`, each in its group's style. A code past the `names` marks a trimmed row.
    pub(crate) fn add_groups(
        &mut self,
        x: Features<'_>,
        codes: &[u32],
        names: impl Iterator<Item = String>,
    ) -> Result<()> {
        check::length("the labels", codes.len(), x.n_rows())?;
        let size = if codes.len() > 1000 { 2 } else { 3 };
        let mut entries: Vec<_> = names
            .enumerate()
            .map(|(code, name)| (name, Key::Marker, Style::series(code).sized(size)))
            .collect();
        let n_groups = entries.len();
        if codes.iter().any(|&code| code as usize >= n_groups) {
            entries.push(("trimmed".to_owned(), Key::Marker, Style::GUIDE.sized(size)));
        }
        let points = plane(x)?
            .into_iter()
            .zip(codes)
            .map(|(point, &code)| (point, n_groups.min(code as usize)))
            .collect();
        self.layers.push(Layer::Markers(points, entries.iter().map(|entry| entry.2).collect()));
        self.legend.extend(entries);
        Ok(())
    }

    pub(crate) fn add_labelled<L: Label + Display>(
        &mut self,
        x: Features<'_>,
        labels: &[L],
    ) -> Result<()> {
        let EncodedLabels { classes, codes } = EncodedLabels::new(labels);
        self.add_groups(x, &codes, classes.iter().map(L::to_string))
    }
}

/// The rows of `x` on its first two columns, marked by their labels.
pub fn groups<'a, L: Label + Display>(x: impl Into<Features<'a>>, labels: &[L]) -> Result<Picture> {
    let x = x.into();
    let mut picture = on_plane("Groups", x);
    picture.add_labelled(x, labels)?;
    Ok(picture)
}

/// The rows of `x` on its first two columns, marked by cluster, with trimmed rows as grey crosses.
pub fn clusters<'a>(x: impl Into<Features<'a>>, assignments: &Assignments) -> Result<Picture> {
    let x = x.into();
    let mut picture = on_plane("Clusters", x);
    let n_used = assignments.iter().flatten().max().map_or(0, |last| last + 1);
    picture.add_groups(
        x,
        assignments.codes(),
        (0..n_used).map(|cluster| format!("cluster {cluster}")),
    )?;
    Ok(picture)
}

/// Each row's residual against its prediction, with the mean residual in up to 20 bands.
pub fn residuals<Y: Float>(y: &[Y], predicted: &[f64]) -> Result<Picture> {
    check::length("predicted", predicted.len(), y.len())?;
    check::finite("y", y)?;
    check::finite("predicted", predicted)?;
    let mut points: Vec<Point> =
        predicted.iter().zip(y).map(|(&fitted, y)| [fitted, y.to_f64() - fitted]).collect();
    points.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
    let mean = |band: &[Point]| {
        [0, 1].map(|axis| band.iter().map(|point| point[axis]).sum::<f64>() / band.len() as f64)
    };
    let bands: Vec<Point> = points.chunks(points.len().div_ceil(20).max(30)).map(mean).collect();
    let mut picture = Picture::new("Residuals", "predicted", "observed − predicted");
    picture.line(
        points.first().into_iter().chain(points.last()).map(|end| [end[0], 0.0]),
        Style::GUIDE.dashed(),
    );
    picture.markers(points, Style::series(0)).named("row");
    picture.line(bands, Style { dashes: None, ..Style::series(1) }).named("mean");
    Ok(picture)
}

#[cfg(any(feature = "clustering", feature = "evaluation"))]
impl Picture {
    /// Adds a curve over whole numbers, with a ring at the `chosen` one.
    pub(crate) fn by_count(mut self, points: &[Point], chosen: Option<usize>, name: &str) -> Self {
        self.line(points.iter().copied(), Style::series(0))
            .markers(points.iter().copied(), Style::series(0).sized(4));
        if let Some(&point) = points.iter().find(|point| Some(point[0] as usize) == chosen) {
            self.markers(
                [point],
                Style { shape: crate::style::Shape::Ring, ..Style::INK.sized(9) },
            )
            .named(name);
        }
        self.axes[0].counts = true;
        self
    }
}
