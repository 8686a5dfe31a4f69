//! DBSCAN (Ester, Kriegel, Sander and Xu, 1996).

use statlearn_core::{
    Accepts, Assignments, Data, Metric, Monitor, Result, check, impl_fit, impl_step,
};
use statlearn_linalg_utils::Distances;

use super::dbscan_model::DbscanModel;
use super::kept_rows::KeptRows;
use super::space::{NOISE, among_distances, among_rows, number_by_first_row};
use crate::hierarchy::boruvka::spanning_forest;
use crate::hierarchy::union_find::UnionFind;
use crate::neighbors::{Index, NOBODY, NearestOf, WeightWithin};

/// The share by which a sum of weights may fall short through rounding, as ten tenths do.
const WEIGHT_ROUNDING: f64 = 1e-12;

/// Density-based clustering with noise, for clusters of any shape and of one density.
///
/// A row is a *core* row if at least [`min_points`](Self::min_points) rows, itself included, lie within
/// the `radius` of it. Core rows within the radius of each other share a cluster. Any other row
/// joins its nearest core row within the radius, or else is noise, which
/// [`Assignments`] marks as trimmed. [`KDistances`](crate::KDistances) helps to choose the radius.
///
/// It is scikit-learn's `DBSCAN(eps, min_samples)` and R's `dbscan::dbscan(x, eps, minPts)`, but for
/// a row on the border of two clusters: they give it to the one that they find first.
///
/// It is exact. Time is about O(n log n) in few dimensions, and at most O(n²·p). Memory is O(n·p),
/// whatever the radius. X must be dense.
///
/// ```
/// use statlearn_clustering::Dbscan;
///
/// let x = [[0.0], [1.0], [2.0], [3.0], [9.0], [20.0], [20.5], [21.0]];
/// let model = Dbscan::new(1.0).min_points(3).fit(&x)?;
/// assert_eq!(model.assignments().sizes(), [4, 3]);
/// assert_eq!(model.assignments().trimmed(), [4]);
/// assert_eq!(model.predict(&[[21.7]])?.get(0), Some(1));
/// # Ok::<(), statlearn_clustering::Error>(())
/// ```
#[derive(Debug, Clone)]
pub struct Dbscan {
    radius: f64,
    min_points: usize,
    metric: Metric,
}

impl_fit!(Dbscan => DbscanModel);
impl_step!(Dbscan: () => Dense);

impl Dbscan {
    /// Rows at most `radius` apart are neighbours.
    pub fn new(radius: f64) -> Self {
        Self { radius, min_points: 5, metric: Metric::Euclidean }
    }

    /// Sets how many rows, or how much weight, must lie within the radius of a core row. The default
    /// is 5.
    #[must_use]
    pub fn min_points(self, min_points: usize) -> Self {
        Self { min_points, ..self }
    }

    /// Sets the distance between rows. The default is Euclidean.
    #[must_use]
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// Clusters data that may have weights and a progress callback.
    pub fn fit_with(&self, data: Data<'_>) -> Result<DbscanModel> {
        self.check_settings()?;
        Accepts::dense("Dbscan").unsupervised(&data)?;
        let (assignments, core_rows) = among_rows(data.x(), self.metric, |index| {
            self.cluster(index, data.sample_weights(), data.monitor())
        })?;
        let kept = KeptRows::new(data.x().select(&core_rows)?, self.metric);
        Ok(DbscanModel { radius: self.radius, assignments, core_rows, kept: Some(kept) })
    }

    /// Clusters points of which only the distances are known, without copying those. The model takes
    /// no new rows.
    pub fn fit_distances(&self, distances: &Distances) -> Result<DbscanModel> {
        self.check_settings()?;
        let (assignments, core_rows) =
            among_distances(distances, |index| self.cluster(index, None, Monitor::default()))?;
        Ok(DbscanModel { radius: self.radius, assignments, core_rows, kept: None })
    }

    fn check_settings(&self) -> Result<()> {
        check::non_negative("radius", self.radius)?;
        check::at_least("min_points", self.min_points, 1)
    }

