//! The order of a dendrogram's leaves, and the heights at which they join.

use std::ops::Range;

use statlearn_compute::parallel;
use statlearn_core::{Error, ErrorKind, Result, check};
use statlearn_linalg_utils::Distances;

use super::dendrogram::{Dendrogram, Merge};

/// Finding a pair's height and adding its products takes about this many multiply-adds.
const WORK_PER_PAIR: usize = 8;

impl Dendrogram {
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
        let heights = self.heights();
        let given = distances.condensed();
        let (Some(height_unit), Some(unit)) = (range(&heights), range(given)) else {
            let message = "the correlation is undefined, as all heights or all distances are equal";
            return Err(Error::new(ErrorKind::Degenerate, message));
        };
        let count = given.len() as f64;
        let share =
            |merge: &Merge| self.size(merge.left) as f64 * self.size(merge.right) as f64 / count;
        let mean_height: f64 = self.merges().iter().map(|merge| share(merge) * merge.height).sum();
        let mean: f64 =
            (0..n).map(|i| distances.after(i).iter().map(|d| d / count).sum::<f64>()).sum();
        let layout = Layout::new(self);
        let of_leaves = |leaves: Range<usize>| {
            let mut sums = CrossProducts::default();
            let mut heights = vec![0.0; n];
            for leaf in leaves {
                layout.heights_after(leaf, &mut heights);
                for (height, distance) in heights.iter().zip(distances.after(leaf)) {
                    // In units of their ranges, no product overflows.
                    let h = (height - mean_height) / height_unit;
                    let d = (distance - mean) / unit;
                    sums = sums.merge(CrossProducts { hd: h * d, hh: h * h, dd: d * d });
                }
            }
            sums
        };
        let length = parallel::block_length(WORK_PER_PAIR * n);
        let sums = parallel::reduce(n, length, of_leaves, CrossProducts::merge);
        Ok((sums.hd / (sums.hh * sums.dd).sqrt()).clamp(-1.0, 1.0))
    }
}

/// Sums over the pairs of leaves, of their centered heights h and distances d.
#[derive(Default)]
struct CrossProducts {
    hd: f64,
    hh: f64,
    dd: f64,
}

impl CrossProducts {
    fn merge(self, other: Self) -> Self {
        Self { hd: self.hd + other.hd, hh: self.hh + other.hh, dd: self.dd + other.dd }
    }
}

/// The gap between the least and the greatest of some values that are not negative, if there is one.
fn range(values: &[f64]) -> Option<f64> {
    let least = values.iter().copied().fold(f64::INFINITY, f64::min);
    let greatest = values.iter().copied().fold(0.0, f64::max);
    (greatest > least).then_some(greatest - least)
}

/// The leaves in a line, where each node's are adjacent.
struct Layout<'a> {
    tree: &'a Dendrogram,
    order: Vec<usize>,
    /// Where each node's leaves start.
    starts: Vec<usize>,
    /// The merge that takes each node but the root.
    parents: Vec<usize>,
}

impl<'a> Layout<'a> {
    fn new(tree: &'a Dendrogram) -> Self {
        let n = tree.n_leaves();
        let mut starts = vec![0; 2 * n - 1];
        let mut parents = vec![0; 2 * n - 2];
        let mut order = vec![0; n];
        for (index, merge) in tree.merges().iter().enumerate().rev() {
            starts[merge.left] = starts[n + index];
            starts[merge.right] = starts[n + index] + tree.size(merge.left);
            parents[merge.left] = index;
            parents[merge.right] = index;
        }
        (0..n).for_each(|leaf| order[starts[leaf]] = leaf);
        Self { tree, order, starts, parents }
    }

    /// Writes the heights at which a leaf joins each leaf of a higher number.
    fn heights_after(&self, leaf: usize, after: &mut [f64]) {
        let mut by_place = vec![0.0; self.order.len()];
        let mut node = leaf;
        while let Some(&index) = self.parents.get(node) {
            let merge = self.tree.merges()[index];
            let sibling = merge.left + merge.right - node;
            by_place[self.starts[sibling]..][..self.tree.size(sibling)].fill(merge.height);
            node = self.order.len() + index;
        }
        let places = &self.starts[leaf + 1..self.order.len()];
        after.iter_mut().zip(places).for_each(|(to, &place)| *to = by_place[place]);
    }
}
