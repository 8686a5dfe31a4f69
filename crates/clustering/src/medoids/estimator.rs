//! The k-medoids estimator: its settings, its restarts and its samples.

use statlearn_compute::distance::MetricPoints;
use statlearn_compute::parallel;
use statlearn_core::{
    Accepts, DEFAULT_SEED, Data, Error, ErrorKind, Metric, Monitor, Report, Result, check,
    impl_fit, impl_step, random_stream,
};
use statlearn_linalg_utils::Distances;

use super::fast::with_distances;
use super::model::KMedoidsModel;
use super::samples::Sample;
use super::seeding::{seed, too_few_rows};
use super::swaps::{Dissimilarities, improve};
use crate::restarts::{StartCost, best_of};

/// By default there are as many starts as together have this many pairs of points, up to the next number.
const PAIRS_OF_ALL_STARTS: usize = 10_000_000;
const MOST_DEFAULT_STARTS: usize = 10;
/// With more rows, a pass over all pairs takes seconds, and by default samples are taken.
const MOST_ROWS_SEARCHED: usize = 30_000;
/// A default sample has this many rows, and the next number for each cluster.
const SAMPLE_ROWS: usize = 10_000;
const SAMPLE_ROWS_PER_CLUSTER: usize = 20;
/// As many as Kaufman and Rousseeuw take.
const N_SAMPLES: usize = 5;

/// k-medoids clustering: the k *rows* that minimise the total deviation Σ wᵢ minⱼ d(xᵢ, mⱼ). It takes
/// any metric, or given distances such as Gower's, and a wild row moves it less than it moves k-means.
///
/// It swaps medoids for other rows, by FasterPAM, until no swap gains. That is the kind of optimum
/// that R's `cluster::pam` finds. A pass over the rows takes O(n²·p) time, whatever k is, and a fit takes
/// a few. Memory is O(n·p), but up to 16,000 rows of more than 24 features keep their distances, in
/// 4n² bytes. X must be dense.
///
/// Over 30,000 rows, it searches five [samples](Self::sample_size) in turn, as `cluster::clara` does,
/// each from the best medoids so far. Those are judged on all the rows, and the report says so.
///
/// ```
/// use statlearn_clustering::KMedoids;
///
/// let model = KMedoids::new(2).fit(&[[0.0], [1.0], [3.0], [20.0], [21.0], [29.0]])?;
/// assert_eq!(model.medoid_rows(), [1, 4]);
/// assert_eq!(model.total_deviation(), 12.0);
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct KMedoids {
    k: usize,
    metric: Metric,
    restarts: Option<usize>,
    sample_size: Option<usize>,
    max_iterations: usize,
    seed: u64,
}

impl_fit!(KMedoids => KMedoidsModel);
impl_step!(KMedoids: () => Dense);

impl KMedoids {
    /// k-medoids with `k` clusters.
    pub fn new(k: usize) -> Self {
        Self {
            k,
            metric: Metric::Euclidean,
            restarts: None,
            sample_size: None,
            max_iterations: 100,
            seed: DEFAULT_SEED,
        }
    }

    /// Sets the distance between rows. The default is Euclidean.
    #[must_use]
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// Sets the number of random starts, of which the best is kept. The default is 10 up to 1,000
    /// rows, and falls to 1 above 2,236.
    #[must_use]
    pub fn restarts(self, restarts: usize) -> Self {
        Self { restarts: Some(restarts), ..self }
    }

    /// Searches samples of this many rows if there are more, and otherwise all the rows. By default,
    /// over 30,000 rows are searched in samples of 10,000 + 20k.
    #[must_use]
    pub fn sample_size(self, sample_size: usize) -> Self {
        Self { sample_size: Some(sample_size), ..self }
    }

    /// Sets the most passes over the rows in one search. The default is 100.
    #[must_use]
    pub fn max_iterations(self, max_iterations: usize) -> Self {
        Self { max_iterations, ..self }
    }

