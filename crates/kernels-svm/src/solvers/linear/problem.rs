//! One hyperplane's problem, and the duality gap that certifies it.
//!
//! The primal is ½‖w‖² + Σ Cᵢ·loss(mᵢ), for the margins mᵢ = yᵢ(w·xᵢ + b). Here each dual variable αᵢ is in
//! units of its row's cost Cᵢ, so w = Σ Cᵢαᵢyᵢxᵢ, and the dual is Σ Cᵢ(αᵢ − ½Dαᵢ²) − ½‖w‖².

use statlearn_compute::Frame;
use statlearn_compute::slices::{add_scaled, dot};
use statlearn_core::{Features, Monitor};

use super::loss::Loss;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Intercept {
    None,
    Free,
    Penalized,
}

/// A *plane* is w and then b. In the same way, each row ends with a 1, or with 0 without an intercept.
#[derive(Clone, Copy)]
pub(crate) struct Problem<'a> {
    pub x: Features<'a>,
    pub frame: &'a Frame,
    /// Cᵢyᵢ, which is 0 for a row without weight.
    pub signed_costs: &'a [f64],
    pub loss: Loss,
    pub intercept: Intercept,
    pub tolerance: f64,
    pub max_passes: usize,
    pub monitor: Monitor<'a>,
}

pub(crate) struct Solution {
    pub plane: Vec<f64>,
    pub objective: f64,
    /// The duality gap, relative to the objective.
    pub gap: f64,
    pub passes: usize,
}

/// Sums over the rows of one class.
#[derive(Clone)]
pub(crate) struct ClassSums {
    /// Σ Cα.
    pub alpha: f64,
    /// Σ Cα².
    pub alpha_squared: f64,
    /// Σ Cαyx: the class's part in w.
    pub plane: Vec<f64>,
}

/// Sums over rows, at some plane and some α.
#[derive(Clone)]
pub(crate) struct Sums {
    /// Σ C·loss.
    pub loss: f64,
    /// The negative class, and the positive one.
    pub classes: [ClassSums; 2],
}

impl Sums {
    pub fn zeros(plane_length: usize) -> Self {
        let zeros = ClassSums { alpha: 0.0, alpha_squared: 0.0, plane: vec![0.0; plane_length] };
        Self { loss: 0.0, classes: [zeros.clone(), zeros] }
    }

    /// Adds a row to the scalar sums, and returns the plane to which the caller must add Cαyx.
    #[inline(always)]
    pub fn add_row(&mut self, signed_cost: f64, loss: f64, alpha: f64) -> &mut [f64] {
        let cost = signed_cost.abs();
        let class = &mut self.classes[usize::from(signed_cost > 0.0)];
        self.loss += cost * loss;
        class.alpha += cost * alpha;
        class.alpha_squared += cost * alpha * alpha;
        &mut class.plane
    }

    /// Adds a multiple of other sums.
    pub fn add_scaled(&mut self, factor: f64, other: &Self) {
        self.loss += factor * other.loss;
        for (class, other) in self.classes.iter_mut().zip(&other.classes) {
            class.alpha += factor * other.alpha;
            class.alpha_squared += factor * other.alpha_squared;
            add_scaled(&mut class.plane, factor, &other.plane);
        }
    }
}

impl Problem<'_> {
    pub fn plane_length(&self) -> usize {
        self.x.n_columns() + 1
    }

    /// The penalty is on this many of a plane's first entries.
    pub fn n_penalized(&self) -> usize {
        self.plane_length() - usize::from(self.intercept == Intercept::Free)
    }

    /// The last entry of each row.
    pub fn constant(&self) -> f64 {
        f64::from(self.intercept != Intercept::None)
    }

    /// The product of two planes' penalised entries.
    pub fn penalized_dot(&self, a: &[f64], b: &[f64]) -> f64 {
        dot(&a[..self.n_penalized()], b)
    }

    /// ½‖w‖².
    pub fn penalty(&self, plane: &[f64]) -> f64 {
        self.penalized_dot(plane, plane) / 2.0
    }

    pub fn primal(&self, plane: &[f64], sums: &Sums) -> f64 {
        self.penalty(plane) + sums.loss
    }

    /// A lower bound on the optimum. A free intercept needs Σ Cαy = 0, so the α of the class with the
    /// greater sum are scaled down.
    pub fn dual(&self, sums: &Sums) -> f64 {
        let lesser_sum = sums.classes[0].alpha.min(sums.classes[1].alpha);
        let mut plane = vec![0.0; self.plane_length()];
        let mut value = 0.0;
        for class in &sums.classes {
            let is_in_excess = self.intercept == Intercept::Free && class.alpha > lesser_sum;
            let factor = if is_in_excess { lesser_sum / class.alpha } else { 1.0 };
            add_scaled(&mut plane, factor, &class.plane);
            value += factor * class.alpha;
            value -= factor * factor * class.alpha_squared * (self.loss.diagonal() / 2.0);
        }
        value - self.penalty(&plane)
    }
}
