//! Weighted counts, means and centered cross-products.

use faer::{Mat, MatRef};
use statlearn_compute::simd::{Vector, lanes};
use statlearn_compute::{dispatch, slices};
use statlearn_core::{Error, ErrorKind, Result};

use super::ColumnSummary;

/// The total weight, the means and the centered cross-products of any number of rows.
///
/// It takes rows a chunk at a time, merges with the moments of other rows, and can be saved, so one
/// pass over data of any size, on one machine or many, is enough. `Standardize`, `Ols`, `Ridge`,
/// `ElasticNetPath` and `Pca` have a `fit_moments` that gives the fit that memory would have, or an
/// error where squaring the data has cost too many digits.
///
/// Adding n rows of p columns takes O(np²) time. The memory is O(p²).
///
/// ```
/// use statlearn_linalg_utils::{Data, Moments};
///
/// let (mut here, mut there) = (Moments::new(), Moments::new());
/// here.add_unlabeled(Data::unlabeled(&[[1.0, 2.0], [2.0, 4.0]]))?;
/// there.add_unlabeled(Data::unlabeled(&[[3.0, 6.0]]))?;
/// here.merge(&there)?;
/// assert_eq!(here.means(), [2.0, 4.0]);
/// assert_eq!(here.covariance()?[(0, 1)], 2.0);
/// # Ok::<(), statlearn_linalg_utils::Error>(())
/// ```
#[derive(Clone, PartialEq)]
pub struct Moments {
    pub(super) total_weight: f64,
    pub(super) has_target: bool,
    pub(super) precision: f64,
    /// Each mean is kept as origin + drift, so that a large mean costs a merge no digits. The
    /// target, if there is one, comes last.
    pub(super) origin: Vec<f64>,
    pub(super) drift: Vec<f64>,
    pub(super) products: Mat<f64>,
}

statlearn_core::brief_debug!(Moments {
    total_weight,
    has_target,
    precision,
    origin,
    drift,
    products
});

impl Default for Moments {
    fn default() -> Self {
        Self::new()
    }
}

impl Moments {
    /// The moments of no rows. The first chunk sets the number of columns.
    pub fn new() -> Self {
        let origin = Vec::new();
        let drift = Vec::new();
        let products = Mat::new();
        Self {
            total_weight: 0.0,
            has_target: false,
            precision: f64::EPSILON,
            origin,
            drift,
            products,
        }
    }

    /// Adds the rows that `other` has seen. After an error, nothing has changed.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if other.total_weight == 0.0 {
            return Ok(());
        }
        if self.total_weight == 0.0 {
            self.clone_from(other);
            return Ok(());
        }
        if (self.origin.len(), self.has_target) != (other.origin.len(), other.has_target) {
            let message =
                format!("cannot add {} to moments of {}", other.describe(), self.describe());
            return Err(Error::new(ErrorKind::Shape, message));
        }
        let width = self.origin.len();
        let total_weight = self.total_weight + other.total_weight;
        let share = other.total_weight / total_weight;
        let gap: Vec<f64> = (0..width)
            .map(|j| (other.origin[j] - self.origin[j]) + (other.drift[j] - self.drift[j]))
            .collect();
        let between = self.total_weight * share;
        let square =
            |j: usize| self.products[(j, j)] + other.products[(j, j)] + between * gap[j] * gap[j];
        if !(total_weight.is_finite() && (0..width).all(|j| square(j).is_finite())) {
            return Err(Error::new(
                ErrorKind::Numerical,
                "the merged moments overflow; rescale the data",
            ));
        }
        for j in 0..width {
            slices::add_scaled(
                self.products.col_as_slice_mut(j),
                1.0,
                other.products.col_as_slice(j),
            );
        }
        add_outer(&mut self.products, between, &gap);
        slices::add_scaled(&mut self.drift, share, &gap);
        self.total_weight = total_weight;
        self.precision = self.precision.max(other.precision);
        Ok(())
    }

    fn describe(&self) -> String {
        let target = if self.has_target { "with" } else { "without" };
        format!("{} columns {target} a target", self.n_features())
    }

    /// The sum of the weights: without weights, the number of rows.
    pub fn total_weight(&self) -> f64 {
        self.total_weight
    }

    /// The number of features.
    pub fn n_features(&self) -> usize {
        self.origin.len() - usize::from(self.has_target)
    }

    /// Each feature's mean.
    pub fn means(&self) -> Vec<f64> {
        (0..self.n_features()).map(|j| self.origin[j] + self.drift[j]).collect()
    }

    /// The target's mean, if the rows had targets.
    pub fn target_mean(&self) -> Option<f64> {
        self.has_target.then(|| self.origin[self.n_features()] + self.drift[self.n_features()])
    }

    /// Σ wᵢ(zᵢ − z̄)(zᵢ − z̄)ᵀ, where z is the features and then the target, if there is one.
    pub fn cross_products(&self) -> MatRef<'_, f64> {
        self.products.as_ref()
    }

    /// [`cross_products`](Self::cross_products) about the means or, without `center`, about 0.
    pub fn cross_products_about(&self, center: bool) -> Mat<f64> {
        let mut products = self.products.clone();
        if !center {
            let means: Vec<f64> = self.means().into_iter().chain(self.target_mean()).collect();
            add_outer(&mut products, self.total_weight, &means);
        }
        products
    }

    /// The features' covariance matrix, which divides by the total weight minus 1.
    pub fn covariance(&self) -> Result<Mat<f64>> {
        let p = self.n_features();
        let divisor = sample_divisor(self.total_weight)?;
        Ok(Mat::from_fn(p, p, |i, j| self.products[(i, j)] / divisor))
    }

    /// The features' correlation matrix. A constant column is an error.
    pub fn correlation(&self) -> Result<Mat<f64>> {
        let summary = self.summary()?;
        if let Some(j) = summary.deviations.iter().position(|&deviation| deviation == 0.0) {
            let message = format!("column {j} is constant, so it has no correlations; drop it");
            return Err(Error::new(ErrorKind::Degenerate, message));
        }
        let p = self.n_features();
        let norm = |j: usize| self.products[(j, j)].sqrt();
        let entry = |i, j| (self.products[(i, j)] / (norm(i) * norm(j))).clamp(-1.0, 1.0);
        Ok(Mat::from_fn(p, p, |i, j| if i == j { 1.0 } else { entry(i, j) }))
    }

    /// The features' means and standard deviations. It is an error if no rows were added.
    pub fn summary(&self) -> Result<ColumnSummary> {
        if self.total_weight == 0.0 {
            return Err(Error::new(ErrorKind::Shape, "the moments hold no rows; add some first"));
        }
        let variances = (0..self.n_features()).map(|j| self.products[(j, j)] / self.total_weight);
        Ok(ColumnSummary::from_variances(
            self.total_weight,
            self.means(),
            variances,
            self.precision,
        ))
    }

    /// The target's mean. It is an error if the rows came without targets.
    pub fn require_target(&self) -> Result<f64> {
        self.target_mean().ok_or_else(|| {
            Error::new(ErrorKind::Shape, "the moments hold no targets; add rows with Moments::add")
        })
    }
}

