//! Lloyd's iterations from one start.

use statlearn_core::{Assignments, Error, ErrorKind, Monitor, Report, Result};

use super::bounds::Bounds;
use super::centers::Centers;
use super::filter::Filter;
use super::nearest::{self, NONE, Shortcut};
use super::packed::Packed;
use super::points::Points;
use super::tally::Tally;
use super::{KMeans, KMeansModel};
use crate::trimming::Trimmer;

pub(super) struct Lloyd<'a> {
    settings: &'a KMeans,
    points: &'a Points<'a>,
    packed: &'a Packed,
    filter: Filter,
    bounds: Option<Bounds>,
    monitor: Monitor<'a>,
    centers: Centers,
    labels: Vec<u32>,
    tally: Tally,
    trimmed: Option<Trimmed>,
    relocations: usize,
}

/// Each row's squared distance and remaining weight, and the largest distance that stays.
struct Trimmed {
    distances: Vec<f64>,
    kept: Vec<f64>,
    kept_before: Vec<f64>,
    cutoff: f64,
}

impl<'a> Lloyd<'a> {
    pub fn new(
        settings: &'a KMeans,
        (points, packed): (&'a Points<'a>, &'a Packed),
        bounds: Option<Bounds>,
        centers: Centers,
        monitor: Monitor<'a>,
    ) -> Self {
        let n = points.n_rows();
        let trimmed = (settings.trim > 0.0).then(|| Trimmed {
            distances: vec![0.0; n],
            kept: vec![0.0; n],
            kept_before: vec![0.0; n],
            cutoff: 0.0,
        });
        let (tally, labels, filter) = (Tally::default(), vec![NONE; n], Filter::default());
        Self {
            settings,
            points,
            packed,
            filter,
            bounds,
            monitor,
            centers,
            labels,
            tally,
            trimmed,
            relocations: 0,
        }
    }

    pub fn run(mut self) -> Result<KMeansModel> {
        let (mut iterations, mut converged) = (0, false);
        self.assign()?;
        while !converged && iterations < self.settings.max_iterations {
            self.monitor.step("iteration", iterations, None)?;
            let relocated = self.relocate_empty()?;
            let gain = self.tally.recenter(&mut self.centers);
            let changed = self.assign()?;
            iterations += 1;
            converged =
                !relocated && (!changed || gain < self.settings.tolerance * self.tally.inertia);
        }
        while self.relocate_empty()? {
            converged = false;
            self.assign()?;
        }
        self.centers.check_resolved()?;

        let mut report = Report::new(iterations, converged);
        if self.relocations > 0 {
            let note = format!("an empty cluster moved to a far row {} times", self.relocations);
            report = report.with_note(note);
        }
        if let Some(Trimmed { distances, kept, cutoff, .. }) = &self.trimmed {
            let trimmer = Trimmer::new(self.settings.trim, self.points.weights);
            for (row, label) in self.labels.iter_mut().enumerate() {
                if trimmer.is_trimmed(row, kept[row], distances[row] > *cutoff) {
                    *label = Assignments::TRIMMED;
                }
            }
        }
        let assignments = Assignments::from_codes(self.labels, self.centers.k())?;
        let cutoff = self.trimmed.map(|trimmed| trimmed.cutoff);
        Ok(KMeansModel::new(self.centers, assignments, self.tally.inertia, cutoff, report))
    }

    /// The rows with the weight that trimming leaves them.
    fn kept_points(&self) -> Points<'_> {
        let kept = self.trimmed.as_ref().map(|trimmed| &trimmed.kept[..]);
        Points { x: self.points.x, weights: kept.or(self.points.weights) }
    }

