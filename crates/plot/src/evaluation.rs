//! Pictures of how well a classifier or a clustering does.

use std::fmt::Display;

use statlearn_core::{Assignments, Error, Result, check};
use statlearn_evaluation::{Binormal, ConfusionMatrix, Roc, Silhouette, Sweep};

use crate::picture::{Layer, Picture, Point};
use crate::style::{Shape, Style};

/// One or more named ROC curves, each with its AUC and its point of equal error.
pub fn roc(curves: &[(impl Display, &Roc)]) -> Result<Picture> {
    check::at_least("the number of curves", curves.len(), 1)?;
    let mut picture = Picture::new("ROC", "false positive rate", "true positive rate");
    picture.line([[0.0, 0.0], [1.0, 1.0]], Style::GUIDE.dashed());
    for (index, (name, curve)) in curves.iter().enumerate() {
        let points = curve
            .false_positive_rates()
            .into_iter()
            .zip(curve.true_positive_rates())
            .map(Point::from);
        picture
            .line([[0.0; 2]].into_iter().chain(points), Style::series(index))
            .named(format_args!("{name} (AUC {:.3})", curve.auc()));
    }
    let equal_errors =
        curves.iter().map(|(_, curve)| curve.equal_error().rate).map(|rate| [rate, 1.0 - rate]);
    picture.markers(equal_errors, EQUAL_ERROR).named("equal error");
    Ok(picture)
}

const EQUAL_ERROR: Style = Style { shape: Shape::Ring, size: 5, ..Style::INK };

/// An empirical ROC curve beside that of two normal classes.
pub fn roc_with_binormal(curve: &Roc, model: &Binormal) -> Result<Picture> {
    let (mut picture, rate) = (roc(&[("empirical", curve)])?, model.equal_error().rate);
    picture
        .line(model.roc().into_iter().map(Point::from), Style::series(1))
        .named(format_args!("binormal (AUC {:.3})", model.auc()));
    picture.markers([[rate, 1.0 - rate]], EQUAL_ERROR);
    picture.legend.swap(1, 2);
    Ok(picture)
}

/// One or more named precision-recall curves, each with its average precision.
pub fn precision_recall(curves: &[(impl Display, &Roc)]) -> Result<Picture> {
    check::at_least("the number of curves", curves.len(), 1)?;
    let mut picture = Picture::new("Precision and recall", "recall", "precision");
    picture.line([[0.0, 0.0]], Style::GUIDE).line([[1.0, 1.0]], Style::GUIDE);
    for (index, (name, curve)) in curves.iter().enumerate() {
        let (points, mut reached) = (curve.precision_recall(), 0.0);
        // Precision is not linear between thresholds, so the curve is drawn in steps.
        let step = |(&recall, &precision): (&f64, &f64)| {
            [[std::mem::replace(&mut reached, recall), precision], [recall, precision]]
        };
        let name = format!("{name} (AP {:.3})", curve.average_precision());
        picture
            .line(points.recall.iter().zip(&points.precision).flat_map(step), Style::series(index))
            .named(name);
    }
    Ok(picture)
}

/// The densities of two normal classes' scores, with the errors at a threshold shaded.
pub fn score_densities(model: &Binormal, threshold: f64) -> Result<Picture> {
    let rates = [model.false_positive_rate(threshold)?, model.false_negative_rate(threshold)?];
    check::number("threshold", threshold)?;
    // Each class gets its own points, so that a narrow one is not stepped over.
    let around = |(mean, deviation): (f64, f64)| {
        (-200..=200).map(move |step| mean + deviation * f64::from(step) / 50.0)
    };
    let mut scores: Vec<f64> =
        around(model.negative()).chain(around(model.positive())).chain([threshold]).collect();
    scores.sort_by(f64::total_cmp);
    let densities: Vec<[f64; 2]> = scores
        .iter()
        .map(|&score| model.densities(score).map(Into::into))
        .collect::<Result<_>>()?;
    let mut picture = Picture::new("Scores by class", "score", "density");
    for (class, (name, error)) in
        [("negative", "false positives"), ("positive", "false negatives")].into_iter().enumerate()
    {
        let curve: Vec<Point> =
            scores.iter().zip(&densities).map(|(&score, both)| [score, both[class]]).collect();
        let wrong: Vec<Point> = curve
            .iter()
            .copied()
            .filter(|&[score, _]| score == threshold || (score > threshold) == (class == 0))
            .collect();
        let ends = [wrong[wrong.len() - 1], wrong[0]].map(|[score, _]| [score, 0.0]);
        picture.line(curve, Style::series(class)).named(name);
        picture.layers.push(Layer::Area([&wrong[..], &ends].concat(), Style::series(class)));
        picture.named(format_args!("{error} {:.1}%", 100.0 * rates[class]));
    }
    let top = densities.iter().flatten().copied().fold(0.0, f64::max);
    picture.line([[threshold, 0.0], [threshold, top]], Style::INK.dashed()).named("threshold");
    Ok(picture)
}

