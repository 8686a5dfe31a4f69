//! Principal components in a kernel's feature space.

use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{
    Accepts, Data, Error, ErrorKind, Features, OwnedFeatures, Result, check, impl_fit, impl_model,
};
use statlearn_linalg_utils::slices::dot;
use statlearn_linalg_utils::{parallel, sample_divisor};

use crate::gram_routes::{Keep, leading};
use crate::projection::{Affine, fix_signs};

/// Kernel PCA, from the n × n Gram matrix of the training rows.
///
/// It finds the leading eigenvectors of that matrix once it is centred in feature space, in O(n²k)
/// time, on one copy of it. An eigenvalue within the matrix's rounding of 0, or below, gives scores of
/// 0. It matches scikit-learn's `KernelPCA(kernel="precomputed")` and R's `kernlab::kpca`.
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
        check::at_least("n_components", self.n_components, 1)?;
        Accepts::dense("KernelPca").unsupervised(&data)?;
        let (x, n, total) = (data.x(), data.n_rows(), data.total_weight());
        check::length("each row of the Gram matrix", x.n_columns(), n)?;
        if self.n_components > n {
            return Err(Error::setting(
                "n_components",
                self.n_components,
                format_args!("at most {n}, the number of rows"),
            ));
        }
        x.check_finite()?;
        let (divisor, mut gram) = (sample_divisor(total)?, x.to_mat()?);
        let (largest, precision) =
            (gram.norm_max(), if x.is_f32() { f64::from(f32::EPSILON) } else { f64::EPSILON });
        require_symmetry(gram.as_ref(), precision.sqrt() * largest)?;
        if !(1e-140..1e140).contains(&(largest * total)) && largest > 0.0 {
            return Err(x.non_finite_error());
        }

        let weights = data.sample_weights().map_or_else(|| vec![1.0; n], <[f64]>::to_vec);
        let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
        let means: Vec<f64> = (0..n).map(|j| dot(gram.col_as_slice(j), &weights) / total).collect();
        let grand_mean = dot(&means, &weights) / total;
        for j in 0..n {
            for (i, entry) in gram.col_as_slice_mut(j).iter_mut().enumerate() {
                *entry = (*entry - (means[i] + means[j]) + grand_mean) * (roots[i] * roots[j]);
            }
        }
        let eigen = parallel::enter(n * n * 64, || {
            leading(gram.as_ref(), Keep::Count(self.n_components), data.monitor())
        })?;
        let noise = 4.0 * precision * largest * total;
        let values: Vec<f64> =
            eigen.values.iter().map(|&value| if value > noise { value } else { 0.0 }).collect();

        let mut scores = Mat::from_fn(n, values.len(), |i, k| {
            if roots[i] > 0.0 { eigen.vectors[(i, k)] / roots[i] } else { 0.0 }
        });
        fix_signs(&mut scores);
        // Coefficients that sum to 0 centre a new row's kernel values by themselves.
        let centres: Vec<f64> =
            (0..values.len()).map(|k| dot(scores.col_as_slice(k), &weights) / total).collect();
        let coefficient = |i: usize, k: usize| {
            if values[k] > 0.0 {
                weights[i] * (scores[(i, k)] - centres[k]) / values[k].sqrt()
            } else {
                0.0
            }
        };
        let coefficients = Mat::from_fn(n, values.len(), coefficient);
        Ok(KernelPcaModel {
            means,
            coefficients,
            variances: values.iter().map(|value| value / divisor).collect(),
        })
    }
}

impl_fit!(KernelPca => KernelPcaModel);

fn require_symmetry(gram: MatRef<'_, f64>, tolerance: f64) -> Result<()> {
    for rows in parallel::blocks(0..gram.nrows(), 16) {
        let mut pairs = (0..rows.end).flat_map(|j| rows.clone().map(move |i| (i, j)));
        if let Some((i, j)) = pairs.find(|&(i, j)| (gram[(i, j)] - gram[(j, i)]).abs() > tolerance)
        {
            let message = format!(
                "a Gram matrix is symmetric, but its entries ({i}, {j}) and ({j}, {i}) differ"
            );
            return Err(Error::new(ErrorKind::InvalidData, message));
        }
    }
    Ok(())
}

/// A fitted [`KernelPca`].
#[derive(Debug, Clone, PartialEq)]
pub struct KernelPcaModel {
    means: Vec<f64>,
    coefficients: Mat<f64>,
    variances: Vec<f64>,
}

impl KernelPcaModel {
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
        Affine { centre: &self.means, matrix: self.coefficients.as_ref(), offset: &[] }
            .apply(kernel_values.into())
    }
}

impl_model!(Transform for KernelPcaModel);

#[cfg(feature = "serde")]
mod wire {
    use statlearn_linalg_utils::dense::{flatten, unflatten};

    use super::{KernelPcaModel, Result, check};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        means: Vec<f64>,
        coefficients: Vec<f64>,
        variances: Vec<f64>,
    }

    impl KernelPcaModel {
        fn to_wire(&self) -> V1 {
            V1 {
                means: self.means.clone(),
                coefficients: flatten(self.coefficients.as_ref()),
                variances: self.variances.clone(),
            }
        }

        fn from_wire(V1 { means, coefficients, variances }: V1) -> Result<Self> {
            crate::projection::check_sizes("variances", &variances)?;
            check::at_least("the number of means", means.len(), 1)?;
            check::finite("means", &means)?;
            Ok(Self {
                coefficients: unflatten(
                    "coefficients",
                    &coefficients,
                    means.len(),
                    variances.len(),
                )?,
                means,
                variances,
            })
        }
    }

    statlearn_core::saved_model!(KernelPcaModel, version 1 as V1);
}
