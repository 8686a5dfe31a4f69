//! Hierarchical clustering.
//!
//! `lance_williams` with `stored_matrix` gives any linkage, and `prim` or `boruvka` single linkage.
//! `fast` chooses among them, and holds the routes for many points.

mod agglomerative;
pub(crate) mod boruvka;
mod cophenetic;
mod dendrogram;
mod divisive;
mod fast;
mod lance_williams;
pub(crate) mod link;
mod linkage;
mod newick;
mod prim;
mod stored_matrix;
pub(crate) mod union_find;

pub use agglomerative::Agglomerative;
pub use dendrogram::{Dendrogram, Merge};
pub use divisive::Divisive;
pub use linkage::Linkage;
