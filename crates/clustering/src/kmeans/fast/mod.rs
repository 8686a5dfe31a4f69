//! What makes k-means quick. Every route gives the assignment that exact `f64` distances give.

mod nearest;
mod panels;
mod routes;
mod running_sums;
mod seed_distances;
mod sketch;
mod sparse;
#[cfg(test)]
mod tests;
mod yinyang;

pub(super) use nearest::Move;
pub(super) use routes::{NearestCenters, Predictor, Route};
pub(super) use running_sums::{Reweighting, RunningSums, sum_rows};
pub(super) use seed_distances::SeedDistances;
