//! Corrections to an old or rough Hessian from recent gradients (Nocedal, 1980).

use std::collections::VecDeque;
use std::ops::Range;

use statlearn_compute::parallel;
use statlearn_compute::slices::{add_scaled, dot};
use statlearn_core::Result;

use crate::fast::join::join_sized;
use crate::objective::likelihood::Point;

/// Nocedal and Wright (2006, section 7.2) find that 3 to 20 pairs serve.
const MEMORY: usize = 12;
const LEAST_MEMORY: usize = 4;
/// What reading one entry of a long vector costs, in multiply-adds.
const ENTRY_WORK: usize = 16;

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
        let difference =
            |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a - b).collect::<Vec<f64>>();
        let (step, change) = join_sized(
            ENTRY_WORK * from.theta.len(),
            || difference(&to.theta, &from.theta),
            || difference(&to.gradient, &from.gradient),
        );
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
            let alpha = shared_dot(&secant.step, &step) / secant.product;
            shared_add(&mut step, -alpha, &secant.change);
            alphas.push(alpha);
        }
        solve(&mut step)?;
        // A rough Hessian is scaled to agree with the last step.
        if is_rough && let Some(last) = self.0.front() {
            let mut image = last.change.clone();
            solve(&mut image)?;
            let scale = last.product / shared_dot(&last.change, &image);
            if scale.is_normal() {
                step.iter_mut().for_each(|value| *value *= scale);
            }
        }
        for (secant, alpha) in self.0.iter().zip(alphas).rev() {
            let correction = alpha - shared_dot(&secant.change, &step) / secant.product;
            shared_add(&mut step, correction, &secant.step);
        }
        Ok(step)
    }
}

/// [`dot`], on all threads.
fn shared_dot(a: &[f64], b: &[f64]) -> f64 {
    let part = |range: Range<usize>| dot(&a[range.clone()], &b[range]);
    parallel::reduce(a.len(), parallel::block_length(ENTRY_WORK), part, |left, right| left + right)
}

/// [`add_scaled`], on all threads.
fn shared_add(target: &mut [f64], factor: f64, source: &[f64]) {
    parallel::for_each_chunk(target, parallel::block_length(ENTRY_WORK), |start, target| {
        add_scaled(target, factor, &source[start..]);
    });
}
