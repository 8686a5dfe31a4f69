//! Principal components in a kernel's feature space.

use statlearn_compute::distance::largest_magnitude;
use statlearn_compute::slices::{add_scaled, dot};
use statlearn_compute::{Frame, parallel, try_huge_mat};
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{
    Accepts, Data, Error, ErrorKind, Features, OwnedFeatures, Result, check, impl_fit, impl_model,
};
use statlearn_linalg_utils::sample_divisor;

use crate::gram_routes::{Keep, leading};
use crate::projection::{Affine, fix_signs};

/// Kernel PCA, from the n × n Gram matrix of the training rows.
///
/// It finds the leading eigenvectors of that matrix once it is centred in feature space, in O(n²k)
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
        let divisor = sample_divisor(total)?;
        let precision = if x.is_f32() { f64::from(f32::EPSILON) } else { f64::EPSILON };
        let (mut gram, largest) = symmetric_copy(x, precision.sqrt())?;
        if !(1e-140..1e140).contains(&(largest * total)) && largest > 0.0 {
            return Err(x.non_finite_error());
        }

        let weights = data.sample_weights().map_or_else(|| vec![1.0; n], <[f64]>::to_vec);
        let roots: Vec<f64> = weights.iter().map(|weight| weight.sqrt()).collect();
        let means: Vec<f64> = (0..n).map(|j| dot(gram.col_as_slice(j), &weights) / total).collect();
        let grand_mean = dot(&means, &weights) / total;
        parallel::map_columns(&mut gram, parallel::block_length(4 * n), |first, columns| {
            for (j, column) in (first..).zip(columns) {
                for ((entry, mean), root) in column.iter_mut().zip(&means).zip(&roots) {
                    *entry = (*entry - (mean + means[j]) + grand_mean) * (root * roots[j]);
                }
            }
        });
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

/// A copy of a Gram matrix, and its largest entry. Mirrored entries may differ by `tolerance` of that.
fn symmetric_copy(x: Features<'_>, tolerance: f64) -> Result<(Mat<f64>, f64)> {
    let n = x.n_rows();
    let (mut gram, frame) = (try_huge_mat("a copy of the Gram matrix", n, n)?, Frame::identity(n));
    let sizes = parallel::map_columns(
        &mut gram,
        parallel::block_length(16 * n).max(32),
        |first, columns| {
            let (rows, mut tile) = (first..first + columns.len(), vec![0.0; columns.len() * n]);
            frame.pack_rows(x, rows.clone(), &mut tile, n);
            columns
                .iter_mut()
                .zip(tile.chunks(n))
                .for_each(|(column, row)| column.copy_from_slice(row));
            let largest = largest_magnitude(&tile);
            frame.pack_rows(x.transpose(), rows, &mut tile, n);
            columns
                .iter()
                .zip(tile.chunks_mut(n))
                .for_each(|(column, row)| add_scaled(row, -1.0, column));
            [largest, largest_magnitude(&tile)]
        },
    );
    let [largest, gap] =
        [0, 1].map(|at| largest_magnitude(&Vec::from_iter(sizes.iter().map(|size| size[at]))));
    if gap <= tolerance * largest && largest.is_finite() {
        return Ok((gram, largest));
    }
    x.check_finite()?;
    let mut pairs = (0..n).flat_map(|i| (0..i).map(move |j| (i, j)));
    let (i, j) =
        pairs.find(|&(i, j)| (gram[(i, j)] - gram[(j, i)]).abs() >= gap).unwrap_or_default();
    let message =
        format!("a Gram matrix is symmetric, but its entries ({i}, {j}) and ({j}, {i}) differ");
    Err(Error::new(ErrorKind::InvalidData, message))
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
    use statlearn_compute::{flatten, unflatten};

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

    statlearn_core::saved_model!(KernelPcaModel as "KernelPcaModel", version 1 as V1);
}
