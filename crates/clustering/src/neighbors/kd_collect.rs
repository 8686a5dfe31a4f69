//! The searches of a k-d tree among all its points: for any [`Collector`], and for the k-th cost.

use statlearn_compute::distance::{MetricPoints, Pairing};
use statlearn_compute::simd::{Simd, Vector, set_bits};
use statlearn_core::{Monitor, Result};

use super::collector::{Collector, KthCost};
use super::kd_search::{Packet, Search, Task, in_tasks};
use super::kd_tree::KdTree;
use super::morton;

/// Beyond this k, shifting a sorted list in every lane costs more than a heap for each query.
const MOST_SORTED_COSTS: usize = 256;

/// The points that search: the tree's own, by their places, or others in its units.
#[derive(Clone, Copy)]
pub(crate) struct Queries<'a> {
    others: Option<&'a MetricPoints>,
    numbers: &'a [u32],
}

impl<'a> Queries<'a> {
    pub fn own(places: &'a [u32]) -> Self {
        Self { others: None, numbers: places }
    }

    /// They search fastest in [this order](Self::order_of).
    pub fn others(points: &'a MetricPoints, numbers: &'a [u32]) -> Self {
        Self { others: Some(points), numbers }
    }

    /// An order in which each point is near the one before.
    pub fn order_of(points: &MetricPoints) -> Vec<u32> {
        let mut entries: Vec<u64> = (0..points.n_points() as u64).collect();
        if entries.len() > 1 {
            morton::sort(points, &mut entries);
        }
        entries.into_iter().map(|entry| entry as u32).collect()
    }

    #[inline(always)]
    fn point(&self, tree: &'a KdTree, number: u32) -> &'a [f64] {
        match self.others {
            Some(points) => points.row(number as usize),
            None => tree.point(number),
        }
    }
}

impl KdTree {
    /// Offers the tree's points to the collector of each query.
    pub fn collect(
        &self,
        queries: Queries<'_>,
        collectors: &mut [impl Collector],
        monitor: Monitor<'_>,
    ) -> Result<()> {
        in_tasks(queries.numbers, collectors, monitor, |numbers, collectors| {
            let queries = Queries { numbers, ..queries };
            self.run(CollectTask::new(queries, collectors));
        })
    }

    /// Each query's cost to its k-th nearest point of the tree.
    pub fn kth_costs(
        &self,
        queries: Queries<'_>,
        k: usize,
        monitor: Monitor<'_>,
    ) -> Result<Vec<f64>> {
        let mut costs = vec![0.0; queries.numbers.len()];
        in_tasks(queries.numbers, &mut costs, monitor, |numbers, costs| {
            if k <= MOST_SORTED_COSTS {
                return self.run(KthTask { queries: Queries { numbers, ..queries }, k, costs });
            }
            // A few heaps at a time, as each is large.
            const HEAPS: usize = 8;
            for (numbers, costs) in numbers.chunks(HEAPS).zip(costs.chunks_mut(HEAPS)) {
                let mut heaps: Vec<KthCost> = numbers.iter().map(|_| KthCost::new(k)).collect();
                self.run(CollectTask::new(Queries { numbers, ..queries }, &mut heaps));
                costs.iter_mut().zip(heaps).for_each(|(cost, heap)| *cost = heap.limit());
            }
        })?;
        Ok(costs)
    }
}

/// Its collectors are behind pointers, so that the search is compiled once for all of them.
struct CollectTask<'a> {
    queries: Queries<'a>,
    collectors: Vec<&'a mut dyn Collector>,
}

impl<'a> CollectTask<'a> {
    fn new(queries: Queries<'a>, collectors: &'a mut [impl Collector]) -> Self {
        Self { queries, collectors: collectors.iter_mut().map(|it| it as _).collect() }
    }
}

impl Task for CollectTask<'_> {
    #[inline(always)]
    fn run<S: Simd, P: Pairing, const FEATURES: usize>(
        mut self,
        mut search: Search<'_, S, P, FEATURES>,
    ) {
        let lanes = Vector::<S, f64>::LANES;
        let packets = self.queries.numbers.chunks(lanes).zip(self.collectors.chunks_mut(lanes));
        for (numbers, collectors) in packets {
            let mut limits = Vector::zero(search.simd);
            for (lane, &number) in numbers.iter().enumerate() {
                search.place(lane, self.queries.point(search.tree, number));
                limits.lanes_mut()[lane] = collectors[lane].limit();
            }
            search.descend(&mut Collectors { collectors, limits });
        }
    }
}

struct Collectors<'a, 'b, S: Simd> {
    collectors: &'a mut [&'b mut dyn Collector],
    limits: Vector<S, f64>,
}

impl<S: Simd> Packet<S> for Collectors<'_, '_, S> {
    #[inline(always)]
    fn limits(&self) -> Vector<S, f64> {
        self.limits
    }

    #[inline(always)]
    fn offer(&mut self, point: u32, costs: Vector<S, f64>) {
        for lane in set_bits(costs.lt(self.limits).bits().into()) {
            self.collectors[lane].take(point as usize, costs.lanes()[lane]);
            self.limits.lanes_mut()[lane] = self.collectors[lane].limit();
        }
    }
}

struct KthTask<'a> {
    queries: Queries<'a>,
    k: usize,
    costs: &'a mut [f64],
}

impl Task for KthTask<'_> {
    #[inline(always)]
    fn run<S: Simd, P: Pairing, const FEATURES: usize>(
        self,
        mut search: Search<'_, S, P, FEATURES>,
    ) {
        let lanes = Vector::<S, f64>::LANES;
        let mut least = vec![Vector::zero(search.simd); self.k];
        for (numbers, costs) in self.queries.numbers.chunks(lanes).zip(self.costs.chunks_mut(lanes))
        {
            let mut limits = Vector::zero(search.simd);
            for (lane, &number) in numbers.iter().enumerate() {
                search.place(lane, self.queries.point(search.tree, number));
                limits.lanes_mut()[lane] = f64::INFINITY;
            }
            least.fill(limits);
            search.descend(&mut LeastCosts(&mut least));
            least[0].store_partial(costs);
        }
    }
}

/// The k least costs in each lane, the greatest first.
struct LeastCosts<'a, S: Simd>(&'a mut [Vector<S, f64>]);

impl<S: Simd> Packet<S> for LeastCosts<'_, S> {
    #[inline(always)]
    fn limits(&self) -> Vector<S, f64> {
        self.0[0]
    }

    #[inline(always)]
    fn offer(&mut self, _: u32, costs: Vector<S, f64>) {
        let last = self.0.len() - 1;
        for place in 0..last {
            self.0[place] = costs.max(self.0[place + 1]).min(self.0[place]);
        }
        self.0[last] = costs.min(self.0[last]);
    }
}
