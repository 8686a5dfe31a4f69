//! Coordinate descent on a Gram matrix: the "covariance updates" of Friedman, Hastie and Tibshirani
//! (2010, section 2.2), with exact steps on the nonzero slopes between the sweeps.
//!
//! Descent finds which slopes are nonzero, but is slow on correlated columns. An exact step is not.

use statlearn_compute::dispatch;
use statlearn_compute::simd::Simd;
use statlearn_compute::slices::add_scaled_in;
use statlearn_core::Result;

use super::gram::Gram;
use super::support_factor::SupportFactor;
use crate::objective::elastic_net::ColumnPenalty;
use crate::solvers::coordinate_descent::{self, Acceleration, Limits, Quadratic};
use crate::solvers::proximal_newton::ROUNDING;

/// The updates that a sweep skips add up to at most this share of the goal or, after an exact step,
/// this share of the decrement.
const SKIPPED_OF_GOAL: f64 = 0.1;
const SKIPPED_OF_DECREMENT: f64 = 1e-4;
/// A zero slope is about to enter if it holds this share of the decrement.
const ENTERING: f64 = 1e-3;
/// Progress is a fall in the decrement to this share of its least.
const PROGRESS: f64 = 0.5;
/// Only rounding can keep so many exact steps on an unchanging support from making progress.
const MOST_IDLE_STEPS: usize = 30;
/// What an update costs besides its row of the Gram matrix, in multiply-adds.
const UPDATE_OVERHEAD: usize = 64;

/// Minimises a quadratic plus the penalties.
#[derive(Debug, Default)]
pub(crate) struct GramDescent {
    pub gram: Gram,
    /// The quadratic's gradient at the current slopes.
    pub gradient: Vec<f64>,
    factor: SupportFactor,
}

/// Which slopes the next sweep updates.
#[derive(Clone, Copy)]
struct Selection {
    least_decrement: f64,
    only_zeros: bool,
}

/// What the exact steps of one descent have achieved.
struct History {
    least_decrement: f64,
    idle_steps: usize,
}

impl GramDescent {
    /// Keeps the members at these ascending positions.
    pub(crate) fn retain(&mut self, kept: &[usize]) {
        if kept.len() < self.gram.len() {
            self.factor.retain(kept);
            self.gram.retain(kept);
        }
    }

    /// Forgets the matrix, for a new one. Its factor costs less than it does, and is made at once.
    pub(crate) fn clear(&mut self) {
        self.factor.clear(f64::MAX);
        self.gram.retain(&[]);
    }

    #[inline(always)]
    fn decrement_of(&self, k: usize, slope: f64, penalty: ColumnPenalty) -> f64 {
        penalty.decrement(slope, self.gradient[k], self.gram.row(k)[k])
    }

    /// The squared certificate, before it is divided by the objective.
    pub(crate) fn decrement(&self, slopes: &[f64], penalties: &[ColumnPenalty]) -> f64 {
        (0..slopes.len()).map(|k| self.decrement_of(k, slopes[k], penalties[k])).sum()
    }

    /// Adds the effect of changes in some slopes to the gradient.
    pub(crate) fn shift(&mut self, changes: impl Iterator<Item = (usize, f64)>) {
        dispatch!(|simd| for (k, change) in changes {
            if change != 0.0 {
                add_scaled_in(simd, &mut self.gradient, change, self.gram.row(k));
            }
        });
    }

    /// Moves the slopes until the decrement meets the goal, or stops falling. Returns the number of
    /// sweeps, of which the first is only an exact step.
    pub(crate) fn minimise(
        &mut self,
        slopes: &mut [f64],
        penalties: &[ColumnPenalty],
        limits: Limits<'_>,
    ) -> Result<usize> {
        if limits.most_sweeps == 0 {
            return Ok(0);
        }
        dispatch!(|simd| {
            let mut updates = CovarianceUpdates::new(simd, self, penalties, limits.goal);
            // The last solution's factor often leads straight to this one.
            let decrement = updates.extrapolate(slopes, f64::INFINITY);
            if decrement <= limits.goal || decrement.is_nan() {
                return Ok(1);
            }
            let limits = Limits { most_sweeps: limits.most_sweeps - 1, ..limits };
            Ok(1 + coordinate_descent::minimise(&mut updates, penalties, slopes, limits)?)
        })
    }

    /// One step that only approaches the minimum, for a caller that checks it and goes on from there.
    /// It reads the factor, and little of the Gram matrix. Returns whether the factor was at hand.
    pub(crate) fn partial_step(&mut self, slopes: &mut [f64], penalties: &[ColumnPenalty]) -> bool {
        dispatch!(|simd| {
            let mut updates = CovarianceUpdates::new(simd, self, penalties, 0.0);
            coordinate_descent::sweep(&mut updates, penalties, slopes);
        });
        self.note_update();
        let is_factored = self.factor.update(&self.gram, slopes, penalties);
        if is_factored {
            self.factor.step(slopes, &self.gradient, penalties);
        }
        is_factored
    }

