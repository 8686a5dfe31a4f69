//! Conjugate gradients on the dual of an elastic net at one λ.
//!
//! With a ridge part, the rows' gradients ρ decide the slopes: βⱼ = −S(xⱼᵀρ, l1ⱼ)/l2ⱼ, where S is the
//! soft threshold. Under the loss's expansion about some η₀, with gradients g and curvatures W, they
//! also decide the predictors η₀ + W⁻¹(ρ − g). The dual objective is smooth and convex in ρ. Its gradient
//! is those predictors less Xβ and the intercept, and its Hessian is W⁻¹ + Σ xxᵀ/l2 over the nonzero slopes.

use statlearn_compute::dispatch;
use statlearn_compute::slices::{add_scaled, dot, sum};

use super::subproblem::Subproblem;
use crate::objective::elastic_net::{ColumnPenalty, soft_threshold};
use crate::objective::loss::Evaluation;
use crate::solvers::state::State;

/// A row's curvature is at least this share of their mean, so that it has a reciprocal.
const LEAST_CURVATURE: f64 = 1e-9;
/// An expansion has served once the squared gradient is this share of the predictors' squared move.
const SETTLED: f64 = 0.05;
/// A line search ends once the derivative is under this share of its first, or after so many steps.
const FLAT_ENOUGH: f64 = 0.1;
const MOST_SEARCH_STEPS: usize = 30;

pub(super) struct DualDescent<'a> {
    pub problem: Subproblem<'a>,
    pub lambda: f64,
    /// Where the loss is expanded, and its value and derivatives there.
    center: Vec<f64>,
    pub center_loss: f64,
    row_gradients: Vec<f64>,
    pub curvatures: Vec<f64>,
    /// ρ, Xᵀρ, and the point that they give.
    pub dual: Vec<f64>,
    products: Vec<f64>,
    pub state: State,
    pub gradient: Vec<f64>,
    pub direction: Vec<f64>,
    /// The gradient that the direction came from, and its squared length under the preconditioner.
    last_gradient: Vec<f64>,
    pub decrement: f64,
}

impl<'a> DualDescent<'a> {
    /// From a guess at the predictors. It needs [`set_products`](Self::set_products) next.
    pub(super) fn new(problem: Subproblem<'a>, lambda: f64, eta: Vec<f64>) -> Self {
        let n_rows = eta.len();
        let n_slopes = problem.columns.len();
        let mut descent = Self {
            problem,
            lambda,
            center: Vec::new(),
            center_loss: 0.0,
            row_gradients: Vec::new(),
            curvatures: Vec::new(),
            dual: Vec::new(),
            products: Vec::new(),
            state: State { values: vec![0.0; n_slopes + 1 + n_rows], n_slopes, n_rows },
            gradient: vec![0.0; n_rows],
            direction: vec![0.0; n_rows],
            last_gradient: vec![0.0; n_rows],
            decrement: f64::INFINITY,
        };
        descent.expand(eta);
        // An intercept requires that ρ sums to 0.
        let excess = f64::from(problem.has_intercept) * sum(&descent.row_gradients)
            / sum(&descent.curvatures);
        descent.dual.clone_from(&descent.row_gradients);
        add_scaled(&mut descent.dual, -excess, &descent.curvatures);
        descent
    }

    pub(super) fn evaluate(&self, eta: &[f64]) -> Evaluation {
        self.problem.loss.evaluate(|_, rows, values| values.copy_from_slice(&eta[rows]))
    }

    fn expand(&mut self, eta: Vec<f64>) {
        let at = self.evaluate(&eta);
        self.center_loss = at.loss;
        self.row_gradients = at.row_gradients;
        self.curvatures = self.problem.loss.curvatures(&eta);
        let least = LEAST_CURVATURE * sum(&self.curvatures) / eta.len() as f64;
        self.curvatures.iter_mut().for_each(|curvature| *curvature = curvature.max(least));
        self.center = eta;
    }

    /// Takes Xᵀρ.
    pub(super) fn set_products(&mut self, products: &[f64]) {
        self.products = products.to_vec();
        self.update_slopes();
    }

    fn update_slopes(&mut self) {
        let slopes = self.state.output_mut(0).slopes.iter_mut();
        for ((slope, &product), penalty) in slopes.zip(&self.products).zip(self.problem.penalties) {
            *slope = soft_threshold(-product, penalty.l1) / penalty.l2;
        }
    }

    /// Takes Xβ. The loss is expanded afresh once the predictors have moved much further than they disagree.
    pub(super) fn set_fit(&mut self, fit: &[f64]) {
        let moved = self.update_gradient(fit);
        if !self.problem.loss.is_squared()
            && self.weighted_squares(&self.gradient) <= SETTLED * moved
        {
            self.expand(self.state.eta(0).to_vec());
            self.update_gradient(fit);
        }
    }

