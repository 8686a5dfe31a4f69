//! Nyström's approximate feature map (Williams and Seeger, 2001).

use std::fmt;

use rand::RngExt;
use statlearn_compute::slices::dot;
use statlearn_compute::{ByRows, arg_max};
use statlearn_core::faer::Mat;
use statlearn_core::{
    Accepts, DEFAULT_SEED, Data, Error, ErrorKind, Features, Monitor, Names, OwnedFeatures, Result,
    Step, Takes, brief_debug, check, impl_fit, impl_model, random_stream, try_mat,
};
use statlearn_linalg_utils::Cholesky;

use super::expansion::Expansion;
use super::formula::{Form, Kernel};
use super::space::{LinearOrigin, Space};
use super::terms::Terms;
use crate::fast::kernel_matrix::values_between;
use crate::fast::triangular_map::TriangularMap;

/// A landmark adds nothing if less than this share of its K(x, x) is new. Its feature would be rounding
/// over the root of this, and so keep 11 digits.
const LEAST_NEW_SHARE: f64 = 1e-10;

/// Features whose inner products approximate a kernel, so that a linear model on them is a kernel model,
/// at a cost that is linear in the rows.
///
/// It draws m of the rows as landmarks, and projects each row's image in the kernel's space onto theirs:
/// φ(a)·φ(b) = kₐᵀK⁻¹k_b, where K is the landmarks' Gram matrix, and kₐ has the kernel's values between a
/// and them. That is exact if a or b is a landmark. A landmark that adds nothing to the others is dropped.
/// These are the features of scikit-learn's `Nystroem`, but for a rotation.
///
/// A fit takes O(m³ + m²·p), and one pass for a default γ. A row's features take O(m·p + m²), and are
/// dense, in the row's precision.
///
/// ```
/// use statlearn_kernels_svm::{LinearSvc, Nystrom, Pipeline};
///
/// let x: Vec<[f64; 1]> = (-200..200).map(|i| [f64::from(i) / 100.0]).collect();
/// let is_inside: Vec<bool> = x.iter().map(|[value]| value.abs() < 1.0).collect();
/// let model = Pipeline::new(Nystrom::new(20), LinearSvc::new()).fit(&x, &is_inside)?;
/// assert_eq!(model.predict(&[[-1.5], [0.3], [1.5]])?, [false, true, false]);
/// # Ok::<(), statlearn_kernels_svm::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Nystrom {
    n_landmarks: usize,
    kernel: Kernel,
    seed: u64,
}

impl_fit!(Nystrom => NystromMap);

impl Step for Nystrom {
    type Target = ();

    fn takes(&self, _next: Takes) -> Takes {
        self.kernel.takes()
    }
}

impl Nystrom {
    /// Draws up to `n_landmarks` rows, for the RBF kernel with a γ that follows the data's variance.
    pub fn new(n_landmarks: usize) -> Self {
        Self { n_landmarks, kernel: Kernel::rbf(), seed: DEFAULT_SEED }
    }

    /// Sets the kernel, which may be neither sigmoid nor precomputed.
    #[must_use]
    pub fn kernel(self, kernel: Kernel) -> Self {
        Self { kernel: Kernel { gamma: kernel.gamma.or(self.kernel.gamma), ..kernel }, ..self }
    }

    /// Sets the kernel's γ.
    #[must_use]
    pub fn gamma(self, gamma: f64) -> Self {
        Self { kernel: self.kernel.gamma(gamma), ..self }
    }

    /// Sets the seed of the landmarks.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Fits data that may have a progress callback, and weights, by which the landmarks are drawn.
    pub fn fit_with(&self, data: Data<'_>) -> Result<NystromMap> {
        check::at_least("n_landmarks", self.n_landmarks, 1)?;
        let is_indefinite = self.kernel.form == Form::Sigmoid || self.kernel.offset < 0.0;
        if is_indefinite || self.kernel.form == Form::Precomputed {
            let must_be = "a positive semidefinite function of rows";
            return Err(Error::setting("the kernel", &self.kernel, must_be));
        }
        Accepts::any_layout("Nystrom").unsupervised(&data)?;
        let by_rows = ByRows::new(data.x())?;
        let x = by_rows.view();
        let space = Space::fit(&self.kernel, x, data.sample_weights(), LinearOrigin::Zero)?;
        let drawn = self.draw(data);
        let candidates = x.select(&drawn)?;
        let gram = values_between(&space, candidates.view(), candidates.view())?;
        let (pivots, lower) = pivoted_cholesky(&gram, data.monitor())?;

        // With K = LLᵀ, the features are L⁻¹k.
        let inverse = Cholesky::from_lower(lower).inverse_lower();
        let feature = |j: usize| Terms {
            vectors: (0..=j).collect(),
            coefficients: inverse.row(j).iter().take(j + 1).copied().collect(),
            intercept: 0.0,
            plane: None,
        };
        let features = (0..pivots.len()).map(feature).collect();
        let rows: Vec<usize> = pivots.iter().map(|&pivot| drawn[pivot]).collect();
        NystromMap::new(Expansion::new(space, Some(x.select(&rows)?), rows, features)?)
    }

