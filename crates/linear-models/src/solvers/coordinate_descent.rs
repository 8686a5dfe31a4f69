//! Cyclic coordinate descent on a quadratic plus a penalty (Friedman, Hastie and Tibshirani, 2010,
//! section 2).
//!
//! Each update is a proximal gradient step in one group of slopes. For a group of one that is the
//! exact minimum in that slope, which under the lasso is the soft threshold.

use statlearn_core::{Monitor, Result};

use crate::objective::penalty::{Penalty, groups};

/// A quadratic loss that follows the slopes as they move.
pub(crate) trait Quadratic {
    /// The derivative in slope j.
    fn gradient(&self, j: usize) -> f64;

    /// The second derivative in slope j.
    fn curvature(&self, j: usize) -> f64;

    /// Follows a change in slope j.
    fn shift(&mut self, j: usize, change: f64);
}

/// Ways to need fewer updates. With the defaults, the descent is the plain one.
pub(crate) trait Acceleration {
    /// Whether this sweep leaves slope j as it is.
    #[inline(always)]
    fn skips(&self, _j: usize, _slope: f64) -> bool {
        false
    }

    /// Where an update takes a slope, given where the plain one would.
    #[inline(always)]
    fn relax(&self, _slope: f64, target: f64) -> f64 {
        target
    }

    /// May move on to a better point after a sweep. Returns the decrement that is left.
    fn extrapolate(&mut self, _slopes: &mut [f64], sweep_decrement: f64) -> f64 {
        sweep_decrement
    }
}

/// When a descent stops.
#[derive(Clone, Copy)]
pub(crate) struct Limits<'a> {
    /// The decrement that is small enough.
    pub goal: f64,
    pub most_sweeps: usize,
    pub monitor: Monitor<'a>,
}

/// Moves the slopes to the minimum. Returns the number of sweeps.
#[inline(always)]
pub(crate) fn minimise(
    loss: &mut (impl Quadratic + Acceleration),
    penalty: &(impl Penalty + ?Sized),
    slopes: &mut [f64],
    limits: Limits<'_>,
) -> Result<usize> {
    repeat(
        loss,
        slopes,
        limits,
        #[inline(always)]
        |loss, slopes| sweep(loss, penalty, slopes),
    )
}

/// Repeats a `sweep` until its decrement meets the goal. Returns their number.
#[inline(always)]
pub(crate) fn repeat<L: Acceleration>(
    loss: &mut L,
    slopes: &mut [f64],
    limits: Limits<'_>,
    sweep: impl Fn(&mut L, &mut [f64]) -> f64,
) -> Result<usize> {
    for number in 0..limits.most_sweeps {
        limits.monitor.step("sweep", number, None)?;
        let decrement = sweep(loss, slopes);
        let decrement = loss.extrapolate(slopes, decrement);
        if decrement <= limits.goal || decrement.is_nan() {
            return Ok(number + 1);
        }
    }
    Ok(limits.most_sweeps)
}

/// Updates each group once. Returns the decrement Σ vⱼ²/Hⱼⱼ, where vⱼ is slope j's violation of
/// optimality when its turn came.
#[inline(always)]
pub(crate) fn sweep(
    loss: &mut (impl Quadratic + Acceleration),
    penalty: &(impl Penalty + ?Sized),
    slopes: &mut [f64],
) -> f64 {
    let mut targets = vec![0.0; slopes.len()];
    let mut decrement = 0.0;
    for group in groups(penalty, slopes.len()) {
        // The trace bounds the group's curvature in every direction.
        let curvature: f64 = group.clone().map(|j| loss.curvature(j)).sum();
        if curvature <= 0.0 || group.clone().all(|j| loss.skips(j, slopes[j])) {
            continue;
        }
        let step = curvature.recip();
        for j in group.clone() {
            targets[j] = slopes[j] - step * loss.gradient(j);
        }
        penalty.prox(group.start, &mut targets[group.clone()], step);
        for j in group {
            if targets[j] != slopes[j] {
                decrement +=
                    part_of_decrement(targets[j] - slopes[j], curvature, loss.curvature(j));
                let target = loss.relax(slopes[j], targets[j]);
                loss.shift(j, target - slopes[j]);
                slopes[j] = target;
            }
        }
    }
    decrement
}

/// vⱼ²/Hⱼⱼ for a slope that a proximal gradient step would `change`, where v = curvature·change.
#[inline(always)]
pub(crate) fn part_of_decrement(change: f64, group_curvature: f64, own_curvature: f64) -> f64 {
    let ratio = if own_curvature > 0.0 { group_curvature / own_curvature } else { 1.0 };
    group_curvature * change * change * ratio
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::objective::elastic_net::ColumnPenalty;

    /// βᵀHβ/2 − bᵀβ.
    struct TwoByTwo {
        gradient: [f64; 2],
    }

    const HESSIAN: [[f64; 2]; 2] = [[2.0, 1.0], [1.0, 2.0]];

    impl Quadratic for TwoByTwo {
        fn gradient(&self, j: usize) -> f64 {
            self.gradient[j]
        }

        fn curvature(&self, j: usize) -> f64 {
            HESSIAN[j][j]
        }

        fn shift(&mut self, j: usize, change: f64) {
            (0..2).for_each(|i| self.gradient[i] += HESSIAN[i][j] * change);
        }
    }

    impl Acceleration for TwoByTwo {}

    #[test]
    fn plain_descent_solves_the_kkt_equations() {
        // With both slopes positive Hβ = b − λ, and with one, 2β₀ = b₀ − λ.
        for (lambda, expected) in [(1.0, [2.0, 1.0]), (4.5, [0.75, 0.0])] {
            let mut loss = TwoByTwo { gradient: [-6.0, -5.0] };
            let penalty = [ColumnPenalty { l1: lambda, l2: 0.0 }; 2];
            let limits = Limits { goal: 1e-24, most_sweeps: 100, monitor: Monitor::default() };
            let mut slopes = [0.0; 2];
            minimise(&mut loss, &penalty[..], &mut slopes, limits).unwrap();
            assert!((0..2).all(|j| (slopes[j] - expected[j]).abs() < 1e-11), "{slopes:?}");
        }
    }
}
