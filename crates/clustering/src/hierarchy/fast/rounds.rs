//! Agglomeration in rounds.
//!
//! Where a merge never brings a cluster nearer to a third one, all pairs of reciprocal nearest
//! neighbours can merge at once. Otherwise, or when such pairs are few, the nearest pair merges, one
//! at a time, and stale neighbours are searched again only when they might be next (Müllner, 2011).

use statlearn_core::{Monitor, Result};

use super::candidates::Candidates;
use super::least::first_least;
use crate::hierarchy::link::{Forest, Link, Pair};

/// With more clusters than this for each reciprocal pair, a round is not worth its cost.
const MOST_CLUSTERS_PER_PAIR: usize = 48;
/// Single merges go on until one cluster in this many is gone. The next round closes the gaps.
const CLUSTERS_PER_SINGLE_MERGE: usize = 3;
const MERGES_PER_REPORT: usize = 64;

/// The clusters that are left, and the costs of merging them.
pub(super) trait Clusters {
    /// Merges the `pairs`, renumbers the `survivors` from 0, and finds their candidates. The `old`
    /// ones are empty at first.
    fn round(
        &mut self,
        pairs: &[Pair],
        survivors: &[usize],
        old: &Candidates,
        monitor: Monitor<'_>,
    ) -> Result<Candidates>;

    /// Merges one pair, and makes the candidates cover the new cluster.
    fn merge(&mut self, pair: Pair, candidates: &mut Candidates) -> Result<()>;

    /// Replaces a stale candidate.
    fn search(&self, cluster: usize, candidates: &mut Candidates);
}

/// Merges the forest's clusters down to one, and returns all its links in order.
pub(super) fn agglomerate(
    clusters: &mut dyn Clusters,
    mut forest: Forest,
    monitor: Monitor<'_>,
) -> Result<Vec<Link>> {
    let n_links = forest.links.len() + forest.subtrees.len() - 1;
    let record = |pair: Pair, forest: &mut Forest, candidates: &mut Candidates| -> Result<()> {
        if forest.links.len().is_multiple_of(MERGES_PER_REPORT) {
            monitor.step("merge", forest.links.len(), Some(n_links))?;
        }
        forest.merge(pair);
        candidates.note_merge(pair);
        Ok(())
    };
    let mut survivors: Vec<usize> = (0..forest.subtrees.len()).collect();
    let mut candidates = Candidates::default();
    let mut pairs = Vec::new();
    while survivors.len() > 1 {
        candidates = clusters.round(&pairs, &survivors, &candidates, monitor)?;
        pairs =
            if forest.linkage.is_monotone() { candidates.reciprocal_pairs() } else { Vec::new() };
        if pairs.len() * MOST_CLUSTERS_PER_PAIR >= survivors.len() {
            for &pair in &pairs {
                record(pair, &mut forest, &mut candidates)?;
            }
        } else {
            pairs.clear();
            for _ in 0..survivors.len().div_ceil(CLUSTERS_PER_SINGLE_MERGE) {
                let pair = nearest_pair(clusters, &mut candidates);
                record(pair, &mut forest, &mut candidates)?;
                clusters.merge(pair, &mut candidates)?;
            }
        }
        survivors = candidates.survivors();
        forest.renumber(&survivors);
    }
    Ok(forest.into_links())
}

fn nearest_pair(clusters: &dyn Clusters, candidates: &mut Candidates) -> Pair {
    loop {
        let (cluster, cost) = first_least(&candidates.costs);
        if !candidates.is_stale(cluster) {
            return Pair::new(cluster, candidates.partners[cluster] as usize, cost);
        }
        clusters.search(cluster, candidates);
    }
}
