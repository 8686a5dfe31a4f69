//! Portnoy and Koenker's (1997) preprocessing: a sample's fit settles the sign of most residuals, so
//! only the rows in a band about it enter the linear program. The signs are checked afterwards.

use statlearn_compute::selection::cut;
use statlearn_compute::slices::{add_scaled, sum};
use statlearn_compute::{Design, parallel};
use statlearn_core::faer::Mat;
use statlearn_core::{Features, Monitor, Report, Result};

use super::quantile_vertices::{self, MOST_COLUMNS};
use crate::settings::Stopping;
use crate::solvers::basis::{least_squares, squared_lengths, times, transpose_times};
use crate::solvers::quantile::Program;

/// The band reaches this many standard errors of the sample's fit to each side.
const REACH: f64 = 3.0;
/// The sample's fit needs no smaller a duality gap than this.
const SAMPLE_TOLERANCE: f64 = 1e-3;
/// A band that needs more iterations than this has no feasible point.
const MOST_BAND_ITERATIONS: usize = 60;
/// If more than this share of the band's rows must be added, it was too narrow, and is doubled.
const MOST_ADDED: f64 = 0.1;
/// What sorting one row into the band costs, in multiply-adds.
const ROW_WORK: usize = 8;

#[derive(Clone, Copy)]
pub(crate) struct QuantileProblem<'a> {
    pub z: Features<'a>,
    pub y: &'a [f64],
    pub weights: &'a [f64],
    pub tau: f64,
    pub stopping: Stopping,
    pub monitor: Monitor<'a>,
}

impl QuantileProblem<'_> {
    /// The fit on some rows, beside others whose residuals have known signs: `excess` is their
    /// Σ w·(a − (1 − τ))·z, and `excess_weight` the same without z.
    fn on_rows(
        &self,
        rows: &[usize],
        start: Option<&[f64]>,
        excess: &[f64],
        excess_weight: f64,
    ) -> Result<(Vec<f64>, Report)> {
        let pick = |values: &[f64]| Vec::from_iter(rows.iter().map(|&row| values[row]));
        let (y, weights) = (pick(self.y), pick(self.weights));
        let by_rows = self.z.select(rows)?;
        let by_columns = (!self.z.is_sparse()).then(|| by_rows.to_mat()).transpose()?;
        let z = by_columns.as_ref().map_or(by_rows.view(), Features::from);

        let mut target = transpose_times(z, &weights)?;
        target.iter_mut().for_each(|total| *total *= 1.0 - self.tau);
        add_scaled(&mut target[..excess.len()], -1.0, excess);
        let edge = 0.5 * self.tau.min(1.0 - self.tau);
        let typical = (1.0 - self.tau - excess_weight / sum(&weights)).clamp(edge, 1.0 - edge);
        let start =
            start.map_or_else(|| least_squares(z, &y, &weights), |start| Ok(start.to_vec()))?;
        let program = Program { z, y: &y, weights: &weights, target: &target, typical };
        if let Some(z) = by_columns.as_ref().filter(|z| z.ncols() <= MOST_COLUMNS)
            && let Some(found) =
                quantile_vertices::solve(&program, z, &start, self.stopping, self.monitor)?
        {
            return Ok(found);
        }
        program.solve(start, self.stopping, self.monitor)
    }

    fn residuals(&self, gamma: &[f64]) -> Vec<f64> {
        let mut values = times(self.z, gamma);
        values.iter_mut().zip(self.y).for_each(|(value, y)| *value = y - *value);
        values
    }

    /// The coefficients on Z.
    pub(crate) fn solve(&self) -> Result<(Vec<f64>, Report)> {
        let counted = Vec::from_iter((0..self.y.len()).filter(|&row| self.weights[row] > 0.0));
        let n = counted.len() as f64;
        let q = self.z.n_columns() as f64;
        // A sample of m leaves about 2·REACH·√(τ(1 − τ)·q/m) of the rows in the band. This m gives the
        // least sum of the two, at which the band has 2m.
        let spread = (self.tau * (1.0 - self.tau)).sqrt();
        let size = (REACH * spread * n * q.sqrt()).powf(2.0 / 3.0).max(REACH * q / spread.powi(2));
        if q > 0.0
            && 4.0 * size < n
            && let Some(found) = self.by_band(&counted, size as usize)?
        {
            return Ok(found);
        }
        self.on_rows(&counted, None, &[], 0.0)
    }

    /// `None` if the band grows to half the rows.
    fn by_band(&self, counted: &[usize], sample_size: usize) -> Result<Option<(Vec<f64>, Report)>> {
        // Multiples of the golden ratio spread evenly, and fall in step with no period of the rows.
        let place =
            |k: usize| (k as f64 * std::f64::consts::GOLDEN_RATIO).fract() * counted.len() as f64;
        let mut sample = Vec::from_iter((0..sample_size).map(|k| counted[place(k) as usize]));
        sample.sort_unstable();
        let stopping = Stopping {
            max_iterations: MOST_BAND_ITERATIONS.min(self.stopping.max_iterations),
            ..self.stopping
        };
        let brief = Self { stopping, ..*self };
        let rough =
            Self { stopping: Stopping { tolerance: SAMPLE_TOLERANCE, ..stopping }, ..*self };
        let (pilot, _) = rough.on_rows(&sample, None, &[], 0.0)?;

        let q = self.z.n_columns();
        let residuals = self.residuals(&pilot);
        let mut lengths = vec![0.0; residuals.len()];
        match self.z.is_sparse() {
            true => self.z.for_each_stored(|row, _, z| lengths[row] += z * z),
            false => {
                lengths = squared_lengths(&Design::plain(self.z), Mat::identity(q, q).as_ref())?
            }
        }
        let distances = parallel::from_fn(residuals.len(), ROW_WORK, |row| {
            let distance = residuals[row].abs() / lengths[row].sqrt();
            if self.weights[row] > 0.0 && distance.is_finite() { distance } else { f64::MAX }
        });

        let mut size = 2 * sample_size;
        while 2 * size < counted.len() {
            let limit = cut(&distances, None, size as f64).map_or(0.0, |cut| cut.value);
            let mut band =
                Vec::from_iter(counted.iter().copied().filter(|&row| distances[row] <= limit));
            let mut excess = parallel::from_fn(residuals.len(), ROW_WORK, |row| {
                self.weights[row] * (self.tau - f64::from(residuals[row] < 0.0))
            });
            loop {
                band.iter().for_each(|&row| excess[row] = 0.0);
                let outside = transpose_times(self.z, &excess)?;
                let (gamma, report) = brief.on_rows(&band, Some(&pilot), &outside, sum(&excess))?;
                if !report.converged() {
                    break;
                }
                let now = self.residuals(&gamma);
                let wrong =
                    Vec::from_iter((0..now.len()).filter(|&row| {
                        now[row] * excess[row].signum() < 0.0 && excess[row] != 0.0
                    }));
                if wrong.is_empty() {
                    return Ok(Some((gamma, report)));
                }
                if wrong.len() as f64 > MOST_ADDED * size as f64 {
                    break;
                }
                band.extend(wrong);
            }
            size *= 2;
        }
        Ok(None)
    }
}

