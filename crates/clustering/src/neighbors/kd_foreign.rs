//! The search of a k-d tree for each point's nearest neighbours in other components.

use statlearn_compute::distance::Pairing;
use statlearn_compute::simd::{Simd, Vector};
use statlearn_core::{Monitor, Result};

use super::kd_search::{Packet, Search, Task, in_tasks};
use super::kd_tree::KdTree;
use super::list::{ForeignNeighbors, LISTED, List, NOBODY, lesser};

/// The components whose shortest edges a task remembers.
const RECENT_COMPONENTS: usize = 64;

impl ForeignNeighbors for KdTree {
    fn set_floors(&mut self, floors: &[f64]) {
        self.mark_floors(floors);
    }

    fn search(
        &mut self,
        components: &[u32],
        queries: &[u32],
        lists: &mut [List],
        monitor: Monitor<'_>,
    ) -> Result<()> {
        self.mark_components(components);
        in_tasks(queries, lists, monitor, |queries, lists| {
            if self.floors.is_empty() {
                self.run(ForeignTask::<false> { components, queries, lists });
            } else {
                self.run(ForeignTask::<true> { components, queries, lists });
            }
        })
    }
}

struct ForeignTask<'a, const HAS_FLOORS: bool> {
    components: &'a [u32],
    queries: &'a [u32],
    lists: &'a mut [List],
}

impl<const HAS_FLOORS: bool> Task for ForeignTask<'_, HAS_FLOORS> {
    #[inline(always)]
    fn run<S: Simd, P: Pairing, const FEATURES: usize>(
        self,
        mut search: Search<'_, S, P, FEATURES>,
    ) {
        let Self { components, queries, lists } = self;
        let tree = search.tree;
        let lanes = Vector::<S, f64>::LANES;
        let zero = Vector::<S, f64>::zero(search.simd);
        // A component and the least cost that it has found, in the place that its number gives.
        let mut recent = [(NOBODY, f64::INFINITY); RECENT_COMPONENTS];
        for (queries, lists) in queries.chunks(lanes).zip(lists.chunks_mut(lanes)) {
            let mut own = zero;
            let mut floors = zero;
            let mut bounds = zero;
            for (lane, (&query, list)) in queries.iter().zip(&*lists).enumerate() {
                search.place(lane, tree.point(query));
                let component = components[query as usize];
                let (finder, found) = recent[component as usize % RECENT_COMPONENTS];
                own.lanes_mut()[lane] = component.into();
                bounds.lanes_mut()[lane] =
                    if finder == component { lesser(found, list.limit()) } else { list.limit() };
                if HAS_FLOORS {
                    floors.lanes_mut()[lane] = tree.floors[query as usize];
                }
            }
            let mut packet = Lists::<S, HAS_FLOORS> {
                tree,
                components,
                own,
                floors,
                costs: [bounds; LISTED],
                points: [zero.constant(NOBODY.into()); LISTED],
            };
            search.descend(&mut packet);
            for (lane, (&query, list)) in queries.iter().zip(lists).enumerate() {
                for place in 0..LISTED {
                    list.costs[place] = packet.costs[place].lanes()[lane];
                    list.points[place] = packet.points[place].lanes()[lane] as u32;
                }
                let component = components[query as usize];
                let (finder, found) = &mut recent[component as usize % RECENT_COMPONENTS];
                if *finder != component || list.costs[0] < *found {
                    *finder = component;
                    *found = list.costs[0];
                }
            }
        }
    }
}

/// For the query in each lane: its component, its floor and its list of neighbours.
struct Lists<'a, S: Simd, const HAS_FLOORS: bool> {
    tree: &'a KdTree,
    components: &'a [u32],
    own: Vector<S, f64>,
    floors: Vector<S, f64>,
    costs: [Vector<S, f64>; LISTED],
    points: [Vector<S, f64>; LISTED],
}

impl<S: Simd, const HAS_FLOORS: bool> Lists<'_, S, HAS_FLOORS> {
    #[inline(always)]
    fn infinite_if_own(&self, component: u32, sums: Vector<S, f64>) -> Vector<S, f64> {
        self.own.equals(sums.constant(component.into())).select(sums.constant(f64::INFINITY), sums)
    }
}

impl<S: Simd, const HAS_FLOORS: bool> Packet<S> for Lists<'_, S, HAS_FLOORS> {
    /// A list that is full at its query's floor wants no more.
    #[inline(always)]
    fn limits(&self) -> Vector<S, f64> {
        let last = self.costs[LISTED - 1];
        if HAS_FLOORS { self.floors.lt(last).select(last, last.constant(0.0)) } else { last }
    }

    #[inline(always)]
    fn costs(&self, point: usize, mut sums: Vector<S, f64>) -> Vector<S, f64> {
        if HAS_FLOORS {
            sums = sums.max(self.floors.max(sums.constant(self.tree.floors[point])));
        }
        self.infinite_if_own(self.components[point], sums)
    }

    /// The floors only rule nodes out. Raised to them, bounds would tie, and not show the nearer node.
    #[inline(always)]
    fn bounds(&self, node: usize, mut sums: Vector<S, f64>) -> Vector<S, f64> {
        if HAS_FLOORS {
            let is_low = sums.constant(self.tree.node_floors[node]).lt(self.costs[LISTED - 1]);
            sums = is_low.select(sums, sums.constant(f64::INFINITY));
        }
        self.infinite_if_own(self.tree.nodes[node].component, sums)
    }

    #[inline(always)]
    fn offer(&mut self, point: u32, cost: Vector<S, f64>) {
        let point = cost.constant(point.into());
        // Working from the back, each place depends only on old values, so none waits for another.
        for place in (1..LISTED).rev() {
            let ahead = cost.lt(self.costs[place - 1]);
            let here = cost.lt(self.costs[place]);
            self.points[place] =
                ahead.select(self.points[place - 1], here.select(point, self.points[place]));
            self.costs[place] = cost.max(self.costs[place - 1]).min(self.costs[place]);
        }
        self.points[0] = cost.lt(self.costs[0]).select(point, self.points[0]);
        self.costs[0] = cost.min(self.costs[0]);
    }
}
