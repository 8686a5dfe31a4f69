//! A fitted HDBSCAN.

use std::fmt;

use statlearn_core::{Assignments, Features, Names, Result, brief_debug, impl_model};

use super::condensed_tree::{CondensedTree, Departure};
use super::kept_rows::{KeptRows, Reach, Reached};
use super::space::summary;

/// A row that bridges two clusters is exactly at their start. It must lie this share inside, so that
/// rounding cannot give it to one of them.
const CLEARLY_INSIDE: f64 = 1e-13;

/// The clusters that [`Hdbscan`](crate::Hdbscan) found, with their tree and a copy of the rows.
#[derive(Clone)]
pub struct HdbscanModel {
    pub(super) tree: CondensedTree,
    pub(super) chosen: Vec<usize>,
    pub(super) assignments: Assignments,
    pub(super) core_distances: Vec<f64>,
    pub(super) min_points: usize,
    /// `None` after a fit to distances.
    pub(super) kept: Option<KeptRows>,
}

brief_debug!(HdbscanModel { assignments, chosen, tree });
impl_model!(Predict<Assignments> for HdbscanModel);

impl HdbscanModel {
    pub(super) fn new(
        tree: CondensedTree,
        chosen: &[usize],
        core_distances: Vec<f64>,
        min_points: usize,
    ) -> Result<Self> {
        let (assignments, chosen) = tree.assign(chosen)?;
        Ok(Self { tree, chosen, assignments, core_distances, min_points, kept: None })
    }

    /// The cluster of each training row, numbered by their first rows. Noise is marked as trimmed.
    pub fn assignments(&self) -> &Assignments {
        &self.assignments
    }

    /// The number of clusters.
    pub fn n_clusters(&self) -> usize {
        self.chosen.len()
    }

    /// The condensed tree.
    pub fn tree(&self) -> &CondensedTree {
        &self.tree
    }

    /// The place of each cluster among the [tree's](CondensedTree::clusters).
    pub fn chosen(&self) -> &[usize] {
        &self.chosen
    }

    /// The core distance of each training row.
    pub fn core_distances(&self) -> &[f64] {
        &self.core_distances
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        KeptRows::names(self.kept.as_ref())
    }

    /// How firmly each training row is in its cluster: the density λ at which it leaves, over that at
    /// which the cluster ends, and at most 1. Noise has 0. These are scikit-learn's `probabilities_`.
    pub fn strengths(&self) -> Vec<f64> {
        let least = self.tree.least_distances();
        let strength = |(row, cluster): (Departure, Option<usize>)| {
            cluster.map_or(0.0, |cluster| density_ratio(row.distance, least[self.chosen[cluster]]))
        };
        self.tree.departures().zip(self.assignments.iter()).map(strength).collect()
    }

    /// The GLOSH score of each training row (Campello and others, 2015), from 0 to 1 for the most
    /// outlying: one minus the density at which it leaves its last cluster, over the greatest in that
    /// cluster or below it. The infinite density of a row's copies is left out of the greatest.
    pub fn outlier_scores(&self) -> Vec<f64> {
        let mut least = self.tree.least_distances();
        for (index, cluster) in self.tree.clusters().iter().enumerate() {
            if let Some(parent) = cluster.parent {
                least[parent] = least[parent].min(least[index]);
            }
        }
        let score = |row: Departure| 1.0 - density_ratio(row.distance, least[row.cluster]);
        self.tree.departures().map(score).collect()
    }

    /// The cluster of each new row: that of the member nearest to it in mutual reachability, if it is
    /// near enough to be in that cluster at its start. Other rows are marked as trimmed. The tree does not
    /// change, and the training rows get their own clusters.
    pub fn predict<'a>(&self, x: impl Into<Features<'a>>) -> Result<Assignments> {
        let floor_of = |row: usize| match self.assignments.get(row) {
            Some(_) => self.core_distances[row],
            None => f64::INFINITY,
        };
        let widest = |&cluster: &usize| {
            let is_root = self.tree.clusters()[cluster].parent.is_none();
            let slack = if is_root { CLEARLY_INSIDE } else { -CLEARLY_INSIDE };
            self.tree.widest(cluster) * (1.0 + slack)
        };
        let radius = self.chosen.iter().map(widest).fold(0.0, f64::max);
        let reach = Reach { floor_of: &floor_of, k: Some(self.min_points), radius };
        let nearest =
            KeptRows::required(self.kept.as_ref())?.nearest("Hdbscan", x.into(), reach)?;
        let cluster = |Reached { row, distance }| {
            self.assignments.get(row).filter(|&cluster| distance <= widest(&self.chosen[cluster]))
        };
        Assignments::new(nearest.into_iter().map(|it| it.and_then(cluster)), self.n_clusters())
    }
}

/// The density at a distance over that at the `least`, and at most 1.
fn density_ratio(distance: f64, least: f64) -> f64 {
    if distance <= least { 1.0 } else { least / distance }
}

impl fmt::Display for HdbscanModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HDBSCAN: {}", summary(&self.assignments))
    }
}