/// A confusion matrix of up to 60 classes, each cell shaded by its share of its true class.
pub fn confusion_matrix<L: Display>(matrix: &ConfusionMatrix<L>) -> Result<Picture> {
    const MOST_CLASSES: usize = 60;
    let k = matrix.classes().len();
    if k > MOST_CLASSES {
        return Err(Error::setting(
            "the number of classes to draw",
            k,
            format_args!("at most {MOST_CLASSES}"),
        ));
    }
    let (counts, side) = (matrix.to_mat()?, (200 + 14 * k as u32).max(480));
    let mut picture = Picture::new("Confusion matrix", "predicted", "truth").size(side + 80, side);
    for (truth, predicted) in
        (0..k).flat_map(|truth| (0..k).map(move |predicted| (truth, predicted)))
    {
        let (count, [x, y]) = (counts[(truth, predicted)], [predicted as f64, -(truth as f64)]);
        let share = if count > 0.0 { count / counts.row(truth).sum() } else { 0.0 };
        picture.layers.push(Layer::Block(
            [[x - 0.5, y - 0.5], [x + 0.5, y + 0.5]],
            Style::series(0).tinted(share.sqrt()),
        ));
        if k <= 12 {
            let text = if count.fract() == 0.0 { count.to_string() } else { format!("{count:.2}") };
            picture.layers.push(Layer::Text(
                [x, y],
                text,
                Style::INK.tinted(f64::from(share < 0.5)),
            ));
        }
    }
    for (axis, sign) in picture.axes.iter_mut().zip([1.0, -1.0]) {
        axis.tight = true;
        axis.ticks = Some(
            matrix
                .classes()
                .iter()
                .enumerate()
                .map(|(at, class)| (sign * at as f64, class.to_string()))
                .collect(),
        );
    }
    Ok(picture)
}

/// Each row's silhouette, sorted within its cluster, with their mean.
pub fn silhouette(silhouette: &Silhouette, clusters: impl Into<Assignments>) -> Result<Picture> {
    let clusters = clusters.into();
    check::length("clusters", clusters.len(), silhouette.per_point().len())?;
    let mut rows: Vec<(usize, f64)> = clusters
        .iter()
        .zip(silhouette.per_point())
        .filter_map(|(cluster, &width)| cluster.zip(width))
        .collect();
    rows.sort_unstable_by(|a, b| a.0.cmp(&b.0).then(b.1.total_cmp(&a.1)));
    let (mut picture, mut start) =
        (Picture::new("Silhouette", "rows, by cluster", "silhouette"), 0.0);
    for members in rows.chunk_by(|a, b| a.0 == b.0) {
        let tops = members
            .iter()
            .enumerate()
            .flat_map(|(at, &(_, width))| [0.0, 1.0].map(|side| [start + at as f64 + side, width]));
        let end = start + members.len() as f64;
        picture.layers.push(Layer::Area(
            tops.chain([[end, 0.0], [start, 0.0]]).collect(),
            Style::series(members[0].0),
        ));
        picture.named(format_args!("cluster {}", members[0].0));
        start = end;
    }
    picture
        .line([0.0, start].map(|at| [at, silhouette.mean()]), Style::INK.dashed())
        .named(format_args!("mean {:.3}", silhouette.mean()));
    picture.legend.rotate_right(1);
    Ok(picture)
}

/// The mean silhouette at each k, with the best.
pub fn silhouette_sweep<M>(sweep: &Sweep<M>) -> Result<Picture> {
    let points: Vec<Point> = sweep.scores().iter().map(|&(k, score)| [k as f64, score]).collect();
    Ok(Picture::new("Choosing k", "k", "mean silhouette").by_count(
        &points,
        Some(sweep.best_k()),
        "best",
    ))
}
