//! Ward, centroid and median linkage on the clusters' centres, in linear memory.

use statlearn_compute::distance::MetricPoints;
use statlearn_core::{Monitor, Result};

use super::Linkage;
use super::neighbors::{NOBODY, Neighbors};
use super::rounds::{Candidates, Clusters, Pair};
use super::sweep::Sweep;

/// Costs are squared heights.
pub(super) struct Centroids<'a> {
    linkage: Linkage,
    points: &'a mut MetricPoints,
    sizes: Vec<f64>,
    /// Made by each round.
    sweep: Option<Sweep>,
}

impl<'a> Centroids<'a> {
    pub fn new(linkage: Linkage, points: &'a mut MetricPoints, sizes: Vec<f64>) -> Self {
        // Means keep more digits near 0, and subtracting a number within a factor of 2 is exact.
        for column in 0..points.n_features() {
            let first = points.row(0)[column];
            if points
                .as_mat()
                .col(column)
                .iter()
                .all(|value| (0.5..=2.0).contains(&(value / first)))
            {
                (0..sizes.len()).for_each(|point| points.row_mut(point)[column] -= first);
            }
        }
        Self { linkage, points, sizes, sweep: None }
    }

    /// Ward's cost is 2·‖a − b‖²/(1/|A| + 1/|B|).
    fn span(&self, cluster: usize) -> f64 {
        if self.linkage == Linkage::Ward { 0.5 / self.sizes[cluster] } else { 0.5 }
    }

    fn move_together(&mut self, Pair { earlier, later, .. }: Pair) {
        let share = self.linkage.share(self.sizes[earlier], self.sizes[later]);
        for column in 0..self.points.n_features() {
            let gap = self.points.row(earlier)[column] - self.points.row(later)[column];
            self.points.row_mut(later)[column] += share * gap;
        }
        self.sizes[later] += self.sizes[earlier];
    }
}

impl Clusters for Centroids<'_> {
    fn round(
        &mut self,
        pairs: &[Pair],
        stay: &[usize],
        old: &Candidates,
        monitor: Monitor<'_>,
    ) -> Result<Candidates> {
        pairs.iter().for_each(|&pair| self.move_together(pair));
        let mut numbers = vec![NOBODY; self.sizes.len()];
        stay.iter().zip(0..).for_each(|(&cluster, number)| numbers[cluster] = number);
        self.points.keep(stay);
        self.sizes = stay.iter().map(|&cluster| self.sizes[cluster]).collect();
        let mut sweep = Sweep::new(self.points)?;
        (0..stay.len()).for_each(|cluster| sweep.set_span(cluster, self.span(cluster)));

        let carry = |&cluster: &usize| match old.costs.is_empty() || old.is_stale(cluster) {
            true => (NOBODY, f64::INFINITY),
            false => (numbers[old.partners[cluster] as usize], old.costs[cluster]),
        };
        let (mut partners, mut costs): (Vec<_>, Vec<_>) = stay.iter().map(carry).unzip();
        let queries =
            Vec::from_iter((0..stay.len() as u32).filter(|&i| partners[i as usize] == NOBODY));
        let mut lists = vec![Neighbors::<1>::UNBOUNDED; queries.len()];
        sweep.search(self.points, &queries, &mut lists, monitor)?;
        for (&query, list) in queries.iter().zip(lists) {
            (partners[query as usize], costs[query as usize]) = (list.points[0], list.costs[0]);
        }
        self.sweep = Some(sweep);
        Ok(Candidates::new(partners, costs.clone(), costs))
    }

    fn merge(&mut self, pair: Pair, candidates: &mut Candidates) -> Result<()> {
        self.move_together(pair);
        let span = self.span(pair.later);
        if let Some(sweep) = &mut self.sweep {
            sweep.remove(pair.earlier);
            sweep.set_span(pair.later, span);
            sweep.refresh(self.points, pair.later)?;
        }
        self.search(pair.later, candidates);
        Ok(())
    }

    fn search(&self, cluster: usize, candidates: &mut Candidates) {
        if let Some(sweep) = &self.sweep {
            let nearest = sweep.nearest(self.points, cluster);
            candidates.set(cluster, nearest.points[0], nearest.costs[0]);
        }
    }
}
