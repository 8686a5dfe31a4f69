//! Pictures of penalised paths.

use std::collections::BTreeMap;
use std::fmt::Display;

use statlearn_core::{Result, check};
use statlearn_linear_models::{Path, PathCv, PathModel, Selection};

use crate::figure::Figure;
use crate::picture::Picture;
use crate::style::Style;

/// The slopes that get a colour and a name, and those that are drawn in grey behind them.
const N_NAMED: usize = 12;
const N_GREY: usize = 100;

/// The positions of the penalties, the smallest first.
fn ascending(lambdas: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..lambdas.len()).collect();
    order.sort_by(|&a, &b| lambdas[a].total_cmp(&lambdas[b]));
    order
}

/// Each slope along a path: the first 12 to enter by name, and up to 100 more in grey.
///
/// `names` has one for each column, or is empty to take the features' own. A multinomial path adds the
/// class's number.
///
/// ```
/// use statlearn_linear_models::ElasticNetPath;
///
/// let diabetes = statlearn_data::samples::diabetes();
/// let path = ElasticNetPath::lasso().standardize(true).fit_with(diabetes.data())?;
/// let svg = statlearn_plot::coefficient_path(&path, &diabetes.feature_names)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn coefficient_path<M: PathModel>(path: &Path<M>, names: &[impl Display]) -> Result<Picture> {
    let p = path.n_features();
    if !names.is_empty() {
        check::length("names", names.len(), p)?;
    }
    let order = ascending(path.lambdas());
    let log_lambda = |index: usize| path.lambdas()[index].log10();
    // Each is a (position, slope), where the position is the class times p, plus the column.
    let slopes = |index: usize| path.nonzero_slopes(index).unwrap_or_default();
    let slope = |index: usize, position: usize| {
        let found = slopes(index).binary_search_by_key(&position, |&(position, _)| position);
        found.map_or(0.0, |at| slopes(index)[at].1)
    };

    // Slopes that enter at one penalty are told apart by how far they have come, in units of their peaks.
    let mut entries = BTreeMap::new();
    for (step, &index) in order.iter().rev().enumerate() {
        for &(position, slope) in slopes(index) {
            let (_, _, peak) = entries.entry(position).or_insert((step, slope.abs(), 0.0));
            *peak = slope.abs().max(*peak);
        }
    }
    let mut by_entry: Vec<usize> = entries.keys().copied().collect();
    by_entry.sort_by(|a, b| {
        let [(step_a, first_a, peak_a), (step_b, first_b, peak_b)] = [entries[a], entries[b]];
        step_a.cmp(&step_b).then((first_b / peak_b).total_cmp(&(first_a / peak_a)))
    });
    let has_classes = by_entry.iter().any(|&position| position >= p);
    let name = |position: usize| {
        let column = position % p;
        let name = names
            .get(column)
            .map_or_else(|| path.names().label(column).into(), ToString::to_string);
        if has_classes { format!("{name} ({})", position / p) } else { name }
    };

    let mut figure = Figure::new("Coefficient path", "log₁₀ λ", "coefficient");
    figure.line(order.iter().map(|&index| [log_lambda(index), 0.0]), Style::GUIDE);
    // The earliest are drawn last, on top, but come first in the legend.
    for (rank, &position) in by_entry.iter().enumerate().take(N_NAMED + N_GREY).rev() {
        let points = order.iter().map(|&index| [log_lambda(index), slope(index, position)]);
        if rank < N_NAMED {
            figure.line(points, Style::series(rank)).named(name(position));
        } else {
            figure.line(points, Style::GUIDE.tinted(0.5));
        }
    }
    figure.legend.reverse();
    Ok(Picture::new(figure))
}

/// The held-out error at each penalty, within one standard error, and the two usual choices.
///
/// ```
/// use statlearn_linear_models::{ElasticNetPath, KFold};
///
/// let diabetes = statlearn_data::samples::diabetes();
/// let splits = KFold::new(10).split(diabetes.y.len())?;
/// let cv = ElasticNetPath::lasso().cross_validate(diabetes.data(), &splits)?;
/// let svg = statlearn_plot::cv_curve(&cv)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn cv_curve<M: PathModel>(cv: &PathCv<M>) -> Result<Picture> {
    let mut order = ascending(cv.lambdas());
    order.retain(|&index| cv.errors()[index].is_finite());
    let point = |index: usize, n_standard_errors: f64| {
        let error = cv.errors()[index] + n_standard_errors * cv.standard_errors()[index];
        [cv.lambdas()[index].log10(), error]
    };
    let curve =
        |n_standard_errors: f64| order.iter().map(move |&index| point(index, n_standard_errors));

    let mut figure = Figure::new("Cross-validation", "log₁₀ λ", "mean held-out deviance");
    let band = curve(1.0).chain(curve(-1.0).rev());
    figure.area(band, Style::series(0).tinted(0.4)).named("± 1 standard error");
    figure.line(curve(0.0), Style::series(0)).named("mean");
    for (series, rule, name) in [
        (1, Selection::LeastError, "least error"),
        (2, Selection::OneStandardError, "within 1 standard error"),
    ] {
        figure.markers([point(cv.index(rule), 0.0)], Style::series(series).sized(6)).named(name);
    }
    Ok(Picture::new(figure))
}
