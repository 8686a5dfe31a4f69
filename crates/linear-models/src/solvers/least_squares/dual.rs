//! Least squares with more columns than rows, through the rows' Gram matrix.

use statlearn_compute::slices::{add_scaled, dot};
use statlearn_compute::{Design, as_column, flatten};
use statlearn_core::faer::Mat;
use statlearn_core::{Axis, Compressed, Features, Monitor, Result, Storage, check, with_dense};
use statlearn_linalg_utils::{Cholesky, ColumnSummary, Rows};

use super::normal_equations::TRUSTED;
use super::problem::{LeastSquares, Solution};

/// The rank is looked for among the first columns: as many as the rank, and a quarter and a few more.
const SPARE_SHARE: usize = 4;
const SPARE_COLUMNS: usize = 8;
/// The steps of inverse iteration that give a condition number's order of magnitude.
const CONDITION_STEPS: usize = 4;

/// The factor of W^½·A·Aᵀ·W^½ + ridge·I, where A is X about its weighted means.
#[derive(Debug)]
pub(crate) struct DualFactor<'a> {
    design: Design<'a>,
    summary: ColumnSummary,
    roots: Vec<f64>,
    cholesky: Cholesky,
    ridge: f64,
    condition: f64,
}

impl LeastSquares {
    /// The factor of a wide problem, in O(n²p); `None` if it is singular to rounding.
    pub(crate) fn dual_factor<'a>(
        &self,
        x: Features<'a>,
        weights: Option<&[f64]>,
        monitor: Monitor<'_>,
    ) -> Result<Option<DualFactor<'a>>> {
        let n = x.n_rows();
        let mut summary = ColumnSummary::new(x, weights)?;
        let design = summary.design(x, self.intercept)?;
        let mut gram = design.row_gram(weights, monitor)?;
        let roots: Vec<f64> = (0..n).map(|i| weights.map_or(1.0, |w| w[i].sqrt())).collect();
        let typical = (0..n).map(|i| gram[(i, i)]).sum::<f64>() / n as f64;
        // Centering and zero weights leave null directions that no target has a part in. Filling
        // them in changes no solution.
        let filler = if self.intercept { typical / summary.total_weight } else { 0.0 };
        for j in 0..n {
            add_scaled(gram.col_as_slice_mut(j), filler * roots[j], &roots);
            gram[(j, j)] += if roots[j] == 0.0 { typical + self.ridge } else { self.ridge };
        }
        if !self.intercept {
            summary.means.fill(0.0);
        }
        Ok(Cholesky::new(gram.as_ref()).map(|cholesky| {
            let condition = scaled_condition(&gram, &cholesky);
            DualFactor { design, summary, roots, cholesky, ridge: self.ridge, condition }
        }))
    }

    /// Solves a wide problem in O(n²p), if the rows are far enough from dependent for that.
    pub(crate) fn solve_dual(&self, rows: Rows<'_>) -> Result<Option<Solution>> {
        let y = rows.y.expect("least squares has targets");
        check::finite("y", y)?;
        let Some(factor) = self
            .dual_factor(rows.x, rows.weights, rows.monitor)?
            .filter(|factor| factor.condition <= TRUSTED)
        else {
            return Ok(None);
        };
        let n_counted = factor.roots.iter().filter(|&&root| root > 0.0).count();
        let dependent = match self.ridge {
            0.0 => self.dependent_if_early(rows, n_counted - usize::from(self.intercept))?,
            _ => Some(Vec::new()),
        };
        let Some(dependent) = dependent else { return Ok(None) };

        let mean = ColumnSummary::target_mean(y, rows.weights)?;
        let center = if self.intercept { mean } else { 0.0 };
        let mut slopes = vec![0.0; rows.x.n_columns()];
        let mut multipliers = vec![0.0; y.len()];
        // The second round wins back the digits that squaring cost.
        for _ in 0..2 {
            let fitted = factor.design.times(as_column(&slopes))?;
            let residual = |i: usize| {
                factor.roots[i] * (y[i] - center - fitted[(i, 0)]) - self.ridge * multipliers[i]
            };
            let mut step: Vec<f64> = (0..y.len()).map(residual).collect();
            add_scaled(&mut slopes, 1.0, &factor.solve_and_lift(&mut step)?);
            add_scaled(&mut multipliers, 1.0, &step);
        }
        let intercept = center - dot(factor.center(), &slopes);
        Ok(intercept.is_finite().then_some(Solution { slopes, intercept, dependent }))
    }

    /// The dependent columns, if the first few already reach the full `rank`.
    fn dependent_if_early(&self, rows: Rows<'_>, rank: usize) -> Result<Option<Vec<usize>>> {
        let p = rows.x.n_columns();
        let early = p.min(rank + rank / SPARE_SHARE + SPARE_COLUMNS);
        let copy;
        let x = match rows.x.storage() {
            Storage::Dense(dense) => with_dense!(dense, |matrix| matrix.subcols(0, early).into()),
            Storage::Sparse(_) => {
                let columns = Compressed::new(rows.x, Axis::Columns)?;
                copy =
                    Features::from(&columns).transpose().select(&(0..early).collect::<Vec<_>>())?;
                copy.view().transpose()
            }
        };
        let factor = self.factor(Rows { x, ..rows })?;
        Ok((factor.kept().len() == rank)
            .then(|| factor.dependent().iter().copied().chain(early..p).collect()))
    }
}

