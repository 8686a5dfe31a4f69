//! The clusters' sums: from all the rows, or updated by only those that have changed.

use std::ops::Range;

use statlearn_compute::simd::{Simd, Vector};
use statlearn_compute::slices::add_scaled;
use statlearn_compute::{dispatch, parallel};

use super::nearest::Move;
use crate::kmeans::centers::Centers;
use crate::kmeans::cluster_sums::ClusterSums;
use crate::kmeans::points::{Points, Row, UNLABELED};

/// A running total that has shrunk to this share of its peak has lost four digits.
const LEAST_SHARE_OF_PEAK: f64 = 1e-4;
/// Fetching a row and adding it costs about as much as its distances from this many centers.
const ADDING_COST: usize = 16;
/// Each task has sums of its own, so it does this many times the work of merging them.
const WORK_PER_MERGE: usize = 32;
const MOST_TASKS: usize = 16;

/// A change in the weight of a row.
pub(crate) struct Reweighting {
    pub row: usize,
    pub change: f64,
}

/// Updates sums, and knows when the subtractions have cost too many digits.
#[derive(Default)]
pub(crate) struct RunningSums {
    /// The most that each has been since the last recount.
    peak_weights: Vec<f64>,
    peak_inertia: f64,
}

impl RunningSums {
    pub fn recount(
        &mut self,
        points: &Points<'_>,
        centers: &Centers,
        labels: &[u32],
    ) -> ClusterSums {
        let sums = sum_rows(points, centers, labels);
        self.peak_weights.clone_from(&sums.weights);
        self.peak_inertia = sums.inertia;
        sums
    }

    /// Takes account of rows that have moved to their present labels.
    pub fn move_rows(
        &mut self,
        sums: &mut ClusterSums,
        points: &Points<'_>,
        centers: &Centers,
        labels: &[u32],
        moves: &[Move],
    ) {
        // A move changes the sums of two clusters.
        if 2 * moves.len() > labels.len() {
            *sums = self.recount(points, centers, labels);
        } else if !moves.is_empty() {
            let term = |i: usize| {
                let row = moves[i].row as usize;
                Term { row, weight: points.weight(row), from: moves[i].from }
            };
            self.apply(sums, &sum_terms(points, centers, labels, moves.len(), term));
        }
    }

    pub fn reweigh_rows(
        &mut self,
        sums: &mut ClusterSums,
        points: &Points<'_>,
        centers: &Centers,
        labels: &[u32],
        reweightings: &[Reweighting],
    ) {
        let term = |i: usize| {
            let Reweighting { row, change } = reweightings[i];
            Term { row, weight: change, from: UNLABELED }
        };
        self.apply(sums, &sum_terms(points, centers, labels, reweightings.len(), term));
    }

    fn apply(&mut self, sums: &mut ClusterSums, change: &ClusterSums) {
        sums.merge(change);
        for (peak, weight) in self.peak_weights.iter_mut().zip(&sums.weights) {
            *peak = weight.max(*peak);
        }
        self.peak_inertia = self.peak_inertia.max(sums.inertia);
    }

    pub fn has_lost_digits(&self, sums: &ClusterSums) -> bool {
        let has_shrunk = |(now, peak): (&f64, &f64)| *now < LEAST_SHARE_OF_PEAK * peak;
        has_shrunk((&sums.inertia, &self.peak_inertia))
            || sums.weights.iter().zip(&self.peak_weights).any(has_shrunk)
    }
}

/// The sums of all the rows.
pub(crate) fn sum_rows(points: &Points<'_>, centers: &Centers, labels: &[u32]) -> ClusterSums {
    let term = |row: usize| Term { row, weight: points.weight(row), from: UNLABELED };
    sum_terms(points, centers, labels, labels.len(), term)
}

/// A weight that a row adds to its own cluster, and takes from any that it has left.
struct Term {
    row: usize,
    weight: f64,
    from: u32,
}

fn sum_terms(
    points: &Points<'_>,
    centers: &Centers,
    labels: &[u32],
    count: usize,
    term: impl Fn(usize) -> Term + Sync,
) -> ClusterSums {
    let sum_block = |block: Range<usize>| {
        let mut sums = ClusterSums::zeros(centers);
        dispatch!(|simd| {
            let mut inertia = Vector::zero(simd);
            points.visit(
                block.len(),
                |i| term(block.start + i).row,
                #[inline(always)]
                |i, values| {
                    let Term { row, weight, from } = term(block.start + i);
                    if weight != 0.0 {
                        inertia += add(simd, &mut sums, centers, values, labels[row], weight);
                        if from != UNLABELED {
                            inertia += add(simd, &mut sums, centers, values, from, -weight);
                        }
                    }
                },
            );
            sums.inertia = inertia.sum();
        });
        sums
    };
    let merge = |mut left: ClusterSums, right: ClusterSums| {
        left.merge(&right);
        left
    };
    let p = centers.n_features();
    let work = points.row_work(ADDING_COST);
    let length = parallel::block_length(work)
        .max(WORK_PER_MERGE * centers.k() * p / work)
        .max(count / MOST_TASKS);
    let mut sums = parallel::reduce(count, length, sum_block, merge);
    if points.x.is_sparse() {
        for cluster in 0..centers.k() {
            let weight = sums.weights[cluster];
            add_scaled(&mut sums.deviations_mut(cluster)[..p], -weight, centers.get(cluster));
        }
    }
    sums
}

/// Adds one row, and returns terms that sum to its inertia. A sparse row is added as it is, and its
/// center is subtracted afterwards.
#[inline(always)]
fn add<S: Simd>(
    simd: S,
    sums: &mut ClusterSums,
    centers: &Centers,
    row: Row<'_>,
    cluster: u32,
    weight: f64,
) -> Vector<S, f64> {
    let cluster = cluster as usize;
    sums.weights[cluster] += weight;
    let deviations = sums.deviations_mut(cluster);
    let factor = Vector::splat(simd, weight);
    let mut squares = Vector::zero(simd);
    match row {
        Row::Dense(values) => {
            let center = &centers.get(cluster)[..values.len()];
            let mut first = 0;
            while first < values.len() {
                let deviation = Vector::load_partial(simd, &values[first..])
                    - Vector::load_partial(simd, &center[first..]);
                (deviation * factor).add_to(&mut deviations[first..]);
                squares = deviation.mul_add(deviation, squares);
                first += Vector::<S, f64>::LANES;
            }
        }
        Row::Sparse(matrix, index) => {
            matrix.for_each_in(index, |column, value| deviations[column] += weight * value);
            squares.lanes_mut()[0] = row.squared_distance(simd, centers, cluster);
        }
    }
    squares * factor
}
