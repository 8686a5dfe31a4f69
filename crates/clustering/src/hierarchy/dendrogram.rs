//! The tree of a hierarchical clustering.

use std::fmt;

use statlearn_compute::prefer_huge_pages;
use statlearn_core::{Assignments, Error, ErrorKind, Result, check};

use super::link::{Link, check_size};
use super::union_find::UnionFind;

/// One row of SciPy's linkage matrix. Of n leaves, the nodes below n are the leaves, and node n + i
/// is the result of merge i.
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Merge {
    /// The node that is drawn first. A fit puts the lower number here.
    pub left: usize,
    /// The other node.
    pub right: usize,
    /// The distance between the two.
    pub height: f64,
    /// The number of leaves below both.
    pub size: usize,
}

/// A binary tree over n leaves, as its n − 1 merges in order. No method recurses, however deep it is.
///
/// Cuts number their clusters in the order of each one's first leaf, as R's `cutree` does.
///
/// ```
/// use statlearn_clustering::Dendrogram;
///
/// let tree = Dendrogram::from_merges([(0, 2, 1.0), (1, 3, 3.0)])?;
/// assert_eq!(tree.leaf_order(), [1, 0, 2]);
/// assert_eq!(tree.cut_at_height(2.0)?.labels()?, [0, 1, 0]);
/// assert_eq!(tree.to_newick_with(&["ape", "bat", "man"])?, "(bat:3,(ape:1,man:1):2);");
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Dendrogram {
    merges: Vec<Merge>,
}

statlearn_core::brief_debug!(Dendrogram { merges });

impl Dendrogram {
    /// A tree from its merges in order, each as (left, right, height), with nodes numbered as in [`Merge`].
    pub fn from_merges(merges: impl IntoIterator<Item = (usize, usize, f64)>) -> Result<Self> {
        let merges =
            merges.into_iter().map(|(left, right, height)| Merge { left, right, height, size: 0 });
        let mut tree = Self { merges: merges.collect() };
        let n = tree.n_leaves();
        check_size(n)?;
        check::each("heights", &tree.heights(), "finite and at least 0", |h| {
            (0.0..f64::INFINITY).contains(&h)
        })?;
        let mut merged = vec![false; 2 * n];
        for index in 0..n - 1 {
            for node in [tree.merges[index].left, tree.merges[index].right] {
                if node >= n + index || std::mem::replace(&mut merged[node], true) {
                    let problem =
                        if node >= n + index { "does not exist yet" } else { "is already merged" };
                    let message = format!("merge {index} takes node {node}, which {problem}");
                    return Err(Error::new(ErrorKind::InvalidData, message));
                }
                tree.merges[index].size += tree.size(node);
            }
        }
        Ok(tree)
    }

    pub(super) fn from_links(links: &[Link]) -> Result<Self> {
        if links.iter().any(|link| link.height.is_infinite()) {
            return Err(Error::new(
                ErrorKind::Numerical,
                "a height overflows; rescale the distances",
            ));
        }
        let n = links.len() + 1;
        let mut sets = UnionFind::new(n);
        // For the root of each set, the node that holds its leaves.
        let mut nodes: Vec<u32> = (0..n as u32).collect();
        let mut merges = Vec::with_capacity(links.len());
        prefer_huge_pages(merges.spare_capacity_mut());
        merges.extend(links.iter().zip(n as u32..).map(|(link, node)| {
            let [a, b] = link.leaves.map(|leaf| sets.root(leaf as usize));
            let left = nodes[a].min(nodes[b]) as usize;
            let right = nodes[a].max(nodes[b]) as usize;
            let (root, size) = sets.join(a, b);
            nodes[root] = node;
            Merge { left, right, height: link.height, size }
        }));
        Ok(Self { merges })
    }

    /// The number of leaves: the rows that were clustered.
    pub fn n_leaves(&self) -> usize {
        self.merges.len() + 1
    }

