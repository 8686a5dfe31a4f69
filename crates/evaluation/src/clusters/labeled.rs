//! Clusters with the labels that they are printed by.

use std::fmt::Debug;

use statlearn_core::{Assignments, EncodedLabels, Label, Result};

/// The cluster of each row: an [`Assignments`], or a reference to a list of plain labels.
pub trait Clustering {
    /// The clusters, and the label of each; none if they are known by their numbers.
    fn labeled(self) -> Result<(Assignments, Vec<String>)>;
}

impl Clustering for Assignments {
    fn labeled(self) -> Result<(Assignments, Vec<String>)> {
        Ok((self, Vec::new()))
    }
}

impl Clustering for &Assignments {
    fn labeled(self) -> Result<(Assignments, Vec<String>)> {
        self.clone().labeled()
    }
}

impl<L: Label + Debug> Clustering for &[L] {
    fn labeled(self) -> Result<(Assignments, Vec<String>)> {
        let EncodedLabels { classes, codes } = EncodedLabels::new(self);
        let label = |class: &L| {
            let text = format!("{class:?}");
            let unquoted = text.strip_prefix('"').and_then(|text| text.strip_suffix('"'));
            unquoted.unwrap_or(&text).to_owned()
        };
        Ok((Assignments::from_codes(codes, classes.len())?, classes.iter().map(label).collect()))
    }
}

impl<L: Label + Debug> Clustering for &Vec<L> {
    fn labeled(self) -> Result<(Assignments, Vec<String>)> {
        self.as_slice().labeled()
    }
}

impl<L: Label + Debug, const N: usize> Clustering for &[L; N] {
    fn labeled(self) -> Result<(Assignments, Vec<String>)> {
        self.as_slice().labeled()
    }
}

pub(super) fn label_of(labels: &[String], cluster: usize) -> String {
    labels.get(cluster).cloned().unwrap_or_else(|| cluster.to_string())
}
