//! Pictures of how well a classifier or a clustering does.

use std::collections::BTreeMap;
use std::fmt::Display;

use statlearn_core::{Assignments, Error, Result, check};
use statlearn_evaluation::{Binormal, Calibration, ConfusionMatrix, Roc, Silhouette, Sweep};

use crate::figure::{Figure, Layer, Point};
use crate::picture::{DEFAULT_HEIGHT, Picture};
use crate::style::Style;

/// A density has points this many to a standard deviation, out to the next number of them.
const POINTS_PER_DEVIATION: i32 = 50;
const MAX_DEVIATIONS: i32 = 4;
/// The most classes in a confusion matrix, and the most whose cells have room for their counts.
const MAX_CLASSES: usize = 60;
const MAX_CLASSES_WITH_COUNTS: usize = 12;
/// In pixels: a confusion matrix's least cell, the room above and below it, and the more that it needs beside.
const MIN_CELL_SIZE: u32 = 14;
const MATRIX_MARGINS: u32 = 200;
const MATRIX_EXTRA_WIDTH: u32 = 80;

/// One or more named ROC curves, each with its AUC and its point of equal error.
///
/// ```
/// let truth = ["well", "well", "ill", "well", "ill", "ill"];
/// let risks = [0.1, 0.2, 0.4, 0.5, 0.7, 0.9];
/// let curve = statlearn_evaluation::roc(&truth, &risks, "ill")?;
/// let svg = statlearn_plot::roc(&[("risk", &curve)])?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn roc(curves: &[(impl Display, &Roc)]) -> Result<Picture> {
    check::at_least("the number of curves", curves.len(), 1)?;
    let mut figure = roc_figure(curves);
    add_equal_errors(&mut figure, curves.iter().map(|(_, curve)| curve.equal_error().rate));
    Ok(Picture::new(figure))
}

/// An empirical ROC curve beside that of two normal classes.
///
/// ```
/// let truth = ["well", "well", "ill", "well", "ill", "ill"];
/// let risks = [0.1, 0.2, 0.4, 0.5, 0.7, 0.9];
/// let curve = statlearn_evaluation::roc(&truth, &risks, "ill")?;
/// let model = statlearn_evaluation::binormal(&truth, &risks, "ill")?;
/// let svg = statlearn_plot::roc_with_binormal(&curve, &model)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn roc_with_binormal(curve: &Roc, model: &Binormal) -> Result<Picture> {
    let mut figure = roc_figure(&[("empirical", curve)]);
    let name = format!("binormal (AUC {:.3})", model.auc());
    figure.line(model.roc().into_iter().map(Point::from), Style::series(1)).named(name);
    add_equal_errors(&mut figure, [curve.equal_error().rate, model.equal_error().rate]);
    Ok(Picture::new(figure))
}

fn roc_figure(curves: &[(impl Display, &Roc)]) -> Figure {
    let mut figure = Figure::new("ROC", "false positive rate", "true positive rate");
    figure.line([[0.0, 0.0], [1.0, 1.0]], Style::GUIDE.dashed());
    for (index, (name, curve)) in curves.iter().enumerate() {
        let rates = curve.false_positive_rates().into_iter().zip(curve.true_positive_rates());
        let name = format!("{name} (AUC {:.3})", curve.auc());
        figure.line(rates.map(Point::from), Style::series(index)).named(name);
    }
    figure
}

fn add_equal_errors(figure: &mut Figure, rates: impl IntoIterator<Item = f64>) {
    let points = rates.into_iter().map(|rate| [rate, 1.0 - rate]);
    figure.markers(points, Style::ring(5)).named("equal error");
}

/// One or more named precision-recall curves, each with its average precision.
///
/// ```
/// let truth = ["well", "well", "ill", "well", "ill", "ill"];
/// let risks = [0.1, 0.2, 0.4, 0.5, 0.7, 0.9];
/// let curve = statlearn_evaluation::roc(&truth, &risks, "ill")?;
/// let svg = statlearn_plot::precision_recall(&[("risk", &curve)])?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn precision_recall(curves: &[(impl Display, &Roc)]) -> Result<Picture> {
    check::at_least("the number of curves", curves.len(), 1)?;
    let mut figure = Figure::new("Precision and recall", "recall", "precision");
    figure.include([0.0, 0.0]);
    figure.include([1.0, 1.0]);
    for (index, (name, curve)) in curves.iter().enumerate() {
        // Precision is not linear between thresholds, so the curve is drawn in steps.
        let points = curve.precision_recall();
        let mut steps = Vec::new();
        let mut previous_recall = 0.0;
        for (recall, precision) in points.recall.into_iter().zip(points.precision) {
            steps.extend([[previous_recall, precision], [recall, precision]]);
            previous_recall = recall;
        }
        let name = format!("{name} (AP {:.3})", curve.average_precision());
        figure.line(steps, Style::series(index)).named(name);
    }
    Ok(Picture::new(figure))
}

