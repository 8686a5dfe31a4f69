//! Corrections to an old or rough Hessian from recent gradients (Nocedal, 1980).

use std::collections::VecDeque;

use statlearn_compute::slices::{add_scaled, dot};
use statlearn_core::Result;

use super::curvature::Curvature;
use crate::objective::likelihood::Point;

const MEMORY: usize = 12;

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
        let (step, change) =
            (difference(&to.theta, &from.theta), difference(&to.gradient, &from.gradient));
        let product = dot(&step, &change);
        if product > 0.0 && product.is_normal() {
            self.0.push_front(Secant { step, change, product });
            self.0.truncate(MEMORY);
        }
    }

    /// −H⁻¹·gradient for the corrected H.
    pub(crate) fn step(&self, curvature: &Curvature<'_>, gradient: &[f64]) -> Result<Vec<f64>> {
        let mut step: Vec<f64> = gradient.iter().map(|value| -value).collect();
        let mut amounts = Vec::new();
        for secant in &self.0 {
            amounts.push(dot(&secant.step, &step) / secant.product);
            add_scaled(&mut step, -amounts[amounts.len() - 1], &secant.change);
        }
        curvature.solve(&mut step)?;
        if let Some(last) = self.0.front().filter(|_| curvature.is_rough()) {
            let mut image = last.change.clone();
            curvature.solve(&mut image)?;
            let scale = last.product / dot(&last.change, &image);
            step.iter_mut().filter(|_| scale.is_normal()).for_each(|value| *value *= scale);
        }
        for (secant, amount) in self.0.iter().zip(amounts).rev() {
            let correction = amount - dot(&secant.change, &step) / secant.product;
            add_scaled(&mut step, correction, &secant.step);
        }
        Ok(step)
    }
}
