//! The lower bounds of all the rows, from one assignment step to the next.

use statlearn_compute::{dispatch, parallel, try_huge_zeros};
use statlearn_core::{Monitor, Result};

use super::groups::{Group, STRIP, Strip, sort_into_groups, squared_distance};
use super::search::{BATCH, BatchSearch, Step};
use crate::kmeans::centers::Centers;
use crate::kmeans::fast::nearest::{Block, Move};
use crate::kmeans::fast::sketch::{SketchedCenters, SketchedRows};
use crate::kmeans::points::Points;

/// With a group for this many features, the bounds take a byte for each entry of X.
const FEATURES_PER_GROUP: usize = size_of::<f32>();
const FEWEST_GROUPS: usize = 4;
/// Covers the rounding of a drift to `f32`.
const DRIFT_MARGIN: f64 = 1.0001;
/// The sketch and the bounds take about this many times less than the multiply-adds of exact distances.
const SPEEDUP: usize = 32;
const TASKS_PER_REPORT: usize = 256;

pub(crate) struct Bounds {
    /// For each batch of rows, a line for each group: how near to each row any center of the group can
    /// be, other than the row's own.
    lower: Vec<f32>,
    group_size: usize,
    /// The centers, group by group.
    order: Vec<usize>,
    group_of: Vec<usize>,
    /// The centers that the bounds hold for; `None` before the first step.
    previous: Option<Centers>,
}

impl Bounds {
    pub fn new(points: &Points<'_>, centers: &Centers) -> Result<Self> {
        let k = centers.k();
        let most_groups = (points.n_features() / FEATURES_PER_GROUP).max(FEWEST_GROUPS);
        let group_size = k.div_ceil(most_groups).next_multiple_of(STRIP);
        let mut order: Vec<usize> = (0..k).collect();
        sort_into_groups(centers, &mut order, group_size);
        let mut group_of = vec![0; k];
        for (place, &cluster) in order.iter().enumerate() {
            group_of[cluster] = place / group_size;
        }
        let n_rows = points.n_rows().next_multiple_of(BATCH);
        let lower = try_huge_zeros("the bounds", n_rows, k.div_ceil(group_size))?;
        Ok(Self { lower, group_size, order, group_of, previous: None })
    }

    /// Labels every row with its nearest center, and returns the moves of those that had a label. The
    /// panels of the rows' sketch must be transposed.
    pub fn relabel(
        &mut self,
        points: &Points<'_>,
        rows: &SketchedRows,
        centers: &Centers,
        sketched: &SketchedCenters,
        labels: &mut [u32],
        monitor: Monitor<'_>,
    ) -> Result<Vec<Move>> {
        let groups = self.groups(centers, sketched, rows.frame.scale[0]);
        self.previous = Some(centers.clone());
        let step = Step {
            rows: &rows.sketch,
            centers: sketched,
            groups: &groups,
            group_of: &self.group_of,
        };
        let length = BATCH * parallel::block_length(BATCH * points.row_work(centers.k()) / SPEEDUP);
        let tasks = labels.chunks_mut(length).zip(self.lower.chunks_mut(length * groups.len()));
        let moves = parallel::map(tasks.enumerate(), |(index, (labels, lower))| {
            if (index + 1).is_multiple_of(TASKS_PER_REPORT) {
                monitor.step("row", index * length, Some(points.n_rows()))?;
            }
            let mut block = Block::new(points, centers, index * length, labels);
            let batches = parallel::blocks(0..block.labels.len(), BATCH);
            for (batch, lower) in batches.zip(lower.as_chunks_mut().0.chunks_mut(groups.len())) {
                let mut search = BatchSearch::new(&step, block.start + batch.start);
                dispatch!(|simd| search.find_candidates(simd, &block.labels[batch.clone()], lower));
                dispatch!(|simd| search.label(simd, batch.start, &mut block));
                block.settle();
                dispatch!(|simd| search.bound_rejected(simd, &block.labels[batch.clone()], lower));
            }
            block.finish()
        });
        Ok(moves.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    /// The groups, with their drifts in the sketch's units, which are `scale` times those of X.
    fn groups(&self, centers: &Centers, sketched: &SketchedCenters, scale: f64) -> Vec<Group> {
        let drift = |&cluster: &usize| match &self.previous {
            Some(previous) => {
                let distance = squared_distance(previous.get(cluster), centers.get(cluster)).sqrt();
                (DRIFT_MARGIN * distance * scale) as f32
            }
            None => f32::INFINITY,
        };
        let group = |clusters: &[usize]| Group {
            strips: clusters.chunks(STRIP).map(|clusters| Strip::new(sketched, clusters)).collect(),
            drift: clusters.iter().map(drift).fold(0.0, f32::max),
        };
        self.order.chunks(self.group_size).map(group).collect()
    }
}
