//! The mixture estimator: its settings, its checks and its choice of start.

use statlearn_compute::parallel;
use statlearn_core::{Assignments, Data, Fit, Result, Step, check};

use super::component::{Component, MixtureParameters};
use super::components::Gaussian;
use super::model::MixtureModel;
use super::problem::Problem;
use super::samples::{ACCEPTS, IntoSamples, SampleData, Samples};
use super::settings::Settings;
use super::starts::{best_fit_to_rows, best_fit_to_samples};
use super::trimming::Trimming;

#[derive(Debug, Clone)]
pub(super) enum Start<P> {
    Random,
    Parameters(MixtureParameters<P>),
    Labels(Assignments),
}

/// A mixture of k components from one family, [`Gaussian`] unless another is named.
///
/// Soft EM maximises the log-likelihood Σ wᵢ log Σⱼ πⱼp(xᵢ | Θⱼ), and [`hard`](Self::hard) EM the
/// classification likelihood Σ wᵢ maxⱼ log πⱼp(xᵢ | Θⱼ), over the samples that
/// [`trim`](Self::trim) keeps. The default model is that of scikit-learn's `GaussianMixture(k)` and R's
/// `mclust::Mclust(x, k, "VVV")`. Hard and trimmed, with a
/// [`max_eigenvalue_ratio`](Gaussian::max_eigenvalue_ratio) of 12, it is that of `tclust::tclust`.
///
/// An iteration costs O(n·k·p²) with full covariances and O(n·k·p) with diagonal ones, and the
/// responsibilities take O(n·k) memory. X must be dense. It is copied unless it is row-major `f64`,
/// and once more, briefly, for random starts. Those come from short runs of k-means++ under several
/// scalings of the columns, trimmed as the mixture is. They are compared as if each value were spread
/// over the interval that it was rounded from, so that none wins by collapsing on tied values.
///
/// It is a local search, so it returns its best start even if that has not converged; the
/// [`report`](MixtureModel::report) says so, and names components that emptied or collapsed.
///
/// ```
/// use statlearn_clustering::Mixture;
///
/// let x = [[0.0], [1.0], [2.0], [10.0], [11.0], [12.0], [500.0]];
/// let model = Mixture::new(2).trim(0.1).fit(&x)?;
/// assert_eq!(model.assignments().trimmed(), [6]);
/// let low = model.assignments().get(0).unwrap();
/// assert!((model.components()[low].mean()[0] - 1.0).abs() < 1e-9);
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Mixture<C: Component = Gaussian> {
    pub(super) family: C,
    pub(super) settings: Settings,
    pub(super) start: Start<C::Parameters>,
}

impl Mixture {
    /// A mixture of `k` Gaussians with full covariances.
    pub fn new(k: usize) -> Self {
        Self::of(Gaussian::default(), k)
    }
}

impl<C: Component> Mixture<C> {
    /// A mixture of `k` components from this family.
    pub fn of(family: C, k: usize) -> Self {
        Self::with_settings(family, Settings::new(k))
    }

    pub(super) fn with_settings(family: C, settings: Settings) -> Self {
        Self { family, settings, start: Start::Random }
    }

    /// Gives each sample wholly to its likeliest component at each step.
    #[must_use]
    pub fn hard(self) -> Self {
        Self { settings: Settings { hard: true, ..self.settings }, ..self }
    }

    /// Leaves out this share α of the weight before each M-step, rounded up to whole samples. The
    /// default is 0. Choose it above the share of outliers that you expect.
    #[must_use]
    pub fn trim(self, share: f64) -> Self {
        Self { settings: Settings { trim: share, ..self.settings }, ..self }
    }

    /// Sets which samples are trimmed.
    #[must_use]
    pub fn trimming(self, rule: Trimming) -> Self {
        Self { settings: Settings { rule, ..self.settings }, ..self }
    }

    /// Sets the number of random starts, of which the best is kept. The default is 10, or 3 if those
    /// all find the same, well separated clusters.
    #[must_use]
    pub fn restarts(self, restarts: usize) -> Self {
        Self { settings: Settings { restarts: Some(restarts), ..self.settings }, ..self }
    }

