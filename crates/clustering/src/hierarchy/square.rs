//! Any linkage but single of a few points, on the whole symmetric matrix of costs.
//!
//! While that fits the cache, one merge after another along whole rows is faster than any set-up.

use statlearn_compute::dispatch;
use statlearn_compute::simd::{Aligned, Simd, Vector, lanes, padded};
use statlearn_linalg_utils::Distances;

use super::rounds::{Pair, Subtree, first_least};
use super::update::Update;
use super::{Link, Linkage};

/// With more, the matrix outgrows the cache.
pub(super) const MOST_POINTS: usize = 700;

struct Square {
    costs: Aligned<f64>,
    stride: usize,
    /// Infinite for a cluster that has been absorbed, and otherwise 0.
    floors: Aligned<f64>,
    /// The clusters that are left, in order.
    left: Vec<usize>,
    /// Each cluster's nearest when it last searched. No pair costs less than both its members' `least`.
    partners: Vec<usize>,
    least: Aligned<f64>,
}

/// The merges in order, where `cost` turns a distance into a cost. Heights are costs.
pub(super) fn agglomerate(
    linkage: Linkage,
    distances: &Distances,
    cost: impl Fn(f64) -> f64,
) -> Vec<Link> {
    let n = distances.n_points();
    let (mut sizes, mut subtrees) =
        (vec![1.0; padded::<f64>(n)], Vec::from_iter((0..n).map(Subtree::leaf)));
    let mut links = Vec::with_capacity(n - 1);
    dispatch!(|simd| {
        let mut square = Square::new(simd, distances, &cost);
        while links.len() < n - 1 {
            let pair @ Pair { earlier, later, cost } = square.cheapest_pair(simd);
            square.merge(simd, Update::new(linkage, pair, &sizes), &sizes);
            sizes[later] += sizes[earlier];
            let absorbed = subtrees[earlier];
            links.push(subtrees[later].absorb(absorbed, cost, linkage));
        }
    });
    if linkage.is_monotone() {
        // Only rounding can have put them out of order.
        links.sort_by(|a, b| a.height.total_cmp(&b.height));
    }
    links
}

impl Square {
    #[inline(always)]
    fn new<S: Simd>(simd: S, distances: &Distances, cost: &impl Fn(f64) -> f64) -> Self {
        // An odd number of cache lines spreads a column over all the cache's sets.
        let (n, stride) = (distances.n_points(), padded::<f64>(distances.n_points()) | 8);
        let (mut floors, mut costs) =
            (Aligned::zeros(padded::<f64>(n)), Aligned::zeros(n * stride));
        floors[n..].fill(f64::INFINITY);
        let (mut partners, mut least) = (vec![0; n], floors.clone());
        for row in 0..n {
            let (above, line) = costs.split_at_mut(row * stride);
            for (to, other) in line.iter_mut().zip(above.chunks_exact(stride)) {
                *to = other[row];
            }
            let (own, after) = line[row..n].split_at_mut(1);
            own[0] = f64::INFINITY;
            for (to, &distance) in after.iter_mut().zip(distances.after(row)) {
                *to = cost(distance);
            }
            // At first it is enough that the earlier member of each pair has seen it.
            let (offset, nearest) = first_least(simd, distances.after(row));
            (partners[row], least[row]) = (row + 1 + offset, cost(nearest));
        }
        Self { costs, stride, floors, left: (0..n).collect(), partners, least }
    }

    #[inline(always)]
    fn search<S: Simd>(&mut self, simd: S, cluster: usize) {
        let row = &mut self.costs[cluster * self.stride..][..self.floors.len()];
        for (costs, floors) in
            row.chunks_exact_mut(lanes(simd)).zip(self.floors.chunks_exact(lanes(simd)))
        {
            Vector::load(simd, floors).add_to(costs);
        }
        (self.partners[cluster], self.least[cluster]) = first_least(simd, row);
    }

    #[inline(always)]
    fn cheapest_pair<S: Simd>(&mut self, simd: S) -> Pair {
        loop {
            let (a, cost) = first_least(simd, &self.least);
            let b = self.partners[a];
            if self.floors[b] == 0.0 && self.costs[a * self.stride + b] == cost {
                return Pair { earlier: a.min(b), later: a.max(b), cost };
            }
            self.search(simd, a);
        }
    }

    #[inline(always)]
    fn merge<S: Simd>(&mut self, simd: S, update: Update, sizes: &[f64]) {
        let (Pair { earlier, later, .. }, stride) = (update.pair, self.stride);
        let (costs, length) = (&mut *self.costs, self.floors.len());
        let (above, row) = costs.split_at_mut(later * stride);
        update.apply_along(simd, &above[earlier * stride..], &mut row[..length], sizes);
        (self.floors[earlier], self.least[earlier]) = (f64::INFINITY, f64::INFINITY);
        self.left.remove(self.left.partition_point(|&other| other < earlier));
        for &other in &self.left {
            costs[other * stride + later] = costs[later * stride + other];
        }
        self.search(simd, later);
    }
}
