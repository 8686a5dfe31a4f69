//! Passes over the rows of a clustering, in any layout, a tile at a time.

use std::ops::Range;

use statlearn_compute::{Frame, parallel};
use statlearn_core::{Assignments, Features};

use super::tasks::add_all;
use crate::scaling::reciprocal_power_of_two;
use crate::weighted::Weighted;

/// A tile takes 32 KiB, the first-level cache.
const TILE_ENTRIES: usize = 4096;
/// Each task has its own sums for every cluster, so it takes at least this many rows for each.
const MIN_TASK_ROWS_PER_CLUSTER: usize = 16;

/// Only rows that have a cluster and a weight count.
pub(crate) struct ClusteredRows<'a> {
    pub x: Features<'a>,
    pub clusters: &'a Assignments,
    pub weights: Weighted<'a>,
}

impl ClusteredRows<'_> {
    pub fn cluster_of(&self, row: usize) -> Option<usize> {
        if self.weights.of(row) > 0.0 { self.clusters.get(row) } else { None }
    }

    /// Calls `add(sums, cluster, weight, values)` for each row in a frame, and adds up all tasks' sums.
    pub fn sum(
        &self,
        frame: &Frame,
        n_sums: usize,
        add: impl Fn(&mut [f64], usize, f64, &[f64]) + Sync,
    ) -> Vec<f64> {
        let n_columns = self.x.n_columns();
        let sum_task = |rows: Range<usize>| {
            let tile_rows = TILE_ENTRIES.div_ceil(n_columns).min(rows.len());
            let mut tile = vec![0.0; tile_rows * n_columns];
            let mut sums = vec![0.0; n_sums];
            for block in parallel::blocks(rows, tile_rows) {
                frame.pack_rows(self.x, block.clone(), &mut tile, n_columns);
                for (row, values) in block.zip(tile.chunks_exact(n_columns)) {
                    if let Some(cluster) = self.cluster_of(row) {
                        add(&mut sums, cluster, self.weights.of(row), values);
                    }
                }
            }
            sums
        };
        let least_rows = MIN_TASK_ROWS_PER_CLUSTER * self.clusters.n_clusters();
        let block = parallel::block_length(n_columns).max(least_rows);
        parallel::reduce(self.x.n_rows(), block, sum_task, add_all)
    }

    /// A frame near one of the rows, with one scale, in which no squared distance overflows or vanishes.
    pub fn safe_frame(&self, origin: usize) -> Frame {
        let n_columns = self.x.n_columns();
        let mut frame = Frame::identity(n_columns);
        frame.shift = (0..n_columns).filter_map(|column| self.x.get(origin, column)).collect();
        let keep_largest = |radii: &mut [f64], _, _, values: &[f64]| {
            for (radius, value) in radii.iter_mut().zip(values) {
                *radius = if value.abs() > *radius { value.abs() } else { *radius };
            }
        };
        // The tasks' maxima are added, which still bounds each column's distance from the origin.
        let radii = self.sum(&frame, n_columns, keep_largest);
        frame.scale.fill(reciprocal_power_of_two(radii.iter().sum()));
        // Subtraction is exact within a factor of 2. A column that strays farther needs no shift.
        for (shift, radius) in frame.shift.iter_mut().zip(radii) {
            *shift = if radius < shift.abs() / 2.0 { *shift } else { 0.0 };
        }
        frame
    }
}