    /// Rows drawn by weight without replacement: those whose exponential clocks ring first.
    fn draw(&self, data: Data<'_>) -> Vec<usize> {
        let mut random = random_stream(self.seed, 0);
        let weight = |row: usize| data.sample_weights().map_or(1.0, |weights| weights[row]);
        let clock = |row: usize| (-(1.0 - random.random::<f64>()).ln() / weight(row), row);
        let mut clocks: Vec<_> =
            (0..data.n_rows()).filter(|&row| weight(row) > 0.0).map(clock).collect();
        if clocks.len() > self.n_landmarks {
            clocks.select_nth_unstable_by(self.n_landmarks, |a, b| a.0.total_cmp(&b.0));
            clocks.truncate(self.n_landmarks);
        }
        let mut rows: Vec<usize> = clocks.into_iter().map(|(_, row)| row).collect();
        rows.sort_unstable();
        rows
    }
}

/// Takes next the point of which the greatest share is new, until none adds anything. Returns those
/// points, and the Cholesky factor of their Gram matrix.
fn pivoted_cholesky(gram: &Mat<f64>, monitor: Monitor<'_>) -> Result<(Vec<usize>, Mat<f64>)> {
    let m = gram.nrows();
    // Each point's row of L, in a column.
    let mut features = try_mat("the landmarks' features", m, m)?;
    let mut unexplained: Vec<f64> = (0..m).map(|i| gram[(i, i)]).collect();
    let mut others: Vec<usize> =
        (0..m).filter(|&i| gram[(i, i)].is_normal() && gram[(i, i)] > 0.0).collect();
    let mut pivots = Vec::new();
    while !others.is_empty() {
        let rank = pivots.len();
        monitor.step("landmark", rank, Some(m))?;
        let pivot = others.remove(arg_max(others.iter().map(|&i| unexplained[i] / gram[(i, i)])));
        let root = unexplained[pivot].sqrt();
        features[(rank, pivot)] = root;
        for &i in &others {
            let explained = dot(&features.col_as_slice(i)[..rank], features.col_as_slice(pivot));
            features[(rank, i)] = (gram[(i, pivot)] - explained) / root;
            unexplained[i] -= features[(rank, i)].powi(2);
        }
        others.retain(|&i| unexplained[i] > LEAST_NEW_SHARE * gram[(i, i)]);
        pivots.push(pivot);
    }
    if pivots.is_empty() {
        let message = "the kernel is 0 at every landmark, so there are no features";
        return Err(Error::new(ErrorKind::Degenerate, message));
    }
    let lower = Mat::from_fn(pivots.len(), pivots.len(), |i, j| features[(j, pivots[i])]);
    Ok((pivots, lower))
}

/// A fitted [`Nystrom`].
#[derive(Clone)]
pub struct NystromMap {
    /// Each feature is a function of the landmarks up to its own.
    pub(crate) expansion: Expansion,
    map: TriangularMap,
    feature_names: Names,
}

brief_debug!(NystromMap { expansion });
impl_model!(Transform for NystromMap);

impl NystromMap {
    pub(crate) fn new(expansion: Expansion) -> Result<Self> {
        let feature_names = expansion.space.names.numbered("landmark", expansion.rows.len());
        Ok(Self { map: TriangularMap::new(&expansion)?, expansion, feature_names })
    }

    /// The names of the features, if they had any in training.
    pub fn names(&self) -> &Names {
        &self.expansion.space.names
    }

    /// The number of columns that it takes.
    pub fn n_features(&self) -> usize {
        self.expansion.space.n_features
    }

    /// The number of columns that it gives: one for each landmark that was kept.
    pub fn dimension(&self) -> usize {
        self.expansion.rows.len()
    }

    /// The training row of each landmark.
    pub fn landmark_rows(&self) -> &[usize] {
        &self.expansion.rows
    }

    /// The kernel, with the γ that is used.
    pub fn kernel(&self) -> &Kernel {
        &self.expansion.space.kernel
    }

    /// φ of each row.
    pub fn transform<'a>(&self, x: impl Into<Features<'a>>) -> Result<OwnedFeatures> {
        let x = x.into();
        self.expansion.check_rows(x)?;
        Ok(self.map.of_rows(&self.expansion.space, x)?.with_names(self.feature_names.clone()))
    }
}

impl fmt::Display for NystromMap {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "Nyström map: {} features to {}, {}",
            self.n_features(),
            self.dimension(),
            self.kernel()
        )
    }
}
