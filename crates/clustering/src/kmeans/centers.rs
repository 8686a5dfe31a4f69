//! The centers of the clusters.

use std::sync::OnceLock;

use statlearn_compute::slices::dot;
use statlearn_compute::{Interleaved, parallel};
use statlearn_core::faer::MatRef;
use statlearn_core::{Error, ErrorKind, Features, Result, try_zeros};

/// Below this, a squared difference loses digits to underflow.
const SMALLEST_SPREAD: f64 = 1e-140;

#[derive(Clone)]
pub(crate) struct Centers {
    /// One center after another.
    values: Vec<f64>,
    k: usize,
    n_features: usize,
    /// Only sparse rows need these two, so they are made on demand.
    squared_norms: OnceLock<Vec<f64>>,
    interleaved: OnceLock<Interleaved>,
}

statlearn_core::brief_debug!(Centers { k, n_features, values });

impl Centers {
    pub fn zeros(k: usize, n_features: usize) -> Result<Self> {
        let values = try_zeros("the centers", k, n_features)?;
        Ok(Self {
            values,
            k,
            n_features,
            squared_norms: OnceLock::new(),
            interleaved: OnceLock::new(),
        })
    }

    pub fn from_features(x: Features<'_>) -> Result<Self> {
        let (k, n_features) = x.shape();
        if k == 0 || n_features == 0 {
            return Err(Error::new(ErrorKind::Shape, "the centers need a row and a column"));
        }
        x.check_finite()?;
        let mut centers = Self::zeros(k, n_features)?;
        x.for_each_stored(|row, column, value| centers.values[row * n_features + column] += value);
        Ok(centers)
    }

    #[inline(always)]
    pub fn k(&self) -> usize {
        self.k
    }

    #[inline(always)]
    pub fn n_features(&self) -> usize {
        self.n_features
    }

    /// One center after another.
    #[cfg(feature = "serde")]
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    pub fn as_mat(&self) -> MatRef<'_, f64> {
        MatRef::from_row_major_slice(&self.values, self.k(), self.n_features)
    }

    #[inline(always)]
    pub fn get(&self, cluster: usize) -> &[f64] {
        &self.values[cluster * self.n_features..][..self.n_features]
    }

    #[inline(always)]
    pub fn squared_norms(&self) -> &[f64] {
        let norms =
            || self.values.chunks(self.n_features).map(|center| dot(center, center)).collect();
        parallel::cached(&self.squared_norms, norms)
    }

    pub fn interleaved(&self) -> &Interleaved {
        parallel::cached(&self.interleaved, || Interleaved::new(self.as_mat().transpose()))
    }

    #[inline(always)]
    pub fn get_mut(&mut self, cluster: usize) -> &mut [f64] {
        self.forget_derived();
        &mut self.values[cluster * self.n_features..][..self.n_features]
    }

    /// Keeps the first `k` centers, or adds some at 0.
    pub fn resize(&mut self, k: usize) {
        self.forget_derived();
        self.values.resize(k * self.n_features, 0.0);
        self.k = k;
    }

    #[inline(always)]
    fn forget_derived(&mut self) {
        self.squared_norms.take();
        self.interleaved.take();
    }

    /// Refuses centers so close together that the distances which chose them underflowed.
    pub fn check_resolved(&self) -> Result<()> {
        let gaps = |cluster| self.get(cluster).iter().zip(self.get(0)).map(|(a, b)| (a - b).abs());
        let widest = (1..self.k()).flat_map(gaps).fold(0.0, f64::max);
        if widest > 0.0 && widest < SMALLEST_SPREAD {
            return Err(Features::from(self.as_mat()).non_finite_error());
        }
        Ok(())
    }
}