    /// Gives each row to its nearest centre, and tells whether that changed any cluster.
    fn assign(&mut self) -> Result<bool> {
        let (points, centers, first) = (self.points, &self.centers, self.labels[0] == NONE);
        let rows = match self.packed.sketch() {
            Some(rows) if self.filter.load(centers, &rows.frame)? => Some(rows),
            _ => None,
        };
        let moves = match (rows, &mut self.bounds) {
            (Some(rows), Some(bounds)) => bounds.assign(
                (points, rows),
                (centers, &self.filter),
                &mut self.labels,
                self.monitor,
            )?,
            (_, bounds) => {
                bounds.iter_mut().for_each(Bounds::forget);
                let shortcut = match (rows, self.packed) {
                    (Some(rows), _) => Shortcut::Sketch(&self.filter, &rows.sketch),
                    (None, Packed::Panels(panels)) => Shortcut::Panels(panels),
                    (None, _) => Shortcut::None,
                };
                nearest::assign(points, centers, shortcut, &mut self.labels)?
            }
        };
        let mut changed = moves.iter().any(|step| points.weight(step.row as usize) > 0.0);
        if let Some(trimmed) = &mut self.trimmed {
            points.distances(centers, |row| self.labels[row] as usize, &mut trimmed.distances);
            std::mem::swap(&mut trimmed.kept, &mut trimmed.kept_before);
            let trimmer = Trimmer::new(self.settings.trim, points.weights);
            trimmed.cutoff = trimmer.apply(&trimmed.distances, &mut trimmed.kept);
            let Trimmed { kept, kept_before, .. } = &*trimmed;
            // Rows first move with their old weights, and then those weights change.
            let gains =
                kept.iter().zip(kept_before).enumerate().filter(|(_, (now, before))| now != before);
            let gains: Vec<_> = gains
                .map(|(row, (now, before))| (row, now - before))
                .take(if first { 0 } else { kept.len() })
                .collect();
            changed = !gains.is_empty() || moves.iter().any(|step| kept[step.row as usize] > 0.0);
            if !first {
                self.tally.apply(
                    &Points { x: points.x, weights: Some(kept_before) },
                    centers,
                    &self.labels,
                    &moves,
                );
                self.tally.reweigh(points, centers, &self.labels, &gains);
            }
        } else if !first {
            self.tally.apply(points, centers, &self.labels, &moves);
        }
        if first || self.tally.is_worn() {
            self.tally = Tally::new(&self.kept_points(), centers, &self.labels);
        }
        if !self.tally.inertia.is_finite() {
            return Err(points.x.non_finite_error());
        }
        Ok(changed)
    }

    /// Gives each empty cluster the row farthest from its centre, with any copies of that row.
    fn relocate_empty(&mut self) -> Result<bool> {
        let (n, k) = (self.labels.len(), self.centers.k());
        let empty: Vec<usize> = (0..k).filter(|&j| self.tally.weights()[j] == 0.0).collect();
        if empty.is_empty() {
            return Ok(false);
        }
        self.kept_points().require_distinct(k)?;
        self.bounds.iter_mut().for_each(Bounds::forget);
        let (mut distances, mut from_new) = (vec![0.0; n], vec![0.0; n]);
        self.points.distances(&self.centers, |row| self.labels[row] as usize, &mut distances);
        for cluster in empty {
            self.monitor.step("empty cluster", self.relocations, None)?;
            let kept = self.kept_points();
            let rows = (0..n).filter(|&row| distances[row] > 0.0 && kept.weight(row) > 0.0);
            let Some(farthest) = rows.rev().max_by(|&a, &b| distances[a].total_cmp(&distances[b]))
            else {
                let message =
                    "the rows differ by so little that their distances vanish; rescale them";
                return Err(Error::new(ErrorKind::Numerical, message));
            };
            self.points.place(farthest, &mut self.centers, cluster);
            self.points.distances(&self.centers, |_| cluster, &mut from_new);
            for row in (0..n).filter(|&row| from_new[row] == 0.0) {
                (self.labels[row], distances[row]) = (cluster as u32, 0.0);
            }
            self.relocations += 1;
        }
        self.tally = Tally::new(&self.kept_points(), &self.centers, &self.labels);
        Ok(true)
    }
}