    /// The clusters, and the core rows.
    fn cluster(
        &self,
        mut index: Index<'_>,
        weights: Option<&[f64]>,
        monitor: Monitor<'_>,
    ) -> Result<(Assignments, Vec<usize>)> {
        let n = index.n_points();
        let bound = index.cost_beyond(self.radius);
        let is_core = self.find_cores(&index, bound, weights, monitor)?;

        // Under these floors, the only edges are between cores. All tie, so the first found serves.
        let floor = |&is_core: &bool| if is_core { bound.next_down() } else { f64::INFINITY };
        let floors: Vec<f64> = is_core.iter().map(floor).collect();
        let nearest_cores = nearest_cores(&index, &is_core, bound, monitor)?;
        let mut sets = UnionFind::new(n);
        for link in spanning_forest(&floors, bound, &mut index, monitor)? {
            let [a, b] = link.leaves.map(|leaf| sets.root(leaf as usize));
            sets.join(a, b);
        }

        let label = |core| if core == NOBODY { NOISE } else { sets.root(core as usize) as u32 };
        let labels: Vec<u32> = nearest_cores.into_iter().map(label).collect();
        let (assignments, _) = number_by_first_row(index.by_row(&labels), n)?;
        let is_core = index.by_row(&is_core);
        Ok((assignments, (0..n).filter(|&row| is_core[row]).collect()))
    }

    fn find_cores(
        &self,
        index: &Index<'_>,
        bound: f64,
        weights: Option<&[f64]>,
        monitor: Monitor<'_>,
    ) -> Result<Vec<bool>> {
        let n = index.n_points();
        let by_place = |weights: &[f64]| (0..n).map(|place| weights[index.row_of(place)]).collect();
        let weights: Option<Vec<f64>> = weights.map(by_place);
        let weights = weights.as_deref();
        let missing = self.min_points as f64 * (1.0 - WEIGHT_ROUNDING);
        let mut counts = vec![WeightWithin { bound, missing, weights }; n];
        index.collect(&index.places(), &mut counts, monitor)?;
        // A row of weight 0 is absent, and so joins no others.
        let is_present = |place: usize| weights.is_none_or(|weights| weights[place] > 0.0);
        Ok((0..n).map(|place| counts[place].missing <= 0.0 && is_present(place)).collect())
    }
}

/// For each point, the nearest core at a cost below `bound`, or [`NOBODY`].
fn nearest_cores(
    index: &Index<'_>,
    is_core: &[bool],
    bound: f64,
    monitor: Monitor<'_>,
) -> Result<Vec<u32>> {
    let floor = |&is_core: &bool| if is_core { 0.0 } else { f64::INFINITY };
    let floors: Vec<f64> = is_core.iter().map(floor).collect();
    let mut cores = index.places();
    let others: Vec<u32> = cores.iter().copied().filter(|&it| !is_core[it as usize]).collect();
    let mut found = vec![NearestOf::new(&floors, 0.0, bound); others.len()];
    index.collect(&others, &mut found, monitor)?;
    for (&other, nearest) in others.iter().zip(found) {
        cores[other as usize] = nearest.point;
    }
    Ok(cores)
}

#[cfg(test)]
mod tests {
    use statlearn_compute::distance::MetricPoints;

    use super::*;
    use crate::testing::uniform;

    #[test]
    fn each_search_gives_the_same_clusters() -> Result<()> {
        let x = uniform(1, 1500, 4);
        for (metric, radius) in [(Metric::Euclidean, 0.14), (Metric::Manhattan, 0.23)] {
            let points = MetricPoints::new((&x).into(), metric)?;
            let cluster = |index| Dbscan::new(radius).cluster(index, None, Monitor::default());
            let distances = Distances::new(&x, metric)?;
            let expected = cluster(Index::given(&distances))?;
            assert!(expected.0.n_clusters() > 3);
            assert_eq!(cluster(Index::kd_tree(&points)?)?, expected);
            assert_eq!(cluster(Index::all_pairs(&points)?)?, expected);
        }
        Ok(())
    }
}
