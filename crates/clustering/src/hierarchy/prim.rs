//! The plain route for single linkage: Prim's (1957) minimum spanning tree, whose edges are the merges.

use statlearn_linalg_utils::Distances;

use super::fast::least::first_least;
use super::link::Link;
use crate::neighbors::lesser;

#[derive(Clone, Copy)]
struct Point {
    number: u32,
    /// Its distance from a later point j is at `base + j - 1` among the condensed distances.
    base: u32,
}

/// The merges in order, for fewer than 2¹⁶ points.
pub(super) fn spanning_tree(distances: &Distances) -> Vec<Link> {
    let n = distances.n_points() as u32;
    let condensed = distances.condensed();
    let between =
        |earlier: Point, later: Point| condensed[(earlier.base + later.number - 1) as usize];
    let point = |number: u32| Point { number, base: number * (2 * n - number - 3) / 2 };
    // The points outside the tree, in order, with their distances from it.
    let mut outside: Vec<Point> = (1..n).map(point).collect();
    let mut from_tree = vec![f64::INFINITY; outside.len()];
    let mut newest = Point { number: 0, base: 0 };
    let mut n_before_newest = 0;
    let mut links = Vec::with_capacity(outside.len());
    while !outside.is_empty() {
        let (before, after) = from_tree.split_at_mut(n_before_newest);
        for (distance, &other) in before.iter_mut().zip(&outside) {
            *distance = lesser(between(other, newest), *distance);
        }
        for (distance, &other) in after.iter_mut().zip(&outside[n_before_newest..]) {
            *distance = lesser(between(newest, other), *distance);
        }
        let (place, height) = first_least(&from_tree);
        let next = outside.remove(place);
        from_tree.remove(place);
        // The point before it in the tree's growth is in the right cluster by then (Müllner, 2011).
        links.push(Link { height, leaves: [newest.number, next.number] });
        newest = next;
        n_before_newest = place;
    }
    // Equal links must keep their order.
    links.sort_by_key(Link::height_bits);
    links
}
