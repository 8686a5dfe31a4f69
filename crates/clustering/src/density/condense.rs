//! The condensed tree, from the edges of a spanning tree.
//!
//! The edges join sets of points, from the shortest up. A set is a cluster once it has enough points.
//! Edges of equal length are taken together, as Campello, Moulavi and Sander (2013) define it, so
//! the order of the rows plays no part.

use super::condensed_tree::Node;
use crate::hierarchy::link::Link;
use crate::hierarchy::union_find::UnionFind;
use crate::neighbors::NOBODY;

/// The clusters, with children before their parents, and how each point leaves them.
pub(super) struct Condensed {
    pub nodes: Vec<Node>,
    /// The last cluster that each point is in, and the least height at which it is.
    pub last_clusters: Vec<u32>,
    pub heights: Vec<f64>,
}

/// A set as it was before some edges of equal length.
struct Part {
    root: usize,
    /// Its root after them.
    new_root: usize,
}

/// `links` must be sorted, and span at least `min_size` points.
pub(super) fn condense(links: &[Link], min_size: usize) -> Condensed {
    let n = links.len() + 1;
    let mut builder = Builder {
        tree: Condensed { nodes: Vec::new(), last_clusters: vec![0; n], heights: vec![0.0; n] },
        clusters: vec![NOBODY; n],
        next: (0..n as u32).collect(),
    };
    let mut sets = UnionFind::new(n);
    let mut parts = Vec::new();
    for level in links.chunk_by(|a, b| a.height == b.height) {
        parts.clear();
        let roots = level.iter().flat_map(|link| link.leaves).map(|leaf| sets.root(leaf as usize));
        parts.extend(roots.map(|root| Part { root, new_root: root }));
        for ends in parts.as_chunks::<2>().0 {
            let [a, b] = ends.each_ref().map(|part| sets.root(part.root));
            sets.join(a, b);
        }
        parts.iter_mut().for_each(|part| part.new_root = sets.root(part.root));
        if level.len() > 1 {
            parts.sort_unstable_by_key(|part| (part.new_root, part.root));
            parts.dedup_by_key(|part| part.root);
        }
        for parts in parts.chunk_by(|a, b| a.new_root == b.new_root) {
            if sets.size(parts[0].new_root) < min_size {
                builder.join_small(parts);
            } else {
                builder.join_as_cluster(parts, level[0].height);
            }
        }
    }
    builder.tree
}

struct Builder {
    tree: Condensed,
    /// The cluster of each root's set, or [`NOBODY`] while that is too small.
    clusters: Vec<u32>,
    /// The points of each small set form a cycle.
    next: Vec<u32>,
}

impl Builder {
    fn join_small(&mut self, parts: &[Part]) {
        // Two cycles become one when a point of each swap their successors.
        parts[1..].iter().for_each(|part| self.next.swap(parts[0].root, part.root));
    }

    fn join_as_cluster(&mut self, parts: &[Part], height: f64) {
        let nodes = &mut self.tree.nodes;
        let mut clusters = parts.iter().map(|it| self.clusters[it.root]).filter(|&it| it != NOBODY);
        let cluster = match (clusters.next(), clusters.next()) {
            (Some(only), None) => only,
            _ => {
                nodes.push(Node { parent: None, end: height });
                nodes.len() as u32 - 1
            }
        };
        for &Part { root, .. } in parts {
            match self.clusters[root] {
                NOBODY => self.add_points(root, cluster, height),
                same if same == cluster => {}
                child => self.tree.nodes[child as usize].parent = Some(cluster as usize),
            }
        }
        self.clusters[parts[0].new_root] = cluster;
    }

    fn add_points(&mut self, first: usize, cluster: u32, height: f64) {
        let mut point = first;
        loop {
            self.tree.last_clusters[point] = cluster;
            self.tree.heights[point] = height;
            point = self.next[point] as usize;
            if point == first {
                return;
            }
        }
    }
}
