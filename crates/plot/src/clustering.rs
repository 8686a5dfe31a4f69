//! Pictures of clusterings.

use std::collections::HashMap;
use std::fmt::Display;

use statlearn_clustering::{Dendrogram, InertiaCurve, Iteration, KMeansModel, MixtureModel};
use statlearn_core::{Features, Result, check};

use crate::figure::{Figure, Point};
use crate::picture::Picture;
use crate::points::{clusters_figure, plane_points};
use crate::style::{Shape, Style};

/// The most branches that a dendrogram ends in, and the most whose names fit.
const MAX_BRANCHES: usize = 200;
const MAX_NAMES: usize = 50;
/// Enough for an ellipse to look smooth.
const ELLIPSE_POINTS: usize = 120;

/// A hierarchy as a tree. Past 200 leaves it shows the top 200 clusters.
pub fn dendrogram(tree: &Dendrogram) -> Result<Picture> {
    Ok(draw_tree(tree, |leaf| leaf.to_string()))
}

/// A [`dendrogram`] with a name for each leaf, shown if there are at most 50.
pub fn named_dendrogram(tree: &Dendrogram, names: &[impl Display]) -> Result<Picture> {
    check::length("names", names.len(), tree.n_leaves())?;
    Ok(draw_tree(tree, |leaf| names[leaf].to_string()))
}

/// The nodes are the n leaves, and then the merges in their order.
fn draw_tree(tree: &Dendrogram, name: impl Fn(usize) -> String) -> Picture {
    let n = tree.n_leaves();
    let merge_of = |node: usize| &tree.merges()[node - n];
    let root = 2 * n - 2;
    let first_shown_merge = n + n.saturating_sub(MAX_BRANCHES);

    // The ends of the branches, from left to right.
    let mut ends = Vec::new();
    let mut pending = vec![root];
    while let Some(node) = pending.pop() {
        if node < first_shown_merge {
            ends.push(node);
        } else {
            pending.extend([merge_of(node).right, merge_of(node).left]);
        }
    }

    let x_label = if n > MAX_BRANCHES {
        format!("{n} rows in {MAX_BRANCHES} clusters")
    } else {
        "row".to_owned()
    };
    let mut figure = Figure::new("Dendrogram", x_label, "height");
    figure.include([-0.5, 0.0]);
    figure.include([ends.len() as f64 - 0.5, 0.0]);
    let mut places: HashMap<usize, Point> =
        ends.iter().enumerate().map(|(at, &node)| (node, [at as f64, 0.0])).collect();
    for node in first_shown_merge..=root {
        let merge = merge_of(node);
        let left = places[&merge.left];
        let right = places[&merge.right];
        let bracket = [left, [left[0], merge.height], [right[0], merge.height], right];
        figure.line(bracket, Style::series(0).sized(1));
        places.insert(node, [f64::midpoint(left[0], right[0]), merge.height]);
    }
    let named = if n <= MAX_NAMES { &ends[..] } else { &[] };
    let ticks = named.iter().enumerate().map(|(at, &leaf)| (at as f64, name(leaf)));
    figure.x_axis.ticks = Some(ticks.collect());
    Picture::new(figure)
}

fn add_centers(figure: &mut Figure, centers: Vec<Point>) {
    figure.markers(centers, Style { shape: Shape::Cross, ..Style::INK.sized(7) }).named("center");
}

/// The [`clusters`](crate::clusters) that k-means gives the rows of `x`, with their centers.
pub fn kmeans_clusters<'a>(model: &KMeansModel, x: impl Into<Features<'a>>) -> Result<Picture> {
    let x = x.into();
    let mut figure = clusters_figure("k-means", x, &model.predict(x)?)?;
    add_centers(&mut figure, plane_points(model.centers().into())?);
    Ok(Picture::new(figure))
}

/// The [`clusters`](crate::clusters) that a Gaussian mixture gives the rows of `x`, with their centers and the
/// ellipses that hold the share `level` of each.
pub fn mixture_clusters<'a>(
    model: &MixtureModel,
    x: impl Into<Features<'a>>,
    level: f64,
) -> Result<Picture> {
    let x = x.into();
    let mut figure = clusters_figure("Gaussian mixture", x, &model.predict(x)?)?;
    let mut centers = Vec::new();
    for component in 0..model.components().len() {
        let ellipse = model.ellipse(component, [0, 1], level)?;
        let mut outline: Vec<Point> = ellipse.outline(ELLIPSE_POINTS).collect();
        outline.push(outline[0]);
        figure.line(outline, Style::series(component).solid());
        centers.push(ellipse.center);
    }
    add_centers(&mut figure, centers);
    Ok(Picture::new(figure))
}

/// The log-likelihood of a mixture's trace, and EM's lower bound after each E-step and M-step.
pub fn em_trace(trace: &[Iteration]) -> Result<Picture> {
    let steps = || (1..).map(f64::from).zip(trace);
    let likelihoods = steps().map(|(at, step)| [at, step.log_likelihood]);
    let bounds =
        steps().flat_map(|(at, step)| [[at, step.bound_after_e], [at + 0.5, step.bound_after_m]]);
    let mut figure = Figure::new("EM", "iteration", "log-likelihood");
    figure.line(likelihoods, Style::series(0)).named("log-likelihood");
    figure.line(bounds, Style::series(1)).named("lower bound");
    figure.x_axis.is_count = true;
    Ok(Picture::new(figure))
}

/// The within-cluster sum of squares at each k, with its elbow.
pub fn elbow(curve: &InertiaCurve) -> Result<Picture> {
    let points: Vec<Point> =
        curve.ks().iter().zip(curve.inertias()).map(|(&k, &inertia)| [k as f64, inertia]).collect();
    let mut figure = Figure::new("Elbow", "k", "within-cluster sum of squares");
    figure.curve_over_counts(&points, curve.elbow(), "elbow");
    Ok(Picture::new(figure))
}
