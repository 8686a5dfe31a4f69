//! Neighbours from given distances, which are read in order and not copied.

use statlearn_compute::greater;
use statlearn_compute::parallel;
use statlearn_linalg_utils::Distances;

use super::collector::Collector;

/// With fewer than one query for this many points, reading down their columns beats reading the whole
/// matrix.
const POINTS_PER_QUERY: usize = 12;
const QUERIES_PER_TASK: usize = 16;
/// The distances that are checked together, without a branch, for whether any enters a list.
const RUN: usize = 32;

pub(crate) struct GivenDistances<'a> {
    distances: &'a Distances,
    floors: Vec<f64>,
}

impl<'a> GivenDistances<'a> {
    pub fn new(distances: &'a Distances) -> Self {
        Self { distances, floors: vec![0.0; distances.n_points()] }
    }

    pub fn n_points(&self) -> usize {
        self.distances.n_points()
    }

    pub fn set_floors(&mut self, floors: &[f64]) {
        self.floors.copy_from_slice(floors);
    }

    /// Offers the points of other components to the list of each query.
    pub fn collect(&self, components: &[u32], queries: &[u32], lists: &mut [impl Collector]) {
        if queries.len() * POINTS_PER_QUERY < self.n_points() {
            self.search_each(components, queries, lists);
        } else {
            self.search_all(components, queries, lists);
        }
    }

    #[inline]
    fn cost(&self, a: usize, b: usize, distance: f64) -> f64 {
        greater(distance, greater(self.floors[a], self.floors[b]))
    }

    fn search_each(&self, components: &[u32], queries: &[u32], lists: &mut [impl Collector]) {
        parallel::for_each_chunk(lists, QUERIES_PER_TASK, |start, lists| {
            for (list, &query) in lists.iter_mut().zip(&queries[start..]) {
                let query = query as usize;
                for other in (0..components.len()).filter(|&it| components[it] != components[query])
                {
                    let distance = self.distances.get(query, other).unwrap_or_default();
                    let cost = self.cost(query, other, distance);
                    if cost < list.limit() {
                        list.take(other, cost);
                    }
                }
            }
        });
    }

    /// Reads each distance once, for the lists of both its points.
    fn search_all(&self, components: &[u32], queries: &[u32], lists: &mut [impl Collector]) {
        let n = components.len();
        // No distance is under the limit of a point that is not a query.
        let mut limits = vec![0.0; n];
        let mut list_of = vec![0; n];
        for (index, &query) in queries.iter().enumerate() {
            limits[query as usize] = lists[index].limit();
            list_of[query as usize] = index;
        }
        for a in 0..n {
            let own = components[a];
            for (first, costs) in (a + 1..).step_by(RUN).zip(self.distances.after(a).chunks(RUN)) {
                let own_limit = limits[a];
                let others = costs.iter().zip(&limits[first..]).zip(&components[first..]);
                let any_enters = others.fold(false, |any, ((&cost, &limit), &component)| {
                    any | (((cost < limit) | (cost < own_limit)) & (component != own))
                });
                if !any_enters {
                    continue;
                }
                for (b, &distance) in (first..).zip(costs) {
                    let cost = self.cost(a, b, distance);
                    for (point, other) in [(a, b), (b, a)] {
                        if cost < limits[point] && components[b] != own {
                            let list = &mut lists[list_of[point]];
                            list.take(other, cost);
                            let is_open = list.limit() > self.floors[point];
                            limits[point] = if is_open { list.limit() } else { 0.0 };
                        }
                    }
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use statlearn_core::Metric;

    use super::*;
    use crate::neighbors::List;
    use crate::testing::uniform;

    #[test]
    fn both_orders_of_reading_give_the_same_lists() {
        let distances = Distances::new(&uniform(1, 90, 2), Metric::Euclidean).unwrap();
        let components: Vec<u32> = (0..90).map(|point| point % 7).collect();
        let mut each = [List::UNBOUNDED, List::below(0.1), List::UNBOUNDED];
        let mut all = each;
        GivenDistances::new(&distances).search_each(&components, &[0, 41, 89], &mut each);
        GivenDistances::new(&distances).search_all(&components, &[0, 41, 89], &mut all);
        assert_eq!(
            each.map(|list| (list.points, list.costs)),
            all.map(|list| (list.points, list.costs))
        );
    }
}
