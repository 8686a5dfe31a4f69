//! Rows in memory, which remember their clusters from one of Lloyd's iterations to the next.

use statlearn_compute::arg_max;
use statlearn_core::{Assignments, Error, ErrorKind, Monitor, Result};

use super::centers::Centers;
use super::cluster_sums::ClusterSums;
use super::fast::{Move, NearestCenters, Reweighting, Route, RunningSums};
use super::lloyd::{Assigned, Observations};
use super::points::{Points, UNLABELED};
use crate::trimming::Trimmer;

pub(super) struct InMemory<'a> {
    points: &'a Points<'a>,
    labels: Vec<u32>,
    nearest: NearestCenters<'a>,
    running: RunningSums,
    trimmed: Option<Trimmed<'a>>,
    monitor: Monitor<'a>,
}

/// The state of trimmed k-means (Cuesta-Albertos, Gordaliza and Matrán, 1997).
struct Trimmed<'a> {
    trimmer: Trimmer<'a>,
    /// Each row's squared distance from its center.
    distances: Vec<f64>,
    /// The largest of those that is kept.
    cutoff: f64,
    /// What is kept of each row's weight, now and at the assignment before.
    kept: Vec<f64>,
    kept_before: Vec<f64>,
}

impl<'a> InMemory<'a> {
    pub fn new(points: &'a Points<'a>, route: &'a Route, trim: f64, monitor: Monitor<'a>) -> Self {
        let n = points.n_rows();
        let trimmed = (trim > 0.0).then(|| Trimmed {
            trimmer: Trimmer::new(trim, points.weights),
            distances: vec![0.0; n],
            cutoff: 0.0,
            kept: vec![0.0; n],
            kept_before: vec![0.0; n],
        });
        Self {
            points,
            labels: vec![UNLABELED; n],
            nearest: NearestCenters::new(points, route),
            running: RunningSums::default(),
            trimmed,
            monitor,
        }
    }

    pub fn squared_cutoff(&self) -> Option<f64> {
        self.trimmed.as_ref().map(|trimmed| trimmed.cutoff)
    }

    pub fn into_assignments(mut self, k: usize) -> Result<Assignments> {
        if let Some(Trimmed { trimmer, distances, cutoff, kept, .. }) = &self.trimmed {
            for (row, label) in self.labels.iter_mut().enumerate() {
                if trimmer.is_trimmed(row, kept[row], distances[row] > *cutoff) {
                    *label = Assignments::TRIMMED;
                }
            }
        }
        Assignments::from_codes(self.labels, k)
    }

    /// Brings the sums of the last assignment up to date.
    fn update(&mut self, mut sums: ClusterSums, centers: &Centers, moves: &[Move]) -> Assigned {
        let Self { points, labels, running, trimmed, .. } = self;
        let mut has_changed = false;
        match trimmed {
            None => running.move_rows(&mut sums, points, centers, labels, moves),
            Some(trimmed) => {
                // Rows first move with their old weights, and then those weights change.
                let before = points.with_weights(&trimmed.kept_before);
                running.move_rows(&mut sums, &before, centers, labels, moves);
                let reweightings = trimmed.reweightings();
                running.reweigh_rows(&mut sums, points, centers, labels, &reweightings);
                has_changed = !reweightings.is_empty();
            }
        }
        let kept = kept_points(points, trimmed.as_ref());
        has_changed |= moves.iter().any(|moved| kept.weight(moved.row as usize) > 0.0);
        if running.has_lost_digits(&sums) {
            sums = running.recount(&kept, centers, labels);
        }
        Assigned { sums, has_changed }
    }

    fn recount(&mut self, centers: &Centers) -> ClusterSums {
        let kept = kept_points(self.points, self.trimmed.as_ref());
        self.running.recount(&kept, centers, &self.labels)
    }
}

impl Observations for InMemory<'_> {
    fn assign(&mut self, centers: &Centers, previous: Option<ClusterSums>) -> Result<Assigned> {
        let moves = self.nearest.relabel(centers, &mut self.labels, self.monitor)?;
        if let Some(trimmed) = &mut self.trimmed {
            trimmed.trim(self.points, centers, &self.labels);
        }
        let assigned = match previous {
            Some(sums) => self.update(sums, centers, &moves),
            None => Assigned { sums: self.recount(centers), has_changed: true },
        };
        if !assigned.sums.inertia.is_finite() {
            return Err(self.points.x.non_finite_error());
        }
        Ok(assigned)
    }

    fn relocate(&mut self, centers: &mut Centers, empty: &[usize]) -> Result<ClusterSums> {
        let kept = kept_points(self.points, self.trimmed.as_ref());
        kept.require_distinct(centers.k())?;
        self.nearest.forget_labels();
        let n = kept.n_rows();
        let mut from_own = vec![0.0; n];
        let mut from_new = vec![0.0; n];
        kept.squared_distances(centers, |row| self.labels[row] as usize, &mut from_own);
        for (index, &cluster) in empty.iter().enumerate() {
            self.monitor.step("empty cluster", index, Some(empty.len()))?;
            let distance = |row: usize| if kept.weight(row) > 0.0 { from_own[row] } else { 0.0 };
            let farthest = arg_max((0..n).map(distance));
            if distance(farthest) == 0.0 {
                let message =
                    "the rows differ by so little that their distances vanish; rescale them";
                return Err(Error::new(ErrorKind::Numerical, message));
            }
            kept.copy_row(farthest, centers.get_mut(cluster));
            kept.squared_distances(centers, |_| cluster, &mut from_new);
            for row in (0..n).filter(|&row| from_new[row] == 0.0) {
                self.labels[row] = cluster as u32;
                from_own[row] = 0.0;
            }
        }
        Ok(self.recount(centers))
    }
}

impl Trimmed<'_> {
    /// Takes the weight from the rows that are farthest from their centers.
    fn trim(&mut self, points: &Points<'_>, centers: &Centers, labels: &[u32]) {
        points.squared_distances(centers, |row| labels[row] as usize, &mut self.distances);
        std::mem::swap(&mut self.kept, &mut self.kept_before);
        self.cutoff = self.trimmer.apply(&self.distances, &mut self.kept);
    }

    fn reweightings(&self) -> Vec<Reweighting> {
        let changes = self.kept.iter().zip(&self.kept_before).map(|(now, before)| now - before);
        let all = changes.enumerate().map(|(row, change)| Reweighting { row, change });
        all.filter(|reweighting| reweighting.change != 0.0).collect()
    }
}

/// The rows with the weight that trimming leaves them.
fn kept_points<'a>(points: &Points<'a>, trimmed: Option<&'a Trimmed<'_>>) -> Points<'a> {
    trimmed.map_or(*points, |trimmed| points.with_weights(&trimmed.kept))
}
