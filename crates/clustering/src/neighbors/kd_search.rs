//! The search of a k-d tree, by a vector of queries at a time.

use std::marker::PhantomData;

use statlearn_compute::distance::{AbsoluteDifference, Pairing, SquaredDifference};
use statlearn_compute::simd::{Simd, Vector};
use statlearn_compute::{dispatch, parallel};
use statlearn_core::{Monitor, Result};

use super::kd_tree::{GREATEST_DEPTH, KdTree, LEAF, Node};

/// The queries make this many tasks, if their lengths are then in this range.
const TASKS: usize = 16;
const FEWEST_TASK_QUERIES: usize = 128;
const MOST_TASK_QUERIES: usize = 2048;
/// In place of the number of features, where that is not known when compiling.
const ANY: usize = 0;

/// What is known of a query in each lane. Lanes without a query have the limit 0.
pub(super) trait Packet<S: Simd> {
    /// Only points of lower cost are wanted.
    fn limits(&self) -> Vector<S, f64>;

    /// The costs of a point that has these sums with the queries. They are no less than the sums.
    #[inline(always)]
    fn costs(&self, _point: usize, sums: Vector<S, f64>) -> Vector<S, f64> {
        sums
    }

    /// The least sums with a node's box, or infinity where none of its points can be wanted.
    #[inline(always)]
    fn bounds(&self, _node: usize, sums: Vector<S, f64>) -> Vector<S, f64> {
        sums
    }

    /// Takes a point, in the lanes where its cost is below the limit.
    fn offer(&mut self, point: u32, costs: Vector<S, f64>);
}

/// Some queries, which search one packet after another.
pub(super) trait Task {
    fn run<S: Simd, P: Pairing, const FEATURES: usize>(self, search: Search<'_, S, P, FEATURES>);
}

/// Shares out the queries with their results, and reports each task.
pub(super) fn in_tasks<R: Send>(
    queries: &[u32],
    results: &mut [R],
    monitor: Monitor<'_>,
    task: impl Fn(&[u32], &mut [R]) + Sync,
) -> Result<()> {
    let length = queries.len().div_ceil(TASKS).clamp(FEWEST_TASK_QUERIES, MOST_TASK_QUERIES);
    let tasks = queries.chunks(length).zip(results.chunks_mut(length));
    let outcomes = parallel::map(tasks.enumerate(), |(index, (queries, results))| {
        monitor.step("neighbour search", index * length, None)?;
        task(queries, results);
        Ok(())
    });
    outcomes.into_iter().collect()
}

impl KdTree {
    pub(super) fn run(&self, task: impl Task) {
        // In the plane and in space, a query's coordinates stay in registers.
        match (self.is_manhattan, self.n_features) {
            (true, _) => self.run_as::<AbsoluteDifference, ANY>(task),
            (false, 2) => self.run_as::<SquaredDifference, 2>(task),
            (false, 3) => self.run_as::<SquaredDifference, 3>(task),
            (false, _) => self.run_as::<SquaredDifference, ANY>(task),
        }
    }

    fn run_as<P: Pairing, const FEATURES: usize>(&self, task: impl Task) {
        dispatch!(|simd| task.run(Search::<_, P, FEATURES>::new(simd, self)));
    }
}

pub(super) struct Search<'a, S: Simd, P, const FEATURES: usize> {
    pub simd: S,
    pub tree: &'a KdTree,
    /// A query in each lane.
    position: Vec<Vector<S, f64>>,
    /// Nodes with their [lower bounds](Self::lower_bounds).
    stack: Vec<(u32, Vector<S, f64>)>,
    pairing: PhantomData<P>,
}

impl<'a, S: Simd, P: Pairing, const FEATURES: usize> Search<'a, S, P, FEATURES> {
    #[inline(always)]
    fn new(simd: S, tree: &'a KdTree) -> Self {
        let zero = Vector::zero(simd);
        let position = vec![zero; tree.n_features];
        Self { simd, tree, position, stack: vec![(0, zero); GREATEST_DEPTH], pairing: PhantomData }
    }

    #[inline(always)]
    fn n_features(&self) -> usize {
        if FEATURES == ANY { self.tree.n_features } else { FEATURES }
    }

    /// Puts a query in a lane.
    #[inline(always)]
    pub fn place(&mut self, lane: usize, query: &[f64]) {
        let query = &query[..self.n_features()];
        for (feature, &value) in self.position.iter_mut().zip(query) {
            feature.lanes_mut()[lane] = value;
        }
    }

    /// Visits, depth first, each node that could hold a point that some query wants.
    #[inline(always)]
    pub fn descend(&mut self, packet: &mut impl Packet<S>) {
        let position = &self.position[..self.n_features()];
        let stack = &mut self.stack[..];
        let tree = self.tree;
        let zero = Vector::<S, f64>::zero(self.simd);
        let mut near = [(0, zero); LEAF + 1];
        stack[0] = (0, zero);
        let mut depth = 1;
        while depth > 0 {
            depth -= 1;
            let (index, bounds) = stack[depth];
            let node = tree.nodes[index as usize];
            let limits = packet.limits();
            if !bounds.lt(limits).any() {
                continue;
            }
            if node.is_leaf() {
                Self::search_leaf(tree, position, packet, node, &mut near);
                continue;
            }
            let first = Self::lower_bounds(tree, position, packet, node.child as usize);
            let second = Self::lower_bounds(tree, position, packet, node.child as usize + 1);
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

    /// The points that some query wants are gathered in `near` first, without a branch.
    #[inline(always)]
    fn search_leaf(
        tree: &KdTree,
        position: &[Vector<S, f64>],
        packet: &mut impl Packet<S>,
        leaf: Node,
        near: &mut [(u32, Vector<S, f64>); LEAF + 1],
    ) {
        let p = position.len();
        let limits = packet.limits();
        let mut count = 0;
        for point in leaf.points() {
            let mut sums = limits.constant(0.0);
            for (&feature, &value) in position.iter().zip(&tree.coordinates[point * p..][..p]) {
                sums = P::add(feature, sums.constant(value), sums);
            }
            let costs = packet.costs(point, sums);
            near[count] = (point as u32, costs);
            count += usize::from(costs.lt(limits).any());
        }
        for &(point, costs) in &near[..count] {
            packet.offer(point, costs);
        }
    }

    /// A lower bound on each query's cost to any point of a node.
    #[inline(always)]
    fn lower_bounds(
        tree: &KdTree,
        position: &[Vector<S, f64>],
        packet: &impl Packet<S>,
        node: usize,
    ) -> Vector<S, f64> {
        let p = position.len();
        let (lows, highs) = tree.boxes[2 * p * node..][..2 * p].split_at(p);
        let mut sums = position[0].constant(0.0);
        for ((&feature, &low), &high) in position.iter().zip(lows).zip(highs) {
            let nearest = feature.max(sums.constant(low)).min(sums.constant(high));
            sums = P::add(feature, nearest, sums);
        }
        packet.bounds(node, sums)
    }
}
