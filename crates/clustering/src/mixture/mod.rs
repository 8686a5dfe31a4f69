//! Finite mixtures, by hard or soft EM, with or without trimming.

mod component;
mod em;
mod expectation;
mod model;
mod outliers;
mod posterior;
mod samples;
#[cfg(feature = "serde")]
mod saved;
mod scaling;
mod search;
mod starts;

use em::{Em, Problem};
use statlearn_compute::parallel;
use statlearn_core::{Assignments, DEFAULT_SEED, Data, Error, ErrorKind, Fit, Result, check};

use crate::{Covariance, Gaussian, trimming};

pub use component::{Component, Draw, Invariance, Memberships, Start};
pub use model::{Iteration, MixtureModel};
pub use outliers::Ellipse;
pub use samples::{IntoSamples, Sample, SampleData, Samples};

/// Which samples a trimmed [`Mixture`] leaves out.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Default)]
#[non_exhaustive]
pub enum Trimming {
    /// Those of least share-weighted density: Σ πⱼp(x | Θⱼ) for soft EM, and the largest term of
    /// that sum for hard EM, as in tclust. It never lowers the objective.
    #[default]
    Weighted,
    /// Those whose best component alone gives them the least density, maxⱼ p(x | Θⱼ). This spares
    /// small clusters, but can cycle.
    BestComponent,
    /// The same share of each cluster: its members of least density. This can cycle too.
    WithinCluster,
}

#[derive(Debug, Clone, Copy)]
struct Settings {
    k: usize,
    hard: bool,
    trim: f64,
    rule: Trimming,
    /// `None` for the default.
    restarts: Option<usize>,
    max_iterations: usize,
    tolerance: f64,
    seed: u64,
}

#[derive(Debug, Clone)]
enum Beginning<P> {
    Random,
    Parameters(Start<P>),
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
    family: C,
    settings: Settings,
    beginning: Beginning<C::Parameters>,
}

impl Mixture {
    /// A mixture of `k` Gaussians with full covariances.
    pub fn new(k: usize) -> Self {
        Self::of(Gaussian::default(), k)
    }

    /// The same settings, from random starts, for another number and kind of components.
    pub(crate) fn with_shape(&self, k: usize, covariance: Covariance) -> Self {
        let family = self.family.with_covariance(covariance);
        Self { family, settings: Settings { k, ..self.settings }, beginning: Beginning::Random }
    }

    /// The BIC of a model's clusters, for rows that are smoothed over their rounding.
    pub(crate) fn smoothed_bic(
        &self,
        model: &MixtureModel,
        rows: Samples<'_, [f64]>,
        data: Data<'_>,
    ) -> Result<f64> {
        let problem = Problem {
            family: model.family(),
            samples: rows,
            weights: data.sample_weights(),
            // Soft EM gives the likelihood that BIC is defined by.
            settings: Settings { k: model.shares().len(), hard: false, ..self.settings },
            monitor: data.monitor(),
        };
        let score = search::score(problem, rows, model.assignments())?;
        Ok(model.bic() + 2.0 * (model.log_likelihood() - score))
    }
}

impl<C: Component> Mixture<C> {
    /// A mixture of `k` components from this family.
    pub fn of(family: C, k: usize) -> Self {
        let settings = Settings {
            k,
            hard: false,
            trim: 0.0,
            rule: Trimming::default(),
            restarts: None,
            max_iterations: 500,
            tolerance: 1e-6,
            seed: DEFAULT_SEED,
        };
        Self { family, settings, beginning: Beginning::Random }
    }

    fn with(mut self, change: impl FnOnce(&mut Settings)) -> Self {
        change(&mut self.settings);
        self
    }

    /// Gives each sample wholly to its likeliest component at each step.
    #[must_use]
    pub fn hard(self) -> Self {
        self.with(|settings| settings.hard = true)
    }

    /// Leaves out this share α of the weight before each M-step, rounded up to whole samples. The
    /// default is 0. Choose it above the share of outliers that you expect.
    #[must_use]
    pub fn trim(self, share: f64) -> Self {
        self.with(|settings| settings.trim = share)
    }

    /// Sets which samples are trimmed.
    #[must_use]
    pub fn trimming(self, rule: Trimming) -> Self {
        self.with(|settings| settings.rule = rule)
    }

    /// Sets the number of random starts, of which the best is kept. The default is 10, or 3 if those
    /// all find the same, well separated clusters.
    #[must_use]
    pub fn restarts(self, restarts: usize) -> Self {
        self.with(|settings| settings.restarts = Some(restarts))
    }