/// One or more named calibration curves: how often a prediction of each probability came true.
///
/// ```
/// use statlearn_evaluation::{Binning, calibration};
///
/// let truth = ["well", "well", "ill", "well", "ill", "ill"];
/// let risks = [0.1, 0.2, 0.4, 0.5, 0.7, 0.9];
/// let curve = calibration(&truth, &risks, "ill", Binning::Quantile(2))?;
/// let svg = statlearn_plot::calibration(&[("risk", &curve)])?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn calibration(curves: &[(impl Display, &Calibration)]) -> Result<Picture> {
    check::at_least("the number of curves", curves.len(), 1)?;
    let mut figure = Figure::new("Calibration", "predicted probability", "observed share");
    figure.line([[0.0, 0.0], [1.0, 1.0]], Style::GUIDE.dashed());
    for (index, (name, curve)) in curves.iter().enumerate() {
        let points = || curve.bins.iter().map(|bin| [bin.predicted, bin.observed]);
        figure.line(points(), Style::series(index).sized(1));
        let name = format!("{name} (error {:.3})", curve.expected_error());
        figure.markers(points(), Style::series(index).sized(4)).named(name);
    }
    Ok(Picture::new(figure))
}

/// The densities of two normal classes' scores, with the errors at a threshold shaded.
///
/// ```
/// let model = statlearn_evaluation::Binormal::new((0.0, 2.0), (5.0, 1.0))?;
/// let svg = statlearn_plot::score_densities(&model, 3.0)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn score_densities(model: &Binormal, threshold: f64) -> Result<Picture> {
    let false_positives = 100.0 * model.false_positive_rate(threshold)?;
    let false_negatives = 100.0 * model.false_negative_rate(threshold)?;
    check::number("threshold", threshold)?;

    // Each class gets its own scores, so that a narrow one is not stepped over.
    let last_step = MAX_DEVIATIONS * POINTS_PER_DEVIATION;
    let mut scores = vec![threshold];
    for (mean, deviation) in [model.negative(), model.positive()] {
        let score =
            |step: i32| mean + deviation * f64::from(step) / f64::from(POINTS_PER_DEVIATION);
        scores.extend((-last_step..=last_step).map(score));
    }
    scores.sort_by(f64::total_cmp);
    let mut negative = Vec::new();
    let mut positive = Vec::new();
    for &score in &scores {
        let (negative_density, positive_density) = model.densities(score)?;
        negative.push([score, negative_density]);
        positive.push([score, positive_density]);
    }
    let at_threshold = scores.partition_point(|&score| score < threshold);
    let peak = negative.iter().chain(&positive).map(|&[_, density]| density).fold(0.0, f64::max);

    let mut figure = Figure::new("Scores by class", "score", "density");
    figure.line(negative.iter().copied(), Style::series(0)).named("negative");
    let name = format!("false positives {false_positives:.1}%");
    figure.area(area_under(&negative[at_threshold..]), Style::series(0)).named(name);
    figure.line(positive.iter().copied(), Style::series(1)).named("positive");
    let name = format!("false negatives {false_negatives:.1}%");
    figure.area(area_under(&positive[..=at_threshold]), Style::series(1)).named(name);
    figure.line([[threshold, 0.0], [threshold, peak]], Style::INK.dashed()).named("threshold");
    Ok(Picture::new(figure))
}

/// The polygon between a curve, which has a point, and the horizontal axis.
fn area_under(curve: &[Point]) -> Vec<Point> {
    let [left, _] = curve[0];
    let [right, _] = curve[curve.len() - 1];
    [curve, &[[right, 0.0], [left, 0.0]]].concat()
}

