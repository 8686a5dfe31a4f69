//! The stability of each cluster under resampling (Hennig, 2007).

use std::fmt;

use statlearn_core::{
    Assignments, Bootstrap, DEFAULT_SEED, Data, Fit, Monitor, Predict, Result, brief_debug, check,
};

use crate::cross_table::CrossTable;
use crate::undefined::undefined;
use crate::weighted::Weighted;

/// Hennig's guide: a cluster whose best match has a Jaccard index up to the first has dissolved, and from the
/// second it has been recovered.
const DISSOLVED: f64 = 0.5;
const RECOVERED: f64 = 0.75;

/// Tells clusters from accidents. It clusters the distinct rows of each of many bootstrap samples, and
/// finds for each original cluster the most similar new one, by the Jaccard index of their rows in that sample.
///
/// A mean index from 0.75 marks a stable cluster, and one up to 0.5 a cluster that does not last. A
/// stable cluster may still be one that the method would cut from any data of that shape, as k-means cuts a
/// line in half. It is the bootstrap of R's `fpc::clusterboot`, and costs a fit to 63% of the rows for each sample.
///
/// With a clusterer, `ClusterStability::new().fit(data, &KMeans::new(3))`. With a hierarchy or given
/// distances, use [`of`](Self::of):
///
/// ```
/// use statlearn_evaluation::{Assignments, ClusterStability};
///
/// let x = [0.0, 1.0, 2.0, 3.0, 50.0, 51.0, 52.0, 53.0];
/// let split = |rows: &[usize]| Assignments::new(rows.iter().map(|&row| Some((x[row] > 25.0).into())), 2);
/// let stability = ClusterStability::new().of(x.len(), split)?;
/// assert_eq!(stability.jaccard(), [Some(1.0), Some(1.0)]);
/// println!("{stability}");
/// # Ok::<(), statlearn_evaluation::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct ClusterStability {
    n_samples: usize,
    seed: u64,
}

impl Default for ClusterStability {
    fn default() -> Self {
        Self::new()
    }
}

impl ClusterStability {
    /// With 100 samples.
    pub fn new() -> Self {
        Self { n_samples: 100, seed: DEFAULT_SEED }
    }

    /// Sets the number of bootstrap samples.
    #[must_use]
    pub fn samples(self, n_samples: usize) -> Self {
        Self { n_samples, ..self }
    }

    /// Sets the seed of the samples.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// Fits the `clusterer`, which may be a pipeline, to all the rows and to each sample. Weights go to the
    /// fits and into the indices, but rows are drawn alike.
    pub fn fit<Y: Clone>(
        &self,
        data: Data<'_, Y>,
        clusterer: &impl Fit<Y, Model: Predict<Output = Assignments>>,
    ) -> Result<Stability> {
        let cluster = |data: Data<'_, Y>| clusterer.fit_with(data)?.predict(data.x());
        let original = cluster(data)?;
        self.resample(original, data.sample_weights(), data.monitor(), |rows| {
            cluster(data.select(rows)?.view())
        })
    }

    /// `cluster(rows)` gives the cluster of each of some ascending rows, and is first called with all of them.
    pub fn of(
        &self,
        n_rows: usize,
        mut cluster: impl FnMut(&[usize]) -> Result<Assignments>,
    ) -> Result<Stability> {
        let original = cluster(&Vec::from_iter(0..n_rows))?;
        check::length("the clusters", original.len(), n_rows)?;
        self.resample(original, None, Monitor::default(), cluster)
    }

