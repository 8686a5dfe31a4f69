//! The factor of the exact Hessian of the multinomial loss.

use statlearn_compute::slices::sum;
use statlearn_compute::{ByRows, Frame};
use statlearn_core::faer::Mat;
use statlearn_core::{Result, try_mat};
use statlearn_linalg_utils::{Cholesky, ColumnSummary};

use crate::fast::multinomial_hessian::{Framed, RowFactors, Term};
use crate::solvers::glm::problem::{Problem, center_over_classes};

/// Adding one vector to every class changes no probability, and dependent columns leave other flat
/// directions. The gradient has no part along them, so the least of these shares of the diagonal that
/// lets the factorisation through is enough.
const DAMPINGS: [f64; 3] = [1e-11, 1e-8, 1e-4];

pub(crate) struct SoftmaxHessian {
    cholesky: Cholesky,
    n_classes: usize,
    total: f64,
    scale: f64,
}

impl SoftmaxHessian {
    pub(crate) fn new(problem: &Problem<'_>, theta: &[f64]) -> Result<Self> {
        let summary = ColumnSummary::new(problem.x, problem.loss.weights.as_deref())?;
        let (hessian, total) = Self::entries(problem, theta, &summary.deviations)?;
        Self::factorise(problem, hessian, total)
    }

    /// The lower triangle without the penalty, and the sum of the rows' curvatures.
    pub(crate) fn entries(
        problem: &Problem<'_>,
        theta: &[f64],
        deviations: &[f64],
    ) -> Result<(Mat<f64>, f64)> {
        let p = problem.n_columns();
        let n_classes = problem.loss.n_outputs();
        let eta = problem.predictors(theta)?;
        let total = sum(&problem.loss.total_curvatures(&eta));

        // What rounding leaves of a constant column must not pass for a direction.
        let mut frame = Frame::shifted(problem.shift.clone());
        for (scale, &deviation) in frame.scale.iter_mut().zip(deviations) {
            *scale = f64::from(deviation > 0.0 || !problem.intercept);
        }
        let by_rows = ByRows::new(problem.x)?;
        let x = Framed { features: by_rows.view(), frame: &frame };
        let terms = Vec::from_iter(
            (0..n_classes).flat_map(|class| (0..=p).map(move |column| Term { class, column })),
        );
        let entry =
            RowFactors::new(problem.loss, eta, 0.0).entries(x, &terms, 0, problem.monitor)?;

        let is_fitted = |j: usize| terms[j].column < p || problem.intercept;
        let mut hessian = try_mat("the multinomial Hessian", terms.len(), terms.len())?;
        for i in (0..terms.len()).filter(|&i| is_fitted(i)) {
            for j in (0..=i).filter(|&j| is_fitted(j)) {
                hessian[(i, j)] = entry(i, j);
            }
        }
        Ok((hessian, total))
    }

    /// Adds the penalty to those [`entries`](Self::entries), and factorises.
    pub(crate) fn factorise(
        problem: &Problem<'_>,
        mut hessian: Mat<f64>,
        total: f64,
    ) -> Result<Self> {
        let p = problem.n_columns();
        let n_classes = problem.loss.n_outputs();
        let penalised = |j: usize| hessian[(j, j)] + if j % (p + 1) < p { problem.l2 } else { 0.0 };
        let diagonal = Vec::from_iter((0..hessian.nrows()).map(penalised));
        for damping in DAMPINGS {
            for (j, &entry) in diagonal.iter().enumerate() {
                // A coefficient without curvature does not move.
                hessian[(j, j)] =
                    if entry.is_normal() { entry * (1.0 + damping) } else { f64::MAX };
            }
            if let Some(cholesky) = Cholesky::new(hessian.as_ref()) {
                return Ok(Self { cholesky, n_classes, total, scale: 1.0 });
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
        center_over_classes(b, self.n_classes);
        self.cholesky.solve(b);
        center_over_classes(b, self.n_classes);
        b.iter_mut().for_each(|value| *value /= self.scale);
    }
}