    /// Sets the seed of the starts and the samples.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Fits a model to data that may have weights and a progress callback.
    pub fn fit_with(&self, data: Data<'_>) -> Result<KMedoidsModel> {
        self.check_settings()?;
        Accepts::dense("KMedoids").unsupervised(&data)?;
        let x = data.x();
        let points = MetricPoints::new(x, self.metric)?;
        let weights = data.sample_weights().map_or_else(|| vec![1.0; x.n_rows()], <[f64]>::to_vec);
        let fit_to = |sample: &Sample, start: &[usize]| {
            let selected = MetricPoints::new(x.select(&sample.rows)?.view(), self.metric)?;
            let (medoids, report) = with_distances(&selected, data.monitor(), |distances| {
                self.search(distances, &sample.weights, &sample.places_of(start), data.monitor())
            })?;
            let rows = medoids.into_iter().map(|place| sample.rows[place]).collect();
            KMedoidsModel::of_rows(rows, x, self.metric, &points, &weights, report)
        };
        let whole = Sample::whole(&weights);
        let Some(size) = self.size_of_samples(whole.rows.len()) else { return fit_to(&whole, &[]) };

        let random = &mut random_stream(self.seed, u64::MAX);
        let too_small = |error: Error| match error.kind() {
            ErrorKind::Degenerate => {
                error.within(format_args!("a sample of {size} rows (see sample_size)"))
            }
            _ => error,
        };
        let mut best = fit_to(&whole.draw(size, &[], random)?, &[]).map_err(too_small)?;
        for _ in 1..N_SAMPLES {
            let model = fit_to(&whole.draw(size, best.medoid_rows(), random)?, best.medoid_rows())?;
            if model.total_deviation() < best.total_deviation() {
                best = model;
            }
        }
        Ok(best.with_note(format!("the best of {N_SAMPLES} samples of {size} rows")))
    }

    /// Clusters points of which only the distances are known, without copying those or taking samples.
    /// The model takes no new rows.
    pub fn fit_distances(&self, distances: &Distances) -> Result<KMedoidsModel> {
        self.check_settings()?;
        let weights = vec![1.0; distances.n_points()];
        let (medoids, report) = self.search(distances, &weights, &[], Monitor::default())?;
        KMedoidsModel::of_distances(medoids, distances, report)
    }

    /// The best medoids of all the starts, in order. Given medoids are the only start.
    fn search(
        &self,
        points: &dyn Dissimilarities,
        weights: &[f64],
        given: &[usize],
        monitor: Monitor<'_>,
    ) -> Result<(Vec<usize>, Report)> {
        let n = points.n_points();
        if self.k > n {
            return Err(too_few_rows(self.k, n));
        }
        let n_pairs = n.saturating_mul(n);
        let by_default = (PAIRS_OF_ALL_STARTS / n_pairs).clamp(1, MOST_DEFAULT_STARTS);
        let n_starts = if given.is_empty() { self.restarts.unwrap_or(by_default) } else { 1 };
        let attempt = |start: usize| {
            let random = &mut random_stream(self.seed, start as u64);
            let mut state = seed(points, weights, given, self.k, random)?;
            let report = improve(&mut state, points, self.max_iterations, monitor)?;
            Ok((state, report))
        };
        let cost = StartCost::of_passes(n, n_pairs);
        let (mut state, report) = parallel::enter(cost.work.saturating_mul(n_starts), || {
            best_of(n_starts, cost, attempt, |(state, _)| state.total_deviation())
        })?;
        state.medoids.sort_unstable();
        Ok((state.medoids, report))
    }

    /// `None` if all the rows are searched.
    fn size_of_samples(&self, n_rows: usize) -> Option<usize> {
        let by_default = SAMPLE_ROWS_PER_CLUSTER.saturating_mul(self.k).saturating_add(SAMPLE_ROWS);
        let size = self.sample_size.or((n_rows > MOST_ROWS_SEARCHED).then_some(by_default));
        size.filter(|&size| size < n_rows)
    }

    fn check_settings(&self) -> Result<()> {
        check::at_least("k", self.k, 1)?;
        check::at_least("restarts", self.restarts.unwrap_or(1), 1)?;
        check::at_least("sample_size", self.sample_size.unwrap_or(self.k), self.k)?;
        check::at_least("max_iterations", self.max_iterations, 1)
    }
}
