//! Principal component analysis.

use statlearn_core::{Accepts, Data, Error, ErrorKind, Monitor, Result, impl_fit};
use statlearn_linalg_utils::Moments;

use crate::fast::routes;
use crate::pca_model::PcaModel;
use crate::problem::{Problem, Wanted};
use crate::solvers::covariance;

/// Principal component analysis: the orthonormal axes along which the centered rows vary most.
///
/// It takes the cheapest route that gives every kept component accurately: the covariance matrix, the
/// rows' Gram matrix, block Lanczos iteration, or QR and an SVD. Variances divide by the total weight
/// minus 1, and each axis has its largest entry positive.
///
/// With r = min(n, p), k components take O(np·min(r, k)) time, and O(r²) or O(pk) memory. Sparse
/// features are centered and scaled implicitly. X is copied only if it is wide and the kept variances
/// span more than 1e7, or if it is CSC and a covariance matrix is formed. It matches scikit-learn's
/// `PCA` and R's `prcomp`.
///
/// ```
/// use statlearn_decomposition::Pca;
///
/// let pca = Pca::new(1).fit(&[[-1.0, 0.0], [1.0, 0.0], [0.0, 0.5], [0.0, -0.5]])?;
/// assert!((pca.variance_ratios()[0] - 0.8).abs() < 1e-12);
/// # Ok::<(), statlearn_decomposition::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Pca {
    pub(crate) problem: Problem,
    pub(crate) whiten: bool,
}

impl Pca {
    fn keeping(wanted: Wanted) -> Self {
        Self { problem: Problem { wanted, center: true, standardize: false }, whiten: false }
    }

    /// Keeps the leading `n_components`, which may be at most min(n, p).
    pub fn new(n_components: usize) -> Self {
        Self::keeping(Wanted::Count(n_components))
    }

    /// Keeps the fewest components that hold at least this fraction of the variance.
    pub fn keeping_variance(fraction: f64) -> Self {
        Self::keeping(Wanted::Fraction(fraction))
    }

    /// Keeps all min(n, p) components.
    pub fn all() -> Self {
        Self::keeping(Wanted::All)
    }

    /// Whether to give each column variance 1 first, as R's `scale. = TRUE`. A constant column is left
    /// as it is. The default is not to.
    #[must_use]
    pub fn standardize(self, standardize: bool) -> Self {
        Self { problem: Problem { standardize, ..self.problem }, ..self }
    }

    /// Whether to give each score variance 1. A component without variance scores 0. The default is
    /// not to.
    #[must_use]
    pub fn whiten(self, whiten: bool) -> Self {
        Self { whiten, ..self }
    }

    /// Fits data with weights.
    pub fn fit_with(&self, data: Data<'_>) -> Result<PcaModel> {
        self.problem.check()?;
        Accepts::any_layout("Pca").unsupervised(&data)?;
        PcaModel::fitted(routes::solve(&self.problem, data)?, self.whiten)?
            .named(data.x().column_names())
    }

    /// Fits the rows behind `moments`. It is an error if a kept component is too small for that.
    pub fn fit_moments(&self, moments: &Moments) -> Result<PcaModel> {
        self.problem.check()?;
        let Some(components) = covariance::solve(&self.problem, moments, Monitor::default())?
        else {
            let message = "the smallest of these components is too small for moments to give accurately; \
                           keep fewer, or fit the rows themselves";
            return Err(Error::new(ErrorKind::Numerical, message));
        };
        PcaModel::fitted(components, self.whiten)
    }
}

impl_fit!(Pca => PcaModel);
statlearn_core::impl_step!(Pca: () => SparseUncentered);
