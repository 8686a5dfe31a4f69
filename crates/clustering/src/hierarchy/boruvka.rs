//! The minimum spanning tree by Borůvka's (1926) rounds: each component takes its shortest edge to
//! another, until one is left.
//!
//! Each point keeps a short list of neighbours. It searches again only when all of them have joined
//! its component, and an unlisted point could still be that component's nearest.

use std::hint::select_unpredictable;
use std::ops::Range;

use statlearn_compute::{parallel, prefer_huge_pages};
use statlearn_core::{Monitor, Result};

use super::link::Link;
use super::union_find::UnionFind;
use crate::neighbors::{ForeignNeighbors, List, NOBODY, sort_by_key};

/// The points whose lists one task reads.
const RUN: usize = 1 << 12;
/// The points of a task that does only a few operations for each.
const LONG_RUN: usize = 1 << 15;

/// The tree's edges, shortest first, with the search's costs for heights.
pub(super) fn spanning_tree(
    n_points: usize,
    search: &mut dyn ForeignNeighbors,
    monitor: Monitor<'_>,
) -> Result<Vec<Link>> {
    grow(vec![0.0; n_points], f64::INFINITY, search, monitor)
}

/// The same for a forest of the edges below `bound`, where no edge costs less than the floor of
/// either of its points.
pub(crate) fn spanning_forest(
    floors: &[f64],
    bound: f64,
    search: &mut dyn ForeignNeighbors,
    monitor: Monitor<'_>,
) -> Result<Vec<Link>> {
    search.set_floors(floors);
    grow(floors.to_vec(), bound, search, monitor)
}

fn grow(
    floors: Vec<f64>,
    bound: f64,
    search: &mut dyn ForeignNeighbors,
    monitor: Monitor<'_>,
) -> Result<Vec<Link>> {
    let n_points = floors.len();
    let mut components = Components::singletons(n_points);
    let mut lists = NeighborLists::new(&components, floors, bound, search, monitor)?;
    let mut links = with_huge_capacity(n_points);
    let mut shortest = with_huge_capacity(n_points);
    while components.count() > 1 {
        monitor.step("merge", links.len(), Some(n_points - 1))?;
        shortest.clear();
        shortest.resize(components.count(), Edge::none(bound));
        lists.offer_listed_edges(&components, &mut shortest);
        // The largest component need not search: the others will find it.
        shortest[components.largest()] = Edge::none(0.0);
        lists.offer_unlisted_edges(&components, &mut shortest, search, monitor)?;
        if shortest.iter().all(|edge| edge.to == NOBODY) {
            break;
        }
        components.join(&shortest, &mut links);
    }
    sort_by_key(&mut links, Link::height_bits);
    Ok(links)
}

fn with_huge_capacity<T>(capacity: usize) -> Vec<T> {
    let mut values = Vec::with_capacity(capacity);
    prefer_huge_pages(values.spare_capacity_mut());
    values
}

/// An edge out of a component. If it leads to [`NOBODY`], its cost is only a bound.
#[derive(Clone, Copy)]
struct Edge {
    cost: f64,
    from: u32,
    to: u32,
}

impl Edge {
    fn none(bound: f64) -> Self {
        Self { cost: bound, from: NOBODY, to: NOBODY }
    }

    /// The first edge in a point's list that leaves its component.
    fn first_listed(point: u32, list: &List, labels: &[u32]) -> Self {
        let own = labels[point as usize];
        match list.points.iter().position(|&to| labels.get(to as usize) != Some(&own)) {
            Some(place) => Self { cost: list.costs[place], from: point, to: list.points[place] },
            None => Self::none(list.limit()),
        }
    }

    /// Makes it the `shortest` edge of its component, if it is.
    fn offer(self, labels: &[u32], shortest: &mut [Self]) {
        let best = &mut shortest[labels[self.from as usize] as usize];
        *best = select_unpredictable(self.cost < best.cost, self, *best);
    }
}

struct Components {
    /// The component of each point.
    labels: Vec<u32>,
    sizes: Vec<u32>,
}

impl Components {
    fn singletons(n_points: usize) -> Self {
        Self { labels: (0..n_points as u32).collect(), sizes: vec![1; n_points] }
    }

    fn count(&self) -> usize {
        self.sizes.len()
    }

    fn largest(&self) -> usize {
        (0..self.count()).max_by_key(|&component| self.sizes[component]).unwrap_or(0)
    }

