//! Pictures of clusterings.

use std::fmt::Display;

use statlearn_clustering::{Dendrogram, InertiaCurve, Iteration, KMeansModel, MixtureModel};
use statlearn_core::{Features, Result, check};

use crate::picture::{Picture, Point};
use crate::points::{clusters, plane};
use crate::style::{Shape, Style};

/// The most branches that a dendrogram ends in, and the most whose names fit.
const MOST_BRANCHES: usize = 200;
const MOST_NAMES: usize = 50;

/// A hierarchy as a tree. Past 200 leaves it shows the top 200 clusters.
pub fn dendrogram(tree: &Dendrogram) -> Result<Picture> {
    Ok(draw_tree(tree, |leaf| leaf.to_string()))
}

/// A [`dendrogram`] with a name for each leaf, shown if there are at most 50.
pub fn named_dendrogram(tree: &Dendrogram, names: &[impl Display]) -> Result<Picture> {
    check::length("names", names.len(), tree.n_leaves())?;
    Ok(draw_tree(tree, |leaf| names[leaf].to_string()))
}

fn draw_tree(tree: &Dendrogram, name: impl Fn(usize) -> String) -> Picture {
    let (n, merges) = (tree.n_leaves(), tree.merges());
    let first_shown = n + n.saturating_sub(MOST_BRANCHES);
    let (mut ends, mut pending) = (Vec::new(), vec![2 * n - 2]);
    while let Some(node) = pending.pop() {
        if node < first_shown {
            ends.push(node);
        } else {
            pending.extend([merges[node - n].right, merges[node - n].left]);
        }
    }
    let mut places: std::collections::HashMap<usize, Point> =
        ends.iter().enumerate().map(|(at, &node)| (node, [at as f64, 0.0])).collect();
    let leaves = if n > MOST_BRANCHES {
        format!("{n} rows in {MOST_BRANCHES} clusters")
    } else {
        "row".to_owned()
    };
    let mut picture = Picture::new("Dendrogram", leaves, "height");
    picture.line([[-0.5, 0.0]], Style::INK).line([[ends.len() as f64 - 0.5, 0.0]], Style::INK);
    for node in first_shown..2 * n - 1 {
        let merge = &merges[node - n];
        let (left, right) = (places[&merge.left], places[&merge.right]);
        picture.line(
            [left, [left[0], merge.height], [right[0], merge.height], right],
            Style::series(0).sized(1),
        );
        places.insert(node, [(left[0] + right[0]) / 2.0, merge.height]);
    }
    let named = ends.iter().enumerate().filter(|_| n <= MOST_NAMES);
    picture.axes[0].ticks = Some(named.map(|(at, &leaf)| (at as f64, name(leaf))).collect());
    picture
}

fn add_centres(picture: &mut Picture, centres: Vec<Point>) {
    picture.markers(centres, Style { shape: Shape::Cross, ..Style::INK.sized(7) }).named("centre");
}

/// The [`clusters`] that k-means gives the rows of `x`, with their centres.
pub fn kmeans_clusters<'a>(model: &KMeansModel, x: impl Into<Features<'a>>) -> Result<Picture> {
    let x = x.into();
    let mut picture = clusters(x, &model.predict(x)?)?.title("k-means");
    add_centres(&mut picture, plane(model.centers().into())?);
    Ok(picture)
}

/// The [`clusters`] that a Gaussian mixture gives the rows of `x`, with their centres and the ellipses
/// that hold the share `level` of each.
pub fn mixture_clusters<'a>(
    model: &MixtureModel,
    x: impl Into<Features<'a>>,
    level: f64,
) -> Result<Picture> {
    let x = x.into();
    let mut picture = clusters(x, &model.predict(x)?)?.title("Gaussian mixture");
    let mut centres = Vec::new();
    for component in 0..model.components().len() {
        let ellipse = model.ellipse(component, [0, 1], level)?;
        let outline: Vec<Point> = ellipse.outline(120).collect();
        picture.line(
            outline.iter().chain(&outline[..1]).copied(),
            Style { dashes: None, ..Style::series(component) },
        );
        centres.push(ellipse.center);
    }
    add_centres(&mut picture, centres);
    Ok(picture)
}

/// The log-likelihood of a mixture's trace, and EM's lower bound after each E-step and M-step.
pub fn em_trace(trace: &[Iteration]) -> Result<Picture> {
    let mut picture = Picture::new("EM", "iteration", "log-likelihood");
    let steps = || (1..).map(f64::from).zip(trace);
    picture
        .line(steps().map(|(at, step)| [at, step.log_likelihood]), Style::series(0))
        .named("log-likelihood");
    let bounds =
        steps().flat_map(|(at, step)| [[at, step.bound_after_e], [at + 0.5, step.bound_after_m]]);
    picture.line(bounds, Style::series(1)).named("lower bound");
    picture.axes[0].counts = true;
    Ok(picture)
}

/// The within-cluster sum of squares at each k, with its elbow.
pub fn elbow(curve: &InertiaCurve) -> Result<Picture> {
    let points: Vec<Point> =
        curve.ks().iter().zip(curve.inertias()).map(|(&k, &inertia)| [k as f64, inertia]).collect();
    Ok(Picture::new("Elbow", "k", "within-cluster sum of squares").by_count(
        &points,
        curve.elbow(),
        "elbow",
    ))
}