    fn resample(
        &self,
        original: Assignments,
        weights: Option<&[f64]>,
        monitor: Monitor<'_>,
        mut cluster: impl FnMut(&[usize]) -> Result<Assignments>,
    ) -> Result<Stability> {
        if original.iter().all(|cluster| cluster.is_none()) {
            return Err(undefined("the stability", "no row has a cluster"));
        }
        let samples = Bootstrap::new(self.n_samples).seed(self.seed).split(original.len())?;
        let mut indices = vec![Vec::new(); original.n_clusters()];
        for (number, sample) in samples.iter().enumerate() {
            monitor.step("sample", number, Some(self.n_samples))?;
            // Copies of a row would pass for a dense cluster.
            let mut rows = sample.train;
            rows.dedup();
            let found =
                cluster(&rows).map_err(|error| error.within(format_args!("sample {number}")))?;
            check::length("the clusters of a sample", found.len(), rows.len())?;
            let weights: Option<Vec<f64>> =
                weights.map(|all| rows.iter().map(|&row| all[row]).collect());
            let before =
                Assignments::new(rows.iter().map(|&row| original.get(row)), original.n_clusters())?;
            let best = best_matches(&before, &found, weights.as_deref().into())?;
            indices.iter_mut().zip(best).for_each(|(indices, best)| indices.extend(best));
        }
        Ok(Stability { assignments: original, indices })
    }
}

/// For each cluster of the `first` that has rows, its greatest Jaccard index with one of the `second`.
fn best_matches(
    first: &Assignments,
    second: &Assignments,
    weights: Weighted<'_>,
) -> Result<Vec<Option<f64>>> {
    // A row that is trimmed in only one of the two still counts in the other's cluster.
    let sizes = |clusters: &Assignments| {
        let mut sizes = vec![0.0; clusters.n_clusters()];
        for (row, cluster) in clusters.iter().enumerate() {
            cluster.into_iter().for_each(|cluster| sizes[cluster] += weights.of(row));
        }
        sizes
    };
    let shape = (first.n_clusters(), second.n_clusters());
    let table = CrossTable::new(first.codes(), second.codes(), shape, weights)?;
    let [first_sizes, second_sizes] = [first, second].map(sizes);
    let mut best: Vec<Option<f64>> =
        first_sizes.iter().map(|&size| (size > 0.0).then_some(0.0)).collect();
    for cell in &table.cells {
        let jaccard =
            cell.weight / (first_sizes[cell.row] + second_sizes[cell.column] - cell.weight);
        best[cell.row] = best[cell.row].map(|best| best.max(jaccard));
    }
    Ok(best)
}

/// The result of a [`ClusterStability`]. It prints as a table.
#[derive(Clone, PartialEq)]
pub struct Stability {
    assignments: Assignments,
    /// For each cluster, its index in each sample that had some of its rows.
    indices: Vec<Vec<f64>>,
}

brief_debug!(Stability { assignments, indices });

impl Stability {
    /// The clusters of all the rows, which the figures are for.
    pub fn assignments(&self) -> &Assignments {
        &self.assignments
    }

    /// Each cluster's mean Jaccard index; `None` if no sample had any of its rows.
    pub fn jaccard(&self) -> Vec<Option<f64>> {
        self.means(|index| index)
    }

    /// For each cluster, the share of the samples in which its index was at most 0.5.
    pub fn dissolved(&self) -> Vec<Option<f64>> {
        self.means(|index| f64::from(index <= DISSOLVED))
    }

    fn means(&self, term: impl Fn(f64) -> f64) -> Vec<Option<f64>> {
        let mean = |indices: &Vec<f64>| {
            let sum: f64 = indices.iter().map(|&index| term(index)).sum();
            (!indices.is_empty()).then(|| sum / indices.len() as f64)
        };
        self.indices.iter().map(mean).collect()
    }
}

impl fmt::Display for Stability {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "cluster      rows  Jaccard  dissolved")?;
        let figures = self.jaccard().into_iter().zip(self.dissolved());
        for (cluster, (size, figures)) in
            self.assignments.sizes().into_iter().zip(figures).enumerate()
        {
            write!(f, "{cluster:>7}{size:>10}")?;
            if let (Some(jaccard), Some(dissolved)) = figures {
                let verdict = match jaccard {
                    RECOVERED.. => "stable",
                    ..=DISSOLVED => "unstable",
                    _ => "doubtful",
                };
                write!(f, "{jaccard:>9.2}{:>10.0}%  {verdict}", 100.0 * dissolved)?;
            }
            writeln!(f)?;
        }
        Ok(())
    }
}
