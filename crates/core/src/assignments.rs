//! The cluster of each row.

use crate::{EncodedLabels, Error, ErrorKind, Label, Result};

const TRIMMED: u32 = u32::MAX;

/// The cluster of each row, numbered from 0, or none for a row that was trimmed as an outlier.
///
/// Plain labels of any type convert with `From`, numbered in their sorted order.
///
/// ```
/// use statlearn_core::Assignments;
///
/// let clusters = Assignments::new([Some(1), None, Some(0), Some(1)], 2)?;
/// assert_eq!(clusters.sizes(), [1, 2]);
/// assert_eq!(clusters.trimmed(), [1]);
/// assert_eq!(Assignments::from(&["b", "a"]).labels()?, [1, 0]);
/// # Ok::<(), statlearn_core::Error>(())
/// ```
#[derive(Clone, PartialEq, Eq)]
pub struct Assignments {
    codes: Vec<u32>,
    n_clusters: usize,
}

crate::brief_debug!(Assignments { codes, n_clusters });

impl Assignments {
    /// The code of a trimmed row in [`codes`](Self::codes).
    pub const TRIMMED: u32 = TRIMMED;

    /// From each row's cluster, which must be below `n_clusters`.
    pub fn new(
        clusters: impl IntoIterator<Item = Option<usize>>,
        n_clusters: usize,
    ) -> Result<Self> {
        let code = |cluster: usize| cluster.min(TRIMMED as usize - 1) as u32;
        Self::from_codes(
            clusters.into_iter().map(|c| c.map_or(TRIMMED, code)).collect(),
            n_clusters,
        )
    }

    /// From each row's cluster, or [`TRIMMED`](Self::TRIMMED).
    pub fn from_codes(codes: Vec<u32>, n_clusters: usize) -> Result<Self> {
        if n_clusters >= TRIMMED as usize {
            return Err(Error::setting("the number of clusters", n_clusters, "below 2³² − 1"));
        }
        // The code of a trimmed row wraps to 0, and a test without an early exit vectorises.
        let is_beyond = |code: &u32| code.wrapping_add(1) > n_clusters as u32;
        if !codes.iter().fold(false, |any, code| any | is_beyond(code)) {
            return Ok(Self { codes, n_clusters });
        }
        let row = codes.iter().position(is_beyond).unwrap_or_default();
        let message =
            format!("row {row} is in cluster {}, but there are only {n_clusters}", codes[row]);
        Err(Error::new(ErrorKind::InvalidData, message))
    }

    /// The number of rows, trimmed ones included.
    pub fn len(&self) -> usize {
        self.codes.len()
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.codes.is_empty()
    }

    /// The number of clusters, empty ones included.
    pub fn n_clusters(&self) -> usize {
        self.n_clusters
    }

    /// The cluster of a row; `None` if it was trimmed or there is no such row.
    #[inline]
    pub fn get(&self, row: usize) -> Option<usize> {
        self.codes.get(row).filter(|&&code| code != TRIMMED).map(|&code| code as usize)
    }

    /// The cluster of each row in turn.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Option<usize>> + '_ {
        (0..self.len()).map(|row| self.get(row))
    }

    /// The cluster of each row, or [`TRIMMED`](Self::TRIMMED).
    pub fn codes(&self) -> &[u32] {
        &self.codes
    }

    /// The cluster of each row as a plain number. It is an error if a row was trimmed.
    pub fn labels(&self) -> Result<Vec<usize>> {
        self.iter().collect::<Option<_>>().ok_or_else(|| {
            let message = "some rows were trimmed and have no label; use iter() to see them";
            Error::new(ErrorKind::InvalidData, message)
        })
    }

    /// The number of rows in each cluster.
    pub fn sizes(&self) -> Vec<usize> {
        let mut sizes = vec![0; self.n_clusters];
        self.iter().flatten().for_each(|cluster| sizes[cluster] += 1);
        sizes
    }

    /// The rows of one cluster, in order.
    pub fn members(&self, cluster: usize) -> Vec<usize> {
        (0..self.len()).filter(|&row| self.get(row) == Some(cluster)).collect()
    }

    /// The rows that were trimmed, in order.
    pub fn trimmed(&self) -> Vec<usize> {
        (0..self.len()).filter(|&row| self.codes[row] == TRIMMED).collect()
    }
}

impl<L: Label> From<&[L]> for Assignments {
    fn from(labels: &[L]) -> Self {
        let EncodedLabels { classes, codes } = EncodedLabels::new(labels);
        Self { codes, n_clusters: classes.len() }
    }
}

impl<L: Label> From<&Vec<L>> for Assignments {
    fn from(labels: &Vec<L>) -> Self {
        labels.as_slice().into()
    }
}

impl<L: Label, const N: usize> From<&[L; N]> for Assignments {
    fn from(labels: &[L; N]) -> Self {
        labels.as_slice().into()
    }
}

impl From<&Assignments> for Assignments {
    fn from(assignments: &Assignments) -> Self {
        assignments.clone()
    }
}

#[cfg(feature = "serde")]
mod wire {
    use super::{Assignments, Result};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        n_clusters: usize,
        clusters: Vec<Option<usize>>,
    }

    impl Assignments {
        fn to_wire(&self) -> V1 {
            V1 { n_clusters: self.n_clusters, clusters: self.iter().collect() }
        }

        fn from_wire(wire: V1) -> Result<Self> {
            Self::new(wire.clusters, wire.n_clusters)
        }
    }

    crate::saved_model!(Assignments as "Assignments", version 1 as V1);
}
