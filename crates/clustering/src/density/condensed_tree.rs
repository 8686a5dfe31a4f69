//! HDBSCAN's tree of clusters, and the choice among them.

use std::fmt;

use statlearn_core::{Assignments, Error, ErrorKind, Result, brief_debug};

use super::space::{NOISE, number_by_first_row};

/// How [`Hdbscan`](crate::Hdbscan) chooses clusters from its tree.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum ClusterSelection {
    /// Those of the greatest total stability, of which none holds another.
    #[default]
    ExcessOfMass,
    /// Those that never split, which are smaller and more numerous.
    Leaves,
}

/// A cluster, before its figures are derived.
#[derive(Debug, Clone, Copy)]
pub(super) struct Node {
    pub parent: Option<usize>,
    /// The least distance at which it is whole.
    pub end: f64,
}

/// A cluster of a [`CondensedTree`]. It exists at the distances from `end` up to, but not at, `start`.
#[derive(Debug, Clone, Copy, PartialEq)]
#[non_exhaustive]
pub struct CondensedCluster {
    /// The cluster that it split from; `None` for the root.
    pub parent: Option<usize>,
    /// The rows that it has at its start.
    pub size: usize,
    /// Below this distance, it is apart from its siblings. It is infinite for the root.
    pub start: f64,
    /// Below this distance, it has split or dissolved.
    pub end: f64,
    /// Σ (λ − 1/`start`) over its rows, where 1/λ is the distance at which a row leaves it. It is
    /// infinite if some rows have as many copies as make a cluster.
    pub stability: f64,
}

/// Where a row becomes noise, as the distance falls.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Departure {
    /// The last cluster that it is in, as a place in [`CondensedTree::clusters`].
    pub cluster: usize,
    /// The least distance at which it is in that cluster.
    pub distance: f64,
}

/// How the clusters split and lose rows, as the mutual reachability distance falls.
#[derive(Clone, PartialEq)]
pub struct CondensedTree {
    clusters: Vec<CondensedCluster>,
    pub(super) last_clusters: Vec<u32>,
    pub(super) distances: Vec<f64>,
}

brief_debug!(CondensedTree { clusters, last_clusters, distances });

impl CondensedTree {
    /// Children must come before their parents, and the root last.
    pub(super) fn new(
        nodes: &[Node],
        last_clusters: Vec<u32>,
        distances: Vec<f64>,
    ) -> Result<Self> {
        let is_valid = |(index, node): (usize, &Node)| {
            let fits_parent = match node.parent {
                Some(parent) => {
                    parent > index && nodes.get(parent).is_some_and(|it| it.end >= node.end)
                }
                None => index + 1 == nodes.len(),
            };
            fits_parent && (0.0..f64::INFINITY).contains(&node.end)
        };
        let is_in_tree = |(&cluster, distance): (&u32, &f64)| {
            nodes.get(cluster as usize).is_some_and(|it| (it.end..f64::INFINITY).contains(distance))
        };
        if last_clusters.is_empty()
            || last_clusters.len() != distances.len()
            || !nodes.iter().enumerate().all(is_valid)
            || !last_clusters.iter().zip(&distances).all(is_in_tree)
        {
            return Err(Error::new(ErrorKind::InvalidData, "the clusters do not form a tree"));
        }
        let cluster = |&Node { parent, end }: &Node| {
            let start = parent.map_or(f64::INFINITY, |parent| nodes[parent].end);
            CondensedCluster { parent, size: 0, start, end, stability: 0.0 }
        };
        let mut clusters: Vec<CondensedCluster> = nodes.iter().map(cluster).collect();
        last_clusters.iter().for_each(|&cluster| clusters[cluster as usize].size += 1);
        for index in 0..clusters.len() - 1 {
            if let CondensedCluster { parent: Some(parent), size, .. } = clusters[index] {
                clusters[parent].size += size;
            }
        }
        let mut tree = Self { clusters, last_clusters, distances };
        for (index, stability) in tree.stabilities(1.0).into_iter().enumerate() {
            tree.clusters[index].stability = stability;
        }
        Ok(tree)
    }

    /// Every cluster. Children come before their parents, so the root is the last.
    pub fn clusters(&self) -> &[CondensedCluster] {
        &self.clusters
    }

