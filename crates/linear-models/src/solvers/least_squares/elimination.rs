//! Householder elimination that finds the rank.

use statlearn_compute::slices::{add_scaled, dot_in};
use statlearn_compute::{Reflector, dispatch, parallel};
use statlearn_core::faer::Mat;
use statlearn_core::{Monitor, Result};
use statlearn_linalg_utils::Cholesky;

use super::column_norms::ColumnNorms;

/// Columns are taken in their given order, so that the later of two copies is the dependent one.
/// But a column waits while it is this much closer to the kept ones than another is, which bounds
/// the combinations: threshold pivoting.
const PIVOT_THRESHOLD: f64 = 1e-3;

/// What reflecting one entry and updating its norm costs, in multiply-adds.
const ENTRY_WORK: usize = 4;

pub(super) struct Elimination {
    pub kept: Vec<usize>,
    pub cholesky: Cholesky,
    /// The least-squares combination of the kept columns for each other column, in order.
    pub solved: Mat<f64>,
}

struct Pending {
    index: usize,
    values: Vec<f64>,
    /// The norm of what the kept columns leave of it.
    residual: f64,
}

/// Eliminates the described `columns` of `matrix`. Any further column is a target. If the
/// `dependent` columns are given, in order, all the others are kept of which anything is left.
pub(super) fn eliminate(
    matrix: Mat<f64>,
    columns: &ColumnNorms,
    dependent: Option<&[usize]>,
    monitor: Monitor<'_>,
) -> Result<Elimination> {
    let height = matrix.nrows();
    let p = columns.norms.len();
    let start = |index| Pending {
        index,
        values: matrix.col_as_slice(index).to_vec(),
        residual: matrix.col(index).norm_l2(),
    };
    let mut pending: Vec<Pending> = (0..matrix.ncols()).map(start).collect();
    drop(matrix);
    let mut kept = Vec::new();
    let mut upper: Vec<Vec<f64>> = Vec::new();
    let mut left_out = Vec::new();
    let finds_rank = dependent.is_none();
    let is_candidate =
        |j: usize| j < p && dependent.is_none_or(|list| list.binary_search(&j).is_err());
    while kept.len() < height {
        let rank = kept.len();
        monitor.step("column", rank, Some(p.min(height)))?;
        let is_dependent = |c: &mut Pending| {
            c.index < p
                && (columns.norms[c.index] == 0.0
                    || (finds_rank && c.residual <= columns.noise[c.index]))
        };
        left_out.extend(pending.extract_if(.., is_dependent));
        let relative_residual = |c: &Pending| {
            if is_candidate(c.index) { c.residual / columns.norms[c.index] } else { 0.0 }
        };
        let best = pending.iter().map(relative_residual).fold(0.0, f64::max);
        let Some(next) = pending.iter().position(|c| relative_residual(c) > PIVOT_THRESHOLD * best)
        else {
            break;
        };
        let mut pivot = pending.remove(next);
        if finds_rank {
            let combination = back_substitute(&upper, &pivot.values[..rank]);
            if pivot.residual <= columns.noise_in(pivot.index, &kept, &combination) {
                left_out.push(pivot);
                continue;
            }
        }
        let (head, tail) = pivot.values[rank..].split_at_mut(1);
        let reflector = dispatch!(|simd| Reflector::new(simd, &mut head[0], tail));
        parallel::for_each_chunk(
            &mut pending,
            parallel::block_length(ENTRY_WORK * height),
            |_, chunk| {
                dispatch!(|simd| for column in chunk {
                    let (head, tail) = column.values[rank..].split_at_mut(1);
                    if let Some(reflector) = &reflector {
                        reflector.apply(simd, &mut head[0], tail);
                    }
                    column.residual = dot_in(simd, tail, tail).sqrt();
                });
            },
        );
        pivot.values.truncate(rank + 1);
        kept.push(pivot.index);
        upper.push(pivot.values);
        // A column that was left out owes nothing to those kept after it.
        left_out.iter_mut().for_each(|column: &mut Pending| column.values[rank] = 0.0);
    }

    let rank = kept.len();
    let cholesky = Cholesky::from_lower(Mat::from_fn(rank, rank, |i, j| {
        upper[i].get(j).copied().unwrap_or(0.0)
    }));
    left_out.append(&mut pending);
    left_out.sort_by_key(|column| column.index);
    let mut solved = Mat::from_fn(rank, left_out.len(), |k, d| left_out[d].values[k]);
    cholesky.solve_upper(solved.as_mut());
    Ok(Elimination { kept, cholesky, solved })
}

/// Solves R·a = b for an upper triangle stored by columns.
fn back_substitute(upper: &[Vec<f64>], b: &[f64]) -> Vec<f64> {
    let mut a = b.to_vec();
    for (k, column) in upper.iter().enumerate().rev() {
        a[k] /= column[k];
        let factor = -a[k];
        add_scaled(&mut a[..k], factor, column);
    }
    a
}
