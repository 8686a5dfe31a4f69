//! The leading singular vectors of a matrix as it is.

use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Accepts, Data, Features, OwnedFeatures, Result, impl_fit, impl_model};

use crate::projection::{Affine, fix_signs};
use crate::routes::{Problem, Wanted};

/// The best approximation of rank k to X, without centring: latent semantic analysis, for counts.
///
/// Its routes, accuracy and cost are those of [`Pca`](crate::Pca). It matches scikit-learn's
/// `TruncatedSVD(algorithm="arpack")` and R's `svd`.
///
/// ```
/// use statlearn_decomposition::TruncatedSvd;
///
/// let svd = TruncatedSvd::new(1).fit(&[[3.0, 0.0], [4.0, 0.0], [0.0, 1.0]])?;
/// assert!((svd.singular_values()[0] - 5.0).abs() < 1e-12);
/// # Ok::<(), statlearn_decomposition::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct TruncatedSvd(Problem);

impl TruncatedSvd {
    /// Keeps the leading `n_components`, which may be at most min(n, p).
    pub fn new(n_components: usize) -> Self {
        Self(Problem { wanted: Wanted::Count(n_components), centre: false, standardize: false })
    }

    /// Fits data with weights.
    pub fn fit_with(&self, data: Data<'_>) -> Result<SvdModel> {
        self.0.check()?;
        Accepts::any_layout("TruncatedSvd").unsupervised(&data)?;
        let eigen = self.0.solve(data)?.eigen;
        let mut axes = eigen.vectors;
        fix_signs(&mut axes);
        Ok(SvdModel {
            axes,
            singular_values: eigen.values.iter().map(|square| square.sqrt()).collect(),
        })
    }
}

impl_fit!(TruncatedSvd => SvdModel);

/// A fitted [`TruncatedSvd`].
#[derive(Debug, Clone, PartialEq)]
pub struct SvdModel {
    axes: Mat<f64>,
    singular_values: Vec<f64>,
}

impl SvdModel {
    /// The singular values, the largest first.
    pub fn singular_values(&self) -> &[f64] {
        &self.singular_values
    }

    /// The right singular vectors, one in each row, with its largest entry positive.
    pub fn axes(&self) -> MatRef<'_, f64> {
        self.axes.transpose()
    }

    /// X·V, which for the training rows is U·Σ.
    pub fn transform<'a>(&self, x: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        Affine { centre: &[], matrix: self.axes.as_ref(), offset: &[] }.apply(x.into())
    }

    /// The rows that have the given scores.
    pub fn inverse_transform<'a>(&self, scores: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        Affine { centre: &[], matrix: self.axes().to_owned().as_ref(), offset: &[] }
            .apply(scores.into())
    }
}

impl_model!(Transform for SvdModel);

#[cfg(feature = "serde")]
mod wire {
    use statlearn_compute::{flatten, unflatten};

    use super::{Result, SvdModel};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        singular_values: Vec<f64>,
        axes: Vec<f64>,
    }

    impl SvdModel {
        fn to_wire(&self) -> V1 {
            V1 { singular_values: self.singular_values.clone(), axes: flatten(self.axes.as_ref()) }
        }

        fn from_wire(V1 { singular_values, axes }: V1) -> Result<Self> {
            crate::projection::check_sizes("singular_values", &singular_values)?;
            let k = singular_values.len();
            Ok(Self {
                axes: unflatten("axes", &axes, (axes.len() / k).max(1), k)?,
                singular_values,
            })
        }
    }

    statlearn_core::saved_model!(SvdModel as "SvdModel", version 1 as V1);
}
