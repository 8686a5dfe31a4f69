//! The leading singular vectors of a matrix as it is.

use std::fmt;

use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{
    Accepts, Data, Features, Names, OwnedFeatures, Result, brief_debug, impl_fit, impl_model,
};

use crate::fast::routes;
use crate::naming::Naming;
use crate::problem::{Problem, Wanted};
use crate::projection::{Affine, fix_signs};

/// The best approximation of rank k to X, without centering: latent semantic analysis, for counts.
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
pub struct TruncatedSvd {
    n_components: usize,
}

impl TruncatedSvd {
    /// Keeps the leading `n_components`, which may be at most min(n, p).
    pub fn new(n_components: usize) -> Self {
        Self { n_components }
    }

    /// Fits data with weights.
    pub fn fit_with(&self, data: Data<'_>) -> Result<SvdModel> {
        let wanted = Wanted::Count(self.n_components);
        let problem = Problem { wanted, center: false, standardize: false };
        problem.check()?;
        Accepts::any_layout("TruncatedSvd").unsupervised(&data)?;
        let mut eigen = routes::solve(&problem, data)?.eigen;
        fix_signs(&mut eigen.vectors);
        let singular_values = eigen.values.iter().map(|square| square.sqrt()).collect();
        SvdModel::new(eigen.vectors, singular_values, data.x().column_names())
    }
}

impl_fit!(TruncatedSvd => SvdModel);
statlearn_core::impl_step!(TruncatedSvd: () => Sparse);

/// A fitted [`TruncatedSvd`].
#[derive(Clone, PartialEq)]
pub struct SvdModel {
    axes: Mat<f64>,
    singular_values: Vec<f64>,
    naming: Naming,
}

brief_debug!(SvdModel { singular_values, axes });

impl SvdModel {
    fn new(axes: Mat<f64>, singular_values: Vec<f64>, names: &Names) -> Result<Self> {
        Ok(Self { naming: Naming::new(names, "SV", axes.shape())?, axes, singular_values })
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        &self.naming.features
    }

    /// The number of columns that it takes.
    pub fn n_features(&self) -> usize {
        self.axes.nrows()
    }

    /// The number of components kept.
    pub fn n_components(&self) -> usize {
        self.singular_values.len()
    }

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
        Affine::scoring(&[], self.axes.as_ref(), &self.naming).apply(x.into())
    }

    /// The rows that have the given scores.
    pub fn inverse_transform<'a>(&self, scores: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        Affine::reconstructing(self.axes().to_owned().as_ref(), &[], &self.naming)
            .apply(scores.into())
    }
}

impl_model!(Transform for SvdModel);

impl fmt::Display for SvdModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "truncated SVD: {} components of {} features",
            self.n_components(),
            self.n_features()
        )
    }
}

#[cfg(feature = "serde")]
mod wire {
    use statlearn_compute::{flatten, unflatten};
    use statlearn_core::saved::Named;

    use super::{Result, SvdModel};

    #[derive(serde::Serialize, serde::Deserialize)]
    struct V1 {
        singular_values: Vec<f64>,
        axes: Vec<f64>,
    }

    impl SvdModel {
        fn to_wire(&self) -> Named<V1> {
            let axes = flatten(self.axes.as_ref());
            Named::new(self.names(), V1 { singular_values: self.singular_values.clone(), axes })
        }

        fn from_wire(wire: Named<V1>) -> Result<Self> {
            let (names, V1 { singular_values, axes }) = wire.split()?;
            crate::projection::check_sizes("singular_values", &singular_values)?;
            let n_components = singular_values.len();
            let n_features = (axes.len() / n_components).max(1);
            Self::new(unflatten("axes", &axes, n_features, n_components)?, singular_values, &names)
        }
    }

    statlearn_core::saved_model!(
        SvdModel as "SvdModel",
        version 2 as Named<V1>,
        version 1 as V1 => Named::unnamed,
    );
}