    #[inline(always)]
    fn note_update(&mut self) {
        self.factor.sweep_work += (self.gram.len() + UPDATE_OVERHEAD) as f64;
    }

    /// The factor's step with its effect on the gradient, undone unless the objective fell. Returns
    /// whether it did.
    fn exact_step(&mut self, slopes: &mut [f64], penalties: &[ColumnPenalty]) -> bool {
        let start = slopes.to_vec();
        let start_gradient = self.gradient.clone();
        let support = self.factor.order.clone();
        self.factor.step(slopes, &self.gradient, penalties);
        self.shift(support.iter().map(|&k| (k, slopes[k] - start[k])));

        // The trapezoid rule is exact for a quadratic, and takes no difference of two objectives.
        let gain = |&k: &usize| {
            let ColumnPenalty { l1, l2 } = penalties[k];
            let midway = 0.5 * (start_gradient[k] + self.gradient[k] + l2 * (start[k] + slopes[k]));
            (start[k] - slopes[k]) * midway + l1 * (start[k].abs() - slopes[k].abs())
        };
        let rounding = |&k: &usize| ROUNDING * ((start[k] - slopes[k]) * start_gradient[k]).abs();
        let fell =
            support.iter().map(gain).sum::<f64>() >= -support.iter().map(rounding).sum::<f64>();
        if !fell {
            slopes.copy_from_slice(&start);
            self.gradient = start_gradient;
            self.factor.clear(0.0);
        }
        fell
    }
}

struct CovarianceUpdates<'a, S> {
    simd: S,
    descent: &'a mut GramDescent,
    penalties: &'a [ColumnPenalty],
    goal: f64,
    selection: Selection,
    history: History,
}

impl<'a, S> CovarianceUpdates<'a, S> {
    #[inline(always)]
    fn new(
        simd: S,
        descent: &'a mut GramDescent,
        penalties: &'a [ColumnPenalty],
        goal: f64,
    ) -> Self {
        let selection = Selection { least_decrement: 0.0, only_zeros: true };
        let history = History { least_decrement: f64::INFINITY, idle_steps: 0 };
        Self { simd, descent, penalties, goal, selection, history }
    }
}

impl<S: Simd> Quadratic for CovarianceUpdates<'_, S> {
    #[inline(always)]
    fn gradient(&self, j: usize) -> f64 {
        self.descent.gradient[j]
    }

    #[inline(always)]
    fn curvature(&self, j: usize) -> f64 {
        self.descent.gram.row(j)[j]
    }

    #[inline(always)]
    fn shift(&mut self, j: usize, change: f64) {
        add_scaled_in(self.simd, &mut self.descent.gradient, change, self.descent.gram.row(j));
        self.descent.note_update();
    }
}

impl<S> Acceleration for CovarianceUpdates<'_, S> {
    #[inline(always)]
    fn skips(&self, j: usize, slope: f64) -> bool {
        let Selection { least_decrement, only_zeros } = self.selection;
        (only_zeros && slope != 0.0)
            || self.descent.decrement_of(j, slope, self.penalties[j]) <= least_decrement
    }

    /// Takes an exact step, if the factor is at hand. The decrement counts as 0 once it stops falling.
    fn extrapolate(&mut self, slopes: &mut [f64], _sweep_decrement: f64) -> f64 {
        let Self { descent, penalties, history, .. } = self;
        descent.note_update();
        let is_factored = descent.factor.update(&descent.gram, slopes, penalties);
        let is_exact = is_factored && descent.exact_step(slopes, penalties);
        let decrement = descent.decrement(slopes, penalties);
        let enters = |k: usize| {
            slopes[k] == 0.0 && descent.decrement_of(k, 0.0, penalties[k]) > ENTERING * decrement
        };
        let has_entering = (0..slopes.len()).any(enters);

        if decrement < PROGRESS * history.least_decrement {
            history.idle_steps = 0;
        } else if is_factored && !has_entering {
            history.idle_steps += 1;
        }
        history.least_decrement = history.least_decrement.min(decrement);

        let mut skipped = SKIPPED_OF_GOAL * self.goal;
        if is_exact {
            skipped = skipped.max(SKIPPED_OF_DECREMENT * decrement);
        }
        self.selection = Selection {
            least_decrement: skipped / slopes.len() as f64,
            only_zeros: is_exact && has_entering,
        };
        if history.idle_steps > MOST_IDLE_STEPS { 0.0 } else { decrement }
    }
}