/// The divisor of a sample variance: the total weight minus 1, which must be positive.
pub fn sample_divisor(total_weight: f64) -> Result<f64> {
    /// Weights that were meant to sum to 1 can miss it by this much, if they were rounded to `f32`.
    const ROUNDING: f64 = 1e-6;
    if total_weight <= 1.0 + ROUNDING {
        let message = format!(
            "a sample variance needs more than one row, but the rows' weights sum to {total_weight}; \
             weights count copies of a row, so scale them up"
        );
        return Err(Error::new(ErrorKind::Degenerate, message));
    }
    Ok(total_weight - 1.0)
}

/// `matrix += factor·v·vᵀ`, keeping it exactly symmetric.
pub(super) fn add_outer(matrix: &mut Mat<f64>, factor: f64, v: &[f64]) {
    dispatch!(|simd| for j in 0..v.len() {
        let own = Vector::splat(simd, v[j]);
        let factor = Vector::splat(simd, factor);
        for (entries, others) in
            matrix.col_as_slice_mut(j).chunks_mut(lanes(simd)).zip(v.chunks(lanes(simd)))
        {
            let products = Vector::load_partial(simd, others) * own;
            (Vector::load_partial(simd, entries) + factor * products).store_partial(entries);
        }
    });
}

#[cfg(feature = "serde")]
mod wire {
    use statlearn_core::check;

    use super::{Moments, Result};
    use statlearn_compute::{flatten, unflatten};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        total_weight: f64,
        has_target: bool,
        precision: f64,
        origin: Vec<f64>,
        drift: Vec<f64>,
        products: Vec<f64>,
    }

    impl Moments {
        fn to_wire(&self) -> V1 {
            let Self { total_weight, has_target, precision, origin, drift, products } =
                self.clone();
            V1 {
                total_weight,
                has_target,
                precision,
                origin,
                drift,
                products: flatten(products.as_ref()),
            }
        }

        fn from_wire(wire: V1) -> Result<Self> {
            let V1 { total_weight, has_target, precision, origin, drift, products } = wire;
            let width = origin.len();
            check::non_negative("total_weight", total_weight)?;
            check::proper_fraction("precision", precision)?;
            check::at_least(
                "columns",
                width,
                usize::from(has_target) + usize::from(total_weight > 0.0),
            )?;
            check::length("drift", drift.len(), width)?;
            let means: Vec<f64> = origin.iter().zip(&drift).map(|(a, b)| a + b).collect();
            check::finite("means", &means)?;
            let products = unflatten("products", &products, width, width)?;
            (0..width)
                .try_for_each(|j| check::non_negative("a sum of squares", products[(j, j)]))?;
            Ok(Self { total_weight, has_target, precision, origin, drift, products })
        }
    }

    statlearn_core::saved_model!(Moments as "Moments", version 1 as V1);
}
