//! Nearest neighbours in few dimensions: a k-d tree, searched by a vector of points at a time.

use std::ops::Range;

use statlearn_compute::distance::{AbsoluteDifference, MetricPoints, Pairing, SquaredDifference};
use statlearn_compute::simd::{Simd, Vector};
use statlearn_compute::{dispatch, parallel, try_huge_zeros};
use statlearn_core::{Monitor, Result};

use super::morton;
use super::morton::widen;
use super::neighbors::{NOBODY, lesser};
use super::spanning_tree::{LISTED, List};

const LEAF: usize = 32;
/// Below this depth, nodes split in the middle, which bounds the depth on any data.
const DEEPEST_CELL: usize = 96;
const QUERIES_PER_TASK: usize = 2048;

#[derive(Clone, Copy)]
struct Node {
    start: u32,
    end: u32,
    /// The first of two adjacent children; 0 for a leaf.
    child: u32,
    /// The component of all its points, or [`NOBODY`] if they differ.
    component: u32,
}

impl Node {
    #[inline(always)]
    fn points(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Points are known by their place in the tree's `order`.
pub(super) struct KdTree {
    pub order: Vec<u32>,
    coordinates: Vec<f64>,
    nodes: Vec<Node>,
    /// The lower and then the upper corner of each node.
    boxes: Vec<f64>,
    n_features: usize,
    manhattan: bool,
}

impl KdTree {
    pub fn new(points: &MetricPoints) -> Result<Self> {
        let (n, p) = points.as_mat().shape();
        let (order, nodes) = split(points);
        let mut coordinates = try_huge_zeros("a sorted copy of x", n, p)?;
        parallel::for_each_chunk(&mut coordinates, p << 14, |start, rows| {
            for (row, &point) in rows.chunks_exact_mut(p).zip(&order[start / p..]) {
                row.iter_mut().zip(points.row(point as usize)).for_each(|(to, from)| *to = *from);
            }
        });
        let mut boxes = [f64::INFINITY, f64::NEG_INFINITY]
            .map(|edge| vec![edge; p])
            .concat()
            .repeat(nodes.len());
        parallel::for_each_chunk(&mut boxes, (2 * p) << 12, |start, boxes| {
            for (corners, node) in boxes.chunks_exact_mut(2 * p).zip(&nodes[start / (2 * p)..]) {
                if node.child == 0 {
                    node.points()
                        .for_each(|i| widen(corners.split_at_mut(p), &coordinates[i * p..][..p]));
                }
            }
        });
        for (index, node) in nodes.iter().enumerate().rev().filter(|(_, node)| node.child != 0) {
            let (parents, children) = boxes.split_at_mut(2 * p * node.child as usize);
            for corner in children[..4 * p].chunks_exact(p) {
                widen(parents[2 * p * index..][..2 * p].split_at_mut(p), corner);
            }
        }
        Ok(Self {
            order,
            coordinates,
            nodes,
            boxes,
            n_features: p,
            manhattan: points.is_manhattan(),
        })
    }

    /// Fills the lists of the ascending `queries` with neighbours from other components. A list may
    /// stop short of its bound, at the distance of a neighbour that its component has already found.
    pub fn search(
        &mut self,
        components: &[u32],
        queries: &[u32],
        lists: &mut [List],
        monitor: Monitor<'_>,
    ) -> Result<()> {
        for index in (0..self.nodes.len()).rev() {
            let node = self.nodes[index];
            let first = components[node.start as usize];
            let uniform = match node.child as usize {
                _ if first != components[node.end as usize - 1] => false,
                0 => {
                    node.component != NOBODY
                        || components[node.points()].iter().all(|&c| c == first)
                }
                child => self.nodes[child..child + 2].iter().all(|child| child.component == first),
            };
            self.nodes[index].component = if uniform { first } else { NOBODY };
        }
        let length = QUERIES_PER_TASK.min(queries.len().div_ceil(16).max(128));
        let tasks = queries.chunks(length).zip(lists.chunks_mut(length)).enumerate();
        let searched = parallel::map(tasks, |(index, (queries, lists))| {
            monitor.step("neighbour search", index * length, None)?;
            macro_rules! search {
                ($pairing:expr, $features:literal) => {
                    dispatch!(|simd| self
                        .search_run::<_, _, $features>(simd, $pairing, components, queries, lists))
                };
            }
            match (self.manhattan, self.n_features) {
                (true, _) => search!(AbsoluteDifference, 0),
                (_, 2) => search!(SquaredDifference, 2),
                (_, 3) => search!(SquaredDifference, 3),
                _ => search!(SquaredDifference, 0),
            }
            Ok(())
        });
        searched.into_iter().collect()
    }

    /// `FEATURES` is the number of features where it is known when compiling, or else 0.
    #[inline(always)]
    fn search_run<S: Simd, P: Pairing, const FEATURES: usize>(
        &self,
        simd: S,
        _pairing: P,
        components: &[u32],
        queries: &[u32],
        lists: &mut [List],
    ) {
        let (lanes, zero) = (Vector::<S, f64>::LANES, Vector::<S, f64>::zero(simd));
        let p = if FEATURES == 0 { self.n_features } else { FEATURES };
        let (mut position, mut stack) = (vec![zero; p], vec![(0, zero); DEEPEST_CELL + 64]);
        // The shortest exit found so far, of a few recent components.
        let mut shortest = [(NOBODY, f64::INFINITY); 64];
        for (queries, lists) in queries.chunks(lanes).zip(lists.chunks_mut(lanes)) {
            let (mut own, mut bounds) = (zero, zero);
            for (lane, (&query, list)) in queries.iter().zip(&*lists).enumerate() {
                let component = components[query as usize];
                for (feature, &value) in
                    position.iter_mut().zip(&self.coordinates[query as usize * p..])
                {
                    feature.lanes_mut()[lane] = value;
                }
                let (recent, exit) = shortest[component as usize % 64];
                own.lanes_mut()[lane] = component.into();
                bounds.lanes_mut()[lane] =
                    if recent == component { lesser(exit, list.limit()) } else { list.limit() };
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
                let slot = &mut shortest[component as usize % 64];
                if slot.0 != component || list.costs[0] < slot.1 {
                    *slot = (component, list.costs[0]);
                }
            }
        }
    }

    #[inline(always)]
    fn descend<S: Simd, P: Pairing, const FEATURES: usize>(
        &self,
        simd: S,
        packet: &mut Packet<'_, S, FEATURES>,
        components: &[u32],
        stack: &mut [(u32, Vector<S, f64>)],
    ) {
        let (p, zero) = (packet.position().len(), Vector::<S, f64>::zero(simd));
        let mut near = [(0, zero); LEAF + 1];
        stack[0] = (0, zero);
        let mut depth = 1;
        while depth > 0 {
            depth -= 1;
            let (index, gaps) = stack[depth];
            let (node, limits) = (self.nodes[index as usize], packet.costs[LISTED - 1]);
            if !gaps.lt(limits).any() {
                continue;
            }
            if node.child == 0 {
                let mut count = 0;
                let coordinates = &self.coordinates[node.start as usize * p..];
                for (offset, &component) in components[node.points()].iter().enumerate() {
                    let (point, row) =
                        (node.start + offset as u32, &coordinates[offset * p..][..p]);
                    let mut sums = zero;
                    for (&feature, &value) in packet.position().iter().zip(row) {
                        sums = P::add(feature, Vector::splat(simd, value), sums);
                    }
                    let sums = packet.unless_own(component, sums);
                    near[count] = (point, sums);
                    count += usize::from(sums.lt(limits).any());
                }
                for &(point, sums) in &near[..count] {
                    packet.offer(point, sums);
                }
                continue;
            }
            let first = self.gaps::<S, P, FEATURES>(simd, packet, node.child as usize);
            let second = self.gaps::<S, P, FEATURES>(simd, packet, node.child as usize + 1);
            // The child that is nearer to most of the points goes on top.
            let first_is_near =
                2 * first.le(second).bits().count_ones() as usize > Vector::<S, f64>::LANES;
            let (keep_first, keep_second) = (first.lt(limits).any(), second.lt(limits).any());
            let above_second = usize::from(first_is_near & keep_second | !keep_first);
            stack[depth + above_second] = (node.child, first);
            stack[depth + 1 - above_second] = (node.child + 1, second);
            depth += usize::from(keep_first) + usize::from(keep_second);
        }
    }

    /// A lower bound on each point's sum with any point of a node that is in another component.
    #[inline(always)]
    fn gaps<S: Simd, P: Pairing, const FEATURES: usize>(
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
        packet.unless_own(self.nodes[node].component, sums)
    }
}

/// A point in each lane, with its component and its list of neighbours.
struct Packet<'a, S: Simd, const FEATURES: usize> {
    position: &'a [Vector<S, f64>],
    own: Vector<S, f64>,
    costs: [Vector<S, f64>; LISTED],
    points: [Vector<S, f64>; LISTED],
}

impl<'a, S: Simd, const FEATURES: usize> Packet<'a, S, FEATURES> {
    #[inline(always)]
    fn position(&self) -> &'a [Vector<S, f64>] {
        if FEATURES == 0 { self.position } else { &self.position[..FEATURES] }
    }

