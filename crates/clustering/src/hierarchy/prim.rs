//! Single linkage of distances that fit the cache, by Prim's algorithm.

use statlearn_compute::dispatch;
use statlearn_linalg_utils::Distances;

use super::Link;
use super::neighbors::lesser;
use super::rounds::first_least;

/// With more, reading down the columns costs more than Borůvka's rounds along the rows.
pub(super) const MOST_POINTS: usize = 2000;

/// The merges in order. Each point is linked to the one before it in the tree's growth, which is in
/// the right cluster by then (Müllner, 2011).
pub(super) fn link(distances: &Distances) -> Vec<Link> {
    let (n, given) = (distances.n_points(), distances.condensed());
    // Each point outside the tree, with the place of its distance from point 1, were its row whole.
    let mut outside = Vec::from_iter((1..n as u32).map(|i| (i, i * (2 * n as u32 - i - 3) / 2)));
    let (mut least, mut links) = (vec![f64::INFINITY; n - 1], Vec::with_capacity(n - 1));
    let (mut newest, mut n_before) = ((0, 0), 0);
    dispatch!(|simd| while !outside.is_empty() {
        let (before, after) = least.split_at_mut(n_before);
        for (least, other) in before.iter_mut().zip(&outside) {
            *least = lesser(given[(other.1 + newest.0 - 1) as usize], *least);
        }
        for (least, other) in after.iter_mut().zip(&outside[n_before..]) {
            *least = lesser(given[(newest.1 + other.0 - 1) as usize], *least);
        }
        n_before = first_least(simd, &least).0;
        let previous = std::mem::replace(&mut newest, outside.remove(n_before));
        links.push(Link { height: least.remove(n_before), leaves: [previous.0, newest.0] });
    });
    // Equal links must keep their order. Adding 0 turns −0 into 0.
    links.sort_by_key(|link| (link.height + 0.0).to_bits());
    links
}
