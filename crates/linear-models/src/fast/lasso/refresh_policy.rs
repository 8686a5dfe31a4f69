//! When a quadratic model is taken afresh, and how low its rows' curvatures may be.
//!
//! A floor on the curvatures keeps the step finite where rows are fitted all but exactly. But on a
//! row with huge entries it makes the steps far too short, so it sinks while steps are many and rises
//! when one overshoots.

/// The bounds on the floor, as shares of the mean curvature. Under the lower, products underflow.
const HIGHEST_FLOOR: f64 = 1e-6;
const LOWEST_FLOOR: f64 = 1e-100;
/// From a warm start, fresh curvatures converge in this many iterations.
const FEW_ITERATIONS: usize = 2;
/// A solve that takes more than this many is held back by the floor, which then sinks by this factor.
const MANY_ITERATIONS: usize = 8;
const SINKING: f64 = 0.1;
/// Each halving of a step raises the floor by this factor, so that it rises faster than it sinks.
const RISING: f64 = 16.0;
/// This many halvings show that the curvatures are out of date, whatever fresh ones cost.
const HALVINGS_PER_REFRESH: f64 = 2.0;

#[derive(Debug)]
pub(crate) struct RefreshPolicy {
    /// The iterations that fresh curvatures would have spared.
    wasted: f64,
    floor: f64,
}

impl Default for RefreshPolicy {
    fn default() -> Self {
        Self { wasted: f64::MAX, floor: HIGHEST_FLOOR }
    }
}

impl RefreshPolicy {
    /// Whether old curvatures have wasted as many iterations as fresh ones `cost`.
    pub(crate) fn is_due(&self, cost: f64) -> bool {
        self.wasted >= cost
    }

    /// Notes that the curvatures are being taken afresh, and returns their floor as a share of their mean.
    pub(crate) fn refresh(&mut self) -> f64 {
        self.wasted = 0.0;
        self.floor
    }

    /// Notes that a solve has needed the iteration of this number, from 0.
    pub(crate) fn note_iteration(&mut self, number: usize) {
        self.wasted += f64::from(number >= FEW_ITERATIONS);
        if number >= MANY_ITERATIONS {
            self.floor = (SINKING * self.floor).max(LOWEST_FLOOR);
        }
    }

    pub(crate) fn note_halvings(&mut self, halvings: i32, cost: f64) {
        self.wasted += f64::from(halvings) * cost / HALVINGS_PER_REFRESH;
        self.floor = (self.floor * RISING.powi(halvings)).min(HIGHEST_FLOOR);
    }
}
