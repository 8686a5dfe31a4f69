//! The check for separation on a stream. The sample or the moments settle most questions without a pass.

use serde::{Deserialize, Serialize};
use statlearn_compute::column;
use statlearn_compute::slices::dot;
use statlearn_core::stream::{Chunk, Merge, Pass};
use statlearn_core::{Error, Result};

use super::newton::{Coordinates, StreamedProblem};
use crate::solvers::glm::drift::{DRIFT, Directions};
use crate::solvers::glm::problem::Problem;
use crate::solvers::glm::separation;

/// The greatest of each figure.
#[derive(Serialize, Deserialize)]
pub(super) struct Greatest(pub Vec<f64>);

impl Merge for Greatest {
    fn merge(&mut self, later: Self) -> Result<()> {
        self.0
            .iter_mut()
            .zip(later.0)
            .for_each(|(greatest, later)| *greatest = greatest.max(later));
        Ok(())
    }
}

/// The pass that finds the most that a direction helps any row, and harms any.
#[derive(Serialize, Deserialize)]
pub(super) struct Extremes {
    coordinates: Coordinates,
    direction: Vec<f64>,
    pivot: Vec<f64>,
}

impl Pass for Extremes {
    type Sums = Greatest;

    fn sum(&self, chunk: &Chunk) -> Result<Greatest> {
        self.coordinates.on(chunk, |problem| {
            let (gain, harm) = separation::extremes_about(problem, &self.direction, &self.pivot);
            Ok(Greatest(vec![gain, harm]))
        })
    }
}

/// The pass of [`Directions::longest_move`].
#[derive(Serialize, Deserialize)]
pub(super) struct LongestMove {
    coordinates: Coordinates,
    theta: Vec<f64>,
    step: Vec<f64>,
}

impl Pass for LongestMove {
    type Sums = Greatest;

    fn sum(&self, chunk: &Chunk) -> Result<Greatest> {
        self.coordinates
            .on(chunk, |problem| Ok(Greatest(vec![problem.longest_move(&self.theta, &self.step)?])))
    }
}

impl StreamedProblem<'_> {
    /// The most that a step can move any row's linear predictor.
    pub(super) fn bound_on_moves(&self, step: &[f64]) -> f64 {
        self.bound_by_ranges(step).min(self.bound_by_moments(step))
    }

    /// Each term is greatest at one end of its column's range.
    fn bound_by_ranges(&self, step: &[f64]) -> f64 {
        let shift = &self.sample.shift;
        let (ends, _) = self.overview.ends.0.as_chunks();
        let farthest = ends
            .iter()
            .zip(shift)
            .map(|([high, minus_low], shift)| (high - shift).max(shift + minus_low));
        let sizes = farthest.chain([1.0]).cycle();
        step.iter().zip(sizes).map(|(step, size)| step.abs() * size).sum()
    }

    /// No row's weighted squared move exceeds the sum of all, which the moments give.
    fn bound_by_moments(&self, step: &[f64]) -> f64 {
        let moments = &self.overview.moments;
        let p = moments.n_features();
        let from_shift = Vec::from_iter(
            moments.means().iter().zip(&self.sample.shift).map(|(mean, shift)| mean - shift),
        );
        let squares = |output: &[f64]| {
            let slopes = &output[..p];
            let centered: f64 =
                (0..p).map(|j| slopes[j] * dot(slopes, column(moments.cross_products(), j))).sum();
            centered.abs() + moments.total_weight() * (output[p] + dot(&from_shift, slopes)).powi(2)
        };
        (step.chunks(p + 1).map(squares).sum::<f64>() / self.overview.least_weight()).sqrt()
    }
}

impl Directions for StreamedProblem<'_> {
    fn problem(&self) -> &Problem<'_> {
        &self.sample
    }

    fn separates(&self, direction: &[f64]) -> Result<bool> {
        let pivot = if self.stream.outline().is_sparse {
            vec![0.0; self.sample.n_columns()]
        } else {
            separation::typical_row(&self.sample)
        };
        let (_, harm_in_sample) = separation::extremes_about(&self.sample, direction, &pivot);
        if harm_in_sample > 0.0 {
            return Ok(false);
        }
        let pass =
            Extremes { coordinates: self.coordinates(), direction: direction.to_vec(), pivot };
        Ok(matches!(self.stream.run(pass)?.0[..], [gain, harm] if gain > 0.0 && harm == 0.0))
    }

    fn longest_move(&self, theta: &[f64], step: &[f64]) -> Result<f64> {
        let bound = self.bound_on_moves(step);
        if bound <= DRIFT {
            return Ok(bound);
        }
        let pass = LongestMove {
            coordinates: self.coordinates(),
            theta: theta.to_vec(),
            step: step.to_vec(),
        };
        Ok(self.stream.run(pass)?.0[0])
    }

    fn separation_error(&self, direction: &[f64]) -> Error {
        separation::error_for(&self.sample, direction, "some rows")
    }
}
