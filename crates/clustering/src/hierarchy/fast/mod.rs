//! What makes agglomeration quick. Where no distances tie, every route gives the same tree.

mod candidates;
mod centroids;
mod condensed;
mod condensed_round;
mod group_costs;
mod groups;
pub(super) mod least;
mod rounds;
pub(super) mod routes;
#[cfg(test)]
mod tests;
