//! Principal components in a kernel's feature space (Schölkopf, Smola and Müller, 1998).

use std::fmt;

use statlearn_compute::parallel;
use statlearn_compute::slices::dot;
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{
    Accepts, Data, Error, Features, Names, OwnedFeatures, Result, brief_debug, check, impl_fit,
    impl_model,
};
use statlearn_linalg_utils::{SymmetricEigen, sample_divisor};

use crate::fast::leading::{leading_eigenpairs, least_cost};
use crate::fast::symmetric_copy::symmetric_copy;
use crate::keep::Keep;
use crate::naming::Naming;
use crate::problem::SAFE_TRACES;
use crate::projection::{Affine, fix_signs};

/// A centered entry is a sum of this many terms, each with a rounding error.
const CENTERING_TERMS: usize = 4;

/// A symmetric matrix that a fit may overwrite.
pub(crate) struct Gram {
    pub values: Mat<f64>,
    pub largest_entry: f64,
    /// The relative rounding error of its entries.
    pub precision: f64,
}

/// Kernel PCA, from the n × n Gram matrix of the training rows.
///
/// It finds the leading eigenvectors of that matrix once it is centered in feature space, in O(n²k)
/// time, on one copy of it. An eigenvalue within the matrix's rounding of 0, or below, gives scores of
/// 0. It matches scikit-learn's `KernelPCA(kernel="precomputed")`. The scores of R's `kernlab::kpca`
/// are √n times these.
///
/// ```
/// use statlearn_decomposition::KernelPca;
///
/// // The linear kernel of the points 0, 1 and 2.
/// let gram = [[0.0, 0.0, 0.0], [0.0, 1.0, 2.0], [0.0, 2.0, 4.0]];
/// let model = KernelPca::new(1).fit(&gram)?;
/// assert!((model.variances()[0] - 1.0).abs() < 1e-12);
/// # Ok::<(), statlearn_decomposition::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct KernelPca {
    n_components: usize,
}

impl KernelPca {
    /// Keeps the leading `n_components`, which may be at most n.
    pub fn new(n_components: usize) -> Self {
        Self { n_components }
    }

    /// Fits a Gram matrix, with a weight for each of its rows.
    pub fn fit_with(&self, data: Data<'_>) -> Result<KernelPcaModel> {
        Accepts::dense("KernelPca").unsupervised(&data)?;
        let x = data.x();
        check::length("each row of the Gram matrix", x.n_columns(), x.n_rows())?;
        self.check(x.n_rows())?;
        let precision = if x.is_f32() { f64::from(f32::EPSILON) } else { f64::EPSILON };
        let (values, largest_entry) = symmetric_copy(x, precision.sqrt())?;
        self.fit_gram(Gram { values, largest_entry, precision }, data)
    }

    pub(crate) fn check(&self, n_rows: usize) -> Result<()> {
        check::at_least("n_components", self.n_components, 1)?;
        if self.n_components > n_rows {
            let must_be = format!("at most {n_rows}, the number of rows");
            return Err(Error::setting("n_components", self.n_components, must_be));
        }
        Ok(())
    }

    /// The `data` give the weights, the names and the progress callback.
    pub(crate) fn fit_gram(&self, gram: Gram, data: Data<'_>) -> Result<KernelPcaModel> {
        let Gram { values: mut gram, largest_entry, precision } = gram;
        let x = data.x();
        let n = gram.nrows();
        let weights = data.sample_weights().map_or_else(|| vec![1.0; n], <[f64]>::to_vec);
        let total_weight = weights.iter().sum();
        let divisor = sample_divisor(total_weight)?;
        if largest_entry > 0.0 && !SAFE_TRACES.contains(&(largest_entry * total_weight)) {
            return Err(x.non_finite_error());
        }
        let means = center_and_weigh(&mut gram, &weights, total_weight);

        let keep = Keep::Count(self.n_components);
        let mut eigen = parallel::enter(least_cost(n), || {
            leading_eigenpairs(gram.as_ref(), keep, data.monitor())
        })?;
        let rounding = CENTERING_TERMS as f64 * precision * largest_entry * total_weight;
        for value in &mut eigen.values {
            *value = if *value > rounding { *value } else { 0.0 };
        }
        let coefficients = coefficients(&eigen, &weights, total_weight);
        let variances = eigen.values.iter().map(|value| value / divisor).collect();
        KernelPcaModel::new(means, coefficients, variances, x.column_names())
    }
}

impl_fit!(KernelPca => KernelPcaModel);
statlearn_core::impl_step!(KernelPca: () => Dense);