    /// The merges in order.
    pub fn merges(&self) -> &[Merge] {
        &self.merges
    }

    /// The height of each merge.
    pub fn heights(&self) -> Vec<f64> {
        self.merges.iter().map(|merge| merge.height).collect()
    }

    /// Whether no merge is lower than the one before. Centroid and median linkage often break this.
    pub fn is_monotone(&self) -> bool {
        self.merges.is_sorted_by(|a, b| a.height <= b.height)
    }

    /// Exactly `n_clusters` clusters, from 1 to n, by undoing the last merges.
    pub fn cut(&self, n_clusters: usize) -> Result<Assignments> {
        let n = self.n_leaves();
        if !(1..=n).contains(&n_clusters) {
            return Err(Error::setting(
                "n_clusters",
                n_clusters,
                format_args!("from 1 to the {n} leaves"),
            ));
        }
        self.clusters(|index| index < n - n_clusters)
    }

    /// The largest subtrees in which no merge is above `height`: SciPy's `fcluster(…, "distance")`.
    pub fn cut_at_height(&self, height: f64) -> Result<Assignments> {
        if height.is_nan() {
            return Err(Error::setting("height", height, "a number"));
        }
        let mut whole = vec![true; self.n_leaves()];
        for merge in &self.merges {
            whole.push(merge.height <= height && whole[merge.left] && whole[merge.right]);
        }
        self.clusters(|index| whole[self.n_leaves() + index])
    }

    /// The cuts into 1, 2, … n clusters. Each splits one cluster of the cut before it, and costs O(n).
    pub fn levels(&self) -> impl Iterator<Item = Assignments> + '_ {
        (1..=self.n_leaves()).filter_map(|n_clusters| self.cut(n_clusters).ok())
    }

    /// The merge that made a node; `None` for a leaf.
    pub(super) fn merge_of(&self, node: usize) -> Option<&Merge> {
        node.checked_sub(self.n_leaves()).map(|index| &self.merges[index])
    }

    pub(super) fn size(&self, node: usize) -> usize {
        self.merge_of(node).map_or(1, |merge| merge.size)
    }

    /// The clusters that the merges which are done make. With a merge, its parts must be done too.
    fn clusters(&self, is_done: impl Fn(usize) -> bool) -> Result<Assignments> {
        const UNNUMBERED: u32 = u32::MAX;
        let n = self.n_leaves();
        // For each node, the highest above it that is made by merges which are done.
        let mut tops: Vec<u32> = (0..2 * n as u32 - 1).collect();
        for (index, merge) in self.merges.iter().enumerate().rev() {
            if is_done(index) {
                tops[merge.left] = tops[n + index];
                tops[merge.right] = tops[n + index];
            }
        }
        let mut numbers = vec![UNNUMBERED; tops.len()];
        let mut count = 0;
        let mut codes = Vec::with_capacity(n);
        for &top in &tops[..n] {
            if numbers[top as usize] == UNNUMBERED {
                numbers[top as usize] = count;
                count += 1;
            }
            codes.push(numbers[top as usize]);
        }
        Assignments::from_codes(codes, count as usize)
    }
}

impl fmt::Display for Dendrogram {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "dendrogram of {} leaves", self.n_leaves())?;
        self.merges
            .last()
            .map_or(Ok(()), |root| write!(f, ", joined at height {:.4e}", root.height))
    }
}

#[cfg(feature = "serde")]
mod wire {
    use super::{Dendrogram, Result};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        merges: Vec<(usize, usize, f64)>,
    }

    impl Dendrogram {
        fn to_wire(&self) -> V1 {
            V1 { merges: self.merges.iter().map(|m| (m.left, m.right, m.height)).collect() }
        }

        fn from_wire(wire: V1) -> Result<Self> {
            Self::from_merges(wire.merges)
        }
    }

    statlearn_core::saved_model!(Dendrogram as "Dendrogram", version 1 as V1);
}
