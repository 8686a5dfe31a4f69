//! Pictures of a principal component analysis.

use std::fmt::Display;

use statlearn_core::{Features, Label, Result};
use statlearn_decomposition::PcaModel;

use crate::figure::Figure;
use crate::picture::Picture;
use crate::points::add_labelled;
use crate::style::Style;

/// Components are 1 apart, so this leaves a gap between their bars.
const BAR_HALF_WIDTH: f64 = 0.4;

/// Each component's share of the variance, and their running total.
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
pub fn scores<'a, L: Label + Display>(
    pca: &PcaModel,
    x: impl Into<Features<'a>>,
    labels: &[L],
) -> Result<Picture> {
    let ratios = pca.variance_ratios();
    let label = |k: usize| match ratios.get(k) {
        Some(ratio) => format!("component {} ({:.1}%)", k + 1, 100.0 * ratio),
        None => "row".to_owned(),
    };
    let mut figure = Figure::new("Principal components", label(0), label(1));
    add_labelled(&mut figure, pca.transform(x)?.view(), labels)?;
    Ok(Picture::new(figure))
}
