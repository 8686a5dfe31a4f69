//! Exact neighbours: from a k-d tree, from screening all pairs, or from given distances.
//!
//! Points are compared by a *cost* that rises with their distance, such as its square.

mod all_pairs;
mod collector;
mod given_distances;
mod index;
mod kd_collect;
mod kd_foreign;
mod kd_search;
mod kd_tree;
mod list;
mod morton;
mod screen;

pub(crate) use all_pairs::AllPairs;
pub(crate) use collector::{NearestOf, WeightWithin};
pub(crate) use index::{Index, cost_beyond};
pub(crate) use kd_collect::Queries;
pub(crate) use kd_tree::KdTree;
pub(crate) use list::{ForeignNeighbors, List, NOBODY, Neighbors, lesser};
pub(crate) use morton::sort_by_key;
