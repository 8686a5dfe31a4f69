//! k-means, robust mixtures and hierarchical clustering.