/// Replaces K with W^½K̃W^½, where K̃ᵢⱼ = Kᵢⱼ − meanᵢ − meanⱼ + the grand mean. Returns the columns' means.
fn center_and_weigh(gram: &mut Mat<f64>, weights: &[f64], total_weight: f64) -> Vec<f64> {
    let n = weights.len();
    let mean_of = |values: &[f64]| dot(values, weights) / total_weight;
    let means: Vec<f64> = (0..n).map(|j| mean_of(gram.col_as_slice(j))).collect();
    let grand_mean = mean_of(&means);
    let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
    parallel::map_columns(gram, parallel::block_length(CENTERING_TERMS * n), |first, columns| {
        for (j, column) in (first..).zip(columns) {
            for ((entry, mean), root) in column.iter_mut().zip(&means).zip(&roots) {
                *entry = (*entry - (mean + means[j]) + grand_mean) * (root * roots[j]);
            }
        }
    });
    means
}

/// The α = W^½u/√λ of each eigenpair (λ, u), which makes the axis Σ αᵢφ(xᵢ) a unit vector.
fn coefficients(eigen: &SymmetricEigen, weights: &[f64], total_weight: f64) -> Mat<f64> {
    let SymmetricEigen { values, vectors } = eigen;
    // W^−½u is proportional to the training rows' scores.
    let mut scores = Mat::from_fn(weights.len(), values.len(), |i, k| {
        if weights[i] > 0.0 { vectors[(i, k)] / weights[i].sqrt() } else { 0.0 }
    });
    fix_signs(&mut scores);
    // Coefficients that sum to 0 center a new row's kernel values by themselves.
    let mean_score = |k: usize| dot(scores.col_as_slice(k), weights) / total_weight;
    let mean_scores: Vec<f64> = (0..values.len()).map(mean_score).collect();
    Mat::from_fn(weights.len(), values.len(), |i, k| {
        if values[k] > 0.0 {
            weights[i] * (scores[(i, k)] - mean_scores[k]) / values[k].sqrt()
        } else {
            0.0
        }
    })
}

/// A fitted [`KernelPca`].
#[derive(Clone, PartialEq)]
pub struct KernelPcaModel {
    means: Vec<f64>,
    coefficients: Mat<f64>,
    variances: Vec<f64>,
    naming: Naming,
}

brief_debug!(KernelPcaModel { variances, means, coefficients });

impl KernelPcaModel {
    fn new(
        means: Vec<f64>,
        coefficients: Mat<f64>,
        variances: Vec<f64>,
        names: &Names,
    ) -> Result<Self> {
        let naming = Naming::new(names, "PC", coefficients.shape())?;
        Ok(Self { means, coefficients, variances, naming })
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        &self.naming.features
    }

    /// The number of columns that it takes: one for each training row.
    pub fn n_features(&self) -> usize {
        self.means.len()
    }

    /// The number of components kept.
    pub fn n_components(&self) -> usize {
        self.variances.len()
    }

    /// The variance of each score: its eigenvalue over the total weight minus 1.
    pub fn variances(&self) -> &[f64] {
        &self.variances
    }

    /// Each axis as a combination of the training rows' images, one in each row.
    pub fn coefficients(&self) -> MatRef<'_, f64> {
        self.coefficients.transpose()
    }

    /// The scores of new rows, from their kernel values against each training row. The training row
    /// that scores furthest from 0 on a component scores above 0.
    pub fn transform<'a>(&self, kernel_values: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        Affine::scoring(&self.means, self.coefficients.as_ref(), &self.naming)
            .apply(kernel_values.into())
    }
}

impl_model!(Transform for KernelPcaModel);

impl fmt::Display for KernelPcaModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "kernel PCA: {} components of {} rows", self.n_components(), self.n_features())
    }
}

#[cfg(feature = "serde")]
mod wire {
    use statlearn_compute::{flatten, unflatten};
    use statlearn_core::saved::Named;

    use super::{KernelPcaModel, Result, check};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        means: Vec<f64>,
        coefficients: Vec<f64>,
        variances: Vec<f64>,
    }

    impl KernelPcaModel {
        fn to_wire(&self) -> Named<V1> {
            let fitted = V1 {
                means: self.means.clone(),
                coefficients: flatten(self.coefficients.as_ref()),
                variances: self.variances.clone(),
            };
            Named::new(self.names(), fitted)
        }

        fn from_wire(wire: Named<V1>) -> Result<Self> {
            let (names, V1 { means, coefficients, variances }) = wire.split()?;
            crate::projection::check_sizes("variances", &variances)?;
            check::at_least("the number of means", means.len(), 1)?;
            check::finite("means", &means)?;
            let coefficients =
                unflatten("coefficients", &coefficients, means.len(), variances.len())?;
            Self::new(means, coefficients, variances, &names)
        }
    }

    statlearn_core::saved_model!(
        KernelPcaModel as "KernelPcaModel",
        version 2 as Named<V1>,
        version 1 as V1 => Named::unnamed,
    );
}