    /// Sets the most iterations of each start. The default is 500.
    #[must_use]
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        self.with(|settings| settings.max_iterations = max_iterations)
    }

    /// Stops once an iteration changes the objective by at most this much for each unit of weight.
    /// The default is 1e-6.
    #[must_use]
    pub fn tolerance(self, tolerance: f64) -> Self {
        self.with(|settings| settings.tolerance = tolerance)
    }

    /// Sets the seed of the random starts.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        self.with(|settings| settings.seed = seed)
    }

    /// Runs once from these components, with shares in these proportions, in place of random starts.
    #[must_use]
    pub fn start_from(self, shares: &[f64], components: &[C::Parameters]) -> Self {
        Self { beginning: Beginning::Parameters((shares.to_vec(), components.to_vec())), ..self }
    }

    /// Runs once from components fitted to these k groups, in place of random starts. Samples marked
    /// as trimmed are in none.
    #[must_use]
    pub fn start_from_labels(self, labels: impl Into<Assignments>) -> Self {
        Self { beginning: Beginning::Labels(labels.into()), ..self }
    }

    /// Fits a model to the rows of a matrix, or to a list of the family's samples. For weights or
    /// progress, pass [`SampleData`], or for a matrix use [`fit_with`](Self::fit_with).
    pub fn fit<'a>(&self, samples: impl IntoSamples<'a, C::Sample>) -> Result<MixtureModel<C>>
    where
        C::Sample: 'a,
    {
        let data = samples.into_samples()?;
        let (samples, weights, monitor) = (data.view(), data.weights, data.monitor);
        let (settings, n) = (self.settings, samples.len());
        settings.check(n, weights)?;
        let given = self.checked_start(samples)?;
        let problem = Problem { family: &self.family, samples, weights, settings, monitor };
        parallel::enter(problem.size().1, || {
            let problem = Problem { family: &self.family.adapt(samples, weights)?, ..problem };
            let (mut em, state) = match (given, &self.beginning, samples.rows()) {
                (Some(state), ..) => (Em::new(problem)?, state),
                (None, Beginning::Labels(labels), _) => {
                    let mut em = Em::new(problem)?;
                    let state = em.start_from_partition(labels)?;
                    (em, state)
                }
                (None, _, Some(rows)) => return search::best_fit(problem, rows),
                (None, _, None) => return starts::best_fit(problem),
            };
            let path = em.run(state)?;
            em.into_model(path, None)
        })
    }

    /// Checks the samples and any given start, and returns that if it consists of parameters.
    fn checked_start(
        &self,
        samples: Samples<'_, C::Sample>,
    ) -> Result<Option<Start<C::Parameters>>> {
        let k = self.settings.k;
        self.family.check(&[], Some(samples))?;
        match &self.beginning {
            Beginning::Random => Ok(None),
            Beginning::Labels(labels) => {
                check::length("start_from_labels", labels.len(), samples.len())?;
                check::length("the list of groups in start_from_labels", labels.n_clusters(), k)
                    .map(|()| None)
            }
            Beginning::Parameters((shares, components)) => {
                check::length("start_from", components.len(), k)?;
                self.family
                    .check(components, Some(samples))
                    .map_err(|error| error.within("start_from"))?;
                Ok(Some((model::normalized(shares, k)?, components.clone())))
            }
        }
    }
}

impl Settings {
    fn n_starts(&self) -> usize {
        self.restarts.unwrap_or(10)
    }

    fn check(&self, n_samples: usize, weights: Option<&[f64]>) -> Result<()> {
        check::at_least("k", self.k, 1)?;
        check::at_least("restarts", self.n_starts(), 1)?;
        check::at_least("max_iterations", self.max_iterations, 1)?;
        check::non_negative("tolerance", self.tolerance)?;
        trimming::check_share(self.trim)?;
        if n_samples == 0 {
            return Err(Error::new(
                ErrorKind::Shape,
                "there are no rows or samples; Mixture needs at least one",
            ));
        }
        if self.k > n_samples {
            let message = format!(
                "{} components need as many distinct samples, but there are only {n_samples}; lower k",
                self.k
            );
            return Err(Error::new(ErrorKind::Degenerate, message));
        }
        weights.map_or(Ok(()), |weights| check::weights(weights, n_samples))
    }
}

impl<C: Component<Sample = [f64]>> Mixture<C> {
    /// Fits a model to rows that may have weights and a progress callback.
    pub fn fit_with(&self, data: Data<'_>) -> Result<MixtureModel<C>> {
        samples::ACCEPTS.unsupervised(&data)?;
        let mut rows = SampleData::from_rows(data.x())?;
        (rows.weights, rows.monitor) = (data.sample_weights(), data.monitor());
        self.fit(rows)
    }
}

impl<Y, C: Component<Sample = [f64]>> Fit<Y> for Mixture<C> {
    type Model = MixtureModel<C>;

    fn fit_with(&self, data: Data<'_, Y>) -> Result<MixtureModel<C>> {
        Mixture::fit_with(self, data.without_y())
    }
}