    fn weighted_squares(&self, values: &[f64]) -> f64 {
        values
            .iter()
            .zip(&self.curvatures)
            .map(|(value, curvature)| curvature * value * value)
            .sum()
    }

    /// Returns the weighted squares of how far ρ puts the predictors from the expansion's center.
    fn update_gradient(&mut self, fit: &[f64]) -> f64 {
        let rows = self.dual.iter().zip(&self.row_gradients).zip(&self.curvatures);
        self.gradient =
            rows.map(|((dual, gradient), curvature)| (dual - gradient) / curvature).collect();
        let moved = self.weighted_squares(&self.gradient);
        add_scaled(&mut self.gradient, 1.0, &self.center);
        add_scaled(&mut self.gradient, -1.0, fit);
        let mean = dot(&self.gradient, &self.curvatures) / sum(&self.curvatures);
        let intercept = f64::from(self.problem.has_intercept) * mean;
        self.gradient.iter_mut().for_each(|value| *value -= intercept);
        let output = self.state.output_mut(0);
        *output.intercept = intercept;
        output.eta.iter_mut().zip(fit).for_each(|(eta, fit)| *eta = fit + intercept);
        moved
    }

    /// The mean diagonal entry of the Hessian's part Σ xxᵀ/l2.
    pub(super) fn mean_square(&self) -> f64 {
        let Subproblem { penalties, variances, .. } = self.problem;
        let members = self.state.slopes(0).iter().zip(variances).zip(penalties);
        members
            .map(|((&slope, variance), penalty)| f64::from(slope != 0.0) * variance / penalty.l2)
            .sum()
    }

    /// Makes the next direction the steepest one.
    pub(super) fn restart(&mut self) {
        self.direction.fill(0.0);
    }

    /// Takes the preconditioned gradient, and finds Polak and Ribière's direction.
    pub(super) fn set_direction(&mut self, preconditioned: &[f64]) {
        let decrement = dot(preconditioned, &self.gradient);
        let mut kept =
            ((decrement - dot(preconditioned, &self.last_gradient)) / self.decrement).max(0.0);
        if !kept.is_finite() || kept * dot(&self.direction, &self.gradient) >= decrement {
            kept = 0.0;
        }
        self.direction.iter_mut().zip(preconditioned).for_each(|(d, z)| *d = kept * *d - z);
        self.last_gradient.clone_from(&self.gradient);
        self.decrement = decrement;
    }

    /// Takes Xᵀ·direction, and moves to the minimum that way. The derivative is piecewise linear, and
    /// its root is found by Newton's method inside a bracket.
    pub(super) fn step(&mut self, rates: &[f64]) {
        let first = dot(&self.direction, &self.gradient);
        let of_rows: f64 = self
            .direction
            .iter()
            .zip(&self.curvatures)
            .map(|(d, curvature)| d * d / curvature)
            .sum();
        let mut bracket = 0.0..f64::INFINITY;
        let mut length = 0.0;
        for _ in 0..MOST_SEARCH_STEPS {
            let [rise, of_columns] = self.along(rates, length);
            let derivative = first + length * of_rows + rise;
            if derivative.abs() <= FLAT_ENOUGH * first.abs() {
                break;
            }
            *(if derivative < 0.0 { &mut bracket.start } else { &mut bracket.end }) = length;
            length -= derivative / (of_rows + of_columns);
            if !bracket.contains(&length) {
                length = bracket.start.midpoint(bracket.end);
            }
        }
        add_scaled(&mut self.dual, length, &self.direction);
        add_scaled(&mut self.products, length, rates);
        self.update_slopes();
    }

    /// What the columns add to the derivative after a step of this length, and to the second derivative.
    fn along(&self, rates: &[f64], length: f64) -> [f64; 2] {
        let members = self.products.iter().zip(rates).zip(self.problem.penalties);
        dispatch!(|_simd| members.fold(
            [0.0; 2],
            |[rise, curvature], ((&product, rate), penalty)| {
                let ColumnPenalty { l1, l2 } = *penalty;
                let there = soft_threshold(product + length * rate, l1);
                let share = rate / l2;
                [
                    rise + share * (there - soft_threshold(product, l1)),
                    curvature + f64::from(there != 0.0) * share * rate,
                ]
            }
        ))
    }

    /// The primal decrement, from the rows' gradients at the state and their `products` with X.
    pub(super) fn primal_decrement(&self, row_gradients: &[f64], products: &[f64]) -> f64 {
        let Subproblem { loss, penalties, variances, has_intercept, .. } = self.problem;
        let total = loss.total_curvatures(self.state.eta(0))[0];
        let of_member = |(k, &slope): (usize, &f64)| {
            penalties[k].decrement(slope, products[k], total * variances[k])
        };
        self.state.slopes(0).iter().enumerate().map(of_member).sum::<f64>()
            + f64::from(has_intercept) * sum(row_gradients).powi(2) / total
    }
}
