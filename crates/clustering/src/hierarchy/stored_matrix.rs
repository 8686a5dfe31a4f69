//! The plain route for any linkage but single: merge the nearest pair, and update the matrix of costs.
//!
//! Each cluster remembers its nearest, and searches again only if that may be the next merge. This is
//! the "generic" algorithm of Müllner (2011).

use statlearn_compute::simd::{Aligned, odd_stride, padded};
use statlearn_compute::slices::add_scaled;
use statlearn_linalg_utils::Distances;

use super::fast::least::first_least;
use super::lance_williams::Update;
use super::link::{Forest, Link, Pair};
use super::linkage::Linkage;

/// The merges in order, where `cost` turns a distance into a cost. Heights are costs.
pub(super) fn agglomerate(
    linkage: Linkage,
    distances: &Distances,
    cost: impl Fn(f64) -> f64,
) -> Vec<Link> {
    let n = distances.n_points();
    let mut matrix = SquareMatrix::new(distances, cost);
    let mut sizes = vec![1.0; matrix.width()];
    let mut forest = Forest::of_leaves(linkage, n);
    for _ in 1..n {
        let pair = matrix.nearest_pair();
        matrix.merge(Update::new(linkage, pair, &sizes), &sizes);
        sizes[pair.later] += sizes[pair.earlier];
        forest.merge(pair);
    }
    forest.into_links()
}

struct SquareMatrix {
    /// The symmetric matrix, with an infinite diagonal. Its rows are padded to whole vectors.
    costs: Aligned<f64>,
    stride: usize,
    /// The clusters that are left, in order.
    left: Vec<usize>,
    /// 0 for those, and infinity for the other columns. A row that is searched has this added.
    exclusions: Aligned<f64>,
    /// Each cluster's nearest when it last searched. No pair costs less than both its members' `least`.
    nearest: Vec<usize>,
    least: Aligned<f64>,
}

impl SquareMatrix {
    fn new(distances: &Distances, cost: impl Fn(f64) -> f64) -> Self {
        let n = distances.n_points();
        let stride = odd_stride(n);
        let mut costs = Aligned::zeros(n * stride);
        let mut exclusions = Aligned::zeros(padded::<f64>(n));
        exclusions[n..].fill(f64::INFINITY);
        let mut nearest = vec![0; n];
        let mut least = exclusions.clone();
        for point in 0..n {
            let (rows_above, row) = costs.split_at_mut(point * stride);
            for (to, other_row) in row.iter_mut().zip(rows_above.chunks_exact(stride)) {
                *to = other_row[point];
            }
            row[point] = f64::INFINITY;
            for (to, &distance) in row[point + 1..].iter_mut().zip(distances.after(point)) {
                *to = cost(distance);
            }
            // At first it is enough that the earlier member of each pair has seen it.
            let (offset, distance) = first_least(distances.after(point));
            nearest[point] = point + 1 + offset;
            least[point] = cost(distance);
        }
        Self { costs, stride, left: (0..n).collect(), exclusions, nearest, least }
    }

    fn width(&self) -> usize {
        self.exclusions.len()
    }

    fn nearest_pair(&mut self) -> Pair {
        loop {
            let (a, cost) = first_least(&self.least);
            let b = self.nearest[a];
            let is_up_to_date =
                self.exclusions[b] == 0.0 && self.costs[a * self.stride + b] == cost;
            if is_up_to_date {
                return Pair::new(a, b, cost);
            }
            self.search(a);
        }
    }

    fn search(&mut self, cluster: usize) {
        let row = &mut self.costs[cluster * self.stride..][..self.exclusions.len()];
        add_scaled(row, 1.0, &self.exclusions);
        (self.nearest[cluster], self.least[cluster]) = first_least(row);
    }

    fn merge(&mut self, update: Update, sizes: &[f64]) {
        let Pair { earlier, later, .. } = update.pair;
        let stride = self.stride;
        let width = self.width();
        let costs = &mut *self.costs;
        let (rows_above, row) = costs.split_at_mut(later * stride);
        update.apply_along(&rows_above[earlier * stride..], &mut row[..width], sizes);
        self.exclusions[earlier] = f64::INFINITY;
        self.least[earlier] = f64::INFINITY;
        self.left.remove(self.left.partition_point(|&other| other < earlier));
        for &other in &self.left {
            costs[other * stride + later] = costs[later * stride + other];
        }
        self.search(later);
    }
}
