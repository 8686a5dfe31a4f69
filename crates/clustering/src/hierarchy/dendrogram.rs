//! The tree of a hierarchical clustering.

use std::fmt::{Display, Write};

use statlearn_compute::{parallel, prefer_huge_pages};
use statlearn_core::{Assignments, Error, ErrorKind, Result, check};
use statlearn_linalg_utils::Distances;

use super::union_find::UnionFind;
use super::{Link, check_size};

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
#[derive(Debug, Clone, PartialEq)]
pub struct Dendrogram {
    merges: Vec<Merge>,
}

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
        let (mut sets, mut nodes) = (UnionFind::new(n), Vec::from_iter(0..n as u32));
        let mut merges = Vec::with_capacity(links.len());
        prefer_huge_pages(merges.spare_capacity_mut());
        merges.extend(links.iter().zip(n as u32..).map(|(link, node)| {
            let [a, b] = link.leaves.map(|leaf| sets.root(leaf as usize));
            let (left, right) = (nodes[a].min(nodes[b]) as usize, nodes[a].max(nodes[b]) as usize);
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

    /// The leaves from left to right, so that no branches cross: SciPy's `leaves_list`.
    pub fn leaf_order(&self) -> Vec<usize> {
        Layout::new(self).order
    }

    /// For each pair of leaves, the height of the merge that first joins them.
    pub fn cophenetic(&self) -> Result<Distances> {
        let layout = Layout::new(self);
        Distances::from_rows(self.n_leaves(), |leaf, after| layout.heights_after(leaf, after))
    }

    /// Pearson's correlation between the [`cophenetic`](Self::cophenetic) distances and the given
    /// ones: how faithful the tree is. It takes O(n²) time and O(n) memory, and is an error if
    /// either kind is constant.
    pub fn cophenetic_correlation(&self, distances: &Distances) -> Result<f64> {
        let n = self.n_leaves();
        check::length("the list of points in the distances", distances.n_points(), n)?;
        let (heights, given) = (self.heights(), distances.condensed());
        let (Some(height_unit), Some(unit)) = (range(&heights), range(given)) else {
            let message = "the correlation is undefined, as all heights or all distances are equal";
            return Err(Error::new(ErrorKind::Degenerate, message));
        };
        let count = given.len() as f64;
        let share =
            |merge: &Merge| self.size(merge.left) as f64 * self.size(merge.right) as f64 / count;
        let mean_height: f64 = self.merges.iter().map(|merge| share(merge) * merge.height).sum();
        let mean: f64 =
            (0..n).map(|i| distances.after(i).iter().map(|d| d / count).sum::<f64>()).sum();
        let layout = Layout::new(self);
        let of_rows = |leaves: std::ops::Range<usize>| {
            let (mut sums, mut line) = ([0.0; 3], vec![0.0; n]);
            for leaf in leaves {
                layout.heights_after(leaf, &mut line);
                for (height, distance) in line.iter().zip(distances.after(leaf)) {
                    let (a, b) = ((height - mean_height) / height_unit, (distance - mean) / unit);
                    sums = [sums[0] + a * b, sums[1] + a * a, sums[2] + b * b];
                }
            }
            sums
        };
        let add = |a: [f64; 3], b: [f64; 3]| [a[0] + b[0], a[1] + b[1], a[2] + b[2]];
        let [cross, first, second] =
            parallel::reduce(n, parallel::block_length(8 * n), of_rows, add);
        Ok((cross / (first * second).sqrt()).clamp(-1.0, 1.0))
    }

    /// The tree as Newick text, with the leaves named by their numbers. A branch is as long as the
    /// difference between the heights at its ends.
    pub fn to_newick(&self) -> String {
        self.newick(|leaf| leaf.to_string())
    }

    /// As [`to_newick`](Self::to_newick), with a name for each leaf, quoted where the format needs it.
    /// The format has no line breaks in names, so they and other control characters become spaces.
    pub fn to_newick_with(&self, names: &[impl Display]) -> Result<String> {
        check::length("names", names.len(), self.n_leaves())?;
        Ok(self.newick(|leaf| {
            let is_break = |c: char| c.is_control() || matches!(c, '\u{2028}' | '\u{2029}');
            let name = names[leaf].to_string().replace(is_break, " ");
            let plain = !name.is_empty()
                && !name.contains(|c: char| c.is_whitespace() || "()[]':;,_".contains(c));
            if plain { name } else { format!("'{}'", name.replace('\'', "''")) }
        }))
    }

    fn merge_of(&self, node: usize) -> Option<&Merge> {
        node.checked_sub(self.n_leaves()).map(|index| &self.merges[index])
    }

    fn size(&self, node: usize) -> usize {
        self.merge_of(node).map_or(1, |merge| merge.size)
    }

    /// The clusters that the merges which are `done` make. With a merge, its parts must be done too.
    fn clusters(&self, done: impl Fn(usize) -> bool) -> Result<Assignments> {
        let n = self.n_leaves();
        let mut tops = Vec::from_iter(0..2 * n as u32 - 1);
        for (index, merge) in self.merges.iter().enumerate().rev().filter(|&(index, _)| done(index))
        {
            (tops[merge.left], tops[merge.right]) = (tops[n + index], tops[n + index]);
        }
        let (mut numbers, mut count) = (vec![u32::MAX; tops.len()], 0);
        let number = |&top: &u32| {
            let number = &mut numbers[top as usize];
            if *number == u32::MAX {
                (*number, count) = (count, count + 1);
            }
            *number
        };
        let codes = tops[..n].iter().map(number).collect();
        Assignments::from_codes(codes, count as usize)
    }

    fn newick(&self, name: impl Fn(usize) -> String) -> String {
        enum Step {
            Open(usize),
            Branch(f64, char),
        }
        let height = |node| self.merge_of(node).map_or(0.0, |merge| merge.height);
        let (mut text, mut steps) = (String::new(), vec![Step::Open(2 * self.merges.len())]);
        while let Some(step) = steps.pop() {
            match step {
                // Writing to a string cannot fail.
                Step::Branch(length, end) => write!(text, ":{length}{end}").unwrap_or_default(),
                Step::Open(node) => match self.merge_of(node) {
                    None => text.push_str(&name(node)),
                    Some(merge) => {
                        text.push('(');
                        for (child, end) in [(merge.right, ')'), (merge.left, ',')] {
                            steps.extend([
                                Step::Branch(merge.height - height(child), end),
                                Step::Open(child),
                            ]);
                        }
                    }
                },
            }
        }
        text + ";"
    }
}

/// The gap between the least and the greatest value, if there is one.
fn range(values: &[f64]) -> Option<f64> {
    let (low, high) =
        values.iter().fold((f64::INFINITY, 0.0), |(low, high), &v| (v.min(low), v.max(high)));
    (high > low).then_some(high - low)
}

/// The leaves in a line, where each node's are adjacent.
struct Layout<'a> {
    tree: &'a Dendrogram,
    order: Vec<usize>,
    /// Where each node's leaves start.
    starts: Vec<usize>,
    parents: Vec<usize>,
}

impl<'a> Layout<'a> {
    fn new(tree: &'a Dendrogram) -> Self {
        let n = tree.n_leaves();
        let (mut starts, mut parents, mut order) =
            (vec![0; 2 * n - 1], vec![0; 2 * n - 2], vec![0; n]);
        for (index, merge) in tree.merges.iter().enumerate().rev() {
            starts[merge.left] = starts[n + index];
            starts[merge.right] = starts[n + index] + tree.size(merge.left);
            (parents[merge.left], parents[merge.right]) = (index, index);
        }
        (0..n).for_each(|leaf| order[starts[leaf]] = leaf);
        Self { tree, order, starts, parents }
    }

    /// Writes the heights at which a leaf joins each leaf of a higher number.
    fn heights_after(&self, leaf: usize, after: &mut [f64]) {
        let (mut by_place, mut node) = (vec![0.0; self.order.len()], leaf);
        while let Some(&index) = self.parents.get(node) {
            let merge = self.tree.merges[index];
            let sibling = merge.left + merge.right - node;
            by_place[self.starts[sibling]..][..self.tree.size(sibling)].fill(merge.height);
            node = self.order.len() + index;
        }
        let places = &self.starts[leaf + 1..self.order.len()];
        after.iter_mut().zip(places).for_each(|(to, &place)| *to = by_place[place]);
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
