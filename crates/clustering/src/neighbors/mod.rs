//! Exact nearest neighbours: from a k-d tree, from screening all pairs, or from given distances.
//!
//! Points are compared by a *cost* that rises with their distance, such as its square.

mod all_pairs;
mod given_distances;
mod kd_search;
mod kd_tree;
mod list;
mod morton;
mod screen;

pub(crate) use all_pairs::AllPairs;
pub(crate) use given_distances::GivenDistances;
pub(crate) use kd_tree::KdTree;
pub(crate) use list::{ForeignNeighbors, List, NOBODY, Neighbors, lesser};
pub(crate) use morton::sort_by_key;