impl DualFactor<'_> {
    /// The columns' weighted means, or zeros without an intercept.
    pub(crate) fn center(&self) -> &[f64] {
        &self.summary.means
    }

    /// Replaces b with (AᵀWA + ridge·I)⁻¹b, by Woodbury's identity. The ridge must be positive.
    pub(crate) fn solve(&self, b: &mut [f64]) -> Result<()> {
        let mut image = flatten(self.design.times(as_column(b))?.as_ref());
        image.iter_mut().zip(&self.roots).for_each(|(value, root)| *value *= root);
        let explained = self.solve_and_lift(&mut image)?;
        b.iter_mut().zip(explained).for_each(|(b, explained)| *b = (*b - explained) / self.ridge);
        Ok(())
    }

    /// Solves for the multipliers α in place, and returns Aᵀ·W^½·α.
    fn solve_and_lift(&self, multipliers: &mut [f64]) -> Result<Vec<f64>> {
        self.cholesky.solve(multipliers);
        let weighted: Vec<f64> =
            multipliers.iter().zip(&self.roots).map(|(a, root)| a * root).collect();
        Ok(flatten(self.design.transpose_times(as_column(&weighted))?.as_ref()))
    }
}

/// An estimate of the condition number after scaling to a unit diagonal, by inverse iteration.
fn scaled_condition(gram: &Mat<f64>, cholesky: &Cholesky) -> f64 {
    let n = gram.nrows();
    let norms: Vec<f64> = (0..n).map(|i| gram[(i, i)].sqrt()).collect();
    let row_sum = |j: usize| (0..n).map(|i| gram[(i, j)].abs() / norms[i]).sum::<f64>() / norms[j];
    // Any start will do that is unlikely to be orthogonal to an eigenvector.
    let mut probe = Vec::from_iter((0..n).map(|i| (1.0 + (i * i) as f64).sin()));
    let mut growth = 1.0;
    for _ in 0..CONDITION_STEPS {
        let length = dot(&probe, &probe).sqrt();
        probe.iter_mut().zip(&norms).for_each(|(value, norm)| *value *= norm / length);
        cholesky.solve(&mut probe);
        probe.iter_mut().zip(&norms).for_each(|(value, norm)| *value *= norm);
        growth = dot(&probe, &probe).sqrt();
    }
    growth * (0..n).map(row_sum).fold(1.0, f64::max)
}
