//! Pictures of a principal component analysis.

use std::fmt::Display;

use statlearn_core::{Features, Label, Result};
use statlearn_decomposition::PcaModel;

use crate::picture::{Layer, Picture};
use crate::style::Style;

/// Each component's share of the variance, and their running total.
pub fn scree(pca: &PcaModel) -> Result<Picture> {
    let mut picture = Picture::new("Variance explained", "component", "share of the variance (%)");
    let percent =
        |ratios: Vec<f64>| (1..).map(f64::from).zip(ratios).map(|(at, ratio)| [at, 100.0 * ratio]);
    let bars = percent(pca.variance_ratios()).flat_map(|[at, share]| {
        [[at - 0.4, 0.0], [at - 0.4, share], [at + 0.4, share], [at + 0.4, 0.0]]
    });
    picture.layers.push(Layer::Area(bars.collect(), Style::series(0)));
    picture.named("each");
    let total = Style { dashes: None, ..Style::series(1) };
    picture
        .markers(percent(pca.cumulative_ratios()), total.sized(3))
        .line(percent(pca.cumulative_ratios()), total)
        .named("total");
    picture.axes[0].counts = true;
    Ok(picture)
}

/// The rows of `x` on the first two components, marked by their labels.
pub fn scores<'a, L: Label + Display>(
    pca: &PcaModel,
    x: impl Into<Features<'a>>,
    labels: &[L],
) -> Result<Picture> {
    let ratios = pca.variance_ratios();
    let name = |k: usize| {
        ratios.get(k).map_or("row".to_owned(), |ratio| {
            format!("component {} ({:.1}%)", k + 1, 100.0 * ratio)
        })
    };
    let mut picture = Picture::new("Principal components", name(0), name(1));
    picture.add_labelled(pca.transform(x)?.view(), labels)?;
    Ok(picture)
}
