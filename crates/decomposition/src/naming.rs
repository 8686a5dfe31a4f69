//! The names of a decomposition's columns and components.

use statlearn_core::{Names, Result};

/// Both are empty if the training features had no names.
#[derive(Debug, Clone, Default, PartialEq)]
pub(crate) struct Naming {
    pub features: Names,
    pub components: Names,
}

impl Naming {
    /// `shape` has the numbers of features and of components, which are named `prefix` and a number.
    pub fn new(features: &Names, prefix: &str, shape: (usize, usize)) -> Result<Self> {
        let (n_features, n_components) = shape;
        features.check_length(n_features)?;
        Ok(Self { features: features.clone(), components: features.numbered(prefix, n_components) })
    }
}
