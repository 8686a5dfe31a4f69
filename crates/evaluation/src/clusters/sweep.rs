//! Choosing the number of clusters by the mean silhouette.

use std::fmt;

use statlearn_core::{
    Assignments, Data, Error, Fit, Metric, OwnedFeatures, Predict, Result, brief_debug, check,
};
use statlearn_linalg_utils::Distances;

use super::silhouette::{Silhouette, of_distances, of_points};
use crate::weighted::Weighted;

/// Clusters the data for each k, and keeps the clustering of the highest mean silhouette.
///
/// With a clusterer, `SilhouetteSweep::new(2..=8).fit(data, |k| KMeans::new(k))`. With a hierarchy,
/// or any other source of clusters, use [`cuts`](Self::cuts):
///
/// ```
/// use statlearn_evaluation::{Assignments, Data, SilhouetteSweep};
///
/// let x = [[0.0], [1.0], [10.0], [11.0], [20.0], [21.0]];
/// let runs = |k: usize| Assignments::new((0..6).map(|row| Some(row * k / 6)), k);
/// let sweep = SilhouetteSweep::new(2..=4).cuts(Data::unlabeled(&x), runs)?;
/// assert_eq!(sweep.best_k(), 3);
/// println!("{sweep}");
/// # Ok::<(), statlearn_evaluation::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct SilhouetteSweep {
    candidates: Vec<usize>,
    metric: Metric,
}

/// A range without an end is cut here, and then refused for passing the number of rows.
const MAX_CANDIDATES: usize = 1 << 20;

impl SilhouetteSweep {
    /// Tries these numbers of clusters, each at least 2. The first wins a tie.
    pub fn new(candidates: impl IntoIterator<Item = usize>) -> Self {
        Self {
            candidates: candidates.into_iter().take(MAX_CANDIDATES).collect(),
            metric: Metric::Euclidean,
        }
    }

    /// Sets the silhouette's metric. The default is Euclidean.
    #[must_use]
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// Fits `clusterer(k)` for each k, and scores its predictions for the same rows. Those of a pipeline are
    /// scored on the columns that its last step clustered.
    pub fn fit<Y, E>(
        &self,
        data: Data<'_, Y>,
        mut clusterer: impl FnMut(usize) -> E,
    ) -> Result<Sweep<E::Model>>
    where
        E: Fit<Y, Model: Predict<Output = Assignments>>,
    {
        let cluster = |k| {
            let model = clusterer(k).fit_with(data)?;
            Ok((model.predict(data.x())?, model))
        };
        self.run(data.n_rows(), cluster, |clusters, model| {
            let prepared = model.prepared(data.x())?;
            let x = prepared.as_ref().map_or(data.x(), OwnedFeatures::view);
            of_points(data.without_y().with_x(x), clusters, self.metric)
        })
    }

    /// Scores `cut(k)` for each k, such as the cuts of one dendrogram: `|k| tree.cut(k)`.
    pub fn cuts<Y>(
        &self,
        data: Data<'_, Y>,
        mut cut: impl FnMut(usize) -> Result<Assignments>,
    ) -> Result<Sweep> {
        let score =
            |clusters: &Assignments, _: &()| of_points(data.without_y(), clusters, self.metric);
        self.run(data.n_rows(), |k| Ok((cut(k)?, ())), score)
    }

    /// [`cuts`](Self::cuts), scored on given distances instead of a metric.
    pub fn cuts_of_distances(
        &self,
        distances: &Distances,
        mut cut: impl FnMut(usize) -> Result<Assignments>,
    ) -> Result<Sweep> {
        let score =
            |clusters: &Assignments, _: &()| of_distances(distances, clusters, Weighted::default());
        self.run(distances.n_points(), |k| Ok((cut(k)?, ())), score)
    }

    fn run<M>(
        &self,
        n_rows: usize,
        mut cluster: impl FnMut(usize) -> Result<(Assignments, M)>,
        score: impl Fn(&Assignments, &M) -> Result<Silhouette>,
    ) -> Result<Sweep<M>> {
        check::at_least("the number of candidates for k", self.candidates.len(), 1)?;
        if let Some(k) = self.candidates.iter().find(|k| !(2..=n_rows).contains(k)) {
            return Err(Error::setting("k", k, format_args!("from 2 to the {n_rows} rows")));
        }
        let mut attempt = |k: usize| -> Result<Sweep<M>> {
            let within = |error: Error| error.within(format_args!("k = {k}"));
            let (assignments, model) = cluster(k).map_err(within)?;
            let silhouette = score(&assignments, &model).map_err(within)?;
            Ok(Sweep { scores: Vec::new(), best_k: k, silhouette, assignments, model })
        };
        let mut best = attempt(self.candidates[0])?;
        let mut scores = vec![(best.best_k, best.silhouette.mean())];
        for &k in &self.candidates[1..] {
            let next = attempt(k)?;
            scores.push((k, next.silhouette.mean()));
            if next.silhouette.mean() > best.silhouette.mean() {
                best = next;
            }
        }
        Ok(Sweep { scores, ..best })
    }
}

/// The result of a [`SilhouetteSweep`]. It prints as a table.
#[derive(Clone, PartialEq)]
pub struct Sweep<M = ()> {
    scores: Vec<(usize, f64)>,
    best_k: usize,
    silhouette: Silhouette,
    assignments: Assignments,
    model: M,
}

brief_debug!(Sweep<M> { best_k, scores, silhouette, model });

impl<M> Sweep<M> {
    /// Each k with its mean silhouette.
    pub fn scores(&self) -> &[(usize, f64)] {
        &self.scores
    }

    /// The k of the highest mean silhouette.
    pub fn best_k(&self) -> usize {
        self.best_k
    }

    /// The silhouette at the best k.
    pub fn silhouette(&self) -> &Silhouette {
        &self.silhouette
    }

    /// The clusters at the best k.
    pub fn assignments(&self) -> &Assignments {
        &self.assignments
    }

    /// The model at the best k.
    pub fn model(&self) -> &M {
        &self.model
    }

    /// Takes the model at the best k.
    pub fn into_model(self) -> M {
        self.model
    }
}

impl<M> fmt::Display for Sweep<M> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "   k  silhouette")?;
        self.scores.iter().try_for_each(|&(k, mean)| {
            write!(f, "\n{k:4}  {mean:10.4}{}", if k == self.best_k { "  best" } else { "" })
        })
    }
}