#[cfg(test)]
mod tests {
    use statlearn_core::{Axis, Compressed};

    use super::*;
    use crate::objective::family::Family;
    use crate::testing::{Sample, assert_close};

    #[test]
    fn bands_and_vertices_agree_with_interior_points_on_all_rows() {
        let sample = Sample::new(Family::gaussian(), 3000, 4);
        let y = &sample.loss.y[..];
        let weights = sample.loss.weights.as_deref().unwrap();
        let stopping = Stopping { tolerance: 1e-13, max_iterations: 200, allow_unconverged: false };
        let monitor = Monitor::default();
        let sparse = Compressed::new(sample.x(), Axis::Rows).unwrap();
        for tau in [0.1, 0.5] {
            let mut target = transpose_times(sample.x(), weights).unwrap();
            target.iter_mut().for_each(|total| *total *= 1.0 - tau);
            let program =
                Program { z: sample.x(), y, weights, target: &target, typical: 1.0 - tau };
            let (expected, _) = program.solve(vec![0.0; 4], stopping, monitor).unwrap();

            let vertex =
                quantile_vertices::solve(&program, &sample.matrix, &[0.0; 4], stopping, monitor);
            assert_close(&vertex.unwrap().unwrap().0, &expected, 1e-8);
            for z in [sample.x(), Features::from(&sparse)] {
                let problem = QuantileProblem { z, y, weights, tau, stopping, monitor };
                let found = problem.by_band(&Vec::from_iter(0..y.len()), 300);
                assert_close(&found.unwrap().unwrap().0, &expected, 1e-8);
            }
        }
    }
}