    #[inline(always)]
    fn unless_own(&self, component: u32, sums: Vector<S, f64>) -> Vector<S, f64> {
        self.own.equals(sums.constant(component.into())).select(sums.constant(f64::INFINITY), sums)
    }

    #[inline(always)]
    fn offer(&mut self, point: u32, cost: Vector<S, f64>) {
        let point = cost.constant(point.into());
        // Working from the back, each place depends only on old values, so none waits for another.
        for place in (1..LISTED).rev() {
            let (ahead, here) = (cost.lt(self.costs[place - 1]), cost.lt(self.costs[place]));
            self.points[place] =
                ahead.select(self.points[place - 1], here.select(point, self.points[place]));
            self.costs[place] = cost.max(self.costs[place - 1]).min(self.costs[place]);
        }
        self.points[0] = cost.lt(self.costs[0]).select(point, self.points[0]);
        self.costs[0] = cost.min(self.costs[0]);
    }
}

/// The order of the points, and the nodes, parents first.
fn split(points: &MetricPoints) -> (Vec<u32>, Vec<Node>) {
    let mut entries = Vec::from_iter(0..points.n_points() as u64);
    let node = |start: usize, end: usize| Node {
        start: start as u32,
        end: end as u32,
        child: 0,
        component: NOBODY,
    };
    let (mut nodes, mut pending) = (vec![node(0, entries.len())], vec![(0, 0)]);
    while let Some((index, mut depth)) = pending.pop() {
        let range = nodes[index].points();
        let run = &mut entries[range.clone()];
        if run.len() <= LEAF {
            continue;
        }
        let differing = |run: &[u64]| (run[0] ^ run[run.len() - 1]) >> 32;
        if depth < DEEPEST_CELL && differing(run) == 0 {
            morton::sort(points, run);
        }
        let half = match differing(run).checked_ilog2() {
            Some(bit) if depth < DEEPEST_CELL => {
                run.partition_point(|entry| entry >> (32 + bit) & 1 == 0)
            }
            _ => {
                depth = DEEPEST_CELL;
                run.len() / 2
            }
        };
        let child = nodes.len();
        nodes[index].child = child as u32;
        nodes.extend([node(range.start, range.start + half), node(range.start + half, range.end)]);
        pending.extend([(child + 1, depth + 1), (child, depth + 1)]);
    }
    (entries.into_iter().map(|entry| entry as u32).collect(), nodes)
}
