//! Components from a Gram matrix.

use statlearn_compute::Design;
use statlearn_core::faer::{Mat, MatRef};
use statlearn_core::{Monitor, Result};
use statlearn_linalg_utils::{Cholesky, Svd, SymmetricEigen, TRUSTED_RATIO};

use crate::krylov::{Krylov, expected_vectors};

/// How many components to keep.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Keep {
    Count(usize),
    /// The fewest whose eigenvalues reach this sum.
    Sum(f64),
}

impl Keep {
    /// How many of the leading `values` are wanted, if they are enough.
    pub(crate) fn among(self, values: &[f64]) -> Option<usize> {
        match self {
            Self::Count(count) => (count <= values.len()).then_some(count),
            Self::Sum(goal) => {
                let mut sum = 0.0;
                let reaches = |value: &f64| {
                    sum += value;
                    sum >= goal * (1.0 - 1e-12)
                };
                values.iter().position(reaches).map(|last| last + 1)
            }
        }
    }

    /// How many eigenpairs an iterative route should look for first.
    pub(crate) fn first_guess(self) -> usize {
        if let Self::Count(count) = self { count } else { 16 }
    }

    pub(crate) fn cut(self, mut eigen: SymmetricEigen) -> SymmetricEigen {
        eigen.values.truncate(self.among(&eigen.values).unwrap_or(usize::MAX));
        eigen.vectors.truncate(eigen.vectors.nrows(), eigen.values.len());
        eigen
    }

    /// Asks `find` for ever more eigenpairs, until they are enough or it gives up.
    pub(crate) fn search(
        self,
        find: impl Fn(usize) -> Result<Option<SymmetricEigen>>,
    ) -> Result<Option<SymmetricEigen>> {
        let mut count = self.first_guess();
        while let Some(eigen) = find(count)? {
            if self.among(&eigen.values).is_some() {
                return Ok(Some(self.cut(eigen)));
            }
            // No later eigenvalue is larger than the last, which bounds how many more are needed.
            let Self::Sum(goal) = self else { break };
            let missing = (goal - eigen.values.iter().sum::<f64>())
                / eigen.values[count - 1].max(f64::MIN_POSITIVE);
            count += (2.0 * missing).clamp(count as f64, 1e9) as usize;
        }
        Ok(None)
    }
}

/// Whether the smallest of some eigenvalues of a Gram matrix has kept enough digits.
pub(crate) fn is_trusted(values: &[f64]) -> bool {
    values[values.len() - 1] > TRUSTED_RATIO * values[0]
}

/// The multiply-adds that `leading` is expected to take.
pub(crate) fn leading_work(size: usize, count: usize) -> f64 {
    let vectors = 2 * expected_vectors(count) / 3;
    SymmetricEigen::work(size, count).min(
        vectors as f64 * (2.0 * (size * size) as f64 + 4.0 * (size * vectors) as f64)
            + 3.0 * SymmetricEigen::work(vectors, count),
    )
}

/// The leading eigenpairs of a symmetric matrix.
pub(crate) fn leading(
    matrix: MatRef<'_, f64>,
    keep: Keep,
    monitor: Monitor<'_>,
) -> Result<SymmetricEigen> {
    let (size, design) = (matrix.nrows(), Design::plain(matrix.into()));
    let most = if let Keep::Count(count) = keep { count } else { size };
    let (work, budget) = (2.0 * (size * size) as f64, SymmetricEigen::work(size, most));
    let krylov = Krylov {
        apply: &|block| design.times(block),
        dimension: size,
        block: if size > 1500 { 8 } else { 4 },
        work,
        budget,
        monitor,
    };
    let find = |count: usize| match count < size && leading_work(size, count) < 0.7 * budget {
        true => krylov.leading(count, Mat::zeros(size, 0).as_ref()),
        false => Ok(None),
    };
    match keep.search(find)? {
        Some(eigen) => Ok(eigen),
        None => Ok(keep.cut(SymmetricEigen::leading(matrix, most)?)),
    }
}

/// The leading eigenpairs of the columns' Gram matrix; `None` if it cannot give them all accurately.
pub(crate) fn of_columns(
    gram: MatRef<'_, f64>,
    keep: Keep,
    monitor: Monitor<'_>,
) -> Result<Option<SymmetricEigen>> {
    let mut eigen = leading(gram, keep, monitor)?;

    let (p, (varying, constant)): (_, (Vec<usize>, Vec<usize>)) =
        (gram.nrows(), (0..gram.nrows()).partition(|&j| gram[(j, j)] > 0.0));
    let r = varying.len();
    if r > 0 && is_trusted(&eigen.values[..r.min(eigen.values.len())]) {
        eigen.values.iter_mut().skip(r).for_each(|value| *value = 0.0);
        return Ok(Some(eigen));
    }
    // Small eigenvalues that are due only to the columns' units survive in a Cholesky factor.
    let Some(cholesky) =
        Cholesky::new(Mat::from_fn(r, r, |i, j| gram[(varying[i], varying[j])]).as_ref())
    else {
        return Ok(None);
    };
    let inverse = cholesky.inverse_diagonal();
    let inflation: f64 = (0..r).map(|k| inverse[k] * gram[(varying[k], varying[k])]).sum();
    if r == 0 || inflation.is_nan() || inflation * TRUSTED_RATIO > 1.0 {
        return Ok(None);
    }
    let mut svd = Svd::new(cholesky.lower().transpose())?;
    if !is_trusted(&svd.values) {
        svd = Svd::graded(cholesky.lower().transpose())?;
    }
    let mut vectors = Mat::zeros(p, p);
    varying
        .iter()
        .enumerate()
        .for_each(|(k, &j)| vectors.row_mut(j).subcols_mut(0, r).copy_from(svd.right.row(k)));
    constant.iter().enumerate().for_each(|(k, &j)| vectors[(j, r + k)] = 1.0);
    let values =
        svd.values.iter().map(|value| value * value).chain(constant.iter().map(|_| 0.0)).collect();
    Ok(Some(keep.cut(SymmetricEigen { values, vectors })))
}
