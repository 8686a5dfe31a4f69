//! Keeps the residuals t − Kβ current, in single precision wherever an error bound allows it.

use statlearn_core::Result;

use super::kernel_matrix::{KernelMatrix, Precision};
use crate::solvers::smo::iterate::Iterate;

pub(crate) struct Gradient<'a> {
    matrix: &'a KernelMatrix<'a>,
    /// Whether updates may have single precision. Their errors stay until the next recomputation.
    allows_single_updates: bool,
}

impl<'a> Gradient<'a> {
    pub fn new(matrix: &'a KernelMatrix<'a>) -> Self {
        Self { matrix, allows_single_updates: true }
    }

    /// Makes all later updates exact.
    pub fn keep_double_precision(&mut self) {
        self.allows_single_updates = false;
    }

    /// The precision for the next [`update`](Self::update).
    pub fn precision(&self, iterate: &Iterate<'_>) -> Precision {
        if self.allows_single_updates && self.single_precision_error(iterate).is_some() {
            Precision::Single
        } else {
            Precision::Double
        }
    }

    /// The most by which a single-precision residual can be off, if that is small enough to be of use.
    fn single_precision_error(&self, iterate: &Iterate<'_>) -> Option<f64> {
        let error = self.matrix.single_precision_error()? * iterate.l1_norm();
        (error < iterate.problem.unit).then_some(error)
    }

    /// Passes the `changes` (index, Δβ) in an ascending working set on to the other active variables.
    pub fn update(
        &self,
        iterate: &mut Iterate<'_>,
        working_set: &[usize],
        changes: &[(usize, f64)],
        precision: Precision,
    ) -> Result<()> {
        let mut members = working_set.iter().peekable();
        let mut others = iterate.active.clone();
        others.retain(|index| members.next_if_eq(&index).is_none());
        self.subtract_product(iterate, &others, changes, precision)
    }

    /// Computes every residual from the variables alone, and makes all variables active.
    ///
    /// A single-precision residual is kept only where its error bound shows that β belongs at 0.
    pub fn recompute(&self, iterate: &mut Iterate<'_>) -> Result<()> {
        let all = Vec::from_iter(0..iterate.variables.len());
        let Some(error) = self.single_precision_error(iterate) else {
            self.recompute_some(iterate, &all, Precision::Double)?;
            iterate.active = all;
            return Ok(());
        };
        let (support, mut zeros): (Vec<usize>, Vec<usize>) =
            all.iter().partition(|&&index| iterate.variables[index].beta != 0.0);
        self.recompute_some(iterate, &support, Precision::Double)?;
        self.recompute_some(iterate, &zeros, Precision::Single)?;

        // The support vectors place the intercept to within their own violation.
        iterate.active = support;
        let kkt = iterate.kkt();
        if kkt.violation.is_finite() {
            let uncertainty = error + kkt.violation.abs();
            zeros
                .retain(|&index| iterate.slopes(index).kkt_violation(kkt.intercept) > -uncertainty);
        }
        iterate.active = all;
        self.recompute_some(iterate, &zeros, Precision::Double)
    }

    fn recompute_some(
        &self,
        iterate: &mut Iterate<'_>,
        indices: &[usize],
        precision: Precision,
    ) -> Result<()> {
        for &index in indices {
            iterate.residuals[index] = iterate.problem.targets[index];
        }
        let betas = iterate.variables.iter().map(|variable| variable.beta);
        let support = Vec::from_iter(betas.enumerate().filter(|&(_, beta)| beta != 0.0));
        self.subtract_product(iterate, indices, &support, precision)
    }

    /// Subtracts Σⱼ Kᵢⱼcⱼ, over some `terms` (j, cⱼ), from the residual of each i of `indices`.
    fn subtract_product(
        &self,
        iterate: &mut Iterate<'_>,
        indices: &[usize],
        terms: &[(usize, f64)],
        precision: Precision,
    ) -> Result<()> {
        let points = &iterate.problem.points;
        let rows = Vec::from_iter(indices.iter().map(|&index| points[index]));
        let terms = terms.iter().map(|&(index, coefficient)| (points[index], coefficient));
        let products = self.matrix.multiply(&rows, terms, precision, iterate.heartbeat())?;
        for (&index, product) in indices.iter().zip(products) {
            iterate.residuals[index] -= product;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::solvers::smo::decomposition::solve;
    use crate::testing::{assert_close, classification, limits, rbf_space, uniform_rows};

    #[test]
    fn single_precision_changes_no_residual_that_matters() -> Result<()> {
        let x = uniform_rows(1, 600, 3);
        let space = rbf_space(3);
        let double = KernelMatrix::new(&space, x.view())?;
        let single = KernelMatrix::new(&space, x.view())?.with_single_precision(x.view())?;
        let problem = classification(&x, 1.0);
        let plain = solve(&problem, &double, limits(1e-10))?;
        let screened = solve(&problem, &single, limits(1e-10))?;
        assert_close(&screened.betas, &plain.betas, 1e-5);

        let errors = screened.residuals.iter().zip(&plain.residuals).map(|(a, b)| (a - b).abs());
        let inexact = Vec::from_iter(errors.enumerate().filter(|&(_, error)| error > 1e-7));
        assert!(!inexact.is_empty(), "some residuals should have single precision");
        assert!(inexact.iter().all(|&(index, _)| plain.betas[index] == 0.0));
        Ok(())
    }
}
