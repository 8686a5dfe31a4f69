//! The NMF estimator: its settings and its checks.

use statlearn_compute::slices::dot;
use statlearn_compute::{ByRows, Design, parallel};
use statlearn_core::faer::Mat;
use statlearn_core::{
    Accepts, Data, Error, ErrorKind, Features, Result, check, impl_fit, impl_step,
};

use super::alternation::{Factors, Stopping, alternate};
use super::divergence::Divergence;
use super::model::NmfModel;
use super::squared::SquaredLoss;
use super::start::from_singular_vectors;

pub(super) const ACCEPTS: Accepts = Accepts::any_layout("Nmf");

/// A fit takes at least this many passes over X.
const FEWEST_PASSES: usize = 20;

/// What [`Nmf`] minimises, summed over the entries x of X and μ of W·H.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
#[cfg_attr(feature = "serde", derive(serde::Deserialize), serde(rename_all = "snake_case"))]
pub enum NmfLoss {
    /// (x − μ)². Each component has length 1.
    #[default]
    Squared,
    /// x·ln(x/μ) − x + μ, which is half the Poisson deviance, and suits counts. Each component sums to 1.
    KullbackLeibler,
}

/// Non-negative matrix factorisation: X ≈ W·H, where no entry of W or H is below 0. So each row is a sum
/// of k parts, as a text is of topics or a spectrum of sources.
///
/// It minimises the [loss](NmfLoss), with each row's terms times its weight, from a start that the
/// singular vectors give. So it has no seed. It is a local search, and returns its last point even if
/// that has not converged; the [`report`](NmfModel::report) says so. The objective is that of
/// scikit-learn's `NMF(k)`, or of `NMF(k, beta_loss="kullback-leibler", solver="mu")`.
///
/// An iteration takes O(k) for each stored entry of X, and O((n + p)·k²). Under squared loss, dense X
/// is not copied. Otherwise its nonzero entries are copied twice.
///
/// ```
/// use statlearn_decomposition::Nmf;
///
/// let x = [[3.0, 4.0, 0.0], [6.0, 8.0, 0.0], [0.0, 0.0, 2.0], [3.0, 4.0, 1.0]];
/// let model = Nmf::new(2).fit(&x)?;
/// assert!((model.components()[(0, 1)] - 0.8).abs() < 1e-6);
/// assert!((model.transform(&x)?.get(1, 0).unwrap() - 10.0).abs() < 1e-6);
/// # Ok::<(), statlearn_decomposition::Error>(())
/// ```
#[derive(Debug, Clone, Copy, PartialEq)]
pub struct Nmf {
    n_components: usize,
    loss: NmfLoss,
    max_iterations: usize,
    tolerance: f64,
}

impl_fit!(Nmf => NmfModel);
impl_step!(Nmf: () => Sparse);

impl Nmf {
    /// Finds `n_components` parts, which may be at most min(n, p), under squared loss.
    pub fn new(n_components: usize) -> Self {
        Self { n_components, loss: NmfLoss::Squared, max_iterations: 2000, tolerance: 1e-5 }
    }

    /// Sets the loss.
    #[must_use]
    pub fn loss(self, loss: NmfLoss) -> Self {
        Self { loss, ..self }
    }

    /// Sets the most iterations. The default is 2,000.
    #[must_use]
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// Stops once five iterations change the loss by less than this share each. The default is 1e-5.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { tolerance, ..self }
    }

    /// Fits data that may have weights and a progress callback.
    ///
    /// # Errors
    ///
    /// If x has a negative entry.
    pub fn fit_with(&self, data: Data<'_>) -> Result<NmfModel> {
        check::at_least("n_components", self.n_components, 1)?;
        check::at_least("max_iterations", self.max_iterations, 1)?;
        check::non_negative("tolerance", self.tolerance)?;
        ACCEPTS.unsupervised(&data)?;
        let by_rows = ByRows::new(data.x())?;
        let x = by_rows.view();
        check_entries(x)?;
        let work = FEWEST_PASSES * Design::plain(x).n_stored();
        parallel::enter(work.saturating_mul(self.n_components), || self.factorize(data.with_x(x)))
    }

    fn factorize(&self, data: Data<'_>) -> Result<NmfModel> {
        let x = data.x();
        let k = self.n_components;
        let stopping = Stopping { max_iterations: self.max_iterations, tolerance: self.tolerance };
        let weights = data.sample_weights().map_or_else(|| vec![1.0; x.n_rows()], <[f64]>::to_vec);
        let (start, sum_of_squares) = from_singular_vectors(data, k)?;
        let (Factors { w, h }, loss, report) = match self.loss {
            NmfLoss::Squared => {
                let design = Design::plain(x);
                let loss = SquaredLoss { design, weights: data.sample_weights(), sum_of_squares };
                alternate(&loss, start, stopping, data.monitor())?
            }
            NmfLoss::KullbackLeibler => {
                let divergence = Divergence::new(x, &weights, k)?;
                let w = Divergence::arrange(&start.w, divergence.unit.recip());
                let start = Factors { w, h: Divergence::arrange(&start.h, 1.0) };
                let (Factors { w, h }, loss, report) =
                    alternate(&divergence, start, stopping, data.monitor())?;
                let factors = Factors { w: w.transpose().to_owned(), h: divergence.components(&h) };
                (factors, loss * divergence.unit, report)
            }
        };
        if !loss.is_finite() || !h.is_all_finite() {
            return Err(x.non_finite_error());
        }
        let totals: Vec<f64> = (0..k).map(|j| dot(w.col_as_slice(j), &weights)).collect();
        let components = self.normalized(&h, &totals);
        NmfModel::new(components, self.loss, loss.max(0.0), report, x.column_names())
    }

    /// The components in their unit, with the greatest total score first. An unused one is 0.
    fn normalized(&self, h: &Mat<f64>, totals: &[f64]) -> Mat<f64> {
        let size = |j: usize| match self.loss {
            NmfLoss::Squared => h.col(j).norm_l2(),
            NmfLoss::KullbackLeibler => h.col(j).sum(),
        };
        let sizes: Vec<f64> = (0..h.ncols()).map(size).collect();
        let score = |j: usize| totals[j] * sizes[j];
        let mut order: Vec<usize> = (0..h.ncols()).collect();
        order.sort_by(|&a, &b| score(b).total_cmp(&score(a)));
        let entry = |i, j: usize| if score(j) > 0.0 { h[(i, j)] / sizes[j] } else { 0.0 };
        Mat::from_fn(h.nrows(), h.ncols(), |i, place| entry(i, order[place]))
    }
}

/// Requires entries that are finite and at least 0. Sparse ones must not repeat.
pub(super) fn check_entries(x: Features<'_>) -> Result<()> {
    let mut are_valid = true;
    x.for_each_stored(|_, _, value| are_valid &= (0.0..f64::INFINITY).contains(&value));
    if are_valid {
        return Ok(());
    }
    x.check_finite()?;
    let mut first = (usize::MAX, 0, 0.0);
    x.for_each_stored(|row, column, value| {
        if value < 0.0 && (row, column) < (first.0, first.1) {
            first = (row, column, value);
        }
    });
    let (row, column, value) = first;
    let column = x.column_names().mention(column);
    let message = format!(
        "x is {value:?} at row {row}, {column}; Nmf takes no negative values, so do not center them"
    );
    Err(Error::new(ErrorKind::InvalidData, message))
}
