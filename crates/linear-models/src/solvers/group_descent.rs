//! Block coordinate descent for the group lasso on a quadratic, with the exact minimum in each group.

use statlearn_compute::slices::dot;
use statlearn_core::Result;
use statlearn_core::faer::Mat;
use statlearn_linalg_utils::SymmetricEigen;

use super::coordinate_descent::{Limits, Quadratic};
use crate::fast::gram_quadratic::GramQuadratic;
use crate::fast::lasso::gram::Gram;
use crate::objective::group_lasso::{GroupPenalty, minimise_group, norm, spectrum};
use crate::objective::penalty::groups;

/// A quadratic's Gram matrix, and the eigenvectors of each group's block of it.
#[derive(Default)]
pub(crate) struct GroupDescent {
    pub gram: Gram,
    blocks: Vec<SymmetricEigen>,
}

impl GroupDescent {
    /// Forgets the matrix, for a new one.
    pub(crate) fn clear(&mut self) {
        self.gram.retain(&[]);
        self.blocks.clear();
    }

    /// Moves the slopes and their gradient to the minimum. Returns the number of sweeps.
    pub(crate) fn minimise(
        &mut self,
        penalty: &GroupPenalty,
        slopes: &mut [f64],
        gradient: &mut Vec<f64>,
        limits: Limits<'_>,
    ) -> Result<usize> {
        for group in groups(penalty, slopes.len()).skip(self.blocks.len()) {
            let block = Mat::from_fn(group.len(), group.len(), |i, j| {
                self.gram.row(group.start + i)[group.start + j]
            });
            self.blocks.push(spectrum(block.as_ref())?);
        }
        let mut loss = GramQuadratic { gram: &self.gram, gradient: std::mem::take(gradient) };
        let sweeps = loss
            .minimise(penalty, slopes, limits, |loss, slopes| self.sweep(loss, penalty, slopes))?;
        *gradient = loss.gradient;
        Ok(sweeps)
    }

    /// Updates each group once. Returns Σ Hⱼⱼ·change².
    fn sweep(
        &self,
        loss: &mut GramQuadratic<'_>,
        penalty: &GroupPenalty,
        slopes: &mut [f64],
    ) -> f64 {
        let mut decrement = 0.0;
        let mut targets = Vec::new();
        for (group, block) in groups(penalty, slopes.len()).zip(&self.blocks) {
            let threshold = penalty.threshold(group.start);
            let own = &slopes[group.clone()];
            if own.iter().all(|&slope| slope == 0.0)
                && norm(&loss.gradient[group.clone()]) <= threshold
            {
                continue;
            }
            // Minus the gradient that the group would have at slopes of 0.
            targets.clear();
            targets.extend(
                group
                    .clone()
                    .map(|j| dot(own, &self.gram.row(j)[group.start..]) - loss.gradient[j]),
            );
            minimise_group(block, threshold, &mut targets);
            for (j, &target) in group.zip(&targets) {
                decrement += loss.curvature(j) * (target - slopes[j]).powi(2);
                loss.shift(j, target - slopes[j]);
                slopes[j] = target;
            }
        }
        decrement
    }
}
