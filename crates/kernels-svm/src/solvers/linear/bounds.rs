//! The best upper and lower bounds on the optimum that a fit has met.

use super::iterate::Iterate;
use super::problem::Solution;

/// An iteration makes progress if it narrows the gap, or takes the objective below this fraction of its best.
const PROGRESS: f64 = 0.999;
/// After this many iterations without progress, rounding is all that moves the plane.
const MAX_IDLE_ITERATIONS: usize = 200;
/// A separating plane is scaled to margins of 1 plus this: well above their rounding, and far below any tolerance.
const CLEARANCE: f64 = 1e-11;

pub(crate) struct Bounds {
    /// The plane with the least primal objective.
    pub best: Solution,
    dual: f64,
    n_idle: usize,
}

impl Bounds {
    pub fn new(start: &Iterate<'_>) -> Self {
        let plane = start.plane.clone();
        let best = Solution { plane, objective: f64::INFINITY, gap: 1.0, passes: 0 };
        Self { best, dual: 0.0, n_idle: 0 }
    }

    pub fn tighten(&mut self, iterate: &Iterate<'_>) {
        let primal = iterate.primal();
        let has_fallen = primal < PROGRESS * self.best.objective;
        self.offer(&iterate.plane, primal);
        if let Some(plane) = plane_without_loss(iterate) {
            self.offer(&plane, iterate.problem.penalty(&plane));
        }
        self.dual = self.dual.max(iterate.dual());
        let gap = ((self.best.objective - self.dual) / self.best.objective).max(0.0);
        self.n_idle = if gap < self.best.gap || has_fallen { 0 } else { self.n_idle + 1 };
        self.best.gap = gap;
        self.best.passes = iterate.passes;
    }

    pub fn has_stalled(&self) -> bool {
        self.n_idle > MAX_IDLE_ITERATIONS
    }

    fn offer(&mut self, plane: &[f64], objective: f64) {
        if objective < self.best.objective {
            self.best.plane.copy_from_slice(plane);
            self.best.objective = objective;
        }
    }
}

/// If the plane separates the classes, its multiple that has no loss. Where ‖w‖² is tiny beside C, a
/// margin that rounds to just under 1 would otherwise keep the gap open.
fn plane_without_loss(iterate: &Iterate<'_>) -> Option<Vec<f64>> {
    if iterate.fixed.is_some() {
        return None;
    }
    let mut least_margin = f64::INFINITY;
    for (&margin, &cost) in iterate.margins.iter().zip(iterate.problem.signed_costs) {
        if cost != 0.0 {
            least_margin = least_margin.min(margin);
        }
        if least_margin <= 0.0 {
            return None;
        }
    }
    Some(iterate.plane.iter().map(|w| w * (1.0 + CLEARANCE) / least_margin).collect())
}
