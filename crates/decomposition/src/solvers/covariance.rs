//! Components from the p × p matrix AᵀWA: the covariance or correlation matrix, but for a factor.

use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Monitor, Result};
use statlearn_linalg_utils::{Cholesky, Moments, Spectrum, Svd, SymmetricEigen};

use super::accuracy::are_accurate;
use crate::fast::leading::leading_eigenpairs;
use crate::keep::Keep;
use crate::problem::{Components, Problem};

/// `None` if a kept component would be inaccurate.
pub(crate) fn solve(
    problem: &Problem,
    moments: &Moments,
    monitor: Monitor<'_>,
) -> Result<Option<Components>> {
    let p = moments.n_features();
    let summary = moments.summary()?;
    let scaling = problem.scaling(&summary)?;
    let keep = problem.keep(&scaling, p)?;

    // The centered products of a constant column are only rounding, so they are set to 0.
    let multiplier = |j: usize| {
        let is_constant = problem.center && summary.deviations[j] == 0.0;
        if is_constant { 0.0 } else { 1.0 / scaling.scales[j] }
    };
    let multipliers: Vec<f64> = (0..p).map(multiplier).collect();
    let about_zero = (!problem.center).then(|| moments.cross_products_about(false));
    let products = about_zero.as_ref().map_or(moments.cross_products(), Mat::as_ref);
    let scaled = multipliers
        .iter()
        .any(|&multiplier| multiplier != 1.0)
        .then(|| Mat::from_fn(p, p, |i, j| products[(i, j)] * (multipliers[i] * multipliers[j])));
    let gram = scaled.as_ref().map_or(products.submatrix(0, 0, p, p), Mat::as_ref);
    let eigen = accurate_eigenpairs(gram, keep, monitor)?;
    Ok(eigen.map(|eigen| Components { eigen, scaling }))
}

fn accurate_eigenpairs(
    gram: MatRef<'_, f64>,
    keep: Keep,
    monitor: Monitor<'_>,
) -> Result<Option<SymmetricEigen>> {
    let n_varying = (0..gram.nrows()).filter(|&j| gram[(j, j)] > 0.0).count();
    if n_varying == 0 {
        return Ok(None);
    }
    let mut eigen = leading_eigenpairs(gram, keep, monitor)?;
    let n_nonzero = n_varying.min(eigen.values.len());
    if are_accurate(&eigen.values[..n_nonzero]) {
        eigen.values[n_nonzero..].fill(0.0);
        return Ok(Some(eigen));
    }
    Ok(eigenpairs_by_cholesky(gram)?.map(|eigen| keep.truncate(eigen)))
}

/// All eigenpairs, from the SVD of a Cholesky factor. Eigenvalues that are small only because of the
/// columns' units keep their digits there. `None` if the columns are nearly dependent.
fn eigenpairs_by_cholesky(gram: MatRef<'_, f64>) -> Result<Option<SymmetricEigen>> {
    let p = gram.nrows();
    let (varying, constant): (Vec<usize>, Vec<usize>) = (0..p).partition(|&j| gram[(j, j)] > 0.0);
    let rank = varying.len();
    let block = Mat::from_fn(rank, rank, |i, j| gram[(varying[i], varying[j])]);
    let Some(cholesky) = Cholesky::new(block.as_ref()) else { return Ok(None) };

    // The sum of the variance inflation factors is free of the units, and bounds the digits lost.
    let inverse_diagonal = cholesky.inverse_diagonal();
    let inflation: f64 = (0..rank).map(|j| inverse_diagonal[j] * block[(j, j)]).sum();
    if inflation.is_nan() || inflation * Spectrum::TRUSTED_RATIO > 1.0 {
        return Ok(None);
    }
    let mut svd = Svd::new(cholesky.lower().transpose())?;
    if !are_accurate(&svd.values) {
        svd = Svd::graded(cholesky.lower().transpose())?;
    }

    // Each constant column is an eigenvector of its own, with the eigenvalue 0.
    let mut values: Vec<f64> = svd.values.iter().map(|value| value * value).collect();
    values.resize(p, 0.0);
    let mut vectors = Mat::zeros(p, p);
    for (position, &j) in varying.iter().enumerate() {
        vectors.row_mut(j).subcols_mut(0, rank).copy_from(svd.right.row(position));
    }
    for (position, &j) in constant.iter().enumerate() {
        vectors[(j, rank + position)] = 1.0;
    }
    Ok(Some(SymmetricEigen { values, vectors }))
}

#[cfg(test)]
mod tests {
    use statlearn_core::faer::mat;

    use super::*;

    #[test]
    fn an_eigenvalue_that_is_small_by_its_unit_keeps_its_digits() -> Result<()> {
        // The determinant of the varying block is 0.75e-20, and its larger eigenvalue rounds to 1.
        let gram = mat![[1e-20, 0.0, 0.5e-10], [0.0, 0.0, 0.0], [0.5e-10, 0.0, 1.0]];
        let eigen = eigenpairs_by_cholesky(gram.as_ref())?.unwrap();
        assert!((eigen.values[1] / 0.75e-20 - 1.0).abs() < 1e-13);
        assert_eq!(eigen.values[2], 0.0);
        assert_eq!(eigen.vectors[(1, 2)], 1.0);
        Ok(())
    }

    #[test]
    fn nearly_dependent_columns_are_refused() -> Result<()> {
        let gram = mat![[1.0, 1.0 - 1e-12], [1.0 - 1e-12, 1.0]];
        assert!(accurate_eigenpairs(gram.as_ref(), Keep::Count(2), Monitor::default())?.is_none());
        Ok(())
    }
}
