//! The choice of route to a hierarchy, and the steps of each.

use std::collections::HashMap;
use std::ops::Range;

use statlearn_compute::distance::{MetricPoints, largest_magnitude, safe_unit};
use statlearn_compute::{parallel, try_huge_zeros};
use statlearn_core::{Monitor, Result, try_zeros};
use statlearn_linalg_utils::Distances;

use super::centroids::Centroids;
use super::condensed::CondensedMatrix;
use super::groups::Groups;
use super::rounds;
use crate::hierarchy::link::{Forest, Link};
use crate::hierarchy::linkage::Linkage;
use crate::hierarchy::{boruvka, prim, stored_matrix};
use crate::neighbors::{Index, KdTree};

/// With more points, the square matrix outgrows the cache.
const MOST_POINTS_FOR_STORED_MATRIX: usize = 700;
/// With more, Prim's reading down the columns costs more than Borůvka's rounds along the rows.
const MOST_POINTS_FOR_PRIM: usize = 2000;
/// With fewer points, the whole matrix costs less than the lists of neighbours that would shrink it.
const FEWEST_POINTS_FOR_EARLY_MERGES: usize = 3000;
/// A hierarchy takes at least this many multiply-adds for each pair of points.
const WORK_PER_PAIR: usize = 8;
/// The distances that one task reads or copies.
const TASK_DISTANCES: usize = 1 << 18;

#[derive(Debug, Clone, Copy)]
pub(crate) enum PointsRoute {
    /// All distances first, and then a [`DistancesRoute`].
    Distances,
    /// Single linkage by Borůvka's rounds, with neighbours from a k-d tree.
    KdTree,
    /// The same, with neighbours from screening all pairs.
    AllPairs,
    /// Rounds of merges on the clusters' centers, in linear memory.
    Centroids,
    /// Rounds of merges on the condensed matrix.
    Condensed,
    /// The same, once small clusters have merged without it.
    EarlyMerges,
}

impl PointsRoute {
    pub fn choose(linkage: Linkage, points: &MetricPoints) -> Self {
        let n = points.n_points();
        if n <= MOST_POINTS_FOR_STORED_MATRIX {
            Self::Distances
        } else if linkage == Linkage::Single {
            if KdTree::suits(points) { Self::KdTree } else { Self::AllPairs }
        } else if linkage.has_centers() {
            Self::Centroids
        } else if n < FEWEST_POINTS_FOR_EARLY_MERGES {
            Self::Condensed
        } else {
            Self::EarlyMerges
        }
    }

    /// The merges in order.
    pub fn link(
        self,
        linkage: Linkage,
        mut points: MetricPoints,
        monitor: Monitor<'_>,
    ) -> Result<Vec<Link>> {
        let n = points.n_points();
        parallel::enter(n.saturating_mul(n).saturating_mul(WORK_PER_PAIR), || {
            // These three routes find heights as the points' sums, of which distances are a function.
            let mut links = match self {
                Self::KdTree => link_by_kd_tree(&points, monitor)?,
                Self::AllPairs => {
                    boruvka::spanning_tree(n, &mut Index::all_pairs(&points)?, monitor)?
                }
                Self::Centroids => {
                    let (forest, sizes) = merge_copies(linkage, &mut points);
                    let centroids = &mut Centroids::new(linkage, &mut points, sizes);
                    rounds::agglomerate(centroids, forest, monitor)?
                }
                Self::Condensed | Self::EarlyMerges => {
                    return self.link_by_matrix(linkage, points, monitor);
                }
                Self::Distances => {
                    let distances = Distances::between(&points, monitor)?;
                    return DistancesRoute::choose(linkage, &distances).link(linkage, &distances);
                }
            };
            links.iter_mut().for_each(|link| link.height = points.distance_of(link.height));
            Ok(links)
        })
    }

    fn link_by_matrix(
        self,
        linkage: Linkage,
        mut points: MetricPoints,
        monitor: Monitor<'_>,
    ) -> Result<Vec<Link>> {
        let (mut forest, sizes) = merge_copies(linkage, &mut points);
        // Early merges may not shrink the matrix, so make sure of all of it before the wait.
        try_zeros::<f64>("half of the n × n matrix of distances", sizes.len(), sizes.len() / 2)?;
        let mut groups = Groups::new(linkage, &points, &sizes);
        if let Self::EarlyMerges = self {
            groups.merge_small(&mut forest, monitor)?;
        }
        let sizes = groups.renumber(&mut forest);
        let mut costs = groups.condensed_costs(monitor)?;
        rounds::agglomerate(&mut CondensedMatrix::new(linkage, &mut costs, sizes), forest, monitor)
    }
}

