//! Disjoint sets.

pub(crate) struct UnionFind {
    /// Each item's parent, or for a root minus the size of its set.
    parents: Vec<i32>,
}

impl UnionFind {
    pub fn new(n_items: usize) -> Self {
        Self { parents: vec![-1; n_items] }
    }

    #[inline]
    pub fn root(&mut self, mut item: usize) -> usize {
        while let Ok(parent) = usize::try_from(self.parents[item]) {
            let Ok(grandparent) = usize::try_from(self.parents[parent]) else { return parent };
            self.parents[item] = grandparent as i32;
            item = grandparent;
        }
        item
    }

    /// The size of a root's set.
    #[inline]
    pub fn size(&self, root: usize) -> usize {
        -self.parents[root] as usize
    }

    /// Joins the sets of two different roots, and returns the new root and its size.
    #[inline]
    pub fn join(&mut self, a: usize, b: usize) -> (usize, usize) {
        let (root, child) = if self.parents[a] <= self.parents[b] { (a, b) } else { (b, a) };
        self.parents[root] += std::mem::replace(&mut self.parents[child], root as i32);
        (root, self.size(root))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn joined_sets_share_a_root_and_add_their_sizes() {
        let mut sets = UnionFind::new(5);
        let (first, _) = sets.join(0, 1);
        let (second, _) = sets.join(3, 4);
        let (root, size) = sets.join(first, second);
        assert_eq!(size, 4);
        assert_eq!([0, 1, 2, 3, 4].map(|item| sets.root(item)), [root, root, 2, root, root]);
    }
}
