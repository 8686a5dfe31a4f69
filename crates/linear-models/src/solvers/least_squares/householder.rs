//! Least squares by QR (Golub, 1965). A ridge penalty is further rows.

use statlearn_core::{Result, try_mat};
use statlearn_linalg_utils::{ColumnSummary, Rows};

use super::column_norms::ColumnNorms;
use super::elimination::{Elimination, eliminate};
use super::factor::{Factor, Source, Target};
use super::problem::LeastSquares;

/// The factor and the slopes by Householder reflections. The dependent columns are found,
/// unless they are given.
pub(super) fn solve(
    problem: &LeastSquares,
    rows: Rows<'_>,
    dependent: Option<&[usize]>,
) -> Result<(Factor, Vec<f64>)> {
    let p = rows.x.n_columns();
    let summary = ColumnSummary::new(rows.x, rows.weights)?;
    let mut target = Target::default();
    if let Some(y) = rows.y {
        let mean = ColumnSummary::target_mean(y, rows.weights)?;
        target.center = if problem.intercept { mean } else { 0.0 };
    }
    let centered: Option<Vec<f64>> = rows.y.map(|y| y.iter().map(|y| y - target.center).collect());
    let design = summary.design(rows.x, problem.intercept)?;
    let mut matrix =
        design.reduced(centered.as_deref(), rows.weights, problem.intercept, rows.monitor)?;
    if problem.ridge > 0.0 {
        let mut stacked = try_mat("the penalised factor", matrix.nrows() + p, matrix.ncols())?;
        stacked.subrows_mut(0, matrix.nrows()).copy_from(&matrix);
        (0..p).for_each(|j| stacked[(matrix.nrows() + j, j)] = problem.ridge.sqrt());
        matrix = stacked;
    }
    let columns = ColumnNorms::new(problem, &summary);
    let Elimination { kept, cholesky, mut solved } =
        eliminate(matrix, &columns, dependent, rows.monitor)?;
    let mut factor = Factor::new(columns, kept, cholesky, Source::Rows);
    let mut slopes = vec![0.0; p];
    if rows.y.is_some() {
        let basic = solved.col_as_slice(solved.ncols() - 1);
        factor.kept.iter().zip(basic).for_each(|(&j, &slope)| slopes[j] = slope);
        solved.truncate(solved.nrows(), solved.ncols() - 1);
    }
    factor.set_combinations(solved);
    // These are the hard problems, so they are always refined.
    factor.condition = factor.condition.max(1.0 / f64::EPSILON.sqrt());
    factor.target = target;
    Ok((factor, slopes))
}
