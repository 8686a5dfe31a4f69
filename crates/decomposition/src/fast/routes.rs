//! The order in which the solvers are tried. Each gives way to the next if it would be slow or inaccurate.
//!
//! | route | when | the benchmark that gains by it |
//! |---|---|---|
//! | Lanczos on the data | it should cost less than a Gram matrix | `decomposition/square/Pca` |
//! | the covariance matrix in `f32` | dense `f32` rows, and kept variances within a factor of 1,000 | `pca-f32` of `just compare` |
//! | the covariance matrix | n ≥ p | `decomposition/tall/Pca` |
//! | the rows' Gram matrix | n < p | `decomposition/wide/Pca` |
//! | QR and an SVD | otherwise | |

use statlearn_compute::parallel;
use statlearn_core::{Data, Result};
use statlearn_linalg_utils::{ColumnSummary, Rows, SymmetricEigen, Weighted};

use super::lanczos_schedule::{Tuning, expected_vectors};
use super::leading::find_enough;
use super::route_costs::{lanczos_if_cheaper, prefers_row_side};
use super::single_precision;
use crate::keep::Keep;
use crate::problem::{Components, Problem, Scaling};
use crate::solvers::{covariance, matrix_free, row_gram, svd};

pub(crate) fn solve(problem: &Problem, data: Data<'_>) -> Result<Components> {
    let x = data.x();
    let rows = Rows { x, y: None, weights: data.sample_weights(), monitor: data.monitor() };
    let (n, p) = x.shape();
    let cost = n.saturating_mul(p).saturating_mul(n.min(p));
    parallel::enter(cost, || try_in_order(problem, rows))
}

fn try_in_order(problem: &Problem, rows: Rows<'_>) -> Result<Components> {
    if let Some(tuning) = lanczos_if_cheaper(rows.x, problem.wanted) {
        let prepared = Prepared::new(problem, rows)?;
        if let Some(eigen) = prepared.by_lanczos(tuning)? {
            return Ok(Components { eigen, scaling: prepared.scaling });
        }
    }
    let is_tall = rows.x.n_rows() >= rows.x.n_columns();
    if is_tall && let Some(found) = single_precision::solve(problem, rows)? {
        return Ok(found);
    }
    if is_tall && let Some(found) = covariance::solve(problem, &rows.moments()?, rows.monitor)? {
        return Ok(found);
    }
    let Prepared { matrix, scaling, keep } = Prepared::new(problem, rows)?;
    if !is_tall && let Some(eigen) = row_gram::solve(&matrix, keep)? {
        return Ok(Components { eigen, scaling });
    }
    Ok(Components { eigen: svd::solve(&matrix, keep)?, scaling })
}

/// The problem as the routes that read the rows themselves need it. It costs one pass.
struct Prepared<'a> {
    /// W^½A.
    matrix: Weighted<'a>,
    scaling: Scaling,
    keep: Keep,
}

impl<'a> Prepared<'a> {
    fn new(problem: &Problem, rows: Rows<'a>) -> Result<Self> {
        let (n, p) = rows.x.shape();
        let summary = ColumnSummary::new(rows.x, rows.weights)?;
        let scaling = problem.scaling(&summary)?;
        let keep = problem.keep(&scaling, n.min(p))?;
        let multipliers =
            problem.standardize.then(|| scaling.scales.iter().map(|scale| scale.recip()).collect());
        let matrix = Weighted::new(rows, problem.center, summary, multipliers)?;
        Ok(Self { matrix, scaling, keep })
    }

    fn by_lanczos(&self, tuning: Tuning) -> Result<Option<SymmetricEigen>> {
        let x = self.matrix.design.features();
        find_enough(self.keep, |count| {
            if expected_vectors(count) > x.n_rows().min(x.n_columns()) {
                return Ok(None);
            }
            if prefers_row_side(x) {
                // Both sides have the same spectrum, so the other would run out of its budget too.
                let Some(eigen) = matrix_free::solve_on_rows(&self.matrix, count, tuning)? else {
                    return Ok(None);
                };
                if let Some(eigen) = row_gram::to_axes(&self.matrix, eigen)? {
                    return Ok(Some(eigen));
                }
            }
            matrix_free::solve_on_columns(&self.matrix, count, self.scaling.trace, tuning)
        })
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;
    use statlearn_core::faer::Mat;
    use statlearn_core::{Monitor, random_stream};

    use super::*;
    use crate::problem::Wanted;
    use crate::testing::assert_same_eigenpairs;

    #[test]
    fn every_route_gives_the_components_of_the_svd() -> Result<()> {
        const COUNT: usize = 4;
        let tuning = Tuning { block_size: 4, cost_per_vector: 1.0, budget: f64::INFINITY };
        let mut random = random_stream(1, 0);
        for (n, p) in [(220, 160), (160, 220)] {
            let x = Mat::from_fn(n, p, |_, j| random.random_range(0.0..1.0) / (1 + j) as f64);
            let weights: Vec<f64> = (0..n).map(|row| (row % 7) as f64).collect();
            let monitor = Monitor::default();
            let rows = Rows { x: (&x).into(), y: None, weights: Some(&weights), monitor };
            for (center, standardize) in [(false, false), (true, false), (true, true)] {
                let problem = Problem { wanted: Wanted::Count(COUNT), center, standardize };
                let Prepared { matrix, scaling, keep } = Prepared::new(&problem, rows)?;
                let expected = svd::solve(&matrix, keep)?;
                let on_rows = matrix_free::solve_on_rows(&matrix, COUNT, tuning)?.unwrap();
                for found in [
                    covariance::solve(&problem, &rows.moments()?, monitor)?.map(|it| it.eigen),
                    row_gram::solve(&matrix, keep)?,
                    row_gram::to_axes(&matrix, on_rows)?,
                    matrix_free::solve_on_columns(&matrix, COUNT, scaling.trace, tuning)?,
                ] {
                    assert_same_eigenpairs(&found.unwrap(), &expected);
                }
            }
        }
        Ok(())
    }
}