fn link_by_kd_tree(points: &MetricPoints, monitor: Monitor<'_>) -> Result<Vec<Link>> {
    let mut tree = KdTree::new(points)?;
    let mut links = boruvka::spanning_tree(points.n_points(), &mut tree, monitor)?;
    parallel::for_each_chunk(&mut links, TASK_DISTANCES / WORK_PER_PAIR, |_, links| {
        for link in links {
            link.leaves = link.leaves.map(|place| tree.order[place as usize]);
        }
    });
    Ok(links)
}

/// Merges equal points at height 0, and keeps only the first of each kind. Returns their numbers too.
fn merge_copies(linkage: Linkage, points: &mut MetricPoints) -> (Forest, Vec<f64>) {
    let n = points.n_points();
    let mut forest = Forest::of_leaves(linkage, n);
    let mut kinds = HashMap::<&[u8], usize>::with_capacity(n);
    let mut firsts = Vec::new();
    let mut sizes = Vec::new();
    for point in 0..n {
        let kind = *kinds.entry(bytemuck::cast_slice(points.row(point))).or_insert(firsts.len());
        if kind == firsts.len() {
            firsts.push(point);
            sizes.push(1.0);
        } else {
            forest.links.push(Link { height: 0.0, leaves: [firsts[kind] as u32, point as u32] });
            sizes[kind] += 1.0;
        }
    }
    forest.renumber(&firsts);
    points.keep(&firsts);
    (forest, sizes)
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum DistancesRoute {
    /// The plain route for single linkage.
    Prim,
    /// Single linkage by Borůvka's rounds, which read the distances in order.
    Boruvka,
    /// The plain route for the other linkages.
    StoredMatrix,
    /// Rounds of merges on a copy of the condensed matrix.
    Condensed,
}

impl DistancesRoute {
    pub fn choose(linkage: Linkage, distances: &Distances) -> Self {
        let n = distances.n_points();
        match linkage {
            Linkage::Single if n <= MOST_POINTS_FOR_PRIM => Self::Prim,
            Linkage::Single => Self::Boruvka,
            _ if n <= MOST_POINTS_FOR_STORED_MATRIX => Self::StoredMatrix,
            _ => Self::Condensed,
        }
    }

    /// The merges in order.
    pub fn link(self, linkage: Linkage, distances: &Distances) -> Result<Vec<Link>> {
        let n = distances.n_points();
        let given = distances.condensed();
        let costs = Costs::new(linkage, given);
        let mut links = match self {
            Self::Prim => prim::spanning_tree(distances),
            Self::Boruvka => {
                boruvka::spanning_tree(n, &mut Index::given(distances), Monitor::default())?
            }
            Self::StoredMatrix => stored_matrix::agglomerate(linkage, distances, |d| costs.of(d)),
            Self::Condensed => parallel::enter(WORK_PER_PAIR * given.len(), || {
                let mut copy = try_huge_zeros("a copy of the distances", given.len(), 1)?;
                parallel::for_each_chunk(&mut copy, TASK_DISTANCES, |start, copy| {
                    copy.iter_mut().zip(&given[start..]).for_each(|(to, &d)| *to = costs.of(d));
                });
                let matrix = &mut CondensedMatrix::new(linkage, &mut copy, vec![1.0; n]);
                rounds::agglomerate(matrix, Forest::of_leaves(linkage, n), Monitor::default())
            })?,
        };
        links.iter_mut().for_each(|link| link.height = costs.distance(link.height));
        Ok(links)
    }
}

/// How given distances turn into a linkage's costs.
#[derive(Clone, Copy)]
enum Costs {
    Distances,
    /// The squares of the distances times a power of two, so that none overflows or vanishes.
    Squares {
        factor: f64,
    },
}

impl Costs {
    fn new(linkage: Linkage, distances: &[f64]) -> Self {
        if !linkage.has_centers() {
            return Self::Distances;
        }
        let largest_in = |range: Range<usize>| largest_magnitude(&distances[range]);
        let largest = parallel::reduce(distances.len(), TASK_DISTANCES, largest_in, f64::max);
        Self::Squares { factor: safe_unit(largest).recip() }
    }

    #[inline(always)]
    fn of(self, distance: f64) -> f64 {
        match self {
            Self::Distances => distance,
            Self::Squares { factor } => (distance * factor).powi(2),
        }
    }

    fn distance(self, cost: f64) -> f64 {
        match self {
            Self::Distances => cost,
            Self::Squares { factor } => cost.sqrt() / factor,
        }
    }
}
