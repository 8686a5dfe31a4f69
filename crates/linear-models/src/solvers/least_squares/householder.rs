//! Least squares by QR (Golub, 1965). A ridge penalty is further rows.

use statlearn_core::{Result, try_mat};

use super::column_norms::ColumnNorms;
use super::elimination::{Elimination, eliminate};
use super::factor::{Factor, Source, Target};
use super::problem::LeastSquares;
use super::row_sums::{Reduced, RowSums};

/// The factor and the slopes by Householder reflections. The dependent columns are found,
/// unless they are given.
pub(super) fn solve(
    problem: &LeastSquares,
    rows: impl RowSums,
    dependent: Option<&[usize]>,
) -> Result<(Factor, Vec<f64>)> {
    let p = rows.n_columns();
    let Reduced { summary, target_center, mut matrix } = rows.reduced(problem.intercept)?;
    if problem.ridge > 0.0 {
        let mut stacked = try_mat("the penalised factor", matrix.nrows() + p, matrix.ncols())?;
        stacked.subrows_mut(0, matrix.nrows()).copy_from(&matrix);
        (0..p).for_each(|j| stacked[(matrix.nrows() + j, j)] = problem.ridge.sqrt());
        matrix = stacked;
    }
    let columns = ColumnNorms::new(problem, &summary);
    let Elimination { kept, cholesky, mut solved } =
        eliminate(matrix, &columns, dependent, rows.monitor())?;
    let mut factor = Factor::new(columns, kept, cholesky, Source::Rows);
    let mut slopes = vec![0.0; p];
    if target_center.is_some() {
        let basic = solved.col_as_slice(solved.ncols() - 1);
        factor.kept.iter().zip(basic).for_each(|(&j, &slope)| slopes[j] = slope);
        solved.truncate(solved.nrows(), solved.ncols() - 1);
    }
    factor.set_combinations(solved);
    // These are the hard problems, so they are always refined.
    factor.condition = factor.condition.max(1.0 / f64::EPSILON.sqrt());
    factor.target = Target { center: target_center.unwrap_or(0.0), ..Target::default() };
    Ok((factor, slopes))
}
