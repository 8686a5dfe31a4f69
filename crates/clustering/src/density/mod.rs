//! Clusters as connected regions of high density.
//!
//! Both methods are a minimum spanning forest in which no edge is shorter than a *floor* of each of
//! its points. `neighbors` and Borůvka's rounds find it.

mod condense;
mod condensed_tree;
mod dbscan;
mod dbscan_model;
mod hdbscan;
mod hdbscan_model;
mod k_distances;
mod kept_rows;
#[cfg(feature = "serde")]
mod saved;
mod space;

pub use condensed_tree::{ClusterSelection, CondensedCluster, CondensedTree, Departure};
pub use dbscan::Dbscan;
pub use dbscan_model::DbscanModel;
pub use hdbscan::Hdbscan;
pub use hdbscan_model::HdbscanModel;
pub use k_distances::KDistances;
