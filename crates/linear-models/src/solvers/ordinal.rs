//! The likelihood of ordered classes, in the slopes and then the thresholds.

use statlearn_compute::parallel;
use statlearn_compute::slices::sum;
use statlearn_core::faer::Mat;
use statlearn_core::{Error, ErrorKind, Monitor, Names, Report, Result, try_mat};

use super::basis::{Basis, nearest_to_constant, times, transpose_times, weighted_gram};
use super::glm::separation::list_columns;
use super::smooth::{self, DenseFactor, Smooth};
use crate::objective::cumulative::ClassLoss;
use crate::objective::family::Link;
use crate::objective::likelihood::{Likelihood, Point, Resolution};
use crate::objective::loss::{Loss, SATURATED};
use crate::settings::Stopping;

/// What one row's loss costs, in multiply-adds.
const ROW_WORK: usize = 256;
/// A column takes part in a separating direction if it has this share of the largest term.
const LEADING: f64 = 1e-2;

pub(crate) struct Cumulative<'a> {
    pub basis: &'a Basis,
    /// The class codes, weights and offsets.
    pub loss: &'a Loss<'a>,
    pub link: Link,
    pub names: &'a Names,
}

impl Cumulative<'_> {
    fn n_thresholds(&self) -> usize {
        self.loss.n_outputs() - 1
    }

    /// The thresholds at the two ends of a row's class, each with its end.
    pub(crate) fn ends(&self, row: usize) -> impl Iterator<Item = (usize, usize)> {
        let class = self.loss.y[row] as usize;
        let upper = (class < self.n_thresholds()).then_some((class, 1));
        class.checked_sub(1).map(|lower| (lower, 0)).into_iter().chain(upper)
    }

    /// Each row's unweighted loss, at predictors without offsets. A row of weight 0 has none.
    pub(crate) fn rows(&self, eta: &[f64], thresholds: &[f64]) -> Vec<ClassLoss> {
        let loss = self.loss;
        let mut rows = vec![ClassLoss::default(); eta.len()];
        parallel::for_each_chunk(&mut rows, parallel::block_length(ROW_WORK), |first, chunk| {
            for (row, to) in (first..).zip(chunk).filter(|&(row, _)| loss.weight(row) > 0.0) {
                *to = ClassLoss::new(
                    self.link,
                    thresholds,
                    loss.y[row] as usize,
                    eta[row] + loss.offset(row),
                );
            }
        });
        rows
    }

    fn rows_at(&self, theta: &[f64]) -> Vec<ClassLoss> {
        let (gamma, thresholds) = theta.split_at(self.basis.len());
        self.rows(&times(self.basis.z(), gamma), thresholds)
    }

    /// The negative log-likelihood and its gradient.
    pub(crate) fn sums(&self, rows: &[ClassLoss]) -> Result<(f64, Vec<f64>)> {
        let weighted = |value: fn(&ClassLoss) -> f64| {
            Vec::from_iter(
                rows.iter().enumerate().map(|(row, at)| self.loss.weight(row) * value(at)),
            )
        };
        let mut gradient =
            transpose_times(self.basis.z(), &weighted(|at| -at.gradient[0] - at.gradient[1]))?;
        gradient.resize(self.basis.len() + self.n_thresholds(), 0.0);
        for (row, at) in rows.iter().enumerate() {
            for (k, end) in self.ends(row) {
                gradient[self.basis.len() + k] += self.loss.weight(row) * at.gradient[end];
            }
        }
        Ok((sum(&weighted(|at| at.loss)), gradient))
    }

    /// The lower triangle of the observed information.
    pub(crate) fn information(&self, rows: &[ClassLoss]) -> Result<Mat<f64>> {
        let q = self.basis.len();
        let size = q + self.n_thresholds();
        // The second derivative in one end and in a shift of both.
        let with_shift = |row: usize, end: usize| {
            self.loss.weight(row) * (rows[row].curvature[end] + rows[row].mixed())
        };
        let curvatures = Vec::from_iter(
            (0..rows.len()).map(|row| (with_shift(row, 0) + with_shift(row, 1)).max(0.0)),
        );
        let mut information = try_mat("the information", size, size)?;
        information
            .submatrix_mut(0, 0, q, q)
            .copy_from(weighted_gram(self.basis.z(), &curvatures)?);
        self.basis.z().for_each_stored(|row, j, z| {
            self.ends(row).for_each(|(k, end)| information[(q + k, j)] -= z * with_shift(row, end));
        });
        for (row, at) in rows.iter().enumerate() {
            for (k, end) in self.ends(row) {
                information[(q + k, q + k)] += self.loss.weight(row) * at.curvature[end];
                if end == 1 && k > 0 {
                    information[(q + k, q + k - 1)] += self.loss.weight(row) * at.mixed();
                }
            }
        }
        Ok(information)
    }

    /// Starts from the thresholds that fit the classes' shares, with slopes that undo the offsets.
    pub(crate) fn minimise(
        &self,
        stopping: Stopping,
        monitor: Monitor<'_>,
    ) -> Result<(Point, Report)> {
        let offset = self.loss.weighted_mean(|row| self.loss.offset(row));
        let total = self.loss.total_weight();
        let mut start = nearest_to_constant(self.basis.z(), self.loss, offset)?;
        let eta = times(self.basis.z(), &start);
        let offset = offset + self.loss.weighted_mean(|row| eta[row]);
        let mut below = 0.0;
        for weight in &self.loss.class_weights()[..self.n_thresholds()] {
            below += weight;
            start.push(self.link.predictor(below / total) + offset);
        }
        smooth::minimise(self, start, None, stopping, monitor)
    }
}

impl Likelihood for Cumulative<'_> {
    fn evaluate(&self, theta: Vec<f64>) -> Result<Point> {
        let rows = self.rows_at(&theta);
        let (value, gradient) = self.sums(&rows)?;
        let is_saturated = |row: usize| {
            self.loss.weight(row) > 0.0
                && self.ends(row).any(|(_, end)| rows[row].gradient[end].abs() < SATURATED)
        };
        Ok(Point { theta, value, gradient, has_saturated_row: (0..rows.len()).any(is_saturated) })
    }

    fn resolution(&self, at: &Point, total_curvature: f64) -> Resolution {
        Resolution::new(at.value, total_curvature, 1.0 + self.longest_move(&at.theta))
    }
}

impl Smooth for Cumulative<'_> {
    type Factor = DenseFactor;

    fn factor(&self, theta: &[f64], _last: Option<&DenseFactor>) -> Result<Option<DenseFactor>> {
        Ok(DenseFactor::new(&self.information(&self.rows_at(theta))?, self.loss.total_weight()))
    }

    fn longest_move(&self, step: &[f64]) -> f64 {
        step.iter().fold(0.0, |longest, value| value.abs().max(longest))
    }

    fn separation(&self, step: &[f64]) -> Error {
        let slope = |j: usize| {
            (0..self.basis.len())
                .map(|k| self.basis.to_coefficients[(j + 1, k)] * step[k])
                .sum::<f64>()
        };
        let p = self.basis.factor.center().len();
        let terms = Vec::from_iter((0..p).map(|j| slope(j).abs() * self.basis.factor.spread(j)));
        let least = LEADING * self.longest_move(&terms);
        let message = format!(
            "no finite fit exists: {} can separate some classes from the others perfectly, so the \
             coefficients grow without bound; merge those classes, or drop such a column",
            list_columns((0..p).filter(|&j| terms[j] > least), self.names)
        );
        Error::new(ErrorKind::Separation, message)
    }
}
