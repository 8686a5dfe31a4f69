//! The search of a k-d tree, by a vector of queries at a time.

use statlearn_compute::distance::{AbsoluteDifference, Pairing, SquaredDifference};
use statlearn_compute::simd::{Simd, Vector};
use statlearn_compute::{dispatch, parallel};
use statlearn_core::{Monitor, Result};

use super::kd_tree::{GREATEST_DEPTH, KdTree, LEAF, Node};
use super::list::{ForeignNeighbors, LISTED, List, NOBODY, lesser};

/// The queries make this many tasks, if their lengths are then in this range.
const TASKS: usize = 16;
const FEWEST_TASK_QUERIES: usize = 128;
const MOST_TASK_QUERIES: usize = 2048;
/// The components whose shortest edges a task remembers.
const RECENT_COMPONENTS: usize = 64;
/// In place of the number of features, where that is not known when compiling.
const ANY: usize = 0;

impl ForeignNeighbors for KdTree {
    fn search(
        &mut self,
        components: &[u32],
        queries: &[u32],
        lists: &mut [List],
        monitor: Monitor<'_>,
    ) -> Result<()> {
        self.mark_components(components);
        let length = queries.len().div_ceil(TASKS).clamp(FEWEST_TASK_QUERIES, MOST_TASK_QUERIES);
        let tasks = queries.chunks(length).zip(lists.chunks_mut(length));
        let outcomes = parallel::map(tasks.enumerate(), |(index, (queries, lists))| {
            monitor.step("neighbour search", index * length, None)?;
            // In the plane and in space, a query's coordinates stay in registers.
            let search = match (self.is_manhattan, self.n_features) {
                (true, _) => Self::search_task::<AbsoluteDifference, ANY>,
                (false, 2) => Self::search_task::<SquaredDifference, 2>,
                (false, 3) => Self::search_task::<SquaredDifference, 3>,
                (false, _) => Self::search_task::<SquaredDifference, ANY>,
            };
            search(self, components, queries, lists);
            Ok(())
        });
        outcomes.into_iter().collect()
    }
}

impl KdTree {
    fn search_task<P: Pairing, const FEATURES: usize>(
        &self,
        components: &[u32],
        queries: &[u32],
        lists: &mut [List],
    ) {
        dispatch!(|simd| self.search_packets::<_, P, FEATURES>(simd, components, queries, lists));
    }

