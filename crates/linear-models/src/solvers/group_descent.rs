//! Block coordinate descent for the group lasso on a quadratic, with the exact minimum in each group.

use std::ops::Range;

use super::coordinate_descent::Quadratic;
use crate::objective::group_lasso::{GroupHessian, GroupPenalty};
use crate::objective::penalty::groups;

/// Room that one update leaves to the next.
#[derive(Default)]
pub(crate) struct Scratch {
    targets: Vec<f64>,
    rotated: Vec<f64>,
}

/// Updates each group once, given its block of the Hessian. Returns Σ Hⱼⱼ·change².
pub(crate) fn sweep(
    loss: &mut impl Quadratic,
    hessians: &[GroupHessian],
    penalty: &GroupPenalty,
    slopes: &mut [f64],
) -> f64 {
    let mut scratch = Scratch::default();
    groups(penalty, slopes.len())
        .zip(hessians)
        .map(|(group, hessian)| update(loss, hessian, penalty, group, slopes, &mut scratch))
        .sum()
}

/// Moves one group to its minimum. Returns its Σ Hⱼⱼ·change².
#[inline(always)]
pub(crate) fn update(
    loss: &mut impl Quadratic,
    hessian: &GroupHessian,
    penalty: &GroupPenalty,
    group: Range<usize>,
    slopes: &mut [f64],
    Scratch { targets, rotated }: &mut Scratch,
) -> f64 {
    let own = &slopes[group.clone()];
    // Minus the gradient that the group would have at slopes of 0.
    targets.clear();
    for j in group.clone() {
        targets.push(hessian.row_times(j - group.start, own) - loss.gradient(j));
    }
    hessian.minimise(penalty.threshold(group.start), own, targets, rotated);
    let mut decrement = 0.0;
    for (j, &target) in group.zip(&*targets) {
        if target != slopes[j] {
            decrement += loss.curvature(j) * (target - slopes[j]).powi(2);
            loss.shift(j, target - slopes[j]);
            slopes[j] = target;
        }
    }
    decrement
}
