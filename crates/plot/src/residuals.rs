//! Residuals, with their trend.

use statlearn_core::{Number, Result, Series, check};

use crate::figure::{Figure, Point};
use crate::picture::Picture;
use crate::points::marker_size;
use crate::style::Style;

/// A trend is the means of at most this many bands, each of at least the next number of rows.
const MAX_BANDS: usize = 20;
const MIN_BAND_ROWS: usize = 30;

/// Each row's residual against its prediction, with the mean residual in up to 20 bands of equal size.
///
/// ```
/// let diabetes = statlearn_data::samples::diabetes();
/// let model = statlearn_linear_models::Ols::new().fit_with(diabetes.data())?;
/// let svg = statlearn_plot::residuals(&diabetes.y, &model.predict(&diabetes.x)?)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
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
    let points = Vec::from_iter(predicted.iter().zip(y).map(|(&fitted, y)| [fitted, y - fitted]));
    let mut figure = Figure::new("Residuals", "predicted", "observed − predicted");
    add_zero_line(&mut figure, &points);
    figure
        .markers(points.iter().copied(), Style::series(0).sized(marker_size(points.len())))
        .named("row");
    figure.line(trend(points), Style::series(1).solid()).named("mean");
    Ok(Picture::new(figure))
}

/// A dashed line at height 0, as wide as these points.
pub(crate) fn add_zero_line(figure: &mut Figure, points: &[Point]) {
    let across = || points.iter().map(|&[x, _]| x);
    let ends = across().reduce(f64::min).into_iter().chain(across().reduce(f64::max));
    figure.line(ends.map(|x| [x, 0.0]), Style::GUIDE.dashed());
}

/// The mean point of each band, from left to right. Points of one x stay together, since their
/// order among themselves means nothing, and no band is left short.
pub(crate) fn trend(mut points: Vec<Point>) -> Vec<Point> {
    points.sort_unstable_by(|a, b| a[0].total_cmp(&b[0]));
    let n_bands = (points.len() / MIN_BAND_ROWS).clamp(1, MAX_BANDS);
    let least_rows = (points.len() / n_bands).max(1);
    let mut means = Vec::new();
    let mut rest = &points[..];
    while !rest.is_empty() {
        let last_x = rest[least_rows - 1][0];
        let end = rest.partition_point(|point| point[0] <= last_x);
        let (band, later) =
            rest.split_at(if rest.len() - end < least_rows { rest.len() } else { end });
        means.push(
            [0, 1].map(|axis| band.iter().map(|point| point[axis] / band.len() as f64).sum()),
        );
        rest = later;
    }
    means
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_rows_join_the_band_before_them() {
        let point = |row: i32| [f64::from(row), if row < 60 { 0.0 } else { -31.0 }];
        let heights =
            Vec::from_iter(trend((0..62).map(point).collect()).iter().map(|point| point[1]));
        assert_eq!(heights, [0.0, -2.0]);
    }

    #[test]
    fn tied_predictions_share_a_band() {
        let point = |row: i32| [f64::from(row / 64), if row % 64 < 32 { -1.0 } else { 1.0 }];
        assert_eq!(trend((0..128).map(point).collect()), [[0.0, 0.0], [1.0, 0.0]]);
    }
}
