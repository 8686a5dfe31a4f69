//! Least squares by the Cholesky factor of XᵀWX, where that keeps enough digits.

use statlearn_compute::slices::dot;
use statlearn_compute::{column, dispatch};
use statlearn_core::Result;
use statlearn_core::faer::{Mat, MatRef};
use statlearn_linalg_utils::{Cholesky, Moments};

use super::column_norms::ColumnNorms;
use super::factor::{Factor, Source, Target};
use super::problem::LeastSquares;
use super::row_sums::RowSums;

/// The condition number up to which the normal equations keep about 9 digits.
pub(super) const TRUSTED: f64 = 1e7;
/// Rounding may make up this share of the squares that the other columns leave of one.
const MOST_NOISE: f64 = 0.01;
/// Added to the diagonal, relatively, so that dependent columns factorise: a few hundred roundings.
const DAMPING: f64 = 1e-13;
/// A column of which the earlier ones leave less than this share would pass [`TRUSTED`], and may be dependent.
const SUSPECT: f64 = 1e-4;

/// The factor and the slopes, if they can be trusted. Dependence can be confirmed only with the `rows`.
pub(super) fn solve(
    problem: &LeastSquares,
    moments: &Moments,
    rows: Option<impl RowSums>,
) -> Result<Option<(Factor, Vec<f64>)>> {
    let p = moments.n_features();
    let adjusted = (!problem.intercept || problem.ridge > 0.0).then(|| {
        let mut gram = moments.cross_products_about(problem.intercept);
        (0..p).for_each(|j| gram[(j, j)] += problem.ridge);
        gram
    });
    let gram = adjusted.as_ref().map_or(moments.cross_products(), Mat::as_ref);
    let summary = moments.summary()?;
    let columns = ColumnNorms::new(problem, &summary);
    let varying = columns.varying();
    let mut found = factorise(gram, columns, varying);
    if found.is_none()
        && problem.ridge == 0.0
        && let Some(rows) = rows
    {
        found = without_suspects(gram, ColumnNorms::new(problem, &summary), rows)?;
    }
    let Some(mut factor) = found else { return Ok(None) };

    let mut slopes = vec![0.0; p];
    if let Some(mean) = moments.target_mean() {
        let with_y = &column(gram, p)[..p];
        slopes.copy_from_slice(with_y);
        factor.solve(&mut slopes);
        let center = if problem.intercept { mean } else { 0.0 };
        let squares = gram[(p, p)];
        factor.target = Target { center, squares, unexplained: squares - dot(with_y, &slopes) };
    }
    Ok(Some((factor, slopes)))
}

/// The factor of the `kept` columns, if it can be trusted.
fn factorise(gram: MatRef<'_, f64>, columns: ColumnNorms, kept: Vec<usize>) -> Option<Factor> {
    let cholesky = if kept.len() == columns.norms.len() {
        Cholesky::new(gram.submatrix(0, 0, kept.len(), kept.len()))
    } else {
        Cholesky::new(select(gram, &kept, &kept).as_ref())
    };
    let mut factor = Factor::new(columns, kept, cholesky?, Source::Gram);
    factor.condition *= correlation_norm(gram, &factor.columns.norms, &factor.kept);

    let ColumnNorms { norms, noise, .. } = &factor.columns;
    // What the others leave of a column is its norm over the root of its inflation.
    let is_above_noise =
        |(k, &j): (usize, &usize)| factor.inflation(k) * (noise[j] / norms[j]).powi(2) < MOST_NOISE;
    let is_trusted =
        factor.condition <= TRUSTED && factor.kept.iter().enumerate().all(is_above_noise);
    is_trusted.then_some(factor)
}

/// The largest sum of one kept column's absolute correlations, which bounds their largest eigenvalue.
fn correlation_norm(gram: MatRef<'_, f64>, norms: &[f64], kept: &[usize]) -> f64 {
    let mut sums = vec![0.0; norms.len()];
    dispatch!(|_simd| for &j in kept {
        let scale = norms[j].recip();
        for (sum, entry) in sums.iter_mut().zip(column(gram, j)) {
            *sum += entry.abs() * scale;
        }
    });
    kept.iter().map(|&j| sums[j] / norms[j]).fold(1.0, f64::max)
}

/// Leaves out the columns that the Gram matrix cannot tell from dependent ones, and checks against
/// the rows that they are. This spares duplicates and full sets of indicators a QR.
fn without_suspects(
    gram: MatRef<'_, f64>,
    columns: ColumnNorms,
    rows: impl RowSums,
) -> Result<Option<Factor>> {
    let varying = columns.varying();
    let mut damped = select(gram, &varying, &varying);
    (0..varying.len()).for_each(|k| damped[(k, k)] *= 1.0 + DAMPING);
    let Some(trial) = Cholesky::new(damped.as_ref()) else { return Ok(None) };
    let is_clear = |&k: &usize| trial.lower()[(k, k)] > SUSPECT * columns.norms[varying[k]];
    let kept = (0..varying.len()).filter(is_clear).map(|k| varying[k]).collect();
    let Some(mut factor) = factorise(gram, columns, kept) else { return Ok(None) };

    let Factor { columns, kept, dependent, cholesky, .. } = &factor;
    let solved = |mut right: Mat<f64>| {
        cholesky.solve_lower(right.as_mut());
        cholesky.solve_upper(right.as_mut());
        right
    };
    let spreads = columns.spreads();
    let are_exact = |combinations: &Mat<f64>| -> Result<bool> {
        let residuals =
            rows.norms(&columns.center, &spreads, contrasts(&factor, combinations).as_ref())?;
        let noise = |d: usize| columns.noise_in(dependent[d], kept, combinations.col_as_slice(d));
        Ok(!(0..dependent.len()).any(|d| residuals[d] > noise(d)))
    };
    let mut combinations = solved(select(gram, kept, dependent));
    if !are_exact(&combinations)? {
        // Collinear kept columns magnify the Gram matrix's rounding, which one refinement removes.
        let contrasts = contrasts(&factor, &combinations);
        let Some(products) = rows.products(&columns.center, &spreads, contrasts.as_ref())? else {
            return Ok(None);
        };
        combinations +=
            solved(select(products.as_ref(), kept, &Vec::from_iter(0..dependent.len())));
        if !are_exact(&combinations)? {
            return Ok(None);
        }
    }
    factor.set_combinations(combinations);
    Ok(Some(factor))
}

/// Each suspect, less its combination of the kept columns. A constant needs no check.
fn contrasts(factor: &Factor, combinations: &Mat<f64>) -> Mat<f64> {
    let Factor { columns, kept, dependent, .. } = factor;
    let mut contrasts = Mat::zeros(columns.norms.len(), dependent.len());
    for (d, &j) in dependent.iter().enumerate().filter(|&(_, &j)| columns.norms[j] > 0.0) {
        contrasts[(j, d)] = 1.0;
        for (k, &i) in kept.iter().enumerate() {
            contrasts[(i, d)] = -combinations[(k, d)];
        }
    }
    contrasts
}

fn select(matrix: MatRef<'_, f64>, rows: &[usize], columns: &[usize]) -> Mat<f64> {
    Mat::from_fn(rows.len(), columns.len(), |i, j| matrix[(rows[i], columns[j])])
}
