//! The minimum spanning tree, whose edges are single linkage's merges, by Borůvka's rounds.
//!
//! Each point keeps a short list of neighbours. It searches again only when all of them have joined
//! its component, and an unlisted point could still be that component's nearest.

use statlearn_compute::distance::MetricPoints;
use statlearn_compute::{parallel, prefer_huge_pages};
use statlearn_core::{Monitor, Result};
use statlearn_linalg_utils::Distances;

use super::Link;
use super::kd_tree::KdTree;
use super::morton::sort_by_key;
use super::neighbors::{NOBODY, Neighbors};
use super::sweep::Sweep;
use super::union_find::UnionFind;

pub(super) const LISTED: usize = 5;
/// The points that one task looks through.
const RUN: usize = 1 << 12;
pub(super) type List = Neighbors<LISTED>;

/// Fills the lists of some ascending points, which hold bounds, with neighbours from other
/// components than their own.
type Search<'a> = &'a mut dyn FnMut(&[u32], &[u32], &mut [List]) -> Result<()>;

/// Single linkage of points, in linear memory.
pub(super) fn of_points(points: MetricPoints, monitor: Monitor<'_>) -> Result<Vec<Link>> {
    let (n, p) = points.as_mat().shape();
    let mut links;
    // A tree prunes well only with many points for each orthant.
    if n.unbounded_shr(p.min(64) as u32) >= 32 {
        let mut tree = KdTree::new(&points)?;
        let mut search = |components: &[u32], queries: &[u32], lists: &mut [List]| {
            tree.search(components, queries, lists, monitor)
        };
        links = boruvka(n, &mut search, monitor)?;
        parallel::for_each_chunk(&mut links, 1 << 15, |_, links| {
            links
                .iter_mut()
                .for_each(|link| link.leaves = link.leaves.map(|at| tree.order[at as usize]));
        });
    } else {
        let mut sweep = Sweep::new(&points)?;
        let mut search = |components: &[u32], queries: &[u32], lists: &mut [List]| {
            sweep.set_groups(components);
            sweep.search(&points, queries, lists, monitor)
        };
        links = boruvka(n, &mut search, monitor)?;
    }
    links.iter_mut().for_each(|link| link.height = points.distance_of(link.height));
    Ok(links)
}

/// Single linkage of given distances, which it reads in order and does not copy.
pub(super) fn of_distances(distances: &Distances) -> Result<Vec<Link>> {
    let n = distances.n_points();
    let mut search = |components: &[u32], queries: &[u32], lists: &mut [List]| {
        // For a few points, jumping down their columns beats reading the whole matrix.
        if queries.len() * 12 < n {
            parallel::for_each_chunk(lists, 16, |start, lists| {
                for (list, &query) in lists.iter_mut().zip(&queries[start..]) {
                    for other in
                        (0..n).filter(|&other| components[other] != components[query as usize])
                    {
                        list.offer(other, distances.get(query as usize, other).unwrap_or_default());
                    }
                }
            });
            return Ok(());
        }
        let (mut limits, mut places) = (vec![0.0; n], vec![0; n]);
        for (place, &query) in queries.iter().enumerate() {
            (limits[query as usize], places[query as usize]) = (lists[place].limit(), place);
        }
        for a in 0..n {
            for (run, costs) in distances.after(a).chunks(32).enumerate() {
                let (first, own_limit, own) = (a + 1 + 32 * run, limits[a], components[a]);
                let others = costs.iter().zip(&limits[first..]).zip(&components[first..]);
                let wanted = others.fold(false, |any, ((&cost, &limit), &component)| {
                    any | (((cost < limit) | (cost < own_limit)) & (component != own))
                });
                for (b, &cost) in (first..).zip(if wanted { costs } else { &[] }) {
                    for (point, other) in [(a, b), (b, a)] {
                        if cost < limits[point] && components[b] != own {
                            lists[places[point]].offer(other, cost);
                            limits[point] = lists[places[point]].limit();
                        }
                    }
                }
            }
        }
        Ok(())
    };
    boruvka(n, &mut search, Monitor::default())
}

/// A point's nearest known neighbour in another component, or [`NOBODY`] and a lower bound.
#[derive(Clone, Copy)]
struct Exit {
    cost: f64,
    from: u32,
    to: u32,
}

fn first_exit(point: usize, list: &List, components: &[u32]) -> Exit {
    let own = components[point];
    let leaves = |to: u32| components.get(to as usize) != Some(&own);
    let (from, place) = (point as u32, list.points.iter().position(|&to| leaves(to)));
    place.map_or(Exit { cost: list.limit(), from, to: NOBODY }, |i| Exit {
        cost: list.costs[i],
        from,
        to: list.points[i],
    })
}

