//! Hierarchical clustering.

mod agglomerative;
mod centroids;
mod dendrogram;
mod divisive;
mod groups;
mod kd_tree;
mod matrix;
mod morton;
mod neighbors;
mod prim;
mod rounds;
mod spanning_tree;
mod square;
mod sweep;
mod union_find;
mod update;

pub use agglomerative::{Agglomerative, Linkage};
pub use dendrogram::{Dendrogram, Merge};
pub use divisive::Divisive;

/// A merge before it has a place in a dendrogram: of the clusters that hold two leaves.
#[derive(Debug, Clone, Copy)]
struct Link {
    height: f64,
    leaves: [u32; 2],
}

/// The most leaves that 32-bit indices can serve.
const MOST_LEAVES: usize = 1 << 30;

fn check_size(n_leaves: usize) -> statlearn_core::Result<()> {
    if n_leaves > MOST_LEAVES {
        let message = format!("a hierarchy takes at most {MOST_LEAVES} rows, not {n_leaves}");
        return Err(statlearn_core::Error::new(statlearn_core::ErrorKind::TooLarge, message));
    }
    Ok(())
}
