//! The inertia for each number of clusters, and its elbow.

use std::fmt;

use statlearn_compute::arg_max;
use statlearn_core::{Data, Result};

use super::estimator::KMeans;
use super::points::ACCEPTS;
use crate::choosing::checked_ks;

/// The within-cluster sum of squares for each k, from [`KMeans::inertia_curve`]. It prints as a table.
#[derive(Debug, Clone, PartialEq)]
pub struct InertiaCurve {
    ks: Vec<usize>,
    inertias: Vec<f64>,
}

impl InertiaCurve {
    /// The numbers of clusters, ascending.
    pub fn ks(&self) -> &[usize] {
        &self.ks
    }

    /// The inertia at each of them.
    pub fn inertias(&self) -> &[f64] {
        &self.inertias
    }

    /// The k with the largest second difference of the log inertia, or the first whose inertia is 0.
    /// It is `None` with fewer than three k.
    pub fn elbow(&self) -> Option<usize> {
        if let Some(exact) = self.inertias.iter().position(|&inertia| inertia == 0.0) {
            return Some(self.ks[exact]);
        }
        let slope = |i: usize| {
            (self.inertias[i + 1].ln() - self.inertias[i].ln())
                / (self.ks[i + 1] - self.ks[i]) as f64
        };
        let inner = 1..self.ks.len() - 1;
        if inner.is_empty() {
            return None;
        }
        let bends = inner.map(|i| slope(i) - slope(i - 1));
        Some(self.ks[1 + arg_max(bends)])
    }
}

impl fmt::Display for InertiaCurve {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:>4}{:>14}", "k", "inertia")?;
        let elbow = self.elbow();
        for (&k, inertia) in self.ks.iter().zip(&self.inertias) {
            let remark = if Some(k) == elbow { "  elbow" } else { "" };
            writeln!(f, "{k:>4}{inertia:>14.4e}{remark}")?;
        }
        Ok(())
    }
}

impl KMeans {
    /// Fits each of the ascending `ks` in place of this estimator's own k, and records the inertias.
    ///
    /// ```
    /// use statlearn_clustering::{Data, KMeans};
    ///
    /// let x = [0.0, 1.0, 2.0, 20.0, 21.0, 22.0, 40.0, 41.0, 42.0].map(|value| [value]);
    /// let curve = KMeans::new(1).inertia_curve(Data::unlabeled(&x), 1..=5)?;
    /// assert_eq!(curve.elbow(), Some(3));
    /// # Ok::<(), statlearn_clustering::Error>(())
    /// ```
    pub fn inertia_curve(
        &self,
        data: Data<'_>,
        ks: impl IntoIterator<Item = usize>,
    ) -> Result<InertiaCurve> {
        ACCEPTS.unsupervised(&data)?;
        let ks = checked_ks(ks, data.n_rows())?;
        let inertia = |&k: &usize| self.with_k(k).fit_with(data).map(|model| model.inertia());
        Ok(InertiaCurve { inertias: ks.iter().map(inertia).collect::<Result<_>>()?, ks })
    }
}