    /// Joins the components along their `shortest` edges, and adds those to the `links`.
    fn join(&mut self, shortest: &[Edge], links: &mut Vec<Link>) {
        let mut sets = UnionFind::new(self.count());
        for (component, edge) in shortest.iter().enumerate().filter(|(_, edge)| edge.to != NOBODY) {
            let a = sets.root(component);
            let b = sets.root(self.labels[edge.to as usize] as usize);
            // Shortest edges can form a cycle only if they are equal, so any of them may be dropped.
            if a != b {
                sets.join(a, b);
                links.push(Link { height: edge.cost, leaves: [edge.from, edge.to] });
            }
        }
        let mut new_labels = vec![NOBODY; self.count()];
        let mut new_sizes = Vec::new();
        for (component, size) in self.sizes.iter().enumerate() {
            let root = sets.root(component);
            if new_labels[root] == NOBODY {
                new_labels[root] = new_sizes.len() as u32;
                new_sizes.push(0);
            }
            new_labels[component] = new_labels[root];
            new_sizes[new_labels[root] as usize] += size;
        }
        self.sizes = new_sizes;
        parallel::for_each_chunk(&mut self.labels, LONG_RUN, |_, labels| {
            labels.iter_mut().for_each(|label| *label = new_labels[*label as usize]);
        });
    }
}

struct NeighborLists {
    lists: Vec<List>,
    /// For each point, a lower bound on its cost to any other component.
    lower_bounds: Vec<f64>,
    /// For each run of points, those whose lists may still name a neighbour in another component.
    useful: Vec<Vec<u32>>,
}

impl NeighborLists {
    fn new(
        singletons: &Components,
        lower_bounds: Vec<f64>,
        bound: f64,
        search: &mut dyn ForeignNeighbors,
        monitor: Monitor<'_>,
    ) -> Result<Self> {
        let points = &singletons.labels;
        let mut lists = with_huge_capacity(points.len());
        lists.resize(points.len(), List::below(bound));
        search.search(points, points, &mut lists, monitor)?;
        let useful = points.chunks(RUN).map(<[u32]>::to_vec).collect();
        Ok(Self { lists, lower_bounds, useful })
    }

    fn offer_listed_edges(&mut self, components: &Components, shortest: &mut [Edge]) {
        let runs = self.useful.iter_mut().zip(self.lower_bounds.chunks_mut(RUN));
        let edges = parallel::map(runs, |(useful, lower_bounds)| {
            listed_edges(useful, lower_bounds, &self.lists, &components.labels)
        });
        for edge in edges.into_iter().flatten() {
            edge.offer(&components.labels, shortest);
        }
    }

    /// Searches from the points that could have an edge shorter than their components' `shortest`.
    fn offer_unlisted_edges(
        &mut self,
        components: &Components,
        shortest: &mut [Edge],
        search: &mut dyn ForeignNeighbors,
        monitor: Monitor<'_>,
    ) -> Result<()> {
        let labels = &components.labels[..];
        let to_beat = |point: u32| shortest[labels[point as usize] as usize].cost;
        let could_beat = |&point: &u32| self.lower_bounds[point as usize] < to_beat(point);
        let queries_in = |run: Range<usize>| -> Vec<u32> {
            (run.start as u32..run.end as u32).filter(could_beat).collect()
        };
        let queries =
            parallel::map(parallel::blocks(0..labels.len(), LONG_RUN), queries_in).concat();
        if queries.is_empty() {
            return Ok(());
        }
        let mut found: Vec<List> =
            queries.iter().map(|&point| List::below(to_beat(point))).collect();
        search.search(labels, &queries, &mut found, monitor)?;
        for (&point, list) in queries.iter().zip(found) {
            let edge = Edge::first_listed(point, &list, labels);
            let index = point as usize;
            self.lists[index] = list;
            self.lower_bounds[index] = edge.cost.max(self.lower_bounds[index]);
            if edge.to != NOBODY {
                edge.offer(labels, shortest);
                self.useful[index / RUN].push(point);
            }
        }
        Ok(())
    }
}

/// The first listed edges of one run's `useful` points: only the shortest, where several in a row leave
/// one component. It renews their lower bounds, and drops the points whose lists are used up.
fn listed_edges(
    useful: &mut Vec<u32>,
    lower_bounds: &mut [f64],
    lists: &[List],
    labels: &[u32],
) -> Vec<Edge> {
    // The edges are written from place 1 on, without a branch on whether the component is a new one.
    let mut edges = vec![Edge::none(0.0); useful.len() + 1];
    let mut n_edges = 0;
    let mut n_useful = 0;
    let mut last_component = NOBODY;
    for index in 0..useful.len() {
        let point = useful[index];
        let edge = Edge::first_listed(point, &lists[point as usize], labels);
        lower_bounds[point as usize % RUN] = edge.cost;
        if edge.to == NOBODY {
            continue;
        }
        useful[n_useful] = point;
        n_useful += 1;
        let is_new = labels[point as usize] != last_component;
        last_component = labels[point as usize];
        n_edges += usize::from(is_new);
        let replaces = is_new | (edge.cost < edges[n_edges].cost);
        edges[n_edges] = select_unpredictable(replaces, edge, edges[n_edges]);
    }
    useful.truncate(n_useful);
    edges[1..=n_edges].to_vec()
}