/// A confusion matrix of up to 60 classes, each cell shaded by its share of its true class.
///
/// ```
/// let matrix = statlearn_evaluation::confusion_matrix(&["a", "b", "b"], &["a", "a", "b"])?;
/// let svg = statlearn_plot::confusion_matrix(&matrix)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn confusion_matrix<L: Display>(matrix: &ConfusionMatrix<L>) -> Result<Picture> {
    let n_classes = matrix.classes().len();
    if n_classes > MAX_CLASSES {
        let must_be = format!("at most {MAX_CLASSES}");
        return Err(Error::setting("the number of classes to draw", n_classes, must_be));
    }
    let counts = matrix.to_mat()?;
    let mut figure = Figure::new("Confusion matrix", "predicted", "truth");
    for truth in 0..n_classes {
        for predicted in 0..n_classes {
            let count = counts[(truth, predicted)];
            let share = if count > 0.0 { count / counts.row(truth).sum() } else { 0.0 };
            // The first class is at the top.
            let x = predicted as f64;
            let y = -(truth as f64);
            // The root lets a small share show.
            let shade = Style::series(0).tinted(share.sqrt());
            figure.layers.push(Layer::Block([[x - 0.5, y - 0.5], [x + 0.5, y + 0.5]], shade));
            if n_classes <= MAX_CLASSES_WITH_COUNTS {
                let text =
                    if count.fract() == 0.0 { count.to_string() } else { format!("{count:.2}") };
                let is_pale = share < 0.5;
                let ink = if is_pale { Style::INK } else { Style::INK.tinted(0.0) };
                figure.layers.push(Layer::Text([x, y], text, ink));
            }
        }
    }
    for (axis, sign) in [(&mut figure.x_axis, 1.0), (&mut figure.y_axis, -1.0)] {
        let classes = matrix.classes().iter().enumerate();
        axis.ticks =
            Some(classes.map(|(at, class)| (sign * at as f64, class.to_string())).collect());
        axis.is_tight = true;
    }
    let height = (MATRIX_MARGINS + MIN_CELL_SIZE * n_classes as u32).max(DEFAULT_HEIGHT);
    Ok(Picture::new(figure).size(height + MATRIX_EXTRA_WIDTH, height))
}

/// Each row's silhouette, sorted within its cluster, with their mean.
///
/// ```
/// use statlearn_clustering::KMeans;
/// use statlearn_evaluation::SilhouetteSweep;
///
/// let iris = statlearn_data::samples::iris();
/// let sweep = SilhouetteSweep::new(2..=5).fit(iris.data(), KMeans::new)?;
/// let svg = statlearn_plot::silhouette(sweep.silhouette(), sweep.assignments())?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn silhouette(silhouette: &Silhouette, clusters: impl Into<Assignments>) -> Result<Picture> {
    let clusters = clusters.into();
    check::length("clusters", clusters.len(), silhouette.per_point().len())?;
    let mut widths_by_cluster: BTreeMap<usize, Vec<f64>> = BTreeMap::new();
    for (cluster, &width) in clusters.iter().zip(silhouette.per_point()) {
        if let Some((cluster, width)) = cluster.zip(width) {
            widths_by_cluster.entry(cluster).or_default().push(width);
        }
    }
    let mut figure = Figure::new("Silhouette", "rows, by cluster", "silhouette");
    let mut n_drawn = 0.0;
    for (cluster, mut widths) in widths_by_cluster {
        widths.sort_unstable_by(|a, b| b.total_cmp(a));
        let mut tops = Vec::new();
        for width in widths {
            tops.extend([[n_drawn, width], [n_drawn + 1.0, width]]);
            n_drawn += 1.0;
        }
        figure.area(area_under(&tops), Style::series(cluster)).named(format!("cluster {cluster}"));
    }
    let mean = silhouette.mean();
    figure
        .line([[0.0, mean], [n_drawn, mean]], Style::INK.dashed())
        .named(format!("mean {mean:.3}"));
    // The mean comes first, so that a long legend does not cut it.
    figure.legend.rotate_right(1);
    Ok(Picture::new(figure))
}

/// The mean silhouette at each k, with the best.
///
/// ```
/// use statlearn_clustering::KMeans;
/// use statlearn_evaluation::SilhouetteSweep;
///
/// let iris = statlearn_data::samples::iris();
/// let sweep = SilhouetteSweep::new(2..=5).fit(iris.data(), KMeans::new)?;
/// let svg = statlearn_plot::silhouette_sweep(&sweep)?.to_svg()?;
/// # Ok::<(), statlearn_plot::Error>(())
/// ```
pub fn silhouette_sweep<M>(sweep: &Sweep<M>) -> Result<Picture> {
    let points: Vec<Point> = sweep.scores().iter().map(|&(k, score)| [k as f64, score]).collect();
    let mut figure = Figure::new("Choosing k", "k", "mean silhouette");
    figure.curve_over_counts(&points, Some(sweep.best_k()), "best");
    Ok(Picture::new(figure))
}
