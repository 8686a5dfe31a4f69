//! The linear kernel on columns so large that their products swamp the others'.
//!
//! In a direction in which the rows measure millions, w is tiny and its penalty is nothing. So the rows
//! can be scaled down in that direction, until the kernel keeps its digits, and the penalty is still nothing.
//! The model must then keep w itself, since Σβx would lose it to cancellation.

use statlearn_compute::selection::median;
use statlearn_compute::slices::{add_scaled, dot};
use statlearn_compute::{add_product, as_column, as_column_mut, product};
use statlearn_core::faer::Mat;
use statlearn_core::{Features, Result};
use statlearn_linalg_utils::Svd;

use super::decomposition;
use super::objectives::Objectives;
use super::problem::{Limits, Problem, Solution};
use crate::fast::kernel_matrix::KernelMatrix;
use crate::kernel::formula::Kernel;
use crate::kernel::space::Space;

/// The size of a residual's terms after rescaling, in the problem's unit. Their rounding is then 10⁻⁸,
/// and so is about the fraction of the objective that rescaling adds.
const TERM_SIZE: f64 = 1e8;
/// Rescaling may add at most this fraction of the tolerance to the objective, relatively.
const MAX_ADDED: f64 = 0.01;

/// The map x ↦ x·(I − V(I − S)Vᵀ), for orthonormal directions V and their factors S.
struct Rescaling {
    directions: Mat<f64>,
    factors: Vec<f64>,
}

/// Solves a problem on the rows `x` less their `origin`. It is `None` unless the solution converged, and
/// is that of the rows as they are.
pub(crate) fn solve(
    problem: &Problem,
    x: Features<'_>,
    origin: Option<&[f64]>,
    limits: Limits<'_>,
) -> Result<Option<Solution>> {
    let n = problem.points.len();
    let p = x.n_columns();
    let cost = problem.variables.iter().map(|it| it.upper.max(-it.lower)).fold(0.0, f64::max);
    let is_too_wide = x.is_sparse() && n.saturating_mul(p) > limits.cache_bytes / size_of::<f64>();
    if cost.is_infinite() || is_too_wide {
        return Ok(None);
    }
    let mut rows = x.select(&problem.points)?.to_mat()?;
    for (column, shift) in origin.unwrap_or_default().iter().enumerate() {
        rows.col_as_slice_mut(column).iter_mut().for_each(|value| *value -= shift);
    }
    // A residual sums about √n terms of C·‖x‖², with their signs.
    let largest = (TERM_SIZE * problem.spread / (cost * (n as f64).sqrt())).sqrt();
    let rescaling = Rescaling::new(&rows, largest)?;
    if rescaling.factors.is_empty() {
        return Ok(None);
    }
    let rescaled = rescaling.apply(&rows);
    let space = Space::new(Kernel::linear(), p, Some(vec![0.0; p]));
    let renumbered = Problem { points: (0..n).collect(), ..problem.clone() };
    let matrix = KernelMatrix::new(&space, (&rescaled).into())?;
    let mut solution = decomposition::solve(&renumbered, &matrix, limits)?;

    let mut rescaled_plane = vec![0.0; p];
    add_product(
        as_column_mut(&mut rescaled_plane),
        1.0,
        rescaled.transpose(),
        as_column(&solution.betas),
    );
    let plane = rescaling.apply_to(&rescaled_plane);
    let added = rescaling.added_penalty(&rescaled_plane);
    let objective = Objectives::new(problem, &solution).primal.abs();
    let is_same = added <= MAX_ADDED * limits.tolerance * objective;
    solution.plane = Some(plane);
    Ok((is_same && solution.kkt_violation <= limits.tolerance).then_some(solution))
}

impl Rescaling {
    /// Brings the typical row's size along each principal direction down to at most `largest`.
    fn new(rows: &Mat<f64>, largest: f64) -> Result<Self> {
        let axes = Svd::graded(rows.as_ref())?.right;
        let scores = product(rows.as_ref(), axes.as_ref());
        let factor = |axis: usize| {
            let sizes = scores.col_as_slice(axis).iter().map(|score| score.abs());
            let sizes: Vec<f64> = sizes.filter(|&size| size > 0.0).collect();
            (axis, largest / median(&sizes, None).unwrap_or(0.0))
        };
        let (chosen, factors): (Vec<usize>, Vec<f64>) =
            (0..axes.ncols()).map(factor).filter(|&(_, factor)| factor < 1.0).unzip();
        let directions = Mat::from_fn(axes.nrows(), chosen.len(), |i, j| axes[(i, chosen[j])]);
        Ok(Self { directions, factors })
    }

    fn apply(&self, rows: &Mat<f64>) -> Mat<f64> {
        let mut rescaled = rows.clone();
        for row in 0..rows.nrows() {
            let values = self.apply_to(&rows.row(row).iter().copied().collect::<Vec<_>>());
            rescaled.row_mut(row).iter_mut().zip(values).for_each(|(to, value)| *to = value);
        }
        rescaled
    }

    /// The map is symmetric, so it also turns the rescaled rows' w into that of the rows as they are.
    fn apply_to(&self, vector: &[f64]) -> Vec<f64> {
        let mut result = vector.to_vec();
        let directions = || (0..self.factors.len()).map(|j| self.directions.col_as_slice(j));
        // The second projection removes the rounding of the first, which can exceed what is to stay.
        for direction in directions().chain(directions()) {
            let along = dot(direction, &result);
            add_scaled(&mut result, -along, direction);
        }
        for (direction, factor) in directions().zip(&self.factors) {
            add_scaled(&mut result, factor * dot(direction, vector), direction);
        }
        result
    }

    /// By how much ½‖w‖² for the rescaled rows exceeds that of the same function of the true ones.
    fn added_penalty(&self, rescaled_plane: &[f64]) -> f64 {
        let term = |(j, factor): (usize, &f64)| {
            (1.0 - factor * factor) * dot(self.directions.col_as_slice(j), rescaled_plane).powi(2)
        };
        self.factors.iter().enumerate().map(term).sum::<f64>() / 2.0
    }
}
