//! One face for the three searches, and the choice among them.

use statlearn_compute::distance::MetricPoints;
use statlearn_core::{Monitor, Result};
use statlearn_linalg_utils::{Distances, least_where};

use super::all_pairs::AllPairs;
use super::collector::{Collector, KthCost};
use super::given_distances::GivenDistances;
use super::kd_collect::Queries;
use super::kd_tree::KdTree;
use super::list::{ForeignNeighbors, List};

/// The most costs that the heaps of one batch of queries hold: 64 MiB.
const MOST_HELD_COSTS: usize = 1 << 23;

/// The least cost of points that are farther apart than `distance`.
pub(crate) fn cost_beyond(distance: f64, distance_of: impl Fn(f64) -> f64) -> f64 {
    least_where(|cost| distance_of(cost) > distance)
}

/// Points that can be searched. They are known by their *places*, which may differ from their rows.
pub(crate) enum Index<'a> {
    KdTree(KdTree, &'a MetricPoints),
    AllPairs(Box<AllPairs>, &'a MetricPoints),
    Given(GivenDistances<'a>),
}

impl<'a> Index<'a> {
    pub fn new(points: &'a MetricPoints) -> Result<Self> {
        if KdTree::suits(points) { Self::kd_tree(points) } else { Self::all_pairs(points) }
    }

    pub fn kd_tree(points: &'a MetricPoints) -> Result<Self> {
        Ok(Self::KdTree(KdTree::new(points)?, points))
    }

    pub fn all_pairs(points: &'a MetricPoints) -> Result<Self> {
        Ok(Self::AllPairs(Box::new(AllPairs::new(points)?), points))
    }

    pub fn given(distances: &'a Distances) -> Self {
        Self::Given(GivenDistances::new(distances))
    }

    pub fn n_points(&self) -> usize {
        match self {
            Self::KdTree(_, points) | Self::AllPairs(_, points) => points.n_points(),
            Self::Given(given) => given.n_points(),
        }
    }

    #[inline]
    pub fn row_of(&self, place: usize) -> usize {
        match self {
            Self::KdTree(tree, _) => tree.order[place] as usize,
            _ => place,
        }
    }

    /// A value for each row, from one for each place.
    pub fn by_row<T: Copy>(&self, by_place: &[T]) -> Vec<T> {
        let mut by_row = by_place.to_vec();
        by_place.iter().enumerate().for_each(|(place, &value)| by_row[self.row_of(place)] = value);
        by_row
    }

    #[inline]
    pub fn distance_of(&self, cost: f64) -> f64 {
        match self {
            Self::KdTree(_, points) | Self::AllPairs(_, points) => points.distance_of(cost),
            Self::Given(_) => cost,
        }
    }

    pub fn cost_beyond(&self, distance: f64) -> f64 {
        cost_beyond(distance, |cost| self.distance_of(cost))
    }

    /// Offers every point, itself included, to the collector of each of the ascending `queries`.
    pub fn collect<C: Collector>(
        &self,
        queries: &[u32],
        collectors: &mut [C],
        monitor: Monitor<'_>,
    ) -> Result<()> {
        let offer_own = |collectors: &mut [C]| {
            let open = queries.iter().zip(collectors).filter(|(_, it)| it.limit() > 0.0);
            open.for_each(|(&query, collector)| collector.take(query as usize, 0.0));
        };
        match self {
            Self::KdTree(tree, _) => tree.collect(Queries::own(queries), collectors, monitor),
            Self::AllPairs(all_pairs, points) => {
                offer_own(collectors);
                all_pairs.search(points, queries, collectors, monitor)
            }
            Self::Given(given) => {
                offer_own(collectors);
                given.collect(&self.places(), queries, collectors);
                Ok(())
            }
        }
    }

    pub fn places(&self) -> Vec<u32> {
        (0..self.n_points() as u32).collect()
    }

    /// Each point's cost to its k-th nearest, of which it is itself the first.
    pub fn kth_costs(&self, k: usize, monitor: Monitor<'_>) -> Result<Vec<f64>> {
        let places = self.places();
        if let Self::KdTree(tree, _) = self {
            return tree.kth_costs(Queries::own(&places), k, monitor);
        }
        let mut costs = Vec::with_capacity(places.len());
        for queries in places.chunks(MOST_HELD_COSTS.div_ceil(k)) {
            let mut heaps: Vec<KthCost> = queries.iter().map(|_| KthCost::new(k)).collect();
            self.collect(queries, &mut heaps, monitor)?;
            costs.extend(heaps.iter().map(KthCost::limit));
        }
        Ok(costs)
    }
}

impl ForeignNeighbors for Index<'_> {
    fn set_floors(&mut self, floors: &[f64]) {
        match self {
            Self::KdTree(tree, _) => tree.set_floors(floors),
            Self::AllPairs(all_pairs, _) => all_pairs.set_floors(floors),
            Self::Given(given) => given.set_floors(floors),
        }
    }

    fn search(
        &mut self,
        components: &[u32],
        queries: &[u32],
        lists: &mut [List],
        monitor: Monitor<'_>,
    ) -> Result<()> {
        match self {
            Self::KdTree(tree, _) => tree.search(components, queries, lists, monitor),
            Self::AllPairs(all_pairs, points) => {
                all_pairs.set_components(components);
                all_pairs.search(points, queries, lists, monitor)
            }
            Self::Given(given) => {
                given.collect(components, queries, lists);
                Ok(())
            }
        }
    }
}
