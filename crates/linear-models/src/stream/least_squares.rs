//! Least squares and ridge: one pass for the moments, and more only if the problem is ill-conditioned.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::stream::{Chunk, Pass, Stream, matrix};
use statlearn_core::{Monitor, Result};
use statlearn_linalg_utils::Moments;
use statlearn_linalg_utils::stream::{MomentsPass, rows_of, shifted_targets, triangular_factor};

use super::stages::Combinations;
use crate::models::coefficients::Coefficients;
use crate::solvers::least_squares::{GradientSums, LeastSquares, Reduced, RowSums};

/// A stream whose moments are known.
#[derive(Clone, Copy)]
pub(crate) struct Streamed<'a> {
    stream: &'a Stream<'a>,
    moments: &'a Moments,
    target_mean: Option<f64>,
}

impl<'a> Streamed<'a> {
    pub(crate) fn new(stream: &'a Stream<'a>, moments: &'a Moments) -> Self {
        Self { stream, moments, target_mean: moments.target_mean() }
    }
}

pub(crate) fn fit_squared(stream: &Stream<'_>, problem: LeastSquares) -> Result<Coefficients> {
    if stream.n_columns() == 0 {
        return Ok(fit_squared(&stream.then(Combinations::zeros(0)), problem)?.without_slopes());
    }
    let moments = MomentsPass { has_target: true }.over(stream)?;
    let solution = problem.solve(Streamed::new(stream, &moments))?;
    let fitted = Coefficients::from_solution(solution, problem.intercept, problem.ridge);
    Ok(Coefficients { needs_offsets: stream.outline().has_offsets, ..fitted })
}

impl RowSums for Streamed<'_> {
    fn n_columns(&self) -> usize {
        self.moments.n_features()
    }

    fn is_wide(&self) -> bool {
        false
    }

    fn is_sparse(&self) -> bool {
        self.stream.outline().is_sparse
    }

    fn monitor(&self) -> Monitor<'_> {
        self.stream.monitor()
    }

    fn without_target(self) -> Self {
        Self { target_mean: None, ..self }
    }

    fn sum_moments(&self) -> Result<Cow<'_, Moments>> {
        Ok(Cow::Borrowed(self.moments))
    }

    fn reduced(&self, intercept: bool) -> Result<Reduced> {
        let summary = self.moments.summary()?;
        let center_of = |mean: f64| if intercept { mean } else { 0.0 };
        let center = summary.means.iter().copied().chain(self.target_mean).map(center_of);
        let matrix = triangular_factor(self.stream, center.collect(), intercept)?;
        Ok(Reduced { summary, target_center: self.target_mean.map(center_of), matrix })
    }

    fn gradient(&self, slopes: &[f64], intercept: f64) -> Result<GradientSums> {
        self.stream.run(Gradient { slopes: slopes.to_vec(), intercept })
    }

    fn norms(
        &self,
        center: &[f64],
        spreads: &[f64],
        combinations: MatRef<'_, f64>,
    ) -> Result<Vec<f64>> {
        let pass = Squares {
            center: center.to_vec(),
            spreads: spreads.to_vec(),
            combinations: combinations.to_owned(),
        };
        Ok(self.stream.run(pass)?.into_iter().map(f64::sqrt).collect())
    }
}

/// The pass of [`RowSums::gradient`].
#[derive(Serialize, Deserialize)]
pub(super) struct Gradient {
    slopes: Vec<f64>,
    intercept: f64,
}

impl Pass for Gradient {
    type Sums = GradientSums;

    fn sum(&self, chunk: &Chunk) -> Result<GradientSums> {
        rows_of(chunk, Some(&shifted_targets(chunk))).gradient(&self.slopes, self.intercept)
    }
}

/// The pass that sums the squares of [`RowSums::norms`].
#[derive(Serialize, Deserialize)]
pub(super) struct Squares {
    center: Vec<f64>,
    spreads: Vec<f64>,
    #[serde(with = "matrix")]
    combinations: Mat<f64>,
}

impl Pass for Squares {
    type Sums = Vec<f64>;

    fn sum(&self, chunk: &Chunk) -> Result<Vec<f64>> {
        let norms =
            rows_of(chunk, None).norms(&self.center, &self.spreads, self.combinations.as_ref())?;
        Ok(norms.iter().map(|norm| norm * norm).collect())
    }
}
