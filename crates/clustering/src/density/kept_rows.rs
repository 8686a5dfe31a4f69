//! The training rows that a model keeps, to find the neighbours of new ones.

use std::sync::{Arc, OnceLock};

use statlearn_compute::distance::MetricPoints;
use statlearn_compute::parallel;
use statlearn_core::{
    Accepts, Error, ErrorKind, Features, Metric, Monitor, Names, OwnedFeatures, Result,
};

use crate::neighbors::{KdTree, NOBODY, NearestOf, Queries, cost_beyond};

#[derive(Clone)]
pub(super) struct KeptRows {
    pub rows: OwnedFeatures,
    pub metric: Metric,
    /// Made at the first prediction.
    tree: OnceLock<Result<Arc<Tree>>>,
}

statlearn_core::brief_debug!(KeptRows { rows, metric });

struct Tree {
    points: MetricPoints,
    tree: KdTree,
    /// The floor of the point at each place.
    floors: Vec<f64>,
}

/// The kept row that is nearest to a new one.
#[derive(Clone, Copy)]
pub(super) struct Reached {
    pub row: usize,
    pub distance: f64,
}

/// How distances from a new row are raised and limited.
pub(super) struct Reach<'a> {
    /// No distance to a kept row is less than this. It is the same at every call.
    pub floor_of: &'a dyn Fn(usize) -> f64,
    /// Nor is any less than the new row's distance from its k-th nearest kept row.
    pub k: Option<usize>,
    /// Rows that are farther are not reached.
    pub radius: f64,
}

impl KeptRows {
    pub fn new(rows: OwnedFeatures, metric: Metric) -> Self {
        Self { rows: rows.with_offsets(None), metric, tree: OnceLock::new() }
    }

    /// It is an error if a model has none, as it was fitted to distances.
    pub fn required(kept: Option<&Self>) -> Result<&Self> {
        let message = "a model that was fitted to distances has no rows to compare new ones with";
        kept.ok_or_else(|| Error::new(ErrorKind::Unsupported, message))
    }

    pub fn names(kept: Option<&Self>) -> &Names {
        kept.map_or(Features::column::<f64>(&[]).column_names(), |kept| kept.rows.names())
    }

    /// The nearest kept row of each row of `x`.
    pub fn nearest(
        &self,
        method: &'static str,
        x: Features<'_>,
        reach: Reach<'_>,
    ) -> Result<Vec<Option<Reached>>> {
        Accepts::dense(method).prediction(x, self.rows.n_columns())?;
        self.rows.names().check(x)?;
        let mut nearest = vec![None; x.n_rows()];
        if x.n_rows() == 0 || self.rows.n_rows() == 0 {
            return x.check_finite().map(|()| nearest);
        }
        let tree = parallel::cached(&self.tree, || self.tree(&reach).map(Arc::new));
        let Tree { points, tree, floors } = &**tree.as_ref().map_err(Error::clone)?;
        let new_points = points.alike(x)?;
        let order = Queries::order_of(&new_points);
        let queries = Queries::others(&new_points, &order);
        let own_floors = match reach.k {
            Some(k) => tree.kth_costs(queries, k, Monitor::default())?,
            None => vec![0.0; order.len()],
        };
        let bound = cost_beyond(reach.radius, |cost| points.distance_of(cost));
        let search = |&own_floor: &f64| NearestOf::new(floors, own_floor, bound);
        let mut found: Vec<NearestOf<'_>> = own_floors.iter().map(search).collect();
        tree.collect(queries, &mut found, Monitor::default())?;
        for (&row, found) in order.iter().zip(found).filter(|(_, found)| found.point != NOBODY) {
            nearest[row as usize] = Some(Reached {
                row: tree.order[found.point as usize] as usize,
                distance: points.distance_of(found.cost),
            });
        }
        Ok(nearest)
    }

    fn tree(&self, reach: &Reach<'_>) -> Result<Tree> {
        let points = MetricPoints::new(self.rows.view(), self.metric)?;
        let tree = KdTree::new(&points)?;
        // Distances are a power of the costs, times a constant.
        let unit = points.distance_of(1.0);
        let power = if self.metric == Metric::Euclidean { 2 } else { 1 };
        let floor = |&row: &u32| ((reach.floor_of)(row as usize) / unit).powi(power);
        let floors = tree.order.iter().map(floor).collect();
        Ok(Tree { points, tree, floors })
    }
}
