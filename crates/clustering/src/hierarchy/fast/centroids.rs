//! Ward, centroid and median linkage on the clusters' centers, in linear memory.

use statlearn_compute::distance::MetricPoints;
use statlearn_core::{Monitor, Result};

use super::candidates::Candidates;
use super::rounds::Clusters;
use crate::hierarchy::link::Pair;
use crate::hierarchy::linkage::Linkage;
use crate::neighbors::{AllPairs, NOBODY, Neighbors};

/// Costs are squared heights.
pub(super) struct Centroids<'a> {
    linkage: Linkage,
    centers: &'a mut MetricPoints,
    sizes: Vec<f64>,
    /// Made by each round.
    all_pairs: Option<AllPairs>,
}

impl<'a> Centroids<'a> {
    pub fn new(linkage: Linkage, points: &'a mut MetricPoints, sizes: Vec<f64>) -> Self {
        // Means keep more digits near 0, and subtracting a number within a factor of 2 is exact.
        for column in 0..points.n_features() {
            let first = points.row(0)[column];
            let is_near_first = |value: &f64| (0.5..=2.0).contains(&(value / first));
            if points.as_mat().col(column).iter().all(is_near_first) {
                (0..sizes.len()).for_each(|point| points.row_mut(point)[column] -= first);
            }
        }
        Self { linkage, centers: points, sizes, all_pairs: None }
    }

    /// The cost of a pair is ‖a − b‖² over the sum of their divisors. Ward's is 2·‖a − b‖²/(1/|A| + 1/|B|).
    fn divisor(&self, cluster: usize) -> f64 {
        if self.linkage == Linkage::Ward { 0.5 / self.sizes[cluster] } else { 0.5 }
    }

    fn merge_centers(&mut self, Pair { earlier, later, .. }: Pair) {
        let share = self.linkage.share(self.sizes[earlier], self.sizes[later]);
        for column in 0..self.centers.n_features() {
            let gap = self.centers.row(earlier)[column] - self.centers.row(later)[column];
            self.centers.row_mut(later)[column] += share * gap;
        }
        self.sizes[later] += self.sizes[earlier];
    }
}

impl Clusters for Centroids<'_> {
    fn round(
        &mut self,
        pairs: &[Pair],
        survivors: &[usize],
        old: &Candidates,
        monitor: Monitor<'_>,
    ) -> Result<Candidates> {
        pairs.iter().for_each(|&pair| self.merge_centers(pair));
        let mut new_numbers = vec![NOBODY; self.sizes.len()];
        for (number, &cluster) in survivors.iter().enumerate() {
            new_numbers[cluster] = number as u32;
        }
        self.centers.keep(survivors);
        self.sizes = survivors.iter().map(|&cluster| self.sizes[cluster]).collect();
        let mut all_pairs = AllPairs::new(self.centers)?;
        for cluster in 0..survivors.len() {
            all_pairs.set_divisor(cluster, self.divisor(cluster));
        }

        // A candidate that still holds is kept, and the other clusters search.
        let mut partners = vec![NOBODY; survivors.len()];
        let mut costs = vec![f64::INFINITY; survivors.len()];
        let mut queries = Vec::new();
        for (number, &cluster) in survivors.iter().enumerate() {
            if old.costs.is_empty() || old.is_stale(cluster) {
                queries.push(number as u32);
            } else {
                partners[number] = new_numbers[old.partners[cluster] as usize];
                costs[number] = old.costs[cluster];
            }
        }
        let mut lists = vec![Neighbors::<1>::UNBOUNDED; queries.len()];
        all_pairs.search(self.centers, &queries, &mut lists, monitor)?;
        for (&query, list) in queries.iter().zip(lists) {
            partners[query as usize] = list.points[0];
            costs[query as usize] = list.costs[0];
        }
        self.all_pairs = Some(all_pairs);
        Ok(Candidates::new(partners, costs.clone(), costs))
    }

    fn merge(&mut self, pair: Pair, candidates: &mut Candidates) -> Result<()> {
        self.merge_centers(pair);
        let divisor = self.divisor(pair.later);
        let all_pairs = self.all_pairs.as_mut().expect("a round comes first");
        all_pairs.remove(pair.earlier);
        all_pairs.set_divisor(pair.later, divisor);
        all_pairs.note_move(self.centers, pair.later)?;
        self.search(pair.later, candidates);
        Ok(())
    }

    fn search(&self, cluster: usize, candidates: &mut Candidates) {
        let all_pairs = self.all_pairs.as_ref().expect("a round comes first");
        let nearest = all_pairs.nearest(self.centers, cluster);
        candidates.set(cluster, nearest.points[0], nearest.costs[0]);
    }
}