    #[inline(always)]
    fn search_packets<S: Simd, P: Pairing, const FEATURES: usize>(
        &self,
        simd: S,
        components: &[u32],
        queries: &[u32],
        lists: &mut [List],
    ) {
        let lanes = Vector::<S, f64>::LANES;
        let zero = Vector::<S, f64>::zero(simd);
        let p = if FEATURES == ANY { self.n_features } else { FEATURES };
        let mut position = vec![zero; p];
        let mut stack = vec![(0, zero); GREATEST_DEPTH];
        // A component and the least cost that it has found, in the place that its number gives.
        let mut recent = [(NOBODY, f64::INFINITY); RECENT_COMPONENTS];
        for (queries, lists) in queries.chunks(lanes).zip(lists.chunks_mut(lanes)) {
            let mut own = zero;
            let mut bounds = zero;
            for (lane, (&query, list)) in queries.iter().zip(&*lists).enumerate() {
                let coordinates = &self.coordinates[query as usize * p..];
                for (feature, &value) in position.iter_mut().zip(coordinates) {
                    feature.lanes_mut()[lane] = value;
                }
                let component = components[query as usize];
                let (finder, found) = recent[component as usize % RECENT_COMPONENTS];
                own.lanes_mut()[lane] = component.into();
                bounds.lanes_mut()[lane] =
                    if finder == component { lesser(found, list.limit()) } else { list.limit() };
            }
            let mut packet = Packet {
                position: &position[..p],
                own,
                costs: [bounds; LISTED],
                points: [zero.constant(NOBODY.into()); LISTED],
            };
            self.descend::<S, P, FEATURES>(simd, &mut packet, components, &mut stack);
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

    /// Visits, depth first, each node that could hold a neighbour of some query. The `stack` holds nodes
    /// with their [lower bounds](Self::lower_bounds).
    #[inline(always)]
    fn descend<S: Simd, P: Pairing, const FEATURES: usize>(
        &self,
        simd: S,
        packet: &mut Packet<'_, S, FEATURES>,
        components: &[u32],
        stack: &mut [(u32, Vector<S, f64>)],
    ) {
        let zero = Vector::<S, f64>::zero(simd);
        let mut near = [(0, zero); LEAF + 1];
        stack[0] = (0, zero);
        let mut depth = 1;
        while depth > 0 {
            depth -= 1;
            let (index, bounds) = stack[depth];
            let node = self.nodes[index as usize];
            let limits = packet.limits();
            if !bounds.lt(limits).any() {
                continue;
            }
            if node.is_leaf() {
                self.search_leaf::<S, P, FEATURES>(simd, packet, node, components, &mut near);
                continue;
            }
            let first = self.lower_bounds::<S, P, FEATURES>(simd, packet, node.child as usize);
            let second = self.lower_bounds::<S, P, FEATURES>(simd, packet, node.child as usize + 1);
            let visits_first = first.lt(limits).any();
            let visits_second = second.lt(limits).any();
            // Both are written, without a branch: the one that is nearer to most queries on top, and
            // one that needs no visit above the top.
            let n_nearer_to_first = first.le(second).bits().count_ones() as usize;
            let first_is_nearer = 2 * n_nearer_to_first > Vector::<S, f64>::LANES;
            let first_is_above = usize::from((first_is_nearer & visits_second) | !visits_first);
            stack[depth + first_is_above] = (node.child, first);
            stack[depth + 1 - first_is_above] = (node.child + 1, second);
            depth += usize::from(visits_first) + usize::from(visits_second);
        }
    }

    /// The points that enter some list are gathered in `near` first, without a branch.
    #[inline(always)]
    fn search_leaf<S: Simd, P: Pairing, const FEATURES: usize>(
        &self,
        simd: S,
        packet: &mut Packet<'_, S, FEATURES>,
        leaf: Node,
        components: &[u32],
        near: &mut [(u32, Vector<S, f64>); LEAF + 1],
    ) {
        let p = packet.position().len();
        let limits = packet.limits();
        let coordinates = &self.coordinates[leaf.start as usize * p..];
        let mut count = 0;
        for (offset, &component) in components[leaf.points()].iter().enumerate() {
            let mut costs = Vector::zero(simd);
            for (&feature, &value) in packet.position().iter().zip(&coordinates[offset * p..][..p])
            {
                costs = P::add(feature, Vector::splat(simd, value), costs);
            }
            let costs = packet.infinite_if_own(component, costs);
            near[count] = (leaf.start + offset as u32, costs);
            count += usize::from(costs.lt(limits).any());
        }
        for &(point, costs) in &near[..count] {
            packet.offer(point, costs);
        }
    }

    /// A lower bound on each query's cost to any point of a node that is in another component.
    #[inline(always)]
    fn lower_bounds<S: Simd, P: Pairing, const FEATURES: usize>(
        &self,
        simd: S,
        packet: &Packet<'_, S, FEATURES>,
        node: usize,
    ) -> Vector<S, f64> {
        let p = packet.position().len();
        let (lows, highs) = self.boxes[2 * p * node..][..2 * p].split_at(p);
        let mut sums = Vector::zero(simd);
        for ((&feature, &low), &high) in packet.position().iter().zip(lows).zip(highs) {
            let nearest = feature.max(Vector::splat(simd, low)).min(Vector::splat(simd, high));
            sums = P::add(feature, nearest, sums);
        }
        packet.infinite_if_own(self.nodes[node].component, sums)
    }
}

/// A query in each lane, with its component and its list of neighbours.
struct Packet<'a, S: Simd, const FEATURES: usize> {
    position: &'a [Vector<S, f64>],
    own: Vector<S, f64>,
    costs: [Vector<S, f64>; LISTED],
    points: [Vector<S, f64>; LISTED],
}

impl<'a, S: Simd, const FEATURES: usize> Packet<'a, S, FEATURES> {
    #[inline(always)]
    fn position(&self) -> &'a [Vector<S, f64>] {
        if FEATURES == ANY { self.position } else { &self.position[..FEATURES] }
    }

    #[inline(always)]
    fn limits(&self) -> Vector<S, f64> {
        self.costs[LISTED - 1]
    }

    #[inline(always)]
    fn infinite_if_own(&self, component: u32, sums: Vector<S, f64>) -> Vector<S, f64> {
        self.own.equals(sums.constant(component.into())).select(sums.constant(f64::INFINITY), sums)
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