/// Closes the points of one run whose lists are used up, and raises their floors. Returns the exits
/// of the others: only the shortest, where several in a row are of one component.
fn list_exits(
    open: &mut Vec<u32>,
    floors: &mut [f64],
    lists: &[List],
    components: &[u32],
) -> Vec<Exit> {
    let mut found = vec![Exit { cost: 0.0, from: NOBODY, to: NOBODY }; open.len() + 1];
    let (mut count, mut n_open, mut last) = (0, 0, NOBODY);
    for index in 0..open.len() {
        let point = open[index] as usize;
        let exit = first_exit(point, &lists[point], components);
        floors[point % RUN] = exit.cost;
        if exit.to != NOBODY {
            (open[n_open], n_open) = (point as u32, n_open + 1);
            let is_new = std::mem::replace(&mut last, components[point]) != components[point];
            count += usize::from(is_new);
            found[count] = std::hint::select_unpredictable(
                is_new | (exit.cost < found[count].cost),
                exit,
                found[count],
            );
        }
    }
    open.truncate(n_open);
    found[1..=count].to_vec()
}

/// The tree's edges, shortest first.
fn boruvka(n: usize, search: Search<'_>, monitor: Monitor<'_>) -> Result<Vec<Link>> {
    let mut components = Vec::from_iter(0..n as u32);
    let (mut lists, mut links) = (Vec::with_capacity(n), Vec::with_capacity(n));
    prefer_huge_pages(lists.spare_capacity_mut());
    prefer_huge_pages(links.spare_capacity_mut());
    lists.resize(n, List::UNBOUNDED);
    search(&components, &components, &mut lists)?;
    // For each point, a lower bound on its distance from any other component.
    let (mut floors, mut sizes) = (vec![0.0; n], vec![1_u32; n]);
    let mut exits = Vec::with_capacity(n);
    prefer_huge_pages(exits.spare_capacity_mut());
    // The points whose lists still name a neighbour in another component.
    let mut open: Vec<Vec<u32>> = components.chunks(RUN).map(<[u32]>::to_vec).collect();
    while sizes.len() > 1 {
        monitor.step("merge", links.len(), Some(n - 1))?;
        exits.clear();
        exits.resize(sizes.len(), Exit { cost: f64::INFINITY, from: NOBODY, to: NOBODY });
        let consider = |exit: Exit, exits: &mut [Exit]| {
            let best = &mut exits[components[exit.from as usize] as usize];
            *best = std::hint::select_unpredictable(exit.cost < best.cost, exit, *best);
        };
        let runs = open.iter_mut().zip(floors.chunks_mut(RUN));
        for found in
            parallel::map(runs, |(open, floors)| list_exits(open, floors, &lists, &components))
        {
            found.into_iter().for_each(|exit| consider(exit, &mut exits));
        }

        // The largest component need not search: the others will find it.
        let largest = (0..sizes.len()).max_by_key(|&component| sizes[component]).unwrap_or(0);
        exits[largest] = Exit { cost: 0.0, from: NOBODY, to: NOBODY };
        let bound = |point: u32| exits[components[point as usize] as usize].cost;
        let doubtful = |rows: std::ops::Range<usize>| {
            Vec::from_iter(
                (rows.start as u32..rows.end as u32)
                    .filter(|&point| floors[point as usize] < bound(point)),
            )
        };
        let queries = parallel::map(parallel::blocks(0..n, 1 << 15), doubtful).concat();
        let mut found: Vec<List> = queries.iter().map(|&point| List::below(bound(point))).collect();
        if !queries.is_empty() {
            search(&components, &queries, &mut found)?;
        }
        for (&point, list) in queries.iter().zip(found) {
            lists[point as usize] = list;
            let exit = first_exit(point as usize, &list, &components);
            floors[point as usize] = exit.cost.max(floors[point as usize]);
            if exit.to != NOBODY {
                consider(exit, &mut exits);
                open[point as usize / RUN].push(point);
            }
        }

        // Shortest exits can form a cycle only if they are equal, so any of them may be dropped.
        let mut sets = UnionFind::new(sizes.len());
        for (component, exit) in exits.iter().enumerate().filter(|(_, exit)| exit.to != NOBODY) {
            let (a, b) = (sets.root(component), sets.root(components[exit.to as usize] as usize));
            if a != b {
                sets.join(a, b);
                links.push(Link { height: exit.cost, leaves: [exit.from, exit.to] });
            }
        }
        let (mut numbers, mut joined) = (vec![NOBODY; sizes.len()], Vec::new());
        for (component, size) in sizes.iter().enumerate() {
            let root = sets.root(component);
            if numbers[root] == NOBODY {
                numbers[root] = joined.len() as u32;
                joined.push(0);
            }
            numbers[component] = numbers[root];
            joined[numbers[root] as usize] += size;
        }
        sizes = joined;
        parallel::for_each_chunk(&mut components, 1 << 16, |_, components| {
            components.iter_mut().for_each(|component| *component = numbers[*component as usize]);
        });
    }
    // Adding 0 turns −0 into 0, and other distances are ordered as their bits are.
    sort_by_key(&mut links, |link| (link.height + 0.0).to_bits());
    Ok(links)
}
