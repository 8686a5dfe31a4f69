//! A k-d tree, for nearest neighbours in few dimensions.

use std::ops::Range;

use statlearn_compute::distance::MetricPoints;
use statlearn_compute::{parallel, try_huge_zeros};
use statlearn_core::Result;

use super::list::{NOBODY, lesser};
use super::morton::{self, KEY_BITS, widen};

/// A tree prunes well only with this many points for each of the 2ᵖ orthants.
const FEWEST_POINTS_PER_ORTHANT: usize = 32;
/// The most points in a leaf.
pub(super) const LEAF: usize = 32;
/// Below this depth, nodes split their points in half, whatever their places.
const DEEPEST_CELL: usize = 96;
/// Halving can add no more levels than a count has bits.
pub(super) const GREATEST_DEPTH: usize = DEEPEST_CELL + usize::BITS as usize;
/// The points that one task copies, and the nodes that one task bounds.
const TASK_POINTS: usize = 1 << 14;
const TASK_NODES: usize = 1 << 12;

#[derive(Clone, Copy)]
pub(super) struct Node {
    pub start: u32,
    end: u32,
    /// The first of two adjacent children; 0 for a leaf.
    pub child: u32,
    /// The component of all its points, or [`NOBODY`] if they differ.
    pub component: u32,
}

impl Node {
    fn leaf(points: Range<usize>) -> Self {
        Self { start: points.start as u32, end: points.end as u32, child: 0, component: NOBODY }
    }

    #[inline(always)]
    pub fn is_leaf(&self) -> bool {
        self.child == 0
    }

    #[inline(always)]
    pub fn points(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// Points are known by their places in the tree's `order`.
pub(crate) struct KdTree {
    pub order: Vec<u32>,
    /// One point after another, in that order.
    pub(super) coordinates: Vec<f64>,
    /// Parents come before their children.
    pub(super) nodes: Vec<Node>,
    /// The lower and then the upper corner of each node.
    pub(super) boxes: Vec<f64>,
    pub(super) n_features: usize,
    pub(super) is_manhattan: bool,
    /// Each point's floor, and the least of each node. Both are empty until they are set.
    pub(super) floors: Vec<f64>,
    pub(super) node_floors: Vec<f64>,
}

impl KdTree {
    /// Whether a tree would rule out most pairs of these points.
    pub fn suits(points: &MetricPoints) -> bool {
        let n_features = points.n_features().try_into().unwrap_or(u32::MAX);
        points.n_points().unbounded_shr(n_features) >= FEWEST_POINTS_PER_ORTHANT
    }

    pub fn new(points: &MetricPoints) -> Result<Self> {
        let (n, p) = points.as_mat().shape();
        let (order, nodes) = split(points);
        let mut coordinates = try_huge_zeros("a sorted copy of x", n, p)?;
        parallel::for_each_chunk(&mut coordinates, TASK_POINTS * p, |start, rows| {
            for (row, &point) in rows.chunks_exact_mut(p).zip(&order[start / p..]) {
                row.iter_mut().zip(points.row(point as usize)).for_each(|(to, from)| *to = *from);
            }
        });
        let boxes = bounding_boxes(&nodes, &coordinates, p);
        let is_manhattan = points.is_manhattan();
        Ok(Self {
            order,
            coordinates,
            nodes,
            boxes,
            n_features: p,
            is_manhattan,
            floors: Vec::new(),
            node_floors: Vec::new(),
        })
    }

    #[inline(always)]
    pub(super) fn point(&self, place: u32) -> &[f64] {
        &self.coordinates[place as usize * self.n_features..][..self.n_features]
    }

    pub(super) fn mark_floors(&mut self, floors: &[f64]) {
        self.floors = floors.to_vec();
        self.node_floors = vec![0.0; self.nodes.len()];
        for (index, node) in self.nodes.iter().enumerate().rev() {
            let parts = if node.is_leaf() {
                &floors[node.points()]
            } else {
                &self.node_floors[node.child as usize..][..2]
            };
            self.node_floors[index] = parts.iter().copied().fold(f64::INFINITY, lesser);
        }
    }

    /// Marks the nodes whose points are all of one component. Components only grow from call to call.
    pub(super) fn mark_components(&mut self, components: &[u32]) {
        for index in (0..self.nodes.len()).rev() {
            let node = self.nodes[index];
            let of_points = &components[node.points()];
            let first = of_points[0];
            let is_uniform = if first != of_points[of_points.len() - 1] {
                false
            } else if node.is_leaf() {
                node.component != NOBODY || of_points.iter().all(|&component| component == first)
            } else {
                let children = &self.nodes[node.child as usize..][..2];
                children.iter().all(|child| child.component == first)
            };
            self.nodes[index].component = if is_uniform { first } else { NOBODY };
        }
    }
}

/// The order of the points, and the nodes. Each node splits at the first bit in which the Morton keys of
/// its points differ.
fn split(points: &MetricPoints) -> (Vec<u32>, Vec<Node>) {
    let mut entries: Vec<u64> = (0..points.n_points() as u64).collect();
    let mut nodes = vec![Node::leaf(0..entries.len())];
    let mut pending = vec![(0, 0)];
    while let Some((index, mut depth)) = pending.pop() {
        let range = nodes[index].points();
        let run = &mut entries[range.clone()];
        if run.len() <= LEAF {
            continue;
        }
        let differing_bits = |run: &[u64]| (run[0] ^ run[run.len() - 1]) >> KEY_BITS;
        if depth < DEEPEST_CELL && differing_bits(run) == 0 {
            // The keys are used up, so this cell gets finer ones of its own.
            morton::sort(points, run);
        }
        let n_first = match differing_bits(run).checked_ilog2() {
            Some(bit) if depth < DEEPEST_CELL => {
                run.partition_point(|entry| (entry >> (KEY_BITS + bit)) & 1 == 0)
            }
            _ => {
                depth = DEEPEST_CELL;
                run.len() / 2
            }
        };
        let middle = range.start + n_first;
        let child = nodes.len();
        nodes[index].child = child as u32;
        nodes.extend([Node::leaf(range.start..middle), Node::leaf(middle..range.end)]);
        pending.extend([(child + 1, depth + 1), (child, depth + 1)]);
    }
    (entries.into_iter().map(|entry| entry as u32).collect(), nodes)
}

fn bounding_boxes(nodes: &[Node], coordinates: &[f64], p: usize) -> Vec<f64> {
    let size = 2 * p;
    let empty_box = [vec![f64::INFINITY; p], vec![f64::NEG_INFINITY; p]].concat();
    let mut boxes = empty_box.repeat(nodes.len());
    parallel::for_each_chunk(&mut boxes, TASK_NODES * size, |start, boxes| {
        for (corners, node) in boxes.chunks_exact_mut(size).zip(&nodes[start / size..]) {
            if node.is_leaf() {
                node.points().for_each(|point| widen(corners, &coordinates[point * p..][..p]));
            }
        }
    });
    for (index, node) in nodes.iter().enumerate().rev().filter(|(_, node)| !node.is_leaf()) {
        let (parents, children) = boxes.split_at_mut(size * node.child as usize);
        for corner in children[..2 * size].chunks_exact(p) {
            widen(&mut parents[size * index..][..size], corner);
        }
    }
    boxes
}