    /// Sets the most iterations of each start. The default is 500.
    #[must_use]
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { settings: Settings { max_iterations, ..self.settings }, ..self }
    }

    /// Stops once an iteration changes the objective by at most this much for each unit of weight.
    /// The default is 1e-6.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        Self { settings: Settings { tolerance, ..self.settings }, ..self }
    }

    /// Sets the seed of the random starts.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { settings: Settings { seed, ..self.settings }, ..self }
    }

    /// Runs once from these components, with shares in these proportions, in place of random starts.
    #[must_use]
    pub fn start_from(self, shares: &[f64], components: &[C::Parameters]) -> Self {
        let given = MixtureParameters { shares: shares.to_vec(), components: components.to_vec() };
        Self { start: Start::Parameters(given), ..self }
    }

    /// Runs once from components fitted to these k groups, in place of random starts. Samples marked
    /// as trimmed are in none.
    #[must_use]
    pub fn start_from_labels(self, labels: impl Into<Assignments>) -> Self {
        Self { start: Start::Labels(labels.into()), ..self }
    }

    /// Fits a model to the rows of a matrix, or to a list of the family's samples. For weights or
    /// progress, pass [`SampleData`], or for a matrix use [`fit_with`](Self::fit_with).
    pub fn fit<'a>(&self, samples: impl IntoSamples<'a, C::Sample>) -> Result<MixtureModel<C>>
    where
        C::Sample: 'a,
    {
        let data = samples.into_samples()?;
        let samples = data.view();
        let SampleData { weights, monitor, .. } = data;
        let settings = self.settings;
        settings.check(samples.len(), weights)?;
        self.family.check(&[], Some(samples))?;
        self.check_start(samples)?;
        let problem = Problem { family: &self.family, samples, weights, settings, monitor };
        let model = parallel::enter(problem.start_cost().work, || {
            let problem = Problem { family: &self.family.adapt(samples, weights)?, ..problem };
            match &self.start {
                Start::Random => match samples.rows() {
                    Some(rows) => best_fit_to_rows(problem, rows),
                    None => best_fit_to_samples(problem),
                },
                Start::Parameters(given) => {
                    let start = given.clone().normalized("start_from", settings.k)?;
                    problem.fit_from(problem.in_memory()?, start)
                }
                Start::Labels(labels) => {
                    let mut in_memory = problem.in_memory()?;
                    let start = in_memory.start_from_partition(problem.family, labels)?;
                    problem.fit_from(in_memory, start)
                }
            }
        })?;
        Ok(model.named(samples.names.clone()))
    }

    fn check_start(&self, samples: Samples<'_, C::Sample>) -> Result<()> {
        match &self.start {
            Start::Random => Ok(()),
            Start::Parameters(given) => {
                let checked = self.family.check(&given.components, Some(samples));
                checked.map_err(|error| error.within("start_from"))
            }
            Start::Labels(labels) => {
                check::length("start_from_labels", labels.len(), samples.len())?;
                let groups = "the list of groups in start_from_labels";
                check::length(groups, labels.n_clusters(), self.settings.k)
            }
        }
    }
}

impl<C: Component<Sample = [f64]>> Mixture<C> {
    /// Fits a model to rows that may have weights and a progress callback.
    ///
    /// # Errors
    ///
    /// [`Degenerate`](crate::ErrorKind::Degenerate) if fewer than k samples are distinct, or if every start
    /// collapses. Running out of iterations is no error: the model's report says so.
    pub fn fit_with(&self, data: Data<'_>) -> Result<MixtureModel<C>> {
        ACCEPTS.unsupervised(&data)?;
        let mut rows = SampleData::from_rows(data.x())?;
        rows.weights = data.sample_weights();
        rows.monitor = data.monitor();
        self.fit(rows)
    }
}

impl<Y, C: Component<Sample = [f64]>> Fit<Y> for Mixture<C> {
    type Model = MixtureModel<C>;

    fn fit_with(&self, data: Data<'_, Y>) -> Result<MixtureModel<C>> {
        Mixture::fit_with(self, data.without_y())
    }
}

impl<C: Component<Sample = [f64]>> Step for Mixture<C> {
    type Target = ();
}
