//! Pictures of penalised paths.

use std::collections::BTreeMap;
use std::fmt::Display;

use statlearn_core::{Result, check};
use statlearn_linear_models::{Path, PathCv, PathModel, Selection};

use crate::picture::Picture;
use crate::style::Style;

/// The positions of the penalties, the smallest first.
fn ascending(lambdas: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..lambdas.len()).collect();
    order.sort_by(|&a, &b| lambdas[a].total_cmp(&lambdas[b]));
    order
}

/// Each slope along a path: the 12 that grow largest by name, and up to 100 more in grey.
///
/// `names` has one for each column, or is empty. A multinomial path adds the class's number.
pub fn coefficient_path<M: PathModel>(path: &Path<M>, names: &[impl Display]) -> Result<Picture> {
    const NAMED: usize = 12;
    const GREY: usize = 100;
    let (p, order) = (path.n_features(), ascending(path.lambdas()));
    check::length("names", names.len(), if names.is_empty() { 0 } else { p })?;
    let slopes = |index: usize| path.nonzero_slopes(index).unwrap_or_default();
    let mut peaks = BTreeMap::new();
    for &(column, slope) in order.iter().flat_map(|&index| slopes(index)) {
        let peak = peaks.entry(column).or_insert(0.0);
        *peak = slope.abs().max(*peak);
    }
    let has_classes = peaks.keys().any(|&column| column >= p);
    let mut ranked: Vec<(usize, f64)> = peaks.into_iter().collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));

    let mut picture = Picture::new("Coefficient path", "log₁₀ λ", "coefficient");
    picture.line(order.iter().map(|&index| [path.lambdas()[index].log10(), 0.0]), Style::GUIDE);
    for (rank, &(column, _)) in ranked.iter().enumerate().take(NAMED + GREY).rev() {
        let slope = |index: usize| {
            slopes(index)
                .binary_search_by_key(&column, |entry| entry.0)
                .map_or(0.0, |at| slopes(index)[at].1)
        };
        let points = order.iter().map(|&index| [path.lambdas()[index].log10(), slope(index)]);
        if rank >= NAMED {
            picture.line(points, Style::GUIDE.tinted(0.5));
            continue;
        }
        let name = names.get(column % p).map_or(format!("x{}", column % p), ToString::to_string);
        picture.line(points, Style::series(rank)).named(if has_classes {
            format!("{name} ({})", column / p)
        } else {
            name
        });
    }
    picture.legend.reverse();
    Ok(picture)
}

/// The held-out error at each penalty, within one standard error, and the two usual choices.
pub fn cv_curve<M: PathModel>(cv: &PathCv<M>) -> Result<Picture> {
    let mut order = ascending(cv.lambdas());
    order.retain(|&index| cv.errors()[index].is_finite());
    let at = |index: usize, spreads: f64| {
        [cv.lambdas()[index].log10(), cv.errors()[index] + spreads * cv.standard_errors()[index]]
    };
    let mut picture = Picture::new("Cross-validation", "log₁₀ λ", "mean held-out deviance");
    let band = order
        .iter()
        .map(|&index| at(index, 1.0))
        .chain(order.iter().rev().map(|&index| at(index, -1.0)));
    picture.layers.push(crate::picture::Layer::Area(band.collect(), Style::series(0).tinted(0.4)));
    picture.named("± 1 standard error");
    picture.line(order.iter().map(|&index| at(index, 0.0)), Style::series(0)).named("mean");
    for (series, rule, name) in [
        (1, Selection::LeastError, "least error"),
        (2, Selection::OneStandardError, "within 1 standard error"),
    ] {
        picture.markers([at(cv.index(rule), 0.0)], Style::series(series).sized(6)).named(name);
    }
    Ok(picture)
}
