//! Improves W and H in turn, each from a point that is extrapolated along its last step.
//!
//! This is the scheme of Ang and Gillis (2019), with Nesterov's weights. Whenever the loss rises, the
//! extrapolation starts again from none.

use statlearn_core::faer::Mat;
use statlearn_core::{Monitor, Report, Result};

/// Convergence is judged over this many iterations, as extrapolation makes single ones uneven.
const WINDOW: usize = 5;
/// The loss is a difference of sums, and below this share of them it is only rounding.
const LOSS_ROUNDING: f64 = 1e-14;

/// W and Hᵀ, each with a column for each component, or in the layout that a loss prefers.
#[derive(Clone)]
pub(super) struct Factors {
    pub w: Mat<f64>,
    pub h: Mat<f64>,
}

/// A loss, as the alternation sees it.
pub(super) trait Updates {
    /// Lowers the loss by changing W.
    fn update_w(&self, w: &mut Mat<f64>, h: &Mat<f64>) -> Result<()>;

    /// Lowers it by changing H, and returns the loss just before or just after.
    fn update_h(&self, w: &Mat<f64>, h: &mut Mat<f64>) -> Result<f64>;

    /// The point to go on from, after an entry has made a `step` to `value`. It must be feasible.
    fn extrapolate(value: f64, step: f64) -> f64;

    /// The size of the sums of which the loss is a difference.
    fn magnitude(&self) -> f64;
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Stopping {
    pub max_iterations: usize,
    /// The share of the loss that an iteration must gain.
    pub tolerance: f64,
}

pub(super) fn alternate<U: Updates>(
    updates: &U,
    start: Factors,
    stopping: Stopping,
    monitor: Monitor<'_>,
) -> Result<(Factors, f64, Report)> {
    let mut last = start.clone();
    let mut ahead = start;
    let mut losses: Vec<f64> = Vec::new();
    let mut since_restart = 0.0;
    let mut converged = false;
    while !converged && losses.len() < stopping.max_iterations {
        monitor.step("iteration", losses.len(), None)?;
        let momentum = since_restart / (since_restart + 3.0);
        updates.update_w(&mut ahead.w, &ahead.h)?;
        advance::<U>(&mut ahead.w, &mut last.w, momentum);
        let loss = updates.update_h(&ahead.w, &mut ahead.h)?;
        advance::<U>(&mut ahead.h, &mut last.h, momentum);
        since_restart += 1.0;
        if losses.last().is_some_and(|&before| loss > before) {
            ahead.clone_from(&last);
            since_restart = 0.0;
        }
        losses.push(loss);
        converged = has_settled(&losses, stopping.tolerance, LOSS_ROUNDING * updates.magnitude());
    }
    let loss = losses[losses.len() - 1];
    Ok((last, loss, Report::new(losses.len(), converged)))
}

/// Records the updated factor as the `last`, and then moves it on along its step.
fn advance<U: Updates>(updated: &mut Mat<f64>, last: &mut Mat<f64>, momentum: f64) {
    for column in 0..last.ncols() {
        let entries =
            updated.col_as_slice_mut(column).iter_mut().zip(last.col_as_slice_mut(column));
        for (value, last) in entries {
            let step = *value - *last;
            *last = *value;
            *value = U::extrapolate(*value, momentum * step);
        }
    }
}

fn has_settled(losses: &[f64], tolerance: f64, rounding: f64) -> bool {
    let Some(recent) = losses.last_chunk::<{ WINDOW + 1 }>() else { return false };
    let least = recent.iter().copied().fold(f64::INFINITY, f64::min);
    let greatest = recent.iter().copied().fold(f64::NEG_INFINITY, f64::max);
    greatest - least <= WINDOW as f64 * tolerance * least + rounding
}
