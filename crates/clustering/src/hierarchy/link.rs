//! Merges, before they have their places in a dendrogram.

use statlearn_core::{Error, ErrorKind, Result};

use super::linkage::Linkage;

/// The most leaves that 32-bit indices can serve.
const MOST_LEAVES: usize = 1 << 30;

pub(crate) fn check_size(n_leaves: usize) -> Result<()> {
    if n_leaves > MOST_LEAVES {
        let message = format!("a hierarchy takes at most {MOST_LEAVES} rows, not {n_leaves}");
        return Err(Error::new(ErrorKind::TooLarge, message));
    }
    Ok(())
}

/// The merge of the clusters that hold two leaves.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Link {
    pub height: f64,
    pub leaves: [u32; 2],
}

impl Link {
    /// A key that is ordered as the height is. Adding 0 turns −0 into 0.
    pub fn height_bits(&self) -> u64 {
        (self.height + 0.0).to_bits()
    }
}

/// Two clusters that merge, by their numbers. The result takes the number of the later one.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Pair {
    pub earlier: usize,
    pub later: usize,
    /// Their distance, or for a linkage that [has centers](Linkage::has_centers), its square.
    pub cost: f64,
}

impl Pair {
    #[inline]
    pub fn new(a: usize, b: usize, cost: f64) -> Self {
        Self { earlier: a.min(b), later: a.max(b), cost }
    }
}

/// What a cluster must remember of its merges: any one leaf, and the height of the last.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Subtree {
    leaf: u32,
    height: f64,
}

impl Subtree {
    fn leaf(leaf: usize) -> Self {
        Self { leaf: leaf as u32, height: 0.0 }
    }

    fn absorb(&mut self, other: Self, cost: f64, linkage: Linkage) -> Link {
        // Rounding must not put a merge below its own parts, as sorting would then undo it.
        self.height =
            if linkage.is_monotone() { cost.max(self.height).max(other.height) } else { cost };
        Link { height: self.height, leaves: [other.leaf, self.leaf] }
    }
}

/// A hierarchy under way, whose heights are costs.
pub(crate) struct Forest {
    pub linkage: Linkage,
    pub links: Vec<Link>,
    /// One for each cluster.
    pub subtrees: Vec<Subtree>,
}

impl Forest {
    pub fn of_leaves(linkage: Linkage, n_leaves: usize) -> Self {
        let subtrees = (0..n_leaves).map(Subtree::leaf).collect();
        Self { linkage, links: Vec::with_capacity(n_leaves), subtrees }
    }

    pub fn merge(&mut self, pair: Pair) {
        let absorbed = self.subtrees[pair.earlier];
        self.links.push(self.subtrees[pair.later].absorb(absorbed, pair.cost, self.linkage));
    }

    /// Numbers these clusters from 0, and forgets the others.
    pub fn renumber(&mut self, clusters: &[usize]) {
        self.subtrees = clusters.iter().map(|&cluster| self.subtrees[cluster]).collect();
    }

    /// The links in the order of a dendrogram.
    pub fn into_links(mut self) -> Vec<Link> {
        if self.linkage.is_monotone() {
            self.links.sort_by(|a, b| a.height.total_cmp(&b.height));
        }
        self.links
    }
}
