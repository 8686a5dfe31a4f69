//! Corrections to an old or rough Hessian from recent gradients (Nocedal, 1980).

use std::collections::VecDeque;

use statlearn_compute::slices::{add_scaled, dot, plus_scaled, scale};
use statlearn_core::Result;

use crate::objective::likelihood::Point;

/// Nocedal and Wright (2006, section 7.2) find that 3 to 20 pairs serve.
const MEMORY: usize = 12;
const LEAST_MEMORY: usize = 4;

/// A step s, the change y that it made in the gradient, and sᵀy.
struct Secant {
    step: Vec<f64>,
    change: Vec<f64>,
    product: f64,
}

#[derive(Default)]
pub(crate) struct Secants(VecDeque<Secant>);

impl Secants {
    pub(crate) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn push(&mut self, from: &Point, to: &Point) {
        let step = plus_scaled(&to.theta, -1.0, &from.theta);
        let change = plus_scaled(&to.gradient, -1.0, &from.gradient);
        let product = dot(&step, &change);
        if product > 0.0 && product.is_normal() {
            self.0.push_front(Secant { step, change, product });
            self.0.truncate(MEMORY);
        }
    }

    /// Forgets all but about this many of the newest.
    pub(crate) fn keep(&mut self, count: usize) {
        self.0.truncate(count.max(LEAST_MEMORY));
    }

    /// −H⁻¹·gradient for the corrected H, by the two-loop recursion of L-BFGS. `solve` applies the
    /// inverse of the uncorrected one.
    pub(crate) fn step(
        &self,
        solve: impl Fn(&mut [f64]) -> Result<()>,
        is_rough: bool,
        gradient: &[f64],
    ) -> Result<Vec<f64>> {
        let mut step: Vec<f64> = gradient.iter().map(|value| -value).collect();
        let mut alphas = Vec::new();
        for secant in &self.0 {
            let alpha = dot(&secant.step, &step) / secant.product;
            add_scaled(&mut step, -alpha, &secant.change);
            alphas.push(alpha);
        }
        solve(&mut step)?;
        // A rough Hessian is scaled to agree with the last step.
        if is_rough && let Some(last) = self.0.front() {
            let mut image = last.change.clone();
            solve(&mut image)?;
            let factor = last.product / dot(&last.change, &image);
            if factor.is_normal() {
                scale(&mut step, factor);
            }
        }
        for (secant, alpha) in self.0.iter().zip(alphas).rev() {
            let correction = alpha - dot(&secant.change, &step) / secant.product;
            add_scaled(&mut step, correction, &secant.step);
        }
        Ok(step)
    }
}
