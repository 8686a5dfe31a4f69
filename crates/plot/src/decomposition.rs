//! Pictures of a principal component analysis.

use std::fmt::Display;

use statlearn_core::{Features, Label, Result, check};
use statlearn_decomposition::PcaModel;

use crate::figure::{Figure, Point};
use crate::picture::Picture;
use crate::points::{add_labelled, marker_size, plane_points};
use crate::style::Style;

/// Components are 1 apart, so this leaves a gap between their bars.
const BAR_HALF_WIDTH: f64 = 0.4;
/// The features in a biplot, and its longest line in standard deviations of the first component.
const N_LOADINGS: usize = 12;
const LOADING_DEVIATIONS: f64 = 2.0;

/// Each component's share of the variance, and their running total.
///
/// ```
/// let wine = statlearn_data::samples::wine();
/// let pca = statlearn_decomposition::Pca::new(5).standardize(true).fit(&wine.x)?;
/// let svg = statlearn_plot::scree(&pca)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn scree(pca: &PcaModel) -> Result<Picture> {
    let percent =
        |ratios: Vec<f64>| (1..).map(f64::from).zip(ratios).map(|(at, ratio)| [at, 100.0 * ratio]);
    let bars = percent(pca.variance_ratios()).flat_map(|[at, height]| {
        let left = at - BAR_HALF_WIDTH;
        let right = at + BAR_HALF_WIDTH;
        [[left, 0.0], [left, height], [right, height], [right, 0.0]]
    });
    let mut figure = Figure::new("Variance explained", "component", "share of the variance (%)");
    figure.area(bars, Style::series(0)).named("each");
    figure.markers(percent(pca.cumulative_ratios()), Style::series(1).sized(3));
    figure.line(percent(pca.cumulative_ratios()), Style::series(1).solid()).named("total");
    figure.x_axis.is_count = true;
    Ok(Picture::new(figure))
}

/// The rows of `x` on the first two components, marked by their labels.
///
/// ```
/// let wine = statlearn_data::samples::wine();
/// let pca = statlearn_decomposition::Pca::new(5).standardize(true).fit(&wine.x)?;
/// let svg = statlearn_plot::scores(&pca, &wine.x, &wine.y)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn scores<'a, L: Label + Display>(
    pca: &PcaModel,
    x: impl Into<Features<'a>>,
    labels: &[L],
) -> Result<Picture> {
    let mut figure = components_figure("Principal components", pca);
    add_labelled(&mut figure, pca.transform(x)?.view(), labels)?;
    Ok(Picture::new(figure))
}

fn components_figure(title: &str, pca: &PcaModel) -> Figure {
    let ratios = pca.variance_ratios();
    let label = |k: usize| match ratios.get(k) {
        Some(ratio) => format!("component {} ({:.1}%)", k + 1, 100.0 * ratio),
        None => "row".to_owned(),
    };
    Figure::new(title, label(0), label(1))
}

/// The rows of `x` on the first two components, with a line to the loadings of the 12 features that
/// lie most in that plane. The lines share one scale, which fits them to the rows.
///
/// ```
/// let wine = statlearn_data::samples::wine();
/// let pca = statlearn_decomposition::Pca::new(5).standardize(true).fit(&wine.x)?;
/// let svg = statlearn_plot::biplot(&pca, &wine.x)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn biplot<'a>(pca: &PcaModel, x: impl Into<Features<'a>>) -> Result<Picture> {
    check::at_least("the number of components", pca.n_components(), 2)?;
    let points = plane_points(pca.transform(x)?.view())?;
    let loadings = pca.loadings();
    let tip = |j: usize| [loadings[(0, j)], loadings[(1, j)]];
    let length = |[x, y]: Point| x.hypot(y);
    let mut features = Vec::from_iter(0..pca.n_features());
    features.sort_by(|&a, &b| length(tip(b)).total_cmp(&length(tip(a))));
    features.truncate(N_LOADINGS);
    let radius = pca.variances()[0].sqrt() * LOADING_DEVIATIONS;
    let scale = radius / length(tip(features[0])).max(f64::MIN_POSITIVE);
    let tips = Vec::from_iter(features.iter().map(|&j| tip(j).map(|loading| scale * loading)));

    let mut figure = components_figure("Biplot", pca);
    let style = Style::series(0).tinted(0.6).sized(marker_size(points.len()));
    figure.markers(points, style);
    for &tip in &tips {
        figure.line([[0.0, 0.0], tip], Style::series(1).solid().sized(1));
    }
    figure.markers(tips.iter().copied(), Style::series(1));
    let names = features.iter().map(|&j| pca.names().label(j).into_owned());
    figure.labels(tips.into_iter().zip(names), Style::INK);
    Ok(Picture::new(figure))
}
