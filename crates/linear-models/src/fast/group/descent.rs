//! Repeats the group lasso's sweeps, on a Gram matrix or on the residuals.

use std::ops::Range;

use statlearn_compute::dispatch;
use statlearn_core::Result;
use statlearn_core::faer::Mat;

use crate::fast::gram_quadratic::GramQuadratic;
use crate::fast::lasso::gram::Gram;
use crate::fast::lasso::residual_descent::ResidualDescent;
use crate::fast::lasso::weighting::Weighting;
use crate::fast::lasso::working_set::WorkingSet;
use crate::objective::group_lasso::{GroupHessian, GroupPenalty};
use crate::objective::penalty::groups;
use crate::solvers::coordinate_descent::{Acceleration, Limits};
use crate::solvers::group_descent::{Scratch, sweep, update};

/// Each group's block of the Hessian and, unless the descent is on the residuals, all of it.
#[derive(Default)]
pub(crate) struct GroupDescent {
    pub gram: Gram,
    hessians: Vec<GroupHessian>,
}

impl GroupDescent {
    /// Forgets the Hessian, for a new one.
    pub(crate) fn clear(&mut self) {
        self.gram.retain(&[]);
        self.hessians.clear();
    }

    fn new_groups(&self, penalty: &GroupPenalty, n_slopes: usize) -> Vec<Range<usize>> {
        groups(penalty, n_slopes).skip(self.hessians.len()).collect()
    }

    /// Moves the slopes and their gradient to the minimum. Returns the number of sweeps.
    pub(crate) fn minimise_on_gram(
        &mut self,
        penalty: &GroupPenalty,
        slopes: &mut [f64],
        gradient: &mut Vec<f64>,
        limits: Limits<'_>,
    ) -> Result<usize> {
        for group in self.new_groups(penalty, slopes.len()) {
            let entry = |i: usize, j: usize| self.gram.row(group.start + i)[group.start + j];
            self.hessians.push(GroupHessian::new(Mat::from_fn(group.len(), group.len(), entry))?);
        }
        let mut loss = GramQuadratic { gram: &self.gram, gradient: std::mem::take(gradient) };
        let sweeps = loss.minimise(penalty, slopes, limits, |loss, slopes| {
            sweep(loss, &self.hessians, penalty, slopes)
        })?;
        *gradient = loss.gradient;
        Ok(sweeps)
    }

    /// Takes the new groups' blocks from the columns themselves.
    pub(crate) fn extend_blocks(
        &mut self,
        columns: &WorkingSet<'_>,
        weighting: &Weighting,
        penalty: &GroupPenalty,
    ) -> Result<()> {
        let Weighting { curvatures, sums, diagonal, .. } = weighting;
        let mut weighted = vec![0.0; columns.n_rows()];
        for group in self.new_groups(penalty, columns.len()) {
            let mut block = Mat::zeros(group.len(), group.len());
            dispatch!(|simd| for (a, i) in group.clone().enumerate() {
                block[(a, a)] = diagonal[i];
                columns.column(i).add_to(simd, &mut weighted, 1.0, curvatures.as_deref());
                for (b, j) in (group.start..i).enumerate() {
                    block[(a, b)] = columns.column(j).dot(simd, &weighted)
                        - sums[i] * sums[j] * weighting.per_total();
                    block[(b, a)] = block[(a, b)];
                }
                columns.column(i).for_each(|row, _| weighted[row] = 0.0);
            });
            self.hessians.push(GroupHessian::new(block)?);
        }
        Ok(())
    }

    /// Moves each lane's slopes to its minimum. The lanes update a group in turn, so that its columns
    /// come from memory once for all of them.
    pub(crate) fn minimise_on_residuals(&self, lanes: &mut [Lane<'_>]) -> Result<()> {
        let mut scratch = Scratch::default();
        dispatch!(|simd| {
            let mut open = Vec::new();
            for Lane { descent, row_gradients, limits, slopes, sweeps } in lanes {
                let loss = descent.residuals(simd, row_gradients, limits.goal);
                open.push((loss, descent.penalty, *limits, slopes, sweeps));
            }
            while let Some((_, penalty, limits, slopes, sweeps)) = open.first() {
                limits.monitor.step("sweep", **sweeps, None)?;
                let mut decrements = vec![0.0; open.len()];
                for (group, hessian) in groups(*penalty, slopes.len()).zip(&self.hessians) {
                    for ((loss, penalty, _, slopes, _), decrement) in
                        open.iter_mut().zip(&mut decrements)
                    {
                        *decrement +=
                            update(loss, hessian, penalty, group.clone(), slopes, &mut scratch);
                    }
                }
                let mut decrements = decrements.into_iter();
                open.retain_mut(|(loss, _, limits, slopes, sweeps)| {
                    **sweeps += 1;
                    let decrement = loss.extrapolate(slopes, decrements.next().unwrap_or(0.0));
                    decrement > limits.goal && **sweeps < limits.most_sweeps
                });
            }
            Ok(())
        })
    }
}

/// The descent on the residuals at one penalty.
pub(crate) struct Lane<'a> {
    pub descent: ResidualDescent<'a, GroupPenalty>,
    /// The quadratic's derivatives in the rows' η, at the first slopes.
    pub row_gradients: &'a [f64],
    pub limits: Limits<'a>,
    pub slopes: Vec<f64>,
    pub sweeps: usize,
}
