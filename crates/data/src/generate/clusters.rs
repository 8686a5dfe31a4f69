//! Mixtures of Gaussian or Laplace clusters, with uniform outliers.

use std::ops::Range;

use rand::RngExt;
use rand::seq::SliceRandom;
use rand_distr::{Exp1, StandardNormal};
use statlearn_core::faer::Mat;
use statlearn_core::{
    Assignments, Error, ErrorKind, Features, OwnedFeatures, Random, Result, check, random_stream,
    try_zeros,
};
use statlearn_linalg_utils::Cholesky;

use super::Generated;

#[derive(Debug, Clone, Copy)]
enum Noise {
    Gaussian,
    Laplace,
    EllipticalLaplace,
}

#[derive(Debug, Clone)]
struct Cluster {
    share: f64,
    center: Vec<f64>,
    shape: Result<Mat<f64>>,
}

/// A mixture to draw rows from. A cluster's rows are its center plus L·z, where L·Lᵀ is its shape
/// and z is standard noise of the mixture's kind.
///
/// The clusters and the outliers get their shares of the rows exactly, up to rounding, in random order.
///
/// ```
/// use statlearn_data::generate::Clusters;
///
/// let mixture = Clusters::gaussian()
///     .cluster(2.0, &[-5.0, 0.0], &[[1.0, 0.0], [0.0, 1.0]])
///     .cluster(1.0, &[5.0, 0.0], &[[1.5, 0.6], [0.6, 0.6]])
///     .outliers(0.1, -10.0..10.0);
/// let data = mixture.generate(100, 7)?;
/// assert_eq!(data.truth.sizes(), [60, 30]);
/// assert_eq!(data.truth.trimmed().len(), 10);
/// # Ok::<(), statlearn_core::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Clusters {
    noise: Noise,
    clusters: Vec<Cluster>,
    outlier_share: f64,
    outlier_range: Range<f64>,
}

impl Clusters {
    fn of(noise: Noise) -> Self {
        Self { noise, clusters: Vec::new(), outlier_share: 0.0, outlier_range: 0.0..1.0 }
    }

    /// Gaussian clusters, whose shapes are their covariances.
    pub fn gaussian() -> Self {
        Self::of(Noise::Gaussian)
    }

    /// Clusters whose noise has independent features of density exp(−|z|)/2. A diagonal shape holds
    /// the squares of the scales.
    pub fn laplace() -> Self {
        Self::of(Noise::Laplace)
    }

    /// Clusters whose noise has a density proportional to exp(−‖z‖).
    pub fn elliptical_laplace() -> Self {
        Self::of(Noise::EllipticalLaplace)
    }

    /// Adds a cluster with a symmetric, positive definite shape. Shares count relative to each other.
    #[must_use]
    pub fn cluster<'a>(
        mut self,
        share: f64,
        center: &[f64],
        shape: impl Into<Features<'a>>,
    ) -> Self {
        self.clusters.push(Cluster {
            share,
            center: center.to_vec(),
            shape: shape.into().to_mat(),
        });
        self
    }

    /// Makes this share of all the rows uniform over the `range` in every feature.
    #[must_use]
    pub fn outliers(self, share: f64, range: Range<f64>) -> Self {
        Self { outlier_share: share, outlier_range: range, ..self }
    }

    /// Draws `n_rows` rows.
    pub fn generate(&self, n_rows: usize, seed: u64) -> Result<Generated> {
        check::at_least("the number of clusters", self.clusters.len(), 1)?;
        let p = self.clusters[0].center.len();
        check::at_least("the number of features", p, 1)?;
        let factor = |(index, cluster): (usize, &Cluster)| {
            cluster.factor(p).map_err(|error| error.within(format_args!("cluster {index}")))
        };
        let factors = self.clusters.iter().enumerate().map(factor).collect::<Result<Vec<_>>>()?;
        let Range { start: low, end: high } = self.outlier_range;
        check::positive("the width of the outliers' range", high - low)?;
        let mut values: Vec<f64> = try_zeros("the generated rows", n_rows, p)?;
        let mut random = random_stream(seed, 0);
        let codes = self.shuffled_codes(n_rows, &mut random)?;
        let mut noise = vec![0.0; p];
        for (row, &code) in values.chunks_exact_mut(p).zip(&codes) {
            let Some(factor) = factors.get(code as usize) else {
                row.fill_with(|| low + (high - low) * random.random::<f64>());
                continue;
            };
            self.noise.fill(&mut noise, &mut random);
            for (i, (value, center)) in
                row.iter_mut().zip(&self.clusters[code as usize].center).enumerate()
            {
                *value = center + (0..=i).map(|j| factor.lower()[(i, j)] * noise[j]).sum::<f64>();
            }
        }
        Ok(Generated {
            x: OwnedFeatures::row_major(values, p)?,
            truth: Assignments::from_codes(codes, factors.len())?,
        })
    }

    fn shuffled_codes(&self, n_rows: usize, random: &mut Random) -> Result<Vec<u32>> {
        check::probability("the share of outliers", self.outlier_share)?;
        let shares: Vec<f64> = self.clusters.iter().map(|cluster| cluster.share).collect();
        check::weights(&shares, shares.len()).map_err(|error| error.within("shares"))?;
        let total = shares.iter().sum::<f64>();
        let inliers = (n_rows as f64 * (1.0 - self.outlier_share)).round();
        let mut codes = Vec::with_capacity(n_rows);
        let mut reached = 0.0;
        for (code, share) in (0..).zip(shares) {
            reached += share;
            codes.resize((reached / total * inliers).round() as usize, code);
        }
        codes.resize(n_rows, Assignments::TRIMMED);
        codes.shuffle(random);
        Ok(codes)
    }
}

impl Cluster {
    fn factor(&self, n_features: usize) -> Result<Cholesky> {
        check::length("the center", self.center.len(), n_features)?;
        check::finite("the center", &self.center)?;
        let shape = self.shape.as_ref().map_err(Error::clone)?;
        let mirrors = |i: usize, j: usize| {
            (shape[(i, j)] - shape[(j, i)]).abs()
                <= 1e-6 * shape[(i, i)].sqrt() * shape[(j, j)].sqrt()
        };
        let is_symmetric = shape.shape() == (n_features, n_features)
            && (0..n_features).all(|i| (0..i).all(|j| mirrors(i, j)));
        is_symmetric.then(|| Cholesky::new(shape.as_ref())).flatten().ok_or_else(|| {
            let message = format!(
                "the shape must be {n_features} × {n_features}, symmetric and positive definite"
            );
            Error::new(ErrorKind::InvalidSetting, message)
        })
    }
}

impl Noise {
    fn fill(self, noise: &mut [f64], random: &mut Random) {
        noise.fill_with(|| match self {
            Self::Laplace => random.sample::<f64, _>(Exp1) - random.sample::<f64, _>(Exp1),
            _ => random.sample(StandardNormal),
        });
        if let Self::EllipticalLaplace = self {
            let radius: f64 = random.sample_iter::<f64, _>(Exp1).take(noise.len()).sum();
            let norm = noise.iter().map(|z| z * z).sum::<f64>().sqrt().max(f64::MIN_POSITIVE);
            noise.iter_mut().for_each(|z| *z = *z / norm * radius);
        }
    }
}