    /// Where each row leaves the tree.
    pub fn departures(&self) -> impl ExactSizeIterator<Item = Departure> + '_ {
        let pairs = self.last_clusters.iter().zip(&self.distances);
        pairs.map(|(&cluster, &distance)| Departure { cluster: cluster as usize, distance })
    }

    /// Each cluster's stability, with distances measured in this `unit`.
    fn stabilities(&self, unit: f64) -> Vec<f64> {
        let mut stabilities = vec![0.0; self.clusters.len()];
        let mut add = |cluster: usize, n_rows: usize, distance: f64| {
            let excess = unit / distance - unit / self.clusters[cluster].start;
            // The greater of NaN and 0 is 0, as is the difference of two equal infinities here.
            stabilities[cluster] += n_rows as f64 * excess.max(0.0);
        };
        self.departures().for_each(|row| add(row.cluster, 1, row.distance));
        for child in &self.clusters {
            child.parent.into_iter().for_each(|parent| add(parent, child.size, child.start));
        }
        stabilities
    }

    /// The chosen clusters, of which none holds another.
    pub(super) fn select(&self, selection: ClusterSelection, allows_root: bool) -> Vec<usize> {
        let root = self.clusters.len() - 1;
        // In this unit, no density overflows merely because the rows are small.
        let stabilities = self.stabilities(self.clusters[root].end.max(f64::MIN_POSITIVE));
        // The greatest total stability below each cluster that has children.
        let mut of_children: Vec<Option<f64>> = vec![None; self.clusters.len()];
        let mut beats_children = vec![false; self.clusters.len()];
        for (index, cluster) in self.clusters.iter().enumerate() {
            let own = stabilities[index];
            beats_children[index] = of_children[index]
                .is_none_or(|total| selection == ClusterSelection::ExcessOfMass && own >= total);
            if let Some(parent) = cluster.parent {
                let best = own.max(of_children[index].unwrap_or(0.0));
                *of_children[parent].get_or_insert(0.0) += best;
            }
        }
        beats_children[root] &= allows_root;
        let owners = self.highest(|cluster| beats_children[cluster]);
        (0..=root).filter(|&cluster| owners[cluster] == Some(cluster)).collect()
    }

    /// For each cluster, the highest of it and those above it that is marked.
    fn highest(&self, is_marked: impl Fn(usize) -> bool) -> Vec<Option<usize>> {
        let mut highest = vec![None; self.clusters.len()];
        for (index, cluster) in self.clusters.iter().enumerate().rev() {
            let above = cluster.parent.and_then(|parent| highest[parent]);
            highest[index] = above.or(is_marked(index).then_some(index));
        }
        highest
    }

    /// The greatest distance at which a row is a member of a chosen cluster. The root has no start, so
    /// its members are the rows that stay to its end.
    pub(super) fn widest(&self, cluster: usize) -> f64 {
        let CondensedCluster { parent, start, end, .. } = self.clusters[cluster];
        if parent.is_some() { start.next_down() } else { end }
    }

    /// The rows of the `chosen` clusters, and those clusters in the order of their new numbers.
    pub(super) fn assign(&self, chosen: &[usize]) -> Result<(Assignments, Vec<usize>)> {
        let mut is_chosen = vec![false; self.clusters.len()];
        for &cluster in chosen {
            let absent = || Error::setting("a chosen cluster", cluster, "in the tree");
            *is_chosen.get_mut(cluster).ok_or_else(absent)? = true;
        }
        let owners = self.highest(|cluster| is_chosen[cluster]);
        let label = |row: Departure| match owners[row.cluster] {
            Some(owner) if self.clusters[owner].parent.is_some() => owner as u32,
            Some(root) if row.distance <= self.widest(root) => root as u32,
            _ => NOISE,
        };
        number_by_first_row(self.departures().map(label).collect(), self.clusters.len())
    }

    /// For each cluster, the least distance at which a row leaves it, or it splits. Copies of a row
    /// leave at 0, which is no measure for the others, and so is passed over.
    pub(super) fn least_distances(&self) -> Vec<f64> {
        let positive = |distance: f64| if distance > 0.0 { distance } else { f64::INFINITY };
        let mut least: Vec<f64> =
            self.clusters.iter().map(|it| positive(it.end).min(it.start)).collect();
        for row in self.departures() {
            least[row.cluster] = least[row.cluster].min(positive(row.distance));
        }
        least
    }
}

/// A line for each cluster, from the root down.
impl fmt::Display for CondensedTree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "cluster  parent      rows       start         end   stability")?;
        for (index, cluster) in self.clusters.iter().enumerate().rev() {
            let CondensedCluster { parent, size, start, end, stability } = cluster;
            let parent = parent.map(|parent| parent.to_string()).unwrap_or_default();
            writeln!(
                f,
                "{index:>7}{parent:>8}{size:>10}{start:>12.3e}{end:>12.3e}{stability:>12.3e}"
            )?;
        }
        Ok(())
    }
}
