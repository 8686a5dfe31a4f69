//! One hyperplane's problem, and the duality gap that certifies it.

use statlearn_compute::Frame;
use statlearn_compute::slices::{add_scaled, dot};
use statlearn_core::{Features, Monitor};

use super::Loss;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Intercept {
    None,
    Free,
    Penalized,
}

/// A plane is w and then b. In the same way, each row ends with a 1, or with 0 without an intercept.
#[derive(Clone, Copy)]
pub(super) struct Problem<'a> {
    pub x: Features<'a>,
    pub frame: &'a Frame,
    /// Each row's price, with the sign of its class.
    pub signed_costs: &'a [f64],
    pub loss: Loss,
    pub intercept: Intercept,
    pub tolerance: f64,
    pub most_passes: usize,
    pub monitor: Monitor<'a>,
}

pub(super) struct Outcome {
    pub plane: Vec<f64>,
    pub objective: f64,
    /// Relative to the objective.
    pub gap: f64,
    pub passes: usize,
}

/// Sums over rows, at some plane and some multipliers α.
#[derive(Clone)]
pub(super) struct Sums {
    /// Σ C·loss.
    pub loss: f64,
    /// For the negative and the positive class: Σα, Σα²/C and Σαyx.
    pub masses: [f64; 2],
    pub squares: [f64; 2],
    pub pulls: [Vec<f64>; 2],
}

impl Sums {
    pub fn zeros(width: usize) -> Self {
        Self {
            loss: 0.0,
            masses: [0.0; 2],
            squares: [0.0; 2],
            pulls: [vec![0.0; width], vec![0.0; width]],
        }
    }

    /// Adds all but the pull of a row whose multiplier is `share` times its cost, and returns its class.
    #[inline(always)]
    pub fn add_row(&mut self, loss: Loss, signed_cost: f64, margin: f64, share: f64) -> usize {
        let (class, cost, shortfall) =
            (usize::from(signed_cost > 0.0), signed_cost.abs(), (1.0 - margin).max(0.0));
        self.loss += cost * if loss == Loss::Hinge { shortfall } else { shortfall * shortfall };
        self.masses[class] += cost * share;
        self.squares[class] += cost * share * share;
        class
    }

    pub fn add(&mut self, other: &Self) {
        self.loss += other.loss;
        for class in 0..2 {
            self.masses[class] += other.masses[class];
            self.squares[class] += other.squares[class];
            add_scaled(&mut self.pulls[class], 1.0, &other.pulls[class]);
        }
    }
}

impl Problem<'_> {
    /// The last entry of each row.
    pub fn constant(&self) -> f64 {
        f64::from(self.intercept != Intercept::None)
    }

    /// The product of two planes under the penalty.
    pub fn penalized_dot(&self, a: &[f64], b: &[f64]) -> f64 {
        dot(&a[..a.len() - usize::from(self.intercept == Intercept::Free)], b)
    }

    pub fn primal(&self, plane: &[f64], sums: &Sums) -> f64 {
        self.penalized_dot(plane, plane) / 2.0 + sums.loss
    }

    /// A lower bound on the optimum. A free intercept needs Σαy = 0, so the heavier class's
    /// multipliers are scaled down.
    pub fn dual(&self, sums: &Sums) -> f64 {
        let lighter = sums.masses[0].min(sums.masses[1]);
        let is_cut = |mass: f64| self.intercept == Intercept::Free && mass > lighter;
        let factors = sums.masses.map(|mass| if is_cut(mass) { lighter / mass } else { 1.0 });
        let (mut pull, mut value) = (vec![0.0; sums.pulls[0].len()], 0.0);
        for (class, factor) in factors.into_iter().enumerate() {
            add_scaled(&mut pull, factor, &sums.pulls[class]);
            value += factor * sums.masses[class];
            if self.loss == Loss::SquaredHinge {
                value -= factor * factor * sums.squares[class] / 4.0;
            }
        }
        value - self.penalized_dot(&pull, &pull) / 2.0
    }
}
