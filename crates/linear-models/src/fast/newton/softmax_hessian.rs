//! The exact Hessian of the multinomial loss.

use statlearn_compute::slices::sum;
use statlearn_compute::{ByRows, Frame, gram};
use statlearn_core::{Result, try_mat};
use statlearn_linalg_utils::{Cholesky, ColumnSummary};

use crate::objective::loss::to_probabilities;
use crate::solvers::glm::problem::{Problem, centre_over_classes};

pub(crate) struct SoftmaxHessian {
    cholesky: Cholesky,
    n_classes: usize,
    total: f64,
    scale: f64,
}

/// Each class's probabilities at θ, one class after another.
pub(crate) fn probabilities(problem: &Problem<'_>, theta: &[f64]) -> Result<Vec<f64>> {
    let mut values = problem.predictors(theta)?;
    to_probabilities(&mut values, problem.loss.n_rows());
    Ok(values)
}

impl SoftmaxHessian {
    pub(crate) fn new(problem: &Problem<'_>, theta: &[f64]) -> Result<Self> {
        let (n, m, width) =
            (problem.loss.n_rows(), problem.loss.n_outputs(), problem.n_columns() + 1);
        let (probabilities, by_rows) = (probabilities(problem, theta)?, ByRows::new(problem.x)?);
        let mut frame = Frame::shifted(problem.shift.clone());
        // What rounding leaves of a constant column must not pass for a direction.
        let summary = ColumnSummary::new(problem.x, problem.loss.weights.as_deref())?;
        (0..width - 1).for_each(|j| {
            frame.scale[j] = f64::from(summary.deviations[j] > 0.0 || !problem.intercept)
        });
        // The Gram matrix of `copies` of each row with its 1, where `factor` multiplies each copy.
        let gram_of = |copies: usize, factor: &(dyn Fn(usize, usize) -> f64 + Sync)| {
            gram(n, copies * width, &|rows, tile, stride| {
                problem.monitor.step("row", rows.start, Some(n))?;
                frame.pack_rows(by_rows.view(), rows.clone(), tile, stride);
                for (row, line) in rows.zip(tile.chunks_mut(stride)) {
                    line[width - 1] = f64::from(problem.intercept);
                    for copy in (0..copies).rev() {
                        line.copy_within(0..width, copy * width);
                        let factor = problem.loss.weight(row).sqrt() * factor(row, copy);
                        line[copy * width..][..width].iter_mut().for_each(|value| *value *= factor);
                    }
                }
                Ok(())
            })
        };
        // Block (k, l) is −Σ wpₖpₗ·xxᵀ. The blocks of a row sum to 0, which gives the diagonal one
        // without the cancellation in 1 − p.
        let products = gram_of(m, &|row, class| probabilities[class * n + row])?;
        let mut hessian = try_mat("the multinomial Hessian", m * width, m * width)?;
        for (k, l) in (0..m).flat_map(|k| (0..m).map(move |l| (k, l))).filter(|(k, l)| k != l) {
            for (i, j) in (0..width).flat_map(|j| (0..width).map(move |i| (i, j))) {
                let value = products[(k * width + i, l * width + j)];
                hessian[(k * width + i, l * width + j)] = -value;
                hessian[(k * width + i, k * width + j)] += value;
            }
        }
        let diagonal: Vec<f64> = (0..m * width).map(|j| hessian[(j, j)]).collect();
        // Adding one vector to every class changes no probability, and dependent columns leave other
        // flat directions. The gradient has no part along them, so a little damping is enough.
        for damping in [1e-11, 1e-8, 1e-4] {
            for (j, &entry) in diagonal.iter().enumerate() {
                let entry = entry + if j % width + 1 < width { problem.l2 } else { 0.0 };
                hessian[(j, j)] =
                    if entry.is_normal() { entry * (1.0 + damping) } else { f64::MAX };
            }
            if let Some(cholesky) = Cholesky::new(hessian.as_ref()) {
                let total = sum(&problem.loss.total_curvatures(&problem.predictors(theta)?));
                return Ok(Self { cholesky, n_classes: m, total, scale: 1.0 });
            }
        }
        Err(problem.x.non_finite_error())
    }

    pub(crate) fn scaled(self, factor: f64) -> Self {
        Self { scale: self.scale * factor, ..self }
    }

    pub(crate) fn total(&self) -> f64 {
        self.total * self.scale
    }

    pub(crate) fn solve(&self, b: &mut [f64]) {
        // The damping would magnify the rounding along the flat direction.
        centre_over_classes(b, self.n_classes);
        self.cholesky.solve(b);
        centre_over_classes(b, self.n_classes);
        b.iter_mut().for_each(|value| *value /= self.scale);
    }
}
